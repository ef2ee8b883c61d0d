import os
import secrets
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from attrs import evolve

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.dkg.vocabulary import INDEX_ASSET, WM
from stigmem_openclaw.errors import OpenClawConfigError
from stigmem_openclaw.memory.api import space_of
from stigmem_openclaw.memory.model import asset_digest

from .conftest import GRAPH, assets, current_only, legacy_only, settings_for

EMPTY = {"pending": 0, "set_aside": []}
OPEN = "import sys; from stigmem_openclaw import OpenClawStigmemAdapter as A\n"
OPEN += "memory = A.local(sys.argv[1]).memory\n"


def backlog(report):
    return {name: report[name] for name in EMPTY}


@pytest.fixture
def program(node, tmp_path):
    """Start a Python program on the first machine's database."""
    variables = {"DKG_DAEMON_URL": node.url, "DKG_AUTH_TOKEN": node.token}
    variables |= {"DKG_WM_CONTEXT_GRAPH": GRAPH, "DKG_TIMEOUT": "3600"}
    with ExitStack() as stack:

        def start(code):
            command = [sys.executable, "-c", OPEN + code, tmp_path / "first.db"]
            child = subprocess.Popen(command, env=os.environ | variables, stdin=subprocess.PIPE)
            stack.enter_context(child)
            stack.callback(child.kill)
            return child

        yield start


def test_each_item_gets_a_private_asset_in_the_background(node, memory):
    memory.capture("kiln notes")
    memory.add_turn("chat", "owner", "kiln talk")
    node.wait_until(lambda: len(assets(node)) == 2)
    assert not node.shared(GRAPH)
    assert not node.node.is_public(GRAPH)
    assert not any("/memory/" in request.path for request in node.requests)


@legacy_only
def test_nothing_is_lost_while_the_node_is_down(node, memory):
    node.down = True
    memory.capture("kiln notes")
    report = memory.flush()
    assert (report["sent"], report["pending"]) == (0, 1)
    assert report["error"]
    assert memory.node_status()["online"] is False
    node.heal()
    node.wait_until(lambda: node.holds("kiln notes"))
    assert backlog(memory.flush()) == EMPTY


@legacy_only
def test_a_program_ends_without_waiting_for_a_silent_node(node, machine, program):
    with node.hold("exists"):
        assert program("memory.capture('kiln notes')").wait(60) == 0
        assert not assets(node)
    machine().flush()
    assert node.holds("kiln notes")


@legacy_only
def test_a_kill_during_a_write_loses_and_repeats_nothing(node, machine, program):
    with node.hold("kiln notes") as arrived:
        child = program("memory.capture('kiln notes'); input()")
        assert arrived.wait(60)
        child.kill()
        child.wait()
    assert backlog(machine().flush()) == EMPTY
    assert len(assets(node)) == 1


@legacy_only
def test_processes_that_share_a_database_send_each_item_once(node, program):
    code = "[memory.add_turn('chat', 'owner', 'kiln') for _ in range(15)]\n"
    code += "assert not memory.flush()['error']"
    assert [child.wait() for child in [program(code) for _ in range(3)]] == [0, 0, 0]
    assert len(assets(node)) == sum("kiln" in request.text for request in node.requests) == 45


@legacy_only
def test_a_forked_child_has_a_courier_of_its_own(node, program):
    code = "import os\nmemory.flush()\nif os.fork(): os.wait(); sys.exit()\n"
    child = program(code + "memory.capture('kiln notes'); sys.stdin.read(); os._exit(0)")
    node.wait_until(lambda: node.holds("kiln notes"))
    child.stdin.close()
    assert child.wait() == 0


@pytest.mark.parametrize("fault", ["lost", 500, 503, 429])
def test_a_passing_fault_makes_no_duplicate(node, memory, fault):
    node.lose_reply("kiln") if fault == "lost" else node.fail("kiln", fault)
    memory.add_turn("chat", "owner", "kiln talk")
    assert backlog(memory.flush()) == EMPTY
    assert len(assets(node)) == 1


