"""What is recalled at a prompt, by words alone and with the model."""

import json
import re

import pytest
from attrs import evolve

from benchmarks import reminders as benchmark
from stigmem_openclaw.hosts.capture import CaptureSettings, capture_answer
from stigmem_openclaw.hosts.reminders import MOST_CHARACTERS, Reminder, remind
from stigmem_openclaw.hosts.tools import Context
from stigmem_openclaw.text.fence import CLOSE, OPEN

VACUUM = "The nightly vacuum locks the billing table for ten minutes."
LOCKED = "Why is the billing table locked at night?"
WEBHOOKS = "Webhooks are retried for three days."
HOSTED = "Use hosted checkout pages."
PAYMENTS = "How do we take payments at checkout?"
CAUSES = ["vacuum", "backup", "reindex", "export", "audit", "migration", "archiver", "snapshot"]


@pytest.fixture(params=["words", "model"])
def context(request, connect):
    if request.param == "model":
        request.getfixturevalue("model")
    adapter = connect()
    return Context(adapter, adapter.memory, projects=("project:shop",), conversation="now")


@pytest.fixture
def shop(context):
    """A store of three items."""
    context.memory.capture(VACUUM)
    context.memory.capture(WEBHOOKS)
    context.adapter.emit_decision("decision:payments", HOSTED)
    return context


def hits(context, prompt, told=()):
    lines = remind(context, prompt, told).text.splitlines()
    return [line for line in lines if line.startswith("- ")]


def answer(context, text, conversation="earlier"):
    settings = CaptureSettings(min_content_length=1)
    capture_answer(context.memory, text, settings, conversation=conversation)


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        (LOCKED, VACUUM),
        (PAYMENTS, HOSTED),
        ("how long do webhook retries last?", WEBHOOKS),
        ("add a handler for the Stripe webhook retries", WEBHOOKS),
        ("what about webhooks?", WEBHOOKS),
        (f"<ide_selection>webhook retries</ide_selection>\n{LOCKED}", VACUUM),
        (f"# Context from my IDE setup:\nwebhook retries\n## My request:\n{LOCKED}", VACUUM),
    ],
)
def test_a_prompt_gets_the_one_item_that_bears_on_it(shop, prompt, expected):
    (hit,) = hits(shop, prompt)
    assert expected in hit


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "yes",
        "continue",
        "fix the failing test",
        "run the tests and commit",
        "thanks",
        "make the table of contents collapsible",
        "center the logo on the login page",
    ],
)
def test_other_prompts_get_nothing(shop, prompt):
    answer(shop, "Yes, I fixed the failing test, ran the tests and made a commit. Thanks!")
    assert remind(shop, prompt, ()) == Reminder()


@pytest.mark.parametrize(
    "name", ["INC-4821", "9f3c2ab", "ledger_sync.py", "settleInvoices", "FX_RATE_SOURCE"]
)
def test_a_rare_name_is_enough(shop, name):
    shop.memory.capture(f"Rounding to cents went astray in {name} during the spring release.")
    (hit,) = hits(shop, f"Before tomorrow's demo, tidy whatever {name} touches on the dashboard")
    assert name in hit


def test_a_file_is_found_by_its_name_and_not_by_its_folders(context):
    answer(context, "The rates in src/shop/money/ledger_sync.py are cached for an hour.")
    assert hits(context, "open src/shop/money/ledger_sync.py")
    assert not hits(context, "open src/shop/money/footer.py")


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Why do invoice queries hang on a lock overnight?", VACUUM),
        ("If our endpoint is down, will the webhook be sent again later?", WEBHOOKS),
        ("Where do customers enter their card to pay?", HOSTED),
    ],
)
@pytest.mark.parametrize("context", ["model"], indirect=True)
def test_the_model_finds_a_paraphrase(shop, prompt, expected):
    (hit,) = hits(shop, prompt)
    assert expected in hit


def test_a_saved_note_has_a_lower_bar_than_an_answer(context):
    prompt = "add a queue and a dashboard for Stripe webhook retries"
    answer(context, WEBHOOKS)
    assert not hits(context, prompt)
    context.memory.capture(WEBHOOKS)
    assert hits(context, prompt)


def test_an_answer_is_shown_without_its_code_and_chatter(context):
    answer(context, f"Let me read the billing table locks.\n```\nVACUUM FULL;\n```\n{VACUUM} More?")
    (hit,) = hits(context, LOCKED)
    assert f"an earlier answer: {VACUUM} `" in hit


