"""Erased text is in none of the database's files, whatever SQLite did with its pages meanwhile."""

import json
import random
import re
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from stigmem_openclaw import OpenClawInputError, OpenClawStigmemAdapter, clock
from stigmem_openclaw.facts.model import Draft, Value
from stigmem_openclaw.hosts import capture
from stigmem_openclaw.langchain import StigmemStore

from .helpers import as_file, exported, on_disk

WORD = re.compile(rb"qq[b-z]{10}")


def words(chance, count):
    letters = ("".join(chance.choices("bcdfghjkmpqvwxz", k=10)) for _ in range(count))
    return [f"qq{some}" for some in letters]


def write_one(adapter, kind, name, text):
    """Store a text under a name, and return how to erase both."""
    memory, store = adapter.memory, StigmemStore(adapter)
    if kind == "artifact":
        id_ = memory.capture(text, conversation=name, files=[name]).id
        memory.set_status(id_, "validated")
        return lambda: memory.forget(id_)
    if kind == "turn":
        id_ = memory.add_turn(name, name, text, data={name: text}).id
        return lambda: memory.forget(id_)
    if kind == "document":
        store.put((name,), name, {"text": "an earlier value"})
        store.put((name,), name, {"text": text})
        return lambda: store.delete((name,), name)
    if kind == "space":
        memory.space(name).capture(text)
        return memory.space(name).erase_space
    if kind == "preference":
        adapter.set_preference(f"user:{name}", name, text)
        adapter.set_preference(f"user:{name}", name, "a later value")
        return lambda: adapter.erase(f"user:{name}")
    if kind == "decision":
        (id_,) = adapter.emit_decision(f"decision:{name}", text, idempotency_key=name).fact_ids
        return lambda: adapter.erase(id_)
    adapter.acknowledge(
        adapter.emit_handoff("agent:a", "agent:a", text, [], idempotency_key=name).entity
    )
    return lambda: adapter.erase(f"handoff:{name}")


@pytest.mark.parametrize("seed", [1, 2])
def test_exactly_what_was_not_erased_is_on_disk(connect, path, seed):
    chance, adapter, kept = random.Random(seed), connect(), []
    kinds = ("artifact", "turn", "document", "space", "preference", "decision", "handoff")
    gone = set()
    for step in range(1, 1_401):
        name, *said = words(chance, chance.choice([4, 4, 30, 30, 400]))
        kept.append(({name, *said}, write_one(adapter, chance.choice(kinds), name, " ".join(said))))
        if chance.random() < 0.4:
            erased, erase = kept.pop(chance.randrange(len(kept)))
            erase()
            gone |= erased
        if step % 200 == 0:
            found = {word.decode() for word in WORD.findall(on_disk(path))}
            assert found & gone == set()
            assert all(found & some for some, _ in kept)


def test_text_is_only_in_pages_whose_rows_never_move(connect, path):
    """The rule that erasure rests on: no other table has text, and this one has no stale bytes."""
    chance, adapter = random.Random(3), connect()
    for kind in ("artifact", "turn", "document", "space", "preference", "decision", "handoff") * 80:
        name, *said = words(chance, chance.choice([4, 60, 400]))
        erase = write_one(adapter, kind, name, " ".join(said))
        if chance.random() < 0.3:
            erase()
    adapter.close()
    with closing(sqlite3.connect(path)) as db:
        pages = db.execute("SELECT name, pageno, pagetype FROM dbstat").fetchall()
    data = on_disk(path)
    for table, number, kind in pages:
        page = data[(number - 1) * 4096 : number * 4096]
        if table != "texts":
            assert not WORD.search(page), table
        elif kind == "leaf":
            pointers_end, rows_start = 8 + 2 * int.from_bytes(page[3:5]), int.from_bytes(page[5:7])
            assert not any(page[pointers_end:rows_start])


def test_the_room_of_erased_text_is_used_again(connect, path):
    memory, sizes = connect().memory, []
    for round_ in range(4):
        for number in range(100):
            memory.space("s").capture(f"{round_} {number:03} " + "lorem ipsum " * 200)
        memory.space("s").erase_space()
        sizes.append(path.stat().st_size)
    assert sizes[-1] <= sizes[0] * 1.1


