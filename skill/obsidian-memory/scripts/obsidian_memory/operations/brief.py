"""Where things stand, within a budget: the rules, then the task, the state and the loops, then what else fits."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from sqlite3 import Connection

from obsidian_memory.errors import Failure
from obsidian_memory.index.catalog import Catalog, disputes_across, reader_branch
from obsidian_memory.index.store import VaultIndex, stored_text
from obsidian_memory.markdown.note import RETIRED, Note, as_typed
from obsidian_memory.markdown.sections import section_items
from obsidian_memory.markdown.text import shorten
from obsidian_memory.markdown.wording import spellings
from obsidian_memory.model.facts import DEFAULT_IMPORTANCE, RAW_KINDS
from obsidian_memory.model.records import RULE_KINDS, Record
from obsidian_memory.model.scratch import interrupted
from obsidian_memory.model.standing import last_copies
from obsidian_memory.operations.agent_text import BRIEF_TOKENS, Listing, fence, fill
from obsidian_memory.vault import layout
from obsidian_memory.vault.discover import scratch_vault
from obsidian_memory.vault.project import find_place, near_projects, page_named, project_pages, projects_in_force
from obsidian_memory.vault.scan import Scan
from obsidian_memory.vault.vault import Vault, read_within_limit

# Of the budget, the rules have this share before anything else has any.
_RULES_SHARE = 0.6
# Of what they leave, the task, the state and the loops have this share before the facts have any.
_WORK_SHARE = 0.75
_CONFLICTED = "path = ? AND status = 'conflicted'"
_PROJECTS_READ = 20
_RECENT_TASKS = 5
_EARLIER_FACTS = 2
_ENDED_NAMED = 4
_LINE, _LONG_LINE = 200, 500
_SHORT_LINE_COST = 60
# Each listing's title, its claim on the budget, and where the rest of it is.
_LISTINGS = {
    "rules": ("Rules", 1, "recall --type rule"),
    "interrupted": ("Interrupted", 12, layout.STATE),
    "project": ("Now", 3, ""),
    "open_loops": ("Open loops", 2, "recall --type loop"),
    "facts": ("Facts", 3, ""),
    "decisions": ("Decisions", 2, ""),
    "profile": ("Profile", 2, layout.PROFILE),
    "recent": ("Recent tasks", 1, ""),
}


class Brief:
    """`given` are the rules and facts that it states in full, each with its vault. `parts` may be empty."""

    def __init__(self, vaults: Sequence[Vault]) -> None:
        self.vaults = vaults
        self.projects: list[str] = []
        self.parts: list[Listing] = []
        self.given: list[tuple[Vault, Record]] = []
        self.text = ""
        self.warnings: list[str] = []


def brief(
    indexes: Sequence[VaultIndex],
    project: str = "",
    *,
    tokens: int = BRIEF_TOKENS,
    unasked: bool = False,
    rules_only: bool = False,
    sources: str = "",
) -> Brief:
    """In a folder that is no project it covers them all, unless `unasked`. `sources` is what the repository offers."""
    vaults = [index.vault for index in indexes]
    result = Brief(vaults)
    scopes = _named(indexes, project) if project else [projects_in_force(vault, may_run_git=True) for vault in vaults]
    covers_all = not any(scopes) and not unasked and not _is_in_project(vaults)
    readers = [
        _Reader(index, None if covers_all else scope, tokens, rules_only) for index, scope in zip(indexes, scopes)
    ]
    for number, reader in enumerate(readers):
        reader.nearer_states = readers[0].latest_states if number else {}
        result.warnings += reader.read()
    _join_disputes(readers)
    result.projects = list(dict.fromkeys(name for scope in scopes for name in scope))
    lines = {
        name: {line: each for reader in readers for line, each in reader.lines[name].items()} for name in _LISTINGS
    }
    totals = {name: sum(reader.totals.get(name, 0) for reader in readers) for name in _LISTINGS}
    listings = {
        name: Listing(name, title, source, list(lines[name]), weight, totals[name])
        for name, (title, weight, source) in _LISTINGS.items()
    }
    head = "Memory in " + "; ".join(("global " if number else "") + vault.root for number, vault in enumerate(vaults))
    # These come from the vault, so they too stand inside the fence.
    about = _masked([f"Project: {shorten(name, 60)}" for name in result.projects[:1]])
    about += [line for number, reader in enumerate(readers) for line in reader.about("global " if number else "")]
    others = "the vault's other notes" * any(reader.has_other_notes for reader in readers)
    searchable = ", and ".join(filter(None, [others, sources and f"the repository's {sources}"]))
    foot = f"`recall` also searches {searchable}." if searchable and not rules_only else ""
    _fit(listings, 4 * tokens - len(head) - len(foot) - len(fence("\n".join(about))) - 2, rules_only)
    result.parts = [listing for listing in listings.values() if listing.shown]
    for name in ("rules", "facts", "profile"):
        shown = islice(lines[name].items(), listings[name].shown)
        result.given += [given for line, given in shown if given and "…" not in line]
    body = [*about, *(part.render() for part in result.parts)]
    verdict = "" if any(lines.values()) or rules_only else _emptiness(readers, bool(searchable))
    result.text = "\n".join(filter(None, [head, fence("\n".join(body)) if body else "", verdict, foot]))
    return result


def rules_left_out(catalog: Catalog, project: str) -> list[Record]:
    """The rules that a project's brief is not sure to have room for."""
    rules = _by_worth(catalog.rules([project, ""]))
    listing = Listing("rules", *_LISTINGS["rules"][::2], [f"- {shorten(_plain(r.text), _LONG_LINE)}" for r in rules], 1)
    fill([listing], int(_RULES_SHARE * 4 * BRIEF_TOKENS))
    return rules[listing.shown :]


