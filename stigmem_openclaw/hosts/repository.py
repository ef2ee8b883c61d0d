"""Which project a folder belongs to: its Git repository, or outside of any the folder itself.

Git's files are read directly, so that a hook starts no process and a server needs no PATH.
"""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .. import variables
from ..facts.model import normal_entity

CLONE = "clone "
_LONGEST_PATH = 900
_ORIGIN_SECTION = re.compile(r'^\s*\[(?i:remote)\s+"origin"\s*\](.*?)(?=^\s*\[|\Z)', re.M | re.S)
_URL_SETTING = re.compile(r'^\s*url\s*=\s*(?:"([^"\n]*)"|([^\n;#]*))', re.M | re.I)
# A password can hold any character, so all up to the last @ goes.
_URL = re.compile(r"[\w+.-]+://(?:[^?]*@)?([^/:?@]+)(?::\d*)?/([^?#]*)(?:[?#][^@]*)?")
_SCP = re.compile(r"(?:[^/]*@)?([^/:@]{2,}):(?!//)([^?#@]*)")
_MOST_LOCAL_CLONES = 5


class Project(NamedTuple):
    """A project, as seen from one of its folders. All paths are real ones.

    Attributes:
        root: The repository's main worktree, or the folder.
        origin: What all clones share, such as `example.com/acme/shop`. It has no credential.
        git: The folder of Git's own files, if this is a repository.
    """

    root: Path
    origin: str | None = None
    git: Path | None = None

    @property
    def name(self) -> str:
        return self.origin or path_name(self.root)

    @property
    def clone(self) -> str | None:
        """What stays when this clone is moved or given another origin, and no other clone has."""
        if not self.git:
            return None
        with suppress(OSError):
            # Git writes this file once, when it makes a repository.
            made = (self.git / "description").stat()
            return f"{CLONE}{made.st_ino} {made.st_mtime_ns}"
        return CLONE + path_name(self.git)

    @property
    def label(self) -> str:
        """A short name, which gives no path away."""
        return Path(path_name(self.root)).name

    def worktrees(self) -> list[Path]:
        """Return the root, and the repository's other worktrees."""
        links = self.git.glob("worktrees/*/gitdir") if self.git else ()
        return [self.root, *(_pointed_at(link).parent for link in sorted(links))]


def find_project(folder: str | Path, clones: int = _MOST_LOCAL_CLONES) -> Project:
    """Return the project of a folder, which need not exist any more."""
    here = real_path(folder)
    # A home that is kept in Git does not make one project of all that is in it.
    too_wide = {Path(here.anchor), Path(os.path.realpath(os.path.expanduser("~")))}  # noqa: PTH111
    for top in (here, *(parent for parent in here.parents if parent not in too_wide)):
        if git := _git_folder(top):
            is_worktree = git.name == ".git" and git.parent != top
            root = git.parent if is_worktree else git if _has_worktree(git, top) else top
            return Project(root, _origin(git, root, clones), git)
    return Project(here)


def real_path(folder: str | Path) -> Path:
    """A working folder that was deleted has no path any more, but the shell remembers it."""
    try:
        return Path(os.path.realpath(folder))
    except FileNotFoundError:
        return Path(os.path.realpath(Path("/", variables.PWD.read_or(""), folder)))


def path_name(folder: Path) -> str:
    """Name a folder by its path, or by a digest if the path cannot be a name."""
    path = str(folder)
    if path.isprintable() and path == path.strip() and len(path.encode()) <= _LONGEST_PATH:
        return path
    return "path-" + hashlib.sha256(os.fsencode(path)).hexdigest()[:32]


def entity_of(name: str) -> str:
    return normal_entity(f"project:{name}")


def origin_name(url: str) -> str | None:
    """Spell a remote's URL so that HTTPS and SSH agree, with neither a user nor a password."""
    found = _URL.fullmatch(url) or _SCP.fullmatch(url)
    if not found:
        return None
    name = f"{found[1]}/{found[2].strip('/').removesuffix('.git')}".lower()
    # Some services have a host of their own for SSH, and Azure another path too.
    name = name.removeprefix("ssh.").replace(".com/v3/", ".com/", 1).replace("/_git/", "/", 1)
    return name if name.isprintable() and len(name.encode()) <= _LONGEST_PATH else None


def _git_folder(top: Path) -> Path | None:
    """Return the folder of Git's files that all worktrees share, if `top` is one of them."""
    git = top / ".git"
    if os.path.isfile(git):  # noqa: PTH113  Unlike `Path.is_file`, it never raises.
        git = _pointed_at(git)
        git = _pointed_at(git / "commondir") if _text(git / "commondir") else git
    return git if _text(git / "HEAD") else None


def _has_worktree(git: Path, top: Path) -> bool:
    """A bare repository is the root of its worktrees."""
    return top in Project(git, git=git).worktrees()


def _origin(git: Path, root: Path, clones: int) -> str | None:
    section = _ORIGIN_SECTION.search(_text(git / "config"))
    setting = _URL_SETTING.search(section[1]) if section else None
    url = (setting[1] or setting[2] or "").strip() if setting else ""
    if name := origin_name(url):
        return name
    path = url.removeprefix("file://")
    if not (path and clones) or "@" in path or "://" in path or "\0" in path:
        return None
    # A clone of a folder is that folder's project. A bare one's parents have no say.
    source = Path(os.path.realpath(root / path.removesuffix("/.git")))
    return find_project(source, clones - 1).name if _git_folder(source) else path_name(source)


def _pointed_at(file: Path) -> Path:
    target = _text(file).removeprefix("gitdir:").strip().replace("\0", "")
    return Path(os.path.realpath(file.parent / target))


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text("utf-8-sig", "surrogateescape")
    return ""
