"""Tools for handoffs and escalations: sending, taking and answering them."""

from functools import partial
from typing import TYPE_CHECKING

from ...calls.working import DEFAULT_LEASE
from ...errors import OpenClawInputError
from ...facts import relations
from ...facts.leases import split_token
from ...facts.model import normal_entity
from .. import listings
from ..options import expires_in
from .calls import (
    BUDGET,
    KEY,
    PROJECT,
    REFS,
    SCOPE,
    cited,
    limits,
    listed,
    project_in,
    write_options,
    written,
)
from .paging import OFFSET
from .results import FENCED_KEY, success
from .schema import one_of, takes, text, whole
from .tool import Arguments, Context, Result, Tool

if TYPE_CHECKING:
    from ...facts.context import Claim, Escalation, Handoff

# A waiting tool holds up its agent's turn.
_LONGEST_WAIT = 3
_SENT = 20
_RELAYED = "[from a model, not confirmed by the person]"
_PRIORITY = one_of(relations.PRIORITIES)
_LEASE = whole(f"Seconds that you need; default {DEFAULT_LEASE}")
_TOKEN = text("From claim")
_UNCLAIMED = text("Without a token: the item's name")


def _hand_off(context: Context, args: Arguments) -> Result:
    return written(
        context.adapter.emit_handoff(
            context.adapter.source_entity,
            args.get("to", context.adapter.source_entity),
            args["summary"],
            cited(context, args.get("factRefs", ())),
            args.get("continuation"),
            priority=args.get("priority", "medium"),
            **write_options(context, args),
        )
    )


def _escalate(context: Context, args: Arguments) -> Result:
    return written(
        context.adapter.emit_escalation(
            args["to"],
            args["goal"],
            args.get("priority", "medium"),
            expires_in=expires_in(args.get("expiresIn")),
            **write_options(context, args),
        )
    )


def _claim(context: Context, args: Arguments) -> Result:
    lease, project = args.get("lease", DEFAULT_LEASE), project_in(context, args)
    is_own = context.project and (project == context.project or "project" not in args)
    claim = context.adapter.claim(
        args.get("entity"),
        lease=lease,
        wait=min(args.get("wait", 0), _LONGEST_WAIT),
        project=context.known_projects if is_own else project,
        user=context.user,
    )
    if claim is None:
        return success(listings.unclaimed(args.get("entity")), claimed=False, **{FENCED_KEY: ""})
    message = "Claimed. Complete, fail, renew or release it before its lease ends."
    if context.leases:
        context.leases.keep(context, claim, lease)
        message = "Claimed. Its lease is renewed for you until you complete, fail or release it."
    return _held(message, claim, listings.claimed(claim))


def _renew(context: Context, args: Arguments) -> Result:
    """The item's text is repeated only to go on where `claim` had to cut it."""
    lease = args.get("lease", DEFAULT_LEASE)
    claim = context.adapter.renew(args["token"], lease, user=context.user, shorten="lease" in args)
    return _held("Renewed.", claim, listings.claimed(claim) if "offset" in args else "")


def _held(message: str, claim: "Claim", summary: str) -> Result:
    return success(
        message,
        claimed=True,
        entity=claim.entity,
        token=claim.token,
        attempt=claim.attempt,
        until=claim.until,
        **{FENCED_KEY: summary},
    )


def _release(context: Context, args: Arguments) -> Result:
    context.adapter.release(args["token"], user=context.user)
    return success("Released.")


def _item(args: Arguments) -> str:
    if not (named := args.get("token") or args.get("entity")):
        raise OpenClawInputError("missing: token, or entity for an item that is not claimed")
    if (
        "entity" in args
        and len({split_token(normal_entity(name))[0] for name in (named, args["entity"])}) > 1
    ):
        raise OpenClawInputError("token and entity name different items: give one of them")
    return str(named)


def _answer(context: Context, args: Arguments, said: str | None) -> str | None:
    """Mark an answer that is given for a person, so that it cannot pass for the person's own."""
    if not _item(args).lower().lstrip().startswith("escalation:"):
        return said
    is_for_a_person = any(
        change.fact.relation == relations.ESCALATE_TO and str(change.fact.value).startswith("user:")
        for change in context.adapter.history(_item(args))
    )
    return f"{_RELAYED} {said or ''}".rstrip() if is_for_a_person else said


def _complete(context: Context, args: Arguments) -> Result:
    result, refs = (
        _answer(context, args, args.get("result")),
        cited(context, args.get("factRefs", ())),
    )
    return written(context.adapter.complete(_item(args), result, fact_refs=refs, user=context.user))


def _fail(context: Context, args: Arguments) -> Result:
    reason = _answer(context, args, args["reason"]) or ""
    return written(context.adapter.fail(_item(args), reason, user=context.user))


