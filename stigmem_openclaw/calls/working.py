"""Calls for whoever receives a handoff or escalation."""

import threading
from collections.abc import Iterable

from ..errors import OpenClawInputError
from ..facts import leases, outcomes
from ..facts.context import Claim
from ..facts.jobs import State
from ..facts.model import checked_entity, normal_entity
from ..facts.personal import Reader
from ..facts.writer import OpenClawWriteResult
from ..text import checks
from .base import Calls

DEFAULT_LEASE = 300
_MOST_TOKENS = 10_000


class WorkingCalls(Calls):
    def claim(
        self,
        entity: str | None = None,
        *,
        lease: float = DEFAULT_LEASE,
        wait: float = 0,
        project: str | Iterable[str] | None = None,
        user: str | None = None,
    ) -> Claim | None:
        """Take the most urgent, and then the oldest, item that waits for this agent.

        No other worker gets it until the lease runs out. After five lapses it has failed.

        Args:
            entity: Only this item.
            lease: Seconds in which to complete, fail, renew or release it.
            wait: Seconds to wait for work, if there is none, or for a store that has gone down.
            project: One or several. Other projects' work is left alone, and work without a project
                is still taken.
            user: Whom the agent is serving, by default as for `recall_context`.

        Returns:
            The claim, or None if nothing is waiting.

        Raises:
            OpenClawNotFoundError: Nothing has the name `entity`.
            OpenClawTargetError: That item is not addressed to this agent.
            OpenClawWriteError: The store failed.
        """
        return self._claim(entity, lease, wait, project, user, None)

    def renew(
        self,
        claim: Claim | str,
        lease: float = DEFAULT_LEASE,
        *,
        user: str | None = None,
        shorten: bool = True,
    ) -> Claim:
        """Keep an item for longer, even after its lease ran out, unless it has passed on.

        Args:
            claim: The claim, or its token.
            lease: Seconds from now.
            user: If given, the item is shown as to that user, and another user's is not found.
            shorten: If false, a lease that already lasts longer stays as it is.

        Returns:
            The claim, with its new `until` and the same token.

        Raises:
            OpenClawLeaseError: Another worker has the item, or it has ended.
            OpenClawWriteError: The store failed.
        """
        (entity, token), seconds = _token_of(claim), checks.seconds("lease", lease)
        return leases.renew(
            self._writer(), self._holder(entity, user), entity, token, seconds, shorten
        )

    def release(self, claim: Claim | str, *, user: str | None = None, force: bool = False) -> None:
        """Give an item back for another worker to take. That does not count as a lapse.

        Args:
            claim: The claim, or its token.
            user: If given, work that is another user's is not found.
            force: For the person in charge: take the item from whichever worker of any agent holds
                it. `claim` can then be its name, such as `handoff:design`.

        Raises:
            OpenClawLeaseError: Another worker has the item, or it has ended.
            OpenClawWriteError: The store failed.
        """
        if checks.flag("force", force):
            leases.take_away(self._writer(), self._viewer(user), _entity_and_token(claim)[0])
            return
        entity, token = _token_of(claim)
        leases.release(self._writer(), self._holder(entity, user), entity, token)
        self._forget_token(entity, token)

    def complete(
        self,
        claim_or_entity: Claim | str,
        result: str | None = None,
        *,
        fact_refs: Iterable[str] = (),
        user: str | None = None,
    ) -> OpenClawWriteResult:
        """Finish an item. Its sender sees the result at every boot, until it acknowledges.

        Args:
            claim_or_entity: A claim or its token; or the name of an item that no other worker
                holds, such as an escalation for the user.
            result: What came of it. Secrets in it are redacted.
            fact_refs: The ids of facts to deliver with it. An unknown one is skipped.
            user: Whom the agent is serving, by default as for `recall_context`.

        Returns:
            The facts that ended it. `created` is false for a repeat, and the first result stands.

        Raises:
            OpenClawNotFoundError: Nothing has this name.
            OpenClawTargetError: It is addressed to somebody else.
            OpenClawLeaseError: Another worker has it or has ended it, or it was cancelled.
            OpenClawWriteError: It has ended in another way, or the store failed.
        """
        return self._finish(claim_or_entity, "done", result, fact_refs, user)

    def fail(
        self, claim_or_entity: Claim | str, reason: str, *, user: str | None = None
    ) -> OpenClawWriteResult:
        """Give up on an item for good, and tell its sender why. For another try, `release` it.

        Args:
            claim_or_entity: As for `complete`.
            reason: Why. Secrets in it are redacted.
            user: As for `complete`.

        Returns:
            As `complete`, whose errors it raises too.
        """
        return self._finish(claim_or_entity, "failed", reason, (), user)

    def acknowledge(self, entity: str, *, user: str | None = None) -> OpenClawWriteResult:
        """Take an item out of this agent's inbox with no reply, or a reply out of its boot.

        Args:
            entity: Its name, such as `handoff:design`.
            user: If given, work that is another user's is not found.

        Returns:
            The fact that ended it. `created` is false if that had already happened.

        Raises:
            OpenClawNotFoundError: Nothing has this name.
            OpenClawTargetError: It is addressed to another agent, and is no reply to this one.
            OpenClawWriteError: The store failed.
        """
        entity = checked_entity("entity", entity)
        return outcomes.acknowledge(
            self._writer(), self._reader(user), entity, sees_all=user is None
        )

    def _claim(
        self,
        entity: str | None,
        lease: float,
        wait: float,
        project: str | Iterable[str] | None,
        user: str | None,
        stop: threading.Event | None,
    ) -> Claim | None:
        named = [project] if isinstance(project, str) else checks.items("project", project)
        taken = leases.claim(
            self._writer(),
            self._reader(user),
            None if entity is None else checked_entity("entity", entity),
            [checked_entity("project", name) for name in named],
            checks.seconds("lease", lease),
            checks.seconds("wait", wait, may_be_zero=True),
            stop,
        )
        if taken:
            if len(self._tokens) >= _MOST_TOKENS:
                self._tokens.clear()
                self._contested.clear()
            if (held := (self._caller, taken.entity)) in self._tokens:
                self._contested.add(held)
            self._tokens[held] = _token_of(taken)[1]
        return taken

    def _finish(
        self,
        named: Claim | str,
        state: State,
        text: str | None,
        refs: Iterable[str],
        user: str | None,
    ) -> OpenClawWriteResult:
        entity, token = _entity_and_token(named)
        reader = self._holder(entity, user) if token else self._reader(user)
        held = self._caller, entity
        own = None if held in self._contested else self._tokens.get(held)
        done = outcomes.finish(
            self._writer(), reader, entity, state, text, refs, token=token, own_token=own
        )
        self._forget_token(entity, token or own)
        return done

    def _holder(self, entity: str, user: str | None) -> Reader:
        """With no `user` named, whoever has a token sees its item, whomever that was for."""
        return self._reader(user)._replace(holds=entity if user is None else None)

    def _forget_token(self, entity: str, token: str | None) -> None:
        if self._tokens.get(held := (self._caller, entity)) == token:
            self._tokens.pop(held, None)
            self._contested.discard(held)


def _entity_and_token(named: Claim | str) -> tuple[str, str | None]:
    text = named.token if isinstance(named, Claim) else named
    text = checks.nul_free("the claim or entity", text, 2 * checks.NAME_BYTES)
    return leases.split_token(normal_entity(text))


def _token_of(claim: Claim | str) -> tuple[str, str]:
    entity, token = _entity_and_token(claim)
    if token is None:
        raise OpenClawInputError(f"{entity[:100]!r} is not the token of a claim")
    return entity, token
