"""The adapter that an agent imports at boot."""

import copy
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, Unpack

from . import variables
from .calls.data import DataCalls
from .calls.reading import ReadingCalls
from .calls.sending import SendingCalls
from .calls.working import WorkingCalls
from .calls.writing import WritingCalls
from .databases import Databases, is_embedded, is_postgres
from .dkg.settings import DkgSettings
from .endpoint import DEFAULT_TIMEOUT, Endpoint
from .errors import (
    OpenClawBootError,
    OpenClawConfigError,
    OpenClawError,
    OpenClawTargetError,
    OpenClawWriteError,
)
from .facts.context import BootContext
from .facts.personal import Caller
from .facts.writer import OpenClawWriteResult
from .files import AnyPath
from .forks import PerProcess, import_before_forking
from .identity import Identity
from .meaning import Choice, Meaning
from .storage.transactions import TABLE_MODULES
from .stores.sql_facts import SqlStore
from .text.fence import SYSTEM_PROMPT_DIRECTIVE

if TYPE_CHECKING:
    from .memory.api import Memory
    from .memory.mirror import Mirror

__all__ = [
    "SYSTEM_PROMPT_DIRECTIVE",
    "BootContext",
    "OpenClawBootError",
    "OpenClawError",
    "OpenClawStigmemAdapter",
    "OpenClawTargetError",
    "OpenClawWriteError",
    "OpenClawWriteResult",
]

DEFAULT_SOURCE = "agent:openclaw"
_VARIABLES: dict[str, variables.Variable[Any]] = {
    "url": variables.URL,
    "api_key": variables.API_KEY,
    "source_entity": variables.SOURCE_ENTITY,
    "allowed_handoff_targets": variables.ALLOWED_TARGETS,
    "session_id": variables.SESSION_ID,
    "allow_insecure_http": variables.ALLOW_INSECURE_HTTP,
    "timeout": variables.TIMEOUT,
}


import_before_forking(
    *("transfer", "memory.api", "memory.daily_notes", "stores.sql_team", "meaning.installed"),
    *("storage.sqlite.migrations", "storage.sqlite.backups", *TABLE_MODULES),
)


class AdapterDefaults(TypedDict, total=False):
    """The constructor's arguments, for `from_env`. None counts as not given."""

    url: str | None
    api_key: str | None
    source_entity: str | None
    allowed_handoff_targets: Iterable[str] | None
    session_id: str | None
    timeout: float | None
    allow_insecure_http: bool | None
    database: AnyPath | None
    dkg: DkgSettings | Literal[False] | None
    embedder: Choice


