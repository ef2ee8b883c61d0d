"""Tools that send an artifact to the team, and read what the team has sent."""

from ...memory.classify import excerpt
from . import views
from .artifacts import ARTIFACT_ID, TIMES, holder, limit_of
from .paging import OFFSET
from .results import success
from .schema import takes, text, whole
from .tool import Arguments, Context, Result, Tool

_SNIPPET = 300


def _promote(context: Context, args: Arguments) -> Result:
    item = holder(context, args).promote(args["artifactId"], confirm=args["confirm"])
    return success(
        "Shared with the team.",
        artifactId=item.id,
        ual=views.ual(item),
        sharedAs=item.shared_as,
        **views.graph(context),
    )


def _query(context: Context, args: Arguments) -> Result:
    hits = context.memory.search_shared(
        args["query"], limit=limit_of(args), since=args.get("since"), until=args.get("until")
    )
    entries = [
        {
            "id": hit.id,
            "ual": views.ual(hit),
            "title": hit.title,
            "snippet": excerpt(hit.content, _SNIPPET),
            "type": hit.type,
            "status": hit.status,
            "capturedAt": hit.captured_at,
        }
        for hit in hits
    ]
    return success(f"Found {len(entries)}.", count=len(entries), entries=entries)


def _promotion(name: str, description: str) -> Tool:
    confirm = {"type": "boolean", "description": "True only if the user agreed to share this"}
    schema = takes("artifactId", "confirm", artifactId=ARTIFACT_ID, confirm=confirm)
    return Tool(name, description, schema, _promote, destructive=True, owner_only=True, shares=True)


TOOLS = (
    _promotion(
        "promote_to_shared_memory",
        "Share one validated artifact with the team. It cannot be undone: "
        "call it only when the user asks.",
    ),
    _promotion(
        "promote_artifact_to_shared_memory",
        "The same as promote_to_shared_memory. Call it only when the user asks to share.",
    ),
    Tool(
        "query_shared_memory",
        "Search the artifacts that teammates shared. Call it when others may have studied a topic.",
        takes(
            "query",
            query=text("A question or keywords"),
            **TIMES,
            limit=whole("1 to 100"),
            offset=OFFSET,
        ),
        _query,
        read_only=True,
        owner_only=True,
        long_part="entries",
    ),
)
