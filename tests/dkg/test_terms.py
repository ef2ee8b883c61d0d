import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stigmem_openclaw.dkg import terms
from stigmem_openclaw.dkg.errors import DkgUnavailableError

from .standin.current import java_bytes
from .standin.node import text as node_spelling


@settings(deadline=None, database=None)
@given(st.text(st.characters(codec="utf-8") | st.sampled_from('"\\\n\r\t\0nu😀\ufffe')))
def test_any_text_survives_our_spelling_and_the_nodes(text):
    assert terms.value(terms.literal(text)) == terms.value(node_spelling(text)) == text
    assert terms.size(node_spelling(text)) == java_bytes(node_spelling(text))
    assert terms.is_iri(terms.urn("session", text))


@pytest.mark.parametrize("unit", ["a", "é", "😀", "\0", '"', "a😀\n\\"])
def test_long_text_is_split_within_the_limit(unit):
    text = unit * 61_000
    parts = list(terms.split(text))
    assert "".join(map(terms.value, parts)) == text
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
    assert terms.value(term) == text


@pytest.mark.parametrize("term", ['"', '"open', '"\\q"'])
def test_a_malformed_literal_is_a_typed_error(term):
    with pytest.raises(DkgUnavailableError):
        terms.value(term)
