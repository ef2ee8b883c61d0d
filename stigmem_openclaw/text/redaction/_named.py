"""Find secrets that a name announces: settings, headers, flags, markup and prose."""

import re
from string import ascii_letters, digits

from ..tables import lazy, word_set
from ._blocks import read_byte_array, read_seed_phrase
from ._coincidences import is_coincidence
from ._names import FOREIGN, Kind, kind_of
from ._reader import read_value
from ._spans import REDACTED, Span
from ._values import Setting, is_bare_word_password, is_secret

_NAME_CHARACTERS = ascii_letters + digits + "_-"
_LONGEST_NAME = 64
_QUOTE = r"""(?:(?:\\(?:\\\\){0,3})?"|')"""
_NEWLINE = r"(?:\r?\n|(?:\\r)?\\n)"

# The rest of a name, provided that something which could lead to a value comes next. Refusing
# here is cheapest, so this also rules out a marker, a long chain of words joined by signs, and
# more words too short to be secrets than any link to a value has.
_NAME_END = lazy(
    r"""[\w-]{1,48}+(?<!-)(?: (?:phrase|words|code)\b)?"""
    r"""(?=[ \t\n:=>"'\\*`\],?]|</k|\. |\(["']|[^\0-\x7f])"""
    rf"""(?![ =:"']{{1,4}}+{re.escape(REDACTED)}|(?:[=:>][A-Za-z_./-]{{1,16}}+){{6}})"""
    r"""(?!(?: \w{1,3}+(?= )){13})""",
    re.ASCII,
)
_ASSIGNMENT = lazy(
    rf"""
    (?P<quote>{_QUOTE})?[\]*`]{{0,2}}(?P<before>[ \t]{{0,40}}+)
    (?::\ (?:str|string|String|&str)\ (?==))?
    (?P<sign>:=|=>|[=:：＝](?![=:]))(?:\*\*(?=\ ))?(?P<after>[ \t]{{0,40}}+)
    (?P<below>(?:[|>]-?)?(?:{_NEWLINE}(?:```\w{{0,10}})?){{1,3}}[ \t]{{0,40}}+)?
    (?:\*\*(?=\w))?
    """,
    re.X,
)
_PAIRED = lazy(
    rf"""
    (?:\ \w{{1,20}}="[^"<>]{{0,40}}"){{0,3}}>\s{{0,40}}+
    (?:<!\[CDATA\[)?(?=[^<\s]{{1,2000}}+\s{{0,40}}</)
  | {_QUOTE}?,?(?:\s|\\n){{1,40}}+{_QUOTE}?(?i:value|content){_QUOTE}?\ ?[=:]\ ?
  | `?\ \|\ (?=[^|\s]{{1,200}}+\ {{1,40}}\|)
  | \ (?:\|\||\?\?)\ (?={_QUOTE}) | \ --(?:body|value)[\ =]
  | </key>\s{{0,40}}+<string> | "\ \{{\s[^{{}}]{{0,120}}?\bdefault\ {{1,20}}=\ (?=")
    """,
    re.X,
)
_ARGUMENT = lazy(rf"(?:{_QUOTE}, ?|\()(?={_QUOTE})")
_PROSE = lazy(
    r"""
    [`*]{0,2}
    (?:
      (?:\ (?:for|of|on|to|in|at|from|i|we|you|that|she|he|they|du|de|des|für|para)
         (?:\ [^\s:=]{1,40}+(?<![.!?,;])){1,7}?|\ \([^()\n]{1,40}\)
        |,[^,.\n"]{1,40},|\ here|\ now|\.\ (?:the|your)\ new\ one)??
      (?P<verb>
        (?:(?:\ (?:is|was|are|will\ be|should\ be|has\ been|remains|ist|lautet|est|es|é)|['’]s)
           (?:\ (?:now|still|just|currently|actually|simply|probably|always))?
           (?:\ (?:(?:set|reset|changed|updated|rotated)\ to))?
          |(?:\ (?:set|reset|changed|updated|rotated))?\ (?:to|as)|,\ (?:it['’]s|it\ is|which\ is)
          |\?\ it['’]s|\ [—–-]|\ ->|\ →):?
        |:|\ =
      )
    )?
    (?:[ \t]|\r?\n){1,3}(?:\*\*(?=\w))?
    """,
    re.X | re.I,
)
# "The key is stored in .env (VALUE)"
_LOCATED = lazy(
    r"(?: is| was)?(?: (?:exists|found|lives|stored|present|configured|saved|set))?"
    r" in (?:the |your )?\S{1,40}+(?: file)? \("
)
_SPACE = lazy(r"[ \t]{1,40}+(?![-=:])")
_FOREIGN_LINK = lazy(r"(?<!主キー)(?!ワード|ボード|数|长度)[^!-~\n。]{0,12}+(?:[:=-] ?)?")
_SCHEME = lazy(r"(?:basic|bearer|token|bot|api-?key|key|ssws|negotiate|ntlm|oauth|splunk) +", re.I)
_OPEN_QUOTE = lazy(_QUOTE + "?")
_ENDS_CLAUSE = lazy(r"""[.!]?[ \t]{0,8}(?:[\r\n"]|\\n|$)|\.\s""")
_JSON_NUMBER = lazy(r"-?\d{1,80}+(?:\.\d{1,80}+)?(?:[eE][+-]?\d{1,3})?(?![\w.])")
_LONG_WORD = lazy(r"\W{0,8}+[A-Za-z]{6}")
_COUNT = lazy(r"\d{1,5}[ ,.;]")
_TALLY = lazy(r"\d+,? (?:FAIL|SKIP|WARN|ERROR)")
_CHANGE = lazy(r"set|chang|updat|rotat|switch", re.I)
_ABOUT = r"\b(?:hash|digest|fingerprint|checksum|sha-?\d*|md5|id|name|commit|transaction|tx)\b"
_ABOUT_A_SECRET = lazy(_ABOUT, re.I)
_DERIVED = lazy(_ABOUT + r" (?:of|for)(?: \w+){0,3} $", re.I)
# "Key" is also the root of "switch on", "connect" and "exclude".
_INSIDE_RUSSIAN_VERB = lazy(r"(?<=[а-я])ключ[аеёи][а-я]", re.I)
_HEX_CAPABLE = ("key", "amz-signature", "goog-signature")
_QUALIFIABLE = word_set("key keys token pass phrase seed")
# Names that are everyday words unless something qualifies them.
_EVERYDAY = word_set("pass passe secret secrets credentials credential creds pw")


