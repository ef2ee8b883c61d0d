"""The values of working memory."""

import hashlib
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypedDict, get_args

from attrs import field, frozen

ARTIFACT_PREFIX = "urn:dkg:wm:"
TURN_PREFIX = "urn:dkg:turn:"
DEFAULT_SPACE = "default"
# Where SQL storage keeps promoted artifacts. No caller can name it, since a blank name is refused.
TEAM_SPACE = ""
# What each file had when `ingest` last read it; the repositories to which a space belongs.
LEDGER, ORIGINS = ("stigmem-openclaw", "ingested"), ("stigmem-openclaw", "origins")
OWN_NAMESPACES = (LEDGER, ORIGINS)
# The `framework` in the provenance of an artifact that `ingest` stored.
INGEST = "ingest"

# A turn's place is its conversation's number, followed by this many bits for its position.
POSITION_BITS = 28
POSITIONS = 1 << POSITION_BITS

ArtifactType = Literal[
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
]
Status = Literal[
    "draft",
    "needs_sources",
    "review_needed",
    "validated",
    "ready_to_share",
    "deprecated",
    "discarded",
]
Sensitivity = Literal["public", "internal", "confidential"]
Source = Literal["chat", "tool", "file", "manual", "api"]

TYPES: tuple[ArtifactType, ...] = get_args(ArtifactType)
STATUSES: tuple[Status, ...] = get_args(Status)
SENSITIVITIES: tuple[Sensitivity, ...] = get_args(Sensitivity)
SOURCES: tuple[Source, ...] = get_args(Source)
SYNTHESIS = "knowledge_synthesis"
SHAREABLE = ("validated", "ready_to_share")
RETIRED = ("deprecated", "discarded")


@frozen(kw_only=True)
class Provenance:
    """Where an artifact was first captured.

    Attributes:
        source: `chat`, `tool`, `file`, `manual` or `api`.
        conversation: The conversation that it came from.
        thread: A host's second id for that conversation.
        agent: The agent that captured it.
        author: The person on whose behalf it did.
        project: The project being worked on.
        framework: The host, such as `openclaw`.
        sub_agent: The sub-agent that wrote it, if one did.
        parent_task: The task that started that sub-agent.
        role: The agent's role.
        tool_calls: The tools that led to it.
        files: The files that it is about, by whose names it can be found.
    """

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


class ProvenanceFields(TypedDict, total=False):
    """The fields of `Provenance` as keyword arguments. None counts as not given."""

    source: Source | None
    conversation: str | None
    thread: str | None
    agent: str | None
    author: str | None
    project: str | None
    framework: str | None
    sub_agent: str | None
    parent_task: str | None
    role: str | None
    tool_calls: Iterable[str] | None
    files: Iterable[str] | None


class StatusChange(NamedTuple):
    """An artifact got `status` at the time `at`."""

    at: str
    status: str


