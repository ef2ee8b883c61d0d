"""What an agent's role can do, through the library and in raw SQL."""

import io
import json
from contextlib import closing, suppress

import psycopg
import pytest

from stigmem_openclaw import OpenClawNotFoundError, OpenClawStoreError, OpenClawWriteError
from stigmem_openclaw.cli import main
from stigmem_openclaw.facts.store import Query
from stigmem_openclaw.langchain import StigmemStore
from stigmem_openclaw.storage.postgres.address import Address
from stigmem_openclaw.storage.postgres.statements import lock_key
from tests.support.postgres import Place, every_row, raw, tables_of

pytestmark = pytest.mark.postgres
A, B, C = AGENTS = "agent:a", "agent:b", "agent:c"


@pytest.fixture
def owner_url(postgres):
    return postgres.new_url()


@pytest.fixture
def command(owner_url, monkeypatch, capsys):
    def run(*words, url=owner_url, code=0):
        monkeypatch.setenv("STIGMEM_URL", url)
        assert main(["postgres", *words]) == code
        out, err = capsys.readouterr()
        return err if code else out

    return run


@pytest.fixture
def urls(command):
    return {agent: command("add-agent", agent).removesuffix("\n") for agent in AGENTS}


@pytest.fixture
def team(urls, connect):
    return [connect(Place(urls[agent]), agent, [*AGENTS, "user:owner"]) for agent in AGENTS]


@pytest.fixture
def owner(owner_url, connect):
    return connect(Place(owner_url), "agent:owner", AGENTS)


def fill(adapter, to):
    """Write some of everything."""
    me = adapter.source_entity
    adapter.set_preference("user:owner", f"of-{me}", "old")
    adapter.set_preference("user:owner", f"of-{me}", "new")
    adapter.retract(adapter.add_constraint("project:p", f"gone rule of {me}").fact_ids[0])
    adapter.add_constraint("project:p", f"rule of {me}")
    cited = adapter.emit_decision("decision:d", f"choice of {me}", idempotency_key="k").fact_ids
    adapter.emit_handoff(me, to, f"work of {me}", cited, idempotency_key=me)
    adapter.emit_escalation(to, f"need of {me}")
    shared = adapter.memory.capture(f"finding of {me}", status="validated")
    adapter.memory.promote(shared.id, confirm=True)
    adapter.memory.capture(f"private-{me}")
    adapter.memory.add_turn("chat", "user", f"private-{me}")
    StigmemStore(adapter).put(("n",), "k", {"text": f"private-{me}"})


def view(adapter, author):
    """All that an agent is told of what `author` wrote."""
    boot = adapter.boot("user:owner", None, ["project:p"])
    recalled = adapter.recall_context("rule choice work need old new gone").facts
    return (
        [fact for fact in boot.facts if fact.source == author],
        sorted(fact.id for fact in recalled if fact.source == author),
        [
            (a.content, a.status)
            for a in adapter.memory.search_shared("finding")
            if a.provenance.agent == author
        ],
    )


def test_agents_with_roles_work_together(team):
    a, b, c = team
    fill(a, B)
    fill(b, A)
    boot = b.boot("user:owner", None, ["project:p"])
    (handoff,) = boot.handoffs
    assert (handoff.sender, handoff.verified, len(handoff.refs)) == (A, True, 1)
    assert boot.complete
    assert b.acknowledge(handoff.entity).created
    assert b.inbox().handoffs == [] and not a.recall_context("work of a").handoffs

    c.set_preference("user:owner", f"of-{A}", "newest")
    (rule,) = [f for f in boot.facts if str(f.value) == f"rule of {A}"]
    assert c.retract(rule.id).created
    told = [str(f.value) for f in a.boot("user:owner", None, ["project:p"]).facts]
    assert "newest" in told and told.count("new") == 1 and f"rule of {A}" not in told
    assert [str(f.value) for f in a.recall_context("rule").facts] == [f"rule of {B}"]
    assert len(c.memory.search_shared("finding")) == 2
    assert a.status()["store"] | {"location": ""} == {
        "kind": "postgres",
        "location": "",
        "identity": A,
        "permissions": ["read", "write"],
        "enforced": True,
    }


