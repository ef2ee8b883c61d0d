import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stigmem_openclaw.dkg import rdf
from stigmem_openclaw.dkg.errors import DkgUnavailableError

from .standin.current import java_bytes
from .standin.node import text as node_spelling


@settings(deadline=None, database=None)
@given(st.text(st.characters(codec="utf-8") | st.sampled_from('"\\\n\r\t\0nu😀\ufffe')))
def test_any_text_survives_our_spelling_and_the_nodes(text):
    assert rdf.value(rdf.literal(text)) == rdf.value(node_spelling(text)) == text
    assert rdf.size(node_spelling(text)) == java_bytes(node_spelling(text))
    assert rdf.is_iri(rdf.urn("session", text))


@pytest.mark.parametrize("unit", ["a", "é", "😀", "\0", '"', "a😀\n\\"])
def test_long_text_is_split_within_the_limit(unit):
    text = unit * 61_000
    parts = list(rdf.split(text))
    assert "".join(map(rdf.value, parts)) == text
    assert max(map(java_bytes, parts)) <= 60_000
    assert min(map(java_bytes, parts[:-1])) > 50_000


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ('"5"^^<urn:integer>', "5"),
        ('"a\\"b"@en', 'a"b'),
        ('"\\U0001F600"', "😀"),
        ("urn:a", "urn:a"),
    ],
)
def test_suffixes_and_escapes_are_read(term, text):
    assert rdf.value(term) == text


@pytest.mark.parametrize("term", ['"', '"open', '"\\q"'])
def test_a_malformed_literal_is_a_typed_error(term):
    with pytest.raises(DkgUnavailableError):
        rdf.value(term)
