"""Decide whether a sentence states a durable fact, and of which category."""

from functools import lru_cache

from ..tables import lazy
from . import _lexicon as lexicon
from ._cues import ADMISSION, EXPLAINING, EXPLICIT, STATING, Cue
from ._headings import Section, section_of
from ._notes import Category, Note
from ._reports import may_report, reported_change
from ._words import WORD, clauses, simplify

_TRIGGERS = {word for cue in (*EXPLICIT, *EXPLAINING, *STATING) for word in cue.triggers}
_CLAUSE = r"(?:^\W*|[,;:(—] ?| - | (?:and|but|so|then) )(?:(?:now|first|next|just|also|then),? )*"
_ADVISES = lazy(
    rf"{_CLAUSE}(?:let me|here is|you (?:can|will|should)|(?:i|we) need to(?!.*day\b)"
    rf"|(?:{lexicon.IMPERATIVES}) (?!\w+ed\b))"
)
_SUPPOSES = lazy(
    rf"{_CLAUSE}(?:assuming|had|how|imagine|once|suppose|until|were|what"
    r"|(?![^,;:]* that)[^,;:]*\b(?:is|are|will)\b[^,;:]*\b(?:if|whenever|unless))\b"
    r"|\b(?:if|whether|unless|when|whenever|would|could|might|should|may(?<!\d may)|can)\b"
)
_PLANS = lazy(
    r"(?:\w+,? ){0,2}(?:let (?:me|us)|(?:i|we|you) (?:will|need|should|have to))\b"
    r"|(?:now )?(?!looking|\w*thing)\w+ing (?:wh|if |(?!.*\b(?:is|was|now|\w+ed|broke)\b))"
)
_DOUBTS = lazy(r"^if\b|apolog|\b(?:might|may|would|could(?! not)|should (?:now|no|be|work))\b")
_HEDGES = lazy(
    r"\b(?:says?|claims|according to|for (?:example|instance)|e\.g|(?:wrote|said)(?=:| _|$)"
    r"|in (?:1[5-9]\d|20[01])\d(?! ?\w)|you (?:said|wrote|mentioned)|hypothe\w+|maybe|perhaps"
    r"|probably|possibl[ey]|likely|potential\w*|seems?|appears? to|looks like|i think|suggests?"
    r"|typically|usually|often|generally|sometimes|recommends?|not sure|^(?:many|most|some))(?!\w)"
)
_PREMISE = lazy(r"^\W*(?:\w+, )?(?:now that|since|although|while|given|before)\b[^,]*,? ?")
_REASON = lazy(r" (?:because|since|so|which|as it|to avoid|after) |;")
_DENIES = lazy(r"\b(?:not|never|nothing|nobody|none|no|you(?! and| $)|you have)(?: \w+)? $")
_PERSON_WILL = lazy(
    r"(?!(?:It|This|That|They|There|You|We)\b)(?:@\w+|[A-Z][a-z]+(?<!s)|The \w+ team)"
    r" (?:agreed to|(?:will|is going to) (?:handle|own|take|review|write|draft|send|look))\b"
)
_DESCRIBES_CODE = lazy(r"^(?!this ).*(?:_ (?:→|->|=|(?:[—-] )?\w+s\b) ?\S|: _$|\bto _)")
_SIGNS_OFF = lazy(r"(?:all )?(?:done|set|sorted|fixed)\W*")
_DISCOVERS = lazy(
    r"\b(?:found|see|spotted|identified|there.s|here.s) the (?:\w+ )?"
    r"(?:issue|problem|bug|cause|culprit)(?: now| here)?[.!:]+$|found it!|mystery solved"
    r"|^the (?:issue|problem|bug|cause) is (?:clear|(?:in|on|with) (?:\S+ ){0,7}\S+)[.!:]$"
)
_GIVES_THE_TRUTH = lazy(r"(?:[,:;—–]| -| but) ?(?:the|it|there|that|\w+ is) |: ")
_NAMES_A_FAULT = lazy(
    r"(?i)n['’]t\b|caus|fail|c[ao]mes? from|\bmis|\bin(?:correct|valid)|\b(?:not?|never|cannot"
    r"|but|only|instead"
    r"|without|wrong|too|so|while|why|still|due|was|were|issue|problem|bug|broke|removed)\b"
)


