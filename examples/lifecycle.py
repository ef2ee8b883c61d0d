"""A planner decides and hands off; a builder claims the work and finishes; the planner hears back.

With no argument this uses a throw-away embedded store. Given the URL of PostgreSQL or of a node,
it writes there, with a node's key in STIGMEM_API_KEY.
"""

import os
import sys
import tempfile

from stigmem_openclaw import OpenClawStigmemAdapter

PROJECTS = ["project:shop"]


def lifecycle(url: str, key: str | None = None) -> None:
    with (
        OpenClawStigmemAdapter(url, key, "agent:planner", ["agent:builder"]) as planner,
        OpenClawStigmemAdapter(url, key, "agent:builder") as builder,
    ):
        planner.set_preference("user:owner", "theme", "dark")
        planner.add_constraint("project:shop", "Card numbers never reach our servers.")
        planner.boot("user:owner", project_entities=PROJECTS)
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

        print("The builder boots:")
        print(builder.boot("user:owner", project_entities=PROJECTS).summary)

        print()
        for result in ("Renewed the staging certificate.", "The redirect is live."):
            if claim := builder.claim(lease=60):
                print(f"The builder claims `{claim.entity}`, and completes it.")
                builder.complete(claim, result)

        print("\nThe planner hears back:")
        inbox = planner.inbox()
        print(inbox.summary)
        for reply in inbox.replies:
            planner.acknowledge(reply.entity)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        url = sys.argv[1] if len(sys.argv) > 1 else f"sqlite:///{folder}/memory.db"
        lifecycle(url, os.environ.get("STIGMEM_API_KEY"))
