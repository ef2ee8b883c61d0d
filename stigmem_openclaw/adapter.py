"""The adapter that an agent imports at boot."""

import copy
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, Self, TypedDict, Unpack

from . import variables
from .databases import Databases, is_embedded, is_postgres
from .dkg.settings import DkgSettings
from .endpoint import DEFAULT_TIMEOUT, Endpoint
from .errors import (
    OpenClawBootError,
    OpenClawConfigError,
    OpenClawError,
    OpenClawNotFoundError,
    OpenClawStoreError,
    OpenClawTargetError,
    OpenClawWriteError,
)
from .facts import edit, emit, erasure, relations
from .facts.boot import boot
from .facts.context import BootContext
from .facts.model import checked_entity
from .facts.personal import Reader, checked_user
from .facts.recall import recall
from .facts.relations import Priority, Scope
from .facts.store import FactStore
from .facts.writer import OpenClawWriteResult, Writer
from .files import AnyPath
from .forgotten import Forgotten
from .forks import PerProcess, import_before_forking
from .identity import Identity
from .storage.transactions import TABLE_MODULES
from .stores import Progress, Store
from .stores.sql_facts import SqlStore
from .text import checks
from .text.fence import SYSTEM_PROMPT_DIRECTIVE
from .text.summary import DEFAULT_BUDGET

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
    *("transfer", "memory.api", "memory.daily_notes", "stores.sql_team"),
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


def _quiet(*_: object) -> None:
    pass


