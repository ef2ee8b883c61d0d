"""The `status` command."""

from typing import Any

from .command import Args, Command, connect, outline, report


def _status(args: Args) -> None:
    with connect() as adapter:
        status = adapter.status(counts=True)
    status |= _hosts()
    report(args, status, "\n".join(outline(status | {"holds": _readable(status["holds"])})))


def _readable(holds: dict[str, int]) -> dict[str, str]:
    shown = {name: f"{count:,}" for name, count in holds.items() if name != "bytes"}
    return shown | {"size": f"{holds['bytes'] / 1e6:,.1f} MB"}


def _hosts() -> dict[str, Any]:
    """The skill's bundle has no installers, and so says nothing of the hosts."""
    try:
        from ..hosts.registry import NAMES, installer_for
    except ModuleNotFoundError as error:
        if not (error.name or "").startswith("stigmem_openclaw.hosts."):
            raise
        return {}
    return {name.replace("-", "_"): installer_for(name).status() for name in NAMES}


COMMANDS = {"status": Command(_status, "--json")}
