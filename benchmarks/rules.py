"""Score the finding of a user's rules on a file of labelled prompts.

Run with `python -m benchmarks.rules FILE`, where the file holds
`{"samples": [{"text": PROMPT, "rules": [KEY, ...]}]}` and each key is a part of its prompt. Only
totals are printed, so the samples stay unseen. A rule is right when it holds a key, and a key is
found when a rule holds it.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

from stigmem_openclaw.text.rules import find_rules


def run(file: Path) -> dict[str, Any]:
    """Return the counts, precision and recall, and the time for a prompt."""
    samples = json.loads(file.read_text(encoding="utf-8-sig"))["samples"]
    start = time.process_time()
    results = [(find_rules(sample["text"]), sample["rules"]) for sample in samples]
    seconds = time.process_time() - start
    right = [any(_holds(rule, key) for key in keys) for rules, keys in results for rule in rules]
    found = [any(_holds(rule, key) for rule in rules) for rules, keys in results for key in keys]
    return {
        "samples": len(samples),
        "labelled": len(found),
        "kept": len(right),
        "precision": round(sum(right) / max(len(right), 1), 3),
        "recall": round(sum(found) / max(len(found), 1), 3),
        "kept_from_prompts_without_a_rule": sum(len(rules) for rules, keys in results if not keys),
        "ms_per_prompt": round(seconds * 1000 / max(len(samples), 1), 2),
    }


def _holds(rule: str, key: str) -> bool:
    return " ".join(key.casefold().split()) in " ".join(rule.casefold().split())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Score the finding of a user's rules.")
    parser.add_argument("file", type=Path)
    print(json.dumps(run(parser.parse_args().file), indent=2))
