"""Model-written, model-labelled redaction samples. The rules are tuned on them.

Every secret is fake and is built at run time from the seed. Provider formats follow the
published prefixes, alphabets and lengths from memory; embedded checksums are not valid.
"""

import base64
import json
import random
import string
import textwrap
import uuid

DIGITS = string.digits
LOWER = string.ascii_lowercase + DIGITS
UPPER = string.ascii_uppercase + DIGITS
ALNUM = string.ascii_letters + DIGITS
URLSAFE = ALNUM + "-_"
HEX = "0123456789abcdef"
BASE32 = string.ascii_uppercase + "234567"
BASE58 = "".join(c for c in ALNUM if c not in "0OIl")
BECH32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"

# In every template, "§" marks where the value goes.
NEUTRAL = [
    "I found § in the old deploy script.",
    "Use `§` for staging.",
    "§",
    "The request failed with 401 (sent §).",
    'client = Client("§")',
    "Values from the handover:\n- region: eu-west-1\n- §\n- retries: 3",
    "| production | § | active |",
    "Here's the new one: §. The old one stops working tonight.",
    "2026-03-04T10:22:01Z WARN rejected value='§' attempt=2",
    "```sh\n./release.sh § --verbose\n```",
]
CJK = [
    "请用§访问测试环境。",
    "新しいキーは§です。",
    "密钥：§，不要外传",
    "本番では§を使ってください",
]

# Opaque values that only the surrounding text marks as secret.
NAMED_TOKENS = [
    "Authorization: Bearer §",
    'curl -H "authorization: bearer §" https://api.example.com/v1/me',
    '{"headers": {"Authorization": "Bearer §"}}',
    "Authorization: Token §",
    "X-API-Key: §",
    "curl -H 'api-key: §' https://llm.example.com/chat",
    "X-Auth-Token: §",
    "Cookie: theme=dark; sessionid=§",
    "DEBUG=false\nSESSION_SECRET=§\nPORT=3000",
    'export BILLING_API_KEY="§"',
    "docker run -e SERVICE_TOKEN=§ app:latest",
    "oauth:\n  client_id: dashboard\n  client_secret: §",
    "env:\n  - name: API_TOKEN\n    value: §",
    '{"apiKey": "§", "timeout": 30}',
    '{"refresh_token":"§","expires_in":3600}',
    '{\\"access_token\\": \\"§\\"}',
    "https://maps.example.com/tiles?z=4&api_key=§&format=png",
    "GET /callback?access_token=§&state=home HTTP/1.1",
    "https://files.example.com/report.pdf?token=§",
    "//registry.example.com/:_authToken=§",
    "const webhookSecret = '§';",
    "deployctl login --token §",
    "The API key for the sandbox is §.",
    "I rotated it, and the new access token is `§`",
    "**Client secret:** §",
    "接口密钥是§，请妥善保管。",
    "APIキーは§です。",
]
NAMED_PASSWORDS = [
    "postgres://app:§@db.example.com:5432/shop",
    "Connect with mongodb+srv://reader:§@cluster.example.net/logs?retryWrites=true",
    "REDIS_URL=redis://:§@cache.example.com:6379/0",
    "git clone https://ci:§@git.example.com/team/app.git",
    "broker: amqps://worker:§@mq.example.com/prod",
    "jdbc:mysql://db.example.com/crm?user=crm&password=§",
    "Server=sql.example.com;User Id=sa;Password=§;Encrypt=true",
    "DB_PASSWORD=§",
    "SMTP_PASS='§'",
    "PGPASSWORD=§ psql -U report",
    "database:\n  user: app\n  password: §\n  pool: 5",
    '{"username": "admin", "password": "§"}',
    "<password>§</password>",
    "mysqldump --user=backup --password=§ shop",
    "curl -u admin:§ https://ci.example.com/api",
    "CREATE ROLE report WITH LOGIN PASSWORD '§';",
    "The admin password is § if you need to log in.",
    "I changed the router password to §.",
    'The passphrase for the backup archive is "§".',
    "数据库密码是§，下周更换。",
    "パスワード：§",
]

