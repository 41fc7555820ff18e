"""GitHub Copilot CLI. Under Claude Code's event names it sends most of Claude Code's fields, but reads flat output."""

import re

from obsidian_memory.hosts.host import HOST_TIMEOUT_SECONDS, Host, Json, at, same_names, text_of
from obsidian_memory.vault.context import Context


class Copilot(Host):
    events = same_names("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure")
    tools = same_names("Read", "Edit", "Write", "Bash")
    skill_folders = {**Host.skill_folders, "project": [".agents/skills", ".github/skills"]}
    hook_files = {"user": ["hooks/obsidian-memory.json"], "project": [".github/hooks/obsidian-memory.json"]}
    # Even with all tools allowed, it asks before a command that names a path outside the project, as ours do.
    server_file = {"user": "mcp-config.json", "project": ".github/mcp.json"}
    has_hook_groups = False
    timeout = {"timeoutSec": HOST_TIMEOUT_SECONDS}

    def home(self, context: Context) -> str:
        return context.path(context.env.get("COPILOT_HOME") or "~/.copilot")

    def translate(self, event: str, fields: Json) -> tuple[str, Json]:
        if event != "PostToolUse":
            return event, {**fields, "source": "startup"} if fields.get("source") == "new" else fields
        text = str(at(fields, "tool_result", "text_result_for_llm"))
        # A command that fails counts as a success, and its exit code ends the text.
        ending = re.search(r"<[^<>]* exit code (-?\d+)>\s*\Z", text) if fields.get("tool_name") == "Bash" else None
        output = text[: ending.start()] if ending else text
        return self.tool_event(fields, at(fields, "tool_input", "path"), output, bool(ending and int(ending[1])))

    def reply(self, event: str, output: Json) -> Json:
        return {"additionalContext": text_of(output)}
