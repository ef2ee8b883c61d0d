"""The URL as people type it, and the password that must not show."""

import logging
import os
import secrets
import socket
import traceback
from urllib.parse import quote

import pytest

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.cli import main
from stigmem_openclaw.errors import OpenClawConfigError, OpenClawError
from stigmem_openclaw.storage.postgres.address import Address
from tests.support.faults import at_port, within
from tests.support.postgres import Place, raw

pytestmark = pytest.mark.postgres
# Each is a password, with a random half on either side.
ODD = ["@", "/", "?", "#", "%", ":", " ", "'", "\\", "é", "&", "+", "@x/y", "@x?y=", "%cd", "%00"]


@pytest.fixture(autouse=True)
def no_libpq_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)


@pytest.fixture
def secret():
    return "x" + secrets.token_hex(8)


@pytest.fixture
def dead_port():
    """Ours, so that nothing can listen on it."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def keywords(url):
    return Address.parse(url).keywords()


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("", {}),
        ("/db", {"dbname": "db"}),
        ("localhost/db?", {"host": "localhost", "dbname": "db"}),
        ("me@localhost:5433/my%20db", {"user": "me", "port": "5433", "dbname": "my db"}),
        ("me@corp:pw@localhost", {"user": "me@corp", "password": "pw", "host": "localhost"}),
        ("me:123?x=y@localhost", {"user": "me", "password": "123?x=y", "host": "localhost"}),
        ("me:123/x@localhost/db", {"password": "123/x", "host": "localhost", "dbname": "db"}),
        ("me@[::1]:5433/db", {"host": "::1", "port": "5433"}),
        ("[::1]/db", {"host": "::1"}),
        ("a.test:1,[::1],b.test:3/db", {"host": "a.test,::1,b.test", "port": "1,,3"}),
        ("me@%2Frun%2Fpg/db", {"host": "/run/pg"}),
        ("/db?host=/run/pg&user=me@corp", {"host": "/run/pg", "user": "me@corp"}),
        ("localhost:1/db?user=me&password=a@b+c%26", {"port": "1", "password": "a@b+c&"}),
        ("me@localhost/db?password=a@b", {"host": "localhost", "password": "a@b"}),
        ("localhost?options=-c%20a%3Db&schema=s&pool_size=2", {"options": "-c a=b"}),
    ],
)
def test_what_libpq_is_told(rest, expected):
    found = keywords(f"postgresql://{rest}")
    assert expected.items() <= found.items()
    assert found.keys().isdisjoint({"schema", "pool_size"})


@pytest.mark.parametrize("odd", ODD)
@pytest.mark.parametrize("spell", [str, lambda text: quote(text, safe="")], ids=["bare", "escaped"])
def test_a_password_needs_no_escaping(secret, odd, spell):
    password = secret + odd + secret
    address = Address.parse(f"postgresql://me:{spell(password)}@localhost:1/db?sslmode=disable")
    assert (address.password, address.hosts, address.dbname) == (password, "localhost:1", "db")
    assert Address.parse(address.url()) == address
    assert secret not in f"{address} {address!r}"


@pytest.mark.parametrize(
    ("rest", "variables", "mode"),
    [
        ("db.test/db", {}, "require"),
        ("192.0.2.1/db", {}, "require"),
        ("[2001:db8::1]/db", {}, "require"),
        ("localhost,db.test/db", {}, "require"),
        ("/db?host=db.test", {}, "require"),
        ("localhost/db?hostaddr=192.0.2.1", {}, "require"),
        ("/db", {"PGHOST": "db.test"}, "require"),
        ("db.test/db?sslmode=disable", {}, "disable"),
        ("db.test/db?sslmode=verify-full", {}, "verify-full"),
        ("db.test/db?sslrootcert=system", {}, None),
        ("db.test/db", {"PGSSLMODE": "verify-full"}, None),
        ("LOCALHOST,127.0.0.1,[::1],%2Frun/db", {}, None),
        ("/db", {}, None),
    ],
)
def test_tls_is_required_beyond_loopback(monkeypatch, rest, variables, mode):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert keywords(f"postgresql://{rest}").get("sslmode") == mode


@pytest.mark.parametrize(
    "typed",
    [
        "postgres://{rest}",
        "postgresql+psycopg://{rest}",
        "PostgreSQL://{rest}",
        "  postgresql://{rest}\n",
        ' "postgresql://{rest}" ',
        "'postgresql://{rest}'",
    ],
)
def test_the_variables_as_people_type_them(postgres, monkeypatch, typed):
    url = typed.format(rest=f"{postgres.url.partition('://')[2]}?schema=typed")
    monkeypatch.setenv("STIGMEM_URL", url)
    monkeypatch.setenv("STIGMEM_OPENCLAW_DB", url)
    with OpenClawStigmemAdapter.from_env() as adapter:
        status = adapter.status()
    shown = f"postgresql://owner@127.0.0.1:{postgres.port}/memory?schema=typed"
    assert status["store"]["location"] == status["working_memory"] == shown


def test_an_odd_password_logs_in_and_a_dead_host_is_passed_over(
    postgres, secret, dead_port, connect
):
    password, role = secret + "".join(ODD), f"role_{secrets.token_hex(4)}"
    with raw(postgres.dsn) as db:
        db.execute(f"CREATE ROLE {role} LOGIN IN ROLE owner PASSWORD $text${password}$text$")
    place = f"127.0.0.1:{dead_port},127.0.0.1:{postgres.port}/memory?schema={role}"
    for url in (
        f"postgresql://{role}:{password}@{place}",
        f"postgresql://{place}&user={role}&password={quote(password)}",
    ):
        assert secret not in str(connect(Place(url)).status())


MISTAKES = {
    "password": (lambda url, _: url.replace("owner:", "owner:x"), "password authentication failed"),
    "user": (lambda url, _: url.replace("owner:", "nobody:"), "password authentication failed"),
    "database": (lambda url, _: url.replace("/memory", "/other"), '"other" does not exist'),
    "port": (at_port, "Connection refused"),
    "no TLS": (lambda url, _: f"{url}&sslmode=require", "add sslmode=disable"),
    "value": (lambda url, _: f"{url}&sslmode=yes", "invalid sslmode"),
    "timeout": (lambda url, _: f"{url}&connect_timeout=soon", "connect_timeout"),
    "option": (lambda url, _: f"{url}&pgbouncer=true", "unknown option 'pgbouncer'"),
    "psycopg's option": (lambda url, _: f"{url}&autocommit=1", "unknown option 'autocommit'"),
    "bare option": (lambda url, _: f"{url}&sslmode", "malformed"),
    "schema": (lambda url, _: f"{url}&schema=public", "not public"),
    "pool": (lambda url, _: f"{url}&pool_size=1", "pool_size must be"),
    "port's name": (lambda url, _: at_port(url, "port"), "malformed"),
    "one slash": (lambda url, _: url.replace("://", ":/"), "malformed"),
    "line break": (lambda url, _: url.replace("@", "\n@"), "malformed"),
    "encoding": (lambda url, _: url.replace("@", "\udcff@"), "malformed"),
    "scheme": (lambda url, _: url.replace("postgresql", "postgress"), "postgresql://|API_KEY"),
    "one quote": (lambda url, _: f'"{url}', "postgresql://|API_KEY"),
    "assignment": (lambda url, _: f"URL={url}", "postgresql://|API_KEY"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
@pytest.mark.parametrize("variable", ["STIGMEM_URL", "STIGMEM_OPENCLAW_DB"])
def test_a_mistake_is_named_at_once_without_the_password(
    postgres, dead_port, monkeypatch, tmp_path, caplog, capsys, mistake, variable
):
    change, message = MISTAKES[mistake]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(variable, change(postgres.new_url(), dead_port))
    monkeypatch.setenv("STIGMEM_TIMEOUT", "100")
    for logger in (None, "psycopg"):
        caplog.set_level(logging.DEBUG, logger)
    with within(30):
        with (
            pytest.raises(OpenClawError, match=message) as caught,
            OpenClawStigmemAdapter.from_env(default_to_local=True) as adapter,
        ):
            adapter.status()
        assert main(["status"]) == main(["status", "--json"]) == 1
    shown = [*traceback.format_exception(caught.value), caplog.text, *capsys.readouterr()]
    assert Address.parse(postgres.url).password not in "".join(shown)


def test_the_password_does_not_show_when_all_is_well(postgres, monkeypatch, caplog, capsys):
    for logger in (None, "psycopg"):
        caplog.set_level(logging.DEBUG, logger)
    for variable in ("STIGMEM_URL", "STIGMEM_OPENCLAW_DB"):
        monkeypatch.setenv(variable, postgres.new_url())
    with OpenClawStigmemAdapter.from_env() as adapter:
        dialect = adapter._storage.dialect
        shown = [adapter, adapter.memory, adapter.status(), adapter.database_path, vars(dialect)]
        with pytest.raises(OpenClawConfigError) as caught:
            adapter.backup("copy.db")
    for command in (["status"], ["status", "--json"], ["capture", "note"], ["spaces"]):
        assert main(command) == 0
    shown += [caught.value, caplog.text, *capsys.readouterr()]
    assert Address.parse(postgres.url).password not in repr(shown)
