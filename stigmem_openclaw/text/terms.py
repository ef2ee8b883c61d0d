"""Search terms: the one way that stored text and queries are cut into words."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, filterfalse, repeat

from .irregular import BASES
from .languages import ACCENTS, fold, stem_by_script, stemmer

QUERY_TERMS = 64
LITERAL = "="
# Follows a term that is only the end of a word. A search for a prefix finds it with no more work.
INNER = "~"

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
_VERSION = re.compile(r"(?<![\d.])(\d++\.\d++)(?:\.\d++)*+")
# Where the next part of a compound can begin: three letters or more in, as a syllable does.
_JOINT = re.compile(
    r"(?<=...)(?<!c(?=[hk]))"
    r"(?=[^aeiouy]?[aeiouy]|[bcdfgkpt][lr]|[cpstw]h|s[cklmnptw]|[kz][nw]|pf|qu)"
)
# Three letters that open a word without being one, as in "support" and "storage".
_NO_WORD = re.compile(r"com|con|dis|exp|imp|per|sup|..[aeiou]")
_stem = stemmer("english")
# A long text is split about this many characters at a time, so that few words are in memory.
_PIECE_LENGTH = 200_000
_SPACE = re.compile(r"\s")


@cache
def _any_word() -> re.Pattern[str]:
    letter = f"[^\\W_{_UNSPACED}]"
    return re.compile(f"[{_UNSPACED}]+|{letter}(?:{letter}|[{ACCENTS}\u0900-\u0963\u0966-\u0dff])*")


def words(text: str) -> list[str]:
    """Return the words of `text` as it spells them."""
    runs = _runs(text)
    if text.isascii():
        return runs
    return [word for run in runs for word in ((run,) if run.isascii() else _words_in(run))]


def word_counts(text: str) -> Counter[str]:
    """Count the `words` of a text, looking at each distinct one once."""
    counts = Counter(chain.from_iterable(map(_runs, _pieces(text))))
    mixed = [] if text.isascii() else list(filterfalse(str.isascii, counts))
    for run, times in [(run, counts.pop(run)) for run in mixed]:
        for word in _words_in(run):
            counts[word] = counts.get(word, 0) + times
    return counts


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while space := _SPACE.search(text, start + _PIECE_LENGTH):
        yield text[start : space.start()]
        start = space.end()
    yield text[start:]


def _runs(text: str) -> list[str]:
    # Most words are ASCII even where a text is not, and bytes split far faster than a pattern.
    return text.encode(errors="replace").translate(_SEPARATORS).decode().split()


def _words_in(run: str) -> list[str]:
    # Dashes and curly quotes alone are not worth the milliseconds that `_any_word` takes to build.
    if not _BEYOND_PUNCTUATION.search(run):
        return _ASCII_WORD.findall(run)
    return _any_word().findall(unicodedata.normalize("NFKC", run))


def terms(text: str) -> list[str]:
    """Return the terms that `text` spells out."""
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


def index_terms(word: str) -> tuple[str, ...]:
    """Return the terms of a stored word, which is also found by the words inside it."""
    if word.isdigit() and word.isascii():
        return (word[:80],)
    return _with_inner(word) if len(word) <= 40 else _word_terms(word)


def _word_terms(word: str) -> tuple[str, ...]:
    if is_unspaced(word):
        return (*(word[at : at + 2] for at in range(len(word) - 1)), *word)
    whole = base(word)
    if word[0] in "vV" and word[1:].isdigit():
        return (whole, whole[1:])
    if word[1:].islower() or word.isupper() or len(word) > 80 or not word.isascii():
        return (whole,)
    humps = _HUMP.findall(word)
    return (whole, *map(base, humps)) if len(humps) > 1 else (whole,)


_remembered = lru_cache(maxsize=5_000)(_word_terms)


@lru_cache(maxsize=50_000)
def _with_inner(word: str) -> tuple[str, ...]:
    found = _word_terms(word)
    return (*found, *_inner_terms(word, found[0])) if len(found) == 1 and len(word) > 6 else found


def base(word: str) -> str:
    """Return the term for a whole word: its stem, without case or accents."""
    if not word.isascii() and (stem := stem_by_script(word[:80])):
        return stem
    folded = fold(word)[:80]
    return _stem(BASES.get(folded, folded))


def _inner_terms(word: str, stem: str) -> list[str]:
    """Return the ends of a word that may be a compound. No dictionary says where its parts meet."""
    folded = fold(word)
    if not (folded.isascii() and folded.isalpha()):
        return []
    joints = (joint.start() for joint in _JOINT.finditer(folded, 0, len(stem)))
    ends = (
        base(folded[at:])
        for at in joints
        if at <= len(stem) - 3 and (at > 3 or not _NO_WORD.match(folded))
    )
    return [end + INNER for end in ends if len(end) >= 4]


def _weight(term: str, word: str) -> float:
    if len(term) == 1 < len(word) and is_unspaced(word):
        # One ideograph or syllable of a longer run may be a word; one kana is only a sound.
        return 0.3 if re.match(f"[{_HAN_AND_HANGUL}]", term) else 0
    return 0.5 if term in _LIGHT_TERMS else 1


def literals(text: str) -> list[str]:
    """Return identifiers and paths as spelled, to set them apart from their words in prose."""
    return _literals_in(_unusual(text.split()))


def literal_counts(text: str) -> Iterator[tuple[str, int]]:
    """Yield the `literals` of a text with how often they occur. One may come in several parts."""
    for piece in _pieces(text):
        runs, alike = Counter(piece.split()), defaultdict(list)
        for run in _unusual(runs):
            alike[runs[run]].append(run)
        for times, some in alike.items():
            yield from zip(_literals_in(some), repeat(times))


def _unusual(runs: Iterable[str]) -> list[str]:
    return [run for run in runs if not (run.isalpha() and run.isascii() and run[1:].islower())]


def _literals_in(runs: list[str]) -> list[str]:
    found: list[str] = []
    for compound in _COMPOUND.findall(unicodedata.normalize("NFKC", " ".join(runs))):
        whole = compound[-_LITERAL_LENGTH:]
        # A decimal number has no other form, and a table of data can have millions.
        found += [LITERAL + whole] if whole.replace(".", "", 1).isdigit() else _forms(whole)
    return found


@lru_cache(maxsize=5_000)
def _forms(compound: str) -> list[str]:
    """`a/b/c_d.py` is also looked for as `b/c_d.py`, `c_d.py` and `c_d`.

    `v2.10.1` is also `2.10.1` and `2.10`.
    """
    whole = compound.replace("\\", "/")
    folders = whole.split("/")
    tails = ("/".join(folders[-count:]) for count in (2, 3))
    parts = dict.fromkeys((*tails, *folders, *re.split("[./:]", whole)))
    inner = (part for part in parts if part != whole and _COMPOUND.fullmatch(part))
    versions = (form for found in _VERSION.finditer(whole) for form in found.group(0, 1))
    return [LITERAL + form.lower() for form in dict.fromkeys((whole, *inner, *versions))]
