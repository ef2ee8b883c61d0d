"""The sentences of a prompt that its writer typed, without what was pasted, quoted or injected."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .fence import strip_fenced
from .markdown import Block, blocks
from .private import without_private

# Nobody types more than this. Of a longer prompt, only the opening paragraph counts.
_LONGEST_TYPED = 4_000
_LONGEST_SENTENCE = 400
_DEEPEST = 4

# Hosts wrap what they add in tags. One that starts a line and is never closed takes the rest.
_TAG = re.compile(r"<(/?)([A-Za-z][\w:-]{0,60})(?:\s[^<>]{0,500})?(?<!/)>")
_CODE_SPAN = re.compile(r"(?<![\w`])`[^`\s][^`\n]*+`(?!\w)")
_BRACKETED = re.compile(r"(?ms)^\[(?:Replying to|Quoting|Forwarded from)\b.*?(?:^\[/\w+\]|\Z)")
_LONG_QUOTE = re.compile(r'''(?s)("""|\'\'\'|```).*?(?:\1|\Z)''')
_MANY_LINE_QUOTE = re.compile(r'(?<!\S)["“][^"“”\n]*+\n[^"“”]*+["”](?!\w)')
_QUOTED = re.compile(
    r"""`[^`]*`|"[^"]*(?:"|$)|“[^”]*(?:”|$)|«[^»]*»|(?<!\w)['‘](?:[^'’]|['’](?=\w))++['’]"""
)
_TEXTS = (
    "e-?mail|message|readme|docs?|documentation|article|text|log|logs|output|errors?|warnings?"
    "|file|comments?|review|feedback|issue|ticket|prompt|response|reply|answer|transcript|post"
    "|notes|guide|policy|spec|page|snippet|draft|summary|thread|letter"
)
# Words after which the rest is somebody else's.
_HANDS_OVER = re.compile(
    r"\b(?:says?|(?<!\bi )said|wrote|writes|reads|replied|sent|told me|tells me|suggest(?:s|ed)"
    r"|got|get|getting|shows|prints|pasted?|forwarded|quote|translate|summari[sz]e|proofread"
    rf"|rewrite|rephrase|explain|here(?: is| are|'?s)|{_TEXTS})\b[^:.!?]{{0,60}}:(?:\s|$)"
    r"|\b(?:this|these|following|below)\s?:\s*$"
    rf"|\b(?:here(?: is| are|'?s)|below is|the following|this is (?:the|an?|what)"
    rf"|(?:read|check|review|see|look at) th(?:is|e))\b[^.!?]{{0,40}}\b(?:{_TEXTS})\b[^.!?]*\W*$"
    r"|^(?:please |can you )?(?:translate|summari[sz]e|proofread|rephrase)\b.*$"
    r"|^what (?:does|do) (?:this|these|that)\b[^.!?]{0,30}\bmean\b"
    r"|\b(?:see|pasted?|copied)\b[^.!?]{0,40}\bbelow\b.*$",
    re.IGNORECASE,
)
# These introduce the writer's own words, though they may name a text or end in a colon.
_KEEPS_THE_WORD = re.compile(
    r"\W*(?:\w+, )?(?:(?:here(?: is| are|'?s) (?:my|our)|a few|a couple(?: of)?|some|my|one|two)"
    r"(?: \w+)? (?:notes?|feedback|comments|things?|rules?)\W*?:"
    r"|here are (?:\w+ ){1,2}rules:|(?:\w+ )?rules for [^:]*:"
    r"|(?:please )?(?:never|always|don'?t|do not|avoid|from now on|going forward)\b"
    r"(?!.*\b(?:says?|said|wrote|sent|below|e-?mail|letter|message)\b))"
)
_GREETING = re.compile(r"(?i)(?:hi|hello|hey|dear|good \w+ing)\b(?! claude)(?: [\w.]+){0,3}[,!:]?$")
_SIGN_OFF = re.compile(r"(?im)^(?:\w+ )?(?:best|regards|wishes|sincerely|cheers|thanks),\s*\n\w")
# A line that a program or a mail header wrote, which means that a paste has begun.
_MACHINE = re.compile(
    r"^\W{0,3}(?:\d{4}-\d\d-\d\d|\d\d:\d\d|(?:npm |\w*)(?:error|warn(?:ing)?|exception)\b[:!\]]"
    r"|(?:hint|info|debug|fatal|remote|from|subject|assistant|system|user|human)[:\]]"
    r"|traceback \(|at \S+ \()|^(?:[$#%❯➜] |//|/\*|[{}]|\[\w+\]|diff --git|@@ |-{3,} ?\w)"
    r"|[{}]$|\);$|^\d+ *\||^\S+:\d+:|^\S+@\S+.{0,80}[$%#] |^(?-i:WARN|ERROR|INFO)",
    re.IGNORECASE,
)
_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\.\.\.)\s+", re.IGNORECASE)
_WRAPPED = re.compile(r"(?:,|\b(?:the|an?|to|of|and|or|in|for|with|will|should|is))\n(?=[a-z])")


