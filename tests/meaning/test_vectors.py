"""When vectors are made, where they reach, and when they go, with a small embedder."""

import asyncio
import io
import math
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stigmem_openclaw import AsyncOpenClawStigmemAdapter, OpenClawConfigError
from stigmem_openclaw.langchain import StigmemRetriever, StigmemStore
from stigmem_openclaw.meaning.encoder import chunks
from stigmem_openclaw.storage import EVERYTHING
from tests.support.postgres import Place

from .conftest import Thesaurus

CAR, LUNCH = "The car needs new tyres.", "Lunch is at noon."


def found(memory, query, **filters):
    return [hit.content for hit in memory.search(query, **filters)]


def stored_vectors(adapter):
    """Count the records and the entries in every database of an adapter."""
    records = entries = 0
    for storage in adapter._databases.in_use():
        with storage.read() as tx:
            blocks = tx.sql.run("SELECT width, TEXT_OF(records) FROM vector_blocks").fetchall()
            records += sum(len(data) // width for width, data in blocks)
            entries += tx.sql.run("SELECT count(*) FROM vector_entries").fetchall()[0][0]
    return records, entries


def fill(adapter, text):
    """Store a text as each kind of item."""
    memory = adapter.memory
    artifact = memory.capture(text, status="validated")
    memory.promote(artifact.id, confirm=True)
    turn = memory.add_turn(f"about {text}", "user", text)
    StigmemStore(adapter).put(("notes",), text, {"text": text})
    return artifact.id, turn.id, adapter.emit_decision(f"decision:{len(text)}", text).fact_ids[0]


def everywhere(adapter, query):
    memory = adapter.memory
    return {
        "artifacts": found(memory, query),
        "turns": [hit.text for hit in memory.search_turns(query)],
        "turns, asked": [hit.text for hit in memory.search_turns(f"Whose {query}?")],
        "shared": [hit.content for hit in memory.search_shared(query)],
        "recall": [str(fact.value) for fact in adapter.recall_context(query).facts],
        "store": [hit.key for hit in StigmemStore(adapter).search(("notes",), query=query)],
    }


def test_every_search_finds_what_was_just_written_and_nothing_unrelated(adapter):
    for text in (CAR, LUNCH):
        fill(adapter, text)
    results = everywhere(adapter, "vehicle")
    assert results == {kind: [CAR] for kind in results}
    assert not any(everywhere(adapter, "physician").values())
    retrieved = StigmemRetriever(adapter=adapter).invoke("vehicle")
    assert [CAR in document.page_content for document in retrieved] == [True, True]


def test_without_a_model_no_vector_is_made(connect, sql_store):
    adapter = connect(sql_store)
    fill(adapter, CAR)
    assert not any(everywhere(adapter, "vehicle").values())
    assert (adapter.catch_up(), stored_vectors(adapter)) == (0, (0, 0))
    assert "model install" in adapter.status()["meaning"]["note"]


def test_pending_work_is_recalled_by_meaning_by_its_parties_alone(adapter, connect, sql_store):
    adapter.emit_handoff("agent:a", "agent:a", CAR, [])
    assert CAR in adapter.recall_context("vehicle").summary
    other = connect(sql_store, "agent:b", embedder=Thesaurus())
    assert not other.recall_context("vehicle").facts


def test_on_a_node_meaning_orders_what_the_node_finds(connect, own_node, thesaurus):
    adapter = connect(own_node, embedder=thesaurus)
    for name, text in (("a", "Book the car today"), ("b", "Book the doctor today")):
        adapter.emit_decision(f"decision:{name}", text)
    assert "car" in str(adapter.recall_context("book vehicle").facts[0].value)


def test_erasing_takes_the_vectors_of_every_model_even_without_one(adapter, connect, sql_store):
    artifact, turn, fact = fill(adapter, CAR)
    fill(adapter, LUNCH)
    assert adapter.catch_up() == 10
    assert connect(sql_store, embedder=Thesaurus(size=64)).catch_up() == 10
    assert stored_vectors(adapter) == (20, 20)
    plain = connect(sql_store)
    for id_ in (fact, artifact):
        plain.erase(id_)
    for id_ in (artifact, turn):
        plain.memory.forget(id_)
    StigmemStore(plain).delete(("notes",), CAR)
    assert stored_vectors(adapter) == (10, 10)
    assert not any(everywhere(adapter, "vehicle").values())
    plain.memory.erase_space()
    assert stored_vectors(adapter) == (4, 4)


def test_an_erased_vector_is_not_in_the_file(connect, thesaurus, tmp_path):
    adapter = connect(embedder=thesaurus)
    doomed = adapter.memory.capture(CAR)
    adapter.memory.capture(LUNCH)
    adapter.catch_up()
    vector = adapter._meaning._open().encoder.records([CAR])[0].tobytes()[8:]

    def is_on_disk():
        return any(vector in path.read_bytes() for path in tmp_path.glob("memory.db*"))

    assert is_on_disk()
    adapter.memory.forget(doomed.id)
    assert not is_on_disk()


def test_spaces_namespaces_users_and_filters_hold(adapter):
    adapter.memory.space("other").capture(CAR)
    adapter.set_preference("user:ann", "ride", "a red car")
    StigmemStore(adapter).put(("elsewhere",), "k", {"text": CAR})
    adapter.catch_up()
    assert not any(everywhere(adapter, "vehicle").values())
    assert adapter.recall_context("vehicle", user="user:ann").facts
    for number in range(250):
        adapter.memory.capture(f"car {number}")
    adapter.memory.capture(CAR, type="plan")
    adapter.memory.add_turn("one", "user", CAR)
    assert found(adapter.memory, "vehicle", type="plan") == [CAR]
    assert found(adapter.memory, "vehicle", until="2020-01-01") == []
    assert adapter.memory.search_turns("vehicle", session_id="two") == []


def test_a_replaced_text_is_found_by_its_new_meaning_only(adapter):
    store = StigmemStore(adapter)
    for text, now, before in ((CAR, "vehicle", "puppy"), ("A dog barks.", "puppy", "vehicle")):
        store.put(("notes",), "k", {"text": text})
        adapter.set_preference("user:owner", "topic", text)
        assert store.search(("notes",), query=now) and adapter.recall_context(now).facts
        assert not any(everywhere(adapter, before).values())
    assert stored_vectors(adapter) == (2, 2)


def test_the_model_runs_while_no_lock_is_held(adapter, thesaurus):
    def write_elsewhere():
        for storage in adapter._databases.in_use():
            with storage.write(lock=EVERYTHING, waits=False) as tx:
                free.append(tx.stamp())

    free = []
    with ThreadPoolExecutor(1) as thread:
        thesaurus.meanwhile = lambda _: thread.submit(write_elsewhere).result()
        for number in range(40):
            adapter.memory.capture(f"note {number}")
        assert "note 0" in thesaurus.seen
        fill(adapter, CAR)
        assert all(everywhere(adapter, "vehicle").values()) and free


def test_a_text_erased_while_it_is_embedded_leaves_no_vector(adapter, thesaurus):
    doomed = adapter.memory.capture(CAR)

    def replace(texts):
        if CAR in texts:
            adapter.memory.forget(doomed.id)
            adapter.memory.capture(LUNCH)

    thesaurus.meanwhile = replace
    assert found(adapter.memory, "vehicle") == []
    assert stored_vectors(adapter) == (0, 0)


def test_a_search_finds_new_items_without_waiting_for_a_writer(adapter):
    adapter.memory.capture(CAR)
    holding, done = threading.Event(), threading.Event()

    def hold():
        with adapter._storage.write(lock=EVERYTHING) as tx:
            tx.stamp()
            holding.set()
            return done.wait(20)

    with ThreadPoolExecutor(1) as thread:
        held = thread.submit(hold)
        holding.wait()
        assert found(adapter.memory, "vehicle") == [CAR]
        done.set()
    assert held.result() and stored_vectors(adapter) == (0, 0)


def test_old_items_are_embedded_once_for_each_model(connect, sql_store, thesaurus):
    for text in (CAR, LUNCH):
        connect(sql_store).memory.capture(text)
    for _ in range(2):
        assert found(connect(sql_store, embedder=thesaurus).memory, "vehicle") == [CAR]
    assert thesaurus.seen.count(CAR) == 1
    other = Thesaurus([("lunch", "meal", "lentils")])
    assert found(connect(sql_store, embedder=other).memory, "meal") == [LUNCH]


def test_a_search_that_is_out_of_time_says_what_it_may_miss(connect, thesaurus):
    for number in range(50):
        connect().emit_decision(f"decision:{number}", f"Buy car {number}")
    adapter, steps = connect(embedder=thesaurus), []
    adapter._meaning.moment = 0
    context = adapter.recall_context("car")
    assert context.facts and "50 item(s)" in context.warnings[0]
    assert adapter.status()["meaning"]["waiting"] == 50
    assert adapter.catch_up(progress=lambda *step: steps.append(step)) == 50
    assert steps[-1] == ("embedding", 50, 50) and adapter.recall_context("vehicle").complete


def test_the_end_of_a_long_text_is_found(adapter):
    text = "Nothing else happened that day. " * 3_000 + CAR
    adapter.memory.capture(text)
    assert found(adapter.memory, "vehicle") == [text]


@given(st.lists(st.sampled_from(["word", " ", ". ", "\n", "\n\n", "x" * 300]), max_size=300))
def test_chunks_are_short_and_lose_nothing(parts):
    pieces = list(chunks(text := "a" + "".join(parts)))
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < len(piece) <= 500 for piece in pieces)


