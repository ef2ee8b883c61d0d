import json

import pytest

from stigmem_openclaw import SYSTEM_PROMPT_DIRECTIVE, OpenClawConfigError
from stigmem_openclaw.hosts import capture
from stigmem_openclaw.hosts.capture import Captured, CaptureSettings, capture_answer, own_words
from stigmem_openclaw.hosts.tools import Context, as_text, call
from stigmem_openclaw.text.fence import fence

from .helpers import ANSWER, FINDING, fake_token

DEFAULTS = CaptureSettings()


def test_an_answer_is_kept_with_notes_that_derive_from_it(memory, tmp_path):
    settings = CaptureSettings(workspace=tmp_path)
    done = capture_answer(memory, ANSWER, settings, conversation="s1", role="scout")
    (answer,) = done.artifacts
    assert (answer.content, answer.type, answer.provenance.source) == (ANSWER, "chat", "chat")
    notes = memory.search(derived_from=answer.id)
    assert any("PostgreSQL" in note.content for note in notes)
    assert {(n.provenance.conversation, n.provenance.role) for n in notes} == {("s1", "scout")}
    (daily,) = tmp_path.glob("memory/daily/*.md")
    assert "PostgreSQL" in daily.read_text()
    memory.forget(answer.id)
    assert memory.search() == []


@pytest.mark.parametrize(("window", "repeats"), [(30, False), (0, True)])
def test_a_note_is_new_once_in_a_window(memory, window, repeats):
    settings = CaptureSettings(dedupe_window_minutes=window)
    assert capture_answer(memory, ANSWER, settings).notes
    assert bool(capture_answer(memory, ANSWER, settings).notes) is repeats


@pytest.mark.parametrize(
    ("settings", "kept", "mined"),
    [
        ({"auto_capture": False}, False, True),
        ({"min_content_length": 1000}, False, True),
        ({"extract": False}, True, False),
        ({"min_extract_length": 1000}, True, False),
        ({"skip_patterns": ["^i LOOKED"]}, False, False),
        ({"skip_patterns": "^thanks"}, True, True),
    ],
)
def test_settings_choose_what_is_kept(memory, settings, kept, mined):
    done = capture_answer(memory, ANSWER, CaptureSettings(**settings))
    assert (bool(done.artifacts), bool(done.notes)) == (kept, mined)


def test_the_switch_in_the_environment_stops_everything(memory, monkeypatch):
    monkeypatch.setenv("DKG_WM_CAPTURE_ENABLED", "false")
    assert capture_answer(memory, ANSWER, DEFAULTS) == Captured()


def test_a_bad_skip_pattern_is_named():
    with pytest.raises(OpenClawConfigError, match=r"'\(yes'"):
        CaptureSettings(skip_patterns=["ok", "(yes"])


def test_our_memory_repeated_back_is_not_kept(memory):
    echo = f"{SYSTEM_PROMPT_DIRECTIVE}\n{fence([ANSWER])}"
    assert capture_answer(memory, echo, DEFAULTS) == Captured()
    assert own_words(f"{echo}\n{FINDING}") == FINDING


@pytest.mark.parametrize("tool", ["search_working_memory", "boot"])
def test_our_results_repeated_back_are_not_kept(connect, tool):
    adapter = connect()
    adapter.memory.capture(ANSWER + " ``` }")
    adapter.set_preference("user:owner", "theme", "dark")
    result = call(tool, {}, Context(adapter, adapter.memory))
    pretty, cut = json.dumps(result, indent=2), as_text(result)[:250]
    for echo in (as_text(result), json.dumps(result), f"```json\n{pretty}\n```", cut):
        assert own_words(f"Before.\n{echo}\n\nAfter.").split() == ["Before.", "After."]


def test_other_json_is_the_assistants_own():
    text = 'The API answers:\n```json\n{"success": true, "message": "ok"}\n```'
    assert own_words(text) == text


def test_half_an_emoji_does_not_cost_the_answer(memory):
    (answer,) = capture_answer(memory, f"{ANSWER} \ud83d, \ud83d\ude00", DEFAULTS).artifacts
    assert answer.content == f"{ANSWER} \ufffd, 😀"


@pytest.mark.parametrize("separator", ["\n", "、"])
def test_an_over_long_answer_is_kept_whole_in_linked_parts(memory, separator):
    text = separator.join(f"{number}行目の記録です" for number in range(22_000))
    parts = capture_answer(memory, text, CaptureSettings(extract=False)).artifacts
    assert len(parts) == 3
    assert "".join(part.content for part in parts) == text
    assert parts[2].derived_from == (parts[1].id,)


def test_a_cut_does_not_expose_a_secret(memory):
    token = fake_token()
    text = ("word " * capture._PART_BYTES)[: capture._PART_BYTES - 11] + f" {token} and more"
    parts = capture_answer(memory, text, CaptureSettings(extract=False)).artifacts
    assert token[-20:] not in "".join(part.content for part in parts)
