"""Fifty agents hand work to each other at once, through a node on PostgreSQL."""

import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median
from typing import Any

from stigmem_openclaw import OpenClawStigmemAdapter
from tests.support.node import Node
from tests.support.postgres import Postgres

# With its quota on, the node on PostgreSQL fails every request that has a key.
NO_QUOTA = {
    "rate_limit_write_per_hour": 0,
    "rate_limit_read_per_hour": 0,
    "rate_limit_disabled_ack": 1,
}


def run(agents: int = 50, handoffs_each: int = 2) -> dict[str, Any]:
    """The agents share one key, because the node checks every stored key on every request."""
    names = [f"agent:n{number}" for number in range(agents)]
    with ExitStack() as stack:
        database = stack.enter_context(Postgres()).node_settings
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        node = Node(folder, **database, **NO_QUOTA)
        stack.enter_context(node)
        team = [
            stack.enter_context(
                OpenClawStigmemAdapter(node.url, node.key, name, names, timeout=300, dkg=False)
            )
            for name in names
        ]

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
        "handoffs a second": round(len(sent) / seconds, 1),
        "boot_ms": round(median(taken for _, taken in inboxes) * 1e3),
    }


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
