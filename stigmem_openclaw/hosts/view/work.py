"""The pages for work: the board, the list of one state, one item, and what the person can do."""

from functools import partial
from typing import NamedTuple, cast

from flask import Blueprint, render_template
from werkzeug import Response

from ...errors import OpenClawInputError, OpenClawNotFoundError
from ...facts import relations
from ...facts.context import Work
from ...facts.jobs import MOVES, State
from ...facts.personal import default_user, own_entity
from . import graph
from .pages import adapter, ask_first, done, given, needed, paged, typed_text, viewer

pages = Blueprint("work", __name__)

_COLUMNS: dict[str, tuple[State, ...]] = {
    "Waiting": ("waiting",),
    "Claimed": ("claimed",),
    "Done": ("done",),
    "Stopped": ("failed", "expired", "cancelled"),
}
_CARDS, _QUESTIONS, _READ_FROM_A_NODE = 8, 20, 1_000
# Seconds between updates. A node's key gets 5,000 reads an hour by default.
_UPDATE_EVERY, _UPDATE_A_NODE_EVERY = 2, 60


class Column(NamedTuple):
    """The newest items of some states, and those of the states that have more."""

    title: str
    cards: list[Work]
    states_with_more: list[State]


@pages.get("/")
def board() -> str:
    person = own_entity(default_user())
    own = adapter().list_work("waiting", to=person, limit=_QUESTIONS + 1)
    by_state = _newest_by_state(_CARDS + 1 + len(own))
    others = [w for w in by_state["waiting"] if w.to != person and w.to.startswith("user:")]
    questions = sorted(
        [*own[:_QUESTIONS], *others],
        key=lambda work: (
            work.to != person,
            relations.PRIORITIES.index(work.priority),
            work.sent_at,
        ),
    )
    columns = []
    for title, states in _COLUMNS.items():
        found = [work for state in states for work in by_state[state] if work not in questions]
        found.sort(key=lambda work: work.sent_at, reverse=True)
        more = [state for state in states if any(work.state == state for work in found[_CARDS:])]
        columns.append(Column(title, found[:_CARDS], more))
    return render_template(
        "board.html",
        person=person,
        questions=questions,
        has_more_questions=len(own) > _QUESTIONS,
        columns=columns,
        seconds=_UPDATE_A_NODE_EVERY if viewer().is_on_node else _UPDATE_EVERY,
    )


@pages.get("/work")
def listing() -> str:
    state = cast("State | None", given("state"))
    page = paged(partial(adapter().list_work, state, to=given("to")))
    return render_template("work_list.html", page=page, states=MOVES)


@pages.get("/work/item")
def item() -> str:
    work = _named()
    lineage = adapter().lineage(work.entity)
    next_steps = (f for f in lineage.facts if f.relation == relations.CONTINUATION)
    return render_template(
        "work_item.html", work=work, next_step=next(next_steps, None), graph=graph.of_facts(lineage)
    )


@pages.post("/work/answer")
def answer() -> Response:
    work = _named()
    end = adapter().fail if given("decline") else adapter().complete
    written = end(work.entity, text := typed_text(), user=work.to)
    if not written.created and (first := _named().result) != text:
        raise OpenClawInputError(f"it has an answer already, which stands: {first or '(no text)'}")
    said = f"Answered. {work.sender} sees it at its next boot."
    return done(said, "work.board", written.warnings)


@pages.post("/work/release")
def release() -> Response:
    work = _named()
    warning = "Its worker loses the claim, and can no longer deliver a result with it."
    ask_first("Release this item?", "Release the item", warning, [work.summary])
    adapter().release(work.entity, force=True)
    return done(f"Released {work.entity}. Another worker can claim it.", "work.board")


@pages.post("/work/cancel")
def cancel() -> Response:
    work = _named()
    warning = f"It ends for good, even if a worker holds it, and {work.sender} is told."
    ask_first("Cancel this item?", "Cancel the item", warning, [work.summary])
    adapter().cancel(work.entity, force=True)
    return done(f"Cancelled {work.entity}.", "work.board")


def _named() -> Work:
    entity = needed("entity")
    for work in adapter().list_work(entity=entity):
        return work
    raise OpenClawNotFoundError(f"there is no handoff or escalation named {entity!r}")


def _newest_by_state(limit: int) -> dict[State, list[Work]]:
    if not viewer().is_on_node:
        return {state: adapter().list_work(state, limit=limit) for state in MOVES}
    # A node cannot filter by state, so each call would read all the same rows.
    found = adapter().list_work(limit=_READ_FROM_A_NODE)
    return {state: [work for work in found if work.state == state][:limit] for state in MOVES}
