"""Each SQL dialect against a model made of plain dictionaries."""

import tempfile
from datetime import timedelta
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from stigmem_openclaw import (
    OpenClawNotFoundError,
    OpenClawSharingError,
    OpenClawStigmemAdapter,
    OpenClawTargetError,
    OpenClawWriteError,
    clock,
)
from stigmem_openclaw.storage.postgres.server import ServerClock

from .machines import pick

AGENTS = ("agent:a", "agent:b")
USER, PROJECT = "user:owner", "project:site"
WORDS = ("amber", "birch", "cedar")
SPACES = ("one", "two")
LEVELS = ("public", "internal", "confidential")

agents, words, spaces = map(st.sampled_from, (AGENTS, WORDS, SPACES))
keys = st.sampled_from([None, "k1", "K1", "k2"])


class OnAStore(RuleBasedStateMachine):
    """On PostgreSQL if it is given a URL, and else on the embedded store."""

    def __init__(self, url=None):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.url, self.database = url or f"sqlite:///{self.folder.name}/memory.db", url
        self.adapters = {agent: self.open(agent) for agent in AGENTS}

    def open(self, agent):
        return OpenClawStigmemAdapter(self.url, None, agent, AGENTS, database=self.database)

    def teardown(self):
        for adapter in self.adapters.values():
            adapter.close()
        self.folder.cleanup()

    @rule(agent=agents)
    def restart(self, agent):
        self.adapters[agent].close()
        self.adapters[agent] = self.open(agent)


