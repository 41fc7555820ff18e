"""Checks the whole set-up, and gives each fault the command that mends it."""

from __future__ import annotations

import shutil
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from obsidian_memory.errors import Failure
from obsidian_memory.hosts import hook_state
from obsidian_memory.hosts.hook import EVENTS
from obsidian_memory.hosts.host import NAMES
from obsidian_memory.hosts.install import Install, describe, describe_plugin
from obsidian_memory.hosts.places import Place, places
from obsidian_memory.program import command_line
from obsidian_memory.review.pending import count_pending
from obsidian_memory.review.transcripts.recording import CHARACTERS_PER_TOKEN, compression
from obsidian_memory.review.transcripts.waiting import waiting
from obsidian_memory.vault import settings
from obsidian_memory.vault.context import APP, Context
from obsidian_memory.vault.discover import DEFAULT_SETTING, MissingVault, global_vault, local_vault, named_vault
from obsidian_memory.vault.vault import Vault
from obsidian_memory.version import VERSION

_TRANSCRIPT_SECONDS = 3


class Fault(NamedTuple):
    problem: str
    fix: str


class Status:
    """`hooks` has the events that run in each host that the user has. `unread` counts transcripts not yet seen."""

    def __init__(self, context: Context, workspace: str | None) -> None:
        self.context = context
        self.faults: list[Fault] = []
        self.installs: list[Install] = []
        self.hooks: dict[str, list[str]] = {}
        self._unhooked: list[Fault] = []
        stored = self._stored_settings()
        self.settings = {name: settings.setting(stored, name) for name in settings.SETTINGS}
        self.vaults = [named_vault(context, workspace)] if workspace is not None else self._vaults()
        for vault in self.vaults:
            for warning in vault.warnings():
                self._fault(warning, f'undo --workspace "{vault.root}"')
        for host in NAMES:
            scopes = places(context, host)
            if any(place.is_in_use() for place in scopes.values()):
                self._look_at(host, scopes)
        if not any(self.hooks.values()):
            self.faults += self._unhooked
        self._look_for_failures()
        self.is_off = settings.is_run_off(context.env) or settings.is_folder_off(stored, context.cwd)
        found = waiting(context, self.vaults, _TRANSCRIPT_SECONDS) if self.vaults else None
        self.inbox = count_pending(self.vaults, len(found.items)) if found else {}
        self.unread = found.unread if found else 0
        self.warnings = found.warnings if found else []
        sizes = [size for size in hook_state.injected(context) if size]
        self.injected = {"tokens": sum(sizes) // CHARACTERS_PER_TOKEN, "conversations": len(sizes)}
        self.compression = compression(context, self.vaults)

    def _look_for_failures(self) -> None:
        for event, name in EVENTS.items():
            if self.settings[name] and (failure := hook_state.last_failure(self.context, event)):
                # A hook hides its errors, so the cure starts with the same work in the open.
                command = {"hook_start": "brief", "hook_stop": "inbox"}.get(name, "recall test")
                cure = f"{command} (the fault clears when the hook next works)"
                self._fault(f"the {event} hook failed at {failure}", cure)

    def _fault(self, problem: str, arguments: str) -> None:
        self.faults.append(Fault(problem, f"{command_line()} {arguments}"))

    def _stored_settings(self) -> dict[str, object]:
        try:
            stored = self.context.read_settings()
        except Failure as failure:
            self.faults.append(Fault(str(failure), f'rm "{self.context.settings_path}"'))
            stored = {}
        for name, value in stored.items():
            if name not in (*settings.SETTINGS, DEFAULT_SETTING, settings.FOLDERS_SETTING):
                self.faults.append(Fault(f"{name} is not a setting", f"remove it from {self.context.settings_path}"))
            elif name in settings.SETTINGS and value is not None and settings.parse(name, value) is None:
                problem = f"{name} takes {settings.accepted(name)}, so its default is in force"
                self._fault(problem, f"config {name} default")
        return stored

    def _vaults(self) -> list[Vault]:
        found = [local_vault(self.context)]
        try:
            found.append(global_vault(self.context))
        except Failure as failure:
            if not any(fault.problem == str(failure) for fault in self.faults):
                cure = "config default_vault DIR" if isinstance(failure, MissingVault) else "bootstrap --help"
                self._fault(f"{failure.cause} Check the disk, or name its new place.", cure)
        else:
            if not any(found):
                self._fault("no vault is set up", "bootstrap --default --workspace DIR")
        return list({vault.root: vault for vault in found if vault}.values())

    def _look_at(self, name: str, scopes: dict[str, Place]) -> None:
        self.hooks[name] = []
        try:
            plugin = scopes["user"].plugin()
            hooks = [(place, event, program) for place in scopes.values() for event, program in place.hooks()]
        except Failure as failure:
            self._fault(str(failure), f"install --host {name}")
            return
        user, host = scopes["user"], scopes["user"].host
        holders = {place: copy for place in scopes.values() if (copy := place.copy)}
        self.installs += [describe_plugin(user, plugin)] if plugin else []
        for place, copy in holders.items():
            self.installs.append(install := describe(place, copy))
            if install.version != VERSION:
                self.faults.append(Fault(f"{copy} is version {install.version}, not {VERSION}", install.update))
        runs = Counter([*(host.events if plugin else []), *(event for _, event, _ in hooks)])
        self.hooks[name] = list(runs)
        broken = [place for place, _, program in hooks if not _can_run(program)]
        is_incomplete = any(self.settings[EVENTS[event]] and event not in runs for event in host.events)
        # The place whose install would add what is missing.
        having = [*(place for place, _, _ in hooks), *holders]
        mender = next((place for place in having if place.hook_files or place.script), None)
        if broken:
            self._fault(f"{name}: a hook names a script or a Python that is gone", f"install {broken[0].options}")
        elif plugin and not shutil.which("python3"):
            cure = f"put python3 on PATH, or remove the plugin and run: {command_line()} install --host {name}"
            self.faults.append(Fault(f"{name}: the plugin's hooks call python3, which is not on PATH", cure))
        elif any(count > 1 for count in runs.values()):
            self._fault(f"{name}: hooks are registered twice", f"install {hooks[-1][0].options}")
        elif is_incomplete and mender:
            # A host that merely can read the shared copy is a fault only while no host has hooks.
            faults = self.faults if runs or mender.has_own_copy() or mender.mentions(APP) else self._unhooked
            fix = f"{command_line()} install {mender.options}"
            faults.append(Fault(f"{name}: hooks are missing, so memory does not arrive unasked", fix))
        elif runs:
            source = plugin or "".join(file.as_posix() for file in hooks[0][0].hook_files[:1])
            if not host.is_approved(str(user.home), source):
                cure = host.approval(str(user.home))
                self.faults.append(Fault(f"{name}: the hooks are not approved, so it skips them", cure))


def _can_run(program: list[str]) -> bool:
    return not program or (shutil.which(program[0]) is not None and Path(program[1]).is_file())
