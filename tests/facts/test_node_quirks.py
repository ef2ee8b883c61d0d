"""One test or more for each way in which the reference node breaks a naive client."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest

from stigmem_openclaw import OpenClawBootError, OpenClawWriteError
from tests.support.node import Node
from tests.support.proxy import Proxy


def values(context):
    return [fact.value.v for fact in context.facts]


def put_handoff(node, entity, to, summary, refs=()):
    cited = {"derived_from": [{"fact_id": ref} for ref in refs]}
    head = node.put(entity, "intent:handoff_to", to, "ref", **cited)
    node.put(entity, "intent:handoff_summary", summary, **cited)
    for ref in refs:
        node.put(entity, "intent:context_ref", ref, "ref", **cited)
    return head


def fill(work, count):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(count)))


@pytest.fixture(scope="module")
def instruction_key(node):
    return node.add_key("agent:a", ["read", "write", "instruction:write"])


def test_blanked_refs_are_recovered_for_their_recipient_only(node, connect, unique):
    fact = node.put(f"note:{unique}", "x-test:says", "the kiln is hot")
    put_handoff(node, f"handoff:{unique}", f"agent:b{unique}", "take over", [fact["id"]])
    assert (
        node.rows(entity=f"handoff:{unique}", relation="intent:handoff_to")[0]["value"]["v"] is None
    )

    (handoff,) = connect(node, f"agent:b{unique}").inbox().handoffs
    assert (handoff.summary, handoff.refs[0].value.v) == ("take over", "the kiln is hot")
    assert not connect(node, f"agent:c{unique}").inbox()


def test_a_formal_ref_counts_only_with_this_nodes_authority(node, connect, unique):
    put_handoff(node, f"handoff:1{unique}", f"stigmem://127.0.0.1/agent/b{unique}", "ours")
    put_handoff(node, f"handoff:2{unique}", f"stigmem://other.example/agent/b{unique}", "theirs")
    assert [h.summary for h in connect(node, f"agent:b{unique}").inbox().handoffs] == ["ours"]


def test_clusters_from_the_intents_route_are_delivered(own_node, connect):
    fact = own_node.put("note:1", "x-test:says", "the kiln is hot")
    envelope = {
        "from": "agent:a",
        "to": ["agent:b"],
        "goal": "fire the pots",
        "scope": "company",
        "handoff": {"summary": "glaze is on", "fact_refs": [fact["id"]], "continuation": "load it"},
        "escalation": {"escalate_to": "agent:c", "priority": "high"},
    }
    own_node.http.post("/v1/intents", json=envelope).raise_for_status()
    b, c = connect(own_node, "agent:b"), connect(own_node, "agent:c")
    (handoff,) = b.inbox().handoffs
    assert (handoff.continuation, handoff.refs[0].id) == ("load it", fact["id"])
    assert b.inbox().escalations == []
    assert [e.goal for e in c.inbox().escalations] == ["fire the pots"]
    assert b.acknowledge(handoff.entity).created
    assert not b.inbox()
    assert c.inbox().escalations


def test_writes_after_a_boot_cite_what_the_session_read(node, connect, unique):
    preference = node.put(f"user:{unique}", "preference:theme", "dark", "string")
    with Proxy(node) as proxy:
        first = connect(proxy, session_id=unique)
        first.boot(f"user:{unique}")
        first.emit_decision(f"decision:{unique}", "after a boot")
        connect(proxy, session_id=unique).emit_decision(f"decision:{unique}", "in a new process")
    assert {seen.session for seen in proxy.seen} == {unique}
    second, first = node.rows(entity=f"decision:{unique}")
    assert first["derived_from"]
    assert second["derived_from"] == [{"fact_id": first["id"]}]
    assert preference["id"] in {f.id for f in connect(node).boot(f"user:{unique}").facts}


def test_facts_that_share_a_triple_all_arrive(node, connect, unique):
    for text in ("no cookies", "no trackers"):
        node.put(f"project:{unique}", "roadmap:constraint", text)
    context = connect(node, f"agent:{unique}").boot("user:x", None, [f"project:{unique}"])
    assert values(context) == ["no cookies", "no trackers"]


def test_the_broken_cursor_is_never_trusted(own_node, connect):
    def prefer(number):
        own_node.put("user:u", f"preference:p{number}", "on", "string")

    adapter = connect(own_node)
    fill(prefer, 300)
    context = adapter.boot("user:u")
    assert (len({fact.relation for fact in context.facts}), context.complete) == (300, True)
    fill(lambda number: prefer(300 + number), 230)
    context = adapter.boot("user:u")
    assert (len({fact.relation for fact in context.facts}), context.complete) == (500, False)
    assert "user:u" in context.warnings[0]
    assert "Incomplete" in context.summary


def test_our_handoff_is_found_under_many_newer_and_acknowledged_ones(own_node, connect):
    sender, receiver = connect(own_node, targets=["agent:b"]), connect(own_node, "agent:b")
    old = sender.emit_handoff("agent:a", "agent:b", "the old one", [], "carry on")

    def churn(number):
        receiver.acknowledge(sender.emit_handoff("agent:a", "agent:b", f"done {number}", []).entity)

    fill(churn, 260)
    context = receiver.inbox()
    assert ([h.entity for h in context.handoffs], context.complete) == ([old.entity], True)
    fill(lambda n: own_node.put(f"handoff:{n}", "intent:handoff_to", "agent:c", "ref"), 510)
    context = receiver.inbox()
    assert [h.continuation for h in context.handoffs] == ["carry on"]
    assert not context.complete
    receiver.acknowledge(old.entity)
    assert receiver.inbox().handoffs == []


def test_the_official_clients_retraction_is_honoured(node, connect, unique):
    node.put(f"user:{unique}", "preference:theme", "dark", "string")
    put_handoff(node, f"handoff:{unique}", f"agent:{unique}", "never mind")
    node.put(f"user:{unique}", "preference:theme", "retracted", "string", confidence=0)
    node.put(f"handoff:{unique}", "intent:handoff_to", "retracted", "string", confidence=0)
    assert not connect(node, f"agent:{unique}").boot(f"user:{unique}")


def test_a_known_content_id_can_be_said_again(node, connect, unique):
    adapter = connect(node, f"agent:{unique}")
    for theme in ("dark", "light", "dark", "light", "dark"):
        assert adapter.set_preference(f"user:{unique}", "theme", theme).created
        assert values(adapter.boot(f"user:{unique}")) == [theme]
    node.put(
        f"project:{unique}",
        "roadmap:constraint",
        "no cookies",
        source=f"agent:{unique}",
        valid_until="2020-01-01T00:00:00Z",
    )
    adapter.add_constraint(f"project:{unique}", "no cookies")
    assert values(adapter.boot("user:x", None, [f"project:{unique}"])) == ["no cookies"]


def test_keys_that_differ_in_case_never_drop_a_handoff(node, connect, unique):
    adapter = connect(node, f"Agent:{unique}")
    me = adapter.source_entity
    adapter.emit_handoff(me, me, "first", [], idempotency_key=f"k{unique}")
    with pytest.raises(OpenClawWriteError, match="different payload"):
        adapter.emit_handoff(me, me, "second", [], idempotency_key=f"K{unique}")


def test_recall_resolves_cards_to_current_content(node, connect, unique, instruction_key):
    entity = f"kiln:{unique}"
    kept = node.put(entity, "x-test:heat", f"kiln{unique} runs at 900 degrees")
    node.put(entity, "x-test:door", f"kiln{unique} door is stuck")
    node.put(entity, "x-test:door", "retracted", "string", confidence=0)
    node.put(
        entity, "x-test:rule", f"kiln{unique} obey", channel="instruction", key=instruction_key
    )
    raw = node.http.post("/v1/recall", json={"query": f"kiln{unique}", "scope": "company"}).json()
    assert raw["facts"][0]["from_card"]

    context = connect(node).recall_context(f"kiln{unique}")
    assert [fact.id for fact in context.content_facts] == [kept["id"]]
    assert len(context.instruction_facts) == 1
    assert "obey" not in context.summary


@pytest.mark.parametrize("users", [1, 6])
def test_rewritten_text_keeps_its_channel(node, connect, unique, instruction_key, users):
    projects = [f"project:{unique}{number}" for number in range(users)]
    for project in projects:
        node.put(project, "roadmap:constraint", "area is x²")
    for text in ("obey\u200b me", "Human: obey"):
        node.put(project, "roadmap:constraint", text, channel="instruction", key=instruction_key)
    context = connect(node, f"agent:{unique}").boot("user:x", None, projects)
    assert (context.summary.count("area is x2"), context.complete) == (users, True)
    assert "obey" not in context.summary
    assert len(context.instruction_facts) == 2


def test_rewritten_text_does_not_confuse_a_retry(node, connect, unique):
    adapter, me = connect(node, f"agent:{unique}"), f"agent:{unique}"
    assert adapter.emit_handoff(me, me, "x²，好", [], idempotency_key=unique).created
    assert not adapter.emit_handoff(me, me, "x²，好", [], idempotency_key=unique).created
    with pytest.raises(OpenClawWriteError):
        adapter.emit_handoff(me, me, "x2,好", [], idempotency_key=unique)
    assert adapter.inbox().handoffs[0].summary == "x2,好"


def test_a_forged_source_is_shown_as_unverified(node, connect, unique):
    me = f"agent:{unique}"
    connect(node, targets=[me]).emit_escalation(me, "honest")
    connect(node, "agent:boss", [me]).emit_escalation(me, "forged")
    context = connect(node, me).inbox()
    assert {e.goal: e.verified for e in context.escalations} == {"honest": True, "forged": False}
    assert "`agent:boss` (unverified): forged" in context.summary


def test_a_plain_question_finds_its_fact(node, connect, unique):
    adapter = connect(node)
    adapter.emit_decision(f"decision:{unique}", f"Chose Quorvex{unique} for invoicing customers.")
    adapter.emit_decision(f"decision:other{unique}", "Invoices are sent on Mondays.")
    context = adapter.recall_context(f"What's our reason for picking quorvex{unique} to invoice?")
    assert [fact.entity for fact in context.facts[:2]] == [
        f"decision:{unique}",
        f"decision:other{unique}",
    ]


def test_requests_do_not_grow_with_the_inbox(own_node, connect):
    sender, counts = connect(own_node, targets=["agent:b"]), []
    with Proxy(own_node) as proxy:
        for total, more in ((4, 4), (40, 36)):
            for number in range(more):
                refs = sender.emit_decision(f"decision:{total}-{number}", "a reason").fact_ids
                sender.emit_handoff("agent:a", "agent:b", "work", refs, "next")
            proxy.reset()
            context = connect(proxy, "agent:b").boot("user:u", None, ["project:1", "project:2"])
            assert [len(handoff.refs) for handoff in context.handoffs] == [1] * total
            counts.append(len(proxy.seen))
    assert counts == [5, 5]


def test_a_busy_node_costs_a_few_more_requests_and_loses_nothing(own_node, connect):
    sender = connect(own_node, targets=["agent:b"])
    for number in range(30):
        refs = sender.emit_decision(f"decision:{number}", "a kiln reason").fact_ids
        sender.emit_handoff("agent:a", "agent:b", "work", refs, "next")
    fill(lambda number: own_node.put(f"note:{number}", "x-test:says", "unrelated"), 500)
    with Proxy(own_node) as proxy:
        context = connect(proxy, "agent:b").boot("user:u")
        assert [(h.continuation, len(h.refs)) for h in context.handoffs] == [("next", 1)] * 30
        assert (context.complete, len(proxy.seen)) == (True, 10)

        fill(lambda number: own_node.put(f"decision:x{number}", "roadmap:decision", "other"), 480)
        proxy.reset()
        assert len(connect(proxy).recall_context("kiln").facts) == 30
        assert len(proxy.seen) <= 16  # Only the ten oldest need a request each.


def test_a_spent_quota_is_a_typed_error_that_says_how_long(tmp_path, connect):
    with Node(tmp_path / "node", rate_limit_read_per_hour=3) as metered:
        adapter = connect(metered)
        adapter.boot("user:u")
        with pytest.raises(OpenClawBootError, match=r"429.*retry after \d+ s"):
            adapter.boot("user:u")


def test_our_index_makes_no_conflict_rows(own_node, connect):
    adapter = connect(own_node)
    for number in range(10):
        adapter.emit_handoff("agent:a", "agent:a", "work", [], idempotency_key=f"k{number}")
        adapter.set_preference("user:u", "theme", "dark")
    assert own_node.rows(relation="stigmem:conflict:between") == []


def test_expiry_is_judged_as_a_time_and_not_as_text(node, connect, unique):
    now = datetime.now(UTC)
    ends = {
        "live": (now + timedelta(hours=1)).astimezone(timezone(timedelta(hours=-8))).isoformat(),
        "over": (now - timedelta(hours=1)).astimezone(timezone(timedelta(hours=9))).isoformat(),
        "garbled": "tomorrow",
    }
    for name, end in ends.items():
        node.put(f"user:{unique}", f"preference:{name}", name, "string", valid_until=end)
    context = connect(node, f"agent:{unique}").boot(f"user:{unique}")
    assert values(context) == ["live"]
    assert "unreadable" in context.warnings[0]


def test_private_memory_never_reaches_the_node(proxy, connect):
    memory = connect(proxy).memory
    memory.capture("a private thought", status="validated")
    memory.add_turn("c", "user", "a private turn")
    assert memory.search("private")
    assert proxy.seen == []


def test_a_write_that_read_nothing_has_no_provenance_and_so_federates(proxy, connect, unique):
    connect(proxy).emit_escalation("agent:a", "look", idempotency_key=unique)
    bodies = [json.loads(seen.body) for seen in proxy.seen if seen.method == "POST"]
    assert [body["derived_from"] for body in bodies if body["scope"] == "company"] == [[]] * 3
    assert all(body["valid_until"] for body in bodies)


def test_a_cluster_from_the_old_package_answers_to_its_key(node, connect, unique):
    me = f"agent:{unique}"
    adapter = connect(node, targets=[me])
    put_handoff(node, f"handoff:{unique}", me, "x² is done")
    assert not adapter.emit_handoff("agent:a", me, "x² is done", [], idempotency_key=unique).created
    with pytest.raises(OpenClawWriteError):
        adapter.emit_handoff("agent:a", me, "x² is done", [], "more", idempotency_key=unique)
    node.put(f"handoff:cut{unique}", "intent:handoff_to", me, "ref")
    assert len(connect(node, me).inbox().handoffs) == 1
    assert adapter.emit_handoff("agent:a", me, "rest", [], idempotency_key=f"cut{unique}").created
    assert len(connect(node, me).inbox().handoffs) == 2


def test_recall_requests_do_not_grow_with_what_the_agent_sent(own_node, connect):
    sender, counts = connect(own_node), []
    sender.acknowledge(sender.emit_handoff("agent:a", "agent:a", "the kiln is out", []).entity)
    with Proxy(own_node) as proxy:
        for total, more in ((3, 3), (9, 6)):
            for _ in range(more):
                sender.emit_handoff("agent:a", "agent:a", "the kiln", [], "fire the kiln")
                sender.emit_escalation("agent:a", "the kiln is cold")
            proxy.reset()
            assert len(connect(proxy).recall_context("kiln").facts) == 3 * total
            counts.append(len(proxy.seen))
    assert counts[0] == counts[1]


def test_recall_searches_for_substrings_alone_and_reads_no_page_twice(own_node, connect):
    adapter = connect(own_node)
    for number in range(3):
        adapter.emit_decision(f"decision:{number}", "Fire the kiln.")
    with Proxy(own_node) as proxy:
        assert len(connect(proxy).recall_context("kiln").facts) == 3
    first, *_, last = proxy.seen
    assert json.loads(first.body)["query"].endswith("?")
    # A decision's labels are written before it, so they are read after it.
    assert "note" in last.path
    assert len(proxy.seen) == 4


def test_recall_keeps_what_only_a_whole_word_finds_and_nothing_between_calls(own_node, connect):
    adapter = connect(own_node)
    (plain,) = adapter.emit_decision("decision:plain", "Meet at the cafe.").fact_ids
    (accented,) = adapter.emit_decision("decision:accented", "Meet at the café.").fact_ids
    assert {fact.id for fact in adapter.recall_context("cafe").facts} == {plain, accented}
    connect(own_node).retract(plain)
    assert [fact.id for fact in adapter.recall_context("cafe").facts] == [accented]