class SharedFacts(OnAStore):
    def __init__(self, url=None):
        super().__init__(url)
        self.hour = 0
        owner = ServerClock if url else clock
        real_time = owner.now
        self.clock = mock.patch.object(
            owner, "now", lambda *of: real_time(*of) + timedelta(hours=self.hour)
        )
        self.clock.start()
        self.ids = {}  # every fact id that a writer returned
        self.held = {}  # id -> (relation, value), for the facts that hold
        self.payloads = {}  # (writer, key) -> payload
        self.messages = {}  # entity -> what was sent
        self.acknowledged = set()
        self.unanswered = set()  # escalations that expired, and so are replies
        self.read = set()  # those of them that their senders have acknowledged

    def teardown(self):
        self.clock.stop()
        super().teardown()

    def hold(self, result, value):
        (id_,), (relation,) = result.fact_ids, result.relations
        assert id_ not in self.ids
        self.ids[id_] = self.held[id_] = (relation, value)

    def keyed(self, kind, key, payload, write):
        """Return the result of a write that the model says is new, and otherwise None."""
        known = self.payloads.get((kind, key and key.lower()))
        if known not in (None, payload):
            with pytest.raises(OpenClawWriteError):
                write()
            return None
        result = write()
        assert result.created == (known is None)
        if key:
            self.payloads[kind, key.lower()] = payload
        return result if result.created else None

    @rule(agent=agents, name=st.sampled_from(["theme", "font"]), value=words)
    def prefer(self, agent, name, value):
        relation = f"preference:{name}"
        result = self.adapters[agent].set_preference(USER, name, value)
        assert result.created == ((relation, value) not in self.held.values())
        if result.created:
            self.held = {id_: said for id_, said in self.held.items() if said[0] != relation}
            self.hold(result, value)

    @rule(agent=agents, text=words)
    def constrain(self, agent, text):
        result = self.adapters[agent].add_constraint(PROJECT, text)
        assert result.created == (("roadmap:constraint", text) not in self.held.values())
        if result.created:
            self.hold(result, text)

    @rule(agent=agents, text=words, key=keys)
    def decide(self, agent, text, key):
        def write():
            return self.adapters[agent].emit_decision("decision:x", text, idempotency_key=key)

        if result := self.keyed(f"decision by {agent}", key, text, write):
            self.hold(result, text)

    @precondition(lambda self: self.ids)
    @rule(agent=agents, data=st.data())
    def retract(self, agent, data):
        id_ = pick(data, self.ids)
        assert self.adapters[agent].retract(id_).created == (id_ in self.held)
        self.held.pop(id_, None)

    @rule(sender=agents, to=agents, text=words, key=keys, cite=st.booleans(), data=st.data())
    def hand_off(self, sender, to, text, key, cite, data):
        refs = [pick(data, self.ids)] if cite and self.ids else []
        sent = {"sender": sender, "to": to, "text": text, "refs": refs}

        def write():
            return self.adapters[sender].emit_handoff(sender, to, text, refs, idempotency_key=key)

        if result := self.keyed("handoff", key, sent, write):
            self.messages[result.entity] = {**sent, "until": float("inf")}

    @rule(sender=agents, to=agents, text=words, key=keys)
    def escalate(self, sender, to, text, key):
        sent = {"sender": sender, "to": to, "text": text, "refs": []}

        def write():
            return self.adapters[sender].emit_escalation(to, text, idempotency_key=key)

        if result := self.keyed("escalation", key, sent, write):
            self.messages[result.entity] = {**sent, "until": self.hour + 24}

    @precondition(lambda self: self.messages)
    @rule(agent=agents, data=st.data())
    def acknowledge(self, agent, data):
        entity = pick(data, self.messages)
        receives = agent == self.messages[entity]["to"]
        reads = agent == self.messages[entity]["sender"] and entity in self.unanswered
        if not (receives or reads):
            with pytest.raises(OpenClawTargetError):
                self.adapters[agent].acknowledge(entity)
            return
        marks = [self.acknowledged] * receives + [self.read] * reads
        result = self.adapters[agent].acknowledge(entity)
        assert result.created == any(entity not in marked for marked in marks)
        for marked in marks:
            marked.add(entity)

    @rule(hours=st.sampled_from([1, 23, 24]))
    def wait(self, hours):
        pending = self.pending()
        self.hour += hours
        self.unanswered |= pending.keys() - self.pending().keys()

    def pending(self):
        return {
            entity: sent
            for entity, sent in self.messages.items()
            if entity not in self.acknowledged and self.hour < sent["until"]
        }

    @invariant()
    def each_agent_boots_with_what_the_model_holds(self):
        settings_ = {id_ for id_, said in self.held.items() if said[0] != "roadmap:decision"}
        for agent, adapter in self.adapters.items():
            context = adapter.boot(USER, project_entities=[PROJECT])
            assert {f.id for f in context.facts if f.entity in (USER, PROJECT)} == settings_
            inbox = [
                *(
                    (h.entity, h.sender, h.summary, [f.id for f in h.refs])
                    for h in context.handoffs
                ),
                *((e.entity, e.sender, e.goal, []) for e in context.escalations),
            ]
            assert sorted(inbox) == sorted(
                (entity, sent["sender"], sent["text"], [r for r in sent["refs"] if r in self.held])
                for entity, sent in self.pending().items()
                if sent["to"] == agent
            )
            assert {reply.entity for reply in context.replies} == {
                e for e in self.unanswered - self.read if self.messages[e]["sender"] == agent
            }
            assert context.complete

    @rule(agent=agents, word=words)
    def recall(self, agent, word):
        facts = self.adapters[agent].recall_context(word).facts
        stated = {id_ for id_, (_, value) in self.held.items() if value == word}
        decided = [id_ for id_, said in self.held.items() if said[0] == "roadmap:decision"]
        if stated.intersection(decided):
            # With a decision come its question's answer and the three decisions before that.
            stated.update(decided[-4:])
        assert {fact.id for fact in facts if fact.entity not in self.messages} == stated
        assert {fact.entity for fact in facts if fact.entity in self.messages} == {
            entity
            for entity, sent in self.pending().items()
            if sent["text"] == word and agent in (sent["sender"], sent["to"])
        }


