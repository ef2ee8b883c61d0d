"""Turning texts into stored vectors with any embedder, whose answers are checked."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import OpenClawConfigError, OpenClawError
from ..text import checks

Array = NDArray[Any]

_CHUNK = 500
_CHUNKS_AT_ONCE = 64
_REMEMBERED_BYTES = 4_000_000
# Where to end a chunk, the best place first.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n|[.!?。]\s", r"\s")]
# Texts with nothing in common. Their vectors tell one embedder from another.
_PROBES = [
    "Simmer the lentils with a bay leaf.",
    "The database server rejected the deployment.",
    "Her train leaves before dawn on Sunday.",
]


class Encoder:
    """An embedder, with what has been learned about it.

    Attributes:
        name: What its vectors are stored under. Another embedder has another.
        record: A stored chunk: its row, and its vector as whole numbers times a scale.
        baseline: The cosine of unrelated texts, which is far above 0 for some models.
    """

    def __init__(self, embed: Callable[[list[str]], Any], name: str | None = None) -> None:
        self._embed, self._size = embed, None
        probes = self.vectors(_PROBES)
        self._size = size = probes.shape[1]
        self.name = name or _fingerprint(embed, probes)
        self.record = np.dtype([("row", "<i8"), ("scale", "<f4"), ("vector", "i1", (size,))])
        least = float((probes @ probes.T).min())
        self.baseline = least if 0.15 < least < 0.9 else 0.0
        self._remembered: dict[bytes, Array] = {}
        self._remembered_bytes = 0

    def vectors(self, texts: list[str]) -> Array:
        """Return a vector of length 1 for each text, or of length 0 if it means nothing."""
        try:
            vectors = np.array(list(self._embed(texts)), np.float32)
        except OpenClawError:
            raise
        except Exception as error:
            raise OpenClawConfigError(
                f"the embedder failed: {type(error).__name__}: {error}"
            ) from error
        size = self._size or max(vectors.shape[-1], 1)
        if vectors.shape != (len(texts), size) or not np.isfinite(vectors).all():
            raise OpenClawConfigError(
                "the embedder must return one vector of finite numbers for each text, all of one "
                f"length; for {len(texts)} text(s) its answer had the shape {vectors.shape}"
            )
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        unit: Array = vectors / np.where(lengths, lengths, 1)
        return unit

    def records(self, texts: Sequence[str]) -> list[Array]:
        """Return each text's records, one for each chunk, with no row set."""
        found = {text: self.remembered(text) for text in texts}
        new = {text: list(chunks(text)) for text, records in found.items() if records is None}
        every = [chunk for some in new.values() for chunk in some]
        made = np.zeros(len(every), self.record)
        for start in range(0, len(every), _CHUNKS_AT_ONCE):
            vectors = self._as_far_as_possible(every[start : start + _CHUNKS_AT_ONCE])
            scales = np.abs(vectors).max(axis=1, keepdims=True) / 127
            part = made[start : start + _CHUNKS_AT_ONCE]
            part["scale"] = scales[:, 0]
            part["vector"] = np.rint(vectors / np.where(scales, scales, 1))
        if self._remembered_bytes > _REMEMBERED_BYTES:
            self._remembered, self._remembered_bytes = {}, 0
        self._remembered_bytes += made.nbytes
        for text, some in new.items():
            found[text] = self._remembered[_key(text)] = made[: len(some)]
            made = made[len(some) :]
        return [records for text in texts if (records := found[text]) is not None]

    def remembered(self, text: str) -> Array | None:
        """Return a text's records if it was embedded lately."""
        return self._remembered.get(_key(text))

    def _as_far_as_possible(self, texts: list[str]) -> Array:
        """A text that a working embedder refuses gets no meaning, so that it holds up no other."""
        try:
            return self.vectors(texts)
        except OpenClawConfigError:
            probe = self.vectors(_PROBES[:1])
            if len(texts) > 1:
                return np.concatenate([self._as_far_as_possible([text]) for text in texts])
        try:
            return self.vectors(texts)
        except OpenClawConfigError:
            return np.zeros_like(probe)


def meaningful(records: Array) -> Array:
    """Leave out the records of chunks that the embedder could not read."""
    has_meaning = records["scale"] > 0
    return records if has_meaning.all() else records[has_meaning]


def on_rows(records: Mapping[int, Array]) -> dict[int, bytes]:
    """Return each row's records as they are stored."""
    stored = {row: some.copy() for row, some in records.items()}
    for row, some in stored.items():
        some["row"] = row
    return {row: some.tobytes() for row, some in stored.items()}


def chunks(text: str) -> Iterator[str]:
    """Cut a text into pieces that are short enough for one vector to stand for each."""
    text, start = text[: checks.CONTENT_BYTES].strip(), 0
    while len(text) - start > _CHUNK:
        earliest, latest = start + _CHUNK // 4, start + _CHUNK
        breaks = ([found.end() for found in b.finditer(text, earliest, latest)] for b in _BREAKS)
        end = next((ends[-1] for ends in breaks if ends), latest)
        if piece := text[start:end].strip():
            yield piece
        start = end
    yield text[start:] or "."


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


def _fingerprint(embed: object, probes: Array) -> str:
    """Say on which side of 32 fixed planes the probes lie, which a little noise seldom changes."""
    bits = np.frombuffer(hashlib.shake_128(b"planes").digest(4 * probes.size), np.uint8)
    planes = np.unpackbits(bits).reshape(32, probes.size) * 2.0 - 1
    sides = np.packbits(planes @ probes.ravel() > 0).tobytes().hex()
    called = getattr(embed, "__qualname__", type(embed).__qualname__)
    return _key(f"{called} {probes.shape[1]} {sides}").hex()[:16]
