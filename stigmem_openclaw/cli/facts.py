"""Commands for shared facts."""

from collections.abc import Callable

from .. import variables
from ..adapter import OpenClawStigmemAdapter
from ..facts import relations
from ..facts.context import BootContext
from ..facts.model import normal_entity, with_kind
from ..facts.personal import default_user
from ..facts.writer import OpenClawWriteResult
from ..text.fence import inline
from ..text.private import without_private
from ..text.summary import DEFAULT_BUDGET
from .command import (
    YES,
    Args,
    Command,
    argument,
    ask_first,
    connect,
    describe_erasure,
    report,
    text_to_keep,
)

Adapter = OpenClawStigmemAdapter

_NOT_SHOWN = "There are facts, but a summary within this token budget shows none; try --json."


def _user(typed: str | None) -> str:
    return _entity("user", typed, [default_user()]) if typed is not None else default_user()


def _project(typed: str) -> str:
    return _entity("project", typed, variables.PROJECT_ENTITIES.read_or([]))


def _entity(kind: str, typed: str, in_use: list[str]) -> str:
    """Read `owner` as `user:owner`, where boot looks, unless a setting has the bare name."""
    return typed if normal_entity(typed) in map(normal_entity, in_use) else with_kind(kind, typed)


def _boot(adapter: Adapter, args: Args) -> BootContext:
    projects = [*variables.PROJECT_ENTITIES.read_or([]), *map(_project, args.project or ())]
    return adapter.boot(_user(args.user), None, projects, token_budget=args.token_budget)


def _reader(read: Callable[[Adapter, Args], BootContext], empty: str) -> Callable[[Args], None]:
    def run(args: Args) -> None:
        with connect() as adapter:
            context = read(adapter, args)
        listing = [
            f"{fact.id}  {inline(f'{fact.relation} on {fact.entity}: {fact.value}'[:200])}"
            for fact in context.facts
            if args.ids
        ]
        text = context.summary or (_NOT_SHOWN if context else empty)
        report(args, context, "\n".join([text, *listing]))

    return run


def _writer(write: Callable[[Adapter, Args], OpenClawWriteResult]) -> Callable[[Args], None]:
    def run(args: Args) -> None:
        with connect() as adapter:
            result = write(adapter, args)
        facts = zip(result.relations, result.fact_ids, strict=True)
        outcome = "Written" if result.created else "Already so"
        lines = [f"{outcome}: {result.entity}", *(f"  {id_}  {name}" for name, id_ in facts)]
        report(args, result, "\n".join(lines))

    return run


def _erase(args: Args) -> None:
    with connect() as adapter:
        if not args.dry_run:
            ask_first(args, f"Erase {args.target} for good?")
        forgotten = adapter.erase(args.target, dry_run=args.dry_run)
    report(
        args, forgotten, describe_erasure(forgotten, "Would erase" if args.dry_run else "Erased")
    )


_READING = (
    argument("--token-budget", type=int, default=DEFAULT_BUDGET, metavar="N"),
    argument("--ids", action="store_true", help="also list the id of each fact"),
)
_SCOPE = argument("--scope", default="company", help=", ".join(relations.SCOPES))
_KEY = argument("--key", "--idempotency-key", help="makes a retry harmless")
_REFS = argument("--ref", action="append", metavar="FACT_ID", help="a fact to cite; repeatable")
_TO = argument("to", metavar="AGENT", help="must be on the allowlist")
_USER = argument("user", metavar="USER")
_DEFAULT_USER = "default: STIGMEM_USER_ENTITY, or else user:owner"
_FOR_USER = argument("--user", help=_DEFAULT_USER)

COMMANDS = {
    "boot": Command(
        _reader(
            _boot,
            "Nothing is stored for this user, these projects or this agent.",
        ),
        "user:owner --project project:shop",
        [
            argument("user", metavar="USER", nargs="?", help=_DEFAULT_USER),
            argument(
                "--project", action="append", help="repeatable; adds to STIGMEM_PROJECT_ENTITIES"
            ),
            *_READING,
        ],
    ),
    "recall": Command(
        _reader(
            lambda a, args: a.recall_context(
                " ".join(args.query),
                scope=args.scope,
                token_budget=args.token_budget,
                limit=args.limit,
                user=_user(args.user),
            ),
            "No fact matches.",
        ),
        '"How do we take payments?"',
        [
            argument("query", nargs="+", metavar="QUESTION"),
            argument("--limit", type=int, default=20, metavar="N"),
            argument("--scope", help=f"only one of {', '.join(relations.SCOPES)}"),
            _FOR_USER,
            *_READING,
        ],
    ),
    "inbox": Command(
        _reader(
            lambda a, args: a.inbox(token_budget=args.token_budget, user=_user(args.user)),
            "The inbox is empty.",
        ),
        "--json",
        [_FOR_USER, *_READING],
    ),
    "prefer": Command(
        _writer(
            lambda a, args: a.set_preference(
                _user(args.user), args.name, without_private(args.value)
            )
        ),
        "user:owner theme dark",
        [_USER, argument("name", metavar="NAME"), argument("value", metavar="VALUE")],
    ),
    "constrain": Command(
        _writer(lambda a, args: a.add_constraint(_project(args.project), text_to_keep(args.text))),
        'project:shop "Card numbers never reach our servers."',
        [argument("project", metavar="PROJECT"), argument("text", metavar="TEXT")],
    ),
    "decide": Command(
        _writer(
            lambda a, args: a.emit_decision(
                args.entity, text_to_keep(args.summary), args.scope, None, args.ref, args.key
            )
        ),
        'decision:payments "Use hosted checkout pages." --key payments',
        [
            argument("entity", metavar="ENTITY"),
            argument("summary", metavar="SUMMARY"),
            *(_REFS, _KEY, _SCOPE),
        ],
    ),
    "handoff": Command(
        _writer(
            lambda a, args: a.emit_handoff(
                a.source_entity,
                args.to,
                text_to_keep(args.summary),
                args.ref or [],
                args.continuation and without_private(args.continuation),
                args.scope,
                args.key,
            )
        ),
        'agent:openclaw "The design is settled." --continuation "Build the redirect." --key design',
        [
            _TO,
            argument("summary", metavar="SUMMARY"),
            argument("--continuation", metavar="TEXT", help="what to do next"),
            *(_REFS, _KEY, _SCOPE),
        ],
    ),
    "escalate": Command(
        _writer(
            lambda a, args: a.emit_escalation(
                args.to, text_to_keep(args.goal), args.priority, args.scope, args.key
            )
        ),
        'agent:openclaw "Staging rejects webhooks." --priority high',
        [
            _TO,
            argument("goal", metavar="GOAL"),
            argument("--priority", default="medium", help=", ".join(relations.PRIORITIES)),
            *(_KEY, _SCOPE),
        ],
    ),
    "ack": Command(
        _writer(lambda a, args: a.acknowledge(args.entity)),
        "handoff:design",
        [argument("entity", metavar="ENTITY", help="as `inbox` shows it")],
    ),
    "retract": Command(
        _writer(lambda a, args: a.retract(args.fact_id)),
        "FACT_ID",
        [argument("fact_id", metavar="FACT_ID", help="as `boot --ids` shows it")],
    ),
    "erase": Command(
        _erase,
        "user:alice --dry-run",
        [
            argument("target", metavar="ID", help="a fact's id, an entity, or an artifact's id"),
            argument("--dry-run", action="store_true", help="only show what would go"),
            YES,
        ],
    ),
}
