"""Decide whether a sentence states a durable fact, and of which category."""

import re

from ..tables import lazy, word_set
from . import _lexicon as lexicon
from ._cues import CUES
from ._headings import Section, section_of
from ._notes import Category, Note
from ._reports import may_report, reported_change
from ._words import THING, WORD, clauses, simplify

_TRIGGERS = frozenset[str]().union(*(cue.triggers for cue in CUES))
_ADMISSIONS = [cue for cue in CUES if cue.category == "correction" and cue.is_explicit]
_NOT_VOUCHED_FOR = lazy(
    r"\b(?:says?|reads|states|claims?|according to|for (?:example|instance)|example:|option \w:"
    r"|e\.g"
    r"|(?:wrote|said)(?=:| _|$)|in 1[5-9]\d\d(?! ?\w)|in 20[01]\d(?! ?\w)"
    r"|you (?:said|wrote|mentioned)|hypothetical\w*|in theory|maybe|perhaps|probably|possibly"
    r"|typically|usually|often|generally|sometimes|recommends?|not sure|wonder|wish|hope"
    r"|likely|seems?|appears? to|looks like|suspect|i think|suggests?|potential\w*"
    r"|(?:many|most|some) (?:people|teams|users|developers|companies|projects))(?!\w)"
)
_DOUBT = lazy(r"\b(?:might|may|could(?! not)|should (?:now|no longer|be|work))\b")
_NAMES_A_FAULT = lazy(
    r"n['’]t\b|caus|fail|\bmis|\bin(?:correct|valid)|\bun\w+(?:able|ed)\b|\b(?:not?|never|cannot|but"
    r"|only|instead|without|wrong|too|so|while|why|still|due|was|were|is that|issue|problem|bug|broke)\b"
)
_SIGN_OFF = lazy(r"(?:all )?(?:done|set|sorted|fixed)\W*", re.I)
_DISCOVERY = lazy(
    r"\b(?:found|see|spotted|identified|there.s|here.s) (?:the|our|your) (?:\w+ )?"
    r"(?:issue|problem|bug|cause|culprit)(?: now| here)?[.!:]+$|found it!|^i see what.s (?:hap|wr)"
    r"|^the (?:issue|problem|bug|cause) is (?:clear|(?:in|on|with) (?:\S+ ){0,7}\S+)[.!:]$",
    re.I,
)
_ADMITS = lazy(r"wrong|mis|incorrect|my (?:bad|error)|correct|scratch|strike|back|said", re.I)
_PLAN = lazy(
    r"(?:(?:\w+,? ){0,2}(?:let (?:me|us)|(?:i|we|you) (?:will|need|should|can(?! see)|have to))"
    r"|here|(?:now |first,? )?(?!looking|\w*thing|\w*tring)\w+ing (?!.*\b(?:is|was|\w+ed|broke)\b))\b"
)
_PREMISE = lazy(r"^\W*(?:\w+, )?(?:now that|since|although|while|given|before)\b[^,]*,? ?")
_INTENDS = lazy(r"(?:now |so |and |then )*(?:let (?:me|us)|here is|(?:i|we|you) (?:will|need))\b")
_GIVES_THE_TRUTH = lazy(r"(?:[,:;—–]| -| but) ?(?:the|it|there|that|\w+ is) |: ")
_SET_AND_DID = lazy(r"(?:re)?set .* and \w+ed ")
_REASON = lazy(r" (?:because|since|so|which|as it|to avoid|after) |;")
_DENIED = lazy(r"\b(?:not|never|nothing|nobody|no one|no|you|you have)(?: \w+)? $")
_NARRATES = lazy(
    r"(?:\w+ )?(?:i|we) (?:have )?(?:\w+ed|gone|went|ran|found|took|made|read|saw|did(?! not))\b"
    r"|(?:ran|found|\w+ed) "
)
_PERSON_WILL = lazy(
    r"(?!(?:It|This|That|They|There|You|We|The)\b)(?:@\w+|[A-Z][a-z]+(?<!s)|The \w+ team)"
    r" (?:agreed to|(?:will|is going to|is to|needs to) (?:handle|own|take|talk|email|coordinate"
    r"|schedule|follow|review|write|draft|send|prepare|look|investigate|pick|finish|lead|contact))\b"
)
_UNREAL = word_set("if whether unless when whenever would could might should may can")
_CONDITIONS = word_set("if whether whenever unless")
_BE_OR_WILL = word_set("is are will")


