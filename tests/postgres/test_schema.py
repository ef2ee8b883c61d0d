"""Making, refusing and migrating the schema, with rivals."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from stigmem_openclaw.errors import OpenClawBootError, OpenClawStoreError, OpenClawWriteError
from stigmem_openclaw.storage.postgres import layouts
from stigmem_openclaw.storage.postgres.address import Address
from stigmem_openclaw.storage.tables import FORMAT
from tests.storage.helpers import contents
from tests.support.faults import race, run, wait_until
from tests.support.postgres import Place, every_row, tables_of

pytestmark = pytest.mark.postgres


@pytest.fixture
def url(postgres):
    return postgres.new_url()


@pytest.fixture
def stranger(url, connect):
    """Opens an adapter that shares nothing with the others, as if in a process of its own."""
    names = iter(range(100))
    return lambda: connect(Place(f"{url}&application_name=client{next(names)}"))


def formats(db, url):
    return [table for table in tables_of(db, url) if table.endswith(".format")]


def set_format(db, url, version):
    for table in formats(db, url):
        db.execute(f"UPDATE {table} SET version = %s", [version])


_FIRST_WRITES = """
adapter = connect(timeout=60)
children, (wait, go) = [], os.pipe()
for number in range(10):
    if not (child := os.fork()):
        os.read(wait, 1)
        writes = [adapter.memory.capture, lambda text: adapter.add_constraint("project:p", text)]
        for write in writes[:: 1 if number % 2 else -1]:
            write(f"text {number}")
        os._exit(0)
    children.append(child)
os.write(go, b"x" * 10)
assert not any([os.waitpid(child, 0)[1] for child in children])
"""


def test_many_processes_can_race_to_make_it(url, stranger):
    run(_FIRST_WRITES, url)
    adapter = stranger()
    assert len(contents(adapter)) == len(adapter.boot("user:u", None, ["project:p"]).facts) == 10


def test_a_newer_one_is_refused_at_connect_and_at_the_next_write(url, db, stranger):
    running = stranger()
    running.status()
    set_format(db, url, FORMAT + 1)
    before = every_row(url)
    with pytest.raises(OpenClawBootError, match="from a newer version"):
        stranger().inbox()
    for adapter in (stranger(), running):
        with pytest.raises(OpenClawWriteError, match="from a newer version"):
            adapter.set_preference("user:u", "theme", "dark")
        with pytest.raises(OpenClawStoreError, match="from a newer version"):
            adapter.memory.capture("note")
    assert every_row(url) == before


def test_a_newer_one_with_other_columns_is_named_as_the_cause(url, db, stranger):
    running = stranger()
    running.set_preference("user:u", "theme", "light")
    set_format(db, url, FORMAT + 1)
    db.execute("ALTER TABLE facts RENAME standing TO state")
    with pytest.raises(OpenClawWriteError, match="from a newer version"):
        running.set_preference("user:u", "theme", "dark")


@pytest.fixture
def earlier(url, db, stranger):
    """Both schemas are of the format before this one, and hold something."""
    adapter = stranger()
    adapter.set_preference("user:u", "theme", "dark")
    adapter.memory.capture("old note")
    set_format(db, url, FORMAT - 1)


def add_column(session, layout):
    """A step that fails if it runs twice."""
    session.once(layouts.qualified("ALTER TABLE spaces ADD COLUMN added int", layout.schema))


@pytest.mark.usefixtures("earlier")
def test_racing_clients_migrate_it_once(url, db, stranger, monkeypatch):
    monkeypatch.setitem(layouts.MIGRATIONS, FORMAT - 1, add_column)
    adapters = [stranger() for _ in range(6)]

    def use(number):
        adapters[number].emit_decision("decision:d", "new")
        adapters[number].memory.capture(f"note {number}")
        return adapters[number].boot("user:u").summary

    assert all("dark" in summary for summary in race(6, use))
    assert len(contents(adapters[0])) == 7
    for table in formats(db, url):
        assert db.execute(f"SELECT version FROM {table}").fetchall() == [(FORMAT,)]
        db.execute(f"SELECT added FROM {table.replace('.format', '.spaces')}")


@pytest.mark.usefixtures("earlier")
def test_a_client_that_waits_to_migrate_holds_up_nobody(url, db, stranger, monkeypatch):
    monkeypatch.setitem(layouts.MIGRATIONS, FORMAT - 1, add_column)
    waiter, tables = stranger(), formats(db, url)
    blocked = "SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
    with ThreadPoolExecutor(1) as thread:
        with db.transaction():
            db.execute("SELECT pg_advisory_xact_lock(hashtext('stigmem-openclaw'), 0)")
            booted = thread.submit(waiter.boot, "user:u")
            wait_until(lambda: db.execute(blocked).fetchall())
            db.execute(f"LOCK TABLE {', '.join(tables)} NOWAIT")
        assert "dark" in booted.result().summary


@pytest.mark.usefixtures("earlier")
def test_a_migration_that_fails_changes_nothing(stranger, monkeypatch):
    adapter = stranger()
    monkeypatch.setitem(layouts.MIGRATIONS, FORMAT - 1, lambda *a: (add_column(*a), add_column(*a)))
    with pytest.raises(OpenClawBootError, match="already exists"):
        adapter.inbox()
    monkeypatch.setitem(layouts.MIGRATIONS, FORMAT - 1, add_column)
    assert "dark" in adapter.boot("user:u").summary


@pytest.mark.parametrize(
    "definition",
    [
        "facts (name text)",
        "format (name text)",
        "format (version int)",
        "format AS SELECT 0 AS version",
        "format AS SELECT 'A4' AS version",
    ],
)
def test_another_programs_schema_is_left_alone(url, db, stranger, definition):
    db.execute(f"CREATE SCHEMA {Address.parse(url).schema}")
    db.execute(f"CREATE TABLE {definition}")
    with pytest.raises(OpenClawBootError, match="belongs to another program"):
        stranger().inbox()
    assert len(tables_of(db, url)) == 1


def test_one_that_was_dropped_is_made_again(url, db, stranger):
    adapter = stranger()
    adapter.set_preference("user:u", "theme", "dark")
    db.execute(f"DROP SCHEMA {Address.parse(url).schema} CASCADE")
    with pytest.raises(OpenClawBootError, match="does not exist"):
        adapter.inbox()
    assert adapter.set_preference("user:u", "theme", "dark").created
