"""Playing one case: its starting facts, then its calls in order, up to the first wrong answer."""

import json
from collections.abc import Iterator
from typing import Any, Literal

from attrs import frozen

from ..errors import OpenClawError
from ..plain import plain
from .cases import Case, Step
from .patterns import differences
from .stage import Stage, staged
from .targets import Target
from .templates import expand

_DIRECTIONS = ("as", "for")


@frozen
class Outcome:
    """`detail` says what went wrong, or which capabilities the store lacks."""

    case: str
    status: Literal["passed", "failed", "not_run"]
    detail: str = ""


class _MismatchError(Exception):
    pass


def play(case: Case, target: Target, *, asynchronous: bool = False) -> Outcome:
    try:
        if lacking := [need for need in case.requires if not target.offers(need)]:
            return Outcome(case.name, "not_run", f"needs {', '.join(lacking)}")
        with staged(target, asynchronous, case.requires) as stage:
            _act(case, stage)
    except (_MismatchError, OpenClawError) as error:
        return Outcome(case.name, "failed", str(error))
    return Outcome(case.name, "passed")


def _act(case: Case, stage: Stage) -> None:
    variables: dict[str, Any] = dict(stage.names)
    for name, template in case.let.items():
        variables[name] = expand(template, variables)
    stage.agents = expand(case.agents, variables)
    for label, step in _script(case):
        try:
            for row in _rows(step):
                _take(stage, step, variables, expand(row, variables))
        except _MismatchError as error:
            raise _MismatchError(f"{label}: {error}") from None
        except Exception as error:
            raise _MismatchError(f"{label}: {type(error).__name__}: {error}") from error


def _script(case: Case) -> Iterator[tuple[str, Step]]:
    for number, fact in enumerate(case.facts, 1):
        args = {key: value for key, value in fact.items() if key not in _DIRECTIONS}
        directions = {key: fact[key] for key in _DIRECTIONS if key in fact}
        yield f"fact {number}", {"call": "store.write", "args": args, **directions}
    for number, step in enumerate(case.steps, 1):
        yield f"step {number} ({step['call']})", step


def _rows(step: Step) -> list[dict[str, Any]]:
    rows = step.get("for", [{}])
    return [{"i": i} for i in range(rows)] if isinstance(rows, int) else list(rows)


def _take(stage: Stage, step: Step, variables: dict[str, Any], row: dict[str, Any]) -> None:
    step = expand({key: value for key, value in step.items() if key != "for"}, variables | row)
    result = _result(stage, step)
    if "expect" in step and (wrong := next(differences(result, step["expect"]), None)):
        raise _MismatchError(wrong)
    if "as" in step:
        variables[step["as"]] = result


def _result(stage: Stage, step: Step) -> Any:
    """Return the call's result as JSON, or the fields of the error that the step expects."""
    try:
        result = stage.perform(step)
    except OpenClawError as error:
        if error.kind != step.get("error"):
            raise _MismatchError(f"unexpected {error.kind} error: {error}") from None
        return {"message": str(error), **vars(error)}
    if "error" in step:
        raise _MismatchError(f"the call succeeded where a {step['error']} error is due")
    return json.loads(json.dumps(result, default=plain))
