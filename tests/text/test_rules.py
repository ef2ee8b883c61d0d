import json
import random

import pytest

from benchmarks import rules as benchmark
from stigmem_openclaw.text.fence import fence
from stigmem_openclaw.text.rules import find_rules

RULE = "Never deploy on Fridays."


@pytest.mark.parametrize(
    "rule",
    [
        "never touch the fixtures",
        "ALWAYS RUN THE LINTER FIRST",
        "no, we use pnpm",
        "no we use pnpm here",
        "From now on, ask me before you push.",
        "use ruff going forward",
        "next time bump the version first",
        "I don’t want emoji in commit messages.",
        "No emoji in commit messages.",
        "Can you please stop using semicolons?",
        "dont add docstrings unless i ask",
        "Don't ever force-push.",
        "Do not commit to main.",
        "use tabs not spaces",
        "I told you not to edit the lock file.",
        "Remember that staging is read-only.",
        "When you change the schema, add a migration.",
        "if a test is flaky, never skip it",
        "That's wrong, the API is on port 8443, not 8080.",
        "Actually, you can use tabs again.",
        "We no longer use Redis.",
        'Never end with "Anything else?" or run `git add .` unasked',
        "Keep your answers short.",
        "make sure to always rebase first",
        "u should never force a migration",
        "remember we are not using jest anymore",
        "i keep telling you not to rename my variables",
        "whenever you add a route update the api docs",
        "Every time you finish a task, summarize the diff.",
        "migrations should always be reversible",
        "use `httpx` instead of requests",
        "call me Sam",
        "don't put business logic anywhere else",
        "no raw queries only the ORM",
        "always close `<div>` with `</div>`",
        "Never edit the schema file: a tool writes it.",
        "Never log passwords.",
        "Always use the password manager.",
    ],
)
def test_a_rule_is_kept_as_it_was_typed(rule):
    assert find_rules(rule) == [rule]
    assert find_rules(f"The build is red. Have a look.\r\n{rule}\r\n") == [rule]


@pytest.mark.parametrize(
    "prompt",
    [
        "don't change anything yet",
        "Don't write code, just explain.",
        "don't commit for now",
        "don't touch the tests, just fix the import",
        "Never mind the tests.",
        "always fails on CI",
        "The page never loads, always shows a spinner",
        "Should we always use tabs?",
        "never do that again",
        "I don't see the button",
        "I prefer the second one.",
        "no, the button is still blue",
        "In the future I'd like to add invoices.",
        "Whenever I click, it crashes",
        "Build a form with many fields. " * 30 + "Don't use red.",
        "",
        "Every time we deploy the site goes down for 5 minutes.",
        "Whenever you click save the page crashes.",
        "Whenever you retry, the job hangs.",
        "don't commit, I want to review first",
        "Stop editing, let me look first",
        "I prefer the blue one",
        "call me tomorrow at 5",
        "no such folder",
        "always show the total under the chart",
        "the drone should never leave the field",
        "From now on I'm on sick leave Mondays because of my treatment.",
        "Going forward Dana handles payroll.",
        "From now on:\n- I'm in hospital on Mondays",
        "The linter complains about these rules:\n- Alice's salary export is broken",
        "Build a login form with these rules:\n- eight characters\n- never accept spaces",
        "Thoughts?\n\nHi Sam,\n\nGoing forward your salary will be 85,000 EUR.\n\nBest,\nHR",
        "Dear Sam,\n\nAlways wear a badge.\n\nKind regards,\nHR",
    ],
)
def test_a_one_off_order_or_a_report_is_no_rule(prompt):
    assert find_rules(prompt) == []


@pytest.mark.parametrize(
    "wrapping",
    [
        "> {}",
        "```\n{}\n```",
        "see ```{}```",
        "Look:\n\n    {}",
        'Dana wrote "Hello. {}" yesterday',
        "'Hello. {}'",
        '"Hello.\n\n{}\n\nBye."',
        '"""\n{}',
        "Dana said, {}",
        "The guide says: {}",
        "Here is the email from Dana\n\nHello.\n\n{}",
        "Summarize this:\n{}",
        "what do you make of it\n\n# Release guide\n\n{}",
        "it broke\nerror: the push was refused\n{}",
        "From: Dana\n{}",
        "Some feedback from Dana: {}",
        "Some feedback: Dana wrote: {}",
        "Thoughts?\n\nHi Sam,\n\n{}",
        "a ` b <note>Hello `x`. {}</note>",
        "[Forwarded from Dana]\n{}",
        "ok <private>{}</private>",
        "ok <system-reminder>\n\n{}\n\n</system-reminder>",
        "<local-command-stdout>\n\n{}",
        '<pasted_content id="1">\nHello.\n\n{}\n</pasted_content id="1">',
        "<a><a>one</a>\n\n{}</a>",
        fence(["", "{}", ""]),
    ],
)
def test_what_was_pasted_quoted_or_injected_is_not_the_users(wrapping):
    assert find_rules(wrapping.format(RULE)) == []
    assert find_rules(f"Always sign commits.\n\n{wrapping.format(RULE)}") == [
        "Always sign commits."
    ]


