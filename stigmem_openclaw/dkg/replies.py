"""Read a node's replies: whose fault a failure is, and the shapes of results."""

from types import UnionType
from typing import Any

from ..errors import OpenClawStoreError
from ..transport import Reply
from . import rdf
from .errors import DkgAuthError, DkgRefusedError, DkgUnavailableError
from .rdf import Triple

Row = dict[str, str]


def lacks_route(reply: Reply) -> bool:
    """An unknown asset or job is a 404 too, but with other words."""
    return reply.status == 404 and reply.body == {"error": "Not found"}


def is_refusal(reply: Reply) -> bool:
    """10.0.0-rc.1 answers bad input with 500, so that counts as a refusal."""
    return (
        400 <= reply.status <= 500
        and reply.status not in (401, 408, 429)
        and (reply.problem is None or reply.status == 413)
        and not lacks_route(reply)
    )


def body(reply: Reply) -> dict[str, Any]:
    """Return the JSON object of a successful reply, or raise what went wrong."""
    if 200 <= reply.status < 300 and isinstance(reply.body, dict):
        return reply.body
    if reply.status == 401:
        raise DkgAuthError(
            "the DKG node did not accept the token: set DKG_AUTH_TOKEN, or point DKG_HOME at the "
            "folder that holds auth.token",
            status=401,
        )
    raise recast(reply.error(), DkgRefusedError if is_refusal(reply) else DkgUnavailableError)


def recast(error: OpenClawStoreError, kind: type[OpenClawStoreError]) -> OpenClawStoreError:
    return kind(str(error), status=error.status, code=error.code, retry_after=error.retry_after)


def field(found: object, name: str, kind: type | UnionType) -> Any:
    if isinstance(found, dict) and isinstance(found.get(name), kind):
        return found[name]
    raise DkgUnavailableError(f"the reply has no {name}, so it may not come from a DKG v10 node")


def triples(found: object) -> list[Triple]:
    return [
        Triple(*(field(quad, part, str) for part in Triple._fields))
        for quad in field(found, "quads", list)
    ]


def rows(found: dict[str, Any]) -> list[Row]:
    """Return the rows of any query, with terms still in their wire form."""
    result = found.get("result", found.get("results"))
    if isinstance(result, dict) and result.get("quads"):
        return [triple._asdict() for triple in triples(result)]
    bindings = field(result, "bindings", list)
    if not all(isinstance(row, dict) for row in bindings):
        raise DkgUnavailableError("the DKG node sent a malformed query result")
    return [{name: _term(row[name]) for name in row} for row in bindings]


def _term(cell: object) -> str:
    """A cell is a wire term, or an object in the W3C results format."""
    if isinstance(cell, str):
        return cell
    text: str = field(cell, "value", str)
    return rdf.literal(text) if field(cell, "type", str).endswith("literal") else text
