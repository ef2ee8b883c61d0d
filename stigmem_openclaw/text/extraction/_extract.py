"""Turn an answer into notes."""

from ..fence import strip_fenced
from ..tables import lazy
from ._classify import classify, completes_a_correction
from ._notes import Category, Note
from ._sentences import sentences

# Dots that stand alone or follow a slash in a row are an argument: `git add .`, `go vet ./...`.
_FINAL_STOP = lazy(r"(?<![\s/.:])[.:]++$|(?<=/)\.$|:$")


def extract_facts(text: str) -> list[Note]:
    """Find what an assistant reports having decided, changed or corrected.

    Args:
        text: English text. Questions, hypotheticals, advice, quotations, code blocks and fenced
            memory in it yield nothing.

    Returns:
        At most one note for each sentence, in order and without repeats.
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
    return Note(category, _FINAL_STOP().sub("", text.strip()))
