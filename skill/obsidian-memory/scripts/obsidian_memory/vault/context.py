"""The world outside the vault, read once at the edge: the folder, the environment, the clock and the user's files."""

from __future__ import annotations

import errno
import os
import sys
import time
from collections.abc import Mapping

from obsidian_memory.errors import Failure
from obsidian_memory.markdown.text import read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

APP = "obsidian-memory"
DENIED = (errno.EROFS, errno.EACCES, errno.EPERM)
# Where hosts name the conversation. A hook, which is told it on stdin, passes it on in the first.
_SESSION_VARIABLES = ("OBSIDIAN_MEMORY_SESSION", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")


class Context:
    def __init__(self, cwd: str, env: Mapping[str, str], may_fork: bool = False) -> None:
        self.cwd = cwd
        self.may_fork = may_fork and sys.platform != "win32" and os.cpu_count() != 1
        self.env = env
        self.home = env.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")
        # OBSIDIAN_MEMORY_NOW, as in 2031-04-09T14:30, replays a history: the example vault and the tests use it.
        now = env.get("OBSIDIAN_MEMORY_NOW") or time.strftime("%Y-%m-%dT%H:%M")
        self.today = now[:10]
        self.clock = now[11:16] or "00:00"
        self.session = next(filter(None, map(env.get, _SESSION_VARIABLES)), "")
        self.secrets: list[str] = []  # Values that this call's request labels as secrets.
        # The writes made with one Context, in whatever vaults, share this id and are undone together.
        self.write_id = os.urandom(8).hex()
        self.cache_dir = self._own_folder("XDG_CACHE_HOME", ".cache", "cache")
        self.state_dir = self._own_folder("XDG_STATE_HOME", ".local/state", "state")
        self.settings_path = os.path.join(self._own_folder("XDG_CONFIG_HOME", ".config", "config"), "config.json")

    def path(self, typed: str) -> str:
        """A path as the user typed it, made absolute."""
        typed = self.home + typed[1:] if typed[:2] in ("~", "~/", "~" + os.sep) else os.path.expanduser(typed)
        return os.path.realpath(os.path.join(self.cwd, typed))

    def _own_folder(self, variable: str, posix: str, windows: str) -> str:
        if os.path.isabs(self.env.get(variable, "")):
            return os.path.join(self.env[variable], APP)
        if sys.platform == "win32":
            return os.path.join(self.env.get("LOCALAPPDATA") or self.home, APP, windows)
        return os.path.join(self.home, posix, APP)

    def read_settings(self) -> dict[str, object]:
        """The user's own settings. No vault can change them."""
        try:
            settings = _from_json(read_text(self.settings_path))
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except ValueError as error:
            raise Failure(f"{self.settings_path} is not JSON ({error}).", "Mend it or delete it.") from None
        if not isinstance(settings, dict):
            raise Failure(f"{self.settings_path} must hold one JSON object.", "Mend it or delete it.")
        return settings

    def save_setting(self, name: str, value: object) -> None:
        settings = self.read_settings()
        try:
            if settings.get(name) != value:
                save_private(self.settings_path, to_json({**settings, name: value}, indent=2) + "\n")
        except OSError as error:
            if error.errno not in DENIED:
                raise
            hint = sandbox_hint(os.path.dirname(self.settings_path))
            cause = f"cannot save the setting: {error.strerror}: {self.settings_path}."
            raise Failure(cause, f"Ask the user to run this command in a terminal. {hint}") from None


def sandbox_hint(folder: str) -> str:
    """What to do when a write to a folder was denied."""
    quoted = to_json(folder)
    return (
        f"Check its permissions. If a sandbox blocks it, allow the folder. Codex: --add-dir {quoted}, or "
        f"writable_roots = [{quoted}] under [sandbox_workspace_write] in config.toml. "
        f"Claude Code: add {quoted} to permissions.additionalDirectories in settings.json."
    )


def read_optional(path: str) -> str:
    """A text file that we can do without: one that is missing or cannot be read is empty."""
    try:
        return read_text(path) if os.path.isfile(path) else ""
    except (OSError, ValueError):
        return ""


def _from_json(text: str) -> Any:
    import json  # It takes 1 ms to load, and a recall may meet no JSON at all.

    return json.loads(text)


def to_json(value: object, indent: int | None = None) -> str:
    """Letters are not escaped, so that `forget --erase` finds them. The bytes of a name that is not UTF-8 are."""
    import json

    return json.dumps(value, indent=indent, ensure_ascii=False).encode(errors="backslashreplace").decode()


def read_object(path: str) -> dict[str, Any]:
    """A JSON file that we can do without: one that is missing, damaged or no object reads as empty."""
    try:
        value = _from_json(text) if (text := read_optional(path)) else None
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def list_folder(folder: str) -> list[str]:
    """The names in a folder, sorted. One that is missing or cannot be read is empty."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def make_private_folder(path: str) -> None:
    os.makedirs(path, mode=0o700, exist_ok=True)


def save_private(path: str, text: str) -> None:
    """Replace one of our own small files outside the vault, whole, readable by its owner alone."""
    make_private_folder(os.path.dirname(path))
    temporary = f"{path}.{os.getpid()}.tmp"
    with open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text.encode())
    os.replace(temporary, path)


def is_inside(file: str, folder: str) -> bool:
    """Both are real paths. A folder is inside itself."""
    return os.path.normcase(os.path.join(file, "")).startswith(os.path.normcase(os.path.join(folder, "")))


def relative(file: str, folder: str) -> str:
    return os.path.relpath(file, folder).replace(os.sep, "/")
