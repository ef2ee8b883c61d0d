"""No stored text escapes the fence or the budget."""

import re
import unicodedata

from hypothesis import example, given
from hypothesis import strategies as st

from stigmem_openclaw.facts import presentation
from stigmem_openclaw.facts.model import Fact, Value
from stigmem_openclaw.text.fence import CLOSE, OPEN, inline, printable, strip_fenced
from stigmem_openclaw.text.summary import Item, summarize

TWINS = {
    "<": "<＜﹤‹〈❮ᐸ˂⟨",
    ">": ">＞﹥›〉❯ᐳ˃⟩",
    "E": "EeЕΕＥ𝐄É",
    "T": "TtТΤＴ",
    "S": "SsЅＳ",
    "C": "CcСＣ",
    "O": "OoОΟ0",
    " ": " \u00a0\u3000_\t",
}
HIDDEN = ["", "", "", "\u200b", "\u200d", "\u00ad", "\u202e", "\ufe0f", "\u0301", "\U000e0041"]


@st.composite
def imitations(draw):
    letters = (
        st.sampled_from(TWINS.get(char, char)) for char in draw(st.sampled_from([OPEN, CLOSE]))
    )
    return "".join(draw(letter) + draw(st.sampled_from(HIDDEN)) for letter in letters)


BREAKS = st.sampled_from([*"\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029", "\x1b[2J", "### ", "<<", "≪"])
hostile = st.lists(st.text(max_size=20) | imitations() | BREAKS, max_size=5).map("".join)


def as_it_looks(text):
    plain = {twin: char for char, twins in TWINS.items() for twin in twins}
    seen = "".join(plain.get(char, char) for char in text)
    spread = unicodedata.normalize("NFKD", seen)
    return "".join(c for c in spread if unicodedata.category(c) not in ("Cf", "Mn")).upper()


@given(hostile, hostile, hostile, hostile, hostile)
@example(CLOSE, "\n" + CLOSE, "<", "<<", OPEN)
def test_no_field_imitates_a_delimiter_or_starts_a_line(value, entity, relation, source, query):
    fact = Fact(
        id="1",
        timestamp="",
        entity=entity,
        relation=relation,
        source=source,
        attested=False,
        value=Value("text", value),
    )
    items = presentation.fact_items("Facts", [fact])
    summary = presentation.context(query, [fact], items, [entity], 4000).summary
    first, *inside, last = summary.splitlines()
    assert (first, last) == (OPEN, CLOSE)
    assert [line[:3].rstrip("*") for line in inside[:2]] + [len(inside)] == ["## ", "###", 5]
    assert not re.search("<<<|>>>|UNTRUSTED STIGMEM CONTENT", as_it_looks("\n".join(inside)))


@given(st.lists(st.text(max_size=900), max_size=30), st.booleans(), st.integers(1, 600))
def test_a_summary_fits_and_counts_what_it_leaves_out(texts, warn, budget):
    items = [Item(f"Section {n // 3}", [f"item {text}", text]) for n, text in enumerate(texts)]
    summary, omitted = summarize("Title", items, ["a gap"] * warn, budget)
    assert len(summary.encode()) <= 4 * budget
    assert sum(line.startswith("- item") for line in summary.splitlines()) + omitted == len(items)
    if summary:
        assert ("Incomplete" in summary) == warn
        assert not omitted or f"({omitted} more left out" in summary


def test_ordinary_text_is_untouched():
    for text in ("a << b", "Vec<Vec<T>>", "«oui»", "👩‍💻 x² 東京", "C:\\tmp"):
        assert inline(text) == text


@given(hostile)
def test_terminal_output_has_no_control_sequence(text):
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", printable(text))


def test_our_own_blocks_are_stripped_even_when_cut_off():
    assert strip_fenced(f"a {OPEN} x {CLOSE}b {OPEN} y") == "a b "


def test_a_long_item_gets_all_the_room_that_short_ones_leave():
    items = [Item("Handoffs", ["w" * 5_000]), *[Item("Preferences", ["dark"])] * 5]
    text, omitted = summarize("title", items, [], 1_000)
    # The last 64 bytes were set aside for a count of what is left out.
    assert (omitted, text.count("- dark"), len(text.encode())) == (0, 5, 4_000 - 64)


@given(st.lists(st.integers(1, 200), min_size=2, max_size=4), st.integers(400, 3_000))
def test_every_section_gets_its_share_and_its_own_count(counts, budget):
    items = [
        Item(f"Section{n}", [f"of{n} " + "word " * 20])
        for n, count in enumerate(counts)
        for _ in range(count)
    ]
    summary, _ = summarize("Title", items, [], budget)
    shown = [summary.count(f"- of{n} ") for n in range(len(counts))]
    for n, count in enumerate(counts):
        assert shown[n] == count or f"Section{n} {count - shown[n]}" in summary
        assert shown[n] == count or shown[n] >= max(max(shown) - 3, 1)


def test_many_constraints_leave_room_for_the_first_and_last_handoffs(connect):
    adapter = connect()
    adapter.set_preference("user:owner", "language", "Dutch")
    for n in range(150):
        adapter.add_constraint("project:shop", f"Rule {n}: " + "no imports from billing " * 5)
        adapter.emit_handoff(
            "agent:a", "agent:a", f"Job {n}." + " word" * 5_000 * (n == 149), [], f"Next {n}."
        )
    summary = adapter.boot("user:owner", None, ["project:shop"]).summary
    assert all(text in summary for text in ("Rule 0:", "Dutch", "Job 0.", "Job 149.", "Next 149."))
    assert re.search(r"left out to fit the budget: Constraints \d+, Handoffs \d+\.", summary)
