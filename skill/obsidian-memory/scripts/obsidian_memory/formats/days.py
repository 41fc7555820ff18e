"""A day's note: one section a task, closed by a line that names its project and carries its id.

Git's union merge keeps only one copy of the lines with which two sides' additions start or end, and of any four
equal lines in a row. So a section starts and ends with a line of its own, and in a repository so is every fourth.
"""

from __future__ import annotations

import re

from obsidian_memory.formats.note import link_name, stem, unescape
from obsidian_memory.formats.sections import BLOCK_ID, append_block, read_items, read_sections

_FOOTER = r"(?m)^[-*+] [*_](?:Recorded at|记录于) \d\d:\d\d[^\n\[]*(\[\[[^\n\]]*\]\])?[*_] \^([a-z0-9]{6})[ \t]*$"
_MERGE_RUN = 4


class Task:
    """Offsets: the heading at `start`, its lines from `body`, the closing line at `footer`, the rest from `end`.

    A section that someone else wrote has no closing line: its `id` and `project` are "", and `footer` is `end`.
    """

    __slots__ = ("body", "end", "footer", "id", "line", "project", "start", "title")

    def __init__(self, title: str, line: int, start: int, body: int, end: int) -> None:
        self.title = title
        self.line = line
        self.start = start
        self.body = body
        self.footer = self.end = end
        self.project = self.id = ""


def read_tasks(text: str) -> list[Task]:
    footer = re.compile(_FOOTER)
    tasks = []
    for section in read_sections(text):
        if section.level == 2:
            task = Task(unescape(section.title), section.line, section.start, section.body, section.end)
            if found := footer.search(text, section.body, section.end):
                task.footer, task.end = found.start(), min(found.end() + 1, len(text))
                task.project, task.id = stem(link_name(found[1] or "")), found[2]
                task.title = task.title.removesuffix(f" ({task.project})")
            tasks.append(task)
    return tasks


def add_task(text: str, heading: str, lines: list[str], recorded: str, task_id: str, in_git: bool) -> str:
    # The blank line under the heading is the first of a run.
    marked = _marked(lines, task_id, 1) if in_git else lines
    return append_block(text, "\n".join([f"## {heading}", "", *marked, f"- *{recorded}* ^{task_id}"]))


def extend_task(text: str, task: Task, lines: list[str]) -> str:
    """Add to a task the lines that it lacks."""
    known = {item.text for item in read_items(text, task.body, task.footer)}
    new = [line for line in lines if re.sub(BLOCK_ID, "", line[2:]) not in known]
    return text[: task.footer] + "".join(line + "\n" for line in new) + text[task.footer :]


def _marked(lines: list[str], task_id: str, run: int) -> list[str]:
    return [
        f"{line} ^{task_id}-{number // _MERGE_RUN}" if number % _MERGE_RUN == 0 else line
        for number, line in enumerate(lines, run + 1)
    ]


def add_loose_lines(text: str, lines: list[str]) -> str:
    """Add list items that belong to no task, above the first section."""
    at = next((section.start for section in read_sections(text) if section.level > 1), len(text))
    head, block = text[:at].rstrip("\n"), "\n".join(lines)
    joined = f"{head}\n{block}\n" if head.rpartition("\n")[2].startswith("- [") else append_block(head, block)
    return joined + ("\n" + text[at:] if text[at:] else "")


def space_tasks(text: str) -> str:
    """Put back the blank line that a merge drops between two tasks."""
    return re.sub(_FOOTER + r"\n(?=## )", r"\g<0>\n", text)
