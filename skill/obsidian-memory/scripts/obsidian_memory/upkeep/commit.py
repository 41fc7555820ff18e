"""A git commit of the memory files alone, made only when nothing in it looks like an accident."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from obsidian_memory.errors import Failure, Refused
from obsidian_memory.markdown.code_fences import blank_fences
from obsidian_memory.markdown.note import Note, stem
from obsidian_memory.markdown.text import counted, one_line, shorten
from obsidian_memory.model.days import read_tasks
from obsidian_memory.model.view_block import PAGE_MARK
from obsidian_memory.secrets.scan import find_secrets, mask
from obsidian_memory.upkeep.archive import is_backup
from obsidian_memory.upkeep.files import (
    PARTIAL_SUFFIX,
    PRIVATE,
    UNREADABLE,
    PrivateNotes,
    is_litter,
    searchable_text,
    writers_held,
)
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import relative
from obsidian_memory.vault.git import repository_root, run_git
from obsidian_memory.vault.scan import Scan
from obsidian_memory.vault.vault import Vault

_PREFIX = "docs(vault): "
_DOT_FILES = (".gitattributes", ".gitignore", ".graphifyignore")
_CACHE = (
    r"(^|/)(\.obsidian-memory|graphify-out|__pycache__|node_modules|\.cache|\.trash)/|/$|\.(pyc|sqlite3?-(wal|shm))$"
    rf"|^memory/.*\.(sqlite3?|db)$|{re.escape(PARTIAL_SUFFIX)}$"
)
_CONFLICT_MARKER = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)
_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
}
_MAX_SUBJECT = 72
_MAX_BODY_ITEMS = 30


class Finding(NamedTuple):
    path: str
    line: int | None
    rule: str
    message: str


class Commit(NamedTuple):
    """Nothing is committed while there are `findings`. `id` is None then, on a dry run, and without `files`."""

    id: str | None
    message: str
    files: list[str]
    findings: list[Finding]
    left_out: dict[str, str]
    pushed: bool = False


class _Change(NamedTuple):
    """A line of `git status`. `path` is relative to the vault, `tracked_as` to the repository."""

    path: str
    tracked_as: str
    status: str

    @property
    def is_staged(self) -> bool:
        return self.status[0] not in " ?"

    @property
    def is_new(self) -> bool:
        return self.status[0] in "A?" or self.status[1] == "A"


class Committer:
    def __init__(self, vault: Vault) -> None:
        root = repository_root(vault.root)
        if not root:
            raise Refused(f"{vault.root} is not in a git repository.", "Run `git init` there, or use `export` instead.")
        if not shutil.which("git"):
            raise Failure("git is not installed.", "Install it, or use `export` instead.")
        self.root = root
        self.vault = vault
        self._names_in = cache(lambda folder: set(os.listdir(folder)))

    @cached_property
    def _private(self) -> PrivateNotes:
        return PrivateNotes(self.vault, Scan(self.vault.root))

    def commit(self, subject: str, allow_deletions: bool, push: bool, dry_run: bool) -> Commit:
        done = self._commit(subject.strip(), allow_deletions, dry_run)
        if not push or dry_run or done.findings:
            return done
        self._git("push", "--quiet", on_failure="The commit is kept, but not pushed.")
        return done._replace(pushed=True)

    def _commit(self, subject: str, allow_deletions: bool, dry_run: bool) -> Commit:
        with writers_held(self.vault):
            self._check_state()
            changes, left_out = [], {}
            findings: list[Finding] = []
            for change in self._status():
                is_ours = layout.is_surface(change.path) or change.path in _DOT_FILES
                if is_ours and not change.is_staged and (reason := self._reason_to_skip(change)):
                    left_out[change.path] = reason
                elif is_ours or change.is_staged:
                    changes.append(change)
                    findings += self._findings(change, is_ours, allow_deletions)
            files = list(dict.fromkeys(change.path for change in changes))
            message = mask(self._message(changes, subject)) if changes and not findings else ""
            if not message or dry_run:
                return Commit(None, message, files, findings, left_out)
            unstaged = "".join(f"{change.tracked_as}\0" for change in changes if change.status[1] != " ")
            self._git("update-index", "--add", "--remove", "-z", "--stdin", stdin=unstaged)
            if not self._git("diff", "--cached", "--name-only"):
                return Commit(None, "", [], [], left_out)  # What was staged had since been edited back.
            still_staged = "Nothing was committed; the memory files stay staged."
            self._git("commit", "-qF", "-", stdin=message, on_failure=still_staged)
        return Commit(self._git("rev-parse", "--short", "HEAD", on_failure="").strip(), message, files, [], left_out)

    def _git(self, *arguments: str, stdin: str = "", on_failure: str = "Nothing was committed.") -> str:
        done = run_git(self.root, "--no-optional-locks", *arguments, stdin=stdin)
        if done.returncode:
            said = shorten(mask(done.stderr or done.stdout), 400) or f"exit {done.returncode}"
            is_denied = re.search("Read-only file system|Permission denied$|not permitted", done.stderr, re.MULTILINE)
            hint = " A sandbox may keep .git read-only; if so, ask the user to run `commit`." if is_denied else ""
            raise Failure(f"git {arguments[0]} failed: {said} {on_failure}", f"Mend what git says and try again.{hint}")
        return done.stdout

    def _check_state(self) -> None:
        if unfinished := self.vault.warnings():
            raise Refused(f"{unfinished[0]}.", "Nothing was committed. Run `undo`, then commit again.")
        git_dir = self._git("rev-parse", "--absolute-git-dir").rstrip("\n")
        for name, action in _UNDER_WAY.items():
            if os.path.exists(os.path.join(git_dir, name)):
                cause = f"a git {action} is under way, perhaps with conflicts."
                raise Refused(cause, "Nothing was committed. Finish it.")

    def _status(self) -> Iterator[_Change]:
        lines = self._git("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
        for line in lines.split("\0")[:-1]:
            path = relative(os.path.join(self.root, line[3:]), self.vault.root)
            yield _Change(path + "/" if line.endswith("/") else path, line[3:], line[:2])

    def _text(self, change: _Change) -> str:
        file = self.vault.file(change.path)
        return searchable_text(file) if os.path.isfile(file) and not os.path.islink(file) else ""

    def _committed_text(self, change: _Change) -> str:
        return "" if change.is_new else run_git(self.root, "cat-file", "blob", f"HEAD:{change.tracked_as}").stdout

    def _reason_to_skip(self, change: _Change) -> str:
        if "D" in change.status:
            return "in iCloud, not on this disk" if self.vault.is_in_icloud(change.path) else ""
        if self._private.are_shown_by(change.path, ""):  # First, since the other reasons come with its name.
            return PRIVATE
        if is_litter(change.path) or layout.placeholder_original(change.path):
            return "a system file"
        file = self.vault.file(change.path)
        if self.vault.sync_original(change.path, self._names_in(os.path.dirname(file))):
            return "a sync conflict copy"
        if is_backup(file):
            return "a backup zip"
        try:
            text = (self.vault.read(change.path) or "") if change.path.lower().endswith(".md") else self._text(change)
        except OSError:
            return UNREADABLE  # So it may be private.
        if change.is_new and PAGE_MARK in text:
            return "a view"
        is_shown = self._private.are_shown_by(change.path, text)
        if is_shown and self._private.are_shown_by(change.path, text, set(self._committed_text(change).split("\n"))):
            return PRIVATE
        return ""

    def _findings(self, change: _Change, is_ours: bool, allow_deletions: bool) -> Iterator[Finding]:
        path = change.path
        is_removal = "D" in change.status
        unwanted = "keep it out with .gitignore, and unstage it"
        if "U" in change.status or change.status in ("AA", "DD"):
            yield Finding(path, None, "conflict", "git has it as unmerged; resolve it")
        elif layout.RAW_CLIPS.lower() in path.lower() and not is_removal:
            yield Finding(path, None, "raw-clip", unwanted)
        elif re.search(_CACHE, path) and not is_removal:
            yield Finding(path, None, "cache", unwanted)
        elif not is_ours:
            yield Finding(path, None, "unrelated", "staged, but not a memory file; commit or unstage it first")
        elif change.is_staged and (reason := self._reason_to_skip(change)):
            if reason == PRIVATE:  # Its name would give it away.
                yield Finding(os.path.dirname(path) + "/", None, "unrelated", f"a staged file is {reason}; unstage it")
            else:
                yield Finding(path, None, "unrelated", f"staged, but {reason}; unstage it")
        elif not is_removal:
            yield from self._content_findings(change)
        elif not (allow_deletions or change.is_new or layout.is_generated(path) or path.startswith(layout.INBOX)):
            yield Finding(path, None, "deleted", "restore it; if it was moved or meant to go, add --allow-deletions")

    def _content_findings(self, change: _Change) -> Iterator[Finding]:
        """Only lines that this commit adds count, so one accepted false alarm does not stop every later commit."""
        text = self._text(change)
        found = [(secret.line, "secret", f"possible {secret.rule}; take it out") for secret in find_secrets(text)]
        if _CONFLICT_MARKER.search(text):
            # A note may quote a conflict in a fence. A real one that cuts through a fence leaves a marker outside.
            prose = blank_fences(text)
            if marker := _CONFLICT_MARKER.search(prose):
                found.append((prose.count("\n", 0, marker.start()) + 1, "conflict", "a conflict marker; resolve it"))
        if found:
            lines, committed = text.split("\n"), set(self._committed_text(change).split("\n"))
            yield from (Finding(change.path, *item) for item in found if lines[item[0] - 1] not in committed)
        if change.is_new and find_secrets(change.path):
            yield Finding(change.path, None, "secret", "possible secret in its name; rename it")

    def _message(self, changes: list[_Change], subject: str) -> str:
        """The subject names the tasks that were recorded, or else the notes that changed."""
        authored = [change for change in changes if not layout.is_generated(change.path)] or changes
        authored.sort(key=lambda change: (change.path in _DOT_FILES, change.path in layout.SCRATCH_FILES))
        tasks = [title for change in authored[:_MAX_BODY_ITEMS] for title in self._new_tasks(change)]
        verbs = ["remove" if "D" in change.status else "add" if change.is_new else "update" for change in authored]
        if not subject:
            first, others, noun = f"{verbs[0]} {stem(authored[0].path)}", len(authored) - 1, "more file"
            if tasks:
                first, others, noun = f"record {tasks[0]}", len(tasks) - 1, "more task"
            more = f" and {counted(others, noun)}" if others else ""
            subject = shorten(mask(first), _MAX_SUBJECT - len(_PREFIX + more)) + more
        items = [f"task: {title}" for title in tasks] + [f"{verb} {one.path}" for verb, one in zip(verbs, authored)]
        if len(items) > _MAX_BODY_ITEMS:
            items[_MAX_BODY_ITEMS:] = [f"and {len(items) - _MAX_BODY_ITEMS} more"]
        return "\n".join([_PREFIX + one_line(subject).removeprefix(_PREFIX), "", *(f"- {item}" for item in items)])

    def _new_tasks(self, change: _Change) -> list[str]:
        if Note(change.path, "").type != "day":
            return []
        known = {task.title for task in read_tasks(self._committed_text(change))}
        return [*dict.fromkeys(t.title for t in read_tasks(self._text(change)) if t.stamp and t.title not in known)]
