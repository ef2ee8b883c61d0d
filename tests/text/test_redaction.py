"""Secrets go and everything else stays. Every fake secret is built at run time."""

import base64
import json
import random
import re
import string
import uuid
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stigmem_openclaw.text.redaction import REDACTED, redact, redact_value

from .secret_samples import samples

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
    "aiven": lambda: "AVNS_" + chars(19),
    "azure devops": lambda: f"{chars(76)}AZDO{chars(4)}",
    "azure storage": lambda: f"{b64(57)}+ASt{chars(6)}==",
    "e2b": lambda: "e2b_" + hexits(40),
    "harness": lambda: f"pat.{chars(22)}.{hexits(24)}.{chars(20)}",
    "infracost": lambda: "ico-" + chars(32),
    "logfire": lambda: "pylf_v1_us_" + chars(44),
    "octopus": lambda: "API-7" + chars(30, UPPER),
    "scalingo": lambda: "tk-us-" + chars(48),
    "aws": lambda: "AKIA" + chars(16, UPPER),
    "azure": lambda: f"{chars(3)}8Q~{chars(34)}",
    "datadog": lambda: f"ddpat_{chars(12)}_{chars(40)}",
    "discord": lambda: f"M{chars(25)}.{chars(6)}.{chars(38)}",
    "github": lambda: "ghp_" + chars(36),
    "github fine-grained": lambda: f"github_pat_{chars(22)}_{chars(59)}",
    "github stateless": lambda: f"ghs_{chars(6, string.digits)}_{jwt()}",
    "gitlab routable": lambda: f"glrtr-{chars(30)}.01.{chars(9, string.digits)}",
    "google auth": lambda: f"AQ.Ab{chars(20)}-{chars(27)}",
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
    "The API key exists in .env (§).",
    "Your API key is stored in the config.yml file (`§`)",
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
    "The API key is stored in .env (see docs/setup.md) and the password in Vault (line 12).",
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


SHAPES = {
    "uuid": new_uuid,
    "id": lambda: chars(23) + "7",
    "address": lambda: "0x" + hexits(40),
    "0x64": lambda: "0x" + hexits(64),
    "base58": lambda: chars(44, BASE58),
    "base64": lambda: b64(48),
    "image": lambda: b64(3000),
    "wrapped": lambda: base64.encodebytes(_random.randbytes(3000)).decode(),
    "password": lambda: _random.choice(["Maple-otter42", "Tr0ub4dor&3!", chars(14) + "7"]),
    **{f"hex{n}": partial(hexits, n) for n in (8, 32, 40, 64)},
    **{f"HEX{n}": partial(chars, n, "0123456789ABCDEF") for n in (16, 40)},
}


def fill(template):
    """Return the text, and the values in it other than addresses."""
    # Seeding by template keeps a case the same whichever tests ran before it.
    _random.seed(template)
    pieces = re.split("[«»]", template)
    pieces[1::2] = values = [SHAPES[shape]() for shape in pieces[1::2]]
    return "".join(pieces), [value for value in values if not re.fullmatch("0x.{40}", value)]


