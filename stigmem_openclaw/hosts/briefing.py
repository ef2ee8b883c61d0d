"""The lines of working memory with which a session starts, in any host."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from .. import clock
from ..memory.api import Memory, space_of
from ..memory.classify import excerpt, title_of
from ..memory.kinds import Group, group_of, label_of
from ..memory.model import SHAREABLE, Artifact
from ..text.summary import Item, summarize
from ..text.terms import STOP_WORDS, word_terms, words

TOKEN_BUDGET = 1_100
_LINE = 240
_LESSONS_OF_ONE_ANSWER = 3
_CAUSES_OF_ONE_CONVERSATION = 3
# A cause with fewer terms than this, and no word such as "because", only names the symptom.
_TERMS_OF_A_MECHANISM = 8
# The share of the shorter line's terms that makes two lines one; less for one session's diagnoses.
_SAME, _SAME_CAUSE = 0.75, 0.4


class _Section(NamedTuple):
    heading: str
    shown: int
    looked_at: int


_SECTIONS: dict[Group, _Section] = {
    "rule": _Section("What the user asked for, newest first; a later line overrides", 25, 200),
    "lesson": _Section("Decisions, causes and pitfalls, newest first", 5, 200),
    "saved": _Section("Saved on purpose, newest first", 5, 20),
}
# Words that frame a statement, and so differ between two wordings of it.
_ORDERING = """always never ever don dont not no nope stop avoid please now forward future next time
    remember recall earlier said told mentioned noted already actually ok okay anymore longer over
    must want prefer use"""
_CONCLUDING = "decide decision choose go settle opt pick root cause because reason"
# Words that a rule can gain and still have the same subject.
_PADDING = "folder directory file directly again"
# Words with which a decision or a diagnosis can be made of anything.
_VAGUE = """issue problem error failure fail bug test main key core real actual primarily due rather
    mismatch handle implementation configuration environment variable missing update way went chose
    option approach plan step first second third simple command file exist doesn didn wasn occur
    process start run code data original logic properly incorrect"""
_ORDERING_TERMS, _CONCLUDING_TERMS, _PADDING_TERMS, _VAGUE_TERMS = (
    frozenset(term for word in table.split() for term in word_terms(word))
    for table in (_ORDERING, _CONCLUDING, _PADDING, _VAGUE)
)
_OWN_LABEL = re.compile(
    r"(?:(?:the )?root causes?(?: \w+)?|problem|issue|cause|note|decision|warning): ", re.IGNORECASE
)
# A line that leans on its answer, announces a step, guesses, or reports a state that will pass.
_FLEETING = re.compile(
    r"^(?:this|that|these|it|they|thank\w*|sorry|you(?:'re| are| have))\b|!$"
    r"|\b(?:plan is to|going to|let me|wait,|might|probably|likely|seems|looks like"
    r"|(?:is|are) still|(?:is|are|'re) failing|\d tests|remaining (?:\w+ ){0,2}(?:failures|errors)"
    r"|(?:this|our) conversation|(?:is|was) in (?:how|the way)|successfully|no longer fail"
    r"|(?:simplest|approach|solution|fix|option) (?:is|would be) to|we (?:don't )?want"
    r"|yet|earlier (?:issue|\w+ing)"
    r"|I (?:can )?see|we need to see|good news|in-progress|in this environment|lines? \d+"
    r"|(?:is|was|were)(?:n't| not) (?:running|installed)|no \w+ is running|(?:is|was) missing$"
    r""
    r"|(?:decided|chose|opted) to (?:first )?"
    r"(?:read|look|check|inspect|search|explore|examine|review|investigate|ask|wait|start by))\b"
    r"|^[\w ]{0,30}: https?://\S+$",
    re.IGNORECASE,
)
# Outside a decision, these mark an apology or a report of work.
_ABOUT_ITSELF = re.compile(
    r"^(?:Added|Updated|Fixed|Implemented)\b|\b(?:I(?:'| (?:\w+ly )?(?:failed|did|had|jumped"
    r"|should|need|was|continued|assumed|made))|[Mm]y )"
)
_DENIES = re.compile(r"\b(?:never|not|no(?!,)|dont|stop|avoid)\b|n['’]t\b", re.IGNORECASE)
_EXPLAINS = re.compile(
    r"\b(?:because|caus\w+|due to|so|since|(?:issue|problem) (?:is|was))\b", re.I
)


def choose(memory: Memory, *others: Memory) -> list[Artifact]:
    """Return the user's rules, then lessons from answers, then what was saved on purpose.

    Several spaces are read as one. Each group is read by itself, so no number of later captures
    pushes a rule out.
    """
    groups: dict[Group, list[Artifact]] = {}
    with space_of(memory).storage.read() as tx:
        for group, section in _SECTIONS.items():
            each = (
                tx.artifacts.latest_in(m.name, group, section.looked_at) for m in (memory, *others)
            )
            groups[group] = sorted(chain(*each), key=lambda a: a.modified_at, reverse=True)
    rules = list(_folded(groups["rule"], [], _restates))
    # Of more rules than fit, those that somebody validated are the last to go.
    ranked = sorted(rules, key=lambda rule: rule.status not in SHAREABLE)
    kept = {rule.id for rule in ranked[: _SECTIONS["rule"].shown]}
    chosen = [rule for rule in rules if rule.id in kept]
    # A lesson on the subject of a rule may be its reason, so only the same statement is left out.
    news = _folded(filter(_is_worth_reading, groups["lesson"]), chosen, _restates)
    lessons = _folded(news, [], _resembles)
    chosen += list(islice(_spread(lessons), _SECTIONS["lesson"].shown))
    saved = _folded(groups["saved"], chosen, _restates)
    return [*chosen, *islice(saved, _SECTIONS["saved"].shown)]


def still_shown(memory: Memory, ids: Iterable[str]) -> list[Artifact]:
    """Read an earlier choice again, without what has been erased, retired or made confidential."""
    space = space_of(memory)
    with space.storage.read() as tx:
        found = [tx.artifacts.get(space.name, id_) for id_ in ids]
    return [artifact for artifact in found if artifact and group_of(artifact)]


def fenced(artifacts: Iterable[Artifact]) -> str:
    """Lay out chosen artifacts as dated lines inside the fence. None give an empty text."""
    items = [
        Item(
            _SECTIONS[group].heading,
            [f"{clock.parse(artifact.modified_at).astimezone():%Y-%m-%d} {_line(artifact)}"],
            slack=artifact.status not in SHAREABLE,
            label=_label(artifact, group),
        )
        for artifact in artifacts
        if (group := group_of(artifact))
    ]
    return summarize("From earlier sessions", items, [], TOKEN_BUDGET)[0]


def _line(artifact: Artifact) -> str:
    if group_of(artifact) == "rule":
        return artifact.content
    if label := label_of(artifact):
        return f"{label}: {excerpt(_statement(artifact), _LINE)}"
    has_own_title = artifact.title != title_of(artifact.content)
    return excerpt(artifact.title if has_own_title else artifact.content.lstrip("# "), _LINE)


def _label(artifact: Artifact, group: Group) -> str:
    """A line that is the whole text needs no id, with which to read the rest."""
    status = f"({artifact.status}) " if group == "saved" else ""
    is_whole = group != "saved" and not _line(artifact).endswith("…")
    return "" if is_whole else f"{status}`{artifact.id}`"


def _statement(note: Artifact) -> str:
    label = _OWN_LABEL.match(note.content)
    return note.content[label.end() if label else 0 :]


def _is_worth_reading(lesson: Artifact) -> bool:
    """Whether a note says something definite to a reader who has not seen its answer."""
    text = _statement(lesson)[:_LINE].replace("’", "'")
    if _FLEETING.search(text):
        return False
    definite = [term for term in _gist(lesson).terms - _VAGUE_TERMS if len(term) > 1]
    if label_of(lesson) == "Decision":
        return bool(definite)
    if label_of(lesson) == "Root cause" and not _EXPLAINS.search(lesson.content):
        return len(definite) >= _TERMS_OF_A_MECHANISM and not _ABOUT_ITSELF.search(text)
    return len(definite) >= 2 and not _ABOUT_ITSELF.search(text)


def _spread(lessons: Iterable[Artifact]) -> Iterator[Artifact]:
    """Keep one answer from filling the section. Of a session's diagnoses, the last are best."""
    taken: Counter[tuple[str, ...]] = Counter()
    for lesson in lessons:
        limits = {lesson.quotes: _LESSONS_OF_ONE_ANSWER}
        if label_of(lesson) == "Root cause":
            limits[lesson.conversations] = _CAUSES_OF_ONE_CONVERSATION
        if all(taken[source] < most for source, most in limits.items() if source):
            taken.update(limits.keys())
            yield lesson


