"""Claude Code."""

from __future__ import annotations

import os

from genes.client.hosts import tools
from genes.client.hosts.base import (
    Host,
    Kind,
    Step,
    as_list,
    as_mapping,
    as_text,
    load_host,
    specific_output,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from genes.client.hosts.base import Payload, Response, ToolCall

SHELLS = "Bash|PowerShell|Monitor"
WRITERS = "Write|Edit|MultiEdit|NotebookEdit"
TIMERS = ("CronCreate", "ScheduleWakeup")
MOST_TIMERS = 200


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    programs: tuple[str, ...] = ("claude",)
    hooks_file = ".claude/settings.local.json"
    mcp_file = ".mcp.json"
    events: Mapping[str, str] = {
        "SessionStart": "compact",
        "UserPromptSubmit": "",
        "PreToolUse": f"{SHELLS}|{WRITERS}|{'|'.join(TIMERS)}|Read|Grep|WebFetch|mcp__.*",
        "PostToolUse": f"{SHELLS}|{WRITERS}|Skill|WebFetch|mcp__.*",
        "PostToolUseFailure": SHELLS,
        "SubagentStart": "",
        "SubagentStop": "",
        "Stop": "",
        "SessionEnd": "",
    }
    readers: tools.Readers = {
        **dict.fromkeys(("Bash", "Monitor"), tools.command),
        **dict.fromkeys(("Write", "Edit"), tools.reported_write),
        **dict.fromkeys(("MultiEdit", "NotebookEdit"), tools.write),
        "PowerShell": tools.powershell,
        "Read": tools.read,
        "Grep": tools.grep,
        "WebFetch": tools.fetch,
        "Skill": tools.skill,
    }
    instruction_files: tuple[str, ...] = ("CLAUDE.md",)
    takes_context_before_tool = True
    # The other way to continue a turn is shown to the person as a hook's error.
    continues_by_context = True

    def actual(self, payload: Payload) -> Host:
        if self.name != "claude" or payload.keys().isdisjoint(("cursor_version", "timestamp")):
            return self
        return load_host("cursor" if "cursor_version" in payload else "copilot")

    def folders(self, payload: Payload) -> list[str]:
        return [*super().folders(payload), os.environ.get("CLAUDE_PROJECT_DIR", "")]

    def can_ask(self) -> bool:
        return True

    def read(self, payload: Payload) -> Step | None:
        match payload.get("hook_event_name"):
            case "PreToolUse" if payload.get("tool_name") in TIMERS:
                timer = tools.arguments_of(payload)
                return Step(Kind.SCHEDULING, timer.get("prompt"), background=timer.get("durable"))
            case "PreToolUse":
                return tools.tool_call(payload, self.readers, done=False)
            case "PostToolUse" | "PostToolUseFailure":
                return self._finished(payload)
            case "UserPromptSubmit":
                prompt_id = payload.get("prompt_id") or payload.get("turn_id")
                transcript = payload.get("transcript_path") if self.name == "claude" else ""
                return Step(Kind.PROMPT, payload.get("prompt"), id=prompt_id, transcript=transcript)
            case "SessionStart" if payload.get("source") == "compact":
                return Step(Kind.COMPACTED)
            case "SubagentStart":
                return Step(Kind.SUBAGENT, subagent=self.subagent(payload))
            # Compaction looks like the end of a subagent that has no type.
            case "Stop" | "SubagentStop" if payload.get("agent_type") != "":
                return _end(payload)
            case "SessionEnd":
                return Step(Kind.CLOSED)
        return None

    def _finished(self, payload: Payload) -> ToolCall:
        call = tools.tool_call(payload, self.readers, done=True)
        arguments, result = tools.arguments_of(payload), as_mapping(payload.get("tool_response"))
        if payload["hook_event_name"] == "PostToolUseFailure" or result.get("interrupted"):
            call.passed = False
        elif "stdout" in result and not (
            arguments.get("run_in_background") or result.get("backgroundTaskId")
        ):
            call.passed = True
        if call.reports_content:
            call.contents = _contents(arguments, result)
        return call

    def answer(self, payload: Payload, step: Step, response: Response) -> dict[str, Any]:
        if response.decision:
            decision, reason = response.decision, response.text
            return specific_output(
                payload, permissionDecision=decision, permissionDecisionReason=reason
            )
        # Context does not reach a subagent that is stopping.
        by_context = self.continues_by_context and payload["hook_event_name"] == "Stop"
        if step.kind == Kind.END and not by_context:
            return {"decision": "block", "reason": response.text}
        return specific_output(payload, additionalContext=response.text)


def _end(payload: Payload) -> Step:
    crons = map(as_mapping, as_list(payload.get("session_crons"))[:MOST_TIMERS])
    return Step(
        Kind.END,
        payload.get("last_assistant_message"),
        repeated=payload.get("stop_hook_active"),
        background=payload.get("background_tasks"),
        scheduled=[as_text(cron.get("prompt")) for cron in crons],
    )


def _contents(arguments: Payload, result: Payload) -> tuple[str | None, str | None] | None:
    before = result.get("originalFile")
    if not isinstance(before, str):
        if result.get("type") != "create":
            return None
        before = None
    content = result.get("content")
    return before, content if isinstance(content, str) else tools.edited(before or "", arguments)


HOST = Claude()
