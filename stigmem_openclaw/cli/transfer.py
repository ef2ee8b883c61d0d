"""Commands that move the whole store: export and import, backup and restore."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .. import files, variables
from ..adapter import OpenClawStigmemAdapter
from ..databases import is_embedded, is_postgres
from ..errors import OpenClawInputError
from ..storage.sqlite.database import SqliteDatabase
from ..text.fence import inline
from .command import YES, Args, Command, argument, ask_first, connect, report
from .progress import progress_bar

_SPACES_SHOWN = 10


@contextmanager
def _tidy_adapter() -> Iterator[OpenClawStigmemAdapter]:
    """Connect, and turn the signals that end a process into an exit that removes private drafts."""
    with ExitStack() as stack:
        is_main = threading.current_thread() is threading.main_thread()
        for number in (signal.SIGTERM, getattr(signal, "SIGHUP", None)) if is_main else ():
            if number and signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda received, _: sys.exit(128 + received))
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield stack.enter_context(connect())


def _say_what_is_left_out(*, of_backup: bool = False) -> None:
    url = variables.URL.read_or("sqlite:")
    if not is_embedded(url) and (of_backup or not is_postgres(url)):
        where = "in PostgreSQL" if is_postgres(url) else "on the node"
        print(f"The shared facts {where} are not included.", file=sys.stderr)
    if of_backup and is_postgres(variables.DATABASE.read_or("")):
        print("Working memory, which is in PostgreSQL, is not included.", file=sys.stderr)


def _export(args: Args) -> None:
    with _tidy_adapter() as adapter, progress_bar() as progress:
        _say_what_is_left_out()
        if args.file in ("-", "/dev/stdout"):
            adapter.export_to(sys.stdout.buffer, progress)
            return
        path = files.expanded(args.file)
        if SqliteDatabase(adapter.database_path).owns(path.resolve()):
            raise OpenClawInputError(f"{path} is the database itself; choose another file")
        if path.exists() and not path.is_file():
            with path.open("wb") as device:
                counts = adapter.export_to(device, progress)
        else:
            _refuse_to_replace_other_files(path)
            with files.Replacement(path.resolve()) as new:
                counts = adapter.export_to(new.file, progress)
                new.commit()
    report(args, counts, _counted("Exported", counts))


def _refuse_to_replace_other_files(path: Path) -> None:
    from ..formats.export_lines import is_export

    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if not is_export(file):
                raise OpenClawInputError(f"{path} exists and is not an export; choose another file")


def _import(args: Args) -> None:
    with _tidy_adapter() as adapter, progress_bar() as progress, ExitStack() as stack:
        path = files.expanded(args.file)
        file = sys.stdin.buffer if args.file == "-" else stack.enter_context(path.open("rb"))
        counts = adapter.import_from(file, progress)
        spaces = adapter.memory.spaces()
    lines = [_counted("Imported", counts)]
    if spaces not in ([], ["default"]):
        # A project's space is named after its folder, which may be elsewhere on this machine.
        more = f" and {len(spaces) - _SPACES_SHOWN:,} more" * (len(spaces) > _SPACES_SHOWN)
        lines.append(inline(f"Spaces: {', '.join(spaces[:_SPACES_SHOWN])}{more}"))
        lines.append("If a project's folder has moved: stigmem-openclaw spaces rename OLD NEW")
    report(args, counts, "\n".join(lines))


def _backup(args: Args) -> None:
    with _tidy_adapter() as adapter:
        adapter.backup(args.file)
        _say_what_is_left_out(of_backup=True)
    done = {"database": str(adapter.database_path), "backup": args.file}
    report(args, done, f"Backed up {adapter.database_path} to {args.file}")


def _restore(args: Args) -> None:
    with _tidy_adapter() as adapter:
        ask_first(args, f"Replace all that {adapter.database_path} holds with {args.file}?")
        adapter.restore(args.file)
    done = {"database": str(adapter.database_path), "backup": args.file}
    report(args, done, f"Restored {adapter.database_path} from {args.file}")


def _counted(verb: str, counts: dict[str, int]) -> str:
    labels = {
        "carried": "on the node",
        "left_out": "of other agents left out",
        "left_local": "in scope local left behind",
    }
    listed = (
        f"{n:,} {labels.get(kind, kind.replace('_', ' ') + '(s)')}"
        for kind, n in counts.items()
        if n
    )
    return f"{verb}: {', '.join(listed) or 'nothing'}"


def _file(stream: str) -> list[tuple[tuple[str, ...], dict[str, object]]]:
    return [argument("file", metavar="FILE", nargs="?", default="-", help=f"default: {stream}")]


COMMANDS = {
    "export": Command(_export, "memory.jsonl", _file("standard output")),
    "import": Command(_import, "memory.jsonl", _file("standard input")),
    "backup": Command(_backup, "memory.backup", [argument("file", metavar="FILE")]),
    "restore": Command(_restore, "memory.backup", [argument("file", metavar="FILE"), YES]),
}
