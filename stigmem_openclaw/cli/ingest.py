"""The command that brings in Markdown files and chat logs."""

from collections.abc import Iterator

from .. import files
from ..memory.model import Ingested
from ..text.fence import inline
from .command import Args, Command, argument, connect, report
from .memory import SPACE, spaces_for, would_erase
from .progress import progress_bar


def _ingest(args: Args) -> int:
    with connect() as adapter, progress_bar() as progress:
        memory = spaces_for(adapter, args.space).first
        done = memory.ingest(args.paths, dry_run=args.dry_run, again=args.again, progress=progress)
        doomed = would_erase(memory, done.dropped_ids) if args.dry_run else []
    report(args, done, "\n".join([*doomed, *map(inline, _described(done, args.dry_run))]))
    is_in_vain = done.skipped and not (done.files or done.dropped or done.kept)
    return int(bool(is_in_vain) or not all(files.expanded(path).exists() for path in args.paths))


def _described(done: Ingested, dry_run: bool) -> Iterator[str]:
    yield from (f"Skipped {file.path}: {file.reason}" for file in done.skipped)
    yield from (f"In {file.path}: {file.reason}" for file in done.warnings)
    added, dropped = ("to add", "to drop") if dry_run else ("added", "dropped")
    yield (
        f"Read {done.files:,} file(s): {done.added:,} item(s) {added}, {done.dropped:,} {dropped}, "
        f"{done.unchanged:,} already stored"
    )
    if done.kept:
        yield f"{done.kept:,} that no file has any more stay: they were saved, validated or shared"
    if done.forgotten:
        yield f"{done.forgotten:,} that were forgotten stay out; --again brings them back"
    if dry_run:
        yield "This was a dry run: nothing was changed"


COMMANDS = {
    "ingest": Command(
        _ingest,
        "MEMORY.md memory/ --dry-run",
        [
            argument("paths", metavar="PATH", nargs="+", help="a .md or .jsonl file, or a folder"),
            argument("--dry-run", action="store_true", help="only say what would change"),
            argument("--again", action="store_true", help="also bring back what was forgotten"),
            SPACE,
        ],
    ),
}
