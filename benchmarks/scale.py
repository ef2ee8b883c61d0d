"""How the embedded store's costs grow with what it holds, and redaction's with its input."""

import json
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from stigmem_openclaw import OpenClawStigmemAdapter, redact
from stigmem_openclaw.facts.model import Draft, Value

from .texts import prose
from .timing import interleaved

Adapter = OpenClawStigmemAdapter

CALLS: dict[str, Callable[[Adapter, int], object]] = {
    "boot": lambda a, n: a.boot("user:owner", None, ["project:shop"]),
    "decision": lambda a, n: a.emit_decision(f"decision:new{n}", prose(100, n)),
    "handoff with a key": lambda a, n: a.emit_handoff(
        "agent:a", "agent:b", prose(100, n), [], idempotency_key=f"k{n}"
    ),
    "preference": lambda a, n: a.set_preference("user:other", f"setting{n}", n),
    "recall": lambda a, n: a.recall_context(prose(50, n), limit=10),
}


def run(sizes: tuple[int, ...] = (10_000, 100_000, 1_000_000)) -> dict[str, Any]:
    """Times are milliseconds, by the number of unrelated facts."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        stores = {str(n): stack.enter_context(_filled(Path(scratch), n)) for n in sizes}
        report: dict[str, Any] = {
            name: interleaved({size: partial(call, a) for size, a in stores.items()}, 200)
            for name, call in CALLS.items()
        }
        report["export"] = {size: _export(adapter) for size, adapter in stores.items()}
    texts = {f"{size:,} bytes": prose(size, 0) for size in (10_000, 100_000, 1_000_000)}
    calls = {name: lambda _, text=text: redact(text) for name, text in texts.items()}
    return report | {"redaction": interleaved(calls, 5)}


def _filled(folder: Path, size: int) -> Adapter:
    adapter = Adapter.local(
        folder / f"{size}.db",
        source_entity="agent:a",
        allowed_handoff_targets=["agent:b"],
        dkg=False,
    )
    adapter.add_constraint("project:shop", prose(80, 0))
    for number in range(20):
        adapter.set_preference("user:owner", f"setting{number}", "on")
        refs = adapter.emit_decision(f"decision:{number}", prose(100, number)).fact_ids
        adapter.emit_handoff("agent:a", "agent:a", prose(100, number), refs, "Go on.")
    for start in range(0, size, 10_000):
        with adapter._store.transaction("") as tx:
            tx.append(_unrelated(n) for n in range(start, start + 10_000))
    return adapter


def _unrelated(number: int) -> Draft:
    """A third each of decisions, other users' preferences, and handoffs for other agents."""
    entity, relation, value = (
        ("decision", "roadmap:decision", Value("text", prose(80, number))),
        ("user", "preference:theme", Value("string", "dark")),
        ("handoff", "intent:handoff_to", Value("ref", f"agent:other{number % 100}")),
    )[number % 3]
    return Draft(entity=f"{entity}:x{number}", relation=relation, value=value, source="agent:x")


def _export(adapter: Adapter) -> int:
    start = time.perf_counter()
    with Path(os.devnull).open("wb") as file:
        adapter.export_to(file)
    return round((time.perf_counter() - start) * 1e3)


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