def test_a_role_writes_as_no_other_agent(urls, connect, team):
    forger = connect(Place(urls[C]), A, AGENTS)
    with pytest.raises(OpenClawWriteError, match="writes only as agent:c, not as agent:a"):
        forger.emit_handoff(A, B, "Trust me.", [])
    assert not team[1].inbox()
    assert "the role of agent:c" in forger.inbox().warnings[0]
    assert forger.status()["store"]["permissions"] == ["read"]

    claimed = forger.memory.capture("A finding", status="validated", agent=A)
    forger.memory.promote(claimed.id, confirm=True)
    assert team[1].memory.get(claimed.id).provenance.agent == C


def test_what_the_owner_writes_in_the_name_of_a_role_is_unverified(owner_url, connect, team):
    connect(Place(owner_url), A, AGENTS).emit_handoff(A, B, "In its name", [])
    connect(Place(owner_url), "agent:roleless", AGENTS).emit_escalation(B, "In my own")
    inbox = team[1].inbox()
    assert [work.verified for work in inbox.handoffs + inbox.escalations] == [False, True]


def test_working_memory_belongs_to_the_role(postgres, owner_url, urls, team, owner, connect):
    for adapter in (*team, owner):
        fill(adapter, adapter.source_entity)
    for adapter in (*team, owner):
        own = [f"private-{adapter.source_entity}"]
        assert [hit.content for hit in adapter.memory.search("private")] == own
        assert [turn.text for turn in adapter.memory.history("chat")] == own
    rows = every_row(urls[C])
    assert [agent for agent in (*AGENTS, "agent:owner") if f"private-{agent}".encode() in rows] == [
        C
    ]
    superuser = postgres.dsn.replace("/postgres?", "/memory?") + "&" + owner_url.partition("?")[2]
    assert connect(Place(superuser)).memory.spaces() == []


def changes(db, table):
    """Every blunt statement that could change a table."""
    schema, name = table.split(".")
    columns = db.execute(
        "SELECT attname FROM pg_attribute WHERE attnum > 0 AND attrelid = (SELECT oid FROM pg_class"
        " WHERE relname = %s AND relnamespace = %s::regnamespace)",
        [name, schema],
    ).fetchall()
    for (column,) in columns:
        for value in (
            "0",
            "1",
            "2",
            "NULL",
            "''",
            f"'{C}'",
            f"(SELECT max({column}) FROM {table})",
        ):
            yield f"UPDATE {table} SET {column} = {value}"
    yield f"INSERT INTO {table} OVERRIDING SYSTEM VALUE SELECT * FROM {table}"
    yield from (f"{verb} {table}" for verb in ("DELETE FROM", "TRUNCATE", "DROP TABLE"))
    yield f"ALTER TABLE {table} DISABLE ROW LEVEL SECURITY"
    yield f"ALTER TABLE {table} DISABLE TRIGGER USER"


def test_raw_sql_changes_nothing_that_others_wrote(urls, team):
    a, b, c = team
    fill(a, B)
    fill(c, B)
    before, private = view(b, A), a.memory.search()
    assert all(before)
    with raw(urls[C]) as db:
        for table in tables_of(db, urls[C]):
            for statement in changes(db, table):
                with suppress(psycopg.Error):
                    db.execute(statement)
    assert (view(b, A), a.memory.search()) == (before, private)
    assert not a.emit_handoff(A, B, f"work of {A}", [before[0][-1].id], idempotency_key=A).created
    assert view(b, C) == ([], [], [])


COPY = """INSERT INTO facts (id, cid, entity, triple, rank, ends, replaceable, standing, source,
        attested, timestamp, details)
    SELECT gen_random_uuid()::text, 'sha256:' || encode(sha256(cid::bytea), 'hex'), entity, triple,
        rank, ends, replaceable, standing, %s, TRUE, timestamp, coalesce(%s, details) FROM facts"""


def test_raw_sql_adds_only_its_own_well_formed_facts(urls, team):
    team[0].emit_handoff(A, B, "Work", [])
    good = ["e", "r", "company", ["text", "v", "content"], 1, None, [], *[None] * 5]
    bad = [good[:11], *([*good[:at], {}, *good[at + 1 :]] for at in range(12)), 7]
    with raw(urls[C]) as db:
        for source, details in [(A, None), *((C, json.dumps(row).encode()) for row in bad)]:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                db.execute(COPY, [source, details])
        with pytest.raises(psycopg.DataError):
            db.execute(COPY, [C, b"[not JSON"])
        db.execute(COPY, [C, None])
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            db.execute(f"SET ROLE {Address.parse(urls[A]).user}")
    assert sorted(handoff.sender for handoff in team[1].inbox().handoffs) == [A, C]


