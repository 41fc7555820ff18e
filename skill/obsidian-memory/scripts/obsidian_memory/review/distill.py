"""Turns candidates from the capture sheet, the buffer and recent days into proposals for MEMORY.md."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from obsidian_memory.errors import Refused
from obsidian_memory.markdown import escaping, sections
from obsidian_memory.markdown.note import RETIRED, Note, named_note, stem
from obsidian_memory.markdown.text import counted
from obsidian_memory.markdown.titles import title_words
from obsidian_memory.markdown.wording import spellings
from obsidian_memory.model.facts import DEFAULT_IMPORTANCE, RAW_KINDS
from obsidian_memory.model.scratch import is_prompt, split_project, write_line
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.request import MAX_LINE, without_controls
from obsidian_memory.operations.writing import write_memory
from obsidian_memory.review import pending
from obsidian_memory.review.applying import (
    DATE_TAG,
    check_target,
    may_enter_profile,
    personal_vault,
    profile_lines,
    read_proposals,
    store,
    without_kind,
)
from obsidian_memory.review.proposal import Proposal, make_id
from obsidian_memory.vault import layout
from obsidian_memory.vault.discover import scratch_vault
from obsidian_memory.vault.edit import Edit, Outcome
from obsidian_memory.vault.vault import Vault

MAX_PROPOSALS = 100
# MEMORY.md is read at every start, so of a day's facts only the weighty ones and the standing rules are offered.
MIN_IMPORTANCE = 0.8
# The section that holds candidates, or a fact's kind, and the section of MEMORY.md that they go to.
_SECTIONS = {
    "candidate_decisions": "decision",
    "candidate_pitfalls": "lesson",
    "candidate_memories": "hub",
    "pitfalls": "lesson",
    "to_distill": "hub",
}
_KINDS = {"decision": "decision", "lesson": "lesson", "preference": "preferences"}
_PROJECT_LINE = r"(?i)\W*project\W*?[:：][\s*]*(.*)"

Meaning = tuple[str, ...]


class ProfileLine(NamedTuple):
    text: str
    section: str
    project: str
    date: str
    path: str
    line: int

    @property
    def is_personal(self) -> bool:
        """The scratch files are the user's alone, and a line there that is no decision or lesson may be about them."""
        return self.section == "preferences" or (self.section == "hub" and self.path in layout.SCRATCH_FILES)


class Distilled(NamedTuple):
    """One vault's write, and the id, section and text of each new proposal in it."""

    outcome: Outcome
    proposals: list[dict[str, str]]


def distill(vault: Vault, days: int, may_move: bool, dry_run: bool) -> list[Distilled]:
    """What is personal is never proposed in a shared vault. With `may_move`, it goes to the user's own."""
    own = personal_vault(vault) if may_move else vault
    personal: list[ProfileLine] = []

    def find(draft: Draft) -> list[ProfileLine]:
        found = [line for line in _candidates(draft, days) if _is_offered(draft, line)]
        personal[:] = [line for line in found if line.is_personal and vault.is_shared]
        if personal and own.is_shared:
            draft.edit.remark(
                f"left out: {counted(len(personal), 'line')} that may be personal, since this vault is shared. "
                "With a default vault set up, `distill` without --workspace proposes them there"
            )
        return [line for line in found if not (line.is_personal and vault.is_shared)]

    done = [_write_proposals(vault, find, dry_run)]
    if personal and not own.is_shared:
        done.append(_write_proposals(own, lambda draft: personal, dry_run))
    return done


def _write_proposals(vault: Vault, find: Callable[[Draft], list[ProfileLine]], dry_run: bool) -> Distilled:
    made: list[dict[str, str]] = []

    def plan(draft: Draft) -> None:
        made[:] = _propose(draft, find(draft))

    return Distilled(write_memory(vault, "distill", plan, dry_run=dry_run, with_views=False), made)


def _propose(draft: Draft, candidates: list[ProfileLine]) -> list[dict[str, str]]:
    if not candidates:
        return []
    check_target(draft, layout.PROFILE)
    profile = draft.note(layout.PROFILE)
    known = pending.proposals_by_id(draft.vault)
    ids = set(known)
    proposed = (each.change for _, each in read_proposals(draft.vault, known.values()) if each.target == layout.PROFILE)
    said = _Said()
    for text in (profile.body, *proposed):
        said.add(text)
    made: list[dict[str, str]] = []
    # Of two lines that say the same, the one that names its project is the better.
    for candidate in sorted(candidates, key=lambda candidate: not candidate.project):
        name = make_id(*_meaning(candidate.text), candidate.project.casefold())
        if name in ids or said.holds(candidate.text, candidate.project):
            continue
        if len(made) == MAX_PROPOSALS:
            draft.edit.remark(f"stopped at {MAX_PROPOSALS} proposals; run `distill` again for the rest")
            break
        words = escaping.inline(candidate.text, lambda link: True)
        line = write_line(f"{words} ({candidate.date})", escaping.inline(candidate.project))
        headings = draft.headings(candidate.section)
        section = found.title if (found := sections.find_section(profile.text, headings)) else headings[0]
        patch = {"operation": "append", "target": layout.PROFILE, "section": section, "text": line}
        store(draft, Proposal(patch, f"Candidate at {candidate.path}:{candidate.line}", ""), name)
        said.add(line)
        ids.add(name)
        made.append({"id": name, "section": section, "text": line[2:]})
    return made


