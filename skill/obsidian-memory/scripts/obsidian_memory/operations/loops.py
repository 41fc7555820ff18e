"""Opens a project's loops, closes the ones that a closeout names, and sets where the project stands."""

from __future__ import annotations

from obsidian_memory.markdown.note import as_typed
from obsidian_memory.markdown.text import shorten
from obsidian_memory.markdown.titles import finishes, resembles
from obsidian_memory.model.days import labelled
from obsidian_memory.model.project_page import tick
from obsidian_memory.model.reading import words_key
from obsidian_memory.model.records import Record
from obsidian_memory.operations.day_entry import DayEntry
from obsidian_memory.vault import layout

_NAMED = 3


def loop_lines(entry: DayEntry, done: list[str], opened: list[str], said: set[str]) -> list[str]:
    """A task's lines for the loops that it closes and opens. `said` are the lines that it has already."""
    if not done and not opened:
        return []
    draft = entry.draft
    # The brief shows the loops of no project in every project, so any task may close them.
    loops: list[Record] = [*draft.catalog.holding("loop", [entry.project, ""])]
    closed_before = [
        line.partition("** ")[2] for line in said if line.startswith(labelled("closed", draft.language, ""))
    ]
    lines, unknown = [], []
    for line in map(draft.text, done):
        key, words = words_key(line), as_typed(line)
        named = [loop for loop in loops if loop.key == key]
        # A retry must not go on to the next best loop.
        if not named and any(words_key(old) == key or finishes(words, as_typed(old)) for old in closed_before):
            continue
        named = named or [loop for loop in loops if finishes(words, loop.title)]
        named = [loop for loop in named if loop.project] or named
        if len(named) == 1:
            loops.remove(named[0])
            lines.append(_close(entry, named[0]))
            if named[0].key != key:
                draft.edit.remark(f'ticked: "{shorten(named[0].title, 60)}"')
        elif alike := named or [loop for loop in loops if resembles(words, loop.title)]:
            choices = "; ".join(f'"{shorten(loop.title, 50)}"' for loop in alike[:_NAMED])
            reason = "several open loops match" if named else "if it finishes one of these, repeat with its words"
            draft.edit.remark(f'not ticked: "{shorten(line, 40)}": {reason}: {choices}')
            lines += [] if named else [f"- {line}"] * (line not in said)
        else:
            lines.append(f"- {labelled('closed', draft.language, line)}")
            unknown += [] if any(draft.catalog.where("key = ? AND type = 'loop'", key)) else [line]
    if unknown:
        others = f" and {len(unknown) - 1} more" if unknown[1:] else ""
        draft.edit.remark(f'not ticked: "{shorten(unknown[0], 40)}"{others}: no open loop matches')
    still_open = {loop.key for loop in loops if loop.project.casefold() == _own(entry).casefold()}
    new = {key: line for line in map(draft.text, opened) if (key := words_key(line)) not in still_open}
    return [*lines, *(f"- [ ] {line}" for line in new.values())]


def _close(entry: DayEntry, loop: Record) -> str:
    """In git the box is in a file that another branch may change, so the line that closes it is all that is written."""
    if not entry.draft.in_git:
        entry.draft.change(loop.path, lambda text: tick(text, loop.line))
    return f"- {entry.claim('closed', loop)}"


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
