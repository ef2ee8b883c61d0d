"""Triples as artifacts and turns, whether this library, an existing tool or a peer wrote them.

Writes only add, so any predicate can have several values. What cannot be read is a `ValueError`.
"""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from .. import clock
from ..memory import model
from ..memory.classify import title_of
from ..memory.model import Artifact, Provenance, StatusChange, Turn
from . import rdf
from . import vocabulary as v
from .rdf import Triple
from .vocabulary import OWN, SCHEMA, TURN_SCHEMA, WM

_NO_TIME = clock.stamp("1970-01-01")
_ROLES = {"**Human:** ": "human", "**AI:** ": "ai", "**System:** ": "system", "**Tool:** ": "tool"}
_OPENCLAW_RANKS = ("draft", "review_needed", "needs_sources", *model.STATUSES[3:])


class Statements:
    """Triples by subject and predicate."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        self._terms: dict[tuple[str, str], set[str]] = {}
        for subject, predicate, term in triples:
            self._terms.setdefault((subject, predicate), set()).add(term)

    def subjects(self, kind: str) -> list[str]:
        typed = self._terms.items()
        return sorted(s for (s, p), kinds in typed if p == v.TYPE and kind in kinds)

    def all(self, subject: str, predicate: str) -> tuple[str, ...]:
        return tuple(sorted(set(map(rdf.value, self._terms.get((subject, predicate), ())))))

    def texts(self, subject: str, predicate: str) -> list[str]:
        """Return each value, followed by its later parts if it was split."""
        count = int(min(self.all(subject, v.part_count(predicate)), default=1))
        rest = []
        for number in range(1, count):
            if not (found := self.all(v.part(subject, predicate, number), f"{OWN}part")):
                raise ValueError("a part of its text is missing")
            rest.append(found[0])
        return [first + "".join(rest) for first in self.all(subject, predicate)]

    def one(self, subject: str, predicate: str) -> str | None:
        return next(iter(self.texts(subject, predicate)), None)

    def among(self, subject: str, predicate: str, allowed: Collection[str]) -> list[str]:
        """Return the values that are allowed, in the order of `allowed`."""
        found = self.all(subject, predicate)
        return [word for word in allowed if word in found]


def artifact(said: Statements, id_: str) -> Artifact:
    texts = said.texts(id_, f"{SCHEMA}text")
    if not texts:
        raise ValueError("it has no text")
    content = max(texts, key=lambda text: model.artifact_id(text) == id_)
    record = f"{id_}/provenance"
    origin = _provenance(said, id_, record)
    times = _times(said, (id_, record))
    history = _history(said, id_)
    status = _status(said, id_, history, origin)
    levels = said.among(id_, f"{SCHEMA}accessMode", model.SENSITIVITIES) or ["internal"]
    conversations = {*said.all(id_, f"{OWN}conversation"), origin.conversation}
    return Artifact(
        id=id_,
        content=content,
        title=said.one(id_, f"{SCHEMA}name") or title_of(content),
        type=(said.among(id_, f"{WM}artifactType", model.TYPES) or ["other"])[0],
        status=status,
        sensitivity=model.most_sensitive(*levels),
        captured_at=times[0],
        modified_at=times[-1],
        space=said.one(id_, f"{OWN}space") or model.DEFAULT_SPACE,
        provenance=origin,
        derived_from=said.all(id_, v.DERIVED_FROM),
        quotes=said.all(id_, f"{OWN}quotes"),
        daily_notes=said.all(id_, f"{OWN}dailyNote"),
        conversations=tuple(sorted(filter(None, conversations))),
        status_history=history or (StatusChange(times[-1], status),),
        shared_as=said.one(id_, f"{OWN}sharedAs"),
    )


def turn(said: Statements, id_: str, whole_text: str | None = None) -> Turn:
    """A turn that the node wrote has its role as a prefix, and its session's name unencoded."""
    text = whole_text or said.one(id_, f"{TURN_SCHEMA}description")
    if text is None:
        raise ValueError("it has no text")
    session = (said.one(id_, f"{TURN_SCHEMA}isPartOf") or v.UNKNOWN).removeprefix("urn:session:")
    if speaker := said.one(id_, f"{OWN}speaker"):
        session = unquote(session)
    else:
        prefix = next(filter(text.startswith, _ROLES), "")
        speaker, text = _ROLES.get(prefix, "ai"), text.removeprefix(prefix)
    at = said.one(id_, f"{OWN}at") or said.one(id_, f"{TURN_SCHEMA}dateCreated") or _NO_TIME
    return Turn(
        id=id_,
        session_id=session,
        position=int(said.one(id_, f"{OWN}position") or -1),
        speaker=speaker,
        text=text,
        at=clock.aware(at),
        space=said.one(id_, f"{OWN}space") or model.DEFAULT_SPACE,
        data=_json(said.one(id_, f"{OWN}data"), dict),
        shared_as=said.one(id_, f"{OWN}sharedAs"),
    )


def _provenance(said: Statements, id_: str, record: str) -> Provenance:
    found: dict[str, Any] = {name: said.one(record, key) for name, key in v.DETAILS.items()}
    for name, predicate in v.LISTS.items():
        ordered = _json(said.one(record, f"{OWN}{v.local_name(predicate)}Order"), list)
        found[name] = tuple(map(str, ordered or said.all(record, predicate)))
    agent = said.one(id_, f"{WM}agent") or ""
    found["framework"] = found["framework"] or said.one(agent, f"{WM}framework")
    found["source"] = found["source"] if found["source"] in model.SOURCES else "api"
    really_named = v.UNKNOWN in said.all(id_, f"{OWN}conversation")
    if found["conversation"] == v.UNKNOWN and not really_named:
        found["conversation"] = None
    author = said.one(id_, f"{SCHEMA}author") or ""
    return Provenance(**found, agent=_name(agent, "agent"), author=_name(author, "author"))


def _name(iri: str, kind: str) -> str | None:
    name = unquote(iri.removeprefix(f"urn:{kind}:"))
    return None if name in ("", v.UNKNOWN) else name


def _times(said: Statements, subjects: Iterable[str]) -> list[str]:
    found = []
    for subject in subjects:
        for predicate in (f"{WM}capturedAt", f"{SCHEMA}dateCreated", f"{WM}modifiedAt"):
            with suppress(ValueError):
                found += [clock.stamp(time) for time in said.all(subject, predicate)]
    return sorted(found) or [_NO_TIME]


def _history(said: Statements, id_: str) -> tuple[StatusChange, ...]:
    changes = (change.partition(" ") for change in said.all(id_, f"{OWN}statusChange"))
    return tuple(
        StatusChange(clock.stamp(at), status)
        for at, _, status in changes
        if status in model.STATUSES
    )


def _status(
    said: Statements, id_: str, history: tuple[StatusChange, ...], origin: Provenance
) -> str:
    """The existing tools do not date a status, and take the highest of several."""
    ranks = _OPENCLAW_RANKS if origin.framework == "openclaw" else model.STATUSES
    stated = said.among(id_, f"{WM}status", ranks) or ["draft"]
    return history[-1].status if history and len(stated) > 1 else stated[-1]


def _json(text: str | None, kind: type) -> Any:
    try:
        found = None if text is None else json.loads(text)
    except RecursionError:
        raise ValueError("its data is nested too deeply") from None
    if not isinstance(found, kind | None):
        raise ValueError("its data has the wrong shape")
    return found
