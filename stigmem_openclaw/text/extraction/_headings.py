"""What a heading, a lead-in or a label such as "Root cause:" says about the words that follow."""

from functools import lru_cache
from typing import Literal

from ..tables import LazyPattern, lazy
from ._notes import Category

# "done" announces finished work. "unreal" announces plans, advice, examples or borrowed words.
Section = Category | Literal["done", "unreal"]

_SECTIONS: tuple[tuple[Section, LazyPattern], ...] = (
    (
        "root_cause",
        lazy(
            r"^(?:the |identified the |found the )?(?:(?:main|real|actual|core|original) )?"
            r"(?:(?:root )?causes?(?: analysis)?|problem|issue|bug|diagnosis)"
            r"(?: \d| found| identified| explained| was| is)?$"
            r"|(?:^|here.s )(?:what (?:was|went) (?:going )?(?:wrong|happening)|what broke"
            r"|why (?:it|this) (?:was )?(?:happen|fail|broke)\w*)$"
        ),
    ),
    ("done", lazy(r"\bwhat (?:(?:i|we)(?:.ve| have)?|was|has been|.s been) (?:\w+ed|did|done)\b")),
    (
        "unreal",
        lazy(
            r"example|\boption(?:s|al)?\b|suggest|recommend|propos|possible|potential|likely|alternativ"
            r"|\b(?:[cw]ould|should|might|may|will|can|if|pros|cons|sa(?:ys|id)|try|please|let me"
            r"|needs? to|how to|plan|steps|expected|benefits|advantages|better|future|checklist|instructions)\b"
            r"|['’]ll\b|\blet.s\b|^(?:to (?!do)|once |when |make sure|before$|step \d)"
            r"|^(?:changelog|release notes|template|(?:suggested )?commit message)"
        ),
    ),
    ("decision", lazy(r"^(?:\w+ ){0,2}(?:decisions?(?: made)?|decided|agreed)(?: \w+)?$")),
    ("correction", lazy(r"^corrections$")),
    ("pitfall", lazy(r"^(?:\w+ )?(?:pitfall|gotcha|caveat)s?$|^(?:watch out|known limitations?)$")),
    (
        "assignment",
        lazy(
            r"^(?:\w+ )?(?:to[- ]?dos?|action items?|follow-?ups?|outstanding|pending|remaining"
            r"|open (?:items|tasks)|blockers|assignments)(?: items| tasks| work)?$"
            r"|^(?:still (?:open|needed)|waiting on|what.s left)\b"
        ),
    ),
    ("config_change", lazy(r"^(?:config(?:uration)?|settings?) (?:change|update)s?$|^config$")),
    ("infrastructure", lazy(r"^infra(?:structure)?$")),
    ("done", lazy(r"\b(?:done|did|completed|changed|made|fixed|applied|implemented)\b|changes$")),
)
_LONGEST = 200


@lru_cache(maxsize=8)
def section_of(heading: str) -> Section | None:
    """Return what `heading` announces, if anything."""
    words = heading[-_LONGEST:].lower().rstrip(":!. ")
    return next((section for section, pattern in _SECTIONS if pattern().search(words)), None)
