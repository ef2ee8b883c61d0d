"""The ranking of texts that are already in memory, by the same rules as those in an index."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime
from itertools import accumulate, chain
from typing import TypeVar

from .. import clock
from .blending import Nearness
from .dates import local_day, period_in
from .final_scores import Candidates, final_scores
from .languages import marked_stems
from .matching import matches
from .scoring import top, verbatim_gain
from .terms import LITERAL, index_terms, literal_counts, phrase_of, word_counts
from .time_tags import DatedQuery

T = TypeVar("T")


def rank(
    query: str,
    items: Iterable[T],
    text_of: Callable[[T], str],
    *,
    time_of: Callable[[T], str] | None = None,
    now: Callable[[], datetime] = clock.now,
    near: Callable[[T], Nearness | None] | None = None,
) -> list[tuple[float, T]]:
    """Return (score, item) for the items that match, best first. Ties keep their order.

    With `time_of`, which gives an item's stamp, a date in the query counts, from the clock `now`,
    and the newer of two near-equal items comes first. With `near`, meaning counts too.
    """
    # Of equal rows the later wins, so the first item is the last row.
    rows = list(items)[::-1]
    texts, times = list(map(text_of, rows)), list(map(time_of, rows)) if time_of else []
    period = period_in(query, now) if times else None
    fits = [period.closeness(local_day(clock.parse(at))) for at in times] if period else []
    dates = {row: fit for row, fit in enumerate(fits) if fit}
    asked = DatedQuery(query, period, dates)
    shelf = _Texts(texts)
    matched, phrase = matches(shelf, asked.words), phrase_of(query)
    nearness = near and {row: n for row, item in enumerate(rows) if (n := near(item))}
    hits = chain(*(m.counts for m in matched), dates if asked.takes_any else (), nearness or ())
    sizes = {row: len(texts[row]) for row in hits}
    gains = {row: verbatim_gain(phrase, texts[row]) for row in sizes}
    time_at = times.__getitem__ if times else None
    candidates = Candidates(sizes, gains, texts.__getitem__, time_at, nearness)
    scores = final_scores(asked, matched, shelf, candidates)
    return [(scores[row], rows[row]) for row in top(scores, len(scores))]


def interleave(
    query: str,
    rankings: Sequence[Sequence[T]],
    text_of: Callable[[T], str],
    time_of: Callable[[T], str],
    measure: Callable[[list[T]], Callable[[T], Nearness | None] | None],
) -> list[T]:
    """Merge rankings, each in its own order. Their scores have no common scale.

    So the candidates are scored again together. Each counts as the best that waits behind it,
    because a turn can rank first through its neighbours without having a word of the query.
    """
    pool = [found for ranking in rankings for found in ranking]
    if sum(map(bool, rankings)) < 2:
        return pool
    ranked = rank(query, pool, text_of, time_of=time_of, near=measure(pool))
    scores, queues = {id(found): score for score, found in ranked}, []
    for ranking in rankings:
        behind = accumulate((scores.get(id(found), 0.0) for found in reversed(ranking)), max)
        queues.append(zip(reversed(list(behind)), ranking, strict=True))
    return [found for _, found in heapq.merge(*queues, key=lambda pair: -pair[0])]


class _Texts:
    """A `Shelf` of texts. It looks at each distinct word once."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.size, self._texts = len(texts), texts
        self._words = list(map(word_counts, texts))
        self._terms = {word: index_terms(word) for word in set[str]().union(*self._words)}
        self._stems = [
            marked_stems(found, are_ascii=text.isascii())
            for text, found in zip(texts, self._words, strict=True)
        ]

    def look_up(self, exact: Collection[str], starts: Collection[str] = ()) -> dict[str, list[int]]:
        prefixes, near = tuple(starts), defaultdict(list)
        for word, terms in self._terms.items():
            for term in terms:
                if term in exact or term.startswith(prefixes):
                    near[word].append(term)
        names = [term[1:].rpartition("/")[2] for term in exact if term.startswith(LITERAL)]
        found: dict[str, list[int]] = defaultdict(list)
        for row, (text, counts) in enumerate(zip(self._texts, self._words, strict=True)):
            for word in near.keys() & counts.keys():
                for term in near[word]:
                    found[term] += [row] * counts[word]
            is_spelled = names and any(map(text.lower().__contains__, names))
            for term, times in chain(self._stems[row], literal_counts(text) if is_spelled else ()):
                if term in exact or term.startswith(prefixes):
                    found[term] += [row] * times
        return dict(found)

    def known(self, terms: Collection[str]) -> set[str]:
        return set(terms).intersection(chain(*self._terms.values()))
