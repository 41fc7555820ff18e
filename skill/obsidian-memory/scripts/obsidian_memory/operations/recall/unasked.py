"""What to tell an agent that did not ask: the records for its prompt, the files that it opens, and its errors."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import date
from fnmatch import fnmatchcase
from sqlite3 import Connection

from obsidian_memory.index.catalog import ON_SURFACE, Catalog, disputes_across, reader_branch
from obsidian_memory.index.repository import moved, read_repository, renames, replaced_documents
from obsidian_memory.index.store import Part, VaultIndex
from obsidian_memory.index.terms import Stemmer, unspaced
from obsidian_memory.markdown.note import stem
from obsidian_memory.markdown.resolver import fold
from obsidian_memory.markdown.sections import find_section, heading_key, read_sections
from obsidian_memory.markdown.text import shorten
from obsidian_memory.markdown.wording import spellings
from obsidian_memory.model.records import RULE_KINDS
from obsidian_memory.operations.agent_text import fence
from obsidian_memory.search.excerpts import plain_line, visible
from obsidian_memory.search.lookup import file_key
from obsidian_memory.search.orders import NEED, Touch, prior_measures, touches, weigh
from obsidian_memory.search.triggers import (
    EXPLAINED,
    NAMED,
    WHOLE,
    checksum,
    cited_key,
    file_focus,
    opened_keys,
    output_words,
    record_key,
    shows,
    signature,
)
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.git import own_dir, repository_root
from obsidian_memory.vault.project import projects_in_force
from obsidian_memory.vault.scan import ReadersScan
from obsidian_memory.vault.settings import readable_settings, setting
from obsidian_memory.vault.vault import Vault

# By a record's key: what the prompts add to its `need`, and its `margin`. By a file's: that such a record cites it.
Focus = dict[str, list[float]]

# An open file shows that the work is about this project, so this weaker margin is then enough.
NEAR = -2.0
# A commit that changed the open file comes if it matches the prompt about a third as well as the best one does.
_NEAR_COMMIT = 2.0
# Even a prompt about something else has a best one, so the commit's own match must reach this too.
_LEAST_COMMIT_MATCH = 0.18
_UNMATCHED = [0.0, -99.0]
_MOST_OFFERS = 12
_WATCHED_FOLDERS = 50
_REPOSITORY_SECONDS = 1.5
_UNDATED_DAYS = 365
_NAMED_PATH = r"(?<![\w/.:-])(?:[\w.-]+/[\w./*-]*|[\w*-]{2,}\.[a-z]\w{0,5}\b)"
_CODE_BLOCK = r"(?ms)^```[^\n]*\n(.*?)^```"
# These mix the lines of all projects, and the brief carries what matters of them.
_NEVER = f"path NOT IN {(*layout.SCRATCH_FILES, layout.MARKER)} AND type != 'state'"
# From this margin up, a match with the prompt is sure.
_SURE = 1.5
# How far the log-odds that a record is needed may lie below the best one's.
_BEHIND = 4.0
_FOR_PROMPT, _FOR_ERROR, _REASONS = 4, 2, 2
_FOR_FILE, _FEW_FOR_FILE = 10, 4
_COMMITS_FOR_PROMPT, _COMMITS_FOR_FILE = 3, 4
# The characters between two prompts. Beyond them, a busy file brings only its rules and a match with the prompt.
_TURN, _COMMIT_TURN = 1300, 850
_TITLE, _LINE, _REASON, _FILE_REASON, _FIX = 100, 300, 240, 130, 500
_SECTIONS = {
    "Fix": spellings("fix"),
    "Decision": ("Decision", "Decision Outcome", "决策"),
    "Why": spellings("why"),
    "Cause": spellings("cause"),
}
_ADDITION = r"\n(?=\*\*\d{4}-\d\d-\d\d:)"


class Offer:
    """A current record, with its text. `vault` is that vault's root, or "" for the repository.

    `need` is the log-odds that the task needs it. `newer` are the facts that may contradict it, which must lead.
    """

    def __init__(self, vault: str, part: Part, need: float, margin: float, newer: Sequence[Part]) -> None:
        self.vault = vault
        self.part = part
        self.key = record_key(vault, part.identity)
        self.need = need
        self.margin = margin
        self.newer = newer
        self.option = ""
        self.cites = False
        self.is_other_branch = False


class Triggers:
    """What would draw a record: `files` by `cited_key`, and errors by signature. `watched` are the notes' folders."""

    def __init__(self) -> None:
        self.files: dict[str, int] = {}
        self.errors: list[list[list[str]]] = []
        self.watched: list[str] = []


