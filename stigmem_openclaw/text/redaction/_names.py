"""Judge what a name such as `DB_PASSWORD`, `apiKey` or "private key" holds."""

from enum import IntEnum, auto
from functools import lru_cache

from ..tables import lazy, word_set


class Kind(IntEnum):
    """How much a name promises about its value."""

    PASSWORD = auto()  # Chosen by a person, so it can look like anything.
    KEY = auto()  # Issued by a machine, and possibly shaped like a hash or a UUID.
    MAYBE = auto()  # Often harmless: only a random value that is no hash or id counts.
    PIN = auto()
    SEED = auto()
    HEADER = auto()


_FOREIGN_PASSWORDS = ("密码", "密碼", "口令", "パスワード", "비밀번호", "пароль", "contraseña")
_FOREIGN_KEYS = (
    "密钥",
    "金鑰",
    "私钥",
    "令牌",
    "トークン",
    "キー",
    "秘密鍵",
    "토큰",
    "токен",
    "ключ",
)
FOREIGN = dict.fromkeys(_FOREIGN_PASSWORDS, Kind.PASSWORD) | dict.fromkeys(_FOREIGN_KEYS, Kind.KEY)

# Every name that `kind_of` accepts contains one of these.
KEYWORDS = (
    *("key", "token", "secret", "pass", "pw", "psk", "auth", "cred", "senha", "kennwort"),
    *("pin", "mnemonic", "seed", "phrase", "sig=", "signature=", "salt", "_pat"),
    *("session=", "sessionid", *FOREIGN),
)


def _table(**words_by_kind: str) -> dict[str, Kind]:
    return {word: Kind[kind] for kind, words in words_by_kind.items() for word in words.split()}


_WORDS = _table(
    PASSWORD="pass pw pwd passe psk senha kennwort",
    KEY="credential credentials creds secrets",
    MAYBE="key keys tokens sig signature session sessionid salt auth seed pat",
    PIN="pin",
    SEED="mnemonic seedphrase",
    HEADER="authorization",
)
# These also end names that are written as one word, such as PGPASSWORD.
_ENDINGS = _table(
    PASSWORD="""password passwd passphrase passcode passwort requirepass masterauth dbpass sshpass
    storepass keypass""",
    KEY="secret token apikey secretkey accesskey privatekey privkey authkey appkey keypair",
)
_KEY_QUALIFIERS = word_set(
    """access account admin anthropic api app application auth aes client consumer crypto
    decryption deploy deployer encryption enc hmac integration jwt licence license master openai
    operator preshared priv private role root routing secret service shared signer signing
    azure datadog gemini google mailgun maps sendgrid twilio
    stripe subscription unseal wallet webhook write"""
)
_HARMLESS_QUALIFIERS = word_set(
    """anon boarding bos cache cancel cancellation continuation cursor dedupe eos first foreign
    gpg host idempotency index lookup next object pad page pagination partition primary pub
    public publishable row s3 second site sort sync unique unk
    bus day div fencing issue li lock message resume season ski sequence"""
)
_SEED_QUALIFIERS = frozenset({"seed", "recovery", "mnemonic", "backup", "secret", "wallet"})
_NEUTRAL_SUFFIXES = word_set(
    """b base code confirm confirmation data dev hex key live new old plain primary prod
    production raw secondary staging str string test text val value"""
)
_HARMLESS_SUFFIXES = word_set(
    """address addr algorithm alphabet arn charset checksum count digest dir endpoint env file
    fingerprint hash header id ids label length name path prefix ref regex sha
    type uri url var version"""
)
# A handshake's nonce and a way to log in.
_PROTOCOL_TERMS = ("secwebsocketkey", "mysqlnativepassword")
_ENDING = lazy(f"(?:{'|'.join(_ENDINGS)})$")
_WORD = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@lru_cache(maxsize=2048)
def kind_of(name: str) -> Kind | None:
    """Return the kind of secret that `name` announces, if any."""
    for word, kind in () if name.isascii() else FOREIGN.items():
        if name.lower().endswith(word):
            return kind
    words = [word.lower() for word in _WORD().findall(name)]
    if "".join(words).endswith(_PROTOCOL_TERMS) and not name.isupper():
        return None
    while words:
        if ending := _kind_of_ending(words):
            return ending if ending is not Kind.MAYBE else _maybe(words)
        last = words.pop()
        if last in _HARMLESS_SUFFIXES:
            return Kind.KEY if (words[-1:], last) == (["secret"], "id") else None
        if last not in _NEUTRAL_SUFFIXES:
            return _maybe(words) if any(_kind_of_word(word) for word in words) else None
    return None


def _kind_of_ending(words: list[str]) -> Kind | None:
    before, last = ["", *words][-2:]
    if last in ("phrase", "words"):
        if before == "pass":
            return Kind.PASSWORD
        return Kind.SEED if before in _SEED_QUALIFIERS else None
    if last == "secret" and before in ("existing", "pull", "tls"):
        return Kind.MAYBE
    if last == "pass" and before in ("multi", "fastcgi", "uwsgi"):
        return Kind.MAYBE
    if last == "password" and before in ("invalid", "missing"):  # The name of an error.
        return Kind.MAYBE
    if last in ("key", "keys", "seed") and before in _KEY_QUALIFIERS:
        return Kind.KEY
    is_label = before in _HARMLESS_QUALIFIERS or words[-3:-1] == ["public", "key"]
    return Kind.MAYBE if is_label and last in ("token", "pass") else _kind_of_word(last)


def _kind_of_word(word: str) -> Kind | None:
    ending = None if word in _WORDS else _ENDING().search(word)
    return _ENDINGS[ending[0]] if ending else _WORDS.get(word)


def _maybe(words: list[str]) -> Kind | None:
    return Kind.MAYBE if _HARMLESS_QUALIFIERS.isdisjoint(words) else None