@frozen(kw_only=True)
class Artifact:
    """A stored text, with its labels and its origin.

    Attributes:
        id: `urn:dkg:wm:` and a digest of the content, so one text is stored once in a space.
        content: The text, after redaction.
        title: By default the first line.
        type: What kind of text it is, such as `plan`.
        status: How far it has been checked, from `draft` to `validated`.
        sensitivity: `public`, `internal`, or `confidential`, which is never shared.
        captured_at: When it was written, by default when it was first stored, in ISO 8601.
        modified_at: When its status last changed.
        space: The space that holds it.
        provenance: Where it was first captured.
        derived_from: The ids of the artifacts that it rests on.
        quotes: The ids of those whose text it repeats. It is erased with any of them.
        conversations: Every conversation that captured it.
        status_history: Each status that it has had.
        daily_notes: The files that its text was appended to.
        shared_as: The address of its shared copy, once it is promoted.
        duplicate: Whether the call that returned it found the text already stored.
        score: How well it matched, in the search that returned it.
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
    daily_notes: tuple[str, ...] = ()
    shared_as: str | None = None
    duplicate: bool = field(default=False, eq=False)
    score: float | None = field(default=None, eq=False)

    @property
    def content_hash(self) -> str:
        return "sha256:" + hashlib.sha256(self.content.encode()).hexdigest()


@frozen(kw_only=True)
class Turn:
    """One message of a conversation.

    Attributes:
        id: `urn:dkg:turn:` and random digits, so a repeated message is a turn of its own.
        session_id: The conversation's name.
        position: Its place in the conversation, from 0.
        speaker: Who said it.
        text: What was said, after redaction.
        at: When it was said.
        space: The space that holds it.
        data: Any JSON object that was stored with it.
        shared_as: The address of its shared copy, once it is promoted.
        score: How well it matched, in the search that returned it.
    """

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


Namespace = tuple[str, ...]


@frozen(kw_only=True)
class Document:
    """A JSON value, filed under a namespace and a key.

    `indexed` is the text under which a search finds it; None stands for all of `value`.
    """

    namespace: tuple[str, ...]
    key: str
    value: dict[str, Any] = field(hash=False)
    created_at: str
    updated_at: str
    space: str = DEFAULT_SPACE
    indexed: str | None = None
    score: float | None = field(default=None, eq=False)

    @classmethod
    def own(
        cls, space: str, namespace: Namespace, key: str, value: dict[str, Any], now: str
    ) -> "Document":
        """Return a record that the library keeps for itself, which no search finds."""
        return cls(
            namespace=namespace,
            key=key,
            value=value,
            created_at=now,
            updated_at=now,
            space=space,
            indexed="",
        )

    @property
    def searchable(self) -> str:
        return json_text(self.value) if self.indexed is None else self.indexed


@frozen(kw_only=True)
class Selection:
    """Filters on artifacts. Retired ones are left out unless `status` or `retired` asks."""

    type: str | None = None
    status: str | None = None
    conversation: str | None = None
    derived_from: str | None = None
    quotes: str | None = None
    since: str | None = None
    until: str | None = None
    retired: bool = False

    def is_in_time(self, artifact: Artifact) -> bool:
        return (self.since or "") <= artifact.captured_at <= (self.until or "~")


@frozen
class ConversationSummary:
    """The artifacts of one conversation, oldest first, and how many have each type and status."""

    conversation: str
    artifacts: list[Artifact]
    type_counts: dict[str, int]
    status_counts: dict[str, int]


@frozen
class FileRemark:
    """The `path` of a file or folder, and the `reason` why some or all of it was left out."""

    path: str
    reason: str


@frozen(kw_only=True)
class Ingested:
    """What an ingestion did, or in a dry run would do. The counts are of artifacts and turns.

    Attributes:
        files: How many files were read.
        added: Items that are new.
        unchanged: Items of those files that were already stored.
        dropped: Items that were erased, since no file has them any more.
        kept: Items that no file has any more, but that somebody saved, validated or shared.
        forgotten: Items of those files that stay out, since they were erased here before.
        dropped_ids: The ids of the dropped items.
        skipped: Each file or folder that was not read.
        warnings: Each file that was read, but not in full.
    """

    files: int = 0
    added: int = 0
    unchanged: int = 0
    dropped: int = 0
    kept: int = 0
    forgotten: int = 0
    dropped_ids: tuple[str, ...] = ()
    skipped: tuple[FileRemark, ...] = ()
    warnings: tuple[FileRemark, ...] = ()


def is_ingested(artifact: Artifact) -> bool:
    """Whether `ingest` was the first to store it. No tool lets a model name the framework."""
    return (artifact.provenance.source, artifact.provenance.framework) == ("file", INGEST)


def json_text(value: object) -> str:
    """Return the field names and values of a JSON value, a line for each."""
    if isinstance(value, dict):
        return "\n".join(f"{name}\n{json_text(item)}" for name, item in value.items())
    if isinstance(value, list):
        return "\n".join(map(json_text, value))
    return "" if value is None else str(value)


def asset_digest(space: str, id_: str) -> str:
    """Return how the name of an item's DKG asset ends. One text in two spaces has two assets."""
    return hashlib.sha256(f"{space}\0{id_}".encode()).hexdigest()[:32]


def may_leave(item: Artifact | Turn) -> bool:
    """Whether an item may be copied to a DKG node."""
    return isinstance(item, Turn) or item.sensitivity != "confidential"


def titled_text(artifact: Artifact) -> str:
    """Return the text by which a shared artifact is found."""
    return f"{artifact.title} {artifact.content}"


def artifact_id(content: str) -> str:
    return ARTIFACT_PREFIX + hashlib.sha256(content.encode()).hexdigest()[:16]


def most_sensitive(*levels: str) -> str:
    return max(levels, key=SENSITIVITIES.index)
