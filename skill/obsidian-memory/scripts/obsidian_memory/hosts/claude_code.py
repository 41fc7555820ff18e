"""Claude Code. The hooks speak its JSON, so there is nothing to translate."""

import os

from obsidian_memory.hosts.host import Host, Json, at, same_names
from obsidian_memory.review.transcripts.locate import claude_home
from obsidian_memory.vault.context import Context, read_object


class ClaudeCode(Host):
    events = same_names(
        "SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop"
    )
    tools = same_names("Read", "Edit", "MultiEdit", "Write", "NotebookEdit", "Bash", "PowerShell", "apply_patch")
    skill_folders = {"user": ["skills"], "project": [".claude/skills"]}
    # Our hooks name paths on this machine, so a project's go in the settings that are not committed.
    hook_files = {"user": ["settings.json"], "project": [".claude/settings.local.json", ".claude/settings.json"]}
    rules_at = ("permissions", "allow")
    command_rule = "Bash({} *)"
    other_rules = ("Skill(obsidian-memory)", "Skill(vault:obsidian-memory)", "Edit(*.memory-request)")
    update_plugin = "claude plugin marketplace update {marketplace} && claude plugin update {plugin}"
    remove_plugin = "claude plugin uninstall {plugin}"

    def home(self, context: Context) -> str:
        return claude_home(context)

    def plugins(self, home: str, settings: list[Json]) -> dict[str, bool]:
        lists = (each.get("enabledPlugins") for each in settings)
        return {name: is_on for listed in lists if isinstance(listed, dict) for name, is_on in listed.items()}

    def plugin_source(self, home: str, marketplace: str) -> str:
        source = at(read_object(os.path.join(home, "plugins", "known_marketplaces.json")), marketplace, "source")
        return str(at(source, "path")) if at(source, "source") == "directory" else ""
