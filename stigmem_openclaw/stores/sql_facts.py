"""Shared facts in SQL storage: what readers get. Changes are in `sql_transaction.py`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from ..facts.current import current, in_order
from ..facts.jobs import Job
from ..facts.messages import cited_ids
from ..facts.model import Fact
from ..facts.personal import Reader
from ..facts.revisions import gathered, newest_answers
from ..facts.store import (
    MOST_REPLIES,
    Briefing,
    FactListing,
    Past,
    Query,
    Reading,
    Wanted,
    WorkListing,
)
from ..forgotten import Forgotten
from ..storage import EVERYTHING, Storage, Transaction, work_table
from . import Progress
from .sql_search import FactSearch, shelves_for
from .sql_transaction import SqlFactTransaction

if TYPE_CHECKING:
    from ..meaning.question import Question
    from .sql_team import SqlTeam

# A boot looks no further back than this for answers behind one question's many revisions.
_MOST_DECISIONS = 2_000


class SqlStore:
    """A `Store` on the tables of a `Storage`."""

    def __init__(self, storage: Storage, agent: str) -> None:
        self._storage, self._agent = storage, agent

    def in_session(self, session_id: str) -> Self:
        """Sessions mean nothing here."""
        return self

    def stamp(self) -> str:
        return self._storage.stamp()

    def briefing(self, wanted: Wanted) -> Briefing:
        as_of, sender = wanted.as_of, wanted.sender
        with self._storage.glance() as tx:
            now = as_of or tx.stamp()
            if as_of:
                parties = [("recipient", name) for name in wanted.recipients]
                parties += [("sender", sender)] if sender else []
                rows = [work_table.unfinished_at(*party, now) for party in parties]
            else:
                rows = [work_table.inbox(name, now) for name in wanted.recipients]
                rows += work_table.replies(sender, now, MOST_REPLIES) if sender else []
            listed = tx.work.listed(rows, now, is_past=bool(as_of))
            decisions = _decisions(tx, wanted, now)
            held = [*tx.facts.holding(now, wanted.queries, is_past=bool(as_of)), *decisions]
            jobs = list(listed)
            cited = gathered(partial(tx.facts.cited, now, is_past=bool(as_of)), cited_ids(jobs))
            agent = tx.sql.agent
        warnings = []
        if agent not in (None, self._agent):
            warnings.append(f"the URL is the role of {agent}, and this inbox is {self._agent}'s")
        if not as_of and sum(job.is_reply(now) for job in jobs) >= MOST_REPLIES:
            warnings.append(
                f"replies past the newest {MOST_REPLIES:,} show once these are acknowledged"
            )
        return Briefing(now, in_order(held), jobs, cited, warnings)

    def sent(self, sender: str, limit: int | None) -> Briefing:
        with self._storage.read() as tx:
            now = tx.stamp()
            jobs = list(tx.work.listed([work_table.sent_by(sender, limit)], now, is_past=False))
            return _with_results(tx, jobs, now)

    def list_facts(self, wanted: FactListing) -> Reading:
        with self._storage.read() as tx:
            return Reading(wanted.page_of(tx.facts.listed(wanted, wanted.as_of or tx.stamp())))

    def list_work(self, wanted: WorkListing) -> Briefing:
        with self._storage.read() as tx:
            now = tx.stamp()
            return _with_results(tx, tx.work.page(wanted, now), now)

    def named(self, names: Sequence[str]) -> Reading:
        with self._storage.glance() as tx:
            return Reading(in_order(tx.facts.all_named(names)))

    def citing(self, names: Sequence[str], limit: int) -> Reading:
        with self._storage.read() as tx:
            return Reading(tx.facts.citing(names, limit))

    def search(
        self,
        query: str,
        scopes: Sequence[str],
        reader: Reader,
        limit: int,
        as_of: str | None,
        question: "Question | None",
    ) -> Reading:
        if question:
            question.catch_up(self._storage, lambda tx: shelves_for(tx, reader, scopes))
        with self._storage.read() as tx:
            return Reading(FactSearch(tx, query, question, reader, limit, as_of).in_scopes(scopes))

    def history(self, entity: str) -> Past:
        with self._storage.glance() as tx:
            facts = tx.facts.history(Query(entity))
            return Past(facts, {fact.id for fact in current(facts, tx.stamp())})

    def log(
        self, since: str | None, source: str | None, limit: int, is_wanted: Callable[[Fact], bool]
    ) -> Past:
        with self._storage.read() as tx:
            facts: list[Fact] = []
            for fact in filter(is_wanted, tx.facts.newest(since or "", source)):
                facts.append(fact)
                if len(facts) == limit:
                    break
            held = tx.facts.holding(tx.stamp(), names=[fact.id for fact in facts])
        return Past(facts, {fact.id for fact in held})

    def watch(self, recipient: str) -> AbstractContextManager[Callable[[float], None]]:
        return self._storage.dialect.watch(recipient)

    @contextmanager
    def transaction(
        self, entity: str | None, *, dry_run: bool = False
    ) -> Iterator[SqlFactTransaction]:
        lock = EVERYTHING if entity is None else entity
        with self._storage.read() if dry_run else self._storage.write(lock=lock) as tx:
            yield SqlFactTransaction(tx)

    def scrub(self) -> Forgotten:
        return Forgotten(remains=tuple(self._storage.dialect.scrub()))

    def sending(self, private: Storage) -> Storage:
        return self._storage

    def team(self) -> "SqlTeam":
        from .sql_team import SqlTeam

        return SqlTeam(self._storage)

    def receiving(
        self, counts: dict[str, int], progress: Progress
    ) -> AbstractContextManager[Storage]:
        return nullcontext(self._storage)

    def describe(self) -> dict[str, Any]:
        return self._storage.dialect.describe(self._agent)

    def close(self) -> None:
        self._storage.dialect.close()


def _with_results(tx: Transaction, jobs: list[Job], now: str) -> Briefing:
    """Look up what the items that have ended cite."""
    answered = cited_ids(job for job in jobs if job.ending)
    return Briefing(now, [], jobs, gathered(partial(tx.facts.cited, now), answered), [])


def _decisions(tx: Transaction, wanted: Wanted, now: str) -> Iterable[Fact]:
    """Ask for the newest decisions, and read further back if many of them answer one question."""
    if not wanted.decisions:
        return ()
    topics, is_past = ["", *wanted.projects], bool(wanted.as_of)
    few = 3 * wanted.decisions
    first = tx.facts.decisions(topics, few, now, is_past=is_past)

    def enough() -> Iterator[Fact]:
        found, is_cut = first()
        if (
            is_cut
            and len(newest_answers(found, wanted.projects, wanted.decisions)) < wanted.decisions
        ):
            found, _ = tx.facts.decisions(topics, few + _MOST_DECISIONS, now, is_past=is_past)()
        yield from found

    return enough()