class _Gist(NamedTuple):
    """The terms that carry a line's subject, and whether it denies.

    `diagnosed_in` is the conversations of a root cause.
    """

    terms: frozenset[str]
    denies: bool
    diagnosed_in: tuple[str, ...]


def _gist(artifact: Artifact) -> _Gist:
    text = _statement(artifact)[:_LINE] if label_of(artifact) else _line(artifact)
    telling = (word for word in words(text) if word.lower() not in STOP_WORDS)
    terms = frozenset(word_terms(word)[0] for word in telling) - _ORDERING_TERMS
    if group_of(artifact) != "rule":
        terms -= _CONCLUDING_TERMS
    return _Gist(
        terms or frozenset([text]),
        denies=bool(_DENIES.search(text)),
        diagnosed_in=artifact.conversations if label_of(artifact) == "Root cause" else (),
    )


def _folded(
    newest_first: Iterable[Artifact],
    shown: Sequence[Artifact],
    repeats: Callable[[_Gist, _Gist], bool],
) -> Iterator[Artifact]:
    """Leave out each that repeats a newer one, or one that is shown already.

    A validated rule always stays.
    """
    seen = [_gist(artifact) for artifact in shown]
    for artifact in newest_first:
        gist = _gist(artifact)
        is_validated_rule = artifact.status in SHAREABLE and group_of(artifact) == "rule"
        if is_validated_rule or not any(repeats(newer, gist) for newer in seen):
            seen.append(gist)
            yield artifact


def _restates(newer: _Gist, older: _Gist) -> bool:
    """Whether a rule says an older one again, or its opposite. In doubt, both are shown."""
    if newer.terms == older.terms:
        return True
    only_pads = newer.terms > older.terms and newer.terms - older.terms <= _PADDING_TERMS
    return only_pads and newer.denies == older.denies


def _resembles(newer: _Gist, older: _Gist) -> bool:
    shared, differing = newer.terms & older.terms, newer.terms ^ older.terms
    if len(newer.terms) == len(older.terms) and len(differing) == 2:
        # The same sentence about another thing is news. With another number, it is an update.
        return len(shared) > 1 and all(term.isdigit() for term in differing)
    fewest = min(len(newer.terms), len(older.terms))
    is_same_search = newer.diagnosed_in and newer.diagnosed_in == older.diagnosed_in
    if is_same_search and len(shared - _VAGUE_TERMS) >= max(3, _SAME_CAUSE * fewest):
        return True
    return not differing or len(shared) >= max(2, _SAME * fewest)
