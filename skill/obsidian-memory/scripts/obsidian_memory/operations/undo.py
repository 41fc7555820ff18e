"""Takes back the caller's last write, or brings back the last one taken back. Both are writes that invert another.

A file that is as that write left it gets its old bytes. In one that later writes share, only its own lines are
taken back, and the views are made afresh.
"""

from __future__ import annotations

import os
import re
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple

from obsidian_memory.errors import Failure, Refused
from obsidian_memory.markdown.note import Note, stem
from obsidian_memory.markdown.properties import Properties
from obsidian_memory.markdown.text import decode, encode_like
from obsidian_memory.model.view_block import with_block
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.receipt import hide_names
from obsidian_memory.operations.writing import update_views, with_draft
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import Context, is_inside
from obsidian_memory.vault.discover import find_vault, scratch_vault, vaults_in_reach
from obsidian_memory.vault.edit import Content, Edit, Outcome, held, on_disk
from obsidian_memory.vault.journal import Journal, Plan, Step, author_of
from obsidian_memory.vault.vault import Vault
from obsidian_memory.vault.write import write


class Undone(NamedTuple):
    """`label` says what the write was; it is "" when there was none. `outcomes` has one for each vault, never none."""

    label: str
    write_id: str
    outcomes: list[Outcome]


def undo(context: Context, workspace: str | None, use_global: bool, *, redo: bool, dry_run: bool) -> Undone:
    """A named vault limits where the last write is looked for. It is still taken back in every vault in reach."""
    named = find_vault(context, workspace, use_global)
    reach = _with_scratch([named, *(vaults_in_reach(context, []) if workspace is None else [])])
    searched = _with_scratch([named]) if use_global else reach
    for vault in searched:
        # A write that was cut short is the last write; going on would take back one more than was asked.
        if vault.warnings():
            return Undone("an unfinished write", "", [write(vault, "", lambda edit: None, dry_run=dry_run)])
    history = {vault: [plan for plan in Journal(vault.root).plans() if plan.is_undone == redo] for vault in reach}
    plans = sorted((plan for vault in searched for plan in history[vault]), key=lambda plan: plan.time)
    caller = author_of(context)
    last = next((plan for plan in reversed(plans) if _is_own(plan, *caller)), None)
    if not last:
        remark = f"there is no write to {'redo' if redo else 'undo'}"
        if plans and plans[-1].author:
            remark += f" from here; the last one was made in {plans[-1].author[1]}"
        return Undone("", "", [Outcome(named, [], [remark], "" if dry_run else None)])
    labels = {vault: plan.label for vault in reach for plan in reversed(history[vault]) if plan.id == last.id}
    private: set[str] = set()
    invert = partial(with_draft, plan=partial(_invert, write_id=last.id, redo=redo, private=private))
    # Every vault is tried before any is changed, so that a refusal leaves them all as they were.
    if dry_run or len(labels) > 1:
        outcomes = [write(vault, label, invert, dry_run=True) for vault, label in labels.items()]
    if not dry_run:
        outcomes = [write(vault, label, invert) for vault, label in labels.items()]
    label, shown = next(iter(labels.values())), [hide_names(outcome, private) for outcome in outcomes]
    # After its command, a label has a title or a name.
    return Undone(label if shown == outcomes else label.partition(":")[0], last.id, shown)


def _with_scratch(vaults: list[Vault]) -> list[Vault]:
    return list({vault.root: vault for vault in (*vaults, *map(scratch_vault, vaults))}.values())


def _is_own(plan: Plan, worktree: str, folder: str) -> bool:
    """Within a worktree, only sibling packages are strangers. Format 1 did not record who wrote."""
    its_worktree, its_folder = plan.author or (worktree, folder)
    return its_worktree == worktree and (is_inside(its_folder, folder) or is_inside(folder, its_folder))


def _invert(draft: Draft, write_id: str, redo: bool, private: set[str]) -> None:
    """Adds to `private` the notes that are private, or will be."""
    edit = draft.edit
    history = Journal(edit.vault.root).plans()
    edit.inverts = plans = [plan for plan in history if plan.id == write_id and plan.is_undone == redo]
    if not plans:
        raise Refused("another undo came first.", "Run it again if you still want to.")
    later = [plan for plan in history[history.index(plans[0]) :] if plan not in plans and not plan.is_undone]
    last_written = {step.path: step.new for plan in history for step in plan.steps}
    # An old view may show a note that has since become private, so none is put back.
    has_private = bool(draft.catalog.private_paths())
    edit.unshown |= draft.catalog.private_task_files() | draft.catalog.private_paths()
    is_exact = not later and not has_private
    for plan in reversed(plans):
        for step in (step for step in plan.steps if not (has_private and layout.is_generated(step.path))):
            found = edit.digest(step.path)
            if found == step.old or (not step.old and later and _is_needed(plan, step.path, later)):
                continue
            if found == step.new:
                edit.put(step.path, _old_content(plan, step))
                continue
            is_exact = False
            if layout.is_generated(step.path):
                continue
            if step.path not in edit.planned and found != last_written[step.path]:
                raise _cannot(plan, f"edited since: {step.path}", "Take that edit back first")
            _take_back_lines(edit, plan, step)
    if draft.in_git and all(layout.is_generated(path) for path in edit.planned):
        made = [step.path for plan in plans for step in plan.steps if layout.is_task_file(step.path) and step.new]
        if made:
            raise _cannot(plans[-1], f"{made[0]} is not in this checkout", "Check out the branch that has it")
    notes = ((path, content) for path, content in edit.planned.items() if path.endswith(".md"))
    texts = {path: decode(content.read()) if content else None for path, content in notes}
    private.update(edit.unshown, (path for path, text in texts.items() if text and Note(path, text).private))
    if not is_exact:
        edit.texts.update(texts)
        update_views(draft, thorough=has_private, may_upgrade=False)


