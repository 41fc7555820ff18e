"""Reads a transcript of Claude Code, Codex or OpenClaw as events, from any position."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from obsidian_memory.markdown.titles import slip_at
from obsidian_memory.review.transcripts.rows import object_at, parse_row, printable, read_rows, text_at
from obsidian_memory.review.transcripts.shell import PATCHED_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from obsidian_memory.review.transcripts.rows import Row

PROMPT = "prompt"  # The user typed `text`. Without text, the host started a turn by itself.
SLASH = "slash"  # The user typed a slash command, which the host may handle without the agent.
REPLY = "reply"  # The agent said `text`.
COMMAND = "command"  # The agent ran the shell command `text`.
CHANGE = "change"  # The agent wrote the file `text`.
TOOL = "tool"  # The agent used some other tool.
FAILED = "failed"  # The command or change with this `id` failed.

CLAUDE_CODE, CODEX, OPENCLAW = "claude-code", "codex", "openclaw"
HOST_OF_ROW = {"session_meta": CODEX, "event_msg": CODEX, "response_item": CODEX, "session": OPENCLAW}
# The tools of all three hosts.
SHELLS = ("Bash", "PowerShell", "exec_command", "shell", "shell_command", "exec")
EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit", "write", "edit")

CLAUDE_NOT_DIALOGUE = ("isMeta", "isCompactSummary", "isApiErrorMessage")
CLAUDE_NOTICES = ("<task-notification>", "<agent-notification>")
# The host also speaks in the user's rows, and marks these only by how they start.
CLAUDE_HOST_TEXT = (*CLAUDE_NOTICES, "<local-command-", "<bash-", "<ide_", "[Request interrupted by user")
CLAUDE_OUR_TOOLS = "mcp__obsidian-memory__"
CODEX_HOST_TEXT = r"(?s)# AGENTS\.md instructions|<(\w+)[\s>].*</\1>\Z"
CODEX_SPEAKERS = {"UserMessage": PROMPT, "user_message": PROMPT, "AgentMessage": REPLY, "agent_message": REPLY}
CODEX_EXIT_CODE = r"(?m)^(?:Process exited with code|Exit code:) -?[1-9]"
# A rollout shows its kind within this many rows, and the two tellings of a call lie within this many events.
CODEX_NEARBY = 200
OPENCLAW_CONTEXT = ("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>", "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>")


class Event:
    """`id` names a tool call, or a prompt where the host repeats it in forks. It may be empty."""

    def __init__(self, kind: str, text: str = "", id: str = "", is_typo_fix: bool = False) -> None:
        self.kind = kind
        self.text = printable(text).strip()
        self.id = printable(id)
        self.is_typo_fix = is_typo_fix


class Transcript:
    """A JSON Lines file, or one `session` in OpenClaw's database.

    `host`, `cwd` and `is_headless` are learnt from the rows as they are read, and are needed to resume.
    `host` stays "" for the transcript of any other host, which then has no events.
    """

    host = cwd = ""
    is_headless = False
    bad_rows = 0

    def __init__(self, path: str, session: str = "") -> None:
        self.path = path
        self.session = session

    def read(self, position: int = 0) -> Iterator[tuple[int, Row, list[Event]]]:
        """For each row: the position after it, the row, and its events, often none."""
        rows, rollout = read_rows(self.path, self.session, position), None
        following = next(rows, None)
        while following:
            (end, row), following = following, next(rows, None)
            self._learn(row)
            if self.host == CODEX:
                rollout = rollout or _CodexRollout(self.path)
                yield end, row, rollout.events(row, following[1] if following else {}, self.cwd)
            elif self.host == OPENCLAW:
                yield end, row, _openclaw_events(row, self.cwd)
            else:
                yield end, row, _claude_events(row, self.cwd, self.path) if self.host else []

    def opening_summary(self) -> str:
        """The host's summary of earlier turns, where the transcript begins with one in place of those turns."""
        for _, row, events in self.read():
            if row.get("isCompactSummary") or row.get("type") in ("compaction", "compacted"):
                claudes = "\n".join(_texts(object_at(row, "message").get("content")))
                summary = claudes or text_at(row, "summary") or text_at(object_at(row, "payload"), "message")
                return printable(summary) or "(unreadable)"
            if any(event.kind in (PROMPT, REPLY) for event in events):
                break
        return ""

    def _learn(self, row: Row) -> None:
        self.bad_rows += not row
        self.host = self.host or (OPENCLAW if self.session else _host_of(row))
        self.cwd = self.cwd or printable(text_at(row, "cwd") or text_at(object_at(row, "payload"), "cwd"))
        if entrypoint := text_at(row, "entrypoint"):
            self.is_headless = entrypoint.startswith("sdk") or entrypoint.endswith("-action")
        elif row.get("type") == "session_meta" and object_at(row, "payload").get("source") == "exec":
            self.is_headless = True


