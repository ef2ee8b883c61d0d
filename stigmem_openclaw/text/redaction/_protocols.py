"""Find secrets by their place in a URL, a header or a command line."""

import re

from ..tables import lazy
from ._names import Kind
from ._reader import read_value
from ._spans import REDACTED, Finder, Span
from ._values import SHORTEST_SECRET, Setting, is_secret

# The password reaches to the last "@" before the host, since people do not escape theirs.
_USERINFO = lazy(
    r"""://(?!\[[\da-f]*:|:pserver:\w+@)[^\s:/"`\\?\#]{0,100}+(?<!\[):(?!\d{2,5}[/?\#,])
    ((?:[^\s"\\@:]|:(?!//)|@(?=(?:\w{1,3}/\w)?[^\s"\\/@,?]{0,64}@)){1,256}+)@[\w\[$<{]""",
    re.X,
)
_USER_TOKEN = lazy(r"://([\w-]{20,256}+)(?::(?:x-oauth-basic|x|X)?)?@")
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
_VALUE_AHEAD = rf"""(?=\S{{{SHORTEST_SECRET}}}|["'])(?!{re.escape(REDACTED)})"""
_HEADING = lazy(r"\| password *+\|(?:(?!\| password)[^\n]){0,200}+\n\|[ :|-]{3,200}+(?=\n)", re.I)
# A rule ends the rows, so that no table is read on behalf of the one above it.
_ROW = lazy(r"\n\|(?![ :|-]{3})[^\n]*+")
_CELL = lazy(r"\| *+`?([^|`\s]*+)[^|]*+")


def _is_password(value: str) -> bool:
    return value != "x-oauth-basic" and is_secret(value, Kind.PASSWORD, Setting.LITERAL)


def _in_url(text: str, at: int) -> list[Span]:
    match = _USER_TOKEN().match(text, at) or _WEBHOOK().match(text, at)
    # Before the host of an SSH address stands an account's name.
    if match and not text.endswith("ssh", 0, at) and is_secret(match[1], Kind.KEY, Setting.PROSE):
        return [(*match.span(1), "")]
    if (match := _USERINFO().match(text, at)) and _is_password(match[1]):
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
    """Make a finder for the value that follows `lead`, among the arguments of `command`."""
    lead_pattern = lazy(f"(?:{lead}){_VALUE_AHEAD}")
    command_pattern = lazy(rf"(?:{command})(?:[^\n|;&\\]++|\\\n?|&(?!&))*+\Z")

    def find(text: str, at: int) -> list[Span]:
        match = lead_pattern().match(text, at)
        if match is None or (command and not command_pattern().search(text, max(at - 160, 0), at)):
            return []
        return read_value(text, match.end(), lambda value, _: is_secret(value, kind, setting))

    return find


def _password_after(lead: str, command: str = "") -> Finder:
    return _after(lead, Kind.PASSWORD, Setting.LITERAL, command=command)


def _before(lead: str, value: str, kind: Kind = Kind.PASSWORD) -> Finder:
    """Make a finder for the secret that is group 1 of `value` and ends where `lead` starts."""
    lead_pattern, value_pattern = lazy(lead), lazy(value + r"\Z")

    def find(text: str, at: int) -> list[Span]:
        if not lead_pattern().match(text, at):
            return []
        match = value_pattern().search(text, max(at - 100, 0), at)
        is_found = match and is_secret(match[1], kind, Setting.PROSE)
        return [(*match.span(1), "")] if match and is_found else []

    return find


def _in_column(text: str, at: int) -> list[Span]:
    """Find the cells under a Markdown table's password heading."""
    heading = _HEADING().match(text, at)
    if heading is None:
        return []
    line = text[max(at - 200, 0) : at + 1].rpartition("\n")[2]
    spans: list[Span] = []
    row = _ROW().match(text, heading.end())
    while row:
        cells = list(_CELL().finditer(text, *row.span()))[line.count("|") - 1 :]
        if cells and is_secret(cells[0][1], Kind.PASSWORD, Setting.PROSE):
            spans.append((*cells[0].span(1), ""))
        row = _ROW().match(text, row.end())
    return spans


def _beside_aws_key_id(text: str, at: int) -> list[Span]:
    match = _AWS_PAIR().match(text, at)
    return (
        [(*match.span(1), "")] if match and is_secret(match[1], Kind.MAYBE, Setting.QUOTED) else []
    )


