"""Decide whether a sentence states a durable fact, and of which category."""

import re

from ..tables import lazy, word_set
from . import _lexicon as lexicon
from ._cues import CUES
from ._headings import is_unreal, section_of
from ._notes import Category
from ._reports import may_report, reported_change
from ._sentences import Sentence
from ._words import WORD, clauses, simplify

_TRIGGERS = frozenset[str]().union(*(cue.triggers for cue in CUES))
_ADMISSIONS = [cue for cue in CUES if cue.category == "correction" and cue.is_explicit]
_NOT_VOUCHED_FOR = lazy(
    r"\b(?:says?|reads|states|claims?|according to|for (?:example|instance)|example:|option \w:"
    r"|e\.g"
    r"|(?:wrote|said)(?=:| _|$)|in 1[5-9]\d\d(?! ?\w)|in 20[01]\d(?! ?\w)"
    r"|you (?:said|wrote|mentioned)|hypothetical\w*|in theory|maybe|perhaps|probably|possibly"
    r"|typically|usually|often|generally|sometimes|recommend|suggest|not sure|wonder|wish|hope"
    r"|(?:many|most|some) (?:people|teams|users|developers|companies|projects))(?!\w)"
)
_SIGN_OFF = lazy(r"(?:all )?(?:done|set|sorted|fixed)\W*", re.I)
_LONGEST_ADMISSION = 100
_GIVES_THE_TRUTH = lazy(r"(?:[,:;—–]| -| but) ?(?:the|it|there|that|\w+ is) |: ")
_SET_AND_DID = lazy(r"(?:re)?set .* and \w+ed ")
_REASON = lazy(r" (?:because|since|so|which|as it|to avoid|after) |;")
_DENIED = lazy(r"\b(?:not|never|nothing|nobody|no one|no|you|you have)(?: \w+)? $")
_NARRATES = lazy(
    r"(?:\w+ )?(?:i|we) (?:have )?(?:\w+ed|gone|went|ran|found|took|made|read|saw|did(?! not))\b"
    r"|(?:ran|found|\w+ed) "
)
_LABELS: dict[str, Category] = {
    "config": "config_change",
    "config change": "config_change",
    "infra": "infrastructure",
    "infrastructure": "infrastructure",
    "state change": "state_change",
}
_PERSON_WILL = lazy(
    r"(?!(?:It|This|That|They|There|You|We|The)\b)(?:@\w+|[A-Z][a-z]+|The \w+ team)"
    r" (?:will|is going to|is to|needs to|agreed to) (?:handle|own|take|run|do|test|deploy|migrate"
    r"|talk|call|email|reach|coordinate|schedule|rotate|create|add|order|confirm|share|manage"
    r"|cover|drive|follow|review|write|draft|send|"
    r"prepare|look|investigate|pick|finish|fix|update|lead|contact|set|file|book|audit|check)\b"
)
_ANNOUNCING = word_set("following things these follows what changes here")
_UNREAL = word_set("if whether unless when whenever would could might should may can")
_CONDITIONS = word_set("if whether whenever unless")
_BE_OR_WILL = word_set("is are will")


def classify(sentence: Sentence) -> Category | None:
    """Return the category of the fact that `sentence` states, if it states one."""
    simple = simplify(sentence.text)
    parts = clauses(simple)
    if sum(map(len, parts)) < 2 or _is_question(simple) or _is_lead_in(simple, parts):
        return None
    if sentence.heading and is_unreal(sentence.heading):
        return None
    if sentence.done is False:
        return "assignment"
    label, colon, _ = simple.partition(":")
    if colon and label in _LABELS:
        return _LABELS[label]
    section = section_of(sentence.heading)
    is_past = bool(sentence.done) or section in ("state_change", "config_change")
    is_past = is_past or _SIGN_OFF().fullmatch(sentence.previous) is not None
    if section and section != "state_change" and not sentence.done and not _is_empty_item(parts):
        return section
    return _stated(sentence.text, simple, parts, is_past=is_past)


def completes_a_correction(sentence: Sentence) -> bool:
    """Say whether `sentence` gives the truth after a bare admission such as "I was wrong"."""
    if not 0 < len(sentence.previous) <= _LONGEST_ADMISSION:
        return False
    admission = simplify(sentence.previous)
    words = set(WORD().findall(admission))
    is_admission = any(
        not cue.triggers.isdisjoint(words) and cue.pattern().search(admission)
        for cue in _ADMISSIONS
    )
    if not is_admission or _GIVES_THE_TRUTH().search(admission):
        return False
    simple = simplify(sentence.text)
    return not _is_question(simple) and bool(_asserted(clauses(simple)))


