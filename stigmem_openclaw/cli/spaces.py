"""Commands for whole spaces of working memory."""

from ..errors import OpenClawInputError
from ..forgotten import Forgotten
from ..text.fence import inline
from .command import YES, Args, Command, argument, ask_first, connect, describe_erasure, report
from .memory import spaces_for


def _spaces(args: Args) -> None:
    if args.action and not args.new:
        raise OpenClawInputError("rename needs the old name and the new one")
    with connect() as adapter:
        if args.action:
            adapter.memory.space(args.old).rename_space(args.new)
            renamed = {"old": args.old, "new": args.new}
            report(args, renamed, inline(f"Renamed {args.old} to {args.new}"))
        else:
            names = adapter.memory.spaces()
            report(args, names, "\n".join(map(inline, names)) or "No space holds anything.")


def _erase_space(args: Args) -> None:
    with connect() as adapter:
        spaces = spaces_for(adapter, args.name)
        # A space's own name is that space alone, and a folder such as . is all of its project.
        doomed = [spaces.first] if spaces.first.name == args.name.strip() else spaces.each
        names = " and ".join(memory.name for memory in doomed)
        ask_first(args, f"Erase all that the space {names} holds, for good?")
        forgotten = sum((memory.erase_space() for memory in doomed), Forgotten())
    report(args, forgotten, describe_erasure(forgotten))


COMMANDS = {
    "spaces": Command(
        _spaces,
        "rename /home/me/old/shop /home/me/code/shop",
        [
            argument("action", nargs="?", choices=["rename"], help="without it, list the spaces"),
            argument("old", nargs="?", metavar="OLD"),
            argument("new", nargs="?", metavar="NEW", help="must hold nothing yet"),
        ],
    ),
    "erase-space": Command(
        _erase_space,
        "customer:42",
        [
            argument("name", metavar="NAME", help="as `spaces` shows it, or . for this project's"),
            YES,
        ],
    ),
}