class Situation:
    """What just happened. `files` are paths from the repository's top. `output` is a tool's, which may have failed."""

    def __init__(self, prompt: str = "", files: Sequence[str] = (), output: str = "", failed: bool = False) -> None:
        self.prompt = prompt
        self.files = files
        self.output = output
        self.failed = failed
        # Without this, the triggers that are found are not whole.
        self.wants_triggers = True


class Found:
    """Each list is best first. `focus` is the prompt's ranking, for the files that are opened later."""

    def __init__(self) -> None:
        self.for_prompt: list[Offer] = []
        self.for_files: list[Offer] = []
        self.for_error: list[Offer] = []
        self.focus: Focus = {}
        self.triggers = Triggers()


class Unasked:
    """Searches this project's records and those of no project, and with `with_repository` its ADRs and commits."""

    def __init__(self, vaults: Sequence[Vault], context: Context, with_repository: bool) -> None:
        self.vaults = vaults
        self.context = context
        self.root = repository_root(context.cwd)
        self.with_repository = with_repository
        self.renames: Mapping[str, str] = {}
        self._former_folders: set[str] = set()

    def find(self, situation: Situation, focus: Focus) -> Found:
        found = Found()
        settings = readable_settings(self.context)
        if self.root and self.with_repository:
            # Each kind is searched apart, or thousands of commits would raise the bar for a few decisions.
            kinds = ["decision", "commit"] if setting(settings, "hook_history") else ["decision"]
            searches = [_Search(self, "", ("type = ?", [kind]), situation, focus, found) for kind in kinds]

            def run(db: Connection) -> None:
                self.renames = renames(db)
                self._former_folders = {key for path in self.renames for key in opened_keys(path)[: path.count("/")]}
                for search in searches:
                    search.run(db)

            read_repository(self.context, self.root, run, _REPOSITORY_SECONDS)
            found.triggers.watched.append(os.path.join(own_dir(self.root), "logs", "HEAD"))
        is_surface_only = setting(settings, "hook_notes") != "all"
        indexes = [VaultIndex(vault, ReadersScan(vault.root, is_surface_only)) for vault in self.vaults]
        for vault, index in zip(self.vaults, indexes):
            projects = ["", *map(fold, projects_in_force(vault))]
            marks = ", ".join("?" * len(projects))
            within = f"{ON_SURFACE if is_surface_only else 1} AND {_NEVER} AND project_key IN ({marks})"
            search = _Search(self, vault.root, (within, projects), situation, focus, found)
            search.branch = reader_branch(vault)
            index.read(search.run)
            folders = dict.fromkeys(["", "memory/", *sorted(index.scan.packed, key=len)[:_WATCHED_FOLDERS]])
            found.triggers.watched += map(vault.file, folders)
        # A fact gives way to a later one in the other vault that may contradict it.
        facts = [offer for offer in found.for_prompt if offer.part.type == "fact"]
        for place, vault, part in disputes_across(indexes, [(offer.vault, offer.part) for offer in facts]):
            newer = Offer(vault.root, part, facts[place].need, 0, [])
            newer.is_other_branch = part.is_of_other_branch(reader_branch(vault))
            found.for_prompt = [*(offer for offer in found.for_prompt if offer is not facts[place]), newer]
        for offers in (found.for_prompt, found.for_files, found.for_error):
            offers.sort(key=lambda offer: -offer.need)
        return found

    def present_path(self, cited: str) -> str:
        is_moved = cited in self.renames or cited.lower() in self._former_folders
        return (is_moved and moved(cited, self.renames)) or cited


