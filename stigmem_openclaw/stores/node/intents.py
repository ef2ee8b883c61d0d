"""Refs written through the node's intents route, which have no content id to test a guess on."""

from collections import defaultdict
from typing import Any
from urllib.parse import quote

from attrs import evolve

from ... import clock
from ...facts import relations
from ...facts.current import current
from ...facts.model import Fact, Value
from ...facts.store import Reading
from .client import Client

_MOST = 100


def with_intent_refs(client: Client, reading: Reading) -> Reading:
    """Fill in blanked refs from the envelope, which the node returns unsanitized."""
    blank = [f for f in reading.facts if f.value.type == "ref" and f.value.v is None and not f.cid]
    if not blank:
        return reading
    held = {fact.id for fact in current(reading.facts, clock.stamp())}
    by_entity: dict[str, dict[str, Fact]] = defaultdict(dict)
    for fact in blank:
        if fact.id in held and fact.relation in (*relations.RECIPIENTS, relations.CONTEXT_REF):
            by_entity[fact.entity][fact.id] = fact

    def envelope(entity: str) -> dict[str, list[Any]]:
        reply = client.call("GET", f"/v1/intents/{quote(entity, safe='')}")
        return {} if reply.status == 404 else _refs(reply.object())

    filled: dict[str, Fact] = {}
    entities = list(by_entity)[:_MOST]
    for entity, refs in zip(entities, client.each(envelope, entities), strict=True):
        for id_, fact in sorted(by_entity[entity].items()):
            if refs.get(fact.relation):
                filled[id_] = evolve(fact, value=Value("ref", str(refs[fact.relation].pop())))
    lost = [
        f"the node hides whom {entity} is for"
        for entity, facts in by_entity.items()
        for id_, fact in facts.items()
        if id_ not in filled and fact.relation in relations.RECIPIENTS
    ]
    return Reading([filled.get(fact.id, fact) for fact in reading.facts], reading.warnings + lost)


def _refs(envelope: dict[str, Any]) -> dict[str, list[Any]]:
    try:
        refs = (envelope.get("handoff") or {}).get("fact_refs", [])
        escalation = envelope.get("escalation")
        return {
            relations.HANDOFF_TO: list(envelope["to"][:1]),
            relations.ESCALATE_TO: [escalation["escalate_to"]] if escalation else [],
            relations.CONTEXT_REF: [r for r in refs if "://" not in r and not r.startswith("urn:")],
        }
    except (AttributeError, KeyError, TypeError):
        return {}
