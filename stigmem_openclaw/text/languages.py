"""Stems in languages other than English.

Russian, Arabic and Hindi are told by their script, so each word simply has its stem. German and
Turkish share their letters with English. A text that looks like one of them is indexed under that
language's stems as well, with a mark, and every query asks for those too. English texts have no
marked stems, so no English word is mistaken for a German one.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import filterfalse

import snowballstemmer

ACCENTS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f"
MARKS = {"german": "^", "turkish": "`"}

_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"}
    # Arabic's stretching stroke, and Hindi's dot and nasal sign, are a matter of taste.
    | {"\u0640": "", "\u093c": "", "\u0901": "\u0902"}
)
_SMALL_WORDS = {
    "german": """aber auch auf aus bei beim das dem den der des die ein eine einem einen einer
        für haben ich im ist kein keine mit nach nicht noch oder sich sind und vom von werden wir
        wird wurde wurden zu zum zur""",
    "turkish": "ama bir bu daha gibi ile kadar olan olarak sonra ve veya yeni yok",
}
_SIGNS = {
    language: frozenset(f"{small} {small.title()}".split())
    for language, small in _SMALL_WORDS.items()
}
_ANY_SIGN = _SIGNS["german"] | _SIGNS["turkish"]
_OWN_LETTERS = {"german": frozenset("äöüßÄÖÜ"), "turkish": frozenset("çğıöşüÇĞİÖŞÜ")}
# A text is in a language if one word in so many is a sign of it.
_WORDS_PER_SIGN = 16
_TURKISH_ROOT = 5
_ARABIC_ARTICLE = "^[وف]?(?:[بك]?ال|لل)(?=...)"
# Words such as "and", "in" and Hebrew's "the" are written as the first letter of the next word.
_ARABIC_PARTICLES, _HEBREW_PARTICLES = "وبلف", "הובלמש"


def stemmer(language: str) -> Callable[[str], str]:
    """Return a Snowball stemmer. Each word gets a new one, as threads cannot share one."""
    return lambda word: str(snowballstemmer.stemmer(language).stemWord(word))


def fold(word: str) -> str:
    """Drop case and accents."""
    if word.isascii():
        return word.lower()
    spread = unicodedata.normalize("NFD", word.casefold()).translate(_PLAIN)
    return re.sub(f"[{ACCENTS}]", "", spread)


def stem_by_script(word: str) -> str | None:
    """Return the folded stem of a word in Cyrillic, Arabic or Devanagari, and else None."""
    if "\u0400" <= word < "\u0500":
        # The stemmer needs the short i, which folding would turn into a plain one.
        return fold(_settled("russian", word.lower().replace("ё", "е").replace("\u0301", "")))
    if "\u0600" <= word < "\u0700":
        return _settled("arabic", re.sub(_ARABIC_ARTICLE, "", fold(word))) or word
    if "\u0900" <= word < "\u0980":
        return stemmer("hindi")(fold(word)) or word
    return None


def stem_in(language: str, word: str) -> str:
    """Return the folded stem that a word has if it is German, or if it is Turkish."""
    if language == "german":
        return fold(stemmer(language)(word.lower()))
    return fold(_settled(language, word.replace("İ", "i").lower()))


def marked_stems(words: Mapping[str, int], *, are_ascii: bool) -> list[tuple[str, int]]:
    """Return the further terms of a text with these words, if it looks German or Turkish.

    Each comes with the count of its word, so a term that two words share is listed twice.
    """
    if are_ascii and _ANY_SIGN.isdisjoint(words):
        return []
    accented = [] if are_ascii else list(filterfalse(str.isascii, words))
    signs = {
        language: sum(words[word] for word in small.intersection(words))
        + sum(words[word] for word in accented if not _OWN_LETTERS[language].isdisjoint(word))
        for language, small in _SIGNS.items()
    }
    least = max(*signs.values(), sum(words.values()) / _WORDS_PER_SIGN)
    return [
        (term, words[word])
        for language, count in signs.items()
        if count >= least
        for word in filter(_is_latin, words)
        for term in _marked(language, word)
    ]


def particle_forms(word: str) -> list[str]:
    """Return an Arabic or Hebrew word with a particle before it, and without one that it has."""
    if not ("\u05d0" <= word < "\u0700" and len(word) >= 3):
        return []
    particles = _HEBREW_PARTICLES if word < "\u0600" else _ARABIC_PARTICLES
    bare = [word[1:]] if word[0] in particles and len(word) > 3 else []
    return [*bare, *(particle + form for form in (word, *bare) for particle in particles)]


def marked_forms(word: str) -> list[str]:
    """Return the terms under which German and Turkish texts have the forms of a word."""
    return [t for language in MARKS for t in _marked(language, word)] if _is_latin(word) else []


@lru_cache(maxsize=20_000)
def _marked(language: str, word: str) -> tuple[str, ...]:
    stems = [stem_in(language, word)]
    if language == "turkish":
        # Its stemmer misses endings and cuts into roots, few of which are longer than this.
        stems = sorted({stems[0][:_TURKISH_ROOT], fold(word)[:_TURKISH_ROOT]})
    return tuple(stem + MARKS[language] for stem in stems)


def _is_latin(word: str) -> bool:
    return word < "\u0250" and 1 < len(word) <= 40 and word.isalpha()


def _settled(language: str, word: str) -> str:
    """Stem twice. These stemmers cut some bare words further than they cut their longer forms."""
    once = stemmer(language)(word)
    twice = stemmer(language)(once)
    return twice if len(twice) >= 4 else once
