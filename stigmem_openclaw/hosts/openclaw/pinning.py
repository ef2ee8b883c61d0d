"""Showing a session the same lines of working memory on each of its runs.

They are part of the system prompt, and a provider caches nothing that follows a change. What a
session learns is in its own history, so its lines are chosen anew only when that history is gone,
or when a pause has emptied the cache anyway. The ledger holds their ids, and no text.
"""

import time

from ...memory.api import Memory
from ...memory.model import Artifact
from ...storage.sqlite.ledger import Ledger
from .. import briefing
from .runs import Run

_CACHE_SECONDS = 3_600


def pinned_lines(ledger: Ledger, memory: Memory, run: Run) -> list[Artifact]:
    """Return the lines of the run's own space."""
    key, now = ("lines", run.session, memory.name), time.time()
    history = [run.conversation, ledger.get("history", run.session)]
    chosen_for, last_run, ids = ledger.get(*key) or (None, 0, ())
    if chosen_for == history and now - last_run < _CACHE_SECONDS:
        artifacts = briefing.still_shown(memory, ids)
    else:
        artifacts = briefing.choose(memory)
    ledger.put(*key, value=[history, now, [artifact.id for artifact in artifacts]])
    return artifacts


def unpin(ledger: Ledger, run: Run) -> None:
    """Note that a session's history was cleared or compacted, neither of which changes its id."""
    ledger.put("history", run.session, value=time.time_ns())
