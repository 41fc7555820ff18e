"""The repairs that have only one possible answer, and the record of links left dangling on purpose."""

from __future__ import annotations

import os
import time
from functools import partial

from obsidian_memory.errors import Refused
from obsidian_memory.index.repository import moved
from obsidian_memory.markdown.links import find_links
from obsidian_memory.markdown.note import named_note, stem
from obsidian_memory.markdown.relink import Relink, is_linkable, link_path, relink
from obsidian_memory.markdown.resolver import link_name
from obsidian_memory.markdown.sections import find_section, insert_block
from obsidian_memory.markdown.wording import STATE_SECTIONS, spellings
from obsidian_memory.model.view_block import blank_block
from obsidian_memory.operations.bootstrap import Setup, bootstrap
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.retire import retire
from obsidian_memory.operations.writing import write_memory
from obsidian_memory.upkeep.doctor.check import find_problems, findings_in, missing_state_sections, one_sided_steps
from obsidian_memory.upkeep.doctor.findings import GHOSTS
from obsidian_memory.upkeep.doctor.links import checked_link, checked_links
from obsidian_memory.upkeep.doctor.name_rules import file_meant, typed_name
from obsidian_memory.upkeep.doctor.note_rules import cited_file, mend_properties
from obsidian_memory.upkeep.doctor.store import Store, name_key
from obsidian_memory.vault import layout
from obsidian_memory.vault.edit import Outcome
from obsidian_memory.vault.vault import Vault

_PROPERTY_RULES = ("bad-properties", "missing-properties", "unknown-status", "broken-chain")
_LINK_RULES = ("broken-link", "broken-heading")


def repair(vault: Vault, fix: bool, ghosts: list[str], everywhere: bool, dry_run: bool) -> Outcome:
    """One write. A name given as a ghost is not also repaired."""

    def plan(draft: Draft) -> None:
        if ghosts:
            _record_ghosts(draft, ghosts)
        if fix:
            _fix(draft, everywhere, {link_name(named_note(name)) for name in ghosts})

    if fix:
        find_problems(vault, everywhere)  # What a write adds to the index is not kept, so fill doctor's tables first.
    label = "doctor --fix" if fix else "doctor --ghost"
    return write_memory(vault, label, plan, dry_run=dry_run, with_views=vault.has("memory"))


def _fix(draft: Draft, everywhere: bool, ghosts: set[str]) -> None:
    """Plan every repair that doctor calls fixable. A note that cannot be edited is left as it is, with a remark."""
    store = Store(draft.catalog.db, draft.vault, draft.scan, everywhere)
    fixable = [finding for finding in findings_in(store) if finding.fixable]

    def paths(*rules: str) -> list[str]:
        return list(dict.fromkeys(finding.path for finding in fixable if finding.rule in rules))

    steps = [partial(_mend_properties, draft, path) for path in paths(*_PROPERTY_RULES)]
    # What has just been put in quotes is a link only now.
    steps += [partial(_mend_links, draft, store, path, ghosts) for path in paths(*_LINK_RULES, "bad-properties")]
    steps += [partial(_follow_renames, draft, store, path) for path in paths("missing-file")]
    steps += [partial(_complete_step, draft, *step) for step in one_sided_steps(store)]
    steps += [partial(_mend_structure, draft)] if paths("missing-structure") else []
    for step in steps:
        try:
            step()
        except Refused as error:
            draft.edit.remark(f"not fixed: {error}")


def _mend_properties(draft: Draft, path: str) -> None:
    text = draft.edit.read(path) or ""
    modified = time.strftime("%Y-%m-%d", time.localtime(os.path.getmtime(draft.vault.file(path))))
    saved_on = min(modified, draft.vault.context.today)
    draft.edit.write(path, mend_properties(path, text, draft.frontmatter, saved_on))


def _mend_links(draft: Draft, store: Store, path: str, ghosts: set[str]) -> None:
    text = draft.edit.read(path) or ""
    checked = set(checked_links(path, blank_block(text)))
    changes = []
    for link in find_links(text):
        seen = checked_link(path, link)
        resolved, rule = store.checker.follow(seen) if seen in checked else (None, "")
        if not rule or link_name(link.path) in ghosts:
            continue
        if resolved:
            if heading := store.checker.heading_meant(seen, resolved):
                changes.append(Relink(link, link.path, heading))
        elif meant := file_meant(store, seen):
            # An alias or a title is what the sentence says, so it stays on show.
            is_file_name = name_key(typed_name(link.path)) == name_key(stem(meant))
            heading = store.checker.heading_meant(seen, meant) if link.fragment else ""
            written = link_path(draft.resolver, link, path, meant)
            changes.append(Relink(link, written, heading or link.fragment, "" if is_file_name else link.path))
    draft.edit.write(path, relink(text, changes))


def _follow_renames(draft: Draft, store: Store, path: str) -> None:
    """A line or a symbol after the file's name stays."""
    files = []
    for typed in draft.note(path).files:
        former = cited_file(typed)
        present = moved(former, store.renames) if former else ""
        files.append(typed.replace("\\", "/").replace(former, present, 1) if present else typed)
    draft.set_field(path, "files", list(dict.fromkeys(files)))


def _complete_step(draft: Draft, path: str, field: str, other: str) -> None:
    if field == "supersedes":
        draft.add_to_field(path, field, [draft.link(other)])
    else:
        retire(draft, path, other, draft.vault.context.today)


def _mend_structure(draft: Draft) -> None:
    for key in missing_state_sections(draft.vault):
        draft.change(layout.STATE, partial(_with_section, draft, key))
    # In a repository, `bootstrap` would also upgrade the vault, which is for the team to decide.
    if not (draft.in_git and draft.vault.is_marked):
        bootstrap(draft, Setup(language=None, subject="", terms=[], project="", repository=None))


def _with_section(draft: Draft, key: str, text: str) -> str:
    later = [find_section(text, spellings(name)) for name in STATE_SECTIONS[STATE_SECTIONS.index(key) + 1 :]]
    at = min((section.start for section in later if section), default=len(text))
    language = "zh" if any(find_section(text, spellings(name)[1:]) for name in STATE_SECTIONS) else draft.language
    return insert_block(text, at, f"## {spellings(key, language)[0]}")


def _record_ghosts(draft: Draft, names: list[str]) -> None:
    """List these names as links that lead nowhere on purpose."""
    text = draft.edit.read(GHOSTS) or f"# {draft.word('ghosts')}\n\n{draft.word('ghosts_purpose')}\n\n"
    known = {link_name(link.path) for link in find_links(text)}
    for typed in names:
        name = named_note(typed).partition("#")[0].strip()
        if not name or not is_linkable(name) or draft.edit.masked(name) != name:
            raise Refused(f'"{typed}" cannot be the name of a note.', "Give a broken link's target.")
        if found := draft.resolver.resolve(name, GHOSTS):
            raise Refused(f'"{name}" is no ghost: it leads to {found}.')
        if link_name(name) not in known:
            known.add(link_name(name))
            text += ("" if text.endswith("\n") else "\n") + f"- [[{name}]]\n"
    draft.edit.write(GHOSTS, text)
