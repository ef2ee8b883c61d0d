"""The skill bundle, used as its SKILL.md says, by a Python that has nothing installed."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from stigmem_openclaw import OpenClawInputError
from stigmem_openclaw.cli import COMMANDS, main
from stigmem_openclaw.hosts.skill.build import NAME, build, requirements
from tests.support.node import ROOT
from tests.support.openclaw import OpenClaw

# Room for what a user adds to the folder, and a warning before the limit itself is reached.
SPARE_FILES = 10


def run(*command, cwd, check=True, **variables):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert (done.returncode == 0) == check, done.stdout + done.stderr
    return done.stdout + done.stderr


def blocks(skill, language):
    page = (skill / "SKILL.md").read_text().replace("{baseDir}", str(skill))
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.fixture
def skill(tmp_path):
    assert main(["skill", "build", str(tmp_path / "my skills" / NAME)]) == 0
    return tmp_path / "my skills" / NAME


def test_the_instructions_work_on_a_bare_python(skill, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    path = f"{tmp_path / 'bare/bin'}:{os.environ['PATH']}"
    where = {"cwd": tmp_path, "PATH": path, "PIP_CACHE_DIR": str(ROOT / ".cache/pip")}
    [program] = blocks(skill, "python")
    assert "setup" in run("python3", skill / "run.py", "boot", check=False, **where)
    assert 'run.py" setup' in run("python3", "-c", program, check=False, **where)

    output = run("sh", "-ec", "".join(blocks(skill, "sh")), **where)
    assert "Use one queue for all mail." in output and "stalls when its disk is full" in output
    booted = run("python3", "-c", program, **where)
    assert "dark" in booted and "alerts are next" in booted
    assert "Ready" in run("python3", skill / "run.py", "setup", **where)
    assert "embedded" in run("python3", skill / "run.py", "status", **where, HOME=str(tmp_path))


def test_the_bundled_package_wins_over_an_installed_one(skill, tmp_path):
    program = "import adapter, stigmem_openclaw; print(stigmem_openclaw.__file__)"
    assert str(skill) in run(sys.executable, "-c", program, cwd=tmp_path, PYTHONPATH=str(skill))


def test_every_command_but_the_hosts_own_is_in_the_bundle(skill, tmp_path):
    left_out = {"install", "uninstall", "completion", "mcp", "model", "postgres", "skill"}
    left_out |= {"conformance", "view"}
    names = sorted(set(COMMANDS) - left_out)
    program = f"import adapter, stigmem_openclaw.cli as cli; [*map(cli.load, {names})]"
    run(sys.executable, "-S", "-c", program, cwd=skill, PYTHONPATH=sysconfig.get_path("purelib"))
    refusal = run(
        sys.executable,
        "-S",
        skill / "run.py",
        "mcp",
        cwd=tmp_path,
        check=False,
        PYTHONPATH=sysconfig.get_path("purelib"),
    )
    assert "needs the installed package" in refusal


def test_every_variable_is_declared_and_none_is_required(skill):
    front = (skill / "SKILL.md").read_text().split("---")[1]
    declared = set(re.findall(r"name: (\w+), required: false", front))
    sources = "".join(path.read_text() for path in skill.rglob("*.py"))
    read = set(re.findall(r'environment\.\w+\(\s*"(\w+)"', sources))
    assert read | {"DKG_AUTH_TOKEN", "DKG_DAEMON_URL"} <= declared


def test_the_requirements_are_other_peoples_libraries_only():
    names = {re.match(r"[\w-]+", line)[0].lower() for line in requirements()}
    assert {"attrs", "httpx", "pyoxigraph"} <= names
    assert names.isdisjoint({NAME, "pytest", "mcp"})


def test_the_bundle_is_within_openclaws_limits(skill):
    sizes = [path.stat().st_size for path in skill.rglob("*") if path.is_file()]
    assert len(sizes) <= 256 - SPARE_FILES and max(sizes) <= 2**20 and sum(sizes) <= 8 * 2**20
    assert not list(skill.rglob("*.pyc")) and not list(skill.rglob("openclaw.plugin.json"))


def test_building_again_replaces_the_code_and_no_other_folder(skill, tmp_path):
    (skill / "stigmem_openclaw" / "stale.py").touch()
    (skill / "mine.txt").touch()
    build(skill)
    assert (skill / "mine.txt").exists() and not (skill / "stigmem_openclaw/stale.py").exists()
    for taken in (tmp_path, skill / "mine.txt", ROOT / "stigmem_openclaw" / "new"):
        with pytest.raises(OpenClawInputError, match="other files"):
            build(taken)


def test_an_installed_wheel_builds_the_skill_and_holds_the_plugin(skill, tmp_path):
    site = tmp_path / "site"
    pip = (sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, ROOT)
    run(*pip, cwd=tmp_path, PIP_CACHE_DIR=str(ROOT / ".cache/pip"))
    command = (sys.executable, "-m", "stigmem_openclaw", "skill", "build")
    run(*command, cwd=tmp_path, PYTHONPATH=str(site))
    assert (site / "stigmem_openclaw/hosts/openclaw/plugin/index.js").exists()
    shutil.rmtree(site)
    built = tmp_path / "dist/skill" / NAME
    for name in ("SKILL.md", "requirements.txt", "stigmem_openclaw/hosts/options.py"):
        assert (built / name).read_text() == (skill / name).read_text()
    assert "Written" in run(sys.executable, built / "run.py", "prefer", "user:a", "b", "c", cwd="/")


@pytest.mark.openclaw
def test_openclaw_finds_the_skill_eligible(skill, tmp_path):
    with OpenClaw(tmp_path / "host") as host:
        host.env["PATH"] += f":{Path(sys.executable).parent}"
        host.run("skills", "install", skill)
        info = json.loads(host.run("skills", "info", NAME, "--json"))
    assert info["eligible"] and info["primaryEnv"] == "STIGMEM_API_KEY"
    assert info["requirements"]["bins"] == ["python3"]
