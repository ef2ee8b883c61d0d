"""Tools that say who changed the shared facts, and when."""

from functools import partial

from ...facts.model import with_kind
from .. import listings
from .calls import BUDGET, limits, listed
from .paging import OFFSET
from .results import FENCED_KEY
from .schema import takes, text, whole
from .tool import Arguments, Context, Result, Tool

_LOGGED = 20


def _history(context: Context, args: Arguments) -> Result:
    changes = partial(context.adapter.history, args["entity"], user=context.user)
    return listed(changes, listings.history, "change(s)", args)


def _log(context: Context, args: Arguments) -> Result:
    source = with_kind("agent", args["source"]) if "source" in args else None
    limit, asked = limits(args, _LOGGED)
    changes = partial(context.adapter.log, args.get("since"), source, asked, user=context.user)
    return listed(changes, listings.log, "change(s)", args, limit)


TOOLS = (
    Tool(
        "history",
        "List every change to one entity. Call it to learn who changed something, and when.",
        takes(
            "entity", entity=text("Such as decision:payments"), tokenBudget=BUDGET, offset=OFFSET
        ),
        _history,
        read_only=True,
        owner_only=True,
        long_part=FENCED_KEY,
    ),
    Tool(
        "log",
        "List the team's latest changes to shared facts. Call it to catch up after time away.",
        takes(
            since=text("An ISO 8601 time or date"),
            source=text("Only this agent's, such as agent:planner"),
            limit=whole("The most changes to return"),
            tokenBudget=BUDGET,
            offset=OFFSET,
        ),
        _log,
        read_only=True,
        owner_only=True,
        long_part=FENCED_KEY,
    ),
)
