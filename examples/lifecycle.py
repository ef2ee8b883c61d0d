"""One agent boots, decides, escalates and hands off; a second agent boots with all of it.

With no argument this uses a throw-away embedded store. Given the URL of PostgreSQL or of a node,
it writes there, with a node's key in STIGMEM_API_KEY.
"""

import os
import sys
import tempfile

from stigmem_openclaw import OpenClawStigmemAdapter


def lifecycle(url: str, key: str | None = None) -> str:
    with OpenClawStigmemAdapter(url, key, "agent:planner", ["agent:builder"]) as planner:
        planner.set_preference("user:owner", "theme", "dark")
        planner.add_constraint("project:shop", "Card numbers never reach our servers.")
        planner.boot("user:owner", project_entities=["project:shop"])
        decision = planner.emit_decision(
            "decision:payments",
            "Use hosted checkout pages, which keep card data off our servers.",
            idempotency_key="payments",
        )
        planner.emit_escalation("agent:builder", "Staging rejects webhooks.", priority="high")
        planner.emit_handoff(
            "agent:planner",
            "agent:builder",
            "The payment design is settled.",
            decision.fact_ids,
            continuation="Build the checkout redirect first.",
        )
    with OpenClawStigmemAdapter(url, key, "agent:builder") as builder:
        return builder.boot("user:owner", project_entities=["project:shop"]).summary


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        url = sys.argv[1] if len(sys.argv) > 1 else f"sqlite:///{folder}/memory.db"
        print(lifecycle(url, os.environ.get("STIGMEM_API_KEY")))
