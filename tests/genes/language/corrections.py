"""Reads corrections.txt."""

from pathlib import Path

CORRECTIONS = Path(__file__).with_suffix(".txt")


def context_of(key, value):
    if key == "history":
        ran = [{"ran": value, "passed": True}] if value else []
        return {"context": {"history": [{"edited": "a.py"}, *ran]}}
    return {"context": {key: value if key == "branch" else [value]}} if key else {}


def action_of(line):
    text = line.replace("\\n", "\n").replace("\\t", "\t")
    if text.startswith("$ "):
        command, _, context = text[2:].partition(" @ ")
        return {"type": "command", "command": command} | context_of(*context.partition(" ")[::2])
    if text.startswith("< "):
        return {"type": "read", "path": text[2:]}
    if text.startswith("~ "):
        return {"type": "reply", "text": text[2:]}
    path, _, content = text.partition(": ")
    return {"type": "write", "path": path, "content": content + "\n"}


def read_corrections(path=CORRECTIONS):
    """(message, violating actions, compliant actions) for each entry."""
    entries = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("> "):
            entries.append((line[2:], [], []))
        elif line.startswith(("! ", "= ")):
            entries[-1][1 if line[0] == "!" else 2].append(action_of(line[2:]))
    return entries
