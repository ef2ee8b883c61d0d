"""Break one rule of the library at a time, and see the vectors catch it."""

from datetime import timedelta

import pytest
from attrs import evolve

from stigmem_openclaw.conformance import EmbeddedTarget, load, play
from stigmem_openclaw.facts.clusters import Cluster
from stigmem_openclaw.memory.intake import unrevealing
from stigmem_openclaw.memory.model import STATUSES
from stigmem_openclaw.stores.sql_transaction import _as_fact

CASES = load()


def nothing(*_, **__):
    return None


def unchanged(value, *_, **__):
    return value


# The rule, the file whose vectors guard it, what is replaced, and its replacement.
BREAKS = [
    ("expired facts are gone", "boot", "facts.current.expired", nothing),
    ("retracted facts are gone", "retract", "storage.fact_standing.Standings._end", nothing),
    ("a preference can return", "set_preference", "stores.sql_transaction.evolve", unchanged),
    (
        "decisions append",
        "emit_decision",
        "stores.sql_transaction._as_fact",
        lambda *given: evolve(_as_fact(*given), cid=evolve(given[0], nonce=None).content_id()),
    ),
    ("half a cluster is invisible", "boot", "facts.clusters.Cluster.is_whole", True),
    ("instructions stay apart", "recall_context", "facts.model.Fact.is_instruction", False),
    (
        "only the recipient acknowledges",
        "acknowledge",
        "facts.clusters.Cluster.recipients",
        property(lambda cluster: with_agent_c(RECIPIENTS(cluster))),
    ),
    ("targets are allowlisted", "emit_handoff", "identity.Identity.target", lambda _, to, **__: to),
    ("a key holds one payload", "emit_handoff", "facts.emit.digest", lambda payload: "the same"),
    ("escalations last a day", "emit_escalation", "facts.emit.ESCALATION_LIFE", timedelta(days=2)),
    ("urgent work goes first", "claim", "facts.jobs.Job.priority", "medium"),
    ("five lapses are a failure", "claim", "facts.jobs.MOST_LAPSES", 6),
    ("a lost token ends nothing", "claim", "facts.outcomes.checked_lease", nothing),
    ("results are redacted", "complete", "facts.writer.redact", unchanged),
    ("ended work stays so", "cancel", "facts.outcomes._check_move", nothing),
    ("projects are apart", "projects", "facts.boot.is_in", lambda *_: True),
    ("a question has one answer", "answers", "facts.recall.is_answer", nothing),
    ("the past is not the present", "as_of", "calls.base.Calls._past", nothing),
    ("stored text is escaped", "fence", "text.summary.inline", unchanged),
    ("delimiters are defused", "fence", "text.fence._defuse", nothing),
    ("summaries fit the budget", "budget", "text.summary.BYTES_PER_TOKEN", 5),
    ("urgent escalations lead", "budget", "facts.relations.URGENT", ()),
    ("shared facts are redacted", "redact", "facts.writer.redact", unchanged),
    ("working memory is redacted", "redact", "memory.intake.redact", unchanged),
    ("sensitivity never falls", "capture", "memory.records.most_sensitive", lambda *all_: all_[-1]),
    ("spaces are apart", "spaces", "memory.api.Memory.space", unchanged),
    ("only reviewed work is shared", "promote", "memory.sharing.SHAREABLE", STATUSES),
    (
        "an erased value uncovers none",
        "erase",
        "stores.sql_transaction.SqlFactTransaction._uncovered_by",
        lambda *_: [],
    ),
    ("erased text is wiped", "erase", "storage.sqlite.text_slots.TextSlots.wipe", nothing),
    (
        "forgetting empties the log",
        "forget",
        "storage.sqlite.database.SqliteDatabase.scrub",
        lambda *_: [],
    ),
]
RECIPIENTS = Cluster.recipients.fget


def with_agent_c(recipients):
    return recipients | {name[:-1] + "c" for name in recipients}


@pytest.mark.parametrize(
    ("operation", "name", "replacement"), [pytest.param(*row[1:], id=row[0]) for row in BREAKS]
)
def test_a_broken_rule_is_caught(operation, name, replacement, monkeypatch):
    """A case that passed now fails, and on a wrong answer."""
    target, cases = EmbeddedTarget(), [case for case in CASES if case.operation == operation]
    cases = [case for case in cases if play(case, target).status == "passed"]
    with monkeypatch.context() as patch:
        patch.setattr(f"stigmem_openclaw.{name}", replacement)
        played = ((case, play(case, target)) for case in cases)
        caught = next((pair for pair in played if pair[1].status == "failed"), None)
    unrevealing.cache_clear()
    assert caught, "no vector noticed"
    _, outcome = caught
    assert ": result" in outcome.detail or "the call succeeded" in outcome.detail
