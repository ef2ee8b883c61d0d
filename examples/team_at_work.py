"""Fill a store with three agents' work on a web shop, and open the viewer on it.

The store is a throw-away one. Arguments, such as `--no-browser`, go to `stigmem-openclaw view`.
"""

import os
import sys
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

from stigmem_openclaw import Memory, OpenClawStigmemAdapter
from stigmem_openclaw.cli import main

SHOP, OWNER = "project:shop", "user:owner"
TEAM = ["agent:planner", "agent:builder", "agent:reviewer"]
Adapter = OpenClawStigmemAdapter


def fill(database: Path) -> None:
    with ExitStack() as stack:
        planner, builder, reviewer = (
            stack.enter_context(
                Adapter.local(
                    database, source_entity=name, allowed_handoff_targets=[*TEAM, OWNER], dkg=False
                )
            )
            for name in TEAM
        )
        work(planner, builder, reviewer, decide(planner, builder, reviewer))
        remember(builder.memory)
        reviewer.memory.space("research").capture("The card provider's fees rise in March.")


def decide(planner: Adapter, builder: Adapter, reviewer: Adapter) -> list[str]:
    """State the team's facts, and return the id of the decision on payments."""
    planner.set_preference(OWNER, "answers", "Detailed, with every step")
    builder.set_preference(OWNER, "answers", "Short, with the result first")
    builder.set_preference(OWNER, "package manager", "pnpm")
    planner.add_constraint("project:blog", "Every image has alternative text.")
    planner.emit_decision("decision:releases", "Release on Tuesdays, after the smoke tests.")
    cards = planner.add_constraint(SHOP, "Card numbers never reach our servers.")
    speed = reviewer.add_constraint(SHOP, "Checkout loads in under a second on a phone.")
    builder.emit_decision("decision:payments", "Embed the provider's card form.", project=SHOP)
    payments = planner.emit_decision(
        "decision:payments",
        "Use hosted checkout pages, which keep card data off our servers.",
        derived_from=[*cards.fact_ids, *speed.fact_ids],
        project=SHOP,
    )
    builder.emit_decision(
        "decision:webhooks",
        "An order is paid only once its webhook arrives.",
        derived_from=payments.fact_ids,
        project=SHOP,
    )
    return list(payments.fact_ids)


def work(planner: Adapter, builder: Adapter, reviewer: Adapter, payments: list[str]) -> None:
    def hand(sender: Adapter, to: Adapter, key: str, summary: str, refs=(), **more) -> str:
        names = sender.source_entity, to.source_entity
        sent = sender.emit_handoff(*names, summary, refs, idempotency_key=key, project=SHOP, **more)
        return sent.entity

    redirect = hand(planner, builder, "redirect", "Build the checkout redirect.", payments)
    builder.complete(redirect, "Live behind a flag. It adds 90 ms.")
    audit = hand(builder, reviewer, "audit", "Check that no card data is logged.", payments)
    reviewer.complete(audit, "None in 30 days of logs.")
    builder.fail(
        hand(planner, builder, "invoices", "Import last year's invoices."),
        "The export lacks the tax column.",
    )
    planner.cancel(hand(planner, builder, "card-form", "Style the embedded card form."))
    retries = hand(
        planner, builder, "retries", "Retry failed webhooks for three days.", priority="high"
    )
    builder.claim(retries, lease=1_500)
    reviewer.claim(hand(builder, reviewer, "refunds", "Review the refund endpoint."), lease=3_000)
    hand(
        reviewer,
        builder,
        "alt-text",
        "Label the basket's icons for screen readers.",
        priority="low",
    )
    hand(builder, reviewer, "load", "Load-test checkout before the spring sale.")
    hand(
        planner,
        builder,
        "receipts",
        "Send a receipt once an order is paid.",
        continuation="Start from the order confirmation's template.",
        priority="high",
    )
    builder.emit_escalation(
        OWNER, "Order 1042 was charged twice. May I refund one charge?", "critical", project=SHOP
    )
    planner.emit_escalation(OWNER, "Should the spring sale start on 1 or 8 April?", project=SHOP)


def remember(memory: Memory) -> None:
    def days_ago(days: float) -> datetime:
        return datetime.now(UTC) - timedelta(days=days)

    outage = "webhook outage"
    for minutes, (speaker, text) in enumerate(
        [
            ("user", "Paid orders have shown as unpaid since last night. Why?"),
            ("assistant", "The webhook handler times out while the vacuum locks billing."),
            ("user", "Move the vacuum, and never touch the fixtures."),
            ("assistant", "It now runs on Sundays, and I replayed the 14 missed webhooks."),
        ]
    ):
        memory.add_turn(outage, speaker, text, at=days_ago(3) + timedelta(minutes=minutes))
    cause = memory.capture(
        "The nightly vacuum locks the billing table for up to four minutes. Webhooks that arrive "
        "then time out, and the provider retries them only twice, so their orders stay unpaid.",
        title="Why paid orders stayed unpaid",
        status="validated",
        conversation=outage,
        at=days_ago(3),
    )
    memory.capture(
        "Move the vacuum to Sunday, put each webhook in a queue, and retry it for three days.",
        title="Make webhooks survive a locked table",
        type="plan",
        derived_from=[cause.id],
        conversation=outage,
        at=days_ago(2),
    )
    memory.capture("Staging takes a new certificate every 90 days.", at=days_ago(9))
    # A rule, as a host keeps it from a prompt.
    rule = "Never touch the fixtures."
    memory.capture(rule, type="other", title=f"Rule: {rule}", source="chat", author="user")


if __name__ == "__main__":
    # The viewer must open the example, whichever store the shell's variables name.
    for variable in [name for name in os.environ if name.startswith(("STIGMEM_", "DKG_"))]:
        del os.environ[variable]
    with tempfile.TemporaryDirectory() as folder:
        fill(database := Path(folder, "memory.db"))
        os.environ["STIGMEM_OPENCLAW_DB"] = str(database)
        sys.exit(main(["view", *sys.argv[1:]]))
