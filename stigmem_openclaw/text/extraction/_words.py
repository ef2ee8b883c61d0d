"""Reduce a sentence to clauses of plain lower-case words."""

import re

from ..tables import lazy
from ._markup import mask_code

# Code and quotations become one word, so that nothing said inside them counts.
THING = "_"
_ENCLOSED = lazy(r"""`[^`]*+`|"[^"]*+"|“[^“”]*+”|(?<!\w)['‘](?:[^'‘’]|(?<=\w)['’](?=\w))++['’]""")
_CLAUSE_BREAK = lazy(r"[,;:] | [-–] |—|[()]| (?=(?:and|but|so|because|since|then) )")
WORD = lazy(r"[\w@#$~/](?:[\w@#$%~/=+&'-]|[.:](?=[\w/]))*+|→|->")
_SUCCEEDED = lazy(
    r"\b(?:(?:was|were) able to|managed to|ended up(?= \w+ing)) (?!see|find|get)(\w+)"
)
_CONTRACTIONS = (
    ("can't", "cannot"),
    ("won't", "will not"),
    ("n't", " not"),
    ("'ve", " have"),
    ("'ll", " will"),
    ("'re", " are"),
    ("'m", " am"),
    ("'d", " would"),
    ("let's", "let us"),
    ("it's", "it is"),
    ("that's", "that is"),
    ("'s been", " has been"),
    ("'s now", " is now"),
)


def simplify(text: str) -> str:
    """Return `text` in lower case, with contractions spelled out and quoted parts hidden."""
    text = _ENCLOSED().sub(THING, mask_code(text)).replace("**", "").lower().replace("’", "'")
    if "'" in text:
        for short, long in _CONTRACTIONS:
            text = text.replace(short, long)
    return _SUCCEEDED().sub(_as_past, text) if " to " in text or " up " in text else text


def _as_past(match: re.Match[str]) -> str:
    """Turn "managed to delete" and "ended up deleting" into "deleted"."""
    return match[1].removesuffix("ing").removesuffix("e") + "ed"


def clauses(simple: str) -> list[list[str]]:
    """Return the words of each clause of a simplified sentence."""
    return [words for part in _CLAUSE_BREAK().split(simple) if (words := WORD().findall(part))]
