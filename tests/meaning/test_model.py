"""The real model: installing it, and what it finds."""

import json
import os
import subprocess
import sys

import pytest

from stigmem_openclaw.cli import main
from stigmem_openclaw.langchain import StigmemStore
from stigmem_openclaw.meaning import installed
from tests.support.node import ROOT

OUTAGE = "The outage happened because the TLS certificate had expired."
ASKED = "why did the site go down"


@pytest.fixture
def command(capsys):
    def run(*words, code=0):
        assert main([*map(str, words)]) == code
        printed = capsys.readouterr()
        return printed.err if code else printed.out

    return run


def first(memory, query):
    return next((hit.content for hit in memory.search(query)), None)


def test_installing_from_the_hub_embeds_old_items_and_removing_ends_it(command, tmp_path):
    command("capture", OUTAGE)
    assert "model install" in command("status") and OUTAGE not in command("search", ASKED)
    assert json.loads(command("model", "install", "--json"))["embedded"] == 1
    assert installed.HUB_MODEL in command("status") and OUTAGE in command("search", ASKED)
    assert "embedded 0" in command("model", "install")
    assert "Removed" in command("model", "remove") and "No model" in command("model", "remove")
    assert OUTAGE not in command("search", ASKED) and not list((tmp_path / "model").iterdir())


def test_a_running_adapter_takes_up_a_model_from_a_folder(command, connect, model_home):
    memory = connect().memory
    memory.capture(OUTAGE)
    assert first(memory, ASKED) is None
    command("model", "install", next(model_home.glob("onnx-*")))
    assert first(memory, ASKED) == OUTAGE
    assert first(connect(embedder=False).memory, ASKED) is None


def test_a_bad_folder_is_refused_and_the_model_stays(command, model_home, tmp_path):
    command("model", "install", next(model_home.glob("onnx-*")))
    before = installed.find()
    assert "tokenizer.json" in command("model", "install", tmp_path, code=1)
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("{}")
    assert "cannot be loaded" in command("model", "install", tmp_path, code=1)
    assert installed.find() == before and len(list(installed.home().iterdir())) == 2


@pytest.mark.parametrize("damaged", ["model.json", "onnx-*/model.onnx"])
def test_a_damaged_model_leaves_search_by_words_until_it_is_installed_again(
    command, model_home, damaged
):
    folder = next(model_home.glob("onnx-*"))
    command("model", "install", folder)
    command("capture", OUTAGE)
    next(installed.home().glob(damaged)).write_text("?")
    search = [sys.executable, "-m", "stigmem_openclaw", "search", "outage"]
    done = subprocess.run(search, capture_output=True, text=True, check=True)
    assert OUTAGE in done.stdout and "by words alone" in done.stderr
    command("model", "install", folder)
    assert OUTAGE in command("search", ASKED)


def test_a_write_loads_no_model_and_a_search_reports_to_nobody(model, tmp_path):
    code = """
import sys
from stigmem_openclaw import OpenClawStigmemAdapter
memory = OpenClawStigmemAdapter.local().memory
memory.capture("The car needs tyres.")
assert "numpy" not in sys.modules
assert memory.search("vehicle") and "huggingface_hub" not in sys.modules
"""
    (home := tmp_path / "home").mkdir()
    env = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_"))}
    subprocess.run([sys.executable, "-c", code], env=env | {"HOME": str(home)}, check=True)
    # ONNX Runtime's telemetry would have left an identifier for this machine.
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "questions", "among", "least"),
    [
        ("paraphrases", "questions", 10, 50),
        ("paraphrases", "exact", 1, 15),
        ("notes", "questions", 1, 74),
    ],
)
def test_the_labelled_sets(model, connect, name, questions, among, least):
    data = json.loads((ROOT / f"benchmarks/data/{name}.json").read_text())
    memory = connect().memory
    ids = {memory.capture(note["text"]).id: note["id"] for note in data["notes"]}
    right = [
        any(ids[hit.id] in q["evidence"] for hit in memory.search(q["question"], limit=among))
        for q in data[questions]
    ]
    assert sum(right) >= least


def test_an_exact_name_in_a_long_text_beats_a_short_look_alike(model, connect):
    memory = connect().memory
    exact = "Lunch was pleasant and the weather held. " * 40 + "See load_user_profile, and redis."
    for text in (exact, "Load the user's profile.", "load_user_profiles", "A key-value cache."):
        memory.capture(text)
    assert first(memory, "load_user_profile") == first(memory, "redis") == exact


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        ("The API listens on 8080.", "The API now listens on 9090, as the old one clashed.", "API"),
        (
            "We use npm as the package manager.",
            "No, we use pnpm as the package manager now; npm broke the workspace links.",
            "which package manager do we use?",
        ),
        (
            "The staging database port is 5432.",
            "Correction: the staging database port is 6543 since we put a pooler before it.",
            "what port does staging db listen on?",
        ),
    ],
)
def test_a_correction_comes_before_what_it_corrects(model, connect, old, new, query):
    memory = connect().memory
    for text in (old, new):
        memory.capture(text)
    assert first(memory, query) == new


def test_an_id_inside_a_question_wins(model, connect):
    memory = connect().memory
    wanted = memory.capture("PROJ-4821 is blocked on the vendor contract, which legal is reading.")
    for text in ("Ticket PROJ-4812 status: done.", "Ticket PROJ-4822 status: in review."):
        memory.capture(text)
    assert first(memory, "what is the status of ticket PROJ-4821?") == wanted.content


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Der Datenbankserver läuft in Frankfurt.", "Server"),
        ("Ask Konstantinos about the parking permits.", "Konst"),
        ("Сервер с kubernetes упал ночью.", "what went wrong with kubernetes during our release"),
    ],
)
def test_the_model_loses_no_hit_by_words(model, connect, text, query):
    memory = connect().memory
    for each in (text, OUTAGE):
        memory.capture(each)
    assert text in [hit.content for hit in memory.search(query)]


def test_recall_finds_facts_by_their_kind(model, connect):
    adapter = connect()
    for number in range(10):
        adapter.emit_decision(f"decision:{number}", f"Paint wall {number} green.")
    assert len(adapter.recall_context("recent decisions").facts) == 10


def test_a_namespace_finds_the_same_whatever_another_holds(model, connect):
    store, query = StigmemStore(connect()), "what does he eat"
    store.put(("ann",), "k", {"text": "I am vegetarian and love lentils"})
    before = [hit.key for hit in store.search(("ann",), query=query)]
    store.put(("bob",), "k", {"text": query})
    assert [hit.key for hit in store.search(("ann",), query=query)] == before == ["k"]


@pytest.mark.parametrize(
    "query", ["рецепт борща", "明天的天气", "a3f9c2e17b4d", "penguin migration"]
)
def test_an_unrelated_query_finds_nothing_in_any_script(model, connect, query):
    memory = connect().memory
    for text in ("Сервер снова работает", "数据库已经迁移", "Commit 9be04c7d21aa", OUTAGE):
        memory.capture(text)
    assert first(memory, query) is None
