"""The node's routes, one call each, and a pool to run several calls at once."""

import copy
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

from attrs import Factory, asdict, define, evolve, frozen

from ...endpoint import Endpoint
from ...errors import OpenClawStoreError
from ...facts.model import Draft, Fact
from ...facts.store import Query
from ...forks import PerProcess
from ...transport import Reply, Transport
from . import notes, wire
from .citations import Citations
from .node_clock import NodeClock

PAGE_ROWS = 500
_MAX_PAGES = 500
_WORKERS = 8
_FACT_ID = re.compile(r"sha256:[0-9a-f]{64}|(?!sha256:)\w[\w:.-]{0,199}", re.ASCII)

A = TypeVar("A")
B = TypeVar("B")


@frozen(kw_only=True)
class Filter:
    """A query in the node's terms. It compares expiry as text, so we ask for expired facts too."""

    entity: str | None = None
    relation: str | None = None
    scope: str | None = None
    source: str | None = None
    after: str | None = None
    min_confidence: float | None = None
    include_expired: bool = True

    @classmethod
    def of(cls, query: Query) -> Self:
        return cls(entity=query.entity, relation=query.relation, scope=query.scope)


@define
class Page:
    """Every match, or else the newest ones: either way, a fact comes with all later matches."""

    filter: Filter
    facts: list[Fact] = Factory(list)
    unreadable: list[str] = Factory(list)
    complete: bool = True

    @property
    def warnings(self) -> list[str]:
        subject = " of ".join(filter(None, (self.filter.relation, self.filter.entity)))
        cut = f"the node returns only its newest {PAGE_ROWS} facts for {subject}"
        return self.unreadable + ([] if self.complete else [f"{cut}; older ones may be missing"])

    def reaches(self, timestamp: str) -> bool:
        """True if no match from `timestamp` on is missing."""
        if self.complete:
            return (self.filter.after or "") < timestamp
        return any(fact.timestamp < timestamp for fact in self.facts[-1:])


