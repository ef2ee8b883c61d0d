"""The vectors, their schema, their README and the runner describe one format."""

import json
import re

import pytest
from jsonschema import Draft202012Validator

from stigmem_openclaw import redact
from stigmem_openclaw.conformance import Case, EmbeddedTarget, load, play
from stigmem_openclaw.conformance.cases import folder
from stigmem_openclaw.conformance.patterns import OPERATORS
from stigmem_openclaw.conformance.templates import BUILDERS

SCHEMA = json.loads((folder() / "schema.json").read_bytes())
PARTS = SCHEMA["$defs"]
CALLS = PARTS["step"]["properties"]["call"]["enum"]
CAPABILITIES = PARTS["case"]["properties"]["requires"]["items"]["enum"]
README = (folder() / "README.md").read_text("utf-8")
FILES = sorted(folder().glob("v1/*.json"))
CASES = load()


def test_the_schema_is_valid():
    Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_file_follows_the_schema(path):
    Draft202012Validator(SCHEMA).validate(json.loads(path.read_bytes()))


@pytest.mark.parametrize(
    "step",
    [
        {"call": "reboot"},
        {"call": "boot", "expects": {}},
        {"call": "boot", "error": "oops"},
        {"call": "boot", "expect": {"facts": [{"$lack": ["x"]}]}},
        {"call": "boot", "expect": {"summary": {"$has": []}}},
        {"call": "boot", "args": {"user_entity": {"$repeats": ["x", 2]}}},
        {"call": "store.write", "args": {"entity": "user:owner"}},
    ],
)
def test_the_schema_refuses_a_slip(step):
    assert not Draft202012Validator(SCHEMA).is_valid([{"description": "x", "steps": [step]}])


def test_descriptions_are_unique_statements():
    assert len({case.name for case in CASES}) == len(CASES)
    assert [c.name for c in CASES if re.search(r"\b(should|must|shall)\b", c.description)] == []


def test_every_case_ends_with_a_check_or_tidies_up_after_one():
    for case in CASES:
        assert any({"expect", "error"} & step.keys() for step in case.steps[-2:]), case.name


def test_every_call_and_capability_is_used():
    assert {step["call"] for case in CASES for step in case.steps} == set(CALLS)
    assert {need for case in CASES for need in case.requires} == set(CAPABILITIES)


def test_the_schema_and_the_runner_know_the_same_operators():
    assert PARTS["pattern"]["anyOf"][1]["properties"].keys() == OPERATORS.keys()
    assert PARTS["builder"]["properties"].keys() == BUILDERS.keys()


def test_the_readme_names_every_part_of_the_format():
    own_calls = [call for call in CALLS if call.startswith(("store.", "disk."))]
    names = [*OPERATORS, *BUILDERS, *CAPABILITIES, *own_calls, *(path.stem for path in FILES)]
    assert [name for name in names if f"`{name}`" not in README] == []


def test_the_example_in_the_readme_is_a_case_that_passes():
    example = json.loads(re.search(r"```json\n(.*?)```", README, re.DOTALL)[1])
    Draft202012Validator(SCHEMA).validate([example])
    assert play(Case(operation="example", **example), EmbeddedTarget()).status == "passed"


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_no_file_holds_a_whole_token(path):
    words = set(re.findall(r"[\w.-]{20,}", path.read_text("utf-8")))
    assert [word for word in words if redact(word) != word] == []
