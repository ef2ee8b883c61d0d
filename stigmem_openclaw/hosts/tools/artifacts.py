"""Tools for the caller's own space of working memory."""

from typing import TYPE_CHECKING

from ...forgotten import Forgotten
from ...memory import model
from ...memory.space import checked_id
from . import views
from .paging import OFFSET
from .results import success
from .schema import one_of, takes, text, texts, whole
from .tool import Arguments, Context, Result, Tool

if TYPE_CHECKING:
    from ...memory.api import Memory

ARTIFACT_ID = text("An id such as urn:dkg:wm:0123456789abcdef")
_TYPE, _STATUS = one_of(model.TYPES), one_of(model.STATUSES)
_SESSION = text("Default: this conversation")
TIMES = {
    "since": text("Only from this ISO date or time on"),
    "until": text("Only up to this ISO date or time"),
}
_MOST_RESULTS = 100
_TYPE_BY_SOURCE: dict[str, model.ArtifactType] = {"chat": "chat", "file": "markdown"}
_CAPTURED = {
    "content": text("The full text, understandable without this conversation"),
    "artifactType": _TYPE,
    "title": text("One line"),
    "status": _STATUS,
    "sensitivity": one_of(model.SENSITIVITIES),
    "sessionId": _SESSION,
}
_KEYWORDS = {
    "title": "title",
    "status": "status",
    "sensitivity": "sensitivity",
    "derivedFrom": "derived_from",
    "conversationId": "thread",
    "workspaceProject": "project",
    "subAgentId": "sub_agent",
    "parentTaskId": "parent_task",
    "agentRole": "role",
    "toolCalls": "tool_calls",
    "filePaths": "files",
}


def limit_of(args: Arguments, default: int = 10) -> int:
    return max(1, min(_MOST_RESULTS, int(args.get("limit", default))))


def holder(context: Context, args: Arguments) -> "Memory":
    """Return the space that has the artifact which a call names."""
    return context.spaces.holding(args.get("artifactId", ""))[0]


def is_item_id(id_: str) -> bool:
    """Whether an id is that of an artifact or a turn, and not of a shared fact."""
    return checked_id(id_).lower().startswith("urn:dkg:")


def _session(context: Context, args: Arguments) -> str:
    return args.get("sessionId") or context.conversation or views.NO_SESSION


def _store(context: Context, args: Arguments) -> model.Artifact:
    source = args.get("source", "tool")
    return context.memory.capture(
        args["content"],
        type=args.get("artifactType") or _TYPE_BY_SOURCE.get(source, "research_note"),
        source=source,
        conversation=_session(context, args),
        **{keyword: args[name] for name, keyword in _KEYWORDS.items() if name in args},
    )


def _capture(context: Context, args: Arguments) -> Result:
    artifact = _store(context, args)
    known = artifact.duplicate and context.dedupe
    if artifact.duplicate and not context.dedupe and "status" in args:
        artifact = context.memory.set_status(artifact.id, args["status"])
    return success(
        "This text was already stored." if known else "Stored in private working memory.",
        artifactId=artifact.id,
        ual=views.ual(artifact),
        status=artifact.status,
        contentHash=artifact.content_hash,
        derivedFrom=list(artifact.derived_from),
        **views.graph(context),
        **({"deduplicated": True, "dedupeStatus": "deduplicated"} if known else {}),
    )


def _search(context: Context, args: Arguments) -> Result:
    query = " ".join(args[name] for name in ("query", "keyword") if name in args)
    hits = context.spaces.search(
        query,
        limit=limit_of(args, 10 if "query" in args else 20),
        type=args.get("type"),
        status=args.get("status"),
        conversation=args.get("sessionId"),
        derived_from=args.get("derivedFromId"),
        since=args.get("since"),
        until=args.get("until"),
    )
    found = views.listing(hits)
    cut = " retrieve_artifact gives a truncated text in full."
    message = f"Found {len(hits)}." + (cut if any("truncated" in hit for hit in found) else "")
    return success(message, query=query, count=len(hits), artifacts=found)


def _retrieve(context: Context, args: Arguments) -> Result:
    return success("Found.", artifact=views.whole(holder(context, args).get(args["artifactId"])))


def _set_status(context: Context, args: Arguments) -> Result:
    for memory in context.spaces.holding(args["artifactId"]):
        artifact = memory.set_status(args["artifactId"], args["newStatus"])
    return success(
        f"The status is now {artifact.status}.",
        artifactId=artifact.id,
        newStatus=artifact.status,
        modifiedAt=artifact.modified_at,
    )


