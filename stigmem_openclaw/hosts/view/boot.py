"""The page that shows what an agent would be given at its start, and what would not fit."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from flask import Blueprint, render_template

from ... import files, variables
from ...adapter import DEFAULT_SOURCE
from ...errors import OpenClawConfigError, OpenClawInputError
from ...facts.personal import default_user
from ...facts.revisions import project_of
from ...facts.writer import WARNED
from ...text import checks
from ...text.summary import DEFAULT_BUDGET
from .. import claude_code, codex, gemini, opencode
from ..openclaw import config
from ..openclaw.changes import ENTRY
from ..openclaw.settings import Settings
from ..options import entity_named
from . import starts
from .pages import adapter, given, given_number, given_time, page_of, viewer

pages = Blueprint("boot", __name__)

_LOOKED_AT = 50
_CODING = {h.name: h for h in (claude_code.HOST, codex.HOST, gemini.HOST, opencode.HOST)}
_TITLES = {
    "program": "Your own program",
    "openclaw": "OpenClaw",
    **{name: host.title for name, host in _CODING.items()},
}


class Choice(NamedTuple):
    """Whose start is shown."""

    agent: str
    user: str
    projects: Sequence[str]


@pages.get("/boot")
def preview() -> str:
    host = given("host") or (claude_code.HOST.name if given("folder") else "program")
    if host not in _TITLES:
        raise OpenClawInputError(f"the host {host[:40]!r} is not one of {', '.join(_TITLES)}")
    agents, projects = _agents_in_use(), _projects_in_use()
    chosen, folder = _chosen(_usual(host, agents, projects)), None
    with viewer().open_as(chosen.agent) as theirs:
        if host in _CODING:
            start = starts.of_coding_agent(theirs, _CODING[host], folder := _folder())
        elif host == "openclaw":
            start = starts.of_openclaw(theirs, chosen.user, chosen.projects)
        else:
            budget, as_of = given_number("budget", DEFAULT_BUDGET), given_time("as_of")
            start = starts.of_program(theirs, chosen.user, chosen.projects, budget, as_of)
    return render_template(
        "boot.html",
        host=host,
        hosts=_TITLES,
        start=start,
        page=page_of(start.left_out),
        chosen=chosen,
        folder=folder,
        agents=agents,
        projects=projects,
        default_budget=DEFAULT_BUDGET,
    )


def _agents_in_use() -> list[str]:
    named = (name for w in adapter().list_work(limit=_LOOKED_AT) for name in (w.to, w.sender))
    return list(dict.fromkeys(name for name in named if not name.startswith("user:")))


def _projects_in_use() -> list[str]:
    constraints = adapter().list_facts("constraint", limit=_LOOKED_AT)
    return list(dict.fromkeys(filter(None, map(project_of, constraints))))


def _usual(host: str, agents: list[str], projects: list[str]) -> Choice:
    """Return what a host is set to, and for a program the agent and project last in use."""
    source = variables.SOURCE_ENTITY.read()
    if host == "openclaw":
        settings = _plugin_settings()
        agent = source or settings.text("sourceEntity") or DEFAULT_SOURCE
        return Choice(agent, settings.user, settings.projects)
    if host in _CODING:
        return Choice(source or DEFAULT_SOURCE, default_user(), ())
    return Choice(source or (agents or [DEFAULT_SOURCE])[0], default_user(), projects[:1])


def _plugin_settings() -> Settings:
    try:
        return Settings.parse(config.at(config.read(), f"{ENTRY}.config") or {})
    except OpenClawConfigError as error:
        WARNED.get([]).append(f"The plugin's settings are not used here: {error}")
        return Settings({})


def _chosen(usual: Choice) -> Choice:
    """Read the form, which always names an agent once it has been sent."""
    if not (agent := given("agent")):
        return usual
    names = filter(None, map(str.strip, (given("projects") or "").split(",")))
    return Choice(
        entity_named("agent", agent, [usual.agent]),
        entity_named("user", given("user") or usual.user, [usual.user]),
        [entity_named("project", name, usual.projects) for name in names],
    )


def _folder() -> Path:
    typed = given("folder")
    folder = files.expanded(checks.name("folder", typed)) if typed else Path.cwd()
    if not folder.is_absolute():
        raise OpenClawInputError(f"give the folder's whole path, not {str(folder)[:100]!r}")
    return folder
