"""The short set of tools for coding agents: one way to do each thing, and few arguments.

What is stored is `text`, an item is an `id`, and what it rests on is `refs`. Most of the work is
done by the tools of the full table.
"""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING

from ...errors import OpenClawInputError, OpenClawNotFoundError
from ...facts import relations
from ...facts.leases import split_token
from ...facts.model import normal_entity, with_kind
from ...text.fence import fence, inline, multiline
from ...text.summary import BYTES_PER_TOKEN, summarize
from .. import finding, listings
from . import artifacts
from .calls import written
from .dispatch import TOOLS as FULL
from .results import FENCED_KEY, success
from .schema import Schema, one_of, takes, text, texts, whole
from .tool import Arguments, Context, Result, Tool

if TYPE_CHECKING:
    from ...facts.context import Change

# Codex cuts the middle out of a result of about 12,000 characters.
_ROOM = 10_000
_SUMMARY_TOKENS = 8_800 // BYTES_PER_TOKEN
_HITS, _MOST_HITS, _PASSAGE = 8, 20, 400
_OUTCOMES = ("done", "failed", "released")
_TEXT: Schema = {"type": "string"}
_REFS = texts("Fact ids, or decision:NAME")
_PRIORITY = one_of(relations.PRIORITIES)
_WORK = text("Such as handoff:design")


def _through(name: str, **renamed: str) -> Callable[[Context, Arguments], Result]:
    """Run a tool of the full table, under its own names for the arguments."""

    def run(context: Context, args: Arguments) -> Result:
        return FULL[name].run(context, {renamed.get(key, key): args[key] for key in args})

    return run


def _remember(context: Context, args: Arguments) -> Result:
    level = {"sensitivity": "confidential"} if args.get("confidential") else {}
    stored = FULL["capture_research_finding"].run(context, {"content": args["text"], **level})
    return success(stored["message"], id=stored["artifactId"])