def _synthesize(context: Context, args: Arguments) -> Result:
    artifact = context.memory.synthesize(_session(context, args), title=args.get("title"))
    return success(
        "The synthesis is stored.",
        synthesisArtifactId=artifact.id,
        ual=views.ual(artifact),
        artifactCount=len(artifact.derived_from),
        synthesis=artifact.content,
    )


def _summarize(context: Context, args: Arguments) -> Result:
    summary = context.memory.summary(_session(context, args))
    return success(
        f"Found {len(summary.artifacts)}.",
        sessionId=summary.conversation,
        count=len(summary.artifacts),
        artifacts=[views.heading(artifact) for artifact in summary.artifacts],
        typeCounts=summary.type_counts,
        statusCounts=summary.status_counts,
    )


def _claim_review(context: Context, args: Arguments) -> Result:
    return success(
        "Rated by status.", claimReview=holder(context, args).claim_review(args["artifactId"])
    )


def _forget(context: Context, args: Arguments) -> Result:
    if context.owner and not is_item_id(args["id"]):
        context.adapter.retract(args["id"], user=context.user)
        remains = ["the fact store's history"]
        return success("The fact is retracted.", erased=[], retracted=args["id"], remains=remains)
    gone = sum(
        (memory.forget(args["id"]) for memory in context.spaces.holding(args["id"])), Forgotten()
    )
    remains = [copy if context.owner else "a copy on the owner's node" for copy in gone.remains]
    message = "Erased here, but copies remain." if remains else "Erased."
    return success(message, erased=list(gone.erased), remains=remains)


TOOLS = (
    Tool(
        "capture_research_finding",
        "Save a finding, analysis or plan to private working memory, with its provenance. "
        "Call it when you learn something that a later session will need.",
        takes(
            "content",
            **_CAPTURED,
            derivedFrom=texts("Ids of the artifacts that this builds on"),
            source=one_of(model.SOURCES),
            conversationId=text("A thread within the session"),
            workspaceProject=text("A label for the project"),
            subAgentId=text("The sub-agent that found it"),
            parentTaskId=text("The task that started the sub-agent"),
            agentRole=text("The sub-agent's role"),
            toolCalls=texts("Tools that produced it"),
            filePaths=texts("Files that it concerns"),
        ),
        _capture,
    ),
    Tool(
        "deposit_artifact_to_working_memory",
        "Save a text to private working memory. Call it when the user asks you to keep something.",
        takes("content", **_CAPTURED),
        _capture,
    ),
    Tool(
        "search_working_memory",
        "Search saved findings and earlier answers, best first, or newest first without words. "
        "Call it before redoing work, or when the user refers to an earlier session.",
        takes(
            query=text("A question or keywords"),
            keyword=text("The same as query"),
            type=_TYPE,
            status=_STATUS,
            sessionId=text("Only this session"),
            derivedFromId=text("Only what builds on this artifact"),
            **TIMES,
            limit=whole("1 to 100"),
            offset=OFFSET,
        ),
        _search,
        read_only=True,
        long_part="artifacts",
    ),
    Tool(
        "retrieve_artifact",
        "Read one artifact in full, with its provenance. Call it with an id from a search.",
        takes("artifactId", artifactId=ARTIFACT_ID, offset=OFFSET),
        _retrieve,
        read_only=True,
        long_part="artifact.text",
    ),
    Tool(
        "update_artifact_status",
        "Change an artifact's status. Call it when a finding is confirmed, doubted or outdated.",
        takes("artifactId", "newStatus", artifactId=ARTIFACT_ID, newStatus=_STATUS),
        _set_status,
    ),
    Tool(
        "synthesize_session",
        "Store one listing of a session's artifacts. Call it when wrapping up a piece of research.",
        takes(sessionId=_SESSION, title=text("One line")),
        _synthesize,
        long_part="synthesis",
        next_page="call retrieve_artifact with its id and",
    ),
    Tool(
        "get_session_summary",
        "List a session's artifacts with counts. Call it to see what has been saved so far.",
        takes(sessionId=_SESSION, offset=OFFSET),
        _summarize,
        read_only=True,
        long_part="artifacts",
    ),
    Tool(
        "get_claim_review",
        "Give an artifact as schema.org ClaimReview JSON-LD. Call it when asked for that format.",
        takes("artifactId", artifactId=ARTIFACT_ID, offset=OFFSET),
        _claim_review,
        read_only=True,
        long_part="claimReview.reviewBody",
    ),
    Tool(
        "forget",
        "Erase an artifact and the notes that quote it, or retract a shared fact. "
        "Call it only when the user asks you to forget something.",
        takes("id", id=text("An artifact id from a search, or a fact id from boot or recall")),
        _forget,
        destructive=True,
    ),
)
