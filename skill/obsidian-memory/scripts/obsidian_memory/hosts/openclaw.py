"""OpenClaw. It runs no command hooks: plugins/openclaw.mjs calls ours, and decides who may hear them."""

import os
import re

from obsidian_memory.hosts.host import Host
from obsidian_memory.vault.context import APP, Context, read_optional


class OpenClaw(Host):
    events = dict.fromkeys(("SessionStart", "UserPromptSubmit"), "before_prompt_build")
    skill_folders = {**Host.skill_folders, "project": ["skills", ".agents/skills"]}
    script = {"user": f"extensions/{APP}/index.mjs"}
    files_beside_script = {
        "openclaw.plugin.json": {
            "id": APP,
            "name": APP,
            "description": "Gives the owner's own conversations the vault's brief, and notes that match a message.",
            "activation": {"onStartup": True},
            "configSchema": {"type": "object", "additionalProperties": False},
        }
    }

    def home(self, context: Context) -> str:
        from obsidian_memory.review.transcripts.locate import openclaw_home

        return openclaw_home(context)

    def approval(self, home: str, is_wanted: bool = True) -> str:
        # OPENCLAW_PROFILE alone does not lead OpenClaw's command line to a profile's settings.
        profile = re.search(r"\.openclaw-([\w-]+)$", home)
        program = f"openclaw --profile {profile[1]}" if profile else "openclaw"
        change = f"set plugins.entries.{APP}.hooks.allowConversationAccess true"
        return f"{program} config {change if is_wanted else f'unset plugins.entries.{APP}'}"

    def is_approved(self, home: str, source: str) -> bool:
        # The file is JSON5, which the standard library cannot parse.
        settings = read_optional(os.path.join(home, "openclaw.json"))
        return bool(re.search(rf"{APP}\W[^}}]*allowConversationAccess\W+true", settings))
