"""Setting up Codex."""

from importlib.util import find_spec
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
        "required": find_spec("mcp") is not None,
        "startup_timeout_sec": _START_SECONDS,
        "env_vars": [*variables.SETTINGS, *variables.OF_LIBRARIES],
    }
    ours = [Hook(hooks, HOST, event) for event in HOST.events]
    # Trust is for a command, so it ends when that changes.
    is_trusted = all(hook.is_current() for hook in ours) and any(
        str(hooks.path) in key for key in config.at(("hooks", "state"), {})
    )
    is_off = config.at(("features",), {}).get("hooks") is False
    return Setup(
        Server(config, "mcp_servers", {"command": program, "args": args}, defaults),
        ours,
        [f"features.hooks is false in {config.path}, so no hook runs"] * is_off,
        ["start `codex` and trust the new hooks; until then it skips them without a word"]
        * (not is_trusted),
    )


INSTALLER = Installer(HOST, _read)
