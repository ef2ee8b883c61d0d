"""Recognise a clause that reports a finished change, and say what kind of change it is."""

from itertools import pairwise, takewhile

from ..tables import word_set
from . import _lexicon as lexicon
from ._notes import Category
from ._words import THING

_PERFECT = word_set("has have")
_BE = word_set("is are was were been got")
_ARTICLES = word_set("a all an both its my our the")
_DETERMINERS = _ARTICLES | {THING}
_PREPOSITIONS = word_set("to from in on at into with for as → ->")
_GENERIC = word_set("usually often typically always automatically originally")
_PHRASAL = lexicon.PHRASAL_INFRASTRUCTURE | lexicon.PHRASAL_STATE
_PHRASAL_HEADS = frozenset(phrase.partition("-")[0] for phrase in _PHRASAL)
_NOT_IN_A_SUBJECT = lexicon.RELATIVES | lexicon.NEGATIONS | lexicon.MODALS | _GENERIC | {"you"}
_VERBS = lexicon.CHANGE_VERBS | _PHRASAL_HEADS
_HERE = (["above"], ["below"])
_RECENT = word_set("just today yesterday successfully morning night new")
_PLURAL_VERBS = word_set("stay go remain follow appear get live take need include suggests means")
_RESULTS = word_set("merged deployed installed fixed restored published")
_ADVERBIAL = word_set("after as because before during last per since this while")
_OPENABLE = word_set("pr pull issue ticket port ports mr incident case")


def reported_change(words: list[str], *, is_past: bool, is_first: bool) -> Category | None:
    """Return the category of the change that a clause reports as done.

    `is_past` says that the surroundings already speak of finished work, and `is_first` that no
    earlier clause could supply a subject.
    """
    for at, word in enumerate(words):
        if may_report(word):
            after = words[at + 1 :]
            before = [word for word in words[:at] if not _is_filler(word)]
            verb = _known_verb(word, after) or _other_verb(word, before, after, is_past)
            if verb and _is_report(before, verb, after, words[:at], is_past, is_first):
                return _category(verb, before, after)
    return None


def may_report(word: str) -> bool:
    """Say whether `word` could be the verb of a report."""
    return word in _VERBS or (word.endswith("ed") and word not in lexicon.UNCHANGING_VERBS)


def _other_verb(word: str, before: list[str], after: list[str], is_past: bool) -> str | None:
    """Accept a verb that the lexicon lacks, where the grammar leaves little doubt."""
    has_object = bool(after) and (after[0] in _DETERMINERS or not after[0].isalpha())
    is_own = before[-1:] in (["i"], ["we"]) or before[-2:] in (["i", "have"], ["we", "have"])
    is_listed = is_past and len(after) > 2
    is_sure = (
        before[-1:] == ["been"]
        or (is_own and bool(after))
        or (not before and (has_object or is_listed))
    )
    return word if is_sure and word.endswith("ed") and len(word) > 4 and word != "failed" else None


def _is_filler(word: str) -> bool:
    return word in lexicon.FILLERS or (word.endswith("ly") and word not in _NOT_IN_A_SUBJECT)


def _known_verb(word: str, after: list[str]) -> str | None:
    for particle in after[:4]:
        if f"{word}-{particle}" in _PHRASAL:
            return f"{word}-{particle}"
    return word if word in lexicon.CHANGE_VERBS else None


def _is_report(
    before: list[str], verb: str, after: list[str], lead: list[str], is_past: bool, is_first: bool
) -> bool:
    if after[:1] and (after[0] in lexicon.NEGATIONS or _is_idiom(verb, before, after)):
        return False
    if not lexicon.DISCOURSE_NOUNS.isdisjoint((*before, *after[:4])) or after[-1:] in _HERE:
        return False
    if not before:
        return (is_past or is_first) and _is_bare_report(verb, after, is_past or "just" in lead)
    auxiliaries = list(takewhile(lambda word: word in _BE | _PERFECT, reversed(before)))
    subject = before[: len(before) - len(auxiliaries)]
    if subject[-1:] in (["i"], ["we"]):
        return _BE.isdisjoint(auxiliaries) and _is_main_clause(subject[:-1])
    if not _NOT_IN_A_SUBJECT.isdisjoint(subject[1:] if subject[:1] == ["that"] else subject):
        return False
    if subject[:1] and subject[0] in ("most", "many", "some", "they", "their"):
        return False
    if not lexicon.FINITE.isdisjoint(subject) or len(subject) > 9 or _has_verb(subject):
        return False
    if auxiliaries in (["was"], ["were"]) and verb in lexicon.ORIGIN_VERBS:
        return is_past or any(_is_specific(word) for word in (*lead, *after))
    if auxiliaries in (["has"], ["have"]) and verb in ("changed", "increased", "moved", "turned"):
        return after[:1] in (["to"], ["from"])
    if "is" in auxiliaries or "are" in auxiliaries:
        return "now" in lead or "now" in after or (not after and (is_past or verb in _RESULTS))
    return bool(auxiliaries) or _is_headline(subject, verb, after)


