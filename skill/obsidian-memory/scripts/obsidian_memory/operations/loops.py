"""Opens a project's loops, closes the ones that a closeout names, and sets where the project stands."""

from __future__ import annotations

from obsidian_memory.markdown.note import as_typed
from obsidian_memory.markdown.text import shorten
from obsidian_memory.markdown.titles import finishes, resembles
from obsidian_memory.model.days import labelled, split_trailer
from obsidian_memory.model.project_page import tick
from obsidian_memory.model.reading import words_key
from obsidian_memory.model.records import Record, share_scope
from obsidian_memory.operations.day_entry import DayEntry, project_page_of
from obsidian_memory.operations.draft import Draft
from obsidian_memory.vault import layout
from obsidian_memory.vault.project import projects_in_reach

_NAMED = 3


def loop_lines(entry: DayEntry, done: list[str], opened: list[str], said: set[str]) -> list[str]:
    """A task's lines for the loops that it closes and opens. `said` are the lines that it has already."""
    if not done and not opened:
        return []
    draft = entry.draft
    loops = _open_loops(draft, _own(entry))
    closed = labelled("closed", draft.language, "")
    closed_before = [split_trailer(line.partition("** ")[2])[0] for line in said if line.startswith(closed)]
    lines = []
    for typed in done:
        line = draft.text(typed)
        key, words = words_key(line), as_typed(line)
        named = _finished_by(line, loops, entry.project)
        # A retry must not go on to the next best loop.
        is_exact = any(loop.key == key and share_scope(loop.project, entry.project) for loop in named)
        if not is_exact and any(words_key(old) == key or finishes(words, as_typed(old)) for old in closed_before):
            continue
        if len(named) == 1:
            loops.remove(named[0])
            lines.append(_close(entry, named[0]))
            if not is_exact:
                draft.edit.remark(f"ticked: {_quoted(named[0], entry.project)}")
        elif alike := named or [loop for loop in loops if resembles(words, loop.title)]:
            choices = "; ".join(_quoted(loop, entry.project) for loop in alike[:_NAMED])
            reason = "several open loops match" if named else "if it finishes one of these, repeat with its words"
            reason += '; repeat with its "project"' * (len({loop.project for loop in named}) > 1)
            draft.edit.remark(f'not ticked: "{shorten(line, 40)}": {reason}: {choices}')
            lines += [] if named else [f"- {line}"] * (line not in said)
        else:
            lines.append(f"- {labelled('closed', draft.language, line)}")
            known = draft.catalog.where("key = ? AND type = 'loop'", key)
            draft.unknown_loops += [] if any(share_scope(old.project, entry.project) for old in known) else [typed]
    still_open = {loop.key for loop in loops if loop.project.casefold() == _own(entry).casefold()}
    new = {key: line for line in map(draft.text, opened) if (key := words_key(line)) not in still_open}
    return [*lines, *(f"- [ ] {line}" for line in new.values())]


def close_loops(draft: Draft, done: list[str], project: str) -> list[str]:
    """For a task that is recorded in another vault. Returns the lines that name no one loop here either."""
    loops, unknown = _open_loops(draft, project), []
    for line in done:
        if len(named := _finished_by(draft.text(line), loops, project)) != 1:
            unknown.append(line)
            continue
        loop = loops.pop(loops.index(named[0]))
        entry = DayEntry(draft, draft.vault.context.today, project_page_of(draft, loop), None, "closed", loop.key)
        claim = _close(entry, loop, in_task=False)
        entry.add_lines([claim] if draft.in_git else [])
        draft.edit.remark(f"ticked: {_quoted(loop, project)}")
    return unknown


def _open_loops(draft: Draft, project: str) -> list[Record]:
    """A task may close any that the brief showed: also those of no project, of its packages and of its monorepo."""
    return [*draft.catalog.holding("loop", [*projects_in_reach(draft.vault, project), ""])]


def _finished_by(line: str, loops: list[Record], project: str) -> list[Record]:
    """The loops that a line names best: by their very words if it can, and the project's own before the others."""
    key, words = words_key(line), as_typed(line)
    named = [loop for loop in loops if loop.key == key] or [loop for loop in loops if finishes(words, loop.title)]
    return [loop for loop in named if loop.project.casefold() == project.casefold()] or named


def _quoted(loop: Record, project: str) -> str:
    return f'"{shorten(loop.title, 60)}"' + ("" if share_scope(loop.project, project) else f" in {loop.project}")


def _close(entry: DayEntry, loop: Record, in_task: bool = True) -> str:
    """In git the box is in a file that another branch may change, so the line that closes it is all that is written."""
    if not entry.draft.in_git:
        entry.draft.change(loop.path, lambda text: tick(text, loop.line))
    return f"- {entry.claim('closed', loop, in_task)}"


def state_lines(entry: DayEntry, state: str) -> list[str]:
    """In git a state names those that it follows. After a merge, that tells a replaced one from the other branch's."""
    draft = entry.draft
    line = draft.text(state)
    # Catching up on an old conversation must not put an old state over a newer one.
    is_today = entry.date == draft.vault.context.today
    current = [old for old in draft.catalog.standing.states(_own(entry)) if is_today or old.at < entry.at]
    holding = [(old.key, old.branch) for old in current if draft.catalog.standing.is_current(old)]
    if not line or holding == [(words_key(line), entry.stamp.branch)] or _was_said(entry, line):
        return []
    names = [old.state_name for old in current if draft.in_git]
    follows = [f"  - {labelled('follows', draft.language, ', '.join(names))}"] if names else []
    return [f"- {labelled('state', draft.language, line)}", *follows]


def _was_said(entry: DayEntry, line: str) -> bool:
    """Of an earlier day, whose state may since have been replaced."""
    same = entry.draft.catalog.where("key = ? AND type = 'state' AND date = ?", words_key(line), entry.date)
    return entry.date != entry.draft.vault.context.today and any(same)


def _own(entry: DayEntry) -> str:
    return "" if entry.project == layout.GENERAL_PROJECT else entry.project
