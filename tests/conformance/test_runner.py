"""A runner that cannot fail proves nothing."""

import pytest

from stigmem_openclaw.conformance import Case, EmbeddedTarget, play
from stigmem_openclaw.conformance.patterns import OPERATORS, matches
from stigmem_openclaw.conformance.templates import expand

# A pattern, a value that fits it, and values that do not.
PATTERNS = [
    ({"a": 1}, {"a": 1, "b": 2}, [{"a": 2}, {"a": True}, {}, [1], None]),
    ({"a": None}, {"a": None}, [{}]),
    ([1, 2], [1, 2.0], [[2, 1], [1], [1, 2, 3], "12"]),
    (False, False, [0, None, ""]),
    ({"$has": ["a", "b"]}, "cab", ["a", None, 1]),
    ({"$has": [{"a": 1}]}, [{"a": 2}, {"a": 1}], [[], [{"a": 2}]]),
    ({"$lacks": ["a", "b"]}, "c", ["b", ["a"], None]),
    ({"$length": 2}, "é", ["éé", [1], 2]),
    ({"$unordered": [{"$any": [1, 2]}, 1]}, [1, 2], [[2, 2], [1], [1, 2, 1]]),
    ({"$starts": [1]}, [1, 2], [[], [2, 1]]),
    ({"$every": 1}, [1, 1], [[1, 2], 1]),
    ({"$in_order": ["a", "b"]}, "bab", ["ba", "a"]),
    ({"$count": ["a", 2]}, "aba", ["a", "aaa"]),
    ({"$regex": "^a"}, "ab", ["b\na", None]),
    ({"$lines": ["a", "b"]}, "a\u2028b", ["a b"]),
    ({"$between": [1, 2]}, 2, [0, 3, "1", None]),
    ({"$any": [1, 2]}, 2, [3]),
    ({"$not": []}, [1], [[]]),
]


@pytest.mark.parametrize(("pattern", "fitting", "others"), PATTERNS, ids=repr)
def test_a_pattern_tells_values_apart(pattern, fitting, others):
    assert matches(fitting, pattern)
    assert [value for value in others if matches(value, pattern)] == []


def test_every_operator_is_tried():
    tried = {key for pattern, *_ in PATTERNS if isinstance(pattern, dict) for key in pattern}
    assert tried >= OPERATORS.keys()


def test_a_variable_keeps_its_type_alone_and_is_text_inside_text():
    variables = {"x": {"ids": [7]}, "trap": "${x}"}
    template = ["${x.ids}", "no. ${x.ids.0}", {"$join": ["${trap}", {"$repeat": ["a", 2]}]}]
    assert expand(template, variables) == [[7], "no. 7", "${x}aa"]


@pytest.mark.parametrize(
    ("step", "detail"),
    [
        ({"args": {"user_entity": "${user}"}, "expect": {"facts": [1]}}, "result.facts is []"),
        ({"args": {"user_entity": "${user}"}, "error": "input"}, "succeeded"),
        ({"args": {"user_entity": ""}}, "unexpected input error"),
        ({"args": {"user_entity": ""}, "error": "write"}, "unexpected input error"),
        ({"args": {"user_entity": ""}, "error": "input", "expect": {"message": ""}}, "message"),
        ({"args": {"user_entity": "${nobody}"}}, "${nobody} names nothing"),
        ({"args": {}, "error": "input"}, "TypeError"),
        ({"for": [{"who": "user:owner"}, {"who": ""}], "args": {"user_entity": "${who}"}}, "empty"),
    ],
)
@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_failure_names_its_step_and_cause(step, detail, asynchronous):
    case = Case(operation="boot", description="x", steps=[{"call": "boot", **step}])
    outcome = play(case, EmbeddedTarget(), asynchronous=asynchronous)
    assert outcome.status == "failed"
    assert outcome.detail.startswith("step 1 (boot): ")
    assert detail in outcome.detail
