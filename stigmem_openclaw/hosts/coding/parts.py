"""The pieces of which each host's set-up is made. Each can be added, removed and looked for."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from attrs import frozen

from .hooks import DEADLINE_SECONDS
from .host import Host, package_of
from .settings_file import SettingsFile, TextFile

SERVER = "stigmem-openclaw"
HOOK_SECONDS = round(2 * DEADLINE_SECONDS)
# Neither the project's folder (-P) nor its PYTHONPATH (-E) may supply a module.
FLAGS = ["-E", "-P"]
_SERVER_ARGS = [*FLAGS, "-m", "stigmem_openclaw", "mcp", "--project"]


def python() -> str:
    """The path is not resolved: a virtual environment's Python is a link to another."""
    return Path(sys.executable).absolute().as_posix()


def hook_command(host: Host) -> list[str]:
    return [python(), *FLAGS, "-m", package_of(host.name)]


def server_command(host: Host) -> list[str]:
    return [python(), *_SERVER_ARGS, "--tools", "core", "--host", host.name]


def harmless_tools() -> list[str]:
    """Name the tools that may run unasked."""
    from ..tools.core import CORE

    return [name for name, tool in CORE.items() if not tool.destructive]


class Part(Protocol):
    @property
    def file(self) -> TextFile: ...

    @property
    def name(self) -> str: ...

    def is_there(self) -> bool: ...

    def add(self) -> None: ...

    def remove(self) -> None: ...


@frozen
class Hook:
    """Our command at one event. `timeout` is in the host's own unit."""

    file: SettingsFile
    host: Host
    event: str
    timeout: int = HOOK_SECONDS
    matcher: str | None = None

    @property
    def name(self) -> str:
        return f"the {self.event} hook"

    def is_there(self) -> bool:
        return any(map(self._ours_in, self._groups()))

    def is_current(self) -> bool:
        """Whether it is there with the command that `add` would give it."""
        commands = {hook["command"] for group in self._groups() for hook in self._ours_in(group)}
        return commands == {shlex.join(hook_command(self.host))}

    def add(self) -> None:
        """One that is there keeps its place and whatever the user has changed, but its command."""
        command = shlex.join(hook_command(self.host))
        if not self.is_there():
            hook = {"type": "command", "command": command, "timeout": self.timeout}
            group = {"matcher": self.matcher} if self.matcher else {}
            self.file.put(("hooks", self.event), [*self._groups(), group | {"hooks": [hook]}])
        for hook in (hook for group in self._groups() for hook in self._ours_in(group)):
            hook["command"] = command

    def remove(self) -> None:
        kept = []
        for group in self._groups():
            if ours := self._ours_in(group):
                group["hooks"] = [hook for hook in group["hooks"] if hook not in ours]
            if not ours or group["hooks"]:
                kept.append(group)
        self.file.put(("hooks", self.event), kept)

    def _groups(self) -> list[Any]:
        return self.file.at(("hooks", self.event), [])

    def _ours_in(self, group: object) -> list[dict[str, Any]]:
        hooks = group.get("hooks") if isinstance(group, dict) else None
        module = f"-m {package_of(self.host.name)}"
        return [
            hook
            for hook in (hooks if isinstance(hooks, list) else [])
            if isinstance(hook, dict) and module in str(hook.get("command"))
        ]


@frozen
class Server:
    """Our entry among the MCP servers under `key`. One that the user wrote is left alone.

    `launch` says how to start it. To `defaults`, the user may have added, or made changes.
    """

    file: SettingsFile
    key: str
    launch: Mapping[str, Any]
    defaults: Mapping[str, Any] = {}

    name = "the MCP server"

    @property
    def entry(self) -> dict[str, Any]:
        return self.file.at((self.key, SERVER), {})

    @property
    def command(self) -> list[Any]:
        program, args = self.entry.get("command"), self.entry.get("args")
        return program if isinstance(program, list) else [program, *(args or ())]

    def is_there(self) -> bool:
        return self.command[1 : 1 + len(_SERVER_ARGS)] == _SERVER_ARGS

    def is_the_users(self) -> bool:
        return bool(self.entry) and not self.is_there()

    def add(self) -> None:
        if self.is_the_users():
            return
        entry, wanted = {**self.launch, **self.entry, **self.launch}, self.launch["command"]
        if "--host" in self.command:
            # The user may have changed the arguments, as for the full table of tools.
            args = self.command[1:]
            entry |= {"command": [wanted[0], *args]} if isinstance(wanted, list) else {"args": args}
        for key, default in self.defaults.items():
            if isinstance(default, list):
                entry[key] = list(self.file.at((self.key, SERVER, key), []))
                entry[key] += [item for item in default if item not in entry[key]]
            elif isinstance(default, dict):
                entry[key] = default | self.file.at((self.key, SERVER, key), {})
            else:
                entry.setdefault(key, default)
        self.file.put((self.key, SERVER), entry)

    def remove(self) -> None:
        self.file.put((self.key, SERVER), None)


@frozen
class Allowed:
    """Rules in a list, which let tools run unasked."""

    file: SettingsFile
    keys: Sequence[str]
    rules: Sequence[str]

    name = "the permission for the tools"

    def is_there(self) -> bool:
        return any(rule in self.file.at(self.keys, []) for rule in self.rules)

    def add(self) -> None:
        listed = self.file.at(self.keys, [])
        self.file.put(self.keys, [*listed, *(rule for rule in self.rules if rule not in listed)])

    def remove(self) -> None:
        self.file.put(self.keys, [r for r in self.file.at(self.keys, []) if r not in self.rules])


@frozen
class OwnFile:
    """A file that is ours alone, in a folder from which the host loads whatever it finds."""

    file: TextFile
    name: str
    text: str

    def is_there(self) -> bool:
        return bool(self.file.text)

    def add(self) -> None:
        self.file.text = self.text

    def remove(self) -> None:
        self.file.text = ""
