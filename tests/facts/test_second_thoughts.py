"""Work and decisions in their less usual turns: other users, projects, erasure and lapses."""

import io
import time

import pytest

from stigmem_openclaw import OpenClawInputError, OpenClawLeaseError, OpenClawNotFoundError, clock
from stigmem_openclaw.facts.personal import key_for


@pytest.fixture
def pair(connect, store, unique):
    """A sender and a worker."""
    names = [f"agent:{role}-{unique}" for role in ("sender", "worker")]
    return [connect(store, name, [*names, f"user:ann-{unique}"]) for name in names]


@pytest.fixture
def ann(unique):
    return f"user:ann-{unique}"


def send(pair, refs=(), **options):
    sender, worker = (adapter.source_entity for adapter in pair)
    return pair[0].emit_handoff(sender, worker, "Do it", refs, **options).entity


def said(facts):
    return [fact.value.v for fact in facts]


def test_what_is_asked_of_a_user_reaches_them_whomever_it_is_for(pair, ann):
    sender, worker = pair
    entity = sender.emit_escalation(
        ann, "Refund?", idempotency_key=key_for("user:bob", None)
    ).entity
    for adapter in pair:
        assert [e.entity for e in adapter.boot(ann).escalations] == [entity]
    worker.complete(entity, "Only half", user=ann)
    assert [work.result for work in sender.boot("user:bob").replies] == ["Only half"]
    assert not sender.boot("user:carl").replies
    for adapter in pair:
        seen = adapter.history(entity, user="user:carl") + adapter.log(user="user:carl")
        assert "Only half" not in said(change.fact for change in seen)


def test_other_users_changes_do_not_use_up_a_limit(pair, ann, unique):
    sender, _ = pair
    sender.set_preference(ann, "tea", "green")
    own = send(pair, idempotency_key=key_for(ann, None))
    for number in range(3):
        sender.set_preference(f"user:bob-{unique}", f"n{number}", number)
        send(pair, idempotency_key=key_for("user:bob", None))
    assert "green" in said(c.fact for c in sender.log(None, sender.source_entity, 3, user=ann))
    assert [work.entity for work in sender.sent(limit=1, user=ann)] == [own]


def test_erasing_a_reason_leaves_the_failure(pair):
    sender, worker = pair
    send(pair)
    failed = worker.fail(worker.claim(), "The zanzibar key is wrong")
    with pytest.raises(OpenClawInputError, match="erase"):
        worker.retract(failed.fact_ids[-1])
    worker.erase(failed.fact_ids[-1])
    assert [(work.state, work.result) for work in sender.inbox().replies] == [("failed", None)]


@pytest.mark.parametrize("noticed_by", ["a claim", "its sender", "nobody"])
def test_a_failure_by_lapses_goes_on_record(connect, sql_store, tmp_path, noticed_by):
    adapter = connect(sql_store)
    entity = send([adapter, adapter])
    for _ in range(5):
        assert adapter.claim(lease=0.001)
        time.sleep(0.005)
    if noticed_by != "nobody":
        assert adapter.claim() is None if noticed_by == "a claim" else adapter.acknowledge(entity)
    adapter.export_to(file := io.BytesIO())
    with adapter.local(tmp_path / "copy.db", source_entity="agent:a") as copy:
        copy.import_from(io.BytesIO(file.getvalue()))
        assert [(work.state, work.ended_by) for work in copy.sent()] == [("failed", None)]
        assert copy.claim() is None and bool(copy.inbox().replies) == (noticed_by != "its sender")
    adapter.import_from(io.BytesIO(file.getvalue()))
    assert [work.state for work in adapter.sent()] == ["failed"]


def test_a_name_does_not_stand_for_a_second_claim_by_one_adapter(pair):
    _, worker = pair
    entity = send(pair)
    worker.claim(lease=0.001)
    time.sleep(0.01)
    second = worker.claim()
    with pytest.raises(OpenClawLeaseError, match="token"):
        worker.complete(entity, "From the first")
    assert worker.complete(second, "From the second").created


def test_today_is_not_read_ahead(pair):
    sender, worker = pair
    sender.emit_escalation(worker.source_entity, "Soon", expires_in=600)
    assert worker.boot("user:owner", as_of=clock.stamp()[:10]).escalations


def test_a_reply_says_what_its_decision_has_become(pair, unique):
    sender, worker = pair
    send(pair)
    cited = worker.emit_decision(f"decision:{unique}", "Use Redis").fact_ids
    worker.complete(worker.claim(), "Built", fact_refs=cited)
    worker.emit_decision(f"decision:{unique}", "Use Kafka")
    assert "has since become" in sender.inbox().summary and "Kafka" in sender.inbox().summary


def test_one_projects_answer_is_not_anothers(pair, unique):
    sender, worker = pair
    question, ours, theirs = (f"{kind}{unique}" for kind in ("decision:", "project:a", "project:b"))
    general = sender.emit_decision(question, f"Postgres {unique}").fact_ids
    sender.emit_decision(question, "Mongo", project=theirs)
    send(pair, general, project=ours)

    def answers(project):
        booted = worker.boot("user:owner", None, [project], decisions=1_000)
        return said(fact for fact in booted.decisions if fact.entity == question), booted

    assert answers(theirs)[0] == ["Mongo"]
    assert answers(ours)[0] == [f"Postgres {unique}"] and "Mongo" not in answers(ours)[1].summary
    recalled = worker.recall_context(f"Postgres {unique}")
    assert said(f for f in recalled.facts if f.entity == question)[0] == "Mongo"
    assert not [fact for fact in recalled.earlier if fact.entity == question]


def test_boot_finds_a_reversal_behind_many_revisions(connect, sql_store):
    adapter = connect(sql_store)
    adapter.emit_decision("decision:db", "MySQL", project="project:a")
    adapter.emit_decision("decision:db", "Postgres")
    adapter.emit_decision("decision:db", "Scratch", scope="local")
    for number in range(7):
        adapter.emit_decision("decision:name", f"Name {number}")
    booted = adapter.boot("user:owner", None, ["project:a"], decisions=2)
    assert said(booted.decisions) == ["Name 6", "Postgres"]


def test_superseding_an_answer_revives_no_earlier_one(pair, unique):
    sender, _ = pair
    sender.emit_decision(f"decision:{unique}", "MySQL")
    answer = sender.emit_decision(f"decision:{unique}", "Postgres").fact_ids
    sender.emit_decision(f"decision:new-{unique}", "Files", supersedes=answer)
    assert not any(change.current for change in sender.history(f"decision:{unique}"))


def test_a_users_decision_is_superseded_only_on_their_own_entity(pair, ann):
    sender, _ = pair
    old = sender.emit_decision(ann, "Pays by card").fact_ids
    with pytest.raises(OpenClawNotFoundError):
        sender.emit_decision("user:bob", "Nobody pays", supersedes=old)
    assert sender.emit_decision(ann, "Pays by invoice", supersedes=old).created