def _host_of(row: Row) -> str:
    """Other hosts also have rows of the types "user" and "assistant", but keep the message in another shape."""
    kind = text_at(row, "type")
    if kind in ("user", "assistant") and "content" in object_at(row, "message"):
        return CLAUDE_CODE
    return HOST_OF_ROW.get(kind, "")


def _blocks(content: object, *kinds: str) -> list[Row]:
    blocks = content if isinstance(content, list) else ()
    return [block for block in blocks if isinstance(block, dict) and block.get("type") in kinds]


def _texts(content: object) -> list[str]:
    """Of a message's content, which hosts write as one string or as a list of blocks."""
    blocks = _blocks(content, "text", "Text", "input_text", "output_text")
    texts = [content] if isinstance(content, str) else [text_at(block, "text") for block in blocks]
    return [text for text in map(str.strip, texts) if text]


def without(text: str, opening: str, closing: str) -> str:
    """`text` without the spans that a host wrapped in these marks."""
    first, *spans = text.split(opening)
    return first + "".join(span.partition(closing)[2] if closing in span else opening + span for span in spans)


def _said(kind: str, parts: list[str], id: str = "") -> list[Event]:
    """The event for a message, or none if nothing of it is left."""
    event = Event(kind, "\n".join(parts), id)
    return [event] if event.text else []


def _called(name: str, given: Row, call: str, cwd: str) -> list[Event]:
    """The events for a call of any host's tool."""
    if name in EDITORS:
        path = text_at(given, "file_path") or text_at(given, "notebook_path") or text_at(given, "path")
        return _changed([path], cwd, call, fixes_typo(text_at(given, "old_string"), text_at(given, "new_string")))
    if name == "apply_patch":
        return patched(text_at(given, "input"), cwd, call)
    if name in SHELLS and (script := _script(given.get("cmd") or given.get("command"))):
        return patched(script, cwd, call) if script.startswith("apply_patch") else [Event(COMMAND, script, call)]
    if name.startswith(CLAUDE_OUR_TOOLS):
        return [Event(COMMAND, f"obsidian-memory {name.removeprefix(CLAUDE_OUR_TOOLS)}", call)]
    return [] if name == "Skill" else [Event(TOOL)]


def _script(command: object) -> str:
    """A command as it was meant, without the shell that Codex wraps it in."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [word for word in command if isinstance(word, str)]
    return words[-1] if len(words) > 2 and words[-2] in ("-c", "-lc", "-Command") else " ".join(words)


def _changed(paths: list[str], cwd: str, call: str, is_typo_fix: bool = False) -> list[Event]:
    """The events for written files. Inside the conversation's folder, a path is relative."""
    top = cwd and cwd.replace("\\", "/").rstrip("/") + "/"
    relative = (path.replace("\\", "/").removeprefix(top) for path in paths)
    return [Event(CHANGE, os.path.normpath(path).replace(os.sep, "/"), call, is_typo_fix) for path in relative if path]


def patched(patch: str, cwd: str, call: str) -> list[Event]:
    paths = re.findall(PATCHED_FILE, patch)
    old, new = ("\n".join(line[1:] for line in patch.splitlines() if line.startswith(sign)) for sign in "-+")
    return _changed(paths, cwd, call, len(paths) == 1 and fixes_typo(old, new))


