"""Times `genetree check --all` against the ast-grep CLI and Semgrep.

    python -m tests.benchmarks.check_all --ast-grep PATH --semgrep PATH [--typescript FOLDER]

Each tool looks for the same 20 banned calls in a copy of the installed Django's Python source, or
for 20 others in a copy of a folder's TypeScript.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import django

BANNED = {
    "python": [
        *("print", "eval", "exec", "input", "breakpoint", "compile", "__import__", "os.system"),
        *("os.popen", "subprocess.call", "subprocess.Popen", "pickle.loads", "pickle.load"),
        *("yaml.load", "time.sleep", "datetime.utcnow", "hashlib.md5", "tempfile.mktemp"),
        *("random.random", "sys.exit"),
    ],
    "typescript": [
        *("console.log", "console.debug", "console.trace", "eval", "alert", "confirm", "prompt"),
        *("document.write", "process.exit", "Math.random", "setInterval", "execSync", "escape"),
        *("unescape", "fs.rmdirSync", "Object.setPrototypeOf", "localStorage.setItem", "isNaN"),
        *("window.open", "crypto.createCipher"),
    ],
}


def make_checkout(folder, source, glob):
    for file in source.rglob(glob):
        copy = folder / "src" / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    subprocess.run(["git", "add", "."], cwd=folder, check=True)


def genetree(rules, language):
    genes = [
        {"id": n, "sentence": f"No {name}", "definition": {"languages": language, "calls": name}}
        for n, name in enumerate(BANNED[language], 1)
    ]
    rules.write_text(json.dumps({"project": "django", "generation": 1, "genes": genes}))
    program = Path(sys.executable).with_name("genetree")
    command = [program, "check", "--all", "--format", "json", "--generation", rules]
    return command, lambda found: {(hit["path"], hit["line"]) for hit in found["hits"]}


def ast_grep(rules, language, program):
    documents = [
        json.dumps({"id": f"r{n}", "language": language, "rule": {"pattern": f"{name}($$$)"}})
        for n, name in enumerate(BANNED[language])
    ]
    rules.write_text("\n---\n".join(documents))
    command = [program, "scan", "--rule", rules, "--json=compact"]
    return command, lambda found: {(m["file"], m["range"]["start"]["line"] + 1) for m in found}


def semgrep(rules, language, program):
    shared = {"languages": [language], "severity": "ERROR", "message": "banned"}
    entries = [
        shared | {"id": f"r{n}", "pattern": f"{name}(...)"}
        for n, name in enumerate(BANNED[language])
    ]
    rules.write_text(json.dumps({"rules": entries}))
    offline = ["--metrics=off", "--disable-version-check"]
    command = [program, "scan", "--config", rules, "--json", "--quiet", *offline]
    return command, lambda found: {(r["path"], r["start"]["line"]) for r in found["results"]}


def timed(command, checkout):
    """Wall seconds, processor seconds and the parsed output."""
    path = os.pathsep.join([str(Path(command[0]).parent), os.environ["PATH"]])
    environment = {"PATH": path, "HOME": str(checkout.parent)}
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    result = subprocess.run(command, cwd=checkout, env=environment, capture_output=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert result.returncode in (0, 1), result.stderr.decode()
    return wall, sum(after[:2]) - sum(before[:2]), json.loads(result.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ast-grep", type=os.path.abspath)
    parser.add_argument("--semgrep", type=os.path.abspath)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--typescript", type=Path)
    options = parser.parse_args()
    language, glob = ("typescript", "*.ts") if options.typescript else ("python", "*.py")
    source = options.typescript or Path(django.__file__).parent
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        make_checkout(checkout := folder / "checkout", source, glob)
        tools = {"genetree": genetree(folder / "guards.json", language)}
        if options.ast_grep:
            tools["ast-grep"] = ast_grep(folder / "ast-grep.yml", language, options.ast_grep)
        if options.semgrep:
            tools["semgrep"] = semgrep(folder / "semgrep.yml", language, options.semgrep)
        # The first run warms the caches. The rest take turns, so that all meet the same load.
        lines = {name: read(timed(command, checkout)[2]) for name, (command, read) in tools.items()}
        rounds = [
            {name: timed(command, checkout) for name, (command, _) in tools.items()}
            for _ in range(options.runs)
        ]
    report(options.typescript or f"Django {django.__version__}", rounds, lines)


def report(subject, rounds, lines):
    print(f"{subject}, {os.cpu_count()} cores, median of {len(rounds)} runs")
    ours = statistics.median(each["genetree"][0] for each in rounds)
    for name, found in lines.items():
        wall, processor = (statistics.median(each[name][i] for each in rounds) for i in (0, 1))
        print(
            f"{name:9} {wall:6.2f} s ({wall / ours:4.1f}x), processor {processor:6.2f} s, "
            f"{len(found)} lines, {len(found - lines['genetree'])} of them not found by genetree"
        )


if __name__ == "__main__":
    main()
