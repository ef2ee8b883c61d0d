"""The last step of ranking, for artifacts, facts and turns alike: from candidates to scores."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from .blending import Blend, Nearness, least_cosine
from .scoring import Match, Shelf, bm25, newer_first
from .time_tags import DatedQuery


class Candidates(NamedTuple):
    """The rows that are scored in full.

    Attributes:
        sizes: The length of each.
        gains: What its score by words is multiplied by, as for having the query as typed.
        time_of: When it was written. Without that, ties keep their order.
        near: How near each is in meaning, or None to go by words alone.
    """

    sizes: Mapping[int, int]
    gains: Mapping[int, float]
    text_of: Callable[[int], str]
    time_of: Callable[[int], str | datetime] | None
    near: Mapping[int, Nearness] | None = None


def final_scores(
    asked: DatedQuery,
    matched: Sequence[Match],
    shelf: Shelf,
    candidates: Candidates,
    needed: int | None = None,
) -> dict[int, float]:
    """Score the candidates that are hits. Those beyond the `needed` best may be left out."""
    sizes, gains, text_of, time_of, near = candidates
    scores = {row: score * gains[row] for row, score in bm25(matched, sizes).items()}

    def kind_of(row: int) -> tuple[float, float | None]:
        return gains[row], asked.dates.get(row)

    if near is not None:
        # The others are candidates by their meaning alone.
        timely = asked.dates if asked.takes_any else {}
        scores = {row: score for row, score in scores.items() if score or row in timely}
    if near is None or not asked.words:
        scores = asked.scored(scores, text_of)
        return newer_first(scores, matched, time_of, kind_of, needed) if time_of else scores
    blend = Blend(asked.words, matched, shelf)
    least = least_cosine(nearness.cosine for nearness in near.values())
    scores = blend.scores(scores, near, least, gains, asked.fits(sizes, text_of))
    return blend.newer_first(scores, time_of, kind_of, needed) if time_of else scores