def find(text: str, at: int) -> list[Span]:
    """Return the secret announced by the name that has a keyword at `at`."""
    if not text[at : at + 10].isascii() and (spans := _after_foreign_name(text, at)):
        return spans
    tail = _NAME_END().match(text, at)
    if tail is None:
        return []
    window = text[max(at - _LONGEST_NAME, 0) : at]
    lead = window.rstrip(_NAME_CHARACTERS)
    name = window[len(lead) :] + tail[0]
    if lead.endswith("\\"):
        name, lead = name[1:], "\n"
    if lead.endswith((" ", ".")) and name.lower() in _QUALIFIABLE:
        kind = kind_of(lead[len(lead[:-1].rstrip(ascii_letters)) :] + name)
    else:
        kind = kind_of(name)
    spans = _after_name(text, tail.end(), name, lead, kind) if kind else []
    return [] if spans and is_coincidence(text, tail.end(), name, lead, spans[0]) else spans


def _after_name(text: str, end: int, name: str, lead: str, kind: Kind) -> list[Span]:
    if name.lower().endswith("seed") and kind is Kind.MAYBE:
        kind = Kind.SEED
    if assignment := _ASSIGNMENT().match(text, end):
        return _assigned(text, assignment, name, lead, kind)
    if paired := _PAIRED().match(text, end):
        setting = Setting.QUOTED if ">" in paired[0] else Setting.CODE
        return _read(text, paired.end(), kind, setting)
    if argument := _ARGUMENT().match(text, end):
        is_pair = name.startswith(("--", "set", "with")) or lead.endswith(('("', "('"))
        return (
            _read(text, argument.end(), kind, Setting.PROSE, quoted=Setting.PROSE)
            if is_pair
            else []
        )
    if name.startswith("--") and (space := _SPACE().match(text, end)):
        return _read(text, space.end(), kind, Setting.CODE)
    located = _LOCATED().match(text, end)
    if located and (spans := _read(text, located.end(), kind, Setting.PROSE, quoted=Setting.PROSE)):
        return spans
    if prose := _PROSE().match(text, end):
        return _in_prose(text, prose, name, lead, kind)
    return [] if text[end].isascii() else _in_another_script(text, end, kind)


