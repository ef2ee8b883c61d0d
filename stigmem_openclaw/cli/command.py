"""What every command shares: its declaration, the adapter, input and output."""

import argparse
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from .. import clock, files, variables
from ..errors import OpenClawError, OpenClawInputError
from ..facts.model import with_kind
from ..text import checks
from ..text.fence import inline, printable
from ..text.private import without_private

if TYPE_CHECKING:
    from ..adapter import OpenClawStigmemAdapter
    from ..forgotten import Forgotten

PROGRAM = "stigmem-openclaw"
_DOCUMENT = re.compile(r"[\w./~-]+\.(?:md|txt|jsonl?)", re.IGNORECASE)
_DAY = 86_400
_UNITS = {"seconds": 1, "minutes": 60, "hours": 3_600, "days": _DAY, "weeks": 7 * _DAY}
_UNITS |= {"months": 30 * _DAY, "years": 365 * _DAY}
_AGE = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+)")
_LONGEST_AGO = 1_000 * _UNITS["years"]
# What a terminal shows dim, bold and in cyan: ids and the fence, headings, and dates.
_STYLES = {
    r"^<<<.*>>>$|\burn:dkg:\w+:\w+|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b": 2,
    r"^###? .*": 1,
    r"\b\d{4}-\d\d-\d\d\b": 36,
}
_MATCH_STYLE = "1;33"
Args = argparse.Namespace
Argument = tuple[tuple[str, ...], dict[str, Any]]


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {_one_line(message)} (see --help)\n")


