"""Idempotency keys: how one is spelled, and when stored facts already are a keyed write."""

import re
from collections.abc import Iterable

from ..errors import OpenClawWriteError
from . import relations
from .clusters import clusters
from .current import current
from .model import Fact, Key
from .store import Write

_KEY = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,127}")


def key_name(kind: str, key: object, blame: str) -> str:
    """Return the name under which a caller's key is filed. `blame` is the entity for an error."""
    if not isinstance(key, str) or not _KEY.fullmatch(key):
        raise OpenClawWriteError(
            f"the idempotency key {str(key)[:140]!r} is malformed: use up to 128 letters, digits "
            "and ._:- and start with a letter or digit",
            entity=blame,
        )
    return f"{kind}:{key.lower()}"


def as_sent(history: Iterable[Fact]) -> list[Fact]:
    """Return the facts of a handoff or escalation, whether or not it has ended or expired since."""
    stated = (f for f in history if f.confidence > 0 and f.relation in relations.CLUSTER)
    return current(stated, "")


def is_whole(sent: Iterable[Fact]) -> bool:
    """Whether the facts make up a handoff or escalation that can be delivered."""
    return any(cluster.is_whole for cluster in clusters(sent))


def is_written(write: Write, key: Key, sent: list[Fact]) -> bool:
    """Say whether `sent`, the facts on the key's entity, are all of the write.

    Other adapters record no digest of their payload, so this compares the facts themselves.
    Raises OpenClawWriteError if they are all or part of some other write.
    """
    matched = [
        [fact for fact in sent if fact.states(draft)] for draft in (write.head, *write.parts)
    ]
    whole = is_whole(sent)
    if sum(map(len, matched)) < len(sent) or (whole and not all(matched)):
        raise key_conflict(write, key)
    return whole


def key_conflict(write: Write, key: Key) -> OpenClawWriteError:
    """Return the error for a key that was used for another payload."""
    return OpenClawWriteError(
        f"the idempotency key of {key.name} was already used for a different payload "
        "(keys ignore case); use a new key",
        entity=write.head.entity,
        relation=write.head.relation,
    )
