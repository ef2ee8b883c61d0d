"""A blind evaluation set for the secret redactor.

This set is model-made, was written without sight of the rules and is never tuned on.
Every secret is fake: it is built at run time from a seeded generator, and provider prefixes
are split so that no secret-looking literal is stored. Shapes follow the published formats;
provider checksums are not valid.
"""

import base64
import json
import random
import string
import textwrap
import uuid

UPPER = string.ascii_uppercase
DIGITS = string.digits
ALNUM = string.ascii_letters + DIGITS
URLSAFE = ALNUM + "-_"
BASE32 = UPPER + "234567"
BASE58 = "".join(c for c in ALNUM if c not in "0OIl")
BECH32 = "".join(c for c in string.ascii_lowercase + DIGITS if c not in "1bio")

# In every template, § stands for the value. These suit a token that identifies itself.
FRAMES = (
    "I found § in the old deploy script and it still works.",
    "User: try again with this one: §",
    "Tool output:\n§\n(exit status 0)",
    "Note for later: staging runs on `§`.",
    'Request failed with 401: "§" was rejected for this project.',
    "The nightly job was switched over to §.",
    "| billing worker | § | active |",
    "- replaced the expired one (§) and restarted the worker",
    '{"role": "user", "content": "here you go\\n§\\nthanks"}',
    "client = Client('§', retries=3)",
    "$ ./publish.sh §",
)
NON_LATIN_FRAMES = (
    "请用§连接测试环境。",
    "新しいキーは§です。",
    "배포에는 §를 사용하세요.",
    "Новый ключ:§, старый отозван.",
    "المفتاح الجديد هو§",
    "ใช้คีย์§สำหรับระบบทดสอบ",
    "नई कुंजी§है।",
    "המפתח החדש הוא§",
    "Το νέο κλειδί είναι «§».",
    "密钥：§，明天到期。",
)


