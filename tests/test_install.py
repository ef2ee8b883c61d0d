"""The package as users get it, in a clean environment outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys

import httpx
import pytest
from mcp import Client, StdioServerParameters

from tests.support.node import ROOT

NO_SERVER = "postgresql:///shop?host=/nowhere"


def run(*command, cwd, check=True):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, input="")
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A wheel, an sdist and a git URL, made from a copy of the project's files."""
    folder = tmp_path_factory.mktemp("sources")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, listed.stdout.split("\0")):
        (folder / "repo" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "repo" / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for arguments in (("init",), ("add", "."), (*author, "commit", "--message", "Snapshot")):
        run("git", *arguments, cwd=folder / "repo")
    run(sys.executable, "-m", "build", "--outdir", "dist", "repo", cwd=folder)
    return {
        "wheel": next(folder.glob("dist/*.whl")).as_uri(),
        "sdist": next(folder.glob("dist/*.tar.gz")).as_uri(),
        "git": f"git+file://localhost{folder / 'repo'}",
    }


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
async def test_a_clean_install_works(kind, sources, tmp_path):
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    python, program = tmp_path / "env/bin/python", tmp_path / "env/bin/stigmem-openclaw"
    run(python, "-m", "pip", "install", sources[kind], cwd=tmp_path)

    summary = run(python, ROOT / "examples/lifecycle.py", cwd=tmp_path).stdout
    assert "Build the checkout redirect first." in summary
    assert " 0 failed" in run(program, "conformance", cwd=tmp_path).stdout
    run(program, "skill", "build", "bundle", cwd=tmp_path)
    assert next(tmp_path.glob("bundle/**/SKILL.md"))
    assert "[mcp]" in run(program, "mcp", cwd=tmp_path, check=False).stderr
    assert "[view]" in run(program, "view", cwd=tmp_path, check=False).stderr
    importing = run(python, "-c", "import stigmem_openclaw.langchain", cwd=tmp_path, check=False)
    assert "[langchain]" in importing.stderr
    for extra, words in (
        ("semantic", ["model", "install"]),
        ("postgres", ["status", "--db", NO_SERVER]),
    ):
        assert f"[{extra}]" in run(program, *words, cwd=tmp_path, check=False).stderr
    for host in ("codex", "opencode"):
        run(program, "install", host, cwd=tmp_path)

    run(python, "-m", "pip", "install", f"stigmem-openclaw[mcp] @ {sources[kind]}", cwd=tmp_path)
    env = {"STIGMEM_OPENCLAW_DB": os.environ["STIGMEM_OPENCLAW_DB"]}
    server = StdioServerParameters(command=str(program), args=["mcp"], env=env, cwd=tmp_path)
    async with Client(server) as client:
        result = await client.call_tool("set_preference", {"name": "theme", "value": "dark"})
    assert json.loads(result.content[0].text)["created"]


@pytest.mark.postgres
@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_each_extra_works(kind, sources, tmp_path, url, model_home):
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    python, program = tmp_path / "env/bin/python", tmp_path / "env/bin/stigmem-openclaw"

    def add(extra):
        wanted = f"stigmem-openclaw[{extra}] @ {sources[kind]}"
        run(python, "-m", "pip", "install", "--no-compile", wanted, cwd=tmp_path)

    def ours(*words):
        return run(program, *words, cwd=tmp_path).stdout

    add("postgres")
    ours("prefer", "owner", "theme", "dark", "--db", url)
    assert "dark" in ours("boot", "owner", "--db", url)

    add("semantic")
    ours("capture", "The car needs new tyres.")
    assert "tyres" not in ours("search", "vehicle maintenance")
    ours("model", "install", next(model_home.rglob("tokenizer.json")).parent)
    assert "tyres" in ours("search", "vehicle maintenance")

    add("view")
    command = [program, "view", "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            page = httpx.get(viewer.stdout.readline().strip(), trust_env=False)
            linked = re.findall(r'(?:href|src)="([^"]+\.(?:css|js)\b[^"]*)"', page.text)
            loaded = [httpx.get(page.url.join(link), trust_env=False) for link in linked]
            assert loaded and all(reply.is_success for reply in (page, *loaded))
        finally:
            viewer.kill()


@pytest.mark.newest
def test_the_vectors_hold_on_the_newest_python(sources, tmp_path):
    newest = run(ROOT / "scripts/install-python", cwd=ROOT).stdout.strip()
    run(newest, "-m", "venv", "env", cwd=tmp_path)
    python = tmp_path / "env/bin/python"
    run(python, "-m", "pip", "install", sources["wheel"], cwd=tmp_path)
    played = run(python, "-W", "error", "-m", "stigmem_openclaw", "conformance", cwd=tmp_path)
    assert " 0 failed" in played.stdout