def _recall(context: Context, args: Arguments) -> Result:
    query, since, until = args.get("query", "").strip(), args.get("since"), args.get("until")
    if not (query or since or until):
        now = FULL["boot"].run(context, {"tokenBudget": _ROOM // BYTES_PER_TOKEN})
        return success(now["message"], **{FENCED_KEY: now[FENCED_KEY]})
    limit = min(artifacts.limit_of(args, _HITS), _MOST_HITS)
    hits, warnings, _ = finding.find(context, query, limit, since=since, until=until)
    items = finding.shown("Best first" if query else "Newest first", hits, query, _PASSAGE)
    summary, _ = summarize("Recalled", items, warnings, _SUMMARY_TOKENS)
    return success(f"Found {len(hits)}.", **{FENCED_KEY: summary})


def _read(context: Context, args: Arguments) -> Result:
    id_ = args["id"].strip()
    if artifacts.is_item_id(id_):
        copies = context.spaces.copies(id_)
        hit = finding.hit_of(copies[0][1] if copies else context.memory.get(id_))
    elif changes := _history(context, id_):
        summary = listings.history(changes, _SUMMARY_TOKENS * 100).summary
        return success("Its history, oldest first.", **{FENCED_KEY: summary})
    else:
        hit = finding.hit_of(context.adapter._fact(id_, context.user))
    heading = inline(f"{finding.day_of(hit)} {finding.kind_of(hit.item)}:")
    lines = (f"> {line}" for line in multiline(finding.said(hit)).split("\n"))
    return success("Found.", **{FENCED_KEY: fence([heading, *lines])})


def _history(context: Context, entity: str) -> "list[Change]":
    """Leave out what is another project's. Of an item of work, only the head says whose it is."""
    changes, projects = context.adapter.history(entity, user=context.user), context.all_projects()
    ours = [change for change in changes if finding.is_ours(change.fact, projects)]
    is_work = any(change.fact.relation in relations.HEADS for change in changes)
    return [] if is_work and ours != changes else ours


def _add_constraint(context: Context, args: Arguments) -> Result:
    if not context.projects:
        raise OpenClawNotFoundError("there is no project here: start the server with --project")
    return written(context.adapter.add_constraint(context.projects[0], args["text"]))


def _decide(context: Context, args: Arguments) -> Result:
    decision = {
        "entity": with_kind("decision", args["id"]),
        "summary": args["text"],
        "derivedFrom": args.get("refs"),
    }
    own = {"project": context.project} if context.project and not args.get("everywhere") else {}
    return FULL["decide"].run(context, decision | own)


def _claim(context: Context, args: Arguments) -> Result:
    """The server keeps the token."""
    held = _through("claim", id="entity")(context, args)
    if not held["claimed"]:
        return held
    message = "Claimed. It stays yours while this session lives. Call finish when you stop."
    summary = held[FENCED_KEY]
    if len(summary.encode()) > _SUMMARY_TOKENS * BYTES_PER_TOKEN:
        message, summary = f"{message} It is long: call read with its id.", ""
    return success(message, claimed=True, id=held["entity"], **{FENCED_KEY: summary})


def _finish(context: Context, args: Arguments) -> Result:
    entity, _ = split_token(normal_entity(args["id"]))
    token = context.leases.token_for(entity, context.conversation) if context.leases else None
    if not token and context.adapter.history(entity) and not _history(context, entity):
        raise OpenClawNotFoundError(f"{entity} is not this project's work")
    item = {"token": token} if token else {"entity": args["id"]}
    match args.get("outcome", "done"):
        case "done":
            said = {"result": args.get("text"), "factRefs": args.get("refs", ())}
            return FULL["complete"].run(context, item | said)
        case "failed" if "text" in args:
            return FULL["fail"].run(context, item | {"reason": args["text"]})
        case "released" if token:
            return FULL["release"].run(context, item)
        case "failed":
            raise OpenClawInputError("missing: text, which says why it failed")
        case "released":
            raise OpenClawInputError(f"this conversation has not claimed {entity}")
    raise OpenClawInputError(f"outcome must be one of {', '.join(_OUTCOMES)}")


def _tool(
    name: str,
    description: str,
    schema: Schema,
    run: Callable[[Context, Arguments], Result],
    *,
    read_only: bool = False,
    is_long: bool = False,
    is_main: bool = True,
) -> Tool:
    return Tool(
        *(name, description, schema, run),
        read_only=read_only,
        owner_only=True,
        long_part=FENCED_KEY * is_long,
        room=_ROOM,
        is_main=is_main,
    )


_ALL = (
    _tool(
        "remember",
        "Privately save a finding, cause or plan for later sessions in this project.",
        takes(
            "text",
            text=text("Clear on its own"),
            confidential={"type": "boolean", "description": "Never shown unasked"},
        ),
        _remember,
    ),
    _tool(
        "recall",
        "Search decisions, constraints, preferences, notes and past turns. Call it before redoing "
        "work. With no arguments, it gives what holds now, waiting work and replies.",
        takes(
            query=text("A question or keywords"),
            since=text("ISO date"),
            until=text("ISO date"),
            limit={"type": "integer"},
        ),
        _recall,
        read_only=True,
    ),
    _tool(
        "read",
        "Read one item in full: a note, a fact, or a decision or handoff with its history.",
        takes("id", id=_TEXT, offset=whole("The nextOffset of the last page")),
        _read,
        read_only=True,
        is_long=True,
    ),
    Tool(
        "forget",
        "Erase a note, or end a shared fact such as a constraint, which the user must confirm. "
        "Call it only when the user asks.",
        takes("id", id=text("From recall")),
        _through("forget"),
        destructive=True,
        room=_ROOM,
    ),
    _tool(
        "set_preference",
        "Set a lasting preference of the user's, for every project.",
        takes("name", "text", name=text("Short, such as indentation"), text=_TEXT),
        _through("set_preference", text="value"),
    ),
    _tool(
        "add_constraint",
        "Add a rule that every agent on this project must keep. Call it when the user sets one.",
        takes("text", text=_TEXT),
        _add_constraint,
        is_main=False,
    ),
    _tool(
        "decide",
        "Record a settled choice for this project. Reuse the id to change it.",
        takes(
            "id",
            "text",
            id=text("The question, such as decision:payments"),
            text=text("What was decided, and why"),
            refs=_REFS,
            everywhere={"type": "boolean", "description": "It holds in every project"},
        ),
        _decide,
    ),
    _tool(
        "hand_off",
        "Leave work for the next session or another agent in this project, when you stop early.",
        takes(
            "text",
            text=text("Where the work stands"),
            next=text("What to do next"),
            to=text("An allowed agent. Default: the next session, in any host"),
            refs=_REFS,
            priority=_PRIORITY,
        ),
        _through("hand_off", text="summary", next="continuation", refs="factRefs"),
    ),
    _tool(
        "escalate",
        "Ask a person or another agent for something that blocks you. The reply comes later.",
        takes(
            "to",
            "text",
            to=text("Such as user:owner"),
            text=text("What you need"),
            priority=_PRIORITY,
        ),
        _through("escalate", text="goal"),
        is_main=False,
    ),
    _tool(
        "claim",
        "Take a waiting handoff or escalation before you start on it.",
        takes(
            id=text("Default: the most urgent"),
            lease=whole("Seconds until it passes on if this session dies"),
        ),
        _claim,
    ),
    _tool(
        "finish",
        "End a handoff or escalation and tell its sender, or release it for another worker.",
        takes(
            "id",
            id=_WORK,
            text=text("The result, or why it failed"),
            outcome=one_of(_OUTCOMES) | {"default": "done"},
            refs=_REFS,
        ),
        _finish,
    ),
    _tool(
        "acknowledge",
        "Dismiss a reply that you have dealt with.",
        takes("id", id=_WORK),
        _through("acknowledge", id="entity"),
        is_main=False,
    ),
)
CORE: Mapping[str, Tool] = MappingProxyType({tool.name: tool for tool in _ALL})
