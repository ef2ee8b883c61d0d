"""Tell source code from a secret, where a value has no quotes around it."""

import re

from ..tables import lazy
from ._randomness import has_digit, looks_random

SECRET_WORD = lazy(r"pass|pwd|secret|token|key|auth|cred", re.I)

_EXPRESSION = lazy(r"[(\[{*&!@:$-]{0,2}([A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*)([(\[<].*)?")
_KEY_TYPE = lazy(r"P(?:rivate|ublic)Key|^[a-z]+\d?Token$")
_FIELD = lazy(r"(?:[a-z]{2,}(?:_[a-z]{2,})+|id|src|source|type)=[^=]")
# Beginnings and forms that generated characters hardly ever have.
_SYNTAX = lazy(
    r"""
    # A constant, and the code after it.
    (?:null|nil|None|true|false|undefined)[,;)}]
    # An arrow function, an object, a struct, a negation, and a call whose arguments go on.
  | \((?:\w+(?:,\w+)*)?\)=> | \{[a-z][A-Za-z_]{3,}[:=] | &?(?:[a-z]+\.)?(?:[A-Z][a-z]{2,})+\{\}?$
  | !\([a-z]+\.[a-z]{3} | [a-z]{3,}\.[a-z]{3}\w*\((?:[a-z]{3}|$) | this\.\#[a-z]
    # Members, patterns and variables in Perl, PHP and Ruby.
  | \$[A-Za-z_][a-zA-Z_]{2,}(?:::\w+)*(?:->[a-z_{\[]|::\w|\{\w+\}|\[\w+\]$) | [A-Za-z]{4,}::\$\w
  | qr/[\[(^\\] | [@$]_?(?:[a-z]+_)*(?:pass|secret|token|key)[a-z_]*(?:$|[).])
    # A call with no arguments, and a type with a default.
  | [a-z][a-z0-9]*(?:_[a-z0-9]+)+\(\)$ | [A-Z][A-Za-z]+=(?:None|null|True|False)\b
    # A call on a member, a bound parameter in SQL, and the next flag of a command.
  | \(?[a-z][a-z0-9_]*\(+[a-z]+\.(?:[a-z]{4}|[A-Z]{4}) | [$@:][a-z_]+\d*,\[[a-z]
  | --[a-z]{3}[a-z-]*=
    # A pseudo-class in a style sheet.
  | (?:before|after|hover|focus|active)[,{]
    # Named constants, and the names that bundlers number.
  | (?:[a-z]+\d?\.)+(?:[A-Z]{3,}|[A-Z0-9]+(?:_[A-Z0-9]+)+)$
  | [A-Z]{3,}(?:_[A-Z0-9]{1,12})+_[A-Z]{3,}$
  | [a-z]{2}[a-z0-9]*(?:[A-Z][a-z]{2,})*\$\d(?:\.[a-z]{3}|\([a-z]+[.)])
    """,
    re.X,
)
# A method call, a test of a member, or the next field after a bracket, anywhere in a value.
_STATEMENT = lazy(
    r"[a-z)\]]\.[a-z]{3}[A-Za-z_]*+\((?:[a-z)]|$)|&&[a-z]+\.[a-z]{3}|[)}\]],[a-z]{3}[A-Za-z]*+:"
)
# Members of an object, then a call or the rest of a statement.
_MEMBERS = lazy(
    r"[!(]{0,3}[a-z_$][\w$]{0,30}+(?:\??\.#?[A-Za-z_$][\w$]*+)*?"
    r"\??\.#?_?([a-z]{3}\w*+)(?:[,;(){}\]]|\?\?|\|\||&&)"
)
_VARIABLE_OF_WORDS = lazy(
    r"(?:[a-z]+\.)*[A-Z]{0,6}+[a-z]++\d{0,3}+(?:[A-Z]{1,6}+(?:[a-z]++\d{0,3}+|\d{1,3}+))++"
    r"(?:\$\w*)?"
)
_NAMES_A_KEY = lazy(
    r"(?:Token|Key|Secret|Credentials?)(?:[A-Z][a-z]{2,})*(?:\$(?:\d|[a-z][A-Za-z]+)?)?$"
)
_NEXT_SETTING = lazy(
    r"(?:[A-Z]{2,}\d?(?:_+[A-Z0-9]+)+|--?[A-Za-z][a-z][\w.-]+)="
    r"|[A-Z]{2,}=(?:true|false)|[A-Z]{4,}=[^=]|[a-z]{4,}=[a-z]{2}|[a-z]{9,}[=:][^=]"
)


def is_expression(value: str) -> bool:
    """Say whether `value` is code that yields a secret, such as a variable or a call."""
    if _SYNTAX().match(value) or _STATEMENT().search(value):
        return True
    if (members := _MEMBERS().match(value)) and not looks_random(members[1][:12]):
        return True
    match = _EXPRESSION().fullmatch(value)
    if match is None:
        return _FIELD().match(value) is not None
    name, call = match.groups()
    if _KEY_TYPE().search(name) or (value[0] in "([:" and not has_digit(name)):
        return True
    if len(name) >= 12 and has_digit(name) and looks_random(name):
        return False
    if call:
        return not has_digit(value) or not looks_random(name) or len(call) < 6
    if name == value and SECRET_WORD().search(name) and ("." in name or not has_digit(name)):
        return True
    return ("_" in name or "." in name) and name[1:] in (name[1:].lower(), name[1:].upper())


def is_key_variable(value: str) -> bool:
    """Say whether `value` is a name such as `parseV2Token`, which no issued key looks like."""
    return bool(_NAMES_A_KEY().search(value) and _VARIABLE_OF_WORDS().fullmatch(value))


def is_next_setting(value: str) -> bool:
    """Say whether `value` is a setting or a flag of its own, such as `RETRY_LIMIT=5`."""
    return _NEXT_SETTING().match(value) is not None
