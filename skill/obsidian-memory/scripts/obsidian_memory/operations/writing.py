"""How the memory is written: one write that makes the change and keeps the views current."""

from __future__ import annotations

from collections.abc import Callable
from sqlite3 import Connection

from obsidian_memory.errors import Refused
from obsidian_memory.index.store import VaultIndex, distrust
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.views.rebuild import rebuild_views
from obsidian_memory.vault.edit import Edit, Outcome
from obsidian_memory.vault.scan import Scan
from obsidian_memory.vault.vault import Vault
from obsidian_memory.vault.write import write


def write_memory(
    vault: Vault, label: str, plan: Callable[[Draft], object], *, dry_run: bool = False, with_views: bool = True
) -> Outcome:
    """As `write`, whose rules for `plan` hold here too."""

    def whole_plan(draft: Draft) -> None:
        plan(draft)
        if with_views and draft.edit.changes():
            try:
                update_views(draft, thorough=False)
            except Refused as error:
                draft.edit.remark(f"the views are not up to date: {error}")

    return write(vault, label, lambda edit: with_draft(edit, whole_plan, not dry_run), dry_run=dry_run)


def refresh(vault: Vault, dry_run: bool) -> Outcome:
    """Rebuild every view."""
    return write_memory(vault, "refresh", lambda draft: update_views(draft, True), dry_run=dry_run, with_views=False)


def update_views(draft: Draft, thorough: bool, may_upgrade: bool = True) -> None:
    if draft.edit.marker.field("format") == "1":
        # In a repository, format 1's views are tracked files. They stay as they are until the team upgrades.
        if draft.in_git or not may_upgrade:
            if thorough and may_upgrade:
                draft.edit.remark("the views were not rebuilt: this vault has format 1; `bootstrap` upgrades it")
            return
        from obsidian_memory.operations.upgrade import upgrade

        upgrade(draft)
    rebuild_views(draft, thorough)


def with_draft(edit: Edit, plan: Callable[[Draft], object], will_land: bool = False) -> None:
    """Run a plan with the index at hand. The index takes in what is planned, and keeps it if it `will_land`."""
    scan = Scan(edit.vault.root)

    def run(db: Connection) -> None:
        edit.start_over()
        draft = Draft(edit, scan, db)
        plan(draft)
        if will_land and draft.catalog and scan.withheld.isdisjoint(draft.indexed):
            distrust(db, draft.indexed)
        else:
            db.execute("ROLLBACK")

    VaultIndex(edit.vault, scan).read(run, to_write=True)