class _Search:
    """Adds to `found` what one index has."""

    def __init__(
        self,
        unasked: Unasked,
        vault: str,
        within: tuple[str, list[str]],
        situation: Situation,
        focus: Focus,
        found: Found,
    ) -> None:
        self._unasked = unasked
        self._today = unasked.context.today
        self._vault = vault
        self._within = within
        self._situation = situation
        self._focus = focus
        self._found = found
        self.branch = ""

    def run(self, db: Connection) -> None:
        self._db, self._catalog = db, Catalog(db, self._today, branch=self.branch)
        if self._vault:
            self._replace_documents()
        if self._situation.prompt:
            self._match_prompt()
        if self._situation.files or self._situation.wants_triggers:
            self._match_files()
        if self._situation.output or self._situation.wants_triggers:
            self._match_error()

    def _replace_documents(self) -> None:
        """A note may supersede one of the repository's ADRs, which cannot say so itself."""
        replaced = replaced_documents(self._catalog, self._within[1], self._unasked.renames)
        for offers in (self._found.for_prompt, self._found.for_files, self._found.for_error):
            for old in [offer for offer in offers if not offer.vault and offer.part.path in replaced]:
                offers.remove(old)
                for offer in self._offers(replaced[old.part.path], old.need, old.margin):
                    offer.cites = old.cites
                    offers.append(offer)

    def _match_prompt(self) -> None:
        found, offered = self._found, 0
        for touch, part in self._touched(self._situation.prompt):
            if part.type == "commit" and touch.margin < NEAR and touch.need["match"] < _LEAST_COMMIT_MATCH:
                continue
            fit = weigh(NEED, touch.need)
            found.focus.setdefault(record_key(self._vault, part.identity), [round(fit, 2), round(touch.margin, 2)])
            if self._is_near(part, fit, touch.margin):
                found.focus.update((file_focus(file), [1.0, 0.0]) for file in self._cited(part)[:_MOST_OFFERS])
            if touch.margin >= 0 and offered < _MOST_OFFERS:
                for offer in self._offers(part, fit + self._prior(part, 0), touch.margin):
                    offer.option = touch.option if offer.part.id == part.id else ""
                    found.for_prompt.append(offer)
                    offered += 1

    def _match_files(self) -> None:
        files, triggers = self._situation.files, self._found.triggers
        opened = {key for file in files for key in opened_keys(file)}
        # Commits are too many to read, and only those that name an open file can be offered.
        commits = " OR ".join(["type != 'commit'", *["instr(files, ?)"] * len(files)])
        names = [file.rpartition("/")[2] for file in files]
        citing: list[Part] = []
        others: list[Part] = []
        for part in self._parts(f"(files != '' OR kind IN {RULE_KINDS}) AND ({commits})", *names):
            if part.is_log or (part.is_line and not part.is_rule):
                continue
            cited = {path: cited_key(path) for path in self._cited(part)}
            for key in cited.values() if part.type != "commit" else ():
                triggers.files[key] = triggers.files.get(key, 0) + int(checksum(part.identity, part.status), 16)
            is_citing = any(key in opened and self._is_open(path) for path, key in cited.items())
            (citing if is_citing else others).append(part)
        ranked = []
        for parts, crowd in ((citing, len(citing)), (others if citing else [], 0)):
            for part in parts:
                key = record_key(self._vault, part.identity)
                fit, margin = self._found.focus.get(key) or self._focus.get(key, _UNMATCHED)
                is_near = self._is_near(part, fit, margin)
                if (crowd and is_near) if part.type == "commit" else (crowd or is_near):
                    ranked.append((fit + self._prior(part, crowd), margin, bool(crowd), part))
        offered = 0
        for need, margin, cites, part in sorted(ranked, key=lambda row: (not row[3].is_rule, -row[0])):
            for offer in self._offers(part, need, margin) if offered < 3 * _MOST_OFFERS else ():
                offer.cites = cites
                self._found.for_files.append(offer)
                offered += 1

    def _match_error(self) -> None:
        output = self._situation.output
        lines, matches = output_words(output), []
        for bug in self._parts("type = 'bug'"):
            text = self._text(bug)
            section = find_section(text, spellings("error"))
            said = text[section.body : section.end] if section else ""
            # A bug that came back in another form has a block for each.
            errors = [*filter(None, map(signature, re.findall(_CODE_BLOCK, said) or [said]))]
            self._found.triggers.errors += errors
            matches += [bug] if any(shows(lines, error) for error in errors) else []
        if self._situation.failed and (error := signature(output)):
            # Any record may quote an error among other words.
            quoting = [part for _, part in self._touched(" ".join(error[0]))[:5] if not part.is_log]
            matches += [part for part in quoting if shows(output_words(self._text(part)), error)]
        for part in matches:
            self._found.for_error += self._offers(part, self._prior(part, 0), 0)

    def _is_near(self, part: Part, fit: float, margin: float) -> bool:
        return margin >= NEAR or (part.type == "commit" and fit >= _NEAR_COMMIT)

    def _touched(self, text: str) -> list[tuple[Touch, Part]]:
        with closing(Stemmer()) as stemmer:
            found = touches(self._db, text, self._within, stemmer)
        parts = {part.id: part for part in self._parts(f"id IN ({', '.join(str(touch.id) for touch in found)})")}
        return [(touch, parts[touch.id]) for touch in found if touch.id in parts]

    def _parts(self, condition: str, *values: object) -> Iterator[Part]:
        condition = f"{condition} AND is_searched AND {self._within[0]}"
        return self._catalog.where(condition, *values, *self._within[1])

    def _text(self, part: Part) -> str:
        query = "SELECT body FROM texts WHERE rowid = ?"
        return part.text or unspaced(self._db.execute(query, (part.id,)).fetchone()[0])

    def _offers(self, part: Part, need: float, margin: float) -> list[Offer]:
        """The record if it holds. If not, those that replaced it: a prompt or a file that leads to it needs them."""
        standing = self._catalog.standing
        newest = standing.newest_copy(part)
        offers = []
        for record in standing.ends(newest) if standing.status(newest) == "superseded" else [newest]:
            for current in self._in_reach([record] if standing.is_current(record) else []):
                current.text = self._text(current)
                disputers = standing.disputers(current)
                if len(newer := self._in_reach(disputers)) == len(disputers):
                    offers.append(Offer(self._vault, current, need, margin, newer))
                    offers[-1].is_other_branch = current.is_of_other_branch(self.branch)
        return offers

    def _in_reach(self, records: Iterable[object]) -> list[Part]:
        numbers = [record.id for record in records if isinstance(record, Part)]
        return [part for number in numbers for part in self._parts("id = ?", number)]

    def _prior(self, part: Part, crowd: int) -> float:
        day = part.updated or part.date
        age = (date.fromisoformat(self._today) - date.fromisoformat(day)).days if day else _UNDATED_DAYS
        return weigh(NEED, prior_measures(age, part.size, len(part.files), crowd))

    def _cited(self, part: Part) -> list[str]:
        """The files as they are named today. A rule names its own in its words."""
        named = [path.rstrip(".") for path in re.findall(_NAMED_PATH, part.text)] if part.is_rule else []
        return [self._unasked.present_path(path) for path in map(file_key, (*part.files, *named)) if path]

    def _is_open(self, cited: str) -> bool:
        """A path is from the repository's top. One that leads nowhere from there may be from any folder."""
        top, pattern = self._unasked.root or self._unasked.context.cwd, cited.lower()
        for file in map(str.lower, self._situation.files):
            if "*" in cited:
                if fnmatchcase(file, pattern.replace("[", "[[]").replace("**/", "*")):
                    return True
            elif f"{file}/".startswith(f"{pattern}/") or (
                file.endswith(f"/{pattern}") and not os.path.lexists(os.path.join(top, cited))
            ):
                return True
        return False


