"""Gemini CLI."""

from __future__ import annotations

import os

from genes.client.hosts.base import Host, Kind, Step, as_mapping, as_text, specific_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.client.hosts.base import Payload

SUBAGENT = "subagent"


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    programs = ("gemini",)
    hooks_file = mcp_file = ".gemini/settings.json"
    events = {
        "BeforeAgent": "",
        "BeforeModel": "",
        "BeforeTool": "run_shell_command|invoke_agent|complete_task",
        "AfterTool": "write_file|replace|activate_skill|run_shell_command|read_file",
        "AfterAgent": "",
        "SessionEnd": "",
    }
    first_use = "Trust this folder when `gemini` asks; it runs no hook in an untrusted one."
    context_bytes = 20_000
    names_subagents = False
    accumulates_replies = True

    def subagent(self, payload: Payload) -> str:
        return SUBAGENT if payload.get("tool_name") == "complete_task" else ""

    def folders(self, payload: Payload) -> list[str]:
        return [*super().folders(payload), os.environ.get("GEMINI_PROJECT_DIR", "")]

    def read(self, payload: Payload) -> Step | None:
        tool_input = as_mapping(payload.get("tool_input"))
        match payload.get("hook_event_name"), payload.get("tool_name"):
            case "BeforeTool", "run_shell_command":
                folder = tool_input.get("dir_path")
                return Step(Kind.COMMAND, tool_input.get("command"), folder=folder)
            case "BeforeTool", "invoke_agent":
                return Step(Kind.SUBAGENT, subagent=SUBAGENT)
            case "BeforeTool", "complete_task":
                result = tool_input.get("result")
                return Step(Kind.END, as_mapping(result).get("response", result))
            case "AfterTool", "write_file" | "replace":
                return _written(as_mapping(payload.get("tool_response")))
            case "AfterTool", "activate_skill":
                return Step(Kind.SKILL, tool_input.get("name"))
            case "AfterTool", _:
                return Step(Kind.OTHER_TOOL)
            case "BeforeAgent", _:
                return Step(Kind.PROMPT, payload.get("prompt"), id=payload.get("timestamp"))
            case "BeforeModel", _:
                return _compressed(as_mapping(payload.get("llm_request")).get("messages"))
            case "AfterAgent", _:
                repeated = payload.get("stop_hook_active")
                return Step(Kind.END, payload.get("prompt_response"), repeated=repeated)
            case "SessionEnd", _:
                return Step(Kind.CLOSED)
        return None

    def answer(self, payload: Payload, step: Step, text: str) -> dict[str, Any]:
        if step.kind == Kind.SUBAGENT:
            # The new arguments replace the old ones, so all of them go back.
            arguments = as_mapping(payload.get("tool_input"))
            prompt = f"{as_text(arguments.get('prompt'))}\n\n{text}"
            return specific_output(payload, tool_input={**arguments, "prompt": prompt})
        if step.kind in (Kind.COMMAND, Kind.END):
            tool = payload["hook_event_name"] == "BeforeTool"
            return {"decision": "deny" if tool else "block", "reason": text}
        return specific_output(payload, additionalContext=text)

    def hook_entry(self, command: str, matcher: str, seconds: int) -> dict[str, Any]:
        entry = super().hook_entry(command, matcher, seconds * 1000)
        entry["hooks"][0]["name"] = "genetree"
        return entry


def _written(response: Payload) -> Step | None:
    result = as_mapping(response.get("returnDisplay"))
    if response.get("error") or not isinstance(result.get("newContent"), str):
        return None
    before = None if result.get("isNewFile") else as_text(result.get("originalContent"))
    path = as_text(result.get("filePath"))
    return Step(Kind.WRITTEN, paths=[path], before=before, content=result["newContent"])


def _compressed(messages: object) -> Step | None:
    """No hook follows a compression, but the next request opens with the summary."""
    for message in messages[:2] if isinstance(messages, list) else ():
        content = as_text(as_mapping(message).get("content"))
        if "<state_snapshot>" in content:
            return Step(Kind.FORGOT, id=content)
    return None


HOST = Gemini()
