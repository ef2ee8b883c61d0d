"""Options that the commands, the tools and the hooks treat alike."""

from collections.abc import Iterable
from pathlib import Path
from types import EllipsisType

from .. import files
from ..errors import OpenClawInputError
from ..facts.model import normal_entity, with_kind

# How many of the newest decisions a host boots with.
BOOT_DECISIONS = 10
# In place of a project's name, for work that is for every project.
NO_PROJECT = "none"


def entity_named(kind: str, typed: str, in_use: Iterable[str]) -> str:
    """Read `shop` as `project:shop`, where boot looks, unless a setting has the bare name."""
    return typed if normal_entity(typed) in map(normal_entity, in_use) else with_kind(kind, typed)


def folder_named(typed: str) -> Path | None:
    """Return the folder for a name that is a path, such as `.` or `project:/code/shop`."""
    name = typed.removeprefix("project:")
    is_relative = name in (".", "..", "~") or name.startswith(("./", "../", "~/"))
    return files.expanded(name) if is_relative or Path(name).is_absolute() else None


def expires_in(given: str | float | None) -> float | EllipsisType | None:
    """Read an escalation's life, typed as seconds or `never`, as `emit_escalation` takes it."""
    if not isinstance(given, str):
        return ... if given is None else given
    try:
        return None if given.strip().lower() == "never" else float(given)
    except ValueError:
        raise OpenClawInputError(
            f"an escalation's life is seconds or never, not {given[:40]!r}"
        ) from None
