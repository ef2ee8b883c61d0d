"""Setting up OpenCode."""

import json
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

from attrs import frozen

from ... import variables
from ..coding.installer import Installer, Setup
from ..coding.parts import (
    HOOK_SECONDS,
    SERVER,
    OwnFile,
    Server,
    harmless_tools,
    hook_command,
    server_command,
)
from ..coding.sessions import SESSION_ARGUMENT
from ..coding.settings_file import SettingsFile, TextFile
from . import HOST


@frozen
class _Permissions:
    """An answer for each of our tools. The last rule that matches counts, so ours go last."""

    file: SettingsFile
    rules: dict[str, str]

    name = "the permission for the tools"

    def is_there(self) -> bool:
        return not self.rules.keys().isdisjoint(self._given())

    def add(self) -> None:
        given = self._given()
        self.file.put(
            ["permission"], given | {k: v for k, v in self.rules.items() if k not in given}
        )

    def remove(self) -> None:
        self.file.put(
            ["permission"], {k: v for k, v in self._given().items() if self.rules.get(k) != v}
        )

    def _given(self) -> dict[str, Any]:
        """One word stands for a rule for every tool."""
        given = self.file.data.get("permission")
        return {"*": given} if isinstance(given, str) else self.file.at(["permission"], {})


def _read() -> Setup:
    folder = Path(variables.XDG_CONFIG_HOME.read_or("~/.config")).expanduser() / "opencode"
    commented = folder / "opencode.jsonc"
    config = SettingsFile(
        commented if commented.exists() else folder / "opencode.json", comments=True
    )
    shim = Template(resources.files(__package__).joinpath("shim.js").read_text("utf-8"))
    plugin = shim.safe_substitute(
        command=json.dumps(hook_command(HOST)),
        timeout=HOOK_SECONDS * 1000,
        server=SERVER,
        session_argument=SESSION_ARGUMENT,
    )
    # Without a rule, OpenCode runs every tool unasked.
    rules = {f"{SERVER}_{name}": "allow" for name in harmless_tools()} | {f"{SERVER}_forget": "ask"}
    return Setup(
        Server(config, "mcp", {"type": "local", "command": server_command(HOST)}),
        [
            OwnFile(TextFile(folder / f"plugins/{SERVER}.js"), "the plugin", plugin),
            _Permissions(config, rules),
        ],
    )


INSTALLER = Installer(HOST, _read)
