"""What format 1 stored opens whole. The fixtures never change; a new format adds its own."""

import io
import json
import shutil
from pathlib import Path

import pytest

from stigmem_openclaw import OpenClawStigmemAdapter, OpenClawWriteError
from stigmem_openclaw.langchain import StigmemStore

FIXTURES = Path(__file__).with_name("fixtures")


def records(data):
    return [json.loads(line) for line in data.splitlines()[1:-1]]


@pytest.fixture(params=["database", "export"])
def opened(request, tmp_path):
    path = tmp_path / "memory.db"
    if request.param == "database":
        shutil.copy(FIXTURES / "format-1.db", path)
    with OpenClawStigmemAdapter.local(path, source_entity="agent:b") as adapter:
        if request.param == "export":
            adapter.import_from(io.BytesIO((FIXTURES / "format-1.jsonl").read_bytes()))
        yield adapter


def test_every_record_and_field_is_there(opened):
    file = io.BytesIO()
    opened.export_to(file)
    stored = records((FIXTURES / "format-1.jsonl").read_bytes())
    # The library's own facts have become keys and shared artifacts, which the next tests use.
    kept = [old for old in stored if not old.get("relation", "").startswith("x-openclaw:")]
    now = [new for new in records(file.getvalue()) if new["kind"] not in ("key", "shared_artifact")]
    for old, new in zip(kept, now, strict=True):
        assert old.items() <= new.items()


def test_it_still_means_the_same(opened, connect):
    context = opened.boot("user:u", None, ["project:p"])
    assert [fact.value.v for fact in context.facts[:4]] == [True, 12, "dark", "no cookies"]
    assert [(h.summary, h.refs[0].value.v) for h in context.handoffs] == [("pending", "use kilns")]
    assert not connect().emit_decision("decision:d", "use kilns", idempotency_key="d").created


def test_its_indexes_still_find_and_forget(opened):
    memory = opened.memory
    (thought,) = memory.search("東京", include_retired=True)
    assert [change.status for change in thought.status_history] == ["draft", "deprecated"]
    assert memory.space("guest").search("derived")[0].derived_from == (thought.id,)
    assert memory.search_shared("team")[0].content == "for the team"
    assert len(memory.search_turns("turn")) == 2
    assert opened.recall_context("kiln").facts[0].entity == "decision:d"
    assert StigmemStore(opened).search(("users",), query="document")[0].key == "note"
    memory.forget(thought.id)
    assert memory.search("東京", include_retired=True) == []


def test_its_keys_and_acknowledgements_still_count(opened, connect):
    sender, (decision,) = connect(targets=["agent:b"]), opened.recall_context("kiln").facts
    retry = sender.emit_handoff("agent:a", "agent:b", "done", [decision.id], idempotency_key="o")
    assert (retry.created, len(retry.fact_ids)) == (False, 3)
    assert not opened.acknowledge("handoff:o").created
    assert opened.acknowledge("handoff:p").created
    with pytest.raises(OpenClawWriteError, match="different payload"):
        sender.emit_decision("decision:d", "use ovens", idempotency_key="d")
    assert opened.memory.spaces() == ["default", "guest"]


def test_what_it_wrote_to_a_node_still_means_the_same(own_node, connect):
    ids = {}
    for line in (FIXTURES / "format-1-node.jsonl").read_text().splitlines():
        for old, new in ids.items():
            line = line.replace(old, new)
        body = json.loads(line)
        ids[body.pop("id")] = own_node.http.post("/v1/facts", json=body).json()["id"]
    a, b = connect(own_node, targets=["agent:b"]), connect(own_node, "agent:b")
    context = b.boot("user:u", None, ["project:p"])
    assert [fact.value.v for fact in context.facts[:2]] == ["dark", "area is x2"]
    ((ref,),) = (handoff.refs for handoff in context.handoffs)
    assert (ref.value.v, context.complete) == ("use kilns", True)
    assert a.memory.search_shared("team")[0].content == "for the team"
    assert not a.emit_decision("decision:d", "use kilns", idempotency_key="d").created
    assert not a.emit_handoff("agent:a", "agent:b", "done", [], idempotency_key="o").created
    # This one was cut off between the decision and its receipt.
    a.emit_decision("decision:cut", "cut off", idempotency_key="cut")
    assert len(own_node.rows(entity="decision:cut")) == 1
