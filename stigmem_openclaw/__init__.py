"""Shared facts, handoffs and private working memory for agent teams."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._version import __version__

if TYPE_CHECKING:
    from .adapter import OpenClawStigmemAdapter
    from .asynchronous import AsyncMemory, AsyncOpenClawStigmemAdapter
    from .dkg.settings import DkgSettings
    from .errors import (
        OpenClawBootError,
        OpenClawConfigError,
        OpenClawError,
        OpenClawInputError,
        OpenClawLeaseError,
        OpenClawNotFoundError,
        OpenClawSharingError,
        OpenClawStoreError,
        OpenClawTargetError,
        OpenClawWriteError,
    )
    from .facts.context import (
        BootContext,
        Change,
        Claim,
        Escalation,
        Handoff,
        Lineage,
        Revision,
        Work,
    )
    from .facts.jobs import State
    from .facts.model import Fact
    from .facts.relations import FactKind, Priority, Scope
    from .facts.writer import OpenClawWriteResult
    from .forgotten import Forgotten
    from .memory.api import Memory
    from .memory.model import (
        Artifact,
        ArtifactType,
        Ingested,
        Provenance,
        Sensitivity,
        Status,
        Turn,
    )
    from .text.extraction import Note, extract_facts
    from .text.fence import SYSTEM_PROMPT_DIRECTIVE
    from .text.redaction import redact

__all__ = [
    "SYSTEM_PROMPT_DIRECTIVE",
    "Artifact",
    "ArtifactType",
    "AsyncMemory",
    "AsyncOpenClawStigmemAdapter",
    "BootContext",
    "Change",
    "Claim",
    "DkgSettings",
    "Escalation",
    "Fact",
    "FactKind",
    "Forgotten",
    "Handoff",
    "Ingested",
    "Lineage",
    "Memory",
    "Note",
    "OpenClawBootError",
    "OpenClawConfigError",
    "OpenClawError",
    "OpenClawInputError",
    "OpenClawLeaseError",
    "OpenClawNotFoundError",
    "OpenClawSharingError",
    "OpenClawStigmemAdapter",
    "OpenClawStoreError",
    "OpenClawTargetError",
    "OpenClawWriteError",
    "OpenClawWriteResult",
    "Priority",
    "Provenance",
    "Revision",
    "Scope",
    "Sensitivity",
    "State",
    "Status",
    "Turn",
    "Work",
    "__version__",
    "extract_facts",
    "redact",
]

# Searched in this order, so that a name loads nothing heavier than the module that defines it.
_HOMES = (
    *("errors", "text.fence", "text.redaction", "forgotten", "facts.relations", "facts.context"),
    *("facts.writer", "adapter"),
    *("memory.model", "text.extraction", "memory.api", "asynchronous"),
)


def __dir__() -> list[str]:
    return list(__all__)


# Hidden from type checkers, which would take it to mean that any name can be imported.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in __all__:
            for home in _HOMES:
                if found := getattr(import_module(f".{home}", __name__), name, None):
                    globals()[name] = found
                    return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
