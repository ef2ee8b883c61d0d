"""Score note extraction on labelled samples: `python -m benchmarks.extraction [FILE]`.

Without a file it uses the held-out, model-labelled samples. A file has their shape:
`{"samples": [{"text": ..., "notes": [{"key": ..., "category": ..., "also": [...]}]}]}`, where the
optional `also` lists other keys for the same fact. Only totals are printed, so the samples stay
unseen. A note is right when it holds a labelled key, and a label is found when a note holds one.
"""

import argparse
import json
import time
import timeit
from pathlib import Path
from typing import Any

from stigmem_openclaw.text.extraction import Note, extract_facts

SAMPLES = Path(__file__).parent / "data" / "extraction_heldout.json"

Label = dict[str, Any]


def run(path: Path = SAMPLES) -> dict[str, Any]:
    """Return precision and recall, with and without the category, and the time per kilobyte."""
    samples = json.loads(path.read_text(encoding="utf-8"))["samples"]
    results = [(extract_facts(sample["text"]), sample["notes"]) for sample in samples]
    texts = [sample["text"] for sample in samples]
    seconds = timeit.repeat(
        lambda: [extract_facts(text) for text in texts], timer=time.process_time, number=1
    )
    return {
        "samples": len(samples),
        "labelled": sum(len(labels) for _, labels in results),
        "found": sum(len(notes) for notes, _ in results),
        "ignoring_category": _score(results, by_category=False),
        "requiring_category": _score(results, by_category=True),
        "ms_per_kb": round(min(seconds) * 1e6 / sum(map(len, texts)), 2),
    }


def _score(
    results: list[tuple[list[Note], list[Label]]], *, by_category: bool
) -> dict[str, float | None]:
    def matches(note: Note, label: Label) -> bool:
        keys = (label["key"], *label.get("also", ()))
        has_key = any(_bare(key) in _bare(note.text) for key in keys)
        return has_key and (not by_category or note.category == label["category"])

    right: list[bool] = []
    recalled: list[tuple[str, bool]] = []
    for notes, labels in results:
        right += [any(matches(note, label) for label in labels) for note in notes]
        recalled += [(each["category"], any(matches(n, each) for n in notes)) for each in labels]
    return {
        "precision": _share(right),
        "recall": _share([found for _, found in recalled]),
        "root_cause_recall": _share([found for kind, found in recalled if kind == "root_cause"]),
    }


def _bare(text: str) -> str:
    """A key is copied from the answer, so it may have the bold marks that a note drops."""
    return " ".join(text.replace("**", "").casefold().split())


def _share(outcomes: list[bool]) -> float | None:
    return round(sum(outcomes) / len(outcomes), 3) if outcomes else None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=SAMPLES)
    print(json.dumps(run(parser.parse_args().file), indent=2))
