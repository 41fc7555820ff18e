"""Qwen Code, a fork of Gemini CLI. It has an event for a failed tool, and reads Claude Code's output."""

from obsidian_memory.hosts.gemini_cli import shell_output
from obsidian_memory.hosts.host import Host, Json, at, same_names
from obsidian_memory.vault.context import Context


class QwenCode(Host):
    events = same_names("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure")
    tools = {"read_file": "Read", "edit": "Edit", "write_file": "Write", "run_shell_command": "Bash"}
    skill_folders = {**Host.skill_folders, "project": [".qwen/skills"]}
    hook_files = {"user": ["settings.json"], "project": [".qwen/settings.json"]}
    server_file = {"user": "settings.json", "project": ".qwen/settings.json"}
    allows_by_server = True

    def home(self, context: Context) -> str:
        return context.path(context.env.get("QWEN_HOME") or "~/.qwen")

    def translate(self, event: str, fields: Json) -> tuple[str, Json]:
        if event in ("PostToolUse", "PostToolUseFailure"):
            text = shell_output(str(fields.get("error") or at(fields, "tool_response", "llmContent")))
            return self.tool_event(fields, at(fields, "tool_input", "file_path"), text, event == "PostToolUseFailure")
        # The prompt event also fires after each round of tools, with no prompt.
        prompt = fields.get("submitted_prompt") or fields.get("prompt")
        return event if prompt or event == "SessionStart" else "", {**fields, "prompt": prompt}
