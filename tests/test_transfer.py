"""Export, import, and the move to a node."""

import io
import json
import sqlite3
import time
import tracemalloc
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest

from stigmem_openclaw import OpenClawError, OpenClawInputError, OpenClawStigmemAdapter, clock
from stigmem_openclaw.langchain import StigmemStore
from tests.support.node import Node
from tests.support.proxy import Proxy


def populate(connect):
    """Fill the embedded store with one of everything."""
    a, b = connect(targets=["agent:b"]), connect(source="agent:b")
    for theme in ("dark", "light", "dark"):
        a.set_preference("user:u", "theme", theme)
    a.set_preference("user:u", "size", 12)
    a.set_preference("user:u", "beta", True)
    a.add_constraint("project:p", "no cookies")
    a.retract(a.add_constraint("project:p", "no fun").fact_ids[0])
    refs = a.emit_decision("decision:d", "use kilns", idempotency_key="d").fact_ids
    a.emit_decision("decision:mine", "hush, local", scope="local")
    a.emit_handoff("agent:a", "agent:b", "pending", refs, "go on", idempotency_key="p")
    b.acknowledge(a.emit_handoff("agent:a", "agent:b", "done", refs, idempotency_key="o").entity)
    first = a.memory.capture("hush, a thought\0 東京", conversation="c", files=["a.py"])
    a.memory.set_status(first.id, "deprecated")
    a.memory.space("guest").capture("hush, derived", derived_from=[first.id])
    a.memory.promote(a.memory.capture("for the team", status="validated").id, confirm=True)
    for _ in range(2):
        a.memory.add_turn("c", "user", "hush, a turn", at="2024-05-01T09:00+02:00", data={"n": 1})
    StigmemStore(a).put(("users", "u"), "note", {"text": "hush, a document"})
    return a, refs


def exported(adapter):
    file = io.BytesIO()
    adapter.export_to(file)
    return file.getvalue()


@pytest.fixture
def export(connect):
    adapter, _ = populate(connect)
    adapter.emit_escalation("agent:b", "help", "high")
    return exported(adapter)


