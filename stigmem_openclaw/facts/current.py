"""Which facts hold now. Stores only append; these rules are the same for all of them."""

from collections import defaultdict
from collections.abc import Iterable

from . import relations
from .model import Draft, Fact, Value

_RETRACTS = "retracted:"
HEAD_CONFIDENCE = 0.8
_FLOORS = {relations.CONSTRAINT: 0.7, **dict.fromkeys(relations.HEADS, HEAD_CONFIDENCE)}
_PREFERENCE_FLOOR = 0.7


def current(facts: Iterable[Fact], now: str) -> list[Fact]:
    """Return, oldest first, the facts not retracted, expired, replaced or too doubtful.

    `facts` holds, with each fact, every later one on its triple. `now` is a `clock.stamp`;
    the empty string ignores expiry.
    """
    triples: dict[tuple[str, str, str], dict[str, Fact]] = defaultdict(dict)
    for fact in sorted(facts, key=age):
        triples[fact.triple].setdefault(fact.names[0], fact)
    held = (fact for triple in triples.values() for fact in _holding(list(triple.values()), now))
    return sorted(held, key=age)


def retraction(fact: Fact, source: str, replaced_by: Fact | None = None) -> Draft:
    """Return the statement that ends `fact` and leaves its siblings."""
    return Draft(
        entity=fact.entity,
        relation=fact.relation,
        value=Value("string", _RETRACTS + fact.names[0]),
        source=source,
        scope=fact.scope,
        confidence=0.0,
        valid_until=fact.valid_until,
        replaced_by=replaced_by.names[0] if replaced_by else None,
    )


def expired(fact: Draft, now: str) -> bool:
    return fact.valid_until is not None and fact.valid_until <= now


def age(fact: Fact) -> tuple[str, str, str]:
    """The key that sorts facts oldest first."""
    return fact.order or fact.timestamp, fact.hlc or "", fact.id


def in_order(facts: Iterable[Fact]) -> list[Fact]:
    """Return each fact once, oldest first."""
    return sorted({fact.id: fact for fact in facts}.values(), key=age)


def retracted_name(fact: Fact) -> str | None:
    """Return the id that a retraction names, if it names one."""
    said = str(fact.value)
    return said.removeprefix(_RETRACTS) if said.startswith(_RETRACTS) else None


def is_credible(fact: Fact) -> bool:
    """Whether a fact is a statement, with enough confidence for its relation."""
    is_preference = fact.relation.startswith(relations.PREFERENCE)
    floor = _PREFERENCE_FLOOR if is_preference else _FLOORS.get(fact.relation, 0)
    return fact.confidence > 0 and fact.confidence >= floor


def is_replaceable(fact: Fact) -> bool:
    """Whether a fact is a value that the next one on its triple ends."""
    return fact.relation.startswith(relations.PREFERENCE) and is_credible(fact)


def replaces_for_good(fact: Fact) -> bool:
    """Whether a preference rules out all earlier values, even after others have expired."""
    return is_credible(fact) and fact.valid_until is None


def _holding(history: list[Fact], now: str) -> list[Fact]:
    single = history[0].relation.startswith(relations.PREFERENCE)
    stated = [f for f in history if is_credible(f) and not expired(f, now)]
    ended = _retracted(history)
    return [fact for fact in (stated[-1:] if single else stated) if ended.isdisjoint(fact.names)]


def _retracted(history: list[Fact]) -> set[str]:
    """A retraction ends the fact that it names, or those whose value it repeats, or else all."""
    ended: set[str] = set()
    earlier: dict[str, list[str]] = defaultdict(list)
    for fact in history:
        said = str(fact.value)
        if fact.confidence > 0:
            earlier[said].append(fact.id)
        elif (name := retracted_name(fact)) is not None:
            ended.add(name)
        else:
            ended.update(*([earlier[said]] if said in earlier else earlier.values()))
    return ended
