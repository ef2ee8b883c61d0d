"""How each store's costs grow with what it holds, and redaction's with its input."""

import json
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from stigmem_openclaw import OpenClawStigmemAdapter, redact
from stigmem_openclaw.facts.model import Draft, Value
from stigmem_openclaw.storage.postgres.pipeline import Pipeline
from stigmem_openclaw.stores.sql_transaction import SqlFactTransaction
from tests.support.postgres import Postgres

from .places import file_url, fill, opened, settle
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
    with tempfile.TemporaryDirectory() as scratch:
        embedded = _measure({size: file_url(scratch, size) for size in sizes})
    with Postgres(durable=True) as server:
        postgres = _measure({size: server.new_url() for size in sizes})
        postgres["round trips"] = _round_trips(server.new_url())
    texts = {f"{size:,} bytes": prose(size, 0) for size in (10_000, 100_000, 1_000_000)}
    calls = {name: lambda _, text=text: redact(text) for name, text in texts.items()}
    return {"embedded": embedded, "postgres": postgres, "redaction": interleaved(calls, 5)}


def _measure(urls: dict[int, str]) -> dict[str, Any]:
    fill({url: size for size, url in urls.items()}, _add_unrelated)
    with ExitStack() as stack:
        stores = {str(size): stack.enter_context(_in_use(url)) for size, url in urls.items()}
        settle(urls[max(urls)])
        report: dict[str, Any] = {
            name: interleaved({size: partial(call, a) for size, a in stores.items()}, 200)
            for name, call in CALLS.items()
        }
        return report | {"export": {size: _export(adapter) for size, adapter in stores.items()}}


def _round_trips(url: str) -> dict[str, int]:
    """Count how often each call waits for the server, on a connection that is open."""
    counts = {}
    with _in_use(url) as adapter:
        for name, call in CALLS.items():
            with patch.object(
                Pipeline, "exchange", autospec=True, side_effect=Pipeline.exchange
            ) as sent:
                call(adapter, 0)
            counts[name] = sent.call_count
    return counts


def _add_unrelated(tx: SqlFactTransaction, numbers: range) -> None:
    tx.append(map(_unrelated, numbers))


def _in_use(url: str) -> Adapter:
    """Open a store, and give it a constraint, 20 preferences and 20 handoffs to boot with."""
    adapter = opened(url, source_entity="agent:a", allowed_handoff_targets=["agent:b"])
    adapter.add_constraint("project:shop", prose(80, 0))
    for number in range(20):
        adapter.set_preference("user:owner", f"setting{number}", "on")
        refs = adapter.emit_decision(f"decision:{number}", prose(100, number)).fact_ids
        adapter.emit_handoff("agent:a", "agent:a", prose(100, number), refs, "Go on.")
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
