"""Setting up any coding agent from a list of parts, undoing that, and checking on it."""

import subprocess
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from attrs import frozen

from ... import variables
from ...errors import OpenClawConfigError
from .host import Host
from .parts import FLAGS, SERVER, Hook, Part, Server, python

MCP_MISSING = (
    "the MCP server needs the mcp extra: pip install '.[mcp]' in this project's folder, "
    "or pip install 'mcp>=2,<3'"
)


class Setup(NamedTuple):
    """A host's `server` and `parts` on its files as they are now.

    `obstacles` are settings that keep them from working, and `left_to_do` is for the person.
    """

    server: Server
    parts: Sequence[Part]
    obstacles: Sequence[str] = ()
    left_to_do: Sequence[str] = ()


@frozen
class Installer:
    """Every file is checked before any is written. What is returned is for the person to read."""

    host: Host
    read: Callable[[], Setup]

    def install(self, yes: bool = True) -> list[str]:
        """It asks nothing, with or without `yes`, as it changes none of the user's own settings."""
        _check_python()
        setup = self.read()
        for part in (*setup.parts, setup.server):
            part.add()
        lines = _save(setup) or [f"{self.host.title} is already set up."]
        if setup.server.is_the_users():
            lines.append(f"Your own MCP server named {SERVER} was kept, so ours was not added.")
        return [
            *lines,
            *(f"Note: {problem}." for problem in _obstacles(setup)),
            *(f"Left for you: {step}." for step in setup.left_to_do),
            f"New {self.host.title} sessions boot with their memory and keep answers.",
        ]

    def uninstall(self) -> list[str]:
        setup = self.read()
        for part in (*setup.parts, setup.server):
            if part.is_there():
                part.remove()
        lines = _save(setup)
        return (
            [*lines, "Stored memory was kept."] if lines else [f"{self.host.title} was not set up."]
        )

    def status(self) -> dict[str, Any] | None:
        """Report what is installed and what keeps it from working; None if nothing is."""
        try:
            return self._status(self.read())
        except OpenClawConfigError as error:
            return {"hooks": [], "server": False, "python": None, "problems": [str(error)]}

    def _status(self, setup: Setup) -> dict[str, Any] | None:
        server, again = setup.server, f"run `stigmem-openclaw install {self.host.name}`"
        there = [part for part in setup.parts if part.is_there()]
        if not there and not server.is_there():
            return None
        missing = [part for part in setup.parts if part not in there]
        problems = [f"{part.name} is missing: {again}" for part in missing]
        program = server.command[0] if server.is_there() else None
        if not server.entry:
            problems.append(f"{server.name} is missing: {again}")
        if program and not Path(str(program)).exists():
            problems.append(f"{program} is gone: {again}")
        return {
            "hooks": [part.event for part in there if isinstance(part, Hook)],
            "server": server.is_there(),
            "python": program,
            "problems": [*problems, *_obstacles(setup)],
            **({"left_to_do": list(setup.left_to_do)} if setup.left_to_do else {}),
        }


def _check_python() -> None:
    check = [python(), *FLAGS, "-c", "import stigmem_openclaw.adapter"]
    if subprocess.run(check, capture_output=True, check=False).returncode:
        raise OpenClawConfigError(
            f"{python()} finds this package only through PYTHONPATH or the current folder, "
            "which hooks ignore: run pip install '.[mcp]' in this project's folder first"
        )


def _save(setup: Setup) -> list[str]:
    files = dict.fromkeys(part.file for part in (*setup.parts, setup.server))
    changed = [file for file in files if file.changed]
    for file in changed:
        file.prepare()
    for file in changed:
        file.save()
    return [f"Updated {file.path}" for file in changed]


def _obstacles(setup: Setup) -> Iterator[str]:
    yield from setup.obstacles
    entry = setup.server.entry
    given = entry.get("env") or entry.get("environment")
    for name, value in given.items() if isinstance(given, dict) else ():
        if name in variables.SETTINGS and name not in str(value):
            yield f"{name} is set for the MCP server alone: export it, since hooks need it too"
    if find_spec("mcp") is None:
        yield MCP_MISSING
