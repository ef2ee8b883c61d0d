"""Cost follows what is current. It is counted in steps of SQLite's virtual machine, not in time."""

from datetime import timedelta

import pytest

from stigmem_openclaw import clock
from stigmem_openclaw.langchain import StigmemStore

from .helpers import as_file, exported

ME = "agent:a"


def steps(adapter, call):
    """The least of a few calls, since any one write may be the one that seals a segment."""
    with adapter._storage.read() as tx:
        db = tx.sql.db
    counts = []
    for _ in range(3):
        counts.append([])
        db.set_progress_handler(lambda: counts[-1].append(None), 1)
        call()
    db.set_progress_handler(None, 1)
    return min(map(len, counts))


def acknowledged(adapter, number):
    adapter.acknowledge(adapter.emit_handoff(ME, ME, f"Deploy billing {number}", []).entity)


def for_others(adapter, number):
    with adapter.local(adapter.database_path, source_entity="agent:b") as other:
        other.emit_handoff("agent:b", "agent:b", f"Deploy billing {number}", [])


def expired(adapter, number):
    with pytest.MonkeyPatch.context() as patch:
        then = clock.now() - timedelta(days=2)
        patch.setattr(clock, "now", lambda: then)
        entity = adapter.emit_escalation(ME, f"Deploy billing {number}").entity
    adapter.acknowledge(entity)


def answered(adapter, number):
    adapter.emit_handoff(ME, ME, f"Deploy billing {number}", [])
    adapter.acknowledge(adapter.complete(adapter.claim(), "Deployed").entity)


def retracted(adapter, number):
    adapter.retract(adapter.add_constraint("project:p", f"Deploy billing {number}").fact_ids[0])


def changed(adapter, number):
    adapter.set_preference("user:u", "task", f"Deploy billing {number}")


@pytest.mark.parametrize("past", [acknowledged, for_others, expired, answered, retracted, changed])
def test_the_past_costs_boot_recall_and_writes_nothing(connect, past):
    adapter, numbers = connect(), iter(range(10**6))
    adapter.emit_decision("decision:release", "Deploy billing only on Tuesdays.")
    calls = [
        lambda: adapter.boot("user:u", None, ["project:p"]),
        lambda: adapter.recall_context("When do we deploy billing?"),
        lambda: past(adapter, next(numbers)),
    ]
    costs = []
    for more in (5, 500):
        for _ in range(more):
            past(adapter, next(numbers))
        costs.append([steps(adapter, call) for call in calls])
    assert all(late <= 1.2 * early for early, late in zip(*costs, strict=True)), costs
    recalled = adapter.recall_context("When do we deploy billing?")
    assert "Tuesdays" in recalled.summary and recalled.complete


@pytest.mark.parametrize("project", [None, "project:mine"])
def test_a_claim_costs_no_more_in_a_long_queue(connect, project):
    adapter, costs = connect(), []
    for more in (10, 600):
        for number in range(more):
            adapter.emit_handoff(ME, ME, "Work", [], project="project:other")
            adapter.emit_escalation(ME, "Late", expires_in=1e-6)
            if number % 2:
                adapter.emit_handoff(ME, ME, "Work", [], project="project:mine")
        costs.append(steps(adapter, lambda: adapter.complete(adapter.claim(project=project))))
    assert costs[1] <= 1.2 * costs[0], costs


def test_a_small_namespace_costs_no_more_beside_a_big_one(connect):
    adapter, costs = connect(), []
    store = StigmemStore(adapter)
    for number in range(5):
        store.put(("small",), str(number), {"text": f"green tea {number}"})
    calls = [
        lambda: store.search(("small",), query="green tea"),
        lambda: store.search(("small",)),
        lambda: store.list_namespaces(prefix=("small",)),
        lambda: store.list_namespaces(),
    ]
    for numbers in (range(251), range(251, 3_067)):
        for number in numbers:
            store.put(("big",), str(number), {"text": f"green tea {number}"})
        costs.append([steps(adapter, call) for call in calls])
    assert all(late <= 1.5 * early for early, late in zip(*costs, strict=True)), costs
    assert len(store.search(("small",), query="green tea")) == 5


def test_forgetting_costs_no_more_in_a_larger_store(connect):
    adapter, costs = connect(), []
    memory = adapter.memory
    for start, size in ((0, 256), (256, 3_000)):
        ids = [memory.capture(f"the kiln is hot {n}").id for n in range(start, size)]
        costs.append(steps(adapter, lambda ids=ids: memory.forget(ids.pop(0))))
    assert costs[1] <= 2 * costs[0], costs


def test_an_import_into_a_used_entity_does_not_read_its_history(connect, tmp_path):
    adapter, costs = connect(), []
    with adapter.local(tmp_path / "other.db") as other:
        for number in range(6):
            other.emit_decision("decision:d", f"elsewhere {number}")
        header, *facts, _ = exported(other)
    files = [as_file([header, fact, {"kind": "end", "records": 1}]) for fact in facts]
    adapter.retract(adapter.emit_decision("decision:d", "retracted").fact_ids[0])
    for more in (5, 512):
        for number in range(more):
            adapter.emit_decision("decision:d", f"here {number}")
        costs.append(steps(adapter, lambda: adapter.import_from(files.pop())))
    assert costs[1] <= 1.2 * costs[0], costs
