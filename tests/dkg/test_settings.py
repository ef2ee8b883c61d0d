import secrets
import subprocess
import sys

import pytest

from stigmem_openclaw.dkg.settings import DkgSettings
from stigmem_openclaw.errors import OpenClawConfigError

URL = "http://127.0.0.1:9200"


def test_dkg_is_off_without_a_url(monkeypatch):
    monkeypatch.setenv("DKG_AUTH_TOKEN", secrets.token_hex())
    assert DkgSettings.from_env(url="", context_graph="notes") is None


@pytest.mark.parametrize(
    ("url", "token"), [("DKG_DAEMON_URL", "DKG_AUTH_TOKEN"), ("DKG_BASE_URL", "DKG_TOKEN")]
)
def test_variables_override_a_hosts_settings(monkeypatch, url, token):
    key = secrets.token_hex()
    for name, value in {url: URL, token: key, "DKG_WM_CONTEXT_GRAPH": "0xAb/x"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("DKG_TIMEOUT", "2.5")
    found = DkgSettings.from_env(url="http://localhost:1", context_graph="a", assertion_name="b")
    assert found == DkgSettings(URL, key, None, "0xAb/x", "b", timeout=2.5)
    assert key not in repr(found)


def test_the_token_file_may_have_comments_a_bom_and_crlf(monkeypatch, tmp_path):
    key = secrets.token_hex()
    (tmp_path / "auth.token").write_bytes(f"\ufeff# note\r\n\r\n {key} \r\nsecond\r\n".encode())
    monkeypatch.setenv("HOME", str(tmp_path))
    assert DkgSettings(URL, token_file="~/auth.token").endpoint().key == key
    assert DkgSettings(URL).endpoint().key is None
    monkeypatch.setenv("DKG_HOME", "~")
    assert DkgSettings(URL).endpoint().key == key


def test_a_named_token_file_must_exist(tmp_path):
    with pytest.raises(OpenClawConfigError, match="token file"):
        DkgSettings(URL, token_file=tmp_path / "absent").endpoint()


def test_a_token_from_a_file_is_not_sent_in_clear_text(tmp_path):
    (tmp_path / "token").write_text(secrets.token_hex())
    with pytest.raises(OpenClawConfigError, match="clear text"):
        DkgSettings("http://node.invalid", token_file=tmp_path / "token").endpoint()


@pytest.mark.parametrize(
    "bad",
    [
        {"url": "127.0.0.1:9200"},
        {"url": 9200},
        {"context_graph": "two words"},
        {"context_graph": "a/../b"},
        {"assertion_name": "a/b"},
        {"allow_public": "false"},
        {"timeout": 0},
        {"share_timeout": "30"},
        {"contextGraph": "notes"},
    ],
)
def test_a_bad_setting_is_a_config_error(bad):
    with pytest.raises(OpenClawConfigError):
        DkgSettings.from_env(**{"url": URL} | bad)


def test_settings_load_no_heavy_library():
    code = (
        "import sys, stigmem_openclaw.dkg.settings; print({'httpx', 'pyoxigraph'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
