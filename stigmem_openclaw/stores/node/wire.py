"""Facts as the node sends and takes them, and repairs to what its sanitizer does on the way out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from attrs import evolve
from cattrs import Converter

from ... import clock
from ...facts import relations
from ...facts.model import Draft, Fact, Value
from ...plain import strict_text
from . import confidence_marks as marks
from .notes import LABELS

# The channel of a text that the sanitizer changed: it reports all of those as content.
UNKNOWN = "unknown"
CHANNELS = ("content", "instruction")
TEXT_TYPES = ("string", "text")
_NOT_ON_A_NODE = ("nonce", *LABELS)


_converter = Converter(detailed_validation=False)
_converter.register_structure_hook(str, strict_text)


def encode(draft: Draft, citations: Iterable[str]) -> dict[str, Any]:
    body: dict[str, Any] = _converter.unstructure(draft, Draft)
    for name in _NOT_ON_A_NODE:
        del body[name]
    body["derived_from"] = [*body["derived_from"], *({"fact_id": id_} for id_ in citations)]
    body["write_mode"] = "summarize_with_provenance" if body["derived_from"] else "assert"
    return body


def decode(row: Any, spellings: Sequence[str], host: str) -> Fact | None:
    """Return None for a row that is no fact."""
    try:
        fact = _converter.structure(
            {
                **row,
                "timestamp": clock.stamp(row["timestamp"]),
                "valid_until": clock.stamp(row["valid_until"]) if row.get("valid_until") else None,
                "derived_from": row.get("derived_from") or (),
                **dict.fromkeys((*_NOT_ON_A_NODE, "order")),
            },
            Fact,
        )
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        return None
    if isinstance(fact.value.v, dict | list) or not 0 <= fact.confidence <= 1:
        return None
    if fact.value.type == "ref":
        return _with_ref(fact, spellings, host)
    if fact.value.type in TEXT_TYPES and fact.value.v is not None:
        return _with_channel(fact)
    return fact


def proven_channel(fact: Fact, stored_value: str) -> str | None:
    """Return the channel with which `stored_value` gives the fact's content id, if one does."""
    # A node may lower a fact's confidence as it ages; the content id keeps the original.
    for confidence in dict.fromkeys((fact.confidence, 1.0)):
        for channel in CHANNELS:
            changes = {"value_v": stored_value, "interpret_as": channel, "confidence": confidence}
            if fact.content_id(**changes) == fact.cid:
                return channel
    return None


def on_channel(fact: Fact, channel: str) -> Fact:
    return evolve(fact, value=evolve(fact.value, interpret_as=channel))


def _with_channel(fact: Fact) -> Fact:
    if not fact.cid or fact.is_instruction or marks.is_ours(fact.confidence):
        return fact
    channel = proven_channel(fact, fact.value.v) or UNKNOWN
    return fact if channel == "content" else on_channel(fact, channel)


def _with_ref(fact: Fact, spellings: Sequence[str], host: str) -> Fact:
    """The node blanks a ref that is no URI, but its content id confirms a right guess."""
    if fact.value.v is None and fact.cid:
        guesses = spellings if fact.relation in relations.RECIPIENTS else cited(fact.derived_from)
        for guess in guesses:
            if channel := proven_channel(fact, guess):
                return evolve(fact, value=Value("ref", guess, channel))
    elif fact.relation in relations.RECIPIENTS and str(fact.value).startswith("stigmem://"):
        authority, _, path = fact.value.v.removeprefix("stigmem://").lower().partition("/")
        if authority in (host, host.rpartition(":")[0]) and path.startswith("agent/"):
            return evolve(fact, value=evolve(fact.value, v=path.replace("/", ":", 1)))
    return fact


def cited(derived_from: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    for entry in derived_from:
        yield from (value for value in entry.values() if isinstance(value, str))
