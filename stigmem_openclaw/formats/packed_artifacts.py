"""A promoted artifact as facts.

A node caps each value and rewrites text, so the content travels as base64 in parts. The head, which
is written last, describes it, and facts that list its words make it searchable.
"""

import base64
import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from ..facts import relations
from ..facts.model import Draft, Fact, Value
from ..memory.model import ARTIFACT_PREFIX, Artifact, Provenance, artifact_id, titled_text
from ..text.terms import words
from .own_relations import ARTIFACT, ARTIFACT_PART, ARTIFACT_WORDS

SCOPE = "team"
_WORDS_ENTITY = relations.OWN + "words:"
_PART_BYTES = 180_000
_WORDS_LENGTH = 40_000
# Below the floor of the node's recall, where base64 would match any short substring.
_PART_CONFIDENCE = 0.05
_LABELS = ("title", "type", "status", "sensitivity", "captured_at", "modified_at")
_CREDITS = ("agent", "author", "project")


def pack(artifact: Artifact, source: str) -> tuple[Draft, list[Draft]]:
    """Return an artifact's head and its other facts."""
    draft = partial(Draft, source=source, scope=SCOPE)
    content, id_ = artifact.content.encode(), artifact.id
    chunks = [content[at : at + _PART_BYTES] for at in range(0, len(content), _PART_BYTES)]
    parts = [
        draft(
            entity=id_,
            relation=f"{ARTIFACT_PART}{number}",
            value=_in_base64(chunk),
            confidence=_PART_CONFIDENCE,
        )
        for number, chunk in enumerate(chunks)
    ]
    listings = [
        draft(entity=entity, relation=ARTIFACT_WORDS, value=Value("text", text))
        for entity, text in _listing(artifact).items()
    ]
    labels = {name: getattr(artifact, name) for name in _LABELS}
    labels |= {name: getattr(artifact.provenance, name) for name in _CREDITS}
    head = draft(entity=id_, relation=ARTIFACT, value=_in_base64(json.dumps(labels).encode()))
    return head, parts + listings


def unpack(id_: str, held: Sequence[Fact]) -> Artifact | None:
    """Return the artifact that the current facts on its entity make up, if they do.

    Any key can write there, so a copy counts only if its content hashes to its id.
    """
    for head in reversed([fact for fact in held if fact.relation == ARTIFACT]):
        parts = {
            fact.relation: fact.value.v
            for fact in held
            if fact.source == head.source and fact.relation.startswith(ARTIFACT_PART)
        }
        try:
            labels = json.loads(base64.b64decode(head.value.v))
            chunks = (parts[f"{ARTIFACT_PART}{number}"] for number in range(len(parts)))
            content = b"".join(map(base64.b64decode, chunks)).decode()
            credits: dict[str, Any] = {
                name: labels[name] and str(labels[name]) for name in _CREDITS
            }
            stated: dict[str, Any] = {name: str(labels[name]) for name in _LABELS}
        except (KeyError, TypeError, ValueError):
            continue
        if artifact_id(content) == id_:
            origin = Provenance(**credits)
            return Artifact(id=id_, content=content, provenance=origin, shared_as=id_, **stated)
    return None


def listed_artifact(words_entity: str) -> str:
    """Return the id of the artifact whose words are listed on this entity."""
    return ARTIFACT_PREFIX + words_entity.removeprefix(_WORDS_ENTITY)[:16]


def _listing(artifact: Artifact) -> dict[str, str]:
    listed = " ".join(dict.fromkeys(words(titled_text(artifact))))
    start = f"{_WORDS_ENTITY}{artifact.id.removeprefix(ARTIFACT_PREFIX)}"
    places = range(0, len(listed), _WORDS_LENGTH)
    return {f"{start}:{at}": listed[at : at + _WORDS_LENGTH + 100] for at in places}


def _in_base64(data: bytes) -> Value:
    return Value("text", base64.b64encode(data).decode())
