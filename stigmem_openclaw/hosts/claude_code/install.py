"""Setting up Claude Code."""

from pathlib import Path

from ... import variables
from ..coding.installer import Installer, Setup
from ..coding.parts import SERVER, Allowed, Hook, Server, harmless_tools, server_command
from ..coding.settings_file import SettingsFile
from . import HOST


def _read() -> Setup:
    """Hooks go in the settings. Claude Code reads MCP servers only from its state file."""
    chosen = variables.CLAUDE_CONFIG_DIR.read()
    folder = Path(chosen).expanduser() if chosen else Path.home() / ".claude"
    older = folder / ".config.json"
    state = older if older.exists() else (folder if chosen else Path.home()) / ".claude.json"
    settings, (program, *args) = SettingsFile(folder / "settings.json"), server_command(HOST)
    launch = {"type": "stdio", "command": program, "args": args}
    rules = [f"mcp__{SERVER}__{name}" for name in harmless_tools()]
    is_off = settings.data.get("disableAllHooks") is True
    return Setup(
        Server(SettingsFile(state), "mcpServers", launch),
        [
            *(Hook(settings, HOST, event) for event in HOST.events),
            Allowed(settings, ("permissions", "allow"), rules),
        ],
        [f"disableAllHooks is set in {settings.path}, so no hook runs"] * is_off,
    )


INSTALLER = Installer(HOST, _read)
