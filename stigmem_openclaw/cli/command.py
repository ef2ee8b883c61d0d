"""What every command shares: its declaration, the adapter, input and output."""

import argparse
import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from ..errors import OpenClawInputError
from ..text import checks
from ..text.fence import inline, printable
from ..text.private import without_private

if TYPE_CHECKING:
    from ..adapter import OpenClawStigmemAdapter
    from ..forgotten import Forgotten

PROGRAM = "stigmem-openclaw"
_DOCUMENT = re.compile(r"[\w./~-]+\.(?:md|txt|jsonl?)", re.IGNORECASE)
Args = argparse.Namespace
Argument = tuple[tuple[str, ...], dict[str, Any]]


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {_one_line(message)} (see --help)\n")


class Command(NamedTuple):
    """`run` returns the exit code, or None for success. `example` follows the command's name."""

    run: Callable[[Args], int | None]
    example: str
    arguments: Sequence[Argument] = ()

    def parser(self, name: str, summary: str) -> Parser:
        parser = Parser(
            prog=f"{PROGRAM} {name}",
            description=summary[0].upper() + summary[1:] + ".",
            epilog=f"example:\n  {PROGRAM} {name} {self.example}".rstrip(),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        for flags, options in self.arguments:
            parser.add_argument(*flags, **options)
        parser.add_argument("--json", action="store_true", help="print JSON, for programs")
        return parser


def argument(*flags: str, **options: Any) -> Argument:
    return flags, options


YES = argument("--yes", "-y", action="store_true", help="do not ask")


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


def report(args: Args, data: object, text: str) -> None:
    """Print `data` for programs, or `text` for people. Neither can control a terminal."""
    if args.json:
        from ..plain import plain

        print(json.dumps(data, default=plain))
    else:
        encoding = sys.stdout.encoding or "utf-8"
        print(printable(text).encode(encoding, "backslashreplace").decode(encoding))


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
        print(json.dumps({"error": getattr(error, "kind", "input"), "message": str(error)}))
    print(f"{PROGRAM}: {_one_line(str(error))}", file=sys.stderr)


def _one_line(message: str) -> str:
    return " ".join(printable(message).split())
