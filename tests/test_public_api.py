"""The public calls as an editor and a type checker see them, and the layers behind them."""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import stigmem_openclaw
from stigmem_openclaw import (
    AsyncMemory,
    AsyncOpenClawStigmemAdapter,
    DkgSettings,
    Memory,
    OpenClawStigmemAdapter,
    Provenance,
    variables,
)
from stigmem_openclaw.adapter import AdapterDefaults
from stigmem_openclaw.dkg.settings import DkgDefaults
from stigmem_openclaw.memory.model import ProvenanceFields
from tests.support.node import ROOT

PACKAGE = Path(stigmem_openclaw.__file__).parent
TWINS = [(OpenClawStigmemAdapter, AsyncOpenClawStigmemAdapter), (Memory, AsyncMemory)]
NOT_AWAITED = ("local", "from_env", "space", "with_defaults")

# Each line that ends in a comment has a mistake, and no other line has.
PROGRAM = """
from pathlib import Path
from typing import assert_type
from stigmem_openclaw import AsyncOpenClawStigmemAdapter as Async, BootContext, Forgotten
from stigmem_openclaw import OpenClawStigmemAdapter as Sync
from stigmem_openclaw import Nonsense  # no such name

class Mine(Async): ...

async def main(sync: Sync, twin: Async) -> None:
    assert_type(Mine.local(), Mine)
    assert_type(Mine.from_env(timeout=3), Mine)
    assert_type(twin.database_path, Path)
    assert_type(await twin.boot("user:u"), BootContext)
    assert_type(await twin.memory.space("s").erase_space(), Forgotten)
    sync.memory.capture("x", status="validated", agent="agent:a", files=["a.py"])
    sync.memory.capture("x", staus="validated")  # a misspelt keyword
    sync.memory.capture("x", status="valid")  # no such status
    sync.emit_escalation("agent:a", "help", priority="soon")  # no such priority
    Sync.from_env(time_out=3)  # a misspelt default
    Async("sqlite:", nonsense=1)  # not the constructor's
    await twin.memory.capture("x", staus="validated")  # a misspelt keyword
    await twin.recall_context("x", scope="world")  # no such scope
    twin.erase("user:u")  # not awaited
"""


def public(cls):
    return {name for name in dir(cls) if not name.startswith("_")}


def imports(path):
    """Yield the full name of each module that a source file imports, or imports from."""
    package = path.relative_to(PACKAGE).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) - node.level + 1] if node.level else ()
            yield ".".join([*start, *filter(None, [node.module])])


@pytest.mark.parametrize(("sync", "twin"), TWINS)
def test_the_async_twins_have_the_same_members_and_signatures(sync, twin):
    assert public(twin) == public(sync)
    for name in public(sync):
        ours, theirs = getattr(sync, name), getattr(twin, name)
        if isinstance(ours, property):
            assert isinstance(theirs, property), name
        else:
            assert inspect.signature(theirs) == inspect.signature(ours), name
            assert inspect.iscoroutinefunction(theirs) == (name not in NOT_AWAITED), name
    assert inspect.signature(TWINS[0][0]) == inspect.signature(TWINS[0][1])


def test_a_subclass_of_the_twin_opens_itself(tmp_path):
    class Mine(AsyncOpenClawStigmemAdapter):
        pass

    for opened in (Mine.local(tmp_path / "m.db"), Mine.from_env(url=f"sqlite:///{tmp_path}/m.db")):
        assert (type(opened), opened.database_path) == (Mine, tmp_path / "m.db")


def test_a_type_checker_finds_exactly_the_mistakes(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", tmp_path / "program.py"]
    found = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    wrong = {number for number, line in enumerate(PROGRAM.splitlines(), 1) if "  # " in line}
    assert {int(n) for n in re.findall(r"program.py:(\d+): error", found)} == wrong, found


@pytest.mark.parametrize(
    ("keywords", "cls"),
    [(ProvenanceFields, Provenance), (AdapterDefaults, TWINS[0][0]), (DkgDefaults, DkgSettings)],
)
def test_typed_keywords_are_those_that_are_taken(keywords, cls):
    assert list(keywords.__annotations__) == list(inspect.signature(cls).parameters)


@pytest.mark.parametrize("cls", [OpenClawStigmemAdapter, Memory])
def test_every_public_call_documents_its_arguments_and_its_result(cls):
    for name in public(cls):
        member = getattr(cls, name)
        assert member.__doc__, name
        if callable(member):
            signature = inspect.signature(member)
            for parameter in signature.parameters.keys() - {"self"}:
                assert re.search(rf"\n +\**{parameter}: ", member.__doc__), (name, parameter)
            assert ("Returns:" in member.__doc__) == (signature.return_annotation is not None), name


def test_the_package_lists_its_names_and_has_no_way_round_redaction():
    assert dir(stigmem_openclaw) == sorted(stigmem_openclaw.__all__)
    assert not hasattr(Memory, "restore")


def test_only_storage_has_a_driver_or_sql_and_the_rules_know_no_store():
    for path in PACKAGE.rglob("*.py"):
        layer, source = path.relative_to(PACKAGE).parts[0], path.read_text("utf-8")
        imported = set(imports(path))
        if layer != "storage":
            assert "sqlite3" not in imported, path
            assert not re.search(r"INSERT INTO|DELETE FROM|SELECT [^?]* FROM \w+\b", source), path
        if layer in ("facts", "memory", "storage", "text"):
            assert not any(name.startswith(("stores", "hosts", "dkg")) for name in imported), path


def test_variables_are_read_in_one_place_and_all_are_documented():
    readers = [p.name for p in PACKAGE.rglob("*.py") if "os.environ.get" in p.read_text("utf-8")]
    assert readers == ["variables.py"]
    manual = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    ours = [name for name in variables.NAMES if name.startswith(("STIGMEM_", "DKG_"))]
    assert [name for name in ours if name not in manual] == []
