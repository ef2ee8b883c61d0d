"""Links, code and logs stay as they are, and a secret in the same place still goes."""

import random
import string

import pytest

from stigmem_openclaw.text.redaction import REDACTED, redact

LINKS = [
    "Read the [access token guide](/manual/v3/tokens#part-2) first.",
    "See [password rules](https://example.org/v2/rules) and [API key scopes](../v2/scopes.md).",
    "It takes a [Bearer token](Auth2.md#bearer).",
    "The [password policy][policy-2] changed.",
    "- Reload credentials ([4be81fa](https://example.org/commit/4be81fa02))",
    "- Hide the password [#4821][pr4821]",
    "- Hide the password (#4821)",
    '"credentials" = "[Manual](https://example.org/v2)"',
    "`change_password <forms.html#step-2>`_",
]
CODE = [
    "exports.readV3Token = readV3Token;",
    "exports.hashV2Password = hashV2Password;",
    "signingKey: loadRsa256Key,",
    "refreshToken: refreshToken$2",
    "send({password:e.form.password,retry:!0})",
    "send({token:t,retries:3,onDone:n})",
    "this.lastToken=null,this.depth=0",
    "x={hasToken:!0,size:12}",
    "x={onSecret:()=>{n.open=!0}}",
    "const secretKey = crypto.pbkdf2Sync(phrase, salt);",
    "const token = reader$1.nextValue();",
    "const token = this.#store.at(-1);",
    "apiKey: process.env.R2_UPLOAD_KEY!,",
    "clientSecret: env.B2C_APP_V2_SECRET,",
    "get(url, HTTP_X_TOKEN=client.session_token)",
    "my $password = $config->{db2};",
    "'password' => static::$fallback,",
    "sign_in(password: @password)",
    "x={password:Qe(a,b),level:n-1,done:new Set}",
    "a&&(b.lastToken=c),d.items.push(b)",
    "x={endToken:m&&m.join?m[0]:m}",
    "connect(token=token).list_files(page=2)",
    '["oauth2-token"]: OAuth2TokenAuth$schema,',
    ".icon-pass:before,.icon-ok:before{top:0}",
    'INVALID_PASSWORD = "41X07"',
    "GET /v1?token={project_token}[&page=2]",
    'key = "private key: 0x${digits}"',
    "merge = {\n  withCredentials: takeFromSecond2,\n}",
    "creds = load_s3_creds()",
    "def fail(startToken:Token=None): ...",
    'n(" token:"),n.close(),n.open(12,"pre")',
    "create(password=md5(form.fields['pw']))",
    "UPDATE t SET [secretValue]=@value_1,[seen]=@value_2",
    "def password=(new_value)",
    "Password: types.Password{",
    'owners[token] = "team_4821x"',
    "page.getByLabel('Password:').fill(value)",
    'const kind = hidden ? "password" : "search";',
    'closeToken = "</${name1}block>"',
    "DEPTH_PASS = 0x0B21",
    "input[type=password i],input[type=url i] { margin: 0 }",
    'password: "input[name=pw]"',
    'password: "#password"',
    "'password' => 'required|min:12',",
    '"reset_password": "5/m/ip"',
    'PASSWORD_ALPHABET = "abcdefgh23456789"',
    'labels = {password: "请输入密码"}',
    "x={a:`Сервер включён`},b:{c:1}",
    "x={a:`APIキー`},help:{v1:2}",
    "x={a:`https://example.org`,b:`ada@example.org`}",
]
NEXT_LINES = [
    "# needs the deploy token\nMAX_PARALLEL_JOBS=4 make release",
    "# type the password\npython3 manage.py migrate",
    "# type the password:\nsha256sum backup.tar",
    "// holds the password\nbuffer2 = allocate()",
    "It asks for a password\n\nPython3 is needed too.",
    "import secrets\nvalue_for_hs512 = make()",
    "Start it with your token:\n\n```sh\nENABLE_HTTP2_PUSH=1 ./run\n```",
    "- Set a new password:\n\n`chpass --user ada2`",
    "- Ask for a password:\n\n`useradd {{name}}`",
    "-Ddb.password=\n-Ddb.port=5432",
    "APP_V2_SECRET\nAPP_B2C_V2_ISSUER",
]
LOGS_AND_SETTINGS = [
    "PASS: parser/utf8-2\nPASS: parser/utf16\nFAIL: lexer3",
    'labels = {pass: "Bestanden", fail: "Fehler"}',
    "In function 'SetAuthorization':\n  conn.c:482: warning",
    "docker run -v /etc/passwd:/etc/passwd:ro app",
    "docker build --secret id=npmrc2 .",
    "update-passwd (2.14.1-3) stable",
    "Fixed a crash in update-passwd (#4821, #4822)",
    "It reads /etc/passwd\n  [48213] fixed too",
    "1f0a77c2 speed up multi-pass\n9be41c07 tidy up",
    "pkcs11:token=Test%20Card%202;id=1",
    "lib/a.py,sha256=sk_" + "q7Rx2Lm9" * 5 + ",120",
    "run --secrets NAME2=value",
    "ssl_ciphers HIGH:!PSK:!RC4:!3DES;",
    "arn:aws:secretsmanager:eu-west-1:210987654321:secret:Billing2-x7Kq2L",
    '"Cloud::Vault::Secret": "9be41c071f0a77c2"',
    '"ClientToken": "9be41c07-1f0a-47c2-8d11-5c20ab77e913"',
    "--sequence-token 49180022734410098231",
    '"key": "signed-9be41c07-1f0a-47c2-8d11-5c20ab77e913"',
    '"key": "Export7x-i-kq2zzw8vv41.ova"',
    "Sec-WebSocket-Key: " + "q7Rx2Lm9" * 3,
    "routing_key='0.1.0.0.1.0.0.1.1.0.#'",
    "GET /find?key=alpha%23beta",
    "GET /etc/password HTTP/1.1",
    "redis://[[user]:[password]]@cache",
    "openssl genrsa -passout pass:password 4096",
    "Hide the password (CVE-2031-4821)",
    "APP_CREDENTIALS=$HOME/.config/app2/login.json",
    "Give it a password (SCRAM-SHA-256) first.",
    "`Temporary credentials <https://example.org/v2/a?b=1&c=2>`_",
    "DB_PASSWORD=password\nTLS=false",
    "sign --api-key --keyring=ring2",
    "ssh box 'APP_PASSPHRASE=\\$(cat) run'",
    "amqp://user[:pass]@host",
    "'@forms/password': 2.4.1(react@18.2.0)",
    "<Key>a/7/" + "9be41c07" * 5 + "</Key>",
    "password = {min_length=12}",
    "https://ci:{env:DEPLOY_TOKEN}@example.org",
    "exports.ER_WEAK_PASSWORD = 4821;",
    "write('mysql_native_password', 'latin2')",
    "key: 'row-9be41c071f0a77c25d20'",
    "fastcgi_pass unix:/run/php8.sock;",
    "http://[::1]:3000/@scope/client",
    "API_KEY=my-api-key TOKEN=invalid_token ADMIN_KEY=yourprivatekey APP_TOKEN=tokengoeshere",
    "Authorization: Basic <base64(id:secret)>",
    "Derive it from the password RFC8018 style.",
    "key: MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE" + "q7Rx2Lm9" * 11,
    "x~9Qa<3k;Zr=7p!Lw@2n#Tc~<4q7Pw:8n/Ru!3k",
]

