"""Facts, before and after they are stored."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from attrs import evolve, field, fields, frozen

from ..text import checks
from . import relations

# An entity, a relation and a scope.
Triple = tuple[str, str, str]
_UUID_AT_END = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$", re.IGNORECASE)
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode


@frozen
class Value:
    """`v` is None for type `null`, and for a value that a node withholds."""

    type: str
    v: Any = None
    interpret_as: str = "content"

    def __str__(self) -> str:
        if self.type == "boolean":
            return "true" if self.v else "false"
        return "null" if self.v is None else str(self.v)

    @property
    def wording(self) -> tuple[str, str]:
        """What the value says, whether its writer typed it as `string` or as `text`."""
        return str(self), self.interpret_as


@frozen(kw_only=True)
class Draft:
    """A statement to store. Stores keep one fact for each `content_id`.

    `nonce` sets a statement apart from earlier ones that say the same, so that it is stored too.
    `project`, `priority` and `replaced_by` are its labels, which are no part of the content id.
    """

    entity: str
    relation: str
    value: Value
    source: str
    scope: str = "company"
    confidence: float = 1.0
    valid_until: str | None = None
    derived_from: tuple[Mapping[str, Any], ...] = field(default=(), hash=False)
    nonce: str | None = None
    project: str | None = None
    priority: str | None = None
    replaced_by: str | None = None

    @property
    def triple(self) -> tuple[str, str, str]:
        return self.entity, self.relation, self.scope

    @property
    def is_instruction(self) -> bool:
        return self.value.interpret_as != "content"

    def content_id(self, **changes: object) -> str:
        """Return the statement's `cid`, with `changes` applied. A node computes the same one."""
        return "sha256:" + digest(
            {
                **({"nonce": self.nonce} if self.nonce else {}),
                "confidence": float(self.confidence),
                "entity": self.entity,
                "interpret_as": self.value.interpret_as,
                "relation": self.relation,
                "scope": self.scope,
                "source": self.source,
                "value_type": self.value.type,
                "value_v": str(self.value),
                **changes,
            }
        )


DRAFT_FIELDS = [attribute.name for attribute in fields(Draft)]


@frozen(kw_only=True)
class Fact(Draft):
    """A stored statement: on an entity, a relation has a value.

    Attributes:
        entity: What it is about, such as `user:owner`.
        relation: What it says of that, such as `preference:theme`.
        value: Has the value as `v`, and its `type`.
        source: The agent that wrote it.
        scope: `local`, `team`, `company` or `public`.
        confidence: From 0, which makes it a retraction, to 1.
        valid_until: When it expires, if it does.
        derived_from: The facts that it cites.
        project: For a decision, or the head of a handoff or escalation: the project that it is for.
        priority: For the head of a handoff: how urgent it is, unless that is `medium`.
        replaced_by: For the retraction of a superseded decision: the content id of the new one.
        id: Its id in this store.
        timestamp: When it was stored, in ISO 8601.
        cid: Its content id, a digest of what it says.
        attested: False if a node saw that the writer's key was not the source's.
        order: For a fact that follows one dated after it: that one's time, a slash and a count.
            It sorts in place of `timestamp`.
    """

    id: str
    timestamp: str
    cid: str | None = None
    attested: bool | None = None
    hlc: str | None = None
    received_from: str | None = None
    contradicted: bool = False
    order: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The ids that refer to this fact; the first holds on every store."""
        return (self.cid, self.id) if self.cid else (self.id,)

    def states(self, draft: Draft) -> bool:
        """Whether this fact says what `draft` does. Nodes rewrite text, so compare digests."""
        if self.relation != draft.relation:
            return False
        same = evolve(draft, confidence=self.confidence, nonce=self.nonce)
        return (self.cid or self.content_id()) == same.content_id()


class Key(NamedTuple):
    """An idempotency key: the `name` that it is filed under, and a digest of its `payload`."""

    name: str
    payload: str


@frozen(kw_only=True)
class UsedKey:
    """A key whose write was made, as SQL storage and exports keep it.

    `fact` is the content id of the write's head. Once that is erased, it and `name` are None, and
    only the digests are left to recognise a retry by.
    """

    name_digest: str
    payload: str
    name: str | None = None
    fact: str | None = None

    @classmethod
    def of(cls, key: Key, fact: str | None) -> "UsedKey":
        return cls(name_digest=digest(key.name), payload=key.payload, name=key.name, fact=fact)


def digest(payload: object) -> str:
    return hashlib.sha256(_canonical(payload).encode(errors="surrogatepass")).hexdigest()


def normal_entity(uri: str) -> str:
    """Spell an entity as a node stores it."""
    return "-".join(uri.lower().split())


def checked_entity(what: str, uri: object) -> str:
    return normal_entity(checks.name(what, uri))


def with_kind(kind: str, name: str) -> str:
    """Read a bare name, such as `shop`, as an entity of a kind: `project:shop`."""
    return name if ":" in name or not name.strip() else f"{kind}:{name.strip()}"


def referenced_id(ref: str) -> str:
    """Return the fact id in a reference, which other writers may wrap in a URI."""
    found = _UUID_AT_END.search(ref[-36:])
    return found[0].lower() if found else ref


def searchable_text(fact: Draft) -> str:
    return f"{fact.entity} {fact.relation} {fact.value}"


def meant_text(fact: Draft) -> str:
    """Return what a fact says, without the kinds and relations that would make all facts alike."""
    if fact.relation == relations.CONSTRAINT or fact.relation in relations.CLUSTER:
        return str(fact.value)
    entity, relation = (name.rpartition(":")[2] for name in (fact.entity, fact.relation))
    if fact.relation == relations.DECISION:
        topic = entity
    else:
        topic = (
            relation if fact.relation.startswith(relations.PREFERENCE) else f"{entity} {relation}"
        )
    return f"{topic.replace('_', ' ').replace('-', ' ')}: {fact.value}"
