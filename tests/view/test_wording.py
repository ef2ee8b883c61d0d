"""How hits and times read."""

from datetime import timedelta

import pytest

from stigmem_openclaw import clock
from stigmem_openclaw.hosts.view.wording import from_now, snippet


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("The vacuum locks the table.", "why is it locking tables?", ["locks", "table"]),
        ("Call retryWebhook <b>now</b>", "webhook", ["retryWebhook"]),
        ("Ein Café in Köln", "cafe", ["Café"]),
        ("明日は東京へ行く", "東京", ["東京"]),
        ("Nothing is asked for.", None, []),
    ],
)
def test_a_snippet_marks_what_the_search_matches_and_loses_nothing(text, query, marked):
    pieces = snippet(text, query)
    assert [piece for is_match, piece in pieces if is_match] == marked
    assert "".join(piece for _, piece in pieces) == text


def test_a_snippet_of_a_long_text_is_the_passage_with_the_match():
    pieces = snippet("Nothing here. " * 500 + "The otter is here.", "otter")
    assert (True, "otter") in pieces and sum(len(piece) for _, piece in pieces) < 300


@pytest.mark.parametrize(
    ("hours", "said"), [(0, "just now"), (-2.5, "2 h ago"), (2.5, "in 2 h"), (-60, "2 d ago")]
)
def test_a_near_time_is_told_from_the_present(hours, said):
    assert from_now(clock.now() + timedelta(hours=hours)) == said
