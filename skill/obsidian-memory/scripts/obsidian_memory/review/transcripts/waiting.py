"""The conversations that were never recorded: those that wait for a vault, one by its id, and the one going on."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress

from obsidian_memory.errors import Failure
from obsidian_memory.review.pending import KINDS, count_pending
from obsidian_memory.review.transcripts import locate
from obsidian_memory.review.transcripts.recording import marks_in_force
from obsidian_memory.review.transcripts.registry import FOREVER, Conversation, Registry
from obsidian_memory.review.transcripts.tally import Tally
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.discover import local_vault
from obsidian_memory.vault.project import find_repository
from obsidian_memory.vault.settings import is_folder_off, readable_settings, setting
from obsidian_memory.vault.vault import Vault

QUIET_SECONDS = 600
MAX_WARNINGS = 3
SCHEDULED_RUNS = 3


class Waiting:
    """`unread` counts the transcripts for which the time ran out. The next call carries on with them."""

    def __init__(self, items: list[Conversation], unread: int, warnings: list[str]) -> None:
        self.items = items
        self.unread = unread
        more = len(warnings) - MAX_WARNINGS
        self.warnings = warnings[:MAX_WARNINGS] + ([f"{more} more warnings about transcripts"] if more > 0 else [])


def waiting(context: Context, vaults: Sequence[Vault], seconds: float = FOREVER) -> Waiting:
    """The finished conversations of these vaults, most substance first. `seconds` limits the time spent reading."""
    deadline = time.monotonic() + seconds
    warnings: list[str] = []
    sources = locate.find_sources(context, warnings)
    if not sources:
        return Waiting([], 0, warnings)
    with closing(Registry(context.state_dir, marks_in_force(context, vaults), warnings)) as registry:
        conversations, unread = registry.all(sources, deadline)
    now, running, settings = time.time(), locate.running_sessions(context), readable_settings(context)

    def is_finished(conversation: Conversation) -> bool:
        # A time far ahead is a wrong clock, not a conversation that is still going on.
        is_quiet = conversation.source.is_memory_file or abs(now - conversation.source.modified) >= QUIET_SECONDS
        return is_quiet and not any(map(conversation.source.is_session, running))

    # A prompt that a program has sent several times is a schedule. Its folder may be a new one each time.
    runs = Counter(each.job for each in conversations if each.job)
    finished = [each for each in conversations if each.waits and runs[each.job] < SCHEDULED_RUNS and is_finished(each)]
    folders = {each.cwd for each in finished}
    ours = {cwd for cwd in folders if not is_folder_off(settings, cwd) and vault_for(context, vaults, cwd) in vaults}
    items = [each for each in finished if each.cwd in ours]
    items.sort(key=lambda each: (-each.substance, -each.source.modified, each.id))
    return Waiting(items, sum(map(is_finished, unread)), warnings)


def find(context: Context, vaults: Sequence[Vault], name: str) -> Conversation | None:
    """The conversation with this id, this session id or this path, whether or not it waits, and for whichever vault."""
    path = "" if "\0" in name else context.path(name)
    known = [
        source
        for source in locate.find_sources(context, [])
        if locate.short_id(source.key) == name.lower() or source.path == path or source.is_session(name)
    ]
    if len(known) > 1:
        raise Failure(f"{name} could mean any of {len(known)} conversations.", "Give an id from `inbox`, or a path.")
    source = known[0] if known else locate.file_source(path)
    if not source or (source.is_memory_file and not known):
        if name.endswith(locate.SUFFIXES):
            raise Failure(f"no such transcript: {path}.", "Run `inbox` to see those that wait.")
        return None
    warnings: list[str] = []
    # A file outside the hosts' folders is not saved in the registry, where it would pass for a fork of its original.
    with closing(Registry(context.state_dir if known else "", marks_in_force(context, vaults), warnings)) as registry:
        conversation = registry.one(source)
    if not conversation.host:
        raise Failure(f"{name} holds no conversation of Claude Code, Codex or OpenClaw that can be read.", *warnings)
    conversation.id = conversation.id if known else path
    return conversation


def unrecorded_work(context: Context, vaults: Sequence[Vault], path: str, seconds: float) -> Tally:
    """What a running conversation has done since its last closeout; nothing, until it has been read to its end."""
    source = locate.file_source(context.path(path))
    if not source:
        return Tally()
    with closing(Registry(context.state_dir, marks_in_force(context, vaults, source.key), [])) as registry:
        conversation = registry.one(source, time.monotonic() + seconds)
    total = Tally.loads(conversation.counts).total()
    total.is_headless = bool(conversation.is_headless)
    return total if conversation.waits and conversation.is_current(conversation.mark) else Tally(total.since)


def vault_for(context: Context, vaults: Sequence[Vault], cwd: str) -> Vault | None:
    """The vault for a conversation held in `cwd`.

    That is one of `vaults` where one fits, or else its own project's. None means the global vault, not among them.
    """
    repository = own = None
    if os.path.isabs(cwd):
        with suppress(OSError):  # A folder that we may no longer look into.
            folder = os.path.realpath(cwd)
            repository, own = find_repository(context, folder), local_vault(context, folder)
    for vault in vaults:
        if own and own.root == vault.root:
            return vault
    for vault in filter(_is_project_vault, vaults):
        other = repository and find_repository(context, vault.root)
        # Not by the root commit, which clients begun from one starter share.
        if repository and other and (repository.git_dir == other.git_dir or "" != repository.remote == other.remote):
            return vault
    return own or next((vault for vault in reversed(vaults) if not _is_project_vault(vault)), None)


def _is_project_vault(vault: Vault) -> bool:
    return vault.is_shared or vault.root.replace(os.sep, "/").endswith("/" + layout.PROJECT_VAULT)


def count_scheduled(
    context: Context, vaults: Sequence[Vault], kinds: Sequence[str], warnings: list[str]
) -> dict[str, int]:
    """What a scheduled run has to do, of these kinds or of all. Conversations count only when auto_ingest is on."""
    kinds, transcripts = kinds or KINDS, 0
    if "transcript" in kinds and setting(context.read_settings(), "auto_ingest"):
        conversations = waiting(context, vaults)
        transcripts = len(conversations.items)
        warnings += conversations.warnings
    return {kind: number for kind, number in count_pending(vaults, transcripts).items() if kind in kinds}
