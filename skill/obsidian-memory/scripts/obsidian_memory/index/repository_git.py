"""Asks git about a repository, without running anything that the repository configures and without fetching.

Its plumbing does the work, because that ignores the settings for pagers, diff drivers, signatures and aliases.
"""

from __future__ import annotations

import os
import re
import subprocess
import time
from collections.abc import Mapping

from obsidian_memory.vault.context import read_optional
from obsidian_memory.vault.git import common_dir

SUFFIXES = (".md", ".markdown", ".mdx")
_DOCUMENTS = ("--", *(f":(icase)*{suffix}" for suffix in SUFFIXES))
_SAFE = ("--no-pager", "-c", "core.fsmonitor=", "-c", "protocol.allow=never")
# A partial clone would fetch what it lacks. The empty list of protocols stops a git too old for the first variable.
_SAFE_ENV = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
# The others would point git at another repository, as they do when we are started by one of its hooks.
_KEPT_VARIABLES = ("GIT_CONFIG", "GIT_EXEC_PATH")
_FORMAT = "%x00%H %P%x00%ct %ad%x00%an %ae%x00%B"
_OUTPUT = ("--stdin", "-z", "--encoding=UTF-8", "--date=short", f"--format={_FORMAT}")
_NAMES = ("--name-status", "--no-ext-diff", "--no-textconv")
_WITH_FILES = ("diff-tree", "--always", "--root", "-r", *_NAMES)
_WITHOUT_FILES = ("log", "--no-walk=unsorted", "--no-show-signature", "--no-notes", "--no-patch")
# Finding an edited file's new name needs its content, and listing files needs the trees. A partial clone may lack both.
_WAYS = ((*_WITH_FILES, "-M", "-l100"), (*_WITH_FILES, "-M100%"), _WITHOUT_FILES)
_TRAILER = r"(?im)^(?:[a-z-]+-by|cc|change-id|git-svn-id|reviewed-on): .*\n?"
_LONGEST_MESSAGE = 20_000


class GitFailed(OSError):
    """Git is missing, or would not read the repository."""


class Commit:
    """`changes` holds git's letter for each file, with its path before and after. They differ only for a rename."""

    def __init__(self, hashes: str, times: str, author: str, message: str) -> None:
        self.hash, *self.parents = hashes.split()
        seconds, _, day = times.partition(" ")
        self.time = int(seconds) if seconds.isdigit() else 0
        self.date = day if re.fullmatch(r"\d{4}-\d\d-\d\d", day) else ""  # A commit may claim any year.
        self.author = author
        if len(message) > _LONGEST_MESSAGE:  # Cut between words, since half a secret would not be recognised.
            message = message[:_LONGEST_MESSAGE].rpartition(" ")[0]
        self.message = re.sub(_TRAILER, "", message.replace("\r\n", "\n")).strip()
        self.subject = self.message.partition("\n")[0].strip()
        self.changes: list[tuple[str, str, str]] = []
        # A shallow or partial clone cannot always tell the files.
        self.has_files = True


class Git:
    """A call raises GitFailed, or TimeoutError once the `deadline` on the monotonic clock has passed."""

    def __init__(self, root: str, env: Mapping[str, str], deadline: float | None) -> None:
        self.root = root
        self.deadline = deadline
        kept = {name: env[name] for name in env if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)}
        self._env = {**kept, **_SAFE_ENV, "GIT_CEILING_DIRECTORIES": os.path.dirname(root)}
        self._ways = list(_WAYS)

    @property
    def is_late(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline

    def documents(self) -> list[str]:
        """The Markdown files in git's index. Those whose paths are not Unicode are left out."""
        listed = self._output("ls-files", "-z", *_DOCUMENTS).split("\0")
        return [path for path in dict.fromkeys(listed) if path and "\ufffd" not in path]

    def staged(self) -> Commit:
        """What git's index changes in those files, as if it were committed."""
        try:
            changes = self._output("diff-index", "--cached", "-z", *_NAMES, "-M", "-l100", "HEAD", *_DOCUMENTS)
        except GitFailed:  # There may be no commit yet.
            changes = ""
        return _parse(f"\0staged\0\0\0\0{changes}")[0]

    def newest(self, count: int, since: str) -> tuple[list[str], bool]:
        """The hashes that lead to HEAD, newest first, and whether they are only those that were added after `since`."""
        listing = ("rev-list", f"--max-count={count}", "--ignore-missing")
        if since:
            # The boundary is the last commit that we know. It is missing, or another, after a rebase or a switch.
            lines = self._output(*listing, "--boundary", "HEAD", f"^{since}", "--").split()
            if f"-{since}" in lines:
                return [line for line in lines if line[0] != "-"], True
        return self._output(*listing, "HEAD", "--").split(), False

    def commits(self, hashes: list[str]) -> list[Commit]:
        """As many of them as the time and the clone allow. Where the clone stops it, the next call asks for less."""
        way = self._ways[0]
        done = self._run(*way, *_OUTPUT, stdin="\n".join(hashes) + "\n")
        commits = _parse(done.stdout.decode(errors="replace"))
        if done.returncode:
            del commits[-1:]  # It may be torn.
            if not self.is_late:
                if way == _WITHOUT_FILES:
                    raise _failure(done)
                del self._ways[0]
        shallow = set(read_optional(os.path.join(common_dir(self.root), "shallow")).split())
        for commit in commits:
            if way == _WITHOUT_FILES or commit.hash in shallow:  # Without its parents, it seems to add every file.
                commit.has_files, commit.changes = False, []
        return commits

    def _output(self, *arguments: str) -> str:
        done = self._run(*arguments)
        if done.returncode:
            raise TimeoutError if self.is_late else _failure(done)
        return done.stdout.decode(errors="replace")

    def _run(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[bytes]:
        command = ["git", "-C", self.root, *_SAFE, *arguments]
        seconds = None if self.deadline is None else max(0, self.deadline - time.monotonic())
        try:
            return subprocess.run(command, input=stdin.encode(), env=self._env, capture_output=True, timeout=seconds)
        except subprocess.TimeoutExpired as late:
            return subprocess.CompletedProcess(command, 1, late.stdout or b"", b"")
        except OSError as error:
            raise GitFailed(f"git could not be run ({error.strerror})") from None


def _failure(done: subprocess.CompletedProcess[bytes]) -> GitFailed:
    return GitFailed("git says: " + done.stderr.decode(errors="replace").strip().partition("\n")[0])


def _parse(output: str) -> list[Commit]:
    """Fields end in NUL, which neither a message nor a path can hold. An empty field announces a commit."""
    fields = iter(output.split("\0"))
    commits: list[Commit] = []
    for field in fields:
        if (status := field.strip()[:1]) and commits:
            before = next(fields, "")
            commits[-1].changes.append((status, before, next(fields, "") if status == "R" else before))
        elif hashes := next(fields, ""):
            commits.append(Commit(hashes, next(fields, ""), next(fields, ""), next(fields, "")))
    return commits
