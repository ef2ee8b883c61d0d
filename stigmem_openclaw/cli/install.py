"""Commands that set a host up, and undo that."""

from ..hosts.registry import NAMES, installer_for
from ..meaning import installed
from .command import YES, Args, Command, argument, report

_HOST = argument("host", choices=NAMES)


def _install(args: Args) -> None:
    lines = installer_for(args.host).install(args.yes)
    if not installed.is_there():
        lines.append(f"Optional: {installed.HOW_TO_INSTALL}.")
    _print(args, lines)


def _uninstall(args: Args) -> None:
    _print(args, installer_for(args.host).uninstall())


def _print(args: Args, lines: list[str]) -> None:
    report(args, {"host": args.host, "messages": lines}, "\n".join(lines))


COMMANDS = {
    "install": Command(_install, "claude-code", [_HOST, YES]),
    "uninstall": Command(_uninstall, "claude-code", [_HOST, YES]),
}
