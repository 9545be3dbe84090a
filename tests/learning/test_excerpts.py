import pytest

from learning.privacy.excerpts import safe_excerpt

CREDENTIAL_FILES = """
.env .env.production api/.env.local prod.env .dev.vars .dev.vars.staging credentials.json
kubeconfig k8s/secret.yaml deploy/db-secrets.yml terraform.tfstate.backup prod.auto.tfvars.json
.aws/config .docker/config.json secrets/db.txt client_secret_123.json service-account.json
.git-credentials config/master.key tls.key.old _netrc .npmrc C:\\app\\.ENV id_ed25519
"""
ORDINARY_FILES = """
app.py secrets.py src/password-reset.tsx docs/credentials.md vite.env.ts package.json
k8s/deployment.yaml internal/secrets/store.go environment.yml keyboard.json
"""


@pytest.mark.parametrize("path", CREDENTIAL_FILES.split())
def test_nothing_of_a_credential_file_is_kept(path):
    assert safe_excerpt(path, "HOST=localhost") == ""


@pytest.mark.parametrize("path", ORDINARY_FILES.split())
def test_any_other_file_loses_only_its_secrets(path):
    assert safe_excerpt(path, 'connect(password="FAKE-pw-1")') == 'connect(password="[REDACTED]")'


@pytest.mark.parametrize(
    "command",
    [
        "echo 'API_TOKEN_STAGING=canary' >> .env",
        "echo STRIPE=canary >> .env",
        'printf "%s\\n" "canary" > "config/.env"',
        "echo canary | sudo tee -a .env",
        "cat > .env <<'EOF'\nA=1\nB=canary\nEOF",
        "sed -i 's/^STRIPE=.*/STRIPE=canary/' .env",
        "cat > .env <<< 'STRIPE=canary and then it was cut short",
        "Add-Content .env 'STRIPE=canary'",
    ],
)
def test_what_a_command_writes_into_a_credential_file_goes_and_the_files_name_stays(command):
    shown = safe_excerpt("", command)
    assert "canary" not in shown
    assert ".env" in shown


@pytest.mark.parametrize("command", ["cat .env", "echo '.env' >> .gitignore", "git add '.env'"])
def test_a_command_that_only_names_a_credential_file_stays(command):
    assert safe_excerpt("", command) == command
