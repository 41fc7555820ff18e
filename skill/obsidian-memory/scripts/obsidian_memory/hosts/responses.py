"""What each event is answered with. Imports wait until there is work, because most calls have none.

The wording states facts: a host may take an order from a hook for an attack.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping

from obsidian_memory.errors import Failure
from obsidian_memory.hosts import hook_state
from obsidian_memory.hosts.hook_state import Conversation, SavedTriggers
from obsidian_memory.hosts.host import Json, at
from obsidian_memory.markdown.text import counted
from obsidian_memory.program import command_line
from obsidian_memory.search.triggers import NAMED, checksum, file_focus, record_key
from obsidian_memory.vault.context import Context, is_inside, relative
from obsidian_memory.vault.settings import is_folder_off, setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from obsidian_memory.api import Memory
    from obsidian_memory.operations.brief import Brief
    from obsidian_memory.vault.vault import Vault

# Codex cuts the middle out of a text of over 10,000 bytes, and Claude Code moves a long one to a file.
MAX_OUTPUT_BYTES = 8_700
_SHORT_BRIEF_TOKENS = 200
# With no real edit, fewer commands than this are a look around, not work.
_WORK_COMMANDS = 5
# How long each of these hooks may read transcripts.
_START_SECONDS, _STOP_SECONDS = 0.2, 2.0
_GLANCE_BYTES = 2_000_000
# How Claude Code, Codex and OpenClaw name a tool call in a transcript.
_TOOL_CALL_MARKS = (b'"tool_use"', b'_call"', b'"CommandExecution"', b'"FileChange"', b'"toolCall"')
_SMALL_TALK_CHARACTERS = 500
_MENTION = r"(?<!\S)@([\w./-]*\w)"
_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_MOST_FILES = 50


class Call:
    """One call from a host. Once `memory` has looked, `vaults` has those in reach, or `failure` says why not."""

    def __init__(
        self, context: Context, settings: Mapping[str, object], event: str, fields: Json, workspace: str | None
    ) -> None:
        self.context, self.settings, self.event, self.fields, self.workspace = (
            context,
            settings,
            event,
            fields,
            workspace,
        )
        self.session = self.field("session_id") or self.field("transcript_path")
        self.conversation = Conversation(context, self.session, self.field("agent_id"))
        self.vaults: list[Vault] = []
        self.failure: Failure | None = None
        self._has_looked = False

    def respond(self) -> Json:
        handlers = {"SessionStart": _start, "SubagentStart": _subagent, "UserPromptSubmit": _prompt, "Stop": _stop}
        output = handlers.get(self.event, _tool)(self)
        if self._has_looked:
            hook_state.clear_failure(self.context, self.event)
        return output

    def field(self, name: str) -> str:
        value = self.fields.get(name)
        return value if isinstance(value, str) else ""

    def memory(self) -> Memory | None:
        from obsidian_memory.vault.discover import named_vault, vaults_in_reach

        context, workspace = self.context, self.workspace
        try:
            self.vaults = vaults_in_reach(context, []) if workspace is None else [named_vault(context, workspace)]
        except Failure as failure:
            self.failure = failure
            return None
        self._has_looked = True
        if not self.vaults:
            return None
        from obsidian_memory.api import Memory
        from obsidian_memory.vault.changed_files import note_conversation

        if self.event in ("SessionStart", "UserPromptSubmit"):
            note_conversation(context, self.session)
        env = {**context.env, "OBSIDIAN_MEMORY_SESSION": self.session}
        # The watchdog's thread only waits, on a lock of its own, so it is safe to fork beside it.
        return Memory(context.cwd, workspace=workspace, env=env, may_fork=True)

    def say(self, text: str) -> Json:
        return {"hookSpecificOutput": {"hookEventName": self.event, "additionalContext": text}} if text else {}


def _start(call: Call) -> Json:
    memory, source = call.memory(), call.field("source")
    if not memory:
        return _no_memory(call)
    # Codex shows the model no skill's description, so this has to say when the skill is of use.
    usage = (
        "The obsidian-memory skill keeps this memory. What bears on a prompt or an opened file arrives by itself, "
        "quoted from the vault and checked as current, so there is no need to look it up again. `recall` answers "
        f"other questions, and `closeout` records finished work. Its command: {command_line()}"
    )
    inbox = _inbox(call, may_ingest=source not in ("resume", "compact"))
    brief = _brief(memory, len(f"{inbox}{usage}".encode(errors="replace")), rules_only=False)
    caution = "This is incomplete; `brief` says why." if brief.warnings else ""
    with call.conversation as conversation:
        if source != "resume":  # The context is new, or compaction has emptied it.
            conversation.given, conversation.spent = {}, 0
        if source == "clear":
            conversation.focus = {}
        return _give(call, brief, "\n".join(filter(None, [brief.text, caution, inbox, usage])))


def _subagent(call: Call) -> Json:
    memory = call.memory()
    brief = _brief(memory, 0, rules_only=True) if memory else None
    if not brief or not brief.parts:
        return {}
    with call.conversation:
        return _give(call, brief, brief.text)


def _brief(memory: Memory, other_bytes: int, rules_only: bool) -> Brief:
    brief = memory.brief(unasked=True, rules_only=rules_only)
    # A character can take six bytes in JSON, so the usual budget does not always fit.
    if other_bytes + len(json.dumps(brief.text, ensure_ascii=False).encode(errors="replace")) > MAX_OUTPUT_BYTES:
        return memory.brief(unasked=True, rules_only=rules_only, tokens=_SHORT_BRIEF_TOKENS)
    return brief


def _give(call: Call, brief: Brief, text: str) -> Json:
    """A conversation or a subagent that is resumed still holds what it was given."""
    given = call.conversation.given
    if checksum(brief.text) in given:
        return {}
    keys = [checksum(brief.text), *(record_key(vault.root, record.identity) for vault, record in brief.given)]
    # A line of the brief comes once more, when a prompt surely concerns it.
    given.update({key: NAMED for key in keys if key not in given})
    call.conversation.keep(text)
    return call.say(text)


def _no_memory(call: Call) -> Json:
    if call.failure:  # An unplugged disk must not look like an empty memory.
        hook_state.record_failure(call.context, call.event, call.failure)
        line = f"cannot reach its vault, so memory is off. For the cause and the cure: {command_line()} status"
    elif hook_state.is_first_time(call.context, "no-vault"):
        line = f"has no vault yet. To make one: {command_line()} bootstrap --default --workspace DIR"
    else:
        return {}
    return {**call.say(f"obsidian-memory {line}"), "systemMessage": f"obsidian-memory {line}"}


def _inbox(call: Call, may_ingest: bool) -> str:
    from obsidian_memory.review.pending import count_pending, describe_counts
    from obsidian_memory.review.transcripts.waiting import waiting

    found = waiting(call.context, call.vaults, _START_SECONDS)
    counts = describe_counts(count_pending(call.vaults, len(found.items)))
    unread = f"{counted(found.unread, 'transcript')} not yet looked at" if found.unread else ""
    line = f"In the `inbox`: {'; '.join(filter(None, [counts, unread]))}." if counts or unread else ""
    if may_ingest and found.items and setting(call.settings, "auto_ingest"):
        ids = ", ".join(item.id for item in found.items[: setting(call.settings, "auto_ingest_max")])
        line += (
            f" The user has turned auto-ingest on, so these are due after their request: {ids}."
            ' Each takes `inbox show ID`, then a `closeout` with "from": ID, or `inbox skip ID`.'
        )
    return line


def _prompt(call: Call) -> Json:
    from obsidian_memory.search.vocabulary import is_small_talk

    prompt = _without_slash_command(call.field("prompt"))
    # The host reads a file that is mentioned with "@", and fires no hook for that.
    mentioned = [os.path.join(call.context.cwd, name) for name in re.findall(_MENTION, prompt[:4000])]
    files = _within(call, [*filter(os.path.isfile, mentioned)])[1] if setting(call.settings, "hook_file") else []
    if not files and len(prompt) < _SMALL_TALK_CHARACTERS and is_small_talk(prompt):
        return {}
    return _search(call, SavedTriggers(call.context, call.workspace), prompt=prompt, files=files)


def _without_slash_command(prompt: str) -> str:
    """What follows a slash command may be a real question, unless the command is ours. A path is no command."""
    first, _, rest = prompt.strip().partition(" ")
    # Claude Code also sends the end of a background task as a prompt.
    if first.startswith(("/vault:", "<task-notification>")):
        return ""
    return rest if first.startswith("/") and "/" not in first[1:] else prompt


def _tool(call: Call) -> Json:
    """This runs after nearly every tool call, so it searches only when something may be found."""
    tool, failed = ToolCall(call.fields, call.context.cwd), call.event == "PostToolUseFailure"
    output = (call.field("error") if failed else tool.output) if setting(call.settings, "hook_error") else ""
    root, files = _within(call, tool.changed + tool.read) if setting(call.settings, "hook_file") else ("", [])
    if not files and not output:
        return {}
    triggers = SavedTriggers(call.context, call.workspace)
    are_fresh = triggers.are_fresh()
    if files and tool.changed and not failed and (are_fresh or call.memory()):
        from obsidian_memory.vault.changed_files import note_changed_files

        note_changed_files(call.context, call.session, root, _within(call, tool.changed)[1])
    if are_fresh:
        files = [file for file in files if _looks(call.conversation, triggers, file)]
        if not files and not (output if failed else triggers.may_know(output)):
            return {}
    return _search(call, triggers, files=files, output=output)


def _within(call: Call, paths: list[str]) -> tuple[str, list[str]]:
    """The top of the repository, or else the folder, and those of the files that lie in it, as paths from there."""
    if not paths:
        return "", []
    from obsidian_memory.vault.git import common_dir, repository_root

    context = call.context
    real = [os.path.join(os.path.realpath(folder), name) for folder, name in map(os.path.split, paths)]
    root = repository_root(context.cwd) or context.cwd
    real = [path for path in real if not is_folder_off(call.settings, os.path.dirname(path))]
    is_repository = os.path.exists(os.path.join(root, ".git"))
    for own in filter(None, (repository_root(os.path.dirname(path)) for path in real)):
        if own == root:
            break
        # In another worktree, or in a folder that holds several repositories, a file has the notes of its own.
        if common_dir(own) == common_dir(root) if is_repository else is_inside(own, root):
            context.cwd = root = own
            break
    return root, [*dict.fromkeys(relative(path, root) for path in real if is_inside(path, root) and path != root)]


def _looks(conversation: Conversation, triggers: SavedTriggers, file: str) -> dict[str, bool]:
    """The new reasons to look at a file's records, each with whether it is this context's first look."""
    version = triggers.version(file)
    looks = {checksum(file, version): True} if version else {}
    if conversation.focus.get(file_focus(file)):
        looks[checksum(file, "prompt", conversation.prompts)] = False
    return {key: is_first for key, is_first in looks.items() if key not in conversation.given}


def _search(call: Call, triggers: SavedTriggers, files: list[str], prompt: str = "", output: str = "") -> Json:
    memory = call.memory()
    if not memory:
        return {}
    from obsidian_memory.operations.recall.unasked import Message, Situation

    situation = Situation(prompt, files, output, failed=call.event == "PostToolUseFailure")
    situation.wants_triggers = bool(files) or not triggers.are_fresh()
    found = memory.unasked().find(situation, call.conversation.focus)
    if situation.wants_triggers:
        triggers.replace(found.triggers)
    with call.conversation as conversation:
        is_new_turn = bool(prompt and (found.focus or conversation.spent))
        if is_new_turn:
            conversation.take_focus(found.focus)
        looks = {key: is_first for file in files for key, is_first in _looks(conversation, triggers, file).items()}
        message = Message(conversation.given, conversation.spent, prompt)
        message.add_for_error(found)
        message.add_for_prompt(found)
        if looks:
            message.add_for_files(found, any(looks.values()))
        text = message.text()
        if text or looks or is_new_turn:
            conversation.given.update(dict.fromkeys(looks, NAMED))
            conversation.spent += len(text)
            conversation.keep(text)
    return call.say(text)


class ToolCall:
    """The files that a call read or changed, as absolute paths, and its output if it ran what may have failed."""

    def __init__(self, fields: Json, cwd: str) -> None:
        self.read: list[str] = []
        self.changed: list[str] = []
        self.output = ""
        self._cwd = cwd
        path = at(fields, "tool_input", "file_path") or at(fields, "tool_input", "notebook_path")
        command = at(fields, "tool_input", "command")
        if isinstance(path, str):
            self._add(self.changed if fields.get("tool_name") in _EDIT_TOOLS else self.read, [path])
        elif isinstance(command, str) and fields.get("tool_name") == "apply_patch":
            self._note_patch(command)
        elif isinstance(command, str) and self._follow(command):
            self.output = _output(fields.get("tool_response"))

    def _add(self, files: list[str], typed: list[str]) -> None:
        usable = [path for path in typed if "\0" not in path][: _MOST_FILES - len(files)]
        files += [os.path.join(self._cwd, os.path.expanduser(path)) for path in usable]

    def _follow(self, script: str) -> bool:
        """Note a script's files. Returns whether it did more than look: an error in a log is not happening now."""
        from obsidian_memory.review.transcripts import shell

        has_run = False
        for program, *words in shell.simple_commands(script):
            if program == "apply_patch":
                self._note_patch(script)
            else:
                self._note_files(program, [word.replace("\\ ", " ") for word in words])
                has_run |= not (shell.only_looks(program, words) or program in shell.OUR_PROGRAMS)
        return has_run

    def _note_patch(self, patch: str) -> None:
        from obsidian_memory.review.transcripts.shell import PATCHED_FILE

        self._add(self.changed, re.findall(PATCHED_FILE, patch))

    def _note_files(self, program: str, words: list[str]) -> None:
        from obsidian_memory.review.transcripts import shell

        written = shell.redirected(words)
        names = [word.lstrip("<") for word in words if word not in (">", ">>", *written) and word[:1] != "-"]
        names = names[program in shell.FILTERS :]
        if program == "cd":
            self._cwd = os.path.join(self._cwd, os.path.expanduser(names[0] if names else "~"))
        elif shell.edits_in_place(program, words):
            written += names
        elif program in shell.VIEWERS or program in shell.FILTERS:
            # An option's value, as in `head -n 40`, is no file.
            self._add(self.read, [name for name in names if self._is_file(name)])
        # What other programs write is a log or a build's output, not the task's change.
        if program in ("cat", "echo", "printf", "sed"):
            self._add(self.changed, [name for name in written if self._is_file(name)])

    def _is_file(self, name: str) -> bool:
        return os.path.isfile(os.path.join(self._cwd, os.path.expanduser(name)))


