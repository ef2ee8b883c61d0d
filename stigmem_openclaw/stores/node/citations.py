"""What each session has read, which the node requires its later writes to cite."""

import threading
from collections import OrderedDict
from collections.abc import Iterable
from itertools import islice

from ...facts import relations
from ...facts.model import Draft, Fact
from .wire import cited

_SESSIONS = 256
_IDS_PER_SCOPE = 2_000
_CITATIONS = 3


class Citations:
    """Forgetting is harmless: the node then refuses a write, and the client reads again."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._read: OrderedDict[tuple[str, str], dict[str, bool]] = OrderedDict()

    def record(self, session: str, facts: Iterable[Fact]) -> None:
        with self._lock:
            for fact in facts:
                ids = self._read.setdefault((session, fact.scope), {})
                if len(ids) < _IDS_PER_SCOPE:
                    ids[fact.id] = not relations.is_bookkeeping(fact.relation)
            while len(self._read) > _SESSIONS:
                self._read.popitem(last=False)

    def forget(self, session: str, scope: str) -> None:
        with self._lock:
            self._read.pop((session, scope), None)

    def needed(self, session: str, draft: Draft) -> list[str]:
        """Return facts to add to the draft's provenance; none if it needs no more."""
        with self._lock:
            ids = self._read.get((session, draft.scope), {})
            if any(id_ in ids for id_ in cited(draft.derived_from)):
                return []
            telling = (id_ for id_, is_telling in ids.items() if is_telling)
            return list(islice(telling, _CITATIONS)) or list(islice(ids, 1))
