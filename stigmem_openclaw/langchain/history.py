"""A chat history, and a chain that keeps one. LangChain has deprecated both base classes."""

from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any, TypedDict, Unpack

from langchain_core.chat_history import BaseChatMessageHistory
from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable, RunnableConfig, RunnableGenerator
from langchain_core.runnables.history import RunnableWithMessageHistory

from ..errors import OpenClawError, OpenClawInputError
from ..memory import conversations
from ..memory.api import space_of
from ..memory.intake import Intake
from ..memory.model import DEFAULT_SPACE, Turn
from ..text import checks
from .binding import Adapter, SessionId, conversation, memory_of
from .messages import from_turn, to_turn

__all__ = ["StigmemChatMessageHistory", "wrap_chain"]

_SEARCH_LIMIT = 10


class HistoryOptions(TypedDict, total=False):
    """The keywords of `StigmemChatMessageHistory`."""

    space: str
    search_query: str | None
    limit: int | None
    redaction: bool


class StigmemChatMessageHistory(BaseChatMessageHistory):
    """One conversation, in order: all of it, its last `limit` messages, or its best matches.

    Args:
        adapter: The adapter in whose database the messages are kept, as turns.
        session_id: The conversation's name.
        space: The space of working memory that holds it.
        search_query: Return only the messages that match this best.
        limit: The most to return. A tool call comes with its results, which can exceed it.
        redaction: If false, secrets in messages are stored as they are.

    Raises:
        OpenClawInputError: An argument is malformed.
    """

    def __init__(
        self,
        adapter: Adapter,
        session_id: SessionId,
        *,
        space: str = DEFAULT_SPACE,
        search_query: str | None = None,
        limit: int | None = None,
        redaction: bool = True,
    ) -> None:
        super().__init__()
        self.session_id = conversation(session_id)
        self.search_query = search_query
        self.limit = None if limit is None else checks.count("limit", limit)
        # Messages are redacted whole, so that need not be repeated.
        self._memory = memory_of(adapter, space).with_defaults(redaction=False)
        self._intake = Intake(redaction)
        self._failure: OpenClawError | None = None

    @property
    def messages(self) -> list[BaseMessage]:  # type: ignore[override]
        """The conversation, or the part of it that `limit` and `search_query` choose."""
        return [from_turn(turn) for turn in self.turns()]

    def turns(self) -> list[Turn]:
        """Read the conversation as it is stored.

        Returns:
            The turns behind `messages`. Their ids serve `memory.promote` and `memory.forget`.
        """
        memory, session = self._memory, self.session_id
        if query := checks.query(self.search_query or ""):
            limit = self.limit or _SEARCH_LIMIT
            chosen = memory.search_turns(query, limit=limit, session_id=session)
            return _with_tool_partners(chosen, memory.history(session))
        last = memory.history(session, limit=self.limit)
        if self.limit and last and _is_result(last[0]):
            return _with_tool_partners(last, memory.history(session))
        return last

    def add_messages(self, messages: Sequence[BaseMessage]) -> None:
        """Store all of the messages, or none.

        Args:
            messages: The messages, in order.

        Raises:
            OpenClawInputError: One is malformed or too large.
            OpenClawStoreError: The database failed.
        """
        if isinstance(messages, str | BaseMessage):
            raise OpenClawInputError("add_messages takes a list; use add_message for one")
        try:
            drafts = [to_turn(message, self._intake) for message in messages]
            space = space_of(self._memory)
            turns = [
                conversations.new_turn(space, self.session_id, speaker, text, data=data)
                for speaker, text, data in drafts
            ]
            conversations.append(space, turns)
        except OpenClawError as error:
            self._failure = error
            raise

    def clear(self) -> None:
        """Erase the conversation, as `memory.forget_history` does."""
        self._memory.forget_history(self.session_id)


def wrap_chain(
    runnable: Runnable[Any, Any],
    adapter: Adapter,
    *,
    input_messages_key: str | None = "input",
    history_messages_key: str | None = "history",
    output_messages_key: str | None = None,
    **options: Unpack[HistoryOptions],
) -> RunnableWithMessageHistory:
    """Give a chain a history for each `session_id` in its config.

    Args:
        runnable: The chain.
        adapter: The adapter in whose database the messages are kept.
        input_messages_key: The field of the chain's input that has the new message.
        history_messages_key: The field of its input that gets the history.
        output_messages_key: The field of its output that has the answer, if that is a mapping.
        **options: The keywords of `StigmemChatMessageHistory`.

    Returns:
        The chain with its history. Unlike LangChain's own, it raises when a message is not saved.

    Raises:
        OpenClawInputError: An option is malformed.
    """

    def history(session_id: SessionId) -> StigmemChatMessageHistory:
        return StigmemChatMessageHistory(adapter, session_id, **options)

    history("a trial, so that bad options fail here")
    chain = RunnableWithMessageHistory(
        runnable,
        history,
        input_messages_key=input_messages_key,
        history_messages_key=history_messages_key,
        output_messages_key=output_messages_key,
    )
    # LangChain saves in a callback, whose errors it only logs. This step raises them.
    chain.bound |= RunnableGenerator(_confirm, _aconfirm)  # type: ignore[arg-type]
    return chain


def _confirm(chunks: Iterator[Any], config: RunnableConfig) -> Iterator[Any]:
    yield from chunks
    _raise_failure(config)


async def _aconfirm(chunks: AsyncIterator[Any], config: RunnableConfig) -> AsyncIterator[Any]:
    async for chunk in chunks:
        yield chunk
    _raise_failure(config)


def _raise_failure(config: RunnableConfig) -> None:
    history: StigmemChatMessageHistory = config["configurable"]["message_history"]
    if history._failure:
        raise history._failure


def _is_result(turn: Turn) -> bool:
    return turn.speaker.lower() in ("tool", "function")


def _with_tool_partners(chosen: list[Turn], whole: list[Turn]) -> list[Turn]:
    """Providers reject a tool call without its results, and a result without its call."""
    groups: list[list[Turn]] = []
    for turn in whole:
        if groups and _is_result(turn):
            groups[-1].append(turn)
        else:
            groups.append([turn])
    ids = {turn.id for turn in chosen}
    return [turn for group in groups if any(t.id in ids for t in group) for turn in group]
