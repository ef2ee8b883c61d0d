"""One agent serves many users, and none of them reaches another's text."""

import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stigmem_openclaw import OpenClawNotFoundError
from stigmem_openclaw.langchain import StigmemRetriever, make_tools

WRITES = {
    "set_preference": lambda text: {"name": "address", "value": text},
    "capture_research_finding": lambda text: {"content": text},
    "hand_off": lambda text: {"summary": text, "continuation": text},
    "escalate": lambda text: {"to": "agent:a", "goal": text},
}


class Customer:
    """The documented set-up for one user of an application."""

    def __init__(self, adapter, user):
        self.user = user
        self._tools = {tool.name: tool for tool in make_tools(adapter, user=user)}
        self._retriever = StigmemRetriever(adapter=adapter, user=user, k=50)

    def __call__(self, tool, /, **arguments):
        return json.loads(self._tools[tool].invoke(arguments))

    def sees(self):
        reads = [
            self("boot"),
            self("recall", query="parcel", limit=100),
            self("search_working_memory"),
            self("get_session_summary"),
            self("query_shared_memory", query="parcel"),
        ]
        assert all(read["success"] for read in reads)
        return str([reads, self._retriever.invoke("parcel")])


def names_in(result):
    return [*result.get("factIds", ()), *filter(None, map(result.get, ("artifactId", "entity")))]


def test_no_user_reads_or_changes_what_is_anothers(connect, tmp_path):
    databases = itertools.count()
    users = ["user:owner", "user:ann", "customer:7"]

    @settings(max_examples=25)
    @given(st.lists(st.tuples(st.sampled_from(users), st.sampled_from(list(WRITES))), max_size=6))
    def check(steps):
        with type(connect()).local(
            tmp_path / f"{next(databases)}.db", source_entity="agent:a"
        ) as adapter:
            customers = {user: Customer(adapter, user) for user in users}
            names = {user: [] for user in users}
            for user, tool in steps:
                text = f"parcel secret{users.index(user)}x"
                names[user] += names_in(customers[user](tool, **WRITES[tool](text)))
            before = {user: customer.sees() for user, customer in customers.items()}
            for user, other in itertools.permutations(users, 2):
                assert (f"secret{users.index(user)}x" in before[user]) == bool(names[user])
                assert f"secret{users.index(user)}x" not in before[other]
                for name in names[user]:
                    assert not customers[other]("forget", id=name)["success"]
                    assert not customers[other]("acknowledge", entity=name)["success"]
                    assert not customers[other]("retrieve_artifact", artifactId=name)["success"]
            assert {user: customer.sees() for user, customer in customers.items()} == before

    check()


def test_users_stay_apart_on_every_store(connect, store, unique):
    adapter = connect(store, source=f"agent:{unique}")
    ann, bob = (Customer(adapter, f"user:{name}-{unique}") for name in ("ann", "bob"))
    (address,) = ann("set_preference", name="parcel", value="12 Quixotic Street")["factIds"]
    for customer, text in ((ann, "Quixotic"), (bob, "Zigzag")):
        for created in (True, False):
            sent = customer("hand_off", summary=f"parcel to {text}", idempotencyKey=unique)
            assert sent["created"] is created
    bob("hand_off", summary="Look at this", factRefs=[address])
    assert ("Quixotic" in bob.sees(), "Zigzag" in bob.sees()) == (False, True)
    assert bob("forget", id=address)["error"] == "not_found"
    assert bob("acknowledge", entity=sent["entity"])["created"]
    assert "Quixotic Street" in ann("recall", query="parcel")["summary"]
    assert ann("forget", id=address)["retracted"] == address


def test_work_passed_on_for_a_user_reaches_whoever_runs_the_other_agent(connect):
    shop, billing = connect(targets=["agent:billing"]), connect(source="agent:billing")
    sent = Customer(shop, "user:ann")("hand_off", to="agent:billing", summary="Refund her")
    assert not billing.boot("user:bob").handoffs
    assert billing.boot("user:ann").handoffs == billing.inbox().handoffs != []
    with pytest.raises(OpenClawNotFoundError):
        billing.acknowledge(sent["entity"], user="user:bob")
    assert billing.acknowledge(sent["entity"], user="user:owner").created


def test_other_users_preferences_do_not_crowd_out_ones_own(connect):
    adapter = connect()
    adapter.set_preference("user:ann", "address", "A long way out, past the mill and the old quay")
    for number in range(450):
        adapter.set_preference(f"user:{number}", "address", "address")
    (fact,) = adapter.recall_context("address", user="User:Ann", limit=1).facts
    assert fact.entity == "user:ann"


def test_the_default_user_comes_from_the_environment(connect, monkeypatch):
    adapter = connect()
    for user in ("owner", "ann"):
        adapter.set_preference(f"user:{user}", "theme", f"{user}'s")
    adapter.memory.capture("The theme of the talk")
    assert [fact.value.v for fact in adapter.recall_context("theme").facts] == ["owner's"]
    monkeypatch.setenv("STIGMEM_USER_ENTITY", ' "User:Ann" ')
    assert [fact.value.v for fact in adapter.recall_context("theme").facts] == ["ann's"]
    assert len(StigmemRetriever(adapter=adapter).invoke("theme")) == 2
    assert "ann's" in make_tools(adapter, ["boot"])[0].invoke({})


@pytest.mark.parametrize("name", ["user:ann", "ann", "customer:7"])
def test_a_decision_about_a_user_is_theirs(connect, name):
    ann, bob = (Customer(connect(), user) for user in (name, "user:bob"))
    ann("decide", entity=name, summary="Send each parcel to Mill Lane")
    assert ("Mill Lane" in ann.sees(), "Mill Lane" in bob.sees()) == (True, False)
    assert "another user" in bob("decide", entity="User:Ann", summary="No parcel")["message"]


def test_other_users_work_does_not_crowd_out_ones_own(connect):
    ann, bob = (Customer(connect(), user) for user in ("user:ann", "user:bob"))
    bob("hand_off", summary="He is still waiting for a refund for the broken blue kettle")
    for number in range(210):
        ann("hand_off", summary=f"refund {number}")
    assert "kettle" in bob("recall", query="refund")["summary"]


def test_a_users_retriever_finds_the_conversation_that_it_names(connect):
    adapter = connect()
    adapter.memory.add_turn("s1", "human", "My bicycle is green.")
    retriever = StigmemRetriever(adapter=adapter, user="user:ann", session_id="s1", scope=None)
    assert len(retriever.invoke("bicycle")) == 1