class _Said:
    """What has been said, item by item and sentence by sentence, and for which projects."""

    def __init__(self) -> None:
        self._projects: dict[Meaning, set[str]] = {}

    def add(self, text: str) -> None:
        for words, project in profile_lines(text):
            for part in (words, *_sentences(words)):
                self._projects.setdefault(_meaning(part), set()).add(project.casefold())

    def holds(self, text: str, project: str) -> bool:
        """Never by a part of a sentence: "Never deploy on Fridays" does not say "Deploy on Fridays"."""

        def is_known(part: str) -> bool:
            projects = self._projects.get(_meaning(part), set())
            return bool(projects & {"", project.casefold()} if project else projects)

        return is_known(text) or all(map(is_known, _sentences(text)))


def _sentences(text: str) -> list[str]:
    return [part for part in re.split(r"[.;!] |[。；！]", text) if part.strip()] or [text]


def _meaning(text: str) -> Meaning:
    """The words that matter, in their order: "Postgres, not Redis" is not "Redis, not Postgres"."""
    words = title_words(re.sub(DATE_TAG, "", text))
    return tuple(word.removesuffix("s") for word in words if word not in ("a", "an", "the")) or (text,)


def _candidates(draft: Draft, days: int) -> Iterator[ProfileLine]:
    today = draft.vault.context.today
    first = (date.fromisoformat(today) - timedelta(min(days, 36_500) - 1)).isoformat()
    for path in (layout.CAPTURE, layout.BUFFER):
        yield from _listed(draft, path, today)
    for day in draft.catalog.entries_where("type = 'day' AND date BETWEEN ? AND ?", first, today):
        yield from _listed(draft, day.path, day.date)
    yield from _facts(draft, first, today)


def _listed(draft: Draft, path: str, day: str) -> Iterator[ProfileLine]:
    """The lines under a file's headings for candidates."""
    try:
        home = scratch_vault(draft.vault) if path in layout.SCRATCH_FILES else draft.vault
        edit = draft.edit if home is draft.vault else Edit(home)
        text = pending.plainly_spaced(without_controls(edit.read(path) or ""))
    except Refused as error:
        draft.edit.remark(f"not read: {error}")
        return
    note = Note(path, draft.edit.masked(text))
    if note.private or note.status in RETIRED:
        return
    lists = _candidate_sections(note.text)
    if path == layout.CAPTURE and not lists and sections.read_items(note.body):
        draft.edit.remark(f'not read: {path} has no heading such as "## {draft.word("candidate_memories")}"; add one')
    named = (re.match(_PROJECT_LINE, item.text) for item in sections.section_items(note.text, ["Capture metadata"]))
    sheet_project = next((stem(named_note(found[1].strip("`"))) for found in named if found), note.project)
    for section, profile_section in lists:
        for line, statement in _statements(note.text, section.body, section.end):
            words, project = split_project(statement)
            words, kind = without_kind(words)
            project = project or ("" if is_prompt(sheet_project) else sheet_project)
            yield ProfileLine(words, _KINDS.get(kind, profile_section), project, day, path, line)


def _candidate_sections(text: str) -> list[tuple[sections.Section, str]]:
    """Each with its home in MEMORY.md. A heading may be numbered, or come twice, as after a merge."""
    homes = {sections.heading_key(name): home for key, home in _SECTIONS.items() for name in spellings(key)}
    keyed = (
        (section, sections.heading_key(re.sub(r"^\d+\W+", "", section.title)))
        for section in sections.read_sections(text)
    )
    return [(section, homes[key]) for section, key in keyed if key in homes]


def _statements(text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    """Questions and empty slots are a template's prompts. A label is carried to the items indented below it."""
    label = ""
    for number, item in enumerate(sections.read_items(text, start, end)):
        is_nested = text[item.start] in " \t"
        words = item.text
        if number == 0 and not split_project(words)[1]:
            # The answer may follow the opening question on its line, or on the next.
            words = re.sub(r"^[^.。`]*?(?:\? +|？ *)(?=\w)", "", words)
        if not is_nested:
            label = words if words.endswith((":", "：")) else ""
        bare = words.strip("*_ ").rstrip(".。")
        if any(map(str.isalnum, bare)) and not is_prompt(bare) and not bare.rstrip(")）").endswith(("?", "？")):
            yield item.line, f"{label} {words}" if is_nested and label else words


def _facts(draft: Draft, first: str, last: str) -> Iterator[ProfileLine]:
    """Those that still hold. Of two that may contradict each other, only the later."""
    standing = draft.catalog.standing
    recent = draft.catalog.where("type = 'fact' AND note_type = 'day' AND date BETWEEN ? AND ?", first, last)
    for fact in reversed(standing.current(recent)):
        is_weighty = fact.importance >= (DEFAULT_IMPORTANCE if fact.is_rule else MIN_IMPORTANCE)
        if is_weighty and fact.kind not in RAW_KINDS and not fact.copy_of and not standing.disputers(fact):
            text = pending.plainly_spaced(without_controls(draft.edit.masked(fact.text)))
            yield ProfileLine(text, _KINDS.get(fact.kind, "hub"), fact.project, fact.date, fact.path, fact.line)


def _is_offered(draft: Draft, line: ProfileLine) -> bool:
    """A scratch line may repeat a fact that has since been retired, or be about a private project."""
    if len(line.text) > MAX_LINE:
        draft.edit.remark(f"left out: {line.path}:{line.line} is over {MAX_LINE:,} characters; shorten it")
        return False
    return may_enter_profile(draft, line.text, line.project)