def test_an_import_and_a_restore_are_followed(connect, thesaurus, tmp_path):
    adapter = connect(embedder=thesaurus)
    car = adapter.memory.capture(CAR)
    adapter.export_to(export := io.BytesIO())
    adapter.catch_up()
    adapter.backup(tmp_path / "copy")
    adapter.memory.forget(car.id)
    adapter.memory.capture("A dog barks.")
    assert found(adapter.memory, "puppy") and not found(adapter.memory, "vehicle")
    adapter.restore(tmp_path / "copy")
    assert found(adapter.memory, "vehicle") and not found(adapter.memory, "puppy")
    with adapter.local(tmp_path / "new.db", embedder=thesaurus) as new:
        new.import_from(io.BytesIO(export.getvalue()))
        assert found(new.memory, "vehicle") == [CAR]


@pytest.mark.parametrize(
    ("embedder", "cause"),
    [
        (lambda texts: 1 / 0, "ZeroDivisionError"),
        (lambda texts: [[1.0]], "one vector"),
        (lambda texts: [[float("nan")] for _ in texts], "finite"),
        (lambda texts: [[1.0] * len(text) for text in texts], "embedder"),
        (lambda texts: None, "embedder"),
    ],
)
def test_a_faulty_embedder_costs_no_write_and_no_search(connect, caplog, embedder, cause):
    adapter = connect(embedder=embedder)
    for number in range(40):
        adapter.memory.capture(f"car {number}")
    assert len(found(adapter.memory, "car", limit=50)) == 40
    assert cause in caplog.text and cause in adapter.status()["meaning"]["note"]
    with pytest.raises(OpenClawConfigError, match=cause):
        adapter.catch_up()