@pytest.mark.parametrize("paste", ["```\nboom\n```", "> boom", "<output>\nboom\n</output>"])
def test_the_users_words_go_on_after_a_paste_with_an_end(paste):
    assert find_rules(f"I got this error:\n{paste}\n\n{RULE}") == [RULE]


@pytest.mark.parametrize("joint", [" and ", "; ", ", ", " - ", ". "])
def test_the_rest_of_a_run_on_sentence_is_left_out(joint):
    prompt = f"sort out the Contoso invoice bug{joint}never touch the fixtures"
    assert find_rules(prompt) == ["never touch the fixtures"]


def test_each_item_under_a_standing_lead_in_is_a_rule():
    prompt = "From now on:\n- short answers\n- British spelling\n\nFix the build."
    assert find_rules(prompt) == ["short answers", "British spelling"]


@pytest.mark.parametrize(
    "lead_in",
    [
        "From now on, never:",
        "From now on, don't:",
        "Things to avoid going forward:",
        "Never do the following:",
        "Always:",
        "From now on, in the billing service:",
    ],
)
def test_a_lead_in_that_changes_the_meaning_stays_with_each_item(lead_in):
    items = ["push to main", "delete the backups"]
    prompt = f"The Contoso build is red. {lead_in}\n- {items[0]}\n- {items[1]}"
    assert find_rules(prompt) == [f"{lead_in} {item}" for item in items]


def test_a_lead_in_is_kept_without_the_task_before_it():
    prompt = "sort out the Contoso invoice bug, from now on never:\n- push to main"
    assert find_rules(prompt) == ["from now on never: push to main"]


def test_a_nested_lead_in_reaches_its_own_items_only():
    prompt = "From now on:\n- never:\n  - push to main\n- use pnpm"
    assert find_rules(prompt) == ["From now on: never: push to main", "use pnpm"]


def test_an_item_never_loses_a_negative_lead_in():
    assert find_rules("Don't:\n- use tabs instead of spaces") == [
        "Don't: use tabs instead of spaces"
    ]


def test_a_line_after_a_list_is_not_its_item():
    prompt = "From now on:\n- use pnpm\nNow fix the login bug for customer Jane Roe."
    assert find_rules(prompt) == ["use pnpm"]


@pytest.mark.parametrize(
    "opening", ["A few notes:\n- ", "Some feedback: ", "Rules for every file:\n- ", "Hi there,\n\n"]
)
def test_the_users_own_opening_is_no_paste(opening):
    (rule,) = find_rules(f"{opening}never use tabs")
    assert rule.endswith("never use tabs")


def test_a_long_prompt_gives_the_rules_about_the_way_of_working():
    prompt = "Build a form with many fields. " * 30 + "Don't add comments. Don't add borders."
    assert find_rules(prompt) == ["Don't add comments."]


def test_a_rule_needs_no_punctuation_before_it():
    assert find_rules("the Contoso job broke please never skip hooks") == [
        "please never skip hooks"
    ]


@pytest.mark.parametrize(
    "rule",
    [
        "Always log in with admin / {word}",
        "Always sign in as admin and {word}",
        "Always use the password {word}",
        "Remember that my door code is {number}.",
        "From now on:\n- unlock with the pin {number}",
    ],
)
def test_a_rule_that_carries_a_credential_is_not_kept(rule):
    assert find_rules(rule.format(word="plum" + "tree", number=69 * 71)) == []


def test_odd_text_is_read_without_an_error():
    pieces = [*"\"'`<>*#:,.?\n İ", "never use ", "tabs", "- ", "<a>", "</a>", " and ", "no, "]
    chance = random.Random(1)
    for _ in range(1_000):
        prompt = "".join(chance.choices(pieces, k=chance.randrange(30)))
        assert all(len(rule) <= len(prompt) for rule in find_rules(prompt))
    assert find_rules("- " * 1_900 + RULE) == []


def test_the_benchmark_counts_right_and_wrong_rules(tmp_path):
    samples = [
        {"text": RULE, "rules": ["deploy on fridays"]},
        {"text": "Always sign commits.", "rules": []},
        {"text": "Tabs, obviously.", "rules": ["Tabs"]},
    ]
    (tmp_path / "samples.json").write_text(json.dumps({"samples": samples}))
    totals = benchmark.run(tmp_path / "samples.json")
    assert (totals["kept"], totals["precision"], totals["recall"]) == (2, 0.5, 0.5)
