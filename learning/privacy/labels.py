"""The words that announce a secret, in the languages that people write prompts in."""

from collections.abc import Iterable

_PASSWORD_WORDS = (
    "password|passwd|passphrase|passcode|seed phrase|recovery phrase|"
    "pwd|pw|pass|contraseña|contrasena|senha|palavra-passe|"
    "passwort|kennwort|mot de passe|mdp|wachtwoord|hasło|haslo|heslo|lösenord|adgangskode|passord|"
    "salasana|jelszó|şifre|şifresi|parola|mật khẩu|kata sandi|пароль|пароля|паролем|κωδικός|密码|"
    "密碼|口令|パスワード|暗証番号|비밀번호|비번|암호|패스워드|"
    "पासवर्ड|รหัสผ่าน|סיסמה|كلمة المرور|كلمة السر"
)
_OTHER_WORDS = (
    "secret|token|recovery code|backup code|access code|"
    "key|apikey|credential|credentials|creds|pin|clave|secreto|segredo|chave|jeton|"
    "clé|schlüssel|geheimnis|chiave|токен|ключ|секрет|密钥|密鑰|秘钥|令牌|金鑰|トークン|キー|"
    "シークレット|秘密鍵|토큰|시크릿|키"
)
PASSWORD_LABELS = _PASSWORD_WORDS.split("|")
LABELS = [*PASSWORD_LABELS, *_OTHER_WORDS.split("|")]
# A bare "key" is usually a dictionary's, and a bare "pass" or "pin" a verb.
WEAK_LABELS = ("key", "pass", "pwd", "pin", "キー", "키", "clé", "chave", "ключ", "schlüssel")
KINDS_OF_KEY = (
    "api|secret|access|private|account|signing|encryption|licen[cs]e|master|auth|app|client|"
    "deploy|admin|ssh|subscription|service|shared|jwt|hmac|webhook|application|consumer"
)


def occurrences(cues: Iterable[str], lowered: str) -> list[tuple[int, str]]:
    """Where each cue stands, in order, the longest first. A pattern would have to be compiled."""
    found = []
    for cue in [cue for cue in cues if cue in lowered]:
        start = -1
        while (start := lowered.find(cue, start + 1)) >= 0:
            found.append((start, cue))
    return sorted(found, key=lambda each: (each[0], -len(each[1])))
