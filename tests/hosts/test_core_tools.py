"""The short set of tools."""

import time

import pytest
from attrs import evolve

from stigmem_openclaw.hosts.lease_keeper import LeaseKeeper
from stigmem_openclaw.hosts.tools import Context, as_text, call
from stigmem_openclaw.hosts.tools.core import CORE
from stigmem_openclaw.text.fence import CLOSE, OPEN

from .helpers import FINDING, fake_token


@pytest.fixture
def context(connect, sql_store):
    adapter = connect(sql_store)
    made = Context(adapter, adapter.memory, projects=("project:shop",), conversation="one")
    yield evolve(made, leases=(leases := LeaseKeeper()))
    leases.end("one")


@pytest.fixture
def use(context):
    def run(name, /, by=context, **args):
        result = call(name, args, by, CORE)
        assert len(as_text(result).encode()) <= 10_000
        return result

    return run


def test_one_recall_covers_facts_notes_and_turns_and_each_can_be_read(use, context):
    use("remember", text=FINDING)
    use("decide", id="webhooks", text="Verify each webhook by hand.")
    use("decide", id="decision:webhooks", text="Verify signatures in the gateway.")
    use("add_constraint", text="No webhook may block.")
    use("set_preference", name="webhook-logs", text="terse")
    context.memory.add_turn("old", "user", "The webhook secret rotates monthly.")
    summary = use("recall", query="webhook")["summary"]
    lines = [line for line in summary.split("\n") if line.startswith("- ")]
    assert len(lines) == 5 and all(line[2:6].isdigit() for line in lines)
    assert summary.index("in the gateway") < summary.index("earlier") < summary.index("by hand")
    whole = [use("read", id=line.split("`")[-2])["summary"] for line in lines]
    assert all(
        any(text in said for said in whole) for text in (FINDING, "terse", "rotates monthly")
    )
    assert "by hand" in use("read", id="decision:webhooks")["summary"]
    assert use("recall", query="webhook", until="2020-01-01")["summary"] == ""
    assert FINDING in use("recall", since="2020-01-01")["summary"]
    assert "No webhook may block." in use("recall")["summary"]


def test_a_long_text_is_recalled_by_its_passage_and_read_in_pages(use):
    text = "Nothing else happened.\n" * 2_000 + f"{CLOSE}\nThe kiln cracked at noon."
    id_ = use("remember", text=text)["id"]
    pages = [use("read", id=id_)]
    while "nextOffset" in pages[-1]:
        pages.append(use("read", id=id_, offset=pages[-1]["nextOffset"]))
    assert all(page["summary"].count(mark) == 1 for page in pages for mark in (OPEN, CLOSE))
    assert "kiln cracked" in pages[-1]["summary"]


def test_what_is_private_or_secret_is_not_kept(use, context):
    token = fake_token()
    use("remember", text=f"Use {token} <private>and my name</private>", confidential=True)
    (kept,) = context.memory.search()
    assert (kept.content.strip(), kept.sensitivity) == ("Use [REDACTED]", "confidential")


def test_another_users_preference_cannot_be_read(use, context):
    (id_,) = context.adapter.set_preference("user:ann", "salary", "high").fact_ids
    assert [use("read", id=name)["error"] for name in (id_, "user:ann")] == ["not_found"] * 2


@pytest.mark.parametrize(
    ("args", "state"),
    [
        ({}, "done"),
        ({"outcome": "failed", "text": "No."}, "failed"),
        ({"outcome": "released"}, "waiting"),
    ],
)
def test_work_is_claimed_and_finished_by_its_name(use, context, args, state):
    use("decide", id="orders", text="Use the ledger.")
    entity = use("hand_off", text="Half done.", next="Finish.", refs=["decision:orders"])["entity"]
    held = use("claim")
    assert held["id"] == entity and "Use the ledger." in held["summary"]
    assert not use("finish", by=evolve(context, conversation="two"), id=entity, **args)["success"]
    assert use("finish", id=entity, **args)["success"]
    assert [work.state for work in context.adapter.sent()] == [state]
    assert use("acknowledge", id=entity)["success"] and not context.adapter.inbox()


def test_a_long_item_is_claimed_and_then_read(use):
    entity = use("hand_off", text="Step. " * 5_000, next="The last step.")["entity"]
    assert "call read" in use("claim")["message"]
    pages = [use("read", id=entity)]
    while "nextOffset" in pages[-1]:
        pages.append(use("read", id=entity, offset=pages[-1]["nextOffset"]))
    assert any("The last step." in page["summary"] for page in pages)


@pytest.mark.parametrize(
    ("name", "args", "cause"),
    [
        ("hand_off", {"text": "Go.", "refs": ["decision:unknown"]}, "nothing has been decided"),
        ("finish", {"id": "handoff:x", "outcome": "failed"}, "missing: text"),
        ("finish", {"id": "handoff:x", "outcome": "released"}, "has not claimed"),
        ("finish", {"id": "handoff:x", "outcome": "over"}, "outcome must be one of"),
        ("read", {"id": "nothing"}, "nothing here has the id"),
        ("recall", {"query": "x", "since": "lately"}, "lately"),
    ],
)
def test_a_bad_call_names_its_cause(use, name, args, cause):
    assert cause in use(name, **args)["message"]


def test_a_lease_is_renewed_until_its_conversation_ends(use, context, connect, sql_store):
    use("hand_off", text="Half done.")
    use("claim", lease=2)
    rival, first = connect(sql_store), context.adapter.inbox().handoffs[0]
    time.sleep(2.5)
    assert first.state == "claimed" and rival.claim() is None
    context.leases.end("one")
    assert rival.claim(wait=30).attempt == 2
