import pytest

from stigmem_openclaw.text.markdown import Block, blocks


@pytest.mark.parametrize(
    "words", ["**Bold** and `a_b`", "\\*not\\* [é](http://x/y)", "one **two\nthree** four", "&amp;"]
)
def test_words_stay_as_they_were_typed(words):
    assert blocks(words) == [Block("paragraph", words)]


@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n"])
def test_an_item_has_a_paragraph_with_or_without_blank_lines(gap):
    items = [Block("item", children=[Block("paragraph", words)]) for words in ("a", "b")]
    assert blocks(f"## Title{gap}1. a{gap}2. b") == [
        Block("heading", "Title", 2),
        Block("list", level=1, children=items),
    ]


def test_the_marks_of_a_quote_and_of_a_fence_are_not_words():
    assert blocks("> a\n> b\n\n---\n```sh\nls\n```") == [
        Block("quote", children=[Block("paragraph", "a\nb")]),
        Block("code", "ls\n"),
    ]


def test_without_tables_rows_stay_as_typed():
    rows = "| a | b |\n|---|---|\n| `x | y` | z |"
    assert blocks(rows, tables=False) == [Block("paragraph", rows)]