def classify(
    sentence: str, section: Section | None, done: bool | None, *, is_item: bool
) -> Category | None:
    """Return the category of the fact that `sentence` states, if it states one.

    `section` is what was announced for the sentence, and `done` is the state of its check box.
    """
    simple = simplify(sentence)
    words = WORD().findall(simple)
    if len(words) < 2 or simple.rstrip(")*_ ").endswith("?"):
        return None
    if done is False:  # An open check box is a step of a plan, unless it is listed as a task.
        return "assignment" if section == "assignment" else None
    label, _, rest = simple.partition(": ")
    labelled = section_of(label) if rest and label.count(" ") < 4 else None
    if labelled == "unreal" and words[0] not in lexicon.CHANGE_VERBS:
        return None
    section = labelled or section
    if rest and label in lexicon.CHANGE_VERBS:  # "Removed: the old flag"
        simple, section = f"{label} {rest}", section or "done"
    is_past = bool(done) or section in ("done", "config_change")
    is_step = is_item and not is_past and words[0] in lexicon.AMBIGUOUS_PAST
    stated = None if is_step else _stated(sentence, simple, set(words), is_past=is_past)
    if section is None or section == "unreal" or words[0] in ("none", "nothing", "you", "if"):
        return stated
    if section == "decision" or section == "assignment":
        return stated if done else section
    if not _is_statement(rest if labelled else simple) or announced_by(sentence) == section:
        return stated
    if section == "done":  # "`api.py` retries on a timeout", in a list of changes.
        is_change = _DESCRIBES_CODE().search(simple) and not _ADVISES().search(simple)
        return stated or ("state_change" if is_change else None)
    is_remedy = section == "root_cause" and (done or words[0] in lexicon.CHANGE_VERBS)
    return stated if is_remedy else section


@lru_cache(maxsize=8)
def announced_by(sentence: str) -> Section | None:
    """Return what follows a sentence such as "I found the bug!", "I was wrong." or "Done."."""
    if len(sentence) > 100:
        return None
    text = sentence.lower().replace("’", "'")
    if _DISCOVERS().search(text):
        return "root_cause"
    if _SIGNS_OFF().fullmatch(text):
        return "done"
    is_admission = _cued((ADMISSION,), text, {word.strip(".,!") for word in text.split()})
    return "correction" if is_admission and not _GIVES_THE_TRUTH().search(text) else None


def stands_alone(note: Note) -> bool:
    """Say whether a reader without the answer learns something, unlike from "Fix applied"."""
    if note.category == "root_cause" and not _NAMES_A_FAULT().search(note.text):
        return False
    return any(
        word not in lexicon.EMPTY and not word.endswith(("ed", "ly")) and not word.isdigit()
        for word in WORD().findall(simplify(note.text))
    )


def _stated(sentence: str, simple: str, words: set[str], *, is_past: bool) -> Category | None:
    has_verb = any(map(may_report, words))
    if not has_verb and _TRIGGERS.isdisjoint(words):
        return None
    if found := _cued(EXPLICIT, simple, words):
        return found
    asserted = _asserted(simple)
    cued = _cued(STATING, asserted, words)
    if cued != "correction":
        if (found := _cued(EXPLAINING, simple, words)) and _is_statement(simple):
            return found
        cued = "assignment" if _PERSON_WILL().match(sentence) else cued
    # "Enabled TLS, so it now listens on 443" is about the change, not about its result.
    if cued in (None, "infrastructure", "config_change", "state_change"):
        cued = (reported_change(clauses(asserted), is_past=is_past) if has_verb else None) or cued
        cued = None if cued and _PLANS().match(asserted) and " on " not in asserted else cued
    # A hedge in a reason or a consequence does not weaken the fact itself.
    return cued if cued and not _HEDGES().search(_REASON().split(asserted)[0]) else None


def _cued(cues: tuple[Cue, ...], simple: str, words: set[str]) -> Category | None:
    for category, triggers, pattern in cues:
        match = not triggers.isdisjoint(words) and pattern().search(simple)
        if match and not _DENIES().search(simple, 0, match.start()):
            return category
    return None


def _asserted(simple: str) -> str:
    """Return a sentence without its premise, up to where it supposes, advises or instructs."""
    simple = _PREMISE().sub("", simple).rstrip(".!")
    for pattern in (_ADVISES, _SUPPOSES):
        if match := pattern().search(simple):
            simple = simple[: match.start()]
    return simple


def _is_statement(simple: str) -> bool:
    """Say whether the words assert something, with no plan, instruction or doubt."""
    # After "the cause was that" or "so", a "could" or a "usually" describes the fault.
    simple = _PREMISE().sub("", simple).partition(" was that ")[0].partition(", so ")[0]
    is_proposal = _ADVISES().match(simple) or _PLANS().match(simple)
    return not (is_proposal or _HEDGES().search(simple) or _DOUBTS().search(simple))
