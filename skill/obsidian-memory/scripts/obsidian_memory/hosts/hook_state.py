"""What hooks keep between calls, in the user's own folders: checksums and scores, never a prompt or a note's text.

Where those folders cannot be written, hooks go without.
"""

from __future__ import annotations

import json
import os
import time
from itertools import islice

from obsidian_memory.errors import Failure
from obsidian_memory.search.triggers import checksum, opened_keys, output_words
from obsidian_memory.vault.context import Context, list_folder, make_private_folder, read_object, save_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from obsidian_memory.operations.recall.unasked import Triggers

KEPT_DAYS = 30
_CONVERSATIONS, _FAILURES, _TRIGGERS = "conversations", "failures", "triggers"
_LOCK_SECONDS = 3
# Not every note of a large vault is watched, so an edit by hand may wait this long.
_TRIGGER_SECONDS = 300
_WATCHED_NOTES = 150
# A file's time can lag behind the clock.
_CLOCK_SLACK = 0.02


class Conversation:
    """One agent's context. A subagent has its parent's session, but a context of its own.

    `given` tells, by key, how much it has had of each note, brief and file. `focus` is how its prompts ranked the
    records. `spent` counts the characters given since its last prompt, and `characters` all of them.
    For the stop hook, `glanced` is how far it has looked into the transcript and `reminded` which work it spoke of.
    In a `with` block it is read afresh and locked, because a host runs the hooks of parallel tool calls at once.
    """

    def __init__(self, context: Context, session: str, agent: str = "") -> None:
        self._context = context
        self._session = session
        self._agent = agent
        name = "".join(c for c in (session + agent)[-200:] if c.isascii() and (c.isalnum() or c in "-_"))
        self._path = _path(context, _CONVERSATIONS, name) if name else ""
        self._read()

    def _read(self) -> None:
        saved = read_object(self._path)
        saved = saved if isinstance(saved.get("given"), dict) else {}
        self.given: dict[str, int] = saved.get("given", {})
        self.focus: dict[str, list[float]] = saved.get("focus", {})
        self.prompts: int = saved.get("prompts", 0)
        self.spent: int = saved.get("spent", 0)
        self.characters: int = saved.get("characters", 0)
        self.glanced: int = saved.get("glanced", 0)
        self.reminded: str = saved.get("reminded", "")
        if self._agent and not saved:
            self.focus = Conversation(self._context, self._session).focus

    def __enter__(self) -> Conversation:
        deadline = time.monotonic() + _LOCK_SECONDS
        # Going on without the lock costs at worst a note given twice, and clears one that a killed hook left.
        while self._path and time.monotonic() < deadline:
            try:
                make_private_folder(os.path.dirname(self._path))
                os.close(os.open(f"{self._path}.lock", os.O_CREAT | os.O_EXCL, 0o600))
                break
            except FileExistsError:
                time.sleep(0.01)
            except OSError:
                break
        self._read()
        return self

    def __exit__(self, *_: object) -> None:
        if self._path:
            _remove(f"{self._path}.lock")

    def take_focus(self, focus: dict[str, list[float]]) -> None:
        """A new prompt leads. The one before may still be the task, so what it ranked high fades by half each time."""
        faded = {key: [round(fit / 2, 2), margin - 1] for key, (fit, margin) in self.focus.items() if fit >= 1}
        self.focus = {**faded, **{key: max(value, faded.get(key, value)) for key, value in focus.items()}}
        self.prompts += 1
        self.spent = 0

    def keep(self, said: str = "") -> bool:
        """Returns whether it will be remembered."""
        self.characters += len(said)
        if not os.path.exists(self._path):
            _forget_old(self._context)
        state = {name: value for name, value in vars(self).items() if name[0] != "_"}
        return bool(self._path) and _save(self._path, state)


