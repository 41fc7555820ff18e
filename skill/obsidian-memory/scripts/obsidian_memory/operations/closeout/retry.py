"""Tells a closeout that is only being repeated. It must not take back what other tasks have changed meanwhile."""

from __future__ import annotations

import json
import re

from obsidian_memory.markdown.properties import Properties
from obsidian_memory.model.reading import task_key
from obsidian_memory.model.view_block import blank_block
from obsidian_memory.operations.checkpoint import has_checkpoint
from obsidian_memory.operations.closeout.shape import Request
from obsidian_memory.operations.draft import Draft
from obsidian_memory.vault import layout
from obsidian_memory.vault.edit import digest_of
from obsidian_memory.vault.journal import Journal, Plan, author_of
from obsidian_memory.vault.project import find_place
from obsidian_memory.vault.vault import Vault

# With `frontmatter: false`, these properties are lines of the body.
_FIELD = r"(?i)(?:status|updated|superseded.by): "


def fingerprint(vault: Vault, title: str, request: Request) -> list[str]:
    """Digests of the task, and of all that is asked for it. The undo history keeps them with the write."""
    context, place = vault.context, find_place(vault.context)
    task = (task_key(context.today, title), request.get("project"), author_of(context), place and place.branch)
    return [digest_of(json.dumps(part, sort_keys=True).encode())[:16] for part in (task, request)]


def repeated_write(draft: Draft, title: str) -> str:
    """The id of this task's last closeout, if that asked for the same and all that it wrote is still there; or ""."""
    vault, mark = draft.vault, draft.edit.fingerprint
    if not mark or not any(draft.catalog.where("key = ?", task_key(vault.context.today, draft.edit.masked(title)))):
        return ""
    own = [plan for plan in _writes(vault) if plan.fingerprint[:1] == mark[:1]]
    # A checkpoint shows that the task was taken up again.
    if not own or own[-1].fingerprint != mark or has_checkpoint(vault, title):
        return ""
    steps = (step for step in own[-1].steps if step.path.startswith("memory/") and not layout.is_generated(step.path))
    for step in steps:
        before, after = step.texts()
        if after is None or not _lines(after) - _lines(before) <= _lines(draft.edit.read(step.path)):
            return ""
    return own[-1].id


def has_landed(vault: Vault, write_id: str) -> bool:
    """Whether a write has its part in this vault too. That part may have failed, or been undone alone."""
    return bool(write_id) and any(plan.id == write_id for plan in _writes(vault))


def _writes(vault: Vault) -> list[Plan]:
    return [plan for plan in Journal(vault.root).plans() if not plan.is_undone]


def _lines(text: str | None) -> set[str]:
    """A note's lines, apart from what later tasks change: its properties, its view and its ticks."""
    body = blank_block(text[Properties(text).end :]) if text else ""
    return {line.replace("[x] ", "[ ] ", 1) for line in body.split("\n") if line.strip() and not re.match(_FIELD, line)}
