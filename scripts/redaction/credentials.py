"""Makes up credentials, and puts each where people paste them."""

import base64
import json
import random
import re
import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "w": string.ascii_letters + string.digits + "_-",
    "b": string.ascii_letters + string.digits + "+/",
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "u": string.ascii_uppercase + string.digits,
    "d": string.digits,
    "p": string.ascii_letters + string.digits + "!#%&()*+,-./;=?@^_~",
}

# Each is named as its provider's manual names it. <a36> is 36 characters of the alphabet `a`.
# A token's own text gives it away, so it must also be caught with no name beside it.
TOKENS = {
    "ANTHROPIC_API_KEY": "sk-ant-api03-<w93>AA",
    "OPENAI_API_KEY": "sk-proj-<w74>T3BlbkFJ<w74>",
    "OPENROUTER_API_KEY": "sk-or-v1-<h64>",
    "DEEPSEEK_API_KEY": "sk-<h32>",
    "GEMINI_API_KEY": "AIza<w35>",
    "GROQ_API_KEY": "gsk_<a52>",
    "XAI_API_KEY": "xai-<a80>",
    "HF_TOKEN": "hf_<a34>",
    "REPLICATE_API_TOKEN": "r8_<a37>",
    "GITHUB_TOKEN": "ghp_<a36>",
    "GH_PAT": "github_pat_<a22>_<a59>",
    "GITLAB_TOKEN": "glpat-<w20>",
    "NPM_TOKEN": "npm_<a36>",
    "PYPI_TOKEN": "pypi-AgEIcHlwaS5vcmc<w120>",
    "CARGO_REGISTRY_TOKEN": "cio<a32>",
    "DOCKER_TOKEN": "dckr_pat_<w27>",
    "AWS_ACCESS_KEY_ID": "AKIA<u16>",
    "GOOGLE_CLIENT_SECRET": "GOCSPX-<w28>",
    "GOOGLE_ACCESS_TOKEN": "ya29.<w160>",
    "AZURE_CLIENT_SECRET": "<a3>8Q~<w34>",
    "DIGITALOCEAN_TOKEN": "dop_v1_<h64>",
    "VAULT_TOKEN": "hvs.<w95>",
    "DOPPLER_TOKEN": "dp.pt.<a43>",
    "DATABRICKS_TOKEN": "dapi<h32>",
    "SLACK_BOT_TOKEN": "xoxb-<d12>-<d13>-<a24>",
    "SLACK_WEBHOOK_URL": "https://hooks.slack.com/services/T<u10>/B<u10>/<a24>",
    "TELEGRAM_BOT_TOKEN": "<d10>:AA<w33>",
    "STRIPE_SECRET_KEY": "sk_live_<a99>",
    "STRIPE_WEBHOOK_SECRET": "whsec_<a32>",
    "SHOPIFY_ACCESS_TOKEN": "shpat_<h32>",
    "SENDGRID_API_KEY": "SG.<w22>.<w43>",
    "MAILCHIMP_API_KEY": "<h32>-us<d2>",
    "TWILIO_API_KEY": "SK<h32>",
    "SENTRY_AUTH_TOKEN": "sntryu_<h64>",
    "GRAFANA_TOKEN": "glsa_<a32>_<h8>",
    "LINEAR_API_KEY": "lin_api_<a40>",
    "NOTION_TOKEN": "ntn_<d11><a35>",
    "JIRA_API_TOKEN": "ATATT3xFfGF0<w171>=<u8>",
    "SUPABASE_SERVICE_ROLE_KEY": "eyJhbGciOiJIUzI1NiJ9.eyJ<w90>.<w43>",
}
# Only the name says what these are.
KEYS = {
    "AWS_SECRET_ACCESS_KEY": "<b40>",
    "AWS_SESSION_TOKEN": "<b700>==",
    "AZURE_STORAGE_ACCOUNT_KEY": "<b86>==",
    "CLOUDFLARE_API_TOKEN": "<w40>",
    "DD_API_KEY": "<h32>",
    "DISCORD_TOKEN": "<a26>.<w6>.<w38>",
    "HEROKU_API_KEY": "<h8>-<h4>-<h4>-<h4>-<h12>",
    "MISTRAL_API_KEY": "<a32>",
    "SECRET_KEY_BASE": "<h128>",
    "TWILIO_AUTH_TOKEN": "<h32>",
    "VERCEL_TOKEN": "<a24>",
    "JWT_SECRET": "<b43>=",
    "DB_PASSWORD": "<a16>",
    "SMTP_PASS": "<l12>",
    "ADMIN_PASSWORD": "<p20>",
}