class Command(NamedTuple):
    """`run` returns the exit code, or None for success. `example` follows the command's name.

    One that `uses_store` takes `--db` and `--as`.
    """

    run: Callable[[Args], int | None]
    example: str
    arguments: Sequence[Argument] = ()
    uses_store: bool = True

    def parser(self, name: str, summary: str) -> Parser:
        parser = Parser(
            prog=f"{PROGRAM} {name}",
            description=summary[0].upper() + summary[1:] + ".",
            epilog=f"example:\n  {PROGRAM} {name} {self.example}".rstrip(),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        self.declare(parser)
        return parser

    def declare(self, parser: argparse.ArgumentParser) -> None:
        for flags, options in (*self.arguments, *OF_THE_STORE * self.uses_store, JSON):
            parser.add_argument(*flags, **options)


def argument(*flags: str, **options: Any) -> Argument:
    return flags, options


def seconds_in(age: str) -> float | None:
    """Read a length of time such as `7d` or `12 hours`. A bare number could mean anything."""
    if found := _AGE.fullmatch(age.strip().lower()):
        return next(
            (float(found[1]) * n for unit, n in _UNITS.items() if unit.startswith(found[2])), None
        )
    return None


def _moment(typed: str, *, is_end: bool) -> str:
    """Read `7d` as that long ago, and a date as the start or the end of that day here."""
    now, typed = clock.now(), typed.strip()
    if (seconds := seconds_in(typed.removesuffix(" ago"))) is not None:
        return clock.stamp(now - timedelta(seconds=min(seconds, _LONGEST_AGO)))
    with suppress(OverflowError, ValueError):
        day = datetime.combine(date.fromisoformat(typed), time.max if is_end else time.min)
        return clock.stamp(day.astimezone())
    return typed


def _time(flag: str, meaning: str) -> Argument:
    return argument(
        flag,
        type=partial(_moment, is_end=flag != "--since"),
        metavar="TIME",
        help=f"{meaning}: ISO 8601, or an age such as 7d",
    )


YES = argument("--yes", "-y", action="store_true", help="do not ask")
SINCE, UNTIL = _time("--since", "from this time on"), _time("--until", "up to this time")
AS_OF = _time("--as-of", "as it was then")
JSON = argument("--json", action="store_true", help="print JSON, for programs")
OF_THE_STORE = (
    argument("--db", metavar="DATABASE", help="a file or a URL, in place of the variables' store"),
    argument("--as", dest="agent_name", metavar="AGENT", help="act as this agent"),
)


def settings_from(args: Args, *, only_reads: bool) -> AbstractContextManager[None]:
    """Let `--db` and `--as` stand in for their variables, wherever those are read."""
    given = {}
    if (database := getattr(args, "db", None)) is not None:
        given = _store_variables(database.strip())
        if (
            only_reads
            and given["STIGMEM_URL"] == "sqlite:"
            and not files.expanded(database.strip()).exists()
        ):
            raise OpenClawInputError(f"there is no database {database}")
    if (agent := getattr(args, "agent_name", None)) is not None:
        given["STIGMEM_SOURCE_ENTITY"] = with_kind("agent", checks.name("--as", agent))
    return variables.overridden(given)


def _store_variables(database: str) -> dict[str, str]:
    """A file or PostgreSQL holds facts and working memory. A node holds only the facts."""
    checks.name("--db", database)
    if database.lower().startswith(("http://", "https://")):
        return {"STIGMEM_URL": database}
    if database.lower().startswith("sqlite:"):
        return {"STIGMEM_URL": database, "STIGMEM_OPENCLAW_DB": ""}
    if "://" in database and not database.lower().startswith("postgres"):
        raise OpenClawInputError("--db takes a file, a postgresql:// URL or a node's https:// URL")
    return {
        "STIGMEM_URL": database if "://" in database else "sqlite:",
        "STIGMEM_OPENCLAW_DB": database,
    }


def agrees(question: str) -> bool:
    """Put a question to the person at the terminal."""
    print(inline(f"{question} [y/N]"), end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def ask_first(args: Args, question: str) -> None:
    """Before what cannot be undone, ask a person. A script, or `--yes`, goes ahead."""
    if not args.yes and sys.stdin.isatty() and not agrees(question):
        raise OpenClawInputError("nothing was changed")


def describe_erasure(forgotten: "Forgotten", verb: str = "Erased") -> str:
    lines = [f"{verb} {id_}" for id_ in forgotten.erased] or [f"{verb} nothing"]
    return "\n".join(map(inline, [*lines, *(f"Remains: {copy}" for copy in forgotten.remains)]))


def connect() -> "OpenClawStigmemAdapter":
    from ..adapter import OpenClawStigmemAdapter

    return OpenClawStigmemAdapter.from_env(default_to_local=True)


def text_or_stdin(given: str | None) -> str:
    """Return an argument, or standard input when it is absent or `-`. A file's name is a slip."""
    if given not in (None, "-"):
        if _DOCUMENT.fullmatch(given) or os.path.isfile(os.path.expanduser(given)):  # noqa: PTH111, PTH113
            raise OpenClawInputError(
                f"{given} names a file, and this takes text: for what the file says, give - in its "
                f"place and add < {given}"
            )
        return given
    data = sys.stdin.buffer.read(checks.CONTENT_BYTES + 1)
    if len(data) > checks.CONTENT_BYTES:
        raise OpenClawInputError(
            f"the text is too long: the limit is {checks.CONTENT_BYTES:,} bytes"
        )
    return data.decode("utf-8-sig")


def text_to_keep(given: str | None) -> str:
    """As `text_or_stdin`, without what is in `<private>` tags."""
    return without_private(text_or_stdin(given))


def report(args: Args, data: object, text: str, marked: Iterable[str] = ()) -> None:
    """Print `data` for programs, or `text` for people. Neither can control a terminal.

    On a terminal the text is coloured, and words that begin with a `marked` one stand out.
    """
    if args.json:
        from ..plain import plain

        print(json.dumps(data, default=plain))
        return
    encoding = sys.stdout.encoding or "utf-8"
    text = printable(text).encode(encoding, "backslashreplace").decode(encoding)
    is_coloured = (
        sys.stdout.isatty() and not variables.NO_COLOR.read() and variables.TERM.read() != "dumb"
    )
    print(_coloured(text, marked) if is_coloured else text)


def _coloured(text: str, marked: Iterable[str]) -> str:
    words = "|".join(map(re.escape, marked))
    styles = _STYLES | ({rf"(?i:\b(?:{words})\w*)": _MATCH_STYLE} if words else {})
    codes, pattern = list(styles.values()), "|".join(f"({shape})" for shape in styles)
    return re.sub(
        pattern, lambda m: f"\x1b[{codes[(m.lastindex or 1) - 1]}m{m[0]}\x1b[0m", text, flags=re.M
    )


def for_each(
    args: Args, names: Sequence[str], work: Callable[[str], tuple[Any, str]], gap: str = "\n"
) -> int:
    """Do the same for several names, and return the exit code. One that fails stops no other.

    The JSON of one name is its own result, and that of several is a list.
    """
    if len(names) == 1:
        report(args, *work(names[0]))
        return 0
    done: list[tuple[Any, str]] = []
    for name in dict.fromkeys(names):
        try:
            done.append(work(name))
        except OpenClawError as error:
            done.append((_failure(error), ""))
            print(f"{PROGRAM}: {_one_line(str(error))}", file=sys.stderr)
    texts = [text for _, text in done if text]
    if texts or args.json:
        report(args, [data for data, _ in done], gap.join(texts))
    return int(len(texts) < len(done))


def outline(fields: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    """Yield a report as indented `name: value` lines, without its empty fields."""
    for name, value in fields.items():
        label = f"{indent}{name.replace('_', ' ')}:"
        if isinstance(value, Mapping):
            yield label
            yield from outline(value, indent + "  ")
        elif isinstance(value, bool):
            yield f"{label} {'yes' if value else 'no'}"
        elif value not in (None, []):
            listed = value if isinstance(value, list) else [value]
            yield f"{label} {inline(', '.join(map(str, listed)))}"


def report_failure(args: Args, error: Exception) -> None:
    if args.json:
        print(json.dumps(_failure(error)))
    print(f"{PROGRAM}: {_one_line(str(error))}", file=sys.stderr)


def _failure(error: Exception) -> dict[str, str]:
    return {"error": getattr(error, "kind", "input"), "message": str(error)}


def _one_line(message: str) -> str:
    return " ".join(printable(message).split())