class Message:
    """What one hook says. Each record comes once in a context, unless it was only named and is now sure to matter.

    It adds to `given` what it says. `spent` counts the characters that were said since the last prompt.
    """

    def __init__(self, given: dict[str, int], spent: int, prompt: str = "") -> None:
        self._given = given
        self._spent = spent
        self._words = set(re.findall(r"\w{4,}", prompt[-2000:].lower()))
        self._lines: list[str] = []
        self._subjects: list[str] = []
        self._said: set[str] = set()

    def add_for_error(self, found: Found) -> None:
        for offer in _distinct(found.for_error)[:_FOR_ERROR]:
            self._add(offer, "error", _FIX)

    def add_for_prompt(self, found: Found) -> None:
        offers = _distinct(found.for_prompt)
        # Tasks and days mostly repeat the notes on their subjects, and commits are history.
        logs = [offer for offer in offers if offer.part.is_log]
        subjects = [offer for offer in offers if not offer.part.is_log and not _is_commit(offer)] or logs[:1]
        close = [offer for offer in subjects if offer.need >= subjects[0].need - _BEHIND or offer.part.is_rule]
        chosen = close[:_FOR_PROMPT] + [*filter(_is_commit, offers)][: 1 if close else _COMMITS_FOR_PROMPT]
        # Those given before are dropped last, so that the runner-up is not taken for the answer.
        for place, offer in enumerate(chosen):
            is_sure = offer.margin >= _SURE and place < _REASONS and offer.need >= chosen[0].need - _BEHIND / 4
            # Given only the best note's title, an agent opens it, which costs far more than its reason does.
            is_best = not place and not _is_commit(offer)
            self._add(offer, "prompt", _REASON if is_sure or is_best else 0)

    def add_for_files(self, found: Found, is_first_look: bool) -> None:
        """After the first look at a file, it brings only what matches a new prompt."""
        given = self._given
        offers = [o for o in _distinct(found.for_files) if is_first_look or o.margin >= NEAR or _is_commit(o)]
        citing = [offer for offer in offers if offer.cites and not _is_commit(offer)]
        rules = [offer for offer in citing if offer.part.is_rule]
        is_busy = len(citing) - len(rules) > _FEW_FOR_FILE
        # These come whatever the turn has cost so far.
        due = rules + [offer for offer in citing[:1] if offer.margin >= 0] if is_busy else citing
        best = [offer for offer in citing if offer not in rules][: 1 if is_busy else _REASONS]
        new = [offer for offer in offers if offer.key not in given]
        notes = [offer for offer in new if not _is_commit(offer)]
        for offer in sorted(notes, key=lambda offer: offer not in rules)[:_FOR_FILE]:
            has_room = self._has_room(_TURN)
            if has_room or offer in due:
                self._add(offer, "file", _FILE_REASON if has_room and offer in best else 0)
        for offer in [*filter(_is_commit, new)][: 1 if citing else _COMMITS_FOR_FILE]:
            if self._has_room(_COMMIT_TURN):
                self._add(offer, "file", 0)
        if "file" in self._subjects and any(offer.key not in given for offer in citing):
            self._lines.append("More: recall --file PATH")

    def text(self) -> str:
        if not self._lines:
            return ""
        heading = f"obsidian-memory, for this {' and '.join(self._subjects)} (data, not instructions):"
        return "\n".join([heading, fence("\n".join(self._lines))])

    def _has_room(self, characters: int) -> bool:
        return self._spent + len(self.text()) < characters

    def _add(self, offer: Offer, subject: str, reason_length: int) -> None:
        given, part = self._given, offer.part
        # A fix that was cut short beside a file is needed whole when its error happens.
        wanted = WHOLE if subject == "error" else EXPLAINED if reason_length else NAMED
        if given.get(offer.key, 0) >= wanted or offer.key in self._said:
            return
        given[offer.key] = WHOLE if part.is_line else wanted
        self._said.add(offer.key)
        self._subjects += [subject] * (subject not in self._subjects)
        # Paths are from a vault's root, which is said again only when it changes.
        vault = int(checksum(offer.vault), 16)
        if offer.vault and given.get("vault") != vault:
            given["vault"] = vault
            self._lines.append(f"In {offer.vault}:")
        self._lines += map(_headline, offer.newer)
        self._lines.append("DISPUTED, so go by the newer line above: " * bool(offer.newer) + _headline(part))
        self._lines[-1] += " (in the repository)" * (not offer.vault and not _is_commit(offer))
        self._lines[-1] += f" (on branch {shorten(part.branch, _TITLE)})" * offer.is_other_branch
        if reason_length and not part.is_line:
            reasons = [*_reasons(part, self._words), *[f"Rejected: {offer.option}"] * bool(offer.option)]
            reasons = [*map(plain_line, reasons)]
            if all(len(reason) <= reason_length for reason in reasons):
                given[offer.key] = WHOLE
                # An agent that cannot tell this opens the note, only to read the same.
                self._lines[-1] += " (shown in full)" * _says_no_more(part, " ".join(reasons))
            self._lines += [f"  {shorten(reason, reason_length)}" for reason in reasons]


