"""What this library says on a node through a confidence just under 1.

A node keeps one fact for each content id, and the confidence is the only part of that id that is
free to vary. Seven decimals are the most that survive PostgreSQL's four-byte floats.
"""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator

from attrs import evolve

from ...facts.model import Draft, Fact, digest

_SCALE = 10_000_000
_BAND = 99_999
_TRIES = 200
_STRIPPED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff]")

# On a head: its parts were written far apart in time, so read the cluster by its entity.
SLOW_WRITE = 0.9999997
# The parts under any other head were written within this many seconds of each other.
WRITE_SECONDS = 60


def is_ours(confidence: float) -> bool:
    """True for a marked fact. This library writes content only, never an instruction."""
    steps = round((1 - confidence) * _SCALE)
    return 0 < steps <= 2 * _BAND and steps % 2 == 1


def vouched(draft: Draft) -> Draft:
    """Mark text that a node rewrites on reading, since it then forgets the text's channel."""
    text = str(draft.value)
    stable = unicodedata.is_normalized("NFKC", text) and not _STRIPPED.search(text)
    return (
        draft
        if stable or draft.confidence != 1 or draft.value.interpret_as != "content"
        else _marked(draft, 0)
    )


def distinct(draft: Draft) -> Draft:
    """Give a statement a random mark, which makes it almost certainly a new one."""
    return _marked(draft, int.from_bytes(os.urandom(4)))


def candidates(draft: Draft, seed: str | None = None) -> Iterator[Draft]:
    """Yield marked forms of a statement, to try until one is new; the same for one hex `seed`."""
    yield _marked(draft, int(seed, 16)) if seed else distinct(draft)
    seed = seed or os.urandom(8).hex()
    for step in range(_TRIES):
        yield _marked(draft, int(digest([seed, step]), 16))


def repeated(draft: Draft, history: Iterable[Fact]) -> Draft:
    """Make a statement unlike all that were made on its triple, whose newest are `history`."""
    used = [f.confidence for f in history if f.triple == draft.triple and is_ours(f.confidence)]
    return _marked(draft, round((1 - min(used, default=1)) * _SCALE) // 2 + 1)


def _marked(draft: Draft, number: int) -> Draft:
    return evolve(draft, nonce=None, confidence=(_SCALE - 1 - 2 * (number % _BAND)) / _SCALE)
