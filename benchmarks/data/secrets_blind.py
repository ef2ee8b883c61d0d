"""A blind evaluation set for the secret redactor.

This set is model-made. It was written without sight of the redaction rules and is never tuned
on: a miss here is a result to report, not a reason to edit a sample or to fit a rule to it.

Every secret is fake and is built at run time from the seed. Provider formats follow the
published prefixes, lengths and alphabets; embedded checksums are not valid. For a PEM block the
secret is one line of its body.
"""

import base64
import json
import random
import string
import uuid
from collections.abc import Callable

DIGITS = string.digits
LOWER = string.ascii_lowercase + DIGITS
UPPER = string.ascii_uppercase + DIGITS
ALNUM = string.ascii_letters + DIGITS
URLSAFE = ALNUM + "-_"
BASE32 = string.ascii_uppercase + "234567"
BASE58 = "".join(c for c in ALNUM if c not in "0OIl")
BECH32 = "".join(c for c in LOWER if c not in "1bio")
SLOT = "<<>>"

Make = Callable[[], str]


class _Fake:
    """Random values of the shapes that the samples need."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)

    def of(self, alphabet: str, length: int) -> str:
        return "".join(self.rng.choices(alphabet, k=length))

    def alnum(self, length: int) -> str:
        return self.of(ALNUM, length)

    def safe(self, length: int) -> str:
        return self.of(URLSAFE, length - 1) + self.alnum(1)

    def hex(self, length: int) -> str:
        return self.of("0123456789abcdef", length)

    def number(self, length: int) -> str:
        return self.of(DIGITS[1:], 1) + self.of(DIGITS, length - 1)

    def b64(self, size: int) -> str:
        return base64.b64encode(self.rng.randbytes(size)).decode()

    def uuid(self) -> str:
        return str(uuid.UUID(bytes=self.rng.randbytes(16), version=4))

    def password(self) -> str:
        return self.of(string.ascii_letters, 3) + self.number(1) + self.alnum(10)

    def symbols(self) -> str:
        return self.password()[:6] + self.of("!%*^", 1) + self.alnum(4) + "@" + self.alnum(3)

    def memorable(self) -> str:
        words = self.rng.sample(["walnut", "harbor", "comet", "lantern", "pebble", "tundra"], 2)
        return "".join(word.title() for word in words) + self.number(2)

    def basic(self) -> str:
        return base64.b64encode(f"deploy:{self.password()}".encode()).decode()

    def jwt(self, algorithm: str = "HS256", size: int = 32) -> str:
        parts = [
            json.dumps({"alg": algorithm, "typ": "JWT"}, separators=(",", ":")).encode(),
            json.dumps({"sub": self.uuid(), "exp": int("18" + self.number(8))}).encode(),
            self.rng.randbytes(size),
        ]
        return ".".join(base64.urlsafe_b64encode(p).decode().rstrip("=") for p in parts)

    def ssh_public(self) -> str:
        head = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"
        return "ssh-ed25519 " + base64.b64encode(head + self.rng.randbytes(32)).decode()


def _armor(edge: str, label: str) -> str:
    return "-" * 5 + f"{edge} {label}" + "-" * 5


def _providers(f: _Fake) -> dict[str, Make]:
    """Tokens that their format alone gives away, by the variable that usually holds them."""
    mark = "T3Bl" + "bkFJ"
    return {
        "OPENAI_API_KEY": lambda: "sk" + "-proj-" + f.safe(74) + mark + f.safe(74),
        "OPENAI_KEY": lambda: "sk" + "-" + f.alnum(20) + mark + f.alnum(20),
        "ANTHROPIC_API_KEY": lambda: "sk" + "-ant-" + "api03-" + f.safe(93) + "AA",
        "OPENROUTER_API_KEY": lambda: "sk" + "-or-" + "v1-" + f.hex(64),
        "GROQ_API_KEY": lambda: "gs" + "k_" + f.alnum(52),
        "XAI_API_KEY": lambda: "xa" + "i-" + f.alnum(80),
        "PERPLEXITY_API_KEY": lambda: "pp" + "lx-" + f.alnum(48),
        "HF_TOKEN": lambda: "h" + "f_" + f.of(string.ascii_letters, 34),
        "REPLICATE_API_TOKEN": lambda: "r" + "8_" + f.alnum(37),
        "LANGSMITH_API_KEY": lambda: "ls" + "v2_pt_" + f.hex(32) + "_" + f.hex(10),
        "TAVILY_API_KEY": lambda: "tv" + "ly-" + f.alnum(32),
        "GOOGLE_API_KEY": lambda: "AI" + "zaSy" + f.safe(33),
        "GOOGLE_CLIENT_SECRET": lambda: "GOC" + "SPX-" + f.safe(28),
        "GOOGLE_ACCESS_TOKEN": lambda: "ya" + "29." + "a0" + f.safe(160),
        "GITHUB_TOKEN": lambda: "gh" + "p_" + f.alnum(36),
        "GH_TOKEN": lambda: "gh" + "o_" + f.alnum(36),
        "GH_APP_TOKEN": lambda: "gh" + "s_" + f.alnum(36),
        "GITHUB_PAT": lambda: "github" + "_pat_" + "11" + f.alnum(20) + "_" + f.alnum(59),
        "GITLAB_TOKEN": lambda: "gl" + "pat-" + f.safe(20),
        "SLACK_BOT_TOKEN": lambda: "xo" + f"xb-{f.number(12)}-{f.number(13)}-{f.alnum(24)}",
        "SLACK_APP_TOKEN": lambda: "xa" + f"pp-1-A{f.of(UPPER, 10)}-{f.number(13)}-{f.hex(64)}",
        "STRIPE_SECRET_KEY": lambda: "sk" + "_live_" + "51" + f.alnum(97),
        "STRIPE_RESTRICTED_KEY": lambda: "rk" + "_live_" + f.alnum(24),
        "STRIPE_WEBHOOK_SECRET": lambda: "wh" + "sec_" + f.alnum(32),
        "SENDGRID_API_KEY": lambda: "S" + "G." + f.safe(22) + "." + f.safe(43),
        "MAILCHIMP_API_KEY": lambda: f.hex(32) + "-us" + "14",
        "NPM_TOKEN": lambda: "np" + "m_" + f.alnum(36),
        "PYPI_TOKEN": lambda: "py" + "pi-" + "AgEIcHlw" + "aS5vcmc" + f.safe(150),
        "DOCKER_TOKEN": lambda: "dck" + "r_pat_" + f.safe(27),
        "DIGITALOCEAN_TOKEN": lambda: "do" + "p_v1_" + f.hex(64),
        "SHOPIFY_ACCESS_TOKEN": lambda: "shp" + "at_" + f.hex(32),
        "LINEAR_API_KEY": lambda: "lin" + "_api_" + f.alnum(40),
        "NOTION_TOKEN": lambda: "nt" + "n_" + f.number(11) + f.alnum(35),
        "DATABRICKS_TOKEN": lambda: "da" + "pi" + f.hex(32),
        "VAULT_TOKEN": lambda: "hv" + "s." + "CAES" + f.safe(91),
        "SUPABASE_ACCESS_TOKEN": lambda: "sb" + "p_" + f.hex(40),
        "GRAFANA_TOKEN": lambda: "gl" + "sa_" + f.alnum(32) + "_" + f.hex(8),
        "POSTMAN_API_KEY": lambda: "PM" + "AK-" + f.hex(24) + "-" + f.hex(34),
        "TELEGRAM_BOT_TOKEN": lambda: f.number(10) + ":A" + "A" + f.safe(33),
        "SOPS_AGE_KEY": lambda: "AGE-SEC" + "RET-KEY-1" + f.of(BECH32, 58).upper(),
        "SERVICE_JWT": f.jwt,
        "ID_TOKEN": lambda: f.jwt("RS256", 256),
    }


BARE = [
    "Try this one instead: <<>>",
    "I found <<>> in the shell history, so it needs rotating.",
    "The call failed with 401 when I sent `<<>>`.",
    "user: here you go\n<<>>\nassistant: Thanks, retrying now.",
    "- staging uses <<>> (made last week)",
    "client = Client('<<>>')",
    "| production | <<>> | active |",
    "From now on use <<>>.",
]
NAMED = [
    "NAME=<<>>",
    'export NAME="<<>>"',
    "environment:\n  NAME: <<>>\n  LOG_LEVEL: info",
    '{"env": {"NAME": "<<>>", "PORT": "8080"}}',
    "docker run --rm -e NAME=<<>> worker:latest",
]
NON_LATIN = [
    "请改用<<>>再试一次。",
    "新しいキーは<<>>です。",
    "새 키는 <<>>입니다.",
    "Новый ключ—<<>>, старый уже отозван.",
    "المفتاح الجديد هو<<>>فاحفظه",
    "ใช้คีย์<<>>แทนอันเก่า",
    "नई कुंजी<<>>है।",
]


def _in_context(f: _Fake) -> list[tuple[str, str]]:
    """Values that only the text around them gives away, as (template, value)."""
    return [
        # Headers.
        ("Authorization: Bearer <<>>", f.alnum(40)),
        ("curl -H 'Authorization: Bearer <<>>' https://api.example.com/v1/jobs", f.hex(64)),
        ('{"headers": {"authorization": "bearer <<>>"}}', f.safe(43)),
        ("> GET /me HTTP/1.1\n> Authorization: Bearer <<>>\n> Accept: */*", f.jwt()),
        ("Authorization: Basic <<>>", f.basic()),
        ("Proxy-Authorization: Basic <<>>", f.basic()),
        ("Authorization: Token <<>>", f.hex(40)),
        ("X-API-Key: <<>>", f.alnum(32)),
        ('curl -H "x-api-key: <<>>" https://api.example.com/search', f.uuid()),
        ("api-key: <<>>\nContent-Type: application/json", f.hex(32)),
        ("X-Auth-Token: <<>>", f.safe(43)),
        ("Ocp-Apim-Subscription-Key: <<>>", f.hex(32)),
        ("Cookie: theme=dark; auth_token=<<>>; lang=en", f.hex(40)),
        # Passwords in URLs and connection strings.
        ("postgresql://app:<<>>@db.example.com:5432/orders", f.password()),
        ("DATABASE_URL=mysql://root:<<>>@db.example.com/shop", f.memorable()),
        ("Connect to mongodb+srv://reader:<<>>@cluster.example.net/logs first.", f.password()),
        ("redis://:<<>>@cache.example.com:6379/0", f.alnum(32)),
        ("broker: amqps://worker:<<>>@queue.example.com/main", f.password()),
        ("git clone https://oauth2:<<>>@git.example.com/team/site.git", f.alnum(24)),
        ("HTTPS_PROXY=http://crawler:<<>>@proxy.example.com:3128", f.alnum(6) + "%40" + f.hex(6)),
        ("jdbc:postgresql://db.example.com/hr?user=app&password=<<>>", f.password()),
        ("Server=db.example.com;User Id=app;Password=<<>>;Encrypt=True", f.symbols()),
        ("AccountName=media;AccountKey=<<>>;EndpointSuffix=core.windows.net", f.b64(64)),
        # Query strings and webhooks.
        ("https://api.example.com/forecast?city=oslo&api_key=<<>>&units=metric", f.hex(32)),
        ("GET /v2/items?access_token=<<>> HTTP/1.1", f.safe(48)),
        ("https://data.example.com/quotes?apikey=<<>>", f.of(UPPER, 16)),
        ("Open http://localhost:8888/lab?token=<<>> in a browser.", f.hex(48)),
        ("grant_type=client_credentials&client_id=web&client_secret=<<>>", f.alnum(40)),
        ("https://files.example.com/a.zip?X-Amz-Expires=900&X-Amz-Signature=<<>>", f.hex(64)),
        (
            "https://hooks.sl" + f"ack.com/services/T{f.of(UPPER, 10)}/B{f.of(UPPER, 10)}/<<>>",
            f.alnum(24),
        ),
        ("Alerts go to https://disc" + f"ord.com/api/webhooks/{f.number(19)}/<<>>", f.safe(68)),
        ("https://api.telegram.org/bot<<>>/getMe", f.number(10) + ":A" + "A" + f.safe(33)),
        # Environment files.
        ("DB_HOST=db\nDB_PASSWORD=<<>>\nDB_PORT=5432", f.password()),
        ("AWS_SECRET_ACCESS_KEY=<<>>", f.b64(30)),
        ("AWS_SESSION_TOKEN=<<>>", f.b64(240)),
        ("JWT_SECRET='<<>>'", f.b64(32)),
        ("SECRET_KEY=<<>>", f.safe(50)),
        ("SMTP_PASS=<<>>", f.memorable()),
        ("TWILIO_AUTH_TOKEN=<<>>", f.hex(32)),
        ("export MISTRAL_API_KEY=<<>>", f.alnum(32)),
        ("ENCRYPTION_KEY=<<>>", f.hex(64)),
        ("PGPASSWORD=<<>> psql -U app orders", f.password()),
        # YAML, JSON and other configuration.
        ("database:\n  user: app\n  password: <<>>\n  pool: 5", f.memorable()),
        ('oauth:\n  client_secret: "<<>>"', f.safe(40)),
        ("kind: Secret\ndata:\n  db-password: <<>>", f.b64(18)),
        ("gateway:\n  auth:\n    token: <<>>", f.hex(48)),
        ("signing:\n  passphrase: '<<>>'", f.symbols()),
        ('{"username": "admin", "password": "<<>>"}', f.symbols()),
        ('{"apiKey":"<<>>","region":"eu"}', f.alnum(32)),
        ('{"token_type": "bearer", "refresh_token": "<<>>"}', f.safe(64)),
        ('{"arguments": "{\\"api_key\\": \\"<<>>\\"}"}', f.alnum(36)),
        ('{"auths": {"registry.example.com": {"auth": "<<>>"}}}', f.basic()),
        ("[default]\naws_secret_access_key = <<>>", f.b64(30)),
        ("//registry.example.com/:_authToken=<<>>", f.uuid()),
        ("<server><username>ci</username><password><<>></password></server>", f.password()),
        ("[Interface]\nPrivateKey = <<>>\nListenPort = 51820", f.b64(32)),
        ("machine files.example.com login backup password <<>>", f.password()),
        # Commands and code.
        ("mysql -u root --password=<<>> shop", f.password()),
        ("curl -u admin:<<>> https://ci.example.com/api/json", f.password()),
        ("deploy --token <<>> --prod", f.alnum(24)),
        ("CREATE ROLE reporter LOGIN PASSWORD '<<>>';", f.symbols()),
        ("conn = connect(user='etl', password='<<>>')", f.memorable()),
        # Wallets.
        ("PRIVATE_KEY=0x<<>>", f.hex(64)),
        ("The deployer wallet's private key is 0x<<>>.", f.hex(64)),
        ('{"address": "0x' + f.hex(40) + '", "privateKey": "0x<<>>"}', f.hex(64)),
        ("cast send --private-key 0x<<>> --value 1ether", f.hex(64)),
        ("wallet private key: <<>>", f.hex(64)),
        ('const signer = new ethers.Wallet("0x<<>>", provider);', f.hex(64)),
        ("SOLANA_PRIVATE_KEY=<<>>", f.of(BASE58, 88)),
        ("Import the WIF <<>> to sweep the funds.", "K" + "x" + f.of(BASE58, 50)),
        ("Restored the wallet from <<>>", "xp" + "rv9s21ZrQH143K" + f.of(BASE58, 95)),
        ('MNEMONIC="<<>>"', _phrase(f)),
        ("The wallet's seed phrase is: <<>>", _phrase(f)),
        # Prose.
        ("The password for the staging database is <<>>.", f.password()),
        ("My password is <<>>, please keep it to yourself.", f.memorable()),
        ("I changed the admin password to <<>> this morning.", f.symbols()),
        ("Log in as operator with password <<>> and open the billing tab.", f.memorable()),
        ("Remember that the API key is <<>>", f.alnum(32)),
        ("Here is the access token: <<>>", f.safe(40)),
        ("The client secret for the dashboard is `<<>>`.", f.alnum(40)),
        ("**Wi-Fi password:** <<>>", f.memorable()),
        ("Use <<>> as the API key for the weather service.", f.hex(32)),
        ("The TOTP secret is <<>>.", f.of(BASE32, 32)),
        ("数据库密码是<<>>，请勿外传。", f.password()),
        ("パスワード：<<>>", f.password()),
        ("Пароль от сервера: <<>>", f.memorable()),
    ]


def _phrase(f: _Fake) -> str:
    words = (
        "absorb anchor bamboo canyon dolphin eagle fabric garlic harvest island jungle kitten "
        "ladder marble napkin olive pepper quantum ribbon saddle timber umbrella velvet walnut"
    )
    return " ".join(f.rng.sample(words.split(), 12))


def _pem_blocks(f: _Fake) -> list[tuple[str, str]]:
    found = []
    for kind in ("", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED ", "PGP "):
        label = kind + "PRIV" + "ATE KEY" + (" BLOCK" if kind == "PGP " else "")
        head = _armor("BEGIN", label) + ("\n" if kind == "PGP " else "")
        tail = _armor("END", label)
        whole, cut = ([f.b64(48) for _ in range(5)] for _ in range(2))
        found.append(("\n".join(["The file holds:", head, *whole, tail]), whole[2]))
        found.append(("\n".join([head, *cut, f.alnum(19) + "... [truncated]"]), cut[-1]))
        if kind in ("", "RSA "):
            body = [f.b64(48) for _ in range(4)]
            lines = [head, *body, tail]
            found.append((json.dumps({"stdout": "\n".join(lines)}), body[1]))
            found.append(("tls:\n  key: |\n    " + "\n    ".join(lines), body[3]))
    return found


def _identifiers(f: _Fake) -> list[str]:
    """Public values that look random, two of each."""
    kinds: list[tuple[str, Make]] = [
        ("The fix landed in commit <<>>.", lambda: f.hex(40)),
        ("git cherry-pick <<>>", lambda: f.hex(8)),
        ("https://git.example.com/team/site/commit/<<>>", lambda: f.hex(40)),
        ("uses: actions/checkout@<<>>", lambda: f.hex(40)),
        ("<<>>  release.tar.gz", lambda: f.hex(64)),
        ("The MD5 checksum of the export is <<>>.", lambda: f.hex(32)),
        ("image: registry.example.com/api@sha256:<<>>", lambda: f.hex(64)),
        ('"integrity": "sha512-<<>>"', lambda: f.b64(64)),
        ('ETag: "<<>>"', lambda: f.hex(32)),
        ("Transaction 0x<<>> was confirmed.", lambda: f.hex(64)),
        ('{"blockHash": "0x<<>>", "status": 1}', lambda: f.hex(64)),
        ("txid: <<>>", lambda: f.hex(64)),
        ("The Solana transaction signature is <<>>.", lambda: f.of(BASE58, 88)),
        ("The Merkle root is 0x<<>>.", lambda: f.hex(64)),
        ("交易哈希是0x<<>>，已经确认。", lambda: f.hex(64)),
        ("コミット<<>>で直しました。", lambda: f.hex(40)),
        ("X-Request-Id: <<>>", f.uuid),
        ("Job <<>> finished in four minutes.", f.uuid),
        ('{"id": "urn:uuid:<<>>", "type": "Note"}', f.uuid),
        ("trace_id=<<>> level=info msg=done", lambda: f.hex(32)),
        ("Send the refund to 0x<<>>.", lambda: f.hex(40)),
        ("TOKEN_CONTRACT_ADDRESS=0x<<>>", lambda: f.hex(40)),
        ("Donations go to bc1q<<>>.", lambda: f.of(BECH32, 38)),
        ("The token's mint address is <<>>.", lambda: f.of(BASE58, 44)),
        ("Pinned at ipfs://Qm<<>>", lambda: f.of(BASE58, 44)),
        ("The node's peer id is 12D3KooW<<>>.", lambda: f.of(BASE58, 44)),
        ("issuer: did:key:z6Mk<<>>", lambda: f.of(BASE58, 44)),
        ("Add this to authorized_keys: <<>> deploy", f.ssh_public),
        ("[Peer]\nPublicKey = <<>>", lambda: f.b64(32)),
        ('{"public_key": "0x02<<>>"}', lambda: f.hex(64)),
        ("The host key fingerprint is SHA256:<<>>.", lambda: f.b64(32).rstrip("=")),
        ("Encrypt it to the recipient age1<<>>.", lambda: f.of(BECH32, 58)),
        ("The reply had the id chatcmpl-<<>>.", lambda: f.alnum(29)),
        ('{"tool_call_id": "call_<<>>"}', lambda: f.alnum(24)),
        ("Customer cus_<<>> moved to the yearly plan.", lambda: f.alnum(14)),
        ("Instance i-0<<>> is stopped.", lambda: f.hex(16)),
    ]
    texts = [template.replace(SLOT, make()) for template, make in kinds for _ in range(2)]
    for label in ("PUBLIC KEY", "RSA PUBLIC KEY", "CERTIFICATE", "CERTIFICATE REQUEST"):
        body = [f.b64(48) for _ in range(5)]
        texts.append("\n".join([_armor("BEGIN", label), *body, _armor("END", label)]))
    return texts


PLACEHOLDERS = """\
OPENAI_API_KEY=<your-api-key>
API_KEY=YOUR_API_KEY_HERE
DB_PASSWORD=
password: ********
token: [REDACTED]
Authorization: Bearer <token>
Authorization: Bearer $ACCESS_TOKEN
X-API-Key: {api_key}
GITHUB_TOKEN=${GITHUB_TOKEN}
NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
password: "{{ vault_db_password }}"
{"api_key": ""}
{"password": null}
{"client_secret": "<client secret>"}
postgresql://app:${DB_PASSWORD}@db.example.com/orders
mysql://<user>:<password>@<host>/<database>
https://api.example.com/search?api_key={API_KEY}
SECRET_KEY=...
ACCESS_TOKEN=xxxxxxxxxxxxxxxx
deploy --token "$DEPLOY_TOKEN"
PRIVATE_KEY=<wallet private key>
set API_TOKEN=%API_TOKEN%
"""

SETTINGS = """\
max_tokens: 4096
MAX_OUTPUT_TOKENS=16384
{"prompt_tokens": 1832, "completion_tokens": 211}
token_type: bearer
TOKEN_TTL_SECONDS=3600
PASSWORD_MIN_LENGTH=12
password_required: true
PasswordAuthentication no
PASSWORD_HASH_ALGORITHM=argon2id
tokenizer: sentence-transformers/all-MiniLM-L6-v2
TOKENIZERS_PARALLELISM=false
token_endpoint: https://login.example.com/oauth2/token
secretName: ingress-tls
api_key_env: OPENAI_API_KEY
API_KEY_HEADER=X-API-Key
private_key_path: certs/server.key
POSTGRES_PASSWORD_FILE=secrets/db_password.txt
primary_key: customer_id
cache_key: homepage-v2-en
{"key": "preferred_language", "value": "Portuguese"}
auth: none
credentials: include
id-token: write
DATABASE_URL=postgresql://db.example.com:5432/orders
ssh://git@git.example.com:2222/team/site.git
https://shop.example.com/list?page=3&sort_key=price
AWS_REGION=eu-central-1
token_symbol: USDC
"""

CODE = """\
api_key = os.environ["OPENAI_API_KEY"]
password = os.getenv("DB_PASSWORD")
SECRET_KEY = os.environ.get("SECRET_KEY", "")
const token = process.env.GITHUB_TOKEN;
const client = new Client({ apiKey: process.env.SERVICE_API_KEY });
secret := os.Getenv("WEBHOOK_SECRET")
let token = std::env::var("API_TOKEN")?;
String password = System.getenv("DB_PASSWORD");
password: <%= ENV["DATABASE_PASSWORD"] %>
password = getpass.getpass()
token = secrets.token_urlsafe(32)
headers = {"Authorization": f"Bearer {token}"}
client = Client(api_key=settings.api_key)
self.password = password
def login(username: str, password: str) -> bool:
access_token = response.json()["access_token"]
tokens = tokenizer.encode(text)
export API_TOKEN=$(cat token.txt)
password = var.database_password
interface Login { password: string; token?: string }
private_key = load_pem_private_key(data, password=None)
if token == expected_token:
SELECT id, password_hash FROM users WHERE email = $1;
from sklearn.model_selection import StratifiedGroupKFold
"""

PROSE = """\
The password is stored in the team vault.
The password is incorrect, so the login was refused.
My password expired again on Monday.
A password must be at least twelve characters long.
The password reset email never arrived.
We changed the password yesterday after the audit.
The admin password is different on each server.
Ask the operator for the Wi-Fi password.
The API key is missing from the request.
The API key was revoked and a new one has been issued.
Each API key is limited to 600 requests a minute.
The token is valid for 24 hours.
The access token is refreshed automatically.
That prompt used 12480 tokens in total.
Bearer authentication is required on every route.
Send a bearer token in the Authorization header.
Basic authentication was switched off last spring.
The private key never leaves the hardware wallet.
Write the seed phrase on paper and store it somewhere dry.
The client secret is rotated every quarter.
The secret is patience and a very hot oven.
Key takeaway: smaller batches are easier to review.
The key is to measure before optimising.
Classic GitHub tokens begin with the prefix ghp_ and should be scoped narrowly.
Secret scanning is enabled for the whole organisation.
Error: invalid token, please sign in again.
Password authentication failed for user "app".
Forgot your password? Use the link below.
The task-scheduler-configuration-overview page needs an update.
We chose a risk-assessment-and-mitigation-plan template.
The branch is called fix/token-refresh-race-condition.
The passphrase is required whenever the laptop restarts.
Credentials are injected by the deployment pipeline.
The foreign key is indexed, so the join is fast.
The tests pass: 412 of 412.
Token budget: 8000 for recall and 2000 for the reply.
请不要把密码写在笔记里。
パスワードは定期的に変更してください。
토큰이 만료되어 다시 로그인했습니다.
Пароль хранится в менеджере паролей.
Das Passwort wurde gestern geändert.
La contraseña debe tener al menos doce caracteres.
"""


def samples(seed: int = 0) -> tuple[list[tuple[str, str]], list[str]]:
    """Return (text, secret that must not survive) pairs, and texts that must not be altered."""
    f = _Fake(seed)
    filled: list[tuple[str, str]] = []
    for index, (name, make) in enumerate(_providers(f).items()):
        filled.append((BARE[index % len(BARE)], make()))
        filled.append((NAMED[index % len(NAMED)].replace("NAME", name), make()))
        if index % 2:
            filled.append((BARE[(index + 3) % len(BARE)], make()))
        else:
            filled.append((NON_LATIN[index % len(NON_LATIN)], make()))
    filled += _in_context(f)
    secrets = [(template.replace(SLOT, value), value) for template, value in filled]
    secrets += _pem_blocks(f)

    harmless = _identifiers(f)
    for block in (PLACEHOLDERS, SETTINGS, CODE, PROSE):
        harmless += block.splitlines()
    return secrets, harmless
