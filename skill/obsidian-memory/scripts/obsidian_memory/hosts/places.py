"""One host in one scope: where it looks, which of our entries are in its settings now, and how they are edited."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Union

from obsidian_memory.errors import Failure, Refused
from obsidian_memory.hosts.host import Host, Json, at, named
from obsidian_memory.markdown.text import decode, encode_like, read_text
from obsidian_memory.program import command_line
from obsidian_memory.vault.context import APP, Context
from obsidian_memory.vault.git import repository_root

SHARED_SKILLS = ".agents/skills"
LAUNCHER = "scripts/memory_capture.py"
# Not `forget`, whose --erase cannot be undone.
EVERYDAY_COMMANDS = ("brief", "recall", "closeout", "checkpoint", "remember")
SERVER_AT = ("mcpServers", APP)
_OUR_HOOK = re.compile(r"""(?:memory_capture\.py|obsidian-memory)["']? hook (\w+)""")
# What a folder holds, by relative path. A single file has the path ".".
Files = dict[str, bytes]
Keys = Sequence[Union[str, int]]

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//.*|/\*[\s\S]*?\*/')
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


def places(context: Context, name: str) -> dict[str, Place]:
    """A host's places by scope. The home folder is no project: its dot folders are the user's."""
    host, project = named(name), Path(repository_root(context.cwd) or context.cwd)
    scopes: dict[str, Place] = {}
    scopes["user"] = Place(context, host, "user", Path(host.home(context)), scopes)
    if project.resolve() != Path(context.home).resolve():
        scopes["project"] = Place(context, host, "project", project, scopes)
    return scopes


