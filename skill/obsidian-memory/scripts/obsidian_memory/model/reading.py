"""Turns one note into its records, and the claims that they make about others."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile
from operator import eq

from obsidian_memory.markdown.code_fences import CODE_SPAN, blank_fences, restore
from obsidian_memory.markdown.fields import field_block
from obsidian_memory.markdown.note import Note, as_typed, named_note, plain_name, unescape
from obsidian_memory.markdown.properties import as_list
from obsidian_memory.markdown.resolver import link_name
from obsidian_memory.markdown.sections import Item, read_items, read_sections
from obsidian_memory.markdown.text import shorten
from obsidian_memory.markdown.titles import content_words, title_key
from obsidian_memory.model import project_page
from obsidian_memory.model.days import LINK, Stamp, Task, read_tasks, read_trailer, split_label, split_trailer
from obsidian_memory.model.decision_records import read_decision_record
from obsidian_memory.model.facts import Fact, plain_profile, profile_fact, read_facts
from obsidian_memory.model.records import (
    CLOSES,
    FOLLOWS,
    REPLACES,
    SUPERSEDED_BY,
    SUPERSEDES,
    WITHDRAWS,
    Claim,
    Record,
    claim_key,
)
from obsidian_memory.model.scratch import split_project, texts_by_project
from obsidian_memory.model.view_block import blank_block
from obsidian_memory.vault import layout

MAX_TITLE = 300
EVERY_LINE = range(1 << 31)
# What makes the meaning of a day's section depend on others: comments, git's markers and the block ids of format 1.
_FAR_REACHING = ("<!--", "%%", "\n=======\n", " ^")
# Properties that say how a note is kept, not what it is about, and those that are searched as its names.
_UNLABELLED = frozenset(
    {"type", "status", "created", "updated", "date", "revisit_after", "confidence", "importance", "private"}
    | {"title", "aliases", "alias", "keywords", "root_commit", "superseded_by", "branch", "commit", "part_of", "folder"}
)
_NOTE_LABELS = ("decided", "fixed", "found", "noted")
_TAGS = r"(?: #[^\W\d][\w/-]*)+(?= *$)"
# Where case and punctuation count: `;`, API_URL, ./data, -D and 5 Mb.
_LITERAL = (
    r"`[^\w`]{1,3}`(?!\w)|(?<![\w./~-])(?:\.{0,2}/[\w./-]*\w|[^\W_]+(?:_[^\W_]+)+|-[A-Za-z]\b)|(?<=\d) ?[KMGT]b\b"
)
# What formatters spell in another way: they add escapes, put <> around a URL, and make **init** of __init__.
_RESPELLED = rf"{CODE_SPAN}|\\([!-/:-@\[-`{{-~])|<(https?://[^\s<>]+)>|(?<![\w*])\*\*(\w+)\*\*"
_DATE_TAG = r" \((\d{4}-\d\d-\d\d)\)$"
# What format 1 added for git's sake: a block id, a rule of dashes above a task, and the mark of a loop opened again.
_MERGE_MARKS = r"(?m) \^[a-z0-9]{6}-\d+$|^---(?: -{1,4}){12}$"
_REOPENED = r" \((?:reopened|重开) [\d-]{10}(?:, \d+)?\)$"
# Sorts after the states in format 1's tasks, which have no time, and before any time.
_PAGE_TIME = "0"


def words_key(markdown: str) -> str:
    """A tag added later, or a formatter, does not make it another line. Another spelling of a literal does."""
    text = restore(re.sub(_TAGS, "", markdown) if " #" in markdown else markdown)
    if "\\" in text or "<h" in text or "**" in text:
        text = re.sub(_RESPELLED, lambda found: found[0] if found[1] else found[found.lastindex or 0], text)
    return " ".join([title_key(text), *(literal.strip() for literal in re.findall(_LITERAL, text))])


def task_key(date: str, title: str) -> str:
    return title_key(f"{date} {title}")


def has_conflict_markers(text: str) -> bool:
    """A note may quote git's markers in a code block. One outside means that git left them."""
    if "\n=======\n" not in text or not re.search(r"(?ms)^<{7} .*^>{7} ", text):
        return False
    return bool(re.search(r"(?m)^(?:<{7}|>{7}) ", blank_fences(text)))


