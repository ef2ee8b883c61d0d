"""Artifacts, turns and facts as documents, with their provenance as metadata."""

from collections.abc import Container, Iterable

from attrs import asdict
from langchain_core.documents import Document

from ..facts.model import Fact
from ..facts.presentation import is_shown, statement
from ..memory.model import Artifact, Turn
from .prompt import document

_ARTIFACT = (
    *("id", "title", "type", "status", "sensitivity", "captured_at", "modified_at"),
    *("derived_from", "content_hash", "shared_as", "score"),
)
_TURN = ("id", "session_id", "position", "speaker", "space", "shared_as", "score")
_FACT = (
    *("id", "cid", "entity", "relation", "source", "scope", "confidence", "attested"),
    *("valid_until", "derived_from", "contradicted", "project"),
)


def of_artifact(artifact: Artifact, *, shared: bool = False) -> Document:
    place = {"kind": "shared"} if shared else {"kind": "artifact", "space": artifact.space}
    origin = asdict(artifact.provenance)
    return document(
        artifact.content,
        {**place, "at": artifact.captured_at, **_fields(artifact, _ARTIFACT), **origin},
    )


def of_turn(turn: Turn) -> Document:
    return document(turn.text, {"kind": "turn", "at": turn.at.isoformat(), **_fields(turn, _TURN)})


def of_facts(facts: Iterable[Fact], earlier: Container[Fact]) -> list[Document]:
    """An instruction, or a value that the store withholds, gives no document."""
    return [
        document(
            "earlier, and since revised: " * (fact in earlier) + statement(fact),
            {"kind": "fact", "at": fact.timestamp, "author": fact.source, **_fields(fact, _FACT)},
        )
        for fact in filter(is_shown, facts)
    ]


def _fields(hit: object, names: Iterable[str]) -> dict[str, object]:
    return {name: getattr(hit, name) for name in names}