def test_a_refused_text_holds_up_no_other_and_is_found_by_words(adapter, thesaurus):
    def refuse(texts):
        if any("refused" in text for text in texts):
            raise ValueError("not this one")

    thesaurus.meanwhile = refuse
    for text in ("old car", "a refused parcel", "new car"):
        adapter.memory.capture(text)
    assert sorted(found(adapter.memory, "vehicle")) == ["new car", "old car"]
    assert found(adapter.memory, "parcel from abroad last winter") == ["a refused parcel"]


def test_the_embedder_gets_no_secret_of_a_query(adapter, thesaurus):
    secret = "ghp_" + "aB3dE6gH9" * 4
    everywhere(adapter, f"who has {secret}")
    assert thesaurus.seen and secret not in " ".join(thesaurus.seen)


def test_facts_that_change_while_they_are_embedded_leave_no_vector(adapter):
    def change():
        for number in range(100):
            adapter.set_preference("user:owner", "topic", f"value {number}")

    with ThreadPoolExecutor(1) as thread:
        changing = thread.submit(change)
        while not changing.done():
            adapter.catch_up()
        changing.result()
    adapter.catch_up()
    assert stored_vectors(adapter) == (1, 1)


def test_an_embedder_must_be_a_function(connect):
    with pytest.raises(OpenClawConfigError, match="function"):
        connect(embedder="all-MiniLM-L6-v2")


def test_a_model_whose_cosines_are_all_high_still_leaves_out_the_unrelated(connect, thesaurus):
    def embed(texts):
        return [[*vector, 2 * math.hypot(*vector)] for vector in thesaurus(texts)]

    memory = connect(embedder=embed).memory
    for text in (CAR, LUNCH):
        memory.capture(text)
    assert found(memory, "a b c automobile")[0] == CAR and found(memory, "d e f g h") == []


def test_the_async_twin_takes_an_embedder(thesaurus, tmp_path):
    async def search():
        async with AsyncOpenClawStigmemAdapter.local(tmp_path / "a.db", embedder=thesaurus) as twin:
            await twin.memory.capture(CAR)
            return await twin.catch_up(), await twin.memory.search("vehicle")

    count, hits = asyncio.run(search())
    assert (count, hits[0].content) == (1, CAR)


@pytest.mark.postgres
def test_roles_embed_each_others_facts_and_erase_their_own(connect, postgres, thesaurus):
    from stigmem_openclaw.databases import open_postgres
    from stigmem_openclaw.storage.postgres.agents import add_agent

    owner = open_postgres(postgres.new_url(), 10, is_private=False)
    writer = connect(Place(add_agent(owner, "agent:a")))
    reader = connect(Place(add_agent(owner, "agent:b")), "agent:b", embedder=thesaurus)
    owner.close()
    (fact,) = writer.emit_decision("decision:x", CAR).fact_ids
    writer.emit_decision("decision:y", LUNCH)
    reader.memory.capture(CAR)
    assert reader.recall_context("vehicle").facts and found(reader.memory, "vehicle")
    writer.erase(fact)
    assert stored_vectors(reader) == (2, 2)