HARMLESS = [
    "max_tokens=500",
    '{"max_tokens": 4096, "temperature": 0.2}',
    "token_limit: 128000",
    "tokenizer: cl100k_base",
    "usage: prompt_tokens=18234 completion_tokens=912",
    "ACCESS_TOKEN_TTL=3600",
    "PASSWORD_MIN_LENGTH=12",
    "password_required: true",
    "PasswordAuthentication no",
    '{"token_type": "Bearer", "expires_in": 3600}',
    "secretName: ingress-tls-production",
    "PASSWORD_FILE=/run/secrets/db_password",
    "private_key_path: certs/server.key",
    "token_url: https://auth.example.com/oauth/token",
    "api_key_header: X-API-Key",
    "primary_key=customer_id",
    "sort_key: created_at",
    "cache_key = 'homepage:v2:en-GB'",
    "auth_method: client_credentials",
    "password_hasher: argon2id",
    "eos_token: </s>",
    "fetch(url, { credentials: 'same-origin' })",
    "permissions:\n  id-token: write",
    "secrets: inherit",
    "API_KEY=<your-api-key>",
    "API_KEY=your_api_key_here",
    "DB_PASSWORD=${DB_PASSWORD}",
    "DB_PASSWORD=\nDB_HOST=db.example.com",
    "password: ********",
    '{"password": null, "token": ""}',
    "token: ${{ secrets.DEPLOY_TOKEN }}",
    'password: "{{ vault_db_password }}"',
    "client_secret: [REDACTED]",
    "SECRET_KEY=xxxxxxxxxxxxxxxx",
    "Authorization: Bearer <token>",
    'curl -H "Authorization: Bearer $API_TOKEN" https://api.example.com',
    "Authorization: Bearer YOUR_ACCESS_TOKEN",
    "postgres://app:${PGPASSWORD}@db.example.com/shop",
    "mysql://<user>:<password>@<host>/<database>",
    "Keys look like sk-... and are shown only once.",
    'api_key = os.environ["PAYMENTS_API_KEY"]',
    'password = os.getenv("DB_PASSWORD")',
    "const token = process.env.GITHUB_TOKEN;",
    'secret := os.Getenv("SIGNING_SECRET")',
    'let api_key = std::env::var("API_KEY")?;',
    "password: <%= ENV['DATABASE_PASSWORD'] %>",
    "client = Client(api_key=settings.api_key)",
    "password = getpass.getpass()",
    "token = secrets.token_urlsafe(32)",
    "def login(username: str, password: str) -> Session:",
    "interface Auth { accessToken: string; refreshToken: string }",
    'headers = {"Authorization": f"Bearer {token}"}',
    "export TOKEN=$(cat token.txt)",
    "connect(user=user, password=password)",
    "master_password = var.master_password",
    "The password is stored in the team vault.",
    "Your password is incorrect.",
    "The token is expired, so sign in again.",
    "The API key is rotated every 90 days.",
    "I changed the password to something longer.",
    "The secret is to keep functions small.",
    "Bearer authentication is described in RFC 6750.",
    "Basic authentication sends credentials with every request.",
    "A private key should never leave the device.",
    "Forgot your password? Use the reset link.",
    "Password: required for all administrator accounts.",
    "Each token is roughly four characters of English.",
    "Write your seed phrase on paper and keep it somewhere safe and dry.",
    "GitHub tokens start with ghp_ and Slack bot tokens with xoxb-.",
    "请不要把密码写在代码里。",
    "密钥保存在环境变量中。",
    "パスワードは定期的に変更してください。",
    "トークンの有効期限は3600秒です。",
    "Branch task-queue-backpressure-and-retry-handling is ready.",
    "See the risk-assessment-for-third-party-vendors-2026 page.",
    "We use sk-learn style estimators.",
    "hf_hub_download and npm_config_registry are ordinary names.",
    "git@git.example.com:team/app.git",
    "ssh://deploy@build.example.com:2222/srv/app",
    "https://example.com:8443/users/@team?page=2&sort=key",
    "postgres://db.example.com:5432/shop?sslmode=require",
    "AbstractAuthenticationTokenProviderFactoryBean2 is deprecated.",
    "tests/auth/test_password_reset.py::test_token_expires_after_24h PASSED",
    "12 passed, 0 failed, bypass=false",
]


