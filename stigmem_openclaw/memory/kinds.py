"""Telling a user's rule, a note and a host's copy of an answer from what somebody chose to keep.

All of it follows from an artifact's own fields, so it holds for what an older format stored, and
after an export or a pull.
"""

from itertools import pairwise
from typing import Literal

from .classify import title_of
from .model import RETIRED, SHAREABLE, TEAM_SPACE, Artifact, is_ingested

NOTE_TYPE = "implementation_log"
RULE_TYPE, RULE_LABEL, RULE_AUTHOR = "other", "Rule", "user"
# The labels of the notes that still matter in a later session. The rest report routine work.
LESSONS = ("Decision", "Root cause", "Pitfall", "Correction")

# The groups from which the start of a session is filled.
Group = Literal["rule", "lesson", "saved"]


def labelled_title(label: str, text: str) -> str:
    """Return the title of a note or a rule."""
    return f"{label}: {title_of(text)}"


def label_of(artifact: Artifact) -> str | None:
    """Return a note's label, such as "Decision", or None if the artifact is no note."""
    label = artifact.title.partition(": ")[0]
    is_note = artifact.type == NOTE_TYPE and _has_label(artifact, label)
    return label if is_note else None


def is_rule(artifact: Artifact) -> bool:
    """Whether a host kept it from a user's prompt. No tool lets a model name the author."""
    origin = artifact.provenance
    marks = artifact.type, origin.source, origin.author
    return marks == (RULE_TYPE, "chat", RULE_AUTHOR) and _has_label(artifact, RULE_LABEL)


def is_automatic(artifact: Artifact) -> bool:
    """Whether a host captured it unasked, and nobody has saved, validated or shared it since."""
    origin = artifact.provenance
    if origin.source != "chat" or origin.thread or origin.files or _was_chosen(artifact):
        return False
    if artifact.type == "chat":
        return artifact.title == title_of(artifact.content) and not origin.tool_calls
    return is_rule(artifact) or label_of(artifact) is not None


def group_of(artifact: Artifact) -> Group | None:
    """Return where an artifact may be shown when a session starts; None if it takes a search."""
    is_hidden = artifact.status in RETIRED or artifact.sensitivity == "confidential"
    if is_hidden or artifact.space == TEAM_SPACE:
        return None
    if is_rule(artifact):
        return "rule"
    if _was_chosen(artifact):
        return "saved"
    if label := label_of(artifact):
        return "lesson" if label in LESSONS else None
    # Files are brought in by the thousand lines, and a host has often read them itself.
    return None if artifact.type == "chat" or is_ingested(artifact) else "saved"


def _has_label(artifact: Artifact, label: str) -> bool:
    return artifact.title == labelled_title(label, artifact.content)


def _was_chosen(artifact: Artifact) -> bool:
    """Saving a host's capture on purpose enters its status in its history a second time."""
    statuses = [change.status for change in artifact.status_history]
    return (
        artifact.shared_as is not None
        or any(status in SHAREABLE for status in (artifact.status, *statuses))
        or any(first == second for first, second in pairwise(statuses))
    )
