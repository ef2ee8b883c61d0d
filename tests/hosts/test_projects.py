"""A project is its repository: for the hooks, the tools and the command line."""

import io
import json
import secrets
import shutil

import pytest

from stigmem_openclaw import OpenClawStigmemAdapter
from stigmem_openclaw.cli import main
from stigmem_openclaw.hosts.coding.context import context_for
from stigmem_openclaw.hosts.repository import find_project, origin_name
from stigmem_openclaw.hosts.tools import call
from stigmem_openclaw.hosts.tools.core import CORE
from tests.support.coding_agents import git, repository

from .helpers import ANSWER, FINDING, payload, run_hook

SHOP = "example.invalid/acme/shop"
RULE = "Card numbers never reach our servers."


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", f"https://{SHOP}.git")


@pytest.fixture
def clone(tmp_path):
    return repository(tmp_path / "elsewhere" / "checkout", "git@example.invalid:Acme/shop")


@pytest.fixture
def other(tmp_path):
    return repository(tmp_path / "other" / "shop", "https://example.invalid/rival/shop.git")


@pytest.fixture
def adapter():
    with OpenClawStigmemAdapter.local(dkg=False) as opened:
        yield opened


@pytest.fixture
def command(capsys, monkeypatch):
    def run(folder, *words):
        monkeypatch.chdir(folder)
        assert main([*map(str, words)]) == 0
        return capsys.readouterr().out

    return run


def start(folder, **variables):
    return json.dumps(run_hook(payload("SessionStart", folder), **variables))


def use(adapter, folder, name, /, **args):
    return call(name, args, context_for(adapter, folder=str(folder), host="codex"), CORE)


@pytest.mark.parametrize(
    "url",
    [
        "https://example.invalid/acme/shop",
        "https://me:{secret}@Example.invalid:8443/acme/shop.git/",
        "https://{secret}@example.invalid/acme/shop.git?token={secret}",
        "https://me:a/b@{secret}@example.invalid/acme/shop",
        "ssh://git@example.invalid:22/acme/shop.git",
        "git@example.invalid:acme/shop.git",
        "example.invalid:/acme/shop",
        "ssh://git@ssh.example.invalid:443/acme/shop",
        "https://example.invalid/acme/_git/shop",
    ],
)
def test_every_spelling_of_an_origin_has_one_name_without_its_credential(url):
    assert origin_name(url.format(secret=secrets.token_hex(8))) == SHOP


def test_no_credential_of_the_origin_is_stored(tmp_path):
    secret = secrets.token_hex(8)
    folder = repository(tmp_path / "shop", f"https://me:{secret}@{SHOP}")
    run_hook(payload("Stop", folder, last_assistant_message=ANSWER))
    start(folder)
    ours = [path for name in ("default", "state") for path in (tmp_path / name).rglob("*.db*")]
    assert ours and not any(secret.encode() in path.read_bytes() for path in ours)


@pytest.mark.parametrize("origin", [None, f"https://{SHOP}"])
def test_subfolders_worktrees_and_local_clones_are_one_project(tmp_path, origin):
    root = repository(tmp_path / "shop", origin)
    git(root, "worktree", "add", tmp_path / "feature")
    git(root, "clone", ".", tmp_path / "copy")
    (tmp_path / "link").symlink_to(root)
    folders = ("shop/src", "shop/deleted/deep", "feature/src", "copy", "link")
    assert {find_project(tmp_path / name).name for name in folders} == {
        (origin and SHOP) or str(root)
    }
    assert find_project(repository(root / "vendor")).name == str(root / "vendor")


def test_a_home_that_is_kept_in_git_is_not_everyones_project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := repository(tmp_path / "home", f"https://{SHOP}")))
    assert [find_project(folder).name for folder in (home, home / "src")] == [
        SHOP,
        str(home / "src"),
    ]


@pytest.mark.parametrize("text", ["", "gitdir: nowhere", "gitdir: .git", "\0\xff"])
def test_a_broken_git_file_leaves_the_folder(tmp_path, text):
    (tmp_path / ".git").write_text(text)
    assert find_project(tmp_path).name == str(tmp_path.resolve())


@pytest.mark.parametrize("form", [".", "project:{root}", "{root}", "project:{root}/src"])
def test_a_constraint_holds_in_every_folder_and_on_a_new_machine(
    command, shop, clone, other, tmp_path, monkeypatch, form
):
    monkeypatch.setenv("STIGMEM_URL", f"sqlite:///{tmp_path}/team.db")
    command(shop, "constrain", form.format(root=shop), RULE)
    git(shop, "worktree", "add", tmp_path / "feature")
    for folder in (shop, shop / "src", tmp_path / "feature", clone):
        assert RULE in start(folder) and RULE in command(folder, "boot")
    assert RULE not in start(other) + command(other, "boot")
    shutil.rmtree(shop)
    assert RULE in start(clone, STIGMEM_OPENCLAW_DB=str(tmp_path / "laptop.db"))


def test_a_program_still_boots_with_the_path_that_the_command_named(command, adapter, shop):
    command(shop, "constrain", f"project:{shop}", RULE)
    assert RULE in adapter.boot("user:owner", None, [f"project:{shop}"]).summary


