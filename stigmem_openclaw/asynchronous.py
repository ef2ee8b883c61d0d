"""The same calls, awaited. Each runs whole on a thread, so no two interleave in a transaction.

Cancelling a call stops the wait and not the work: retry writes with an idempotency key.

An awaited call takes its signature and its docstring from the synchronous one, for type checkers
too. The few that are spelled out here are held to theirs by a test.
"""

import asyncio
import functools
import threading
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Concatenate, Generic, Literal, ParamSpec, Self, TypeVar, Unpack

from .adapter import DEFAULT_SOURCE, AdapterDefaults, OpenClawStigmemAdapter, settings_from_env
from .calls.working import DEFAULT_LEASE
from .dkg.settings import DkgSettings
from .endpoint import DEFAULT_TIMEOUT
from .errors import OpenClawError
from .facts.context import Claim
from .files import AnyPath
from .meaning import Choice
from .memory.api import Memory
from .memory.model import ProvenanceFields

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S")
S_co = TypeVar("S_co", covariant=True)


class _Twin(Generic[S_co]):
    """Wraps `sync`, the blocking object, and tracks its running calls so `close` can wait."""

    def __init__(self, sync: S_co, running: set[asyncio.Future[Any]]) -> None:
        self.sync = sync
        self._running = running

    def _track(self, work: asyncio.Future[R]) -> asyncio.Future[R]:
        self._running.add(work)
        work.add_done_callback(self._running.discard)
        return work


def _awaited(
    method: Callable[Concatenate[S, P], R],
) -> Callable[Concatenate[_Twin[S], P], Coroutine[Any, Any, R]]:
    @functools.wraps(method)
    async def call(self: _Twin[S], /, *args: P.args, **kwargs: P.kwargs) -> R:
        work = asyncio.ensure_future(asyncio.to_thread(method, self.sync, *args, **kwargs))
        return await asyncio.shield(self._track(work))

    return call


class AsyncMemory(_Twin[Memory]):
    """`Memory` with every call awaited, but for the two that only return another view of it."""

    @property
    def name(self) -> str:
        """The name of this space."""
        return self.sync.name

    def space(self, name: str, *, shared: bool = True) -> Self:
        """As `Memory.space`."""
        return type(self)(self.sync.space(name, shared=shared), self._running)

    def with_defaults(
        self, *, redaction: bool = True, **provenance: Unpack[ProvenanceFields]
    ) -> Self:
        """As `Memory.with_defaults`."""
        return type(self)(self.sync.with_defaults(redaction=redaction, **provenance), self._running)

    capture = _awaited(Memory.capture)
    ingest = _awaited(Memory.ingest)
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
    prune = _awaited(Memory.prune)
    add_turn = _awaited(Memory.add_turn)
    history = _awaited(Memory.history)
    search_turns = _awaited(Memory.search_turns)
    forget_history = _awaited(Memory.forget_history)
    conversations = _awaited(Memory.conversations)
    spaces = _awaited(Memory.spaces)
    rename_space = _awaited(Memory.rename_space)
    erase_space = _awaited(Memory.erase_space)
    extract = _awaited(Memory.extract)
    flush = _awaited(Memory.flush)
    node_status = _awaited(Memory.node_status)
    pull = _awaited(Memory.pull)
    sparql = _awaited(Memory.sparql)


