"""On a node, `created` means that a new fact exists, even when confidence marks collide."""

import io
import time

import pytest

from stigmem_openclaw.stores.node import confidence_marks


@pytest.fixture
def few_marks(monkeypatch):
    monkeypatch.setattr(confidence_marks, "_BAND", 13)


def test_keys_whose_marks_collide_each_get_a_decision(few_marks, open_node, connect, unique):
    adapter, entity = connect(open_node), f"decision:{unique}"

    def decide_all():
        return [
            adapter.emit_decision(entity, "go", idempotency_key=f"{unique}{n}") for n in range(10)
        ]

    first, again = decide_all(), decide_all()
    assert all(result.created for result in first) and not any(result.created for result in again)
    assert [result.fact_ids for result in first] == [result.fact_ids for result in again]
    assert len({result.fact_ids for result in first}) == len(open_node.rows(entity=entity)) == 10


def test_decisions_without_keys_whose_marks_collide_are_all_made(
    open_node, connect, unique, monkeypatch
):
    monkeypatch.setattr(confidence_marks, "distinct", lambda d: confidence_marks._marked(d, 1))
    entity, adapters = f"decision:{unique}", [connect(open_node) for _ in range(3)]
    ids = {adapter.emit_decision(entity, "go").fact_ids for adapter in adapters * 2}
    assert len(ids) == len(open_node.rows(entity=entity)) == 6


def test_a_clock_that_is_ahead_of_the_nodes_repeats_no_decision(
    proxy, connect, unique, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda now=time.time: now() + 3_600)
        adapter = connect(proxy)
    for _ in range(3):
        adapter.emit_decision(f"decision:{unique}", "go")
    assert [b"roadmap:decision" in seen.body for seen in proxy.seen] == [True, False, True, True]


def test_decisions_in_the_same_words_all_reach_a_node_once(few_marks, open_node, connect, unique):
    here, there, entity = connect(), connect(open_node), f"decision:{unique}"
    for number in range(8):
        here.emit_decision(entity, "go", idempotency_key=f"{unique}{number}")
    here.export_to(file := io.BytesIO())
    for _ in range(2):
        there.import_from(io.BytesIO(file.getvalue()))
    retries = [there.emit_decision(entity, "go", idempotency_key=f"{unique}{n}") for n in range(8)]
    assert len({result.fact_ids for result in retries}) == len(open_node.rows(entity=entity)) == 8
