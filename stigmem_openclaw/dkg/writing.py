"""Artifacts and turns as triples."""

import json
from collections.abc import Iterable, Iterator, Mapping

from attrs import evolve

from .. import clock
from ..memory.model import Artifact, Provenance, StatusChange, Turn
from . import rdf
from . import vocabulary as v
from .errors import DkgRefusedError
from .rdf import Triple
from .vocabulary import DKG, OWN, SCHEMA, TURN_SCHEMA, WM

_MARKUP_BYTES = 300


def working_copy(item: Artifact | Turn, graph: str, asset: str) -> list[Triple]:
    """Say all that is needed to restore the item."""
    place = {
        f"{DKG}contextGraph": graph,
        f"{DKG}assertionName": asset,
        f"{DKG}memoryLayer": "working-memory",
        f"{OWN}space": item.space,
        f"{OWN}sharedAs": item.shared_as,
    }
    if isinstance(item, Turn):
        return [*_turn(item), *_conversation(item), *_texts(item.id, place)]
    return [*_artifact(item), *_agent(item.provenance), *_texts(item.id, place)]


def shared_copy(item: Artifact | Turn, graph: str) -> list[Triple]:
    """Leave out the space, conversations, tool calls, files, parents and earlier statuses.

    The agent is named but not described, because the first peer to share a subject owns it.
    """
    place = {f"{DKG}contextGraph": graph, f"{DKG}memoryLayer": "shared-working-memory"}
    if isinstance(item, Turn):
        return [*_turn(item), *_texts(item.id, place)]
    origin = item.provenance
    public = evolve(
        item,
        provenance=Provenance(
            source=origin.source, agent=origin.agent, author=origin.author, project=origin.project
        ),
        derived_from=(),
        quotes=(),
        conversations=(),
        daily_notes=(),
        status_history=(StatusChange(item.modified_at, item.status),),
    )
    return [*_artifact(public), *_texts(item.id, place)]


def batches(triples: list[Triple], limit: int) -> list[list[Triple]]:
    """Divide triples by size and keep each subject whole.

    The first subject comes last, so a reader finds an item only when the rest of it is there.
    """
    subjects: dict[str, list[Triple]] = {}
    for triple in triples:
        subjects.setdefault(triple.subject, []).append(triple)
    found: list[list[Triple]] = [[]]
    room = limit
    for group in subjects.values():
        size = sum(len("".join(triple).encode()) + _MARKUP_BYTES for triple in group)
        if size > room and found[-1]:
            found.append([])
            room = limit
        found[-1] += group
        room -= size
    return found[::-1]


def _artifact(item: Artifact) -> Iterator[Triple]:
    id_, origin = _subject(item), item.provenance
    yield Triple(id_, v.TYPE, v.ARTIFACT)
    yield Triple(id_, f"{WM}provenance", f"{id_}/provenance")
    yield Triple(id_, f"{SCHEMA}author", rdf.urn("author", origin.author or v.UNKNOWN))
    yield Triple(id_, f"{WM}agent", rdf.urn("agent", origin.agent or v.UNKNOWN))
    for parent in item.derived_from:
        yield Triple(id_, v.DERIVED_FROM, parent if rdf.is_iri(parent) else rdf.literal(parent))
    yield from _each(id_, f"{OWN}quotes", item.quotes)
    yield from _each(id_, f"{OWN}dailyNote", item.daily_notes)
    yield from _each(id_, f"{OWN}conversation", item.conversations)
    yield from _each(id_, f"{OWN}statusChange", map(" ".join, item.status_history))
    yield from _provenance(item)
    labels = {
        f"{WM}artifactType": item.type,
        f"{WM}status": item.status,
        f"{WM}contentHash": item.content_hash,
        f"{SCHEMA}accessMode": item.sensitivity,
        f"{SCHEMA}name": item.title,
        f"{SCHEMA}text": item.content,
    }
    yield from _texts(id_, labels)


def _provenance(item: Artifact) -> Iterator[Triple]:
    record, origin = f"{item.id}/provenance", item.provenance
    details = {predicate: getattr(origin, name) for name, predicate in v.DETAILS.items()}
    details |= {
        f"{WM}sessionId": origin.conversation or v.UNKNOWN,
        f"{SCHEMA}dateCreated": _time(item.captured_at),
        f"{WM}capturedAt": _time(item.captured_at),
        f"{WM}modifiedAt": _time(item.modified_at),
    }
    yield Triple(record, v.TYPE, f"{WM}ProvenanceRecord")
    for name, predicate in v.LISTS.items():
        values = list(getattr(origin, name))
        yield from _each(record, predicate, values)
        if values != sorted(set(values)):
            details[f"{OWN}{v.local_name(predicate)}Order"] = json.dumps(values)
    yield from _texts(record, details)


def _agent(origin: Provenance) -> Iterator[Triple]:
    agent = rdf.urn("agent", origin.agent or v.UNKNOWN)
    yield Triple(agent, v.TYPE, f"{WM}Agent")
    yield from _texts(agent, {f"{WM}framework": origin.framework})


def _turn(turn: Turn) -> Iterator[Triple]:
    id_ = _subject(turn)
    yield Triple(id_, v.TYPE, v.TURN)
    yield Triple(id_, f"{TURN_SCHEMA}dateCreated", rdf.literal(clock.stamp(turn.at), v.DATE_TIME))
    said = {
        f"{TURN_SCHEMA}description": turn.text,
        f"{OWN}speaker": turn.speaker,
        f"{OWN}at": turn.at.isoformat(),
    }
    yield from _texts(id_, said)


def _conversation(turn: Turn) -> Iterator[Triple]:
    session = rdf.urn("session", turn.session_id)
    yield Triple(turn.id, f"{TURN_SCHEMA}isPartOf", session)
    yield Triple(session, f"{TURN_SCHEMA}hasPart", turn.id)
    data = None if turn.data is None else json.dumps(turn.data, ensure_ascii=False)
    yield from _texts(turn.id, {f"{OWN}position": str(turn.position), f"{OWN}data": data})


def _subject(item: Artifact | Turn) -> str:
    """A node pastes subjects into N-Quads unchecked, and an imported item can have any id."""
    if not rdf.is_iri(item.id):
        raise DkgRefusedError(f"the id {item.id!r} is not an IRI", code="BAD_ID")
    return item.id


def _texts(subject: str, texts: Mapping[str, str | None]) -> Iterator[Triple]:
    for predicate, text in texts.items():
        if text is None:
            continue
        first, *rest = rdf.split(text)
        yield Triple(subject, predicate, first)
        if rest:
            yield Triple(subject, v.part_count(predicate), rdf.literal(str(1 + len(rest))))
        for number, term in enumerate(rest, 1):
            yield Triple(v.part(subject, predicate, number), f"{OWN}part", term)


def _each(subject: str, predicate: str, texts: Iterable[str]) -> list[Triple]:
    return [Triple(subject, predicate, rdf.literal(text)) for text in dict.fromkeys(texts)]


def _time(stamp: str) -> str:
    return stamp.replace("+00:00", "Z")
