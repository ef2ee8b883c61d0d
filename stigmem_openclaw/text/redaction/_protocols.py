"""Find secrets by their place in a URL, a header or a command line."""

import re

from ..tables import lazy
from ._names import Kind
from ._reader import read_value
from ._spans import Finder, Span
from ._values import Setting, is_secret

# The password reaches to the last "@" before the host, since people do not escape theirs.
_USERINFO = lazy(
    r"""://[^\s:/"\\?\#]{0,100}+:(?!\d{2,5}[/?\#,])
    ((?:[^\s"\\@:]|:(?!//)|@(?=(?:\w{1,3}/\w)?[^\s"\\/@,?]{0,64}@)){1,256}+)@[\w\[$<{]""",
    re.X,
)
_USER_TOKEN = lazy(r"://([\w-]{20,256}+)@")
_WEBHOOK = lazy(
    r"""://(?:hooks\.slack\.com/(?:services|workflows|triggers)/
    |(?:\w{1,10}\.)?discord(?:app)?\.com/api/(?:v\d{1,2}/)?webhooks/\d{1,24}/
    |[\w-]{1,63}\.webhook\.office\.com/webhookb2/|hooks\.zapier\.com/hooks/catch/
    |[\w.-]{1,63}\.(?:infura\.io/(?:ws/)?v3|alchemy\.com/v2|alchemyapi\.io/v2)/)
    ([\w/@-]{12,300}+)""",
    re.X | re.ASCII,
)
# The secret half of an AWS key has no prefix; only the id beside it gives it away.
_AWS_PAIR = lazy(r"AKIA[A-Z0-9]{16}[^\0]{1,60}?(?<![\w+/\\])([A-Za-z0-9+/]{40})(?![\w+/=])")
_COOKIES = lazy(r"""cookies?\\?["']?(?:: ?|=| (?=\\?["']))\\?["']?""", re.I)
# A pair stops at the next trigger, so that no text is read twice.
_COOKIE = lazy(
    r"(?!cookies?=)([\w.-]{1,64}+)=((?:(?!cookie)[\w%+/=.:|~!*$@#^&-])*+)(?:; ?)?", re.ASCII | re.I
)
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


def _after(lead: str, kind: Kind, setting: Setting, *, command: str = "") -> Finder:
    """Make a finder for the value that follows `lead`, on a line that runs `command`."""
    lead_pattern, command_pattern = lazy(lead), lazy(rf"(?:{command})[^\n|;]*(?:\\\n[^\n|;]*)*$")

    def find(text: str, at: int) -> list[Span]:
        match = lead_pattern().match(text, at)
        if match is None or (command and not command_pattern().search(text, max(at - 160, 0), at)):
            return []
        return read_value(text, match.end(), lambda value, _: is_secret(value, kind, setting))

    return find


def _password_after(lead: str, command: str = "") -> Finder:
    return _after(lead, Kind.PASSWORD, Setting.LITERAL, command=command)


def _before(lead: str, value: str) -> Finder:
    """Make a finder for the password that is group 1 of `value` and ends where `lead` starts."""
    lead_pattern, value_pattern = lazy(lead), lazy(value + r"\Z")

    def find(text: str, at: int) -> list[Span]:
        if not lead_pattern().match(text, at):
            return []
        match = value_pattern().search(text, max(at - 80, 0), at)
        is_found = match and is_secret(match[1], Kind.PASSWORD, Setting.PROSE)
        return [(*match.span(1), "")] if match and is_found else []

    return find


def _beside_aws_key_id(text: str, at: int) -> list[Span]:
    match = _AWS_PAIR().match(text, at)
    return (
        [(*match.span(1), "")] if match and is_secret(match[1], Kind.MAYBE, Setting.QUOTED) else []
    )


_IS_THE = r" (?:is|as) (?:the|my|your|our|its)(?: \w{1,20}){0,2} "
_LAST_WORD = r"""(?<![^\s`'"])([^\s`'"\\]{6,}+)(?:[`']|\\")?"""
_LOGIN = (
    r"(?i:logins?|creds|credentials)(?: for(?: [\w.-]{1,30}){1,3}?)?(?::| is| are| with| as)"
    r" [\w.@-]{1,64}+(?: / |/|:)(?!/)"
)
_USER = r"""[ =]?["']?[\w.@-]{1,64}+:"""

FINDERS: tuple[tuple[str, Finder], ...] = (
    ("://", _in_url),
    ("cookie", _in_cookies),
    ("bearer ", _after(r"(?i:bearer) {1,4}", Kind.KEY, Setting.PROSE)),
    ("akia", _beside_aws_key_id),
    ("@tcp(", _before(r"@tcp", r"""(?<![^\s="'])[\w.-]{1,40}+:([^\s"\\]++)""")),
    ("password", _before(r"password(?= for|[.,\n]|$)", _LAST_WORD + _IS_THE)),
    ("login", _after(_LOGIN, Kind.PASSWORD, Setting.PROSE)),
    ("cred", _after(_LOGIN, Kind.PASSWORD, Setting.PROSE)),
    (" -p", _password_after(r" -p(?=\S)", r"mysql|mariadb")),
    (" -p", _password_after(r" -p ?", r"sshpass$|(?:docker|podman|az|oc) login|mongo[a-z]* -")),
    (" -p", _password_after(r" -P ", r"sqlcmd|mosquitto_|ipmitool")),
    (" -a ", _password_after(r" -a ", r"redis-cli|valkey-cli")),
    (" -u", _password_after(r" -u" + _USER, r"curl")),
    ("auth=(", _password_after(r"""auth=\(["'][^"'\n]{1,64}["'], ?(?=["'])""")),
    ("wallet(", _after(r"(?i:wallet)\((?=[\"'])", Kind.KEY, Setting.PROSE)),
    ("-securestring ", _password_after(r"-SecureString (?:-String )?(?=[\"'])")),
    ("?code=", _after(r"\?code=", Kind.MAYBE, Setting.PROSE)),
    ("--user", _password_after(r"--user" + _USER, r"curl")),
    ("identified ", _password_after(r"IDENTIFIED (?:WITH \w{1,40} )?BY (?=['\"])")),
    ("identified by '", _after(r"identified by ", Kind.PASSWORD, Setting.PROSE)),
)