def fixes_typo(old: str, new: str) -> bool:
    """Whether an edit only adds, drops or replaces one letter of a word, or swaps two."""
    at = slip_at(old, new)
    if not at:
        return False
    return old[at - 1].isalpha() and (old[at : at + 1].isalpha() or new[at : at + 1].isalpha())


def _answered(content: object, cwd: str) -> list[Event]:
    """What the agent said and called in one message, of Claude Code or of OpenClaw."""
    events = _said(REPLY, _texts(content))
    for block in _blocks(content, "tool_use", "toolCall"):
        given = object_at(block, "input") or object_at(block, "arguments")
        events += _called(text_at(block, "name"), given, text_at(block, "id"), cwd)
    return events


def _claude_events(row: Row, cwd: str, path: str) -> list[Event]:
    """Of a subagent, only the changes count. They stand where the transcript at `path` tells of it."""
    own = _claude_row(row, cwd)
    if row.get("isSidechain"):
        return _changes(own)
    return own if row.get("type") == "assistant" else own + _subagent_changes(row, cwd, path, set())


def _changes(events: list[Event]) -> list[Event]:
    return [event for event in events if event.kind in (CHANGE, FAILED)]


def _subagent_changes(row: Row, cwd: str, path: str, seen: set[str]) -> list[Event]:
    """A subagent is named in the result of the call that started it and, if it ran in the background, when it ends."""
    names = [text_at(object_at(row, "toolUseResult"), "agentId")]
    for text in _texts(object_at(row, "message").get("content") or object_at(row, "attachment").get("prompt")):
        if text.startswith(CLAUDE_NOTICES):
            names.append(_element(text, "task-id") or _element(text, "agent-id"))
    found = []
    for name in names:
        if name and name not in seen and re.fullmatch(r"[\w-]+", name):
            seen.add(name)
            with suppress(OSError):
                for _, inner in read_rows(f"{path.removesuffix('.jsonl')}/subagents/agent-{name}.jsonl"):
                    found += _changes(_claude_row(inner, cwd)) + _subagent_changes(inner, cwd, path, seen)
    return found


def _claude_row(row: Row, cwd: str) -> list[Event]:
    message, attachment = object_at(row, "message"), object_at(row, "attachment")
    if any(map(row.get, CLAUDE_NOT_DIALOGUE)) or message.get("model") == "<synthetic>":
        return []
    if row.get("type") == "assistant":
        return _answered(message.get("content"), cwd)
    if results := _blocks(message.get("content"), "tool_result"):
        return [Event(FAILED, id=text_at(block, "tool_use_id")) for block in results if block.get("is_error")]
    if attachment.get("type") == "queued_command":  # What the user typed while the agent was at work.
        return _claude_prompt(attachment.get("prompt"), text_at(row, "uuid"))
    return _claude_prompt(message.get("content"), text_at(row, "uuid")) if row.get("type") == "user" else []


def _claude_prompt(content: object, uuid: str) -> list[Event]:
    parts = [without(text, "<system-reminder>", "</system-reminder>").strip() for text in _texts(content)]
    parts = [part for part in parts if part and not part.startswith(CLAUDE_HOST_TEXT)]
    if parts and parts[0].startswith(("<command-name>", "<command-message>")):
        return [Event(SLASH, f"{_element(parts[0], 'command-name')} {_element(parts[0], 'command-args')}", uuid)]
    return _said(PROMPT, parts, uuid)


def _element(text: str, name: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0]


