"""The manual's examples run, and its links and command list are current."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from stigmem_openclaw.cli import COMMANDS
from tests.dkg.standin import StandIn
from tests.support.node import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "conformance/README.md"]
WITH_DKG = ("dkg.md", "langchain.md")


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def succeeds(command, folder, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "HOME": str(folder), "PATH": path, **variables}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "page", sorted(page for page in PAGES if blocks(page, "python")), ids=lambda page: page.name
)
def test_python_examples_run(page, tmp_path):
    with StandIn("current") as node:
        dkg = {"DKG_DAEMON_URL": node.url, "DKG_AUTH_TOKEN": node.token}
        code = "\n".join(blocks(page, "python"))
        succeeds([sys.executable, "-c", code], tmp_path, **(dkg if page.name in WITH_DKG else {}))


def test_the_command_line_page_runs_and_names_every_command(tmp_path):
    page = ROOT / "docs/cli.md"
    printed = succeeds(["bash", "-ec", "".join(blocks(page, "sh"))], tmp_path)
    assert "The design is settled." in printed and "Yes, in full." in printed
    assert [name for name in COMMANDS if f"`{name}`" not in page.read_text()] == []


def test_the_shell_recipe_runs(tmp_path):
    script = "stigmem-openclaw capture Hello\n" + "".join(blocks(ROOT / "docs/recipes.md", "sh"))
    assert "artifacts: 1" in succeeds(["bash", "-ec", script], tmp_path)


def test_the_api_reference_is_current(tmp_path):
    made = succeeds([sys.executable, ROOT / "scripts/api-reference"], tmp_path)
    assert made == (ROOT / "docs/api.md").read_text(), "run: scripts/api-reference > docs/api.md"


def test_the_demo_prints_what_the_readme_shows(store, tmp_path):
    url, key = ([store.url], {"STIGMEM_API_KEY": store.key}) if store else ([], {})
    printed = succeeds([sys.executable, ROOT / "examples/lifecycle.py", *url], tmp_path, **key)
    shown = blocks(ROOT / "README.md", "text")[0]
    varying = r"`(handoff|escalation):\w+`| \((from `agent:planner`, )?unverified\)|\d{4}-\d\d-\d\d"
    assert re.sub(varying, "", printed) == re.sub(varying, "", shown)


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall("^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
