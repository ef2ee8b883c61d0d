"""Finding the rows that have a query's words, in whatever form. Every search goes through this."""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Mapping
from itertools import chain, islice
from operator import countOf

from . import languages, typos
from .scoring import Match, Shelf, rarity
from .terms import INNER, base, is_prefix, is_unspaced, query_weights, query_words, words

# What a row counts for if it lacks a term, where one occurrence counts 1. It may have another form
# of the word, or else a longer word that starts with the term, or one that has it inside.
_OTHER_FORM = 0.5
_PARTIAL = 0.2
_INSIDE = 0.15
# The weight of a guess at what an unknown word means, and for how many words one is made.
_GUESSED = 0.7
_MOST_GUESSES = 6
_READ = 2_000

Found = Mapping[str, list[int]]


def matches(shelf: Shelf, query: str, *, without: Container[str] = ()) -> list[Match]:
    """Return a match for each term of a query that some row has, apart from those `without`.

    A word that no row has in any form is taken for a typo, if rows have a word very like it.
    """
    weights = {term: w for term, w in query_weights(query).items() if term not in without}
    spelled = {base(w): w for w in query_words(query[:_READ]) if not is_unspaced(w)}
    spelled = {term: word for term, word in spelled.items() if term in weights}
    forms = {term: _other_forms(word) for term, word in spelled.items()}
    starts = set(filter(is_prefix, weights))
    found = shelf.look_up({*weights, *chain.from_iterable(forms.values())} - starts, starts)
    counts = {term: _counts(found, term, forms.get(term, ())) for term in weights}
    if unknown := {term: word for term, word in spelled.items() if not counts[term]}:
        for term, rows in _guesses(shelf, unknown, query[:_READ]).items():
            counts[term], weights[term] = Counter(rows), _GUESSED * weights[term]
    return [
        Match(weights[term] * rarity(_holders(rows), shelf.size), rows)
        for term, rows in counts.items()
        if rows
    ]


def _holders(counts: Mapping[int, float]) -> int:
    """Count the rows with a term. "Port" is no commoner for "transport", if any row has it."""
    return len(counts) - countOf(counts.values(), _INSIDE) or len(counts)


def _other_forms(word: str) -> list[str]:
    return languages.marked_forms(word) or list(map(base, languages.particle_forms(word)))


def _counts(found: Found, term: str, forms: Iterable[str]) -> Mapping[int, float]:
    weaker: dict[int, float] = {}
    if is_prefix(term):
        longer = [other for other in found if _extends(other, term)]
        for other in sorted(longer, key=lambda other: not other.endswith(INNER)):
            weaker |= dict.fromkeys(found[other], _INSIDE if other.endswith(INNER) else _PARTIAL)
    for form in forms:
        weaker |= dict.fromkeys(found.get(form, ()), _OTHER_FORM)
    exact = Counter(found.get(term, ()))
    return {**weaker, **exact} if weaker else exact


def _extends(other: str, term: str) -> bool:
    if other == term or not other.startswith(term):
        return False
    # Four letters turn up in the middle of a long word by chance.
    return len(term) > 4 or not other.endswith(INNER) or other == term + INNER


def _guesses(shelf: Shelf, unknown: Mapping[str, str], query: str) -> dict[str, list[int]]:
    """Return rows for terms that no row has. `unknown` gives the word behind each term."""
    in_ids = {word for run in query.split() if any(map(str.isdigit, run)) for word in words(run)}
    doubted = ((t, w) for t, w in unknown.items() if w not in in_ids and typos.may_be_mistyped(w))
    unknown = dict(islice(doubted, _MOST_GUESSES))
    if not (unknown and shelf.size):
        return {}
    respelled = {term: typos.meant_terms(word) for term, word in unknown.items()}
    roots = {term: _roots(word) for term, word in unknown.items()}
    starts = {root for of_term in roots.values() for root in of_term.values()}
    starts |= {term[:4] for term in unknown if len(term) >= typos.TWO_SLIPS}
    known = shelf.known(frozenset().union(*respelled.values()))
    found = shelf.look_up(known, starts) if known or starts else {}
    guessed = {}
    for term, word in unknown.items():
        meant = _inflections(found, word, roots[term]) or respelled[term].intersection(found)
        if not meant and len(term) >= typos.TWO_SLIPS:
            meant = [t for t in found if t.isalpha() and typos.is_within(2, term, t)]
        guessed[term] = [row for other in meant for row in found[other]]
    return guessed


def _roots(word: str) -> dict[str, str]:
    """Return how a word's forms start in German and in Turkish, for texts too short to show either.

    A plain lower-case word is most likely English, where a short root is some other word.
    """
    if not languages.marked_forms(word):
        return {}
    least, folded = 5 if word.isascii() and word.islower() else 4, languages.fold(word)
    roots = {
        lang: folded[: max(least, len(languages.stem_in(lang, word)))] for lang in languages.MARKS
    }
    return {language: root for language, root in roots.items() if least <= len(root) < len(folded)}


def _inflections(found: Found, word: str, roots: Mapping[str, str]) -> Collection[str]:
    return {
        term
        for language, root in roots.items()
        for term in found
        if term.startswith(root)
        and languages.stem_in(language, term.rstrip(INNER)) == languages.stem_in(language, word)
    }
