"""The same calls, awaited. Each runs whole on a thread, so no two interleave in a transaction.

Cancelling a call stops the wait and not the work: retry writes with an idempotency key.
"""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from .adapter import OpenClawStigmemAdapter
from .dkg.settings import DkgSettings
from .memory.api import Memory

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S")


class _Twin(Generic[S]):
    """`sync` is the object that does the work."""

    def __init__(self, sync: S, running: set[asyncio.Future[Any]]) -> None:
        self.sync = sync
        self._running = running


def _awaited(
    method: Callable[Concatenate[S, P], R],
) -> Callable[Concatenate[_Twin[S], P], Coroutine[Any, Any, R]]:
    @functools.wraps(method)
    async def call(self: _Twin[S], /, *args: P.args, **kwargs: P.kwargs) -> R:
        work = asyncio.ensure_future(asyncio.to_thread(method, self.sync, *args, **kwargs))
        self._running.add(work)
        work.add_done_callback(self._running.discard)
        return await asyncio.shield(work)

    return call


def _wrapping(
    build: Callable[P, OpenClawStigmemAdapter],
) -> "Callable[P, AsyncOpenClawStigmemAdapter]":
    @functools.wraps(build)
    def call(*args: P.args, **kwargs: P.kwargs) -> "AsyncOpenClawStigmemAdapter":
        adapter: AsyncOpenClawStigmemAdapter = object.__new__(AsyncOpenClawStigmemAdapter)
        _Twin.__init__(adapter, build(*args, **kwargs), set())
        return adapter

    return call


class AsyncMemory(_Twin[Memory]):
    def space(self, name: str, *, shared: bool = True) -> "AsyncMemory":
        return AsyncMemory(self.sync.space(name, shared=shared), self._running)

    def with_defaults(self, *, redaction: bool = True, **provenance: Any) -> "AsyncMemory":
        return AsyncMemory(
            self.sync.with_defaults(redaction=redaction, **provenance), self._running
        )

    capture = _awaited(Memory.capture)
    redacted = _awaited(Memory.redacted)
    get = _awaited(Memory.get)
    search = _awaited(Memory.search)
    for_prompt = _awaited(Memory.for_prompt)
    set_status = _awaited(Memory.set_status)
    ancestors = _awaited(Memory.ancestors)
    descendants = _awaited(Memory.descendants)
    summary = _awaited(Memory.summary)
    synthesize = _awaited(Memory.synthesize)
    claim_review = _awaited(Memory.claim_review)
    promote = _awaited(Memory.promote)
    search_shared = _awaited(Memory.search_shared)
    forget = _awaited(Memory.forget)
    add_turn = _awaited(Memory.add_turn)
    history = _awaited(Memory.history)
    search_turns = _awaited(Memory.search_turns)
    forget_history = _awaited(Memory.forget_history)
    extract = _awaited(Memory.extract)
    restore = _awaited(Memory.restore)
    flush = _awaited(Memory.flush)
    node_status = _awaited(Memory.node_status)
    pull = _awaited(Memory.pull)
    sparql = _awaited(Memory.sparql)


class AsyncOpenClawStigmemAdapter(_Twin[OpenClawStigmemAdapter]):
    """Takes the arguments of `OpenClawStigmemAdapter`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(OpenClawStigmemAdapter(*args, **kwargs), set())

    functools.update_wrapper(__init__, OpenClawStigmemAdapter.__init__)

    local = staticmethod(_wrapping(OpenClawStigmemAdapter.local))
    from_env = staticmethod(_wrapping(OpenClawStigmemAdapter.from_env))

    boot = _awaited(OpenClawStigmemAdapter.boot)
    inbox = _awaited(OpenClawStigmemAdapter.inbox)
    recall_context = _awaited(OpenClawStigmemAdapter.recall_context)
    emit_decision = _awaited(OpenClawStigmemAdapter.emit_decision)
    emit_handoff = _awaited(OpenClawStigmemAdapter.emit_handoff)
    emit_escalation = _awaited(OpenClawStigmemAdapter.emit_escalation)
    set_preference = _awaited(OpenClawStigmemAdapter.set_preference)
    add_constraint = _awaited(OpenClawStigmemAdapter.add_constraint)
    acknowledge = _awaited(OpenClawStigmemAdapter.acknowledge)
    retract = _awaited(OpenClawStigmemAdapter.retract)
    status = _awaited(OpenClawStigmemAdapter.status)
    export_to = _awaited(OpenClawStigmemAdapter.export_to)
    import_from = _awaited(OpenClawStigmemAdapter.import_from)

    @property
    def source_entity(self) -> str:
        return self.sync.source_entity

    @property
    def dkg_settings(self) -> DkgSettings | None:
        return self.sync.dkg_settings

    @property
    def memory(self) -> AsyncMemory:
        return AsyncMemory(self.sync.memory, self._running)

    async def close(self) -> None:
        """Wait for running calls, cancelled ones too, and then close."""
        await asyncio.gather(*self._running, return_exceptions=True)
        await asyncio.to_thread(self.sync.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
