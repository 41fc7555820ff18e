"""Cursor, from its documentation alone. No hook can add to a prompt there, so it gets the MCP server too."""

import json
import os
import re

from obsidian_memory.hosts.host import Host, Json, at, text_of
from obsidian_memory.vault.context import Context


class Cursor(Host):
    events = {"SessionStart": "sessionStart", "PostToolUse": "postToolUse", "PostToolUseFailure": "postToolUseFailure"}
    tools = {"Read": "Read", "Write": "Write", "Shell": "Bash"}
    skill_folders = {**Host.skill_folders, "project": [".agents/skills", ".cursor/skills"]}
    hook_files = {"user": ["hooks.json"], "project": [".cursor/hooks.json"]}
    has_hook_groups = False
    server_file = {"user": "mcp.json", "project": ".cursor/mcp.json"}
    server_options = ("--project", "${workspaceFolder}")

    def home(self, context: Context) -> str:
        return context.path("~/.cursor")

    def translate(self, event: str, fields: Json) -> tuple[str, Json]:
        # A user's hooks start in ~/.cursor, and only some tool events name a folder.
        folder = str(fields.get("cwd") or at(fields, "workspace_roots", 0) or os.curdir)
        session = fields.get("conversation_id") or fields.get("session_id")
        fields = {**fields, "cwd": re.sub("^/(?=[A-Za-z]:/)", "", folder), "session_id": session}
        if event == "SessionStart":
            return event, fields
        path = at(fields, "tool_input", "file_path") or at(fields, "tool_input", "path")
        if event == "PostToolUseFailure":
            return self.tool_event(fields, path, str(fields.get("error_message") or ""), True)
        try:
            result = json.loads(str(fields.get("tool_output")))
        except ValueError:
            result = {"output": fields.get("tool_output")}
        output = "\n".join(str(at(result, key) or "") for key in ("output", "stdout", "stderr")).strip()
        return self.tool_event(fields, path, output, bool(at(result, "exitCode")))

    def reply(self, event: str, output: Json) -> Json:
        return {"additional_context": text_of(output)}