class Client:
    """One session on a node. `spellings` are the ways in which writers may name this agent."""

    def __init__(self, endpoint: Endpoint, spellings: Sequence[str], session_id: str) -> None:
        self.url = endpoint.url
        self.clock = NodeClock()
        self._session_id = session_id
        self._transport = Transport(endpoint)
        self._pool = PerProcess(lambda: ThreadPoolExecutor(_WORKERS, "stigmem-node"))
        self._spellings = spellings
        self._host = urlsplit(endpoint.url).netloc
        self._citations = PerProcess(Citations)
        self._cursor_is_broken = threading.Event()
        self._pages_read: dict[tuple[Filter, int], Page] | None = None

    def in_session(self, session_id: str) -> Self:
        """Return a client for another session, on the same connections."""
        other = copy.copy(self)
        other._session_id = session_id
        return other

    def guessing(self, names: Iterable[str]) -> Self:
        """Return a client that also knows these recipients when the node blanks them."""
        other = copy.copy(self)
        other._spellings = list(dict.fromkeys((*self._spellings, *names)))
        return other

    def reading_once(self) -> Self:
        """Return a client for a single call that writes nothing. It asks for no page twice."""
        other = copy.copy(self)
        other._pages_read = {}
        return other

    def close(self) -> None:
        self._pool.get().shutdown()
        self._transport.close()

    def each(self, work: Callable[[A], B], items: Iterable[A]) -> list[B]:
        """Run `work`, which must not call `each`, on all items at once; stop at a failure."""
        listed = list(items)
        if len(listed) < 2:
            return [work(item) for item in listed]
        with self.meanwhile(work, listed) as results:
            return results()

    @contextmanager
    def meanwhile(
        self, work: Callable[[A], B], listed: Sequence[A]
    ) -> Iterator[Callable[[], list[B]]]:
        """As `each`, beside the body of the `with`, which is given a way to await the results."""
        futures = []
        # Pools take no work once the main thread has ended, which is when agents hand off.
        with suppress(RuntimeError):
            for item in listed:
                futures.append(self._pool.get().submit(work, item))
        try:
            yield lambda: [*(f.result() for f in futures), *map(work, listed[len(futures) :])]
        finally:
            wait([future for future in futures if not future.cancel()])

    def call(self, method: str, path: str, **options: Any) -> Reply:
        return self._transport.request(
            method, path, headers={"Stigmem-Session": self._session_id}, **options
        )

    def listed(self, reply: Reply, key: str) -> list[Any]:
        rows = reply.object().get(key)
        if not isinstance(rows, list):
            raise OpenClawStoreError(f"{reply.request} got a reply without the list {key!r}")
        return rows

    def decode(self, rows: Sequence[Any], page: Page) -> list[Fact]:
        """Turn rows that the session has read into facts; note the unreadable ones on `page`."""
        facts = []
        for row in rows:
            if fact := wire.decode(row, self._spellings, self._host):
                facts.append(fact)
            else:
                name = str(row.get("id"))[:80] if isinstance(row, dict) else "without an id"
                page.unreadable.append(f"skipped the unreadable fact {name}")
        real = (fact for fact in facts if not fact.id.startswith("card:"))
        self._citations.get().record(self._session_id, real)
        return facts

    def pages(self, filters: Iterable[Filter]) -> list[Page]:
        return self.each(lambda chosen: self.page(chosen), filters)

    def page(self, chosen: Filter, rows: int = PAGE_ROWS) -> Page:
        """Read all matches; with fewer `rows` than a full page, only the newest."""
        if self._pages_read is None:
            return self._read_page(chosen, rows)
        if (chosen, rows) not in self._pages_read:
            self._pages_read[chosen, rows] = self._read_page(chosen, rows)
        return self._pages_read[chosen, rows]

    def _read_page(self, chosen: Filter, rows: int) -> Page:
        params = {name: value for name, value in asdict(chosen).items() if value is not None}
        params |= {"include_contradicted": True, "limit": rows}
        page = Page(chosen)
        for _ in range(_MAX_PAGES):
            reply = self.call("GET", "/v1/facts", params=params)
            facts = self.decode(self.listed(reply, "facts"), page)
            if not {fact.id for fact in page.facts}.isdisjoint(fact.id for fact in facts):
                self._cursor_is_broken.set()
                break
            page.facts += facts
            params["cursor"] = reply.body.get("cursor")
            if not params["cursor"]:
                return page
            if (
                rows < PAGE_ROWS
                or self._cursor_is_broken.is_set()
                or _hides_fault(facts, params["cursor"])
            ):
                break
        page.complete = False
        return page

    def fact(self, name: str) -> Page:
        """Read one fact by id or content id. The page is empty if there is none."""
        page = Page(Filter())
        if _FACT_ID.fullmatch(name):
            reply = self.call("GET", f"/v1/facts/{name}")
            if reply.status != 404 or reply.problem:
                page.facts = self.decode([reply.object()], page)
        return page

    def neighbours(self, entity: str, prefix: str, scope: str) -> list[str]:
        params = {"entity": entity, "scope": scope, "relation_filter": prefix + "*"}
        found: list[str] = []
        for _ in range(_MAX_PAGES):
            reply = self.call("GET", "/v1/graph/neighbors", params={**params, "page_size": 200})
            rows = self.listed(reply, "neighbors")
            found += [str(row.get("entity")) for row in rows if isinstance(row, dict)]
            params["cursor"] = reply.body.get("next_cursor")
            if not params["cursor"]:
                return found
        raise OpenClawStoreError(f"the index {entity} has over {len(found):,} entries")

    def post_all(self, drafts: Sequence[Draft]) -> list[Fact]:
        """Write facts, after the notes that hold their labels."""
        if not (labels := notes.label_notes(drafts)):
            return self._post_each(drafts)
        self._post_each(labels)
        written = zip(self._post_each(drafts), drafts, strict=True)
        return [evolve(fact, **notes.labels_of(draft)) for fact, draft in written]

    def _post_each(self, drafts: Sequence[Draft]) -> list[Fact]:
        """On PostgreSQL the node fails writes that overlap, so stop overlapping once it has."""
        post = self._post_citing
        return [*map(post, drafts)] if self._transport.is_strained else self.each(post, drafts)

    def _post_citing(self, draft: Draft) -> Fact:
        reply = self._post(draft)
        if reply.code == "feedback_loop_provenance_required":
            # Another process read under this session. Read here too, to have something to cite.
            self._citations.get().forget(self._session_id, draft.scope)
            if not self.page(Filter(entity=draft.entity, scope=draft.scope), 5).facts:
                self.page(Filter(scope=draft.scope), 50)
            reply = self._post(draft)
        if fact := wire.decode(reply.object(), (), self._host):
            self.clock.note(fact)
            return fact
        raise OpenClawStoreError(f"{reply.request} got a reply that is not a fact")

    def _post(self, draft: Draft) -> Reply:
        body = wire.encode(draft, self._citations.get().needed(self._session_id, draft))
        return self.call("POST", "/v1/facts", body=body)


def _hides_fault(facts: Sequence[Fact], cursor: object) -> bool:
    """True if the reference node's cursor would skip rows here without repeating any.

    That node sorts by time but continues from ids above the cursor, and a repeated row gives it
    away. When the cursor happens to be the highest id on the page, no row can repeat.
    """
    ids = [fact.id for fact in facts]
    return len(ids) >= PAGE_ROWS / 2 and cursor == max(ids) and ids != sorted(ids)