_IS_THE = r" (?:is|as) (?:the|my|your|our|its)(?: \w{1,20}){0,2} "
_LAST_WORD = r"""(?<![^\s`'"])([^\s`'"\\]{6,}+)(?:[`']|\\?")?"""
_LOGIN = (
    r"(?i:logins?|creds|credentials)(?: for(?: [\w.-]{1,30}){1,3}?)?(?::| is| are| with| as)"
    r" [\w.@-]{1,64}+(?: / |/|:)(?!/)"
)
_USER = r"""[ =]?["']?[\w.@/+-]{1,64}+:"""
_KEY_AS_USER = r"""[ =]?["']?(?=[\w-]{20,200}+:["']?(?:\s|$))"""
_SECOND_ARGUMENT = r"""\(["'][^"'\n]{1,64}["'], ?(?=["'])"""
_ECHOED = r"""(?:echo|printf) (?:-n )?["']?(?:[a-z]{1,32}:)?([^\s'"\\]++)["']? ?"""
_READS_PASSWORD = r"\| (?:sudo -S|(?:sudo )?chpasswd|(?:\w{1,10} ){1,2}login [^\n|]{0,120}?-stdin)"
_HTPASSWD = r"htpasswd -(?=[a-zA-Z]{0,4}b)[a-mo-zA-Z]{1,5}(?: \S{1,99}+){2} "
_REDIS_AUTH = r"(?<=> )AUTH (?=\S{1,99}+(?! ))"
_TAKES_P = (
    r"sshpass(?: -[ve])*\Z|(?:docker|podman|az|oc|cf|registry|skopeo) login"
    r"|mongo(?:sh|dump|restore|export|import)\b|mongo -"
)

FINDERS: tuple[tuple[str, Finder], ...] = (
    ("://", _in_url),
    ("cookie", _in_cookies),
    ("| password", _in_column),
    ("bearer ", _after(r"(?i:bearer) {1,4}", Kind.KEY, Setting.PROSE)),
    ("akia", _beside_aws_key_id),
    ("@tcp(", _before(r"@tcp", r"""(?<![^\s="'])[\w.-]{1,40}+:([^\s"\\]++)""")),
    ("password", _before(r"password(?= for|[.,\n]|$)", _LAST_WORD + _IS_THE)),
    ("private key", _before(r"private key(?= for|[.,\n]|$)", _LAST_WORD + _IS_THE, Kind.KEY)),
    ("api key", _before(r"(?i:api) key(?= for|[.,\n]|$)", _LAST_WORD + _IS_THE, Kind.KEY)),
    ("| ", _before(_READS_PASSWORD, _ECHOED)),
    ("login", _after(rf"{_LOGIN}|login{_SECOND_ARGUMENT}", Kind.PASSWORD, Setting.PROSE)),
    (
        "log in as ",
        _after(r"[Ll]og in as [\w.@-]{1,64}+ (?:with|/) ", Kind.PASSWORD, Setting.PROSE),
    ),
    ("cred", _after(_LOGIN, Kind.PASSWORD, Setting.PROSE)),
    (" -p", _password_after(r" -p(?!\d{2,5}:\d)", r"mysql|mariadb|7za? [aextl]\b")),
    (" -p", _password_after(r" -p ?", _TAKES_P)),
    (" -p ", _password_after(r" -P ", r"sqlcmd|mosquitto_|ipmitool|zip\b")),
    (" -a ", _password_after(r" -a ", r"redis-cli|valkey-cli")),
    (" -a ", _password_after(r" -a" + _USER, r"https?(?= |\Z)")),
    (" -w ", _password_after(r" -w ", r"ldap[a-z]{3}")),
    (" -n ", _password_after(r" -N ", r"ssh-keygen")),
    (" -u", _password_after(rf" -u(?:{_USER}|{_KEY_AS_USER})| -U \w{{1,40}}%", r"curl|smbclient")),
    ("su ", _password_after(rf"(?<= -)su{_USER}", r"curl")),
    ("-user", _password_after(rf"-user(?:{_USER}|{_KEY_AS_USER})", r"curl")),
    ("htpasswd -", _password_after(_HTPASSWD)),
    ("auth", _password_after(rf"(?:auth=|(?<=Basic)Auth){_SECOND_ARGUMENT}|{_REDIS_AUTH}")),
    ("wallet(", _after(r"(?i:wallet)\((?=[\"'])", Kind.KEY, Setting.PROSE)),
    ("jwt.", _password_after(r"jwt\.(?:sign|verify|encode|decode)\(\w{1,40}, (?=[\"'])")),
    ("-securestring ", _password_after(r"-SecureString (?:-String )?(?=[\"'])")),
    ("?code=", _after(r"\?code=", Kind.MAYBE, Setting.PROSE)),
    ("identified ", _password_after(r"IDENTIFIED (?:WITH \w{1,40} )?BY (?=['\"])")),
    ("identified by '", _after(r"identified by ", Kind.PASSWORD, Setting.PROSE)),
)
