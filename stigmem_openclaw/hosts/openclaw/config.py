"""Reading OpenClaw's own configuration without starting OpenClaw."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ... import variables
from ...errors import OpenClawConfigError

_INCLUDE = "$include"
_MAX_INCLUDE_DEPTH = 10


def state_folder() -> Path:
    if chosen := variables.OPENCLAW_STATE_DIR.read():
        return Path(chosen).expanduser().absolute()
    home = Path(variables.OPENCLAW_HOME.read() or "~").expanduser().absolute()
    profile = variables.OPENCLAW_PROFILE.read() or "default"
    return home / (".openclaw" if profile.lower() == "default" else f".openclaw-{profile}")


def config_file() -> Path:
    chosen = variables.OPENCLAW_CONFIG_PATH.read()
    return Path(chosen).expanduser().absolute() if chosen else state_folder() / "openclaw.json"


def read() -> Any:
    """Return the configuration with its includes in place; empty if there is none."""
    return _load(config_file(), 0) if config_file().exists() else {}


def at(tree: object, path: str) -> Any:
    """Return the value at a dotted path, or None."""
    for name in path.split("."):
        tree = tree.get(name) if isinstance(tree, Mapping) else None
    return tree


def nested(values: Mapping[str, object]) -> dict[str, Any]:
    """Turn dotted paths into a tree."""
    tree: dict[str, Any] = {}
    for path, value in values.items():
        *branches, leaf = path.split(".")
        branch = tree
        for name in branches:
            branch = branch.setdefault(name, {})
        branch[leaf] = value
    return tree


def folds_groups(config: object) -> bool:
    """Whether some group may be routed into the main session."""
    return "main" in _scopes(config, "groupScope")


def folds_direct_chats(config: object) -> bool:
    """Whether some direct chat may be routed into the main session, as all are by default."""
    return at(config, "session.dmScope") is None or "main" in _scopes(config, "dmScope")


def _scopes(config: object, name: str) -> list[object]:
    return [at(route, f"session.{name}") for route in (config, *(at(config, "bindings") or ()))]


def _load(path: Path, depth: int) -> Any:
    try:
        if depth > _MAX_INCLUDE_DEPTH:
            raise ValueError("its includes are nested too deeply")
        tree = _parse(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise OpenClawConfigError(f"cannot read OpenClaw's config {path}: {error}") from None
    return _with_includes(tree, path.parent, depth)


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        import json5

        return json5.loads(text)


def _with_includes(tree: Any, folder: Path, depth: int) -> Any:
    if isinstance(tree, list):
        return [_with_includes(item, folder, depth) for item in tree]
    if not isinstance(tree, dict):
        return tree
    names = tree.get(_INCLUDE, [])
    merged: Any = {}
    for name in names if isinstance(names, list) else [names]:
        merged = _merged(merged, _load(folder / str(name), depth + 1))
    own = {k: _with_includes(v, folder, depth) for k, v in tree.items() if k != _INCLUDE}
    return _merged(merged, own) if own else merged


def _merged(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {name: _merged(under.get(name), value) for name, value in over.items()}
    return under + over if isinstance(under, list) and isinstance(over, list) else over