def test_a_refused_item_is_set_aside_without_its_text(node, memory, tmp_path):
    node.fail("poison", 400, {"error": "cannot take poison", "code": "BAD"}, times=99)
    refused = memory.capture("poison")
    memory.capture("kiln notes")
    aside = [{"id": refused.id, "error": "HTTP 400 BAD"}]
    assert backlog(memory.flush()) == {"pending": 0, "set_aside": aside}
    assert backlog(memory.node_status()) == {"pending": 0, "set_aside": aside}
    assert node.holds("kiln notes")
    node.heal()
    assert backlog(memory.flush()) == EMPTY
    assert node.holds("poison")


@current_only
def test_items_follow_a_corrected_graph_name(node, machine):
    node.fail('"wrong"', 400, {"code": "CONTEXT_GRAPH_ID_NOT_CANONICAL"}, times=99)
    mistaken = machine(context_graph="wrong")
    mistaken.capture("kiln notes")
    assert "NOT_CANONICAL" in mistaken.flush()["set_aside"][0]["error"]
    assert backlog(machine().flush()) == EMPTY
    assert len(assets(node)) == 1


@legacy_only
def test_an_id_is_never_pasted_into_the_nodes_syntax(node, machine, memory):
    item = machine("other", dkg=False).capture("kiln notes")
    with space_of(memory).writing() as records:
        records.merge(evolve(item, id="urn:a> <urn:b"))
    assert memory.flush()["set_aside"][0]["error"] == "BAD_ID"
    assert not node.saw("kiln")


def test_status_checks_the_token(node, machine):
    status = machine().node_status()
    assert (status["online"], status["token_ok"]) == (True, True)
    wrong = machine("other", token=secrets.token_hex())
    wrong.capture("kiln notes")
    assert "token" in wrong.flush()["error"]
    status = wrong.node_status()
    assert (status["online"], status["token_ok"], status["pending"]) == (True, False, 1)


def test_the_node_has_one_status_after_it_moves_down(node, memory):
    item = memory.capture("kiln notes", status="validated")
    memory.flush()
    memory.set_status(item.id, "draft")
    memory.flush()
    assert memory.sparql(f"SELECT ?status {{ ?s <{WM}status> ?status }}") == [{"status": "draft"}]


@legacy_only
def test_confidential_artifacts_and_secrets_never_leave(node, memory):
    key = "ghp_" + secrets.token_hex(18)
    memory.capture("private plan", sensitivity="confidential", conversation="chat")
    memory.synthesize("chat")
    memory.capture(f"the key is {key}")
    memory.flush()
    assert len(assets(node)) == 1
    assert not node.saw("private plan")
    assert not node.saw(key)


@legacy_only
def test_an_artifact_raised_while_its_batch_is_under_way_never_leaves(node, memory):
    with node.hold(f"{INDEX_ASSET}/write") as arrived:
        memory.capture("private plan")
        assert arrived.wait(60)
        memory.capture("private plan", sensitivity="confidential")
    assert backlog(memory.flush()) == EMPTY
    assert not node.saw("private plan")


def test_an_artifact_raised_without_the_node_is_discarded_later(node, machine, memory):
    memory.capture("private plan")
    memory.flush()
    machine(dkg=False).capture("private plan", sensitivity="confidential")
    memory.flush()
    assert not node.holds("private plan")


def test_forget_discards_the_working_copy(node, memory):
    item = memory.capture("kiln notes")
    memory.add_turn("chat", "owner", "kiln talk")
    memory.flush()
    assert memory.forget(item.id).remains == memory.forget_history("chat").remains == ()
    assert not node.holds("kiln")


@legacy_only
def test_forget_names_a_copy_that_is_out_of_reach(node, memory, tmp_path):
    sent = memory.capture("kiln notes")
    memory.flush()
    node.down = True
    unsent = memory.capture("kiln plans")
    assert memory.forget(unsent.id).remains == ()
    (remaining,) = memory.forget(sent.id).remains
    assert next(iter(assets(node))) in remaining
    assert b"kiln" not in subprocess.check_output(["cat", *tmp_path.glob("first.db*")])
    node.heal()
    assert memory.pull()["artifacts"] == 0
    memory.flush()
    assert not node.holds("kiln")
    assert not node.saw("kiln plans")


@legacy_only
def test_a_write_in_flight_does_not_outlive_forget(node, machine, memory):
    with ThreadPoolExecutor() as pool:
        with node.hold("kiln notes") as arrived:
            item = memory.capture("kiln notes")
            assert arrived.wait(60)
            assert machine(dkg=False).forget(item.id).remains
            flushing = pool.submit(machine().flush)
        assert backlog(flushing.result()) == EMPTY
    assert not node.holds("kiln notes")


