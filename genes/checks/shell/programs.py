"""What is known about common programs' command lines. Unknown programs work by convention."""


def _names(row: str) -> frozenset[str]:
    return frozenset(row.split())


def _table(rows: dict[str, str]) -> dict[str, frozenset[str]]:
    return {name: _names(row) for names, row in rows.items() for name in names.split("|")}


# Flags that take a value, by program or by program and subcommand.
VALUE_FLAGS = _table(
    {
        "aws": "--profile --region --output --endpoint-url --query",
        "bash|sh|zsh|dash|ksh": "-o -O --rcfile",
        "cargo": "-C -Z -p --package --manifest-path -F --features --target --path --git --branch "
        "--rename --registry",
        "conda|mamba|micromamba": "-n --name -p --prefix -c --channel",
        "cp|mv|ln": "-t --target-directory -S --suffix",
        "curl": "-o --output -X --request -H --header -d --data -u --user -A -F -T -b -e -m -w -c "
        "-C -D -E -K -P -Q -r -t -U -x -y -Y -z --referer --proxy --data-raw --data-binary "
        "--data-urlencode --json",
        "docker|podman": "-H --host --context --config",
        "docker build": "-t --tag -f --file --build-arg --target --platform",
        "docker compose|docker-compose": "-f --file -p --project-name --profile --env-file",
        "docker run|docker exec|podman run": "-e --env -v --volume -p --publish -w --workdir -u "
        "--user --name --network --entrypoint --env-file --platform --mount -m --memory",
        "dotenv|dotenvx|env-cmd": "-e -f -v --env-file --file",
        "env": "-u --unset -C --chdir -S --split-string",
        "fd": "-e --extension -E --exclude -t --type -d --max-depth",
        "gh": "-R --repo -t --title -b --body -B --base",
        "git": "-C -c --git-dir --work-tree --namespace",
        "git branch": "-u --set-upstream-to --contains --merged --no-merged --sort --format",
        "git checkout": "-b -B --orphan",
        "git clean": "-e --exclude",
        "git commit": "-m --message -F --file --author --date --fixup --squash --trailer -t "
        "-C --reuse-message -c --reedit-message --cleanup",
        "git grep": "-e -f -A -B -C",
        "git log|git show": "--grep --author --since --until -S -G -n",
        "git merge|git stash|git tag": "-m --message -F --file",
        "git push": "-o --push-option --repo",
        "git rebase": "-x --exec --onto",
        "git restore": "-s --source",
        "git switch": "-c --create -C --force-create --orphan",
        "grep|egrep|fgrep": "-e --regexp -f --file -m -A -B -C --include --exclude --exclude-dir",
        "rg|ag": "-e --regexp -f --file -m -A -B -C -g --glob --iglob -t --type -T --type-not -r "
        "--replace --max-count --max-depth --context",
        "head|tail": "-n -c",
        "helm": "-n --namespace --kube-context -f --values --set --version",
        "install": "-m -o -g -t",
        "kubectl|oc": "-n --namespace --context --kubeconfig --cluster -l --selector -o --output "
        "-c --container --filename",
        "make": "-C -f --directory --file",
        "mkdir": "-m --mode",
        "mysql": "-e --execute -h --host -u --user -P -D",
        "nice|ionice": "-n -c --adjustment",
        "npm|npx|bunx": "--prefix -w --workspace --registry -p --package --tag --omit "
        "--include --loglevel --location --cache --install-strategy --before",
        "node|bun": "-e --eval -p --print -r --require --env-file --cwd --filter --backend",
        "parallel": "-j --jobs -I -n -N -a",
        "patch": "-p -i --input -d",
        "perl|ruby": "-e -E -I -M",
        "pip": "-r --requirement -c --constraint -e -i --index-url --extra-index-url -t --target "
        "-f --find-links --only-binary --no-binary --upgrade-strategy --trusted-host --group "
        "--cache-dir --progress-bar --root-user-action --python-version --platform --prefix",
        "pipx": "--spec --python",
        "pnpm": "-C --dir -F --filter --reporter --loglevel --store-dir",
        "poetry|pdm": "-C --directory -G --group -E --extras --source --python --platform",
        "psql": "-c --command -d --dbname -h --host -U --username -p --port -f --file",
        "pytest": "-k -m -p -c -o -n",
        "python": "-m -c -W -X",
        "rsync": "-e --exclude --include",
        "sed": "-e --expression -f --file",
        "tar": "-f --file -C --directory --exclude -T",
        "sort": "-o --output -k -t",
        "ssh|scp|sftp": "-i -F -o -J",
        "stdbuf": "-i -o -e",
        "sudo|doas": "-u --user -g --group -C -D -h -p -R -T -U",
        "time": "-f -o",
        "timeout": "-s --signal -k --kill-after",
        "touch": "-d -r -t",
        "truncate": "-s --size -r",
        "uv|uvx": "--with --from --python -p --project --directory --group --extra --package "
        "--env-file --index --with-editable --with-requirements --index-url --optional -r "
        "--requirements -c --constraints --only-binary --no-binary --index-strategy "
        "--extra-index-url --prerelease --resolution --link-mode --cache-dir --target",
        "watch": "-n --interval",
        "wget": "-O --output-document -P -o",
        "xargs": "-I -n -P -L -d -a -E -s",
        "yarn": "--cwd --mode --mutex --cache-folder",
    }
)
# Flags whose value is optional, so that it is written with no space.
ATTACHED_FLAGS = _table({"git commit": "-u -S"})
# Flags whose value may be a file's name, and whose program does not show that file.
UNSHOWN_FLAGS = (
    *("--env-file", "--exclude", "--ignore", "--format", "--search", "--output", "-out"),
    *("-keyout", "--cacert", "--cert", "--key"),
)
# Flags that take no value, so that the word after one is the subcommand.
SWITCHES = frozenset({"--verbose", "--quiet", "--silent", "--debug", "--global", "--bare", "-q"})

