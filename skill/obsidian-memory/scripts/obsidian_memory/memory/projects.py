"""A project's page: finding or making it, and keeping its picture and its open loops current."""

from __future__ import annotations

import re

from obsidian_memory.formats import loops, markdown
from obsidian_memory.formats.names import content_words, file_name, same_task, title_key
from obsidian_memory.formats.note import Note, stem
from obsidian_memory.formats.sections import (
    Item,
    append_to_section,
    find_section,
    replace_section,
    section_items,
    without_items,
)
from obsidian_memory.formats.text import shorten
from obsidian_memory.formats.wording import spellings
from obsidian_memory.memory.draft import Draft
from obsidian_memory.vault import layout
from obsidian_memory.vault.project import Repository, page_of, project_pages

_RECENT_TASKS = 10
_RECENT_LINE = re.compile(r"\d{4}-\d\d-\d\d \[\[[^\]]*\]\]")
_REOPENED = re.compile(rf" \((?:{'|'.join(spellings('reopened'))}) [\d-]{{10}}\)$")


def ensure_project(draft: Draft, name: str, repository: Repository | None, date: str) -> str:
    """The page of the named project, else of the repository, made if need be. "" when there is neither."""
    # A page that was merged into another has left its name to that one.
    pages = sorted(project_pages(draft.vault), key=lambda page: bool(page.superseded_by))
    own = page_of(repository, pages) if repository else None
    if repository and (not name or title_key(name) == title_key(repository.name) or (own and _is_named(own, name))):
        owner = repository.remote.split("/")[-2] if repository.remote else repository.parent_name
        path = own.path if own else _create(draft, name or repository.name, owner, date)
        claim(draft, path, repository)
        return path
    if not name:
        return ""
    return next((page.path for page in pages if _is_named(page, name)), "") or _create(draft, name, "project", date)


def claim(draft: Draft, path: str, repository: Repository) -> None:
    """Tie a page to a repository, so that any clone, worktree or renamed folder finds it."""
    for key, value in (("remote", repository.remote), ("root_commit", repository.root_commit(may_run_git=True))):
        if value:
            draft.add_to_field(path, key, [value])


def _is_named(page: Note, name: str) -> bool:
    return title_key(name) in map(title_key, (stem(page.path), page.title, *page.aliases))


def _create(draft: Draft, name: str, qualifier: str, date: str) -> str:
    is_taken = draft.resolver.resolve(f"/{layout.PROJECTS}{file_name(name)}", "")
    path = draft.new_path(layout.PROJECTS, draft.edit.masked(name), qualifier if is_taken else "project")
    values = {"type": "project", "status": "active", "created": date, "updated": date}
    draft.create(path, stem(path) if is_taken else name, {**values, "tags": ["project"]})
    return path


def finish(draft: Draft, path: str, date: str) -> None:
    """Date a changed page. Where a section is new, put two blank lines above the later ones.

    Git then finds four equal lines between two clones' sections, and merges each with its namesake.
    """
    draft.touch(path, date)
    text = draft.note(path).text
    if text.count("\n## ") > (draft.edit.original(path) or b"").count(b"\n## "):
        names = "|".join(spellings("loops") + spellings("recent"))
        draft.edit.write(path, re.sub(rf"(?<=[^\n])\n\n(?=## (?:{names})\n)", "\n\n\n", text))


def set_state(draft: Draft, path: str, state: str) -> None:
    def change(text: str) -> str:
        if section := find_section(text, spellings("now")):
            return replace_section(text, section, state)
        return append_to_section(text, draft.headings("now"), state, before=spellings("loops") + spellings("recent"))

    draft.change(path, change)


def open_loops(draft: Draft, path: str, lines: list[str], date: str) -> None:
    text = draft.note(path).text
    known = loops.read_loops(text)
    still_open = {title_key(_REOPENED.sub("", loop.text)) for loop in loops.still_open(known)}
    ever = {title_key(loop.text) for loop in known}
    new = {key: line for line in lines if (key := title_key(line)) not in still_open}
    # A reopened loop needs other words, or a merge would take it for a stale copy of the ticked one.
    again = f" ({draft.word('reopened')} {date})"
    if block := "\n\n".join(f"- [ ] {line}{again if key in ever else ''}" for key, line in new.items()):
        draft.edit.write(
            path, append_to_section(text, draft.headings("loops"), block, spaced=True, before=spellings("recent"))
        )


def close_loops(draft: Draft, path: str, lines: list[str]) -> list[str]:
    """Tick the loop that each line names. Returns the lines in the loops' own words."""
    text = draft.note(path).text
    known = [(content_words(_REOPENED.sub("", loop.text)), loop) for loop in loops.read_loops(text)]
    still_open = {loop.start for loop in loops.still_open([loop for _, loop in known])}
    closed = []
    for line in lines:
        matches = _best_matches(line, known)
        candidates = [loop for loop in matches if loop.start in still_open] or matches[-1:]
        if len(candidates) == 1:
            text = loops.tick(text, candidates[0]) if candidates[0].start in still_open else text
        else:
            choices = "; ".join(shorten(loop.text, 40) for loop in candidates[:3])
            problem = f"several open loops match: {choices}" if candidates else "no open loop matches"
            draft.edit.remark(f'not ticked: "{shorten(line, 40)}": {problem}')
        closed.append(candidates[0].text if len(candidates) == 1 else line)
    draft.edit.write(path, text)
    return closed


def _best_matches(line: str, known: list[tuple[frozenset[str], Item]]) -> list[Item]:
    words = content_words(line)
    same = [loop for other, loop in known if other == words]
    exact = [loop for loop in same if title_key(_REOPENED.sub("", loop.text)) == title_key(line)]
    return exact or same or [loop for other, loop in known if same_task(words, other)]


def add_recent_task(draft: Draft, path: str, date: str, heading: str, title: str) -> None:
    """List the task, newest first. Older lines of ours drop off the end; their days keep them."""
    line = f"{date} {draft.link(layout.day_path(date), heading, markdown.label(title) or date)}"
    text = draft.note(path).text
    ours = [item for item in section_items(text, spellings("recent")) if _RECENT_LINE.fullmatch(item.text)]
    lines = sorted(dict.fromkeys([line, *(item.text for item in ours)]), key=lambda line: line[:10], reverse=True)
    block = "\n".join(f"- {line}" for line in lines[:_RECENT_TASKS])
    draft.edit.write(path, append_to_section(without_items(text, ours), draft.headings("recent"), block))
