"""What a host's module must say, and the way to that module.

The hooks speak Claude Code's JSON. Each host has one module that says where its files are, and translates to and from
that JSON. Hooks import this on every call, so it imports next to nothing.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from obsidian_memory.errors import Failure
from obsidian_memory.vault.context import Context, read_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]
NAMES = ("claude-code", "codex", "gemini-cli", "qwen-code", "copilot", "opencode", "cursor", "openclaw")
HOST_TIMEOUT_SECONDS = 10


class Host:
    """Paths are by scope: the user's start in `home`, and a project's at its top.

    We write to the first path of a list, and the host reads the others too.
    """

    # Each event that we answer in this host, and the host's name for it.
    events: Mapping[str, str] = {}
    # Each tool that reads, edits or runs something, and Claude Code's name for it.
    tools: Mapping[str, str] = {}
    skill_folders: Mapping[str, Sequence[str]] = {"user": ["skills", "~/.agents/skills"], "project": [".agents/skills"]}
    hook_files: Mapping[str, Sequence[str]] = {}
    # Claude Code keeps an event's handlers in groups. Other hosts have a plain list, in a file with a version.
    has_hook_groups = True
    timeout: Mapping[str, int] = {"timeout": HOST_TIMEOUT_SECONDS}
    # A host that runs no command hooks gets a script from plugins/, which calls them.
    script: Mapping[str, str] = {}
    files_beside_script: Mapping[str, Json] = {}
    # Where the hooks or the shell fall short, the MCP server is registered too.
    server_file: Mapping[str, str] = {}
    server_options: Sequence[str] = ()
    # Whether the server comes only with --allow, marked as trusted, because no rule can cover our commands.
    allows_by_server = False
    # The keys of the allow list in the first hook file, a command's rule, and the rules that are not for a command.
    rules_at: Sequence[str] = ()
    command_rule = ""
    other_rules: Sequence[str] = ()
    # For hosts that take our plugin from a marketplace.
    update_plugin = ""
    remove_plugin = ""

    def __init__(self, name: str) -> None:
        self.name = name

    def home(self, context: Context) -> str:
        raise NotImplementedError

    def plugins(self, home: str, settings: list[Json]) -> dict[str, bool]:
        """The marketplace plugins, and whether each is on. Later settings win."""
        return {}

    def plugin_source(self, home: str, marketplace: str) -> str:
        """The folder from which the host runs a plugin in place, if it does not run its cached copy."""
        return ""

    def approval(self, home: str, is_wanted: bool = True) -> str:
        """What the user must do before the host runs our hooks, or after they are gone."""
        return ""

    def is_approved(self, home: str, source: str) -> bool:
        """Whether the user has let our hooks run. `source` is the plugin or the file that registers them."""
        return True

    def translate(self, event: str, fields: Json) -> tuple[str, Json]:
        """The event and its fields as Claude Code would send them. The event "" needs no answer."""
        return event, fields

    def reply(self, event: str, output: Json) -> Json:
        """Our output for Claude Code, in the form that this host reads."""
        return output

    def tool_event(self, fields: Json, path: object, output: str, has_failed: bool) -> tuple[str, Json]:
        """A finished tool call. Most hosts have one event for it, whether or not the command failed."""
        call = {
            **fields,
            "tool_name": self.tools.get(str(fields.get("tool_name"))),
            "tool_input": {"file_path": path, "command": at(fields, "tool_input", "command")},
        }
        if has_failed:
            return "PostToolUseFailure", {**call, "error": output}
        return "PostToolUse" if call["tool_name"] else "", {**call, "tool_response": output}


def named(name: str) -> Host:
    if name not in NAMES:
        raise Failure(f'there is no host named "{name}".', f"Take one of: {', '.join(NAMES)}.")
    module = f"obsidian_memory.hosts.{name.replace('-', '_')}"
    __import__(module)
    return next(host(name) for host in Host.__subclasses__() if host.__module__ == module)


def incoming(name: str | None, event: str, fields: Json) -> tuple[Host, str, Json]:
    """The calling host, and its event and fields in Claude Code's terms. `name` is the value of `--host`."""
    caller = name or _recognise(fields)
    if not caller:
        return Host("claude-code"), event, fields
    host = named(caller)
    # A host that cannot pass an answer on must not get one, or its notes would count as given.
    if event not in host.events:
        return host, "", fields
    event, fields = host.translate(event, fields)
    return host, "" if not name and _has_own_hooks(host, str(fields.get("cwd"))) else event, fields


def _recognise(fields: Json) -> str:
    """Other hosts also run the hooks that were registered for Claude Code, and those carry no `--host`."""
    if "workspace_roots" in fields:
        return "cursor"
    if "turn_id" in fields and "model" in fields:
        return "codex"
    # VS Code sends a timestamp too, but always names a transcript, and reads Claude Code's output.
    if "timestamp" in fields and ("transcript_path" not in fields or "stop_reason" in fields):
        return "copilot"
    return ""


def _has_own_hooks(host: Host, cwd: str) -> bool:
    """Whether the host also runs hooks that were installed for it, so that it would hear everything twice."""
    if host.update_plugin:
        return False  # `install` never leaves hooks beside the plugin's.
    from obsidian_memory.vault.git import repository_root

    tops = {"user": host.home(Context(cwd, os.environ)), "project": repository_root(cwd) or cwd}
    files = (os.path.join(tops[scope], files[0]) for scope, files in host.hook_files.items())
    return any(f" --host {host.name}" in str(read_object(file)) for file in files)


def at(value: Any, *keys: str | int) -> Any:
    """What lies at these keys in a JSON value, or None."""
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def same_names(*names: str) -> dict[str, str]:
    return {name: name for name in names}


def text_of(output: Json) -> str:
    return str(at(output, "hookSpecificOutput", "additionalContext") or output.get("reason", ""))
