"""Turn an answer into notes that make sense on their own."""

from collections.abc import Iterator
from itertools import groupby

from ..fence import strip_fenced
from ..tables import lazy
from . import _lexicon as lexicon
from ._classify import announced_by, classify, has_substance, stands_alone
from ._headings import Section, section_of
from ._notes import Category, Note
from ._sentences import Line, outline

# A note takes in a list item or another sentence only while it stays this short.
_LONGEST = 400
_LONGEST_TOPIC = 60
_PAST = lexicon.CHANGE_VERBS - lexicon.AMBIGUOUS_PAST
_WEIGHTY = ("root_cause", "pitfall", "decision", "correction")

# Dots that stand alone or follow a slash in a row are an argument: `git add .`, `go vet ./...`.
_FINAL_STOP = lazy(r"(?<![\s/.:])[.:]++$|(?<=/)\.$|:$")
_REFERS_BACK = lazy(
    r"(?i)(?:it|that|this|they|both)(?:['’]\w+| (?:is|are|was|were|has|now|\w+ed|\w+s)\b)"
    r"|(?:\S++ ){1,3}(?:it|them|that|this|those)"
    r"(?:\W*$| (?:to|from|in|on|by|with|up|off|back|and)\b)"
)
_UNFINISHED = lazy(r"\b(?:with|to|by|in|is|was|are|were|that|because|using|from|if|and|as):$")


def extract_facts(text: str) -> list[Note]:
    """Find the causes, pitfalls, decisions, corrections and changes that an assistant reports.

    Args:
        text: English Markdown. Headings, plans, advice, questions, hypotheticals, quotations, code
            blocks and fenced memory in it yield nothing.

    Returns:
        The notes, in order and without repeats. Each is one line: a sentence, with the sentence
        that it refers to or the start of the list that it introduces.
    """
    notes: list[Note] = []
    section: Section | None = None
    for line in outline(strip_fenced(text)):
        notes += _notes(line, section)
        last = line.sentences[-1] if line.sentences and not line.items else ""
        # Of the paragraphs below a title, only the first is sure to be what the title announces.
        is_lead_in = line.is_title or last.endswith(":")
        section = announced_by(last) or (section_of(last) if is_lead_in else None)
        section = section if section in _WEIGHTY else None
    return list(dict.fromkeys(note for note in notes if stands_alone(note)))


def _notes(line: Line, section: Section | None, *, is_item: bool = False) -> list[Note]:
    """Return the notes in a line and in its list, given what was announced above them."""
    notes = [] if line.is_title else _own_notes(line, section, is_item=is_item)
    last = line.sentences[-1] if line.sentences else ""
    introduces = notes and notes[-1].text.endswith(_without_stop(last))
    if not line.items:
        return notes[:-1] if introduces and _UNFINISHED().search(last) else notes
    is_lead_in = line.is_title or is_item or last.endswith(":")
    inner = announced_by(last) or (section_of(last) if is_lead_in else None)
    if inner == "unreal" and introduces and notes[-1].category != "assignment":
        inner = None
    inner = section if section == "unreal" or (is_item and not inner) else inner
    if not inner and any(_opens_in_the_past(item) for item in line.items):
        inner = "done"
    below = [note for item in line.items for note in _notes(item, inner, is_item=True)]
    if inner == "root_cause":
        below = list(_as_one_story(below))
    if introduces and is_lead_in and (not below or has_substance(notes[-1].text)):
        lead = notes.pop()
        joined = Note(lead.category, _with_list(lead.text, line))
        apart = [
            note
            for note in below
            if note.text not in joined.text or lead.category != note.category in _WEIGHTY
        ]
        return [*notes, joined, *apart]
    if (is_item or "`" in last) and len(line.sentences) == 1 and len(last) <= _LONGEST_TOPIC:
        topic = "" if section_of(last) else f"{_without_stop(last)}: "
        below = [Note(n.category, topic + n.text) for n in below if has_substance(n.text)]
    return notes + below


def _own_notes(line: Line, section: Section | None, *, is_item: bool) -> list[Note]:
    notes: list[Note] = []
    previous = ""
    for sentence in line.sentences if section != "unreal" else ():
        category = classify(sentence, section, line.done if not previous else None, is_item=is_item)
        if category:
            goes_on = section == "correction" or (section == "root_cause" == category and notes)
            needs_lead = goes_on or _REFERS_BACK().match(sentence)
            notes.append(_note(category, sentence, previous if needs_lead else "", notes))
        lasts = section == "done" or section == category == "root_cause"
        section = announced_by(sentence) or (section if lasts else None)
        previous = sentence
    return notes


def _note(category: Category, sentence: str, lead: str, earlier: list[Note]) -> Note:
    """Put `lead` before the sentence. If that was the last note, the new one replaces it."""
    if lead and earlier and earlier[-1].text.endswith(_without_stop(lead)):
        if len(earlier[-1].text) + len(sentence) > _LONGEST:
            return Note(category, _without_stop(sentence))
        last = earlier.pop()
        lead = last.text + lead[len(_without_stop(lead)) :]
        category = last.category if last.category in _WEIGHTY else category
    return Note(category, _without_stop(sentence if lead[-1:] in "?" else f"{lead} {sentence}"))


def _as_one_story(notes: list[Note]) -> Iterator[Note]:
    """Join the steps of an explanation, since each says little without the others."""
    for category, group in groupby(notes, lambda note: note.category):
        story, *steps = (note.text for note in group)
        for step in steps:
            if len(story + step) < _LONGEST:
                story += f"; {step}"
            else:
                yield Note(category, story)
                story = step
        yield Note(category, story)


def _with_list(lead: str, line: Line) -> str:
    text, separator = lead, ": "
    for item in _flattened(line):
        if len(text) + len(separator + item) > _LONGEST:
            return text + (f"{separator}…" if text != lead else "")
        text, separator = text + separator + _without_stop(item), ": " if item[-1] == ":" else "; "
    return text


def _flattened(line: Line) -> Iterator[str]:
    for item in line.items:
        if item.sentences:
            yield " ".join(item.sentences)
        yield from _flattened(item)


def _opens_in_the_past(line: Line) -> bool:
    return bool(line.sentences) and line.sentences[0].partition(" ")[0].lower() in _PAST


def _without_stop(text: str) -> str:
    return _FINAL_STOP().sub("", text)
