"""The coding agents' hooks and core tools, and the commands that look around.

Hooks and commands are timed as whole processes. Times are median milliseconds.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.support.postgres import Postgres

from .interfaces import PROGRAM
from .meaning import default_model
from .places import file_url, opened, settle
from .texts import prose
from .timing import interleaved, old_package_python

SIZES = (100, 20_000)
_ROUNDS = 9
Env = dict[str, str]


def run() -> dict[str, Any]:
    with Postgres(durable=True) as server:
        return {
            f"{name}, {size}": _measure(size, url)
            for size in SIZES
            for name, url in (("embedded", ""), ("PostgreSQL", server.new_url()))
        }


def _measure(size: int, postgres: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch, default_model() as model:
        folder = Path(scratch).resolve()
        url = postgres or file_url(folder)
        with opened(url) as adapter:
            for number in range(size):
                if number % 10:
                    adapter.memory.space(str(folder)).capture(prose(120, number), type="chat")
                else:
                    adapter.emit_decision(f"decision:{number}", prose(120, number))
            adapter.catch_up()
        settle(url)
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "STIGMEM_URL": url}
        env |= {"STIGMEM_OPENCLAW_DB": postgres} if postgres else {}
        ways = {"words": env, "model": env | {"STIGMEM_OPENCLAW_MODEL_HOME": str(model)}}
        return {name: _processes(e, folder) | _tools(e, folder) for name, e in ways.items()}


def _processes(env: Env, folder: Path) -> dict[str, float]:
    def process(command: list[Any], _: int, typed: str = "") -> None:
        done = subprocess.run(
            command, env=env, cwd=folder, input=typed, text=True, capture_output=True, check=True
        )
        if "systemMessage" in done.stdout:
            raise RuntimeError(done.stdout)

    def hook(name: str, number: int) -> None:
        event = {"hook_event_name": name, "session_id": f"{time.time()}", "cwd": str(folder)}
        said = {"prompt": prose(100, -number - 1), "last_assistant_message": prose(600, number)}
        command = [sys.executable, "-E", "-P", "-m", "stigmem_openclaw.hosts.codex"]
        process(command, number, json.dumps(event | said))

    events = ("SessionStart", "UserPromptSubmit", "Stop", "SubagentStart")
    calls: dict[str, Callable[[int], object]] = {name: partial(hook, name) for name in events}
    for words in (
        "list",
        "list work",
        "show decision:0",
        "lineage decision:0",
        "search deploy",
        "status",
    ):
        calls[words] = partial(process, [PROGRAM, *words.split()])
    calls["peer's import"] = partial(
        process, [old_package_python(), "-I", "-c", "import stigmem_openclaw"]
    )
    return interleaved(calls, _ROUNDS)


def _tools(env: Env, folder: Path) -> dict[str, float]:
    args = ["mcp", "--project", "--tools", "core", "--host", "codex"]
    server = StdioServerParameters(command=str(PROGRAM), args=args, env=env, cwd=folder)
    start, claimed = time.perf_counter(), {}
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):
        started = {"server's start": round((time.perf_counter() - start) * 1e3)}

        def use(name: str, **arguments: object) -> dict[str, Any]:
            result = json.loads(portal.call(client.call_tool, name, arguments).content[0].text)
            if not result["success"]:
                raise RuntimeError(result["message"])
            return result

        calls = {
            "remember": lambda n: use("remember", text=prose(200, n + time.time_ns())),
            "recall": lambda n: use("recall", query=prose(60, -n - 100)),
            "hand_off": lambda n: use("hand_off", text=prose(200, n), refs=["decision:0"]),
            "claim": lambda _: claimed.update(use("claim")),
            "finish": lambda n: use("finish", id=claimed["id"], text=prose(200, n)),
        }
        return started | interleaved(calls, _ROUNDS)


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
