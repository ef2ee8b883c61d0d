"""Artifacts under the keys that users of the DKG memory tools know."""

import re
from collections.abc import Sequence

from ...memory.api import space_of
from ...memory.model import Artifact, Turn
from ...text.summary import fair_share
from .tool import Context, Result

NO_SESSION = "unknown"
_LISTING_BYTES = 42_000
_HEADING_BYTES = 350
_SHORTEST_TEXT = 200
_UAL = re.compile(r"did:dkg:[\w:-]+/0x[0-9a-fA-F]{40}/\d+(?:/\d+)?")


def ual(item: Artifact | Turn) -> str | None:
    """Most shared copies have an address that is no UAL, and none is made up for them."""
    return item.shared_as if _UAL.fullmatch(item.shared_as or "") else None


def graph(context: Context) -> Result:
    settings = context.adapter.dkg_settings if context.owner else None
    mirror = space_of(context.memory).mirror if settings else None
    return {
        "contextGraph": mirror and mirror.graph(),
        "assertionName": settings and settings.assertion_name,
    }


def heading(artifact: Artifact) -> Result:
    return {
        "id": artifact.id,
        "name": artifact.title,
        "type": artifact.type,
        "status": artifact.status,
        "contentHash": artifact.content_hash,
        "capturedAt": artifact.captured_at,
        "sessionId": artifact.provenance.conversation or NO_SESSION,
    }


def listing(hits: Sequence[Artifact]) -> list[Result]:
    """The longest texts are cut, and say so, when all would not fit a host's limit on a result."""
    texts = [hit.content[:_LISTING_BYTES].encode() for hit in hits]
    room = _LISTING_BYTES - _HEADING_BYTES * len(hits)
    share = max(fair_share(map(len, texts), room), _SHORTEST_TEXT)
    return [
        {**heading(hit), "text": text[:share].decode(errors="ignore")}
        | ({"truncated": True} if len(text) > share else {})
        for hit, text in zip(hits, texts, strict=True)
    ]


def whole(artifact: Artifact) -> Result:
    origin = artifact.provenance
    optional = {
        "author": origin.author,
        "agent": origin.agent,
        "source": origin.source,
        "conversationId": origin.thread,
        "workspaceProject": origin.project,
        "agentFramework": origin.framework,
        "subAgentId": origin.sub_agent,
        "parentTaskId": origin.parent_task,
        "agentRole": origin.role,
        "toolCalls": list(origin.tool_calls),
        "filePaths": list(origin.files),
        "sharedAs": artifact.shared_as,
    }
    return {
        **heading(artifact),
        "artifactType": artifact.type,
        "text": artifact.content,
        "accessMode": artifact.sensitivity,
        "modifiedAt": artifact.modified_at,
        "wasDerivedFrom": list(artifact.derived_from),
        "ual": ual(artifact),
        **{key: value for key, value in optional.items() if value},
    }
