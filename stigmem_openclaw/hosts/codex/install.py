"""Setting up Codex."""

from pathlib import Path

from ... import variables
from ..coding.installer import Installer, Setup
from ..coding.parts import Hook, Server, server_command
from ..coding.settings_file import SettingsFile
from . import HOST

_START_SECONDS = 30


def _read() -> Setup:
    """Codex runs a tool unasked by its annotations, and passes on only the variables listed."""
    folder = Path(variables.CODEX_HOME.read_or("~/.codex")).expanduser()
    hooks, config = SettingsFile(folder / "hooks.json"), SettingsFile(folder / "config.toml")
    program, *args = server_command(HOST)
    defaults = {
        # Otherwise Codex begins without the tools if they are a moment late.
        "required": True,
        "startup_timeout_sec": _START_SECONDS,
        "env_vars": [*variables.SETTINGS, *variables.OF_LIBRARIES],
    }
    is_trusted = any(str(hooks.path) in key for key in config.at(("hooks", "state"), {}))
    is_off = config.at(("features",), {}).get("hooks") is False
    return Setup(
        Server(config, "mcp_servers", {"command": program, "args": args}, defaults),
        [Hook(hooks, HOST, event) for event in HOST.events],
        [f"features.hooks is false in {config.path}, so no hook runs"] * is_off,
        ["start `codex` and trust the new hooks; until then it skips them without a word"]
        * (not is_trusted or not all(Hook(hooks, HOST, event).is_there() for event in HOST.events)),
    )


INSTALLER = Installer(HOST, _read)
