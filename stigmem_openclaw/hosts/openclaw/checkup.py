"""What keeps an installed plugin from working, or from being private."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..._version import __version__
from ...errors import OpenClawConfigError
from .changes import DM_SCOPE, ENTRY, OPT_IN, list_that_hides_tools
from .config import at, config_file, folds_direct_chats, folds_groups

_AGAIN = "run `stigmem-openclaw install openclaw` again"


def checkup(config: object, plugin: Path) -> dict[str, Any]:
    try:
        python = json.loads((plugin / "launch.json").read_bytes())["command"][0]
        version = json.loads((plugin / "package.json").read_bytes())["version"]
    except (OSError, LookupError, ValueError):
        python = version = None
    return {
        "config": str(config_file()),
        "python": python,
        "version": version,
        "opt_in": at(config, OPT_IN) is True,
        "problems": [*_of_files(python, version), *_of_host(config), *_of_settings(config)],
    }


def _of_files(python: str | None, version: str | None) -> Iterator[str]:
    if python is None:
        yield f"the plugin's files are missing: {_AGAIN}"
    elif not Path(python).exists():
        yield f"the plugin's Python, {python}, is gone: {_AGAIN}"
    elif version != __version__:
        yield f"the plugin is from version {version}: {_AGAIN}"


def _of_host(config: object) -> Iterator[str]:
    if at(config, OPT_IN) is not True:
        yield f"the opt-in {OPT_IN} is missing, so nothing is injected or captured: {_AGAIN}"
    for switch in ("plugins.enabled", f"{ENTRY}.enabled", f"{ENTRY}.hooks.allowPromptInjection"):
        if at(config, switch) is False:
            yield f"{switch} is false, so memory does not reach the prompt"
    if path := list_that_hides_tools(config):
        yield f"{path} does not name the plugin, so its tools are hidden: {_AGAIN}"
    if folds_direct_chats(config):
        yield (
            "direct chats share one history, in which other senders can read what the owner "
            f"was told: set {DM_SCOPE} to per-channel-peer"
        )
    if folds_groups(config):
        yield "groupScope is main, so a group can read what the owner was told in that session"


def _of_settings(config: object) -> Iterator[str]:
    from .settings import Settings

    try:
        settings = Settings.parse(at(config, f"{ENTRY}.config") or {})
        settings.capture()
    except OpenClawConfigError as error:
        yield str(error)
    else:
        yield from (f"the setting {name} is unknown, and ignored" for name in settings.unknown)