class Reading:
    """`whole` stands for the note itself, with all its text. `records` are what recall can return of it.

    Each line of the note is in one record at most. Those taken by a line's record are blank in the text around them.
    """

    def __init__(self, note: Note, is_memory: bool = False, lines: range = EVERY_LINE) -> None:
        """`is_memory` says that the note is on a vault's memory surface, where lines are records too.

        Of a day there, only the sections that start within `lines` are read.
        """
        self.records: list[Record] = []
        self.claims: list[Claim] = []
        self.number = ""
        self.whole = self._whole(note)
        self._note = note
        if is_memory and note.path in layout.SCRATCH_FILES:
            texts = texts_by_project(self.whole.text).items()
            self.records += [self.whole.but(text=text, project=_project(project)) for project, text in texts]
            return
        if not is_memory or note.path == layout.MARKER:
            self.records.append(self.whole)
            return
        self._text = plain_profile(note.text) if note.path == layout.PROFILE else blank_block(note.text)
        self._lines = self._text.split("\n")
        if note.type == "day":
            self._read_day(lines)
            return
        if note.path == layout.PROFILE:
            self._read_profile()
        elif note.path.startswith(layout.PROJECTS):
            self._read_page()
        for fact in self._facts().values():
            self._add_fact(fact, Stamp(note.project), note.title)
        text = _without_fields(self._rest(self.whole.line, len(self._lines) + 1), note)
        if note.path.startswith(layout.PROJECTS):
            text = without_empty_sections(re.sub(project_page.FILLER, "", text), 2)
        self.records.insert(0, self.whole.but(text=text))

    def _whole(self, note: Note) -> Record:
        start = 0 if note.properties.misplaced else note.properties.end
        kind, status, date = note.type, note.status, note.date
        supersedes, superseded_by = note.supersedes, note.superseded_by
        if adr := read_decision_record(note):
            kind, status, date, self.number = "decision", adr.status, adr.date or date, adr.number
            supersedes, superseded_by = adr.supersedes or supersedes, adr.superseded_by
        if note.path.startswith(layout.ARCHIVE) and not note.field("status"):
            status = "archived"
        self.claims += [Claim(SUPERSEDES, link_name(link), link, note.path, 0, "", date) for link in supersedes]
        self.claims += [Claim(SUPERSEDED_BY, note.path, link, note.path, 0, "", date) for link in superseded_by]
        return Record(
            path=note.path,
            line=note.text.count("\n", 0, start) + 1,
            type=kind,
            note_type=kind,
            title=note.title,
            text=_without_fields(note.text[start:], note),
            key=title_key(note.title[:MAX_TITLE]),
            importance=_importance(note),
            status="conflicted" if has_conflict_markers(note.text) else status,
            confidence=note.field("confidence").lower(),
            project=_project(note.project),
            branch=note.field("branch"),
            commit=note.field("commit"),
            files=note.files,
            date=date,
            at=f"{date} " if date else "",
            updated=max(note.updated, date),
            revisit_after=note.revisit_after,
            aliases=[*note.aliases, *filter(None, [self.number])],
            keywords=note.list_field("keywords"),
            tags=note.tags,
            labels=_labels(note),
        )

    def _facts(self) -> dict[int, Fact]:
        """The fact lines that no record has taken yet, by line."""
        return {fact.line: fact for fact in read_facts("\n".join(self._lines))[0]}

    def _rest(self, first: int, after: int) -> str:
        return "\n".join(self._lines[first - 1 : after - 1])

    def _take(self, line: int, last_line: int) -> None:
        self._lines[line - 1 : last_line] = [""] * (last_line - line + 1)

    def _take_item(self, item: Item) -> None:
        self._take(item.line, self._last_line(item))

    def _last_line(self, item: Item) -> int:
        return item.line + self._text.count("\n", item.start, item.end - 1)

    def _add_line(self, what: str, words: str, line: int, stamp: Stamp, heading: str, **values: object) -> Record:
        record = self.whole.but(
            type=what,
            line=line,
            title=shorten(as_typed(words), MAX_TITLE),
            text=words,
            key=words_key(re.sub(_REOPENED, "", words) if what == "loop" else words),
            heading=heading,
            labels=heading if heading != self.whole.date else "",
            aliases=(),
            keywords=(),
            **{**self._stamped(stamp), **_struck_out(words), **values},
        )
        self.records.append(record)
        return record

    def _stamped(self, stamp: Stamp) -> dict[str, object]:
        at = stamp.at(self.whole.date) if self.whole.date else ""
        return {"project": _project(stamp.project), "branch": stamp.branch, "commit": stamp.commit, "at": at}

    def _add_fact(self, fact: Fact, around: Stamp, heading: str, **values: object) -> Stamp:
        self._take(fact.line, fact.last_line)
        own = read_trailer(fact.trailer)
        # In a task, a link after a fact is one that someone added, and not its project.
        stamp = own if own.time else around if around.time else Stamp(own.project or around.project)
        everywhere = {"project": ""} if fact.kind == "preference" else {}
        more = {"kind": fact.kind, "importance": fact.importance, **everywhere, **values}
        self._add_line("fact", fact.text, fact.line, stamp, heading, **more)
        return stamp

    def _read_day(self, lines: range) -> None:
        text, loose = self._text, Stamp(self._note.project)
        tasks = read_tasks(text)
        if tasks and tasks[0].line < lines.start:
            self._take(tasks[0].line, lines.start - 1)
        self._take(lines.stop, len(self._lines))
        facts = self._facts()
        if 1 in lines:
            start = len("\n".join([*self._lines[: self.whole.line - 1], ""]))
            self._read_items(read_items(text, start, tasks[0].start if tasks else None), facts, loose, None)
            head = self._rest(self.whole.line, tasks[0].line if tasks else len(self._lines) + 1)
            head = re.sub(_MERGE_MARKS, "", head)
            if any(line.strip("-*_ \t") and not line.startswith("# ") for line in head.split("\n")):
                self.records.append(self.whole.but(text=head))
        last: Record | None = None
        for task, following in zip(tasks, [*tasks[1:], None]):
            if task.line not in lines:
                continue
            mentions = self._read_items(read_items(text, task.body, task.footer), facts, task.stamp or loose, task)
            self._read_items(read_items(text, task.end, following.start if following else None), facts, loose, None)
            if task.stamp:
                self._take(*(task.line + text.count("\n", task.start, at) for at in (task.footer, task.end - 1)))
            own = re.sub(_MERGE_MARKS, "", self._rest(task.line, following.line if following else len(self._lines) + 1))
            values = {"line": task.line, "title": task.title, "key": task_key(self.whole.date, task.title)}
            mentions = [f"{mention}\t{'same' * _is_about(own, mention)}" for mention in mentions]
            record = self.whole.but(text=own, mentions=mentions, **values, **self._stamped(task.stamp or loose))
            record.type = "task" if task.stamp else "day"
            if last and task.start == task.body and last.identity == record.identity:
                last.text, last.mentions, last.at = f"{last.text}\n{own}", [*last.mentions, *mentions], record.at
            else:
                self.records.append(last := record)

    def _read_items(self, items: list[Item], facts: dict[int, Fact], around: Stamp, task: Task | None) -> list[str]:
        """Take the items that are records or claims. Returns the mentions of notes among them."""
        path, mentions = self.whole.path, []
        heading = task.title if task else self.whole.title
        is_ours = bool(task and task.stamp)
        # The item that a nested line is about: its line, its stamp, and the note that it mentions.
        parent, stamp, note = task.line if task else 1, around, ""
        for item in items:
            label, words = split_label(item.text)
            if label not in ("replaces", "follows"):
                parent, stamp, note = item.line, around, ""
            # Bare fact lines, which need no bullet, run together into one item.
            if own := [facts[line] for line in range(item.line, self._last_line(item) + 1) if line in facts]:
                for fact in own:
                    stamp = self._add_fact(fact, around, heading)
                continue
            mentions += [f"{label}\t{claim_key(words_key(split_trailer(words)[0]))}"] if label == "closed" else []
            if label in ("replaces", "withdrawn", "follows") or (label == "closed" and layout.is_task_file(path)):
                self._add_claim(label, words, parent, stamp, note)
            elif not is_ours:
                continue
            elif item.box:
                done = {"status": "done"} if project_page.is_ticked(item) else {}
                self._add_line("loop", item.text, item.line, around, heading, **done)
            elif label == "state":
                untimed = {"at": self.whole.at} if task and task.is_format_1 else {}
                self._add_line("state", words, item.line, around, heading, **untimed)
            elif label in _NOTE_LABELS and (link := re.match(LINK, words)):
                note = named_note(unescape(link[0]))
                mentions.append(f"{label}\t{note}")
            elif label != "opened":  # In format 1 the loop itself is on the project's page.
                continue
            if label != "closed":
                self._take_item(item)
        return mentions

    def _add_claim(self, label: str, text: str, line: int, around: Stamp, note: str) -> None:
        words, own = split_trailer(text)
        project, at = _project(own.project or around.project), (own if own.time else around).at(self.whole.date)
        if label == "follows":
            claims = [(FOLLOWS, self.whole.path, name.strip()) for name in words.split(",")]
        elif label == "replaces" and re.fullmatch(r"\[\[[^\]]*\]\]", words):
            claims = [(SUPERSEDES, link_name(named_note(words)), named_note(words))]
        else:
            claims = [
                (
                    {"replaces": REPLACES, "withdrawn": WITHDRAWS, "closed": CLOSES}[label],
                    claim_key(words_key(words)),
                    note,
                )
            ]
        self.claims += [Claim(*claim, self.whole.path, line, project, at) for claim in claims]

    def _read_page(self) -> None:
        stamp, title = Stamp(self._note.project), self.whole.title
        boxes, spare = project_page.read_boxes(self._text)
        for box in boxes:
            done = {"status": "done"} if project_page.is_ticked(box) else {}
            # Nothing tells when a box was typed, so any task that closes it comes later.
            self._add_line("loop", box.text, box.line, stamp, title, at="", **done)
        states, items = project_page.read_states(self._text)
        date = self.whole.updated
        for state in states:
            self._add_line("state", state.text, state.line, stamp, title, date=date, at=date and f"{date} {_PAGE_TIME}")
        for item in (*boxes, *spare, *items):
            self._take_item(item)

    def _read_profile(self) -> None:
        """Every item of MEMORY.md is a fact, whatever its shape."""
        facts = self._facts()
        # A first heading of the first level is the file's title.
        sections = read_sections(self._text)
        sections = sections[1:] if sections and sections[0].level == 1 else sections
        items = read_items(self._text, self._note.properties.end)
        for words, own in _with_their_details(self._text, items):
            headings = [section.title for section in sections if section.start < own[0].start < section.end]
            heading = "".join(headings[-1:])
            words, project = split_project(words)
            tag = re.search(_DATE_TAG, words)
            dated = {"date": tag[1], "updated": tag[1], "at": f"{tag[1]} "} if tag else {}
            if own[0].line in facts:
                self._add_fact(facts[own[0].line], Stamp(project), heading, **dated)
            else:
                said = words[: tag.start()] if tag else words
                kind, words = profile_fact(headings, said)
                values = {"kind": kind, **dated, **_struck_out(said)}
                self._add_line("fact", words, own[0].line, Stamp(project), heading, **values)
                self._take(own[0].line, self._last_line(own[-1]))
        self._lines = without_empty_sections("\n".join(self._lines), 1).split("\n")


