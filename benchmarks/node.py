"""This package beside stigmem-openclaw 0.9.0a12, on one authenticated node.

Each runs in a process of its own. The node's sanitizer is off, since the peer crashes with it on.
This package also runs on the embedded store, and on PostgreSQL with synced commits.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from typing import Any

from stigmem_openclaw import OpenClawStigmemAdapter
from tests.support.node import Node
from tests.support.postgres import Postgres

from .places import file_url
from .timing import Worker, interleaved, old_package_python, worker

PROJECTS = ["project:shop", "project:site", "project:billing"]
BOOT = {"user_entity": "user:owner", "project_entities": PROJECTS}
UNMETERED = {"rate_limit_write_per_hour": 10**6, "rate_limit_read_per_hour": 10**6}


def run(rounds: int = 9) -> dict[str, Any]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        Node(scratch, sanitizer_mode="off", **UNMETERED) as node,
        Postgres(durable=True) as server,
        worker(old_package_python(), "adapter_peer.py") as old,
        worker(sys.executable, "adapter_peer.py") as new,
    ):
        urls = {"node": node.url, "embedded": file_url(scratch), "postgres": server.new_url()}
        places = {"peer": (old, node.url)} | {name: (new, url) for name, url in urls.items()}

        def compare(agent: str, method: str, arguments: Callable[[str, str], Any]) -> Any:
            def call(send: Worker, url: str, name: str) -> Callable[[int], object]:
                return lambda n: send(url, node.key, agent, method, arguments(url, f"{name}-{n}"))

            ms = interleaved({name: call(*place, name) for name, place in places.items()}, rounds)
            ratios = {f"{name}_ratio": round(ms["peer"] / ms[name], 1) for name in list(ms)[1:]}
            return ms | ratios

        refs = {url: _seed(url, node.key) for url in urls.values()}
        if old(node.url, node.key, "agent:busy", "boot", BOOT) < 60:
            raise RuntimeError("the peer does not see the handoffs")

        def handoff(url: str, name: str) -> dict[str, Any]:
            # The peer cannot write after reading in the same session unless it cites a ref.
            route = {"from_entity": "agent:a", "to_entity": "agent:elsewhere"}
            return route | {"summary": name, "fact_refs": refs[url][:5], "continuation": "Go on."}

        def fresh(**arguments: Any) -> Callable[[str, str], Any]:
            return lambda _, name: arguments | {"session_id": f"{name}-{len(arguments)}"}

        return {
            "boot, 20 handoffs": compare("agent:busy", "boot", lambda *_: BOOT),
            "boot, empty inbox": compare("agent:idle", "boot", lambda *_: BOOT),
            "boot, empty inbox, no project": compare(
                "agent:idle", "boot", lambda *_: {"user_entity": "user:owner"}
            ),
            "recall": compare("agent:idle", "recall_context", lambda *_: {"query": "queue"}),
            "handoff, 5 refs": compare("agent:a", "emit_handoff", handoff),
            "handoff, 5 refs, key": compare(
                "agent:a", "emit_handoff", lambda u, n: handoff(u, n) | {"idempotency_key": n}
            ),
            "escalation": compare(
                "agent:a", "emit_escalation", fresh(to_entity="agent:elsewhere", goal="Help.")
            ),
            "decision": compare(
                "agent:a",
                "emit_decision",
                lambda _, name: {"entity": f"decision:{name}", "summary": name, "session_id": name},
            ),
        }


def _seed(url: str, key: str) -> list[str]:
    """Five preferences, a constraint on each project, and 20 handoffs that each cite a decision."""
    refs = []
    with OpenClawStigmemAdapter(url, key, "agent:a", ["agent:busy"], dkg=False) as adapter:
        for number in range(5):
            adapter.set_preference("user:owner", f"setting{number}", "on")
        for project in PROJECTS:
            adapter.add_constraint(project, "Card numbers never reach our servers.")
        for number in range(20):
            text = f"Move queue {number} to its own database."
            refs += adapter.emit_decision(f"decision:{number}", text).fact_ids
            adapter.emit_handoff("agent:a", "agent:busy", "It is planned.", refs[-1:], "Do it.")
    return refs


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