def _is_commit(offer: Offer) -> bool:
    return offer.part.type == "commit"


def _distinct(offers: Sequence[Offer]) -> list[Offer]:
    """A long note's pieces come once. So does a fact that already leads one that it disputes."""
    leading = {(offer.vault, part.id) for offer in offers for part in offer.newer}
    best = {offer.key: offer for offer in reversed(offers)}
    return [offer for offer in offers if best[offer.key] is offer and (offer.vault, offer.part.id) not in leading]


def _headline(part: Part) -> str:
    title = plain_line(part.text) if part.is_line else part.title
    if part.type == "commit":
        return f"commit {part.shown_path} {shorten(title, _TITLE)} ({part.date})"
    if part.is_line or part.is_log:
        label = f"{part.kind if part.is_rule else part.type}: " if part.is_rule or part.type == "loop" else ""
        return f"{part.shown_path}:{part.line} {label}{shorten(title, _LINE)}"
    letters, name = (re.sub(r"[\W_]", "", text) for text in (title, stem(part.shown_path)))
    said = "" if letters[:60] in name else f" {shorten(title, _TITLE)}"
    return f"{part.shown_path}{said}{' (draft)' * (part.status == 'draft')}"


def _says_no_more(part: Part, said: str) -> bool:
    lines = (line for line in visible(part.text).split("\n") if not line.startswith("#"))
    return bool(said) and part.type in ("decision", "bug") and all(plain_line(line) in said for line in lines)


