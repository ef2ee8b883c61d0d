"""Commands that set a host up, and undo that."""

from ..meaning import installed
from .command import YES, Args, Command, argument, report

_HOST = argument("host", choices=("openclaw", "claude-code"))


def _install(args: Args) -> None:
    if args.host == "openclaw":
        from ..hosts.openclaw import install as openclaw

        lines = openclaw.install(args.yes)
    else:
        from ..hosts.claude_code import install as claude_code

        lines = claude_code.install()
    if not installed.is_there():
        lines.append(f"Optional: {installed.HOW_TO_INSTALL}.")
    _print(args, lines)


def _uninstall(args: Args) -> None:
    if args.host == "openclaw":
        from ..hosts.openclaw.install import uninstall
    else:
        from ..hosts.claude_code.install import uninstall
    _print(args, uninstall())


def _print(args: Args, lines: list[str]) -> None:
    report(args, {"host": args.host, "messages": lines}, "\n".join(lines))


COMMANDS = {
    "install": Command(_install, "claude-code", [_HOST, YES]),
    "uninstall": Command(_uninstall, "claude-code", [_HOST, YES]),
}
