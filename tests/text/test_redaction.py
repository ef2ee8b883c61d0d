"""Secrets go and everything else stays. Every fake secret is built at run time."""

import base64
import json
import random
import string
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stigmem_openclaw.text.redaction import REDACTED, redact, redact_value

_random = random.Random(7)
UPPER = string.ascii_uppercase + string.digits
BASE58 = "".join(c for c in string.ascii_letters + string.digits if c not in "0OIl")


def chars(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_random.choices(alphabet, k=length))


def hexits(length):
    return chars(length, "0123456789abcdef")


def b64(length):
    return base64.b64encode(_random.randbytes(length)).decode()


def jwt():
    parts = b'{"alg":"HS256"}', b'{"sub":"ada"}', _random.randbytes(32)
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


def pem(label="RSA PRIVATE KEY"):
    lines = [b64(48), b64(48), b64(48), b64(7)]
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----"])


def new_uuid():
    return str(uuid.UUID(int=_random.getrandbits(128), version=4))


TOKENS = {
    "airtable": lambda: f"pat{chars(14)}.{hexits(64)}",
    "anthropic": lambda: f"sk-ant-api03-{chars(40)}_{chars(30)}-{chars(20)}AA",
    "aws": lambda: "AKIA" + chars(16, UPPER),
    "azure": lambda: f"{chars(3)}8Q~{chars(34)}",
    "discord": lambda: f"M{chars(25)}.{chars(6)}.{chars(38)}",
    "github": lambda: "ghp_" + chars(36),
    "github fine-grained": lambda: f"github_pat_{chars(22)}_{chars(59)}",
    "gitlab": lambda: "glpat-" + chars(20),
    "google": lambda: "AIza" + chars(35),
    "hugging face": lambda: "hf_" + chars(34, string.ascii_letters),
    "jwt": jwt,
    "mailchimp": lambda: hexits(32) + "-us14",
    "npm": lambda: "npm_" + chars(36),
    "openai": lambda: "sk-proj-" + chars(100),
    "sendgrid": lambda: f"SG.{chars(22)}.{chars(43)}",
    "slack": lambda: f"xoxb-{chars(12, string.digits)}-{chars(13, string.digits)}-{chars(24)}",
    "stripe": lambda: "sk_live_" + chars(24),
    "telegram": lambda: f"{chars(10, string.digits)}:AA{chars(33)}",
    "twilio": lambda: "SK" + hexits(32),
    "wif": lambda: "5J" + chars(49, BASE58),
}
SURROUNDINGS = [
    "@",
    "Use @.",
    "(`@`)",
    '{"note": "first\\n@\\nlast"}',
    "请使用@谢谢",
    "вот@спасибо",
    '"\\u3002@"',
    "https://example.org/?q=a%20@&page=2",
    "İİİ \ud800 @ \udfff",
]