def _has_verb(subject: list[str]) -> bool:
    """Say whether a second noun phrase starts, as in "the error means the socket was closed"."""
    return any(
        b == "the" and a.endswith("s") and a not in _PREPOSITIONS for a, b in pairwise(subject)
    )


def _is_specific(word: str) -> bool:
    return word in _RECENT or word in lexicon.INFRASTRUCTURE_NOUNS or not word.isalpha()


def _is_main_clause(opening: list[str]) -> bool:
    """Say whether "I" after these words starts a statement, unlike in "the file I created"."""
    if not opening or opening[-2:] in (["note", "that"], ["heads", "up"]):
        return True
    is_adverbial = opening[0] in _PREPOSITIONS or opening[0] in _ADVERBIAL
    return is_adverbial and opening[-1] not in lexicon.RELATIVES


def _is_idiom(verb: str, before: list[str], after: list[str]) -> bool:
    if verb in ("started", "stopped") and (after[0].endswith("ing") or after[0] in ("by", "with")):
        return after[0] != "staging"
    if verb == "wrote" and after[0] in ("this", "that", "it"):
        return True
    if verb == "came-up" and not {"to", "with"}.isdisjoint(after[:2]):
        return True
    if verb == "turned":
        return {"on", "off", "up", "down"}.isdisjoint(after)
    if verb in ("pointed", "stood", "set", "backed") and after[0] in ("out", "aside", "by"):
        return True
    if verb == "opened":
        return _OPENABLE.isdisjoint(before + after)
    return False


def _is_bare_report(verb: str, after: list[str], is_past: bool) -> bool:
    """Judge a clause with no subject, such as "Deleted the old branch"."""
    if not after or (verb in lexicon.WEAK_VERBS and len(after) == 1):
        return False
    if verb.partition("-")[0] in lexicon.AMBIGUOUS_PAST and not is_past:
        # Advice says "set the timeout"; a terse report drops the article or gives the old value.
        is_terse = after[0] not in _DETERMINERS or "from" in after
        is_complete = "-" in verb or verb == "shut" or "to" in after
        return is_terse and is_complete and {"your", "it"}.isdisjoint(after)
    # In "Deleted files go to the bin" the first word is an adjective.
    is_noun_phrase = after[0] not in _DETERMINERS and (
        not lexicon.FINITE.isdisjoint(after[:4]) or not _PLURAL_VERBS.isdisjoint(after[1:3])
    )
    return not is_noun_phrase and after[0] not in ("by", "in", "for", "of", "correctly")


def _is_headline(subject: list[str], verb: str, after: list[str]) -> bool:
    """Judge a clause with no auxiliary, such as "Gateway restarted" or "Ada merged the fix"."""
    if (
        subject[-1] in _ARTICLES
        or subject[-1] == "be"
        or subject[-1] in _PREPOSITIONS
        or len(subject) > 4
    ):
        return False
    if (
        subject[0] in _PREPOSITIONS
        or not lexicon.FINITE.isdisjoint(after)
        or subject[0] in ("a", "an")
    ):
        return False
    if verb in lexicon.WEAK_VERBS and lexicon.INFRASTRUCTURE_NOUNS.isdisjoint(subject):
        return False
    if verb in lexicon.AMBIGUOUS_PAST:
        return after[:1] == ["to"]
    if verb in ("increased", "decreased", "changed", "moved", "doubled", "wrote") and after:
        return after[0] in ("to", "from") and any(map(_is_specific, (*subject, *after)))
    if not after or after[0] in _PREPOSITIONS or after[0] in lexicon.PARTICLES:
        return not any(word.endswith("s") for word in subject[1:-1])
    return _is_filler(after[0]) or (len(subject) == 1 and after[0] in _DETERMINERS)


def _category(verb: str, before: list[str], after: list[str]) -> Category:
    nouns = {*before, *after}
    is_setting = not lexicon.SETTING_NOUNS.isdisjoint(nouns)
    is_system = not lexicon.INFRASTRUCTURE_NOUNS.isdisjoint(nouns)
    if verb in lexicon.INFRASTRUCTURE_VERBS or verb in lexicon.PHRASAL_INFRASTRUCTURE:
        return "infrastructure"
    if verb in lexicon.CONFIG_VERBS:
        return "config_change"
    if is_setting and verb in ("updated", "added", "dropped", "moved", "reverted", "swapped"):
        return "config_change"
    if is_system and (verb in lexicon.OPERATING_VERBS or verb in ("set-up", "put-behind")):
        return "infrastructure"
    return "state_change"
