"""Timing that gives every contender the same machine: they take turns."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).parents[1]
# The user's own model must not count in what is measured by words.
os.environ.setdefault("STIGMEM_OPENCLAW_MODEL_HOME", os.devnull)

Worker = Callable[..., Any]


def interleaved(calls: Mapping[str, Callable[[int], object]], rounds: int) -> dict[str, float]:
    """Return each call's median in milliseconds, after one round to warm up."""
    taken: dict[str, list[float]] = {name: [] for name in calls}
    for number in range(rounds + 1):
        for name, call in calls.items():
            start = time.perf_counter()
            call(number)
            taken[name].append(time.perf_counter() - start)
    return {name: round(median(times[1:]) * 1e3, 3) for name, times in taken.items()}


@contextmanager
def worker(python: str, script: str, *arguments: str) -> Iterator[Worker]:
    """Run a script of this folder that answers each line of JSON with another."""
    # -P keeps this folder's modules from hiding the peer's own.
    command = [python, "-E", "-P", Path(__file__).with_name(script), *arguments]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def call(*request: object) -> Any:
            assert process.stdin and process.stdout
            print(json.dumps(request), file=process.stdin, flush=True)
            if not (reply := process.stdout.readline()):
                raise RuntimeError(f"{script} stopped; its error is above")
            return json.loads(reply)

        yield call


def peer_python(name: str, *requirements: str) -> str:
    return subprocess.check_output([ROOT / "scripts/env", name, *requirements], text=True).strip()


def old_package_python() -> str:
    return peer_python("stigmem-openclaw", "stigmem-openclaw==0.9.0a12")
