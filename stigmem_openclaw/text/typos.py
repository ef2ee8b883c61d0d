"""The words that a mistyped word may stand for.

There is no dictionary to say that "launch" is no slip for "lunch". So the shorter a word is, the
fewer kinds of slip are considered, and only those that seldom turn one real word into another.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from os.path import commonprefix
from string import ascii_lowercase

from .languages import fold
from .terms import base

# From these lengths on, a word may have: two letters swapped; a letter doubled or left out; a wrong
# or extra letter that is a likely slip; any extra letter; any wrong letter; two slips.
_SWAPPED, _LEFT_OUT, _LIKELY, _EXTRA, _ANY, TWO_SLIPS = 4, 5, 6, 7, 8, 9
_LONGEST = 30
_CYRILLIC = "".join(map(chr, range(0x430, 0x450)))
_KEY_ROWS = "qwertyuiop asdfghjkl zxcvbnm"
_SOUND_ALIKE = ("aeiouy", "ck", "cs", "sz", "аоеияы")


def may_be_mistyped(word: str) -> bool:
    """Numbers, hashes and acronyms are meant as they are."""
    is_acronym = word.isupper() and len(word) < _LIKELY
    is_word = word.isalpha() and not is_acronym and not re.fullmatch("[a-fA-F]{6,}", word)
    return is_word and _SWAPPED <= len(word) <= _LONGEST


@lru_cache(maxsize=16)
def meant_terms(word: str) -> frozenset[str]:
    """Return the terms that a word would have without one slip."""
    word = fold(word) if word < "\u0250" else word.lower()
    # Endings do not tell words apart: "regarding" is as near "rewarding" as the bare words are.
    telling = min(len(word), len(base(word)) + 1)
    # A slip can change how a word is stemmed, so it is mended first.
    forms = {form: base(form) for at in range(len(word)) for form in _mended(word, at, telling)}
    return frozenset(
        t for form, t in forms.items() if len(t) >= 4 and not _is_forced(word, form, t)
    )


def _is_forced(word: str, form: str, term: str) -> bool:
    """The stemmer takes "starte" for "start", which does not make "state" or "starter" a slip."""
    has_spare_e = len(term) <= 5 and form.rstrip("s") == f"{term}e"
    return has_spare_e and (len(form) > len(word) or word.startswith(term))


def is_within(slips: int, one: str, other: str) -> bool:
    """Whether so many swapped, wrong, extra or missing letters turn one word into the other."""
    if one == other or not slips or abs(len(one) - len(other)) > slips:
        return one == other
    same = len(commonprefix([one, other]))  # noqa: RUF071
    one, other = one[same:], other[same:]
    rests = [(one[1:], other[1:]), (one[1:], other), (one, other[1:])]
    rests += [(one[2:], other[2:])] if one[:2] == other[1::-1] else []
    return any(is_within(slips - 1, *rest) for rest in rests)


def _mended(word: str, at: int, telling: int) -> Iterator[str]:
    before, letter, after = word[:at], word[at], word[at + 1 :]
    alphabet = ascii_lowercase if word.isascii() else _CYRILLIC if letter in _CYRILLIC else word
    # People seldom miss the first letter, and many real words differ only there.
    length = telling if at or telling >= _ANY else _SWAPPED
    yield before + after[:1] + letter + after[1:]
    if length >= _LEFT_OUT:
        yield from (before + other + letter + after for other in alphabet)
    if len(word) >= _LEFT_OUT and after.startswith(letter):
        yield before + after
    if length >= _EXTRA:
        yield before + after
        yield from (word + other for other in ("" if after else alphabet))
    if length >= _ANY:
        yield from (before + other + after for other in alphabet)
    elif length >= _LIKELY:
        beside = _keys_beside(letter)
        if before[-1] in beside or (after and after[0] in beside):
            yield before + after
        alike = "".join(group for group in _SOUND_ALIKE if letter in group)
        yield from (before + other + after for other in beside + alike)


def _keys_beside(letter: str) -> str:
    at = _KEY_ROWS.find(letter)
    return _KEY_ROWS[max(at - 1, 0) : at + 2].strip() if at >= 0 else ""
