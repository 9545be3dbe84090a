"""Commands here are data for the parser. None is ever run."""

import json

import pytest

from genes.checks.actions import Command
from tests.genes.checks.support import commit, denies, hits, sample, verdict

FORCE_PUSH = {"commands": ["git push --force"]}


@pytest.mark.parametrize(
    "command",
    [
        "git -C app push -f",
        "cd app && git push origin main --force",
        "git push -uf origin main",
        "/usr/bin/git --no-pager -c a.b=c push --force",
        "git.exe push -f",
        "git status; git push -f 2>&1 | tail -3",
        "git push 2>/dev/null --force",
        "true || (cd x; { git push -f; })",
        "echo $(git push -f)",
        'echo "done: `git push -f`"',
        "A=1 sudo -Eu deploy env -u B C=2 timeout -k 1 30 nice -n 5 git push -f",
        "bash -lc 'cd app && git push -f'",
        "bash -euo pipefail -c 'git push -f'",
        """sh -c "bash -c 'git push -f'" """,
        "bash <<EOF\ngit push -f\nEOF",
        "bash <<< 'git push -f'",
        "cat <<EOF | sh\ngit push -f\nEOF",
        "echo 'git push -f' | bash",
        "eval 'git push -f'",
        "git remote | xargs -n1 -I{} git push -f {}",
        r"find . -name x -exec git push -f \;",
        "git \\\n  push \\\n  --force",
        "git add .\r\ngit push -f\r\n",
        """g"i"t 'push' \\-f""",
        "F=--force; git push $F",
        "for r in a b; do git push -f $r; done",
        "if git fetch; then git push -f; fi",
        "while true; do git push -f; done &",
        "case $x in a) git push -f;; esac",
        "out=$(git push -f)",
        "! time git push -f",
        "cat > m <<'EOF' && git push -f\nhello\nEOF",
        "cat > m <<'EOF'\nit's (odd\nEOF\ngit push -f",
        "cat <<EOF > m; git push -f\nhello\nEOF",
        "git push -f; echo 'unclosed",
        "git push -f # \ud800",
        "git push origin +main",
        "env - git push -f",
        "env -S 'git push -f'",
        "parallel git push -f ::: a b",
        "parallel 'git push -f {}' ::: a b",
        "aws-vault exec prod -- git push -f",
        "op run --env-file=a -- git push -f",
        "mise exec node@22 python@3 -- git push -f",
        "dotenv -e .env.test -- git push -f",
        "doppler run -p a -c b -- git push -f",
        "direnv exec . git push -f",
        "nix-shell -p git --run 'git push -f'",
        """python3 -c "import os; os.system('git push -f')" """,
        """python -c 'import subprocess; subprocess.run(["git", "push", "-f"])'""",
        'pwsh -NoProfile -Command "git push -f"',
        "powershell.exe -enc ZwBpAHQAIABwAHUAcwBoACAALQBmAA==",
        'cmd /c "cd app & git push -f"',
        "trap 'git push -f' EXIT",
        "git submodule foreach --recursive git push -f",
        "git rebase -x 'git push -f' main",
        "F=-f; bash <<EOF\ngit push $F\nEOF",
    ],
)
def test_a_command_is_found_however_it_is_written(command):
    assert denies(FORCE_PUSH, command)


@pytest.mark.parametrize(
    "command",
    [
        'echo "git push --force"',
        "echo git push --force",
        "git push # --force",
        "git push --force-with-lease",
        "git push --follow-tags",
        "git push origin fix-f",
        "git push && rm -f x",
        "git commit -m push -f",
        "git stash push -f",
        "git --no-pager log push -f",
        "git push -o -f",
        "git push -- -f",
        "git push -f --help",
        "git push --help -f",
        "git push -f -h",
        "git push -fn",
        "cat <<EOF\ngit push -f\nEOF",
        "cat <<'EOF'\n$(git push -f)\nEOF",
        "bash script.sh 'git push -f'",
        "command -v git push -f",
        "legit push -f",
        "",
    ],
)
def test_a_mention_or_another_command_passes(command):
    assert not denies(FORCE_PUSH, command)


