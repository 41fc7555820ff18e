"""Codex. Its hooks send Claude Code's fields, but a failed command is a PostToolUse like any other."""

import os
import re

from obsidian_memory.hosts.host import Host, Json, same_names, text_of
from obsidian_memory.vault.context import Context, read_optional


class Codex(Host):
    events = same_names("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse", "Stop")
    tools = same_names("Bash", "apply_patch")
    skill_folders = {**Host.skill_folders, "project": [".agents/skills", ".codex/skills"]}
    hook_files = {"user": ["hooks.json"], "project": [".codex/hooks.json"]}
    update_plugin = "codex plugin marketplace upgrade && codex plugin add {plugin}"
    remove_plugin = "codex plugin remove {plugin}"

    def home(self, context: Context) -> str:
        from obsidian_memory.review.transcripts.locate import codex_home

        return codex_home(context)

    def plugins(self, home: str, settings: list[Json]) -> dict[str, bool]:
        tables = re.findall(r'(?m)^\[plugins\."([^"]+)"\]([^\[]*)', _config(home))
        return {name: not re.search(r"(?m)^\s*enabled\s*=\s*false", body) for name, body in tables}

    def approval(self, home: str, is_wanted: bool = True) -> str:
        return "start Codex and approve the hooks with /hooks" if is_wanted else ""

    def is_approved(self, home: str, source: str) -> bool:
        keys = re.findall(r"hooks\.state\..*", re.sub(r"\\+", "/", _config(home)))
        # A key names its event in snake case.
        approved = "".join(key for key in keys if source in key).replace("_", "")
        return all(f":{event.lower()}:" in approved for event in self.events)

    def reply(self, event: str, output: Json) -> Json:
        return {"decision": "block", "reason": text_of(output)} if event == "Stop" else output


def _config(home: str) -> str:
    """As text, because the standard library reads TOML only from Python 3.11."""
    return read_optional(os.path.join(home, "config.toml"))
