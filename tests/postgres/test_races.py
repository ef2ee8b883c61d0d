"""Writers that race have the same outcome in each dialect, and never deadlock."""

import random
from contextlib import ExitStack, suppress

import pytest

from stigmem_openclaw.errors import (
    OpenClawInputError,
    OpenClawNotFoundError,
    OpenClawTargetError,
    OpenClawWriteError,
)
from stigmem_openclaw.langchain import StigmemStore
from tests.storage.helpers import as_file, exported
from tests.support.faults import finish, program, race
from tests.support.postgres import Place, raw

pytestmark = pytest.mark.postgres
ME = "agent:a"
RIVALS = 8
ROUNDS = 5


@pytest.fixture
def adapter(connect, sql_store):
    return connect(sql_store)


def winners(results):
    return sum(bool(result and result.created) for result in results)


@pytest.mark.parametrize(
    "write",
    [
        lambda a, key: a.emit_decision("decision:d", "same", idempotency_key=key),
        lambda a, key: a.emit_handoff(ME, ME, "same", [], idempotency_key=key),
        lambda a, key: a.emit_escalation(ME, "same", idempotency_key=key),
        lambda a, key: a.add_constraint("project:p", key),
        lambda a, key: a.set_preference("user:u", "theme", key),
    ],
    ids=["decision", "handoff", "escalation", "constraint", "preference"],
)
def test_the_same_write_is_made_once(adapter, write):
    for key in map(str, range(ROUNDS)):
        results = race(RIVALS, lambda _, key=key: write(adapter, key))
        assert winners(results) == 1
        assert len({frozenset(result.fact_ids) for result in results}) == 1


def test_one_key_has_one_winner_even_on_different_entities(adapter):
    def decide(number, key):
        try:
            return adapter.emit_decision(f"decision:d{number}", "text", idempotency_key=key)
        except OpenClawWriteError as error:
            assert "key" in str(error)
            assert "cannot use the database" not in str(error)

    for key in map(str, range(ROUNDS)):
        assert winners(race(RIVALS, lambda number, key=key: decide(number, key))) == 1


def test_the_last_preference_to_be_stored_is_the_only_current_one(adapter):
    for _ in range(ROUNDS):
        race(RIVALS, lambda number: adapter.set_preference("user:u", "size", f"size {number}"))
        last = [record for record in exported(adapter) if record["kind"] == "fact"][-1]
        assert [fact.id for fact in adapter.boot("user:u").facts] == [last["id"]]
        assert [fact.id for fact in adapter.recall_context("size", user="user:u").facts] == [
            last["id"]
        ]


def test_work_is_ended_once(adapter):
    for _ in range(ROUNDS):
        sent = adapter.emit_handoff(ME, ME, "task", [])
        head = next(f.id for f in adapter.inbox().facts if f.relation == "intent:handoff_to")
        endings = [(adapter.acknowledge, sent.entity), (adapter.retract, head)] * (RIVALS // 2)
        assert winners(race(RIVALS, lambda n, ends=endings: ends[n][0](ends[n][1]))) == 1
        assert not adapter.inbox().facts


def test_turns_get_distinct_positions(adapter):
    def talk(number):
        return [adapter.memory.add_turn("chat", f"s{number}", "hi") for _ in range(ROUNDS)]

    added = {turn.position: turn.id for turns in race(RIVALS, talk) for turn in turns}
    assert sorted(added) == list(range(RIVALS * ROUNDS))
    assert {turn.position: turn.id for turn in adapter.memory.history("chat")} == added


def test_one_item_is_stored_once(adapter):
    store = StigmemStore(adapter)
    race(RIVALS, lambda number: adapter.memory.capture("kiln", conversation=f"c{number}"))
    race(RIVALS, lambda number: store.put(("notes",), "key", {"text": f"kiln {number}"}))
    (note,) = adapter.memory.search("kiln")
    assert len(note.conversations) == RIVALS
    (item,) = store.search(("notes",), query="kiln")
    assert item.value == store.get(("notes",), "key").value


def mix(adapter, seed, steps):
    """Make every kind of write on a few names, so that rivals keep meeting."""
    pick, records = random.Random(seed).choice, exported(adapter)
    ids = [record["id"] for record in records if record["kind"] == "fact"]
    store = StigmemStore(adapter, space="s0")

    def name(kind=""):
        return kind + pick("012")

    def space():
        return adapter.memory.space(name("s"))

    def note(memory):
        return memory.capture(name("note "), status="validated").id

    def said(result):
        ids.extend(result.fact_ids)

    writes = [
        lambda: said(adapter.emit_decision(name("decision:"), name("choice "))),
        lambda: said(adapter.emit_decision(f"decision:{(k := name())}", k, idempotency_key=k)),
        lambda: said(adapter.emit_handoff(ME, ME, "task", [], idempotency_key=name())),
        lambda: said(adapter.emit_handoff(ME, ME, "task", [])),
        lambda: said(adapter.emit_escalation(ME, "goal", idempotency_key=name())),
        lambda: said(adapter.set_preference(name("user:"), "theme", name("shade "))),
        lambda: said(adapter.add_constraint(name("project:"), name("rule "))),
        lambda: adapter.acknowledge(name(pick(["handoff:", "escalation:"]))),
        lambda: adapter.retract(pick(ids)),
        lambda: adapter.erase(pick(ids)),
        lambda: adapter.erase(name(pick(["user:", "project:", "decision:", "handoff:"]))),
        lambda: adapter.erase(note(space())),
        lambda: (memory := space()).promote(note(memory), confirm=True),
        lambda: (memory := space()).forget(note(memory)),
        lambda: space().add_turn(name("chat"), "user", name("turn ")),
        lambda: space().forget_history(name("chat")),
        lambda: store.put(("notes",), name(), {"text": name("item ")}),
        lambda: store.delete(("notes",), name()),
        lambda: space().rename_space(name("s")),
        lambda: space().erase_space(),
        lambda: adapter.import_from(as_file(records)),
    ]
    for _ in range(steps):
        try:
            # An item is addressed to nobody once the fact that names its recipient is retracted.
            with suppress(OpenClawNotFoundError, OpenClawTargetError):
                pick(writes)()
        except OpenClawInputError as error:
            assert "is in use" in str(error)


_MIXES = """
from tests.postgres.test_races import mix, race
adapter = connect(timeout=60)
say()
input()
race(4, lambda number: mix(adapter, f"{sys.argv[2]} {number}", 70))
"""


def test_no_mix_of_writers_deadlocks(postgres, connect):
    adapter = connect(Place(url := postgres.new_url()))
    adapter.set_preference("user:0", "theme", "shade 0")
    adapter.emit_handoff(ME, ME, "task", [], idempotency_key="0")
    adapter.memory.space("s0").capture("note 0", status="validated")
    with ExitStack() as stack:
        rivals = [stack.enter_context(program(_MIXES, url, seed)) for seed in range(3)]
        for rival in rivals:
            rival.stdout.readline()
        for rival in rivals:
            print(file=rival.stdin, flush=True)
        for rival in rivals:
            finish(rival)
    copy = connect(dkg=False)
    copy.import_from(as_file(exported(adapter)))
    for user in ("user:0", "user:1", "user:2"):
        asked = {"project_entities": ["project:0", "project:1"], "token_budget": 100_000}
        assert adapter.boot(user, **asked).facts == copy.boot(user, **asked).facts
    with raw(url) as db:
        counted = "SELECT (SELECT sum(size) FROM shelf_sizes) = (SELECT count(*) FROM term_entries)"
        assert db.execute(counted).fetchone() == (True,)
