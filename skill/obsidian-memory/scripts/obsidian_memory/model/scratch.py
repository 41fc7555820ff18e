"""Lines in the three scratch files. All projects and tasks share those files, so each line ends by naming its own.

- Fix lost emails (task 3f2a1c, by 9c1e40.77ab02, on main) (project: shop)
- Add an outbox (task 3f2a1c) (project: shop)
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from zlib import crc32

from obsidian_memory.markdown.note import as_typed
from obsidian_memory.markdown.sections import Item, read_items, section_items
from obsidian_memory.markdown.wording import STATE_SECTIONS, spellings, word
from obsidian_memory.vault import git
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.project import find_place

_PROJECT = r" \(project: ((?:[^()]|\([^()]*\))+)\)$"
_TASK = r" \(task ([0-9a-f]{6})(?:, by ([0-9a-f]*)\.([0-9a-f]*)(?:, on (\S+))?)?\)$"
_NOTHING = ("none", "n/a", "无", "暂无", "...", "…")

# What is needed to carry on comes first, because the end of a brief is what gets cut.
_SECTIONS = ("task", "next", "blockers", "recovery", "done", "in_progress")
_FIRST_LINES = 3


class Checkpoint:
    """One unfinished task. A project's lines that name no task, as people type them, make one with the id "".

    `worktree` and `session` are short hashes of who saved it last, on `branch`. `lines` has each heading's words and
    items.
    """

    def __init__(self, task_id: str, project: str) -> None:
        self.id = task_id
        self.project = project
        self.worktree = self.session = self.branch = ""
        self.lines: dict[str, list[tuple[str, Item]]] = {}

    def words(self, section: str) -> list[str]:
        return [words for words, _ in self.lines.get(section, [])]

    @property
    def title(self) -> str:
        return "; ".join(self.words("task"))

    def write_line(self, section: str, words: str) -> str:
        on = f", on {self.branch}" if self.branch else ""
        by = f", by {self.worktree}.{self.session}{on}" if section == "task" and (self.worktree or self.session) else ""
        return write_line(f"{words} (task {self.id}{by})" if self.id else words, self.project)


def write_line(text: str, project: str) -> str:
    return f"- {text} (project: {project})" if project else f"- {text}"


def split_project(line: str) -> tuple[str, str]:
    """An item's words, and its project or ""."""
    words, project, _ = _split(line)
    return words, project


def _split(line: str) -> tuple[str, str, re.Match[str] | None]:
    project = re.search(_PROJECT, line)
    line = line[: project.start()] if project else line
    task = re.search(_TASK, line)
    return line[: task.start()] if task else line, project[1] if project else "", task


def texts_by_project(text: str) -> dict[str, str]:
    """A scratch file as each project's own, with all other lines blank. "" has the lines of no project."""
    lines = text.split("\n")
    owners = [""] * len(lines)
    for item in read_items(text):
        count = text.count("\n", item.start, item.end - 1) + 1
        owners[item.line - 1 : item.line - 1 + count] = [split_project(item.text)[1]] * count
    # The marks are no part of what a line says, and would be searched and shown with it.
    lines = [_split(line)[0] for line in lines]
    return {
        project: "\n".join(line if owner == project or line[:1] == "#" else "" for line, owner in zip(lines, owners))
        for project in dict.fromkeys(["", *owners])
    }


def is_prompt(line: str) -> bool:
    """Whether an item is a template's empty slot, such as `Goal:` or `none`."""
    return line.endswith((":", "：")) or line.lower().strip("()（）") in _NOTHING


def read_checkpoints(text: str, sections: tuple[str, ...] = STATE_SECTIONS) -> list[Checkpoint]:
    """The lines under these headings, which are named by their keys in `wording`. The last one saved comes last."""
    found: dict[tuple[str, str], Checkpoint] = {}
    for section in sections:
        for item in section_items(text, spellings(section)):
            words, project, task = _split(item.text)
            if project or task or not is_prompt(words):
                key = (task[1] if task else "", project)
                checkpoint = found.setdefault(key, Checkpoint(*key))
                checkpoint.lines.setdefault(section, []).append((words, item))
                if task and task[2] is not None:
                    checkpoint.worktree, checkpoint.session, checkpoint.branch = task[2], task[3], task[4] or ""
    return list(found.values())


