"""Makes a record history: withdraws it, or says what replaces it."""

from __future__ import annotations

from obsidian_memory.markdown.sections import insert_block, read_sections
from obsidian_memory.markdown.text import shorten
from obsidian_memory.model.days import labelled
from obsidian_memory.model.records import Record
from obsidian_memory.operations.day_entry import DayEntry, project_page_of
from obsidian_memory.operations.draft import Draft
from obsidian_memory.vault import layout
from obsidian_memory.vault.project import Place


def forget(draft: Draft, records: list[Record], where: Place | None) -> None:
    """Withdraw records outside any task."""
    for record in records:
        entry = DayEntry(
            draft, draft.vault.context.today, project_page_of(draft, record), where, "withdrawn", record.key
        )
        entry.add_lines(withdrawal_lines(entry, [record], in_task=False))


def withdrawal_lines(entry: DayEntry, records: list[Record], in_task: bool = True) -> list[str]:
    """A note says itself that it is withdrawn. A line stays as it was written, and a later one withdraws it."""
    draft, lines = entry.draft, []
    for record in records:
        if (status := draft.catalog.standing.status(draft.catalog.standing.newest_copy(record))) == "withdrawn":
            draft.edit.remark(f'already {status}: "{shorten(record.title, 60)}"')
            continue
        _say_retired(draft, "withdrawn", record)
        if record.is_line or record.type == "task":
            lines.append(f"- {entry.claim('withdrawn', record, in_task)}")
        else:
            _withdraw_note(draft, record.path, entry.date)
    return lines


def replacement_line(entry: DayEntry, old: Record) -> str:
    """What goes under the line of the record that replaces another."""
    draft = entry.draft
    _say_retired(draft, "replaces", old)
    if old.is_line or old.type == "task":
        return f"  - {entry.claim('replaces', old)}"
    retire(draft, old.path, entry.path, entry.date, is_note=False)
    return f"  - {labelled('replaces', draft.language, draft.link(old.path))}"


def _say_retired(draft: Draft, verb: str, record: Record) -> None:
    draft.edit.remark(f'{verb}: "{shorten(record.title, 60)}"')
    copies = draft.catalog.copies(record) if record.is_line else []
    if line := next((copy.line for copy in copies if copy.path == layout.PROFILE), 0):
        draft.edit.remark(
            f"{layout.PROFILE}:{line} still says it, and some hosts read that file; ask the user to delete the line"
        )


def retire(draft: Draft, old: str, new: str, date: str, is_note: bool = True) -> None:
    """`new` is the note that replaces it or, if not `is_note`, the day with the fact that does."""
    if any(draft.resolver.resolve(link, old) == new for link in draft.note(old).superseded_by):
        return
    draft.set_field(old, "status", "superseded")
    if is_note:
        draft.add_to_field(old, "superseded_by", [draft.link(new)])
    _warn(draft, old, date, f"{draft.word('replaced_by')} {draft.link(new)}")


def _withdraw_note(draft: Draft, path: str, date: str) -> None:
    draft.set_field(path, "status", "withdrawn")
    _warn(draft, path, date, f"{draft.word('withdrawn_on')} {date}")


def _warn(draft: Draft, path: str, date: str, warning: str) -> None:
    """Tell whoever opens the note that it no longer holds."""
    draft.touch(path, date)
    note = draft.note(path)
    first = next(iter(read_sections(note.text)), None)
    at = first.body if first and first.level == 1 else note.properties.end
    draft.edit.write(path, insert_block(note.text, at, f"> [!warning] {warning}"))
