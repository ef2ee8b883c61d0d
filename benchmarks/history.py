"""How the embedded store's costs follow its past, and how long an import keeps writers out."""

import io
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.langchain import StigmemStore

from .texts import prose
from .timing import interleaved

Adapter = OpenClawStigmemAdapter
Call = Callable[[int], object]

ME = "agent:openclaw"
ROUNDS = 50


def acknowledged_handoffs(adapter: Adapter, size: int) -> dict[str, Call]:
    question = "When do we deploy billing?"
    adapter.emit_decision("decision:release", "Deploy billing only on Tuesdays.")
    for number in range(size):
        sent = adapter.emit_handoff(ME, ME, f"Deploy of billing build {number} is done.", [])
        adapter.acknowledge(sent.entity)
    if "Tuesdays" not in adapter.recall_context(question).summary:
        raise RuntimeError("recall misses the decision")
    return {"recall": lambda _: adapter.recall_context(question), "boot": _boot(adapter)}


def preference_changes(adapter: Adapter, size: int) -> dict[str, Call]:
    def change(number: int) -> object:
        return adapter.set_preference("user:owner", "task", f"task {number}")

    for number in range(size):
        change(-number - 1)
    return {"change": change, "boot": _boot(adapter)}


def items_in_a_sibling_namespace(adapter: Adapter, size: int) -> dict[str, Call]:
    store = StigmemStore(adapter)
    for number in range(size + 5):
        store.put(("small" if number < 5 else "big",), str(number), {"text": prose(150, number)})
    return {
        "search of five items": lambda n: store.search(("small",), query=prose(150, n % 5)[:60]),
        "list namespaces": lambda _: store.list_namespaces(),
    }


def artifacts(adapter: Adapter, size: int) -> dict[str, Call]:
    ids = [adapter.memory.capture(prose(300, number)).id for number in range(size)]
    return {"forget": lambda n: adapter.memory.forget(ids[n * size // (ROUNDS + 1)])}


CASES = {
    acknowledged_handoffs: (200, 2_000, 20_000),
    preference_changes: (500, 5_000, 50_000),
    items_in_a_sibling_namespace: (1_000, 10_000, 100_000),
    artifacts: (1_000, 10_000, 100_000),
}


def run() -> dict[str, Any]:
    """Times are milliseconds, by the size of the past."""
    report: dict[str, Any] = {}
    for fill, sizes in CASES.items():
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            opened = partial(Adapter.local, dkg=False)
            stores = {n: stack.enter_context(opened(Path(folder, f"{n}.db"))) for n in sizes}
            calls = {str(size): fill(adapter, size) for size, adapter in stores.items()}
            report[fill.__name__.replace("_", " ")] = {
                name: interleaved({size: found[name] for size, found in calls.items()}, ROUNDS)
                for name in calls[str(sizes[0])]
            }
            if fill is artifacts:
                report["beside an import"] = _beside_an_import(stores[sizes[-1]], Path(folder))
    return report


def _boot(adapter: Adapter) -> Call:
    return lambda _: adapter.boot("user:owner")


def _beside_an_import(source: Adapter, folder: Path) -> dict[str, float]:
    """Write a hundred times a second while another process imports all that `source` holds."""
    source.export_to(export := io.BytesIO())
    (folder / "export.jsonl").write_bytes(export.getvalue())
    command = [sys.executable, "-m", "stigmem_openclaw", "import", str(folder / "export.jsonl")]
    waits, started = [], time.perf_counter()
    with Adapter.local(folder / "target.db", dkg=False) as writer:
        writer.inbox()
        env = {"STIGMEM_OPENCLAW_DB": str(writer.database_path)}
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as importer:
            while importer.poll() is None:
                start = time.perf_counter()
                writer.set_preference("user:owner", "task", len(waits))
                waits.append(time.perf_counter() - start)
                time.sleep(0.01)
    if importer.returncode:
        raise RuntimeError("the import failed")
    return {
        "import seconds": round(time.perf_counter() - started, 1),
        "writes": len(waits),
        "longest write": round(max(waits) * 1e3),
    }


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
