"""What the person typed in this checkout's past Claude Code and Codex conversations."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from genes.client.storage.connection import folders_in_repository, load_connection
from genes.client.storage.files import modified_at
from genes.language.origin import persons_words

# Claude Code cuts a longer folder name short and adds a hash.
_LONGEST_FOLDER_NAME = 200


@dataclass
class Transcript:
    path: Path
    messages: list[str] = field(default_factory=list)
    damaged_lines: int = 0


def claude_folders() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"


def claude_name(root: str) -> str:
    """What Claude Code calls its folder for a checkout."""
    return re.sub(r"[^A-Za-z0-9]", "-", root)[:_LONGEST_FOLDER_NAME]


def transcript_paths(roots: Sequence[str]) -> list[Path]:
    """Files that may hold conversations in these folders, newest first."""
    codex = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    claude, names = claude_folders(), map(claude_name, roots)
    found = {path for name in names for path in claude.glob(f"{name}*/*.jsonl")}
    found.update(codex.glob("*sessions/**/rollout-*.jsonl"))
    return sorted(found, key=lambda path: (modified_at(str(path)), path), reverse=True)


def read_transcript(path: Path, roots: Sequence[str]) -> Transcript:
    """A folder's name is ambiguous (`my_app`, `my-app`), so each message's own folder decides."""
    transcript = Transcript(path)
    codex_is_ours = False
    for record in _records(transcript):
        match record:
            case {"type": "session_meta", "payload": {"cwd": str(cwd), **session}}:
                # A subagent's source is an object, and its prompts are another agent's words.
                codex_is_ours = _is_inside(cwd, roots) and not isinstance(
                    session.get("source"), dict
                )
                if not codex_is_ours:
                    break
            case {"type": "event_msg", "payload": payload} if codex_is_ours:
                transcript.messages.append(_codex_words(payload))
            case {"type": "user", "cwd": str(cwd), "message": {"content": content}}:
                host_made = any(map(record.get, ("isMeta", "isSidechain", "isCompactSummary")))
                if not host_made and _is_inside(cwd, roots):
                    transcript.messages.append(_text_of(content))
    transcript.messages = [words for text in transcript.messages if (words := persons_words(text))]
    return transcript


def _records(transcript: Transcript) -> Iterator[Any]:
    with transcript.path.open("rb") as lines:
        for line in lines:
            # Most of a transcript is the agent's output, which need not be parsed.
            if re.search(rb'"type": ?"(?:user|user_message|UserMessage|session_meta)"', line):
                try:
                    yield json.loads(line)
                except (ValueError, RecursionError):
                    transcript.damaged_lines += 1


def _is_inside(folder: str, roots: Sequence[str]) -> bool:
    if not any(Path(folder).is_relative_to(root) for root in roots):
        return False
    # A repository inside this one is other work, and so is a folder that is connected by itself.
    above = folders_in_repository(folder)
    return next((each for each in above if each in roots or load_connection(each)), "") in roots


def _codex_words(payload: Any) -> str:
    match payload:
        case {"type": "user_message", "message": str(text)}:
            return text
        case {"type": "item_completed", "item": {"type": "UserMessage", "content": content}}:
            return _text_of(content)
    return ""


def _text_of(content: Any) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    blocks = (block for block in content if isinstance(block, dict) and block.get("type") == "text")
    return "\n".join(str(block.get("text", "")) for block in blocks)