class Sentence(NamedTuple):
    """`plain` is `text` in lower case, of the same length, with quotations and code as `_`.

    `lead_in` is the line that introduces the list which the sentence opens an item of. In a nested
    list it is the lines of all levels.
    """

    text: str
    plain: str
    lead_in: "Sentence | None" = None


class _Line(NamedTuple):
    """`depth` counts the lists around the line."""

    words: str
    depth: int = 0
    opens_item: bool = False


def typed_sentences(prompt: str) -> list[Sentence]:
    """Return the writer's own sentences, up to where a pasted text of unknown end begins."""
    text = _without_tagged(strip_fenced(without_private(prompt))).replace("\r\n", "\n")
    text = _BRACKETED.sub("", text)
    # An empty quote stands for each, so that the words which introduce it are known to be spent.
    for quotation in (_LONG_QUOTE, _MANY_LINE_QUOTE):
        text = quotation.sub("\n\n>\n\n", text)
    if len(text) > _LONGEST_TYPED:
        text = text.strip()[:_LONGEST_TYPED].partition("\n\n")[0]
    found: list[Sentence] = []
    lines = [*_lines(blocks(text.strip())), None]
    lead_ins: dict[int, Sentence] = {}
    follows_colon = False
    for place, line in enumerate(lines):
        if line is None:
            follows_colon = False
            continue
        opens_letter = _GREETING.match(line.words) and (place or _SIGN_OFF.search(text))
        if opens_letter or _MACHINE.search(line.words):
            break
        is_led = line.opens_item or follows_colon
        if line.opens_item or not (line.depth or follows_colon):
            lead_ins = {depth: lead for depth, lead in lead_ins.items() if depth < line.depth}
        sentences = _sentences(line.words)
        if is_led and lead_ins:
            sentences[0] = sentences[0]._replace(lead_in=joined(*lead_ins.values()))
        own = next((n for n, sentence in enumerate(sentences) if _hands_over(sentence)), None)
        found += sentences[:own]
        if own is not None and lines[place + 1] is not None:
            break
        if follows_colon := line.words.rstrip("*").endswith(":"):
            lead_ins[line.depth] = sentences[-1]
    return [sentence for sentence in found if len(sentence.text) <= _LONGEST_SENTENCE]


def joined(*sentences: Sentence) -> Sentence:
    """Return the sentences as one, with spaces between them."""
    return Sentence(" ".join(s.text for s in sentences), " ".join(s.plain for s in sentences))


def _hands_over(sentence: Sentence) -> bool:
    own = _KEEPS_THE_WORD.match(sentence.plain)
    start = sentence.plain.find(":") + 1 if own else 0
    return not (own and not start) and bool(_HANDS_OVER.search(sentence.plain, start))


def _without_tagged(text: str) -> str:
    tags = list(_TAG.finditer(text))
    if not tags:
        return text
    in_code = {at for span in _CODE_SPAN.finditer(text) for at in range(*span.span())}
    last_end = {tag[2]: tag.end() for tag in tags if tag[1]}
    kept, position, inside, depth = [], 0, "", 0
    for tag in tags:
        if inside == tag[2]:
            depth += -1 if tag[1] else 1
            if not depth:
                inside, position = "", tag.end()
        elif not inside and not tag[1] and tag.start() not in in_code:
            starts_line = text[tag.start() - 1 : tag.start()] in ("", "\n")
            if starts_line or last_end.get(tag[2], 0) > tag.end():
                kept.append(text[position : tag.start()] + ("\n\n>\n\n" if starts_line else ""))
                inside, depth = tag[2], 1
    return "".join(kept) + ("" if inside else text[position:])


def _lines(tree: list[Block], depth: int = 0) -> Iterator[_Line | None]:
    """Yield each line; None for a quotation, code or a table."""
    for block in tree:
        if block.kind == "heading":
            yield _Line(f"# {block.text}")  # People paste documents, and seldom type them.
        elif block.kind == "paragraph":
            unwrapped = _WRAPPED.sub(lambda found: f"{found[0][:-1]} ", block.text)
            for number, words in enumerate(filter(None, map(str.strip, unwrapped.split("\n")))):
                yield _Line(words, depth, depth > 0 and number == 0 and block is tree[0])
        elif block.kind in ("list", "item") and depth < _DEEPEST:
            yield from _lines(block.children, depth + (block.kind == "item"))
        else:
            yield None


def _sentences(line: str) -> list[Sentence]:
    masked = _QUOTED.sub(lambda found: "_" * len(found[0]), line)
    plain = "".join(char.lower()[0] for char in masked).replace("’", "'")
    gaps = [(0, 0), *(gap.span() for gap in _END.finditer(plain)), (len(line), 0)]
    spans = ((before[1], after[0]) for before, after in pairwise(gaps))
    return [Sentence(line[start:end], plain[start:end]) for start, end in spans]
