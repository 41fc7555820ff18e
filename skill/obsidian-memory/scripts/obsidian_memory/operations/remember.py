"""Keeps facts, and names the older ones that they may contradict."""

from __future__ import annotations

from collections.abc import Callable
from sqlite3 import Connection

from obsidian_memory.index.catalog import Catalog
from obsidian_memory.index.store import VaultIndex
from obsidian_memory.markdown.text import shorten
from obsidian_memory.model.conflicts import subject_terms
from obsidian_memory.model.facts import DEFAULT_IMPORTANCE, RAW_KINDS, write_fact
from obsidian_memory.model.reading import words_key
from obsidian_memory.model.records import Record
from obsidian_memory.model.standing import NOT_CURRENT
from obsidian_memory.operations.closeout.shape import Request
from obsidian_memory.operations.day_entry import DayEntry, project_page_of
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.projects import ensure_project, find_project
from obsidian_memory.operations.request import map_strings
from obsidian_memory.operations.retire import replacement_line
from obsidian_memory.vault.project import Place, current_project
from obsidian_memory.vault.scan import ReadersScan
from obsidian_memory.vault.vault import Vault

# Each has the keys of a closeout's fact. Its `supersedes` has become the records that those handles name.
Facts = list[Request]

_DISPUTES_NAMED = 2
_WORDS_AS_HANDLE = 100


def remember(draft: Draft, facts: Facts, where: Place | None = None, words: Callable[[str], str] | None = None) -> None:
    """Add facts to today, outside any task. `words` makes their Markdown, in place of `draft.text`."""
    date = draft.vault.context.today
    facts = map_strings(facts, draft.edit.masked)
    homes = [_home(draft, fact, where) for fact in facts]
    for page, place in dict.fromkeys(homes):
        group = [fact for fact, home in zip(facts, homes) if home == (page, place)]
        entry = DayEntry(draft, date, page, place, group[0]["text"], [fact["text"] for fact in group])
        trailer = entry.trailer(has_claims=any(fact.get("supersedes") for fact in group))
        entry.add_lines(fact_lines(entry, group, trailer, words))
        name_disputes(entry, group)


def _home(draft: Draft, fact: Request, where: Place | None) -> tuple[str, Place | None]:
    """A fact's project page and place. A correction stays in the old record's project, wherever it is said."""
    if fact.get("kind") == "preference":
        return "", None
    page = next(filter(None, (project_page_of(draft, old) for old in fact.get("supersedes", []))), "")
    if page and page != find_project(draft, "", where):
        return page, None
    return ensure_project(draft, "", where), where


def fact_lines(
    entry: DayEntry, facts: Facts, trailer: str = "", words: Callable[[str], str] | None = None
) -> list[str]:
    """A line for each fact that is news, and under it one for each record that it replaces."""
    draft = entry.draft
    lines, said = [], set()
    for fact in facts:
        keywords = f" ({', '.join(fact['keywords'])})" if "keywords" in fact else ""
        kind, text = fact.get("kind", "fact"), (words or draft.text)(fact["text"] + keywords)
        fact["key"] = key = words_key(text)
        standing = draft.catalog.standing
        replaced = [old for old in fact.get("supersedes", []) if standing.status(old) not in NOT_CURRENT]
        if (kind, key) in said or (not replaced and _is_known(entry, kind, key)):
            draft.edit.remark(f'already known: "{shorten(text, 40)}"')
            continue
        said.add((kind, key))
        lines.append(write_fact(kind, text, fact.get("importance", DEFAULT_IMPORTANCE)) + trailer)
        lines += [replacement_line(entry, old) for old in replaced]
    return lines


def _is_known(entry: DayEntry, kind: str, key: str) -> bool:
    """To say a thing again is news once it was replaced or disputed, and when it was said for another project."""
    catalog = entry.draft.catalog
    scopes = ("", entry.project.casefold())
    copies = [fact for fact in catalog.where("key = ? AND type = 'fact'", key) if fact.project.casefold() in scopes]
    if kind in RAW_KINDS:
        copies = [fact for fact in copies if fact.date == entry.date]
    holding = catalog.standing.current(copies)
    return any(fact.kind == kind and not catalog.standing.disputers(fact) for fact in holding)


def name_disputes(entry: DayEntry, facts: Facts) -> None:
    """Call once the facts are written. Only the agent can tell whether an older one still holds."""
    catalog = entry.draft.catalog
    keys = dict.fromkeys(fact["key"] for fact in facts)
    new = [fact for key in keys for fact in catalog.where("key = ? AND type = 'fact' AND path = ?", key, entry.path)]
    older = [
        old for fact in new if entry.path in entry.draft.edit.planned for old in catalog.standing.disputed_by(fact)
    ]
    for line in dispute_lines(older):
        entry.draft.edit.remark(line)


def dispute_lines(older: list[Record], vault: str = "") -> list[str]:
    """`vault` says where the older facts are, if not in the vault that was written to."""
    lines = []
    for old in older[:_DISPUTES_NAMED]:
        import shlex

        is_short = len(old.title) <= _WORDS_AS_HANDLE
        handle = shlex.quote(old.title if is_short else f"{old.path}:{old.line}")
        named = f"{old.path}:{old.line}{vault}" + ("" if is_short else f' "{shorten(old.title, 60)}"')
        lines.append(f"may contradict {named}; if that no longer holds: forget {handle}")
    return lines + [f"and {len(older) - _DISPUTES_NAMED} more that `doctor` lists"] * (len(older) > _DISPUTES_NAMED)


def disputed_elsewhere(vault: Vault, facts: Facts) -> list[Record]:
    """The current facts of another vault, in this project or in none, that these new ones may contradict."""
    project = current_project(vault)

    def query(db: Connection) -> list[Record]:
        standing = Catalog(db, vault.context.today).standing
        said = (Record(type="fact", title=fact["text"], key=words_key(fact["text"]), at="~") for fact in facts)
        new = (fact.but(project=project or "\0", terms=" ".join(subject_terms(fact.title))) for fact in said)
        return [old for fact in new for old in standing.disputed_by(fact)]

    return VaultIndex(vault, ReadersScan(vault.root, is_surface_only=True)).read(query)
