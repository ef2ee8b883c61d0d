"""Commands that list the facts, and that print anything by its name."""

from typing import Any

from attrs import astuple

from .. import clock
from ..errors import OpenClawInputError, OpenClawNotFoundError
from ..facts import presentation, relations
from ..facts.context import Work
from ..facts.jobs import MOVES
from ..facts.model import Fact
from ..facts.revisions import is_answer
from ..hosts import listings
from ..memory.model import Artifact, Turn
from ..memory.several import Spaces
from ..memory.space import checked_id
from ..text import checks
from ..text.dates import local_day
from ..text.fence import inline
from ..text.passages import best_passage
from .calls import IDS, Adapter, entity_for, lister, projects_in
from .command import AS_OF, SINCE, Args, Command, argument, connect, for_each, report
from .memory import SPACE, spaces_for

_VALUE_LENGTH = 160


def _list(args: Args) -> None:
    if args.kind == "work":
        return lister(_work, listings.sent, "No work matches.")(args)
    if args.state:
        raise OpenClawInputError("--state is for `list work`")
    since = clock.stamp(args.since) if args.since else ""
    with connect() as adapter:
        entity = args.entity and entity_for(adapter, args.entity)
        options = {"as_of": args.as_of, "limit": args.limit, "entity": entity}
        projects = projects_in(adapter, [args.project]) if args.project else [None]
        found = (f for p in projects for f in adapter.list_facts(args.kind, project=p, **options))
        newest = sorted({f.id: f for f in found}.values(), key=lambda f: f.timestamp, reverse=True)
    facts = [fact for fact in newest if fact.timestamp >= since][: args.limit]
    report(args, facts, "\n".join(map(_row, facts)) or "No fact matches.")
    return None


def _work(adapter: Adapter, args: Args) -> list[Work]:
    if args.project or args.since or args.as_of:
        raise OpenClawInputError("`list work` takes --state, --entity and --limit")
    entity = args.entity and entity_for(adapter, args.entity)
    return adapter.list_work(args.state, entity=entity, limit=args.limit)


def _lineage(args: Args) -> None:
    with connect() as adapter:
        found = adapter.lineage(entity_for(adapter, args.name))
    parts = zip(
        ("It is", "It rests on", "It is cited by"), astuple(found, recurse=False), strict=True
    )
    lines = (line for title, facts in parts if facts for line in (f"## {title}", *map(_row, facts)))
    report(args, found, "\n".join(lines))


def _row(fact: Fact) -> str:
    value = (
        best_passage("", str(fact.value), _VALUE_LENGTH)
        if presentation.is_shown(fact)
        else "(not shown)"
    )
    kind, day = fact.relation.removeprefix("roadmap:"), local_day(clock.parse(fact.timestamp))
    return inline(f"{fact.id}  {day}  {fact.entity}  {kind}  {value}")


def _show(args: Args) -> int:
    with connect() as adapter:
        return for_each(args, args.names, lambda name: _found(adapter, args, name), gap="\n\n")


def _found(adapter: Adapter, args: Args, name: str) -> tuple[Any, str]:
    """Try a name as each kind of thing in turn."""
    if checked_id(name).startswith("urn:dkg:"):
        spaces = spaces_for(adapter, args.space)
        everywhere = Spaces(spaces.first, adapter.memory.spaces() if args.space is None else ())
        copies = spaces.copies(name) or everywhere.copies(name)
        item = copies[0][1] if copies else spaces.first.get(name)
        return item, _described(item)
    entity = entity_for(adapter, name)
    is_work = entity.lower().startswith(("handoff:", "escalation:"))
    if is_work and (items := adapter.list_work(entity=entity)):
        return items, listings.sent(items, checks.TOKENS).summary
    if changes := adapter.history(entity):
        return changes, listings.history(changes, checks.TOKENS).summary
    if not (fact := adapter._any_fact(name)):
        raise OpenClawNotFoundError(f"nothing here has the id, entity or key {name!r}")
    # Whether a decision is still the answer shows only beside the others on its question.
    shown = [c for c in adapter.history(fact.entity) if c.fact.id == fact.id or is_answer(fact)]
    return fact, listings.history(shown, checks.TOKENS).summary or _row(fact)


def _described(item: Artifact | Turn) -> str:
    if isinstance(item, Turn):
        details = {"said": item.at.isoformat(), "by": item.speaker, "conversation": item.session_id}
        top, text = item.id, item.text
    else:
        details = {
            "sensitivity": item.sensitivity,
            "captured": item.captured_at,
            "agent": item.provenance.agent or "",
            "conversations": ", ".join(item.conversations),
            "derived from": ", ".join(item.derived_from),
            "shared as": item.shared_as or "",
        }
        top, text = f"{item.id}  {item.status}  {item.type}  {item.title}", item.content
    lines = [top, *(f"{name}: {value}" for name, value in details.items() if value)]
    return "\n".join([*map(inline, lines), "", text])


COMMANDS = {
    "list": Command(
        _list,
        "constraints --project .",
        [
            argument(
                "kind",
                nargs="?",
                type=lambda typed: typed.lower().removesuffix("s"),
                choices=(*relations.KINDS, "work"),
                help="default: the three kinds of fact",
            ),
            argument("--entity", help="such as user:owner or decision:payments"),
            argument("--project", help="a name, or a folder such as ."),
            argument("--limit", type=int, default=100, metavar="N", help="default: %(default)s"),
            argument("--state", choices=tuple(MOVES), help="of work"),
            *(SINCE, AS_OF, IDS),
        ],
    ),
    "lineage": Command(
        _lineage,
        "handoff:design",
        [argument("name", metavar="NAME", help="a fact's id, or an entity")],
    ),
    "show": Command(
        _show,
        "decision:payments",
        [
            argument(
                "names", metavar="NAME", nargs="+", help="an id, an entity or an idempotency key"
            ),
            SPACE,
        ],
    ),
}