def classify(
    sentence: str, section: Section | None, done: bool | None, *, is_item: bool
) -> Category | None:
    """Return the category of the fact that `sentence` states, if it states one.

    `section` is what was announced for the sentence, and `done` is the state of its check box.
    """
    simple = simplify(sentence)
    parts = clauses(simple)
    if sum(map(len, parts)) < 2 or simple.rstrip(")*_ ").endswith("?"):
        return None
    if done is False:  # An open check box is a step of a plan, unless it is listed as a task.
        return "assignment" if section == "assignment" else None
    label, _, rest = simple.partition(": ")
    if rest and label.count(" ") < 4 and (labelled := section_of(label)):
        if labelled == "unreal" and label != "plan" and not _first_change([parts[0]], True):
            return None
        section = labelled if labelled != "unreal" else section
    else:
        rest = simple
    is_past = bool(done) or section in ("done", "config_change")
    if is_item and not is_past and parts[0][0] in lexicon.AMBIGUOUS_PAST:
        return "assignment" if section == "assignment" else None
    stated = _stated(sentence, simple, parts, is_past=is_past)
    if section is None or section == "unreal" or parts[0][0] in ("none", "nothing", "if"):
        return stated
    if section in ("decision", "assignment") and not done:
        return section if parts[0][0] not in ("you", "consider") else None
    if section == "assignment" or not _is_statement(rest) or announced_by(sentence) == section:
        return stated
    if section == "done":
        return stated or ("state_change" if is_item and _names_a_change(simple, parts) else None)
    is_remedy = section == "root_cause" and (
        done or (stated == "state_change" and "was" not in rest)
    )
    return stated if is_remedy else section


def announced_by(sentence: str) -> Section | None:
    """Return what follows a sentence such as "I found the bug!", "I was wrong." or "Done."."""
    if _DISCOVERY().search(sentence[-100:]):
        return "root_cause"
    if len(sentence) > 100 or not _ADMITS().search(sentence):
        return "done" if _SIGN_OFF().fullmatch(sentence) else None
    simple = simplify(sentence)
    is_admission = any(cue.pattern().search(simple) for cue in _ADMISSIONS)
    return "correction" if is_admission and not _GIVES_THE_TRUTH().search(simple) else None


def stands_alone(note: Note) -> bool:
    """Say whether a reader without the answer learns something. A cause must name a fault."""
    is_vague = note.category == "root_cause" and not _NAMES_A_FAULT().search(note.text.lower())
    return not is_vague and has_substance(note.text)


def has_substance(text: str) -> bool:
    """Say whether `text` names anything, unlike "Fix applied" or "Sorry, my mistake"."""
    return any(
        word not in lexicon.EMPTY and not word.endswith(("ed", "ly"))
        for word in WORD().findall(simplify(text))
    )


def _is_statement(simple: str) -> bool:
    """Say whether the words assert something, with no plan, instruction or doubt in them."""
    is_unsure = (
        _PLAN().match(simple) or _NOT_VOUCHED_FOR().search(simple) or _DOUBT().search(simple)
    )
    asserted = _asserted(clauses(simple))
    return not is_unsure and sum(map(len, asserted)) >= min(3, max(2, simple.count(" ")))


def _names_a_change(simple: str, parts: list[list[str]]) -> bool:
    """Judge an item in a list of finished work, such as "`api.py` retries on a timeout"."""
    return THING in simple and sum(map(len, parts)) > 3 and not simple.endswith(":")


def _stated(text: str, simple: str, parts: list[list[str]], *, is_past: bool) -> Category | None:
    words = {word for part in parts for word in part}
    if parts[0][0] == "if" or (_TRIGGERS.isdisjoint(words) and not any(map(may_report, words))):
        return None
    cues = [cue for cue in CUES if not cue.triggers.isdisjoint(words)]
    for cue in cues:
        if cue.is_explicit and cue.pattern().search(simple):
            return cue.category
    if premise := _PREMISE().match(simple):
        simple = simple[premise.end() :]
        parts = clauses(simple)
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
    if cued in ("root_cause", "pitfall") and not _is_statement(simple):
        cued = None
    if cued != "correction" and _PERSON_WILL().match(text):
        cued = "assignment"
    # "Enabled TLS, so it now listens on 443" is about the change, not about its result.
    is_result = cued in (None, "infrastructure", "config_change", "state_change")
    if is_result and _INTENDS().match(simple):
        return None
    found = (_first_change(asserted, is_past) if is_result else None) or cued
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


def _first_change(parts: list[list[str]], is_past: bool) -> Category | None:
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
