"""Tells a closeout that is only being repeated. It must not take back what other tasks have changed meanwhile."""

from __future__ import annotations

from obsidian_memory.model.reading import task_key
from obsidian_memory.operations.closeout.shape import Request
from obsidian_memory.operations.draft import Draft
from obsidian_memory.vault import layout
from obsidian_memory.vault.edit import digest_of
from obsidian_memory.vault.journal import Journal, author_of
from obsidian_memory.vault.project import find_place
from obsidian_memory.vault.vault import Vault


def fingerprint(vault: Vault, title: str, request: Request) -> list[str]:
    """Digests of the task, and of all that is asked for it. The undo history keeps them with the write."""
    context, place = vault.context, find_place(vault.context)
    task = (task_key(context.today, title), request.get("project"), author_of(context), place and place.branch)
    return [digest_of(ascii(part).encode())[:16] for part in (task, sorted(request.items()))]


def is_retry(draft: Draft, title: str) -> bool:
    """Whether this task's last closeout asked for the same, and what that wrote is still there."""
    vault, mark = draft.vault, draft.edit.fingerprint
    if not mark or not any(draft.catalog.where("key = ?", task_key(vault.context.today, draft.edit.masked(title)))):
        return False
    own = [plan for plan in Journal(vault.root).plans() if plan.fingerprint[:1] == mark[:1] and not plan.is_undone]
    if not own or own[-1].fingerprint != mark:
        return False
    return all(vault.has(step.path) for step in own[-1].steps if step.new and not layout.is_generated(step.path))
