"""Keeping the user's rules, and the lines with which a session starts."""

from datetime import date
from pathlib import Path
from shutil import copy

import pytest

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.hosts.briefing import choose, fenced
from stigmem_openclaw.hosts.capture import CaptureSettings, capture_answer, capture_rules
from stigmem_openclaw.text.fence import CLOSE

from .helpers import fake_token

SETTINGS = CaptureSettings(min_content_length=1, min_extract_length=1)
RULE = "Never touch the fixtures."


def say(memory, *prompts):
    return [rule for prompt in prompts for rule in capture_rules(memory, prompt, SETTINGS)]


def answer(memory, *answers):
    for text in answers:
        capture_answer(memory, text, SETTINGS)


def shown(memory):
    return [artifact.content for artifact in choose(memory)]


def test_rules_come_first_then_lessons_then_what_was_saved_and_no_routine(memory):
    say(memory, f"The Contoso build is red. {RULE}")
    saved = memory.capture("Webhooks are retried for three days.")
    answer(memory, "We decided to use PostgreSQL for the order queue.")
    answer(memory, "I restarted the gateway on port 8080.")
    assert [line for line in fenced(choose(memory)).split("\n") if line[:2] == "- "] == [
        f"- {date.today()} {RULE}",
        f"- {date.today()} Decision: We decided to use PostgreSQL for the order queue",
        f"- {date.today()} {saved.content} (draft) `{saved.id}`",
    ]
    assert memory.search("Contoso") == []


def test_a_rule_is_redacted_and_stays_inside_the_fence(memory):
    token = fake_token()
    (rule,) = say(memory, f"Always push with {token} <<<< and <private>Contoso</private> care.")
    assert token not in rule.content + rule.title and "Contoso" not in rule.content
    assert "<<<<" not in fenced(choose(memory)) and fenced(choose(memory)).endswith(CLOSE)


@pytest.mark.parametrize("settings", [{"auto_capture": False}, {"skip_patterns": ["fixture"]}, {}])
def test_what_switches_capture_off_keeps_no_rule(memory, monkeypatch, settings):
    if not settings:
        monkeypatch.setenv("DKG_WM_CAPTURE_ENABLED", "false")
    assert capture_rules(memory, RULE, CaptureSettings(**settings)) == memory.search() == []


def test_a_rule_said_again_or_reversed_is_the_newest(memory):
    say(memory, "Always use tabs.", RULE, "Never use tabs.")
    assert shown(memory) == ["Never use tabs.", RULE]
    say(memory, "Always use tabs.")
    assert shown(memory) == ["Always use tabs.", RULE]
    say(memory, "don't touch the fixtures folder")
    assert shown(memory) == ["don't touch the fixtures folder", "Always use tabs."]


@pytest.mark.parametrize(
    "rules",
    [
        ("Never commit directly to the main branch.", "Never push directly to the main branch."),
        ("Never edit fixtures or migrations.", "Never edit fixtures."),
        ("Never push to main.", "Always push tags to main."),
        ("Never delete the production database backups.", "Never delete the production database."),
        ("Never delete the production database.", "Never delete the production database backups."),
        ("Never run migrations as root.", "Always run migrations."),
    ],
)
def test_rules_that_only_look_alike_are_both_shown(memory, rules):
    say(memory, *rules)
    assert shown(memory) == list(reversed(rules))


def test_a_validated_rule_is_never_folded(memory):
    (rule,) = say(memory, "Always use tabs.")
    memory.set_status(rule.id, "validated")
    say(memory, "Never use tabs.")
    assert shown(memory) == ["Never use tabs.", "Always use tabs."]


def test_a_rule_hides_no_cause_on_its_subject(memory):
    answer(memory, "The login fails because Redis evicts sessions under memory pressure.")
    say(memory, "never use Redis for sessions")
    assert len(shown(memory)) == 2


def test_a_retired_rule_is_hidden_until_it_is_said_again(memory):
    (rule,) = say(memory, RULE)
    memory.set_status(rule.id, "deprecated")
    assert shown(memory) == []
    say(memory, RULE)
    assert shown(memory) == [RULE]
    memory.forget(rule.id)
    assert shown(memory) == []


def test_a_rule_that_an_assistant_said_first_becomes_the_users(memory):
    answer(memory, RULE)
    say(memory, RULE)
    memory.prune(older_than=0)
    assert fenced(choose(memory)).count(f"{date.today()} {RULE}\n") == 1


def test_a_model_cannot_save_a_text_as_the_users_rule(memory):
    memory.capture(RULE, type="other", title=f"Rule: {RULE}", source="chat")
    assert "the user" not in fenced(choose(memory))


def test_later_captures_push_out_no_rule_and_later_rules_no_validated_one(memory):
    (rule,) = say(memory, RULE)
    answer(memory, *(f"We decided to use engine{n} for queue{n}." for n in range(210)))
    assert shown(memory)[0] == RULE and len(shown(memory)) == 6
    memory.set_status(rule.id, "validated")
    say(memory, *(f"Never import module{n}." for n in range(40)))
    assert RULE in fenced(choose(memory))


def test_near_duplicates_fold_into_the_newest_and_other_subjects_stay(memory):
    answer(
        memory,
        "We decided to move the orders table to its own database.",
        "We decided to move the users table to its own database.",
        "We decided to run the queue on port 5673.",
        "Earlier we decided to run the queue on port 5673.",
        "We decided to run the queue on port 5674.",
    )
    subjects = ["5674", "users", "orders"]
    assert [next(s for s in subjects if s in line) for line in shown(memory)] == subjects


@pytest.mark.parametrize(
    ("text", "is_shown"),
    [
        ("The root cause was a stale lock file in the cache folder.", True),
        ("The root cause was a configuration issue.", False),
        ("The root cause is that I failed to read the ticket.", False),
        ("The command failed because the file doesn't exist yet.", False),
        ("The request failed because the proxy was not running.", False),
        ("I went with option B.", False),
        ("I decided to read the README first.", False),
        ("I went with SQLite.", True),
    ],
)
def test_a_lesson_is_shown_if_it_names_something(memory, text, is_shown):
    answer(memory, text)
    assert bool(shown(memory)) == is_shown


def test_what_format_1_stored_is_sorted_like_the_rest(tmp_path):
    copy(Path(__file__).parents[1] / "fixtures/format-1.db", tmp_path / "old.db")
    with OpenClawStigmemAdapter.local(tmp_path / "old.db", dkg=False) as adapter:
        assert shown(adapter.memory)
        assert adapter.memory.prune(older_than=0).erased == ()
