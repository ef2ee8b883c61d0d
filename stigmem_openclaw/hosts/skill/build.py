"""Writing a skill folder that needs nothing from the machine it was built on."""

import ast
import re
import shutil
import tempfile
from importlib import metadata
from pathlib import Path
from string import Template

from ..._version import __version__
from ...errors import OpenClawConfigError, OpenClawInputError
from ...variables import NAMES

NAME = "stigmem-openclaw"
_PACKAGE = Path(__file__).parents[2]
_TEMPLATES = Path(__file__).with_name("bundle")
_EXTRA = re.compile(r"""\s*;\s*extra == ["'](\w+)["']$""")
_BUNDLED_EXTRAS = ("dkg", "postgres")
# OpenClaw takes at most 256 files, and an agent has no use for these.
_LEFT_OUT = (
    *("conformance", "langchain", "py.typed", "storage/sqlite/ledger.py"),
    *("cli/conformance.py", "cli/install.py", "cli/mcp.py", "cli/model.py", "cli/skill.py"),
    *(
        "text/prompts.py",
        "text/relevance.py",
        "text/rules.py",
        "cli/postgres.py",
        "cli/view.py",
        "storage/postgres/agents.py",
    ),
)
# Of `hosts`, only what the commands use. So a new host or tool adds no file to the bundle.
_FROM_HOSTS = ("listings.py", "options.py", "projects.py", "repository.py")


def build(folder: Path) -> Path:
    """Write the bundle as `folder`, which must be new, empty or an earlier bundle."""
    folder = folder.expanduser().resolve()
    if folder.is_relative_to(_PACKAGE.resolve()) or not _replaceable(folder):
        raise OpenClawInputError(f"{folder} holds other files: name a new or empty folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        staged = Path(scratch, NAME)
        _write(staged)
        folder.mkdir(exist_ok=True)
        shutil.rmtree(folder / _PACKAGE.name, ignore_errors=True)
        shutil.copytree(staged, folder, dirs_exist_ok=True)
    return folder


def requirements() -> list[str]:
    """The other people's libraries that the bundled code imports."""
    try:
        declared = metadata.requires(NAME) or []
    except metadata.PackageNotFoundError:
        raise OpenClawConfigError(f"building the skill needs an installed {NAME}") from None
    split = (_EXTRA.split(line) for line in declared)
    return [needed for needed, *extra in split if not extra or extra[0] in _BUNDLED_EXTRAS]


def _replaceable(folder: Path) -> bool:
    ours = all((folder / name).exists() for name in ("SKILL.md", "run.py", _PACKAGE.name))
    return ours or not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def _left_out(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if not _is_needed(Path(folder, name))]


def _is_needed(path: Path) -> bool:
    if path.name == "__init__.py":
        # A package that has only a docstring is imported just as well without it.
        return len(ast.parse(path.read_bytes()).body) > 1
    if path.parent == _PACKAGE / "hosts":
        return path.name in _FROM_HOSTS
    return path.name != "__pycache__" and path.relative_to(_PACKAGE).as_posix() not in _LEFT_OUT


def _write(folder: Path) -> None:
    needed = requirements()
    shutil.copytree(_PACKAGE, folder / _PACKAGE.name, ignore=_left_out)
    for name in ("adapter.py", "libraries.py", "run.py"):
        shutil.copyfile(_TEMPLATES / f"{name}.in", folder / name)
    declared = "\n".join(f"      - {{ name: {name}, required: false }}" for name in sorted(NAMES))
    template = Template((_TEMPLATES / "SKILL.md.in").read_text("utf-8"))
    page = template.substitute(version=__version__, variables=declared)
    (folder / "SKILL.md").write_text(page, "utf-8")
    (folder / "requirements.txt").write_text("".join(f"{line}\n" for line in needed))
