"""Search terms: the one way that stored text and queries are cut into words."""

import re
import unicodedata
from functools import cache, lru_cache

from Stemmer import Stemmer

QUERY_TERMS = 64

_STOP = """a about after again all also am an and any are as at be been before being both but by
    can could d did do does doing for from had has have having he her hers him his how i if in into
    is it its just ll m me my of on or our ours re s she should so some such t than that the their
    theirs them then there these they this those to too us ve very was we were what when where
    which while who whom whose why will with would you your yours"""
_STOP_WORDS = frozenset(_STOP.split())
# Scripts written without spaces, or that glue endings on: Thai to Khmer, kana, Han and Hangul.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"  # noqa: E501
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"})
_stem = Stemmer("english").stemWord


@cache
def _any_word() -> re.Pattern[str]:
    return re.compile(f"[{_UNSPACED}]+|(?:[^\\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")


def words(text: str) -> list[str]:
    """Return the words of `text` as it spells them."""
    if text.isascii():
        return _ASCII_WORD.findall(text)
    return _any_word().findall(unicodedata.normalize("NFKC", text))


def terms(text: str) -> list[str]:
    """Return the terms under which `text` is found."""
    return [term for word in words(text) for term in word_terms(word)]


def query_words(query: str) -> list[str]:
    """Return the distinct words of a query that tell texts apart; all of them if none does."""
    found = list(dict.fromkeys(words(query)))
    return [word for word in found if word.lower() not in _STOP_WORDS] or found


def query_terms(query: str) -> list[str]:
    found = (term for word in query_words(query) for term in word_terms(word))
    return list(dict.fromkeys(found))[:QUERY_TERMS]


def is_unspaced(word: str) -> bool:
    return not word.isascii() and re.match(f"[{_UNSPACED}]", word) is not None


def word_terms(word: str) -> tuple[str, ...]:
    return _remembered(word) if len(word) <= 40 else _word_terms(word)


def _word_terms(word: str) -> tuple[str, ...]:
    if is_unspaced(word):
        return (*(word[at : at + 2] for at in range(len(word) - 1)), *word)
    whole = _stem(_fold(word)[:80])
    if word[1:].islower() or word.isupper() or len(word) > 80 or not word.isascii():
        return (whole,)
    humps = _HUMP.findall(word)
    return (whole, *(_stem(hump.lower()) for hump in humps)) if len(humps) > 1 else (whole,)


_remembered = lru_cache(maxsize=50_000)(_word_terms)


def _fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    spread = unicodedata.normalize("NFD", word.casefold().translate(_LETTERS))
    return "".join(char for char in spread if not "\u0300" <= char <= "\u036f")
