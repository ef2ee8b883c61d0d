"""What the tools for shared facts have in common: their arguments, and the shape of a result."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from attrs import evolve

from ...errors import OpenClawNotFoundError
from ...facts import personal, relations
from ...facts.model import normal_entity, with_kind
from ...facts.writer import WARNED
from ...text import checks
from ...text.summary import BYTES_PER_TOKEN, DEFAULT_BUDGET
from ..options import NO_PROJECT, entity_named
from .paging import most_that_fit, size
from .results import FENCED_KEY, success
from .schema import one_of, text, texts, whole
from .tool import Arguments, Context, Result

if TYPE_CHECKING:
    from ...facts.context import BootContext
    from ...facts.writer import OpenClawWriteResult

T = TypeVar("T")

_LISTED = 100
_ID_LENGTH = 36
SCOPE = one_of(relations.SCOPES)
BUDGET = whole("The most tokens that the result may take")
KEY = text("Any name for this write; a retry with the same one adds nothing")
REFS = texts("Ids of facts from decide or recall, or decision: entities")
PROJECT = text("The project that it is for, such as project:shop, or none")
# Of a result's room: the summary's part, and what the other keys need whatever they hold.
_SUMMARY_PART = 0.75
_FRAME_BYTES = 260
# Left for the names of ignored arguments.
_SPARE_BYTES = 150
_WARNINGS = 3


def project_in(context: Context, args: Arguments) -> str | None:
    typed: str | None = args.get("project")
    if typed is None or typed.strip().lower() == NO_PROJECT:
        return None
    project = entity_named("project", typed, context.projects)
    is_own = context.places and normal_entity(project) in context.places.entities
    return context.project if is_own else project


def cited(context: Context, refs: Iterable[str]) -> list[str]:
    """Read a `decision:` entity as the id of its newest decision for the caller's projects."""
    ids = []
    for ref in refs:
        is_named = ref.strip().lower().startswith("decision:")
        may_be = is_named or (ref.strip() and ":" not in ref and len(ref) < _ID_LENGTH)
        said = (
            context.adapter.history(with_kind("decision", ref), user=context.user) if may_be else []
        )
        if not (is_named or said):
            ids.append(ref)
            continue
        held = [change.fact for change in said if change.current]
        projects = context.known_projects
        ours = [f for f in held if not projects or f.project in (None, *projects)]
        if not ours:
            raise OpenClawNotFoundError(f"nothing has been decided on {ref} here")
        ids.append(ours[-1].id)
    return ids


def write_options(context: Context, args: Arguments, *, is_work: bool = True) -> dict[str, Any]:
    """Users of one agent must not share keys, nor see each other's work."""
    key = args.get("idempotencyKey")
    if context.is_one_of_many and (key or is_work):
        key = personal.key_for(context.user, key)
    scope, project = args.get("scope", "company"), project_in(context, args)
    if is_work and "project" not in args:
        project = context.project
    return {"scope": scope, "idempotency_key": key, "project": project}


def summarized(read: Callable[[int], "BootContext"], args: Arguments, message: str = "") -> Result:
    """Read with a budget that leaves room for the other keys. Ids then take what is left."""
    budget = checks.count("tokenBudget", args.get("tokenBudget", DEFAULT_BUDGET), checks.TOKENS)
    room = budget * BYTES_PER_TOKEN
    tokens = int((room - _FRAME_BYTES) * _SUMMARY_PART) // BYTES_PER_TOKEN
    while True:
        found = read(max(tokens, 1))
        warnings = found.warnings[:_WARNINGS]
        result = success(
            message or _found(found),
            **{FENCED_KEY: found.summary},
            facts=[],
            **({"replies": len(found.replies)} if found.replies else {}),
            complete=found.complete,
            omitted=found.omitted,
            warnings=warnings if len(str(warnings)) * 8 < room else [],
        )
        # JSON makes quotes and line breaks longer.
        if (taken := size(result)) <= room - _SPARE_BYTES or not found.summary:
            break
        tokens = int(_SUMMARY_PART * min(tokens, tokens * room // taken))
    first = found.content_facts[:_LISTED]
    ids = [{"id": fact.id, "entity": fact.entity, "relation": fact.relation} for fact in first]
    count = most_that_fit(lambda n: size({"facts": ids[:n]}), len(ids), room - _SPARE_BYTES - taken)
    return result | {"facts": ids[:count]}


def _found(found: "BootContext") -> str:
    replies = f" and {len(found.replies)} reply(ies)" if found.replies else ""
    return f"Found {len(found.content_facts)} fact(s){replies}."


def listed(
    read: Callable[[], Sequence[T]],
    show: Callable[[Sequence[T], int], "BootContext"],
    noun: str,
    args: Arguments,
    limit: int | None = None,
) -> Result:
    """Read a list, and return it in the form of a summary, with what the store warned of.

    With a `limit`, `read` gives one more than that if there are more.
    """
    before = WARNED.set(warned := list[str]())
    try:
        found = read()
    finally:
        WARNED.reset(before)
    if limit is not None and len(found) > limit:
        found = found[:limit]
        warned.append("there are older ones: raise limit")

    def shown(tokens: int) -> "BootContext":
        context = show(found, tokens)
        warnings = [*warned, *context.warnings]
        return evolve(context, warnings=warnings, complete=not warnings)

    return summarized(shown, args, f"Found {len(found)} {noun}.")


def limits(args: Arguments, default: int) -> tuple[int, int]:
    """Return how many to list, and how many to ask for so as to learn if there are more."""
    limit = checks.count("limit", args.get("limit", default))
    return limit, min(limit + 1, checks.RESULTS)


def written(result: "OpenClawWriteResult") -> Result:
    return success(
        "Written." if result.created else "Already so.",
        entity=result.entity,
        created=result.created,
        factIds=list(result.fact_ids),
        warnings=list(result.warnings),
    )
