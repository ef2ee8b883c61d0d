"""Judge whether a value is a secret, or a placeholder, a reference or an ordinary word."""

import re
from enum import IntEnum, auto

from ..tables import lazy, word_set
from ._code import SECRET_WORD, is_expression, is_key_variable, is_next_setting
from ._names import FOREIGN, Kind
from ._randomness import JUDGED_LENGTH, has_digit, looks_random
from ._spans import REDACTED


class Setting(IntEnum):
    """Where a value stands, which decides what else it could be."""

    LITERAL = auto()  # An environment file, a URL or a flag: nothing but a value.
    QUOTED = auto()  # A string, which may be a label or a message.
    CODE = auto()  # Possibly an expression or a type.
    PROSE = auto()  # Most likely the next word of the sentence.


SHORTEST_SECRET = 4

_PLACEHOLDER = lazy(
    r"""
    <[\w\s.:/|'-]*>?$ | <[a-z]{4}.*>$
  | \[[A-Za-z\s_-]*\]*$ | \{\{ | \{[\w.\[\]!:'"()]*\}?$ | [$\#%]\{ | \\?\$\([a-z]
  | \$(?:env:)?(?-i:[A-Z_][A-Z0-9_]*|[a-z_]+(?:[A-Z][a-z]+)*|\d)$ | %\w+%$ | %(?:\(\w+\))?[sr]\b
  | \([a-z_|-]+\)'?$ | ['"]?`[a-z]+`['"]?$ | </(?:\$\{|\w+>)
  | \{[a-z_]{3,}\}\W*$ | (?:0x|\\\w{3,5}\[\d+m|[a-z]{1,8}[_:/-])[${]\{[\w.]+\}
  | \w+=value$ | \{[a-z_]*\}\{[a-z_]*\} | \{env:\w+\}
  | (?:key|token)[_-]\d{4}$ | generate[_-] | not[_-](?:needed|set|required|used|a[_-]real)
  | (?:process\.env|import\.meta\.env)\. | [a-z_]+\.[a-z]+_(?:token|key|secret|password)$
  | (?:required|nullable)\| | (?:min|max):\d+$
  | your[a-z]*(?:key|token|secret|password)$
  | [a-z]*(?:key|token|value|secret|password)(?:goes)?here$
  | __\w+__$ | (?:op|vault|env|file|arn|ssm|secretref): | ENC\[ | !(?:vault|secret|ref|sub)$
  | (?:.*[\W_])?(?:your|insert|replace|enter|paste|put)(?:[\s_-]|(?=api|pass|token|secret|key))
  | .*(?:x{5}|\*{3}|•{3}|\.{3}|…|0{16}|example|placeholder|redacted|change[_-]?(?:me|this|it)
        |dummy|[_-]here$|[_-]x{3,}$)
  | (.)\1*$
    """,
    re.I | re.X,
)
# A value that only says what kind of key belongs there, such as `my-api-key`, or that
# a local server needs none.
_DESCRIBES_A_KEY = lazy(
    r"""(?:(?:my|some|the|test|fake|mock|sample|new|old|(?:in)?valid|expired|api|app|bot|auth|access
    |refresh|bearer|session|client|consumer|private)[_-]?)++(?:key|token)\d?$
    |[a-z]{2,12}\d?-local$|[a-z]+_or_[a-z]+_(?:key|token)$""",
    re.I | re.X,
)
_LOCATION = lazy(
    r"<?[a-z][a-z0-9+]*://|(?:~|\.{1,2})/|[A-Za-z]:\\|/[a-z._-]+(?:/[\w.-]*)*$"
    r"|[\w./-]+\.(?:pem|key|json|txt|ya?ml|env|py|js|ts|md|toml|conf|ini|crt|pub|html)$"
    r"|[a-z]{3,}/[\w./-]+\.[a-z]{2,8}$|(?:agent:[\w-]+|did:[a-z]+|urn:[a-z]+|eip155:\d+)[:/]"
    r"|\$[A-Z_]{3,}/[\w./-]+$"
    r"|[\w/-]+\.(?:[ch]|cpp|go|rs|rb|py|[jt]s|java):\d+|unix:/|\[[^\]]+\]\((?:https?:|/)"
    r"|[a-z]*\[[a-z-]{2,}[~|^$*]?=[^\]]*\]|[#.][a-z-]*password[a-z-]*$"  # CSS selectors
)
_IDENTIFIER = lazy(
    r"(?:0x|sha\d+[:-])?[0-9a-fA-F-]{16,}$|[0-9A-HJKMNP-TV-Z]{26}$"
    r"|(?:pk|pub)[_.-]|ssh-|AAAA|SHA256:"
    r"|MFkwEwYH|MHYwEAYH|MCowBQYD|MIGfMA0G|MII[BC]IjAN"  # Public keys in DER form
    r"|.+\.[a-z]{2,4}$"
    r"|(?:[a-z]{3,}-)+[0-9a-f-]{16,}$|\w+:[a-z]{4,}/"  # Labelled ids and media types
    r"|.+/[0-9a-f]{32,}$|(?i:abcdefghijklmnopqrstuvwxyz){2}"
    r"|[13][1-9A-HJ-NP-Za-km-z]{33}$|bc1"
    r"|[a-z]{3,}:|[a-z]{5,}/|(?:\w{1,12}-){2,}[0-9a-f]{32,}$"
    r"|[a-z]{3,}\d{0,2}[a-z]*\.[A-Za-z]+$|[a-z]+(?:_[a-z]+\d{0,2}){2,}$"
)
# A version, a date or an issue's number in brackets.
_ASIDE = lazy(r"[(\[](?:\#\d+|[A-Z]{3,}(?:-[A-Z0-9]+)+\)|(?:v|CVE-)?\d+(?:[.:-]\w+)+|\d+\])[)\]]?$")
_DOTTED_NUMBERS = lazy(r"(?:\d{1,3}\.){8}")
_ADDRESS = lazy(r"0x[0-9a-fA-F]{40}$")
_MEASURE = lazy(
    r"[v~<>=^+-]*\d[\d.,:/_-]*(?:%|[kmgx]|[kmg]i?b|ms|[shd]|min|px|th|T[\d:.]+Z?|[+-]"
    r"|-?(?:sec|bit|byte|char|character|digit|word|day|hour|minute)[a-z-]*)?$"
    r"|(?=.{0,24}$)(?:sha|md|aes|aws|rsa|base|utf|hs|rs|es|ed|pbkdf|argon|oauth|pkcs|x|u?int|bytes|fido|bip|erc"
    r"|secp|rfc|cve|ipv|tlsv)[-#]?\d+[a-z]{0,2}\d?(?-i:[_-](?:[A-Z]?[a-z]+\d*|[A-Z]+\d*|\d+))*$|1password$"
    r"|(?:\d+\.){2}\d+\(|http/[\d.]+$|0x0*[0-9a-f]{1,4}$|\d+/(?:[smhd]|min|minute|hour|day)(?:/[a-z]+(?:,|$)|$)",
    re.I,
)
_SLUG = lazy(r"[a-z]{2,}(?:-[a-z]{3,})+-[a-z0-9]{1,10}$|[a-z]+(?:%(?:25)?2[0-9A-F][a-z-]{3,})+$")
_EMAIL = lazy(r"[\w.+-]+@[a-z0-9-]+(?:\.[a-z]{2,})+$")
_PHRASE = lazy(r"[A-Za-z]+(?:(?:[_./:'’-]|, ?)[A-Za-z]+)*[.:?!]?")
_MESSAGE = lazy(r"(?i:pass|secret|\b(?:is|be|must|not|the|to|of|for|characters)\b)|[.:? ]$")
_COMMAND = lazy(r"[a-z][\w./-]*+(?: [\w.-]++){0,3} (?:--?[a-z]|\{\{|<\w|[.~]?/[\w/]|\$[A-Z{])")
_INFLECTED = lazy(
    r"(?:ed|ing|ly|[ai]ble|ive|ous|al|[ae]nt|ory|ary|less|ful|ic|ion|ure|where|case|[ae]te|proof)$"
    r"|^(?:un(?!i)|mis|non|over|out)"
)
_ORDINARY = word_set(
    """above absent again always any anything array ask auto available bad bar basic bearer
    below blank bool boolean broken bytearray bytes callable chosen complex correct default
    different dict disabled done elsewhere empty enabled encrypted env everything expired fail
    failed false fine foo forgotten given good hashed here hidden include incorrect inherit input
    insecure int integer invalid keychain keyring known list long lost masked missing n/a needed
    never new nil no none nothing null number object off ok okay old omit on optional other
    pass passed passphrase passwd password pending present private prompt public pw pwd random
    ready required reset right rotated safe same same-origin secret secure set short shown simple
    skip something somewhere stale stdin stolen str string strong tbd test text there todo token
    true undefined unique unknown unset user username valid value varchar vault weak write read
    written wrong xxx yes
    argon bcrypt blocked common garbage gibberish history mandatory nonsense plaintext rubbish
    scrypt simpler stronger longer shorter useless visible whatever weaker inside attached
    bitwarden dashlane enough keepass lastpass legacy lengthy offline online secrets similar frozen
    passwort fragile insane obscure perfect risky robust tricky theirs trivial"""
)
_SHORTEST = {
    Kind.PASSWORD: SHORTEST_SECRET,
    Kind.KEY: 6,
    Kind.HEADER: 8,
    Kind.SEED: 32,
    Kind.MAYBE: 20,
}
_OPAQUE = lazy(
    r"(?=(?:[A-Za-z0-9]{0,9}+[_+/=%~.:!-])*+[A-Za-z0-9]{10})"
    r"(?=.*?(?:\d|[a-z][A-Z]))[\w+/=%~.:!-]*+",
    re.ASCII,
)
_WORD_SYMBOL_WORD = lazy(r"[A-Za-z0-9][!@#$%^&*+=~?]+[A-Za-z0-9]|[A-Za-z]{4}[@#$%^&]")
_REGEX = lazy(r"\\[wdsWDSb]|\(\?|\[\^|\[[aA]-[zZ]|\[0-9|\][+*]$")


