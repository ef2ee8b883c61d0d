"""Decisions and preferences on every store, now and in the past, against a list of events."""

from dataclasses import dataclass

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from .machines import TwoAgents, agents, pick, run

DECISION, THEME = "roadmap:decision", "preference:theme"
words = st.sampled_from(["amber", "birch"])


@dataclass(eq=False)
class Event:
    """A statement, or with `ends` the retraction of one."""

    source: str
    entity: str
    relation: str
    text: str | None = None
    id: str | None = None
    ends: "Event | None" = None
    is_erased: bool = False

    @property
    def is_answer(self):
        return self.entity.startswith("decision:")


class Time(TwoAgents):
    def __init__(self, url=None):
        super().__init__(url)
        self.user, self.project = f"user:{self.run}", f"project:{self.run}"
        self.subjects = [f"decision:{self.run}-1", f"decision:{self.run}-2", self.project]
        self.events = []
        self.moments = []  # (a time, how many events had happened by then)

    def known(self, count=None):
        return [e for e in self.events[:count] if not (e.ends or e).is_erased]

    def decisions(self, count=None):
        return [e for e in self.known(count) if e.relation == DECISION and not e.ends]

    def holding(self, count=None):
        """Only a preference's last value can hold."""
        known = self.known(count)
        themes = [e for e in known if e.relation == THEME and not e.ends]
        ended = [e.ends for e in known]
        return [e for e in themes[-1:] + self.decisions(count) if e not in ended]

    def answer(self, event, held):
        return [e for e in held if e.entity == event.entity][-1] if event.is_answer else event

    def note(self, agent, *events):
        self.events += events
        (newest,) = self.adapters[agent].log(source=self.names[agent], limit=1)
        self.moments.append((newest.at, len(self.events)))

    def text(self, word):
        """No two are the same, and no other run has the word."""
        return f"{word}{self.run} {len(self.events)}"

    @initialize()
    def begin(self):
        self.prefer("a", "amber")

    @rule(agent=agents, word=words)
    def prefer(self, agent, word):
        text = self.text(word)
        (id_,) = self.adapters[agent].set_preference(self.user, "theme", text).fact_ids
        self.note(agent, Event(agent, self.user, THEME, text, id_))

    @rule(agent=agents, word=words, supersedes=st.booleans(), data=st.data())
    def decide(self, agent, word, supersedes, data):
        entity, text, held = pick(data, self.subjects), self.text(word), self.holding()
        old = [pick(data, self.decisions())] if supersedes and self.decisions() else []
        (id_,) = (
            self.adapters[agent]
            .emit_decision(entity, text, supersedes=[e.id for e in old], project=self.project)
            .fact_ids
        )
        # With another question's answer go the decisions before it.
        ended = [
            e for e in held if e in old or (e.entity != entity and self.answer(e, held) in old)
        ]
        retractions = (Event(agent, e.entity, DECISION, ends=e) for e in ended)
        self.note(agent, Event(agent, entity, DECISION, text, id_), *retractions)

    @rule(agent=agents, data=st.data())
    def retract(self, agent, data):
        event = pick(data, (e for e in self.known() if not e.ends))
        holds = event in self.holding()
        assert self.adapters[agent].retract(event.id).created == holds
        if holds:
            self.note(agent, Event(agent, event.entity, event.relation, ends=event))

    @precondition(lambda self: self.decisions())
    @rule(agent=agents, data=st.data())
    def erase(self, agent, data):
        event = pick(data, self.decisions())
        self.adapters[agent].erase(event.id)
        event.is_erased = True

    def check_boot(self, as_of=None, count=None):
        held = self.holding(count)
        context = self.adapters["a"].boot(self.user, None, [self.project], decisions=3, as_of=as_of)
        answers = [e for e in held if e.relation == DECISION and self.answer(e, held) is e]
        assert [fact.value.v for fact in context.decisions] == [e.text for e in answers[::-1][:3]]
        assert [f.value.v for f in context.facts if f.relation == THEME] == [
            e.text for e in held if e.relation == THEME
        ]

    def check_recall(self, word, as_of=None, count=None):
        held = self.holding(count)
        context = self.adapters["b"].recall_context(word + self.run, user=self.user, as_of=as_of)
        hits = [event for event in held if event.text.startswith(word)]
        found, earlier = ([f.value.v for f in some] for some in (context.facts, context.earlier))
        assert {*found} - {*earlier} == {self.answer(hit, held).text for hit in hits}
        assert {hit.text for hit in hits} <= {*found} <= {event.text for event in held}
        for event in held:
            if event.text in earlier:
                assert found.index(self.answer(event, held).text) < found.index(event.text)

    @invariant()
    def a_boot_has_what_holds(self):
        self.check_boot()

    @rule(word=words)
    def recall(self, word):
        self.check_recall(word)

    @rule(word=words, data=st.data())
    def look_back(self, word, data):
        moment = pick(data, self.moments)
        self.check_boot(*moment)
        self.check_recall(word, *moment)

    def check_changes(self, changes, events):
        held = self.holding()
        assert [
            (c.source, c.fact.entity, c.fact.value.v if c.kind == "stated" else None, c.current)
            for c in changes
        ] == [(self.names[e.source], e.entity, e.text, e in held) for e in events]

    @rule(data=st.data())
    def history(self, data):
        entity = pick(data, [self.user, *self.subjects])
        events = [event for event in self.known() if event.entity == entity]
        self.check_changes(self.adapters["b"].history(entity), events)

    @rule(agent=agents, limit=st.sampled_from([1, 3, 100]))
    def log(self, agent, limit):
        events = [event for event in reversed(self.known()) if event.source == agent]
        changes = self.adapters["a"].log(source=self.names[agent], limit=limit)
        self.check_changes(changes, events[:limit])


def test_on_the_embedded_store():
    run(Time, None, percent=40)


@pytest.mark.postgres
def test_on_postgres(postgres):
    run(Time, postgres.new_url(), percent=20)


def test_on_a_node(own_node):
    run(Time, own_node.url, percent=5)
