"""A day's note: one section a task, closed by a line that names its project and carries its id.

Git's union merge keeps only one copy of the lines with which two sides' additions start or end, and of any four
equal lines in a row. So a section starts and ends with a line of its own, and in a repository so is every fourth.
Two clones' tasks of one title can still end up sharing a heading. Their ids start alike, which tells where it is.
"""

from __future__ import annotations

import re

from obsidian_memory.formats.facts import Fact, read_facts
from obsidian_memory.formats.fences import blank_fences
from obsidian_memory.formats.note import named_note, stem, unescape
from obsidian_memory.formats.sections import BLOCK_ID, append_block, read_items, read_sections

_FOOTER = r"(?m)^[-*+] [*_](?:Recorded at|记录于) \d\d:\d\d[^\n\[]*(\[\[[^\n\]]*\]\])?[*_] \^([a-z0-9]{6})[ \t]*$"
_MERGE_RUN = 4
_HALF_ID = 3


class Task:
    """Offsets: the heading at `start`, its lines from `body`, the closing line at `footer`, the rest from `end`.

    A section that someone else wrote has no closing line: its `id` and `project` are "", and `footer` is `end`.
    One that lost its heading in a merge has its namesake's title, and its `start` is its `body`.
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
    visible = blank_fences(text)
    tasks = []
    titles: dict[str, str] = {}
    for section in read_sections(text):
        if section.level != 2:
            continue
        task = Task(unescape(section.title), section.line, section.start, section.body, section.end)
        tasks.append(task)
        for found in footer.finditer(visible, section.body, section.end):
            if task.id:
                if not (title := titles.get(found[2][:_HALF_ID])):
                    break
                task = Task(title, task.line + text.count("\n", task.start, task.end), task.end, task.end, task.end)
                tasks.append(task)
            task.footer, task.end = found.start(), min(found.end() + 1, len(text))
            task.project, task.id = stem(named_note(found[1] or "")), found[2]
            task.title = titles[task.id[:_HALF_ID]] = task.title.removesuffix(f" ({task.project})")
    return tasks


def facts_with_projects(text: str, tasks: list[Task]) -> list[tuple[Fact, str]]:
    """A day's facts, each with the project that its line ends with, else its task's, else ""."""
    projects: dict[int, str] = {}
    for task in tasks:
        lines = range(task.line, task.line + text.count("\n", task.start, task.end))
        projects.update(dict.fromkeys(lines, task.project))
    return [(fact, fact.project(projects.get(fact.line, ""))) for fact in read_facts(text)[0]]


def new_task_id(title: str, *circumstances: object) -> str:
    """The first half follows from the title alone."""
    from hashlib import sha256

    return "".join(sha256(ascii(seed).encode()).hexdigest()[:_HALF_ID] for seed in (title, (title, circumstances)))


def add_task(text: str, heading: str, lines: list[str], recorded: str, task_id: str, in_git: bool) -> str:
    marked = _marked(lines, task_id, 0) if in_git else lines
    return append_block(text, "\n".join([f"## {heading}", "", *marked, f"- *{recorded}* ^{task_id}"]))


def extend_task(text: str, task: Task, lines: list[str], in_git: bool) -> str:
    """Add to a task the lines that it lacks."""
    items = read_items(text, task.body, task.footer)
    known = {item.text for item in items}
    new = [line for line in lines if re.sub(BLOCK_ID, "", line[2:]) not in known]
    marked = _marked(new, task.id, len(items)) if in_git else new
    return text[: task.footer] + "".join(line + "\n" for line in marked) + text[task.footer :]


def _marked(lines: list[str], task_id: str, lines_above: int) -> list[str]:
    # The blank line under the heading is the first of a run.
    return [
        f"{line} ^{task_id}-{number // _MERGE_RUN}" if number % _MERGE_RUN == 0 else line
        for number, line in enumerate(lines, lines_above + 2)
    ]


def add_loose_lines(text: str, lines: list[str]) -> str:
    """Add list items that belong to no task, above the first section."""
    at = next((section.start for section in read_sections(text) if section.level > 1), len(text))
    head, block = text[:at].rstrip("\n"), "\n".join(lines)
    joined = f"{head}\n{block}\n" if head.rpartition("\n")[2].startswith("- [") else append_block(head, block)
    return joined + ("\n" + text[at:] if text[at:] else "")


def mend_tasks(text: str) -> str:
    """Put back what a merge drops between two tasks: a blank line, or a heading that they shared."""
    tasks = [task for task in read_tasks(text) if task.id]
    if any(task.start == task.body for task in tasks):
        text = _with_headings(text, tasks)
    return re.sub(_FOOTER + r"\n(?=## )", r"\g<0>\n", text)


def _with_headings(text: str, tasks: list[Task]) -> str:
    """A task without a heading joins its project's task of that title, or else gets a heading of its own."""
    from obsidian_memory.formats.markdown import heading

    pieces: list[list[str]] = []
    homes: dict[tuple[str, str], list[str]] = {}
    at = 0
    for task in tasks:
        lines = text[task.body : task.footer].splitlines(keepends=True)
        is_stray = task.start == task.body
        if is_stray and (home := homes.get((task.title, task.project))) is not None:
            known = {re.sub(BLOCK_ID, "", line) for line in home}
            home += [line for line in lines if re.sub(BLOCK_ID, "", line) not in known]
        else:
            title = f"{task.title} ({task.project})" if task.project else task.title
            top = f"\n## {heading(title)}\n\n" if is_stray else text[at : task.body]
            pieces += [[top], lines, [text[task.footer : task.end]]]
            homes.setdefault((task.title, task.project), lines)
        at = task.end
    return "".join(line for piece in pieces for line in piece) + text[at:]
