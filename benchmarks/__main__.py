"""Run every benchmark, print the results as JSON, and redraw docs/speed.svg."""

import argparse
import json
import math
import sys
from functools import partial
from typing import Any

from . import (
    coding_agents,
    extraction,
    history,
    ingest,
    interfaces,
    langgraph_store,
    meaning,
    node,
    openclaw_shim,
    queue,
    redaction,
    scale,
    search,
    team,
    view,
    working_memory,
)
from .timing import ROOT

_ROW, _LABELS, _DECADE = 26, 380, 110


def ratios(results: dict[str, Any]) -> dict[str, float]:
    """Return how many times faster than its peer each operation is."""
    found = {
        f"{name}, {store} (old package)": case[f"{store}_ratio"]
        for store in ("embedded", "postgres", "node")
        for name, case in results["node"].items()
        if name in ("boot, 20 handoffs", "boot, empty inbox", "handoff, 5 refs", "recall")
    }
    for way in ("one owner's URL", "a role each"):
        found[f"50 agents, postgres, {way} (node)"] = results["team"][way]["ratio"]
    for step, ratio in results["queue"]["rates"]["ratio"].items():
        found[f"work queue, {step} (procrastinate)"] = ratio
    size, largest = list(results["langgraph_store"].items())[-1]
    for name in ("get", "put, new", "list, big namespace", "filter, a tenth match"):
        found[f"{name}, {int(size):,} items (PostgresStore)"] = largest[name]["ratio"]
    found["redaction (detect-secrets)"] = results["redaction"]["throughput_ratio"]
    for part, label in (("search", "mem0"), ("meaning", "with the model; mem0")):
        beside_mem0 = results.get(part, {}).get("times_faster_than_mem0", {})
        found |= {f"{name} ({label})": ratio for name, ratio in beside_mem0.items()}
    return found


def chart(bars: dict[str, float]) -> str:
    """Draw bars on a log scale, starting from parity with the peer."""
    slowest = round(_DECADE * math.log10(min(1, *bars.values())))
    origin, height = _LABELS - slowest, _ROW * (len(bars) + 2)
    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-weight="bold">Times faster than the peer (log scale)</text>',
        f'<path d="M{origin} {_ROW + 4}V{height - 16}" stroke="gray"/>',
    ]
    for row, (name, ratio) in enumerate(sorted(bars.items(), key=lambda bar: -bar[1]), 2):
        y, width = row * _ROW, round(_DECADE * math.log10(ratio))
        shown = ratio if ratio < 10 else round(ratio)
        shapes += [
            f'<text x="{_LABELS - 10}" y="{y}" text-anchor="end">{name}</text>',
            f'<rect x="{origin + min(width, 0)}" y="{y - 14}" width="{abs(width)}" height="18"'
            f' fill="{"steelblue" if ratio >= 1 else "indianred"}"/>',
            f'<text x="{origin + max(width, 0) + 6}" y="{y}">{shown}x</text>',
        ]
    size = f'width="{origin + 4 * _DECADE}" height="{height}"'
    style = 'font-family="sans-serif" font-size="13"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *shapes, "</svg>\n"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", metavar="PATH", help="adds search, beside mem0")
    locomo = parser.parse_args().locomo
    modules = (node, interfaces, openclaw_shim, scale, history, redaction, extraction)
    modules += (team, queue, langgraph_store, working_memory, ingest, coding_agents, view)
    parts = {module.__name__.rpartition(".")[2]: module.run for module in modules}
    if locomo:
        parts["search"] = partial(search.run, locomo)
        parts["meaning"] = partial(meaning.run, locomo)
    results = {}
    for name, run in parts.items():
        print(f"running {name}", file=sys.stderr)
        results[name] = run()
    print(json.dumps(results, indent=2))
    (ROOT / "docs/speed.svg").write_text(chart(ratios(results)))


if __name__ == "__main__":
    main()
