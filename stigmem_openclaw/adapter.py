"""The adapter that an agent imports at boot."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, Self

from . import variables
from .database import Database, default_path, path_of
from .dkg.settings import DkgSettings
from .endpoint import DEFAULT_TIMEOUT, Endpoint
from .errors import (
    OpenClawBootError,
    OpenClawConfigError,
    OpenClawError,
    OpenClawStoreError,
    OpenClawTargetError,
    OpenClawWriteError,
)
from .facts import edit, emit, relations
from .facts.boot import boot
from .facts.context import BootContext
from .facts.model import checked_entity
from .facts.recall import recall
from .facts.store import FactStore
from .facts.writer import OpenClawWriteResult, Writer
from .identity import Identity
from .stores.embedded import EmbeddedStore
from .text import checks
from .text.fence import SYSTEM_PROMPT_DIRECTIVE
from .text.summary import DEFAULT_BUDGET
from .transfer import Progress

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


def _quiet(*_: object) -> None:
    pass


class OpenClawStigmemAdapter:
    """Shared facts on the store at `url`, and working memory in the embedded database.

    `url` is a Stigmem node's, or `sqlite:///path`. With a node, `database` is where working memory
    lives. `dkg` defaults to what the DKG variables say; False switches it off.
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
        allow_insecure_http: bool = False,
        database: str | os.PathLike[str] | None = None,
        dkg: DkgSettings | Literal[False] | None = None,
    ) -> None:
        self._identity = Identity.parse(source_entity, allowed_handoff_targets, session_id)
        self._dkg = DkgSettings.from_env() if dkg is None else dkg
        self._lock = threading.Lock()
        self._memory: Memory | None = None
        self._mirror: Mirror | None = None
        self._store: FactStore
        if _is_embedded(url):
            self._database = Database(path_of(url) or database or default_path())
            self._store = EmbeddedStore(self._database, self._identity.source)
        else:
            from .stores.node import NodeStore

            endpoint = Endpoint.parse(
                url, api_key, timeout=timeout, allow_insecure_http=allow_insecure_http
            )
            self._database = Database(database or default_path())
            self._store = NodeStore(endpoint, self._identity.spellings)

    @classmethod
    def local(
        cls,
        path: str | os.PathLike[str] | None = None,
        *,
        source_entity: str = DEFAULT_SOURCE,
        allowed_handoff_targets: Iterable[str] | None = None,
        session_id: str | None = None,
        dkg: DkgSettings | Literal[False] | None = None,
    ) -> Self:
        """Use the embedded store, by default in the platform's user data folder."""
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
    def from_env(cls, *, default_to_local: bool = False, **defaults: Any) -> Self:
        """Configure from the STIGMEM_* variables, which override the constructor's `defaults`.

        A missing URL is an error, unless `default_to_local` is set and there is no key either.
        """
        found = {
            "url": variables.URL.read(),
            "api_key": variables.API_KEY.read(),
            "source_entity": variables.SOURCE_ENTITY.read(),
            "allowed_handoff_targets": variables.ALLOWED_TARGETS.read(),
            "session_id": variables.SESSION_ID.read(),
            "allow_insecure_http": variables.ALLOW_INSECURE_HTTP.read(),
            "timeout": variables.TIMEOUT.read(),
        }
        settings: dict[str, Any] = {k: v for k, v in defaults.items() if v is not None}
        settings |= {name: value for name, value in found.items() if value}
        if not settings.get("url"):
            if not default_to_local or settings.get("api_key"):
                raise OpenClawConfigError(
                    "STIGMEM_URL is not set: give a node's URL, or sqlite:///path for the "
                    "embedded store"
                )
            settings["url"] = "sqlite:"
        if not settings.get("api_key") and not _is_embedded(settings["url"]):
            raise OpenClawConfigError("STIGMEM_API_KEY is not set, and a node needs a key")
        return cls(**settings)

    @property
    def source_entity(self) -> str:
        return self._identity.source

    @property
    def dkg_settings(self) -> DkgSettings | None:
        return self._dkg or None

    @property
    def database_path(self) -> Path:
        return self._database.path

    @property
    def memory(self) -> "Memory":
        """Private working memory, in its default space."""
        with self._lock:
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
        """Return the user's preferences, the projects' constraints and this agent's inbox."""
        user = checked_entity("user_entity", user_entity)
        listed = checks.items("project_entities", project_entities)
        projects = sorted({checked_entity("a project entity", name) for name in listed})
        return self._boot(user, projects, session_id, token_budget)

    def inbox(
        self, *, session_id: str | None = None, token_budget: int = DEFAULT_BUDGET
    ) -> BootContext:
        """Return only the handoffs and escalations that wait for this agent."""
        return self._boot(None, [], session_id, token_budget)

    def recall_context(
        self,
        query: str,
        *,
        scope: str = "company",
        token_budget: int = DEFAULT_BUDGET,
        limit: int = 100,
        session_id: str | None = None,
    ) -> BootContext:
        """Return the current facts that answer a plain question, best first."""
        with _reading("recall"):
            return recall(
                self._store,
                self._identity.session(session_id),
                self.source_entity,
                checks.query(query),
                checks.choice("scope", scope, relations.SCOPES),
                checks.count("limit", limit),
                checks.count("token_budget", token_budget, checks.TOKENS),
            )

    def emit_decision(
        self,
        entity: str,
        summary: str,
        scope: str = "company",
        session_id: str | None = None,
        derived_from: Iterable[str | Mapping[str, Any]] | None = None,
        idempotency_key: str | None = None,
    ) -> OpenClawWriteResult:
        """Record a decision. Without a key, every call adds one."""
        writer, entity = self._writer(session_id, scope), checked_entity("entity", entity)
        return emit.decision(writer, entity, summary, derived_from, idempotency_key)

    def emit_handoff(
        self,
        from_entity: str,
        to_entity: str,
        summary: str,
        fact_refs: Iterable[str],
        continuation: str | None = None,
        scope: str = "company",
        idempotency_key: str | None = None,
        session_id: str | None = None,
    ) -> OpenClawWriteResult:
        """Hand work to an allowed agent, which sees it at boot until it acknowledges."""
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
        priority: str = "medium",
        scope: str = "company",
        idempotency_key: str | None = None,
        session_id: str | None = None,
    ) -> OpenClawWriteResult:
        """Ask an allowed agent for something. The request expires after 24 hours."""
        target, writer = self._identity.target(to_entity), self._writer(session_id, scope)
        return emit.escalation(writer, target, goal, priority, idempotency_key)

    def set_preference(
        self, user_entity: str, name: str, value: str | float | bool
    ) -> OpenClawWriteResult:
        user = checked_entity("user_entity", user_entity)
        return edit.set_preference(self._writer(), user, name, value)

    def add_constraint(self, project_entity: str, text: str) -> OpenClawWriteResult:
        project = checked_entity("project_entity", project_entity)
        return edit.add_constraint(self._writer(), project, text)

    def acknowledge(self, entity: str) -> OpenClawWriteResult:
        """Take a handoff or escalation out of this agent's inbox."""
        return edit.acknowledge(self._writer(), checked_entity("entity", entity))

    def retract(self, fact_id: str) -> OpenClawWriteResult:
        """End one fact. It stays in the store's history, and no reader here returns it."""
        return edit.retract(self._writer(), fact_id)

    def status(self) -> dict[str, Any]:
        """Report the store, the identity and permissions that it grants, and the DKG node."""
        return {
            "store": self._store.describe(self._identity.session_id),
            "source_entity": self.source_entity,
            "allowed_targets": sorted(self._identity.targets),
            "working_memory": str(self._database.path),
            "dkg": self.memory.node_status() if self._dkg else None,
        }

    def export_to(self, file: IO[bytes], progress: Progress = _quiet) -> dict[str, int]:
        """Write all that the embedded database holds as JSON Lines, and count it by kind.

        `progress` is called with a phase, a count and the total if it is known.
        """
        from .transfer.streams import export

        return export(self._database, file, progress)

    def import_from(self, file: IO[bytes], progress: Progress = _quiet) -> dict[str, int]:
        """Read an export. A node receives its current shared facts and no private memory."""
        from .transfer.streams import import_

        return import_(self._database, self.memory, self._writer(), file, progress)

    def close(self) -> None:
        if self._mirror:
            self._mirror.close()
        self._store.close()
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.source_entity} on {type(self._store).__name__}>"

    def _boot(
        self, user: str | None, projects: list[str], session_id: str | None, token_budget: int
    ) -> BootContext:
        session = self._identity.session(session_id)
        budget = checks.count("token_budget", token_budget, checks.TOKENS)
        with _reading("boot"):
            return boot(self._store, session, self.source_entity, user, projects, budget)

    def _writer(self, session_id: str | None = None, scope: str = "company") -> Writer:
        scope = checks.choice("scope", scope, relations.SCOPES)
        return Writer(self._store, self._identity.session(session_id), self.source_entity, scope)

    def _open_memory(self) -> "Memory":
        from .memory import team
        from .memory.api import Memory
        from .memory.sharing import Sharing

        if self._dkg:
            from .dkg.node_mirror import DkgMirror

            self._mirror = DkgMirror(self._dkg, self._database)
        defaults = {
            "agent": variables.AGENT_ID.read() or self.source_entity,
            "author": variables.AUTHOR_ID.read(),
        }
        sharing = Sharing(self._writer(scope=team.SCOPE), self._mirror)
        return Memory(self._database, sharing, self._mirror, defaults)


def _is_embedded(url: object) -> bool:
    if not isinstance(url, str):
        raise OpenClawConfigError(f"the URL must be text, not {type(url).__name__}")
    return url.strip().lower().startswith("sqlite:")


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except OpenClawStoreError as error:
        raise OpenClawBootError(f"{what} could not read the store: {error}") from error
