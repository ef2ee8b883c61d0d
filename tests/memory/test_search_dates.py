"""Dates in a query, and the limits `since` and `until`."""

import time
from datetime import UTC, date, datetime, timedelta

import pytest
from attrs import evolve

from stigmem_openclaw import OpenClawInputError, clock
from stigmem_openclaw.hosts.tools import Context, call
from stigmem_openclaw.memory.api import space_of
from stigmem_openclaw.text.dates import period_in

WEDNESDAY = datetime(2024, 3, 20, 12, tzinfo=UTC)


@pytest.fixture(autouse=True)
def zone():
    """Sets the local time zone, which is UTC until then."""
    with pytest.MonkeyPatch.context() as patch:

        def move(name):
            patch.setenv("TZ", name)
            time.tzset()

        move("UTC0")
        yield move
    time.tzset()


@pytest.fixture(params=["artifacts", "turns"])
def diary(request, memory):
    """Stores texts, each at its time, and returns the search."""

    def store(entries):
        for text, at in entries.items():
            if request.param == "turns":
                memory.add_turn(text, "user", text, at=at)
                continue
            artifact = evolve(memory.capture(text), captured_at=clock.stamp(at))
            with space_of(memory).writing() as records:
                records.tx.artifacts.update(artifact)
        if request.param == "turns":
            return lambda query, **more: [hit.text for hit in memory.search_turns(query, **more)]
        return lambda query, **more: [hit.content for hit in memory.search(query, **more)]

    return store


def ago(days):
    return clock.now() - timedelta(days)


@pytest.mark.parametrize(
    ("said", "first", "last"),
    [
        ("yesterday", "03-19", "03-19"),
        ("the day before yesterday", "03-18", "03-18"),
        ("this morning", "03-20", "03-20"),
        ("three days ago", "03-17", "03-17"),
        ("10  Days ago", "03-10", "03-10"),
        ("a couple of days ago", "03-17", "03-19"),
        ("two weeks ago", "03-03", "03-09"),
        ("last week", "03-11", "03-17"),
        ("this week", "03-18", "03-20"),
        ("in the last 5 days", "03-15", "03-20"),
        ("over the weekend", "03-16", "03-17"),
        ("last month", "02-01", "02-29"),
        ("on Monday", "03-18", "03-18"),
        ("last Wednesday", "03-13", "03-13"),
        ("since Friday", "03-15", "03-20"),
    ],
)
def test_days_are_counted_back_from_the_clock(said, first, last):
    period = period_in(f"What broke {said}?", lambda: WEDNESDAY)
    assert period[:2] == (date.fromisoformat(f"2024-{first}"), date.fromisoformat(f"2024-{last}"))


@pytest.mark.parametrize("query", ["date.today()", "on Mondays", "the last day of a sprint"])
def test_other_uses_of_those_words_name_no_day(query):
    assert period_in(query, lambda: WEDNESDAY) is None


@pytest.mark.parametrize(
    ("said", "days"),
    [("yesterday", 1), ("4 days ago", 4), ("last week", 7), ("on {:%A}", 4), ("on {:%B %d}", 4)],
)
def test_a_date_picks_among_the_matches(diary, said, days):
    said = said.format(ago(days))
    search = diary(
        {
            "We fixed the cache.": ago(days),
            "We fixed the mail.": ago(0),
            "We fixed the queue yesterday.": ago(200),
        }
    )
    for query in (f"What did we fix {said}?", f"fixed {said}", f"What happened {said}?", said):
        assert search(query)[0] == "We fixed the cache."


def test_a_date_alone_does_not_outrank_the_subject(diary):
    search = diary({"The gateway uses port 81.": ago(30), "Lunch was late.": ago(0)})
    assert search("Which port does the gateway use today?")[0] == "The gateway uses port 81."
    assert search("giraffe today") == []


def test_a_text_that_names_the_day_counts_as_of_that_day(diary):
    search = diary({"The release is on March 18.": "2024-01-05", "A release note.": "2024-03-18"})
    assert search("release March 18")[0] == "The release is on March 18."


@pytest.mark.parametrize(("name", "first"), [("IST-5:30", "Sent b."), ("PST8", "Sent c.")])
def test_a_day_is_the_local_one(diary, zone, name, first):
    zone(name)
    times = {"a": "2024-03-17T18:20", "b": "2024-03-17T18:40", "c": "2024-03-19T07:00"}
    search = diary({f"Sent {letter}.": at for letter, at in times.items()})
    assert search("What was sent on March 18?")[0] == first


@pytest.mark.parametrize("query", ["sent", "What was sent?"])
def test_since_and_until_are_exact(diary, query):
    times = {"a": "2024-03-17T10:01", "b": "2024-03-17T12:03+02:00", "c": "2024-04-02T23:59"}
    search = diary({f"Sent {letter}.": at for letter, at in times.items()})
    assert search(query, since="2024-03-17T10:02") == ["Sent c.", "Sent b."]
    assert search(query, until="2024-03-17T10:02") == ["Sent a."]
    assert search(query, since="2024-04-02", until="2024-04-02") == ["Sent c."]
    with pytest.raises(OpenClawInputError, match="ISO 8601"):
        search(query, since="soon")


def test_a_neighbour_outside_the_times_is_left_out(memory):
    memory.add_turn("chat", "user", "Which zebra?", at="2024-03-01")
    memory.add_turn("chat", "bot", "The old one.", at="2024-03-05")
    assert len(memory.search_turns("Which zebra is it?", until="2024-03-02")) == 1


def test_tools_take_times_and_hits_show_their_date(connect):
    adapter = connect()
    memory = adapter.memory
    note = memory.capture("The zebra escaped.", status="validated")
    memory.promote(note.id, confirm=True)
    assert note.captured_at[:10] in memory.for_prompt([note])
    for tool, key in (("search_working_memory", "artifacts"), ("query_shared_memory", "entries")):
        found, none = (
            call(tool, {"query": "zebra", end: "2020-01-01"}, Context(adapter, memory))[key]
            for end in ("since", "until")
        )
        assert ([hit["capturedAt"] for hit in found], none) == ([note.captured_at], [])
