"""Calls that state and retract decisions, preferences and constraints."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..facts import edit, emit
from ..facts.model import checked_entity
from ..facts.relations import Scope
from ..facts.writer import OpenClawWriteResult
from .base import Calls, checked_project


class WritingCalls(Calls):
    def emit_decision(
        self,
        entity: str,
        summary: str,
        scope: Scope = "company",
        session_id: str | None = None,
        derived_from: Iterable[str | Mapping[str, Any]] | None = None,
        idempotency_key: str | None = None,
        *,
        supersedes: Iterable[str] = (),
        project: str | None = None,
    ) -> OpenClawWriteResult:
        """Record a decision.

        Args:
            entity: What it is about. One such as `decision:payments` names a question, whose newest
                decision is its answer. On any other entity, decisions add up.
            summary: What was decided. Secrets in it are redacted.
            scope: The scope to write to.
            session_id: In place of the adapter's own, for this call.
            derived_from: The ids of facts that it rests on. An unknown one is skipped.
            idempotency_key: Makes a retry do nothing. Without one, every call adds a decision.
            supersedes: The ids of decisions that this one ends, on any entity but another user's.
            project: The project that it is for, such as `project:shop`.

        Returns:
            The fact's id, and whether this call created it.

        Raises:
            OpenClawNotFoundError: An id in `supersedes` names nothing.
            OpenClawWriteError: The key was used for something else, none of the cited facts
                exists, or the store failed.
        """
        writer, entity = self._writer(session_id, scope), checked_entity("entity", entity)
        return emit.decision(
            writer,
            entity,
            summary,
            derived_from,
            idempotency_key,
            supersedes=supersedes,
            project=checked_project(project),
        )

    def set_preference(
        self, user_entity: str, name: str, value: str | float | bool
    ) -> OpenClawWriteResult:
        """Set one of a user's preferences, in place of its earlier value.

        Args:
            user_entity: Whose it is, such as `user:owner`.
            name: What it is about, such as `theme`.
            value: Text, a number or a boolean. Secrets in text are redacted.

        Returns:
            The fact's id. `created` is false if the preference already had this value.

        Raises:
            OpenClawWriteError: The store failed.
        """
        user = checked_entity("user_entity", user_entity)
        return edit.set_preference(self._writer(), user, name, value)

    def add_constraint(self, project_entity: str, text: str) -> OpenClawWriteResult:
        """Add a rule that every boot for a project shows, until it is retracted.

        Args:
            project_entity: The project, such as `project:shop`.
            text: The rule. Secrets in it are redacted.

        Returns:
            The fact's id. `created` is false if the project already had this rule.

        Raises:
            OpenClawWriteError: The store failed.
        """
        project = checked_entity("project_entity", project_entity)
        return edit.add_constraint(self._writer(), project, text)

    def _add_alias(self, project: str, alias: str) -> None:
        edit.add_alias(self._writer(), project, alias)

    def retract(self, fact_id: str, *, user: str | None = None) -> OpenClawWriteResult:
        """End one fact. No reader returns it again, but it stays in the store's history.

        Args:
            fact_id: Its id or content id.
            user: If given, a fact that is another user's is not found.

        Returns:
            The retraction. `created` is false if the fact had already ended.

        Raises:
            OpenClawNotFoundError: No fact has this id.
            OpenClawWriteError: The store failed.
        """
        return edit.retract(self._writer(), fact_id, self._viewer(user))
