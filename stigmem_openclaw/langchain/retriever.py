"""One retriever over working memory and the shared facts."""

import asyncio
import logging
from abc import abstractmethod
from functools import partial
from typing import Annotated, Any, Literal

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import BeforeValidator, ConfigDict, Field

from ..adapter import view_for
from ..facts.personal import Caller, checked_user
from ..facts.relations import SCOPES, Scope
from ..memory.api import space_of
from ..memory.model import DEFAULT_SPACE
from ..text import checks
from ..text.ranking import interleave
from . import hits
from .binding import Adapter, SessionId, conversation, memory_of, space_for, sync_of

Source = Literal["artifacts", "turns", "facts", "shared"]

_Scope = Annotated[Scope, BeforeValidator(partial(checks.choice, "scope", allowed=SCOPES))]
_log = logging.getLogger(__name__)
# Instructions count towards a recall's limit and are then dropped.
_SPARE_FACTS = 20


class AdapterRetriever(BaseRetriever):
    """Checks the query and `k`, and runs an async search whole on a thread."""

    # A misspelt `space` or `session_id` must not widen a search in silence.
    model_config = ConfigDict(extra="forbid")

    adapter: Adapter = Field(exclude=True)
    k: int = Field(default=4, ge=1, le=checks.RESULTS)

    @abstractmethod
    def _search(self, query: str, k: int) -> list[Document]: ...

    def _get_relevant_documents(
        self, query: str, *, run_manager: Any, k: int | None = None
    ) -> list[Document]:
        query, k = checks.query(query), checks.count("k", self.k if k is None else k)
        return self._search(query, k) if query else []

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, k: int | None = None
    ) -> list[Document]:
        return await asyncio.to_thread(
            self._get_relevant_documents, query, run_manager=run_manager, k=k
        )


class StigmemRetriever(AdapterRetriever):
    """Finds artifacts, facts and turns together, each as a document with its provenance.

    Attributes:
        adapter: The adapter to search through.
        k: How many documents to return.
        user: Whose preferences are searched: by default STIGMEM_USER_ENTITY, or else `user:owner`.
        space: The space whose artifacts and turns are searched, by default as for `make_tools`.
        session_id: The conversation whose turns are searched. Without one, turns are searched
            only if `sources` names them, and then in every conversation of the space.
        scope: The scope whose facts are searched, or None for all of them.
        sources: Any of `artifacts`, `turns`, `facts` and `shared`, which is what was promoted.
    """

    user: str | None = None
    space: str | None = None
    session_id: SessionId | None = None
    scope: _Scope | None = "company"
    sources: list[Source] | None = Field(default=None, min_length=1)

    def _search(self, query: str, k: int) -> list[Document]:
        usual: list[Source] = ["artifacts", "facts"]
        sources = self.sources or (usual if self.session_id is None else [*usual, "turns"])
        found = [self._from(source, query, k) for source in dict.fromkeys(sources)]
        meaning = space_of(sync_of(self.adapter).memory).meaning
        measure = meaning.measurer(query, _content)
        return interleave(query, found, _text, lambda hit: hit.metadata["at"], measure)[:k]

    def _from(self, source: Source, query: str, k: int) -> list[Document]:
        if source == "facts":
            return self._facts(query, k)
        memory = memory_of(self.adapter, space_for(self.user, self.space))
        if source == "artifacts":
            return [hits.of_artifact(hit) for hit in memory.search(query, limit=k)]
        if source == "shared":
            return [hits.of_artifact(h, shared=True) for h in memory.search_shared(query, limit=k)]
        session = None if self.session_id is None else conversation(self.session_id)
        if session is not None and self.space is None:
            # That is where a chat history keeps a conversation, whoever it is with.
            memory = memory_of(self.adapter, DEFAULT_SPACE)
        return [hits.of_turn(t) for t in memory.search_turns(query, limit=k, session_id=session)]

    def _facts(self, query: str, k: int) -> list[Document]:
        limit = min(k + _SPARE_FACTS, checks.RESULTS)
        adapter = view_for(sync_of(self.adapter), Caller(checked_user(self.user)))
        context = adapter.recall_context(query, scope=self.scope, limit=limit, user=self.user)
        for warning in context.warnings:
            _log.warning("some facts may be missing: %s", warning)
        return hits.of_facts(context.content_facts[:k], context.earlier)


def _content(found: Document) -> str:
    return found.page_content


def _text(found: Document) -> str:
    return f"{found.metadata.get('title', '')} {found.page_content}"