def test_an_erased_key_travels_in_an_export_without_its_text(connect, tmp_path):
    adapter = connect()
    adapter.emit_decision("decision:zyx", "wvut", idempotency_key="srqp")
    adapter.erase("decision:zyx")
    records = exported(adapter)
    assert not re.search("zyx|wvut|srqp", json.dumps(records))
    with OpenClawStigmemAdapter.local(tmp_path / "copy.db", source_entity="agent:a") as copy:
        copy.import_from(as_file(records))
        assert not copy.emit_decision("decision:zyx", "wvut", idempotency_key="srqp").created


def test_an_erased_value_uncovers_no_earlier_one_after_an_import_either(connect, tmp_path):
    adapter = connect()
    adapter.set_preference("user:u", "address", "old")
    adapter.erase(adapter.set_preference("user:u", "address", "new").fact_ids[0])
    with OpenClawStigmemAdapter.local(tmp_path / "copy.db") as copy:
        copy.import_from(as_file(exported(adapter)))
        assert not copy.boot("user:u") and not adapter.boot("user:u")


def test_an_entity_that_ends_in_a_facts_id_is_not_taken_for_that_fact(connect):
    adapter = connect()
    (id_,) = adapter.emit_decision("decision:d", "kept").fact_ids
    adapter.set_preference(f"user:{id_}", "theme", "dark")
    adapter.erase(f"user:{id_}")
    assert adapter.recall_context("kept").facts and not adapter.boot(f"user:{id_}")


def test_a_dry_run_is_asked_for_with_true_and_not_with_text(connect):
    with pytest.raises(OpenClawInputError, match="dry_run"):
        connect().erase("user:u", dry_run="false")


def test_erasing_a_space_takes_its_documents_and_many_pages_of_items(connect, path):
    adapter = connect()
    doomed, store = adapter.memory.space("zyxwvut"), StigmemStore(adapter, space="zyxwvut")
    for number in range(600):
        doomed.add_turn("zyxwvut", "user", f"zyxwvut {number}")
    store.put(("users", "u"), "note", {"text": "zyxwvut"})
    adapter.memory.add_turn("c", "user", "kept")
    forgotten = doomed.erase_space()
    assert (len(forgotten.erased), forgotten.erased[-1]) == (601, "users/u/note")
    assert b"xwvu" not in on_disk(path)
    assert adapter.memory.search_turns("kept") and adapter.memory.spaces() == ["default"]


def test_forgetting_one_part_of_an_answer_names_the_others(connect, monkeypatch):
    memory = connect().memory
    monkeypatch.setattr(capture, "_PART_BYTES", 200)
    answer = "\n".join(f"Line {number} of a long answer, with no news." for number in range(16))
    first, middle, *rest = capture.capture_answer(
        memory, answer, capture.CaptureSettings()
    ).artifacts
    remains = memory.forget(middle.id).remains
    assert len(rest) > 1 and len(remains) == 1 + len(rest)
    assert all(any(part.id in line for line in remains) for part in (first, *rest))


def test_forgetting_a_synthesis_names_its_parts_and_forgetting_a_part_no_other(connect):
    memory = connect().memory
    parts = [memory.capture(text, conversation="c") for text in ("one finding", "another")]
    assert len(memory.forget(memory.synthesize("c").id).remains) == 2
    memory.synthesize("c")
    assert memory.forget(parts[0].id).remains == ()


def test_a_retractions_id_erases_what_it_retracted(connect, path):
    adapter = connect()
    retraction = adapter.retract(adapter.add_constraint("project:p", "zyxwvut").fact_ids[0])
    assert len(adapter.erase(retraction.fact_ids[0]).erased) == 2
    assert b"zyxwvut" not in on_disk(path)


@pytest.mark.parametrize(
    ("hours_left", "erased", "held"),
    [({"b": None, "a": -1}, "a", ["b"]), ({"b": 1, "c": -1, "z": None}, "z", [])],
)
def test_erasing_among_values_that_expire_changes_no_other(connect, hours_left, erased, held):
    adapter, ids = connect(), {}
    for value, hours in hours_left.items():
        until = hours and clock.stamp(clock.now() + timedelta(hours=hours))
        said = {"value": Value("string", value), "source": "agent:other", "valid_until": until}
        with adapter._store.transaction("user:u") as tx:
            ids[value] = tx.append([Draft(entity="user:u", relation="preference:p", **said)])[0].id
    adapter.erase(ids[erased])
    assert [fact.value.v for fact in adapter.boot("user:u").facts] == held
