"""What the OpenClaw plugin adds to a turn: the real shim and worker under node, in a minimal host.

Run with `python -m benchmarks.openclaw_shim`. Times are taken inside node.
"""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from statistics import median, quantiles
from typing import Any, Self

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.hosts.openclaw import package

from .timing import ROOT

Fields = Mapping[str, Any]


def node_program() -> str:
    if found := shutil.which("node"):
        return found
    folder = subprocess.check_output([ROOT / "scripts/install-openclaw"], text=True).strip()
    return f"{folder}/node"


class Shim:
    """The plugin, loaded in `folder`, as the owner at the command line uses it.

    Its store is `folder/memory.db` unless `settings` name another; the user's STIGMEM_* and DKG_*
    variables are withheld. `ms` is how long the last step took.
    """

    def __init__(self, folder: Path, settings: Fields | None = None) -> None:
        self.plugin, self.database = folder / "plugin", folder / "memory.db"
        self.ms, self._runs = 0.0, 0
        self._session = {
            "sessionKey": "agent:main:main",
            "sessionId": "session",
            "workspaceDir": str(folder / "workspace"),
        }
        package.write(self.plugin, folder / "sessions.db")
        given = json.dumps({"database": str(self.database), **(settings or {})})
        host = Path(__file__).with_name("openclaw_host.mjs")
        self.process = subprocess.Popen(
            [node_program(), host, self.plugin / "index.js", given, "{}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            encoding="utf-8",
            env={k: v for k, v in os.environ.items() if not k.startswith(("STIGMEM_", "DKG_"))},
        )

    def __enter__(self) -> Self:
        self.step("load")
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def prompt(self) -> str:
        """Start a run, and return what is added to its system prompt."""
        self._runs += 1
        return str(self._hook("before_prompt_build", {})["appendSystemContext"])

    def answer(self, text: str) -> None:
        self._hook("llm_output", {"assistantTexts": [text]})

    def tool(self, name: str, /, **arguments: object) -> Any:
        return self.step("tool", name, arguments, {**self._session, "senderIsOwner": True})

    def step(self, *words: object) -> Any:
        print(json.dumps(words), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        self.ms = reply["ms"]
        return reply["result"]

    def _hook(self, name: str, event: Fields) -> Any:
        context = {**self._session, "runId": str(self._runs), "trigger": "user"}
        return self.step("hook", name, event, context)


def run(turns: int = 300) -> dict[str, Any]:
    """Each turn boots with 20 preferences and 3 handoffs; each answer is new and holds a note."""
    with tempfile.TemporaryDirectory() as scratch, Shim(Path(scratch)) as shim:
        _fill(shim.database)
        shim.prompt()
        cold = shim.ms
        timings = [_turn(shim, number) for number in range(turns + 20)][20:]
        if problems := shim.step("warnings"):
            raise RuntimeError(f"the plugin failed: {problems[0]}")
    medians = {name: round(median(t[name] for t in timings), 2) for name in timings[0]}
    slowest = quantiles((t["turn_ms"] for t in timings), n=20)[-1]
    return {"turns": turns, **medians, "turn_p95_ms": round(slowest, 2), "cold_ms": round(cold)}


def _fill(database: Path) -> None:
    with OpenClawStigmemAdapter.local(database, dkg=False) as adapter:
        me = adapter.source_entity
        for number in range(20):
            adapter.set_preference("user:owner", f"setting{number}", f"value {number}")
        for number in range(3):
            adapter.emit_handoff(me, me, f"Part {number} of the migration is next.", [])


def _turn(shim: Shim, number: int) -> dict[str, float]:
    shim.prompt()
    prompt = shim.ms
    found = shim.tool("search_working_memory", query=f"queue{number - 1}")
    if not found["success"]:
        raise RuntimeError(found["message"])
    tool = shim.ms
    shim.answer(
        f"The slow requests come from queue{number}, whose consumers wait on one lock while they "
        "write. Sharding it would help, but takes a week, and the load is seasonal. "
        f"We decided to move queue{number} to its own database. That keeps the change small, and "
        "it can be undone by pointing the consumers back at the old address."
    )
    hooks = {"before_prompt_build_ms": prompt, "llm_output_ms": shim.ms}
    return {**hooks, "tool_call_ms": tool, "turn_ms": prompt + shim.ms}


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
