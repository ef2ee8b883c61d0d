"""Finding the channel of texts that the sanitizer changed, from routes that it does not touch."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import quote

from ...facts import relations
from ...facts.model import Fact
from ...facts.store import Reading
from . import wire
from .client import Client

_FEW = 4
_CARD_LINE = re.compile(r"\n  (\S+): (.*?) \(conf=[01]\.\d\d\)(?=\n  \S+: |\Z)", re.DOTALL)


def card_facts(card: str) -> Iterator[tuple[str, str]]:
    """Yield the relation and the value, as stored, of each fact on a card."""
    return ((line[1], line[2]) for line in _CARD_LINE.finditer(card))


def with_channels(client: Client, reading: Reading) -> Reading:
    """A text whose channel stays unknown is treated as an instruction, and reported."""
    unsure = {
        fact.id: fact
        for fact in reading.facts
        if fact.value.interpret_as == wire.UNKNOWN
        and fact.confidence > 0
        and not relations.is_bookkeeping(fact.relation)
    }
    if not unsure:
        return reading
    settled: dict[str, Fact] = {}

    def settle(fact: Fact, stored: str) -> None:
        if channel := wire.proven_channel(fact, stored):
            settled[fact.id] = wire.on_channel(fact, channel)

    def from_card(place: tuple[str, str]) -> None:
        path = f"/v1/cards/{quote(place[0], safe='')}"
        reply = client.call("GET", path, params={"scope": place[1]})
        card = "" if reply.status == 404 else str(reply.object().get("summary"))
        for relation, stored in card_facts(card):
            for fact in unsure.values():
                if fact.triple == (place[0], relation, place[1]):
                    settle(fact, stored)

    def from_scope(scope: str) -> None:
        reply = client.call("GET", f"/v1/scopes/{scope}/synthesize", params={"limit": 1000})
        for row in [] if reply.status == 404 else client.listed(reply, "facts"):
            match row:
                case {"id": str(id_), "value": {"v": str(stored)}} if id_ in unsure:
                    settle(unsure[id_], stored)

    def places() -> set[tuple[str, str]]:
        return {(fact.entity, fact.scope) for fact in unsure.values() if fact.id not in settled}

    # A card shows 20 facts of one entity; a scope's digest shows 1,000 facts of any.
    steps: list[Callable[[], object]] = [
        lambda: client.each(from_card, places()),
        lambda: client.each(from_scope, {scope for _, scope in places()}),
    ]
    for step in steps if len(places()) <= _FEW else reversed(steps):
        step()
    lost = [
        f"the node rewrote {fact.relation} on {fact.entity} and hides whether it is an instruction"
        for fact in unsure.values()
        if fact.id not in settled
    ]
    facts = [settled.get(fact.id, fact) for fact in reading.facts]
    return Reading(facts, reading.warnings + lost)
