"""Score note extraction on the held-out, model-labelled samples.

Run with `python -m benchmarks.extraction`. Only totals are printed, so the samples stay unseen.
A note is right when it holds a labelled key, and a label is found when a note holds its key.
"""

import json
import time
import timeit
from pathlib import Path
from typing import Any

from stigmem_openclaw.text.extraction import Note, extract_facts

SAMPLES = Path(__file__).parent / "data" / "extraction_heldout.json"

Label = dict[str, str]


def run() -> dict[str, Any]:
    """Return precision and recall, with and without the category, and the time per kilobyte."""
    samples = json.loads(SAMPLES.read_text(encoding="utf-8"))["samples"]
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


def _score(results: list[tuple[list[Note], list[Label]]], *, by_category: bool) -> dict[str, float]:
    def matches(note: Note, label: Label) -> bool:
        has_key = label["key"].casefold() in note.text.casefold()
        return has_key and (not by_category or note.category == label["category"])

    right: list[bool] = []
    recalled: list[bool] = []
    for notes, labels in results:
        right += [any(matches(note, label) for label in labels) for note in notes]
        recalled += [any(matches(note, label) for note in notes) for label in labels]
    return {
        "precision": round(sum(right) / max(len(right), 1), 3),
        "recall": round(sum(recalled) / len(recalled), 3),
    }


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
