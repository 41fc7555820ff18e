"""OpenCode. It runs no command hooks: plugins/opencode.mjs calls ours."""

import os

from obsidian_memory.hosts.host import Host, Json, at
from obsidian_memory.vault.context import Context


class OpenCode(Host):
    events = {
        "SessionStart": "experimental.chat.system.transform",
        "UserPromptSubmit": "chat.message",
        "PostToolUse": "tool.execute.after",
    }
    tools = {"read": "Read", "edit": "Edit", "write": "Write", "apply_patch": "apply_patch", "bash": "Bash"}
    skill_folders = {**Host.skill_folders, "project": [".agents/skills", ".opencode/skills"]}
    script = {"user": "plugins/obsidian-memory.js", "project": ".opencode/plugins/obsidian-memory.js"}

    def home(self, context: Context) -> str:
        return context.path(os.path.join(context.env.get("XDG_CONFIG_HOME") or "~/.config", "opencode"))

    def translate(self, event: str, fields: Json) -> tuple[str, Json]:
        if event != "PostToolUse":
            return event, fields
        command = at(fields, "tool_input", "command") or at(fields, "tool_input", "patchText")
        call, path = {**fields, "tool_input": {"command": command}}, at(fields, "tool_input", "filePath")
        return self.tool_event(call, path, str(fields.get("output") or ""), bool(fields.get("exit")))
