"""Calls for whoever sends a handoff or escalation."""

from collections.abc import Iterable
from types import EllipsisType

from ..errors import OpenClawWriteError
from ..facts import emit, outcomes, relations
from ..facts.context import Work
from ..facts.model import checked_entity
from ..facts.relations import Priority, Scope
from ..facts.writer import OpenClawWriteResult
from ..text import checks
from .base import Calls, checked_project, reading


class SendingCalls(Calls):
    def emit_handoff(
        self,
        from_entity: str,
        to_entity: str,
        summary: str,
        fact_refs: Iterable[str],
        continuation: str | None = None,
        scope: Scope = "company",
        idempotency_key: str | None = None,
        session_id: str | None = None,
        *,
        project: str | None = None,
        priority: Priority = "medium",
    ) -> OpenClawWriteResult:
        """Hand work to an agent, which sees it at every boot until it has dealt with it.

        Args:
            from_entity: Must be this adapter's `source_entity`.
            to_entity: This agent, or one on the allowlist.
            summary: Where the work stands. Secrets in it are redacted.
            fact_refs: The ids of facts to deliver with it. An unknown one is skipped.
            continuation: What to do next.
            scope: The scope to write to.
            idempotency_key: Makes a retry do nothing, and names the handoff `handoff:KEY`.
            session_id: In place of the adapter's own, for this call.
            project: The project that it is for. Boots and claims for other projects leave it alone.
            priority: More urgent work is claimed first.

        Returns:
            The handoff's entity and facts, and whether this call created it.

        Raises:
            OpenClawTargetError: The recipient is not allowed.
            OpenClawWriteError: The sender is not this agent, the key was used for something else,
                none of the cited facts exists, or the store failed.
        """
        target = self._identity.target(to_entity)
        if checked_entity("from_entity", from_entity) != self.source_entity:
            raise OpenClawWriteError(
                f"from_entity {from_entity!r} is refused: this adapter is {self.source_entity}",
                entity=from_entity,
                relation=relations.HANDOFF_TO,
            )
        writer = self._writer(session_id, scope)
        return emit.handoff(
            writer,
            target,
            summary,
            fact_refs,
            continuation,
            idempotency_key,
            project=checked_project(project),
            priority=priority,
        )

    def emit_escalation(
        self,
        to_entity: str,
        goal: str,
        priority: Priority = "medium",
        scope: Scope = "company",
        idempotency_key: str | None = None,
        session_id: str | None = None,
        *,
        project: str | None = None,
        expires_in: float | EllipsisType | None = ...,
    ) -> OpenClawWriteResult:
        """Ask an agent or a person for something. If it expires unanswered, this agent is told.

        Args:
            to_entity: This agent, or an `agent:` or `user:` on the allowlist.
            goal: What is needed. Secrets in it are redacted.
            priority: `critical` and `high` ones lead the recipient's summary.
            scope: The scope to write to.
            idempotency_key: Makes a retry do nothing, and names the request `escalation:KEY`.
            session_id: In place of the adapter's own, for this call.
            project: The project that it is for. Boots and claims for other projects leave it alone.
            expires_in: Seconds, or None for never. By default 24 hours, and never for a user.

        Returns:
            The escalation's entity and facts, and whether this call created it. For the key of one
            that has expired, a warning says so.

        Raises:
            OpenClawTargetError: The recipient is not allowed.
            OpenClawWriteError: The key was used for something else, or the store failed.
        """
        target, writer = (
            self._identity.target(to_entity, may_be_user=True),
            self._writer(session_id, scope),
        )
        return emit.escalation(
            writer,
            target,
            goal,
            priority,
            idempotency_key,
            project=checked_project(project),
            expires_in=expires_in,
        )

    def cancel(
        self, entity: str, *, user: str | None = None, force: bool = False
    ) -> OpenClawWriteResult:
        """Take back a handoff or escalation that this agent sent, even if a worker holds it.

        Args:
            entity: Its name, such as `handoff:design`.
            user: If given, work that is another user's is not found.
            force: For the person in charge: cancel it whoever sent it. Its sender gets a reply.

        Returns:
            The facts that ended it. `created` is false if it was already cancelled.

        Raises:
            OpenClawNotFoundError: Nothing has this name.
            OpenClawTargetError: Another agent sent it, and `force` is off.
            OpenClawWriteError: It is already done, failed or expired, or the store failed.
        """
        entity, force = checked_entity("entity", entity), checks.flag("force", force)
        return outcomes.cancel(self._writer(), self._viewer(user), entity, force)

    def sent(self, *, limit: int | None = None, user: str | None = None) -> list[Work]:
        """List the handoffs and escalations that this agent has sent, and what became of each.

        Args:
            limit: Only this many of the newest.
            user: If given, work that is another user's is left out.

        Returns:
            The newest first.

        Raises:
            OpenClawBootError: The store could not be read.
        """
        limit = None if limit is None else checks.count("limit", limit)
        with reading("sent"):
            return outcomes.sent(self._facts(), self._reader(user), limit, sees_all=user is None)
