import json
import os
import stat
import sys

import pytest

from stigmem_openclaw import OpenClawConfigError
from stigmem_openclaw.cli import main
from stigmem_openclaw.hosts.claude_code.install import INSTALLER
from stigmem_openclaw.hosts.coding.parts import SERVER

from .helpers import payload, run_hook

install, status, uninstall = INSTALLER.install, INSTALLER.status, INSTALLER.uninstall
THEIR_HOOK = {"type": "command", "command": "say fertig ✓"}
THEIRS = {
    "model": "opus",
    "hooks": {"Stop": [{"hooks": [THEIR_HOOK]}], "PreToolUse": [{"matcher": "Bash", "hooks": []}]},
}
STATE = {"numStartups": 4, "mcpServers": {"other": {"command": "other"}}, "last": "cut \ud83d"}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "home" / ".claude").mkdir(parents=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    return tmp_path / "home"


@pytest.fixture
def settings(home):
    return home / ".claude" / "settings.json"


@pytest.fixture
def state(home):
    return home / ".claude.json"


def read(path):
    return json.loads(path.read_text("utf-8-sig"))


def test_install_can_be_repeated_and_undone_around_the_users_settings(settings, state, capsys):
    before = json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n"
    settings.write_text(before, "utf-8")
    state.write_text(json.dumps(STATE))
    assert status() is None
    assert main(["install", "claude-code"]) == 0
    assert str(settings) in capsys.readouterr().out
    assert read(settings)["hooks"]["Stop"][0] == {"hooks": [THEIR_HOOK]}
    assert read(state)["mcpServers"].keys() == {"other", SERVER}
    events = ["SessionStart", "UserPromptSubmit", "Stop", "SubagentStart", "SubagentStop"]
    assert status() == {"hooks": events, "server": True, "python": sys.executable, "problems": []}
    installed = settings.read_bytes(), state.read_bytes()
    assert "already" in install()[0]
    assert (settings.read_bytes(), state.read_bytes()) == installed
    assert main(["uninstall", "claude-code", "--yes"]) == 0
    assert (settings.read_text("utf-8"), read(state)) == (before, STATE)
    assert status() is None


def test_the_installed_hook_ignores_modules_in_the_project(settings, tmp_path):
    install()
    (tmp_path / "project").mkdir()
    for name in ("stigmem_openclaw", "json", "attrs"):
        (tmp_path / "project" / f"{name}.py").write_text("raise SystemExit(2)")
    command = read(settings)["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    data = payload("SessionStart", tmp_path / "project")
    reply = run_hook(data, command, cwd=tmp_path / "project", PYTHONPATH=".")
    assert reply.keys() == {"hookSpecificOutput"}


@pytest.mark.parametrize(
    "data",
    [b"", b" \r\n", b"\xef\xbb\xbf", b"\xef\xbb\xbf{}", b'{"hooks": null}'],
)
def test_blank_files_and_byte_order_marks_are_read(settings, data):
    settings.write_bytes(data)
    install()
    assert len(read(settings)["hooks"]) == 5


@pytest.mark.parametrize(
    ("broken", "data"),
    [
        ("settings", b'{"model": "opus",}'),
        ("settings", b"// mine\n{}"),
        ("settings", b'{"name": "caf\xe9"}'),
        ("settings", b'{"hooks": []}'),
        ("settings", b'{"hooks": {"Stop": {}}}'),
        ("settings", "{}".encode("utf-16")),
        ("state", b"[]"),
        ("state", b'{"cost": NaN}'),
        ("state", b'{"mcpServers": []}'),
    ],
)
def test_a_file_that_cannot_be_understood_stops_every_change(request, home, broken, data):
    path = request.getfixturevalue(broken)
    path.write_bytes(data)
    with pytest.raises(OpenClawConfigError, match=f"{path.name} was left as it is"):
        install()
    assert {file: file.read_bytes() for file in home.rglob("*") if file.is_file()} == {path: data}
    assert str(path) in status()["problems"][0]


def test_links_permissions_and_line_ends_are_kept(settings, state, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_bytes(b'{\r\n\t"model": "opus"\r\n}\r\n')
    real.chmod(0o640)
    settings.symlink_to(real)
    install()
    assert settings.is_symlink()
    assert real.read_bytes().startswith(b'{\r\n\t"model": "opus",\r\n\t"hooks"')
    assert [stat.S_IMODE(path.stat().st_mode) for path in (real, state)] == [0o640, 0o600]


def test_a_read_only_file_stops_every_change(settings, state, monkeypatch):
    # Root may write to anything, so access goes by the owner's permission for every user.
    monkeypatch.setattr(os, "access", lambda path, mode: os.stat(path).st_mode >> 6 & mode == mode)  # noqa: PTH116
    state.write_text("{}")
    state.chmod(0o400)
    with pytest.raises(OpenClawConfigError, match="read-only"):
        install()
    assert not settings.exists()


def test_a_chosen_config_folder_holds_both_files(home, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
    assert uninstall() == ["Claude Code was not set up."]
    assert not (tmp_path / "work").exists()
    install()
    assert {path.name for path in (tmp_path / "work").iterdir()} == {
        "settings.json",
        ".claude.json",
    }
    assert not any(path.is_file() for path in home.rglob("*"))


def test_status_notices_a_moved_python_and_install_repins_it(settings, state):
    install()
    for path in (settings, state):
        path.write_text(path.read_text().replace(sys.executable, "/gone/python"))
    edited = read(settings) | {"disableAllHooks": True}
    edited["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 99
    edited["hooks"]["Stop"][0]["hooks"].append(THEIR_HOOK)
    del edited["hooks"]["SubagentStop"]
    settings.write_text(json.dumps(edited))
    problems = " ".join(status()["problems"])
    assert all(word in problems for word in ("/gone/python", "disableAllHooks", "SubagentStop"))
    assert "disableAllHooks" in " ".join(install())
    assert "/gone/" not in settings.read_text() + state.read_text()
    assert read(settings)["hooks"]["Stop"][0]["hooks"][0]["timeout"] == 99
    uninstall()
    assert read(settings)["hooks"] == {"Stop": [{"hooks": [THEIR_HOOK]}]}


def test_a_server_that_the_user_set_up_is_left_alone(state):
    own = {"mcpServers": {SERVER: {"command": "stigmem-openclaw", "args": ["mcp", "--space", "x"]}}}
    state.write_text(json.dumps(own))
    assert "was kept" in " ".join(install())
    uninstall()
    assert read(state) == own
