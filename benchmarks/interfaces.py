"""Every feature through every interface, on a small and a large embedded store and on PostgreSQL.

The command line and the hooks are timed as whole processes, beside a process that only imports
stigmem-openclaw 0.9.0a12. Times are median milliseconds.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from anyio.from_thread import start_blocking_portal
from langchain_core.messages import HumanMessage
from mcp import Client, StdioServerParameters

from stigmem_openclaw import AsyncOpenClawStigmemAdapter, OpenClawStigmemAdapter
from stigmem_openclaw.langchain import StigmemRetriever, StigmemStore, make_tools
from stigmem_openclaw.langchain.history import StigmemChatMessageHistory
from tests.support.postgres import Postgres

from .features import FEATURES, ME, Case
from .openclaw_shim import Shim
from .places import file_url, opened, settings
from .texts import prose
from .timing import interleaved, old_package_python

# Items of each kind in the store, and characters in each text that is written.
SIZES = {"small": (100, 200), "large": (20_000, 50_000)}
PROGRAM = Path(sys.executable).with_name("stigmem-openclaw")

Way = Callable[[Case], object]


def run(rounds: int = 9) -> dict[str, Any]:
    report = {name: _measure(*size, rounds) for name, size in SIZES.items()}
    with Postgres(durable=True) as server:
        return report | {"small, on PostgreSQL": _measure(*SIZES["small"], rounds, server.url)}


def _measure(items: int, length: int, rounds: int, postgres: str = "") -> dict[str, Any]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = postgres or file_url(folder)
        adapter = stack.enter_context(opened(url))
        _fill(adapter, items)
        env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        env["STIGMEM_OPENCLAW_DB"] = postgres or str(adapter.database_path)
        env |= {"STIGMEM_URL": postgres} if postgres else {}
        ways = stack.enter_context(_ways(adapter, url, env, folder))
        texts = (prose(length, seed) for seed in count(10**6))
        report = {}
        for name, prepare in FEATURES.items():
            calls = {}
            for way, call in ways.items():
                cases = [prepare(adapter, next(texts)) for _ in range(rounds + 1)]
                calls[way] = lambda number, call=call, cases=cases: call(cases[number])
            report[name] = interleaved(calls, rounds)
            _tidy(adapter)
        fresh = [next(texts) for _ in range(rounds + 1)]
        return {
            "features": report,
            "hooks": interleaved(_hooks(env, folder, fresh), rounds),
            "langchain": interleaved(_langchain(adapter, fresh), rounds),
        }


def _fill(adapter: OpenClawStigmemAdapter, items: int) -> None:
    for number in range(items):
        refs = adapter.emit_decision(f"decision:{number}", prose(150, number)).fact_ids
        adapter.memory.capture(prose(300, number), conversation=f"c{number // 20}")
        adapter.memory.add_turn(f"c{number // 20}", "user", prose(120, number))
        if number < 20:
            adapter.set_preference("user:owner", f"setting{number}", "on")
            adapter.emit_handoff(ME, ME, prose(150, number), refs)


def _tidy(adapter: OpenClawStigmemAdapter) -> None:
    """Leave in the inbox only the handoffs that it was filled with."""
    while True:
        inbox = adapter.inbox()
        if not (extra := [*inbox.handoffs[:-20], *inbox.escalations, *inbox.replies]):
            return
        for item in extra:
            adapter.acknowledge(item.entity)


@contextmanager
def _ways(
    adapter: OpenClawStigmemAdapter, url: str, env: dict[str, str], folder: Path
) -> Iterator[dict[str, Way]]:
    twin = AsyncOpenClawStigmemAdapter(**settings(url))
    tools = {tool.name: tool for tool in make_tools(adapter, allow_sharing=True)}
    server = StdioServerParameters(command=str(PROGRAM), args=["mcp"], env=env)
    plugin = {"database": env["STIGMEM_OPENCLAW_DB"], "stigmemUrl": env.get("STIGMEM_URL")}
    old = [old_package_python(), "-I", "-c", "import stigmem_openclaw"]
    with (
        asyncio.Runner() as loop,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
        Shim(folder, plugin) as shim,
    ):

        def over_mcp(case: Case) -> None:
            result = portal.call(client.call_tool, case.tool, case.arguments)
            _succeeded(json.loads(result.content[0].text))

        yield {
            "library": lambda case: case.call(adapter),
            "async": lambda case: loop.run(case.call(twin)),
            "LangChain tool": lambda c: _succeeded(json.loads(tools[c.tool].invoke(c.arguments))),
            "MCP": over_mcp,
            "OpenClaw": lambda case: _succeeded(shim.tool(case.tool, **case.arguments)),
            "command": lambda case: _process([PROGRAM, *case.command], env),
            "peer's import": lambda _: _process(old, env),
        }
        loop.run(twin.close())


def _hooks(env: dict[str, str], folder: Path, texts: list[str]) -> dict[str, Any]:
    def hook(name: str, number: int) -> None:
        event = {"hook_event_name": name, "session_id": f"s{number}", "cwd": str(folder)}
        said = {"last_assistant_message": texts[number], "prompt": texts[number][:200]}
        payload = json.dumps(event | said)
        command = [sys.executable, "-E", "-P", "-m", "stigmem_openclaw.hosts.claude_code"]
        _process(command, env, payload.encode())

    def importing(python: str, _: int) -> None:
        _process([python, "-I", "-c", "from stigmem_openclaw import OpenClawStigmemAdapter"], env)

    return {
        "SessionStart": partial(hook, "SessionStart"),
        "UserPromptSubmit": partial(hook, "UserPromptSubmit"),
        "Stop": partial(hook, "Stop"),
        "our import": partial(importing, sys.executable),
        "peer's import": partial(importing, old_package_python()),
        "bare Python": lambda _: _process([sys.executable, "-I", "-c", ""], env),
    }


def _langchain(adapter: OpenClawStigmemAdapter, texts: list[str]) -> dict[str, Any]:
    retriever, store = StigmemRetriever(adapter=adapter), StigmemStore(adapter)
    history = StigmemChatMessageHistory(adapter, "benchmark")
    return {
        "retriever": lambda n: retriever.invoke(texts[n][:60]),
        "store put": lambda n: store.put(("users",), str(n), {"text": texts[n]}),
        "store search": lambda n: store.search(("users",), query=texts[n][:60]),
        "history add": lambda n: history.add_message(HumanMessage(texts[n])),
        "history read": lambda _: history.messages,
    }


def _process(command: list[Any], env: dict[str, str], stdin: bytes = b"") -> None:
    subprocess.run(command, env=env, input=stdin, stdout=subprocess.DEVNULL, check=True)


def _succeeded(result: dict[str, Any]) -> None:
    if not result["success"]:
        raise RuntimeError(result["message"])


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
