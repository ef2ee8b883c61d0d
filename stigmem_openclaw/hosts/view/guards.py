"""Who may use the viewer, and what a browser may do with its pages.

Other users of the machine can reach a loopback port, and so can any site that the browser has open.
So every address carries a token. It is not in a cookie, which a browser would also send to the
machine's other ports.
"""

import secrets
from typing import Any

from flask import Flask, Response, request

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask, token: str, port: int) -> None:
    """Refuse every request that is not from the viewer's own pages or its printed URL."""
    names = ("127.0.0.1", "localhost")
    hosts = {f"{name}:{port}" for name in names} | set(names if port == 80 else ())

    @app.before_request
    def check() -> Response | None:
        # A site can point its own name at loopback, and only this header then gives it away.
        host = request.headers.get("Host", "").lower()
        if host not in hosts:
            return _refusal("The viewer answers only at 127.0.0.1 and localhost.")
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            return _refusal(
                "This address lacks the viewer's token, which is new at each start. "
                "Open the URL that `stigmem-openclaw view` printed."
            )
        if request.method not in ("GET", "HEAD") and _is_from_another_site(f"http://{host}"):
            return _refusal("The viewer takes changes only from its own pages.")
        return None

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.url_defaults
    def add_token(endpoint: str, values: dict[str, Any]) -> None:
        values["token"] = token


def _is_from_another_site(own_origin: str) -> bool:
    """A browser says where a post comes from. A program that says nothing has shown the token."""
    return (
        request.headers.get("Origin", own_origin) != own_origin
        or request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
    )


def _refusal(reason: str) -> Response:
    """It is plain text, since the links of a page would give the token away."""
    return Response(f"{reason}\n", 403, mimetype="text/plain")
