"""Whether a remembered text bears on a prompt enough to be shown unasked.

A search always has a best hit. This judges each hit by itself, so that most prompts get none.
"""

import re
from collections.abc import Collection, Iterator
from itertools import filterfalse, pairwise
from math import sqrt
from typing import NamedTuple

from .tables import word_set
from .terms import STOP_WORDS, base, is_unspaced, word_terms, words

_READ = 2_000
# Words of any request to a coding agent, which say nothing of its subject.
_EVERYDAY = word_set(
    """actually add ahead already always anything back bad before better bug build change check
    code commit complete continue correct create current didn doesn doing don done else error even
    everything explain fail file find fine first fix follow get git give go good great help here
    implement instead isn issue just keep know last let like line long look make many maybe mean
    more much must need never new next no not nothing now off ok okay one only other out over pass
    perfect plan please problem proceed project properly push read really remove right run same say
    see seem show something start step still suggest sure take task tell test thank thing think
    time try two up update use verify want way well work write wrong yeah yes yet"""
)
_PLAIN = frozenset(map(base, _EVERYDAY))
# What a host puts around the user's words: tags such as <system-reminder>, and an editor's tabs.
_ADDED = re.compile(
    r"(?ms)\A# Context from my IDE.*?^## My request[^\n]*"
    r"|^<(?!user_query)(timestamp|[a-z]++[_-][\w-]{1,40})>.*?(?:</\1>|\Z)|</?user_query>"
)
_PATH = re.compile(r"(?<![\w.:@~/\\-])((?:[\w.:@~-]*+[/\\])+)([\w.-]+)")
_EXTENSION = re.compile(r"(?<=\w\w)\.[a-z]{1,4}\b")
_TOKEN = re.compile(r"\w[\w.-]{3,80}\w", re.ASCII)
# A file, snake_case, camelCase, or an id of letters and digits.
_NAME = re.compile(
    r"\w\w\.[a-z]{1,4}$|\w_\w|^[a-z]{2,}[A-Z]|[a-z][A-Z][a-z]+[A-Z]|[A-Za-z].*\d.*\d"
)
_HIRAGANA = re.compile("[\u3041-\u309f]")
# A block of code, with a short line that leads up to it.
_CODE = re.compile(r"(?ms)^(?:[^\n]{0,100}:\s*\n)?[ \t]*+```.*?(?:^[ \t]*+```[ \t]*$|\Z)")
_LISTED = re.compile(r"\s*(?:[-*]|\d+\.) ")
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])[ \t]+")
_CHATTER = re.compile(
    r"\?\W{0,3}$|\b(?:let me|let['’]s|i['’]ll|i (?:will|need|plan|should)|if you(?:['’]d| want))\b"
    r"|^the user (?:is asking|wants|asked|specified)",
    re.IGNORECASE,
)

# A prompt with more terms than this is not asked to share more of them.
_LONG_PROMPT = 25
_SHORT_PROMPT, _SHORT_PASSAGE = 6, 8
# A name that more of the hits than this have is no sign of any one of them.
_RARE = 3
_OVERLAP_AS_COSINE = 0.25
# Texts that are nearer than this only resemble each other more, as two uses of one template do.
_MOST_COSINE = 0.62
_ECHO = 0.7


class Bar(NamedTuple):
    """What it takes for a kind of text to be shown.

    Attributes:
        overlap: The least overlap with the prompt, without a model.
        with_model: The least sum of the cosine and a part of the overlap.
    """

    overlap: float
    with_model: float


# For what was kept on purpose, for rules and extracted lessons, and for answers and turns.
SAVED = Bar(0.85, 0.47)
NOTED = Bar(1.25, 0.75)
SAID = Bar(1.7, 0.95)


class Subject(NamedTuple):
    """What a text is about: its `terms`, those that are neighbours, and its identifiers."""

    terms: frozenset[str]
    pairs: frozenset[tuple[str, str]]
    names: frozenset[str]

    @classmethod
    def of(cls, text: str) -> "Subject":
        terms = list(_terms(text))
        return cls(frozenset(terms), frozenset(pairwise(terms)), frozenset(_names(text)))


def subject_of(text: str) -> set[str]:
    """Return the terms that say what a prompt is about. "Fix the failing test" has none."""
    return set(_terms(request_in(text)))