def _is_empty_item(parts: list[list[str]]) -> bool:
    return parts[0][0] in ("none", "nothing", "you", "consider", "if")


def _is_question(simple: str) -> bool:
    return simple.rstrip(")*_ ").endswith("?")


def _is_lead_in(simple: str, parts: list[list[str]]) -> bool:
    """Say whether the sentence only announces what follows: "I changed three things:"."""
    words = parts[-1]
    return simple.endswith(":") and (len(words) < 4 or not _ANNOUNCING.isdisjoint(words))


def _stated(text: str, simple: str, parts: list[list[str]], *, is_past: bool) -> Category | None:
    words = {word for part in parts for word in part}
    if parts[0][0] == "if" or (_TRIGGERS.isdisjoint(words) and not any(map(may_report, words))):
        return None
    cues = [cue for cue in CUES if not cue.triggers.isdisjoint(words)]
    for cue in cues:
        if cue.is_explicit and cue.pattern().search(simple):
            return cue.category if _has_content(parts) else None
    asserted = _asserted(parts)
    if not asserted:
        return None
    simple = simple.rstrip(".!") if asserted == parts else _up_to(simple, asserted)
    matches = [
        (cue.category, match.start())
        for cue in cues
        if not cue.is_explicit and (match := cue.pattern().search(simple))
    ]
    cued = next((category for category, at in matches if not _DENIED().search(simple, 0, at)), None)
    if cued != "correction" and _PERSON_WILL().match(text):
        cued = "assignment"
    # "Enabled TLS, so it now listens on 443" is about the change, not about its result.
    is_result = cued in (None, "infrastructure", "config_change", "state_change")
    found = (_first_change(asserted, is_past=is_past) if is_result else None) or cued
    return found if found and not _NOT_VOUCHED_FOR().search(_opening(simple)) else None


def _up_to(simple: str, asserted: list[list[str]]) -> str:
    """Cut the sentence after its last asserted word."""
    end = 0
    for part in asserted:
        for word in part:
            end = simple.index(word, end) + len(word)
    return simple[:end]


def _opening(simple: str) -> str:
    """Drop the reasons and consequences, where a hedge does not weaken the fact itself."""
    return _REASON().split(simple, maxsplit=1)[0]


def _first_change(parts: list[list[str]], *, is_past: bool) -> Category | None:
    is_first = True
    # "Set the limit and restarted the worker": a later past form settles the tense of the first.
    is_past = is_past or _SET_AND_DID().match(" ".join(map(" ".join, parts))) is not None
    for part in parts:
        if found := reported_change(part, is_past=is_past, is_first=is_first):
            return found
        # "I ran the tests and merged the branch": the second verb borrows subject and tense.
        is_past = is_past or _NARRATES().match(" ".join(part[:4])) is not None
        is_first = is_first and lexicon.FINITE.isdisjoint(part) and len(part) < 5
    return None


def _has_content(parts: list[list[str]]) -> bool:
    """Say whether there is more than an apology, such as "Sorry, I was wrong about that"."""
    return any(word not in lexicon.APOLOGY for part in parts for word in part)


def _asserted(parts: list[list[str]]) -> list[list[str]]:
    """Return the clauses up to the first that supposes, advises or instructs."""
    asserted: list[list[str]] = []
    for part in parts:
        opening = next((word for word in part if word not in lexicon.FILLERS), "")
        if part[:2] == ["let", "us"]:
            asserted.append(part)
            continue
        if opening in lexicon.SUBORDINATORS:
            break
        if opening in lexicon.IMPERATIVES and _is_instruction(part, opening):
            break
        end = next((at for at, word in enumerate(part) if word in _UNREAL), len(part))
        if end < len(part) and part[end] in _CONDITIONS and not _BE_OR_WILL.isdisjoint(part[:end]):
            break
        asserted.append(part[:end])
        if end < len(part):
            break
    return [part for part in asserted if part]


def _is_instruction(part: list[str], opening: str) -> bool:
    """Tell "Restart the server" from the label in "Update: …" and the noun in "Run 12 was…"."""
    rest = part[part.index(opening) + 1 :]
    return bool(rest) and not may_report(rest[0])
