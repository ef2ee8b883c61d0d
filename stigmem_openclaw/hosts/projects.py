"""Where a project's memory and facts are stored.

A space is named after a path, and a project can have had many: subfolders, worktrees, clones and
other machines. All of them are read. Paths are deleted, moved and reused, so each space is marked
with the origin of its repository, and with the clone that works in it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import frozen

from ..memory.api import Memory, space_of
from ..memory.model import ORIGINS, Document
from .repository import CLONE, Project, entity_of, find_project, path_name, real_path

if TYPE_CHECKING:
    from ..adapter import OpenClawStigmemAdapter

# The marks of each space, the oldest first.
Marks = Mapping[str, Sequence[str]]


@frozen
class Places:
    """What one project is stored under.

    Attributes:
        spaces: Its spaces of working memory. New items go to the first.
        entities: Its entities, as far as this machine knows. New facts name the first.
    """

    project: Project
    spaces: tuple[str, ...]
    entities: tuple[str, ...]

    @classmethod
    def of(cls, folder: str | Path, memory: Memory) -> "Places":
        """Look up a folder's project in the database of any space."""
        project, here = find_project(folder), real_path(folder)
        in_use, marks = _spaces_and_marks(memory)
        ours = sorted(name for name in in_use if _belongs(project, name, marks[name]))
        own = [name for name in ours if project.clone in marks[name]]
        root, tops = path_name(project.root), project.worktrees()
        # A new clone goes on in the space of one that is gone, so that there stay few.
        left = [name for name in ours if marks[name] and not Path(name, ".git").exists()]
        left = [name for name in left if not Path(name).is_relative_to(project.root)]
        unused = project.name if root in in_use else root
        home = root if root in ours else next(iter(left), unused)
        above = [p for p in (here, *here.parents) if any(p.is_relative_to(top) for top in tops)]
        earlier = [origin for name in own for origin in _origins(marks[name])]
        names = project.name, *earlier, *map(path_name, (*tops, *above)), *ours
        return cls(project, _distinct(home, *ours), _distinct(*map(entity_of, names)))

    def mark(self, memory: Memory, *also: str) -> None:
        """Mark the spaces that hold something, those named `also`, and with an origin the first."""
        project, storage = self.project, space_of(memory).storage
        if not project.git:
            return
        in_use, marks = _spaces_and_marks(memory)
        always = (*also, *self.spaces[: bool(project.origin)])
        for name in _distinct(*always, *(name for name in self.spaces if name in in_use)):
            is_own = name == self.spaces[0] or Path(name).is_relative_to(project.root)
            new = [project.clone] if is_own and project.clone not in marks[name] else []
            new += [project.origin] if _origins(marks[name])[-1:] != [project.origin] else []
            for key in filter(None, new):
                with storage.write(lock=name) as tx:
                    tx.documents.put(Document.own(name, ORIGINS, key, {}, tx.stamp()), {})

    def all_entities(self, adapter: "OpenClawStigmemAdapter") -> tuple[str, ...]:
        """Add the folders that other machines have named in the shared facts."""
        if not self.project.origin:
            return self.entities
        return _distinct(*self.entities, *adapter._aliases(self.entities[0]))

    def publish(self, adapter: "OpenClawStigmemAdapter", with_facts: Iterable[str]) -> None:
        """Let other machines find those of the project's entities that are `with_facts`."""
        if self.project.origin:
            for alias in sorted(set(with_facts).intersection(self.entities[1:])):
                adapter._add_alias(self.entities[0], alias)


def origin_of(memory: Memory) -> str | None:
    """Return the Git origin with which a space was last marked."""
    _, marks = _spaces_and_marks(memory)
    return next(reversed(_origins(marks[memory.name])), None)


def _spaces_and_marks(memory: Memory) -> tuple[set[str], Marks]:
    marks = defaultdict(list)
    with space_of(memory).storage.read() as tx:
        for mark in sorted(tx.documents.in_every_space(ORIGINS), key=lambda d: d.updated_at):
            marks[mark.space].append(mark.key)
        return set(tx.spaces.in_use()), marks


def _belongs(project: Project, space: str, marks: Sequence[str]) -> bool:
    """Whether a space is the project's. Its marks count before its name."""
    is_root = space == path_name(project.root)
    if project.clone in marks or not project.git:
        return bool(project.git) or is_root
    there = find_project(space) if Path(space).is_absolute() else None
    if not marks or (there and there.clone in marks):
        return is_root or (there is not None and there.name == project.name)
    origins = _origins(marks)
    return origins[-1] == project.origin if origins and project.origin else is_root


def _origins(marks: Sequence[str]) -> list[str]:
    return [mark for mark in marks if not mark.startswith(CLONE)]


def _distinct(*names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