class SavedTriggers:
    """The `Triggers` that the last search from a folder found, so that most tool calls need no search.

    They only tell when to stay silent. What a hook says always comes from a fresh look at the notes.
    """

    def __init__(self, context: Context, workspace: str | None) -> None:
        named = [value for name, value in sorted(context.env.items()) if "VAULT" in name]
        self._path = _path(context, _TRIGGERS, checksum(context.cwd, workspace, named))
        self._began = time.time()
        self._settings_path = context.settings_path
        saved = read_object(self._path)
        self._files: dict[str, int] = saved.get("files", {})
        self._errors: list[list[str]] = saved.get("errors", [])
        self._made: float = saved.get("made", 0)
        self._watched: list[str] = saved.get("watched", [])

    def are_fresh(self) -> bool:
        return 0 <= self._began - self._made < _TRIGGER_SECONDS and not _any_changed(self._watched, self._made)

    def version(self, path: str) -> int:
        """0 when no record cites a file. Else a number that changes when others do."""
        return sum(self._files.get(checksum(key), 0) for key in opened_keys(path))

    def may_know(self, output: str) -> bool:
        """Whether an output has all the words of an error that was solved."""
        if not output or not self._errors:
            return False
        found = set(map(checksum, {word for line in output_words(output) for word in line}))
        return any(map(found.issuperset, self._errors))

    def replace(self, triggers: Triggers) -> None:
        self._files = {checksum(key): version for key, version in triggers.files.items()}
        self._errors = [[checksum(word) for line in error for word in line] for error in triggers.errors]
        watched = [path for path in (self._settings_path, *triggers.watched) if os.path.exists(path)]
        _save(self._path, {"made": self._began, "files": self._files, "errors": self._errors, "watched": watched})


def _any_changed(paths: list[str], since: float) -> bool:
    """A folder's time shows that a note was added or replaced, but not that one was edited in place."""
    try:
        notes: list[str] = []
        for folder in filter(os.path.isdir, reversed(paths)):
            with os.scandir(folder) as entries:
                notes += [each.path for each in islice(entries, _WATCHED_NOTES - len(notes)) if each.name[-3:] == ".md"]
        times = (max(found.st_mtime, found.st_ctime) for found in map(os.lstat, paths + notes))
        return max(times, default=0) > since - _CLOCK_SLACK
    except OSError:
        return True


def is_first_time(context: Context, name: str) -> bool:
    path = _path(context, "once", name)
    if os.path.exists(path):
        return False
    _save(path, {})
    return True


def record_failure(context: Context, event: str, error: Exception) -> None:
    from obsidian_memory.markdown.text import shorten
    from obsidian_memory.secrets.scan import mask

    # Other errors may quote the prompt, so only their kind is kept.
    cause = str(error) if isinstance(error, (Failure, OSError)) else type(error).__name__
    when = f"{context.today} {context.clock}"
    _save(_path(context, _FAILURES, event), {"when": when, "cause": shorten(mask(cause), 300)})


def clear_failure(context: Context, event: str) -> None:
    _remove(_path(context, _FAILURES, event))


def last_failure(context: Context, event: str) -> str:
    """When and why the event's last full run failed, or ""."""
    saved = read_object(_path(context, _FAILURES, event))
    return f"{saved.get('when')}: {saved.get('cause')}" if saved else ""


def injected(context: Context) -> list[int]:
    """The characters given to each conversation that is still kept."""
    return [read_object(path).get("characters", 0) for path in _files(context, _CONVERSATIONS)]


def _forget_old(context: Context) -> None:
    from obsidian_memory.vault.changed_files import FOLDER

    oldest = time.time() - KEPT_DAYS * 86400
    for folder in (_CONVERSATIONS, _FAILURES, _TRIGGERS, FOLDER):
        for path in _files(context, folder):
            try:
                if os.stat(path).st_mtime < oldest:
                    os.remove(path)
            except OSError:
                continue  # Another conversation started at the same moment.


def _folder(context: Context, folder: str) -> str:
    return os.path.join(context.cache_dir if folder == _TRIGGERS else context.state_dir, "hooks", folder)


def _path(context: Context, folder: str, name: str) -> str:
    return os.path.join(_folder(context, folder), f"{name}.json")


def _files(context: Context, folder: str) -> list[str]:
    place = _folder(context, folder)
    return [place + os.sep + name for name in list_folder(place)]


def _save(path: str, value: dict[str, object]) -> bool:
    try:
        save_private(path, json.dumps(value, separators=(",", ":")))
    except OSError:
        return False
    return True


def _remove(path: str) -> None:
    try:
        os.remove(path)
    except OSError:
        return
