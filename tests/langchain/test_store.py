import asyncio
import functools
import io
import itertools
from datetime import datetime
from typing import TypedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore, GetOp, PutOp
from langgraph.store.memory import InMemoryStore

from stigmem_openclaw import AsyncOpenClawStigmemAdapter, OpenClawInputError, OpenClawStigmemAdapter
from stigmem_openclaw.langchain import StigmemStore

NS = ("users", "u1")


@pytest.fixture
def kept(adapter):
    return StigmemStore(adapter)


def keys(items):
    return [item.key for item in items]


labels = st.sampled_from(["a", "ab", "a ", "A", "%", "_", 'a","b', "é", "*", "~"])
paths = st.lists(labels, max_size=2).map(tuple)
namespaces = st.lists(labels, min_size=1, max_size=3).map(tuple)
small = st.integers(0, 3)
scalars = st.one_of(st.none(), st.booleans(), small, st.sampled_from(["x", "y", 1.5]))
nested = scalars | st.lists(small, max_size=2) | st.dictionaries(st.just("k"), scalars)
values = st.fixed_dictionaries({"n": small}, optional={"v": nested})
orders = st.dictionaries(st.sampled_from(["$gt", "$gte", "$lt", "$lte"]), small, min_size=1)
equalities = st.dictionaries(st.sampled_from(["$eq", "$ne"]), nested, min_size=1)
filters = st.fixed_dictionaries({}, optional={"n": small | orders, "v": nested | equalities})
names = st.sampled_from(["k", "k ", ""])
puts = st.builds(PutOp, namespaces, names, values | st.none(), ttl=st.none(), index=st.none())


def test_it_behaves_as_the_in_memory_store(adapter):
    spaces = itertools.count()

    def seen(items):
        return {(item.namespace, item.key): item.value for item in items if item}

    @settings(max_examples=40)
    @given(st.lists(puts, min_size=4, max_size=12), st.data())
    def check(writes, data):
        ours, theirs = StigmemStore(adapter, space=f"s{next(spaces)}"), InMemoryStore()
        again = [op._replace(value=data.draw(values | st.none())) for op in writes[:3]]
        reads = [GetOp(op.namespace, op.key) for op in writes]
        for batch in (writes, again + reads, reads):
            assert seen(ours.batch(batch)) == seen(theirs.batch(batch))
        for prefix in ((), writes[0].namespace[:1], data.draw(paths)):
            wanted = {"filter": data.draw(filters), "limit": 99}
            assert seen(ours.search(prefix, **wanted)) == seen(theirs.search(prefix, **wanted))
        # InMemoryStore goes on listing a namespace that was emptied, or only read.
        live = InMemoryStore()
        live.batch([PutOp(i.namespace, i.key, i.value) for i in theirs.search((), limit=99)])
        for sides in ({}, {"prefix": data.draw(paths)}, {"suffix": data.draw(paths)}):
            page = {"max_depth": data.draw(st.none() | small), "offset": data.draw(small), **sides}
            assert ours.list_namespaces(**page, limit=4) == live.list_namespaces(**page, limit=4)

    check()


class State(TypedDict):
    said: str
    recalled: list[str]


def graph_on(store):
    def remember(state: State, config, *, store: BaseStore):
        namespace = ("memories", config["configurable"]["user"])
        hits = store.search(namespace, query=state["said"])
        store.put(namespace, state["said"], {"text": state["said"]})
        return {"recalled": [hit.value["text"] for hit in hits]}

    builder = StateGraph(State).add_node(remember).add_edge(START, "remember")
    return builder.compile(store=store)


async def test_a_compiled_graph_recalls_after_a_restart_and_keeps_users_apart(connect):
    def user(name):
        return {"configurable": {"user": name}}

    first = connect()
    for said in ("I am allergic to peanuts", "My bicycle is green"):
        graph_on(StigmemStore(first)).invoke({"said": said}, user("u1"))
    first.close()
    graph, question = graph_on(StigmemStore(connect())), {"said": "Is a peanut safe?"}
    assert (await graph.ainvoke(question, user("u1")))["recalled"] == ["I am allergic to peanuts"]
    assert graph.invoke(question, user("u10"))["recalled"] == []


