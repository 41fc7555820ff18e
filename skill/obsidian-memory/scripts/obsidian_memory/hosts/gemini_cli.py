"""Gemini CLI. One event follows every tool, and a command's exit code is a line of its text."""

import os
import re

from obsidian_memory.hosts.host import HOST_TIMEOUT_SECONDS, Host, Json, at, text_of
from obsidian_memory.vault.context import Context

_AFTER_OUTPUT = (
    r"(?m)^(?:(?:Exit Code|Signal|Process Group PGID|Background PIDs): .*|Error: \(none\)|</untrusted_context>)$"
)


class GeminiCli(Host):
    events = {"SessionStart": "SessionStart", "UserPromptSubmit": "BeforeAgent", "PostToolUse": "AfterTool"}
    tools = {"read_file": "Read", "replace": "Edit", "write_file": "Write", "run_shell_command": "Bash"}
    skill_folders = {**Host.skill_folders, "project": [".agents/skills", ".gemini/skills"]}
    hook_files = {"user": ["settings.json"], "project": [".gemini/settings.json"]}
    server_file = {"user": "settings.json", "project": ".gemini/settings.json"}
    allows_by_server = True
    timeout = {"timeout": HOST_TIMEOUT_SECONDS * 1000}

    def home(self, context: Context) -> str:
        return context.path(os.path.join(context.env.get("GEMINI_CLI_HOME") or "~", ".gemini"))

    def translate(self, event: str, fields: Json) -> tuple[str, Json]:
        if event == "PostToolUse":
            text = str(at(fields, "tool_response", "llmContent"))
            is_command = fields.get("tool_name") == "run_shell_command"
            has_failed = at(fields, "tool_response", "error") or (
                is_command and re.search("(?m)^Exit Code: [1-9]", text)
            )
            return self.tool_event(fields, at(fields, "tool_input", "file_path"), shell_output(text), bool(has_failed))
        # In a headless run the prompt starts with what our start hook said.
        return event, {**fields, "prompt": str(fields.get("prompt") or "").rpartition("</hook_context>")[2].strip()}

    def reply(self, event: str, output: Json) -> Json:
        name = self.events.get(event, self.events["PostToolUse"])
        # The host's closing tag would otherwise end our last line, which may be a command.
        text = text_of(output) + "\n"
        return {**output, "hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


def shell_output(text: str) -> str:
    """What a command printed, without the labelled lines that the host puts around it."""
    return re.sub(_AFTER_OUTPUT, "", re.split("(?m)^Output: ", text, maxsplit=1)[-1]).strip()
