"""Looks at a whole vault: its files, and what its records say together. The checks themselves write nothing."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import chain, groupby
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple

from obsidian_memory.index.catalog import Catalog
from obsidian_memory.index.repository import IN_REPOSITORY, moved
from obsidian_memory.index.store import VaultIndex
from obsidian_memory.markdown.note import RETIRED, stem
from obsidian_memory.markdown.relink import is_linkable
from obsidian_memory.markdown.sections import find_section
from obsidian_memory.markdown.text import counted, shorten
from obsidian_memory.markdown.wording import STATE_SECTIONS, spellings
from obsidian_memory.model.records import REPLACES, RULE_KINDS, SUPERSEDED_BY, SUPERSEDES, WITHDRAWS, Record, claim_key
from obsidian_memory.operations.brief import rules_left_out
from obsidian_memory.operations.receipt import unnamed
from obsidian_memory.secrets.scan import mask
from obsidian_memory.upkeep.doctor.findings import (
    RULES,
    WHILE_IN_FORCE,
    Finding,
    as_note,
    check_report_file,
    days_before,
    is_memory_note,
)
from obsidian_memory.upkeep.doctor.name_rules import broken_fragments, broken_links, empty_twins, orphans, twin_findings
from obsidian_memory.upkeep.doctor.store import Store, dispute_key, encoding_findings
from obsidian_memory.vault import layout
from obsidian_memory.vault.git import repository_root, run_git
from obsidian_memory.vault.project import current_project, project_pages, projects_in_force
from obsidian_memory.vault.scan import Scan
from obsidian_memory.vault.settings import readable_settings, setting
from obsidian_memory.vault.vault import Vault

if TYPE_CHECKING:
    from obsidian_memory.vault.edit import Outcome

_STALE_DAYS = 365
_RECENT_DAYS = 30
_STATE_DAYS = 14


class Checkup(NamedTuple):
    """`findings` are those that are left after `repairs`. `saved` is the file that lists them, if one was written."""

    findings: dict[Vault, list[Finding]]
    repairs: Outcome | None
    saved: str | None


def check_up(
    vaults: list[Vault],
    mend: Callable[[Vault], Outcome] | None,
    everywhere: bool,
    rules: Sequence[str],
    output: str | None,
    dry_run: bool,
) -> Checkup:
    """`mend` runs first, on the first vault, which is then the only one checked."""
    context = vaults[0].context
    file = None if output is None else context.path(output)
    if file:
        check_report_file(vaults, file)
    repairs = mend(vaults[0]) if mend else None
    if repairs:
        vaults = [Vault(vaults[0].root, context)]  # The write may have made its VAULT.md.
    scans = {vault: Scan(vault.root) for vault in vaults}
    across = _disputes_across(*(VaultIndex(vault, scans[vault]) for vault in vaults)) if len(vaults) == 2 else {}
    findings = {}
    for vault in vaults:
        found = find_problems(vault, everywhere, scans[vault], across.get(vault, ()))
        findings[vault] = [finding for finding in found if finding.rule in rules] if rules else found
    if file and not dry_run:
        from obsidian_memory.upkeep.files import save_report  # Loads the whole write path.

        save_report(vaults, "doctor --output", as_note(findings, context.today), file)
    return Checkup(findings, repairs, None if dry_run else file)


def find_problems(
    vault: Vault, everywhere: bool = False, scan: Scan | None = None, known: Sequence[Finding] = ()
) -> list[Finding]:
    """By rule and then by place, with those `known`. `everywhere` also seeks orphans and twins in the user's notes."""
    index = VaultIndex(vault, scan or Scan(vault.root))
    return index.read(lambda db: findings_in(Store(db, vault, index.scan, everywhere), known), to_write=True)