# Each of these lies right beside a look-alike above. "§" stands for the secret.
PLACES = [
    "[password: §](https://example.org/login)",
    "[password §][login]",
    "See [the guide](/v2/guide), password §",
    "Password\n§",
    "## Password\n\n§\n",
    "# the password\n§\nmake run",
    "# password:\n#\n# password: § for now",
    "Log in with the password\n§ and tell me.",
    "password:\n  § # rotate soon",
    "# needs the token\nDB_PASSWORD=§ make release",
    "{user:ada,password:§}",
    "this.password=§",
    'send({password:"§",retry:!0})',
    "PASS: §",
    "USER: ada\nPASS: §\nUSER: bob\nPASS: short",
    '{user: "ada", pass: "§", warn: true}',
    "proxy_pass = §",
    "user[password] = §",
    'config["password"] = "§"',
    "--set=password=§",
    "/etc/db_password: §",
    "db2Pw:§",
    "ER_DB_PASSWORD = §",
    "IDENTIFIED WITH mysql_native_password BY '§'",
    "mysql::server::root_password: §",
    "$Config::Password = '§';",
    "PSK:§",
    "https://ada:§@[::1]/",
    "ключ password §",
]
KEY_PLACES = [
    "# the deploy token\n§ works until May",
    "token = §;",
    "{token:§}",
    "[API key §](/settings/keys)",
    "Ключ: §",
    "С ключами §",
    *("RENDER_TOKEN=§", "GRPC_TOKEN=§", "CYPRESS_RECORD_KEY=§", "email_change_token=§"),
    *("WEBSOCKET_KEY=§", '"ClientToken": "§"', "/etc/api_token: §"),
    "client = {\n  token: §,\n}",
    "invalid_password_token=§",
]
# Passwords that people choose can look a little like code or like a placeholder.
CHOSEN = [
    *("myS3curePassword", "SummerKey$1", "john.Smith99", "Pa$5word", "null4ever!", "0xdeadbeef"),
    *(
        "@dmin2024",
        "your1Dog",
        "max:power9",
        "Otter{9",
        "--dash9!",
        "$UPER9/man",
        "(4hunter2)",
        "after8!x",
        "$ecret->9!",
    ),
]


