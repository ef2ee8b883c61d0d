"""The part of a long text that bears on a query."""

import re

from .terms import query_weights, terms

_SENTENCE = re.compile(r"\S.*?(?:[.!?。](?=\s)|$)", re.M)
_READ = 60_000


def best_passage(query: str, text: str, length: int) -> str:
    """Return up to `length` characters on one line, with as many of the query's words as can be.

    It starts with a sentence if it can, and `…` marks where the text goes on.
    """
    if len(text) <= 4 * length and len(line := " ".join(text.split())) <= length:
        return line
    wanted = query_weights(query).keys()
    pieces = [
        piece for found in _SENTENCE.finditer(text, 0, _READ) for piece in _cut(found[0], length)
    ]
    held = [wanted & terms(piece) for piece in pieces] if wanted else [set()]
    best, first, last = -1, 0, 0
    for start in [at for at, some in enumerate(held) if some] or range(len(pieces[:1])):
        end, size = start + 1, len(pieces[start])
        while end < len(pieces) and (size := size + 1 + len(pieces[end])) <= length:
            end += 1
        if (count := len(set[str]().union(*held[start:end]))) > best:
            best, first, last = count, start, end
    goes_on = last < len(pieces) or len(text) > _READ
    return "…" * bool(first) + " ".join(pieces[first:last]) + "…" * goes_on


def _cut(sentence: str, length: int) -> list[str]:
    """Cut an overlong sentence between words, into pieces of which two fit."""
    line = " ".join(sentence.split())
    if len(line) <= length:
        return [line]
    half = max(length // 2 - 1, 2)
    return re.findall(rf"\S.{{0,{half - 1}}}(?= |$)|\S{{1,{half}}}", line)
