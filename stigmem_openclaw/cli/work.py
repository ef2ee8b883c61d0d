"""Commands for handoffs and escalations: sending, taking and answering them."""

from .. import variables
from ..calls.working import DEFAULT_LEASE
from ..errors import OpenClawInputError
from ..facts import relations
from ..facts.context import Work
from ..facts.leases import split_token
from ..facts.model import with_kind
from ..facts.writer import OpenClawWriteResult
from ..hosts import listings
from ..hosts.options import expires_in
from ..text.fence import inline
from ..text.private import without_private
from .calls import (
    FOR_USER,
    IDS,
    KEY,
    ONLY_USER,
    PROJECT,
    READING,
    REFS,
    SCOPE,
    Adapter,
    entity_for,
    lister,
    project_in,
    projects_in,
    reader,
    user_in,
    writer,
    writer_for_each,
)
from .command import Args, Command, argument, connect, report, text_to_keep


def _handoff(adapter: Adapter, args: Args) -> OpenClawWriteResult:
    return adapter.emit_handoff(
        adapter.source_entity,
        with_kind("agent", args.to),
        text_to_keep(args.summary),
        args.ref or [],
        text_to_keep("-") if args.continuation == "-" else without_private(args.continuation or ""),
        args.scope,
        args.key,
        project=project_in(args, is_work=True),
        priority=args.priority,
    )


def _escalate(adapter: Adapter, args: Args) -> OpenClawWriteResult:
    return adapter.emit_escalation(
        with_kind("agent", args.to),
        text_to_keep(args.goal),
        args.priority,
        args.scope,
        args.key,
        project=project_in(args, is_work=True),
        expires_in=expires_in(args.expires_in),
    )


def _claimed_for(adapter: Adapter, args: Args) -> list[str]:
    """In a repository the next item is one of its own, as in its boot."""
    if args.project is not None:
        return projects_in(adapter, [args.project]) if project_in(args) else []
    if args.entity or not project_in(args, is_work=True):
        return []
    return projects_in(adapter, [".", *variables.PROJECT_ENTITIES.read_or([])])


def _claim(args: Args) -> None:
    with connect() as adapter:
        claim = adapter.claim(
            args.entity and entity_for(adapter, args.entity),
            lease=args.lease,
            wait=args.wait,
            project=_claimed_for(adapter, args),
            user=user_in(args),
        )
    if claim is None:
        report(args, None, listings.unclaimed(args.entity))
        return
    held = f"Claimed {claim.entity} until {claim.until[:19]} UTC, attempt {claim.attempt}"
    report(
        args,
        claim,
        "\n".join([inline(held), f"Token: {inline(claim.token)}", listings.claimed(claim)]),
    )


def _renew(args: Args) -> None:
    with connect() as adapter:
        claim = adapter.renew(args.token, args.lease, user=user_in(args))
    report(args, claim, inline(f"Renewed {claim.entity} until {claim.until[:19]} UTC"))


def _release(args: Args) -> None:
    with connect() as adapter:
        adapter.release(
            item := entity_for(adapter, args.item), force=args.force, user=user_in(args)
        )
    entity, _ = split_token(item.strip())
    report(args, {"released": entity}, inline(f"Released {entity}"))


def _complete(adapter: Adapter, args: Args) -> OpenClawWriteResult:
    result = None if args.result is None else text_to_keep(args.result)
    return adapter.complete(
        entity_for(adapter, args.item), result, fact_refs=args.ref or (), user=user_in(args)
    )


def _sent(adapter: Adapter, args: Args) -> list[Work]:
    return adapter.sent(limit=args.limit, user=user_in(args))


def _ack(args: Args) -> int | None:
    if args.replies == bool(args.names):
        raise OpenClawInputError("name an ENTITY, or else give --replies")
    user = user_in(args)
    if not args.replies:
        return writer_for_each(
            lambda adapter, _, name: adapter.acknowledge(entity_for(adapter, name), user=user)
        )(args)
    with connect() as adapter:
        replies = adapter.inbox(user=user).replies
        results = [adapter.acknowledge(reply.entity, user=user) for reply in replies]
    lines = [inline(f"Acknowledged {result.entity}") for result in results]
    report(args, results, "\n".join(lines) or "There are no replies.")
    return None