class OpenClawStigmemAdapter:
    """One agent's access to the shared facts, and to its private working memory.

    Threads can share an adapter, and it keeps working on both sides of a fork. Besides the errors
    that each call names, any can raise OpenClawInputError for a malformed or oversized argument.

    Args:
        url: Where the shared facts are: `postgresql://...`, a Stigmem node's URL, or
            `sqlite:///path`.
        api_key: The node's key.
        source_entity: This agent, such as `agent:planner`. It is the source of all that it writes.
        allowed_handoff_targets: The other agents that it may hand off or escalate to.
        session_id: Names this session to a node. By default it is random.
        timeout: Seconds for a request to a node and its retries, or for each wait on PostgreSQL.
        allow_insecure_http: Whether to send the key over plain http beyond loopback. By default
            STIGMEM_ALLOW_INSECURE_HTTP says, or else it is not sent.
        database: Where working memory is: `postgresql://...`, or a file unless `url` names one. By
            default that is STIGMEM_OPENCLAW_DB, or else `memory.db` in the user's data folder.
        dkg: A DKG node to copy working memory to. By default the DKG_* variables say which, and
            False means none.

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
    ) -> None:
        me = self._identity = Identity.parse(source_entity, allowed_handoff_targets, session_id)
        self._dkg = DkgSettings.from_env() if dkg is None else dkg
        self._lock = PerProcess(threading.Lock)
        self._memory: Memory | None = None
        self._mirror: Mirror | None = None
        self._databases = Databases(url, database, timeout)
        self._storage = self._databases.private
        self._is_for_one_of_many = False
        self._store: Store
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
    ) -> Self:
        """Open the embedded store, which needs no set-up.

        Args:
            path: Its file, by default as for the constructor's `database`.
            source_entity: This agent.
            allowed_handoff_targets: The other agents that it may hand off or escalate to.
            session_id: As for the constructor. The embedded store has no use for it.
            dkg: As for the constructor.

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
    def source_entity(self) -> str:
        """This agent, spelled as it is stored."""
        return self._identity.source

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

    def boot(
        self,
        user_entity: str,
        session_id: str | None = None,
        project_entities: Iterable[str] | None = None,
        *,
        token_budget: int = DEFAULT_BUDGET,
    ) -> BootContext:
        """Read what this agent needs to know before its first turn.

        Args:
            user_entity: Whose preferences to read, such as `user:owner`.
            session_id: In place of the adapter's own, for this call.
            project_entities: The projects whose constraints to read.
            token_budget: The most that the summary may take, at four bytes a token.

        Returns:
            The preferences, the constraints and this agent's inbox, with a fenced summary.

        Raises:
            OpenClawBootError: The store could not be read.
        """
        user = checked_entity("user_entity", user_entity)
        listed = checks.items("project_entities", project_entities)
        projects = sorted({checked_entity("a project entity", name) for name in listed})
        return self._boot(user, projects, session_id, token_budget)

    def inbox(
        self,
        *,
        session_id: str | None = None,
        token_budget: int = DEFAULT_BUDGET,
        user: str | None = None,
    ) -> BootContext:
        """Read only the handoffs and escalations that wait for this agent.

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
    ) -> BootContext:
        """Find the current facts that answer a plain question.

        Args:
            query: A question or keywords. A hit needs one of its words.
            scope: The scope to search, or None for all of them.
            token_budget: The most that the summary may take, at four bytes a token.
            limit: The most facts to return.
            session_id: In place of the adapter's own, for this call.
            user: Whose preferences to search; no other user's are found. By default that is
                STIGMEM_USER_ENTITY, or else `user:owner`.

        Returns:
            The facts, best first, with a fenced summary. Pending work is found only by its sender
            and its recipient.

        Raises:
            OpenClawBootError: The store could not be read.
        """
        with _reading("recall"):
            return recall(
                self._facts(session_id),
                self._reader(user),
                checks.query(query),
                relations.SCOPES
                if scope is None
                else [checks.choice("scope", scope, relations.SCOPES)],
                checks.count("limit", limit),
                checks.count("token_budget", token_budget, checks.TOKENS),
            )

    def emit_decision(
        self,
        entity: str,
        summary: str,
        scope: Scope = "company",
        session_id: str | None = None,
        derived_from: Iterable[str | Mapping[str, Any]] | None = None,
        idempotency_key: str | None = None,
    ) -> OpenClawWriteResult:
        """Record a decision.

        Args:
            entity: What it is about, such as `decision:payments`.
            summary: What was decided. Secrets in it are redacted.
            scope: The scope to write to.
            session_id: In place of the adapter's own, for this call.
            derived_from: The ids of facts that it rests on. An unknown one is skipped.
            idempotency_key: Makes a retry do nothing. Without one, every call adds a decision.

        Returns:
            The fact's id, and whether this call created it.

        Raises:
            OpenClawWriteError: The key was used for something else, none of the cited facts
                exists, or the store failed.
        """
        writer, entity = self._writer(session_id, scope), checked_entity("entity", entity)
        return emit.decision(writer, entity, summary, derived_from, idempotency_key)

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
    ) -> OpenClawWriteResult:
        """Hand work to an agent, which sees it at every boot until it acknowledges.

        Args:
            from_entity: Must be this adapter's `source_entity`.
            to_entity: This agent, or one on the allowlist.
            summary: Where the work stands. Secrets in it are redacted.
            fact_refs: The ids of facts to deliver with it. An unknown one is skipped.
            continuation: What to do next.
            scope: The scope to write to.
            idempotency_key: Makes a retry do nothing, and names the handoff `handoff:KEY`.
            session_id: In place of the adapter's own, for this call.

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
        return emit.handoff(writer, target, summary, fact_refs, continuation, idempotency_key)

    def emit_escalation(
        self,
        to_entity: str,
        goal: str,
        priority: Priority = "medium",
        scope: Scope = "company",
        idempotency_key: str | None = None,
        session_id: str | None = None,
    ) -> OpenClawWriteResult:
        """Ask an agent for something. The request expires after 24 hours.

        Args:
            to_entity: This agent, or one on the allowlist.
            goal: What is needed. Secrets in it are redacted.
            priority: `critical` and `high` ones lead the recipient's summary.
            scope: The scope to write to.
            idempotency_key: Makes a retry do nothing, and names the request `escalation:KEY`.
            session_id: In place of the adapter's own, for this call.

        Returns:
            The escalation's entity and facts, and whether this call created it.

        Raises:
            OpenClawTargetError: The recipient is not allowed.
            OpenClawWriteError: The key was used for something else, or the store failed.
        """
        target, writer = self._identity.target(to_entity), self._writer(session_id, scope)
        return emit.escalation(writer, target, goal, priority, idempotency_key)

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

    def acknowledge(self, entity: str, *, user: str | None = None) -> OpenClawWriteResult:
        """Take a handoff or escalation out of this agent's inbox.

        Args:
            entity: Its name, such as `handoff:design`.
            user: If given, work that is another user's is not found.

        Returns:
            The retraction that ended it. `created` is false if it had already ended.

        Raises:
            OpenClawNotFoundError: Nothing has this name.
            OpenClawTargetError: It is addressed to another agent.
            OpenClawWriteError: The store failed.
        """
        reader = None if user is None else self._reader(user)
        return edit.acknowledge(self._writer(), checked_entity("entity", entity), reader)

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
        return edit.retract(self._writer(), fact_id, None if user is None else self._reader(user))

    def erase(self, fact_id_or_entity: str, *, dry_run: bool = False) -> Forgotten:
        """Remove something shared for good: from the tables, the indexes, the log and exports.

        A retry of an erased write with its idempotency key does not bring it back. A node cannot
        erase, so there this retracts, and `remains` says so.

        Args:
            fact_id_or_entity: A fact's id; an entity, such as `user:alice`, which goes with its
                whole history; or a promoted artifact's id. A fact of a handoff or escalation takes
                all of that, and a preference or constraint every other time that it was stated.
            dry_run: Whether only to report what would happen.

        Returns:
            The ids that were erased, and where the text remains.

        Raises:
            OpenClawNotFoundError: Nothing shared has this id or name.
            OpenClawWriteError: The store failed.
        """
        from .memory.api import erase_promoted

        target = checks.name("fact_id_or_entity", fact_id_or_entity)
        dry_run = checks.flag("dry_run", dry_run)
        promoted = erase_promoted(self.memory, target, dry_run=dry_run)
        try:
            facts = erasure.erase(self._writer(), target, dry_run=dry_run)
        except OpenClawNotFoundError:
            if promoted is None:
                raise
            return promoted
        return promoted + facts if promoted else facts

    def status(self) -> dict[str, Any]:
        """Check the store, and report what this adapter is connected to.

        Returns:
            The `store`, with the identity and permissions that it grants, this agent's
            `source_entity` and `allowed_targets`, where `working_memory` is, and the `dkg` node.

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
            "dkg": self.memory.node_status() if self._dkg else None,
        }

    def export_to(self, file: IO[bytes], progress: Progress = _quiet) -> dict[str, int]:
        """Write working memory and the shared facts as JSON Lines. A node's facts are left out.

        Each record is as it is when the export reaches it. For one moment's state, use `backup`.

        Args:
            file: Open for writing, in binary mode. A slow one holds up no other process.
            progress: Called with a phase, a count, and the total if it is known.

        Returns:
            How many records of each kind were written.

        Raises:
            OpenClawStoreError: The database could not be read.
        """
        from .transfer import export

        return export(self._store, self._storage, file, progress)

    def import_from(self, file: IO[bytes], progress: Progress = _quiet) -> dict[str, int]:
        """Add an export's records to what is here. It can be interrupted and repeated.

        A node receives the current shared facts, and never private memory.

        Args:
            file: Open for reading, in binary mode.
            progress: Called with a phase, a count, and the total if it is known.

        Returns:
            How many records of each kind were read.

        Raises:
            OpenClawInputError: A line is malformed. Nothing was imported, unless `file` is a pipe.
            OpenClawStoreError: The database or the node failed.
        """
        from .memory.api import space_of
        from .transfer import import_

        return import_(self._store, space_of(self.memory), file, progress)

    def backup(self, path: AnyPath) -> None:
        """Copy the embedded database as it is at one moment, while others go on using it.

        Args:
            path: The owner-only file to write. It appears whole or not at all.

        Raises:
            OpenClawConfigError: No embedded database is in use.
            OpenClawInputError: The file exists, and is not an earlier backup or there is no
                database to take its place.
            OpenClawStoreError: The database could not be read, or the file written.
        """
        from .storage.sqlite.backups import backup

        backup(self._databases.file_in_use(), path)

    def restore(self, path: AnyPath) -> None:
        """Replace all of the embedded database with a backup, while others go on using it.

        What was written since the backup is lost, and what was erased since is back.

        Args:
            path: A file from `backup`, or a copy of a database of this or an earlier release.

        Raises:
            OpenClawConfigError: No embedded database is in use.
            OpenClawInputError: The file is missing, damaged or no backup. Nothing was changed.
            OpenClawStoreError: The database could not be replaced.
        """
        from .storage.sqlite.backups import restore

        restore(self._databases.file_in_use(), path)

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

    def _boot(
        self,
        user: str | None,
        projects: list[str],
        session_id: str | None,
        token_budget: int,
        *,
        inbox_only: bool = False,
    ) -> BootContext:
        store = self._facts(session_id)
        budget = checks.count("token_budget", token_budget, checks.TOKENS)
        with _reading("boot"):
            return boot(store, self._reader(user), projects, budget, inbox_only=inbox_only)

    def _reader(self, user: str | None) -> Reader:
        return Reader(self.source_entity, checked_user(user), self._is_for_one_of_many)

    def _facts(self, session_id: str | None) -> FactStore:
        return self._store.in_session(self._identity.session(session_id))

    def _writer(self, session_id: str | None = None, scope: str = "company") -> Writer:
        scope = checks.choice("scope", scope, relations.SCOPES)
        return Writer(self._facts(session_id), self.source_entity, scope)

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
        space = Space(self._storage, self._mirror, defaults)
        return Memory(space, Sharing(self._store.team(), self._mirror))


def for_one_of_many(adapter: OpenClawStigmemAdapter) -> OpenClawStigmemAdapter:
    """Return a view of the shared facts without the work that the agent sent on its own account."""
    view = copy.copy(adapter)
    view._is_for_one_of_many = True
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


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except OpenClawStoreError as error:
        raise OpenClawBootError(f"{what} could not read the store: {error}") from error