def is_placeholder(value: str) -> bool:
    """Say whether `value` stands in for a secret or has been masked already."""
    return not value or _PLACEHOLDER().match(value[:JUDGED_LENGTH]) is not None


def is_secret(value: str, kind: Kind, setting: Setting) -> bool:
    """Judge a value by its looks, its name's promise and its surroundings."""
    value = value[:JUDGED_LENGTH]
    if kind is Kind.PIN:
        return value.isdecimal() and 4 <= len(value) <= 8
    if len(value) < _SHORTEST[kind] or value.lower() in _ORDINARY or REDACTED in value:
        return False
    if not _has_the_looks(value, kind, setting):
        return False
    if setting in (Setting.CODE, Setting.PROSE) and _is_code(value, kind):
        return False
    if setting is Setting.PROSE and (_EMAIL().match(value) or is_next_setting(value)):
        return False
    return not (_LOCATION().match(value) or is_placeholder(value))


def _is_code(value: str, kind: Kind) -> bool:
    return is_expression(value) or (kind is not Kind.PASSWORD and is_key_variable(value))


def _has_the_looks(value: str, kind: Kind, setting: Setting) -> bool:
    if kind is Kind.PASSWORD:
        return _is_password(value, setting)
    if " " in value or _ADDRESS().match(value):
        return False
    if kind is Kind.MAYBE:
        return _is_opaque(value) and not _IDENTIFIER().match(value)
    return _is_key(value, setting)


