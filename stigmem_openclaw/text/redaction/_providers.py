"""Credential formats that identify themselves, whatever surrounds them.

Each row holds a provider, its literal prefixes and a pattern for what follows them. Lengths are
lower bounds, because providers lengthen their tokens without notice. A pattern either consumes
what it scans or gives up within a bounded distance.
"""


def _alnum(least: int) -> str:
    return rf"[A-Za-z0-9]{{{least},}}+"


def _hex(least: int) -> str:
    return rf"[0-9a-fA-F]{{{least}}}[A-Za-z0-9]*+"


def _urlsafe(least: int) -> str:
    return rf"[\w-]{{{least},}}+={{0,2}}"


def _base64(least: int) -> str:
    return rf"[\w+/-]{{{least},}}+={{0,2}}"


def _dotted(least: int) -> str:
    return rf"(?=[\w.-]{{{least}}})[\w-]++(?:\.[\w-]++)*+={{0,2}}"


_BASE58 = "[1-9A-HJ-NP-Za-km-z]"

PREFIXED: tuple[tuple[str, str, str], ...] = (
    ("1Password", "ops_eyJ", _base64(30)),
    ("1Password secret key", "A3-", r"[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}"),
    ("Adafruit IO", "aio_", _alnum(28)),
    ("Adobe", "p8e-", _urlsafe(32)),
    ("age", "AGE-SECRET-KEY-1", _alnum(40)),
    ("Airtable", "pat", r"[A-Za-z0-9]{14}\." + _alnum(40)),
    ("Aiven", "AVNS_", _urlsafe(16)),
    ("Alibaba Cloud", "LTAI", _alnum(12)),
    ("Amazon Bedrock", "ABSK bedrock-api-key-", _base64(60)),
    ("Amazon MWS", "amzn.mws.", _urlsafe(36)),
    ("Anthropic, OpenAI, OpenRouter, DeepSeek, Langfuse", "sk-", _urlsafe(20)),
    ("Apify", "apify_api_", _alnum(24)),
    ("Atlassian", "ATATT ATCTT ATBB", r"[\w=-]{24,}+"),
    ("AWS", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("AWS session", "IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz", _base64(40)),
    ("Bitcoin extended key", "xprv yprv zprv tprv", _alnum(90)),
    ("Brave Search", "BSA", r"[\w-]{27,28}(?![\w-])"),
    ("Brevo", "xkeysib- xsmtpsib-", _urlsafe(40)),
    ("Buildkite", "bkua_ bkct_", _dotted(30)),
    ("Cerebras", "csk-", _alnum(32)),
    ("CircleCI", "CCIPAT_ CCIPRJ_", _urlsafe(30)),
    ("Clojars", "CLOJARS_", _alnum(40)),
    ("Cloudflare", "cfut_ cfat_ cfk_", _alnum(32)),
    ("Cloudflare origin CA", "v1.0-", r"[0-9a-f]{24}-" + _hex(100)),
    ("Contentful", "CFPAT-", _urlsafe(36)),
    ("crates.io", "cio", r"[A-Za-z0-9]{32}(?![\w-])"),
    ("Databricks", "dapi dose", _hex(32) + r"(?:-\d)?"),
    ("Datadog", "ddpat_ ddsat_ ddapp_", _urlsafe(28)),
    ("Deno", "ddp_ ddo_", _alnum(32)),
    ("DigitalOcean", "dop_v1_ doo_v1_ dor_v1_", _alnum(40)),
    ("Docker", "dckr_pat_ dckr_oat_ SWMTKN-1-", _urlsafe(20)),
    ("Doppler", "dp.pt. dp.st. dp.ct. dp.sa. dp.said. dp.scim. dp.audit.", _dotted(30)),
    ("Dropbox", "sl.", _dotted(100)),
    ("Duffel", "duffel_live_ duffel_test_", _urlsafe(30)),
    ("Dynatrace", "dt0c01. dt0s01. dt0s02.", _dotted(60)),
    ("E2B", "e2b_", _hex(40)),
    ("EasyPost", "EZAK EZTK", _alnum(50)),
    ("Figma", "figd_ figu_", _urlsafe(30)),
    ("Firebase messaging", "APA91b", _urlsafe(100)),
    ("Firecrawl", "fc-", _hex(32)),
    ("Fireworks", "fw_", _alnum(22)),
    ("Flutterwave", "FLWSECK- FLWSECK_TEST-", _urlsafe(12)),
    ("Fly.io", "fo1_ fm1r_ fm1a_ fm2_", _base64(36)),
    ("Frame.io", "fio-u-", _urlsafe(40)),
    ("GitHub", "ghp_ gho_ ghu_ ghr_ github_pat_", r"\w{20,}+"),
    ("GitHub stateless installation", "ghs_", _dotted(20)),
    ("GitLab", "glpat- gldt- glrt- glptt- glcbt- glft- glimt- gloas- glsoat-", _dotted(18)),
    ("GitLab services", "glagent- glrtr- glwt- glffct- GR1348941", _dotted(20)),
    ("Google API", "AIza", _urlsafe(30)),
    ("Google auth key", "AQ.Ab", _urlsafe(30)),
    ("Google OAuth", "GOCSPX- ya29. 1//0", _dotted(24)),
    ("Grafana", "glc_ glsa_ eyJrIjoi", _base64(30)),
    ("Groq", "gsk_", _alnum(32)),
    ("Harness", "pat. sat.", r"[\w-]{22}\.[0-9a-f]{24}\." + _alnum(20)),
    ("HashiCorp Vault", "hvs. hvb. hvr.", _urlsafe(24)),
    ("Heroku", "HRKU-", _urlsafe(30)),
    ("HubSpot", "pat-na1- pat-na2- pat-eu1-", _urlsafe(30)),
    ("Hugging Face", "hf_ api_org_", _alnum(30)),
    ("Hugging Face OAuth", "hf_oauth_ hf_jwt_", _dotted(30)),
    ("Infracost", "ico-", _alnum(32)),
    ("Jina", "jina_", _urlsafe(50)),
    ("JFrog", "AKCp cmVmdGtu", _alnum(50)),
    ("LangSmith", "lsv2_pt_ lsv2_sk_ ls__", _urlsafe(30)),
    ("Linear", "lin_api_ lin_oauth_", _alnum(30)),
    ("LlamaCloud", "llx-", _alnum(40)),
    ("Logfire", "pylf_v1_", _urlsafe(40)),
    ("Mailgun", "key-", r"[0-9a-z]{32}(?![\w-])"),
    ("Mapbox", "sk.eyJ", _dotted(30)),
    ("Mem0", "m0-", _alnum(32)),
    ("Meta", "EAA", r"[A-Za-z0-9]{60,400}+(?![\w+/=])"),
    ("Neon", "napi_ npg_", r"(?=[a-z]{0,30}[A-Z0-9])" + _alnum(12)),
    ("Netlify", "nfp_ nfc_ nfo_ nfu_ nfb_", _alnum(30)),
    ("New Relic", "NRAK- NRII- NRAA- NRIQ-", _urlsafe(24)),
    ("Nostr", "nsec1", _alnum(50)),
    ("Notion", "ntn_ secret_", _alnum(40)),
    ("npm", "npm_ npms_", _alnum(30)),
    ("NuGet", "oy2", r"[a-z0-9]{43}(?![\w-])"),
    ("NVIDIA", "nvapi-", _urlsafe(40)),
    ("Octopus Deploy", "API-", r"(?=[A-Z]{0,25}\d)[A-Z0-9]{26,}+"),
    ("OpenShift", "sha256~", _urlsafe(43)),
    ("Paddle", "pdl_live_apikey_ pdl_sdbx_apikey_", _urlsafe(30)),
    ("PayPal Braintree", "access_token$production$ access_token$sandbox$", r"[\w$]{40,}+"),
    ("Perplexity", "pplx-", _alnum(32)),
    ("Pinecone", "pcsk_", _urlsafe(30)),
    ("Plaid", "access-production- access-sandbox- access-development-", _urlsafe(36)),
    ("PlanetScale", "pscale_tkn_ pscale_pw_ pscale_oauth_", _dotted(24)),
    ("PostHog", "phx_", _alnum(36)),
    ("Postman", "PMAK-", _urlsafe(40)),
    ("Prefect", "pnu_ pnb_", _alnum(32)),
    ("Pulumi", "pul-", _hex(40)),
    ("PyPI", "pypi-", r"(?:Ag[\w-]{20}|[\w-]{50})[\w-]*+"),
    ("ReadMe", "rdme_", _alnum(50)),
    ("Render", "rnd_", _alnum(24)),
    ("Replicate", "r8_", _alnum(30)),
    ("Resend", "re_", r"[A-Za-z0-9]{8}_?" + _alnum(20)),
    ("RubyGems", "rubygems_", _alnum(40)),
    ("RunPod", "rpa_", _alnum(36)),
    ("Scalingo", "tk-us-", _urlsafe(48)),
    ("SendGrid", "SG.", r"[\w-]{16,40}+\." + _urlsafe(16)),
    ("Sentry", "sntrys_ sntryu_ sntrya_ sntryi_ sntrym_", r"[\w+/=-]{30,}+"),
    ("Shippo", "shippo_live_ shippo_test_", _alnum(32)),
    ("Shopify", "shpat_ shpca_ shppa_ shpss_", _alnum(30)),
    ("Slack", "xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xoxe.", _dotted(16)),
    ("Slack apps and workflows", "xapp- xwfp-", _dotted(16)),
    ("Slack session", "xoxd-", r"[\w%+/=-]{30,}+"),
    ("SonarQube", "squ_ sqp_ sqa_", _hex(40)),
    ("Sourcegraph", "sgp_", _urlsafe(40)),
    ("Square", "sq0atp- sq0csp- EAAA", r"[\w-]{22,64}+(?![\w+/=-])"),
    ("Stripe, Clerk", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_", _alnum(14)),
    ("Stripe organisation", "sk_org_", _urlsafe(20)),
    ("Stripe and Svix webhooks", "whsec_", _base64(20)),
    ("ElevenLabs", "sk_", _alnum(30)),
    ("Supabase", "sbp_ sb_secret_", _urlsafe(24)),
    ("Tailscale", "tskey-", _urlsafe(20)),
    ("Tavily", "tvly-", _urlsafe(24)),
    ("Tencent Cloud", "AKID", _alnum(32)),
    ("Together", "tgp_v1_", _urlsafe(36)),
    ("Twilio", "SK", r"[0-9a-f]{32}(?![A-Za-z0-9])"),
    ("Typeform", "tfp_", _urlsafe(40)),
    ("Vercel", "vcp_ vck_ vci_ vca_ vcr_ vercel_blob_rw_", _urlsafe(24)),
    ("Weights & Biases", "wandb_v1_", _urlsafe(40)),
    ("X", "AAAAAAAAAAAAAAAAAAAAA", r"(?=[A-Za-z0-9]{0,70}%[23])[A-Za-z0-9%]{60,}+"),
    ("xAI", "xai-", _alnum(40)),
    ("Yandex Cloud", "AQVN y0_", _urlsafe(35)),
    # The header stops at the next place where a token could begin, so none is scanned twice.
    ("JWT", "eyJ", r"(?:(?![-_]eyJ)[\w-]){8,}+={0,2}\.[\w=-]*+(?:\.[\w+/=-]++|\.(?=\.))*+"),
)

# Formats that have a recognisable shape and no fixed prefix.
SHAPED: tuple[tuple[str, str], ...] = (
    ("Azure client secret", r"[\w~.-]{3}\dQ~[\w~.-]{30,33}[\w~-]"),
    ("Azure, Azure DevOps", r"[A-Za-z0-9]{52}(?:JQQJ99|\w{24}(?=AZDO))[A-Za-z0-9]{8,}+"),
    ("Azure Storage, Cosmos DB", r"[A-Za-z0-9+/]{76}(?:\+ASt|ACDb)[A-Za-z0-9+/]{6}=="),
    ("Bitcoin WIF", rf"(?:5[HJK]{_BASE58}{{49}}|[KL]{_BASE58}{{51}})(?![\w+/=-])"),
    ("Discord", r"[MNO][A-Za-z0-9]{22,27}\.[\w-]{6}\.[\w-]{27,}+"),
    ("Mailchimp", r"[0-9a-f]{32}-us\d{1,2}(?![A-Za-z0-9])"),
    ("Telegram", r"\d{6,12}:(?:AA[\w-]{30,}+|(?![0-9a-f-]{35})[\w-]{35}(?![\w-]))"),
    ("Terraform Cloud", r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}+"),
)