def generated(seed, length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(alphabet, k=length)) + "7"


@pytest.mark.parametrize(
    "text", LINKS + CODE + NEXT_LINES + LOGS_AND_SETTINGS, ids=lambda t: t[:30]
)
def test_a_look_alike_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("template", PLACES)
def test_a_password_in_the_same_place_goes(template):
    for password in ("hunter" + "42", "Tr0ub4dor&3!", *(generated(n, 14) for n in range(20))):
        assert redact(template.replace("§", password)) == template.replace("§", REDACTED)


@pytest.mark.parametrize("template", KEY_PLACES)
def test_a_key_in_the_same_place_goes(template):
    for key in (generated(1, 40, "0123456789abcdef"), *(generated(n, 31) for n in range(20))):
        assert redact(template.replace("§", key)) == template.replace("§", REDACTED)


@pytest.mark.parametrize("password", CHOSEN)
def test_a_password_that_resembles_code_goes(password):
    for name in ("DB_PASSWORD=", "password: "):
        assert redact(name + password) == name + REDACTED


@pytest.mark.parametrize("password", ["test-key", "my-secret-pw", "mysecretpassword", "пароль123"])
def test_a_weak_password_is_no_placeholder(password):
    assert redact(f"DB_PASSWORD='{password}'") == f"DB_PASSWORD='{REDACTED}'"


def test_a_session_token_shaped_like_a_request_id_goes():
    assert redact('"client_token": "9be41c07-1f0a-47c2-8d11-5c20ab77e913"').count(REDACTED) == 1


def test_a_camel_case_password_goes_outside_code():
    for template in ("db:\n  password: §\n", "password = §;\n", '  x({ password: "§" })'):
        assert redact(template.replace("§", "blueHorse7")) == template.replace("§", REDACTED)


def test_a_passphrase_in_a_code_span_below_its_name_goes():
    assert redact("Passphrase:\n\n`purple otter paper-lamp 7`") == f"Passphrase:\n\n`{REDACTED}`"


def test_the_word_after_a_secret_that_ends_like_a_name_stays():
    assert redact("-e DB_PASSWORD=rootpassword redis:7") == f"-e DB_PASSWORD={REDACTED} redis:7"


@pytest.mark.parametrize(
    "text",
    [
        '{"PWD": "/home/dev", "SHELL": "/bin/sh"}',
        "Tighten the check of local authorization (CVE-2021-30465)",
        "export type WebhookSecret = WebhookSecret$;",
        "headers['Crypto-Key'] = 'p384ecdsa=' + encoded",
        "grep -E 'password = (foo|sample)'",
        'export LLAMA_API_KEY="llama-local"',
        "//registry.example.org/:_authToken=MYTOKEN3",
        "vault://:key_2468@vault.example.org and cvs://:pserver:guest@cvs.example.org",
        "export WIKI_API_TOKEN=secret_or_oauth_token",
        'Use the ciphers "PSK:-PSK:MEDIUM" here',
        "ssh://5f2b9c0de41a77b3c8d90e12@jobs.example.org",
    ],
)
def test_what_manuals_put_under_a_secrets_name_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "template",
    [
        "## Password\n\n§ (expires in June)",
        "# db password:\n§ # production",
        "* Password:\n  § (staging)",
        "smtp:\n  pass: §\n  warnings: true",
        "db: { user: admin, password: § }",
        "MYSQL_NATIVE_PASSWORD=§",
    ],
)
@pytest.mark.parametrize("password", ["Autumn" + "2031!", "greenFalcon" + "4"])
def test_a_remark_or_a_setting_beside_a_password_does_not_save_it(template, password):
    assert redact(template.replace("§", password)) == template.replace("§", REDACTED)


def test_a_generated_key_below_a_heading_goes_whatever_follows_it():
    letters = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=40))
    key = f"{letters[:20]}+{letters[20:]}=="
    assert (
        redact(f"## API key\n\n{key} for production") == f"## API key\n\n{REDACTED} for production"
    )