def _assigned(text: str, link: re.Match[str], name: str, lead: str, kind: Kind) -> list[Span]:
    start = link.end()
    in_cipher_list = lead.endswith(":!") or "-PSK" in (name, text[start : start + 4])
    if name.endswith("PSK") and in_cipher_list:
        return []
    if name in ("PWD", "OLDPWD") and text.startswith(("/", '"/', "'/"), start):
        return []
    if lead.endswith(("did:", "pkcs11:")):  # These hold a public key and a device's label.
        return []
    if name == "PASS" and (lead.endswith("--- ") or _TALLY().match(text, start)):
        return []
    if kind is Kind.PIN and name.islower() and (link["sign"] != ":" or link["quote"]):
        return []
    if text.startswith(('["', "['"), start) and kind is not Kind.MAYBE:
        return _read(text, start + 1, kind, Setting.PROSE, quoted=Setting.PROSE)
    if link["quote"] and link["sign"] == ":" and not text.startswith(('"', "'", "\\"), start):
        return _json_literal(text, start, kind, link["quote"])
    if link["before"] and link[0].endswith(":"):
        return []
    if link["below"]:
        return _read(text, start, kind, Setting.PROSE, quoted=Setting.PROSE)
    in_query = lead.endswith(("?", "&", "&amp;"))
    if link[0] == "=" and (in_query or name.isupper() or name[0] == "-" or lead.endswith(";")):
        setting = Setting.LITERAL
        # Here a name such as MAPS_KEY is hardly ever a lookup key, so hexadecimal counts too.
        if kind is Kind.MAYBE and name.lower().endswith(_HEX_CAPABLE):
            kind, setting = Kind.KEY, Setting.PROSE
        return _read(text, start, kind, setting, quoted=setting, in_query=in_query)
    if name.lower() in _EVERYDAY:
        is_count = _COUNT().match(text, start)
        setting = Setting.CODE if link[0] == "=" else Setting.PROSE
        return [] if is_count else _read(text, start, kind, setting)
    if kind is Kind.MAYBE and name.isupper() and name.endswith("_KEY"):
        return _read(text, start, Kind.KEY, Setting.PROSE, quoted=Setting.PROSE)
    spans = _read(text, start, kind, Setting.CODE)
    is_code = link["sign"] != ":" and link["before"]
    return spans if spans or is_code else _plain_word(text, start, kind)


def _json_literal(text: str, start: int, kind: Kind, quote: str) -> list[Span]:
    """Read what follows a quoted name and is no string; its marker needs quotes of its own."""
    if number := _JSON_NUMBER().match(text, start):
        return [(*number.span(), quote)] if is_secret(number[0], kind, Setting.CODE) else []
    if text.startswith(("[", "{"), start):
        return read_byte_array(text, start, quote) if kind is Kind.KEY else []
    if text.startswith(("true", "false", "null", "NaN", "Infinity", "-Infinity"), start):
        return []
    return _read(text, start, kind, Setting.CODE)


def _in_prose(text: str, link: re.Match[str], name: str, lead: str, kind: Kind) -> list[Span]:
    verb = (link["verb"] or "").strip()
    if verb in ("to", "as") and not _CHANGE().search(lead):
        return []
    if kind is Kind.PIN and not (name.isupper() or verb == "is" or name.endswith("code")):
        return []
    if name.lower() in _EVERYDAY and kind is Kind.PASSWORD and verb != "is":
        return []
    is_stated = bool(verb) and name.lower() not in _EVERYDAY
    quoted = Setting.QUOTED if is_stated else Setting.PROSE
    spans = _read(text, link.end(), kind, Setting.PROSE, quoted=quoted)
    if not spans and is_stated and link[0] in (" is ", " is: ", " is now "):
        spans = _plain_word(text, link.end(), kind)
    return [] if spans and (_ABOUT_A_SECRET().search(link[0]) or _DERIVED().search(lead)) else spans


def _plain_word(text: str, start: int, kind: Kind) -> list[Span]:
    if kind is not Kind.PASSWORD or not _LONG_WORD().match(text, start):
        return []

    def judge(value: str, _: bool) -> bool:
        return bool(_ENDS_CLAUSE().match(text, start + len(value))) and is_bare_word_password(value)

    return read_value(text, start, judge)


def _after_foreign_name(text: str, at: int) -> list[Span]:
    head = text[at : at + 10].lower()
    if _INSIDE_RUSSIAN_VERB().match(text, at):
        return []
    for word, kind in FOREIGN.items():
        if head.startswith(word):
            return _in_another_script(text, at + len(word), kind)
    return []


def _in_another_script(text: str, end: int, kind: Kind) -> list[Span]:
    link = _PROSE().match(text, end) if text[end - 1].isascii() else None
    link = link or _FOREIGN_LINK().match(text, end)
    return _read(text, link.end(), kind, Setting.PROSE, quoted=Setting.PROSE) if link else []


def _read(
    text: str,
    start: int,
    kind: Kind,
    bare: Setting,
    *,
    quoted: Setting = Setting.QUOTED,
    in_query: bool = False,
) -> list[Span]:
    if kind is Kind.SEED and (spans := read_seed_phrase(text, start)):
        return spans
    if kind is Kind.HEADER or kind is Kind.KEY:
        opening = _OPEN_QUOTE().match(text, start)
        if opening and (scheme := _SCHEME().match(text, opening.end(), start + 40)):
            start, bare = scheme.end(), Setting.CODE
        elif spans := read_byte_array(text, start, ""):
            return spans

    def judge(value: str, is_quoted: bool) -> bool:
        return is_secret(value, kind, quoted if is_quoted else bare)

    return read_value(text, start, judge, in_query=in_query)
