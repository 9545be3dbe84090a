import random
import re
import string
import subprocess
import sys
import time
import timeit
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learning.privacy.excerpts import safe_excerpt
from learning.privacy.redaction import REDACTED, redact

# Tokens are put together here, so that no scanner takes this file for a leak.
FILLER = "a1B2c3D4e5F6g7H8i9J0" * 2
PREFIXES = "ghp_ github_pat_ glpat- sk- sk-ant-api03- sk_live_ xoxb- AIza npm_ hf_ gtp_ gta_ whsec_"
TOKENS = [
    *(prefix + FILLER for prefix in PREFIXES.split()),
    "AKIA" + "FAKE0FAKE0FAKE00",
    f"eyJ{FILLER}.{FILLER}.{FILLER}",
]


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("frame", ["try {} now", 'x="{}"', "用{}登录", '"a\\n{}"'])
def test_a_well_known_token_goes_wherever_it_stands(token, frame):
    assert redact(frame.format(token)) == frame.format(REDACTED)


@pytest.mark.parametrize(
    "frame",
    [
        "remember the staging password is {}",
        "the password for the staging database on db.internal is {}.",
        "the password is in the vault, and the password is {} for now",
        "I changed the admin password to {}",
        "password {}",
        "pw: {}",
        "use {} as the password",
        "the api key is `{}`",
        "our deploy token is {}, keep it handy",
        "the webhook secret — {}",
        "**Password:** {}",
        "记住测试环境的密码是{}，别告诉别人",
        "数据库密码：{}",
        "密码{}",
        "ステージングのパスワードは {} です",
        "스테이징 비밀번호는 {} 입니다",
        "recuerda que la contraseña de staging es {}",
        "la clave del servidor es {}",
        "a senha do banco é {}",
        "das Staging-Passwort lautet {}",
        "das Datenbankpasswort ist {}",
        "le mot de passe de la préprod est {}",
        "la password del database è {}",
        "пароль от стейджинга {}",
        "запомни пароль: {}",
        "het wachtwoord is {}",
        "hasło do bazy to {}",
        "mật khẩu là {}",
        "export DB_PASSWORD={}",
        "AWS_SECRET_ACCESS_KEY={}",
        'password = "{}"',
        '{{"client_secret": "{}", "id": 4}}',
        '"{{\\"password\\": \\"{}\\"}}"',
        "apiKey: '{}',",
        "<password>{}</password>",
        "Server=db;Pwd={};Timeout=3",
        "https://example.com/?access_token={}&page=2",
        "postgres://app:{}@db.example.com:5432/shop",
        "redis://:{}@cache",
        "curl -u admin:{} https://example.com",
        'curl -H "Authorization: Bearer {}"',
        "mysql -u root -p{} shop",
        "tool --password {} --verbose",
        "CREATE USER app WITH PASSWORD '{}';",
    ],
)
@pytest.mark.parametrize("secret", ["FAKE-pw-123", "n0t@Real!x"])
def test_a_labelled_value_goes_and_its_sentence_stays(frame, secret):
    if "Bearer" in frame:
        secret = "FAKE-pw-123"
    assert redact(frame.format(secret)) == frame.format(REDACTED)


@pytest.mark.parametrize(
    "frame",
    [
        "the staging password is {}",
        "the password for staging is {}, don't share it",
        "测试库密码是{}",
        "das Passwort ist {}.",
        "password: {}\nhost: db",
        "PGPASSWORD={} psql",
        'password = "{}"',
    ],
)
def test_a_password_that_is_a_plain_word_goes(frame):
    assert redact(frame.format("swordfish")) == frame.format(REDACTED)


ASSIGNMENTS = [
    "DB_PASSWORD={}",
    "export SMTP_PW='{}'",
    'SECRET_KEY_BASE="{}"',
    "docker run -e DB_PASSWORD_PROD={} shop",
    "    password: {}",
    "password = {}",
    "spring.datasource.password={}",
    'db_password = "{}"',
    '{{"user": "app", "password": "{}", "port": 1}}',
    "'password' => '{}',",
    "tool --password={} --verbose",
    "<password>{}</password>",
    "postgres://app:{}@db.internal:5432/shop",
    "- name: DB_PASSWORD\n  value: {}",
    'os.getenv("DB_PASSWORD", "{}")',
]