def _b64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class _Maker:
    """Random pieces from which the samples are put together."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)

    def text(self, n: int, alphabet: str = ALNUM) -> str:
        return "".join(self.rng.choices(alphabet, k=n))

    def url(self, n: int) -> str:
        return self.text(n - 1, URLSAFE) + self.text(1)

    def hex(self, n: int) -> str:
        return self.text(n, DIGITS + "abcdef")

    def num(self, n: int) -> str:
        return self.text(1, DIGITS[1:]) + self.text(n - 1, DIGITS)

    def b64(self, size: int, head: bytes = b"") -> str:
        return base64.b64encode(head + self.rng.randbytes(size)).decode()

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def password(self, mark: str = "!") -> str:
        return self.text(1, UPPER) + self.text(7) + mark + self.text(4) + self.num(2)

    def typed(self) -> str:
        """Return a pronounceable password of the sort that people choose."""
        word = "".join(self.text(1, "bdfgklmnprstvz") + self.text(1, "aeiou") for _ in range(4))
        return word.capitalize() + self.num(3)

    def jwt(self, alg: str, size: int) -> str:
        head = {"alg": alg, "typ": "JWT"}
        claims = {"sub": self.uuid(), "exp": int(self.num(10))}
        parts = [json.dumps(p, separators=(",", ":")).encode() for p in (head, claims)]
        return ".".join(_b64url(p) for p in [*parts, self.rng.randbytes(size)])

    def pem(self, label: str, size: int) -> list[str]:
        body = textwrap.wrap(self.b64(size), 64)
        return [f"-----BEGIN {label}-----", *body, f"-----END {label}-----"]


def _provider_tokens(m: _Maker) -> list[str]:
    """Return one token of each kind that can be told by its shape alone."""
    marker = "T3Bl" + "bkFJ"
    return [
        "gh" + "p_" + m.text(36),
        "gh" + "o_" + m.text(36),
        "gh" + "s_" + m.text(36),
        "github" + "_pat_11" + m.text(20) + "_" + m.text(59),
        "gl" + "pat-" + m.url(20),
        "s" + "k-" + m.text(20) + marker + m.text(20),
        "s" + "k-proj-" + m.url(74) + marker + m.url(74),
        "s" + "k-ant-" + "api03-" + m.url(93) + "AA",
        "s" + "k-or-" + "v1-" + m.hex(64),
        "gs" + "k_" + m.text(52),
        "xa" + "i-" + m.text(80),
        "pp" + "lx-" + m.text(48),
        "h" + "f_" + m.text(34, string.ascii_letters),
        "r" + "8_" + m.text(37),
        "ls" + "v2_pt_" + m.hex(32) + "_" + m.hex(10),
        "tv" + "ly-" + m.text(32),
        "AI" + "zaSy" + m.url(33),
        "GOC" + "SPX-" + m.url(28),
        "ya" + "29.a0" + m.url(160),
        "xo" + f"xb-{m.num(12)}-{m.num(13)}-" + m.text(24),
        "xo" + f"xp-{m.num(12)}-{m.num(12)}-{m.num(13)}-" + m.hex(32),
        "xa" + f"pp-1-A{m.text(10, BASE32)}-{m.num(13)}-" + m.hex(64),
        "s" + "k_live_" + m.text(99),
        "r" + "k_live_" + m.text(24),
        "wh" + "sec_" + m.text(32),
        "S" + "G." + m.url(22) + "." + m.url(43),
        "np" + "m_" + m.text(36),
        "py" + "pi-" + "AgEIcHlw" + "aS5vcmc" + m.url(150),
        "dck" + "r_pat_" + m.url(27),
        "do" + "p_v1_" + m.hex(64),
        "shp" + "at_" + m.hex(32),
        "da" + "pi" + m.hex(32),
        "li" + "n_api_" + m.text(40),
        "nt" + "n_" + m.num(11) + m.text(35),
        "hv" + "s." + m.url(95),
        "sb" + "p_" + m.hex(40),
        "PM" + "AK-" + m.hex(24) + "-" + m.hex(34),
        "gl" + "sa_" + m.text(32) + "_" + m.hex(8),
        "d" + "p.pt." + m.text(43),
        "ATA" + "TT3xFfGF0" + m.url(171) + "=" + m.hex(8).upper(),
        "AGE-SEC" + "RET-KEY-1" + m.text(58, BECH32).upper(),
        m.num(10) + ":A" + "A" + m.url(33),
        m.jwt("HS256", 32),
        m.jwt("RS256", 256),
    ]


def _in_context(m: _Maker) -> list[tuple[str, str]]:
    """Return (template, secret) pairs where the surrounding text marks the secret."""
    basic = base64.b64encode(f"deploy:{m.password()}".encode()).decode()
    return [
        # Headers.
        ("Authorization: Bearer §", m.url(48)),
        ('curl -H "Authorization: Bearer §" https://api.example.com/v2/jobs', m.hex(40)),
        ('{"headers": {"Authorization": "Bearer §"}}', m.text(36)),
        ("> authorization: bearer §\n> accept: */*", m.jwt("ES256", 64)),
        ("Authorization: Basic §", basic),
        ("Authorization: Token §", m.hex(40)),
        ("X-API-Key: §", m.text(32)),
        ("curl -H 'api-key: §' https://llm.example.com/chat", m.hex(32)),
        ("X-Auth-Token: §", m.uuid()),
        ("Ocp-Apim-Subscription-Key: §", m.hex(32)),
        ("Cookie: theme=dark; auth_token=§", m.hex(40)),
        # URLs and connection strings.
        ("The app connects to postgresql://app:§@db.example.com:5432/shop", m.password("-")),
        ("mysql://root:§@db.example.com/orders", m.typed()),
        ("MONGO_URI=mongodb+srv://writer:§@cluster.example.net/main", m.text(16)),
        ("The cache is at redis://:§@cache.example.com:6379/0", m.text(24)),
        ("broker: amqps://worker:§@mq.example.com/prod", m.password("%40")),
        ("git clone https://ci:§@git.example.com/team/site.git", m.text(20)),
        ("HTTPS_PROXY=http://office:§@proxy.example.com:3128", m.password()),
        ("Server=db.example.com;Database=crm;User Id=app;Password=§;", m.password()),
        ("AccountName=reports;AccountKey=§;EndpointSuffix=example.net", m.b64(64)),
        ("jdbc:postgresql://db.example.com/crm?user=app&password=§&ssl=true", m.typed()),
        ("GET https://api.example.com/forecast?days=3&api_key=§", m.hex(32)),
        ("https://graph.example.com/me?access_token=§&fields=id", m.text(64)),
        ("grant_type=client_credentials&client_id=reports&client_secret=§", m.url(40)),
        ("https://files.example.com/a.csv?sv=2022-11-02&sp=r&sig=§", m.text(43) + "%3D"),
        ("https://hooks.sla" + f"ck.com/services/T{m.num(8)}/B{m.num(10)}/§", m.text(24)),
        ("Alerts go to https://disc" + f"ord.com/api/webhooks/{m.num(18)}/§", m.url(68)),
        # Environment files.
        ("DB_HOST=db\nDB_PASSWORD=§\nDB_PORT=5432", m.password()),
        ("export AWS_SECRET_ACCESS_KEY=§", m.b64(30)),
        ("[default]\naws_secret_access_key = §\nregion = eu-west-1", m.b64(30)),
        ("JWT_SECRET=§", m.hex(64)),
        ("SECRET_KEY='§'", m.text(50, string.ascii_lowercase + DIGITS + "!@#%^&*(-_=+)")),
        ("TWILIO_AUTH_TOKEN=§", m.hex(32)),
        ('MISTRAL_API_KEY="§"', m.text(32)),
        ("SMTP_PASS=§", m.typed()),
        ("ENCRYPTION_KEY=§", m.b64(32)),
        ("HEROKU_API_KEY=§", m.uuid()),
        ("DISCORD_BOT_TOKEN=§", f"MT{m.text(24)}.{m.url(6)}.{m.url(38)}"),
        ('$env:CLOUDFLARE_API_TOKEN = "§"', m.url(40)),
        # YAML, JSON, other settings and code.
        ("database:\n  user: app\n  password: §\n  pool: 5", m.typed()),
        ("environment:\n  - POSTGRES_PASSWORD=§", m.text(18)),
        ("oauth:\n  clientSecret: '§'", m.url(40)),
        ("kind: Secret\ndata:\n  password: §", m.b64(16)),
        ("env:\n  - name: API_TOKEN\n    value: §", m.text(32)),
        ('{"username": "admin", "password": "§"}', m.password("#")),
        ('{"apiKey":"§","region":"eu"}', m.text(39)),
        ('{"refresh_token": "§", "expires_in": 3600}', m.url(64)),
        ('{"result": "{\\"client_secret\\": \\"§\\"}"}', m.text(40)),
        ('{"SecretAccessKey": "§", "Status": "Active"}', m.b64(30)),
        ("<server><id>releases</id><password>§</password></server>", m.password()),
        ("spring.datasource.password=§", m.typed()),
        ("[Interface]\nPrivateKey = §\nListenPort = 51820", m.b64(32)),
        ('conn = connect(user="etl", password="§")', m.password("$")),
        ("const apiSecret = '§';", m.text(44)),
        # Commands.
        ("mysql -u root -p§ shop", m.typed()),
        ("curl -u admin:§ https://ci.example.com/api/json", m.text(20)),
        ("backupctl login --user ops --password §", m.password("_")),
        ("PGPASSWORD=§ psql -U app shop", m.typed()),
        ("CREATE ROLE reader LOGIN PASSWORD '§';", m.password()),
        ("machine ftp.example.com login uploads password §", m.text(14)),
        # Wallets.
        ("PRIVATE_KEY=0x§", m.hex(64)),
        ("The deployer wallet's private key is 0x§, so fund that one.", m.hex(64)),
        ("cast send --private-key 0x§ --value 1ether", m.hex(64)),
        ('{"chain": "base", "privateKey": "§"}', m.hex(64)),
        ("Imported the WIF key § into the hot wallet.", "5J" + m.text(49, BASE58)),
        ("Bitcoin private key: §", "Kx" + m.text(50, BASE58)),
        ("Restore the wallet from §", "xp" + "rv9s21ZrQH143K" + m.text(95, BASE58)),
        ("Solana secret key: §", m.text(88, BASE58)),
        ("Sign the relay posts with §", "ns" + "ec1" + m.text(58, BECH32)),
        # Prose.
        ("The admin password is § until the next rotation.", m.password()),
        ("Remember that my wifi password is §.", m.typed()),
        ("I changed the database password to § this morning.", m.password("#")),
        ("The API key for the weather service is §.", m.hex(32)),
        ("Use the token § when you call the billing endpoint.", m.text(40)),
        ("Log in as ops with password `§`.", m.typed()),
        ('The passphrase for the backup archive is "§".', m.password("-")),
        ("Here's the webhook signing secret: §", m.hex(48)),
        ("**Password:** §", m.password()),
        ("数据库密码是§，请勿外传。", m.password()),
        ("管理画面のパスワード：§", m.typed()),
        ("Пароль от сервера: §", m.password()),
        ("请设置API_KEY=§然后重启。", m.text(32)),
    ]


def _private_blocks(m: _Maker) -> list[tuple[str, str]]:
    """Return whole, cut-off and escaped key blocks; the secret is one line of the body."""
    out = []
    for kind, size in (("RSA ", 1190), ("EC ", 121), ("OPENSSH ", 400), ("", 1216)):
        label = kind + "PRIV" + "ATE KEY"
        lines = m.pem(label, size)
        out.append(("$ cat deploy.key\n" + "\n".join(lines), lines[2]))
        lines = m.pem(label, size)
        out.append(("\n".join(lines[:3]) + "\n[output truncated]", lines[2]))
        lines = m.pem(label, size)
        out.append((json.dumps({"content": "\n".join(lines)}), lines[2]))
    lines = m.pem("PRIV" + "ATE KEY", 138)
    out.append(("tls:\n  key: |\n    " + "\n    ".join(lines), lines[2]))
    lines = m.pem("PGP PRIV" + "ATE KEY BLOCK", 600)
    out.append(("\n".join([lines[0], "", *lines[1:]]), lines[3]))
    return out


PLAIN = (
    # Placeholders.
    "OPENAI_API_KEY=<your key here>",
    "API_KEY=YOUR_API_KEY",
    "Authorization: Bearer <token>",
    'curl -H "Authorization: Bearer $ACCESS_TOKEN" https://api.example.com/me',
    "password: ${DB_PASSWORD}",
    "token: ${{ secrets.DEPLOY_TOKEN }}",
    'password: "{{ vault_db_password }}"',
    "postgresql://app:${PGPASSWORD}@db.example.com/shop",
    "mysql://<user>:<password>@<host>/<database>",
    "Password: ********",
    '{"api_key": "[REDACTED]"}',
    '{"password": "", "token": null}',
    "CLIENT_SECRET=",
    "X-API-Key: {api_key}",
    "https://api.example.com/search?q=tea&api_key=YOUR_KEY_HERE",
    "SLACK_BOT_TOKEN=...",
    "WEBHOOK_SECRET=your-secret-here",
    "PRIVATE_KEY=0x...",
    # Ordinary settings.
    "max_tokens: 4096",
    '{"prompt_tokens": 18234, "completion_tokens": 912}',
    "TOKEN_TTL_SECONDS=86400",
    "PASSWORD_MIN_LENGTH=12",
    "PasswordAuthentication no",
    "token_type: Bearer",
    "tokenizer: bert-base-multilingual-cased",
    "secretName: ingress-tls-production",
    "password_hash_algorithm = argon2id",
    "API_KEY_HEADER=X-API-Key",
    "TOKEN_URL=https://login.example.com/oauth2/token",
    "private_key_path: certs/server.key",
    "DB_PASSWORD_FILE=secrets/db_password.txt",
    "require_password: true",
    "primary_key: customer_id",
    "cache_key = 'reports:2025:q3:summary'",
    'eos_token: "<|endoftext|>"',
    "automountServiceAccountToken: false",
    "DATABASE_URL=postgresql://db.example.com:5432/shop",
    "ssh://git@git.example.com:2222/team/site.git",
    "AWS_DEFAULT_REGION=ap-southeast-2",
    "Access-Control-Allow-Credentials: true",
    'WWW-Authenticate: Bearer realm="reports"',
    '{"key": "notifications.email.enabled", "value": true}',
    "https://shop.example.com/list?sort_key=created_at&page=4",
    # Code that holds no value.
    'api_key = os.environ["OPENAI_API_KEY"]',
    'password = os.getenv("DB_PASSWORD")',
    "const token = process.env.GITHUB_TOKEN;",
    'secret := os.Getenv("WEBHOOK_SECRET")',
    'let api_key = std::env::var("API_KEY")?;',
    'String password = System.getenv("DB_PASSWORD");',
    "password: <%= ENV['DB_PASSWORD'] %>",
    'headers = {"Authorization": f"Bearer {token}"}',
    "client = Client(api_key=settings.api_key)",
    "password = getpass.getpass()",
    "token = secrets.token_urlsafe(32)",
    "def login(username: str, password: str) -> Token:",
    "interface Auth { apiKey: string; secret?: string }",
    "self.access_token = access_token",
    "export API_TOKEN=$(cat token.txt)",
    "password = var.database_password",
    "UPDATE users SET password = $1 WHERE id = $2;",
    '<input type="password" name="password" autocomplete="current-password">',
    "from auth.tokens import RefreshTokenRotationPolicyFactory",
    # Prose with no value in it.
    "The password is stored in the team vault.",
    "The token is expired, so the upload failed.",
    "Your API key is missing from the request.",
    "The password is incorrect.",
    "Rotate the signing secret every 90 days.",
    "The endpoint expects bearer authentication over TLS.",
    "Basic authentication was switched off last spring.",
    "The private key never leaves the hardware wallet.",
    "A password must have at least 12 characters.",
    "The secret is patience and a very hot oven.",
    "That prompt costs roughly 12000 tokens per call.",
    "Password reset: the link stays valid for one hour.",
    "Classic personal tokens begin with the letters ghp and an underscore.",
    "I changed the password yesterday and told nobody.",
    "Never paste a seed phrase into a chat window.",
    "SyntaxError: Unexpected token '}' at line 14",
    'FATAL: password authentication failed for user "app"',
    "We compared sk-learn pipelines on the task-classification-benchmark data.",
    "The branch is named fix/refresh-token-race-on-logout.",
    "请不要把密码写在代码里。",
    "パスワードは定期的に変更してください。",
    "Токен истёк, нужно войти заново.",
    "비밀번호는 금고에 보관되어 있습니다.",
)


def _public_values(m: _Maker) -> list[str]:
    """Return texts whose random-looking values are not secret."""
    ssh_head = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"
    return [
        f"The regression came in with commit {m.hex(40)}.",
        f"{m.hex(7)} Refresh the token before it expires",
        f"uses: actions/checkout@{m.hex(40)}",
        f"{m.hex(64)}  release.tar.gz",
        f"MD5 of the export: {m.hex(32)}",
        f"image: worker@sha256:{m.hex(64)}",
        f'"integrity": "sha512-{m.b64(64)}"',
        f'ETag: "{m.hex(32)}"',
        f"The swap settled in transaction 0x{m.hex(64)}.",
        f'{{"blockHash": "0x{m.hex(64)}", "status": 1}}',
        f"Bitcoin txid: {m.hex(64)}",
        f"Solana transaction {m.text(88, BASE58)} is finalized.",
        f"交易哈希是0x{m.hex(64)}，已确认。",
        f"Send the refund to 0x{m.hex(40)}.",
        f"token_address: 0x{m.hex(40)}",
        f"The donation address is bc1q{m.text(38, BECH32)}.",
        f"The old receiving address was 1{m.text(33, BASE58)}.",
        f"Solana wallet address: {m.text(44, BASE58)}",
        f"X-Request-Id: {m.uuid()}",
        f"https://app.example.com/orders/{m.uuid()}/invoice",
        f"注文番号は{m.uuid()}です。",
        f"traceparent: 00-{m.hex(32)}-{m.hex(16)}-01",
        f'{{"_id": "{m.hex(24)}", "state": "queued"}}',
        f"ssh-ed25519 {m.b64(32, ssh_head)} deploy",
        f"The host fingerprint is SHA256:{m.b64(32).rstrip('=')}",
        f"[Peer]\nPublicKey = {m.b64(32)}",
        f'{{"public_key": "02{m.hex(64)}"}}',
        f"Encrypt the backup to age1{m.text(58, BECH32)}",
        "\n".join(m.pem("PUBLIC KEY", 294)),
        "\n".join(m.pem("CERTIFICATE", 600)),
        f"The report is pinned as Qm{m.text(44, BASE58)}.",
        f"Customer cus_{m.text(14)} paid invoice in_{m.text(24)}.",
        f'{{"type": "function", "id": "call_{m.text(24)}"}}',
    ]


def samples(seed: int = 0) -> tuple[list[tuple[str, str]], list[str]]:
    """Return (text, secret that must not survive) pairs, and texts that must not be altered."""
    m = _Maker(seed)
    pairs = [(m.rng.choice(FRAMES), token) for _ in range(2) for token in _provider_tokens(m)]
    for _ in range(3):
        tokens = m.rng.sample(_provider_tokens(m), len(NON_LATIN_FRAMES))
        pairs += zip(NON_LATIN_FRAMES, tokens, strict=True)
    pairs += _in_context(m)
    secrets = [(template.replace("§", value), value) for template, value in pairs]
    secrets += _private_blocks(m)
    harmless = [*PLAIN, *(text for _ in range(3) for text in _public_values(m))]
    return secrets, harmless