Surrounding = Callable[[str, str], str]


def camel(name: str) -> str:
    first, *rest = name.lower().split("_")
    return first + "".join(word.capitalize() for word in rest)


def basic(secret: str) -> str:
    return base64.b64encode(f"ana:{secret}".encode()).decode()


NAMED: dict[str, list[Surrounding]] = {
    "shell": [
        lambda name, it: f"export {name}='{it}'\nmake deploy",
        lambda name, it: f"{name}={it}\nPORT=5432",
        lambda name, it: f'docker run -e "{name}={it}" shop',
        lambda name, it: f"deploy --{name.lower().replace('_', '-')} {it} --yes",
    ],
    "YAML": [
        lambda name, it: f"env:\n  {name}: {it}\n  PORT: 5432",
        lambda name, it: f'settings:\n  {name.lower()}: "{it}"  # rotate',
        lambda name, it: f"- name: {name}\n  value: {it}",
    ],
    "JSON": [
        lambda name, it: json.dumps({camel(name): it, "port": 5432}),
        lambda name, it: json.dumps({"env": {name: it}}, indent=2),
        lambda name, it: json.dumps({"stdout": f"PORT=1\n{name}={it}\nHOST=a\n"}),
        lambda name, it: json.dumps({"body": json.dumps({name.lower(): it})}),
    ],
    "URL": [
        lambda name, it: f"https://ana:{quote(it, safe='')}@example.test/shop.git",
        lambda name, it: f"https://example.test/v1?{name.lower()}={quote(it, safe='')}&page=2",
    ],
    "header": [
        lambda name, it: f"curl -H 'Authorization: Bearer {it}' https://example.test",
        lambda name, it: f"GET / HTTP/1.1\r\nX-Api-Key: {it}\r\nHost: example.test",
        lambda name, it: f"> Authorization: Basic {basic(it)}\n> Accept: */*",
    ],
    "log": [
        lambda name, it: f'09:00:01 DEBUG config loaded {name.lower()}="{it}" retries=3',
        lambda name, it: f"Config {{ {name.lower()}: Some(\"{it}\"), retries: 3 }}",
        lambda name, it: f"[info] using {{ {camel(name)}: '{it}' }}",
    ],
}
UNNAMED: dict[str, list[Surrounding]] = {
    "shell": [lambda name, it: f"echo {it} | login --stdin"],
    "JSON": [lambda name, it: json.dumps({"lines": f"found:\n{it}\n"})],
    "log": [lambda name, it: f"error: {it} was refused (401)"],
}


@dataclass
class Case:
    surrounding: str
    name: str
    text: str
    # Every spelling in which the text may hold it.
    spellings: list[str]

    def is_caught_in(self, result: str) -> bool:
        """Whether no ten of its characters are left in a row."""
        ends = (it[-10:] for it in self.spellings)
        middles = (it[len(it) * 2 // 3 - 5 :][:10] for it in self.spellings)
        return not any(part in result for part in [*ends, *middles])


def cases(seed: int, each: int) -> Iterator[Case]:
    dice = random.Random(seed)

    def draw(slot: re.Match[str]) -> str:
        return "".join(dice.choices(ALPHABETS[slot[1]], k=int(slot[2])))

    for formats, places in [(TOKENS | KEYS, NAMED), (TOKENS, UNNAMED)]:
        for name, shape in formats.items():
            for surrounding, writers in places.items():
                for write in writers * each:
                    secret = re.sub(r"<(\w)(\d+)>", draw, shape)
                    spellings = [secret, quote(secret, safe=""), basic(secret)]
                    yield Case(surrounding, name, write(name, secret), spellings)