def _output(response: object) -> str:
    streams = [response.get("stdout"), response.get("stderr")] if isinstance(response, dict) else [response]
    return "\n".join(stream for stream in streams if isinstance(stream, str))


def _stop(call: Call) -> Json:
    conversation, path = call.conversation, call.field("transcript_path")
    if not (_may_remind(call) and _used_tools(conversation, path) and call.memory()):
        return {}
    from obsidian_memory.review.transcripts.waiting import unrecorded_work

    work = unrecorded_work(call.context, call.vaults, path, _STOP_SECONDS)
    if work.is_headless or conversation.reminded == checksum(work.since):
        return {}
    if not work.has_real_edit and work.commands < _WORK_COMMANDS:
        return {}
    files, commands = counted(len(work.files), "file"), counted(work.commands, "command")
    done = f"changed {files}" if work.has_real_edit else f"ran {commands}"
    reason = (
        f"obsidian-memory: this conversation {done} and recorded nothing. If it settled a decision, a fix or a lesson "
        f"that will matter later, record it with `{command_line()} closeout`. If not, or if the work goes on, "
        "just stop. This reminder is not repeated."
    )
    conversation.reminded = checksum(work.since)
    # A reminder that cannot be remembered would come again after every turn.
    return call.say(reason) if conversation.keep(reason) else {}


