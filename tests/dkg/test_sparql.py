import pytest

from stigmem_openclaw.dkg import rdf, sparql
from stigmem_openclaw.dkg.rdf import Triple
from stigmem_openclaw.errors import OpenClawInputError

from .conftest import GRAPH
from .standin.store import quad

AWKWARD = ["graph theory", "FROM here", "a } b {", 'say "hi" \\', "\\u0022 }", "$text\n# 😀"]


@pytest.fixture
def filled(node, client):
    quads = [quad("urn:shared", "urn:x:contextGraph", rdf.literal(text)) for text in AWKWARD]
    node.receive(GRAPH, quads)
    client.write(GRAPH, "a", [Triple("urn:private", *list(q.values())[1:]) for q in quads])
    return client


def test_users_text_stays_text_and_keeps_the_scope(filled):
    for text in AWKWARD:
        query = sparql.bind("SELECT ?s WHERE { ?s ?p $text } LIMIT $n", {"text": text, "n": 5})
        assert filled.query(GRAPH, query, "shared") == [{"s": "urn:shared"}]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT DISTINCT ?s { ?s ?p ?o }",
        "PREFIX x: <urn:x:> PREFIX : <urn:y#> SELECT DISTINCT ?s WHERE { ?s x:contextGraph ?o }",
        "# a graph } from\nselect distinct ?s where { ?s ?graph ?from . FILTER(1 < 2 && 3 > 2) }",
        "SELECT ?s { { SELECT DISTINCT ?s WHERE { ?s ?p '''graph theory''' } } }",
    ],
)
def test_valid_spellings_that_trip_the_node_work(filled, query):
    assert filled.query(GRAPH, query, "shared") == [{"s": "urn:shared"}]
    assert filled.query(GRAPH, query, "working") == [{"s": "urn:private"}]
    assert filled.query(GRAPH, query, "published") == []


def test_ask_and_construct_give_rows(filled):
    assert filled.query(GRAPH, "ASK { ?s ?p ?o }", "shared") == [{"result": "true"}]
    rows = filled.query(GRAPH, "CONSTRUCT { ?s <urn:p> ?s } { ?s ?p ?o }", "shared")
    assert rows[0] == {"subject": "urn:shared", "predicate": "urn:p", "object": "urn:shared"}


@pytest.mark.parametrize(
    "query",
    [
        "",
        "DROP ALL",
        "INSERT DATA { <urn:a> <urn:b> <urn:c> }",
        "SELECT * WHERE { GRAPH ?g { ?s ?p ?o } }",
        "SELECT * WHERE { ?s ?p ?o.graph?g { ?s ?p ?o } }",
        "PREFIX : <urn:> SELECT * WHERE { GRAPH:g { ?s ?p ?o } }",
        "SELECT * WHERE { \\u0047RAPH ?g { ?s ?p ?o } }",
        "SELECT * FROM <urn:g> WHERE { ?s ?p ?o }",
        "SELECT * WHERE { SERVICE <urn:other> { ?s ?p ?o } }",
        "DESCRIBE <urn:a>",
    ],
)
def test_updates_and_other_graphs_are_refused(query):
    with pytest.raises(OpenClawInputError):
        sparql.scoped(query)
