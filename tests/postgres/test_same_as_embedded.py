"""The same calls give the same answers on both dialects, and exports move between them."""

import io
import json
import random

import pytest

from benchmarks.texts import prose
from stigmem_openclaw import OpenClawConfigError, OpenClawStigmemAdapter
from stigmem_openclaw.cli import conformance, main
from stigmem_openclaw.langchain import StigmemStore
from tests.storage.helpers import exported
from tests.support.postgres import Place, every_row, raw

pytestmark = pytest.mark.postgres
ME = "agent:a"
ODD = ["nul \0 inside", "back\\slash 'quote' \"d\" $1 ? %s", "東京 żółw 🙂 \u202e", "a\r\nb\t\x7f"]


@pytest.fixture
def url(postgres):
    return postgres.new_url()


def fill(adapter, count):
    memory, store, draw = adapter.memory, StigmemStore(adapter), random.Random(1)
    for n in range(count):
        text = f"{prose(draw.choice([40, 100, 600]), n % (count // 2))} {draw.choice(ODD)}"
        note = memory.capture(text, status="validated", conversation=f"c{n % 5}")
        memory.add_turn(f"c{n % 5}", draw.choice(["Ann", "Bo"]), text, data={"t": text})
        store.put(("u", str(n % 3)), str(n % (count - 9)), {"text": text, "kind": f"k{n % 7}"})
        decision = adapter.emit_decision(f"decision:{n % 20}", text.replace("\0", ""))
        if n % 4 == 0:
            memory.promote(note.id, confirm=True)
        if n % 9 == 0:
            adapter.retract(decision.fact_ids[0])
            memory.forget(note.id)
        if n % 30 == 1:
            adapter.set_preference("user:owner", "topic", text[:30])
            adapter.emit_handoff(ME, ME, text[:30], decision.fact_ids, idempotency_key=f"k{n}")


def answers(adapter, query):
    memory, store = adapter.memory, StigmemStore(adapter)
    return [
        [(hit.content, round(hit.score, 9)) for hit in memory.search(query)],
        [(hit.text, hit.data, round(hit.score, 9)) for hit in memory.search_turns(query)],
        [hit.content for hit in memory.search_shared(query)],
        [(hit.key, hit.value) for hit in store.search(("u",), query=query)],
        [hit.key for hit in store.search(("u", "1"), query=query, filter={"kind": "k3"})],
        [hit.key for hit in store.search(("u",), filter={"kind": "k3"}, offset=2)],
        [(f.entity, str(f.value)) for f in adapter.recall_context(query, limit=10).facts],
    ]


QUERIES = [*(prose(30, n) for n in range(8)), "What did Ann say of 東京?", "insid", "żółw back"]


def test_searches_give_the_same_hits_in_the_same_order(connect, url):
    embedded, remote = connect(), connect(Place(url))
    for adapter in (embedded, remote):
        fill(adapter, 360)
    for query in QUERIES:
        assert answers(remote, query) == answers(embedded, query)
    assert all(answers(remote, QUERIES[0]))


def test_an_export_goes_there_and_back_unchanged(connect, url, tmp_path):
    first, remote, last = (
        connect(),
        connect(Place(url)),
        OpenClawStigmemAdapter.local(tmp_path / "b", source_entity=ME),
    )
    fill(first, 60)
    first.erase("handoff:k1")
    phases = set()
    with last:
        for source, target in ((first, remote), (remote, last), (remote, remote)):
            file = io.BytesIO()
            counts = source.export_to(file, lambda phase, *_: phases.add(phase))
            file.seek(0)
            assert target.import_from(file, lambda phase, *_: phases.add(phase)) == counts
            assert sorted(map(json.dumps, exported(target))) == sorted(
                map(json.dumps, exported(first))
            )
        assert last.boot("user:owner").summary == remote.boot("user:owner").summary != ""
    assert phases == {"exporting", "checking", "importing"}


def test_working_memory_stays_on_this_machine_unless_it_is_sent(url, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("STIGMEM_URL", url)
    with OpenClawStigmemAdapter.from_env() as adapter:
        adapter.emit_decision("decision:d", "sharedword")
        adapter.memory.capture("privateword")
        assert [record["kind"] for record in exported(adapter)][1:-1] == ["fact", "artifact"]
    assert b"sharedword" in every_row(url) and b"privateword" not in every_row(url)
    assert main(["backup", str(tmp_path / "copy")]) == 0
    assert "in PostgreSQL are not included" in capsys.readouterr().err

    monkeypatch.setenv("STIGMEM_OPENCLAW_DB", url)
    with OpenClawStigmemAdapter.from_env() as adapter:
        adapter.memory.capture("remoteword")
        with pytest.raises(OpenClawConfigError, match="pg_dump"):
            adapter.backup(tmp_path / "copy")
    assert b"remoteword" in every_row(url)


def test_working_memory_alone_can_be_there(url, connect, node, unique):
    for store in (None, node):
        adapter = connect(store, f"agent:{unique}", database=url)
        adapter.emit_decision(f"decision:{unique}", "sharedword")
        assert adapter.memory.capture("privateword").duplicate == bool(store)
        kinds = [record["kind"] for record in exported(adapter)][1:-1]
        assert kinds == (["artifact"] if store else ["fact", "artifact"])
    assert b"sharedword" not in every_row(url) and b"privateword" in every_row(url)


def test_the_conformance_command_leaves_nothing_behind(postgres, capsys, monkeypatch):
    url, some = postgres.new_database(), conformance.load()[::20]
    monkeypatch.setattr(conformance, "load", lambda: some)
    assert main(["conformance", "--url", url, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["passed"] > 8
    with raw(url) as db:
        schemas = db.execute("SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_|^inform'")
        assert schemas.fetchall() == [("public",)]