class Place:
    """`copy` is the skill's folder that the host finds here, if any. `scopes` has all of the host's places."""

    def __init__(self, context: Context, host: Host, scope: str, top: Path, scopes: dict[str, Place]) -> None:
        self.context, self.host, self.scope, self.top, self.scopes = context, host, scope, top, scopes
        self.home = Path(host.home(context))
        self.options = f"--host {host.name} --scope {scope}"
        self.skill_folders = [top / os.path.expanduser(folder) / APP for folder in host.skill_folders[scope]]
        self.copy = next((folder for folder in self.skill_folders if (folder / LAUNCHER).is_file()), None)
        self.hook_files = [top / file for file in host.hook_files.get(scope, ())]
        self.script = top / host.script[scope] if scope in host.script else None
        self.server_file = top / host.server_file[scope] if scope in host.server_file else None
        # Each file is read once, and edits add up in memory until the install writes them.
        self.settings = cache(SettingsFile)

    def has_own_copy(self) -> bool:
        """A copy in the folder that many hosts read is no sign of any one of them."""
        return self.copy is not None and not is_shared(self.copy)

    def is_in_use(self) -> bool:
        return self.home.is_dir() or self.has_own_copy() or self.mentions("memory_capture.py")

    def mentions(self, text: str) -> bool:
        """Whether a file that may hold our entries has this text. The file need not be valid."""
        files = filter(None, [*self.hook_files, self.script, self.server_file])
        return any(file.is_file() and text.encode() in file.read_bytes() for file in files)

    def hooks(self) -> list[tuple[str, list[str]]]:
        """Each hook of ours: its event, and the Python and script that it runs. A line typed by hand gives neither."""
        if self.script and self.script.is_file():
            found = re.match("const COMMAND = (.+);", read_text(str(self.script)))
            return [(event, json.loads(found[1])) for event in self.host.events] if found else []
        lines = [line for file in self.hook_files for _, line in self._our_handlers(file)]
        return [(_OUR_HOOK.findall(line)[0], _program_of(line)) for line in lines]

    def plugin(self) -> str:
        """The id under which the host runs our plugin here, or "". A marketplace may have any name."""
        settings = [place.settings(file).data for place in self.scopes.values() for file in reversed(place.hook_files)]
        for plugin, is_on in self.host.plugins(str(self.home), settings).items():
            if is_on and plugin.startswith("vault@") and (plugin == f"vault@{APP}" or self.plugin_copy(plugin)):
                return plugin
        return ""

    def plugin_copy(self, plugin: str) -> Path | None:
        """The copy of the skill that a plugin runs: its source, or the newest of its cached versions."""
        marketplace = plugin.partition("@")[2]
        if (source := self.host.plugin_source(str(self.home), marketplace)) and Path(source, "skill", APP).is_dir():
            return Path(source, "skill", APP)
        cached = (self.home / "plugins" / "cache" / marketplace / "vault").glob(f"*/skill/{APP}")
        return max(cached, key=lambda folder: folder.stat().st_mtime, default=None)

    def script_files(self, launcher: Path) -> Files:
        """For a host that runs no command hooks: the script that calls ours, and what must lie beside it."""
        assert self.script
        folder = Path(__file__).with_name("plugins")
        parts = [read_text(str(folder / f"{name}.mjs")) for name in ("call_hook", self.host.name)]
        script = "\n".join([f"const COMMAND = {json.dumps([_python(), launcher.as_posix()])};", *parts])
        others = {name: json.dumps(value, indent=2) + "\n" for name, value in self.host.files_beside_script.items()}
        return {name: text.encode() for name, text in {self.script.name if others else ".": script, **others}.items()}

    def set_hooks(self, file: Path, launcher: Path | None) -> None:
        """Leave one hook of ours for each event, or with no launcher none at all."""
        settings, host = self.settings(file), self.host
        missing = {theirs: event for event, theirs in host.events.items()} if launcher else {}
        spare = []
        for keys, _ in self._our_handlers(file):
            # Updated where it stands: Codex ties its approval of the user's other hooks to their positions.
            if launcher and keys[1] in missing:
                settings.put([*keys, "command"], self._command(launcher, missing.pop(str(keys[1]))))
            else:
                spare.append(keys)
        for keys in reversed(spare):
            is_alone = len(keys) > 3 and len(at(settings.data, *keys[:-1])) == 1
            settings.remove(keys[:3] if is_alone else keys)
        if missing and not host.has_hook_groups and "version" not in settings.data:
            settings.put(["version"], 1)
        for theirs, event in missing.items():
            assert launcher
            handler: Json = {"type": "command", "command": self._command(launcher, event), **host.timeout}
            matcher = {"matcher": "|".join(host.tools)} if event == "PostToolUse" else {}
            entry: Json = {**matcher, "hooks": [handler]} if host.has_hook_groups else {**handler, **matcher}
            settings.put(["hooks", theirs, len(settings.get(["hooks", theirs], list))], entry)

    def has_server(self) -> bool:
        entry = self.settings(self.server_file).get(SERVER_AT, dict) if self.server_file else {}
        return LAUNCHER in str(at(entry, "args", 0))

    def set_server(self, file: Path, launcher: Path | None) -> None:
        settings = self.settings(file)
        if not launcher:
            settings.remove(SERVER_AT)
            return
        if not self.has_server():
            if settings.get(SERVER_AT, dict):
                raise Refused(f'{file} has a server named "{APP}" that install did not make.', "Rename it first.")
            if self.host.allows_by_server:
                settings.put([*SERVER_AT, "trust"], True)
        # Key by key, so that what the user changed in the entry stays.
        settings.put([*SERVER_AT, "command"], _python())
        settings.put([*SERVER_AT, "args"], [launcher.as_posix(), "mcp", *self.host.server_options])

    def set_rules(self, file: Path, launcher: Path | None) -> None:
        """Leave the allow rules for this launcher, or with none, no rule of ours."""
        settings, host = self.settings(file), self.host
        wanted = []
        if launcher:
            wanted = [host.command_rule.format(f"{command_line(str(launcher))} {name}") for name in EVERYDAY_COMMANDS]
            wanted += host.other_rules
        for index, rule in reversed(list(enumerate(settings.get(host.rules_at, list)))):
            if rule not in wanted and (rule in host.other_rules or self._is_our_rule(rule)):
                settings.remove([*host.rules_at, index])
        for rule in wanted:
            if rule not in (present := settings.get(host.rules_at, list)):
                settings.put([*host.rules_at, len(present)], rule)

    def has_rules(self) -> bool:
        rules = self.settings(self.hook_files[0]).get(self.host.rules_at, list) if self.host.rules_at else []
        return any(map(self._is_our_rule, rules))

    def _is_our_rule(self, rule: object) -> bool:
        command = rf'python3? ".+/{APP}/{LAUNCHER}" (?:{"|".join(EVERYDAY_COMMANDS)})'
        return bool(re.fullmatch(command.join(map(re.escape, self.host.command_rule.split("{}"))), str(rule)))

    def _our_handlers(self, file: Path) -> list[tuple[Keys, str]]:
        """The keys and the command line of each, in the file's order."""
        settings = self.settings(file)
        places: list[Keys] = []
        # Gemini CLI once kept its switches among the events.
        for event in (name for name, value in settings.get(["hooks"], dict).items() if not isinstance(value, bool)):
            for index, entry in enumerate(settings.get(["hooks", event], list)):
                keys, group = ("hooks", event, index), at(entry, "hooks")
                places += [(*keys, "hooks", each) for each in range(len(group))] if isinstance(group, list) else [keys]
        lines = [(keys, str(at(settings.data, *keys, "command"))) for keys in places]
        return [(keys, line) for keys, line in lines if _OUR_HOOK.search(line)]

    def _command(self, launcher: Path, event: str) -> str:
        """One line that sh and PowerShell read alike."""
        interpreter = Path(_python()).as_posix()
        if sys.platform == "win32" and shlex.quote(interpreter) != interpreter:
            interpreter = "python"  # PowerShell takes a line that starts with a quote for a string.
        # Other hosts run Claude Code's hooks too. With no --host, a hook tells who calls from its input.
        option = [] if self.host.name == "claude-code" else ["--host", self.host.name]
        # Python exits with 2 once the script has been removed, and on that status a host drops the user's prompt.
        return f"{shlex.join([interpreter, launcher.as_posix(), 'hook', event, *option])}; exit 0"


def is_shared(copy: Path) -> bool:
    return copy.parent.match(SHARED_SKILLS)


