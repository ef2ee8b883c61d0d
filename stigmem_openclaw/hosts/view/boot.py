"""The page that shows what an agent would be given at its start, and what would not fit."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from flask import Blueprint, render_template

from ... import files, variables
from ...adapter import DEFAULT_SOURCE, OpenClawStigmemAdapter
from ...errors import OpenClawInputError
from ...facts.context import BootContext
from ...facts.model import with_kind
from ...facts.personal import default_user
from ...facts.revisions import project_of
from ...text import checks
from ...text.summary import BYTES_PER_TOKEN, DEFAULT_BUDGET
from ..coding import start_text
from ..coding.context import context_for
from ..options import BOOT_DECISIONS
from .pages import adapter, given, given_entity, given_number, given_time, page_of, viewer

pages = Blueprint("boot", __name__)

_LOOKED_AT = 50


class Start(NamedTuple):
    """The `text` that an agent gets, the `facts` in it, and the bytes that it may take.

    `with_room` reads the facts again for any number of tokens.
    """

    text: str
    facts: BootContext
    room: int
    with_room: Callable[[int], BootContext]


@pages.get("/boot")
def preview() -> str:
    named = (
        name for work in adapter().list_work(limit=_LOOKED_AT) for name in (work.to, work.sender)
    )
    agents = list(dict.fromkeys(name for name in named if not name.startswith("user:")))
    projects = list(
        dict.fromkeys(
            filter(None, map(project_of, adapter().list_facts("constraint", limit=_LOOKED_AT)))
        )
    )
    # Until the form is sent, the page shows the agent and the project that were last in use.
    usual = variables.SOURCE_ENTITY.read() or (agents or [DEFAULT_SOURCE])[0]
    agent, user = given_entity("agent") or usual, given_entity("user") or default_user()
    typed = (given("projects") or "").split(",") if given("agent") else projects[:1]
    chosen = [with_kind("project", name.strip()) for name in typed if name.strip()]
    with viewer().open_as(agent) as theirs:
        folder = given("folder")
        start = _of_coding_agent(theirs, folder) if folder else _of_any(theirs, user, chosen)
        left_out = _left_out(start.facts.summary, start.with_room(checks.TOKENS).summary)
    return render_template(
        "boot.html",
        start=start,
        size=len(start.text.encode()),
        page=page_of(left_out),
        left_out=len(left_out),
        chosen={"agent": agent, "user": user, "projects": ", ".join(chosen)},
        agents=agents,
        projects=projects,
        default_budget=DEFAULT_BUDGET,
    )


def _of_any(theirs: OpenClawStigmemAdapter, user: str, projects: list[str]) -> Start:
    budget = given_number("budget", DEFAULT_BUDGET)
    boot = partial(
        theirs.boot, user, None, projects, as_of=given_time("as_of"), decisions=BOOT_DECISIONS
    )
    facts = boot(token_budget=budget)
    return Start(facts.summary, facts, budget * BYTES_PER_TOKEN, lambda n: boot(token_budget=n))


def _of_coding_agent(theirs: OpenClawStigmemAdapter, folder: str) -> Start:
    path = files.expanded(checks.name("folder", folder))
    if not path.is_absolute():
        raise OpenClawInputError(f"give the folder's whole path, not {folder[:100]!r}")
    context = context_for(theirs, folder=str(path), host=None)
    start = start_text.StartText(context, is_for_sub_agent=False, with_prompt=False)
    facts = start_text.boot(context, start.room)
    return Start(
        start.given(facts, {}).text,
        facts,
        start_text.CAP,
        lambda tokens: start_text.boot(context, tokens * BYTES_PER_TOKEN),
    )


def _left_out(summary: str, whole: str) -> list[tuple[str, str]]:
    """Return each item of `whole` that a summary lacks or cuts short, with its section."""
    # An item's further lines are indented, and no stored text can start a line.
    split = re.compile(r"\n(?!  - )").split
    shown, section, missing = set(split(summary)), "", []
    for block in split(whole):
        if block.startswith("### "):
            section = block.removeprefix("### ")
        elif block.startswith("- ") and block not in shown:
            missing.append((section, block.removeprefix("- ")))
    return missing