def _may_remind(call: Call) -> bool:
    """A reminder makes the agent speak again, and a script that runs it would take those words for the answer."""
    context, fields = call.context, call.fields
    entry = context.env.get("CLAUDE_CODE_ENTRYPOINT", "")
    is_scripted = entry.startswith("sdk") or entry.endswith("-action") or fields.get("headless")
    is_ci = context.env.get("CI", "").lower() not in ("", "0", "false")
    is_unfinished = fields.get("permission_mode") == "plan" or fields.get("background_tasks")
    return not (is_scripted or is_ci or is_unfinished)


def _used_tools(conversation: Conversation, path: str) -> bool:
    """Whether the transcript may have gained a tool call since the last stop. A turn of talk needs no closer look."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        file.seek(conversation.glanced if conversation.glanced <= size else 0)
        start = file.tell()
        new = file.read(_GLANCE_BYTES)
    is_long = len(new) == _GLANCE_BYTES
    is_likely = is_long or any(mark in new for mark in _TOOL_CALL_MARKS)
    # Reading a little talk again costs less than saving the place. A half-written last line is always read again.
    if is_likely or len(new) > _GLANCE_BYTES // 10:
        conversation.glanced = size if is_long else start + new.rfind(b"\n") + 1
        conversation.keep()
    return is_likely