@pytest.fixture
def fresh(tmp_path):
    with OpenClawStigmemAdapter.local(tmp_path / "fresh.db", source_entity="agent:b") as adapter:
        yield adapter


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data,
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n"),
        lambda data: data + data.rstrip(),
        lambda data: data.replace(b"+00:00", b"Z"),
    ],
)
def test_a_round_trip_loses_nothing(export, fresh, connect, saved):
    fresh.import_from(io.BytesIO(saved(export)))
    assert exported(fresh) == export
    arguments = ("user:u", None, ["project:p"])
    assert fresh.boot(*arguments) == connect(source="agent:b").boot(*arguments)
    assert fresh.recall_context("kiln").facts
    assert fresh.memory.search("東京", include_retired=True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{oops", "not JSON"),
        (b"[1]", "not a JSON object"),
        (b"\xff\xfe", "not UTF-8"),
        (b'{"kind": "poem"}', "poem"),
        (b'{"kind": "artifact", "id": 7}', r"bad artifact.*\$\.id"),
        (None, "no longer matches"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_imported(export, fresh, line, cause):
    lines = export.splitlines()
    lines[2] = line or lines[2].replace(b"light", b"night")
    with pytest.raises(OpenClawInputError, match=f"line 3: .*{cause}"):
        fresh.import_from(io.BytesIO(b"\n".join(lines)))
    assert len(exported(fresh).splitlines()) == 2


def test_a_cut_off_newer_or_foreign_file_is_refused(export, fresh):
    newer = export.replace(b'"format":2', b'"format":3')
    cut = export[: export.rindex(b'{"kind":"end"')]
    for data, cause in ((newer, "format 3"), (cut, "cut off"), (b"{}", "header"), (b"", "empty")):
        with pytest.raises(OpenClawInputError, match=cause):
            fresh.import_from(io.BytesIO(data))


def check_arrived(connect, node):
    context = connect(node, "agent:b").boot("user:u", None, ["project:p"])
    assert [fact.value.v for fact in context.facts[:4]] == [True, 12, "dark", "no cookies"]
    (handoff,) = context.handoffs
    assert (handoff.continuation, handoff.refs[0].value.v) == ("go on", "use kilns")
    assert [escalation.goal for escalation in context.escalations] == ["help"]


def test_a_node_gets_the_current_shared_facts_and_nothing_private(connect, own_node):
    source, refs = populate(connect)
    source.emit_escalation("agent:b", "help")
    adapter = connect(own_node, targets=["agent:b"])
    assert adapter.import_from(io.BytesIO(exported(source)))["left_local"] == 1
    check_arrived(connect, own_node)
    assert "hush" not in json.dumps(own_node.rows())
    assert "no fun" not in json.dumps(own_node.rows())
    assert adapter.memory.space("other").search_shared("team")[0].content == "for the team"
    assert adapter.memory.history("c")
    assert not adapter.emit_decision("decision:d", "use kilns", idempotency_key="d").created
    assert not adapter.emit_handoff("agent:a", "agent:b", "done", refs, idempotency_key="o").created


def test_an_import_can_be_interrupted_anywhere_and_repeated(export, connect, own_node):
    def is_write_number(count):
        return lambda *_: sum(seen.method == "POST" for seen in proxy.seen) > count

    with Proxy(own_node) as proxy:
        for allowed in range(1, 40):
            proxy.reset(is_write_number(allowed))
            try:
                connect(proxy, timeout=0.5).import_from(io.BytesIO(export))
                break
            except OpenClawError:
                delivered = connect(own_node, "agent:b").inbox().handoffs
                assert [(h.summary, len(h.refs)) for h in delivered] in ([], [("pending", 1)])
        check_arrived(connect, own_node)
        proxy.reset()
        connect(proxy).import_from(io.BytesIO(export))
        assert {seen.method for seen in proxy.seen} == {"GET"}


def test_an_import_waits_out_the_quota(connect, tmp_path):
    source = connect()
    for number in range(3):
        source.emit_decision(f"decision:{number}", "past the quota")
    with Node(tmp_path / "node", rate_limit_write_per_hour=3600) as node, Proxy(node) as proxy:
        with closing(sqlite3.connect(node.folder / "node.db")) as db, db:
            db.execute(
                "INSERT INTO quota_buckets (entity_uri, tenant_id, dimension, tokens, last_refill)"
                " VALUES ('agent:a', 'default', 'fact_write', -1, ?)",
                (time.time(),),
            )
        connect(proxy, timeout=0.9).import_from(io.BytesIO(exported(source)))
        assert len(node.rows(relation="roadmap:decision")) == 3
        assert sum(seen.method == "POST" for seen in proxy.seen) > 3


def test_memory_stays_flat_while_streaming(connect, fresh, tmp_path):
    source, path = connect(), tmp_path / "export.jsonl"
    for number in range(150):
        source.memory.capture(f"{number} " + "-" * 100_000)
    tracemalloc.start()
    with path.open("wb") as file:
        source.export_to(file)
    with path.open("rb") as file:
        assert fresh.import_from(file) == {"artifact": 150}
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 4


def test_a_later_export_ends_what_an_earlier_one_carried(connect, open_node, unique):
    me, user, project = f"agent:{unique}", f"user:{unique}", f"project:{unique}"
    here, there = connect(source=me), connect(open_node, me)
    ended = [here.add_constraint(project, "no fun"), here.set_preference(user, "theme", "dark")]
    here.add_constraint(project, "no cookies")
    sent = [here.emit_handoff(me, me, "take over", []), here.emit_escalation(me, "help")]
    there.import_from(io.BytesIO(exported(here)))
    assert len(there.boot(user, None, [project]).facts) == 8

    for written in ended:
        here.retract(written.fact_ids[0])
    for written in sent:
        here.acknowledge(written.entity)
    there.import_from(io.BytesIO(exported(here)))
    assert [fact.value.v for fact in there.boot(user, None, [project]).facts] == ["no cookies"]


def test_the_key_of_a_local_decision_stays_behind_with_it(connect, open_node, unique):
    here, there = connect(source=f"agent:{unique}"), connect(open_node, f"agent:{unique}")
    decision = (f"decision:{unique}", "hush", "local")
    here.emit_decision(*decision, idempotency_key="k")
    assert there.import_from(io.BytesIO(exported(here)))["carried"] == 0
    assert there.emit_decision(*decision, idempotency_key="k").relations == ("roadmap:decision",)


@pytest.mark.parametrize("file", ["memory.jsonl", io.StringIO()], ids=["a name", "text mode"])
def test_only_a_binary_file_is_taken(fresh, file):
    for call in (fresh.export_to, fresh.import_from):
        with pytest.raises(OpenClawInputError, match="binary mode"):
            call(file)


def test_a_file_that_lost_a_line_is_refused(export, fresh):
    lines = export.splitlines()
    del lines[2]
    with pytest.raises(OpenClawInputError, match=f"line {len(lines)}: .*has {len(lines) - 2}$"):
        fresh.import_from(io.BytesIO(b"\n".join(lines)))
    assert len(exported(fresh).splitlines()) == 2


def test_an_edited_artifact_is_stored_as_a_captured_one(connect, fresh):
    adapter = connect()
    artifact = adapter.memory.capture("a kiln", status="draft")
    edited = exported(adapter).replace(b'"draft"', b'"Deprecated"')
    with pytest.raises(OpenClawInputError, match=r"line 2: .*ISO 8601"):
        fresh.import_from(io.BytesIO(edited.replace(artifact.captured_at.encode(), b"soon")))
    fresh.import_from(io.BytesIO(edited))
    assert fresh.memory.get(artifact.id).status == "deprecated"


def test_a_new_preference_beats_one_from_a_clock_that_is_ahead(connect, fresh, monkeypatch):
    ahead, later = connect(), clock.now() + timedelta(hours=1)
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: later)
        ahead.set_preference("user:u", "theme", "dark")
    fresh.add_constraint("project:p", "no cookies")
    ahead.import_from(io.BytesIO(exported(fresh)))
    ahead.set_preference("user:u", "theme", "light")
    assert [fact.value.v for fact in ahead.boot("user:u").facts] == ["light"]


def test_an_artifact_that_was_edited_is_refused(export, fresh):
    with pytest.raises(OpenClawInputError, match="no longer matches its id"):
        fresh.import_from(io.BytesIO(export.replace(b"hush, derived", b"edited")))


def test_the_keys_of_retracted_and_erased_writes_hold_on_a_node(connect, open_node, unique):
    me = f"agent:{unique}"
    here, there = connect(source=me), connect(open_node, me)

    def write(adapter, text="Call Quixotic Street"):
        return [
            adapter.emit_handoff(me, me, text, [], idempotency_key=unique),
            adapter.emit_decision(f"decision:{unique}", text, idempotency_key=unique),
        ]

    handoff, decision = write(here)
    here.erase(handoff.entity)
    here.retract(decision.fact_ids[0])
    there.import_from(io.BytesIO(exported(here)))
    assert [result.created for result in write(there)] == [False, False]
    with pytest.raises(OpenClawError, match="different payload"):
        write(there, "Something else")
    assert "Quixotic" not in json.dumps(open_node.rows(source=me))


def test_a_later_export_updates_a_promoted_artifact(connect, fresh):
    adapter = connect()
    id_ = adapter.memory.capture("for the team").id
    for status in ("validated", "ready_to_share"):
        adapter.memory.set_status(id_, status)
        adapter.memory.promote(id_, confirm=True)
        fresh.import_from(io.BytesIO(exported(adapter)))
        assert fresh.memory.search_shared("team")[0].status == status


def test_a_decision_whose_key_is_not_imported_yet_is_not_made_again(connect, fresh):
    sender = connect(source="agent:b")
    sender.emit_decision("decision:d", "use kilns", idempotency_key="d")
    header, fact, *_ = exported(sender).splitlines()
    fresh.import_from(io.BytesIO(b"\n".join([header, fact, b'{"kind": "end", "records": 1}'])))
    assert not fresh.emit_decision("decision:d", "use kilns", idempotency_key="d").created


def fill_with_ended_work(sender, worker, project):
    """Leave work in every state that an export holds, and a decision that was superseded."""
    me, to = sender.source_entity, worker.source_entity

    def send(summary, refs=(), **labels):
        return sender.emit_handoff(me, to, summary, refs, **labels).entity

    old = sender.emit_decision(project, "use kilns").fact_ids
    send("waiting", old, project=project, priority="high")
    new = sender.emit_decision(project, "use ovens", supersedes=old, project=project).fact_ids
    worker.complete(worker.claim(send("done", project=project)), "fired x²", fact_refs=new)
    worker.fail(send("failed", priority="low"), "no clay")
    sender.cancel(send("cancelled"))
    worker.acknowledge(send("acknowledged"))
    sender.acknowledge(worker.complete(send("read"), "seen").entity)
    sender.emit_escalation(to, "expired", expires_in=0.001)
    lapsed = send("lapsed")
    for _ in range(5):
        assert worker.claim(lapsed, lease=0.001, wait=60)
    time.sleep(0.3)
    # Leases are not exported, but the next claim puts the failure on record.
    assert worker.claim(lapsed) is None


def what_became_of_it(sender, worker, project):
    def told(work):
        refs = [fact.value.v for fact in work.refs]
        labels = work.to, work.ended_by, work.project, work.priority
        return work.summary, work.state, work.result and work.result[:7], refs, labels

    context = worker.boot("user:u", None, [project], decisions=1)
    return {
        "sent": sorted(map(told, sender.sent())),
        "replies": sorted(map(told, sender.inbox().replies)),
        "inbox": [(h.summary, h.project, h.priority) for h in context.handoffs],
        "revised": [revision.now.value.v for h in context.handoffs for revision in h.revisions],
        "decisions": [(fact.value.v, fact.project) for fact in context.decisions],
    }


def test_ended_and_labelled_work_moves_between_stores(connect, sql_store, store, unique, tmp_path):
    names, project = (f"agent:a{unique}", f"agent:b{unique}"), f"project:{unique}"
    source = sql_store or SimpleNamespace(url=f"sqlite:///{tmp_path}/source.db", key=None)
    here, there = ([connect(place, name, names) for name in names] for place in (source, store))
    fill_with_ended_work(*here, project)
    expected = what_became_of_it(*here, project)
    assert (len(expected["replies"]), expected["revised"]) == (4, ["use ovens"])
    for _ in range(2):
        there[0].import_from(io.BytesIO(exported(here[0])))
        assert what_became_of_it(*there, project) == expected
    assert [claim.item.summary for claim in iter(there[1].claim, None)] == ["waiting"]


def test_a_later_export_answers_what_was_claimed_on_the_node(connect, open_node, unique):
    me = f"agent:{unique}"
    here, there = connect(source=me), connect(open_node, me)
    entity = here.emit_handoff(me, me, "take over", []).entity
    there.import_from(io.BytesIO(exported(here)))
    there.release(there.claim())
    here.fail(entity, "no clay")
    there.import_from(io.BytesIO(exported(here)))
    assert [(work.state, work.result) for work in there.sent()] == [("failed", "no clay")]