class WorkingMemory(OnAStore):
    def __init__(self, url=None):
        super().__init__(url)
        self.ids = {}  # word -> artifact id
        self.artifacts = {}  # (space, word) -> labels
        self.shared = set()
        self.turns = {space: {} for space in SPACES}  # id -> text, in order

    def memory(self, space, agent=AGENTS[0]):
        return self.adapters[agent].memory.space(space)

    def known(self, data, space, call):
        """Pick a word that was once captured; if this space lacks it, `call` finds nothing."""
        word = pick(data, self.ids)
        if (space, word) not in self.artifacts:
            with pytest.raises(OpenClawNotFoundError):
                call(self.ids[word])
        return word, self.artifacts.get((space, word))

    @rule(agent=agents, space=spaces, word=words, level=st.sampled_from(LEVELS))
    def capture(self, agent, space, word, level):
        artifact = self.memory(space, agent).capture(word, status="validated", sensitivity=level)
        assert artifact.duplicate == ((space, word) in self.artifacts)
        assert self.ids.setdefault(word, artifact.id) == artifact.id
        fresh = {"status": "validated", "level": level, "shared": False}
        labels = self.artifacts.setdefault((space, word), fresh)
        labels["level"] = max(labels["level"], level, key=LEVELS.index)

    @precondition(lambda self: self.ids)
    @rule(space=spaces, status=st.sampled_from(["draft", "validated", "discarded"]), data=st.data())
    def set_status(self, space, status, data):
        memory = self.memory(space)
        word, labels = self.known(data, space, lambda id_: memory.set_status(id_, status))
        if labels:
            memory.set_status(self.ids[word], status)
            labels["status"] = status

    @precondition(lambda self: self.ids)
    @rule(space=spaces, data=st.data())
    def promote(self, space, data):
        memory = self.memory(space)
        word, labels = self.known(data, space, lambda id_: memory.promote(id_, confirm=True))
        if labels and labels["status"] == "validated" and labels["level"] != "confidential":
            memory.promote(self.ids[word], confirm=True)
            labels["shared"] = True
            self.shared.add(word)
        elif labels:
            with pytest.raises(OpenClawSharingError):
                memory.promote(self.ids[word], confirm=True)

    @precondition(lambda self: self.ids)
    @rule(space=spaces, data=st.data())
    def forget(self, space, data):
        word, labels = self.known(data, space, self.memory(space).forget)
        if labels:
            assert self.memory(space).forget(self.ids[word]).shared_copy_remains == labels["shared"]
            del self.artifacts[space, word]

    @rule(agent=agents, space=spaces, text=words)
    def add_turn(self, agent, space, text):
        self.turns[space][self.memory(space, agent).add_turn("chat", "user", text).id] = text

    @rule(space=spaces, data=st.data())
    def forget_turn(self, space, data):
        if self.turns[space]:
            id_ = pick(data, self.turns[space])
            self.memory(space).forget(id_)
            del self.turns[space][id_]

    @invariant()
    def each_space_holds_what_the_model_holds(self):
        everything = " ".join(WORDS)
        for space in SPACES:
            memory = self.memory(space, AGENTS[1])
            live = sorted(
                (word, labels["status"], labels["level"])
                for (where, word), labels in self.artifacts.items()
                if where == space and labels["status"] != "discarded"
            )
            for hits in (memory.search(), memory.search(everything)):
                assert sorted((a.content, a.status, a.sensitivity) for a in hits) == live
            assert [(t.id, t.text) for t in memory.history("chat")] == [*self.turns[space].items()]
            found = memory.search_turns(everything, limit=1000)
            assert {turn.id for turn in found} == self.turns[space].keys()
        assert {artifact.content for artifact in memory.search_shared(everything)} == self.shared


# One example here is a whole run of steps.
RUNS = settings(max_examples=settings().max_examples * 2 // 5, stateful_step_count=40)


@pytest.mark.parametrize("machine", [SharedFacts, WorkingMemory])
def test_on_the_embedded_store(machine):
    run_state_machine_as_test(machine, settings=RUNS)


@pytest.mark.postgres
@pytest.mark.parametrize("machine", [SharedFacts, WorkingMemory])
def test_on_postgres(machine, postgres):
    run_state_machine_as_test(lambda: machine(postgres.new_url()), settings=RUNS)