async def test_async_calls_run_together_on_the_async_adapter(tmp_path):
    async with AsyncOpenClawStigmemAdapter.local(tmp_path / "memory.db") as adapter:
        store = StigmemStore(adapter)
        await asyncio.gather(*(store.aput(NS, str(n), {"text": "tea"}) for n in range(12)))
        await store.adelete(NS, "0")
        assert len(await store.asearch(NS, query="tea", limit=99)) == 11
        assert await store.alist_namespaces() == [NS]


def test_a_query_ranks_and_combines_with_filters_and_pages(kept):
    kept.put(NS, "both", {"text": "green tea", "n": 1})
    kept.put(NS, "one", {"text": "black tea", "n": 2})
    kept.put(NS, "none", {"text": "coffee", "n": 3})
    hits = kept.search(NS, query='"green" OR tea*')
    assert keys(hits) == ["both", "one"] and hits[0].score > hits[1].score
    assert keys(kept.search(NS, query="green tea", offset=1)) == ["one"]
    assert keys(kept.search(NS, query="green tea", filter={"n": 2}, limit=1)) == ["one"]
    assert keys(kept.search(NS, offset=1, limit=1)) == ["one"]
    assert kept.search(NS, query="?!") == kept.search(NS, limit=0) == []


def test_unmatched_items_can_follow_the_matches(adapter):
    store = StigmemStore(adapter, include_unmatched=True)
    store.put(NS, "tea", {"text": "tea"})
    store.put(NS, "pizza", {"text": "pizza"})
    hits = store.search(NS, query="tea")
    assert keys(hits) == ["tea", "pizza"] and hits[1].score is None


def test_index_chooses_the_searchable_fields(adapter):
    store = StigmemStore(adapter, index=["title"])
    value = {"title": "apple", "parts": [{"body": "pear\nplum"}]}
    store.put(NS, "default", value)
    store.put(NS, "path", value, index=["parts[*].body"])
    store.put(NS, "object", value, index=["parts"])
    store.put(NS, "hidden", value, index=False)
    assert keys(store.search(NS, query="apple")) == ["default"]
    assert set(keys(store.search(NS, query="plum"))) == {"path", "object"}
    assert store.get(NS, "hidden").value == value


def test_ordering_filters_skip_what_they_cannot_compare(kept):
    for key, at in {"none": None, "number": 5, "old": "2020-01-01", "new": "2030-01-01"}.items():
        kept.put(NS, key, {"at": at})
    assert keys(kept.search(NS, filter={"at": {"$gt": 1}})) == ["number"]
    assert keys(kept.search(NS, filter={"at": {"$gt": "2025-01-01"}})) == ["new"]


def test_an_overwrite_replaces_the_words(kept):
    kept.put(NS, "k", {"text": "tea"})
    before = kept.get(NS, "k")
    kept.put(NS, "k", {"text": "coffee"})
    (after,) = kept.search(NS, query="coffee")
    assert after.created_at == before.created_at < after.updated_at
    assert kept.search(NS, query="tea") == []


@pytest.mark.parametrize("others", [0, 20])
def test_a_delete_erases_every_version_from_the_files(kept, on_disk, others):
    kept.put(("zqxlabel",), "zqxkey", {"text": "zqxfirst"})
    for n in range(others):
        kept.put(NS, str(n), {"text": f"filler {n}"})
    kept.put(("zqxlabel",), "zqxkey", {"text": "zqxsecond"}, index=None if others else False)
    assert b"zqx" in on_disk()
    kept.delete(("zqxlabel",), "zqxkey")
    assert b"zqx" not in on_disk()
    assert len(kept.search((), query="filler", limit=99)) == others


def test_secrets_reach_no_file(kept, on_disk, secret):
    password = "Zq7" + secret[-12:]
    kept.put(("t", secret), secret, {"note": f"use {secret}", "password": password}, ["password"])
    assert kept.get(("t", secret), secret).value["note"] == "use [REDACTED]"
    assert kept.list_namespaces(suffix=(secret,)) == kept.list_namespaces() != []
    assert secret[-12:].encode() not in on_disk()


