"""Tools for shared facts. They act as the adapter's agent and for the context's user."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...errors import OpenClawInputError
from ...facts import personal, relations
from ...facts.model import checked_entity, with_kind
from ...text import checks
from ...text.summary import BYTES_PER_TOKEN, DEFAULT_BUDGET
from .paging import OFFSET, most_that_fit, size
from .results import FENCED_KEY, success
from .schema import one_of, takes, text, texts, whole
from .tool import Arguments, Context, Result, Tool

if TYPE_CHECKING:
    from ...facts.context import BootContext
    from ...facts.writer import OpenClawWriteResult

_RECALLED = 20
_LISTED = 100
_SCOPE = one_of(relations.SCOPES)
_BUDGET = whole("The most tokens that the result may take")
_KEY = text("Any name for this write; a retry with the same one adds nothing")
_REFS = texts("Ids of facts from decide or recall")
# Of a result's room: the summary's part, and what the other keys need whatever they hold.
_SUMMARY_PART = 0.75
_FRAME_BYTES = 260
# Left for the names of ignored arguments.
_SPARE_BYTES = 150
_WARNINGS = 3


def _options(context: Context, args: Arguments, *, is_work: bool = True) -> dict[str, Any]:
    """Users of one agent must not share keys, nor see each other's work."""
    key = args.get("idempotencyKey")
    if context.is_one_of_many and (key or is_work):
        key = personal.key_for(context.user, key)
    return {"scope": args.get("scope", "company"), "idempotency_key": key}


def _read(read: Callable[[int], "BootContext"], args: Arguments) -> Result:
    """Read with a budget that leaves room for the other keys. Ids then take what is left."""
    budget = checks.count("tokenBudget", args.get("tokenBudget", DEFAULT_BUDGET), checks.TOKENS)
    room = budget * BYTES_PER_TOKEN
    tokens = int((room - _FRAME_BYTES) * _SUMMARY_PART) // BYTES_PER_TOKEN
    while True:
        found = read(max(tokens, 1))
        warnings = found.warnings[:_WARNINGS]
        result = success(
            f"Found {len(found.content_facts)} fact(s).",
            **{FENCED_KEY: found.summary},
            facts=[],
            complete=found.complete,
            omitted=found.omitted,
            warnings=warnings if len(str(warnings)) * 8 < room else [],
        )
        # JSON makes quotes and line breaks longer.
        if (taken := size(result)) <= room - _SPARE_BYTES or not found.summary:
            break
        tokens = int(_SUMMARY_PART * min(tokens, tokens * room // taken))
    listed = found.content_facts[:_LISTED]
    ids = [{"id": fact.id, "entity": fact.entity, "relation": fact.relation} for fact in listed]
    count = most_that_fit(lambda n: size({"facts": ids[:n]}), len(ids), room - _SPARE_BYTES - taken)
    return result | {"facts": ids[:count]}


def _written(result: "OpenClawWriteResult") -> Result:
    return success(
        "Written." if result.created else "Already so.",
        entity=result.entity,
        created=result.created,
        factIds=list(result.fact_ids),
        warnings=list(result.warnings),
    )


def _boot(context: Context, args: Arguments) -> Result:
    typed = [*context.projects, *args.get("projects", ())]
    typed += [name for text in args.get("projects", ()) for name in text.split(",") if name.strip()]
    projects = {*typed, *(with_kind("project", name) for name in typed)}
    return _read(
        lambda tokens: context.adapter.boot(context.user, None, projects, token_budget=tokens), args
    )


def _recall(context: Context, args: Arguments) -> Result:
    options = {
        "scope": args.get("scope"),
        "limit": args.get("limit", _RECALLED),
        "user": context.user,
    }
    return _read(
        lambda tokens: context.adapter.recall_context(
            args["query"], token_budget=tokens, **options
        ),
        args,
    )


def _set_preference(context: Context, args: Arguments) -> Result:
    return _written(context.adapter.set_preference(context.user, args["name"], args["value"]))


def _decide(context: Context, args: Arguments) -> Result:
    entity, own = checked_entity("entity", args["entity"]), personal.own_entity(context.user)
    if context.is_one_of_many:
        entity = own if entity == context.user else entity
        if personal.owner_of(entity, relations.DECISION) not in (None, own):
            raise OpenClawInputError(f"{entity} is another user; this one is {own}")
    return _written(
        context.adapter.emit_decision(
            entity,
            args["summary"],
            derived_from=args.get("derivedFrom"),
            **_options(context, args, is_work=False),
        )
    )


def _hand_off(context: Context, args: Arguments) -> Result:
    return _written(
        context.adapter.emit_handoff(
            context.adapter.source_entity,
            args.get("to", context.adapter.source_entity),
            args["summary"],
            args.get("factRefs", ()),
            args.get("continuation"),
            **_options(context, args),
        )
    )


def _escalate(context: Context, args: Arguments) -> Result:
    priority = args.get("priority", "medium")
    return _written(
        context.adapter.emit_escalation(
            args["to"], args["goal"], priority, **_options(context, args)
        )
    )


def _acknowledge(context: Context, args: Arguments) -> Result:
    return _written(context.adapter.acknowledge(args["entity"], user=context.user))


TOOLS = (
    Tool(
        "boot",
        "Read the user's preferences, project constraints, and work handed to you. "
        "Call it at the start of a session, unless they are already in your context.",
        takes(
            projects=texts("Further projects, such as project:shop"),
            tokenBudget=_BUDGET,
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
            scope=_SCOPE | {"description": "Default: all of them"},
            tokenBudget=_BUDGET,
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
            entity=text("What it is about, such as decision:payments"),
            summary=text("What was decided, and why"),
            derivedFrom=_REFS,
            scope=_SCOPE,
            idempotencyKey=_KEY,
        ),
        _decide,
        owner_only=True,
    ),
    Tool(
        "hand_off",
        "Leave work for an agent to find when it next boots. Call it when you stop before the end.",
        takes(
            "summary",
            to=text("An allowed agent, such as agent:reviewer. Default: your own next session"),
            summary=text("Where the work stands"),
            continuation=text("What to do next"),
            factRefs=_REFS,
            scope=_SCOPE,
            idempotencyKey=_KEY,
        ),
        _hand_off,
        owner_only=True,
    ),
    Tool(
        "escalate",
        "Ask another agent for something within 24 hours. Call it when you are blocked.",
        takes(
            "to",
            "goal",
            to=text("An allowed agent, such as agent:reviewer"),
            goal=text("What you need"),
            priority=one_of(relations.PRIORITIES),
            scope=_SCOPE,
            idempotencyKey=_KEY,
        ),
        _escalate,
        owner_only=True,
    ),
    Tool(
        "acknowledge",
        "Take a handoff or escalation out of your inbox. Call it once you have dealt with it.",
        takes("entity", entity=text("Its name as boot shows it, such as handoff:design")),
        _acknowledge,
        owner_only=True,
    ),
)
