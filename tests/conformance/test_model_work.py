"""Handoffs and escalations on every store, against a plain model.

No clock is faked: a lease or a life is either an hour long, or tiny and then waited out.
"""

import time
from contextlib import suppress
from dataclasses import dataclass

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from stigmem_openclaw import OpenClawLeaseError, OpenClawTargetError, OpenClawWriteError

from .machines import TwoAgents, agents, pick, run

TINY, LONG = 0.001, 3600
PRIORITIES = ("high", "medium", "low")
OPEN = ("waiting", "claimed")
projects = st.sampled_from([None, "project:x", "project:y"])
endings = st.sampled_from(["done", "failed"])


@dataclass
class Item:
    entity: str
    sender: str
    to: str
    priority: str
    project: str | None
    state: str = "waiting"
    attempt: int = 0
    # That of the latest claim, and whether that was given back.
    token: str | None = None
    is_released: bool = False
    # The token that ended it; its name if none did.
    ended_with: str | None = None
    result: str | None = None
    is_reply: bool = False
    is_read: bool = False

    def is_held_by(self, token):
        return self.state in OPEN and self.token == token and not self.is_released

    def end(self, state, ended_with, result):
        self.state, self.ended_with, self.result, self.is_reply = state, ended_with, result, True


class Work(TwoAgents):
    def __init__(self, url=None):
        super().__init__(url)
        self.items = []
        self.claims = []  # (item, token), for every claim that was ever made
        # These never claim, so that a name stands for no claim of their own.
        self.bystanders = {agent: self.open(agent) for agent in "ab"}

    def wait_out(self, moment):
        """Each adapter has its own reading of the store's clock."""
        while any(adapter._store.stamp() <= moment for adapter in self.opened):
            time.sleep(TINY)

    @initialize()
    def begin(self):
        self.send("a", "b", "handoff", "medium", None)

    @rule(
        sender=agents,
        to=agents,
        kind=st.sampled_from(["handoff", "escalation", "expiring"]),
        priority=st.sampled_from(PRIORITIES),
        project=projects,
    )
    def send(self, sender, to, kind, priority, project):
        adapter, labels = self.adapters[sender], {"priority": priority, "project": project}
        if kind == "handoff":
            sent = adapter.emit_handoff(self.names[sender], self.names[to], "work", [], **labels)
        else:
            life = TINY if kind == "expiring" else LONG
            sent = adapter.emit_escalation(self.names[to], "help", expires_in=life, **labels)
        self.items.append(Item(sent.entity, sender, to, priority, project))
        if kind == "expiring":
            self.wait_out(adapter.history(sent.entity)[0].fact.valid_until)
            self.items[-1].end("expired", None, None)

    def took(self, item, claim, lapses):
        item.attempt += not item.is_released
        assert (claim.entity, claim.attempt) == (item.entity, item.attempt)
        item.token, item.is_released = claim.token, False
        item.state = "waiting" if lapses else "claimed"
        self.claims.append((item, claim.token))
        if lapses:
            self.wait_out(claim.until)
            if item.attempt == 5:
                item.end("failed", None, "its lease ran out 5 times, and no worker finished it")

    @rule(agent=agents, project=projects, lapses=st.booleans())
    def claim(self, agent, project, lapses):
        claim = self.adapters[agent].claim(lease=TINY if lapses else LONG, project=project)
        waiting = [
            item
            for item in self.items
            if (item.to, item.state) == (agent, "waiting")
            and (project is None or item.project in (None, project))
        ]
        if waiting:
            self.took(min(waiting, key=lambda i: PRIORITIES.index(i.priority)), claim, lapses)
        else:
            assert claim is None

    @rule(times=st.sampled_from([1, 4, 5]), data=st.data())
    def lapse(self, times, data):
        item = pick(data, self.items)
        for _ in range(times):
            claim = self.adapters[item.to].claim(item.entity, lease=TINY)
            if item.state != "waiting":
                assert claim is None
                return
            self.took(item, claim, lapses=True)

    @precondition(lambda self: self.claims)
    @rule(data=st.data())
    def renew(self, data):
        item, token = pick(data, reversed(self.claims))
        if item.is_held_by(token):
            assert self.adapters[item.to].renew(token, LONG).attempt == item.attempt
            item.state = "claimed"
        else:
            with pytest.raises(OpenClawLeaseError):
                self.adapters[item.to].renew(token, LONG)

    @precondition(lambda self: self.claims)
    @rule(data=st.data())
    def release(self, data):
        item, token = pick(data, reversed(self.claims))
        if item.is_held_by(token):
            self.adapters[item.to].release(token)
            item.state, item.is_released = "waiting", True
        elif item.is_released and item.token == token:
            self.adapters[item.to].release(token)
        else:
            with pytest.raises(OpenClawLeaseError):
                self.adapters[item.to].release(token)

    def finish(self, adapter, named, state):
        call = adapter.complete if state == "done" else adapter.fail
        return call(named, f"{state}!").created

    @precondition(lambda self: self.claims)
    @rule(state=endings, data=st.data())
    def finish_with_a_token(self, state, data):
        item, token = pick(data, reversed(self.claims))
        call = self.adapters[item.to], token, state
        if item.is_held_by(token):
            assert self.finish(*call)
            item.end(state, token, f"{state}!")
        elif (item.state, item.ended_with) == (state, token):
            assert not self.finish(*call)
        else:
            with pytest.raises(OpenClawLeaseError):
                self.finish(*call)

    @rule(agent=agents, state=endings, data=st.data())
    def finish_by_name(self, agent, state, data):
        item = pick(data, self.items)
        call = self.bystanders[agent], item.entity, state
        if agent != item.to:
            with pytest.raises(OpenClawTargetError):
                self.finish(*call)
        elif item.state == "waiting":
            assert self.finish(*call)
            item.end(state, item.entity, f"{state}!")
        elif item.state == state and item.ended_with:
            assert not self.finish(*call)
        elif item.state == state == "failed":
            # It failed by its lapses: a repeat once that is on record, and refused until then.
            with suppress(OpenClawWriteError):
                assert not self.finish(*call)
        else:
            is_lease = item.state in ("claimed", "cancelled")
            with pytest.raises(OpenClawLeaseError if is_lease else OpenClawWriteError):
                self.finish(*call)

    @rule(agent=agents, data=st.data())
    def cancel(self, agent, data):
        item = pick(data, self.items)
        if agent == item.sender and item.state in (*OPEN, "cancelled"):
            assert self.adapters[agent].cancel(item.entity).created == (item.state in OPEN)
            item.state = "cancelled"
        else:
            with pytest.raises(OpenClawWriteError if agent == item.sender else OpenClawTargetError):
                self.adapters[agent].cancel(item.entity)

    @rule(agent=agents, data=st.data())
    def acknowledge(self, agent, data):
        item = pick(data, self.items)
        reads = agent == item.sender and item.is_reply
        if agent != item.to and not reads:
            with pytest.raises(OpenClawTargetError):
                self.adapters[agent].acknowledge(item.entity)
            return
        created = self.adapters[agent].acknowledge(item.entity).created
        if item.state in OPEN or (reads and not item.is_read):
            assert created
        item.is_read |= reads
        item.state = "done" if item.state in OPEN else item.state

    @invariant()
    def each_agent_sees_what_the_model_holds(self):
        for agent, adapter in self.adapters.items():
            own = [item for item in reversed(self.items) if item.sender == agent]
            assert [(w.entity, w.to, w.state, w.result, w.attempt) for w in adapter.sent()] == [
                (i.entity, self.names[i.to], i.state, i.result, i.attempt) for i in own
            ]
            inbox = adapter.inbox()
            assert {reply.entity for reply in inbox.replies} == {
                item.entity for item in own if item.is_reply and not item.is_read
            }
            pending = [item for item in self.items if item.to == agent and item.state in OPEN]
            assert sorted(map(_labels, inbox.handoffs + inbox.escalations)) == sorted(
                map(_labels, pending)
            )


def _labels(item):
    return item.entity, item.state, item.priority, item.project


def test_on_the_embedded_store():
    run(Work, None, percent=40)


@pytest.mark.postgres
def test_on_postgres(postgres):
    run(Work, postgres.new_url(), percent=20)


def test_on_a_node(own_node):
    run(Work, own_node.url, percent=5)
