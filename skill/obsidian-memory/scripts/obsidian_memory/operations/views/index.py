"""The index: every note by type, and a diagram for each chain of reversed decisions."""

from __future__ import annotations

from functools import cache
from itertools import groupby, starmap
from operator import itemgetter

from obsidian_memory.index.catalog import Entry
from obsidian_memory.markdown import escaping
from obsidian_memory.markdown.note import NOTE_TYPES, RETIRED, stem
from obsidian_memory.markdown.text import shorten
from obsidian_memory.operations.draft import Draft
from obsidian_memory.vault import layout

_TYPES = ("project", "decision", "bug", *NOTE_TYPES, "note", "day")
# A note's path, type, status, project and date.
_Row = tuple[str, str, str, str, str]
_MAX_DIAGRAM_NODES = 12


def index_view(draft: Draft, hub: str) -> str:
    """`hub` is the path of the facts' hub page, or "" when there is none."""
    catalog = draft.catalog
    # A task's file is named after its title, which may be a private note's.
    hidden = {layout.MARKER, layout.PROFILE, *catalog.private_task_files()}
    groups: dict[str, list[_Row]] = {kind: [] for kind in _TYPES}
    for row in catalog.listed():
        if row[0] not in hidden:
            groups.get(row[1], groups["note"]).append(row)
    statuses = catalog.note_statuses()
    namesakes = set(draft.resolver.namesakes())

    @cache
    def detail(text: str) -> str:
        return f" · {label}" if (label := escaping.label(text)) else ""

    def listing(path: str, kind: str, status: str, project: str, date: str) -> str:
        link = draft.link(path) if path in namesakes else f"[[{stem(path)}]]"
        status, after = statuses.get(path, status), "" if kind == "project" else detail(project) + detail(date)
        return f"- ~~{link}~~{after} · {status}" if status in RETIRED else f"- {link}{after}"

    blocks = [draft.link(hub, display=draft.word("hub"))] if hub else []
    for kind, rows in groups.items():
        if kind != "project":
            rows.sort(key=itemgetter(4), reverse=True)
        if rows:
            lines = _month_lines(draft, rows) if kind == "day" else starmap(listing, rows)
            blocks += [f"## {draft.word(kind)}", "\n".join(lines)]
        if kind == "decision" and (diagrams := _diagrams(draft, [row[0] for row in rows], statuses)):
            blocks += [f"### {draft.word('reversals')}", *diagrams]
    return "\n\n".join(blocks) or draft.word("none_yet")


def _month_lines(draft: Draft, days: list[_Row]) -> list[str]:
    lines = []
    for month, rows in groupby(days, lambda row: row[4][:7]):
        links = (draft.link(path, display=stem(path).removeprefix(f"{month}-")) for path, *_ in sorted(rows))
        lines.append(f"- **{month or '?'}** {' · '.join(links)}")
    return lines


def _diagrams(draft: Draft, decisions: list[str], statuses: dict[str, str]) -> list[str]:
    known = dict.fromkeys(decisions)
    successors = draft.catalog.standing.note_successors
    steps = {(old, new.path) for old in known.keys() & statuses for new in successors(old) if new.path in known}
    neighbours: dict[str, list[str]] = {}
    for old, new in sorted(steps):
        neighbours.setdefault(old, []).append(new)
        neighbours.setdefault(new, []).append(old)
    diagrams, seen = [], set()
    for path in known:
        if path in neighbours and path not in seen:
            chain = [path]
            seen.add(path)
            for member in chain:
                fresh = [other for other in dict.fromkeys(neighbours[member]) if other not in seen]
                seen.update(fresh)
                chain += fresh
            shown = (draft.catalog.entries_where("path = ?", member)[0] for member in chain[:_MAX_DIAGRAM_NODES])
            diagrams.append(_diagram([*shown][::-1], steps, statuses))
    return diagrams


def _diagram(chain: list[Entry], steps: set[tuple[str, str]], statuses: dict[str, str]) -> str:
    lines = ["```mermaid", "flowchart LR" if len(chain) <= 3 else "flowchart TD"]
    for number, entry in enumerate(chain):
        style = ":::old" if statuses.get(entry.path, entry.status) in RETIRED else ""
        lines.append(f"  n{number}[{escaping.mermaid_label(shorten(entry.title, 80))}]{style}")
    for before, old in enumerate(chain):
        for after, new in enumerate(chain):
            if (old.path, new.path) in steps:
                lines.append(f"  n{before} -->{f'|{new.date}|' if new.date else ''} n{after}")
    return "\n".join([*lines, "  classDef old stroke-dasharray: 4 4", "```"])
