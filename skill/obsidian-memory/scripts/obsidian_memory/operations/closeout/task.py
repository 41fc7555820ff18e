"""Records one finished task: its section in the day, its notes, its facts, its loops and its state, all linked."""

from __future__ import annotations

from typing import NamedTuple

from obsidian_memory.index.repository import IN_REPOSITORY
from obsidian_memory.markdown import escaping
from obsidian_memory.markdown.links import find_links
from obsidian_memory.markdown.note import RETIRED, as_typed
from obsidian_memory.markdown.sections import heading_key, read_items
from obsidian_memory.markdown.text import one_line, shorten
from obsidian_memory.markdown.titles import title_key
from obsidian_memory.model.days import Task, free_heading, labelled, plain_line, read_tasks
from obsidian_memory.model.reading import task_key
from obsidian_memory.operations.checkpoint import clear_finished
from obsidian_memory.operations.closeout.identity import place, refuse_rivals
from obsidian_memory.operations.closeout.notes import Origin, adds_to, create_note, fill_note
from obsidian_memory.operations.closeout.shape import Request
from obsidian_memory.operations.day_entry import DayEntry
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.loops import loop_lines, state_lines
from obsidian_memory.operations.projects import ensure_project
from obsidian_memory.operations.remember import fact_lines, name_disputes
from obsidian_memory.operations.request import map_strings
from obsidian_memory.operations.retire import replacement_line, withdrawal_lines
from obsidian_memory.secrets.scan import mask
from obsidian_memory.vault import layout
from obsidian_memory.vault.edit import Outcome
from obsidian_memory.vault.project import Place


class Recorded(NamedTuple):
    """`findings` counts, by rule, what doctor finds in the files just written."""

    outcome: Outcome
    findings: dict[str, int]

    @property
    def health(self) -> str:
        found = ", ".join(f"{number} {rule}" for rule, number in self.findings.items())
        return f"doctor: {found} in these files" if found else "doctor: these files are coherent"


def task_title(request: Request) -> str:
    titles = [item["title"] for key in ("decisions", "bugs", "notes") for item in request.get(key, [])]
    return one_line(request.get("task") or shorten(mask(next(iter(titles + request.get("changed", [])), "")), 80))


def record_task(draft: Draft, request: Request, where: Place | None, date: str) -> None:
    """In the request, `forget` and each fact's `supersedes` hold records, not handles."""
    request = map_strings(request, draft.edit.masked)
    title = task_title(request) or draft.word("untitled")
    page = ensure_project(draft, request.get("project", ""), where)
    if not page and request.keys() & {"open", "state"}:
        ensure_project(draft, layout.GENERAL_PROJECT, None)  # For their view.
    content = {key: value for key, value in request.items() if key not in ("facts", "forget")}
    entry = DayEntry(draft, date, page, where, title, (content, [f["text"] for f in request.get("facts", [])]))
    heading, said = _earlier(entry, title)
    root = where.root if where else ""
    origin = Origin(date, draft.link(entry.path, heading), entry.project_link, root, entry.stamp)
    changed = (plain_line(draft.text(line)) for line in request.get("changed", []))
    lines = [
        *(f"- {line}" for line in dict.fromkeys(changed) if line not in (said or ())),
        *_write_notes(entry, request, origin, said or set()),
        *loop_lines(entry, request.get("done", []), request.get("open", []), said or set()),
        *state_lines(entry, request.get("state", "")),
        *fact_lines(entry, request.get("facts", [])),
        *withdrawal_lines(entry, request.get("forget", [])),
    ]
    if lines or (said is None and (task_title(request) or not request.keys() & {"forget", "facts"})):
        entry.add_task(heading, lines)
        name_disputes(entry, request.get("facts", []))
    clear_finished(draft, title, entry.project)


def _earlier(entry: DayEntry, title: str) -> tuple[str, set[str] | None]:
    """The task's heading, and the lines that it has if it was closed out before: on this day, in this project."""
    draft = entry.draft
    paths = {task.path for task in draft.catalog.where("key = ?", task_key(entry.date, title))} | {entry.path}
    texts = {path: draft.note(path).text for path in sorted(paths)}
    tasks = {path: read_tasks(text) for path, text in texts.items()}
    earlier = [(path, task) for path in tasks for task in tasks[path] if _is_same(task, title, entry.project)]
    said = {item.text for path, task in earlier for item in read_items(texts[path], task.body, task.footer)}
    taken = {heading_key(task.heading) for task in tasks[entry.path]}
    heading = next((task.heading for path, task in earlier if path == entry.path), "")
    return heading or free_heading(
        escaping.heading(title), entry.project, draft.language, taken
    ), said if earlier else None


def _is_same(task: Task, title: str, project: str) -> bool:
    names = map(title_key, (task.title, as_typed(task.heading)))
    return task.stamp is not None and task.stamp.project == project and title_key(as_typed(title)) in names


def _write_notes(entry: DayEntry, request: Request, origin: Origin, said: set[str]) -> list[str]:
    draft = entry.draft
    items = [("decision", item) for item in request.get("decisions", [])]
    items += [("bug", item) for item in request.get("bugs", [])]
    items += [(item.get("type", "reference"), item) for item in request.get("notes", [])]
    first_links = (link for line in said if line.startswith("**") for link in find_links(line)[:1])
    written = {path for link in first_links if (path := draft.resolver.resolve(link.path, ""))}
    placements = []
    for kind, item in items:
        # A retry finds its own note even if that was reversed since. New words must not go into history unseen.
        own = {path for path in written if not (draft.note(path).status in RETIRED and adds_to(draft, path, item))}
        placements.append(place(draft, kind, item, entry.project, origin.date, own))
        refuse_rivals(placements)
        if placements[-1].is_new:
            create_note(draft, kind, item, placements[-1], origin)
    lines: dict[str, list[str]] = {}
    for (kind, item), placement in zip(items, placements):
        fill_note(draft, item, placement, origin)
        verb = {"decision": "decided", "bug": "fixed" if "fix" in item else "found"}.get(kind, "noted")
        olds = [draft.text(old) if old.startswith(IN_REPOSITORY) else draft.link(old) for old in placement.replaces]
        replaced = draft.word("replacing") + ", ".join(olds) if olds else ""
        line = labelled(verb, draft.language, draft.link(placement.path) + replaced)
        below = [replacement_line(entry, old) for old in placement.replaced_lines]
        if placement.is_new or below or line not in said:
            lines.setdefault(f"- {line}", []).extend(below)
    return [each for line, below in lines.items() for each in (line, *below)]
