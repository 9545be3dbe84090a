import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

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


def test_a_very_long_value_goes_whole():
    assert redact(f"token={FILLER * 50} next") == f"token={REDACTED} next"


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


@pytest.mark.parametrize(
    "piece",
    ["password ", "password=", "token is ", "a://b:", "sk-", "eyJ", "curl ", 'key"', "密码"],
)
def test_work_grows_in_step_with_the_text(piece):
    def cost(repeats):
        start = time.process_time()
        redact(piece * repeats)
        return time.process_time() - start

    assert cost(4000) < 30 * cost(400) + 0.05


def test_importing_it_loads_only_the_standard_library():
    code = "import sys, learning.privacy.redaction; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "learning.privacy.redaction" in loaded
    assert not {"django", "numpy", "dataclasses"} & set(loaded.split())
