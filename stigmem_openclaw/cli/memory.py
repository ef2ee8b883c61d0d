"""Commands for working memory."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from .. import clock
from ..adapter import OpenClawStigmemAdapter
from ..errors import OpenClawInputError, OpenClawNotFoundError, OpenClawSharingError
from ..forgotten import Forgotten
from ..hosts.options import folder_named
from ..hosts.projects import Places
from ..memory import model
from ..memory.api import Memory
from ..memory.classify import headed_text
from ..memory.model import TURN_PREFIX, Artifact, Turn
from ..memory.several import Spaces
from ..text.dates import local_day
from ..text.fence import inline
from ..text.passages import best_passage
from ..text.private import without_private
from ..text.terms import query_weights
from .command import (
    SINCE,
    UNTIL,
    Args,
    Argument,
    Command,
    agrees,
    argument,
    connect,
    describe_erasure,
    for_each,
    report,
    text_to_keep,
)

_FILTERS = ("type", "status", "derived_from")
_ID = argument("id", metavar="ID")
_IDS = argument("ids", metavar="ID", nargs="+")
_PASSAGE = 160
_TEXT = argument("text", metavar="TEXT", nargs="?", help="default: standard input")
_TYPE = argument("--type", help=", ".join(model.TYPES))
_STATUS = argument("--status", help=", ".join(model.STATUSES))
_CONVERSATION = argument("--conversation", metavar="NAME")
SPACE = argument("--space", help="a name, or a project's folder such as .")


def spaces_for(adapter: OpenClawStigmemAdapter, typed: str | None) -> Spaces:
    """Return the spaces for `--space`. Without it, they are the default and this project's."""
    memory = adapter.memory
    if typed is None:
        return Spaces(memory, Places.of(".", memory).spaces)
    if not (folder := folder_named(typed)) or typed.startswith("project:"):
        return Spaces(memory.space(typed))
    names = Places.of(folder, memory).spaces
    # A full path is itself the name of a space, as is any other that already holds something.
    is_name = Path(typed).is_absolute() or typed in memory.spaces()
    return Spaces(memory.space(typed if is_name else names[0]), names)


def _command(
    work: Callable[[Spaces, Args], tuple[Any, str]], example: str, *arguments: Argument
) -> Command:
    def run(args: Args) -> None:
        with connect() as adapter:
            report(args, *work(spaces_for(adapter, args.space), args))

    return Command(run, example, [*arguments, SPACE])


def _for_each_id(
    work: Callable[[Memory, Args, str], Any], describe: Callable[[list[Any]], tuple[Any, str]]
) -> Callable[[Args], int]:
    """Make a command that works on every space's copy of each id."""

    def run(args: Args) -> int:
        with connect() as adapter:
            holding = spaces_for(adapter, args.space).holding
            return for_each(
                args, args.ids, lambda i: describe([work(m, args, i) for m in holding(i)])
            )

    return run


def _line(item: Artifact) -> str:
    return inline(f"{item.id}  {item.status}  {item.type}  {item.title}")


def _hit_line(hit: Artifact | Turn, query: str = "") -> str:
    if isinstance(hit, Turn):
        at, label, text = hit.at, f"{hit.speaker}:", hit.text
    else:
        at, label, text = clock.parse(hit.captured_at), f"{hit.status} ", headed_text(hit)
    return inline(f"{hit.id}  {local_day(at)}  {label} {best_passage(query, text, _PASSAGE)}")


def _capture(spaces: Spaces, args: Args) -> tuple[Any, str]:
    artifact = spaces.first.capture(
        text_to_keep(args.text),
        type=args.type or "research_note",
        title=args.title and without_private(args.title),
        status=args.status,
        sensitivity=args.sensitivity,
        derived_from=args.derived_from,
        at=args.at,
        conversation=args.conversation,
        project=args.project,
        source="manual",
    )
    return artifact, f"{'Already stored' if artifact.duplicate else 'Stored'}: {_line(artifact)}"


def _search(args: Args) -> None:
    query = " ".join(args.query)
    with connect() as adapter:
        hits = _hits(spaces_for(adapter, args.space), query, args)
    lines = "\n".join(_hit_line(hit, query) for hit in hits)
    report(args, hits, lines or "Nothing matches.", marked=query_weights(query) if hits else ())


