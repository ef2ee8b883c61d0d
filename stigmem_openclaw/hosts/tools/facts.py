"""Tools for preferences and decisions. They act as the adapter's agent, for the context's user."""

from ...errors import OpenClawInputError
from ...facts import personal, relations
from ...facts.model import checked_entity, with_kind
from ..options import BOOT_DECISIONS
from .calls import BUDGET, KEY, PROJECT, REFS, SCOPE, cited, summarized, write_options, written
from .paging import OFFSET
from .results import FENCED_KEY
from .schema import takes, text, texts, whole
from .tool import Arguments, Context, Result, Tool

_RECALLED = 20
_AS_OF = text("A past ISO 8601 time or date, to answer as of then")


def _boot(context: Context, args: Arguments) -> Result:
    typed = [*context.projects, *context.all_projects(), *args.get("projects", ())]
    typed += [name for text in args.get("projects", ()) for name in text.split(",") if name.strip()]
    projects = {*typed, *(with_kind("project", name) for name in typed)}
    options = {"decisions": args.get("decisions", BOOT_DECISIONS), "as_of": args.get("asOf")}
    return summarized(
        lambda tokens: context.adapter.boot(
            context.user, None, projects, token_budget=tokens, **options
        ),
        args,
    )


def _recall(context: Context, args: Arguments) -> Result:
    options = {
        "scope": args.get("scope"),
        "limit": args.get("limit", _RECALLED),
        "user": context.user,
        "as_of": args.get("asOf"),
    }
    return summarized(
        lambda tokens: context.adapter.recall_context(
            args["query"], token_budget=tokens, **options
        ),
        args,
    )


def _set_preference(context: Context, args: Arguments) -> Result:
    return written(context.adapter.set_preference(context.user, args["name"], args["value"]))


def _decide(context: Context, args: Arguments) -> Result:
    entity, own = checked_entity("entity", args["entity"]), personal.own_entity(context.user)
    if context.is_one_of_many:
        entity = own if entity == context.user else entity
        if personal.owner_of(entity, relations.DECISION) not in (None, own):
            raise OpenClawInputError(f"{entity} is another user; this one is {own}")
    return written(
        context.adapter.emit_decision(
            entity,
            args["summary"],
            derived_from=cited(context, args.get("derivedFrom") or ()),
            supersedes=args.get("supersedes", ()),
            **write_options(context, args, is_work=False),
        )
    )


TOOLS = (
    Tool(
        "boot",
        "Read the user's preferences, constraints, new decisions, work handed to you and replies. "
        "Call it at the start of a session, unless they are already in your context.",
        takes(
            projects=texts("Further projects, such as project:shop"),
            decisions=whole(f"How many of the newest; default {BOOT_DECISIONS}"),
            asOf=_AS_OF,
            tokenBudget=BUDGET,
            offset=OFFSET,
        ),
        _boot,
        read_only=True,
        owner_only=True,
        long_part=FENCED_KEY,
    ),
    Tool(
        "recall",
        "Search the team's decisions and constraints, and the user's preferences. "
        "Call it before deciding something that may already be settled.",
        takes(
            "query",
            query=text("A plain question"),
            limit=whole("The most facts to return"),
            scope=SCOPE | {"description": "Default: all of them"},
            asOf=_AS_OF,
            tokenBudget=BUDGET,
            offset=OFFSET,
        ),
        _recall,
        read_only=True,
        owner_only=True,
        long_part=FENCED_KEY,
    ),
    Tool(
        "set_preference",
        "Remember a preference for every later session, replacing one of the same name. "
        "Call it when the user states a lasting one.",
        takes(
            "name",
            "value",
            name=text("Short and stable, such as indentation"),
            value={"type": ["string", "number", "boolean"]},
        ),
        _set_preference,
        owner_only=True,
    ),
    Tool(
        "decide",
        "Record a decision for the whole team. Call it once a significant choice is settled.",
        takes(
            "entity",
            "summary",
            entity=text("The question, such as decision:payments. Reuse it to change the answer"),
            summary=text("What was decided, and why"),
            derivedFrom=REFS,
            supersedes=texts("Ids of decisions that this one ends"),
            project=PROJECT,
            scope=SCOPE,
            idempotencyKey=KEY,
        ),
        _decide,
        owner_only=True,
    ),
)
