"""Turn an answer into notes."""

from ..fence import strip_fenced
from ._classify import classify, completes_a_correction
from ._notes import Category, Note
from ._sentences import sentences


def extract_facts(text: str) -> list[Note]:
    """Return the facts that `text` reports, in order and without repeats.

    Questions, hypotheticals, advice, quotations, code blocks and fenced memory yield nothing.
    """
    notes: list[Note] = []
    for sentence in sentences(strip_fenced(text)):
        category = classify(sentence)
        is_joined = category in (None, "correction") and completes_a_correction(sentence)
        if is_joined:
            category = "correction"
        if category is None:
            continue
        lead = sentence.previous if is_joined or sentence.refers_back else ""
        if notes and notes[-1] == _note(category, lead):
            notes.pop()
        notes.append(_note(category, f"{lead} {sentence.text}"))
    return list(dict.fromkeys(notes))


def _note(category: Category, text: str) -> Note:
    return Note(category, text.strip().rstrip(".:"))
