import io
import json

import pytest

from stigmem_openclaw import OpenClawInputError, OpenClawStigmemAdapter
from stigmem_openclaw.cli import main
from stigmem_openclaw.hosts.capture import CaptureSettings, capture_answer, capture_rules
from stigmem_openclaw.hosts.tools import Context, call
from stigmem_openclaw.memory import forgetting
from stigmem_openclaw.memory.api import space_of

SETTINGS = CaptureSettings(min_content_length=1, min_extract_length=1)
NOTE = "We decided to use PostgreSQL for the order queue"
ANSWER = f"Hello. {NOTE}."


@pytest.fixture
def local():
    with OpenClawStigmemAdapter.local(dkg=False) as adapter:
        yield adapter


def answer(memory, text=ANSWER):
    return capture_answer(memory, text, SETTINGS, conversation="c").artifacts[0]


def left(memory):
    return {artifact.content for artifact in memory.search(limit=1_000, include_retired=True)}


def test_old_answers_and_notes_go_and_rules_only_when_asked(memory):
    for number in range(120):
        answer(memory, f"{ANSWER} Round {number}.")
    memory.set_status(answer(memory).id, "discarded")
    capture_rules(memory, "Never use tabs.", SETTINGS)
    assert memory.prune().erased == ()
    planned = memory.prune(older_than=0, dry_run=True)
    assert len(planned.erased) == 122 and len(left(memory)) == 123
    assert memory.prune(older_than=0).erased == planned.erased
    assert left(memory) == {"Never use tabs."}
    memory.prune(older_than=0, rules=True)
    assert left(memory) == set()


@pytest.mark.parametrize("text", [ANSWER, NOTE])
@pytest.mark.parametrize("saved_first", [True, False])
def test_a_text_that_was_also_saved_stays(memory, text, saved_first):
    steps = [lambda: memory.capture(text), lambda: answer(memory)]
    for step in steps if saved_first else reversed(steps):
        step()
    answer(memory)
    memory.prune(older_than=0, rules=True)
    assert left(memory) == {text}


def test_what_a_tool_saved_from_a_chat_stays(local):
    arguments = {"content": ANSWER * 3, "source": "chat"}
    assert call("capture_research_finding", arguments, Context(local, local.memory))["success"]
    assert local.memory.prune(older_than=0).erased == ()


def test_what_derives_from_a_pruned_answer_does_not_go_with_it(memory):
    source = answer(memory)
    memory.set_status(memory.search(type="implementation_log")[0].id, "validated")
    synthesis = memory.synthesize("c")
    memory.capture("Size the queue.", derived_from=[source.id])
    assert memory.prune(older_than=0).erased == (source.id,)
    assert left(memory) == {NOTE, synthesis.content, "Size the queue."}


def test_a_note_that_was_said_again_is_as_old_as_its_last_saying(memory):
    answer(memory)
    between = space_of(memory).storage.stamp()
    again = answer(memory, f"Once more. {NOTE}.")
    forgetting.prune(space_of(memory), between, rules=False, dry_run=False)
    assert left(memory) == {NOTE, again.content}


@pytest.mark.parametrize("is_saved", [True, False])
def test_an_import_keeps_what_is_saved_apart_from_what_is_not(local, tmp_path, is_saved):
    answer(local.memory)
    if is_saved:
        local.memory.capture(NOTE)
        local.memory.set_status(answer(local.memory).id, "validated")
    local.export_to(exported := io.BytesIO())
    with OpenClawStigmemAdapter.local(tmp_path / "other.db", dkg=False) as other:
        answer(other.memory), answer(other.memory)
        other.import_from(io.BytesIO(exported.getvalue()))
        other.memory.prune(older_than=0)
        assert left(other.memory) == ({NOTE, ANSWER} if is_saved else set())
        assert len(other.memory.search(status="validated")) == is_saved


@pytest.mark.parametrize("age", [-1, float("nan"), "30", True, None, 10**12])
def test_a_bad_age_is_refused(memory, age):
    with pytest.raises(OpenClawInputError, match="older_than"):
        memory.prune(older_than=age)


def test_the_command_needs_a_unit_and_can_work_in_every_space(local, capsys):
    def erased(*words):
        assert main(["prune", "--json", *words]) == 0
        return len(json.loads(capsys.readouterr().out)["erased"])

    answer(local.memory), answer(local.memory.space("shop"), "We decided to use Redis.")
    assert main(["prune", "--older-than", "30"]) == 1
    assert "30d" in capsys.readouterr().err
    assert erased("--older-than", "2 Weeks", "--all-spaces") == 0
    assert erased("--older-than", "0", "--all-spaces", "--dry-run") == 4
    assert erased("--older-than", "0s", "--space", "shop") == 2
    assert left(local.memory) == {ANSWER, NOTE}