class AsyncOpenClawStigmemAdapter(_Twin[OpenClawStigmemAdapter]):
    """`OpenClawStigmemAdapter` with every call awaited. It takes the same arguments."""

    def __init__(
        self,
        url: str,
        api_key: str | None = None,
        source_entity: str = DEFAULT_SOURCE,
        allowed_handoff_targets: Iterable[str] | None = None,
        session_id: str | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        allow_insecure_http: bool | None = None,
        database: AnyPath | None = None,
        dkg: DkgSettings | Literal[False] | None = None,
        embedder: Choice = None,
    ) -> None:
        sync = OpenClawStigmemAdapter(
            *(url, api_key, source_entity, allowed_handoff_targets, session_id),
            timeout=timeout,
            allow_insecure_http=allow_insecure_http,
            database=database,
            dkg=dkg,
            embedder=embedder,
        )
        super().__init__(sync, set())
        self._stops: set[threading.Event] = set()

    @classmethod
    def local(
        cls,
        path: AnyPath | None = None,
        *,
        source_entity: str = DEFAULT_SOURCE,
        allowed_handoff_targets: Iterable[str] | None = None,
        session_id: str | None = None,
        dkg: DkgSettings | Literal[False] | None = None,
        embedder: Choice = None,
    ) -> Self:
        """As `OpenClawStigmemAdapter.local`."""
        identity = source_entity, allowed_handoff_targets, session_id
        return cls("sqlite:", None, *identity, database=path, dkg=dkg, embedder=embedder)

    @classmethod
    def from_env(
        cls, *, default_to_local: bool = False, **defaults: Unpack[AdapterDefaults]
    ) -> Self:
        """As `OpenClawStigmemAdapter.from_env`."""
        return cls(**settings_from_env(default_to_local, defaults))

    boot = _awaited(OpenClawStigmemAdapter.boot)
    inbox = _awaited(OpenClawStigmemAdapter.inbox)
    recall_context = _awaited(OpenClawStigmemAdapter.recall_context)
    emit_decision = _awaited(OpenClawStigmemAdapter.emit_decision)
    emit_handoff = _awaited(OpenClawStigmemAdapter.emit_handoff)
    emit_escalation = _awaited(OpenClawStigmemAdapter.emit_escalation)
    set_preference = _awaited(OpenClawStigmemAdapter.set_preference)
    add_constraint = _awaited(OpenClawStigmemAdapter.add_constraint)
    acknowledge = _awaited(OpenClawStigmemAdapter.acknowledge)
    renew = _awaited(OpenClawStigmemAdapter.renew)
    release = _awaited(OpenClawStigmemAdapter.release)
    complete = _awaited(OpenClawStigmemAdapter.complete)
    fail = _awaited(OpenClawStigmemAdapter.fail)
    cancel = _awaited(OpenClawStigmemAdapter.cancel)
    sent = _awaited(OpenClawStigmemAdapter.sent)
    history = _awaited(OpenClawStigmemAdapter.history)
    log = _awaited(OpenClawStigmemAdapter.log)
    list_facts = _awaited(OpenClawStigmemAdapter.list_facts)
    list_work = _awaited(OpenClawStigmemAdapter.list_work)
    lineage = _awaited(OpenClawStigmemAdapter.lineage)
    retract = _awaited(OpenClawStigmemAdapter.retract)
    erase = _awaited(OpenClawStigmemAdapter.erase)
    status = _awaited(OpenClawStigmemAdapter.status)
    export_to = _awaited(OpenClawStigmemAdapter.export_to)
    import_from = _awaited(OpenClawStigmemAdapter.import_from)
    catch_up = _awaited(OpenClawStigmemAdapter.catch_up)
    backup = _awaited(OpenClawStigmemAdapter.backup)
    restore = _awaited(OpenClawStigmemAdapter.restore)

    @property
    def source_entity(self) -> str:
        """This agent, spelled as it is stored."""
        return self.sync.source_entity

    @property
    def dkg_settings(self) -> DkgSettings | None:
        """The DKG node in use, if there is one."""
        return self.sync.dkg_settings

    @property
    def database_path(self) -> Path:
        """The embedded database."""
        return self.sync.database_path

    @property
    def memory(self) -> AsyncMemory:
        """Private working memory, in its default space."""
        return AsyncMemory(self.sync.memory, self._running)

    async def claim(
        self,
        entity: str | None = None,
        *,
        lease: float = DEFAULT_LEASE,
        wait: float = 0,
        project: str | Iterable[str] | None = None,
        user: str | None = None,
    ) -> Claim | None:
        """As `OpenClawStigmemAdapter.claim`. Cancelling ends the wait, and releases any item."""
        stop, loop = threading.Event(), asyncio.get_running_loop()
        # A wait has a thread of its own, or a few would use up those that all other calls need.
        thread = ThreadPoolExecutor(1, "stigmem-claim") if wait else None
        call = functools.partial(self.sync._claim, entity, lease, wait, project, user, stop)
        work = self._track(loop.run_in_executor(thread, call))
        self._stops.add(stop)
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            stop.set()
            self._track(asyncio.ensure_future(self._give_back(work)))
            raise
        finally:
            self._stops.discard(stop)
            if thread:
                thread.shutdown(wait=False)

    async def _give_back(self, work: "asyncio.Future[Claim | None]") -> None:
        with suppress(OpenClawError):
            if taken := await work:
                await self.release(taken)

    async def close(self) -> None:
        """End the waits for work, wait for running calls, cancelled ones too, and then close."""
        for stop in self._stops:
            stop.set()
        await asyncio.gather(*self._running, return_exceptions=True)
        await asyncio.to_thread(self.sync.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
