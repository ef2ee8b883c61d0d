import pytest
from langchain_core.messages import HumanMessage

from stigmem_openclaw import DkgSettings, OpenClawConfigError, OpenClawStigmemAdapter
from stigmem_openclaw.langchain import SparqlRetriever, StigmemStore
from stigmem_openclaw.langchain.history import StigmemChatMessageHistory as History
from tests.dkg.standin import StandIn

from .test_history import pytestmark, rich_messages  # noqa: F401

TEXTS = """
SELECT ?text WHERE { ?s <https://schema.org/text> ?text FILTER(CONTAINS(?text, $query)) }
LIMIT $limit"""
AWKWARD = 'the graph from "} UNION { ?s ?p ?o } # \\u0022 $limit 🙂\nends'


@pytest.fixture(params=["legacy", "current"])
def dkg(request):
    with StandIn(request.param) as running:
        yield DkgSettings(
            url=running.url, token=running.token, allow_public=request.param == "legacy"
        )


@pytest.fixture
def linked(connect, dkg):
    return connect(dkg=dkg)


def share(adapter, text):
    artifact = adapter.memory.capture(text, title="Note", status="validated")
    return adapter.memory.promote(artifact.id, confirm=True)


def contents(retriever, query):
    return [found.page_content for found in retriever.invoke(query)]


async def test_a_question_finds_shared_triples_and_private_ones_only_on_request(linked):
    share(linked, "Postgres is a database")
    best = share(linked, "Postgres needs a vacuum")
    linked.memory.capture("The private vacuum plan", title="Note")
    linked.memory.flush()
    first, _ = await SparqlRetriever(adapter=linked).ainvoke("Do I vacuum postgres?")
    assert first.page_content == f"{best.id} https://schema.org/text {best.content}"
    assert (first.metadata["subject"], first.metadata["source"]) == (best.id, "dkg-v10")
    assert contents(SparqlRetriever(adapter=linked), "private") == []
    assert len(contents(SparqlRetriever(adapter=linked, view="working-memory"), "private")) == 1


def test_the_users_text_is_never_syntax(linked):
    share(linked, AWKWARD)
    share(linked, "Another note")
    linked.memory.capture(f"private {AWKWARD}")
    linked.memory.flush()
    default = SparqlRetriever(adapter=linked)
    for query in (AWKWARD, "graph from", '"}'):
        assert contents(default.with_sparql(TEXTS), query) == [AWKWARD]
        assert "private" not in str(contents(default, query))
    assert contents(default, ".* ( [") == []


@pytest.mark.parametrize(
    "template",
    [
        'SELECT * WHERE {{ ?s ?p "{query}" }}',
        'SELECT * WHERE { ?s ?p "$query" }',
        "SELECT * WHERE { GRAPH ?g { ?s ?p $query } }",
        "SELECT * WHERE { { SELECT ?o WHERE { ?s ?p ?o } } }",
        "DELETE WHERE { ?s ?p ?o }",
    ],
)
def test_a_bad_template_is_refused_at_once(adapter, template):
    with pytest.raises(ValueError, match="template"):
        SparqlRetriever(adapter=adapter).with_sparql(template)


def test_without_a_node_the_error_says_so(adapter):
    with pytest.raises(OpenClawConfigError, match="DKG_DAEMON_URL"):
        SparqlRetriever(adapter=adapter).invoke("tea")


def test_a_history_comes_back_whole_on_a_new_machine(linked, dkg, tmp_path):
    messages = rich_messages("call_1")
    History(linked, "s").add_messages(messages)
    StigmemStore(linked).put(("n",), "k", {"text": "stays here"})
    linked.memory.flush()
    with OpenClawStigmemAdapter.local(tmp_path / "new.db", dkg=dkg) as new:
        new.memory.pull()
        assert History(new, "s").messages == messages
        assert StigmemStore(new).search(()) == []


def test_one_turn_can_be_promoted(linked):
    history = History(linked, "s")
    history.add_messages([HumanMessage("tea is public"), HumanMessage("tea is private")])
    linked.memory.promote(history.turns()[0].id, confirm=True)
    (found,) = SparqlRetriever(adapter=linked).invoke("tea")
    assert found.metadata["object"] == "tea is public"


def test_an_artifact_that_is_marked_deprecated_is_passed_over(linked):
    artifact = share(linked, "tea is hot")
    for status, count in (("deprecated", 0), ("validated", 1)):
        linked.memory.set_status(artifact.id, status)
        linked.memory.promote(artifact.id, confirm=True)
        assert len(SparqlRetriever(adapter=linked).invoke("tea")) == count


def test_the_later_parts_of_a_deprecated_text_are_passed_over(linked):
    artifact = share(linked, "filler " * 10_000 + "tea")
    share(linked, "tea is hot")
    assert len(SparqlRetriever(adapter=linked).invoke("tea")) == 2
    linked.memory.set_status(artifact.id, "deprecated")
    linked.memory.promote(artifact.id, confirm=True)
    (found,) = SparqlRetriever(adapter=linked).invoke("tea")
    assert found.metadata["object"] == "tea is hot"