PASSWORD_PLACES = [
    "DB_PASSWORD=§\nDB_PORT=5432",
    "export PGPASSWORD='§'",
    "SMTP_PASS=§ # rotate soon",
    "db:\n  password: §\n  port: 5432",
    'password = "§"',
    "password = §",
    'password: str = "§"',
    '{"user": "ada", "password": "§"}',
    '{"body": "{\\"password\\": \\"§\\"}"}',
    "{'passwd': '§'}",
    "'password' => '§',",
    "spring.datasource.password=§",
    "- name: DB_PASSWORD\n  value: §\n",
    "<password>§</password>",
    '<add key="DbPassword" value="§"/>',
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "host=db password=§ sslmode=require",
    "postgres://app:§@db.example.org:5432/app",
    "redis://:§@cache:6379",
    "app:§@tcp(db:3306)/app",
    "deploy --password § --verbose",
    "deploy --db-password=§",
    "mysql -u root -p§ app",
    "sshpass -p § ssh box",
    "redis-cli -h cache -a §",
    "curl -u ada:§ https://example.org",
    "CREATE USER ada IDENTIFIED BY '§';",
    "ALTER ROLE ada WITH PASSWORD '§';",
    "machine example.org login ada password §",
    "My password is §.",
    "The password for the staging database is §, keep it safe.",
    "I changed the admin password to `§` today.",
    "Log in with password § and tell me.",
    "The wifi password's §",
    "**Password:** §",
    "| password | § |",
    "user: ada, pass: §",
    "The login is ada / §",
    "Credentials: ada / §",
    "Use § as the admin password.",
    "数据库密码是§，请保密",
    "我的password是§。",
    "パスワードは§です",
    "Пароль от базы: §",
    "La contraseña es §",
    "Das Passwort lautet §",
]
KEY_PLACES = [
    "API_KEY=§",
    "AWS_SECRET_ACCESS_KEY=§",
    "aws_secret_access_key = §",
    "SECRET_KEY_BASE=§",
    "GH_TOKEN_PROD: §",
    '{"clientSecret":"§"}',
    "const apiKey = `§`;",
    'os.environ["SERVICE_TOKEN"] = "§"',
    'headers.set("X-Api-Key", "§")',
    "Authorization: Bearer §",
    "Authorization: Basic §",
    '{"Authorization": "Token §"}',
    "curl -H 'x-api-key: §' https://example.org",
    "Ocp-Apim-Subscription-Key: §",
    "Cookie: theme=dark; sessionid=§; lang=en",
    "Set-Cookie: connect.sid=§; HttpOnly",
    "https://example.org/v1?access_token=§&page=2",
    "https://example.org/v1?page=2&apikey=§#top",
    "AccountName=logs;AccountKey=§;EndpointSuffix=example.org",
    "//registry.example.org/:_authToken=§",
    "tool --api-key § run",
    "Here is the API key for the billing service: §",
    "The access token is §.",
    "The deployer's private key is §",
    "Send it with bearer §",
    "API key：§",
]
HARMLESS = [
    "max_tokens=500, token_limit: 4096, tokens: 128000",
    "The password is incorrect. Your password is too short. The password is required.",
    "The password is 12 characters long and the key is AES-256.",
    "The secret is patience, and the key is practice.",
    "password = get_password(user)",
    "connect(user=user, password=password, token=self.token)",
    "def login(password: str, api_key: Optional[str] = None): ...",
    'api_key = os.environ["API_KEY"]',
    "API_KEY=${API_KEY}\nPASSWORD=$DB_PASSWORD\nTOKEN={{ token }}\nSECRET=",
    "API_KEY=your-api-key-here\nPASSWORD=<password>\nTOKEN=xxxxxxxxxxxx\nPASS=********",
    "Authorization: Bearer <token>",
    "Bearer authentication uses bearer tokens.",
    "postgres://user:password@localhost/db and http://localhost:8080/@ada",
    "PASSWORD_FILE=/run/secrets/db\nPWD=/home/ada\nTOKEN_URL=https://example.org/token",
    "PASSWORD_MIN_LENGTH=1024\nTOKEN_TTL=3600\nUSE_PASSWORD=false",
    '{"password": null, "token": true, "secret": {"name": "db"}, "label": "Password"}',
    '["password=", 12345678, "x"]',
    f"The SHA-256 of the password is {hexits(64)}. I sent the password to ada2@example.org.",
    "private_key: ed25519.Ed25519PrivateKey, password: _PasswordType",
    "secretName: tls-cert-2024",
    "pin = 1234; pass: 1200, fail: 3",
    "sk-learn-is-not-a-key and task-runner-configuration-v2",
    "sk-" + "x" * 40,
    "Cookie: theme=dark; lang=en-GB",
    "mkdir -p build2 && ssh -p2222 box",
    "-----BEGIN PRIVATE KEY----- is how such a file starts.",
    pem("CERTIFICATE"),
    pem("PUBLIC KEY"),
    f"commit {hexits(40)}, sha256:{hexits(64)}, transaction 0x{hexits(64)}",
    f"cache_key={hexits(32)} key: {new_uuid()} session={new_uuid()}",
    f"The token is 0x{hexits(40)}.",
    f"public key: {b64(32)} next_page_token={chars(30)}",
    f"Idempotency-Key: {chars(24)}",
    "A seed phrase is the list of words that you should never share with anyone else at all.",
]


@pytest.mark.parametrize("provider", TOKENS)
def test_provider_tokens_go_wherever_they_stand(provider):
    for template in SURROUNDINGS:
        assert redact(template.replace("@", TOKENS[provider]())) == template.replace("@", REDACTED)


@pytest.mark.parametrize("template", PASSWORD_PLACES)
def test_passwords_go_and_their_surroundings_stay(template):
    for password in ("hunter" + chars(2, string.digits), "Tr0ub4dor&3!", chars(14) + "7"):
        assert redact(template.replace("§", password)) == template.replace("§", REDACTED)


