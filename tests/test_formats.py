"""What each format stored opens whole. The fixtures never change; a new format adds its own."""

import io
import json
import shutil
from pathlib import Path

import pytest

from stigmem_openclaw import OpenClawStigmemAdapter, OpenClawWriteError
from stigmem_openclaw.langchain import StigmemStore
from stigmem_openclaw.storage.postgres.address import Address
from tests.meaning.conftest import Thesaurus
from tests.support.postgres import Place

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


def replay(name, node):
    ids = {}
    for line in (FIXTURES / name).read_text().splitlines():
        for old, new in ids.items():
            line = line.replace(old, new)
        body = json.loads(line)
        ids[body.pop("id")] = node.http.post("/v1/facts", json=body).json()["id"]


def test_what_it_wrote_to_a_node_still_means_the_same(own_node, connect):
    replay("format-1-node.jsonl", own_node)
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


@pytest.fixture(
    params=["database", "export", "node", pytest.param("postgres", marks=pytest.mark.postgres)]
)
def second(request, connect, tmp_path):
    """A store that holds what format 2 wrote."""
    if request.param == "node":
        replay("format-2-node.jsonl", node := request.getfixturevalue("own_node"))
        return node
    if request.param == "postgres":
        url, dump = request.getfixturevalue("url"), (FIXTURES / "format-2-postgres.sql").read_text()
        request.getfixturevalue("db").execute(dump.replace("the_schema", Address.parse(url).schema))
        return Place(url)
    if request.param == "database":
        shutil.copy(FIXTURES / "format-2.db", tmp_path / "memory.db")
    else:
        connect().import_from(io.BytesIO((FIXTURES / "format-2.jsonl").read_bytes()))
    return None


def test_format_2s_facts_and_work_still_mean_the_same(second, connect):
    a, b = connect(second, targets=["agent:b"]), connect(second, "agent:b")
    context = b.boot("user:u", None, ["project:p", *b._aliases("project:example.invalid/p")])
    assert [fact.value.v for fact in context.facts[:2]] == ["dark", "no cookies"]
    (handoff,) = context.handoffs
    assert (handoff.priority, handoff.project, handoff.refs[0].value.v) == (
        "high",
        "project:p",
        "use kilns",
    )
    assert {work.entity: (work.state, work.result) for work in a.sent()} == {
        "handoff:p": ("waiting", None),
        "handoff:f": ("done", "fired"),
        "handoff:c": ("cancelled", None),
        "escalation:e": ("waiting", None),
    }
    assert [change.current for change in a.history("decision:d")].count(True) == 1
    assert not a.emit_decision("decision:gone", "erased", idempotency_key="g").created
    assert not a.recall_context("erased").facts
    assert a.memory.search_shared("team")[0].content == "for the team"
    assert b.claim().entity == "handoff:p"


@pytest.mark.parametrize(
    "second",
    ["database", "export", pytest.param("postgres", marks=pytest.mark.postgres)],
    indirect=True,
)
def test_format_2s_memory_is_still_found(second, connect):
    adapter = connect(second, embedder=Thesaurus(size=16))
    guest = adapter.memory.space("guest")
    assert guest.search("東京") == guest.search("vehicle") == guest.search("March 18") != []
    assert adapter.memory.search_turns("turn")[0].data == {"n": 1}
    assert StigmemStore(adapter).search(("users",), query="document")[0].key == "note"
