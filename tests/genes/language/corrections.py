"""Reads corrections.txt."""

from pathlib import Path

CORRECTIONS = Path(__file__).with_suffix(".txt")


def action_of(line):
    text = line.replace("\\n", "\n").replace("\\t", "\t")
    if text.startswith("$ "):
        return {"type": "command", "command": text[2:]}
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