# In these texts a name between « and » stands for a fresh value of that shape.
EVERYDAY_TEXTS = [
    "session: «uuid»",
    "session_id=«id» trace_id=«hex32»",
    "Resumed session «id» after the restart.",
    "session: sess_«id»",
    '{"sessionId": "«id»", "sessionKey": "agent:main:«uuid»"}',
    "sessionKey: agent:main:telegram:direct:482133771",
    "SESSION_KEY=agent:main:main",
    "session key: «uuid»",
    "Checkout session cs_test_«id» completed.",
    "token: «address»",
    '{"token": "«address»", "tokenIn": "«address»", "tokenId": "«hex64»"}',
    "TOKEN=«address» WALLET=«address»",
    "token: eip155:8453/erc20:«address»",
    "token: did:dkg:base:8453/«address»/1842",
    "token mint: «base58»",
    "The token contract is «address» and the wallet is «address».",
    "The wallet sent transaction 0x«hex64» at noon.",
    "Wallet «address» signed 0x«hex64».",
    "The deployer account was funded in 0x«hex64».",
    "The key was rotated in transaction 0x«hex64».",
    "Storage key: 0x«hex64»",
    "key: «hex64»",
    "The wallet's public key is 0x«hex64».",
    "signature: 0x«hex64»«hex64»1b",
    "Transaction signature: «base58»«base58»",
    '{"type": "thinking", "signature": "«base64»"}',
    "idempotency_key=«id»",
    "The idempotency key is «uuid».",
    "IDEMPOTENCY_KEY=«hex32» CACHE_KEY=«hex32»",
    "The cache key for the build is «id».",
    "Cache restored from key: Linux-pip-«hex64»",
    "key: v2-deps-«hex32»",
    "key=«uuid» hit=true",
    "KEY=reports/2026/03/«uuid».parquet",
    "ISSUE_KEY=PROJ-1234 PROJECT_KEY=PLATFORM2 SORT_KEY=created_at",
    "Uploaded to key uploads/«id»/photo.png",
    '{"Key": "exports/«id».csv", "ETag": "«hex32»"}',
    '<li key="«id»">',
    "message key=«id» partition=3 offset=1842",
    "lock key: job:«id»",
    "routing_key: orders.eu2.created",
    '{"NextToken": "«base64»", "nextPageToken": "«id»", "resumeToken": "«id»"}',
    "Use the next page token «id» to go on.",
    "fencing_token=1842000123 lock_token=«uuid»",
    "KMS key: arn:aws:kms:eu-west-1:123456789012:key/«uuid»",
    "The signing key fingerprint is «hex40».",
    "gpg: using RSA key «HEX40»",
    "signingkey = «HEX16»",
    "api_key_id: «id»",
    "The API key ID is key_«id».",
    "Revoked the API key ending in 4f2a.",
    "STRIPE_PUBLISHABLE_KEY=pk_live_«id»",
    "client_id=«id»&state=«id»&code_challenge=«id»",
    '{"id": "call_«id»", "function": {"name": "get_secret", "arguments": "{\\"key\\": \\"db\\"}"}}',
    '{"type": "tool_use", "id": "toolu_01«id»", "input": {"max_tokens": 1024}}',
    "chatcmpl-«id» msg_01«id» resp_«hex40» fc_«hex40» run_«id» re_3«id»",
    "![chart](data:image/png;base64,«image»)",
    '{"media_type": "image/png", "data": "«image»"}',
    "Content-Transfer-Encoding: base64\n\n«wrapped»",
    "/9j/4AAQ«id»/AIza«id»«id»+«id»/EAAA«id»/«image»",
    "«id»/«id»+7vPw\n«base64»",
    "«id»/«id»9Key=\n«base64»",
    "The password is required.",
    "The password is stored in the vault.",
    "The password is in 1Password under Staging.",
    "The password is case-sensitive.",
    "The password is bcrypt-hashed before storage.",
    "The password is base64-encoded, not encrypted.",
    "The password is SHA256-hashed.",
    "The password is 16+ characters.",
    "The password is unchanged. The password is secure. The password is temporary.",
    "The password is correct. The password is weak. The password is compromised.",
    "The password is hardcoded. The password is gone. The password is mine.",
    "The password is unavailable. The password is obsolete. The password is lowercase.",
    "The password is alphanumeric. The password is enough. The password is overdue.",
    "The password is nowhere. The password is offline. The password is redundant.",
    "The password is hidden. The password is unsafe. The password is legacy.",
    "The password was changed on 2026-03-04 by user1842.",
    "The password for db-prod-01 is in the vault.",
    "Reset the password for user1842 tomorrow.",
    "Password reset for ada2@example.org failed.",
    "Password: see the runbook",
    "Password: (unchanged)",
    "Password: Bitwarden",
    "Password:\nPermission denied, please try again.",
    "Enter password:\nERROR1045 (28000): Access denied",
    "[sudo] password for ada:\nubuntu22 is up to date",
    "ada@host1's password:\nada@host1:~$ ls",
    "Access denied for user 'app'@'10.0.0.5' (using password: YES)",
    'FATAL: password authentication failed for user "app2"',
    "Failed password for root from 203.0.113.7 port 52214 ssh2",
    "error: invalid password: mismatch",
    "token: expired_at=2026-03-04T10:00:00Z",
    "Unexpected token 'u00a0x1y' at position 14",
    "Invalid token: TokenExpiredError",
    "auth: OAuth2ClientCredentials",
    "Authorization: AWS4-HMAC-SHA256",
    'WWW-Authenticate: Bearer realm="api", error="invalid_token"',
    "Authorization: required for /v2/admin",
    "secret: prod/payments/stripe-v2",
    "secret: projects/1842/secrets/db-password/versions/3",
    "existingSecret: postgres-auth-v2",
    "imagePullSecrets:\n  - name: registry-2026",
    "secretKeyRef:\n  name: db-v2\n  key: password",
    "Created secret db-credentials-7f9c2 in namespace prod.",
    "The secret is named `stripe-live-2026`.",
    "The token is in `GITHUB_TOKEN`, and the password is in `~/.pgpass`.",
    "The password is `DB_PASSWORD` in the environment.",
    "credentials: service-account-2026.json",
    "private_key: ~/.ssh/id_ed25519",
    "ssh_private_key: id_ed25519",
    "The API key is read-only. The access token is JWT-encoded.",
    "The fix for the token is «hex8», and the password fix is PR-1842.",
    "Tokens: 18,234 in / 912 out; max_tokens: 4096; max_output_tokens=8192",
    "first_token=412ms per_token=0.000015 token: 128k",
    '{"token": "Hello", "logprob": -0.31}',
    'pad_token = "<|endoftext|>"',
    "token: color.brand.primary500",
    "first pass: 1842 rows, second pass: 12 rows",
    "PASS: test_login_v2 (0.02s)",
    "--- PASS: TestOAuth2Refresh (0.00s)",
    "PASS src/auth/token2.test.ts",
    "pass=1842 fail=0 skip=3",
    "PASS=1842 FAIL=0",
    "pass@1: 0.8421, pass rate: 98.2%",
    "The ski pass is CHF420.",
    "seed=1842771 seed: 42",
    "Pin numpy to 1.26.4; the pin is 2026.3.",
    "pwd: /srv/app2",
    "password = request.form['password']",
    "password = args.password or prompt()",
    "const password = await bcrypt.hash(input, 12);",
    "password: z.string().min(8),",
    "password: SecretStr",
    "password: Mapped[str] = mapped_column(String(128))",
    "password VARCHAR(255) NOT NULL,",
    "if password1 != password2: raise ValueError",
    "token = b64encode(raw).decode()",
    "api_key=api_key_v2, token=oauth2Token",
    'Password string `json:"password"`',
    '<input type="password" name="password" autocomplete="current-password">',
    '{"password": "Password is required", "confirmPassword": "Passwords must match"}',
    '{"password": {"type": "string", "minLength": 8}}',
    "UPDATE users SET password = $1 WHERE id = $2",
    "passwd: files systemd",
    "PASSWORD=$(openssl rand -hex 16)",
    "API_KEY=sk-...abcd TOKEN=ghp_**** SECRET=TODO",
    "API_KEY=not-needed",
    "SECRET_KEY=generate-with-openssl",
    "USE_API_KEY=disabled REQUIRE_PASSWORD=1 SHOW_PASSWORD=False",
    "mysql -u root -p app",
    "mysql -h db -P3306 --protocol=tcp -p",
    "docker run --name mysql -p3306:3306 mysql:8",
    "docker run --name mongo -p 27017:27017 mongo",
    "docker login -u ada --password-stdin && docker run -p 8080:80 app",
    "mysql --version && mkdir -pv build && find . -print0",
    'curl -u "$USER:$TOKEN" https://example.org',
    "curl -u user:pass https://example.org",
    "curl -s https://example.org && docker run -u 1000:1000 app",
    "sshpass -f ~/.pass ssh -p 2222 box",
    "ssh-keygen -t ed25519 -N '' -f key",
    "Login: https://example.org/login2",
    "Handoff: rotated the API key (ticket SEC-1842), password policy v2 is next, token TTL 15m.",
    "Key decision: move to PostgreSQL16 by Q3-2026.",
    "缓存的密钥是AES-256加密的。主キーは«uuid»です。",
    "トークン数は128000です。キーワードはPostgreSQL16です。",
    "密码长度至少12位，密码使用Argon2id加密。",
]

