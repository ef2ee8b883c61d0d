"""The status and title of an artifact that is given none."""

import re

from .model import Artifact

_SOURCED = re.compile(r"https?://\S|\[source\]", re.IGNORECASE)
_PROPOSAL = re.compile(r"\[(?:plan|spec|design|proposal)\]", re.IGNORECASE)
_SHORT = 300
_TITLE = 80


def first_status(type: str, content: str) -> str:
    sourced = _SOURCED.search(content) is not None
    if type == "raw_capture":
        return "draft"
    if type in ("summary", "knowledge_synthesis"):
        return "needs_sources"
    if type in ("code_analysis", "competitive_analysis") and not sourced:
        return "needs_sources"
    if type in ("plan", "design_note") or _PROPOSAL.search(content):
        return "review_needed"
    if not sourced and (type in ("vulnerability_finding", "audit_note") or len(content) > _SHORT):
        return "needs_sources"
    return "draft"


def title_of(content: str) -> str:
    return excerpt(content.lstrip(" \t\r\n#").partition("\n")[0], _TITLE) or "Untitled"


def heading_of(artifact: Artifact) -> str:
    """Return as much of a title as does not repeat the text, such as a heading or a label."""
    return artifact.title.removesuffix(title_of(artifact.content)).removesuffix(": ")


def headed_text(artifact: Artifact) -> str:
    heading = heading_of(artifact)
    return f"{heading}: {artifact.content}" if heading else artifact.content


def excerpt(text: str, length: int) -> str:
    """Return the start of `text` on one line, cut between words where it has them."""
    line = " ".join(text[: 8 * length].split())
    if len(line) <= length:
        return line
    return (line[:length].rpartition(" ")[0] or line[: length - 1]) + "…"
