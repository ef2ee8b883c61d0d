"""Find secrets by their place in a URL, a header or a command line."""

import re
from collections.abc import Callable

from ..lazy_pattern import lazy
from ._names import Kind
from ._reader import read_value
from ._spans import Span
from ._values import Setting, is_secret

_Finder = Callable[[str, int], list[Span]]

# The password reaches to the last "@" before the host, since people do not escape theirs.
_USERINFO = lazy(
    r"""://[^\s:/"\\?\#]{0,100}+:(?!\d{1,5}[/?\#,])
    ((?:[^\s"\\@:]|:(?!//)|@(?=[^\s"\\/@,?]{0,64}@)){1,256}+)@[\w\[$<{]""",
    re.X,
)
_USER_TOKEN = lazy(r"://([\w-]{20,256}+)@")
_WEBHOOK = lazy(
    r"""://(?:hooks\.slack\.com/(?:services|workflows|triggers)/
    |(?:\w{1,10}\.)?discord(?:app)?\.com/api/(?:v\d{1,2}/)?webhooks/\d{1,24}/
    |[\w-]{1,63}\.webhook\.office\.com/webhookb2/|hooks\.zapier\.com/hooks/catch/
    |[\w.-]{1,63}\.(?:infura\.io/(?:ws/)?v3|alchemy\.com/v2|alchemyapi\.io/v2)/)([\w/@-]{12,300}+)""",
    re.X | re.ASCII,
)
_COOKIES = lazy(r"""cookies?\\?["']?(?:: ?| (?=\\?["']))\\?["']?""", re.I)
_COOKIE = lazy(r"([\w.-]{1,64}+)=([\w%+/=.:|~!*$@#^&-]{0,4096}+)(?:; ?)?", re.ASCII)
_SESSION_COOKIE = lazy(r"sess|sid|auth|token|jwt|login|remember|csrf|xsrf|secure|host-", re.I)
_MOST_COOKIES = 30


def _is_password(value: str) -> bool:
    return is_secret(value, Kind.PASSWORD, Setting.LITERAL)


def _in_url(text: str, at: int) -> list[Span]:
    if (match := _USERINFO().match(text, at)) and _is_password(match[1]):
        return [(*match.span(1), "")]
    match = _USER_TOKEN().match(text, at) or _WEBHOOK().match(text, at)
    if match and is_secret(match[1], Kind.KEY, Setting.PROSE):
        return [(*match.span(1), "")]
    return []


def _in_cookies(text: str, at: int) -> list[Span]:
    spans: list[Span] = []
    match = _COOKIES().match(text, at)
    for _ in range(_MOST_COOKIES):
        match = match and _COOKIE().match(text, match.end())
        if match is None:
            break
        kind = Kind.KEY if _SESSION_COOKIE().search(match[1]) else Kind.MAYBE
        if is_secret(match[2], kind, Setting.QUOTED):
            spans.append((*match.span(2), ""))
    return spans


def _after(lead: str, kind: Kind, setting: Setting, *, command: str = "") -> _Finder:
    """Make a finder for the value that follows `lead`, on a line that runs `command`."""
    lead_pattern, command_pattern = lazy(lead), lazy(rf"(?:{command})[^\n|;]*(?:\\\n[^\n|;]*)*$")

    def find(text: str, at: int) -> list[Span]:
        match = lead_pattern().match(text, at)
        if match is None or (command and not command_pattern().search(text, max(at - 160, 0), at)):
            return []
        return read_value(text, match.end(), lambda value, _: is_secret(value, kind, setting))

    return find


def _password_after(lead: str, command: str = "") -> _Finder:
    return _after(lead, Kind.PASSWORD, Setting.LITERAL, command=command)


_USER = r"""[ =]?["']?[\w.@-]{1,64}+:"""

FINDERS: tuple[tuple[str, _Finder], ...] = (
    ("://", _in_url),
    ("cookie", _in_cookies),
    ("bearer ", _after(r"(?i:bearer) {1,4}", Kind.KEY, Setting.PROSE)),
    (" -p", _password_after(r" -p(?=\S)", r"mysql|mariadb")),
    (" -p", _password_after(r" -p ?", r"sshpass(?=$)|(?:docker|podman|az|oc) login|mongo[a-z]* -")),
    (" -p", _password_after(r" -P ", r"sqlcmd|mosquitto_|ipmitool")),
    (" -a ", _password_after(r" -a ", r"redis-cli|valkey-cli")),
    (" -u", _password_after(r" -u" + _USER, r"curl")),
    ("--user", _password_after(r"--user" + _USER, r"curl")),
    ("identified ", _password_after(r"(?i:identified (?:with \w{1,40} )?by) (?=['\"])")),
)