# Here the value of the named shape is the secret.
LEAKS = [
    "The wallet key is «0x64».",
    "Here is the key for the deployer wallet: «0x64»",
    "The key to my wallet is «hex64»",
    "My MetaMask key: «hex64»",
    "eth key «0x64»",
    "pk = «0x64»",
    "PK=«hex64»",
    'DEPLOYER_PK="«0x64»"',
    "priv: «hex64»",
    "Import «0x64» into MetaMask.",
    "«0x64» is the private key.",
    "Use «hex32» as the API key.",
    "The private key for «address» is «0x64»",
    "Private key (do not share): «0x64»",
    "The private key, which controls the treasury, is «hex64»",
    "I pasted the private key below so that you can deploy:\n\n«0x64»",
    "Private Keys\n==================\n(0) «0x64»",
    'accounts: ["«0x64»"]',
    'Account.from_key("«0x64»")',
    'privateKeyToAccount("«0x64»")',
    'new ethers.Wallet("«0x64»", provider)',
    "cast send --private-key «0x64» «address»",
    "curl -s -u 'ada:«password»' https://example.org",
    "curl -su ada:«password» https://example.org",
    "curl -u «id»: https://example.org",
    "curl https://example.org \\\n  -X POST \\\n  --user ada@example.org:«password»",
    "curl -u ada@example.org/token:«id» https://example.org",
    "curl --proxy-user ada:«password» https://example.org",
    "http -a ada:«password» example.org",
    "mysql -uroot -p'«password»' app",
    "mysqldump -h db -u backup -p«password» app > app.sql",
    "MYSQL_PWD=«password» mysql",
    "sshpass -p '«password»' scp a box:",
    "sshpass -v -p«password» ssh box",
    "docker login registry.example.org -u ada -p «password»",
    "echo «password» | docker login -u ada --password-stdin",
    'echo "«password»" | sudo -S apt update',
    "echo 'ada:«password»' | chpasswd",
    "helm registry login example.org -u ada -p «password»",
    "mongosh mongodb://db/app -u ada -p «password»",
    "ldapsearch -D cn=admin -w «password»",
    "smbclient //box/share -U ada%«password»",
    "htpasswd -b .htpasswd ada «password»",
    "unzip -P «password» a.zip",
    "7z x -p«password» a.7z",
    "openssl pkcs12 -passin pass:«password»",
    "keytool -list -storepass «password»",
    "ssh-keygen -t ed25519 -N '«password»'",
    "redis> AUTH «password»",
    "requirepass «password»",
    "aws configure set aws_secret_access_key «base64»",
    "gh secret set DEPLOY_TOKEN --body «id»",
    "npm config set //example.org/:_authToken «id»",
    "kubectl create secret generic db --from-literal=password=«password»",
    "ENV API_KEY «id»",
    'setx API_TOKEN "«id»"',
    "DB_PASSWORD=${DB_PASSWORD:-«password»}",
    'os.getenv("API_KEY", "«id»")',
    'process.env.API_KEY || "«id»"',
    "define('DB_PASSWORD', '«password»');",
    'smtp.login("ada@example.org", "«password»")',
    'HTTPBasicAuth("ada", "«password»")',
    'jwt.sign(payload, "«id»")',
    'variable "db_password" {\n  default = "«password»"\n}',
    "<key>APIKey</key>\n<string>«id»</string>",
    '{"auths": {"example.org": {"auth": "«base64»"}}}',
    "client-key-data: «base64»",
    "MISTRAL_KEY=«id»",
    "cohere_key: «id»",
    "SENTRY_DSN=https://«hex32»@o1.example.org/2",
    "https://«hex40»:x-oauth-basic@example.org/repo.git",
    "https://example.org/a?X-Amz-Signature=«hex64»&X-Amz-Date=1",
    "otpauth://totp/ada?secret=«HEX16»&issuer=x",
    "Cookie: session=«uuid»",
    "My Datadog key is «hex32».",
    "Here's the token you asked for: «id»",
    "Your new API key:\n\n    «id»",
    "The token I generated this morning is «id».",
    "The password I set yesterday was «password».",
    "The temporary password we gave the contractor is «password»",
    "Try the password «password».",
    "Log in as admin with «password».",
    "username ada, password «password»",
    "user/pass: ada/«password»",
    "root pw is «password»",
    "| user | password |\n|---|---|\n| ada | «password» |",
    "| `API_KEY` | `«id»` |",
    "token=«hex32»/token: «id»",
]


