"""Rebuilds the views: the index, each project's state, loops and recent work, and the pages made from facts.

Outside git the first two are marked blocks in pages that people also write in. In git every branch would change those,
so there they are files of their own, which git ignores.
"""

from __future__ import annotations

from itertools import islice

from obsidian_memory.errors import Refused
from obsidian_memory.index.catalog import Entry
from obsidian_memory.markdown import escaping
from obsidian_memory.markdown.fields import write_note
from obsidian_memory.markdown.note import stem
from obsidian_memory.markdown.resolver import fold
from obsidian_memory.model.records import Record
from obsidian_memory.model.view_block import PAGE_MARK, START, with_block
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.views.durable import rebuild_durable
from obsidian_memory.operations.views.index import index_view
from obsidian_memory.vault import layout

_RECENT_TASKS = 10
# Bases sees a page's tags but not its text, and the properties of a project's page are the user's.
_OPEN_WORK = "#open-work"


def rebuild_views(draft: Draft, thorough: bool) -> None:
    """A fact's page is named after all that it holds, so one that exists is read only when `thorough`."""
    views = {page.path: _ProjectView(draft, page) for page in draft.catalog.project_pages()}
    hub = rebuild_durable(draft, thorough)
    index = index_view(draft, hub)
    if draft.in_git:
        _write_files(draft, index, views)
        return
    for page, view in views.items():
        _set_block(draft, page, view.text)
    draft.edit.write(layout.INDEX, with_block(draft.edit.read(layout.INDEX) or f"# {draft.word('index')}\n", index))


def _write_files(draft: Draft, index: str, views: dict[str, _ProjectView]) -> None:
    files = {layout.INDEX_VIEW: f"# {draft.word('index')}\n\n{index}\n\n{PAGE_MARK}\n"}
    for page, view in views.items():
        if view.text:
            name = f"{stem(page)} ({draft.word('view')})"
            values: dict[str, str | float] = {
                "type": "project-view",
                "project": draft.link(page),
                "open_loops": view.loop_count,
            }
            body = f"{view.text}\n\n{PAGE_MARK}"
            files[f"{layout.VIEWS}{name}.md"] = write_note(
                escaping.heading(name), values if draft.frontmatter else {}, body, draft.frontmatter
            )
    draft.replace_generated(files, {path for path in draft.scan.others if path.startswith(layout.VIEWS)})
    # Each folder ignores itself, so that it stays out of git on a branch that is older than the vault too.
    for folder in (layout.VIEWS, layout.DURABLE):
        if any(path.startswith(folder) for path in draft.edit.planned) and not draft.vault.has(f"{folder}.gitignore"):
            draft.edit.write(f"{folder}.gitignore", "*\n")
    # The vault has come into git, or from format 1, and its blocks would go stale.
    if START in (text := draft.edit.read(layout.INDEX) or ""):
        draft.edit.delete(layout.INDEX) if draft.index_is_only_ours() else draft.edit.write(
            layout.INDEX, with_block(text, "")
        )
        for page in views:
            _set_block(draft, page, "")


def _set_block(draft: Draft, page: str, view: str) -> None:
    try:
        if (text := draft.edit.read(page)) is not None:
            draft.edit.write(page, with_block(text, view))
    except (Refused, OSError) as error:
        draft.edit.remark(f"the view in {page} is not up to date: {error}")


class _ProjectView:
    """It has no checkbox of its own: each loop links to the place where its box is."""

    def __init__(self, draft: Draft, page: Entry) -> None:
        self._draft = draft
        self._page = page.path
        self.text, self.loop_count = "", 0
        catalog = draft.catalog
        if page.private:
            return
        project = "" if stem(page.path) == layout.GENERAL_PROJECT else stem(page.path)
        standing = catalog.standing
        states = list(filter(standing.is_current, standing.states(project)))
        loops = catalog.holding_columns("path, heading, date, text", "loop", "project_key = ?", fold(project))
        tasks = (
            task for task in catalog.of_type("task", [project]) if standing.is_current(task) or self._is_past(task)
        )
        recent = {
            task.identity: f"- {task.date} {self._link(task.path, task.title, task.title)}"
            for task in islice(tasks, _RECENT_TASKS)
        }
        sections = {
            "now": "\n\n".join(
                " · ".join(filter(None, [line, escaping.inline(state.branch) if states[1:] else ""]))
                for state in states
                for line in self._lines([(state.path, state.heading, state.date, state.text)])
            ),
            "loops": "\n".join(f"- {line}" for line in self._lines(loops)),
            "recent": "\n".join(recent.values()),
        }
        self.text = "\n\n".join(f"## {draft.word(key)}\n\n{body}" for key, body in sections.items() if body)
        self.text += f"\n\n{_OPEN_WORK}" if loops and self.text else ""
        self.loop_count = len(loops)

    def _is_past(self, task: Record) -> bool:
        """Work whose outcome was replaced since was still done."""
        standing = self._draft.catalog.standing
        return standing.status(task) in ("superseded", "archived") and not standing.is_private(task)

    def _lines(self, rows: list[tuple[str, str, str, str]]) -> list[str]:
        """From each record's path, heading, date and text. A block need not repeat the page that it stands in."""
        shown = (row for row in rows if self._draft.in_git or row[0] != self._page)
        return [f"{text} · {self._link(path, heading, date)}" for path, heading, date, text in shown]

    def _link(self, path: str, heading: str, display: str) -> str:
        return self._draft.link(path, "" if path.startswith(layout.PROJECTS) else heading, display)