def test_a_constraint_is_found_from_another_clone_on_every_store(
    connect, store, shop, clone, unique
):
    for folder in (shop, clone):
        git(folder, "remote", "set-url", "origin", f"https://example.invalid/{unique}")
    first = context_for(connect(store), folder=str(shop), host=None)
    first.places.publish(
        first.adapter, [first.adapter.add_constraint(f"project:{shop}", RULE).entity]
    )
    assert RULE in use(connect(store), clone, "recall")["summary"]
    assert not first.adapter.recall_context("alias", scope=None).facts


def test_what_is_stored_under_any_of_its_folders_stays_found(command, adapter, shop, clone, other):
    kept = adapter.memory.space(str(shop / "src")).capture(FINDING)
    adapter.memory.capture("The default space speaks of a webhook too.")
    for folder in (shop, clone / "src"):
        assert (
            kept.id in start(folder)
            and kept.id in use(adapter, folder, "recall", query="webhook")["summary"]
        )
        listed = command(folder, "search", "webhook")
        assert kept.id in listed and "default space" in listed
        assert FINDING in command(folder, "show", kept.id)
    assert kept.id in command(other, "search", "webhook", "--space", shop)
    assert kept.id not in command(other, "search", "webhook") + start(other)
    command(clone, "forget", kept.id)
    command(clone, "capture", FINDING, "--space", ".")
    assert kept.id in command(shop, "erase-space", ".")
    assert not adapter.memory.space(str(shop / "src")).search()


def test_memory_follows_an_export_to_a_clone_elsewhere(adapter, shop, clone, tmp_path):
    run_hook(payload("Stop", shop, last_assistant_message=ANSWER))
    adapter.export_to(export := io.BytesIO())
    shutil.rmtree(shop)
    with OpenClawStigmemAdapter.local(tmp_path / "laptop.db", dkg=False) as laptop:
        laptop.import_from(io.BytesIO(export.getvalue()))
        assert "flaky" in use(laptop, clone, "recall", query="flaky tests")["summary"]
        use(laptop, clone, "remember", text=FINDING)
        assert laptop.memory.spaces() == [str(shop)]


def test_a_new_origin_loses_nothing(command, adapter, shop):
    command(shop, "constrain", ".", RULE)
    run_hook(payload("Stop", shop, last_assistant_message=ANSWER))
    use(adapter, shop, "hand_off", text="Half done.")
    git(shop, "remote", "set-url", "origin", "https://example.invalid/acme/renamed")
    assert all(text in start(shop) for text in (RULE, "order queue", "Half done."))
    assert use(adapter, shop, "claim")["claimed"]


def test_constraints_alone_outlast_a_new_origin_and_a_move(command, shop, tmp_path):
    command(shop, "constrain", ".", RULE)
    git(shop, "remote", "rename", "origin", "upstream")
    assert RULE in start(shop.rename(tmp_path / "moved"))


def test_a_subfolders_constraint_holds_at_the_root_without_an_origin(command, tmp_path):
    root = repository(tmp_path / "plain")
    command(root / "src", "constrain", f"project:{root}/src", RULE)
    assert RULE in start(root)


def test_projects_that_began_as_one_template_stay_apart(command, adapter, shop, clone):
    run_hook(payload("Stop", shop, last_assistant_message=ANSWER))
    git(shop, "remote", "set-url", "origin", "https://example.invalid/client/one")
    command(shop, "constrain", ".", RULE)
    assert not any(text in start(clone) for text in (RULE, "order queue"))
    run_hook(payload("Stop", clone, last_assistant_message=FINDING))
    git(clone, "remote", "set-url", "origin", "https://example.invalid/client/two")
    assert ["webhook" in command(folder, "search", "webhook") for folder in (shop, clone)] == [
        False,
        True,
    ]


@pytest.mark.parametrize("place", ["shop/vendor", "scratch"])
def test_a_deleted_or_reused_folder_joins_no_two_repositories(command, shop, tmp_path, place):
    folder = repository(tmp_path / place, "https://example.invalid/other/library")
    command(folder, "constrain", ".", RULE)
    run_hook(payload("Stop", folder, last_assistant_message=ANSWER))
    shutil.rmtree(folder)
    assert not any(text in start(shop) for text in (RULE, "order queue"))
    run_hook(payload("Stop", repository(folder, f"https://{SHOP}"), last_assistant_message=FINDING))
    for here in (folder, shop):
        assert not any(text in start(here) for text in (RULE, "order queue"))
        assert "webhook" in command(here, "search", "webhook")


def test_commands_work_in_a_folder_that_was_deleted(tmp_path, monkeypatch):
    (gone := tmp_path / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    assert [main(words) for words in (["capture", FINDING], ["search", "webhook"], ["boot"])] == [
        0
    ] * 3


def test_work_and_decisions_stay_in_their_project(command, adapter, shop, clone, other):
    use(adapter, shop, "hand_off", text="Drop the orders table.")
    use(adapter, shop, "decide", id="orders", text="Orders move to the ledger.")
    use(adapter, shop, "add_constraint", text="Back up the orders first.")
    command(shop / "src", "handoff", "agent:openclaw", "Rename the orders view.")
    command(shop, "handoff", "agent:openclaw", "Water the plants.", "--project", "none")
    assert "rders" not in start(other) + use(adapter, other, "recall", query="order")["summary"]
    assert "Water" in use(adapter, other, "claim")["summary"]
    assert not use(adapter, other, "claim")["claimed"] and "Nothing" in command(other, "claim")
    for name in ("decision:orders", adapter.inbox().handoffs[-1].entity):
        assert not any(use(adapter, other, tool, id=name)["success"] for tool in ("read", "finish"))
    assert start(clone).lower().count("orders") >= 4
