"""The pages generated from the fact lines that hold: a hub, one page for each kind, and one note for each fact."""

from __future__ import annotations

import re
import zlib
from collections import namedtuple
from itertools import islice
from operator import attrgetter

from obsidian_memory.markdown import escaping
from obsidian_memory.markdown.fields import write_note
from obsidian_memory.markdown.note import as_typed, stem
from obsidian_memory.markdown.text import shorten
from obsidian_memory.model.days import slug
from obsidian_memory.model.facts import RAW_KINDS
from obsidian_memory.model.view_block import PAGE_MARK
from obsidian_memory.operations.draft import Draft
from obsidian_memory.vault import layout

HUB = f"{layout.DURABLE}DurableHub.md"
_OUR_NAMES = re.compile(r"DurableHub\.md|Category-[^/]+\.md|items/[^/]+/[^/]*-[0-9a-f]{8}\.md")
_RECENT_DAYS = 7
_Fact = namedtuple("_Fact", "path note_type date project kind importance key text")


def rebuild_durable(draft: Draft, thorough: bool) -> str:
    """Returns the hub's path, or "" when there are no facts."""
    rows = draft.catalog.holding_columns(
        ", ".join(_Fact._fields), "fact", f"importance > 0 AND kind NOT IN {RAW_KINDS}"
    )
    current = list({(fact.project, fact.key): fact for fact in map(_Fact._make, rows)}.values())[::-1]
    stale = {path for path in draft.scan.others if path.startswith(layout.DURABLE)}
    known = {path[-11:-3]: path for path in stale}
    pages: dict[str, str] = {}
    kinds = []
    for kind in sorted({fact.kind for fact in current}):
        facts = sorted((fact for fact in current if fact.kind == kind), key=attrgetter("importance"), reverse=True)
        category, lines = f"{layout.DURABLE}Category-{kind}.md", []
        for fact in facts:
            importance = str(fact.importance)
            shown = f"{fact.path} {fact.date} {fact.project} {kind} {fact.text} {importance}"
            digest = f"{zlib.crc32(shown.encode()):08x}"
            path = known.get(digest)
            if thorough or not path:
                path = (
                    f"{layout.DURABLE}items/{fact.date or 'undated'}/{slug(as_typed(fact.text)) or 'fact'}-{digest}.md"
                )
                pages[path] = _fact_page(draft, fact, category)
            stale.discard(path)
            lines.append(f"- {fact.text} · {importance} · [[{stem(path)}|{fact.date or '?'}]]")
        mean = round(sum(fact.importance for fact in facts) / len(facts), 2)
        totals = draft.word("totals").format(count=len(facts), importance=mean)
        body = "\n".join([totals, "", *lines, "", _hub_link(draft)])
        pages[category] = _page(draft, kind.capitalize(), {"type": "category"}, body)
        kinds.append(f"- {draft.link(category, display=kind.capitalize())} ({len(facts)})")
    if current:
        recent = ["", f"## {draft.word('recent_days')}", "", *days] if (days := _recent_days(draft, current)) else []
        pages[HUB] = _page(draft, draft.word("hub"), {"type": "hub"}, "\n".join([*kinds, *recent]))
    # A fact whose note is out of reach for now is not gone.
    is_whole = not any(map(layout.is_surface, draft.scan.placeholders + draft.scan.unreadable))
    draft.replace_generated(pages, {path for path in stale if is_whole and is_our_page(path)})
    return HUB if current else ""


def is_our_page(path: str) -> bool:
    """Whether a file has a name that we generate. Someone may have put a note of their own beside those."""
    if path.startswith(layout.DURABLE):
        return bool(_OUR_NAMES.fullmatch(path, len(layout.DURABLE)))
    return layout.is_generated(path)


def _recent_days(draft: Draft, facts: list[_Fact]) -> list[str]:
    """Of facts given newest first. In git a day has many files, and its link leads to the last."""
    paths: dict[str, str] = {}
    for fact in (fact for fact in facts if fact.note_type == "day"):
        paths.setdefault(fact.date or stem(fact.path), fact.path)
    days = islice(paths.items(), _RECENT_DAYS)
    return [f"- {draft.link(path, display='' if day == stem(path) else day)}" for day, path in days]


def _hub_link(draft: Draft) -> str:
    return draft.link(HUB, display=draft.word("hub"))


def _page(draft: Draft, title: str, values: dict[str, str | float], body: str) -> str:
    return write_note(title, values if draft.frontmatter else {}, f"{body}\n\n{PAGE_MARK}", draft.frontmatter)


def _fact_page(draft: Draft, fact: _Fact, category: str) -> str:
    words = shorten(as_typed(fact.text), 100)
    values: dict[str, str | float] = {"type": "fact", "title": escaping.label(words), "kind": fact.kind}
    values.update(importance=fact.importance, status="active", project=fact.project, created=fact.date)
    links = [f"{draft.word('from')} {draft.link(fact.path)}", draft.link(category, display=fact.kind.capitalize())]
    body = f"{fact.text}\n\n{' · '.join([*links, _hub_link(draft)])}"
    return _page(draft, escaping.heading(words), values, body)