_PRIORITY = argument("--priority", default="medium", help=", ".join(relations.PRIORITIES))
_LEASE = argument(
    "--lease",
    type=float,
    default=DEFAULT_LEASE,
    metavar="SECONDS",
    help="how long no other worker gets it; default: %(default)s",
)
_FORCE = argument("--force", action="store_true", help="by its name, whoever sent or holds it")
_TOKEN = argument("token", metavar="TOKEN", help="as `claim` printed it")
_ITEM = argument("item", metavar="ITEM", help="a claim's token, or the name of an unclaimed item")

COMMANDS = {
    "handoff": Command(
        writer(_handoff),
        'agent:openclaw "The design is settled." --continuation "Build the redirect." --key design',
        [
            argument("to", metavar="AGENT", help="must be on the allowlist"),
            argument("summary", metavar="SUMMARY"),
            argument("--continuation", metavar="TEXT", help="what to do next"),
            *(_PRIORITY, PROJECT, REFS, KEY, SCOPE),
        ],
    ),
    "escalate": Command(
        writer(_escalate),
        'agent:openclaw "Staging rejects webhooks." --priority high',
        [
            argument("to", metavar="TO", help="an agent: or user: on the allowlist"),
            argument("goal", metavar="GOAL"),
            argument(
                "--expires-in",
                metavar="SECONDS",
                help="or never; default: 24 hours for an agent, never for a user",
            ),
            *(_PRIORITY, PROJECT, KEY, SCOPE),
        ],
    ),
    "inbox": Command(
        reader(
            lambda a, args: a.inbox(token_budget=args.token_budget, user=user_in(args)),
            "The inbox is empty.",
        ),
        "--json",
        [FOR_USER, *READING],
    ),
    "claim": Command(
        _claim,
        "--lease 600 --wait 30",
        [
            argument("entity", metavar="ENTITY", nargs="?", help="default: the most urgent item"),
            _LEASE,
            argument("--wait", type=float, default=0, metavar="SECONDS", help="if none is waiting"),
            argument("--project", help="whose work; default: this repository's. none takes any"),
            FOR_USER,
        ],
    ),
    "renew": Command(_renew, "TOKEN --lease 600", [_TOKEN, _LEASE, ONLY_USER]),
    "release": Command(_release, "TOKEN", [_ITEM, _FORCE, ONLY_USER]),
    "complete": Command(
        writer(_complete),
        'escalation:refund "Yes, refund it."',
        [_ITEM, argument("result", metavar="RESULT", nargs="?"), REFS, FOR_USER],
    ),
    "fail": Command(
        writer(
            lambda a, args: a.fail(
                entity_for(a, args.item), text_to_keep(args.reason), user=user_in(args)
            )
        ),
        'TOKEN "The provider has no sandbox."',
        [_ITEM, argument("reason", metavar="REASON"), FOR_USER],
    ),
    "cancel": Command(
        writer_for_each(
            lambda a, args, name: a.cancel(
                entity_for(a, name), force=args.force, user=user_in(args)
            )
        ),
        "handoff:design",
        [
            argument("names", metavar="ENTITY", nargs="+", help="as `sent` shows it"),
            _FORCE,
            ONLY_USER,
        ],
    ),
    "sent": Command(
        lister(_sent, listings.sent, "This agent has sent nothing."),
        "--limit 10",
        [argument("--limit", type=int, metavar="N", help="only the newest"), ONLY_USER, IDS],
    ),
    "ack": Command(
        _ack,
        "handoff:design",
        [
            argument("names", metavar="ENTITY", nargs="*", help="as `inbox` shows it"),
            argument("--replies", action="store_true", help="every reply that `inbox` has"),
            ONLY_USER,
        ],
    ),
}
