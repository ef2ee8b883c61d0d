"""Counting a text's words piece by piece gives what listing them gives."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stigmem_openclaw.text import fence, terms
from stigmem_openclaw.text.ranking import rank
from stigmem_openclaw.text.redaction import REDACTED, redact, redact_value
from stigmem_openclaw.text.scoring import term_counts

PARTS = ["kiln", "Häuser", "東京", "a/b_c.py", "getUser", "0.25", "１２", "x²", "…", "\u0301", "."]
SPACES = [" ", "\n", "\xa0", "\u3000", "\x1c"]


@given(st.lists(st.sampled_from(PARTS + SPACES)).map("".join), st.integers(1, 30))
def test_counts_do_not_depend_on_where_a_text_is_cut(text, length):
    literals = Counter()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(terms, "_PIECE_LENGTH", length)
        assert terms.word_counts(text) == Counter(terms.words(text))
        for literal, times in terms.literal_counts(text):
            literals[literal] += times
    assert literals == Counter(terms.literals(text))


def test_numbers_are_indexed_as_spelled():
    assert term_counts("0.25 0.25 007") == {"0": 2, "25": 2, "=0.25": 2, "007": 1}
    assert "=2.10" in term_counts("2.10.1")


def test_repeats_count_towards_a_texts_language():
    assert "haus^" in term_counts("und " * 3 + "Hauses " * 40)
    assert "haus^" not in term_counts("und " + "Hauses " * 40)


@pytest.mark.parametrize("word", ["kiln", "kiln’s", "fire_kiln.py"])
def test_repeats_count_towards_a_rank(word):
    once, twice = f"{word} {'x' * len(word)}", f"{word} {word}"
    assert [text for _, text in rank(word, [once, twice], str)] == [twice, once]


@pytest.mark.parametrize("before", range(99_990, 100_001, 2))
def test_a_secret_is_found_where_a_long_text_is_lowered_in_pieces(before):
    start = "İ" * (before - 1) + " "
    assert redact(f"{start}PASSWORD=hunter2X9!z") == f"{start}PASSWORD={REDACTED}"


def test_a_short_value_is_redacted_by_its_name_its_words_or_its_shape():
    assert redact_value("note", "a plain remark") == "a plain remark"
    assert redact_value("password", "hunter2X9!z") == REDACTED
    assert redact_value("note", "PASSWORD=hunter2X9!z") == f"PASSWORD={REDACTED}"
    assert redact_value("note", "AKIA" + "Q7ZP4XW2LM5TR3VB") == REDACTED


def test_only_line_breaks_and_tabs_pass_as_printable():
    assert fence.printable("é\r\n\tb") == "é\n\tb"
    assert fence.printable("é\r\x1b\u200b\n") == "é\\r\\x1b\n"
