"""Search terms: the one way that stored text and queries are cut into words."""

import re
import unicodedata
from functools import cache, lru_cache

from Stemmer import Stemmer

from .irregular import BASES

QUERY_TERMS = 64
_LITERAL = "="

_STOP = """a about after again all also am an and any are as at be been before being both but by
    can could d did do does doing for from had has have having he her hers him his how i if in into
    is it its just ll m me my of on or our ours re s she should so some such t than that the their
    theirs them then there these they this those to too us ve very was we were what when where
    which while who whom whose why will with would you your yours"""
STOP_WORDS = frozenset(_STOP.split())
# These frame a question more often than they name its subject.
_LIGHT = "describ feel get go kind like make mani mention much recent say sort take tell thing think type use"  # noqa: E501
_LIGHT_TERMS = frozenset(_LIGHT.split())
_HAN_AND_HANGUL = "\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
# Scripts written without spaces, or that glue endings on: Thai to Khmer, kana, Han and Hangul.
_UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc{_HAN_AND_HANGUL}"
_ACCENTS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f"
_SEPARATORS = bytes(b if b > 127 or chr(b).isalnum() else 32 for b in range(256))
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_BEYOND_PUNCTUATION = re.compile("[^\\x00-\\x7f\u2010-\u2027]")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_COMPOUND = re.compile(
    r"(?<![A-Za-z0-9])(?:[A-Za-z0-9]++(?:(?:[-_./:\\]{1,3}[A-Za-z0-9]++)++|\+\+|#)"
    r"|[A-Z]?[a-z]++[A-Z][A-Za-z0-9]*+)"
)
_LITERAL_LENGTH = 200
_PHRASE_LENGTH = 1_000
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"})
_stem = Stemmer("english").stemWord


@cache
def _any_word() -> re.Pattern[str]:
    letter = f"[^\\W_{_UNSPACED}]"
    return re.compile(
        f"[{_UNSPACED}]+|{letter}(?:{letter}|[{_ACCENTS}\u0900-\u0963\u0966-\u0dff])*"
    )


def words(text: str) -> list[str]:
    """Return the words of `text` as it spells them."""
    # Most words are ASCII even where a text is not, and bytes split far faster than a pattern.
    runs = text.encode(errors="replace").translate(_SEPARATORS).decode().split()
    if text.isascii():
        return runs
    return [word for run in runs for word in ((run,) if run.isascii() else _words_in(run))]


def _words_in(run: str) -> list[str]:
    # Dashes and curly quotes alone are not worth the milliseconds that `_any_word` takes to build.
    if not _BEYOND_PUNCTUATION.search(run):
        return _ASCII_WORD.findall(run)
    return _any_word().findall(unicodedata.normalize("NFKC", run))


def terms(text: str) -> list[str]:
    """Return the terms under which `text` is found."""
    return [term for word in words(text) for term in word_terms(word)] + literals(text)


def query_words(query: str) -> list[str]:
    """Return the distinct words of a query that tell texts apart; all of them if none does."""
    found, shouted = list(dict.fromkeys(words(query))), query.isupper()
    telling = [
        word
        for word in found
        if word.lower() not in STOP_WORDS or (len(word) > 1 and word.isupper() and not shouted)
    ]
    return telling or found


def query_weights(query: str) -> dict[str, float]:
    """Return the terms of a query, each with how much it says about the subject."""
    weights: dict[str, float] = {}
    for word in query_words(query)[:QUERY_TERMS]:
        for term in word_terms(word[: 2 * QUERY_TERMS]):
            if weight := _weight(term, word):
                weights[term] = max(weight, weights.get(term, 0))
    spelled = list(dict.fromkeys(literals(query)))[: QUERY_TERMS // 4]
    kept = list(weights.items())[: QUERY_TERMS - len(spelled)]
    return dict(kept) | dict.fromkeys(spelled, 1.0)


def phrase_of(query: str) -> str | None:
    """Return the query if it is more than a word, so that finding it verbatim says something."""
    phrase = query.strip(' "“”?？')
    found = words(phrase) if len(phrase) <= _PHRASE_LENGTH else []
    return phrase if len(found) > 1 or any(map(is_unspaced, found)) else None


def is_prefix(term: str) -> bool:
    """Whether a query term also finds the longer terms that start with it."""
    return len(term) >= 4 and term.isalpha()


def is_unspaced(word: str) -> bool:
    return word >= "\u0e00" and re.match(f"[{_UNSPACED}]", word) is not None


def word_terms(word: str) -> tuple[str, ...]:
    return _remembered(word) if len(word) <= 40 else _word_terms(word)


def _word_terms(word: str) -> tuple[str, ...]:
    if is_unspaced(word):
        return (*(word[at : at + 2] for at in range(len(word) - 1)), *word)
    whole = _base(_fold(word)[:80])
    if word[1:].islower() or word.isupper() or len(word) > 80 or not word.isascii():
        return (whole,)
    humps = _HUMP.findall(word)
    return (whole, *(_base(hump.lower()) for hump in humps)) if len(humps) > 1 else (whole,)


_remembered = lru_cache(maxsize=50_000)(_word_terms)


def _base(word: str) -> str:
    return str(_stem(BASES.get(word, word)))


def _fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    spread = unicodedata.normalize("NFD", word.casefold().translate(_LETTERS))
    return re.sub(f"[{_ACCENTS}]", "", spread)


def _weight(term: str, word: str) -> float:
    if len(term) == 1 < len(word) and is_unspaced(word):
        # One ideograph or syllable of a longer run may be a word; one kana is only a sound.
        return 0.3 if re.match(f"[{_HAN_AND_HANGUL}]", term) else 0
    return 0.5 if term in _LIGHT_TERMS else 1


def literals(text: str) -> list[str]:
    """Return identifiers and paths as spelled, to set them apart from their words in prose."""
    odd = (
        run for run in text.split() if not (run.isascii() and run.isalpha() and run[1:].islower())
    )
    found = _COMPOUND.findall(unicodedata.normalize("NFKC", " ".join(odd)))
    return [form for compound in found for form in _forms(compound[-_LITERAL_LENGTH:])]


@lru_cache(maxsize=5_000)
def _forms(compound: str) -> list[str]:
    """`a/b/c_d.py` is also looked for as `b/c_d.py`, `c_d.py` and `c_d`."""
    whole = compound.replace("\\", "/")
    folders = whole.split("/")
    tails = ("/".join(folders[-count:]) for count in (2, 3))
    parts = dict.fromkeys((*tails, *folders, *re.split("[./:]", whole)))
    inner = (part for part in parts if part != whole and _COMPOUND.fullmatch(part))
    return [_LITERAL + form.lower() for form in (whole, *inner)]