@pytest.mark.parametrize("template", KEY_PLACES)
def test_named_keys_go_whatever_their_alphabet(template):
    for key in (chars(32), hexits(40), b64(32), new_uuid(), "0x" + hexits(64), chars(900)):
        assert redact(template.replace("§", key)) == template.replace("§", REDACTED)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("POSTGRES_PASSWORD=§", "marmalade"),
        ("password: §\nport: 1", "marmalade"),
        ("The password is §.", "marmalade"),
        ('passphrase: "§"', "purple otter paper lamp"),
        ("The passphrase is §", "purple-otter-paper-lamp"),
        ("amqp://ada:§@queue/", "p@ss/w0rd#1"),
        ("My PIN is §.", "4821"),
        ("https://example.org/maps?key=§", chars(32)),
        ("https://example.org/blob?sv=2&sig=§", chars(40) + "%3D"),
        ("https://§@example.org/repo.git", hexits(40)),
        ("https://hooks.slack.com/services/§", f"T{chars(8, UPPER)}/B0/{chars(24)}"),
        ("My seed phrase is: §.", " ".join(["ripple", "lunar", "cactus"] * 4)),
        ('MNEMONIC="§"', " ".join(["ripple", "lunar", "cactus"] * 8)),
        ("Recovery phrase:\n§", "\n".join(f"{n}. cactus" for n in range(1, 13))),
        ("secretKey = §", str(list(_random.randbytes(64)))),
        ("Before\n§\nAfter", pem()),
        ("Before\n§\nAfter", pem("OPENSSH PRIVATE KEY")),
        ("Before § after", pem("PRIVATE KEY").replace("\n", " ")),
        ('{"private_key": "§\\n"}', pem().replace("\n", "\\n")),
        ("§\nThat is all I have.", pem()[:170]),
        ("Cut:\n§\n-----END RSA PRIVATE KEY-----", "\n".join(pem().splitlines()[1:-1])),
        ("Private-Lines: 2\n§\nPrivate-MAC: 00", f"{b64(48)}\n{b64(9)}"),
    ],
    ids=lambda value: "" if "§" not in value else value[:30],
)
def test_secrets_of_other_shapes_go(template, secret):
    assert redact(template.replace("§", secret)) == template.replace("§", REDACTED)


@pytest.mark.parametrize("text", HARMLESS, ids=lambda text: text[:30])
def test_harmless_text_is_unchanged(text):
    assert redact(text) == text


def test_a_numeric_password_becomes_a_json_string():
    assert json.loads(redact('{"password": 48213377}')) == {"password": REDACTED}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("db_password", "hunter2x", REDACTED),
        ("db_password", 'two "odd" words; 1', REDACTED),
        ("db_password", "my secret Words.", REDACTED),
        ("API key", hexits(32), REDACTED),
        ("Authorization", "Bearer " + chars(30), "Bearer " + REDACTED),
        ("cookie", f"a=b; sid={chars(30)}", f"a=b; sid={REDACTED}"),
        ("url", "https://ada:hunter2x@example.org", f"https://ada:{REDACTED}@example.org"),
        ("db_password", "${DB_PASSWORD}", "${DB_PASSWORD}"),
        ("max_tokens", "500", "500"),
        ("", "", ""),
    ],
)
def test_a_value_is_judged_by_its_name(name, value, expected):
    assert redact_value(name, value) == expected


FRAGMENTS = [
    *("password", "API_KEY", "token", "Bearer ", "cookie: ", "sid", "--secret", " is ", "密码"),
    *("=", ":", ": ", " ", "\n", "\t", '"', "'", "`", "\\", ",", ";", "&", "@", "://", "[", "}"),
    *("n", "u", "é", "\ud800", "\x00", "1234567", "hunter2x", ">", "</", " | ", REDACTED),
    *(chars(24), TOKENS["npm"](), jwt(), pem(), pem()[:120]),
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join)
documents = st.recursive(
    texts | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.none(),
    lambda inner: st.lists(inner) | st.dictionaries(texts, inner) | inner.map(json.dumps),
    max_leaves=6,
)


@settings(max_examples=200, deadline=None)
@given(texts)
def test_redacting_twice_changes_nothing_more(text):
    assert redact(redact(text)) == redact(text)


@settings(max_examples=150, deadline=None)
@given(documents, st.booleans(), st.sampled_from([None, 1]))
def test_json_stays_valid(document, ensure_ascii, indent):
    json.loads(redact(json.dumps(document, ensure_ascii=ensure_ascii, indent=indent)))


@pytest.mark.parametrize(
    "unit", ["a", "\\", "eyJ-", "key", "://a:", "-----BEGIN PRIVATE KEY-----\n"]
)
def test_a_secret_is_found_after_a_long_repetition(unit):
    filler = unit * (50_000 // len(unit))
    assert redact(f"{filler} {TOKENS['github']()}") == f"{filler} {REDACTED}"
