"""Calls that read the shared facts, as they are or as they were."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from .. import clock
from ..errors import OpenClawNotFoundError
from ..facts import history, outcomes, relations
from ..facts.boot import boot
from ..facts.context import BootContext, Change, Lineage, Work
from ..facts.jobs import MOVES, State
from ..facts.model import Fact, checked_entity, normal_entity, referenced_id
from ..facts.presentation import is_shown
from ..facts.recall import recall
from ..facts.relations import FactKind, Scope
from ..facts.store import FactListing, WorkListing
from ..facts.writer import warn
from ..text import checks
from ..text.summary import DEFAULT_BUDGET
from .base import Calls, checked_project, reading


class ReadingCalls(Calls):
    def boot(
        self,
        user_entity: str,
        session_id: str | None = None,
        project_entities: Iterable[str] | None = None,
        *,
        token_budget: int = DEFAULT_BUDGET,
        as_of: str | datetime | None = None,
        decisions: int = 0,
    ) -> BootContext:
        """Read what this agent needs to know before its first turn.

        Args:
            user_entity: Whose preferences to read, such as `user:owner`.
            session_id: In place of the adapter's own, for this call.
            project_entities: The projects whose constraints to read. Other projects' work is
                only counted.
            token_budget: The most that the summary may take, at four bytes a token.
            as_of: A past time, or a date for its end, to answer as of. Erased text never shows.
            decisions: How many of the newest answers to add, of these projects and of none.

        Returns:
            Preferences, constraints, this agent's inbox and its replies, with a fenced summary.

        Raises:
            OpenClawBootError: The store could not be read.
        """
        user = checked_entity("user_entity", user_entity)
        listed = checks.items("project_entities", project_entities)
        projects = sorted({checked_entity("a project entity", name) for name in listed})
        count = 0 if decisions == 0 else checks.count("decisions", decisions, checks.LIST_ITEMS)
        return self._boot(
            user, projects, session_id, token_budget, as_of=self._past(as_of), decisions=count
        )

    def inbox(
        self,
        *,
        session_id: str | None = None,
        token_budget: int = DEFAULT_BUDGET,
        user: str | None = None,
    ) -> BootContext:
        """Read only the work that waits for this agent or its user, and the replies to its own.

        Args:
            session_id: In place of the adapter's own, for this call.
            token_budget: The most that the summary may take, at four bytes a token.
            user: Whom the agent is serving, by default as for `recall_context`.

        Returns:
            As `boot`, without preferences and constraints.

        Raises:
            OpenClawBootError: The store could not be read.
        """
        return self._boot(user, [], session_id, token_budget, inbox_only=True)

    def recall_context(
        self,
        query: str,
        *,
        scope: Scope | None = "company",
        token_budget: int = DEFAULT_BUDGET,
        limit: int = 100,
        session_id: str | None = None,
        user: str | None = None,
        as_of: str | datetime | None = None,
    ) -> BootContext:
        """Find the current facts that answer a plain question.

        Args:
            query: A question or keywords. Without a model, a hit needs one of its words.
            scope: The scope to search, or None for all of them.
            token_budget: The most that the summary may take, at four bytes a token.
            limit: The most facts to return.
            session_id: In place of the adapter's own, for this call.
            user: Whose preferences to search; no other user's are found. By default that is
                STIGMEM_USER_ENTITY, or else `user:owner`.
            as_of: A past time, or a date for its end, to answer as of. Erased text never shows.

        Returns:
            The facts, best first, with a fenced summary. A question's newest decision comes
            before its earlier ones. Pending work is found only by its sender and its recipient.

        Raises:
            OpenClawBootError: The store could not be read.
        """
        with reading("recall"):
            return recall(
                self._facts(session_id),
                self._meaning,
                self._reader(user),
                checks.query(query),
                relations.SCOPES
                if scope is None
                else [checks.choice("scope", scope, relations.SCOPES)],
                checks.count("limit", limit),
                checks.count("token_budget", token_budget, checks.TOKENS),
                self._past(as_of),
            )

    def history(self, entity: str, *, user: str | None = None) -> list[Change]:
        """List every change that was ever made to an entity, but for what is erased.

        Args:
            entity: Such as `decision:payments`, `user:owner` or `handoff:design`.
            user: If given, only what a recall for that user could have shown.

        Returns:
            Its statements and retractions, oldest first; none for an unknown entity.

        Raises:
            OpenClawBootError: The store could not be read.
        """
        entity, reader = checked_entity("entity", entity), self._viewer(user)
        with reading("history"):
            return history.of_entity(self._facts(), entity, reader)

    def log(
        self,
        since: str | datetime | None = None,
        source: str | None = None,
        limit: int = 100,
        *,
        user: str | None = None,
    ) -> list[Change]:
        """List the latest changes to the shared facts, but for what is erased.

        Args:
            since: Only those from this time on.
            source: Only those that this agent made.
            limit: The most to return.
            user: If given, other users' facts and other agents' work are then left out.

        Returns:
            Statements and retractions, newest first.

        Raises:
            OpenClawBootError: The store could not be read.
        """
        start = None if since is None else clock.stamp(since)
        agent = None if source is None else checked_entity("source", source)
        limit, reader = checks.count("limit", limit), self._viewer(user)
        with reading("log"):
            return history.latest(self._facts(), start, agent, limit, reader)

    def list_facts(
        self,
        kind: FactKind | None = None,
        *,
        entity: str | None = None,
        project: str | None = None,
        as_of: str | datetime | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> list[Fact]:
        """List the preferences, constraints and decisions that hold, of every user and scope.

        A question is listed with its answer, and without its earlier decisions. Facts that were
        marked as instructions are left out. A node reaches only its newest 500 rows of each kind,
        and a warning is logged when that cuts the list short.

        Args:
            kind: Only this one of `preference`, `constraint` and `decision`.
            entity: Only those on this entity, such as `user:owner` or `decision:payments`.
            project: Only this project's constraints, and the decisions that are on it or name it.
            as_of: A past time, or a date for its end, to answer as of. Erased text never shows.
            limit: The most to return.
            offset: How many to skip first.

        Returns:
            The newest first.

        Raises:
            OpenClawBootError: The store could not be read.
        """
        wanted = FactListing(
            None if kind is None else checks.choice("kind", kind, relations.KINDS),
            None if entity is None else checked_entity("entity", entity),
            checked_project(project),
            self._past(as_of),
            checks.count("limit", limit),
            checks.offset(offset),
        )
        with reading("list_facts"):
            found = self._facts().list_facts(wanted)
        warn("list_facts", found.warnings)
        return found.facts

    def list_work(
        self,
        state: State | None = None,
        *,
        to: str | None = None,
        entity: str | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> list[Work]:
        """List the handoffs and escalations of every agent and user, and what became of each.

        A node reaches only its newest 500 rows of each kind, and a warning is logged when that
        cuts the list short.

        Args:
            state: Only those in this state, such as `waiting`.
            to: Only those for this agent or user.
            entity: Only the item with this name, such as `handoff:design`.
            limit: The most to return.
            offset: How many to skip first.

        Returns:
            The last sent first.

        Raises:
            OpenClawBootError: The store could not be read.
        """
        wanted = WorkListing(
            None if state is None else checks.choice("state", state, MOVES),
            None if to is None else checked_entity("to", to),
            None if entity is None else checked_entity("entity", entity),
            checks.count("limit", limit),
            checks.offset(offset),
        )
        with reading("list_work"):
            return outcomes.listed(self._facts(), wanted)

    def lineage(self, fact_id_or_entity: str) -> Lineage:
        """Look up a fact of any user, with what it rests on and what cites it.

        Args:
            fact_id_or_entity: A fact's id or content id; or an entity, such as `handoff:design`,
                for all of its statements.

        Returns:
            Those facts and their direct neighbours, whether or not they still hold.

        Raises:
            OpenClawNotFoundError: Nothing has this id or name.
            OpenClawBootError: The store could not be read.
        """
        target = checks.name("fact_id_or_entity", fact_id_or_entity)
        with reading("lineage"):
            return history.lineage(self._facts(), target)

    def _aliases(self, project: str) -> list[str]:
        """Return the other entities that were recorded for a project."""
        with reading("boot"):
            facts, holding, _ = self._facts(None).history(project)
        held = (fact for fact in facts if fact.id in holding)
        return [str(fact.value) for fact in held if fact.relation.startswith(relations.ALIAS)]

    def _fact(self, id_: str, user: str | None) -> Fact:
        """Return a fact that holds and that the user may be told."""
        with reading("read"), self._facts(None).transaction(id_, dry_run=True) as tx:
            held = tx.current(ids=[referenced_id(checks.name("id", id_))])
        for fact in filter(self._reader(user).may_see, held):
            if is_shown(fact) and relations.is_for_everyone(fact.relation):
                return fact
        raise OpenClawNotFoundError(f"nothing here has the id {id_!r}")

    def _any_fact(self, name: str) -> Fact | None:
        """Return a fact, ended or not, by an id or by the key with which this agent decided it."""
        with reading("read"), self._facts(None).transaction(name, dry_run=True) as tx:
            names = [referenced_id(checks.name("id", name))]
            key = f"{relations.DECISION_KEY}{self._identity.source}:{normal_entity(name)}"
            names += filter(None, [tx.decided_with(key)])
            return next(iter(tx.precheck(names).cited), None)

    def _boot(
        self,
        user: str | None,
        projects: list[str],
        session_id: str | None,
        budget: int,
        **more: Any,
    ) -> BootContext:
        store, reader = self._facts(session_id), self._reader(user)
        budget = checks.count("token_budget", budget, checks.TOKENS)
        own = {token for (who, _), token in self._tokens.copy().items() if who == self._caller}
        with reading("boot"):
            return boot(store, reader, projects, budget, own_tokens=own, **more)
