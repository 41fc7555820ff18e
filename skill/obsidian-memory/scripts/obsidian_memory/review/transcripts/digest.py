"""A conversation cut down to what an agent needs in order to record it, in pages; and closing what was recorded."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from obsidian_memory.markdown.text import counted
from obsidian_memory.review.transcripts.reader import CHANGE, COMMAND, FAILED, PROMPT, REPLY, SLASH, Event
from obsidian_memory.review.transcripts.recording import INGESTED, add_mark
from obsidian_memory.review.transcripts.registry import Conversation, Registry
from obsidian_memory.review.transcripts.rows import bytes_between
from obsidian_memory.review.transcripts.tally import Turn
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.vault import Vault

# In characters.
PAGE = 8000
PROMPT_LIMIT = 1500
CONCLUSION_LIMIT = 4000
REMARK_LIMIT = 500
COMMAND_LIMIT = 200
FILES_LIMIT = 1500
# For each turn.
MAX_REMARKS = 3
MAX_FAILURES = 5
# How many calls may be under way at once.
MAX_OPEN_CALLS = 100


class Passage(NamedTuple):
    """`text` is whole and unmasked: a secret is harder to recognise once it has been cut."""

    label: str
    text: str
    limit: int

    @property
    def size(self) -> int:
        return len(self.label) + min(len(self.text), self.limit) + 3


def digest(context: Context, conversation: Conversation, page: int) -> tuple[str, str, int]:
    """One page of the part that waits, or of the whole conversation if none does: its heading, its text, and how many
    pages there are.
    """
    mask = conversation.masker()
    lines, pages, used = [], 1, 0
    for passage in _passages(conversation, conversation.position):
        if used and used + passage.size > PAGE:
            pages, used = pages + 1, 0
        used += passage.size
        if pages == page:
            lines.append(f"{passage.label}: {_clip(mask(passage.text), passage.limit)}".replace("\n", "\n  "))
    if page <= pages:
        with closing(Registry(context.state_dir, {}, [])) as registry:
            registry.note_shown(conversation)
    about = [conversation.host, conversation.date, mask(conversation.cwd), f"page {page} of {pages}"]
    heading = ", ".join(filter(None, about)) + "."
    if not conversation.waits:
        heading += " Nothing in it waits to be recorded; this is all of it."
    elif conversation.waiting_part().since:
        heading += " This is the part since it was last recorded."
    return heading, "\n".join(lines), pages


def mark_done(vault: Vault, conversation: Conversation) -> list[str]:
    """Close the part that waits. What was added after the agent read the digest goes on waiting. Returns warnings."""
    if not conversation.waits:
        return []
    source, start = conversation.source, conversation.waiting_part().start or 0
    until = conversation.shown or conversation.position
    if until <= start:
        return [f"{conversation.id} has a newer part, which still waits: `inbox show {conversation.id}`"]
    try:
        size = source.size if source.is_memory_file else bytes_between(source.path, source.session, start, until)
        sizes = size, sum(passage.size for passage in _passages(conversation, until))
        add_mark(vault, source.key, INGESTED, until, sizes, vault.context.write_id)
    except OSError as error:
        return [f"the notes are written, but {conversation.id} stays in the inbox ({error}). Run `inbox skip` on it."]
    return []


def _passages(conversation: Conversation, until: int) -> Iterator[Passage]:
    if conversation.source.is_memory_file:
        text = conversation.masker()(conversation.memory_note().text).strip()
        while text:
            end = len(text) if len(text) <= CONCLUSION_LIMIT else text.rfind("\n", 0, CONCLUSION_LIMIT) + 1
            yield Passage("Memory", text[: end or CONCLUSION_LIMIT], CONCLUSION_LIMIT)
            text = text[end or CONCLUSION_LIMIT :]
        return
    part = conversation.waiting_part()
    if not part.since and (summary := conversation.opening_summary()):
        yield Passage("Earlier turns are left out; it begins at the host's summary", summary, CONCLUSION_LIMIT)
    turn = _TurnDigest()
    for end, _, events in conversation.read(part.start or 0):
        if end > until:
            break
        for event in events:
            if event.kind in (PROMPT, SLASH):
                yield from turn.passages()
                turn = _TurnDigest()
            turn.add(event)
    yield from turn.passages()


class _TurnDigest:
    """Keeps a bounded part of one turn: its last reply, which concludes it, and the longest of the others."""

    def __init__(self) -> None:
        self.turn = Turn(0)
        self.replies: list[str] = []
        self.failures: dict[str, None] = {}
        self.left_out = {"passing remark": 0, "more failed command": 0}
        self.files: Counter[str] = Counter()
        self.calls: deque[Event] = deque(maxlen=MAX_OPEN_CALLS)

    def add(self, event: Event) -> None:
        self.turn.add(event)
        if event.kind == REPLY:
            if len(self.replies) > MAX_REMARKS:
                self.replies.remove(min(self.replies, key=len))
                self.left_out["passing remark"] += 1
            self.replies.append(event.text)
        elif event.kind == FAILED:
            for call in [call for call in self.calls if call.id == event.id]:
                self._fail(call)
        elif event.kind in (COMMAND, CHANGE):
            self.calls.append(event)
        if event.kind == CHANGE:
            self.files[event.text] += 1

    def _fail(self, call: Event) -> None:
        self.calls.remove(call)
        if call.kind == CHANGE:
            self.files[call.text] -= 1
        elif len(self.failures) < MAX_FAILURES or call.text in self.failures:
            self.failures[call.text] = None
        else:
            self.left_out["more failed command"] += 1

    def passages(self) -> list[Passage]:
        left_out = ", ".join(counted(number, noun) for noun, number in self.left_out.items() if number)
        passages = [
            Passage("User", self.turn.preview, PROMPT_LIMIT),
            *(Passage("Agent", remark, REMARK_LIMIT) for remark in self.replies[:-1]),
            *(Passage("Failed", command, COMMAND_LIMIT) for command in self.failures),
            Passage("Changed", ", ".join(path for path, changes in self.files.items() if changes), FILES_LIMIT),
            Passage("Left out", left_out, REMARK_LIMIT),
            *(Passage("Agent", conclusion, CONCLUSION_LIMIT) for conclusion in self.replies[-1:]),
        ]
        return [passage for passage in passages if passage.text] if self.turn.belongs else []


def _clip(text: str, limit: int) -> str:
    """Keeps both ends, because the question often follows the pasted log."""
    if len(text) <= limit:
        return text
    tail = limit // 3
    return f"{text[: limit - tail]} […{len(text) - limit} characters left out…] {text[-tail:]}"
