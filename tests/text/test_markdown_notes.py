import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stigmem_openclaw.formats.markdown_notes import notes_in

LATEST = datetime(2026, 12, 1, tzinfo=UTC)


def notes(text, name="notes.md"):
    return list(notes_in(text, name, LATEST))


def texts(text):
    return [note.text for note in notes(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One\ntwo.\n\n- a\n- b\n", ["One two.", "a", "b"]),
        ("- Ana\n    * likes tabs\n        1. wide\n- Bo", ["Ana\n- likes tabs\n  - wide", "Bo"]),
        ("> Quoted\n> words\n>\n> - listed", ["Quoted words", "listed"]),
        ("Run:\n\n```sh\nmake  all \n\n• x\n```", ["Run:\n```\nmake  all\n\n• x\n```"]),
        ("    indented()\n", ["```\nindented()\n```"]),
        ("Keep `a  b`  as\nit is", ["Keep `a  b` as it is"]),
        (
            "| Host | Port |\n|---|---|\n| db | 5432 |\n| web | |",
            ["Host: db; Port: 5432", "Host: web"],
        ),
        ("| A | B |\n|-|-|\n| x | y | z |\n", ["A: x; B: y | z"]),
        (f"| {'h' * 300} |\n|-|\n| x |", ["h" * 300, "x"]),
        ("| Only | names |\n|-|-|\n", ["Only; names"]),
        ("[wiki]: https://example.com/w\n", ["[wiki]: https://example.com/w"]),
        ("<!-- a remark -->\n", ["<!-- a remark -->"]),
        ("# Todo\n\n## Never deploy on Fridays\n", ["Never deploy on Fridays"]),
        ("---\ntitle: Ops\ndate: 2026-01-02\ntags: [db]\n---\nBody", ["tags: [db]", "Body"]),
        ("---\n\nNo front matter\n\n---\n", ["No front matter"]),
    ],
)
def test_each_kind_of_block_keeps_its_text(text, expected):
    assert texts(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "# H\n* one two\n    * three\n* four\n",
        "# H\n\n\n+ one\n  two\n\n  + three\n\n+ four  \n\n",
        "#\xa0H\n-\xa0one\xa0two\n\xa0\xa0- three\n- four",
        "H\n=\n1. one   two\n   1. three\n2. four",
        "# H #\n• one two\n  ◦ three\n•\tfour\n",
    ],
)
def test_spelling_changes_nothing(text):
    assert notes(text) == notes("# H\n- one two\n  - three\n- four\n")


def test_a_note_has_the_headings_and_the_label_above_it():
    found = notes("# A\n## B\n**Open:**\n- x\n\ny\n## C\n| K |\n|-|\n| z |")
    assert [note.headings for note in found] == [("A", "B", "Open"), ("A", "B"), ("A", "C")]


def test_a_long_outline_is_taken_apart_and_a_long_paragraph_is_cut():
    outline = notes("- Servers:\n" + "".join(f"  - host {n}\n" for n in range(200)))
    assert [(n.text, n.headings) for n in outline] == [
        (f"host {n}", ("Servers",)) for n in range(200)
    ]
    paragraph = " ".join(f"w{n}" for n in range(100_000))
    assert " ".join(parts := texts(paragraph)) == paragraph
    assert max(map(len, parts)) <= 20_000


@pytest.mark.parametrize(
    ("text", "name", "day"),
    [
        ("x", "2026-03-01-standup.md", "2026-03-01"),
        ("x", "journal/2026/03/01.md", "2026-03-01"),
        ("x", "20260301.md", "2026-03-01"),
        ("---\ndate: '2026-03-02'\n---\nx", "2026-03-01.md", "2026-03-02"),
        (
            "---\ndate: 2026-03-02\n---\n# Tuesday, March 3rd, 2026\n## Lunch\nx",
            "a.md",
            "2026-03-03",
        ),
        ("# 4 Sept 2026\nx", "a.md", "2026-09-04"),
        ("# 2026年3月5日\nx", "a.md", "2026-03-05"),
        ("# Due 2031-01-01\nx", "2026-03-01.md", "2026-03-01"),
        ("# 2026-03-06\ny\n# Other\nx", "a.md", None),
        ("# 01/02/2026 and 2026-13-45\nx", "a.md", None),
    ],
)
def test_the_nearest_date_counts(text, name, day):
    at = notes(text, name)[-1].at
    assert (at and at.date().isoformat()) == day


STARTS = ["", "\n", "- ", "  - ", "    ", "> ", "1. ", "• ", "[a]: ", "| a | ", "|-|\n", "```\n"]
ENDS = ["", ":", " | b | c", "  ", "\\", "\n", "\n\n<div>", "**"]


@given(st.lists(st.tuples(st.sampled_from(STARTS), st.sampled_from(ENDS)), max_size=12))
def test_no_word_is_lost(lines):
    text = "\n".join(f"{start}word{n}{end}" for n, (start, end) in enumerate(lines))
    kept = " ".join(" ".join((*note.headings, note.text)) for note in notes(text))
    assert set(re.findall(r"word\d+", kept)) == {f"word{n}" for n in range(len(lines))}


def test_a_shorter_fence_inside_code_does_not_end_it():
    (note,) = notes_in("Write it so:\n\n````\n```\n• a\n```\n````\n", "notes.md", LATEST)
    assert "• a" in note.text