def request_in(prompt: str) -> str:
    """Return the start of a prompt, without what a host has added and the folders of its paths."""
    return _without_folders(_ADDED.sub("", prompt).strip())


def keywords(text: str) -> str:
    """Return the words and names of a text's subject, as a query."""
    return " ".join([*_telling_words(text), *_names(text)])


def statements_in(answer: str) -> str:
    """Return an answer without its code, its questions, and what it is only about to do."""
    kept: list[str] = []
    is_in_plan = False
    for line in filter(str.strip, _CODE.sub("", answer).splitlines()):
        if is_in_plan and _LISTED.match(line):
            continue
        sentences = _SENTENCE_END.split(line.strip())
        is_in_plan = sentences[-1].endswith(":") and bool(_CHATTER.search(sentences[-1]))
        kept += filterfalse(_CHATTER.search, sentences)
    return "\n".join(kept)


def rare_names(prompt: Subject, texts: Collection[str]) -> set[str]:
    """Return those of a prompt's names that few of the texts have."""
    return {name for name in prompt.names if sum(name in text for text in texts) <= _RARE}


def strength(
    prompt: Subject, passage: Subject, cosine: float | None, bar: Bar, rare: Collection[str]
) -> float:
    """Return how well a passage bears on a prompt. From 1 on, it is worth showing.

    `cosine` is None without a model. One of the `rare` names is enough by itself, except between a
    long prompt and what was merely said: those have file names in common by chance.
    """
    if bar == SAID and _is_echo(prompt, passage):
        return 0
    overlap = _overlap(prompt, passage, bar)
    if cosine is None:
        score = overlap / bar.overlap
    else:
        score = (min(cosine, _MOST_COSINE) + _OVERLAP_AS_COSINE * overlap) / bar.with_model
    if not passage.names.isdisjoint(rare) and (bar != SAID or len(prompt.terms) <= _SHORT_PROMPT):
        return max(score, 1)
    return score if overlap or bar != SAID else 0


def _overlap(prompt: Subject, passage: Subject, bar: Bar) -> float:
    """Count shared terms, with a half more for a phrase or a name, against the prompt's length."""
    shared = len(prompt.terms & passage.terms)
    if shared < _fewest_shared(prompt, passage, bar):
        return 0
    exact = len(prompt.pairs & passage.pairs) + min(len(prompt.names & passage.names), 2)
    length = min(len(prompt.terms), _LONG_PROMPT)
    if bar == SAVED:
        # A note of a few words cannot share many with a long prompt.
        length = min(length, 2 * len(passage.terms))
    return (shared + exact / 2) / sqrt(length)


def _fewest_shared(prompt: Subject, passage: Subject, bar: Bar) -> int:
    """A term or two are shared by chance, unless one of the texts has little else."""
    if bar == SAVED:
        return 1 if len(prompt.terms) == 1 else 2
    return 2 if len(prompt.terms) == 2 or len(passage.terms) <= _SHORT_PASSAGE else 3


def _is_echo(prompt: Subject, passage: Subject) -> bool:
    """An answer to the same request often restates it, which tells nothing new."""
    shared = len(prompt.terms & passage.terms)
    return shared > _SHORT_PROMPT and shared >= _ECHO * len(passage.terms)


def _without_folders(text: str) -> str:
    """A project's paths all begin alike. "Input/output" is no path."""

    def last_part(path: re.Match[str]) -> str:
        is_path = len(re.findall(r"[/\\]", path[1])) > 1 or _EXTENSION.search(path[2])
        return path[2] if is_path else path[0]

    return _PATH.sub(last_part, text[:_READ])


def _telling_words(text: str) -> Iterator[str]:
    for word in words(_EXTENSION.sub("", _without_folders(text))):
        is_slight = word.isascii() and len(word) < (2 if word.isupper() else 3)
        if not (is_slight or word.lower() in STOP_WORDS or word_terms(word)[0] in _PLAIN):
            yield word


def _terms(text: str) -> Iterator[str]:
    for word in _telling_words(text):
        if is_unspaced(word):
            yield from (t for t in word_terms(word) if len(t) == 2 and not _HIRAGANA.search(t))
        else:
            yield word_terms(word)[0]


def _names(text: str) -> Iterator[str]:
    return filter(_NAME.search, _TOKEN.findall(_without_folders(text)))
