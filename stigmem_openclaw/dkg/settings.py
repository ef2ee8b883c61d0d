"""Which node to use and how. This module loads neither an HTTP client nor the RDF library."""

import os
import re
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from attrs import field, fields_dict, frozen

from .. import variables
from ..endpoint import DEFAULT_TIMEOUT, Endpoint
from ..errors import OpenClawConfigError

_GRAPH_ID = re.compile(r"[A-Za-z0-9_:/.@-]{1,256}")
_ASSET_PREFIX = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}")
_VARIABLES: dict[str, variables.Variable[Any]] = {
    "token": variables.DKG_TOKEN,
    "context_graph": variables.DKG_CONTEXT_GRAPH,
    "assertion_name": variables.DKG_ASSERTION_NAME,
    "allow_public": variables.DKG_ALLOW_PUBLIC,
    "allow_insecure_http": variables.ALLOW_INSECURE_HTTP,
    "timeout": variables.DKG_TIMEOUT,
    "share_timeout": variables.DKG_SHARE_TIMEOUT,
}


class DkgDefaults(TypedDict, total=False):
    """The fields of `DkgSettings`. None and the empty text count as not given."""

    url: str | None
    token: str | None
    token_file: str | os.PathLike[str] | None
    context_graph: str | None
    assertion_name: str | None
    allow_public: bool | None
    allow_insecure_http: bool | None
    timeout: float | None
    share_timeout: float | None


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
    """How to reach a DKG node, and where on it working memory goes.

    Attributes:
        url: The node's address.
        token: Its token. Without one, the first line of `token_file` that is no comment.
        token_file: By default `auth.token` in DKG_HOME, or else in `~/.dkg`.
        context_graph: The graph that holds the copies and the promotions. By default it is the
            node's own, which no other node uses, so a team has to name one.
        assertion_name: Begins the name of every asset, and is the one asset of the older tools.
        allow_public: Whether to promote into a graph that is not known to be private.
        allow_insecure_http: Whether to send the token over plain http beyond loopback. By default
            STIGMEM_ALLOW_INSECURE_HTTP says, or else it is not sent.
        timeout: Seconds for a request and its retries.
        share_timeout: Seconds for the node to finish a promotion.

    Raises:
        OpenClawConfigError: A setting is malformed or unsafe.
    """

    url: str
    token: str | None = field(default=None, repr=False)
    token_file: str | os.PathLike[str] | None = None
    context_graph: str | None = None
    assertion_name: str = "artifacts"
    allow_public: bool = False
    allow_insecure_http: bool = field(factory=lambda: variables.ALLOW_INSECURE_HTTP.read_or(False))
    timeout: float = DEFAULT_TIMEOUT
    share_timeout: float = 30.0

    def __attrs_post_init__(self) -> None:
        self._require(str, "text", "url", "assertion_name")
        self._require(str | None, "text", "token")
        self._require(str | os.PathLike | None, "a path", "token_file")
        self._require(bool, "true or false", "allow_public", "allow_insecure_http")
        self._require(int | float, "a number", "timeout", "share_timeout")
        if self.context_graph is not None:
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
    def from_env(cls, **defaults: Unpack[DkgDefaults]) -> Self | None:
        """Read the settings from the DKG_* variables.

        Args:
            **defaults: Fields of this class, for the variables that are unset.

        Returns:
            The settings, or None if there is no URL, which leaves DKG off.

        Raises:
            OpenClawConfigError: A setting is unknown, malformed or unsafe.
        """
        if unknown := sorted(defaults.keys() - fields_dict(cls).keys()):
            raise OpenClawConfigError(f"unknown DKG setting: {', '.join(unknown)}")
        values: dict[str, Any] = {k: v for k, v in defaults.items() if v not in (None, "")}
        values["url"] = variables.DKG_URL.read_or(values.get("url"))
        if values["url"] is None:
            return None
        found = {name: variable.read() for name, variable in _VARIABLES.items()}
        values |= {name: value for name, value in found.items() if value is not None}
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
        home = variables.DKG_HOME.read_or("~/.dkg")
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
