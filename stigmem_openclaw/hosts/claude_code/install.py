"""Adding our hooks and MCP server to the user's Claude Code settings, and taking them out."""

import shlex
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ... import variables
from ...errors import OpenClawConfigError
from .hooks import DEADLINE_SECONDS, EVENTS
from .settings_file import SettingsFile

SERVER = "stigmem-openclaw"
MCP_MISSING = (
    "the MCP server needs the mcp extra: pip install '.[mcp]' in this project's folder, "
    "or pip install 'mcp>=2,<3'"
)
# Neither the project's folder (-P) nor its PYTHONPATH (-E) may supply a module.
_FLAGS = ["-E", "-P"]
_MODULE = "stigmem_openclaw.hosts.claude_code"
_SERVER_ARGS = [*_FLAGS, "-m", "stigmem_openclaw", "mcp", "--project"]
_AGAIN = "run `stigmem-openclaw install claude-code`"


def install() -> list[str]:
    """Return lines to print. Both files are checked before either is written."""
    python = _pinned_python()
    settings, state = _files()
    _set_hooks(settings, python)
    _set_server(state, python)
    lines = _save(settings, state) or ["Claude Code is already set up."]
    if not _our_server(state):
        lines.append(f"Your own MCP server named {SERVER} was kept, so ours was not added.")
    notes = [f"Note: {problem}." for problem in _obstacles(settings)]
    return [*lines, *notes, "New Claude Code sessions boot with their memory and keep answers."]


def uninstall() -> list[str]:
    settings, state = _files()
    _set_hooks(settings, None)
    _set_server(state, None)
    lines = _save(settings, state)
    return [*lines, "Stored memory was kept."] if lines else ["Claude Code was not set up."]


def status() -> dict[str, Any] | None:
    """Report what is installed and what keeps it from working; None if nothing is."""
    report: dict[str, Any] = {"hooks": [], "server": False, "python": None, "problems": []}
    try:
        settings, state = _files()
        hooks = {event: hook for event in EVENTS for hook in _our_hooks(settings, event)}
        server = _our_server(state)
    except OpenClawConfigError as error:
        return report | {"problems": [str(error)]}
    if not hooks and not server:
        return None
    python = server.get("command") if server else None
    problems = [f"the {event} hook is missing: {_AGAIN}" for event in EVENTS if event not in hooks]
    if SERVER not in _servers(state):
        problems.append(f"the MCP server is missing: {_AGAIN}")
    if python and not Path(str(python)).exists():
        problems.append(f"{python} is gone: {_AGAIN}")
    problems += _obstacles(settings)
    return {"hooks": list(hooks), "server": bool(server), "python": python, "problems": problems}


def _files() -> tuple[SettingsFile, SettingsFile]:
    """Hooks go in the settings. Claude Code reads MCP servers only from its state file."""
    chosen = variables.CLAUDE_CONFIG_DIR.read()
    folder = Path(chosen).expanduser() if chosen else Path.home() / ".claude"
    older = folder / ".config.json"
    state = older if older.exists() else (folder if chosen else Path.home()) / ".claude.json"
    return SettingsFile(folder / "settings.json"), SettingsFile(state)


def _pinned_python() -> str:
    """The path is not resolved: a virtual environment's Python is a link to another."""
    check = [sys.executable, *_FLAGS, "-c", "import stigmem_openclaw.adapter"]
    if subprocess.run(check, capture_output=True, check=False).returncode:
        raise OpenClawConfigError(
            f"{sys.executable} finds this package only through PYTHONPATH or the current folder, "
            "which hooks ignore: run pip install '.[mcp]' in this project's folder first"
        )
    return Path(sys.executable).absolute().as_posix()


def _save(*files: SettingsFile) -> list[str]:
    changed = [file for file in files if file.changed]
    for file in changed:
        file.check_writable()
    for file in changed:
        file.save()
    return [f"Updated {file.path}" for file in changed]


def _obstacles(settings: SettingsFile) -> Iterator[str]:
    if settings.data.get("disableAllHooks") is True:
        yield f"disableAllHooks is set in {settings.path}, so no hook runs"
    if find_spec("mcp") is None:
        yield MCP_MISSING


def _groups(settings: SettingsFile, event: str) -> list[Any]:
    return settings.section(settings.section(settings.data, "hooks", {}), event, [])


def _ours_in(group: object) -> list[dict[str, Any]]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return [
        hook
        for hook in (hooks if isinstance(hooks, list) else [])
        if isinstance(hook, dict) and f"-m {_MODULE}" in str(hook.get("command"))
    ]


def _our_hooks(settings: SettingsFile, event: str) -> list[dict[str, Any]]:
    return [hook for group in _groups(settings, event) for hook in _ours_in(group)]


def _set_hooks(settings: SettingsFile, python: str | None) -> None:
    for event in EVENTS:
        if python:
            _add_hook(settings, event, shlex.join([python, *_FLAGS, "-m", _MODULE]))
        elif _our_hooks(settings, event):
            _remove_hook(settings, event)


def _add_hook(settings: SettingsFile, event: str, command: str) -> None:
    """One that is there keeps its place and whatever the user has changed, except its command."""
    if present := _our_hooks(settings, event):
        for hook in present:
            hook["command"] = command
        return
    hook = {"type": "command", "command": command, "timeout": round(2 * DEADLINE_SECONDS)}
    groups = [*_groups(settings, event), {"hooks": [hook]}]
    settings.data["hooks"] = settings.section(settings.data, "hooks", {}) | {event: groups}


def _remove_hook(settings: SettingsFile, event: str) -> None:
    kept = []
    for group in _groups(settings, event):
        ours = _ours_in(group)
        if ours:
            group["hooks"] = [hook for hook in group["hooks"] if hook not in ours]
        if not ours or group["hooks"]:
            kept.append(group)
    settings.data["hooks"][event] = kept
    _drop_if_empty(settings.data["hooks"], event)
    _drop_if_empty(settings.data, "hooks")


def _servers(state: SettingsFile) -> dict[str, Any]:
    return state.section(state.data, "mcpServers", {})


def _our_server(state: SettingsFile) -> dict[str, Any] | None:
    entry = _servers(state).get(SERVER)
    return entry if isinstance(entry, dict) and entry.get("args") == _SERVER_ARGS else None


def _set_server(state: SettingsFile, python: str | None) -> None:
    servers, ours = _servers(state), _our_server(state)
    if python and (ours or SERVER not in servers):
        entry = (ours or {}) | {"type": "stdio", "command": python, "args": _SERVER_ARGS}
        state.data["mcpServers"] = servers | {SERVER: entry}
    elif ours:
        del servers[SERVER]
        _drop_if_empty(state.data, "mcpServers")


def _drop_if_empty(parent: dict[str, Any], key: str) -> None:
    if not parent[key]:
        del parent[key]
