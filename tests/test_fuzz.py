"""Whatever they are given, the parsers answer or raise one of the library's own errors."""

import io
import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stigmem_openclaw import OpenClawError, OpenClawStigmemAdapter, clock
from stigmem_openclaw.endpoint import Endpoint
from stigmem_openclaw.facts import presentation
from stigmem_openclaw.facts.current import current
from stigmem_openclaw.stores.node import wire
from stigmem_openclaw.stores.node.channels import card_facts

EXPORT = (Path(__file__).with_name("fixtures") / "format-1.jsonl").read_text().splitlines()
RECORDS = [json.loads(line) for line in EXPORT[1:-1]]
ONE_OF_EACH = list({record["kind"]: record for record in RECORDS}.values())

any_text = st.text(st.characters(exclude_categories=()), max_size=12) | st.just("\ud800")
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | any_text,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(any_text, inner, max_size=2),
    max_leaves=3,
)


@st.composite
def damaged(draw, records):
    """A real record with one field, at the top or one level down, replaced."""
    record = json.loads(json.dumps(draw(st.sampled_from(records))))
    holder = draw(st.sampled_from([record, *(v for v in record.values() if isinstance(v, dict))]))
    holder[draw(st.sampled_from(sorted(holder)))] = draw(any_json)
    return record


@pytest.mark.parametrize("sample", ONE_OF_EACH, ids=lambda record: record["kind"])
@given(data=st.data())
def test_a_damaged_line_is_named_or_leaves_a_usable_store(tmp_path_factory, sample, data):
    lines = [EXPORT[0], json.dumps(data.draw(damaged([sample]))), '{"kind":"end","records":1}']
    with OpenClawStigmemAdapter.local(tmp_path_factory.mktemp("fuzz") / "m.db") as adapter:
        try:
            adapter.import_from(io.BytesIO("\n".join(lines).encode()))
        except OpenClawError as error:
            assert str(error).startswith("line 2: ")
        else:
            assert adapter.export_to(io.BytesIO()) == {sample["kind"]: 1}


@given(damaged([record for record in RECORDS if record["kind"] == "fact"]))
def test_a_damaged_row_from_a_node_is_skipped_or_can_be_shown(row):
    if fact := wire.decode(row, ["agent:b"], "node.test"):
        held = current([fact], clock.stamp())
        context = presentation.context("", held, presentation.fact_items("", held), [], 100)
        assert len(context.summary.encode()) <= 400


@given(st.lists(st.text(max_size=30).filter(lambda text: "(conf=" not in text), max_size=4))
def test_a_card_gives_back_its_values(values):
    lines = "".join(f"\n  x:r{n}: {value} (conf=1.00)" for n, value in enumerate(values))
    assert [value for _, value in card_facts(f"Entity: e\nFacts:{lines}")] == values


@given(st.sampled_from(["", "http://", "https://", "http://["]), any_text, any_text)
def test_no_url_sends_a_key_in_clear_text_beyond_loopback(start, rest, key):
    with suppress(OpenClawError):
        endpoint = Endpoint.parse(start + rest, key)
        assert endpoint.url.startswith("https://") or endpoint.loopback or not endpoint.key