def _join_disputes(readers: list[_Reader]) -> None:
    """An older fact goes onto the line of a newer one in the other vault that may contradict it."""
    places = [(lines, line) for reader in readers for lines in reader.lines.values() for line in lines if lines[line]]
    facts = [(given[0].root, given[1]) for lines, line in places if (given := lines[line])]
    for place, vault, newer in disputes_across([reader.index for reader in readers], facts):
        lines, old = places[place]
        if old in lines:
            new = next(reader for reader in readers if reader.vault is vault).line(newer, _LONG_LINE)
            for (others, line), (root, fact) in zip(places, facts):
                if (root, fact.identity) == (vault.root, newer.identity):
                    others.pop(line, None)
            for line, given in [*lines.items()]:
                del lines[line]
                lines[_with_earlier(new, [old]) if line == old else line] = (vault, newer) if line == old else given


def _with_earlier(line: str, older: list[str]) -> str:
    earlier = "; ".join(old[2:] for old in older[:_EARLIER_FACTS])
    return f"{line} (earlier, and perhaps outdated: {earlier})" if older else line


def _fit(listings: dict[str, Listing], budget: int, rules_only: bool) -> None:
    rules, *others = listings.values()
    budget -= fill([rules], budget if rules_only else min(budget, int(_RULES_SHARE * (budget + 400))))
    work, rest = others[:3], others[3:]
    budget -= fill(work, int(_WORK_SHARE * budget))
    for tier in ([rules], rest, work):
        budget -= fill(tier, budget)


def _is_in_project(vaults: Sequence[Vault]) -> bool:
    """Also in one with no page yet. A repository that is only the vault itself, or the home folder, is none."""
    place = find_place(vaults[0].context) if vaults else None
    return bool(place and place.root not in (os.path.realpath(place.context.home), *(vault.root for vault in vaults)))


def _named(indexes: Sequence[VaultIndex], name: str) -> list[list[str]]:
    pages = [project_pages(index.vault) for index in indexes]
    found = [[page.project] if (page := page_named(each, name)) else [] for each in pages]
    if not any(found):
        # To revert a project's first task takes its page away, but not its later tasks.
        known = [index.read(lambda db: Catalog(db, "").projects()) for index in indexes]
        found = [[project for project in each if project.casefold() == name.casefold()] for each in known]
    if not any(found):
        near = [other for each in pages for other in near_projects(each, name)]
        raise Failure(f'no project is named "{name}".', f"Closest: {', '.join(near)}." if near else "See `brief`.")
    return found


def _emptiness(readers: list[_Reader], has_sources: bool) -> str:
    others = list(dict.fromkeys(project for reader in readers for project in reader.other_projects))
    if others:
        return f"Nothing is recorded for this folder. `brief --project NAME` shows one of {len(others)} other projects."
    has_history = any(reader.has_records for reader in readers)
    return "No task or loop is open." if has_sources or has_history else "Nothing is recorded yet."