def _hits(spaces: Spaces, query: str, args: Args) -> list[Artifact] | list[Turn]:
    hits: list[Artifact] | list[Turn]
    common = {name: getattr(args, name) for name in ("limit", "since", "until")}
    if args.shared:
        _refuse_with(args, "shared", (*_FILTERS, "all", "turns", "conversation"))
        hits = spaces.first.search_shared(query, **common)
    elif args.turns:
        _refuse_with(args, "turns", (*_FILTERS, "all"))
        hits = spaces.search_turns(query, session_id=args.conversation, **common)
    else:
        filters = (*common, "conversation", *_FILTERS)
        hits = spaces.search(
            query, include_retired=args.all, **{name: getattr(args, name) for name in filters}
        )
    return hits


def would_erase(memory: Memory, ids: Iterable[str]) -> list[str]:
    """Describe the items of a dry run well enough to judge it."""
    return [
        f"Would erase {id_ if id_.startswith(TURN_PREFIX) else _hit_line(memory.get(id_))}"
        for id_ in ids
    ]


def _refuse_with(args: Args, mode: str, options: Iterable[str]) -> None:
    for name in options:
        if getattr(args, name):
            raise OpenClawInputError(f"--{name.replace('_', '-')} does not work with --{mode}")


def _promote(spaces: Spaces, args: Args) -> tuple[Any, str]:
    if not args.confirm:
        if not sys.stdin.isatty():
            raise OpenClawSharingError("sharing cannot be undone, so it needs --confirm")
        if not agrees(f"Share {args.id} with the team, for good?"):
            raise OpenClawSharingError("nothing was shared")
    item = spaces.holding(args.id)[0].promote(args.id, confirm=True)
    return item, f"Shared as {item.shared_as}"


def _forget(memory: Memory, _: Args, id_: str) -> Forgotten:
    try:
        return memory.forget(id_)
    except OpenClawNotFoundError as error:
        hint = "--space names another space, and a shared fact takes retract or erase"
        raise OpenClawNotFoundError(f"{error}; {hint}") from None


def _forgotten(copies: list[Forgotten]) -> tuple[Any, str]:
    forgotten = sum(copies, Forgotten())
    return forgotten, describe_erasure(forgotten)


def _conversations(spaces: Spaces, args: Args) -> tuple[Any, str]:
    names = sorted({name for memory in spaces.each for name in memory.conversations()})
    return names, "\n".join(map(inline, names)) or "This space has no conversations."


def _extract(spaces: Spaces, args: Args) -> tuple[Any, str]:
    notes = spaces.first.extract(
        text_to_keep(args.text),
        workspace=args.workspace,
        window_minutes=args.window,
        conversation=args.conversation,
    )
    return notes, "\n".join(f"{note.label}: {note.text}" for note in notes) or "No new notes."


COMMANDS = {
    "capture": _command(
        _capture,
        '"Webhooks are retried for three days." --title "Webhook retries"',
        *(_TEXT, _TYPE, _STATUS, _CONVERSATION),
        argument("--title"),
        argument("--sensitivity", help=", ".join(model.SENSITIVITIES)),
        argument("--derived-from", action="append", metavar="ID", help="repeatable"),
        argument("--project"),
        argument("--at", metavar="TIME", help="when it was written, in ISO 8601; default: now"),
    ),
    "search": Command(
        _search,
        '"webhook retries" --since 7d',
        [
            argument(
                "query", nargs="*", metavar="QUERY", help="without one, the newest come first"
            ),
            argument("--limit", type=int, default=10, metavar="N"),
            *(_TYPE, _STATUS, _CONVERSATION, SINCE, UNTIL),
            argument("--derived-from", metavar="ID"),
            argument("--all", action="store_true", help="include deprecated and discarded ones"),
            argument("--turns", action="store_true", help="search conversation turns instead"),
            argument("--shared", action="store_true", help="search what the team shared instead"),
            SPACE,
        ],
    ),
    "set-status": Command(
        _for_each_id(
            lambda memory, args, id_: memory.set_status(id_, args.status),
            lambda copies: (copies[0], _line(copies[0])),
        ),
        "ID validated",
        [_IDS, argument("status", metavar="STATUS", help=", ".join(model.STATUSES)), SPACE],
    ),
    "promote": _command(
        _promote,
        "ID --confirm",
        _ID,
        argument("--confirm", "--yes", action="store_true", help="do not ask"),
    ),
    "forget": Command(_for_each_id(_forget, _forgotten), "ID", [_IDS, SPACE]),
    "conversations": _command(_conversations, "--space ~/code/shop"),
    "extract": _command(
        _extract,
        '"I restarted the gateway on port 8080." --workspace .',
        *(_TEXT, _CONVERSATION),
        argument("--workspace", metavar="DIR", help="also append to DIR/memory/daily/"),
        argument("--window", type=float, default=30, metavar="MINUTES", help="for repeats"),
    ),
}