def changed_lines(old: Note, new: Note) -> tuple[range, range] | None:
    """The run of a day's sections that an edit changed, as lines before and after. None if all must be read again."""
    if new.private or any(mark in note.text for note in (old, new) for mark in _FAR_REACHING):
        return None
    before, after = Reading(old), Reading(new)
    if before.claims or after.claims or vars(before.whole.but(text="")) != vars(after.whole.but(text="")):
        return None
    olds, news = _day_sections(old.text), _day_sections(new.text)
    same = len([*takewhile(bool, map(eq, olds[:-1], news[:-1]))])
    ending = len([*takewhile(bool, map(eq, olds[:same:-1], news[:same:-1]))])
    first, *stops = (
        "".join(part).count("\n") + 1 for part in (olds[:same], olds[: -ending or None], news[: -ending or None])
    )
    return range(first, stops[0] + (not ending)), range(first, stops[1] + (not ending))


def _day_sections(text: str) -> list[str]:
    starts = [0, *(section.start for section in read_sections(text) if section.level == 2), len(text)]
    return [text[start:end] for start, end in zip(starts, starts[1:])]


def _with_their_details(text: str, items: list[Item]) -> Iterator[tuple[str, list[Item]]]:
    """Each statement and its items. What is nested under a statement qualifies it; what is under a label is its own."""
    groups: list[list[Item]] = []
    for item in items:
        groups[-1].append(item) if groups and text[item.start] in " \t" else groups.append([item])
    # A paragraph such as "Never do these:" is the label of the whole list that follows it.
    lead, end = "", 0
    for first, *nested in groups:
        is_label = first.text.rstrip("*_").endswith((":", "："))
        is_paragraph = text.startswith(first.text[:3], first.start)
        if is_paragraph or text[end : first.start].strip():
            lead = ""
        end = [first, *nested][-1].end
        if is_label and nested:
            yield from ((f"{lead}{first.text} {item.text}", [item]) for item in nested)
        elif is_paragraph and (is_label or re.fullmatch(r"(\*\*|__)[^.。!！]{1,30}\1", first.text)):
            lead = f"{first.text.strip('*_:： ')}: "
        elif not is_label:
            yield lead + "; ".join(item.text for item in (first, *nested)), [first, *nested]


