"""Where a project's memory and facts are stored.

A space is named after a path, and a project can have had many: subfolders, worktrees, clones and
other machines. All of them are read. Each is marked with the repository's origin, so that it is
still found when its folder is gone.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import frozen

from ..memory import documents
from ..memory.api import Memory, space_of
from ..memory.model import ORIGINS, Document
from .repository import Project, entity_of, find_project, path_name

if TYPE_CHECKING:
    from ..adapter import OpenClawStigmemAdapter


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
        project, here = find_project(folder), Path(os.path.realpath(folder))
        with space_of(memory).storage.read() as tx:
            marked = tx.documents.spaces_with(ORIGINS, project.name)
            paths = sorted(name for name in tx.spaces.in_use() if _is_in(project, name, here))
            used = [*paths, *sorted(marked)]
            marks = (documents.newest(tx, name, ORIGINS, None) for name in used)
            origins = [mark.key for some in marks for mark in some]
        root, tops = path_name(project.root), project.worktrees()
        # A new clone goes on in the space that the project has, so that there stay few.
        older = [name for name in used if not Path(name).is_relative_to(project.root)]
        home = root if root in used or not older or not project.origin else older[0]
        above = [p for p in (here, *here.parents) if any(p.is_relative_to(top) for top in tops)]
        folders = [*map(path_name, (*tops, *above)), *used]
        entities = map(entity_of, (project.name, *origins, *folders))
        return cls(project, _distinct(home, *used), _distinct(*entities))

    def mark(self, memory: Memory) -> None:
        """Note the origin in those of the spaces that hold something."""
        storage, origin = space_of(memory).storage, self.project.origin
        if not origin:
            return
        with storage.read() as tx:
            marked = tx.documents.spaces_with(ORIGINS, origin)
            new = [name for name in self.spaces if name not in marked and tx.spaces.is_in_use(name)]
        for name in new:
            with storage.write(lock=name) as tx:
                tx.documents.put(Document.own(name, ORIGINS, origin, {}, tx.stamp()), {})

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


def _is_in(project: Project, space: str, here: Path) -> bool:
    if space in (path_name(project.root), path_name(here)):
        return True
    return (
        bool(project.git) and Path(space).is_absolute() and find_project(space).name == project.name
    )


def _distinct(*names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
