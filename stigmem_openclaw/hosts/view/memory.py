"""The pages for working memory: its spaces, artifacts and conversations."""

from functools import partial
from pathlib import Path
from typing import Any, cast

from flask import Blueprint, render_template, request
from werkzeug import Response

from ...errors import OpenClawInputError
from ...memory import model
from ...memory.api import Memory
from ...memory.kinds import is_rule
from ...memory.model import Artifact, ArtifactType, Status
from ...memory.sharing import check_shareable
from ..projects import Places, origin_of
from ..repository import entity_of
from . import graph
from .pages import (
    Page,
    adapter,
    ask_first,
    done,
    given,
    given_time,
    needed,
    page_of,
    paged,
    project_to_write,
    typed_text,
)

pages = Blueprint("memory", __name__, url_prefix="/memory")

_SPACES_SHOWN = 25


def space() -> Memory:
    """Open the space that the request names; else the default one, or any that holds something."""
    memory = adapter().memory
    if (name := given("space")) is None:
        names = memory.spaces()
        name = names[0] if names and model.DEFAULT_SPACE not in names else model.DEFAULT_SPACE
    return memory.space(name)


@pages.get("")
def listing() -> str:
    memory = space()
    search = partial(
        memory.search,
        given("q"),
        type=cast("ArtifactType | None", given("type")),
        status=cast("Status | None", given("status")),
        conversation=given("conversation"),
        since=given_time("since", is_end=False),
        until=given_time("until"),
    )
    return _render("artifacts.html", memory, page=paged(search), types=model.TYPES)


@pages.get("/artifact")
def artifact() -> str:
    memory = space()
    found = memory.get(needed("id"))
    # A shared artifact that this space does not hold has no place in its provenance.
    is_own = found.space == memory.name
    ancestors = memory.ancestors(found.id) if is_own else []
    children = memory.search(derived_from=found.id, include_retired=True, limit=graph.DRAWN + 1)
    return _render(
        "artifact.html",
        memory,
        artifact=found,
        is_own=is_own,
        can_promote=found.status in model.SHAREABLE and found.sensitivity != "confidential",
        can_constrain=_can_constrain(found),
        project=_project_of(memory),
        graph=graph.of_artifacts((a for a in ancestors if a.id in found.derived_from), children),
    )


@pages.get("/conversations")
def conversations() -> str:
    memory = space()
    if query := given("q"):
        return _render(
            "conversations.html", memory, page=paged(partial(memory.search_turns, query))
        )
    names = page_of(memory.conversations()[::-1])
    last_turns = {name: memory.history(name, limit=1) for name in names.entries}
    return _render("conversations.html", memory, page=names, last_turns=last_turns)


@pages.get("/conversation")
def conversation() -> str:
    """The first page has the last turns."""
    memory, name = space(), needed("name")
    newest = paged(lambda **page: memory.history(name, **page)[::-1])
    turns = Page(newest.entries[::-1], newest.number, newest.has_more)
    return _render("conversation.html", memory, name=name, page=turns)


@pages.post("/status")
def set_status() -> Response:
    memory, ids = space(), request.form.getlist("id")
    if not ids:
        raise OpenClawInputError("nothing is selected")
    status = cast("Status", needed("status"))
    changed = [memory.set_status(id_, status) for id_ in ids]
    said = f"Set the status to {changed[0].status.replace('_', ' ')}."
    if len(changed) > 1:
        return done(said, "memory.listing", space=memory.name)
    return done(said, "memory.artifact", space=memory.name, id=changed[0].id)


@pages.post("/promote")
def promote() -> Response:
    memory = space()
    found = memory.get(needed("id"))
    check_shareable(found)
    warning = "Every agent on the store can read it at once, and a node never erases it."
    ask_first("Share this with the team?", "Promote", warning, [found.title])
    memory.promote(found.id, confirm=True)
    return done("Promoted.", "memory.artifact", space=memory.name, id=found.id)


@pages.post("/constrain")
def constrain() -> Response:
    """Make a rule a constraint, and hide the rule so that no session is told it twice."""
    memory, project = space(), project_to_write(needed("project"))
    rule = memory.get(needed("id"))
    if not _can_constrain(rule):
        raise OpenClawInputError("only a rule that is not confidential can become a constraint")
    written = adapter().add_constraint(project, typed_text())
    memory.set_status(rule.id, "deprecated")
    said = f"Every agent on {written.entity} now boots with this. The rule is deprecated."
    return done(said, "facts.fact", written.warnings, id=written.fact_ids[0])


def _can_constrain(artifact: Artifact) -> bool:
    return is_rule(artifact) and artifact.sensitivity != "confidential"


def _project_of(memory: Memory) -> str:
    """Return the project of a coding agent's space. Other spaces have none.

    The origin with which a space is marked comes first: its folder may be gone, on another machine,
    or in use by another repository.
    """
    if origin := origin_of(memory):
        return entity_of(origin)
    return Places.of(memory.name, memory).entities[0] if Path(memory.name).is_absolute() else ""


def _render(template: str, memory: Memory, **shown: Any) -> str:
    """Fill a page that has the list of spaces at its side."""
    wanted = (given("find_space") or "").casefold()
    names = [name for name in memory.spaces() if wanted in name.casefold()]
    return render_template(
        template,
        space=memory.name,
        spaces=list(dict.fromkeys([*names[:_SPACES_SHOWN], memory.name])),
        more_spaces=max(len(names) - _SPACES_SHOWN, 0),
        statuses=model.STATUSES,
        **shown,
    )
