"""What a node's facts have no field for: a fact's labels, and that it was erased.

Each is a note on the fact's own entity. Labels are written before their fact, so that no reader
finds the fact without them.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from attrs import evolve

from ...facts.model import Draft, Fact, Value
from ...formats.own_relations import NOTE

LABELS = ("project", "priority", "replaced_by")


def labels_of(draft: Draft) -> dict[str, Any]:
    return {name: label for name in LABELS if (label := getattr(draft, name))}


def label_notes(drafts: Iterable[Draft]) -> list[Draft]:
    labelled = ((draft, labels_of(draft)) for draft in drafts)
    return [
        _note(d, d.source, {"of": d.content_id(), **labels}) for d, labels in labelled if labels
    ]


def erasure_notes(facts: Sequence[Fact], source: str) -> list[Draft]:
    """Return what keeps facts out of this library's views of the past, a note for each scope."""
    return [
        _note(one, source, {"erased": [fact.id for fact in facts if fact.scope == scope]})
        for scope, one in {fact.scope: fact for fact in facts}.items()
    ]


def annotated(facts: Iterable[Fact], notes: Iterable[Fact]) -> list[Fact]:
    """Give facts their labels, and leave out the erased. Only a fact's own source can label it."""
    labels: dict[tuple[str, str | None], dict[str, Any]] = {}
    erased: set[str] = set()
    for note in notes:
        match said_in(note) if note.relation == NOTE else None:
            case {"erased": list(ids)}:
                erased.update(map(str, ids))
            case {"of": str(cid), **rest}:
                given = {name: rest[name] for name in LABELS if isinstance(rest.get(name), str)}
                labels[note.source, cid] = given
    return [
        evolve(fact, **labels[fact.source, fact.cid]) if (fact.source, fact.cid) in labels else fact
        for fact in facts
        if fact.id not in erased
    ]


def said_in(fact: Fact) -> Any:
    """Return the JSON in a fact's value, or None if it has none."""
    try:
        return json.loads(str(fact.value))
    except (RecursionError, ValueError):
        return None


def _note(about: Draft, source: str, said: object) -> Draft:
    value = Value("text", json.dumps(said))
    return Draft(entity=about.entity, relation=NOTE, value=value, source=source, scope=about.scope)
