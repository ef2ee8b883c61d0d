"""Fifty agents hand work to each other at once: through a node, and directly on its PostgreSQL.

The agents are threads of one process, and commits are synced.
"""

import json
import tempfile
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from statistics import median
from typing import Any

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.databases import open_postgres
from stigmem_openclaw.storage.postgres.agents import add_agent
from tests.support.node import Node
from tests.support.postgres import Postgres

# With its quota on, the node on PostgreSQL fails every request that has a key.
NO_QUOTA = {
    "rate_limit_write_per_hour": 0,
    "rate_limit_read_per_hour": 0,
    "rate_limit_disabled_ack": 1,
}
TIMEOUT = 300


def run(agents: int = 50, through_node: int = 2, directly: int = 40) -> dict[str, Any]:
    """Each agent sends `through_node` keyed handoffs in one run, and `directly` in the others.

    On the node the agents share one key, because it checks every stored key on every request.
    """
    names = [f"agent:n{number}" for number in range(agents)]
    with Postgres(durable=True) as server, tempfile.TemporaryDirectory() as folder:
        with Node(folder, **server.node_settings, **NO_QUOTA) as node:
            on_node = _exchange(dict.fromkeys(names, node.url), through_node, node.key)
        direct = {
            "one owner's URL": _exchange(dict.fromkeys(names, server.new_url()), directly),
            "a role each": _exchange(_roles(server.new_url(), names), directly),
        }
    for report in direct.values():
        report["ratio"] = round(report["handoffs a second"] / on_node["handoffs a second"], 1)
    return {"node": on_node, **direct}


def _roles(url: str, names: list[str]) -> dict[str, str]:
    with closing(open_postgres(url, TIMEOUT, is_private=False)) as database:
        return {name: add_agent(database, name) for name in names}


def _exchange(
    urls: Mapping[str, str], handoffs_each: int, api_key: str | None = None
) -> dict[str, Any]:
    """`urls` has each agent's. All have booted once before the clock starts."""
    names, agents = list(urls), len(urls)
    with ExitStack() as stack:
        team = [
            stack.enter_context(
                OpenClawStigmemAdapter(url, api_key, name, names, timeout=TIMEOUT, dkg=False)
            )
            for name, url in urls.items()
        ]
        for adapter in team:
            adapter.inbox()

        def send(number: int) -> list[tuple[str, str]]:
            sent = []
            for step in range(1, handoffs_each + 1):
                to, key = names[(number + 7 * step) % agents], f"work-{number}-{step}"
                team[number].emit_handoff(names[number], to, key, [], to, idempotency_key=key)
                sent.append((to, key))
            return sent

        def receive(adapter: OpenClawStigmemAdapter) -> tuple[list[tuple[str, str]], float]:
            start = time.perf_counter()
            handoffs = adapter.inbox().handoffs
            whole = [h for h in handoffs if h.continuation]
            return [(adapter.source_entity, h.summary) for h in whole], time.perf_counter() - start

        start = time.perf_counter()
        with ThreadPoolExecutor(agents) as pool:
            sent = {pair for pairs in pool.map(send, range(agents)) for pair in pairs}
        seconds = time.perf_counter() - start
        inboxes = [receive(adapter) for adapter in team]
    received = [pair for pairs, _ in inboxes for pair in pairs]
    return {
        "sent": len(sent),
        "delivered": len(sent.intersection(received)),
        "misdelivered or repeated": len(received) - len(sent.intersection(received)),
        "handoffs a second": round(len(sent) / seconds, 2),
        "boot_ms": round(median(taken for _, taken in inboxes) * 1e3, 1),
    }


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