def findings_in(store: Store, known: Sequence[Finding] = ()) -> list[Finding]:
    by_rule: dict[str, list[Finding]] = {rule: [] for rule in RULES}
    private = store.catalog.private_paths()
    has_private_project = any(path.startswith(layout.PROJECTS) for path in private)
    for finding in chain(known, *(check(store) for check in _CHECKS)):
        if finding.path in store.copies and finding.rule not in ("secret", "conflict-copy"):
            continue
        if finding.fixable and not (store.everywhere or layout.is_surface(finding.path)):
            finding = finding._replace(message=f"{finding.message} (mend with --fix --all)", fixable=False)
        if finding.path in private:  # Its name is its title.
            message = "a sync conflict copy" if finding.rule == "conflict-copy" else finding.message
            finding = Finding(finding.rule, unnamed(finding.path), finding.line, "", message)
        elif private and _is_in_private_task(store, finding, has_private_project):
            path = unnamed(finding.path) if layout.is_task_file(finding.path) else finding.path
            finding = Finding(finding.rule, path, finding.line, "", "in a private task")
        if store.scan.withheld:  # Notes are masked before they are read, but a file's name can hold a secret too.
            finding = finding._replace(
                path=mask(finding.path), target=mask(finding.target), message=mask(finding.message)
            )
        by_rule[finding.rule].append(finding)
    # A line may hold one link twice.
    return [finding for group in by_rule.values() for finding, _ in groupby(sorted(group))]


def _is_in_private_task(store: Store, finding: Finding, has_private_project: bool) -> bool:
    """A day is not private itself, but its tasks of a private project are. A task's own file may be named by a note."""
    is_task = layout.is_task_file(finding.path)
    if not is_task and not (has_private_project and finding.path.startswith("memory/2")):
        return False
    before = [record for record in store.records_in(finding.path) if is_task or record.line <= finding.line]
    last = max(before, key=lambda record: record.line, default=None)
    return last is not None and store.catalog.standing.is_private(last)


def _file_findings(store: Store) -> Iterator[Finding]:
    for path in store.scan.unreadable:
        message = f"cannot be read, or is over {layout.MAX_NOTE_BYTES:,} bytes"
        yield from encoding_findings(store.vault, path) or [Finding("unreadable", path, 1, "", message)]
    for path in store.scan.withheld:
        yield Finding("secret", path, 1, "", "a possible secret in its path")
    for path, original in store.copies.items():
        yield Finding("conflict-copy", path, 1, original, f"a sync conflict copy of {original}")
    yield from _missing_structure(store.vault)


def _note_findings(store: Store) -> Iterator[Finding]:
    """Those that were stored when each note was read. Some hold only by today's date, and for a note still in force."""
    context = store.vault.context
    ages = {
        "overdue-review": 0,
        "review-due": setting(readable_settings(context), "review_days"),
        "stale-note": _STALE_DAYS,
    }
    claims = store.db.execute("SELECT verb, link, path FROM claims WHERE verb IN (?, ?)", (SUPERSEDES, SUPERSEDED_BY))
    claimed = {store.catalog.resolve(link, path) if verb == SUPERSEDES else path for verb, link, path in claims}
    query = """SELECT path, line, target, message, fixable FROM doctor_findings
        WHERE rule = ?1 AND (?2 IS NULL OR target < ?2)"""
    for rule in RULES.keys() - {"missing-file"}:
        before = days_before(context.today, ages[rule]) if rule in ages else None
        for path, line, target, message, fixable in store.db.execute(query, (rule, before)).fetchall():
            if not (path in claimed and rule in WHILE_IN_FORCE and store.is_retired(path)):
                yield Finding(rule, path, line, target, message, bool(fixable))


def _missing_structure(vault: Vault) -> Iterator[Finding]:
    """Only a folder that was once bootstrapped is expected to have what bootstrap makes."""
    made = (*layout.SCRATCH_FILES, "memory")
    if not vault.is_marked and not all(map(vault.has, made)):
        return
    # A clone lacks the scratch files, which git ignores.
    for path in (layout.MARKER, *(() if repository_root(vault.root) else made)):
        if not vault.has(path):
            yield Finding("missing-structure", path, 1, "", "is missing", True)
    for key in missing_state_sections(vault):
        name = spellings(key, vault.language)[0]
        yield Finding("missing-structure", layout.STATE, 1, name, f'has no heading "{name}"', True)


def missing_state_sections(vault: Vault) -> list[str]:
    try:
        text = vault.read(layout.STATE)
    except OSError:
        return []
    # In another encoding, a heading may be there and not be legible.
    if text is None or "\ufffd" in text:
        return []
    return [key for key in STATE_SECTIONS if not find_section(text, spellings(key))]


def _steps(store: Store) -> list[tuple[str, str, str, str | None]]:
    """What our notes say in `supersedes` and `superseded_by`: the note, that field, its link, and the note linked."""
    query = "SELECT path, verb, link FROM claims WHERE verb IN (?, ?) AND line = 0 AND path GLOB 'memory/*'"
    claims = store.db.execute(query, (SUPERSEDES, SUPERSEDED_BY)).fetchall()
    in_vault = (claim for claim in claims if not claim[2].startswith(IN_REPOSITORY))
    return [(path, field, link, store.catalog.resolve(link, path)) for path, field, link in in_vault]


