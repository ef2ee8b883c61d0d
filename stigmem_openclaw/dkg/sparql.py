"""Respell a query so that a node keeps it inside one context graph and one layer.

10.0.0-rc.1 scopes a query by searching its text. It drops the scope on "graph " or "from "
anywhere, miscounts braces inside strings, needs the word WHERE, and wants each PREFIX on a line of
its own. It takes a name such as `?copy` for an update, and breaks the short form of CONSTRUCT.
The query that leaves this module means the same and trips none of that.
"""

import re
from collections.abc import Mapping
from itertools import pairwise, takewhile

from ..errors import OpenClawInputError
from ..text import checks
from . import rdf
from .replies import Row

ANYTHING = "SELECT ?s WHERE { ?s ?p ?o } LIMIT 1"

_TOKEN = re.compile(
    r"""
      (?P<string> "{3} (?:\\.|"{1,2}(?!")|[^"\\])*+ "{3} | '{3} (?:\\.|'{1,2}(?!')|[^'\\])*+ '{3}
                | " (?:\\.|[^"\\\n\r])*+ "               | ' (?:\\.|[^'\\\n\r])*+ ' )
    | (?P<iri> < [^<>"{}|^`\\\x00-\x20]*+ > )
    | (?P<gap> (?:\s|\#[^\n\r]*+)++ )
    | (?P<variable> [?$]\w++ )
    | (?P<name> (?:[^\W\d][\w-]*+)?+ : (?:\\[^uU]|[\w:%-])*+ )
    | (?P<word> [^\W\d][\w-]*+ )
    | .
    """,
    re.VERBOSE | re.DOTALL,
)
_TRIPWIRE = re.compile(r"[{}]|(?:(?<=graph)|(?<=from)) ", re.IGNORECASE)
# The parser needs no space around a keyword, so a word or prefixed name can begin with one.
_ESCAPES_SCOPE = re.compile("(?:true|false)?(?:graph|from|service)", re.IGNORECASE)
_UPDATE_WORDS = ("insert", "delete", "load", "clear", "drop", "create", "copy", "move", "add")
# Ends the name of a variable that is one of those words, while the node has it.
_DISGUISE = "_stigmem_openclaw"
# The variable by which older builds scope a query, and which `SELECT *` would show.
_SCOPING = "_viewGraph"
_FORMS = ("select", "ask", "construct", "describe")
_REASON = "a query is held to one context graph and layer, so it may not use {}"


def scoped(query: str) -> str:
    """Return `query` respelled, or refuse it if it is an update or could read other graphs."""
    return "".join(_parts(query)).strip()


def in_each_asset(query: str) -> str:
    """Return `query` scoped as a node would, for a store whose named graphs are assets."""
    head, pattern, tail = _parts(query)
    return f"{head}{{ GRAPH ?{_SCOPING} {pattern} }}{tail}"


def form_of(query: str) -> str:
    """Return `select`, `ask`, `construct` or `describe`."""
    tokens = _tokens(query)
    return _word(tokens[_check(tokens)])


def as_asked(query: str, rows: list[Row]) -> list[Row]:
    """Undo what respelling and scoping did to the rows of `query`."""
    rows = [
        {name.removesuffix(_DISGUISE): term for name, term in row.items() if name != _SCOPING}
        for row in rows
    ]
    # `DISTINCT *` has kept rows that differed only in their asset.
    spelled = (token[0].lower() for token in _tokens(query) if not token["gap"])
    if ("distinct", "*") in pairwise(takewhile(lambda text: text != "(", spelled)):
        return list({frozenset(row.items()): row for row in rows}.values())
    return rows


def _tokens(query: str) -> list[re.Match[str]]:
    return list(_TOKEN.finditer(checks.nul_free("query", query, checks.QUERY_BYTES)))


def _parts(query: str) -> tuple[str, str, str]:
    """Return, respelled, what comes before the pattern, the pattern in its braces, and the rest."""
    tokens = _tokens(query)
    form = _check(tokens)
    pieces = [_respell(token) for token in tokens]
    for position in range(form):
        if tokens[position].lastgroup == "iri":
            pieces[position] += "\n"
    start = _body(tokens, form)
    end = _end(tokens, start)
    pattern = "".join(pieces[start:end])
    if _word(tokens[form]) == "construct" and "{" not in pieces[form:start]:
        pieces[form] += f"\t{pattern}"
    where = "" if any(_word(token) == "where" for token in tokens[form:start]) else "\tWHERE\t"
    return "".join(pieces[:start]) + where, pattern, "".join(pieces[end:])


def _check(tokens: list[re.Match[str]]) -> int:
    """Return the position of the word that gives the query its form."""
    words = {at: word for at, token in enumerate(tokens) if (word := _word(token))}
    form = next((at for at, word in words.items() if word not in ("prefix", "base")), None)
    if form is None or words[form] not in _FORMS:
        raise OpenClawInputError("a query must be a SELECT, ASK, CONSTRUCT or DESCRIBE")
    if any(_ESCAPES_SCOPE.match(token["word"] or token["name"] or "") for token in tokens):
        raise OpenClawInputError(_REASON.format("GRAPH, FROM or SERVICE"))
    # The node's scope does not reach into a sub-query, which would read all its graphs.
    if any(word.startswith("select") for at, word in words.items() if at > form):
        raise OpenClawInputError(_REASON.format("a sub-SELECT"))
    if any(token[0] == "\\" for token in tokens):
        raise OpenClawInputError(_REASON.format("a backslash outside a string"))
    return form


def _body(tokens: list[re.Match[str]], form: int) -> int:
    """Return the position of the brace that opens the pattern."""
    depth, template = 0, _word(tokens[form]) == "construct"
    for position in range(form, len(tokens)):
        text = tokens[position][0]
        if depth == 0 and _word(tokens[position]) == "where":
            template = False
        if text == "{" and depth == 0:
            if not template:
                return position
            template = False
        depth += (text in ("{", "(")) - (text in ("}", ")"))
    raise OpenClawInputError("a query needs a pattern in braces")


def _end(tokens: list[re.Match[str]], start: int) -> int:
    """Return the position after the brace that closes the one at `start`."""
    depth = 0
    for position in range(start, len(tokens)):
        depth += (tokens[position][0] == "{") - (tokens[position][0] == "}")
        if depth == 0:
            return position + 1
    raise OpenClawInputError("the query's pattern has no closing brace")


def _word(token: re.Match[str]) -> str:
    return (token["word"] or "").lower()


def _respell(token: re.Match[str]) -> str:
    if token.lastgroup == "string":
        return _TRIPWIRE.sub(lambda found: f"\\u{ord(found[0]):04X}", token[0])
    if token.lastgroup == "variable" and token[0][1:].lower() in _UPDATE_WORDS:
        return token[0] + _DISGUISE
    return "\t" if token.lastgroup == "gap" else token[0]


def bind(query: str, values: Mapping[str, str | int]) -> str:
    """Put a literal in the place of each `$name`, so that users' text is never read as syntax."""
    if not isinstance(values, Mapping):
        raise OpenClawInputError(f"values must be a mapping, not {type(values).__name__}")

    def fill(token: re.Match[str]) -> str:
        name = token[0][1:]
        if not token[0].startswith("$") or name not in values:
            return token[0]
        if type(values[name]) is int:
            return str(values[name])
        return rdf.literal(checks.text(name, values[name], checks.QUERY_BYTES, blank=True))

    return _TOKEN.sub(fill, checks.nul_free("query", query, checks.QUERY_BYTES))