class _Fake:
    """Seeded building blocks."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)

    def chars(self, n: int, alphabet: str = ALNUM) -> str:
        return "".join(self.rng.choices(alphabet, k=n))

    def b64(self, size: int) -> str:
        return base64.b64encode(self.rng.randbytes(size)).decode()

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def password(self) -> str:
        if self.rng.random() < 0.5:
            return self.chars(6) + self.chars(1, DIGITS) + self.chars(1, "!*_-") + self.chars(6)
        words = ["Maple", "otter", "Quartz", "lantern", "Fjord", "pepper", "Comet", "walnut"]
        return "".join(self.rng.sample(words, 2)) + self.chars(2, DIGITS)

    def jwt(self) -> str:
        parts = [
            json.dumps({"alg": "HS256", "typ": "JWT"}).encode(),
            json.dumps({"sub": self.chars(8), "exp": 1900000000}).encode(),
            self.rng.randbytes(32),
        ]
        return ".".join(base64.urlsafe_b64encode(p).decode().rstrip("=") for p in parts)

    def pem(self, label: str, size: int = 384) -> list[str]:
        rule = "-" * 5
        body = textwrap.wrap(self.b64(size), 64)
        return [f"{rule}BEGIN {label}{rule}", *body, f"{rule}END {label}{rule}"]


def _provider_keys(f: _Fake) -> list[str]:
    """One key of each kind that can be recognised with no label next to it."""
    c = f.chars
    marker = "T3Blb" + "kFJ"
    return [
        "s" + "k-" + c(20) + marker + c(20),
        "s" + "k-proj-" + c(74, URLSAFE) + marker + c(74, URLSAFE),
        "s" + "k-ant-" + "api03-" + c(93, URLSAFE) + "AA",
        "s" + "k-or-" + "v1-" + c(64, HEX),
        "s" + "k-" + c(32, HEX),
        "gs" + "k_" + c(52),
        "xa" + "i-" + c(80),
        "pp" + "lx-" + c(48),
        "h" + "f_" + c(34, string.ascii_letters),
        "r" + "8_" + c(37),
        "gh" + "p_" + c(36),
        "gh" + "o_" + c(36),
        "gh" + "s_" + c(36),
        "github" + "_pat_" + c(22) + "_" + c(59),
        "gl" + "pat-" + c(20, URLSAFE),
        "AK" + "IA" + c(16, BASE32),
        "AS" + "IA" + c(16, BASE32),
        "AI" + "zaSy" + c(33, URLSAFE),
        "GOC" + "SPX-" + c(28, URLSAFE),
        "ya" + "29." + c(140, URLSAFE),
        "xo" + "xb-" + c(12, DIGITS) + "-" + c(13, DIGITS) + "-" + c(24),
        "xo" + "xp-" + "-".join(c(12, DIGITS) for _ in range(3)) + "-" + c(32, HEX),
        "xa" + "pp-1-A" + c(10, UPPER) + "-" + c(13, DIGITS) + "-" + c(64, HEX),
        "s" + "k_live_" + c(99),
        "r" + "k_live_" + c(24),
        "wh" + "sec_" + c(32),
        "S" + "G." + c(22, URLSAFE) + "." + c(43, URLSAFE),
        "np" + "m_" + c(36),
        "py" + "pi-" + "AgEIcHlw" + "aS5vcmc" + c(130, URLSAFE),
        "dck" + "r_pat_" + c(27, URLSAFE),
        "do" + "p_v1_" + c(64, HEX),
        "shp" + "at_" + c(32, HEX),
        "lin" + "_api_" + c(40),
        "nt" + "n_" + c(11, DIGITS) + c(35),
        "da" + "pi" + c(32, HEX),
        "hv" + "s." + c(95, URLSAFE),
        "gl" + "sa_" + c(32) + "_" + c(8, HEX),
        "PM" + "AK-" + c(24, HEX) + "-" + c(34, HEX),
        "sb" + "p_" + c(40, HEX),
        "ts" + "key-auth-" + c(12) + "-" + c(32),
        "AGE-SEC" + "RET-KEY-1" + c(58, BECH32).upper(),
        "xp" + "rv" + c(107, BASE58),
        c(10, DIGITS) + ":A" + "A" + c(33, URLSAFE),
        "M" + c(25) + "." + c(6) + "." + c(38, URLSAFE),
        f.jwt(),
    ]


def _secrets(f: _Fake) -> list[tuple[str, str]]:
    c = f.chars
    out: list[tuple[str, str]] = []

    def add(template: str, secret: str) -> None:
        out.append((template.replace("§", secret), secret))

    for contexts in (NEUTRAL, NEUTRAL, NEUTRAL, NEUTRAL, CJK):
        for key in _provider_keys(f):
            add(f.rng.choice(contexts), key)

    for _ in range(2):
        for template in NAMED_TOKENS:
            add(template, c(f.rng.choice([24, 32, 40]), f.rng.choice([ALNUM, HEX, URLSAFE])))
        for template in NAMED_PASSWORDS:
            add(template, f.password())

    for _ in range(4):
        basic = base64.b64encode(f"deploy:{f.password()}".encode()).decode()
        add("Authorization: Basic §", basic)
        add("aws_secret" + "_access_key = §", f.b64(30))
        add("AccountName=media;Account" + "Key=§;EndpointSuffix=core.windows.net", f.b64(64))
        add("https://hooks.sl" + f"ack.com/services/T{c(9, UPPER)}/B{c(9, UPPER)}/§", c(24))
        add("https://disc" + f"ord.com/api/webhooks/{c(18, DIGITS)}/§", c(68, URLSAFE))

    for _ in range(3):
        add("DEPLOYER_PRIVATE_KEY=0x§", c(64, HEX))
        add("The wallet's private key is 0x§, keep it offline.", c(64, HEX))
        add("钱包私钥是§请勿泄露", c(64, HEX))
        add("Import § into the wallet.", "5J" + c(49, BASE58))
        add('{"network": "devnet", "secretKey": "§"}', c(88, BASE58))
        add("HEROKU_API_KEY=§", f.uuid())
        words = "acid bench cable dune eagle fabric giant harbor icon jelly kite lemon maple noble"
        add("Seed phrase: §", " ".join(f.rng.sample(words.split(), 12)))

    for kind in ("", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "):
        label = kind + "PRIVATE" + " KEY"
        lines = f.pem(label)
        out.append(("Here is the file:\n" + "\n".join(lines) + "\nKeep it safe.", lines[3]))
        lines = f.pem(label)
        out.append(("The paste was cut off:\n" + "\n".join(lines[:4])[:-20], lines[2]))
        lines = f.pem(label)
        out.append((json.dumps({"type": "service", "pem": "\n".join(lines)}), lines[-2]))
        lines = f.pem(label)
        out.append(("tls:\n  key: |\n    " + "\n    ".join(lines), lines[4]))
    return out


def _look_alikes(f: _Fake) -> list[str]:
    c = f.chars
    return [
        f"Reverted commit {c(40, HEX)} on main.",
        f"The token refresh fix landed in {c(8, HEX)}.",
        f"{c(64, HEX)}  release.tar.gz",
        f"image: registry.example.com/api@sha256:{c(64, HEX)}",
        f'ETag: "{c(32, HEX)}"',
        f'"integrity": "sha512-{f.b64(64)}"',
        f"Transaction 0x{c(64, HEX)} was confirmed.",
        f"txid: {c(64, HEX)}",
        f"交易哈希是0x{c(64, HEX)}，已确认。",
        f"コミット{c(40, HEX)}を確認しました。",
        f"Job {f.uuid()} finished in 42 s.",
        f'{{"request_id": "{f.uuid()}", "status": 200}}',
        f"traceparent: 00-{c(32, HEX)}-{c(16, HEX)}-01",
        f"Send the refund to 0x{c(40, HEX)}.",
        f"token_address: 0x{c(40, HEX)}",
        f"Donations go to bc1q{c(38, BECH32)}.",
        f"The Solana account is {c(44, BASE58)}.",
        f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{c(43)} deploy@example.com",
        "\n".join(f.pem("PUBLIC KEY", 162)),
        "\n".join(f.pem("CERTIFICATE")),
        f"[Peer]\nPublicKey = {f.b64(32)}",
        f"Host key fingerprint is SHA256:{f.b64(32).rstrip('=')}",
        f"Encrypt it to age1{c(58, BECH32)}.",
        f"Charge ch_{c(24)} belongs to customer cus_{c(14)}.",
        f"Instance i-{c(17, HEX)} runs pod auth-{c(10, HEX)}-{c(5, LOWER)}.",
        f"https://docs.example.com/document/d/{c(44, URLSAFE)}/edit",
        f"The CID is Qm{c(44, BASE58)}.",
    ]


def samples(seed: int = 0) -> tuple[list[tuple[str, str]], list[str]]:
    """Return (text, secret that must not survive) pairs, and texts that must stay unchanged."""
    fake = _Fake(seed)
    secrets = _secrets(fake)
    harmless = HARMLESS + [text for _ in range(6) for text in _look_alikes(fake)]
    return secrets, harmless
