"""What the node's clock says, which tells a fact that was just written from an old one."""

import math
import time
from datetime import datetime, timedelta

from ... import clock
from ...facts.model import Draft, Fact, Value
from ...formats.own_relations import CLOCK
from . import inbox_edges

_TRUSTED_SECONDS = 600


def probe(source: str) -> Draft:
    """Return a statement that is surely new, so that the node dates it with its present time."""
    return Draft(
        entity=f"{CLOCK}:{clock.ordered_hex()}",
        relation=CLOCK,
        value=Value("null"),
        source=source,
        scope=inbox_edges.SCOPE,
    )


class NodeClock:
    """Keeps a lower bound on the node's time, as an offset from this process's monotonic clock.

    Until the node has answered a write, it is taken to agree with this machine.
    """

    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()
        self._skew = timedelta()
        self._compared_at = -math.inf

    @property
    def is_trusted(self) -> bool:
        """Whether `now` has lately been compared with the node's time."""
        return time.monotonic() - self._compared_at < _TRUSTED_SECONDS

    def now(self) -> datetime:
        """Return this machine's time, corrected by what `compare` has shown."""
        return clock.now() + self._skew

    def compare(self, fresh: Fact, asked_at: datetime) -> None:
        """Follow the node, if it dated a new fact outside the span from `asked_at` to `now`."""
        said, self._compared_at = clock.parse(fresh.timestamp), time.monotonic()
        if not asked_at <= said <= self.now():
            self._skew = said - clock.now()

    def note(self, fact: Fact) -> None:
        """Learn from a write's answer: the node's time is no earlier than that of any fact."""
        self._offset = max(self._offset, _seconds(fact) - time.monotonic())

    def check(self, fresh: Fact, asked_at: float) -> None:
        """Start again from a fact that was surely created after `asked_at`, if it looks older."""
        if self.predates(fresh, asked_at):
            self._offset = _seconds(fresh) - time.monotonic()

    def predates(self, fact: Fact, moment: float) -> bool:
        """Whether the fact is older than a `time.monotonic()`, allowing for rounded times."""
        resolution = 0.001 if clock.parse(fact.timestamp).microsecond else 1
        return _seconds(fact) + resolution < moment + self._offset


def _seconds(fact: Fact) -> float:
    return clock.parse(fact.timestamp).timestamp()
