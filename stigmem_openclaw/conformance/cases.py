"""Finding and reading the vectors."""

import json
from pathlib import Path
from typing import Any

from attrs import Factory, frozen

from ..errors import OpenClawConfigError

BULK = "bulk"
Step = dict[str, Any]


@frozen(kw_only=True)
class Case:
    operation: str
    description: str
    steps: list[Step]
    requires: list[str] = Factory(list)
    let: dict[str, Any] = Factory(dict)
    agents: dict[str, dict[str, Any]] = Factory(dict)
    facts: list[dict[str, Any]] = Factory(list)

    @property
    def name(self) -> str:
        return f"{self.operation}: {self.description}"


def folder() -> Path:
    """A wheel holds the vectors beside this file; a checkout holds them at its top."""
    here = Path(__file__).parent
    for place in (here / "data", here.parents[1] / "conformance"):
        if any(place.glob("v1/*.json")):
            return place
    raise OpenClawConfigError("this copy of the package has no conformance vectors")


def load() -> list[Case]:
    """Return every case. Those that flood the store come last."""
    cases = [
        Case(operation=path.stem, **case)
        for path in sorted(folder().glob("v1/*.json"))
        for case in json.loads(path.read_bytes())
    ]
    return sorted(cases, key=lambda case: BULK in case.requires)
