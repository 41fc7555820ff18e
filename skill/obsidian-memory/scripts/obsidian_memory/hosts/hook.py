"""The one entry point for every host's hooks. It runs on each prompt, so it imports only what the event needs."""

from __future__ import annotations

import _thread  # Importing `threading` would be much of an idle hook's time.
import json
import os
from codecs import BOM_UTF8
from collections.abc import Callable

from obsidian_memory.errors import Failure
from obsidian_memory.hosts import hook_state
from obsidian_memory.hosts.host import incoming
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.settings import is_folder_off, is_run_off, readable_settings, setting

# Each event that we answer, and the setting that turns it off. An error in PostToolUse's output has `hook_error`.
EVENTS = {
    "SessionStart": "hook_start",
    "SubagentStart": "hook_start",
    "UserPromptSubmit": "hook_prompt",
    "PostToolUse": "hook_file",
    "PostToolUseFailure": "hook_error",
    "Stop": "hook_stop",
}
# A host passes on all that a tool read, which may be a picture.
MAX_INPUT_BYTES = 64_000_000
_INPUT_SECONDS = 1.5
# Short of the host's limit: a hook that the host kills cannot tell `status` about it.
_WORK_SECONDS = 7


def main(arguments: list[str]) -> int:
    """Always 0: other statuses make a host drop the prompt, force another turn or show an error on each one."""
    words = [word for argument in arguments for word in argument.split("=", argument.startswith("--"))]
    event = next((word for word in words if word in EVENTS), "")
    options = dict(zip(words, words[1:]))
    output = answer(event, options.get("--workspace"), options.get("--host"))
    try:
        if output:
            os.write(1, json.dumps(output, ensure_ascii=False).encode(errors="replace") + b"\n")
    except OSError:
        pass  # The host has stopped listening.
    return 0


def answer(event: str, workspace: str | None, host_name: str | None) -> dict[str, object]:
    """What to tell the host. It is empty when there is nothing to say, and when we fail."""
    if event not in EVENTS:
        return {}
    # Not the current folder, which may have been deleted. The host's input names the right one.
    context = Context("", os.environ)
    is_off = is_run_off(context.env)

    def report(error: Exception) -> None:
        if not is_off:
            hook_state.record_failure(context, event, error)

    try:
        with Watchdog(report) as watchdog:
            # The input is read even when hooks are off: a host whose pipe breaks may report a failed hook.
            host, meant, fields = incoming(host_name, event, _read_input())
            watchdog.has_input = True
            if is_off or not meant or fields.get("stop_hook_active") or fields.get("is_interrupt"):
                return {}
            context.cwd = os.path.realpath(fields["cwd"] if isinstance(fields.get("cwd"), str) else ".")
            settings = readable_settings(context)
            is_wanted = meant == "PostToolUse" or setting(settings, EVENTS[meant])
            if not is_wanted or is_folder_off(settings, context.cwd):
                return {}
            from obsidian_memory.hosts.responses import Call

            output = Call(context, settings, meant, fields, workspace).respond()
            return host.reply(meant, output) if output else {}
    except Exception as error:  # Whatever went wrong, the user's conversation goes on.
        report(error)
        return {}


def _read_input() -> dict[str, object]:
    """One JSON object, taken as soon as it is whole: some hosts never close the pipe."""
    data = bytearray()
    while True:
        chunk = os.read(0, 1 << 20)
        data += chunk
        if len(data) > MAX_INPUT_BYTES:
            raise Failure(f"the host's input is over {MAX_INPUT_BYTES:,} bytes")
        if chunk and not chunk.rstrip().endswith(b"}"):
            continue
        try:
            fields = json.loads(data.removeprefix(BOM_UTF8).decode(errors="replace").strip() or "{}", strict=False)
        except ValueError:
            if chunk:
                continue
            fields = None
        if not isinstance(fields, dict):
            raise Failure("the host's input is not a JSON object")
        return fields


class Watchdog:
    """Exits with 0, after calling `report` with the cause, if its `with` block takes too long.

    It is a thread, because on Windows neither signals nor `select` interrupt a pipe's read.
    """

    def __init__(self, report: Callable[[Exception], None]) -> None:
        self.has_input = False
        self._report = report
        self._working = _thread.allocate_lock()
        self._watching = _thread.allocate_lock()

    def __enter__(self) -> Watchdog:
        self._working.acquire()
        self._watching.acquire()
        _thread.start_new_thread(self._watch, ())
        return self

    def __exit__(self, *_: object) -> None:
        self._working.release()
        # Before 3.11.6, Python crashes if it shuts down while a thread is still starting (CPython gh-108987).
        self._watching.acquire()

    def _watch(self) -> None:
        if self._ends_within(_INPUT_SECONDS) or (self.has_input and self._ends_within(_WORK_SECONDS)):
            self._watching.release()
            return
        late = "it ran out of time, as it can while a large vault is first indexed"
        try:
            self._report(Failure(late if self.has_input else "no input came"))
        finally:
            os._exit(0)

    def _ends_within(self, seconds: float) -> bool:
        return self._working.acquire(timeout=seconds)