# Spellings that mean the same; the first is the one that is compared.
SYNONYMS = {
    "chmod|chown|chgrp": "-R/--recursive",
    "cp": "-r/-R/--recursive -f/--force",
    "curl": "-k/--insecure -X/--request -o/--output -H/--header -f/--fail -d/--data",
    "docker build": "-t/--tag -f/--file",
    "docker compose|docker-compose": "-v/--volumes -d/--detach -f/--file",
    "docker run": "-d/--detach -v/--volume -p/--publish -e/--env -u/--user",
    "docker system|docker image|docker volume|docker rm": "-a/--all -f/--force",
    "git add": "-A/--all -f/--force -u/--update -p/--patch",
    "git branch": "-d/--delete -m/--move -f/--force",
    "git checkout|git clean|git rm": "-f/--force -n/--dry-run",
    "git commit": "-n/--no-verify -m/--message -a/--all -s/--signoff -S/--gpg-sign "
    "-F/--file -i/--include",
    "git restore": "-S/--staged -W/--worktree -s/--source",
    "git stash": "-u/--include-untracked -a/--all",
    "git push": "-f/--force -u/--set-upstream -d/--delete -n/--dry-run",
    "git rebase": "-i/--interactive",
    "git switch": "-c/--create -C/--force-create -f/--force/--discard-changes -d/--detach",
    "helm": "-n/--namespace -f/--values",
    "kubectl|oc": "-n/--namespace -A/--all-namespaces -l/--selector namespace/namespaces/ns",
    "mysql": "-e/--execute -h/--host -u/--user",
    "npm": "install/i/add uninstall/remove/rm/un run/run-script test/t -g/--global -f/--force "
    "-D/--save-dev -E/--save-exact",
    "pip": "-U/--upgrade -r/--requirement",
    "pnpm|bun": "install/i remove/rm -g/--global -D/--save-dev",
    "psql": "-c/--command -d/--dbname -h/--host -U/--username",
    "rm": "-r/-R/--recursive -f/--force",
    "sed": "-i/--in-place",
}
_SPELLINGS = {
    name: {spelling: group.split("/") for group in groups for spelling in group.split("/")}
    for name, groups in _table(SYNONYMS).items()
}

# Programs whose `-name` is one flag, not four.
SINGLE_DASH_PROGRAMS = frozenset(
    {"terraform", "tofu", "terragrunt", "packer", "find", "go", "java", "javac", "gcc", "clang"}
    | {"xcodebuild", "xcrun", "ffmpeg", "openssl", "swiftc", "vault", "pwsh", "powershell"}
)
# Programs that take several tasks in place of one subcommand.
TASK_RUNNERS = frozenset({"make", "gradle", "gradlew", "mvn", "mvnw", "rake", "sbt", "just", "ant"})
# Subcommands that have subcommands of their own; * for all.
COMMAND_GROUPS = _table(
    {
        "aws|az|gcloud|gh|glab|supabase": "*",
        "docker|podman": "compose container image network system volume",
        "git": "remote stash submodule worktree",
        "kubectl|oc": "config rollout",
        "prisma": "db migrate",
        "terraform|tofu": "state workspace",
        "uv": "pip python tool",
    }
)
SHELLS = frozenset({"bash", "sh", "zsh", "dash", "ksh", "fish"})