class _CodexRollout:
    """Codex tells most things twice: as an item sent to the model, mixed with its own text, and as a clean event for
    the screen. Dialogue comes from the events where a rollout has any. Tool calls come from both, once each.
    """

    def __init__(self, path: str) -> None:
        head = (row for _, row in islice(read_rows(path), CODEX_NEARBY))
        self.is_subagent = "subagent" in object_at(object_at(next(head, {}), "payload"), "source")
        self.has_screen_events = _has_screen_events(head)
        self.told: deque[tuple[str, str, str]] = deque(maxlen=CODEX_NEARBY)

    def events(self, row: Row, following: Row, cwd: str) -> list[Event]:
        # The thread that started a subagent tells what came of it.
        if self.is_subagent or row.get("type") not in ("event_msg", "response_item"):
            return []
        payload = object_at(row, "payload")
        if row["type"] == "event_msg":
            events = _screen_work(object_at(payload, "item"), cwd)
            dialogue = _screen_dialogue(payload) if self.has_screen_events else []
        else:
            events = _model_work(payload, cwd)
            is_summary = following.get("type") == "compacted" and payload.get("role") == "assistant"
            dialogue = [] if self.has_screen_events or is_summary else _model_dialogue(payload)
        if dialogue:
            self.told.clear()
        return dialogue + [event for event in events if self._is_new(event)]

    def _is_new(self, event: Event) -> bool:
        telling = (event.kind, event.id, "" if event.kind == COMMAND else event.text)
        if event.id and telling in self.told:
            return False
        self.told.append(telling)
        return True


def _has_screen_events(head: Iterator[Row]) -> bool:
    any_event = answered = False
    for row in head:
        if _screen_dialogue(object_at(row, "payload")):
            return True
        any_event |= row.get("type") == "event_msg"
        answered |= object_at(row, "payload").get("role") == "assistant"
    # A rollout that has only just begun may be one line short of its first prompt's event.
    return any_event and not answered


def _screen_dialogue(payload: Row) -> list[Event]:
    """Newer versions wrap the message in an item."""
    is_item = payload.get("type") == "item_completed"
    message, key = (object_at(payload, "item"), "content") if is_item else (payload, "message")
    kind = CODEX_SPEAKERS.get(text_at(message, "type"))
    return _said(kind, _texts(message.get(key)), text_at(payload, "turn_id")) if kind else []


def _screen_work(item: Row, cwd: str) -> list[Event]:
    call = text_at(item, "id")
    if item.get("type") == "CommandExecution":
        events = [Event(COMMAND, _script(item.get("command")), call)]
    elif item.get("type") == "FileChange":
        events = _changed([*object_at(item, "changes")], cwd, call)
    else:
        return []
    failed = item.get("exit_code") or item.get("status") in ("failed", "declined")
    return [*events, Event(FAILED, id=call)] if failed else events


def _model_dialogue(payload: Row) -> list[Event]:
    parts = _texts(payload.get("content"))
    if payload.get("role") == "user":
        return _said(PROMPT, [part for part in parts if not re.match(CODEX_HOST_TEXT, part)])
    return _said(REPLY, parts) if payload.get("role") == "assistant" else []


def _model_work(payload: Row, cwd: str) -> list[Event]:
    kind, call = payload.get("type"), text_at(payload, "call_id")
    if kind in ("function_call", "custom_tool_call"):
        # A custom tool has no arguments, only an "input".
        return _called(text_at(payload, "name"), parse_row(text_at(payload, "arguments")) or payload, call, cwd)
    is_output = kind in ("function_call_output", "custom_tool_call_output")
    return [Event(FAILED, id=call)] if is_output and _reports_failure(text_at(payload, "output")) else []


def _reports_failure(output: str) -> bool:
    if output.startswith("{"):
        return bool(object_at(parse_row(output), "metadata").get("exit_code"))
    return bool(re.search(CODEX_EXIT_CODE, output.partition("\nOutput:")[0]))


def _openclaw_events(row: Row, cwd: str) -> list[Event]:
    message = object_at(row, "message") if row.get("type") == "message" else {}
    if message.get("role") == "user":
        text = without("\n".join(_texts(message.get("content"))), *OPENCLAW_CONTEXT)
        # Heartbeats, timers and other agents all speak in the user's role.
        is_relayed = object_at(message, "provenance").get("kind") in ("inter_session", "internal_system")
        return [Event(PROMPT, "" if is_relayed or text.startswith("[OpenClaw ") else text, text_at(row, "id"))]
    if message.get("role") == "assistant":
        return _answered(message.get("content"), cwd)
    # A command that ran and exited with an error is not `isError`.
    has_failed = message.get("isError") or object_at(message, "details").get("exitCode")
    return [Event(FAILED, id=text_at(message, "toolCallId"))] if has_failed else []