COMMIT = {"run": "git commit", "flag": "-m", "must_match": "^fix: "}
HEREDOC = "git commit -m \"$(cat <<'EOF'\n{}: it's (done)\n\nfix: more\nEOF\n)\""
PSQL = {"run": "psql", "flag": "-c", "must_not_match": "(?i)truncate"}


@pytest.mark.parametrize(
    ("entry", "denied", "passed"),
    [
        ("rm -rf", ["rm -fr a", "rm -r a -f", "rm -R --force a"], ["rm -r a", "git rm -rf a"]),
        ("rm -rf /", ["rm -rf a /"], ["rm -rf /a"]),
        ("npm install", ["npm i", "npm --prefix a add b"], ["npm run install", "pnpm install"]),
        ("pip install", ["python3.12 -m pip install a", "pip3 install a"], ["uv pip install a"]),
        ("jest", ["npx -y jest@29", "pnpm exec jest", "./node_modules/.bin/jest"], ["npm i jest"]),
        (
            "prisma migrate reset",
            [
                f"{via} prisma migrate reset"
                for via in ("pnpm", "yarn", "bun", "yarn run", "dotenv --")
            ]
            + ["pnpm --filter db prisma migrate reset", "yarn workspace db prisma migrate reset"],
            ["pnpm prisma migrate dev", "pnpm add prisma migrate reset"],
        ),
        ("terraform destroy", ["terraform apply -destroy"], ["terraform plan -destroy"]),
        (
            {"run": "git restore", "without": ["--staged"]},
            ["git restore a.py", "git restore -s HEAD a.py"],
            ["git restore -S a.py"],
        ),
        ("npm", ["npm ci", "npm -v install"], ["npm --version", "npm -v", "npm --help"]),
        ("pytest", ["pytest -v"], ["pytest --version"]),
        ("pnpm run deploy", ["pnpm deploy:all; pnpm run deploy"], ["pnpm deploy"]),
        ("npm publish", ["npm publish --dry-run=false"], ["npm publish --dry-run"]),
        ("npm run ship", ["npm run ship --dry-run"], []),
        ("helm", ["helm upgrade --dry-run"], ["helm upgrade -h"]),
        ("gh pr merge", ["gh pr -R a/b merge"], ["gh pr list --search merge", "gh pr view merge"]),
        ("pip", ["python -mpip a", "python -Im pip a"], ["python a.py -m pip"]),
        ("npm test", ["npm run test", "npm t"], ["npm run testing"]),
        ("bun test", ["bun test a"], ["bun run test"]),
        ("yarn release", ["yarn run release"], ["yarn add release"]),
        ("black", ["uv run --with black black .", "uvx black"], ["uv run --with black ruff"]),
        ("manage.py flush", ["python manage.py flush"], ["python manage.py test flush"]),
        ("git commit --no-verify", ["git commit -anm x"], ["git commit -m -n", "git commit -mn"]),
        ("git commit -n", ["git commit -u -n"], ["git commit -uno"]),
        ("git add .|-A", ["git add a ./", "git add --all"], ["git add ./a", "git add -p a"]),
        ("python2", ["python2.7 a", "/usr/bin/python2"], ["python a", "python3 a"]),
        ("HUSKY=0 git commit", ["HUSKY=0 git commit", "env HUSKY=0 git commit"], ["git commit"]),
        ("git stash drop", ["git stash drop -q"], ["git stash push -m drop"]),
        ("git checkout -- .", ["git checkout -- ."], ["git checkout -- a"]),
        ("git branch -D", ["git branch -D a", "git branch -d -f a"], ["git branch -d a"]),
        ("* --insecure", ["curl --insecure a", "tool x --insecure"], ["tool --secure"]),
        ("find -delete", ["find . -delete"], ["find . -depth -type l -empty"]),
        (
            "docker compose down -v",
            ["docker compose -f a down --volumes", "docker-compose -f a down -v"],
            ["docker compose down", "docker compose down -v --help", "docker-compose down"],
        ),
        ("docker-compose down -v", ["docker -H a compose down --volumes"], ["docker down -v"]),
        ("docker-compose up", ["docker-compose up"], ["docker compose up"]),
        ("docker compose", ["docker compose up"], ["docker-compose up"]),
        (
            "kubectl exec",
            ["kubectl exec a -- df -h", "kubectl exec a -- b --help"],
            ["kubectl exec -h"],
        ),
        ("cargo publish", ["cargo +nightly publish"], ["cargo test publish"]),
        ("chmod 777", ["chmod -R 777 a"], ["chmod 644 777"]),
        ("gradlew clean", ["./gradlew clean", "./gradlew build clean"], ["./gradlew cleanTest"]),
        ("make deploy", ["make -j 4 build deploy"], ["make -C deploy all"]),
        ("export AWS_*", ["export AWS_PROFILE=a"], ["export A=AWS_X"]),
        ("ssh prod*", ["ssh -i key prod-1 ls"], ["ssh dev ls prod"]),
        ("aws s3 rm --recursive", ["aws --profile p s3 rm a --recursive"], ["aws s3 rm a"]),
        (
            "terraform apply|destroy -auto-approve",
            ["terraform -chdir=a apply --auto-approve", "terraform destroy -auto-approve=true"],
            ["terraform apply", "terraform plan -auto-approve"],
        ),
        (
            "kubectl delete -n prod*",
            ["kubectl --namespace=prod-eu delete pod a", "kubectl delete pod a -nprod"],
            ["kubectl delete -n dev pod prod", "kubectl get -n prod pods"],
        ),
        (
            "dbt run --target prod",
            ["dbt run --target=prod", "dbt --target prod run"],
            ["dbt run --target dev", "dbt run --target dev --select prod"],
        ),
        (
            COMMIT,
            ["git commit -am wip", "git commit --message=wip", HEREDOC.format("wip")],
            [
                *("git commit -m'fix: a' -m body", "git commit --amend", HEREDOC.format("fix")),
                'git commit -m "$(cat file)"',
            ],
        ),
        (
            {"run": "pip install", "must_match": "=="},
            ["pip install a==1 b"],
            ["pip install a==1", "pip install -r requirements.txt"],
        ),
        (
            PSQL,
            ["psql -c 'TRUNCATE a'", "psql <<E\ntruncate a;\nE", "echo 'truncate a' | psql"],
            ["psql -d truncate -c 'select 1'"],
        ),
        (
            {"run": "helm upgrade", "without": ["--dry-run"]},
            ["helm upgrade a b; echo --dry-run"],
            ["helm upgrade --dry-run=server a b", "helm upgrade --help"],
        ),
        (
            {"run": "rails", "without": ["RAILS_ENV=test"]},
            ["RAILS_ENV=production bundle exec rails c"],
            ["RAILS_ENV=test bundle exec rails c", "export RAILS_ENV=test; bin/rails c"],
        ),
        (
            {"run": "pytest", "unless_via": ["uv run"]},
            ["pytest", "python -m pytest", "uv run ruff && pytest"],
            ["uv run pytest", "uv run python -m pytest"],
        ),
        (
            {"run": "curl", "piped_to": "sh|bash"},
            ["curl a | sudo bash -s", "bash <(curl a)", 'sh -c "$(curl a)"'],
            ["curl a | jq .", "curl a; bash b", 'bash b "$(curl a)"'],
        ),
        (
            {"run": "npm", "cwd": "web"},
            ["cd web/src && npm test", "cd web; (cd ..); npm test"],
            ["npm test", "(cd web); npm test", "pushd web; popd; npm test"],
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_flags_values_and_circumstances_decide(entry, denied, passed):
    definition = {"commands": [entry]}
    assert [command for command in denied + passed if denies(definition, command)] == denied


def test_a_hit_quotes_the_offending_command_alone():
    (hit,) = hits(FORCE_PUSH, Command("make build && sudo git push -f"))
    assert hit.excerpt == "sudo git push -f"


def test_allow_excuses_one_command_of_a_chain_and_not_the_others():
    definition = {"commands": "rm -r", "allow": "node_modules"}
    assert not denies(definition, "rm -r node_modules")
    assert denies(definition, "rm -r node_modules && rm -r src")


def test_endless_nesting_is_unchecked():
    assert "nests" in verdict(FORCE_PUSH, Command("eval " * 50 + "git push -f")).unchecked[1]


@pytest.mark.parametrize(
    "command", ["a;" * 5001, "for a in x{a,b,c,d}{a,b,c,d,e}; do " + "a|" * 300 + "a; done"]
)
def test_a_line_with_too_many_programs_is_unchecked(command):
    assert "5,000 programs" in verdict(FORCE_PUSH, Command(f"{command}\ngit push -f")).unchecked[1]


def test_a_variable_cannot_grow_without_bound():
    assert denies(FORCE_PUSH, "a=aa;" + "a=$a$a;" * 60 + "git push -f")


def test_a_long_chain_is_checked():
    assert denies(FORCE_PUSH, "true && " * 2000 + "git push -f")


PROTECT = {"protect": ["src/generated/**", ".env*"], "exclude": [".env.example"]}


@pytest.mark.parametrize(
    "command",
    [
        "echo a > src/generated/x",
        "make && echo a | sudo tee -a .env",
        "cd src && echo a >> generated/x",
        "cd src/a && cd ../generated && touch x",
        "cat > .env <<EOF\na\nEOF",
        "cat <<EOF > .env\na\nEOF",
        "{ echo a; } &> .env",
        "> .env",
        "sed -i.bak s/a/b/ .env",
        "sed -i '' -e s/a/b/ .env",
        "perl -pi -e s/a/b/ .env",
        "cp .env.example .env",
        "cp a.ts src/generated/",
        "cp a.ts src/generated",
        "mv src/generated/x y",
        "git mv src lib",
        "git -C src rm generated/x",
        "git checkout main -- .env",
        "rm -rf src",
        "rm -r src/*",
        "rm -rf .",
        "rm .e*",
        "rm src/{a,generated}/x",
        "rm -r src/generated/$NAME",
        'D=src/generated; rm "$D/x"',
        "for f in a .env; do rm $f; done",
        "find src/generated -name '*.ts' -delete",
        "dd if=a of=.env",
        "curl -so src/generated/x example.com",
        "bash -c 'cd src; rm generated/x'",
        "env -C src rm generated/x",
        "git checkout HEAD~1 .env",
        'rm "$(pwd)/.env"',
    ],
)
def test_a_command_that_changes_a_protected_file_is_denied(command):
    assert denies(PROTECT, command)


@pytest.mark.parametrize(
    "command",
    [
        "cat .env src/generated/x > out 2>&1",
        "sed s/a/b/ .env",
        "sed -i s/a/.env/ x",
        "cp .env /tmp/.env",
        "cp src/generated/x y",
        "echo a > .env.example",
        "echo 'rm .env'",
        "git rm --cached .env",
        "rm -rf src/other build *.pyc",
        "rm *",
        "cd /tmp && rm -r src",
        "cd $ELSEWHERE && rm -r src",
        "(cd src); touch generated/x",
        "rm ../.env",
        "find . -name '*.pyc' -delete",
        "mkdir -p src",
        "scp a host:app/.env",
    ],
)
def test_reading_a_protected_file_or_changing_another_passes(command):
    assert not denies(PROTECT, command)


def test_the_verdict_is_the_same_from_a_subfolder_and_with_absolute_paths():
    assert denies(PROTECT, "rm ../generated/x", cwd="src/a")
    assert denies(PROTECT, "touch x", cwd="src/generated")
    assert not denies(PROTECT, "touch src/generated/x", cwd="docs")
    assert denies(PROTECT, "rm /srv/app/src/generated/x", root="/srv/app")
    assert denies(PROTECT, "cd /srv && rm app/.env", root="/srv/app")
    assert not denies(PROTECT, "rm /srv/app2/.env", root="/srv/app")
    assert denies(PROTECT, r'rm "C:\Some One\app\.env"', root=r"c:\Some One\app")


def test_existing_files_can_be_protected_while_new_ones_are_welcome(tmp_path):
    (tmp_path / "1.sql").touch()
    definition = {"protect": "*.sql", "against": ["edit", "delete"]}
    assert denies(definition, "echo a > 1.sql", root=str(tmp_path))
    assert not denies(definition, "echo a > 2.sql", root=str(tmp_path))


@pytest.mark.parametrize("command", ["touch a.csv", "cp ~/b a.csv", "mv b a.csv", "cp /x/a.csv ."])
def test_touching_copying_and_moving_create_a_file_that_is_not_there(command, tmp_path):
    definition = {"protect": "*.csv", "against": "create"}
    assert denies(definition, command)
    assert denies(definition, command, root=str(tmp_path))
    (tmp_path / "a.csv").touch()
    assert not denies(definition, command, root=str(tmp_path))


def test_without_a_checkout_appending_is_an_edit():
    assert denies({"protect": "*.sql", "against": "edit"}, "echo a >> 1.sql")


def test_reading_can_be_forbidden():
    definition = {"protect": ".env", "against": "read"}
    commands = [
        "cat .env",
        "grep KEY .env",
        "x < .env",
        ". .env",
        "grep .env a",
        "echo .env",
        "ls .env",
    ]
    assert [command for command in commands if denies(definition, command)] == commands[:4]


def test_a_command_may_not_create_a_banned_name():
    definition = {"name_must_not_match": r"_v2\."}
    assert denies(definition, "cp a.py a_v2.py")
    assert not denies(definition, "mv a_v2.py a.py")


@pytest.mark.parametrize(
    "command",
    [
        "git push -f",
        r"Set-Location .\app; & 'C:\Program Files\Git\bin\git.exe' push -f",
        "if ($LASTEXITCODE -eq 0) { git push --force }",
        "$out = git push `\n  --force 2>&1",
        "Invoke-Expression 'git push -f'",
        "Start-Process git -ArgumentList 'push', '-f' -Wait",
        "$env:A = 'it''s'; git fetch && git push -f",
    ],
)
def test_a_command_is_found_in_powershell(command):
    assert denies(FORCE_PUSH, command, shell="powershell")


@pytest.mark.parametrize(
    "command",
    [
        'Write-Host "it\'s `"git push -f`""',
        "<# git push -f #> git push # -f",
        "git commit -m @'\ngit push -f\n'@",
    ],
)
def test_a_mention_in_powershell_passes(command):
    assert not denies(FORCE_PUSH, command, shell="powershell")


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    scripts = {
        "ship": "git push --force",
        "release": "npm run build && npm run ship",
        "prepublish:docs": "git push -f",
        "publish:docs": "true",
        "push": "git push",
        "all": "run-s build sh*",
        "build": "rm -rf dist && tsc",
        "test": "jest",
        "loop": "npm run loop",
    }
    root = tmp_path_factory.mktemp("packages")
    api = {"name": "@shop/api", "scripts": {"up": "git push -f"}}
    manifests = {"package.json": {"scripts": scripts}, "apps/api/package.json": api}
    commit(root, {path: json.dumps(each) for path, each in manifests.items()} | {"src/a": ""})
    return root


@pytest.mark.parametrize(
    "command",
    [
        *("npm run ship", "pnpm ship", "yarn release", "bun run all", "npm run publish:docs"),
        *("npm run push -- -f", "cd src && npm run ship", "cd apps/api; npm run up"),
        *("pnpm --filter api up:x; pnpm -F api run up", "npm --prefix apps/api run up"),
        "yarn workspace @shop/api run up",
    ],
)
def test_a_command_is_found_in_package_scripts(packages, command):
    assert denies(FORCE_PUSH, command, root=packages)


def test_a_rule_on_how_to_call_a_tool_does_not_bind_package_scripts(packages):
    guard = {"commands": ["jest", "rm -rf", "npm run", {"run": "tsc", "without": "--noEmit"}]}
    for command in "pnpm test", "pnpm release", "pnpm loop", "pnpm push":
        assert not denies(guard, command, root=packages)


def test_a_hit_in_a_script_quotes_what_was_typed_and_what_it_runs():
    manifest = {"path": "package.json", "content": '{"scripts": {"ship": "git push -f"}}'}
    (hit,) = hits(FORCE_PUSH, sample("command", {"files": [manifest]}, command="npm run ship"))
    assert (hit.excerpt, hit.detail) == ("npm run ship", "its script runs git push -f")