class _Reader:
    """One vault, seen from some projects or, with `projects` None, from all of them. Each line may have its record."""

    def __init__(self, index: VaultIndex, projects: list[str] | None, tokens: int, rules_only: bool) -> None:
        self.index = index
        self.vault = vault = index.vault
        self.lines: dict[str, dict[str, tuple[Vault, Record] | None]] = {}
        self.totals: dict[str, int] = {}
        self.other_projects: list[str] = []
        self.has_records = self.has_other_notes = False
        # When each project's state was last set: in this vault, and in the repository's if this is the global one.
        self.latest_states: dict[str, str] = {}
        self.nearer_states: dict[str, str] = {}
        self._projects = projects
        self._characters = 4 * tokens
        self._most = 4 * tokens // _SHORT_LINE_COST + 1
        self._rules_only = rules_only
        self._conflicted: list[str] = []
        self._branch = reader_branch(vault)

    def read(self) -> list[str]:
        """Returns the warnings."""
        self.index.read(self._read)
        scan = self.index.scan
        self.has_other_notes = scan.has_other_notes
        named = [path for path in self.index.missed() if layout.is_surface(path)][:3]
        causes = [f"{path}{self._why_unread(path, scan)}" for path in named]
        causes += [f"git left a conflict in {path}" for path in self._conflicted]
        return _masked([f"the brief is incomplete: {cause}" for cause in causes])

    def _why_unread(self, path: str, scan: Scan) -> str:
        if path in scan.placeholders:
            return " is in iCloud, not on this disk"
        try:
            read_within_limit(self.vault.file(path))
        except OSError as error:
            return f": {error.strerror or error}"
        return " cannot be searched"

    def about(self, prefix: str) -> list[str]:
        marker = self.vault.marker
        subject = "" if self.vault.subject in (self._projects or ()) or marker.private else self.vault.subject
        lines = [f"Subject of the {prefix}vault: {shorten(subject, 100)}"] if subject else []
        terms = [] if marker.private else [_plain(item.text) for item in section_items(marker.text, spellings("terms"))]
        return _masked(lines + ([f"Terms: {shorten(', '.join(terms), _LINE)}"] if terms else []))

    def _read(self, db: Connection) -> None:
        """It starts afresh, because a first run may have read an index that proved stale."""
        self.lines, self.other_projects, self.has_records = {name: {} for name in _LISTINGS}, [], False
        catalog = Catalog(db, self.vault.context.today, branch=self._branch)
        standing = catalog.standing
        scope = None if self._projects is None else [*self._projects, ""]
        own = [layout.PROFILE, *(f"{layout.PROJECTS}{name}.md" for name in self._projects or ())]
        self._conflicted = [e.path for path in own for e in catalog.entries_where(_CONFLICTED, path)]
        self._add_facts("rules", catalog, _by_worth(catalog.rules(scope)), self._characters, _LONG_LINE)
        if self._rules_only:
            return
        self.lines["interrupted"] = dict.fromkeys(self._interrupted(catalog))
        known = catalog.projects() if not self._projects else []
        projects = scope or self._active(known)
        for project in projects:
            since = self.nearer_states.get(project, "") if project else ""
            states = [state for state in standing.states(project) if state.at >= since and standing.is_current(state)]
            self.latest_states[project] = states[0].at if states else ""
            for state in states:
                # After a merge, neither state is the project's alone.
                dated = ", ".join(filter(None, [state.date, state.branch])) if len(states) > 1 or since else ""
                self.lines["project"][self.line(state, _LONG_LINE if scope else _LINE, dated)] = None
        first = [catalog.holding("loop", own) for own in ([projects[:1], projects[1:]] if scope else [projects])]
        self.lines["open_loops"] = dict.fromkeys(map(self.line, islice(chain(*first), 3 * self._most)))
        self.totals["open_loops"] = catalog.count_loops(projects)
        room = self._room_for_facts()
        plain = f"kind NOT IN {(*RULE_KINDS, *RAW_KINDS, 'profile')}"
        facts = (
            catalog.holding("fact", scope, f"{plain} AND importance {sign} {DEFAULT_IMPORTANCE}")
            for sign in (">", "<=")
        )
        newest = list(islice(chain.from_iterable(facts), self._most))
        self._add_facts("facts", catalog, newest, room)
        said = {fact.identity for fact in newest}
        profile = (fact for fact in catalog.holding("fact", scope, "kind = 'profile'") if fact.identity not in said)
        self._add_facts("profile", catalog, sorted(profile, key=lambda fact: (fact.at, -fact.line), reverse=True), room)
        for decision in _first(catalog, catalog.of_type("decision", scope), self._most):
            self.lines["decisions"][self.line(decision)] = None
        days = catalog.where("type = 'day' AND path GLOB 'memory/*'" + " AND project = ''" * bool(scope))
        tasks = _first(catalog, catalog.of_type("task", scope), _RECENT_TASKS) + _first(catalog, days, self._most)
        distinct = {_gist(task): task for task in sorted(tasks, key=lambda task: task.at)}
        for task in sorted(distinct.values(), key=lambda task: task.at, reverse=True)[:_RECENT_TASKS]:
            line = self.line(task, start=f"{task.date} ")
            # The branch may never be merged. What it retired is gone from the lists above, so it is named here.
            if task.is_of_other_branch(self._branch) and (ended := catalog.ended_by(task)):
                names = "; ".join(shorten(record.title, 60) for record in ended[:_ENDED_NAMED])
                line += (
                    f" (if that is not merged, these still stand here: {names}{'; …' * (len(ended) > _ENDED_NAMED)})"
                )
            self.lines["recent"][line] = None
        if not any(self.lines.values()):
            self.other_projects = [name for name in known or catalog.projects() if name not in (*projects, "")]
            self.has_records = catalog.has_records()

    def _room_for_facts(self) -> int:
        """The most characters that the listings before them can leave. Each stops at a line that does not fit."""
        room = self._characters
        for names, share in ((["rules"], _RULES_SHARE), (["interrupted", "project", "open_loops"], _WORK_SHARE)):
            lengths = [len(line) for name in names for line in self.lines[name]]
            room -= max(0, min(int(share * room) - max(lengths, default=0), sum(lengths)))
        return room

    def _active(self, projects: list[str]) -> list[str]:
        retired = {page.project for page in project_pages(self.vault) if page.status in RETIRED}
        active = [project for project in projects if project not in retired]
        if len(active) > _PROJECTS_READ:
            self.lines["project"][f"({len(active) - _PROJECTS_READ} older projects left out)"] = None
        return active[:_PROJECTS_READ]

    def _add_facts(self, name: str, catalog: Catalog, facts: Sequence[Record], room: int, limit: int = _LINE) -> None:
        """A fact that a later one may contradict stands on one line with it, so that no cut leaves it alone."""
        groups: dict[str, list[Record]] = {}
        # Judging a dispute is slow, so it is done only for the facts that could fit.
        lengths = accumulate((min(len(_plain(fact.text)), limit) + 3 for fact in facts), initial=0)
        fitting = [fact for fact, before in zip(facts, lengths) if before < room]
        for fact in fitting:
            lead = next(iter(catalog.standing.disputers(fact)), fact)
            groups.setdefault(lead.identity, [lead]).extend([fact] * (lead is not fact))
        for lead, *older in groups.values():
            line = _with_earlier(self.line(lead, limit), [self.line(fact, limit) for fact in older])
            self.lines[name][line] = (self.vault, lead)
        self.totals[name] = len(groups) + len(facts) - len(fitting)

    def line(self, record: Record, limit: int = _LINE, label: str = "", start: str = "") -> str:
        is_own = record.project.casefold() in ("", *(name.casefold() for name in (self._projects or ())[:1]))
        owner = "" if is_own else f"{shorten(record.project, 40)}: "
        label = label or (f"on {record.branch}" if record.is_of_other_branch(self._branch) else "")
        words = _plain(record.text) if record.is_line else record.title
        if record.type == "day":  # Someone else's log: its heading may be no more than a date or a time.
            words = ": ".join(filter(None, [record.title * (record.title != record.date), _plain(record.text)]))
        return f"- {owner}{start}{shorten(words, limit)}" + (f" ({shorten(label, 80)})" if label else "")

    def _interrupted(self, catalog: Catalog) -> list[str]:
        state, buffer = (self._scratch(catalog, path) for path in (layout.STATE, layout.BUFFER))
        lines = interrupted(self.vault.context, state, buffer, self._projects)
        records = (Record(type="state", path=layout.STATE, text=words, project=project) for words, project in lines)
        return [self.line(record, _LONG_LINE) for record in records if not catalog.standing.is_private(record)]

    def _scratch(self, catalog: Catalog, path: str) -> str:
        """A working file without its secrets; "" when it is missing, private, unreadable or has no list in it."""
        try:
            text = scratch_vault(self.vault).read(path) or ""
        except OSError:
            return ""
        if not any(line.strip() and line[0] not in "#>" for line in text.split("\n")):
            return ""
        if stored_text(catalog.db, path) == text:
            return text
        return "" if Note(path, text).private else _masked([text])[0]


def _first(catalog: Catalog, records: Iterator[Record], count: int) -> list[Record]:
    """So many of the newest current records."""
    return list(islice(filter(catalog.standing.is_current, last_copies(records)), count))


def _gist(task: Record) -> str:
    """In someone else's log, headings that differ only in a number or a time say one thing."""
    return task.identity if task.type == "task" else re.sub(r"\d", "", task.title + task.text)


def _by_worth(rules: Iterable[Record]) -> list[Record]:
    """Of rules given newest first. What the user put in MEMORY.md counts as weighty."""
    return sorted(rules, key=lambda rule: -(rule.importance or (1 + DEFAULT_IMPORTANCE) / 2))


def _masked(lines: list[str]) -> list[str]:
    """For text that did not come through the index, which masks what it holds."""
    if not lines:
        return []
    from obsidian_memory.secrets.scan import mask

    return list(map(mask, lines))


def _plain(markdown: str) -> str:
    if "[[" in markdown:
        markdown = re.sub(r"(?<!\\)\[\[(?:[^\[\]|]*\|)?([^\[\]|]*)\]\]", r"\1", markdown)
    return as_typed(markdown)
