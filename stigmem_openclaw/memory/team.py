"""Promoted artifacts in a fact store's team scope.

A node caps each value and rewrites text, so the content travels as base64 in parts. The head, which
is written last, describes it, and facts that list its words make it searchable.
"""

import base64
import json
from typing import Any

from attrs import evolve

from .. import clock
from ..facts import relations
from ..facts.current import current
from ..facts.marks import repeated
from ..facts.model import Fact, Value
from ..facts.store import Query
from ..facts.writer import Writer
from ..text.ranking import rank
from ..text.terms import words
from .model import ARTIFACT_PREFIX, Artifact, Provenance, artifact_id

SCOPE = "team"
_WORDS_ENTITY = relations.OWN + "words:"
_PART_BYTES = 180_000
_WORDS_LENGTH = 40_000
# Below the floor of the node's recall, where base64 would match any short substring.
_PART_CONFIDENCE = 0.05
_LABELS = ("title", "type", "status", "sensitivity", "captured_at", "modified_at")
_CREDITS = ("agent", "author", "project")


def share(writer: Writer, artifact: Artifact) -> str:
    """Conversation ids, tool calls, file names and parents stay private."""
    content, id_ = artifact.content.encode(), artifact.id
    chunks = [content[at : at + _PART_BYTES] for at in range(0, len(content), _PART_BYTES)]
    listing = " ".join(dict.fromkeys(words(text_of(artifact))))
    drafts = [
        evolve(
            writer.draft(id_, f"{relations.ARTIFACT_PART}{number}", _packed(chunk)),
            confidence=_PART_CONFIDENCE,
        )
        for number, chunk in enumerate(chunks)
    ] + [
        writer.draft(
            f"{_WORDS_ENTITY}{id_.removeprefix(ARTIFACT_PREFIX)}:{at}",
            relations.ARTIFACT_WORDS,
            Value("text", listing[at : at + _WORDS_LENGTH + 100]),
        )
        for at in range(0, len(listing), _WORDS_LENGTH)
    ]
    labels = {name: getattr(artifact, name) for name in _LABELS}
    labels |= {name: getattr(artifact.provenance, name) for name in _CREDITS}
    head = writer.draft(id_, relations.ARTIFACT, _packed(json.dumps(labels).encode()))
    with writer.writing(id_, relations.ARTIFACT):
        history = writer.store.read(writer.session, [Query(*head.triple)]).facts
        writer.store.append(writer.session, drafts)
        if [fact.value for fact in current(history, clock.stamp())[-1:]] != [head.value]:
            writer.store.append(writer.session, [repeated(head, history) if history else head])
    return id_


def load(writer: Writer, ids: list[str]) -> list[Artifact]:
    reading = writer.store.read(writer.session, [Query(id_, scope=SCOPE) for id_ in ids])
    held = current(reading.facts, clock.stamp())
    found = (_assemble(id_, [fact for fact in held if fact.entity == id_]) for id_ in ids)
    return [artifact for artifact in found if artifact]


def search(writer: Writer, query: str, limit: int) -> list[Artifact]:
    reading = writer.store.search(writer.session, query, SCOPE, limit, relations.ARTIFACT_WORDS)
    listings = rank(query, reversed(current(reading.facts, clock.stamp())), lambda f: str(f.value))
    digests = (fact.entity.removeprefix(_WORDS_ENTITY)[:16] for _, fact in listings)
    ids = [ARTIFACT_PREFIX + digest for digest in dict.fromkeys(digests)]
    found: list[Artifact] = []
    while ids and len(found) < limit:
        found, ids = found + load(writer, ids[:limit]), ids[limit:]
    return found


def text_of(artifact: Artifact) -> str:
    return f"{artifact.title} {artifact.content}"


def _packed(data: bytes) -> Value:
    return Value("text", base64.b64encode(data).decode())


def _assemble(id_: str, facts: list[Fact]) -> Artifact | None:
    """Any key can write here, so a copy counts only if its content hashes to its id."""
    for head in reversed([fact for fact in facts if fact.relation == relations.ARTIFACT]):
        parts = {
            fact.relation: fact.value.v
            for fact in facts
            if fact.source == head.source and fact.relation.startswith(relations.ARTIFACT_PART)
        }
        try:
            labels = json.loads(base64.b64decode(head.value.v))
            chunks = (parts[f"{relations.ARTIFACT_PART}{number}"] for number in range(len(parts)))
            content = b"".join(map(base64.b64decode, chunks)).decode()
            credits: dict[str, Any] = {
                name: labels[name] and str(labels[name]) for name in _CREDITS
            }
            stated: dict[str, Any] = {name: str(labels[name]) for name in _LABELS}
        except (KeyError, TypeError, ValueError):
            continue
        if artifact_id(content) == id_:
            return Artifact(
                id=id_,
                content=content,
                provenance=Provenance(**credits),
                shared_as=id_,
                **stated,
            )
    return None
