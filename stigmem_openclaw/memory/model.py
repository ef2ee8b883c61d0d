"""The values of working memory."""

import hashlib
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from attrs import field, frozen

ARTIFACT_PREFIX = "urn:dkg:wm:"
TURN_PREFIX = "urn:dkg:turn:"
DEFAULT_SPACE = "default"

TYPES = (
    "chat",
    "research_note",
    "code_analysis",
    "markdown",
    "plan",
    "summary",
    "design_note",
    "implementation_log",
    "vulnerability_finding",
    "audit_note",
    "competitive_analysis",
    "knowledge_synthesis",
    "raw_capture",
    "other",
)
STATUSES = (
    "draft",
    "needs_sources",
    "review_needed",
    "validated",
    "ready_to_share",
    "deprecated",
    "discarded",
)
SHAREABLE = ("validated", "ready_to_share")
RETIRED = ("deprecated", "discarded")
SENSITIVITIES = ("public", "internal", "confidential")
SOURCES = ("chat", "tool", "file", "manual", "api")


@frozen(kw_only=True)
class Provenance:
    """Where an artifact was first captured. `thread` is a host's second conversation id."""

    source: str = "api"
    conversation: str | None = None
    thread: str | None = None
    agent: str | None = None
    author: str | None = None
    project: str | None = None
    framework: str | None = None
    sub_agent: str | None = None
    parent_task: str | None = None
    role: str | None = None
    tool_calls: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


class StatusChange(NamedTuple):
    at: str
    status: str


@frozen(kw_only=True)
class Artifact:
    """A stored text.

    `conversations` are all that captured it, `quotes` the artifacts whose text it repeats, and
    `shared_as` the address of its shared copy. `duplicate` and `score` describe one call's result.
    """

    id: str
    content: str
    title: str
    type: str
    status: str
    sensitivity: str
    captured_at: str
    modified_at: str
    space: str = DEFAULT_SPACE
    provenance: Provenance = Provenance()
    derived_from: tuple[str, ...] = ()
    quotes: tuple[str, ...] = ()
    conversations: tuple[str, ...] = ()
    status_history: tuple[StatusChange, ...] = ()
    shared_as: str | None = None
    duplicate: bool = field(default=False, eq=False)
    score: float | None = field(default=None, eq=False)

    @property
    def content_hash(self) -> str:
        return "sha256:" + hashlib.sha256(self.content.encode()).hexdigest()


@frozen(kw_only=True)
class Turn:
    """One message. `position` counts from 0 in its conversation; `data` is any JSON object."""

    id: str
    session_id: str
    position: int
    speaker: str
    text: str
    at: datetime
    space: str = DEFAULT_SPACE
    data: Mapping[str, Any] | None = field(default=None, hash=False)
    shared_as: str | None = None
    score: float | None = field(default=None, eq=False)


@frozen
class Forgotten:
    """`erased` includes notes and syntheses that quoted the text. `remains` names other copies."""

    erased: tuple[str, ...]
    remains: tuple[str, ...]
    shared_copy_remains: bool


@frozen
class ConversationSummary:
    conversation: str
    artifacts: list[Artifact]
    type_counts: dict[str, int]
    status_counts: dict[str, int]


def artifact_id(content: str) -> str:
    return ARTIFACT_PREFIX + hashlib.sha256(content.encode()).hexdigest()[:16]


def most_sensitive(*levels: str) -> str:
    return max(levels, key=SENSITIVITIES.index)
