"""RDF terms as a node spells them: bare IRIs, and literals in N-Triples form."""

from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import NamedTuple
from urllib.parse import quote

from ..errors import OpenClawConfigError
from .errors import DkgUnavailableError

LITERAL_BYTES = 60_000
_LINE_ENDS = str.maketrans({"\n": "\\n", "\r": "\\r"})


class Triple(NamedTuple):
    subject: str
    predicate: str
    object: str


def require_library() -> ModuleType:
    """Import pyoxigraph on first use, so that items can be queued without it."""
    try:
        import pyoxigraph
    except ImportError:
        raise OpenClawConfigError(
            "DKG needs pyoxigraph, and items wait in the outbox until it is there: run "
            "pip install '.[dkg]' in this project's folder, or pip install pyoxigraph"
        ) from None
    return pyoxigraph


def literal(text: str, datatype: str | None = None) -> str:
    rdf = require_library()
    return str(rdf.Literal(text, datatype=rdf.NamedNode(datatype) if datatype else None))


def urn(kind: str, name: str) -> str:
    """Return an IRI that holds any name. `urllib.parse.unquote` gets the name back."""
    return f"urn:{kind}:{quote(name, safe=':@')}"


def is_iri(text: str) -> bool:
    try:
        require_library().NamedNode(text)
    except ValueError:
        return False
    return not any(character.isspace() for character in text)


def line(triple: Triple) -> str:
    """Return a triple in N-Triples form."""
    terms = (term if term.startswith(('"', "_:")) else f"<{term}>" for term in triple)
    return f"{' '.join(terms).translate(_LINE_ENDS)} ."


def value(term: str) -> str:
    """Return the text of a literal, or an IRI as it is."""
    if not term.startswith('"'):
        return term
    if "\\" not in term and term.rfind('"') > 0:
        return term[1 : term.rindex('"')]
    rdf = require_library()
    statement = line(Triple("urn:s", "urn:p", term))
    try:
        (triple,) = rdf.parse(statement, rdf.RdfFormat.N_TRIPLES, lenient=True)
    except (SyntaxError, ValueError):
        raise DkgUnavailableError("the DKG node sent a malformed literal") from None
    return str(triple.object.value)


def statements(triples: Iterable[Triple]) -> set[Triple]:
    """Return triples in a form that can be compared. A node respells typed values, so those go."""
    return {t._replace(object=value(t.object)) for t in triples if not t.object.endswith(">")}


def size(term: str) -> int:
    """Count bytes as a node does: in Java's UTF-8, where a character above U+FFFF takes six."""
    above = len(term.encode("utf-16-le")) // 2 - len(term)
    return len(term.encode()) + 2 * above + term.count("\0")


def split(text: str) -> Iterator[str]:
    """Yield one or more literals, each within the size limit, whose values add up to `text`."""
    start = 0
    while True:
        length = min(len(text) - start, LITERAL_BYTES)
        while (found := size(term := literal(text[start : start + length]))) > LITERAL_BYTES:
            length = min(length - 1, length * LITERAL_BYTES // found)
        yield term
        start += length
        if start >= len(text):
            return