def survivors(frame, passwords):
    """A password survives if any five of its characters still stand together."""
    for password in passwords:
        left = redact(frame.format(password))
        pieces = (password[start : start + 5] for start in range(len(password) - 4))
        if any(piece in left and piece not in frame + REDACTED for piece in pieces):
            yield password


def random_passwords(seed, count=2000):
    draw, alphabet = random.Random(seed), string.ascii_letters + string.digits + string.punctuation
    return ["".join(draw.choices(alphabet, k=draw.randint(10, 24))) for _ in range(count)]


@pytest.mark.parametrize("frame", ASSIGNMENTS)
def test_no_random_password_survives_an_assignment(frame):
    assert list(survivors(frame, random_passwords(frame))) == []


@pytest.mark.parametrize(
    ("frame", "password"),
    [
        ("DB_PASSWORD={}", "ZY.GbqNkdu"),
        ("- name: DB_PASSWORD\n  value: {}", "RggRve.dlc}"),
        ("export SMTP_PW='{}'", 'V"KD,AxPny7J\',"au4'),
        ('db_password = "{}"', 's~wOaS";uza:7'),
    ],
)
def test_a_password_that_reads_like_code_or_holds_a_quote_goes_whole(frame, password):
    assert redact(frame.format(password)) == frame.format(REDACTED)


@pytest.mark.parametrize(
    "frame",
    [
        *ASSIGNMENTS,
        "| DB_PASSWORD | {} |",
        "API_TOKEN_STAGING\t{}",
        "user,password,role\nbob,{},admin",
        '<add key="SmtpPassword" value="{}" />',
        'variable "db_password" {{\n  type    = string\n  default = "{}"\n}}',
        'dataSource.setPassword("{}");',
        'const key = process.env.API_KEY || "{}";',
        "connect ${{POSTGRES_PASSWORD:-{}}}",
        'requests.get(url, auth=("admin", "{}"))',
        "kind: Secret\ndata:\n  dsn: {}\ntype: Opaque",
        '{{"auths": {{"registry.internal": {{"auth": "{}"}}}}}}',
        "app:{}@tcp(db:3306)/shop",
        "here is the token:\n\n{}",
    ],
)
@pytest.mark.parametrize("secret", ["Xk9(mQ2vLp7z", "Winter.Sun2026", "RkFLRS1wdy0xMjM="])
def test_a_value_goes_whatever_it_looks_like_and_wherever_its_name_stands(frame, secret):
    assert redact(frame.format(secret)) == frame.format(REDACTED)


@pytest.mark.parametrize("token", ["0123456789abcdef" * 2, "s3cr3t-t0ken", FILLER])
def test_a_token_that_is_a_urls_user_name_goes(token):
    said = "fatal: could not read Password for 'https://{}@git.example.com'"
    assert redact(said.format(token)) == said.format(REDACTED)


@pytest.mark.parametrize("frame", ['get("/a?q=1&appid={}").json()', "url = '/reset?token={}'"])
def test_the_last_value_of_a_quoted_url_goes_and_its_quote_stays(frame):
    assert redact(frame.format("0f1e2d3c4b5a6978" * 2)) == frame.format(REDACTED)


def cases(name):
    return Path(__file__).with_name(name).read_text().partition("\n")[2]


def uncleaned_pastes():
    for paste in cases("pastes.txt").split("\n----\n"):
        left = redact(re.sub("[⟦⟧]", "", paste))
        around = re.sub("⟦.*?⟧", "", paste)
        ends = [end for secret in re.findall("⟦(.*?)⟧", paste) for end in (secret[:5], secret[-5:])]
        if any(end in left and end not in around for end in ends):
            yield left


def damaged_lines():
    return [
        redact(line) for line in cases("ordinary_lines.txt").splitlines() if redact(line) != line
    ]


def test_realistic_pastes_are_cleaned():
    assert list(uncleaned_pastes()) == []


def test_ordinary_rules_and_code_are_left_whole():
    assert damaged_lines() == []


