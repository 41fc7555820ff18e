"""Puts the skill and its hooks into hosts, takes them out, and tells how a copy is brought up to date."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from obsidian_memory.errors import Failure, Refused
from obsidian_memory.hosts.host import NAMES, at
from obsidian_memory.hosts.places import EVERYDAY_COMMANDS, LAUNCHER, SHARED_SKILLS, Files, Place, is_shared, places
from obsidian_memory.program import command_line
from obsidian_memory.vault.context import APP, Context, read_object, read_optional, save_private

_PACKAGE = Path(__file__).resolve().parent.parent
_PLAIN_COPY, _SKILLS_CLI = "copy", "npx skills"
# A wheel is inside out: there the package holds the rest of the skill, in skill/.
_IS_WHEEL = (_PACKAGE / "skill").is_dir()


class Plan:
    """All is planned, and so checked, before any is done. `notes` say what is left to the user."""

    def __init__(self, context: Context, hosts: list[str], scope: str | None, uninstall: bool, allow: bool) -> None:
        """With no hosts given: those that hold the running copy, else those that this user has. Likewise the scope."""
        self.context = context
        self.steps: list[dict[str, str]] = []
        self.notes: list[str] = []
        # What each path is to hold. One that is to hold nothing is removed.
        self.changes: dict[Path, Files] = {}
        self._is_installed: dict[Path, bool] = {}
        known = {name: places(context, name) for name in NAMES}
        everywhere = [place for scopes in known.values() for place in scopes.values()]
        holders = [place for place in everywhere if _is_running(place.copy)]
        scope = scope or (holders[0].scope if holders else "user")
        for candidates in (holders, everywhere):
            hosts = hosts or [place.host.name for place in candidates if place.is_in_use()]
        if not hosts and not uninstall:
            raise Failure("found no host here.", f"Name one with --host: {', '.join(NAMES)}.")
        for name in dict.fromkeys(hosts):
            if scope not in known[name]:
                raise Failure("your home folder is not a project.", "Run this inside the project.")
            if uninstall:
                self._uninstall(known[name][scope], [place for place in everywhere if place.host.name not in hosts])
            else:
                self._install(known[name][scope], allow)

    def perform(self) -> None:
        for path, files in self.changes.items():
            if files:
                _replace(path, files)
            elif path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        for copy, is_installed in self._is_installed.items():
            _note_source(self.context, copy, is_installed)

    def _install(self, place: Place, allow: bool) -> None:
        host, plugin = place.host, place.plugin()
        copy = place.plugin_copy(plugin) if plugin else self._put_skill(place)
        launcher = copy and copy / LAUNCHER
        # Hooks that the plugin or the user's scope already runs here would run twice.
        if plugin:
            self._note(place, f"the plugin {plugin} brings the skill and the hooks")
            self._set_hooks(place, None)
        elif not place.hook_files and not place.script:
            self._note(place, "hooks come only with --scope user")
        elif place.scope == "project" and place.scopes["user"].hooks():
            self._note(place, "your user's hooks run in this project already")
            self._set_hooks(place, None)
        else:
            self._set_hooks(place, launcher)
            if place.scope == "user" and "project" in place.scopes:
                self._set_hooks(place.scopes["project"], None)
        # The agent's ways to write. What an earlier --allow gave is kept up to date.
        if place.server_file and (allow or place.has_server() or not host.allows_by_server):
            self._edit(place, "server", place.server_file, place.set_server, launcher)
        if allow and host.allows_by_server:
            tools = f"{', '.join(EVERYDAY_COMMANDS)} and forget, which cannot erase"
            self._note(place, f"allowed without asking, as MCP tools: {tools}. Every command still asks")
        elif allow and not host.rules_at:
            self._note(place, "--allow has no rules for this host; approve the commands when it asks")
        elif launcher and (allow or place.has_rules()):
            self._edit(place, "rules", place.hook_files[0], place.set_rules, launcher)
            allowed = f"{', '.join(EVERYDAY_COMMANDS)} of {launcher}, and {', '.join(host.other_rules)}"
            self._note(place, f"allowed without asking: {allowed}. Every other command still asks")
            if plugin:
                self._note(place, "the rules name this version of the plugin; run install again after an update")

    def _uninstall(self, place: Place, staying: list[Place]) -> None:
        self._set_hooks(place, None)
        if place.server_file and place.has_server():
            self._edit(place, "server", place.server_file, place.set_server, None)
        if place.has_rules():
            self._edit(place, "rules", place.hook_files[0], place.set_rules, None)
        if copy := place.copy:
            users = [other.host.name for other in staying if other.mentions(copy.as_posix())]
            if describe(place, copy).installer == _SKILLS_CLI:
                option = " -g" if place.scope == "user" else ""
                self._note(place, f"remove the skill as it came, with: npx skills remove {APP}{option}")
            elif users or (is_shared(copy) and place.scope == "user"):
                self._note(place, f"{copy} stays, because {' and '.join(users) or 'other agents'} may use it")
            else:
                self._put(place, "skill", copy, {})
                self._is_installed[copy] = False
        if plugin := place.plugin():
            self._note(place, f"remove the plugin with: {place.host.remove_plugin.format(plugin=plugin)}")
        for other in place.scopes.values():
            if other is not place and other.copy:
                self._note(place, f"another copy stays; remove it with: --uninstall {other.options}")

    def _note(self, place: Place, text: str) -> None:
        self.notes.append(f"{place.host.name}: {text}")

    def _step(self, place: Place, what: str, action: str, path: Path) -> None:
        self.steps.append({"host": place.host.name, "what": what, "action": action, "path": str(path)})

    def _put_skill(self, place: Place) -> Path:
        copy, files = place.copy, _skill_files()
        if copy and (install := describe(place, copy)).installer != _PLAIN_COPY:
            self._step(place, "skill", "kept", copy)
            if _read(copy) != files:
                self._note(place, f"that copy differs from this one; update it with: {install.update}")
            return copy
        folder = copy or place.skill_folders[0]
        if not copy and os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
            raise Refused(f"{folder} exists and is not this skill.", "Move it away first.")
        # A link that leads to the shared copy stays a link.
        self._put(place, "skill", folder.resolve() if folder.is_symlink() else folder, files)
        self._is_installed[folder] = True
        return folder

    def _put(self, place: Place, what: str, path: Path, files: Files) -> None:
        """A whole folder or file of ours."""
        if _read(path) == files:
            self._step(place, what, "unchanged", path)
        else:
            self._step(place, what, "removed" if not files else "updated" if path.exists() else "created", path)
            self.changes[path] = files

    def _edit(
        self, place: Place, what: str, file: Path, edit: Callable[[Path, Path | None], None], launcher: Path | None
    ) -> None:
        """Our entries in a file of the user's."""
        settings = place.settings(file)
        before = settings.content()
        edit(file, launcher)
        if settings.content() != before:
            had_them = what == "hooks" and place.mentions(" hook ")
            self._step(place, what, "removed" if not launcher else "updated" if had_them else "added", file)
            is_spent = file.stem == APP and set(settings.data) <= {"version"}
            self.changes[file] = {} if is_spent else {".": settings.content()}
        elif launcher:
            self._step(place, what, "unchanged", file)

    def _set_hooks(self, place: Place, launcher: Path | None) -> None:
        """Leave one hook for each event, in the place's first file; or with no launcher none at all."""
        before = len(self.changes)
        for file in place.hook_files:
            self._edit(place, "hooks", file, place.set_hooks, launcher if file == place.hook_files[0] else None)
        if place.script:
            path = place.script.parent if place.host.files_beside_script else place.script
            is_ours = re.search(r"scripts\W+memory_capture\.py", str(_read(path)))
            if launcher and path.exists() and not is_ours:
                raise Refused(f"{path} exists and is not ours.", "Move it away first.")
            if launcher or is_ours:
                self._put(place, "hooks", path, place.script_files(launcher) if launcher else {})
        if len(self.changes) == before:
            return
        if step := place.host.approval(str(place.home), is_wanted=bool(launcher)):
            lead = "it skips new hooks until you allow them" if launcher else "drop its setting with"
            self._note(place, f"{lead}: {step}")
        if launcher and place.scope == "project" and ".local." not in (place.script or place.hook_files[0]).name:
            self._note(place, "the hooks name paths on this machine, so keep them out of git")


