"""What the commands for shared facts have in common: their arguments, and showing a result."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from typing import TypeVar

from .. import variables
from ..adapter import OpenClawStigmemAdapter
from ..facts import relations
from ..facts.context import BootContext
from ..facts.model import Fact, with_kind
from ..facts.personal import default_user
from ..facts.writer import OpenClawWriteResult
from ..hosts.options import NO_PROJECT, entity_named, folder_named
from ..text import checks
from ..text.fence import fence, inline
from ..text.summary import DEFAULT_BUDGET
from .command import PROGRAM, Args, argument, connect, for_each, report

Adapter = OpenClawStigmemAdapter
Run = Callable[[Args], None]
T = TypeVar("T")

_NOT_SHOWN = "There are facts, but a summary within this token budget shows none; try --json."

IDS = argument("--ids", action="store_true", help="also list the id of each fact")
READING = (argument("--token-budget", type=int, default=DEFAULT_BUDGET, metavar="N"), IDS)
SCOPE = argument("--scope", default="company", help=", ".join(relations.SCOPES))
KEY = argument("--key", "--idempotency-key", help="makes a retry harmless")
REFS = argument("--ref", action="append", metavar="FACT_ID", help="a fact to cite; repeatable")
PROJECT = argument("--project", help="a name, a folder such as ., or none")
DEFAULT_USER = "default: STIGMEM_USER_ENTITY, or else user:owner"
FOR_USER = argument("--user", help=DEFAULT_USER)
ONLY_USER = argument("--user", help="leave out what is another user's")


def user_named(typed: str) -> str:
    return entity_named("user", typed, [default_user()])


def project_named(typed: str) -> str:
    return entity_named("project", typed, variables.PROJECT_ENTITIES.read_or([]))


def entity_for(adapter: Adapter, typed: str) -> str:
    """Read a short name, such as `design`, as the first entity of that name that has any fact."""
    kinds = ("handoff", "escalation", "decision", "user", "project")
    names = (
        () if ":" in typed or not typed.strip() else (typed, *(with_kind(k, typed) for k in kinds))
    )
    return next(filter(adapter.history, names), typed)


def user_in(args: Args) -> str | None:
    return None if args.user is None else user_named(args.user)


def project_in(args: Args, *, is_work: bool = False) -> str | None:
    """Return the entity for `--project`. Work that names none is the current repository's."""
    from ..hosts.repository import entity_of, find_project

    if args.project is None:
        here = find_project(".")
        return entity_of(here.name) if is_work and here.git else None
    if args.project.strip().lower() == NO_PROJECT:
        return None
    folder = folder_named(args.project)
    return entity_of(find_project(folder).name) if folder else project_named(args.project)


def projects_in(adapter: Adapter, typed: Iterable[str]) -> list[str]:
    """Return every entity of the projects that were named, each by its name or by a folder."""
    from ..hosts.projects import Places

    projects: list[str] = []
    for name in typed:
        folder = folder_named(name)
        projects += Places.of(folder, adapter.memory).all_entities(adapter) if folder else ()
        projects += [] if folder and not folder.is_absolute() else [project_named(name)]
    return projects


def reader(read: Callable[[Adapter, Args], BootContext], empty: str) -> Run:
    """Make a command that prints a summary, or `empty` if there is nothing to tell."""

    def run(args: Args) -> None:
        with connect() as adapter:
            context = read(adapter, args)
        text = context.summary or (_NOT_SHOWN if context or context.omitted else empty)
        report(args, context, "\n".join([text, *_ids(args, context.facts)]))

    return run


def lister(
    read: Callable[[Adapter, Args], Sequence[T]],
    show: Callable[[Sequence[T], int], BootContext],
    empty: str,
) -> Run:
    """Make a command that prints a list whole, however long it is."""

    def run(args: Args) -> None:
        with connect() as adapter, _warnings_shown():
            found = read(adapter, args)
        shown = show(found, checks.TOKENS)
        report(args, found, "\n".join([shown.summary or empty, *_ids(args, shown.content_facts)]))

    return run


def writer(write: Callable[[Adapter, Args], OpenClawWriteResult]) -> Run:
    """Make a command that prints what it wrote, and any warning on standard error."""

    def run(args: Args) -> None:
        with connect() as adapter, _warnings_shown() as warnings:
            report(args, *_written(write(adapter, args), warnings))

    return run


def writer_for_each(
    write: Callable[[Adapter, Args, str], OpenClawWriteResult],
) -> Callable[[Args], int]:
    """As `writer`, for each of the `names` that were given."""

    def run(args: Args) -> int:
        with connect() as adapter, _warnings_shown() as warnings:
            return for_each(args, args.names, lambda n: _written(write(adapter, args, n), warnings))

    return run


def _written(result: OpenClawWriteResult, warnings: list[str]) -> tuple[object, str]:
    warnings += [f"{result.entity}: {warning}" for warning in result.warnings]
    facts = zip(result.relations, result.fact_ids, strict=True)
    outcome = "Written" if result.created else "Already so"
    lines = [f"{outcome}: {result.entity}", *(f"  {id_}  {name}" for name, id_ in facts)]
    return result, "\n".join(lines)


def _ids(args: Args, facts: Sequence[Fact]) -> list[str]:
    """The list repeats stored text, so it has a fence too."""
    lines = [
        f"{fact.id}  {inline(f'{fact.relation} on {fact.entity}: {fact.value}'[:200])}"
        for fact in facts
        if args.ids
    ]
    return [fence(lines)] if lines else []


@contextmanager
def _warnings_shown() -> Iterator[list[str]]:
    """Print, escaped and once each, what the library logs and what is added to the list.

    A log without a handler goes to standard error. Setting one up would slow every command's start.
    """
    logged, added = io.StringIO(), list[str]()
    try:
        with redirect_stderr(logged):
            yield added
    finally:
        for line in dict.fromkeys([*logged.getvalue().splitlines(), *added]):
            said = line if line.startswith(f"{PROGRAM}: ") else f"{PROGRAM}: warning: {line}"
            print(inline(said), file=sys.stderr)
