"""The benchmark scores any labelled file."""

import json

from benchmarks.extraction import run


def test_a_labelled_file_is_scored_with_root_causes_apart(tmp_path):
    text = "The job fails because the **disk** is full. I enabled TLS. The sky is blue."
    notes = [
        {"key": "no space", "also": ["**disk** is full"], "category": "root_cause"},
        {"key": "sky", "category": "state_change"},
    ]
    path = tmp_path / "labels.json"
    path.write_text(json.dumps({"samples": [{"text": text, "notes": notes}]}))
    assert run(path)["ignoring_category"] == {
        "precision": 0.5,
        "recall": 0.5,
        "root_cause_recall": 1.0,
    }