def _struck_out(words: str) -> dict[str, str]:
    """A line that someone struck out as a whole no longer holds."""
    return {"status": "withdrawn"} if words[:2] == words[-2:] == "~~" and words.count("~~") == 2 else {}


def _is_about(task: str, mention: str) -> bool:
    """Whether a task's own text has nothing but its heading, or a word of the note's that it mentions."""
    has_lines = any(line.strip() and not line.startswith("#") for line in task.split("\n"))
    return not has_lines or not content_words(task).isdisjoint(content_words(link_name(mention.partition("\t")[2])))


def _project(name: str) -> str:
    return "" if name == layout.GENERAL_PROJECT else name


def _importance(note: Note) -> float:
    typed = note.field("importance")
    return float(typed) if typed and re.fullmatch(r"0?\.[0-9]+|1(\.0*)?", typed) else float(typed.lower() == "high")


def _labels(note: Note) -> str:
    """A line for each property that says what the note is about, and its file's name."""
    lines = [
        f"{key}: {', '.join(as_list(value))}" for key, value in note.fields.items() if value and key not in _UNLABELLED
    ]
    name = plain_name(note.path)
    return "\n".join(lines if name == note.title or layout.is_task_file(note.path) else [*lines, name])


def _without_fields(text: str, note: Note) -> str:
    """Where a note has its fields on lines of its body, they would fill every excerpt."""
    block = None if note.properties.end else field_block(text)
    return text[: block.start(1)] + "\n" * block[1].count("\n") + text[block.end(1) :] if block else text


def without_empty_sections(text: str, from_level: int) -> str:
    """Blank the headings that have nothing under them."""
    pieces, kept = [], 0
    for section in read_sections(text):
        lines = filter(str.strip, text[section.body : section.end].split("\n"))
        if section.level >= from_level and all(line.startswith("#") for line in lines):
            pieces += [text[kept : section.start], "\n" * text.count("\n", section.start, section.body)]
            kept = section.body
    return "".join([*pieces, text[kept:]])
