"""Commands for preferences, constraints and decisions."""

from .. import variables
from ..errors import OpenClawInputError
from ..facts import relations
from ..facts.context import BootContext
from ..facts.model import with_kind
from ..facts.personal import default_user
from ..facts.writer import OpenClawWriteResult
from ..hosts.options import BOOT_DECISIONS, folder_named
from ..text.private import without_private
from .calls import (
    DEFAULT_USER,
    FOR_USER,
    KEY,
    ONLY_USER,
    PROJECT,
    READING,
    REFS,
    SCOPE,
    Adapter,
    project_in,
    project_named,
    projects_in,
    reader,
    user_in,
    user_named,
    writer,
    writer_for_each,
)
from .command import (
    AS_OF,
    YES,
    Args,
    Command,
    argument,
    ask_first,
    connect,
    describe_erasure,
    for_each,
    text_to_keep,
)


def _boot(adapter: Adapter, args: Args) -> BootContext:
    projects = [*variables.PROJECT_ENTITIES.read_or([]), *projects_in(adapter, args.project or ())]
    projects += _projects_here(adapter, is_only=not projects)
    return adapter.boot(
        default_user() if args.user is None else user_named(args.user),
        None,
        projects,
        token_budget=args.token_budget,
        as_of=args.as_of,
        decisions=args.decisions,
    )


def _projects_here(adapter: Adapter, *, is_only: bool) -> list[str]:
    """A folder outside any repository counts once it has constraints, or a host has worked in it.

    Otherwise a boot in the home folder would leave out the work of every project.
    """
    from ..hosts.projects import Places

    places = Places.of(".", adapter.memory)
    is_project = places.project.git or not is_only or places.spaces[0] in adapter.memory.spaces()
    return (
        list(places.all_entities(adapter))
        if is_project or adapter.history(places.entities[0])
        else []
    )


def _constrain(adapter: Adapter, args: Args) -> OpenClawWriteResult:
    """`project:PATH` is stored as typed, for programs that boot with it. Clones find it too."""
    from ..hosts.projects import Places

    text, folder = text_to_keep(args.text), folder_named(args.project)
    if folder is None:
        return adapter.add_constraint(project_named(args.project), text)
    if not (folder.is_absolute() or folder.is_dir()):
        raise OpenClawInputError(f"{args.project} is not a folder")
    places = Places.of(folder, adapter.memory)
    is_full = args.project.removeprefix("project:") == str(folder) and folder.is_absolute()
    written = adapter.add_constraint(
        project_named(args.project) if is_full else places.entities[0], text
    )
    places.mark(adapter.memory, *[str(folder)] * (is_full and folder != places.project.root))
    places.publish(adapter, [written.entity])
    return written


def _recall(adapter: Adapter, args: Args) -> BootContext:
    return adapter.recall_context(
        " ".join(args.query),
        scope=args.scope,
        token_budget=args.token_budget,
        limit=args.limit,
        user=user_in(args),
        as_of=args.as_of,
    )


def _decide(adapter: Adapter, args: Args) -> OpenClawWriteResult:
    return adapter.emit_decision(
        with_kind("decision", args.entity),
        text_to_keep(args.summary),
        args.scope,
        derived_from=args.ref,
        idempotency_key=args.key,
        supersedes=args.supersedes or (),
        project=project_in(args),
    )


def _erase(args: Args) -> int:
    def erase(target: str) -> tuple[object, str]:
        gone = adapter.erase(target, dry_run=args.dry_run)
        return gone, describe_erasure(gone, "Would erase" if args.dry_run else "Erased")

    with connect() as adapter:
        if not args.dry_run:
            ask_first(args, f"Erase {', '.join(args.names)} for good?")
        return for_each(args, args.names, erase)


COMMANDS = {
    "boot": Command(
        reader(_boot, "Nothing is stored for this user, these projects or this agent."),
        "user:owner --project project:shop",
        [
            argument("user", metavar="USER", nargs="?", help=DEFAULT_USER),
            argument(
                "--project",
                action="append",
                help="repeatable; adds to this folder's and STIGMEM_PROJECT_ENTITIES",
            ),
            argument(
                "--decisions",
                type=int,
                default=BOOT_DECISIONS,
                metavar="N",
                help="how many of the newest to show; default: %(default)s",
            ),
            AS_OF,
            *READING,
        ],
    ),
    "recall": Command(
        reader(_recall, "No fact matches."),
        '"How do we take payments?"',
        [
            argument("query", nargs="+", metavar="QUESTION"),
            argument("--limit", type=int, default=20, metavar="N"),
            argument("--scope", help=f"only one of {', '.join(relations.SCOPES)}"),
            *(FOR_USER, AS_OF, *READING),
        ],
    ),
    "prefer": Command(
        writer(
            lambda a, args: a.set_preference(
                user_named(args.user), args.name, without_private(args.value)
            )
        ),
        "user:owner theme dark",
        [
            argument("user", metavar="USER"),
            argument("name", metavar="NAME"),
            argument("value", metavar="VALUE"),
        ],
    ),
    "constrain": Command(
        writer(_constrain),
        'project:shop "Card numbers never reach our servers."',
        [
            argument("project", metavar="PROJECT", help="a name, or a folder such as ."),
            argument("text", metavar="TEXT"),
        ],
    ),
    "decide": Command(
        writer(_decide),
        'decision:payments "Use hosted checkout pages." --key payments',
        [
            argument("entity", metavar="ENTITY"),
            argument("summary", metavar="SUMMARY"),
            argument(
                "--supersedes",
                action="append",
                metavar="FACT_ID",
                help="a decision that this one ends; repeatable",
            ),
            *(PROJECT, REFS, KEY, SCOPE),
        ],
    ),
    "retract": Command(
        writer_for_each(lambda a, args, id_: a.retract(id_, user=user_in(args))),
        "FACT_ID",
        [argument("names", metavar="FACT_ID", nargs="+", help="as `list` shows it"), ONLY_USER],
    ),
    "erase": Command(
        _erase,
        "user:alice --dry-run",
        [
            argument(
                "names", metavar="ID", nargs="+", help="a fact's id, an entity, or an artifact's id"
            ),
            argument("--dry-run", action="store_true", help="only show what would go"),
            YES,
        ],
    ),
}
