import pytest

from stigmem_openclaw.dkg import rdf, sparql
from stigmem_openclaw.dkg.rdf import Triple
from stigmem_openclaw.errors import OpenClawInputError

from .conftest import GRAPH, legacy_only
from .standin import MODES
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
        "SELECT ?s { ?s ?p '''graph theory''' }",
        "SELECT DISTINCT ?s WHERE { ?s ?add $Copy }",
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
        "SELECT ?o WHERE { { SELECT ?o WHERE { ?s ?p ?o } } }",
        "SELECT ?o { ?s ?p ?o.{#\nselectDISTINCT?o{?s ?p ?o}} }",
        "ASK { FILTER EXISTS {SELECT*{ ?s ?p ?o }} }",
        "SELECT * WHERE { ?s ?p ?o",
    ],
)
def test_updates_and_other_graphs_are_refused(query):
    with pytest.raises(OpenClawInputError):
        sparql.scoped(query)


@pytest.fixture(params=["first", "second"])
def agent(request, node, client, machine):
    """Memory with two artifacts, under either agent's token, beside another graph's secret."""
    client.ensure_graph("other")
    client.write("other", "x", [Triple("urn:x", "https://schema.org/text", '"secret"')])
    memory = machine(token=node.token if request.param == "first" else node.second_token())
    for text in ("kiln notes", 'kiln "plans"\n😀'):
        memory.capture(text, title="Kiln")
    memory.flush()
    return memory


@pytest.mark.parametrize("node", MODES, indirect=True)
def test_every_token_and_build_gives_the_same_rows(agent):
    def rows(query):
        return agent.sparql(f"PREFIX s: <https://schema.org/> {query}")

    assert rows("SELECT ?copy { ?s s:text ?copy } ORDER BY DESC(?copy)") == [
        {"copy": "kiln notes"},
        {"copy": 'kiln "plans"\n😀'},
    ]
    assert rows("SELECT DISTINCT * { [] s:name ?title }") == [{"title": "Kiln"}]
    assert rows("SELECT (COUNT(*) AS ?n) { ?s s:text ?text }") == [{"n": "2"}]
    assert rows("ASK { ?a s:text ?x . ?b s:text ?y FILTER(?x != ?y) }") == [{"result": "false"}]
    (triple,) = rows("CONSTRUCT WHERE { ?s s:text 'kiln notes' }")
    assert (triple["predicate"], triple["object"]) == ("https://schema.org/text", "kiln notes")


@legacy_only
@pytest.mark.parametrize(
    "pattern",
    [
        "?s ?p ?o FILTER(?o = 'secret')",
        "FILTER EXISTS { ?s ?p 'secret' }",
        "OPTIONAL { ?s ?p 'secret' } FILTER(BOUND(?s))",
        "{ ?s ?p 'secret' } UNION { ?s <https://schema.org/text>+ 'secret' }",
        "?a ?b ?c FILTER EXISTS { ?s ?p 'secret' }",
    ],
)
def test_no_pattern_sees_another_graph(agent, pattern):
    assert agent.sparql(f"ASK {{ {pattern} }}") == [{"result": "false"}]


@legacy_only
def test_describe_is_refused_where_it_would_find_nothing(agent):
    with pytest.raises(OpenClawInputError, match="CONSTRUCT"):
        agent.sparql("DESCRIBE ?s WHERE { ?s ?p ?o }")