def test_redaction_can_be_switched_off(adapter, secret):
    store = StigmemStore(adapter, redaction=False)
    store.put(NS, "k", {"token": secret})
    assert store.get(NS, "k").value == {"token": secret}


def test_spaces_are_apart(adapter, kept):
    kept.put(NS, "k", {"text": "tea"})
    other = StigmemStore(adapter, space="other")
    other.delete(NS, "k")
    assert other.search((), query="tea") == other.search(()) == other.list_namespaces() == []
    assert kept.get(NS, "k")


@pytest.mark.parametrize(
    "misuse",
    [
        lambda store: store.put(NS, "k", {"at": datetime.now()}),
        lambda store: store.put(NS, "k", [("a", 1)]),
        lambda store: store.put("users", "k", {}),
        lambda store: store.put(NS, "k", {}, index=[1]),
        lambda store: store.search(NS, filter={"n": {"$in": [1]}}),
        lambda store: store.search(NS, filter={"n": {"$gt": None}}),
        lambda store: store.search(NS, filter="n"),
        lambda store: store.search(NS, limit=-1),
        lambda store: store.batch([PutOp(NS, "k", {}), PutOp((), "k", {})]),
        lambda store: store.batch([PutOp(NS, "k", {}), PutOp(NS, 5, None)]),
        lambda store: store.batch([PutOp(NS, "k", {}), "get"]),
        lambda store: StigmemStore("memory.db"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(kept, misuse):
    with pytest.raises(OpenClawInputError):
        misuse(kept)
    assert kept.search(()) == []


def test_ttl_is_refused(kept):
    with pytest.raises(NotImplementedError, match="TTL"):
        kept.put(NS, "k", {}, ttl=5)
    with pytest.raises(NotImplementedError, match="TTL"):
        kept.batch([PutOp(NS, "k", {}, ttl=5)])


def test_documents_are_exported_and_the_later_write_wins(adapter, kept, tmp_path):
    stale, latest, again = io.BytesIO(), io.BytesIO(), io.BytesIO()
    kept.put(NS, "k", {"text": "water"})
    adapter.export_to(stale)
    kept.put(NS, "k", {"text": "tea", "aside": "milk"}, index=["text"])
    StigmemStore(adapter, space="other").put(NS, "k", {"text": "coffee"})
    adapter.export_to(latest)
    with OpenClawStigmemAdapter.local(tmp_path / "copy.db") as copy:
        copy.import_from(io.BytesIO(latest.getvalue() + stale.getvalue()))
        copy.export_to(again)
        assert again.getvalue() == latest.getvalue()
        assert keys(StigmemStore(copy).search(NS, query="tea")) == ["k"]
        assert StigmemStore(copy).search(NS, query="milk") == []


@pytest.mark.parametrize("depth", [201, 450, 100_000])
def test_a_value_or_filter_nested_too_deeply_is_refused_by_name(connect, depth):
    def nested(levels):
        return functools.reduce(lambda inner, _: {"in": inner}, range(levels), "word")

    store = StigmemStore(connect())
    with pytest.raises(OpenClawInputError, match="value is nested too deeply"):
        store.put(("n",), "key", nested(depth))
    with pytest.raises(OpenClawInputError, match="filter is nested too deeply"):
        store.search(("n",), filter=nested(depth))
    store.put(("n",), "key", nested(200))
    assert store.search(("n",), query="word", filter=nested(200))[0].value == nested(200)


def test_a_long_table_is_redacted_by_field_and_found_by_its_last_row(kept, secret):
    rows = [{"note": "hunter2X9!z", "price": number + 0.25} for number in range(12_000)]
    kept.put(NS, "table", {"rows": [*rows, {"password": "hunter2X9!z", "note": f"kiln {secret}"}]})
    last = {"password": "[REDACTED]", "note": "kiln [REDACTED]"}
    assert kept.get(NS, "table").value == {"rows": [*rows, last]}
    for query in ("kiln", "11999.25"):
        assert keys(kept.search(NS, query=query)) == ["table"]
    assert kept.search(NS, query=secret) == []
