"""The JavaScript shim under real node, and the life of its worker."""

import json
import os
import signal
import socket
import subprocess

import pytest

from benchmarks import openclaw_shim
from benchmarks.openclaw_shim import Shim
from stigmem_openclaw.hosts.openclaw.package import UNAVAILABLE
from tests.support.openclaw import wait_for

# These need Node, which only the full run installs.
pytestmark = pytest.mark.openclaw


def processes():
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
    rows = (line.split() for line in listing.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


def workers(shim):
    return [pid for pid, parent in processes().items() if parent == shim.process.pid]


def wait_until_gone(pid):
    wait_for(lambda: pid not in processes(), "the worker to end")


def edit_launch(shim, edit):
    path = shim.plugin / "launch.json"
    launch = json.loads(path.read_text())
    edit(launch)
    path.write_text(json.dumps(launch))


@pytest.fixture
def shim(tmp_path):
    with Shim(tmp_path) as loaded:
        yield loaded


def test_text_of_any_kind_and_size_crosses_the_pipe(shim):
    text = "Zürich 東京 \u2028 😀 line.\n" * 10_000 + "End."
    assert shim.tool("deposit_artifact_to_working_memory", content=text)["success"]
    assert shim.tool("set_preference", name="city", value="東京 😀")["success"]
    assert "東京 😀" in shim.prompt()
    shim.answer("Half an emoji, \ud83d, in an answer that is long enough to keep. " * 3)
    assert shim.step("warnings") == []


def test_copies_share_one_lazy_worker_until_the_last_is_disposed(shim):
    assert workers(shim) == []
    shim.prompt()
    [worker] = workers(shim)
    shim.step("load")
    shim.step("dispose")
    shim.prompt()
    assert workers(shim) == [worker]
    shim.step("dispose")
    wait_until_gone(worker)


def test_a_late_call_to_a_disposed_plugin_leaves_no_worker(shim):
    shim.step("dispose")
    assert UNAVAILABLE not in shim.prompt()
    wait_for(lambda: not workers(shim), "the worker to end")


def test_a_dead_worker_is_replaced_without_losing_a_turn(shim):
    shim.tool("set_preference", name="colour", value="teal")
    for _ in range(3):
        os.kill(*workers(shim), signal.SIGKILL)
        assert "teal" in shim.prompt()


@pytest.mark.parametrize("killed", [False, True])
def test_the_worker_does_not_outlive_the_host(tmp_path, killed):
    with Shim(tmp_path) as shim:
        shim.prompt()
        [worker] = workers(shim)
        if killed:
            shim.process.kill()
    wait_until_gone(worker)


def test_a_worker_stuck_on_a_node_is_given_up_and_ends(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        shim = Shim(tmp_path, {"stigmemUrl": url, "stigmemApiKey": "unused"})
        edit_launch(shim, lambda launch: launch["hooks"]["before_prompt_build"].update(seconds=0.5))
        with shim:
            assert UNAVAILABLE in shim.prompt()
            assert "no answer" in shim.step("warnings")[0]
            wait_for(lambda: not workers(shim), "the worker to end")


def test_an_unreadable_store_is_reported_and_recovered_from(shim):
    shim.database.write_text("This is not a database. " * 100)
    assert UNAVAILABLE in shim.prompt()
    assert "cannot use the database" in shim.step("warnings")[0]
    assert shim.tool("search_working_memory")["success"] is False
    shim.database.unlink()
    assert UNAVAILABLE not in shim.prompt()


def test_a_missing_python_fails_every_call_safely(tmp_path):
    shim = Shim(tmp_path)
    edit_launch(shim, lambda launch: launch.update(command=[str(tmp_path / "gone")]))
    with shim:
        assert UNAVAILABLE in shim.prompt()
        shim.answer("Lost.")
        result = shim.tool("boot")
        assert result["success"] is False and "cannot start" in result["message"]
        assert shim.step("hook", "before_tool_call", {"toolName": "memory_search"}, {})["block"]
        assert shim.step("hook", "before_tool_call", {"toolName": "read"}, {}) is None


def test_the_benchmark_runs():
    assert openclaw_shim.run(turns=3)["turn_ms"] > 0
