"""Planning an install and checking on one, neither of which starts OpenClaw."""

import io
import json

import pytest

from stigmem_openclaw import OpenClawConfigError
from stigmem_openclaw.hosts.openclaw import PLUGIN_ID, changes, config, install, package
from stigmem_openclaw.hosts.tools import TOOLS
from tests.support.openclaw import programs

HEALTHY = {change.path: change.value for change in changes.wanted({})}


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path))
    monkeypatch.delenv("OPENCLAW_CONFIG_PATH", raising=False)
    return tmp_path


@pytest.fixture
def plugin(state):
    folder = state / "extensions" / PLUGIN_ID
    package.write(folder, state / "sessions.db")
    (state / PLUGIN_ID).mkdir()
    (state / PLUGIN_ID / "changed.json").write_text("[]")
    return folder


def problems(settings):
    config.config_file().write_text(json.dumps(config.nested(HEALTHY | settings)))
    return install.status()["problems"]


def test_nothing_is_installed_at_first():
    assert install.status() is None
    assert "not installed" in install.uninstall()[0]


def test_the_manifest_lists_every_tool(plugin):
    manifest = json.loads((plugin / "openclaw.plugin.json").read_text())
    assert manifest["contracts"]["tools"] == list(TOOLS)
    assert problems({}) == []


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({changes.OPT_IN: None}, "opt-in"),
        ({f"{changes.ENTRY}.enabled": False}, "enabled is false"),
        ({"tools.profile": "coding"}, "tools are hidden"),
        ({changes.DM_SCOPE: "main"}, "share one history"),
        ({"session.groupScope": "main"}, "a group can read"),
        ({f"{changes.ENTRY}.config": {"skipCron": True}}, "skipCron is unknown"),
        ({f"{changes.ENTRY}.config": {"skipCrons": 1}}, "skipCrons must be"),
    ],
)
def test_status_notices(plugin, settings, complaint):
    [problem] = problems(settings)
    assert complaint in problem


def test_status_notices_a_lost_python_and_a_broken_config(plugin, state):
    (plugin / "launch.json").write_text(json.dumps({"command": [str(state / "gone")]}))
    assert "is gone" in problems({})[0]
    config.config_file().write_text("{ broken")
    assert "cannot read" in install.status()["problems"][0]


def test_the_config_is_read_as_json5_with_includes(state):
    (state / "more.json5").write_text("{dmScope: 'per-peer', reset: {mode: 'idle'},}")
    config.config_file().write_text("// Mine.\n{session: {$include: './more.json5', scope: 'x'}}")
    assert config.at(config.read(), "session.reset.mode") == "idle"
    assert changes.DM_SCOPE not in [change.path for change in changes.wanted(config.read())]
    (state / "more.json5").write_text("{$include: './more.json5'}")
    with pytest.raises(OpenClawConfigError, match="too deeply"):
        config.read()


@pytest.mark.parametrize(
    ("tools", "change"),
    [
        ({"profile": "full"}, None),
        ({"profile": "coding", "alsoAllow": ["group:plugins"]}, None),
        ({"profile": "coding"}, ("tools.alsoAllow", [PLUGIN_ID])),
        ({"allow": ["read"]}, ("tools.allow", ["read", PLUGIN_ID])),
    ],
)
def test_tools_are_allowed_only_where_they_are_hidden(tools, change):
    planned = [c[:2] for c in changes.wanted({"tools": tools}) if c.path.startswith("tools.")]
    assert planned == ([change] if change else [])


def test_uninstall_leaves_what_the_user_chose():
    chosen = {"session": {"dmScope": "per-channel-peer"}}
    assert changes.undone(chosen, []) == {}
    assert changes.undone(chosen, [changes.DM_SCOPE]) == {changes.DM_SCOPE: None}
    assert changes.undone({"session": {"dmScope": "per-peer"}}, [changes.DM_SCOPE]) == {}


def test_install_needs_openclaw(monkeypatch, state):
    monkeypatch.setenv("PATH", str(state))
    with pytest.raises(OpenClawConfigError, match="not on PATH"):
        install.install(True)


@pytest.mark.openclaw
@pytest.mark.parametrize("reply", ["", "n\n"])
def test_without_a_yes_the_opt_in_is_shown_and_nothing_changes(monkeypatch, state, capsys, reply):
    monkeypatch.setenv("PATH", programs())
    monkeypatch.setattr("sys.stdin", io.StringIO(reply))
    with pytest.raises(OpenClawConfigError, match="--yes"):
        install.install(False)
    assert changes.OPT_IN in capsys.readouterr().err
    assert list(state.iterdir()) == []
