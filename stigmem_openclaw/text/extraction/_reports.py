"""Recognise a clause that reports a finished change, and say what kind of change it is."""

from itertools import takewhile

from ..tables import lazy, word_set
from . import _lexicon as lexicon
from ._notes import Category
from ._words import THING

_VERBS = lexicon.CHANGE_VERBS | lexicon.PHRASAL
_BE = word_set("is are was were been got")
_AUXILIARIES = _BE | {"has", "have"}
_DETERMINERS = word_set("a all an both its my our the") | {THING}
_PREPOSITIONS = word_set("to from in on at into with for as after during per → ->")
_NO_HEADLINE = _PREPOSITIONS | lexicon.UNCHANGING_VERBS | {"a", "an"}
_NOT_IN_A_SUBJECT = lexicon.FINITE | word_set(
    """that which what where who how why as everything you they never no nobody none not nothing
    almost automatically originally means"""
)
_NARRATES = lazy(r"(?:\w+ )?(?:(?:i|we) (?:have )?)?(?:\w+ed|gone|went|ran|found|took|made|did)\b")
_IDIOM = lazy(
    r"(?:started|stopped) (?:by|with|(?!staging)\w+ing)|wrote (?:this|that|it)|pointed out"
    r"|turned (?!.*\b(?:on|off|up|down)\b)|opened (?!.*\b(?:pr|pull|issue|ticket|port))"
    r"|\S+ (?:nothing|no|by)\b|.*\b(?:above|below)$"
    r"|(?:\S+ ){1,4}(?:answer|example|explanation|paragraph|reply|snippet|summary|wording)\b"
)


def reported_change(parts: list[list[str]], *, is_past: bool) -> Category | None:
    """Return the category of the first change that a sentence's clauses report as done.

    `is_past` says that the surroundings already speak of finished work.
    """
    is_first = True
    # "Set the limit and restarted the worker": a later past form settles the tense of the first.
    is_past = is_past or any(w[0] == "and" and "".join(w[1:2]).endswith("ed") for w in parts)
    for words in parts:
        for at, verb in enumerate(words):
            if may_report(verb):
                before = [word for word in words[:at] if not _is_filler(word)]
                if (before or is_past or is_first) and _is_report(words, at, before, is_past):
                    return _category(verb, set(words))
        # "I ran the tests and merged the branch": the second verb borrows subject and tense.
        is_past = is_past or _NARRATES().match(" ".join(words[:4])) is not None
        is_first = is_first and lexicon.FINITE.isdisjoint(words) and len(words) < 5
    return None


def may_report(word: str) -> bool:
    """Say whether `word` could be the verb of a report."""
    return word in _VERBS or (word.endswith("ed") and word not in lexicon.UNCHANGING_VERBS)


def _is_filler(word: str) -> bool:
    return word in lexicon.FILLERS or (word.endswith("ly") and word not in _NOT_IN_A_SUBJECT)


def _is_report(words: list[str], at: int, before: list[str], is_past: bool) -> bool:
    verb, after = words[at], words[at + 1 :]
    is_phrasal = verb in lexicon.PHRASAL and not lexicon.PARTICLES.isdisjoint(after[:4])
    is_known = is_phrasal or verb in lexicon.CHANGE_VERBS
    is_other = verb.endswith("ed") and verb not in lexicon.UNCHANGING_VERBS
    if not (is_known or is_other) or _IDIOM().match(" ".join(words[at:])):
        return False
    if not before:
        return bool(after) and _is_bare_report(verb, after, is_known, is_past or "just" in words)
    auxiliaries = list(takewhile(_AUXILIARIES.__contains__, reversed(before)))
    subject = before[: len(before) - len(auxiliaries)]
    if subject[-1:] in (["i"], ["we"]):  # But not in "the file I created".
        return _BE.isdisjoint(auxiliaries) and (len(subject) == 1 or subject[0] in _PREPOSITIONS)
    if not _NOT_IN_A_SUBJECT.isdisjoint(subject[subject[:1] == ["that"] :]) or len(subject) > 9:
        return False
    if "been" in auxiliaries or not is_known:
        return "been" in auxiliaries
    if "is" in auxiliaries or "are" in auxiliaries:
        return "now" in words or (not after and (is_past or verb in lexicon.RESULT_VERBS))
    if auxiliaries and not _BE.isdisjoint(auxiliaries):  # "It was built in stone" is only history.
        return verb not in lexicon.ORIGIN_VERBS or not "".join(after).isalpha() or is_past
    return _is_headline(subject, verb, after)


def _is_bare_report(verb: str, after: list[str], is_known: bool, is_past: bool) -> bool:
    """Judge a clause with no subject, such as "Deleted the old branch"."""
    if verb in lexicon.AMBIGUOUS_PAST and not is_past:
        # Advice says "set the timeout"; a terse report drops the article or gives the old value.
        is_terse = after[0] not in _DETERMINERS or "from" in after
        return is_terse and not {"to", "up", "down"}.isdisjoint(after) and "your" not in after
    if after[0] in _DETERMINERS or not after[0].isalpha():
        return True
    # In "Deleted files go to the bin" the first word is an adjective.
    is_subject = not lexicon.FINITE.isdisjoint(after[:3]) or after[0] in ("in", "for", "of")
    return not is_subject and (is_known or (is_past and len(after) > 2))


def _is_headline(subject: list[str], verb: str, after: list[str]) -> bool:
    """Judge a clause such as "Gateway restarted" or "Ada merged the fix"."""
    if not 0 < len(subject) < 5 or subject[-1] in (_DETERMINERS - {THING}) | _PREPOSITIONS:
        return False
    if subject[0] in _NO_HEADLINE or not lexicon.FINITE.isdisjoint(after):
        return False
    if verb in lexicon.AMBIGUOUS_PAST or verb in lexicon.SELF_MOVING_VERBS:
        return after[:1] in (["to"], ["from"]) and not "".join(subject + after).isalpha()
    if not after or after[0] in _PREPOSITIONS or after[0] in lexicon.PARTICLES:
        return not any(word.endswith("s") for word in subject[1:-1])
    return _is_filler(after[0]) or (len(subject) == 1 and after[0] in _DETERMINERS)


def _category(verb: str, words: set[str]) -> Category:
    is_setting = not lexicon.SETTING_NOUNS.isdisjoint(words)
    if verb == "set" and "up" in words:
        return "state_change"
    if verb in lexicon.CONFIG_VERBS or (is_setting and verb in ("updated", "added", "reverted")):
        return "config_change"
    is_operating = verb in lexicon.PHRASAL or verb in ("moved", "started", "stopped", "migrated")
    is_system = is_operating and not lexicon.INFRASTRUCTURE_NOUNS.isdisjoint(words)
    return "infrastructure" if is_system or verb in lexicon.INFRASTRUCTURE_VERBS else "state_change"