def _cancel(context: Context, args: Arguments) -> Result:
    return written(context.adapter.cancel(args["entity"], user=context.user))


def _sent(context: Context, args: Arguments) -> Result:
    limit, asked = limits(args, _SENT)
    items = partial(context.adapter.sent, limit=asked, user=context.user)
    return listed(items, listings.sent, "item(s)", args, limit)


def _acknowledge(context: Context, args: Arguments) -> Result:
    """It sends no reply, so it must end neither a person's question nor a worker's claim."""
    inbox, entity = context.adapter.inbox(user=context.user), normal_entity(args["entity"])
    if any(e.entity == entity and e.to.startswith("user:") for e in inbox.escalations):
        raise OpenClawInputError(
            "it waits for the user: pass their answer to complete, or cancel it"
        )
    pending: list[Handoff | Escalation] = [*inbox.handoffs, *inbox.escalations]
    if any(item.entity == entity and item.state == "claimed" for item in pending):
        raise OpenClawInputError("it is claimed: its worker ends it with complete or fail")
    return written(context.adapter.acknowledge(args["entity"], user=context.user))


TOOLS = (
    Tool(
        "hand_off",
        "Leave work for an agent to find when it next boots. Call it when you stop before the end.",
        takes(
            "summary",
            to=text("An allowed agent, such as agent:reviewer. Default: your own next session"),
            summary=text("Where the work stands"),
            continuation=text("What to do next"),
            priority=_PRIORITY,
            project=PROJECT,
            factRefs=REFS,
            scope=SCOPE,
            idempotencyKey=KEY,
        ),
        _hand_off,
        owner_only=True,
    ),
    Tool(
        "escalate",
        "Ask another agent or a person for something; boot brings the reply. "
        "Call it when you are blocked.",
        takes(
            "to",
            "goal",
            to=text("An allowed agent or user, such as agent:reviewer or user:owner"),
            goal=text("What you need"),
            priority=_PRIORITY,
            project=PROJECT,
            expiresIn={
                "type": ["string", "number"],
                "description": "Seconds, or never. Default: a day for an agent, never for a user",
            },
            scope=SCOPE,
            idempotencyKey=KEY,
        ),
        _escalate,
        owner_only=True,
    ),
    Tool(
        "claim",
        "Take a waiting handoff or escalation, so that no other worker does it. "
        "Call it before you start on one.",
        takes(
            entity=text("Its name as boot shows it. Default: the most urgent"),
            lease=_LEASE,
            wait=whole(f"Seconds to wait for work, at most {_LONGEST_WAIT}"),
            project=text("Leaves other projects' work alone"),
        ),
        _claim,
        owner_only=True,
        long_part=FENCED_KEY,
        next_page="call renew with this token and",
    ),
    Tool(
        "renew",
        "Keep a claimed item for longer. Call it before its lease ends.",
        takes("token", token=_TOKEN, lease=_LEASE, offset=OFFSET),
        _renew,
        owner_only=True,
        long_part=FENCED_KEY,
    ),
    Tool(
        "release",
        "Give a claimed item back. Call it when another worker should try.",
        takes("token", token=_TOKEN),
        _release,
        owner_only=True,
    ),
    Tool(
        "complete",
        "Finish a handoff or escalation, and tell its sender the result. "
        "Call it when the work is done, or with the user's answer.",
        takes(token=_TOKEN, entity=_UNCLAIMED, result=text("What came of it"), factRefs=REFS),
        _complete,
        owner_only=True,
    ),
    Tool(
        "fail",
        "End a handoff or escalation for good, and tell its sender why. "
        "Call it when nobody could do it.",
        takes("reason", token=_TOKEN, entity=_UNCLAIMED, reason=text("Why")),
        _fail,
        destructive=True,
        owner_only=True,
    ),
    Tool(
        "cancel",
        "Take back a handoff or escalation that you sent. Call it when it is no longer wanted.",
        takes("entity", entity=text("Its name as sent shows it")),
        _cancel,
        destructive=True,
        owner_only=True,
    ),
    Tool(
        "sent",
        "List the work that you sent, with each state and result. Call it to check on progress.",
        takes(limit=whole("The most items to return"), tokenBudget=BUDGET, offset=OFFSET),
        _sent,
        read_only=True,
        owner_only=True,
        long_part=FENCED_KEY,
    ),
    Tool(
        "acknowledge",
        "Take a reply, or an item that needs no answer, out of your boot. "
        "Call it once you have dealt with it.",
        takes("entity", entity=text("Its name as boot shows it, such as handoff:design")),
        _acknowledge,
        owner_only=True,
    ),
)
