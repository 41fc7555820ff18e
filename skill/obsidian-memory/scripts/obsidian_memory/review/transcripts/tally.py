"""Counts the work that a conversation never recorded. It can be saved, and carried on when more is written."""

from __future__ import annotations

import json
import re
from zlib import crc32

from obsidian_memory.markdown.text import counted
from obsidian_memory.operations.agent_text import CLOSING, OPENING
from obsidian_memory.review.transcripts.reader import (
    CHANGE,
    COMMAND,
    FAILED,
    PROMPT,
    REPLY,
    SLASH,
    TOOL,
    Event,
    without,
)
from obsidian_memory.review.transcripts.shell import (
    OUR_PROGRAMS,
    edits_in_place,
    only_looks,
    redirected,
    simple_commands,
)
from obsidian_memory.vault.context import to_json

# A reply this long says something, even to a prompt that says nothing.
TELLING_REPLY = 400
# Later edits in one turn are not counted, which bounds the memory that it takes.
MAX_EDITS = 5000
MAX_JOB_PROMPT = 20_000
# What a step of a conversation means for the memory: work to record, or only the care of the memory itself.
CLOSEOUT = "closeout"  # Records this conversation, up to here.
WORK = "work"
TEND = "tend"  # Upkeep, which includes recording some other conversation.
ASK = "ask"
LOOK = "look"  # Goes with any of the others.
PRECEDENCE = (CLOSEOUT, WORK, TEND, ASK, LOOK)

OUR_SLASH_COMMANDS = "/vault:"
# In a closeout, as JSON or as a line, this key names the other conversation or the clip that it records.
FROM_KEY = r"""(?m)(?:^|\\n|["'])from(?:\\?["'])?\s*:"""
MEMORY_FILE = r"(?:^|/)(?:memory/.*|MEMORY|SESSION-STATE|working-buffer|memory-capture)\.md$"
# A closeout's JSON is often written to a temporary file first.
SCRATCH_FILE = r"(?i)^/dev/|^(?:/|[a-z]:).*\b(?:tmp|temp|var/folders)\b.*\.json$"
# A host keeps its plans in its own folder. A plan among the project's files is work.
PLAN_FILE = r"(?i)(?:^|/)\.(?:claude|cursor)/plans/|^(?:/|[a-z]:).*/plans/[^/]*\.md$"
# How OpenClaw and the desktop apps open a prompt that a timer sent.
TIMER_PROMPTS = ("[cron:", "<scheduled-task", "Automation: ")
MOMENT = r"\d{4}-\d\d-\d\d\S*|\d\d?:\d\d(?::\d\d)?|(?m:^(?:Current time|Last run):.*)"
COURTESY = (
    r"(?i)(?:thanks?|thx|you|a lot|ok(?:ay)?|yes|no|great|good|perfect|nice|cheers|bye|that.s all"
    r"|谢谢|好的?|再见|\W)*"
)


class Turn:
    """One prompt and all that the agent did about it. After a closeout, the rest of a turn is one without a prompt."""

    # The kind of event that opened it, and what the user typed.
    opening = preview = ""
    is_courtesy = is_timed = is_copy = False
    # A checksum of the prompt without its dates and times, equal for all runs of one job.
    job = 0
    said = replied = commands = 0

    def __init__(self, start: int) -> None:
        self.start = start
        # For each call that has not failed, its files, and whether it did more to each than fix a typo.
        self.changes: dict[str, list[tuple[int, bool]]] = {}
        self.roles: list[str] = []

    def add(self, event: Event) -> str:
        """Takes in the event, and gives its role if it has one."""
        role = ""
        # A host may put the memory that we injected into the user's own message.
        typed = event.kind in (PROMPT, SLASH) and without(event.text, OPENING, CLOSING).strip()
        if typed:
            self.opening, self.preview, self.said = event.kind, typed, len(typed.encode())
            self.is_courtesy = len(typed) < 40 and bool(re.fullmatch(COURTESY, typed))
            self.is_timed = typed.startswith(TIMER_PROMPTS)
            self.job = crc32(re.sub(MOMENT, "", typed[:MAX_JOB_PROMPT]).encode())
            role = TEND if typed.startswith(OUR_SLASH_COMMANDS) else ""
        elif event.kind == REPLY:
            self.replied += len(event.text.encode())
        elif event.kind == COMMAND:
            role = command_role(event.text)
            self.commands += role == WORK
        elif event.kind == CHANGE and is_work_file(event.text):
            role = WORK
            if len(self.changes) < MAX_EDITS:
                self.changes.setdefault(event.id, []).append((crc32(event.text.encode()), not event.is_typo_fix))
        elif event.kind == FAILED:
            self.changes.pop(event.id, None)
        elif event.kind == TOOL:
            role = LOOK
        if role and role not in self.roles:
            self.roles.append(role)
        return role

    @property
    def belongs(self) -> bool:
        """Whether the turn is part of this conversation's story, and so of its digest."""
        if self.is_copy:
            return False
        if not self.opening:
            return bool(self.changes)
        if WORK in self.roles:
            return True
        return TEND not in self.roles and (self.opening == PROMPT or self.replied > 0)

    @property
    def counts(self) -> bool:
        """Whether it is reason enough to offer the conversation. A "yes" or a question to the memory is not."""
        slight = self.roles == [ASK] or (self.is_courtesy and self.replied < TELLING_REPLY)
        return self.belongs and (WORK in self.roles or not slight)


