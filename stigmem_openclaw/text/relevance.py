"""Whether a remembered text bears on a prompt enough to be shown unasked.

A search always has a best hit. This judges each hit by itself, so that most prompts get none.
"""

from .tables import word_set
from .terms import STOP_WORDS, word_terms, words

_PROMPT_READ = 2_000
# Words of any request to a coding agent, which say nothing of its subject.
_EVERYDAY = word_set(
    """add also change check code continue create error file fix go good help issue just let like
    look make need new now ok okay please problem run see show thanks test try update use want work
    yes"""
)
_PLAIN = frozenset(word_terms(word)[0] for word in _EVERYDAY)


def subject_of(text: str) -> set[str]:
    """Return the terms that say what a text is about."""
    telling = (word for word in words(text[:_PROMPT_READ]) if word.lower() not in STOP_WORDS)
    return {word_terms(word)[0] for word in telling} - _PLAIN


def bears_on(prompt: str, passage: str, cosine: float | None) -> bool:
    """Judge a passage by its words, and by its `cosine` with the prompt if there is a model."""
    asked = subject_of(prompt)
    shared = len(asked & subject_of(passage))
    if cosine is not None:
        return cosine >= 0.55 or (cosine >= 0.4 and shared >= 2)
    return shared >= 2 and shared >= min(0.4 * len(asked), 4)
