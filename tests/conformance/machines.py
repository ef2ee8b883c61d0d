"""What the state machines share: two agents on a store, and a way to pick what they made."""

import secrets
import tempfile

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from stigmem_openclaw import OpenClawStigmemAdapter

agents = st.sampled_from("ab")


def pick(data, items):
    """Draw by place, since ids differ from one replay to the next."""
    items = list(items)
    return items[data.draw(st.integers(0, len(items) - 1))]


class TwoAgents(RuleBasedStateMachine):
    """The agents `a` and `b`, under names of their own, so that runs can share a server."""

    def __init__(self, url=None):
        super().__init__()
        self.folder, self.run = tempfile.TemporaryDirectory(), secrets.token_hex(4)
        self.url = url or f"sqlite:///{self.folder.name}/memory.db"
        self.names = {agent: f"agent:{self.run}-{agent}" for agent in "ab"}
        self.opened = []
        self.adapters = {agent: self.open(agent) for agent in "ab"}

    def open(self, agent):
        name, targets = self.names[agent], self.names.values()
        self.opened.append(OpenClawStigmemAdapter(self.url, None, name, targets, timeout=60))
        return self.opened[-1]

    def teardown(self):
        for adapter in self.opened:
            adapter.close()
        self.folder.cleanup()

    @rule(agent=agents)
    def restart(self, agent):
        self.adapters[agent].close()
        self.opened.remove(self.adapters[agent])
        self.adapters[agent] = self.open(agent)


def run(machine, url, percent):
    """Make so many percent of the profile's examples. Each is a whole run of steps."""
    examples = max(1, settings().max_examples * percent // 100)
    run_state_machine_as_test(
        lambda: machine(url), settings=settings(max_examples=examples, stateful_step_count=30)
    )