def _loops(store: Store) -> Iterator[list[str]]:
    """The notes of each chain that leads back to its start."""
    later: dict[str, list[str]] = {}
    for path, field, _, other in _steps(store):
        if other:
            old, new = (other, path) if field == SUPERSEDES else (path, other)
            later.setdefault(old, []).append(new)
    while True:
        try:
            return TopologicalSorter(later).prepare()
        except CycleError as error:
            yield error.args[1]
            later = {path: following for path, following in later.items() if path not in error.args[1]}


def one_sided_steps(store: Store) -> list[tuple[str, str, str]]:
    """Each note, field and other note, where only the other names the step. A loop is for a person to untie."""
    named = {(path, field, other) for path, field, _, other in _steps(store) if other}
    reverse = {(other, SUPERSEDED_BY if field == SUPERSEDES else SUPERSEDES, path) for path, field, other in named}
    lacking = [step for step in sorted(reverse - named) if is_memory_note(step[0]) and is_linkable(step[2])]
    exempt = store.catalog.private_paths().union(*_loops(store), store.copies) if lacking else frozenset()
    return [step for step in lacking if step[0] not in exempt and not layout.is_task_file(step[0])]


def _chains(store: Store) -> Iterator[Finding]:
    standing, steps = store.catalog.standing, _steps(store)
    for path, field, link, _ in (step for step in steps if not step[3]):
        hint = "".join(f"; closest: {near}" for near in store.named(stem(link))[:1])
        yield Finding("broken-chain", path, 1, link, f"`{field}` names {link}, which is no note{hint}")
    for path, field, other in one_sided_steps(store):
        yield Finding("broken-chain", path, 1, other, f"`{field}` lacks {other}, which names this note", True)
    for loop in _loops(store):
        yield Finding("broken-chain", min(loop), 1, "", "its chain of supersession leads back to itself")
    query = "SELECT path FROM notes WHERE status = 'superseded' AND path >= 'memory/' AND path < 'memory0'"
    retired = {path for (path,) in store.db.execute(query)}
    retired.update(other for _, field, _, other in steps if other and field == SUPERSEDES)
    names_successor = {path for path, field, _, _ in steps if field == SUPERSEDED_BY}
    for path in retired:
        successors = standing.note_successors(path)
        record = store.catalog.record_at(path) if len(successors) > 1 else None
        if record and len(standing.ends(record)) > 1:
            names = " and ".join(successor.path for successor in successors[:3])
            yield Finding("forked-chain", path, 1, successors[0].path, f"superseded by both {names}")
        elif not successors and path not in names_successor and is_memory_note(path):
            yield Finding("broken-chain", path, 1, "", "is superseded, but by no note")


def _disputed_facts(store: Store) -> Iterator[Finding]:
    """Either fact of a stored pair may since have been retired, said again or rewritten."""
    standing = store.catalog.standing
    for (key,) in store.db.execute("SELECT DISTINCT key FROM doctor_keys WHERE kind = 'disputed'").fetchall():
        pair = store.catalog.where(f"id IN ({key.partition('/')[0]}) AND type = 'fact'")
        facts = [fact for fact in list(pair) if standing.is_current(fact) and standing.newest_copy(fact).at == fact.at]
        if len(facts) == 2 and dispute_key(facts[1], facts[0]) == key:
            yield _dispute(facts[1], facts[0])


def _disputes_across(near: VaultIndex, own: VaultIndex) -> dict[Vault, list[Finding]]:
    """Between this project's vault and the user's own. That one has fewer facts on the project, so start from those."""
    projects = ["", *projects_in_force(own.vault)]
    facts = own.read(lambda db: list(Catalog(db, own.vault.context.today).holding("fact", projects)))

    def query(db: Connection) -> dict[Vault, list[Finding]]:
        standing = Catalog(db, near.vault.context.today).standing
        later = ((fact, newer) for fact in facts for newer in standing.disputers(fact))
        earlier = ((older, fact) for fact in facts for older in standing.disputed_by(fact))
        return {
            own.vault: [_dispute(*pair, " in the project's vault") for pair in later],
            near.vault: [_dispute(*pair, " in your own vault") for pair in earlier],
        }

    return near.read(query) if facts else {}