def _read(path: Path) -> Files:
    files = {file.relative_to(path).as_posix(): file for file in ([path] if path.is_file() else path.rglob("*"))}
    return {name: file.read_bytes() for name, file in files.items() if file.is_file() and "__pycache__" not in name}


def _replace(path: Path, files: Files) -> None:
    """Build the new beside the old and swap them, so that a hook never meets half a copy."""
    # Settings are often a link into a dotfiles repository, and must stay one.
    path = path.resolve() if "." in files else path
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as staging:
        new = Path(staging, "new")
        for name, content in files.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(content)
            if content.startswith(b"#!"):
                (new / name).chmod(0o755)
        if path.is_file():
            shutil.copymode(path, new)
        elif path.exists():
            path.rename(Path(staging, "old"))
        new.replace(path)


def _skill_files() -> Files:
    """The running skill."""
    if not _IS_WHEEL:
        return _read(_PACKAGE.parent.parent)
    return {
        name.removeprefix("skill/") if name.startswith("skill/") else f"scripts/{_PACKAGE.name}/{name}": content
        for name, content in _read(_PACKAGE).items()
    }


def _is_running(copy: Path | None) -> bool:
    return copy is not None and _PACKAGE.is_relative_to(copy.resolve())


class Install(NamedTuple):
    """One way in which a host has the skill. `update` is the command line that brings it up to date."""

    host: str
    installer: str
    path: str
    version: str
    update: str