def test_a_very_long_value_goes_whole():
    for frame in "token={} next", "/?token={}&page=2", "<token>{}</token>":
        assert redact(frame.format(FILLER * 50)) == frame.format(REDACTED)


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\\n", "\n+"])
@pytest.mark.parametrize("complete", [True, False])
def test_a_private_key_goes_even_if_cut_short(line_break, complete):
    fence = "-----{} RSA PRIVATE" + " KEY-----"
    lines = [fence.format("BEGIN"), FILLER, FILLER] + ["tail==", fence.format("END")] * complete
    redacted = redact(line_break.join(lines))
    assert FILLER[:8] not in redacted
    assert "tail" not in redacted


@pytest.mark.parametrize(
    "text",
    [
        "never log the password field",
        "the token is refreshed hourly",
        "the password is hashed with argon2id",
        "the password is required",
        "passwords must be at least 12 characters",
        "the token is valid for 3600 seconds",
        "the access token is HS256",
        "the secret is in vault",
        "never send the password to anyone",
        "the API key is in config/.env",
        "the api key is read from OPENAI_API_KEY",
        "the partition key is event_date_2",
        "make the tests pass on python3.11",
        "pin numpy to 1.26.4",
        "the password reset link is single-use",
        "密码不要写在日志里",
        "la contraseña es obligatoria",
        "das Passwort ist erforderlich",
        'password = request.POST["password"]',
        "def login(user: str, password: str) -> Token:",
        "connect(user=user, password=secret_value)",
        'token = os.environ["API_TOKEN"]',
        "const token = await getToken(user);",
        'labels = {"password": "Password"}',
        'token_type = "bearer"',
        "max_tokens = 100000",
        "if password == confirmation:",
        "password: ${DB_PASSWORD}",
        "postgres://app:${PASSWORD}@db/shop",
        "http://localhost:8000/users/@me",
        "git clone ssh://git@example.com:22/shop.git",
        "install scikit-learn and task-runner-for-the-whole-project",
        "git show 0123456789abcdef0123456789abcdef01234567",
    ],
)
def test_rules_and_code_about_secrets_stay_as_they_are(text):
    assert redact(text) == text


FRAGMENTS = [
    *["password", "token", "key", "secret", "密码", "是", "is", "as", "the", "for", "Bearer"],
    *["=", ":", ";", ",", ".", '"', "'", "`", "@", "://", "-p", "mysql"],
    *[" ", "\n", "FAKE-pw-123", "swordfish", REDACTED, TOKENS[0]],
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14), st.sampled_from(["", " "]))
def test_redacting_twice_changes_nothing(fragments, gap):
    once = redact(gap.join(fragments))
    assert redact(once) == once


def cost(text):
    # timeit holds off the collector, whose pauses in a long run dwarf this work.
    return timeit.timeit(lambda: safe_excerpt("", text), timer=time.thread_time, number=1)


@pytest.mark.parametrize(
    "piece",
    [
        "password ",
        "password=",
        "token is ",
        "a://b:",
        "sk-",
        "eyJ",
        "curl ",
        'key"',
        "密码",
        "token(",
        "password='",
        "a,token\n",
        "data:\n ",
        "echo ",
        "auth(a,",
        "login a1 ",
        "key  x\n",
        "secrets:\n ",
        " -u a -p ",
        "code=",
    ],
)
def test_work_grows_in_step_with_the_text(piece):
    assert cost(piece * 4000) < 30 * cost(piece * 400) + 0.05


@pytest.mark.parametrize(
    ("start", "piece"),
    [
        ("mysql -p{", "a" * 5),
        ("a,token\nb,{", "a" * 5),
        ("?", "token=" + FILLER + "&"),
        ("echo a > .env ", '\\"' * 2),
        ("", "tee -"),
    ],
)
def test_work_grows_in_step_with_one_long_word(start, piece):
    assert cost(f"{start}{piece * 4000}#x") < 30 * cost(f"{start}{piece * 400}#x") + 0.05


def test_importing_it_loads_only_the_standard_library():
    code = "import sys, learning.privacy.redaction; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "learning.privacy.redaction" in loaded
    assert not {"django", "numpy", "dataclasses"} & set(loaded.split())