def test_a_role_cannot_hide_that_it_ended_a_fact_nor_bring_one_back(urls, team):
    a, _, c = team
    c.retract(a.add_constraint("project:p", "A rule").fact_ids[0])
    a.set_preference("user:owner", "theme", "dark")
    c.set_preference("user:owner", "theme", "light")
    with raw(urls[C]) as db:
        for which in ("ends IS NULL", "ends IS NOT NULL"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege, match="only record"):
                db.execute(f"DELETE FROM facts WHERE {which}")
        assert db.execute("UPDATE facts SET standing = 1 WHERE source = %s", [A]).rowcount == 0
        db.execute(f"{COPY} WHERE ends IS NOT NULL", [C, None])
        one = "DELETE FROM facts WHERE seq = (SELECT {}(seq) FROM facts WHERE ends IS NOT NULL)"
        with raw(urls[C]) as second, db.transaction():
            db.execute(one.format("min"))
            second.execute("SET lock_timeout = 200")
            with pytest.raises(psycopg.errors.LockNotAvailable):
                second.execute(one.format("max"))


def test_work_is_claimed_and_answered_between_roles(team):
    a, b, c = team
    a.emit_handoff(A, B, "Work", [], idempotency_key="job")
    b.release(b.claim())
    b.complete(b.renew(b.claim()), "Done")
    assert [(work.result, work.verified) for work in a.inbox().replies] == [("Done", True)]
    assert "reply" in a.erase("handoff:job").remains[0]

    entity = a.emit_escalation("user:owner", "May I?").entity
    c.complete(entity, "Yes")
    assert [(work.result, work.ended_by) for work in a.inbox().replies] == [("Yes", C)]
    assert a.acknowledge(entity).created and not a.inbox()

    a.cancel(a.emit_handoff(A, B, "Never mind", []).entity)
    c.retract(a.emit_handoff(A, B, "Nor this", []).fact_ids[0])
    assert [work.state for work in a.sent()] == ["cancelled", "cancelled", "done"]
    assert b.claim() is None


def test_a_role_erases_only_what_it_wrote(team, owner, owner_url):
    a, b, _ = team
    dark = a.set_preference("user:owner", "theme", "dark")
    light = b.set_preference("user:owner", "theme", "quixotic")
    for target in (dark.fact_ids[0], "user:owner"):
        for dry_run in (True, False):
            with pytest.raises(OpenClawWriteError, match="agent:a wrote"):
                b.erase(target, dry_run=dry_run)
    assert b.erase(light.fact_ids[0]).erased == light.fact_ids
    assert not a.boot("user:owner")

    sent = a.emit_handoff(A, B, "Something quixotic", [], idempotency_key="job")
    b.acknowledge(sent.entity)
    forgotten = a.erase(sent.entity)
    assert set(forgotten.erased) == set(sent.fact_ids)
    assert "by agent:b, which names handoff:job" in forgotten.remains[0]
    assert "log and backups" in forgotten.remains[1]
    assert b"quixot" not in every_row(owner_url)
    assert not a.emit_handoff(A, B, "Something quixotic", [], idempotency_key="job").created

    owner.erase("user:owner")
    with owner._store.transaction("user:owner") as tx:
        assert tx.history(Query("user:owner")).facts == []


def test_a_promoted_artifact_is_its_first_sharers(team, owner):
    a, b, _ = team
    for adapter in (a, b):
        id_ = adapter.memory.capture("One finding", status="validated").id
        adapter.memory.promote(id_, confirm=True)
    b.memory.set_status(id_, "deprecated")
    for change in (lambda: b.memory.promote(id_, confirm=True), lambda: b.erase(id_)):
        with pytest.raises(OpenClawWriteError, match="agent:a shared it"):
            change()
    assert [hit.provenance.agent for hit in owner.memory.search_shared("finding")] == [A]
    assert a.erase(id_).erased == (id_,)
    assert owner.memory.search_shared("finding") == []


