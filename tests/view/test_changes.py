"""The less usual cases of the person's changes, over plain HTTP."""

import shutil
import subprocess

import pytest

from stigmem_openclaw.hosts.projects import Places
from tests.support.viewer import keep_rule

SHOP = "project:example.test/team/shop"


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "shop"
    subprocess.run(["git", "init", "-q", folder], check=True)
    origin = "git@example.test:team/shop.git"
    subprocess.run(["git", "-C", folder, "remote", "add", "origin", origin], check=True)
    return folder


@pytest.mark.parametrize("is_gone", [False, True])
def test_a_rule_is_offered_to_the_project_of_its_git_origin(visit, connect, clone, is_gone):
    memory = connect().memory.space(str(clone))
    rule = keep_rule(memory, "Never touch the fixtures.")
    if is_gone:
        Places.of(clone, memory).mark(memory)
        shutil.rmtree(clone)
    page = visit().get("/memory/artifact", params={"space": memory.name, "id": rule.id})
    assert f'name="project" value="{SHOP}"' in page.text


@pytest.mark.parametrize("kind", ["constraint", "decision"])
def test_a_folder_stands_for_its_project(visit, connect, clone, kind):
    client, form = visit(), {"kind": kind, "question": "tabs", "text": "No tabs."}
    assert client.post("/facts/add", data={**form, "project": f"{clone}-not"}).status_code == 400
    client.post("/facts/add", data={**form, "project": str(clone)})
    assert [fact.value.v for fact in connect().list_facts(project=SHOP)] == ["No tabs."]


def test_a_confidential_rule_does_not_become_a_constraint(visit, connect):
    adapter, client = connect(), visit()
    rule = keep_rule(adapter.memory, "Never name the buyer.", sensitivity="confidential")
    assert "Make it a constraint" not in client.get("/memory/artifact", params={"id": rule.id}).text
    form = {"id": rule.id, "project": "shop", "text": rule.content}
    assert client.post("/memory/constrain", data=form).status_code == 400
    assert adapter.list_facts() == []


def test_a_second_answer_is_refused_and_keeps_its_text(visit, connect):
    asked, client = connect(targets=["user:owner"]).emit_escalation("user:owner", "When?"), visit()
    pages = [
        client.post("/work/answer", data={"entity": asked.entity, "text": text})
        for text in ("Monday", "Monday", "Friday")
    ]
    assert [page.status_code for page in pages] == [200, 200, 400]
    assert "stands: Monday" in pages[-1].text and "Friday</textarea>" in pages[-1].text


@pytest.mark.parametrize(
    ("text", "value"),
    [("-1.5", -1.5), ("false", False), ("NaN", "NaN"), ("[" * 20_000, "[" * 20_000)],
    ids=["number", "boolean", "word", "brackets"],
)
def test_a_number_is_corrected_to_what_the_text_spells(visit, connect, text, value):
    adapter = connect()
    (id_,) = adapter.set_preference("user:owner", "width", 80).fact_ids
    visit().post("/facts/correct", data={"id": id_, "text": text})
    assert [fact.value.v for fact in adapter.list_facts()] == [value]