class Tally:
    """The sum of the turns that count, `since` the last closeout. Files are kept as checksums of their paths."""

    # Where the first turn that belongs to it begins.
    start: int | None = None
    preview = ""
    prompts = dialogue = commands = 0
    has_real_edit = is_headless = False
    # The job of its prompts, if all are the same, and whether a timer sent them all.
    job = 0
    is_timed = True

    def __init__(self, position: int = 0) -> None:
        self.since = position
        self.files: set[int] = set()
        self.turn = Turn(position)
        # A closeout that has been called and has not failed so far: its call, and the position after it.
        self.closing: tuple[str, int] | None = None

    def add(self, event: Event, start: int, end: int, is_copy: bool) -> Tally:
        """The tally with this event, which lies between two positions, in it: a new one if a closeout came first."""
        if self.closing and event.kind in (PROMPT, SLASH, REPLY, CHANGE):
            return Tally(self.closing[1]).add(event, start, end, is_copy)
        if self.closing and event.kind == FAILED and event.id == self.closing[0]:
            self.closing = None
        if event.kind in (PROMPT, SLASH):
            self._end_turn(start)
            self.turn.is_copy = is_copy
        if self.turn.add(event) == CLOSEOUT:
            self.closing = (event.id, end)
        return self

    def total(self) -> Tally:
        """The tally as it would be if the conversation ended here."""
        if self.closing:
            return Tally(self.closing[1])
        total = Tally.loads(self.dumps())
        total._end_turn(0)
        return total

    @property
    def substance(self) -> int:
        """Roughly, bytes of dialogue, with prompts, commands and files priced in the same coin."""
        return self.dialogue + 300 * self.prompts + 100 * self.commands + 1000 * len(self.files)

    @property
    def summary(self) -> str:
        files = self.files and f"{counted(len(self.files), 'file')} changed"
        return ", ".join(part for part in (self.prompts and counted(self.prompts, "prompt"), files) if part)

    def _end_turn(self, position: int) -> None:
        turn, self.turn = self.turn, Turn(position)
        if turn.belongs and self.start is None:
            self.start = turn.start
        if turn.counts:
            self.preview = self.preview or turn.preview
            if turn.opening:
                self.job = turn.job if not self.prompts or self.job == turn.job else 0
                self.is_timed &= turn.is_timed
                self.prompts += 1
            # One pasted log must not outweigh a day's work.
            self.dialogue += min(turn.said, 1000) + min(turn.replied, 2000)
            self.commands += turn.commands
            changes = [change for call in turn.changes.values() for change in call]
            self.files.update(file for file, _ in changes)
            self.has_real_edit |= any(is_real for _, is_real in changes)

    def dumps(self) -> str:
        return to_json({**vars(self), "files": sorted(self.files), "turn": vars(self.turn)})

    @staticmethod
    def loads(text: str) -> Tally:
        """An empty text is an empty tally."""
        tally, values = Tally(), json.loads(text or "{}")
        vars(tally.turn).update(values.pop("turn", {}))
        vars(tally).update(values, files=set(values.get("files", ())))
        return tally


def command_role(script: str) -> str:
    roles = {_role(program, words, script) for program, *words in simple_commands(script)}
    return next((role for role in PRECEDENCE if role in roles), LOOK)


def is_work_file(path: str) -> bool:
    is_aside = re.search(SCRATCH_FILE, path[:300]) or re.search(PLAN_FILE, path[:300])
    return not is_aside and not re.search(MEMORY_FILE, path[-300:])


def _role(program: str, words: list[str], script: str) -> str:
    # Agents often keep our long path in a variable.
    if program in OUR_PROGRAMS or (program.startswith("$") and OUR_PROGRAMS[0] in script):
        return _our_role(words, script)
    edits = any(map(is_work_file, redirected(words))) or edits_in_place(program, words)
    # Committing what a closeout has recorded is no new work.
    return LOOK if (program == "git" or only_looks(program, words)) and not edits else WORK


def _our_role(arguments: list[str], script: str) -> str:
    name = arguments[0] if arguments else ""
    if name == "checkpoint" or {"--dry-run", "--help", "-h"} & set(arguments):
        return LOOK
    if name == "closeout" and not re.search(FROM_KEY, script):
        return CLOSEOUT
    return ASK if name in ("recall", "brief") else TEND