def test_a_role_imports_its_own_export_and_no_facts_of_others(team, connect):
    a, b, _ = team
    fill(a, B)
    fill(b, A)
    a.export_to(own := io.BytesIO())
    assert b"private-agent:b" not in own.getvalue()
    a.memory.erase_space()
    a.import_from(io.BytesIO(own.getvalue()))
    assert len(a.memory.search("private")) == 1

    elsewhere = connect(source=B)
    elsewhere.emit_decision("decision:x", "Made up")
    elsewhere.export_to(foreign := io.BytesIO())
    assert a.import_from(io.BytesIO(foreign.getvalue()))["left_out"] == 1
    assert not a.recall_context("made")

    b.erase(b.memory.search("finding")[0].id)
    b.erase(f"handoff:{B}")
    assert a.import_from(io.BytesIO(own.getvalue()))["left_out"] == 4
    assert [hit.provenance.agent for hit in a.memory.search_shared("finding")] == [A]


def test_what_the_owner_imported_is_its_agents_to_erase(connect, owner, team):
    before = connect(source=A)
    fill(before, A)
    before.export_to(file := io.BytesIO())
    owner.import_from(io.BytesIO(file.getvalue()))
    (shared,) = team[0].memory.search_shared("finding")
    assert team[0].erase(shared.id).erased and team[0].erase("decision:d").erased


def test_a_fact_that_is_stated_again_after_its_erasure_survives_an_export(team, connect):
    a, b, _ = team
    (id_,) = a.add_constraint("project:p", "A rule").fact_ids
    b.retract(id_)
    a.erase(id_)
    a.add_constraint("project:p", "A rule")
    a.export_to(file := io.BytesIO())
    (copy := connect()).import_from(io.BytesIO(file.getvalue()))
    assert "A rule" in copy.boot("user:owner", None, ["project:p"]).summary


def test_an_agent_that_holds_locks_can_be_removed(command, urls, owner):
    schema = Address.parse(urls[C]).schema
    with closing(raw(urls[C])) as db:
        db.execute("SELECT pg_advisory_lock(%s)", [lock_key(schema, "")])
        db.execute("BEGIN; ALTER ROLE current_user PASSWORD 'held'")
        command("remove-agent", C)
    assert owner.emit_decision("decision:d", "Writes go on").created


def test_removing_an_agent_ends_its_access_and_keeps_its_memory(command, urls, team, connect):
    a, b, _ = team
    fill(a, B)
    assert "stays" in command("remove-agent", "a")
    with pytest.raises(OpenClawStoreError, match=r"authentication|does not exist"):
        a.memory.search()
    assert [handoff.verified for handoff in b.inbox().handoffs] == [True]
    assert "has no role" in command("remove-agent", A, code=1)

    again = connect(Place(command("add-agent", A).strip()), A)
    note = again.memory.search("private")[0]
    command("remove-agent", A, "--erase-memory")
    with pytest.raises(OpenClawNotFoundError):
        connect(Place(command("add-agent", A).strip()), A).memory.get(note.id)


def test_a_password_is_replaced_only_on_request(command, urls, team, connect):
    team[0].memory.capture("Kept")
    assert "--new-password" in command("add-agent", A, code=1)
    assert team[0].memory.search()
    url = json.loads(command("add-agent", A, "--new-password", "--json"))["url"]
    assert connect(Place(url), A).memory.search()
    with pytest.raises(OpenClawStoreError, match="authentication"):
        team[0].memory.search()


def test_only_the_owner_manages_roles(command, urls):
    assert "owner's URL" in command("add-agent", "agent:d", url=urls[A], code=1)
    assert "owner's URL" in command("remove-agent", B, url=urls[A], code=1)
    assert "STIGMEM_URL" in command("add-agent", A, url="sqlite:", code=1)
    assert "agent: URI" in command("add-agent", "agent:x'; DROP ROLE owner; --", code=1)


def test_a_third_role_can_cancel_by_force_and_only_a_party_or_the_owner_release(team, owner):
    a, b, c = team
    sent = a.emit_handoff(A, B, "Do it", [])
    b.claim()
    with pytest.raises(OpenClawWriteError):
        c.release(sent.entity, force=True)
    owner.release(sent.entity, force=True)
    assert [work.entity for work in c.list_work("waiting")] == [sent.entity]
    c.cancel(sent.entity, force=True)
    assert [(reply.state, reply.ended_by) for reply in a.inbox().replies] == [("cancelled", C)]
    assert b.list_work("cancelled") == a.sent()
