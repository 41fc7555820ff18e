"""Brings a vault from format 1 to format 2. Days and notes are read as they are, so none is rewritten."""

from __future__ import annotations

import re
import shlex

from obsidian_memory.errors import Refused
from obsidian_memory.markdown.sections import find_sections, insert_block, without_items, without_spans
from obsidian_memory.markdown.wording import PAGE_SECTIONS, spellings
from obsidian_memory.model import project_page
from obsidian_memory.model.reading import words_key
from obsidian_memory.model.records import Record
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.views.durable import is_our_page
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import relative
from obsidian_memory.vault.git import ask, repository_root
from obsidian_memory.vault.ignore_files import write_gitignore

_HEADINGS = [name for key in PAGE_SECTIONS for name in spellings(key)]
_ATTRIBUTES = ".gitattributes"
_MERGE_DRIVER = "".join(f"|/{re.escape(name)} merge=union" for name in ("memory/**/*.md", *layout.ROOT_FILES))


def needs_upgrade(draft: Draft) -> bool:
    return draft.vault.is_marked and draft.edit.marker.field("format") == "1"


def upgrade(draft: Draft) -> None:
    draft.set_field(layout.MARKER, "format", layout.FORMAT_VERSION)
    draft.edit.remark(f"the vault now has format {layout.FORMAT_VERSION}")
    _drop_merge_driver(draft)
    if not draft.vault.is_astro:
        write_gitignore(draft.edit, draft.vault.is_shared)
    for page in [path for path in draft.catalog.entries if path.startswith(layout.PROJECTS)]:
        try:
            draft.change(page, lambda text: _mark_as_old(draft, text) if draft.in_git else _without_views(draft, text))
        except Refused as error:
            draft.edit.remark(f"left as it is: {error}")


def name_tracked_views(draft: Draft) -> None:
    """Git goes on tracking a file that it is told to ignore. So does a merge of a branch from before the upgrade."""
    root = repository_root(draft.vault.root)
    # An index with text of the user's own stays in git, without its block.
    views = [layout.DURABLE.rstrip("/"), layout.VIEWS.rstrip("/"), *[layout.INDEX] * draft.index_is_only_ours()]
    listed = ask(draft.vault.root, "ls-files", "-z", "--", *views).split("\0") if root else []
    listed = [*dict.fromkeys(filter(None, listed))]
    ours = {path for path in listed if is_our_page(path) or path.endswith("/.gitignore")}
    if root and (tracked := [view for view in views if any(path.startswith(view) for path in ours)]):
        paths = [relative(draft.vault.file(view), root) for view in tracked]
        # A note of the user's own among them would be deleted by every teammate's next pull.
        paths += [f":(exclude,literal){relative(draft.vault.file(path), root)}" for path in listed if path not in ours]
        draft.edit.remark(f"to stop tracking the views, run in {root}: git rm -r -q -f --cached {shlex.join(paths)}")


def _drop_merge_driver(draft: Draft) -> None:
    text = draft.edit.read(_ATTRIBUTES) or ""
    kept = re.sub(rf"(?m)^(?:# obsidian-memory{_MERGE_DRIVER})[ \t]*(?:\n|\Z)", "", text)
    if kept != text:
        draft.edit.write(_ATTRIBUTES, kept) if kept.strip() else draft.edit.delete(_ATTRIBUTES)


def _mark_as_old(draft: Draft, text: str) -> str:
    """The sections stay, because a branch from before the upgrade may have changed them, and must still merge."""
    sections = find_sections(text, _HEADINGS)
    has_ours = re.search(project_page.FILLER, text) or " ^now-" in text
    if not sections or not has_ours or any(notice in text for notice in spellings("moved")):
        return text
    return insert_block(text, sections[0].start, f"> [!note] {draft.word('moved')}")


def _without_views(draft: Draft, text: str) -> str:
    """A state goes only if a task has the same words. Checkboxes stay, and so does a line with another under it."""
    states, items = project_page.read_states(text)
    copies = (
        draft.catalog.where("key = ? AND type = 'state' AND note_type = 'day'", words_key(s.text)) for s in states
    )
    if states and all(_is_latest(draft, list(found)) for found in copies):
        text = without_items(text, sorted(items, key=lambda item: item.start))
    filler = re.finditer(rf"(?:{project_page.FILLER.removeprefix('(?m)')})\n(?![ \t]+\S)", text, re.MULTILINE)
    text = without_spans(text, [found.span() for found in filler])
    sections = find_sections(text, _HEADINGS)
    empty = [(each.start, each.end) for each in sections if not text[each.body : each.end].strip()]
    return without_spans(text, empty).rstrip("\n") + "\n" if empty else text


def _is_latest(draft: Draft, copies: list[Record]) -> bool:
    """Whether a task's state is the last of format 1's. If not, the page's was typed or restored by hand."""
    if not copies:
        return False
    states = draft.catalog.latest_states(copies[0].project)
    return next((state.key for state in states if state.note_type == "day" and not state.at[11:]), "") == copies[0].key
