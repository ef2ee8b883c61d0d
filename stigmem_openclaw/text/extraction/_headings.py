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
            r"(?: \d| found| identified| explained| was| is)?$|^(?:root )?cause of "
            r"|(?:^|here.s )(?:what (?:was|went) (?:going )?(?:wrong|happening)|what broke"
            r"|why (?:it|this) happens)$"
            r"|^why (?!i |we )(?!.*(?:better|best|work(?:s|ed)$|need))"
            r".*(?:n['’]t|was|were|ed|fails|broke)\b"
        ),
    ),
    ("done", lazy(r"\bwhat (?:(?:i|we)(?:.ve| have)?|was|has been|.s been) (?:\w+ed|did|done)\b")),
    (
        "unreal",
        lazy(
            r"example|\boption(?:s|al)?\b|suggest|recommend|propos|possible|potential|likely"
            r"|\b(?:[cw]ould|should|might|may|will|can|if|pros|cons|sa(?:ys|id)|try|please|let me"
            r"|needs? to|how to|plan|steps|expected|benefits|advantages|better|future"
            r"|checklist|instructions)\b"
            r"|alternativ|['’]ll\b|\blet.s\b|^(?:to (?!do)|once |when |make sure|before$|step \d)"
            r"|^(?:changelog|release notes|template|(?:suggested )?commit message)"
        ),
    ),
    ("decision", lazy(r"^(?:\w+ ){0,2}(?:decisions?(?: made)?|decided|agreed)(?: \w+)?$")),
    ("correction", lazy(r"^corrections$")),
    ("pitfall", lazy(r"^(?:\w+ )?(?:pitfall|gotcha|caveat|careful)s?$|^(?:watch out|warning)$")),
    (
        "assignment",
        lazy(
            r"^(?:still |left |my )?(?:to[- ]?dos?|action items?|follow-?ups?|outstanding"
            r"|pending|remaining"
            r"|open (?:items|tasks)|blockers|assignments)(?: items| tasks| work)?$"
            r"|^(?:still (?:open|needed)|waiting on|what.s left)\b"
        ),
    ),
    ("config_change", lazy(r"^(?:config(?:uration)?|settings?) (?:change|update)s?$|^config$")),
    ("infrastructure", lazy(r"^infra(?:structure)?$")),
    ("done", lazy(r"\b(?:done|completed|changed|made|fixed|applied|implemented)\b|changes?$")),
)
_LONGEST = 200


@lru_cache(maxsize=64)
def section_of(heading: str) -> Section | None:
    """Return what `heading` announces, if anything."""
    words = heading[-_LONGEST:].lower().partition(" (")[0].rstrip(":!. ")
    return next((section for section, pattern in _SECTIONS if pattern().search(words)), None)
