"""Setting up Codex, Gemini CLI and OpenCode around what the user has written."""

import json
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stigmem_openclaw import OpenClawConfigError
from stigmem_openclaw.cli import main
from stigmem_openclaw.hosts.coding import jsonc
from stigmem_openclaw.hosts.registry import installer_for

THEIRS = {
    "codex": (
        "codex_home/config.toml",
        '# Mine\nmodel = "o9"  # for now\n\n[mcp_servers.other]\ncommand = "other"\n',
    ),
    "gemini": (
        "gemini_cli_home/.gemini/settings.json",
        '// Mine\n{\n    "mcpServers": {\n        "other": {"url": "x//y"} // for now\n    }\n}\n',
    ),
    "opencode": (
        "xdg_config_home/opencode/opencode.jsonc",
        '{\n\t/* Mine */\n\t"permission": {\n\t\t"*": "ask", // for now\n\t},\n}\n',
    ),
}
EVERY_HOST = pytest.mark.parametrize("host", THEIRS)


@pytest.fixture
def write(tmp_path):
    def write_settings(host, text):
        (path := tmp_path / THEIRS[host][0]).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write_settings


@EVERY_HOST
@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_install_keeps_comments_and_can_be_repeated_and_undone(write, host, start, newline, capsys):
    installer, before = installer_for(host), start + THEIRS[host][1].replace("\n", newline)
    path = write(host, before)
    assert installer.status() is None
    assert main(["install", host, "--yes"]) == 0
    assert ("trust" in capsys.readouterr().out) is (host != "opencode")
    after = path.read_bytes().decode()
    assert all(text in after for text in ("Mine", "for now", '"core"'))
    assert installer.status()["problems"] == [] and "already" in installer.install(True)[0]
    assert main(["uninstall", host]) == 0
    assert path.read_bytes().decode() == before and installer.status() is None


@EVERY_HOST
def test_a_broken_file_stops_every_change(write, host, tmp_path):
    path = write(host, '{"model": ')
    with pytest.raises(OpenClawConfigError, match="was left as it is"):
        installer_for(host).install(True)
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]


def test_what_the_user_adds_to_our_server_stays_and_a_split_setting_is_named(write):
    path, installer = write("codex", ""), installer_for("codex")
    installer.install(True)
    text = path.read_text().replace(
        "required = true", 'required = false\nenv.STIGMEM_URL = "sqlite:"'
    )
    path.write_text(text.replace('"STIGMEM_API_KEY"', '"MINE"'))
    installer.install(True)
    entry = tomllib.loads(path.read_text())["mcp_servers"]["stigmem-openclaw"]
    assert not entry["required"] and {"MINE", "STIGMEM_API_KEY"} <= set(entry["env_vars"])
    assert "STIGMEM_URL is set for the MCP server alone" in installer.status()["problems"][0]


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers.a.command = "x"\nmodel = "m"',
        "[mcp_servers]\n\n# About it\n[tui]\nx = [\n[1]]\n",
    ],
)
def test_no_setting_or_comment_of_codex_moves(write, text):
    path, installer = write("codex", text), installer_for("codex")
    installer.install(True)
    assert path.read_text().startswith(text)
    path.write_text(path.read_text() + "\n# Later\n[later]\nx = 1\n")
    installer.uninstall()
    assert path.read_text() == text.rstrip() + "\n\n# Later\n[later]\nx = 1\n"


def test_servers_in_an_inline_table_are_refused_whole(write, tmp_path):
    path = write("codex", 'mcp_servers = {a = {command = "x"}}\n')
    with pytest.raises(OpenClawConfigError, match="as a table"):
        installer_for("codex").install(True)
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]


def test_a_comment_in_an_object_that_we_filled_outlasts_us(write):
    path, installer = (
        write("gemini", '{\n  "mcpServers": { // for later\n  }\n}\n'),
        installer_for("gemini"),
    )
    installer.install(True)
    installer.uninstall()
    assert "// for later" in path.read_text() and jsonc.loads(path.read_text()) == {}


def test_a_changed_command_has_to_be_trusted_again_and_the_choice_of_tools_stays(write):
    path, installer = write("codex", ""), installer_for("codex")
    hooks = path.with_name("hooks.json")
    installer.install(True)
    trust = f'[hooks.state."{hooks}:stop:0:0"]\ntrusted_hash = "x"\n'
    path.write_text(path.read_text().replace('"core"', '"all"') + trust)
    assert "trust" not in " ".join(installer.install(True)) and '"all"' in path.read_text()
    hooks.write_text(hooks.read_text().replace(sys.executable, "/gone/python"))
    assert "trust" in " ".join(installer.install(True))


def test_opencodes_one_word_permission_goes_on_applying_to_other_tools(write):
    path = write("opencode", '{"permission": "ask"}')
    installer_for("opencode").install(True)
    rules = json.loads(path.read_text())["permission"]
    assert next(iter(rules.items())) == ("*", "ask") and rules["stigmem-openclaw_forget"] == "ask"


VALUES = st.recursive(
    st.none() | st.integers(2, 4) | st.sampled_from(["", "//", '"/*', "é,]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@given(VALUES, VALUES, st.sampled_from([None, 2]), st.sampled_from(["", " // note", " /* note */"]))
def test_any_edit_of_json_with_comments_says_what_is_wanted(old, new, indent, comment):
    text = "// top\n" + json.dumps({"keep": 5, "it": old}, indent=indent).replace(
        "\n", comment + "\n"
    )
    changed = jsonc.edited(text, {"keep": 5, "it": new})
    assert jsonc.loads(changed) == {"keep": 5, "it": new} and changed.startswith("// top\n")
