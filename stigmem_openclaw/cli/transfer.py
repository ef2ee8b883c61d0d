"""Export and import."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from .. import files
from ..errors import OpenClawInputError
from ..transfer import Progress
from .command import Args, Command, argument, connect, report


@contextmanager
def _progress() -> Iterator[Progress]:
    """A bar for each phase, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from tqdm import tqdm

    with tqdm(unit=" records", leave=False) as bar:

        def show(phase: str, done: int, total: int | None) -> None:
            if bar.desc != phase:
                bar.desc, bar.total = phase, total
                bar.reset()
            bar.update(done - bar.n)

        yield show


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """An owner-only file that takes the place of `path` once it is whole."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / "export"
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def _export(args: Args) -> None:
    with connect() as adapter, _progress() as progress, ExitStack() as stack:
        if args.file == "-":
            adapter.export_to(sys.stdout.buffer, progress)
            return
        path = files.expanded(args.file).resolve()
        database = adapter.database_path.resolve()
        if str(path) in (f"{database}{suffix}" for suffix in ("", "-wal", "-shm")):
            raise OpenClawInputError(f"{path} is the database itself; choose another file")
        is_device = path.exists() and not path.is_file()
        file = stack.enter_context(path.open("wb") if is_device else _replacing(path))
        counts = adapter.export_to(file, progress)
    report(args, counts, _counted("Exported", counts))


def _import(args: Args) -> None:
    with connect() as adapter, _progress() as progress, ExitStack() as stack:
        path = files.expanded(args.file)
        file = sys.stdin.buffer if args.file == "-" else stack.enter_context(path.open("rb"))
        counts = adapter.import_from(file, progress)
    report(args, counts, _counted("Imported", counts))


def _counted(verb: str, counts: dict[str, int]) -> str:
    labels = {"carried": "on the node", "left_local": "in scope local left behind"}
    listed = (f"{n:,} {labels.get(kind, f'{kind}(s)')}" for kind, n in counts.items() if n)
    return f"{verb}: {', '.join(listed) or 'nothing'}"


def _file(stream: str) -> list[tuple[tuple[str, ...], dict[str, object]]]:
    return [argument("file", metavar="FILE", nargs="?", default="-", help=f"default: {stream}")]


COMMANDS = {
    "export": Command(_export, "memory.jsonl", _file("standard output")),
    "import": Command(_import, "memory.jsonl", _file("standard input")),
}
