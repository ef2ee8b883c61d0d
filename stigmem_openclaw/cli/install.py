"""Commands that set up a host or a shell."""

import argparse

from ..hosts.registry import NAMES, installer_for
from ..meaning import installed
from .command import JSON, OF_THE_STORE, PROGRAM, YES, Args, Command, argument, report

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


def _completion(args: Args) -> None:
    import shtab

    from . import COMMANDS, load

    whole = argparse.ArgumentParser(PROGRAM)
    for flags, options in (*OF_THE_STORE, JSON):
        whole.add_argument(*flags, **options)
    commands = whole.add_subparsers(dest="command")
    for name, (_, summary) in COMMANDS.items():
        load(name).declare(parser := commands.add_parser(name, help=summary, description=summary))
        for action in parser._actions:
            if action.metavar in ("FILE", "PATH", "DIR", "FOLDER", "DATABASE"):
                vars(action)["complete"] = shtab.FILE
    print(shtab.complete(whole, args.shell))


COMMANDS = {
    "install": Command(_install, "claude-code", [_HOST, YES], uses_store=False),
    "uninstall": Command(_uninstall, "claude-code", [_HOST, YES], uses_store=False),
    "completion": Command(
        _completion,
        "bash",
        [argument("shell", choices=("bash", "zsh", "fish"))],
        uses_store=False,
    ),
}
