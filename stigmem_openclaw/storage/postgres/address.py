"""Reading a PostgreSQL URL as people type it, and showing it without its password."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Self
from urllib.parse import quote, unquote, urlencode

from attrs import evolve, field, frozen

from ... import variables
from ...endpoint import is_loopback
from ...errors import OpenClawConfigError

DEFAULT_SCHEMA = "stigmem_openclaw"
_DEFAULT_POOL_SIZE = 10
# Only these options can have a bare @ in their value. Any other is part of a password.
_OPTION = r"""(?: (?:user|host|dbname|options|\w*password|\w*_name|passfile|ssl\w+) = [^&]*+
    | \w+ = [^&@]*+ ) (?:&|$)"""
# The password ends at the first @ after which a host and a query can be read, so it needs no
# escaping. A URL that can be read without a user has none.
_URL = re.compile(
    rf"""(?i:postgres(?:ql)?)(?:\+\w+)?://
    (?: (?P<user>[^:/?]*) (?::(?P<password>.*?))? @ )??
    (?P<hosts> (?: (?:\[[0-9A-Fa-f:.]+\]|[\w.%-]*) (?::\d{{1,5}})? (?:,|(?=[/?]|$)) )+? )
    (?:/(?P<dbname>[^@?]*))? (?:\?(?P<query>(?:{_OPTION})*))?""",
    re.VERBOSE,
)
_SCHEMA = re.compile(r"(?!pg_)[a-z_][a-z0-9_]{0,39}")
_SECRET_OPTIONS = ("password", "sslpassword", "oauth_client_secret")


@frozen
class Address:
    """A server, a database in it, who logs in, and this library's own options."""

    hosts: str
    dbname: str
    user: str
    password: str = field(repr=False)
    options: tuple[tuple[str, str], ...] = field(repr=False)
    schema: str = DEFAULT_SCHEMA
    pool_size: int = _DEFAULT_POOL_SIZE

    @classmethod
    def parse(cls, url: str) -> Self:
        """No error quotes the URL."""
        found = _URL.fullmatch(url.strip())
        if found is None or not found[0].isprintable():
            raise OpenClawConfigError(
                "the PostgreSQL URL is malformed: write postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
            )
        pairs = (option.partition("=") for option in (found["query"] or "").split("&"))
        options = {name: _unescaped(value) for name, _, value in pairs if value}
        schema = options.pop("schema", DEFAULT_SCHEMA)
        size = options.pop("pool_size", str(_DEFAULT_POOL_SIZE))
        if not _SCHEMA.fullmatch(schema) or schema == "public":
            raise OpenClawConfigError(
                "the URL's schema is this library's alone, so not public, and its name is up to "
                "40 small letters, digits and underscores"
            )
        if not size.isdecimal() or not 2 <= int(size) <= 1_000:
            raise OpenClawConfigError("the URL's pool_size must be from 2 to 1,000")
        dbname, user, password = (
            options.pop(name, "") or _unescaped(found[name] or "")
            for name in ("dbname", "user", "password")
        )
        return cls(found["hosts"], dbname, user, password, (*options.items(),), schema, int(size))

    def __str__(self) -> str:
        return self._spelled(f"{quote(self.user, safe='')}@" if self.user else "", {})

    def url(self) -> str:
        """Return the whole URL, password included."""
        login = f"{quote(self.user, safe='')}:{quote(self.password, safe='')}@"
        return self._spelled(login, dict(self.options))

    def of_role(self, user: str, password: str, dbname: str) -> Self:
        """Return the same place for another role, without any of this one's credentials."""
        personal = (*_SECRET_OPTIONS, "passfile", "sslcert", "sslkey", "service")
        options = tuple(option for option in self.options if option[0] not in personal)
        return evolve(self, dbname=dbname, user=user, password=password, options=options)

    def keywords(self) -> dict[str, str]:
        """Return libpq's settings. Beyond loopback, TLS is required unless the user says not."""
        places = [re.fullmatch(r"\[?(.*?)\]?(?::(\d+))?", host) for host in self.hosts.split(",")]
        given = {
            "host": ",".join(_unescaped(place[1]) for place in places if place),
            "port": ",".join(place[2] or "" for place in places if place),
            "dbname": self.dbname,
            "user": self.user,
            "password": self.password,
        }
        keywords = {name: v for name, v in given.items() if v.strip(",")} | dict(self.options)
        hosts = keywords.get("hostaddr") or keywords.get("host") or variables.PG_HOST.read_or("")
        # With the system's certificates, libpq insists on its own default of verify-full.
        is_chosen = variables.PG_SSL_MODE.read() or keywords.get("sslrootcert") == "system"
        is_local = all(not h or h[0] in "/@" or is_loopback(h) for h in hosts.lower().split(","))
        tls = {} if is_local or is_chosen else {"sslmode": "require"}
        defaults = {"fallback_application_name": "stigmem-openclaw", "keepalives_idle": "60"}
        return defaults | tls | keywords | {"client_encoding": "UTF8"}

    def _spelled(self, login: str, options: Mapping[str, str]) -> str:
        own = {} if self.schema == DEFAULT_SCHEMA else {"schema": self.schema}
        query = urlencode({**options, **own}, quote_via=quote)
        path = f"/{quote(self.dbname, safe='')}" if self.dbname else ""
        return f"postgresql://{login}{self.hosts}{path}{'?' if query else ''}{query}"


def _unescaped(text: str) -> str:
    """Undo percent-encoding. Text that cannot be the result of that is meant as it is."""
    if not re.search("%00|%(?![0-9A-Fa-f]{2})", text):
        with suppress(UnicodeDecodeError):
            return unquote(text, errors="strict")
    return text
