"""Writing the plugin's folder: the shim as it is, and the files that describe it."""

import json
import sys
from importlib import resources
from pathlib import Path
from typing import Any

from ..._version import __version__
from ...text.fence import SYSTEM_PROMPT_DIRECTIVE
from ..tools import TOOLS, failure
from . import PLUGIN_ID, runs
from .settings import OPTIONS

UNAVAILABLE = (
    "Memory is unavailable for this turn: its store could not be read. "
    "Do not conclude that nothing is stored."
)
# OpenClaw's own tools that read the daily notes, or read or enter other people's sessions.
GUARDED = (
    *("memory_search", "memory_get"),
    *("sessions_list", "sessions_history", "sessions_search", "sessions_send"),
)
_UNCHECKED = {"block": True, "blockReason": f"{PLUGIN_ID} could not check who is asking"}
_QUICK = {"seconds": 10, "repeatable": True}
# The shim passes on the `event` fields and the last item of those in `last`, and answers with
# `fallback` when the worker fails.
_HOOKS = {
    "before_prompt_build": {
        **_QUICK,
        "event": ["prompt", "currentUserMessage"],
        "fallback": {"appendSystemContext": f"{SYSTEM_PROMPT_DIRECTIVE}\n\n{UNAVAILABLE}"},
    },
    "llm_input": {"seconds": 90, "repeatable": True, "event": [], "last": ["historyMessages"]},
    "llm_output": {"seconds": 90, "repeatable": True, "event": ["assistantTexts"]},
    "before_reset": {**_QUICK, "event": []},
    "after_compaction": {**_QUICK, "event": []},
    "subagent_spawned": {**_QUICK, "event": ["childSessionKey"]},
    "before_tool_call": {
        **_QUICK,
        "event": ["toolName"],
        "options": {"matcher": GUARDED},
        "fallback": _UNCHECKED,
    },
    # No fallback: a fault of ours must not take the owner's files and shell away.
    "before_file_access": {
        **_QUICK,
        "on": "before_tool_call",
        "event": ["toolName", "params"],
        "options": {"matcher": ("read", "edit", "exec", "process", "terminal")},
    },
}


def worker_command(ledger: Path) -> list[str]:
    """`-P` keeps the host's working folder, which an agent can write to, off the import path."""
    return [sys.executable, "-P", "-m", f"{__package__}.worker", str(ledger)]


def write(folder: Path, ledger: Path) -> None:
    """Fill `folder` with a plugin that runs under this Python."""
    source = resources.files(__package__) / "plugin"
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("index.js", "worker.js"):
        (folder / name).write_bytes((source / name).read_bytes())
    described = {
        "package.json": _package(),
        "openclaw.plugin.json": json.loads((source / "manifest.json").read_bytes()) | _manifest(),
        "launch.json": _launch(ledger),
    }
    for name, content in described.items():
        (folder / name).write_text(json.dumps(content, indent=2) + "\n")


def _package() -> dict[str, Any]:
    return {
        "name": PLUGIN_ID,
        "version": __version__,
        "private": True,
        "type": "module",
        "openclaw": {"extensions": ["./index.js"]},
    }


def _manifest() -> dict[str, Any]:
    """The schema rejects nothing, because a rejected setting would stop OpenClaw altogether."""
    properties = {name: {"description": option.description} for name, option in OPTIONS.items()}
    return {
        "id": PLUGIN_ID,
        "version": __version__,
        "contracts": {"tools": list(TOOLS)},
        "configSchema": {"type": "object", "additionalProperties": True, "properties": properties},
        "uiHints": {
            name: {"sensitive": True} for name in ("stigmemApiKey", "stigmemUrl", "database")
        },
    }


def _launch(ledger: Path) -> dict[str, Any]:
    return {
        "id": PLUGIN_ID,
        "command": worker_command(ledger),
        "context": runs.CONTEXT,
        "config": runs.CONFIG,
        "hooks": _HOOKS,
        "call": {"seconds": 120, "fallback": failure("")},
        "tools": [
            {"name": name, "label": name, "description": t.description, "parameters": t.schema}
            for name, t in TOOLS.items()
        ],
    }