def short_hash(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')) >> 8:06x}" if text else ""


class Caller:
    """Who is asking: from which worktree and, where the host tells, in which conversation."""

    def __init__(self, context: Context) -> None:
        self.place = place = find_place(context)
        self.worktree = short_hash(place.root) if place else ""
        self.session = short_hash(context.session)
        self.branch = place.branch if place else ""
        trees = git.worktrees(place.root) if place else []
        self._other_worktrees = set(map(short_hash, trees)) - {self.worktree}

    def saved(self, checkpoint: Checkpoint) -> bool:
        """Whether this very conversation saved it. Its subagents share its id, but may have their own worktrees."""
        return bool(self.session) and checkpoint.session == self.session and checkpoint.worktree == self.worktree

    def is_here(self, checkpoint: Checkpoint) -> bool:
        return checkpoint.worktree == self.worktree != ""

    def is_elsewhere(self, checkpoint: Checkpoint) -> bool:
        """Whether it belongs to another worktree that still exists. That of a removed one is anybody's to resume."""
        return checkpoint.worktree in self._other_worktrees

    def is_on_its_branch(self, checkpoint: Checkpoint) -> bool:
        return as_typed(checkpoint.branch) in ("", self.branch)

    def closeness(self, checkpoint: Checkpoint) -> tuple[bool, ...]:
        is_here = checkpoint.worktree == self.worktree
        return self.saved(checkpoint), is_here, not self.is_elsewhere(checkpoint), self.is_on_its_branch(checkpoint)

    def own_first(self, checkpoints: Iterable[Checkpoint]) -> list[Checkpoint]:
        """Among equally close ones, the last saved comes first."""
        return sorted(checkpoints, key=self.closeness)[::-1]


def interrupted(context: Context, state: str, buffer: str, projects: Sequence[str] | None) -> list[tuple[str, str]]:
    """A brief's lines, each with its project: the caller's own task in full, then the other tasks by title.

    `state` and `buffer` are the two scratch files' text. `projects` are those in force, nearest first; None means all.
    """
    checkpoints = read_checkpoints(state)
    if not checkpoints:
        return []
    caller = Caller(context)
    order = [*(projects or ()), ""]

    def distance(task: Checkpoint) -> int:
        return 0 if projects is None else order.index(task.project) if task.project in order else len(order)

    # Work saved here under another project's name must come back here too, after the rest.
    ranked = caller.own_first(each for each in checkpoints if distance(each) < len(order) or caller.is_here(each))
    ranked.sort(key=lambda each: (not caller.saved(each), distance(each)))
    notes = {(each.id, each.project): each.lines for each in read_checkpoints(buffer, ("in_progress",))}
    first: list[tuple[str, str]] = []
    shown: set[str] = set()
    titles, rest = [], []
    for checkpoint in ranked:
        project = checkpoint.project
        # Its changes may not be in this checkout.
        on = "" if caller.is_on_its_branch(checkpoint) else f" (on {checkpoint.branch})"
        is_second = project in shown or (shown and distance(checkpoint) == len(order))
        if checkpoint.id and (is_second or caller.is_elsewhere(checkpoint)):
            titles.append((f"Other task: {checkpoint.title}{on}", project))
            continue
        shown.add(project)
        checkpoint.lines.update(notes.get((checkpoint.id, project), {}))
        for section in _SECTIONS:
            end = on if section == "task" else ""
            lines = [(f"{word(section, 'en')}: {words}{end}", project) for words in checkpoint.words(section)]
            lines = lines[::-1] if section in ("done", "in_progress") else lines
            first += lines[:_FIRST_LINES]
            rest += lines[_FIRST_LINES:]
    return first + titles + rest