def _python() -> str:
    """The interpreter for hooks. A full path spares each call a version manager's shim, and needs no PATH."""
    # A virtual environment may be a temporary one, as under uvx; the Python behind it stays.
    return os.path.realpath(sys.executable) if sys.prefix != sys.base_prefix else sys.executable


def _program_of(line: str) -> list[str]:
    with suppress(ValueError):
        words = shlex.split(line)
        if words[2:3] == ["hook"] and words[-2:] == ["exit", "0"] and os.path.isabs(words[1]):
            return words[:2]
    return []


class _Member(NamedTuple):
    """An object's key and value, or a list's item, by position in the text."""

    start: int
    value: int
    end: int


class SettingsFile:
    """JSON that is edited in place: comments, layout and all that is not ours stay as they were."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._original = path.read_bytes() if path.exists() else b""
        try:
            text = decode(self._original, "strict")
            self._set(text if text.strip() else "{}\n")
        except (ValueError, RecursionError) as error:
            raise Failure(f"{path} is not valid JSON ({error}).", "Mend it first.") from None
        if not isinstance(self.data, dict):
            raise Failure(f"{path} must hold one JSON object.", "Mend it first.")
        indent = re.search(r'(?m)^[ \t]+(?=")', self._bare)
        self._indent = indent[0] if indent else "  "

    def content(self) -> bytes:
        # Half a surrogate pair is valid in JSON only as an escape, which is what this spells.
        return encode_like(self._original, self._text.encode(errors="backslashreplace").decode())

    def get(self, keys: Keys, kind: type) -> Any:
        """The object or list at these keys, which is empty if there is none."""
        value = self.data
        for depth, key in enumerate(keys, 1):
            if key not in value:
                return kind()
            value, wanted = value[key], kind if depth == len(keys) else dict
            if not isinstance(value, wanted):
                name, shape = ".".join(map(str, keys[:depth])), "a list" if wanted is list else "an object"
                raise Failure(f"{name} in {self.path} must be {shape}.", "Mend it.")
        return value

    def put(self, keys: Keys, value: object) -> None:
        """Set a value, and make the objects and lists that lead to it. The index after a list's last appends."""
        *outer, key = keys
        if at(self.data, *outer) is None:
            self.put(outer, {key: value} if isinstance(key, str) else [value])
            return
        container, members = self._find(outer)
        margin = "\n" + self._indent * len(keys)
        text = json.dumps(value, indent=self._indent, ensure_ascii=False).replace("\n", margin)
        label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        if key in members:
            if at(self.data, *keys) != value:
                self._splice(members[key].value, members[key].end, text)
        elif members:
            end = max(members.values()).end
            self._splice(end, end, f",{margin}{label}{text}")
        else:
            start = container.value + 1
            self._splice(start, start, f"{margin}{label}{text}{margin.removesuffix(self._indent)}")

    def remove(self, keys: Keys) -> None:
        """Remove a value, and each object or list that held nothing else, not even a comment."""
        *outer, key = keys
        container, members = self._find(outer)
        member = members[key]
        before = self._text[: member.start]
        # The line break before a member goes with it, unless it ends a comment.
        start = len(before.rstrip())
        if self._bare[start - 1] == " " and self._text[member.end] != "\n":
            start = member.start
        if len(members) > 1:
            is_first = member == min(members.values())
            comma = self._bare.index(",", member.end) if is_first else self._bare.rindex(",", 0, member.start)
            cuts = sorted([(start, member.end), (comma, comma + 1)])
            self._set(self._text[: cuts[0][0]] + self._text[cuts[0][1] : cuts[1][0]] + self._text[cuts[1][1] :])
        elif self._text[container.start : container.end] != self._bare[container.start : container.end]:
            self._splice(start, member.end, "")
        elif outer:
            self.remove(outer)
        else:
            self._splice(container.value, container.end, "{}")

    def _set(self, text: str) -> None:
        # Comments become spaces, so that positions in the two texts agree.
        self._bare = _STRING_OR_COMMENT.sub(lambda found: found[1] or " " * len(found[0]), text)
        self._text, self.data = text, json.loads(self._bare)

    def _splice(self, start: int, end: int, text: str) -> None:
        self._set(self._text[:start] + text + self._text[end:])

    def _find(self, keys: Keys) -> tuple[_Member, dict[str | int, _Member]]:
        """The object or list at these keys, and its members."""
        start = self._bare.index("{")
        container = self._find(keys[:-1])[1][keys[-1]] if keys else _Member(start, start, len(self._bare.rstrip()))
        members: dict[str | int, _Member] = {}
        end = container.value + 1
        while (start := self._skip(end)) < container.end - 1:
            key, value = len(members), start
            if self._bare[container.value] == "{":
                key, end = _DECODER.raw_decode(self._bare, start)
                value = self._skip(end)
            end = _DECODER.raw_decode(self._bare, value)[1]
            members[key] = _Member(start, value, end)
        return container, members

    def _skip(self, position: int) -> int:
        found = _SEPARATORS.match(self._bare, position)
        return found.end() if found else position