class OpenClawStigmemAdapter(ReadingCalls, WritingCalls, SendingCalls, WorkingCalls, DataCalls):
    """One agent's access to the shared facts, and to its private working memory.

    Threads can share an adapter, and it keeps working on both sides of a fork. Besides the errors
    that each call names, any can raise OpenClawInputError for a malformed or oversized argument.

    Args:
        url: Where the shared facts are: `postgresql://...`, a Stigmem node's URL, or
            `sqlite:///path`.
        api_key: The node's key.
        source_entity: This agent, such as `agent:planner`. It is the source of all that it writes.
        allowed_handoff_targets: The other agents, and users, that it may send work to.
        session_id: Names this session to a node. By default it is random.
        timeout: Seconds for a request to a node and its retries, or for each wait on PostgreSQL.
        allow_insecure_http: Whether to send the key over plain http beyond loopback. By default
            STIGMEM_ALLOW_INSECURE_HTTP says, or else it is not sent.
        database: Where working memory is: `postgresql://...`, or a file unless `url` names one. By
            default that is STIGMEM_OPENCLAW_DB, or else `memory.db` in the user's data folder.
        dkg: A DKG node to copy working memory to. By default the DKG_* variables say which, and
            False means none.
        embedder: A function from a list of texts to their vectors, with which searches also go by
            meaning. By default it is the installed model, if there is one. False means none.

    Raises:
        OpenClawConfigError: A setting is malformed or unsafe.
    """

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
        me = self._identity = Identity.parse(source_entity, allowed_handoff_targets, session_id)
        if not (dkg is None or dkg is False or isinstance(dkg, DkgSettings)):
            raise OpenClawConfigError("dkg must be DkgSettings, or False")
        self._dkg = DkgSettings.from_env() if dkg is None else dkg
        self._lock = PerProcess(threading.Lock)
        self._memory: Memory | None = None
        self._mirror: Mirror | None = None
        self._databases = Databases(url, database, timeout)
        self._storage = self._databases.private
        self._meaning = Meaning(embedder)
        for storage in self._databases.in_use():
            storage.on_indexed = self._meaning.after_write
        self._tokens, self._contested = {}, set()
        if self._databases.shared:
            self._store = SqlStore(self._databases.shared, me.source)
        else:
            from .stores.node import open_node

            if allow_insecure_http is None:
                allow_insecure_http = variables.ALLOW_INSECURE_HTTP.read_or(False)
            endpoint = Endpoint.parse(
                url, api_key, timeout=timeout, allow_insecure_http=allow_insecure_http
            )
            self._store = open_node(endpoint, me.spellings, me.session_id)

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
        """Open the embedded store, which needs no set-up.

        Args:
            path: As the constructor's `database`. If that is PostgreSQL, the shared facts are
                in the default file.
            source_entity: This agent.
            allowed_handoff_targets: The other agents that it may hand off or escalate to.
            session_id: As for the constructor. The embedded store has no use for it.
            dkg: As for the constructor.
            embedder: As for the constructor.

        Returns:
            An adapter. The file is created when it is first used.

        Raises:
            OpenClawConfigError: A setting is malformed or unsafe.
        """
        return cls(
            "sqlite:",
            None,
            source_entity,
            allowed_handoff_targets,
            session_id,
            database=path,
            dkg=dkg,
            embedder=embedder,
        )

    @classmethod
    def from_env(
        cls, *, default_to_local: bool = False, **defaults: Unpack[AdapterDefaults]
    ) -> Self:
        """Open the store that the STIGMEM_* variables name.

        Args:
            default_to_local: Whether to use the embedded store when there is no URL and no key.
            **defaults: The constructor's arguments, for the variables that are unset.

        Returns:
            An adapter.

        Raises:
            OpenClawConfigError: The URL or a node's key is missing, or a setting is malformed.
        """
        return cls(**settings_from_env(default_to_local, defaults))

    @property
    def dkg_settings(self) -> DkgSettings | None:
        """The DKG node in use, if there is one."""
        return self._dkg or None

    @property
    def database_path(self) -> Path:
        """The embedded database: it holds whatever PostgreSQL or a node does not."""
        return self._databases.file.path

    @property
    def memory(self) -> "Memory":
        """Private working memory, in its default space."""
        with self._lock.get():
            self._memory = self._memory or self._open_memory()
            return self._memory

    def status(self, *, counts: bool = False) -> dict[str, Any]:
        """Check the store, and report what this adapter is connected to.

        Args:
            counts: Whether to add what the databases hold, as `holds`: how many `artifacts`,
                `turns`, `documents` and `spaces`, their `bytes`, and unless on a node the `facts`.

        Returns:
            The `store`, with the identity and permissions that it grants, this agent's
            `source_entity` and `allowed_targets`, where `working_memory` is, the `dkg` node, and
            under `meaning` the `model` in use and how many items are `waiting` for it.

        Raises:
            OpenClawStoreError: The store does not answer.
        """
        with self._storage.glance() as tx:
            tx.spaces.number("")
        return {
            "store": self._store.describe(),
            "source_entity": self.source_entity,
            "allowed_targets": sorted(self._identity.targets),
            "working_memory": self._storage.dialect.location,
            "meaning": self._meaning.describe(self._databases.in_use()),
            "dkg": self.memory.node_status() if self._dkg else None,
        } | ({"holds": self._databases.holdings()} if counts else {})

    def close(self) -> None:
        """Release the database and the connections. A DKG node gets a moment to catch up."""
        if self._mirror:
            self._mirror.close()
        self._store.close()
        self._databases.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.source_entity} on {type(self._store).__name__}>"

    def _open_memory(self) -> "Memory":
        from .memory.api import Memory
        from .memory.sharing import Sharing
        from .memory.space import Space

        if self._dkg:
            from .dkg.node_mirror import DkgMirror

            self._mirror = DkgMirror(self._dkg, self._storage)
        defaults = {
            "agent": variables.AGENT_ID.read_or(self.source_entity),
            "author": variables.AUTHOR_ID.read(),
        }
        space = Space(self._storage, self._mirror, defaults, self._meaning)
        return Memory(space, Sharing(self._store.team(), self._mirror))


def view_for(adapter: OpenClawStigmemAdapter, caller: Caller) -> OpenClawStigmemAdapter:
    """Return the adapter as one of a host's callers sees it, with only that caller's claims."""
    view = copy.copy(adapter)
    view._caller = caller
    return view


def settings_from_env(default_to_local: bool, defaults: AdapterDefaults) -> dict[str, Any]:
    """Return the constructor's arguments, from the variables and else from `defaults`."""
    settings: dict[str, Any] = {name: v for name, v in defaults.items() if v is not None}
    found = {name: variable.read() for name, variable in _VARIABLES.items()}
    settings |= {name: value for name, value in found.items() if value is not None}
    if not settings.get("url"):
        if not default_to_local or settings.get("api_key"):
            raise OpenClawConfigError(
                "STIGMEM_URL is not set: give postgresql://..., a node's URL, or sqlite:///path "
                "for the embedded store"
            )
        settings["url"] = "sqlite:"
    if not settings.get("api_key") and not (
        is_embedded(url := settings["url"]) or is_postgres(url)
    ):
        raise OpenClawConfigError("STIGMEM_API_KEY is not set, and a node needs a key")
    return settings
