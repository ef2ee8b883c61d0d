import pytest

from stigmem_openclaw.text.passages import best_passage

FILLER = "Nothing else happened that day. "


def test_a_short_text_is_whole_and_on_one_line():
    assert best_passage("kiln", "One.\n\n  Two.", 50) == "One. Two."


def test_the_passage_with_most_of_the_words_is_chosen():
    text = f"The kiln is new. {FILLER * 9}The kiln cracked when fired. {FILLER * 9}"
    assert best_passage("cracks in the kiln", text, 40) == "…The kiln cracked when fired.…"


@pytest.mark.parametrize(
    "text", [FILLER * 50, "word " * 500, "x" * 3_000, "字" * 3_000, " " * 3_000]
)
@pytest.mark.parametrize("query", ["", "absent", "word"])
def test_no_passage_is_too_long(text, query):
    assert len(best_passage(query, text, 100)) <= 102


def test_a_word_is_found_inside_an_endless_sentence():
    assert "kiln" in best_passage("kiln", "word " * 500 + "kiln " + "word " * 500, 100)