def test_at_most_five_dated_hits_are_shown(context):
    for cause in CAUSES:
        context.memory.capture(f"The {cause} locks the billing table.")
    found = hits(context, LOCKED)
    assert len(found) == 5
    assert all(re.match(r"- \d{4}-\d\d-\d\d ", hit) for hit in found)


@pytest.mark.parametrize("filler", ["step", "überprüfung", CLOSE])
def test_long_hits_stay_within_the_limit_and_the_fence(context, filler):
    for cause in CAUSES:
        rest = " ".join(f"{filler} {cause}{number}" for number in range(60))
        context.memory.capture(f"The {cause} locks the billing table at night, {rest}.")
    text, ids, _ = remind(context, LOCKED, ())
    assert len(text) <= MOST_CHARACTERS == 1_500
    assert (text.count(OPEN), text.count(CLOSE)) == (1, 1)
    assert text.endswith(CLOSE)
    assert ids
    assert all(id_ in text for id_ in ids)


def test_nothing_is_told_twice(shop):
    for prompt in (LOCKED, PAYMENTS):
        told = remind(shop, prompt, ()).ids
        assert told
        assert not hits(shop, prompt, told)


def test_a_note_and_the_answer_that_it_quotes_are_one_hit(context):
    answer(context, f"{'The logs were clean. ' * 10}We decided to use Kafka for the order queue.")
    prompt = "Is the order queue on Kafka?"
    (hit,) = hits(context, prompt)
    assert "Decision" in hit
    assert not hits(context, prompt, remind(context, prompt, ()).ids)


def test_the_current_conversation_is_left_out(context):
    answer(context, VACUUM, conversation="now")
    context.memory.add_turn("now", "user", "A backup locks the billing table at night.")
    assert not hits(context, LOCKED)
    assert hits(evolve(context, conversation="later"), LOCKED)


@pytest.mark.parametrize(
    "labels", [{"sensitivity": "confidential"}, {"status": "deprecated"}, {"status": "discarded"}]
)
def test_what_is_confidential_or_retired_is_left_out(context, labels):
    context.memory.capture(VACUUM, **labels)
    assert not hits(context, LOCKED)


@pytest.mark.parametrize(("project", "count"), [("project:shop", 1), ("project:blog", 0)])
def test_only_the_own_projects_constraints_and_decisions_are_shown(context, project, count):
    context.adapter.add_constraint(project, "Never lock the billing table at night.")
    context.adapter.emit_decision("decision:payments", HOSTED, project=project)
    assert len(hits(context, LOCKED)) == len(hits(context, PAYMENTS)) == count


def test_only_the_newest_answer_to_a_question_is_shown(shop):
    shop.adapter.emit_decision("decision:payments", "Embed a card form at checkout.")
    text, ids, _ = remind(shop, PAYMENTS, ())
    assert "card form" in text
    assert HOSTED not in text
    assert not hits(shop, PAYMENTS, ids)


def test_a_caller_that_is_not_the_owner_gets_only_its_own_space(shop):
    guest = evolve(shop, memory=shop.memory.space("guest"), owner=False)
    guest.memory.capture("A backup locks the billing table at night.")
    (hit,) = hits(guest, LOCKED)
    assert "backup" in hit
    assert not hits(guest, PAYMENTS)


def test_the_benchmark_replays_each_project_in_a_store_of_its_own(tmp_path):
    first = {
        "turns": [{"prompt": "hello", "answer": f"{VACUUM} It starts at two, in every region."}]
    }
    second = {"turns": [{"prompt": LOCKED, "answer": ""}] * 2}
    file = tmp_path / "sessions.json"
    projects = [{"sessions": [first, second]}, {"sessions": [second, second]}]
    file.write_text(json.dumps({"projects": projects}))
    result = benchmark.run(file)
    assert (result["prompts"], result["got_nothing"], result["hits"]) == (4, 0.75, 1)
    assert VACUUM in result["reminded"][0]["hits"][0]


def test_an_answer_that_restates_the_prompt_is_left_out(context):
    steps = "export the ledger, convert currencies, round totals, archive invoices, notify finance"
    answer(context, f"Steps: {steps}.")
    answer(context, "I'll do this:\n1. Export the ledger in batches.\n2. Convert currencies daily.")
    assert not hits(context, f"Please {steps}")


def test_an_answer_is_only_shown_alone(context):
    answer(context, VACUUM)
    answer(context, "At night a backup to cold storage locks the billing table as well.")
    assert len(hits(context, LOCKED)) == 1
    context.memory.capture("The audit locks the billing table.")
    (hit,) = hits(context, LOCKED)
    assert "audit" in hit