@legacy_only
def test_without_pyoxigraph_items_wait_and_the_error_says_what_to_install(
    node, machine, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pyoxigraph", None)
        memory = machine()
        memory.capture("kiln notes")
        with pytest.raises(OpenClawConfigError, match=r"pip install '\.\[dkg\]'"):
            memory.flush()
        assert "pyoxigraph" in memory.node_status()["error"]
        assert memory.forget(memory.capture("kiln plans").id).remains == ()
    memory.flush()
    assert node.holds("kiln notes")


def test_flush_deposits_what_was_stored_while_dkg_was_off(node, machine):
    before = machine(dkg=False)
    before.capture("kiln notes")
    before.space("guest").add_turn("chat", "user", "kiln talk")
    before.capture("private plan", sensitivity="confidential")
    before.forget(before.capture("erased plan").id)
    memory = machine()
    assert backlog(memory.node_status()) == EMPTY
    assert backlog(memory.flush()) == EMPTY
    assert not node.saw(" plan")
    assert machine("fresh").pull() == {"artifacts": 1, "turns": 1, "known": 0, "warnings": []}
    assert machine(context_graph="other").flush() == {"sent": 0, **EMPTY, "error": None}
    assert not assets(node, "other")


@legacy_only
def test_a_kill_between_discard_and_write_loses_nothing(node, machine, program):
    code = "item = memory.capture('kiln notes'); memory.flush()\n"
    with node.hold("ready_to_share") as arrived:
        child = program(code + "memory.set_status(item.id, 'ready_to_share'); memory.flush()")
        assert arrived.wait(60)
        child.kill()
        child.wait()
        assert not assets(node)
        memory = machine()
        assert backlog(memory.flush()) == EMPTY
        query = f"SELECT ?status {{ ?s <{WM}status> ?status }}"
        assert memory.sparql(query) == [{"status": "ready_to_share"}]


def test_a_renamed_space_is_pulled_under_its_new_name_only(node, machine, memory):
    memory.space("old").capture("kiln notes")
    memory.flush()
    memory.space("old").rename_space("new")
    memory.flush()
    assert len(assets(node)) == 1
    other = machine("other")
    other.pull()
    assert other.spaces() == ["new"]


def test_an_erased_space_leaves_the_node_and_is_not_pulled_back(node, machine, memory):
    memory.space("doomed").capture("kiln notes")
    memory.flush()
    (remains,) = machine(dkg=False).space("doomed").erase_space().remains
    assert "until the outbox drains" in remains
    memory.pull()
    memory.flush()
    assert (assets(node), memory.spaces()) == ({}, [])


def test_a_rename_without_the_node_loses_track_of_no_copy_and_sends_nothing_new(
    node, machine, memory
):
    offline = machine(dkg=False)
    offline.space("old").capture("stored without a node")
    kept, doomed = (memory.space("old").capture(text) for text in ("kiln notes", "oven notes"))
    memory._space.mirror.settle("old", [kept.id, doomed.id])
    memory._space.mirror.close()
    offline.space("old").rename_space("new")
    assert offline.space("new").forget(doomed.id).remains
    again = machine()
    again._space.mirror._workers.get().delivery.drain()
    assert list(assets(node)) == [f"artifacts-{asset_digest('new', kept.id)}"]


def test_a_pulled_note_still_names_its_daily_note(machine, memory, tmp_path):
    memory.extract("I restarted the gateway on port 8080.", workspace=tmp_path)
    memory.flush()
    other = machine("other")
    other.pull()
    assert other.forget(other.search()[0].id).remains[0].startswith(f"daily note: {tmp_path}")


def test_erasing_the_teams_copy_does_not_need_the_node(node, machine, tmp_path):
    offline = machine(dkg=False)
    id_ = offline.promote(offline.capture("kiln notes", status="validated").id, confirm=True).id
    settings = settings_for(node, token="wrong")
    with OpenClawStigmemAdapter.local(tmp_path / "first.db", dkg=settings) as adapter:
        forgotten = adapter.erase(id_)
    assert (forgotten.erased, offline.get(id_).shared_as) == ((id_,), None)
    assert "did not answer" in forgotten.remains[0]