# Programs that run the rest of their command line, and how many arguments come before it.
WRAPPERS = dict.fromkeys(
    [
        *("sudo", "doas", "env", "command", "builtin", "exec", "nohup", "nice", "ionice", "time"),
        *("xargs", "stdbuf", "watch", "setsid", "caffeinate", "busybox", "xcrun", "cross-env"),
        *("npx", "pnpx", "bunx", "uvx", "corepack", "fvm", "npm exec", "pnpm exec", "pnpm dlx"),
        *("yarn exec", "yarn dlx", "bun x", "bundle exec", "uv run", "uv tool run", "poetry run"),
        *("pipenv run", "pipx run", "pdm run", "hatch run", "rye run", "pixi run", "conda run"),
        *("mamba run", "micromamba run", "asdf exec", "rbenv exec", "pyenv exec", "volta run"),
        *("composer exec", "railway run", "env-cmd", "strace", "unbuffer", "chronic", "rtk"),
        *("xvfb-run", "coverage run", "dotenv", "dotenv run", "dotenvx run", "op run", "fnm exec"),
        *("doppler run", "infisical run", "devbox run", "saml2aws exec", "bws run", "parallel"),
    ],
    0,
) | dict.fromkeys(
    [
        *("timeout", "flock", "chroot", "taskset", "direnv exec", "nvm exec", "rustup run"),
        *("aws-vault exec", "chamber exec", "mise exec", "mise x"),
    ],
    1,
)
# Wrappers whose own arguments end at `--`, where there is one.
DASHED_WRAPPERS = frozenset(
    {"dotenv", "dotenvx", "op", "doppler", "infisical", "devbox", "saml2aws", "bws", "aws-vault"}
    | {"chamber", "mise", "fnm", "env-cmd"}
)
# The flags with which a wrapper starts its command in another folder.
FOLDER_FLAGS = _table(
    {"env": "-C --chdir", "uv": "--directory", "pnpm": "-C --dir", "yarn|bun": "--cwd"}
)
# The flags whose value is shell code.
SCRIPT_FLAGS = _table(
    {
        "su|flock|npx|mise": "-c --command --call",
        "env": "-S --split-string",
        "git rebase": "-x --exec",
        "nix-shell|doppler|infisical": "--run --command",
    }
)
PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
SCRIPT_RUNNERS = PACKAGE_MANAGERS | {"run-s", "run-p", "npm-run-all", "turbo"}
# After pnpm, yarn or bun, any other word is a script or an installed program.
PACKAGE_COMMANDS = _names(
    "add audit bin cache ci config create dedupe deploy dlx env exec fetch global help i import "
    "info init install link list login logout ls npm outdated pack patch pm prune publish rebuild "
    "remove rm run run-script set setup store un uninstall unlink up update upgrade version view "
    "why workspace workspaces x"
)
# These print their version for `-v`, where most programs take it for "verbose".
SHORT_VERSION = frozenset({"node", "npx", "docker", "ruby", "php", "terraform", *PACKAGE_MANAGERS})
# These print their help for `-h`, where others take it for "host" or "human-readable".
SHORT_HELP = frozenset(
    {"git", "gh", "kubectl", "helm", "terraform", "cargo", "pip", "uv", "pytest", *PACKAGE_MANAGERS}
)

DELETERS = ("rm", "rmdir", "unlink", "shred", "trash", "rimraf", "git rm")
WRITERS = ("tee", "touch", "truncate", "mkdir", "sponge", "vi", "vim", "nvim", "nano", "ed", "ex")
COPIERS = ("cp", "install", "ln", "rsync", "scp")
SEARCHERS = ("grep", "egrep", "fgrep", "rg", "ag", "git grep")
INTERPRETERS = ("python", "py", "node", "bun", "deno", "ruby", "perl", "php")
FORMATTERS = ("clang-format", "prettier", "gofmt", "eslint")
# What these print is the agent's own text. What any other program prints, it generated.
TEXT_TOOLS = ("", "echo", "printf", "cat", "sed", "awk", "jq", "yq", "head", "tail", "grep", "sort")
IN_PLACE_FLAGS = {
    "sed": ("-i",),
    "gsed": ("-i", "--in-place"),
    "perl": ("-i",),
    "yq": ("-i", "--inplace"),
    "clang-format": ("-i",),
    "prettier": ("-w", "--write"),
    "gofmt": ("-w",),
    "eslint": ("--fix",),
    "ruby": ("-i",),
    "awk": ("-i",),
    "gawk": ("-i",),
}
OUTPUT_FLAGS = {
    "curl": ("-o",),
    "wget": ("-O", "--output-document"),
    "sort": ("-o", "--output"),
    "unzip": ("-d",),
}
FILE_CHANGERS = (
    *(*DELETERS, *WRITERS, *COPIERS, *IN_PLACE_FLAGS, *OUTPUT_FLAGS),
    *("mv", "dd", "sd", "chmod", "chown", "chgrp"),
)

_VERSIONED = ("python", "pip", "pypy")


def typed_name(word: str) -> str:
    """`/usr/bin/pip3`, `pip3.exe` and `pip3@latest` are all `pip3`."""
    name = word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe").removesuffix(".cmd")
    return name.partition("@")[0] or name


def program_name(word: str) -> str:
    """Also takes `pip3.11` for `pip`."""
    unversioned = typed_name(word).rstrip("0123456789.")
    return unversioned if unversioned in _VERSIONED else typed_name(word)


def value_flags(program: str, subcommand: str = "") -> frozenset[str]:
    """git's own flags count only before its subcommand."""
    own = VALUE_FLAGS.get(f"{program} {subcommand}", frozenset())
    return own if program == "git" and subcommand else own.union(VALUE_FLAGS.get(program, ()))


def spellings(program: str, subcommand: str, word: str) -> list[str]:
    for name in f"{program} {subcommand}", program:
        if word in _SPELLINGS.get(name, ()):
            return _SPELLINGS[name][word]
    return [word]
