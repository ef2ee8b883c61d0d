"""The calls that search working memory."""

from collections.abc import Iterable
from datetime import datetime

from attrs import evolve

from ... import clock
from ...text import checks
from ...text.summary import DEFAULT_BUDGET
from .. import artifact_search, model, reports, turn_search
from ..model import (
    Artifact,
    ArtifactType,
    Selection,
    Status,
    Turn,
)
from ..space import checked_id
from .base import SpaceCalls


class SearchCalls(SpaceCalls):
    def search(
        self,
        query: str | None = None,
        *,
        limit: int = 10,
        offset: int = 0,
        type: ArtifactType | None = None,
        status: Status | None = None,
        conversation: str | None = None,
        derived_from: str | None = None,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
        include_retired: bool = False,
    ) -> list[Artifact]:
        """Find artifacts of this space.

        Args:
            query: A question or keywords. Without a model, a hit needs one of its words.
            limit: The most to return.
            offset: How many to skip first. With a query, it and `limit` add up to at most 10,000.
            type: Only this type.
            status: Only this status.
            conversation: Only those that this conversation captured.
            derived_from: Only those that derive directly from the artifact with this id.
            since: Only those captured from this time on.
            until: Only those captured up to this time, or through this date.
            include_retired: Whether to add deprecated and discarded ones.

        Returns:
            The best matches first, or without a query the newest.
        """
        query, limit = checks.query(query or ""), checks.count("limit", limit)
        selection = Selection(
            type=checks.choice("type", type, model.TYPES) if type else None,
            status=checks.choice("status", status, model.STATUSES) if status else None,
            conversation=None if conversation is None else self._space.conversation(conversation),
            derived_from=checked_id(derived_from) if derived_from else None,
            retired=include_retired,
        )
        selection = _between(since, until, selection)
        storage, offset = self._space.storage, checks.offset(offset)
        if query:
            end, question = _end_of_page(limit, offset), self._space.meaning.ask(query)
            hits = artifact_search.best(storage, self.name, query, selection, end, question)
            return hits[offset:]
        with storage.read() as tx:
            return tx.artifacts.newest(self.name, selection, limit, offset)

    def search_turns(
        self,
        query: str,
        *,
        limit: int = 10,
        offset: int = 0,
        session_id: str | None = None,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
    ) -> list[Turn]:
        """Find turns of this space.

        Args:
            query: Keywords, or a question, which also finds the turns that answer a match.
            limit: The most to return.
            offset: How many to skip first. It and `limit` add up to at most 10,000.
            session_id: Only this conversation.
            since: Only those said from this time on.
            until: Only those said up to this time, or through this date.

        Returns:
            The best matches first.
        """
        query, limit = checks.query(query), checks.count("limit", limit)
        conversation = None if session_id is None else self._space.conversation(session_id)
        selection = _between(since, until, Selection(conversation=conversation))
        end = _end_of_page(limit, checks.offset(offset))
        return turn_search.best(self._space, query, selection, end)[offset:]

    def search_shared(
        self,
        query: str,
        *,
        limit: int = 10,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
    ) -> list[Artifact]:
        """Find artifacts that were promoted, in the fact store and on the DKG node.

        Args:
            query: A question or keywords.
            limit: The most to return.
            since: Only those captured from this time on.
            until: Only those captured up to this time, or through this date.

        Returns:
            The best matches first, without those marked deprecated or discarded.

        Raises:
            OpenClawSharingError: This space has no access to shared memory.
        """
        query = self.redacted(checks.query(query))
        selection = _between(since, until, Selection())
        return self._shared().search(self._space, query, checks.count("limit", limit), selection)

    def for_prompt(
        self, hits: Iterable[Artifact | Turn], *, token_budget: int = DEFAULT_BUDGET
    ) -> str:
        """Lay out search results for a model to read.

        Args:
            hits: Artifacts or turns, best first.
            token_budget: The most that the text may take, at four bytes a token.

        Returns:
            The hits that fit, inside the same fence as a boot summary.
        """
        return reports.prompt_block(
            checks.items("hits", hits, checks.RESULTS),
            checks.count("token_budget", token_budget, checks.TOKENS),
        )


def _end_of_page(limit: int, offset: int) -> int:
    """A ranked search finds all the hits up to the end of its page."""
    return checks.count("limit and offset together", limit + offset)


def _between(
    since: str | datetime | None, until: str | datetime | None, selection: Selection
) -> Selection:
    return evolve(
        selection,
        since=clock.stamp(since) if since else None,
        until=clock.end_of(until) if until else None,
    )
