"""Files in which a secret needs no label or known shape, so that redaction would miss it.

Hooks import this for every write, so it imports nothing.
"""

_PREFIXES = (
    *(".env", ".dev.vars", ".secret", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "kubeconfig"),
    *(".vault-token", ".vault_pass", ".vault-pass", "wp-config.php", "local.settings.json"),
)
_NAMES = frozenset(
    {
        *("auth.json", "key.json", "token.json", "tokens.json", "keys.json", "vault.yml"),
        *("vault.yaml", "admin.conf", "rclone.conf", "local.properties", "key.properties"),
        *("keystore.properties", ".my.cnf", ".s3cfg", ".boto", ".dockercfg", "shadow", "token"),
    }
)
# Anywhere after the first dot, so that `terraform.tfstate.backup` and `site.key.old` count.
_EXTENSIONS = frozenset(
    {
        *("env", "pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "keytab", "kdbx"),
        *("tfvars", "tfstate", "kubeconfig", "ovpn", "netrc", "npmrc", "pypirc", "pgpass"),
        *("htpasswd", "terraformrc", "publishsettings", "dockerconfigjson", "har"),
    }
)
_FOLDERS = frozenset(
    {".ssh", ".aws", ".kube", ".docker", ".gnupg", ".azure", "gcloud", ".secrets", "secrets"}
)
_WORDS = (
    *("secret", "credential", "creds", "password", "passwd", "netrc", "adminsdk"),
    *("serviceaccount", "apikey", "privatekey"),
)
# `secrets.py` and `password-reset.html` are about secrets, and redaction reads them like any text.
_SOURCE = frozenset(
    {
        *("py", "pyi", "js", "jsx", "mjs", "cjs", "ts", "tsx", "go", "rs", "rb", "java", "kt"),
        *("cs", "c", "h", "cc", "cpp", "hpp", "php", "swift", "scala", "ex", "exs", "dart", "tf"),
        *("vue", "svelte", "html", "erb", "css", "scss", "md", "mdx", "rst", "svg"),
    }
)


def is_credential_file(path: str) -> bool:
    *folders, name = path.lower().replace("\\", "/").rstrip("~").split("/")
    extensions = name.split(".")[1:]
    if name in _NAMES or name.startswith(_PREFIXES):
        return True
    if extensions and extensions[-1] in _SOURCE:
        return False
    letters = name.replace("_", "").replace("-", "")
    return bool(
        _EXTENSIONS.intersection(extensions)
        or _FOLDERS.intersection(folders)
        or any(word in letters for word in _WORDS)
    )