def _is_needed(plan: Plan, path: str, later: list[Plan]) -> bool:
    """Whether later writes rest on a file that this one made: the vault's marker, or their project's page."""
    if path == layout.MARKER:
        raise _cannot(plan, f"the vault has been written to since ({later[-1].label})", "Undo that where it was done")
    if not path.startswith(layout.PROJECTS):
        return False
    mentions = re.compile(rf"(?:\[\[|/|project: ){re.escape(stem(path))}[]|)]").findall
    versions = (step.texts() for other in later for step in other.steps if not layout.is_generated(step.path))
    return any(len(mentions(after or "")) > len(mentions(before or "")) for before, after in versions)


def _take_back_lines(edit: Edit, plan: Plan, step: Step) -> None:
    before, after = step.texts()
    before = before if step.old else _frame(step.path, after)
    after = after if step.new else _frame(step.path, before)
    planned = edit.planned.get(step.path)
    data = planned.read() if planned else edit.original(step.path)
    if before is not None and after is not None and data is not None:
        merged = _apply_change(with_block(after, ""), with_block(before, ""), decode(data))
        if merged is not None:
            return edit.put(step.path, held(encode_like(data, merged)))
    raise _cannot(plan, f"a later write changed its lines in {step.path}", "Undo that one first, where it was made")


def _frame(path: str, text: str | None) -> str | None:
    """What a file that writes share holds before the first of them. None for a note that is one write's alone."""
    if text is None or path.startswith(layout.PROJECTS):
        return text
    if path in layout.SCRATCH_FILES:
        return re.sub(r"(?m)\n^(?:- .*\n)+", "", text)
    if Note(path, "").type != "day":
        return None
    end = Properties(text).end
    return text[:end] + "".join(re.findall(r"\A\s*# .*\n", text[end:]))


def _apply_change(source: str, target: str, text: str) -> str | None:
    """Make in `text`, a later version of `source`, the change that turns `source` into `target`. None if they clash.

    Blank lines are not compared: every section has them, so they would be matched across sections.
    """
    old, new, lines = map(_filled_lines, (source, target, text))
    blocks = _compare(old, lines).get_matching_blocks()
    now_at = {start + step: moved + step for start, moved, size in blocks for step in range(size)}
    gone: set[int] = set()
    added: dict[int, str] = {}
    for kind, start, end, new_start, new_end in _compare(old, new).get_opcodes():
        if kind == "equal":
            continue
        if any(number not in now_at for number in range(start, end)):
            return None
        gone.update(now_at[number] for number in range(start, end))
        above = next((now_at[number] for number in reversed(range(end)) if number in now_at), -1)
        added[above] = added.get(above, "") + "".join(gap + line for gap, line in new[new_start:new_end])
    pieces = [added.get(-1, "")]
    gap_left, lost_heading = "", False
    for number, (gap, line) in enumerate(lines):
        is_heading = line.startswith("#")
        if number in gone:
            gap_left, lost_heading = gap_left or gap, lost_heading or is_heading
        elif lost_heading and not is_heading:
            return None  # A line that was added under its heading would be left under another.
        else:
            joins_list = line.startswith("- ") and added.get(number - 1, "").lstrip("\n").startswith("- ")
            pieces.append(line if joins_list else (gap or gap_left) + line)
            gap_left, lost_heading = "", False
        if added.get(number):
            pieces.append(added[number])
            gap_left, lost_heading = "", lost_heading and not added[number].lstrip().startswith("#")
    return "".join(pieces)


def _filled_lines(text: str) -> list[tuple[str, str]]:
    """Each line that is not blank, after the blank ones above it."""
    return re.findall(r"((?:[^\S\n]*\n)*)(.+\n)", text.rstrip() + "\n")


def _compare(one: list[tuple[str, str]], other: list[tuple[str, str]]) -> SequenceMatcher[str]:
    return SequenceMatcher(None, [line for _, line in one], [line for _, line in other], autojunk=False)


def _old_content(plan: Plan, step: Step) -> Content | None:
    if not step.old:
        return None
    content = on_disk(step.before)
    if content.digest != step.old:
        raise Failure(f"the saved copy of {step.path} ({plan.label}) is damaged.", "Restore a backup.")
    stat = os.stat(step.before)
    return content._replace(mode=stat.st_mode & 0o7777, mtime_ns=stat.st_mtime_ns)


def _cannot(plan: Plan, cause: str, first: str) -> Refused:
    return Refused(
        f"cannot {'redo' if plan.is_undone else 'undo'} ({plan.label}): {cause}.",
        f"{first}, or change the notes by hand.",
    )