def describe_plugin(place: Place, plugin: str) -> Install:
    copy = place.plugin_copy(plugin)
    update = place.host.update_plugin.format(plugin=plugin, marketplace=plugin.partition("@")[2])
    return Install(place.host.name, "plugin", str(copy or plugin), _version_of(copy), update)


def describe(place: Place, copy: Path) -> Install:
    source = read_object(_sources_file(place.context)).get(str(copy))
    # A new version may want other hooks, so each update ends with an install.
    again = f"{command_line(str(copy / LAUNCHER))} install {place.options}"
    if not source and (fetch := _skills_cli_update(place, copy)):
        installer, update = _SKILLS_CLI, f"{fetch} && {again}"
    elif copy.is_symlink() and not is_shared(copy.resolve()):
        installer, update = "link", _pull(copy.resolve()) + again
    else:
        sources = [source] if _is_running(copy) else [source, _this_source()]
        source = next((each for each in sources if os.path.isfile(str(at(each, "program")))), None)
        installer, update = _PLAIN_COPY, _update_from(source, place.options)
    return Install(place.host.name, installer, str(copy), _version_of(copy), update)


def _version_of(copy: Path | None) -> str:
    found = copy and re.search('VERSION = "([^"]+)"', read_optional(f"{copy}/scripts/{_PACKAGE.name}/version.py"))
    return found[1] if found else "unknown"


def _skills_cli_update(place: Place, copy: Path) -> str:
    """The command with which `npx skills` fetches a copy again, if its lock file says that it looks after it."""
    state, is_users = place.context.env.get("XDG_STATE_HOME"), place.scope == "user"
    user_lock = (Path(state, "skills") if state else Path(place.context.home, ".agents")) / ".skill-lock.json"
    entry = at(read_object(str(user_lock if is_users else place.top / "skills-lock.json")), "skills", APP)
    agent = "universal" if is_shared(copy.resolve()) else place.host.name
    # For a host that looks in the shared folder first, it makes no other copy.
    if not isinstance(entry, dict) or (
        agent != "universal" and place.host.skill_folders["project"][0] == SHARED_SKILLS
    ):
        return ""
    # Its own `update` passes over a local folder. Adding again works for every source.
    source = str(entry.get("sourceUrl") or entry.get("source")) + (f"#{entry['ref']}" if entry.get("ref") else "")
    add = f"npx skills add {shlex.quote(source)} -y -a {agent}"
    return f"{add} -g" if is_users else f"cd {shlex.quote(str(place.top))} && {add}"


def _sources_file(context: Context) -> str:
    return os.path.join(context.state_dir, "installs.json")


def _note_source(context: Context, copy: Path, is_installed: bool) -> None:
    """Keep where a copy came from, for `status`. Not in the copy, which a project may commit."""
    sources = read_object(_sources_file(context))
    if is_installed and not _is_running(copy):
        sources[str(copy)] = _this_source()
    elif is_installed or not sources.pop(str(copy), None):
        return
    save_private(_sources_file(context), json.dumps(sources, indent=2) + "\n")


def _this_source() -> dict[str, str]:
    """The program that is running, and for a wheel the address that pip took it from."""
    if not _IS_WHEEL:
        return {"program": str(_PACKAGE.parent.parent / LAUNCHER)}
    notes = [read_object(str(file)) for file in _PACKAGE.parent.glob(f"{_PACKAGE.name}-*.dist-info/direct_url.json")]
    address = ("git+" if at(notes, 0, "vcs_info") else "") + (at(notes, 0, "url") or APP)
    return {"program": os.path.abspath(sys.argv[0]), "python": sys.executable, "address": address}


def _update_from(source: dict[str, str] | None, options: str) -> str:
    if not source:
        return f"scripts/install.sh {options}  # in a fresh clone: where this copy came from is not known"
    if "address" not in source:
        return f"{_pull(Path(source['program']).parent.parent)}{command_line(source['program'])} install {options}"
    pip = shlex.join([source["python"], "-m", "pip", "install", "--force-reinstall", source["address"]])
    return f"{pip} && {shlex.quote(source['program'])} install {options}"


def _pull(skill: Path) -> str:
    """What updates the clone that holds this skill's folder, if it is a clone of ours with a remote."""
    top = skill.parent.parent
    is_clone = skill.parent.name == "skill" and "[remote " in read_optional(str(top / ".git" / "config"))
    return f"git -C {shlex.quote(str(top))} pull --ff-only && " if is_clone else ""
