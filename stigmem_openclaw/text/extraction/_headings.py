"""What a heading says about the list under it."""

import re
from functools import lru_cache

from ..tables import LazyPattern, lazy
from ._notes import Category

_UNREAL_HEADING = lazy(
    r"example|option|could|would|might|suggest|recommend|\bif\b|how to|you can|\b(?:pros|cons)\b"
    r"|\bsa(?:ys|id)\b|changelog|release notes|template|these steps|instructions",
    re.I,
)
_HEADINGS: tuple[tuple[Category, LazyPattern], ...] = (
    ("decision", lazy(r"\b(?:decisions?|decided|agreed)\b", re.I)),
    ("correction", lazy(r"\bcorrections?\b", re.I)),
    (
        "assignment",
        lazy(
            r"\bto-?dos?\b|^(?:still |left )?to do|action items?|follow-?ups?|next steps|remaining"
            r"|outstanding|pending|open (?:items|tasks)|still (?:open|needed)|waiting on|blockers"
            r"|assignments|s left\b",
            re.I,
        ),
    ),
    ("config_change", lazy(r"(?:config\w*|settings?) (?:change|update)", re.I)),
    ("state_change", lazy(r"\b(?:done|did|completed|change[sd]|made|summary|status)\b", re.I)),
)


# The items of a list share their heading, so one cached answer is enough.
@lru_cache(maxsize=1)
def is_unreal(heading: str) -> bool:
    """Say whether the items are examples, suggestions or the words of someone else."""
    return _UNREAL_HEADING().search(heading) is not None


@lru_cache(maxsize=1)
def section_of(heading: str) -> Category | None:
    """Return the category that the heading announces."""
    found = (category for category, pattern in _HEADINGS if pattern().search(heading))
    return next(found, None) if heading else None