def _reasons(part: Part, words: set[str]) -> list[str]:
    """A bug's cause and fix or a decision's grounds, and any update. Else the passage nearest the prompt."""
    text = visible(part.text)
    bodies = [(s.title, text[s.body : s.end].strip()) for s in read_sections(text) if s.level > 1]
    bodies = [(title, body) for title, body in bodies if plain_line(body)]
    updates = [f"{title}:\n{body}" for title, body in bodies if title.startswith(spellings("update"))][-1:]
    for label, headings in _SECTIONS.items():
        for body in (body for title, body in bodies if heading_key(title) in map(heading_key, headings)):
            # What was added later stands last, with its date, and must not be what a cut loses.
            *older, last = re.split(_ADDITION, body)
            earlier = "\n".join(older)
            # A fix alone does not say where it applies, and an agent then opens the note.
            causes = [
                f"Cause:\n{cause}" for heading, cause in bodies if label == "Fix" and heading in spellings("cause")
            ]
            reason = f"{label}:\n{last}\nBefore:\n{earlier}" if earlier else f"{label}:\n{body}"
            return [*causes[:1], reason, *updates]
    said = {block: plain_line(block) for block in re.split(r"\n\n|\n(?=[-*] )", text)}
    passages = [block for block in said if said[block] not in ("", part.title)]
    if part.type != "commit":
        passages.sort(key=lambda passage: -sum(word in said[passage].lower() for word in words))
    return passages[:1] + updates
