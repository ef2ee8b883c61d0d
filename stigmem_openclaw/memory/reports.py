"""Artifacts and turns presented to a reader: a synthesis, a ClaimReview, a block for a prompt."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..text import checks
from ..text.summary import Item, summarize
from .classify import excerpt
from .model import Artifact, ConversationSummary, Turn

_RATINGS = {"ready_to_share": 5, "validated": 4, "review_needed": 3, "needs_sources": 2}


def conversation_summary(conversation: str, parts: list[Artifact]) -> ConversationSummary:
    types, statuses = Counter(p.type for p in parts), Counter(p.status for p in parts)
    return ConversationSummary(conversation, parts, dict(types), dict(statuses))


def synthesis(title: str, parts: Sequence[Artifact]) -> str:
    """List every part, with as much of its text as the size of an artifact leaves room for."""
    for length in (300, 80, 0):
        lines = [f"# {title}", "", f"{len(parts)} artifact(s), oldest first.", ""]
        for part in parts:
            lines.append(f"- **{excerpt(part.title, 120)}** ({part.type}, {part.status}) {part.id}")
            lines += [f"  {excerpt(part.content, length)}"] if length else []
        text = "\n".join(lines)
        if len(text.encode()) <= checks.CONTENT_BYTES:
            break
    return text


def claim_review(artifact: Artifact) -> dict[str, Any]:
    return {
        "@context": "https://schema.org/",
        "@type": "ClaimReview",
        "name": artifact.title,
        "reviewBody": artifact.content,
        "reviewRating": {"ratingValue": _RATINGS.get(artifact.status, 1)},
        "url": artifact.id,
        "datePublished": artifact.captured_at,
    }


def prompt_block(hits: Sequence[Artifact | Turn], token_budget: int) -> str:
    items = [Item("Best matches first", _lines(hit)) for hit in hits]
    return summarize("Working memory", items, [], token_budget)[0]


def _lines(hit: Artifact | Turn) -> list[str]:
    if isinstance(hit, Turn):
        return [f"{hit.at:%Y-%m-%d %H:%M} **{hit.speaker}**: {hit.text}"]
    day = hit.captured_at.partition("T")[0]
    return [f"{day} **{hit.title}** ({hit.type}, {hit.status}) `{hit.id}`", hit.content]
