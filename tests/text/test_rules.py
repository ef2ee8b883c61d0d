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
