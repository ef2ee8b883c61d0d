"""Which node to use and how. This module loads neither an HTTP client nor the RDF library."""

import os
import re
from pathlib import Path
from typing import Any, Self

from attrs import field, fields_dict, frozen

from .. import environment
from ..endpoint import DEFAULT_TIMEOUT, Endpoint
from ..errors import OpenClawConfigError

_GRAPH_ID = re.compile(r"[A-Za-z0-9_:/.@-]{1,256}")
_ASSET_PREFIX = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}")
_VARIABLES = {
    "url": ("DKG_DAEMON_URL", "DKG_BASE_URL"),
    "token": ("DKG_AUTH_TOKEN", "DKG_TOKEN"),
    "context_graph": ("DKG_WM_CONTEXT_GRAPH",),
    "assertion_name": ("DKG_WM_ASSERTION_NAME",),
}
_FLAGS = {"allow_public": "DKG_ALLOW_PUBLIC", "allow_insecure_http": "STIGMEM_ALLOW_INSECURE_HTTP"}
_NUMBERS = {"timeout": "DKG_TIMEOUT", "share_timeout": "DKG_SHARE_TIMEOUT"}


def check_graph_id(graph: object) -> str:
    """Return `graph` if a node would take it as the id of a context graph."""
    if (
        isinstance(graph, str)
        and _GRAPH_ID.fullmatch(graph)
        and {".", ".."}.isdisjoint(graph.split("/"))
    ):
        return graph
    raise OpenClawConfigError(
        f"the DKG context graph {graph!r} must be 1 to 256 letters, digits or any of _ : / . @ -"
    )


@frozen
class DkgSettings:
    """`assertion_name` begins the name of every asset, and is the one asset of the older tools."""

    url: str
    token: str | None = field(default=None, repr=False)
    token_file: str | os.PathLike[str] | None = None
    context_graph: str = "stigmem-openclaw"
    assertion_name: str = "artifacts"
    allow_public: bool = False
    allow_insecure_http: bool = False
    timeout: float = DEFAULT_TIMEOUT
    share_timeout: float = 30.0

    def __attrs_post_init__(self) -> None:
        self._require(str, "text", "url", "assertion_name")
        self._require(str | None, "text", "token")
        self._require(str | os.PathLike | None, "a path", "token_file")
        self._require(bool, "true or false", *_FLAGS)
        self._require(int | float, "a number", *_NUMBERS)
        check_graph_id(self.context_graph)
        if not _ASSET_PREFIX.fullmatch(self.assertion_name):
            raise OpenClawConfigError(
                f"the DKG assertion name {self.assertion_name!r} must be 1 to 128 letters, "
                "digits or any of _ . -, and begin with a letter or digit"
            )
        if not 0 < self.share_timeout <= 3_600:
            raise OpenClawConfigError("share_timeout must be above 0 and at most 3,600 seconds")
        self._endpoint(self.token)

    @classmethod
    def from_env(cls, **defaults: Any) -> Self | None:
        """Lay the variables over `defaults`. Without a URL, DKG is off and the result is None."""
        if unknown := sorted(defaults.keys() - fields_dict(cls).keys()):
            raise OpenClawConfigError(f"unknown DKG setting: {', '.join(unknown)}")
        values = {name: value for name, value in defaults.items() if value not in (None, "")}
        for name, variables in _VARIABLES.items():
            if value := environment.text(*variables):
                values[name] = value
        if "url" not in values:
            return None
        for name, variable in _FLAGS.items():
            values[name] = environment.flag(variable, values.get(name, False))
        for name, variable in _NUMBERS.items():
            if environment.text(variable):
                values[name] = environment.number(variable, 0)
        return cls(**values)

    def endpoint(self) -> Endpoint:
        """Find the token now, so that a node which starts after its client is still reached."""
        return self._endpoint((self.token or "").strip() or self._read_token())

    def _endpoint(self, token: str | None) -> Endpoint:
        try:
            return Endpoint.parse(
                self.url, token, timeout=self.timeout, allow_insecure_http=self.allow_insecure_http
            )
        except OpenClawConfigError as error:
            raise OpenClawConfigError(f"DKG node: {error}") from None

    def _read_token(self) -> str | None:
        """Return the first line that is not a comment. Only the default file may be absent."""
        home = environment.text("DKG_HOME") or "~/.dkg"
        path = Path(self.token_file or Path(home, "auth.token"))
        try:
            lines = path.expanduser().read_text("utf-8-sig").splitlines()
        except (OSError, RuntimeError, ValueError) as error:
            if isinstance(error, FileNotFoundError) and not self.token_file:
                return None
            reason = getattr(error, "strerror", None) or type(error).__name__
            raise OpenClawConfigError(f"cannot read the DKG token file {path}: {reason}") from None
        return next((line for line in map(str.strip, lines) if line and line[0] != "#"), None)

    def _require(self, kind: Any, description: str, *names: str) -> None:
        for name in names:
            if not isinstance(getattr(self, name), kind):
                raise OpenClawConfigError(f"the DKG setting {name} must be {description}")
