"""Every result fits what a host will show, and the pages of a long one add up to all of it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stigmem_openclaw.hosts.tools import Context, as_text, call
from stigmem_openclaw.text.fence import CLOSE, OPEN

MOST = 48_000


@pytest.fixture
def context(connect):
    adapter = connect()
    return Context(adapter, adapter.memory, projects=("project:shop",), conversation="now")


def shown(context, tool, /, **arguments):
    text = as_text(call(tool, arguments, context))
    assert len(text.encode()) <= MOST
    return json.loads(text)


def pages(context, tool, /, offset=0, **arguments):
    while offset is not None:
        yield (page := shown(context, tool, offset=offset, **arguments))
        assert page["success"]
        assert page.get("nextOffset", offset + 1) > offset
        offset = page.get("nextOffset")
        assert offset is None or f"offset {offset}" in page["message"]


@pytest.mark.parametrize("piece", ["A line of the log.\n", "日本語😀", '"\\', "<<<\u202e", "a"])
def test_a_long_text_is_read_page_by_page(context, piece):
    text = "Start " + piece * (120_000 // len(piece.encode())) + " end"
    files = [f"{number}/" + "folder/" * 1_000 for number in range(20)]
    id_ = context.memory.capture(text, files=files).id
    read = pages(context, "retrieve_artifact", artifactId=id_)
    assert "".join(page["artifact"]["text"] for page in read) == text
    reviews = pages(context, "get_claim_review", artifactId=id_)
    assert "".join(page["claimReview"]["reviewBody"] for page in reviews) == text
    (hit,) = shown(context, "search_working_memory")["artifacts"]
    assert hit["truncated"]
    assert text.startswith(hit["text"])


def test_long_lists_are_read_page_by_page(context):
    texts = (f"Finding {number}. " + "ね " * 400 for number in range(400))
    ids = [context.memory.capture(text, conversation="now").id for text in texts]
    listed = pages(context, "get_session_summary")
    assert [item["id"] for page in listed for item in page["artifacts"]] == ids
    found = pages(context, "search_working_memory", limit=100)
    assert [hit["id"] for page in found for hit in page["artifacts"]] == ids[:-101:-1]
    first = shown(context, "synthesize_session")
    id_ = first["synthesisArtifactId"]
    rest = pages(context, "retrieve_artifact", artifactId=id_, offset=first["nextOffset"])
    whole = first["synthesis"] + "".join(page["artifact"]["text"] for page in rest)
    assert whole == context.memory.get(id_).content


def test_what_a_result_repeats_is_cut_too(context):
    assert shown(context, "search_working_memory", query="word " * 19_000)["truncated"]
    assert "offset" in shown(context, "get_session_summary", offset=-1)["message"]


def test_a_whole_result_keeps_to_its_budget(context):
    for number in range(60):
        context.adapter.add_constraint("project:shop", f"Rule {number}: " + '"\\" ' * 200)
        context.adapter.emit_handoff("agent:a", "agent:a", f"Rule out {number}", [], "Open a PR")

    @given(st.integers(80, 800) | st.integers(80, 30_000), st.booleans())
    def check(budget, recall):
        tool, arguments = ("recall", {"query": "rule"}) if recall else ("boot", {})
        result = shown(context, tool, tokenBudget=budget, wait_for_previous=True, **arguments)
        assert len(as_text(result).encode()) <= 4 * budget
        assert result["summary"].endswith(CLOSE) or budget < 300
        assert result["facts"] or budget < 2_000

    check()


def test_a_large_budget_is_read_in_fenced_pages(context):
    text = "Use kilns" + " because of this" * 8_000
    context.adapter.emit_decision("decision:long", text)
    read = [page["summary"] for page in pages(context, "recall", query="kilns", tokenBudget=60_000)]
    assert all(page.startswith(OPEN) and page.endswith(CLOSE) for page in read)
    inner = (page[len(OPEN) + 1 : -len(CLOSE) - 1].removeprefix("…") for page in read)
    assert text in "".join(inner)
