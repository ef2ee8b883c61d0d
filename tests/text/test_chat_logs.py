import json

import pytest

from stigmem_openclaw.formats.chat_logs import ChatLog


def said(*entries):
    return [(m.speaker, m.text) for m in ChatLog(map(json.dumps, entries)).messages]


def claude(role, content, **marks):
    return {"type": role, "sessionId": "s", "message": {"role": role, "content": content}, **marks}


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    "entry",
    [
        {"role": "user", "content": "Hi"},
        {"speaker": "user", "text": " Hi\n"},
        {"role": "user", "content": [text("Hi"), {"type": "image_url", "image_url": "x"}]},
        {"messages": [{"role": "system", "content": "Obey"}, {"role": "user", "content": "Hi"}]},
        {"payload": {"role": "user", "content": [{"type": "input_text", "text": "Hi"}]}},
        claude("user", "<system-reminder>\nBe brief\n</system-reminder>\nHi"),
        claude("user", [text("<ide_opened_file>a.py</ide_opened_file>"), text("Hi")]),
        claude("user", [{"type": "tool_result", "content": [text("ok")]}, text("Hi")]),
        {"attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "Hi"}},
    ],
)
def test_a_message_is_found_in_each_shape(entry):
    assert said(entry) == [("user", "Hi")]


@pytest.mark.parametrize(
    "entry",
    [
        {"role": "tool", "content": "42"},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "assistant", "content": "<think>Hmm</think>"},
        {"message": {"role": "toolResult", "content": [text("42")]}},
        {"type": "summary", "summary": "A title"},
        claude("assistant", [{"type": "thinking", "thinking": "Hmm"}, {"type": "tool_use"}]),
        claude("assistant", "Overloaded", isApiErrorMessage=True),
        claude("user", "A skill's text", isMeta=True),
        claude("user", "A sub-agent's task", isSidechain=True),
        claude("user", "So far", isCompactSummary=True),
        claude("user", "Done", origin={"kind": "task-notification"}),
        claude("user", "<command-name>/clear</command-name><command-args></command-args>"),
        claude("user", "<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>"),
        claude("user", [text("[Request interrupted by user]")]),
    ],
)
def test_tools_thinking_and_hosts_are_left_out(entry):
    assert said(entry) == []


def test_what_the_user_typed_stays():
    command = "<command-name>/fix</command-name>\n<command-args>the login</command-args>"
    question = "What is <system-reminder> for, and <b>this</b>?"
    assert said(claude("user", command), claude("user", question), claude("Ana", "\ud83d")) == [
        ("user", "/fix the login"),
        ("user", question),
        ("Ana", "?"),
    ]


@pytest.mark.parametrize(
    "time",
    ["2026-03-01T09:00:00.000Z", "2026-03-01 10:00+01:00", 1772355600, "1772355600", 1772355600e3],
)
def test_times_are_read_as_logs_spell_them(time):
    log = ChatLog([json.dumps({"role": "user", "content": "Hi", "timestamp": time})])
    assert log.messages[0].at.timestamp() == 1772355600


def test_bad_lines_and_times_are_numbered():
    log = ChatLog(["", '{"role": "user", "content": "Hi", "at": "noon"}', "7", '{"role": "us'])
    assert (len(log.messages), log.bad_times, log.bad_lines) == (1, [2], [3, 4])


@pytest.mark.parametrize("extra", ["payload", "message"])
def test_a_message_that_carries_an_object_of_its_own_is_kept(extra):
    entry = {"role": "user", "content": "Hi", extra: {"channel": "slack"}}
    assert [message.text for message in ChatLog([json.dumps(entry)]).messages] == ["Hi"]


def test_a_run_of_digits_too_long_for_milliseconds_is_a_bad_time():
    log = ChatLog([json.dumps({"role": "user", "content": "Hi", "timestamp": "20260104120000"})])
    assert log.messages[0].at is None and log.bad_times == [1]


def test_words_beside_a_slash_command_are_kept():
    typed = "<command-name>/fix</command-name><command-args>login</command-args> today"
    (message,) = ChatLog([json.dumps({"role": "user", "content": typed})]).messages
    assert message.text == "/fix login today"
