"""The pages for preferences, constraints and decisions, and the forms that change them."""

import json
import re
from functools import partial
from typing import cast

from attrs import evolve
from flask import Blueprint, redirect, render_template, url_for
from werkzeug import Response

from ...errors import OpenClawInputError
from ...facts import relations
from ...facts.model import Fact, with_kind
from ...facts.personal import default_user, owner_of
from ...facts.relations import FactKind, Scope
from ...facts.revisions import project_of
from ...facts.writer import OpenClawWriteResult
from ...text import checks
from . import graph, timeline
from .pages import (
    adapter,
    done,
    given,
    given_entity,
    given_time,
    needed,
    page_of,
    paged,
    project_to_write,
    typed_text,
)
from .wording import subject_of

pages = Blueprint("facts", __name__, url_prefix="/facts")

# A line of the timeline stands for several changes at most: a handoff and its parts.
_CHANGES_A_LINE = 4
_NUMBER_OR_BOOLEAN = re.compile(r"true|false|-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?")


@pages.get("")
def listing() -> str:
    kind, as_of = cast("FactKind | None", given("kind")), given_time("as_of")
    user, project = given_entity("user"), given_entity("project")
    page = paged(partial(adapter().list_facts, kind, entity=user, project=project, as_of=as_of))
    groups: dict[str, list[Fact]] = {}
    for found in page.entries:
        owner = owner_of(found.entity, found.relation) or project_of(found) or ""
        groups.setdefault(owner, []).append(found)
    return render_template(
        "facts.html", page=page, groups=groups, as_of=as_of, person=default_user()
    )


@pages.get("/changes")
def changes() -> str:
    def read(limit: int, offset: int) -> list[timeline.Moment]:
        count = min(_CHANGES_A_LINE * (offset + limit), checks.RESULTS)
        while True:
            found = adapter().log(source=given_entity("agent"), limit=count)
            lines = timeline.moments(found)
            if len(lines) >= offset + limit or len(found) < count or count == checks.RESULTS:
                return lines[offset : offset + limit]
            count = min(_CHANGES_A_LINE * count, checks.RESULTS)

    return render_template("changes.html", page=paged(read))


@pages.get("/fact")
def fact() -> str | Response:
    lineage = adapter().lineage(needed("id"))
    shown = lineage.facts[-1]
    if shown.relation in relations.WORK:
        return redirect(url_for("work.item", entity=shown.entity))
    history = [c for c in adapter().history(shown.entity) if c.fact.triple == shown.triple]
    moments = timeline.moments(history[::-1])
    return render_template(
        "fact.html",
        fact=shown,
        moment=next((m for m in moments if m.change.fact.id == shown.id), None),
        can_change=timeline.can_change(shown),
        page=page_of(moments),
        graph=graph.of_facts(lineage),
    )


@pages.post("/add")
def add() -> Response:
    kind, text = checks.choice("kind", needed("kind"), relations.KINDS), typed_text()
    if kind == "preference":
        user = given_entity("user") or default_user()
        written = adapter().set_preference(user, needed("name"), text)
    elif kind == "constraint":
        written = adapter().add_constraint(project_to_write(needed("project")), text)
    else:
        question = with_kind("decision", needed("question"))
        project = (typed := given("project")) and project_to_write(typed)
        written = adapter().emit_decision(question, text, project=project)
    return _show(f"Added the {kind}.", written)


@pages.post("/correct")
def correct() -> Response:
    old, text = _changeable(), typed_text()
    written = _state(old, _as_type_of(old, text), in_place_of=old)
    new, is_changed = adapter().lineage(written.fact_ids[0]).facts[0], written.created
    # The old rule goes last, so that a failure in between leaves the project with one.
    if old.relation == relations.CONSTRAINT and new.value.wording != old.value.wording:
        is_changed |= adapter().retract(old.id).created
    said = "Corrected. The earlier value stays in the timeline."
    return _show(said, evolve(written, created=is_changed))


@pages.post("/restore")
def restore() -> Response:
    old = _changeable()
    newer = timeline.successor(old, adapter().history(old.entity))
    return _show("Restored.", _state(old, old.value.v, in_place_of=newer))


@pages.post("/retract")
def retract() -> Response:
    id_ = needed("id")
    said = "Retracted. You can restore it." if adapter().retract(id_).created else "It had ended."
    return done(said, "facts.fact", id=id_)


def _changeable() -> Fact:
    found = adapter().lineage(needed("id")).facts[-1]
    if not timeline.can_change(found):
        raise OpenClawInputError("only a preference, a constraint or a decision can be changed")
    return found


def _state(like: Fact, value: str | float, *, in_place_of: Fact | None) -> OpenClawWriteResult:
    """Write a fact on the same subject as another. A decision keeps its project and its grounds."""
    kind = relations.kind_of(like.relation)
    if kind == "preference":
        return adapter().set_preference(like.entity, subject_of(like), value)
    if kind == "constraint":
        return adapter().add_constraint(like.entity, str(value))
    return adapter().emit_decision(
        like.entity,
        str(value),
        cast("Scope", like.scope),
        derived_from=[ground.id for ground in adapter().lineage(like.id).rests_on],
        supersedes=[in_place_of.id] if in_place_of else [],
        project=like.project,
    )


def _as_type_of(old: Fact, text: str) -> str | float:
    """A number or a boolean stays one, if the new text spells one."""
    if old.value.type in ("number", "boolean") and _NUMBER_OR_BOOLEAN.fullmatch(text):
        return cast("float", json.loads(text))
    return text


def _show(message: str, written: OpenClawWriteResult) -> Response:
    said = message if written.created else "It says that already, so nothing changed."
    return done(said, "facts.fact", written.warnings, id=written.fact_ids[0])