def survives(secret, text):
    return any(secret[at : at + 8] in text for at in range(len(secret) - 7))


@pytest.mark.parametrize("template", EVERYDAY_TEXTS, ids=lambda text: text[:30])
def test_everyday_text_is_unchanged(template):
    text, _ = fill(template)
    assert redact(text) == text


@pytest.mark.parametrize("template", LEAKS, ids=lambda text: text[:30])
def test_no_part_of_a_leak_survives(template):
    text, secrets = fill(template)
    assert not any(survives(secret, redact(text)) for secret in secrets)


@pytest.mark.parametrize("seed", range(5))
def test_the_labelled_samples(seed):
    secrets, harmless = samples(seed)
    assert [text for text, secret in secrets if survives(secret, redact(text))] == []
    assert [text for text in harmless if redact(text) != text] == []


@pytest.mark.parametrize("unit", ["key=", "pw:", "pw ", "pw:key:", "密码"])
def test_a_named_secret_is_found_amid_repeated_names(unit):
    secret = chars(30) + "7"
    for name in ("api_key=", "pw=", "密码是"):
        assert not survives(secret, redact(f"{unit * 500}{name}{secret} {unit * 500}"))


def test_a_did_key_is_public_and_a_key_of_capitals_is_not():
    did = "issuer: did:key:z6Mk" + "HiPLGC9Mi5ga3Q8hEu6TiV" * 2
    assert redact(did) == did
    assert redact("/quotes?apikey=" + "BAHUDE" * 3) == "/quotes?apikey=[REDACTED]"
