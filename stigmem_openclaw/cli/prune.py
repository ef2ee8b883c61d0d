"""The command that clears out old automatic captures."""

from ..errors import OpenClawInputError
from ..forgotten import Forgotten
from ..memory.calls.keeping import DEFAULT_AGE
from ..text.fence import inline
from .command import (
    YES,
    Args,
    Command,
    argument,
    ask_first,
    connect,
    describe_erasure,
    report,
    seconds_in,
)
from .memory import SPACE, spaces_for, would_erase

_DAY = 86_400


def _seconds(age: str) -> float:
    """An age needs its unit: 30 taken for seconds would erase what was meant to stay."""
    seconds = 0 if age.strip() == "0" else seconds_in(age)
    # "6m" could be meant as months.
    if seconds is None or age.strip().lower().endswith("m"):
        raise OpenClawInputError(
            "--older-than takes a number of hours, days, weeks, months or years, such as 30d or "
            f"12h, not {age[:40]!r}"
        )
    return seconds


def _prune(args: Args) -> None:
    options = {"older_than": _seconds(args.older_than), "rules": args.rules}
    if args.all_spaces and args.space:
        raise OpenClawInputError("--space does not work with --all-spaces")
    with connect() as adapter:
        chosen = [memory.name for memory in spaces_for(adapter, args.space).each]
        names = adapter.memory.spaces() if args.all_spaces else chosen
        if not args.dry_run:
            where = "every space" if args.all_spaces else " and ".join(names)
            ask_first(args, f"Erase automatic captures older than {args.older_than} in {where}?")
        pruned, lines = Forgotten(), list[str]()
        for memory in map(adapter.memory.space, names):
            some = memory.prune(**options, dry_run=args.dry_run)
            pruned += some
            lines += would_erase(memory, some.erased) if args.dry_run else []
        if (
            not args.all_spaces
            and (spaces := adapter.memory.spaces())
            and set(names).isdisjoint(spaces)
        ):
            lines.append(inline(f"The space {names[0]} holds nothing; --all-spaces covers each"))
    if not (args.dry_run and pruned.erased):
        lines.insert(0, describe_erasure(pruned, "Would erase" if args.dry_run else "Erased"))
    else:
        lines += [inline(f"Remains: {copy}") for copy in pruned.remains]
    report(args, pruned, "\n".join(lines))


COMMANDS = {
    "prune": Command(
        _prune,
        "--older-than 30d --all-spaces --dry-run",
        [
            argument(
                "--older-than",
                default=f"{DEFAULT_AGE // _DAY}d",
                metavar="AGE",
                help="such as 12h, 30d or 8w; default: %(default)s",
            ),
            argument("--rules", action="store_true", help="erase the user's old rules too"),
            argument("--dry-run", action="store_true", help="only list what would go"),
            SPACE,
            argument("--all-spaces", action="store_true", help="work in every space"),
            YES,
        ],
    ),
}
