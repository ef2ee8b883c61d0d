"""Commands that say who changed the shared facts, and when."""

from ..facts.context import Change
from ..facts.model import with_kind
from ..hosts import listings
from .calls import IDS, ONLY_USER, Adapter, entity_for, lister, user_in
from .command import SINCE, Args, Command, argument


def _history(adapter: Adapter, args: Args) -> list[Change]:
    return adapter.history(entity_for(adapter, args.entity), user=user_in(args))


def _log(adapter: Adapter, args: Args) -> list[Change]:
    source = args.source and with_kind("agent", args.source)
    return adapter.log(args.since, source, args.limit, user=user_in(args))


COMMANDS = {
    "history": Command(
        lister(_history, listings.history, "Nothing is stored on this entity."),
        "decision:payments",
        [argument("entity", metavar="ENTITY"), ONLY_USER, IDS],
    ),
    "log": Command(
        lister(_log, listings.log, "No change matches."),
        "--since 7d --source agent:planner",
        [
            SINCE,
            argument("--source", metavar="AGENT", help="only this agent's changes"),
            argument("--limit", type=int, default=100, metavar="N", help="default: %(default)s"),
            *(ONLY_USER, IDS),
        ],
    ),
}
