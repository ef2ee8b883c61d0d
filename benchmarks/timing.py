"""Timing that gives every contender the same machine: they take turns."""

import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parents[1]


def interleaved(calls: Mapping[str, Callable[[int], object]], rounds: int) -> dict[str, float]:
    """Return each call's median in milliseconds, after one round to warm up."""
    taken: dict[str, list[float]] = {name: [] for name in calls}
    for number in range(rounds + 1):
        for name, call in calls.items():
            start = time.perf_counter()
            call(number)
            taken[name].append(time.perf_counter() - start)
    return {name: round(median(times[1:]) * 1e3, 3) for name, times in taken.items()}


def peer_python(name: str, *requirements: str) -> str:
    return subprocess.check_output([ROOT / "scripts/env", name, *requirements], text=True).strip()


def old_package_python() -> str:
    return peer_python("stigmem-openclaw", "stigmem-openclaw==0.9.0a12")
