"""Setting up Gemini CLI."""

import json
from pathlib import Path

from ... import variables
from ..coding.installer import Installer, Setup
from ..coding.parts import (
    HOOK_SECONDS,
    SERVER,
    Hook,
    OwnFile,
    Server,
    harmless_tools,
    server_command,
)
from ..coding.settings_file import SettingsFile, TextFile
from . import HOST, SUB_AGENT_TOOL

_POLICY = """\
# Lets the harmless tools run unasked. `stigmem-openclaw install gemini` writes this file.
[[rule]]
mcpName = "{server}"
toolName = {tools}
decision = "allow"
priority = 100
"""


def _read() -> Setup:
    """Gemini CLI keeps a variable that looks like a secret from a server, unless it is listed."""
    folder = Path(variables.GEMINI_CLI_HOME.read_or("~")).expanduser() / ".gemini"
    settings = SettingsFile(folder / "settings.json", comments=True)
    program, *args = server_command(HOST)
    passed = {name: f"${name}" for name in (*variables.SETTINGS, "PGPASSWORD")}
    hooks = [
        Hook(settings, HOST, event, HOOK_SECONDS * 1000, SUB_AGENT_TOOL * (step == "sub-agent"))
        for event, step in HOST.events.items()
    ]
    policy = _POLICY.format(server=SERVER, tools=json.dumps(harmless_tools()))
    is_off = settings.at(("hooksConfig",), {}).get("enabled") is False
    return Setup(
        Server(settings, "mcpServers", {"command": program, "args": args}, {"env": passed}),
        [
            *hooks,
            OwnFile(TextFile(folder / f"policies/{SERVER}.toml"), "the tools' policy", policy),
        ],
        [f"hooksConfig.enabled is false in {settings.path}, so no hook runs"] * is_off,
        ["trust each project's folder when `gemini` asks; in any other, no hook runs"],
    )


INSTALLER = Installer(HOST, _read)
