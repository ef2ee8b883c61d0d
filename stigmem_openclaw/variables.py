"""The table of every environment variable that the library and its hosts read.

Values are taken as people type them: spaces and quotes around a value are dropped, and an empty
variable counts as unset.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Generic, TypeVar

from .errors import OpenClawConfigError

T = TypeVar("T")
D = TypeVar("D")

NAMES: list[str] = []
_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")


class Variable(Generic[T]):
    """One setting. Of several `names`, the first that is set counts.

    `parse` turns the text into a value, or raises a ValueError that says what it must be.
    An `exact` variable is a path that a host sets, in which spaces and quotes may be meant.
    """

    def __init__(self, parse: Callable[[str], T], *names: str, exact: bool = False) -> None:
        self._parse, self._names, self._exact = parse, names, exact
        NAMES.extend(names)

    def read(self) -> T | None:
        """Return the value, or None if it is unset. A malformed one is an OpenClawConfigError."""
        for name in self._names:
            text = os.environ.get(name, "")
            if text := text if self._exact else _unquoted(text):
                try:
                    return self._parse(text)
                except ValueError as error:
                    raise OpenClawConfigError(f"{name} must be {error}, not {text!r}") from None
        return None

    def read_or(self, default: D) -> T | D:
        """As `read`, with `default` in place of None."""
        value = self.read()
        return default if value is None else value


@contextmanager
def overridden(values: Mapping[str, str]) -> Iterator[None]:
    """Set variables for a while, in the whole process."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


def _unquoted(text: str) -> str:
    text = text.strip()
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1].strip() if is_quoted else text


def _flag(text: str) -> bool:
    if text.lower() not in _YES + _NO:
        raise ValueError("true or false")
    return text.lower() in _YES


def _number(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise ValueError("a number")
    return float(text)


def _list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


# The stores, and who writes to them.
URL = Variable(str, "STIGMEM_URL")
API_KEY = Variable(str, "STIGMEM_API_KEY")
DATABASE = Variable(str, "STIGMEM_OPENCLAW_DB")
MODEL_HOME = Variable(str, "STIGMEM_OPENCLAW_MODEL_HOME")
TIMEOUT = Variable(_number, "STIGMEM_TIMEOUT")
ALLOW_INSECURE_HTTP = Variable(_flag, "STIGMEM_ALLOW_INSECURE_HTTP")
SOURCE_ENTITY = Variable(str, "STIGMEM_SOURCE_ENTITY")
ALLOWED_TARGETS = Variable(_list, "STIGMEM_OPENCLAW_ALLOWED_HANDOFF_TARGETS")
SESSION_ID = Variable(str, "STIGMEM_SESSION_ID")

# What a host boots with, and what it keeps.
USER_ENTITY = Variable(str, "STIGMEM_USER_ENTITY")
PROJECT_ENTITIES = Variable(_list, "STIGMEM_PROJECT_ENTITIES")
AGENT_ID = Variable(str, "DKG_WM_AGENT_ID")
AUTHOR_ID = Variable(str, "DKG_WM_AUTHOR_ID")
CAPTURE_ENABLED = Variable(_flag, "DKG_WM_CAPTURE_ENABLED")
REDACTION = Variable(_flag, "DKG_WM_REDACTION")
DEDUPE = Variable(_flag, "DKG_WM_DEDUPE")
MIN_LENGTH = Variable(_number, "DKG_WM_MIN_LENGTH")

# The DKG node.
DKG_URL = Variable(str, "DKG_DAEMON_URL", "DKG_BASE_URL")
DKG_TOKEN = Variable(str, "DKG_AUTH_TOKEN", "DKG_TOKEN")
DKG_HOME = Variable(str, "DKG_HOME")
DKG_CONTEXT_GRAPH = Variable(str, "DKG_WM_CONTEXT_GRAPH")
DKG_ASSERTION_NAME = Variable(str, "DKG_WM_ASSERTION_NAME")
DKG_ALLOW_PUBLIC = Variable(_flag, "DKG_ALLOW_PUBLIC")
DKG_TIMEOUT = Variable(_number, "DKG_TIMEOUT")
DKG_SHARE_TIMEOUT = Variable(_number, "DKG_SHARE_TIMEOUT")

# All of the above are ours.
SETTINGS = tuple(NAMES)
# What the libraries under us read to find our folders and to reach a server.
OF_LIBRARIES = tuple(
    """XDG_DATA_HOME XDG_STATE_HOME SSL_CERT_FILE SSL_CERT_DIR HTTP_PROXY HTTPS_PROXY ALL_PROXY
    NO_PROXY http_proxy https_proxy all_proxy no_proxy PGHOST PGHOSTADDR PGPORT PGDATABASE PGUSER
    PGPASSWORD PGPASSFILE PGSERVICE PGSERVICEFILE PGOPTIONS PGSSLMODE PGSSLROOTCERT PGSSLCERT
    PGSSLKEY TZ""".split()  # noqa: SIM905
)

# PostgreSQL's own, which decide whether TLS is asked for.
PG_HOST = Variable(str, "PGHOSTADDR", "PGHOST")
PG_SSL_MODE = Variable(str, "PGSSLMODE")

# The shell's and the terminal's.
PWD = Variable(str, "PWD", exact=True)
NO_COLOR = Variable(str, "NO_COLOR")
TERM = Variable(str, "TERM")

# Set by the hosts themselves.
IN_CLAUDE_CODE = Variable(str, "CLAUDECODE")
CLAUDE_SESSION_ID = Variable(str, "CLAUDE_CODE_SESSION_ID")
CLAUDE_CONFIG_DIR = Variable(str, "CLAUDE_CONFIG_DIR", exact=True)
CLAUDE_PROJECT_DIR = Variable(str, "CLAUDE_PROJECT_DIR", exact=True)
CODEX_HOME = Variable(str, "CODEX_HOME", exact=True)
GEMINI_CLI_HOME = Variable(str, "GEMINI_CLI_HOME", exact=True)
XDG_CONFIG_HOME = Variable(str, "XDG_CONFIG_HOME", exact=True)
OPENCLAW_HOME = Variable(str, "OPENCLAW_HOME")
OPENCLAW_PROFILE = Variable(str, "OPENCLAW_PROFILE")
OPENCLAW_STATE_DIR = Variable(str, "OPENCLAW_STATE_DIR")
OPENCLAW_CONFIG_PATH = Variable(str, "OPENCLAW_CONFIG_PATH")