def _dispute(older: Record, newer: Record, elsewhere: str = "") -> Finding:
    place = f"{newer.path}:{newer.line}"
    message = f'"{shorten(older.title, 70)}" may be outdated by "{shorten(newer.title, 70)}" ({place}{elsewhere})'
    return Finding("disputed-fact", older.path, older.line, place, message)


def _idle_claims(store: Store) -> Iterator[Finding]:
    """A line is retired by its words, so it is current again once someone rewords it."""
    query = "SELECT key, path, line FROM claims WHERE verb IN (?, ?) AND line > 0"
    claims = store.db.execute(query, (REPLACES, WITHDRAWS)).fetchall()
    lines = store.db.execute("SELECT key FROM parts WHERE type IN ('fact', 'loop', 'state', 'task')") if claims else ()
    known = {claim_key(key) for (key,) in lines}
    for key, path, line in claims:
        if key not in known:
            yield Finding("retires-nothing", path, line, "", "replaces or withdraws words that no record has")


def _overflowing_rules(store: Store) -> Iterator[Finding]:
    """Once those of no project overflow, every project's do, so only those are reported."""
    query = f"SELECT DISTINCT project FROM parts WHERE type = 'fact' AND kind IN {RULE_KINDS} ORDER BY project"
    for (project,) in store.db.execute(query).fetchall():
        if left := rules_left_out(store.catalog, project):
            first = min(left, key=lambda rule: rule.path != layout.PROFILE)
            brief = f"the brief of {project}" if project else "a brief"
            message = f"{counted(len(left), 'rule')} may not fit in {brief}; `recall --type rule` lists them all"
            yield Finding("rules-overflow", first.path, first.line, project, message)
            if not project:
                return


def _projects(store: Store) -> Iterator[Finding]:
    catalog = store.catalog
    owners: dict[str, str] = {}
    for page in project_pages(store.vault):
        if page.private or page.status in RETIRED or page.path in store.scan.withheld:
            continue
        for remote in page.list_field("remote"):
            if (first := owners.setdefault(remote, page.path)) != page.path:
                message = f"claims the same repository as {first}"
                yield Finding("duplicate-project", page.path, page.properties.line_of("remote"), first, message)
        task, states = next(catalog.of_type("task", [page.project]), None), catalog.standing.states(page.project)
        is_recent = task and task.date >= days_before(store.vault.context.today, _RECENT_DAYS)
        if task and is_recent and states and "" < states[0].date < days_before(task.date, _STATE_DAYS):
            message = f"its state is from {states[0].date}, its last work from {task.date}"
            yield Finding("stale-project", page.path, 1, task.date, message)


def _missing_files(store: Store) -> Iterator[Finding]:
    vault, root = store.vault, store.repository
    cited = store.db.execute("SELECT DISTINCT target FROM doctor_findings WHERE rule = 'missing-file'").fetchall()
    if not root or not cited:
        return
    projects = {current_project(vault, folder=root).lower()} - {""}
    if repository_root(vault.root) == root and vault.root != root:
        projects.add("")
    query = """SELECT path, line, message, project FROM doctor_findings JOIN notes USING (path)
        WHERE rule = 'missing-file' AND target = ?"""
    for (file,) in cited:
        rows = () if os.path.lexists(os.path.join(root, file)) else store.db.execute(query, (file,)).fetchall()
        for path, line, message, project in rows:
            if project.lower() not in projects or store.is_retired(path):
                continue
            if present := moved(file, store.renames):
                yield Finding("missing-file", path, line, file, f"cites {file}, which is now {present}", True)
            elif store.subject(path).recorded != vault.context.today or _was_committed(store, root, path, file):
                yield Finding("missing-file", path, line, file, message)


def _was_committed(store: Store, root: str, path: str, file: str) -> bool:
    """Whether a file was in the commit that a note was made on. Today's notes may cite one that is still to come."""
    record = store.catalog.record_at(path)
    with suppress(OSError):
        if record and record.commit:
            answer = run_git(root, "cat-file", "--batch-check", stdin=f"{record.commit}:{file}\n").stdout
            return " blob " in answer
    return False


_CHECKS = (
    *(_file_findings, _note_findings, broken_links, broken_fragments, orphans, empty_twins, twin_findings),
    *(_chains, _disputed_facts, _idle_claims, _overflowing_rules, _projects, _missing_files),
)