def _is_opaque(value: str) -> bool:
    return _OPAQUE().fullmatch(value) is not None and looks_random(value)


def _is_password(value: str, setting: Setting) -> bool:
    if setting is Setting.PROSE and len(value) < 6 and not value.isdecimal() and " " not in value:
        return False
    if _REGEX().search(value) or not any(map(str.isalnum, value)):
        return False
    if value.isdecimal() or (setting is Setting.LITERAL and " " in value):
        return True
    if _is_translated_label(value):
        return False
    if " " in value:
        is_message = _MESSAGE().search(value) or _COMMAND().match(value)
        return not is_message and (value.islower() or has_digit(value)) and value.count(" ") < 8
    if _MEASURE().match(value) or _ASIDE().match(value):
        return False
    if not _PHRASE().fullmatch(value):
        return setting is not Setting.PROSE or _is_unlike_a_word(value)
    if len(value) >= 8 and looks_random(value) and not value.islower() and not value.isupper():
        return True
    if setting in (Setting.LITERAL, Setting.QUOTED):
        is_variable = value.isupper() and "_" in value
        return not is_variable and (setting is Setting.LITERAL or not SECRET_WORD().search(value))
    return value.count("-") >= 3


def _is_translated_label(value: str) -> bool:
    """Say whether `value` is only words, one of them "password" or the like in another script."""
    if value.isascii() or not value.replace(" ", "").isalpha():
        return False
    return any(word in value.lower() for word in FOREIGN)


def _is_unlike_a_word(value: str) -> bool:
    return len(value) >= 6 and (has_digit(value) or _WORD_SYMBOL_WORD().search(value) is not None)


def is_bare_word_password(value: str) -> bool:
    """Judge a plain word that stands alone where only a password or a remark on it could."""
    return (
        len(value) >= 6
        and value.isascii()
        and value.isalpha()
        and value.lower() not in _ORDINARY
        and not (SECRET_WORD().search(value) or _INFLECTED().search(value))
        and not is_placeholder(value)
    )


def _is_key(value: str, setting: Setting) -> bool:
    if value.isdecimal():
        return len(value) >= 16
    if _DOTTED_NUMBERS().match(value) or _ASIDE().match(value):
        return False
    if _MEASURE().match(value) or _REGEX().search(value) or _DESCRIBES_A_KEY().match(value):
        return False
    if setting is Setting.PROSE and _SLUG().match(value):
        return False
    if len(value) >= 16 and _is_opaque(value):
        return True
    is_variable = value.isupper() and (not value.isalpha() or SECRET_WORD().search(value))
    if setting is Setting.LITERAL and not is_variable:
        return has_digit(value) or len(value) >= 10
    if setting is Setting.PROSE:
        if len(value) < 12 or not has_digit(value):
            return False
        return _WORD_SYMBOL_WORD().search(value) is not None or looks_random(value)
    return len(value) >= 8 and _is_unlike_a_word(value)
