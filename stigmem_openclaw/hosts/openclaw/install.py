"""Installing the plugin. Every change to OpenClaw goes through OpenClaw's own command."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import OpenClawConfigError
from . import PLUGIN_ID, changes, config
from .checkup import checkup

_COMMAND_SECONDS = 600


def install(yes: bool) -> list[str]:
    """Show what will change and ask, unless `yes`; then change it. Returns lines to print."""
    from . import package

    _program()
    planned = changes.wanted(config.read())
    plan = [
        f"Plugin {PLUGIN_ID}, run by {sys.executable}, with these settings in "
        f"{config.config_file()}:",
        *(f"  {c.path} = {json.dumps(c.value)}\n    {c.reason}" for c in planned),
    ]
    if not yes:
        _confirm(plan)
    source, ledger = _folder() / "plugin", _folder() / "sessions.db"
    _try_worker(package.worker_command(ledger))
    package.write(source, ledger)
    _receipt().write_text(json.dumps(sorted({*_changed(), *(c.path for c in planned)})))
    _openclaw("plugins", "install", str(source), "--force", "--accept-capabilities")
    _patch({change.path: change.value for change in planned})
    return [
        *(plan if yes else ()),
        "Installed. If the Gateway is running, restart it: openclaw gateway restart",
        *(f"Warning: {problem}" for problem in checkup(config.read(), source)["problems"]),
    ]


def uninstall() -> list[str]:
    """Remove the plugin and the settings that `install` made. Stored memory stays."""
    if not _receipt().exists():
        return ["The OpenClaw plugin is not installed."]
    if (config.state_folder() / "extensions" / PLUGIN_ID).exists():
        _openclaw("plugins", "uninstall", PLUGIN_ID, "--force")
    _patch(changes.undone(config.read(), _changed()))
    shutil.rmtree(_folder())
    return ["Removed the OpenClaw plugin and its settings. Stored memory and daily notes stay."]


def status() -> dict[str, Any] | None:
    """Report on the installed plugin from files alone; `problems` is empty when all is well."""
    if not _receipt().exists():
        return None
    try:
        return checkup(config.read(), config.state_folder() / "extensions" / PLUGIN_ID)
    except OpenClawConfigError as error:
        return {"config": str(config.config_file()), "problems": [str(error)]}


def _folder() -> Path:
    return config.state_folder() / PLUGIN_ID


def _receipt() -> Path:
    return _folder() / "changed.json"


def _changed() -> list[str]:
    with suppress(FileNotFoundError, ValueError):
        return list(json.loads(_receipt().read_bytes()))
    return []


def _confirm(plan: list[str]) -> None:
    print(*plan, sep="\n", file=sys.stderr)
    print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        print(file=sys.stderr)
        raise OpenClawConfigError("nothing was changed: answer y, or pass --yes")


def _try_worker(command: list[str]) -> None:
    """A Gateway that runs as a service has no PYTHONPATH to find this package by."""
    plain = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    _run("starting the worker (is this package installed in its Python?)", command, env=plain)


def _program() -> str:
    program = shutil.which("openclaw")
    if program is None:
        raise OpenClawConfigError("the openclaw command is not on PATH: install OpenClaw first")
    return program


def _patch(values: dict[str, object]) -> None:
    if values:
        _openclaw("config", "patch", "--stdin", text=json.dumps(config.nested(values)))


def _openclaw(*words: str, text: str = "") -> None:
    _run(f"openclaw {words[0]} {words[1]}", [_program(), *words], text)


def _run(what: str, command: list[str], text: str = "", env: dict[str, str] | None = None) -> None:
    try:
        done = subprocess.run(
            command, input=text.encode(), capture_output=True, env=env, timeout=_COMMAND_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise OpenClawConfigError(f"{what} took over {_COMMAND_SECONDS} seconds") from None
    if done.returncode:
        output = (done.stdout + done.stderr).decode(errors="replace").strip()
        raise OpenClawConfigError(f"{what} failed: {output[-1000:]}")
