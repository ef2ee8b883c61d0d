"""Erasing for good: something shared, items of working memory, or a conversation's turns."""

from collections.abc import Iterator
from contextlib import suppress

from flask import Blueprint, request
from werkzeug import Response

from ...errors import OpenClawInputError, OpenClawNotFoundError
from ...forgotten import Forgotten
from ...memory.api import Memory
from .memory import space
from .pages import adapter, ask_first, done, given, needed, viewer

pages = Blueprint("erasing", __name__)

_NEXT_PAGES = {"work": "work.board", "memory": "memory.listing"}


@pages.post("/erase")
def erase() -> Response:
    target = needed("target")
    if not given("confirmed"):
        trial = adapter().erase(target, dry_run=True)
        warning = (
            "A node cannot erase. This retracts it, and hides it from this library's history."
            if viewer().is_on_node
            else f"This removes {_counted(len(trial.erased), 'record')} for every agent, from the "
            "history too."
        )
        ask_first("Erase this?", "Erase", warning, [given("label") or target, *_copies(trial)])
    forgotten = adapter().erase(target)
    said = (
        f"Erased {_counted(len(forgotten.erased), 'record')}." if forgotten.erased else "Retracted."
    )
    next_page = _NEXT_PAGES.get(given("section") or "", "facts.listing")
    return done(said, next_page, _copies(forgotten), space=given("space"))


@pages.post("/memory/forget")
def forget() -> Response:
    memory, ids = space(), list(dict.fromkeys(request.form.getlist("id")))
    conversation = given("conversation")
    if not ids:
        raise OpenClawInputError("nothing is selected")
    ask_first(
        f"Forget {_counted(len(ids), 'item')}?",
        "Forget",
        "Notes and syntheses that quote the text go too. A shared copy stays.",
        _titles(memory, ids, conversation),
    )
    forgotten = Forgotten()
    for id_ in ids:
        # It may have gone with an earlier one, which it quoted.
        with suppress(OpenClawNotFoundError):
            forgotten += memory.forget(id_)
    said = f"Forgot {_counted(len(forgotten.erased), 'item')}."
    stayed = [line for line in _copies(forgotten) if not _names_erased(line, forgotten)]
    next_page = "memory.conversation" if conversation else "memory.listing"
    return done(said, next_page, stayed, space=memory.name, name=conversation)


@pages.post("/memory/forget-conversation")
def forget_conversation() -> Response:
    memory, name = space(), needed("name")
    warning = "Every turn of it is erased. Its artifacts stay."
    ask_first("Forget this conversation?", "Forget", warning, [name])
    forgotten = memory.forget_history(name)
    said = f"Forgot {_counted(len(forgotten.erased), 'turn')}."
    return done(said, "memory.conversations", _copies(forgotten), space=memory.name)


def _titles(memory: Memory, ids: list[str], conversation: str | None) -> Iterator[str]:
    """Yield each artifact's title and each turn's text, or the id of what has gone."""
    turns = {turn.id: turn.text for turn in memory.history(conversation)} if conversation else {}
    for id_ in ids:
        try:
            yield turns[id_] if id_ in turns else memory.get(id_).title
        except OpenClawNotFoundError:
            yield id_


def _copies(forgotten: Forgotten) -> list[str]:
    return [f"Remains: {copy}" for copy in forgotten.remains]


def _names_erased(line: str, forgotten: Forgotten) -> bool:
    """Whether the copy that one erasure left was itself erased by a later one."""
    return line.startswith(tuple(f"Remains: artifact {id_}," for id_ in forgotten.erased))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
