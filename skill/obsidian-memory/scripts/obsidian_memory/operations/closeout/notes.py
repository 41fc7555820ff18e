"""Writes the note for one decision, bug or reference, adding to it if it exists and retiring what it replaces."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Any, NamedTuple

from obsidian_memory.index.repository import IN_REPOSITORY
from obsidian_memory.markdown import escaping
from obsidian_memory.markdown.sections import (
    append_block,
    append_to_section,
    find_section,
)
from obsidian_memory.markdown.text import one_line
from obsidian_memory.markdown.wording import NOTE_SECTIONS
from obsidian_memory.model.days import Stamp
from obsidian_memory.operations.closeout.identity import Placement
from obsidian_memory.operations.closeout.shape import Request
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.retire import retire

if TYPE_CHECKING:
    from obsidian_memory.markdown.properties import NewValue

# Of a long error, the start and the end are what a later one is matched by. The rest is log.
_ERROR_HEAD, _ERROR_TAIL = 6, 12
_LINE_END = 500


class Origin(NamedTuple):
    """The task that a note comes from. `task` and `project` are links; `repository` is a folder or ""."""

    date: str
    task: str
    project: str
    repository: str
    stamp: Stamp


def create_note(draft: Draft, kind: str, item: Request, placement: Placement, origin: Origin) -> None:
    """The note's fields. Its text follows in `fill_note`, once every note that it may link to has a name."""
    source = _plain(item.get("source", ""))
    values: dict[str, NewValue] = {
        "type": kind,
        "status": "active",
        "created": origin.date,
        "updated": origin.date,
        "project": origin.project,
        "source": source or origin.task,
        "branch": origin.stamp.branch,
        "commit": origin.stamp.commit,
        "tags": [kind],
        "related": [*map(draft.link, placement.related), *([origin.task] if source else [])],
    }
    draft.create(placement.path, item["title"], values)


def fill_note(draft: Draft, item: Request, placement: Placement, origin: Origin) -> None:
    path = placement.path
    for key in ("confidence", "revisit_after"):
        if key in item:
            draft.set_field(path, key, item[key])
    tags = (re.sub(r"[^\w/-]+", "-", tag).strip("-") for tag in item.get("tags", []))
    draft.add_to_field(path, "tags", [tag for tag in tags if tag and not tag.isdigit()])
    draft.add_to_field(path, "files", [_file(name, origin.repository) for name in item.get("files", [])])
    draft.add_to_field(path, "keywords", [_plain(keyword) for keyword in item.get("keywords", [])])
    if "error" in item and "left out …]" in _trimmed(item["error"]):
        draft.edit.remark("a long error was cut to its ends")
    draft.change(path, lambda text: _with_new_text(draft, text, item, origin.date, placement.is_new))
    for old in placement.replaces:
        if old.startswith(IN_REPOSITORY):  # The repository's documents are never edited.
            draft.add_to_field(path, "supersedes", [old])
            continue
        draft.add_to_field(path, "supersedes", [draft.link(old)])
        retire(draft, old, path, origin.date)
    draft.touch(path, origin.date)


def adds_to(draft: Draft, path: str, item: Request) -> bool:
    """Whether an item has words that a note lacks, or supersedes where the note does not."""
    note = draft.note(path)
    is_reversal = bool(item.get("supersedes")) and not note.supersedes
    return is_reversal or _with_new_text(draft, note.text, item, "", False) != note.text


def _with_new_text(draft: Draft, text: str, item: Request, date: str, is_new: bool) -> str:
    """History is appended: words that the note lacks go after the old ones, with their date."""
    known = "" if is_new else f" {one_line(text)} "
    source = _plain(item.get("source", ""))
    blocks = [draft.paragraphs(item.get("text", ""))]
    if source not in text:
        blocks.append(f"{draft.word('from')} {draft.text(source)}")
    if new := [block for block in blocks if block and f" {one_line(block)} " not in known]:
        text = append_block(text, "\n\n".join(new if is_new else [f"## {draft.word('update')} {date}", *new]))
    for key in NOTE_SECTIONS:
        if key in item and (block := _addition(draft, text, key, item[key], date)):
            text = append_to_section(text, draft.headings(key), block)
    return text


def _addition(draft: Draft, text: str, key: str, value: Any, date: str) -> str:
    """What a section lacks of a value, as Markdown."""
    section = find_section(text, draft.headings(key))
    old = f" {one_line(text[section.body : section.end])} " if section else ""
    if key == "rejected":
        lines = dict.fromkeys(f"- {draft.text(line)}" for line in value)
        return "\n".join(line for line in lines if f" {line} " not in old)
    block = escaping.code_block(_trimmed(value)) if key == "error" else draft.paragraphs(value)
    if f" {one_line(block)} " in old:
        return ""
    if not old.strip():
        return block
    return f"**{date}:** {block}" if block[0].isalpha() else f"**{date}:**\n\n{block}"


def _trimmed(error: str) -> str:
    lines = error.split("\n")
    if len(lines) > _ERROR_HEAD + _ERROR_TAIL + 1:
        lines = [
            *lines[:_ERROR_HEAD],
            f"[… {len(lines) - _ERROR_HEAD - _ERROR_TAIL} lines left out …]",
            *lines[-_ERROR_TAIL:],
        ]
    return "\n".join(map(_ends_of, lines))


def _ends_of(line: str) -> str:
    """A chain of exceptions on one line has its root cause last."""
    cut = len(line) - 2 * _LINE_END
    return f"{line[:_LINE_END]} [… {cut} characters left out …] {line[-_LINE_END:]}" if cut > 100 else line.rstrip()


def _plain(value: str) -> str:
    """A property's value that Obsidian cannot take for a link."""
    value = one_line(value)
    if found := re.fullmatch(r"!?\[[^\]]*\]\((.*)\)", value):
        value = found[1]
    return (re.sub(r"\[{2,}|\]{2,}", "", value) if "[[" in value else value).replace("](", "] (")


def _file(name: str, repository: str) -> str:
    """A cited file as every clone knows it: from the repository's top, with `/`."""
    if repository and os.path.isabs(name):
        name = os.path.realpath(name).removeprefix(os.path.join(repository, ""))
    return _plain(name.replace("\\", "/").removeprefix("./"))
