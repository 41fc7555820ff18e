"""A write in the making: what was read, and what each file is to become. Nothing here touches the disk's content."""

from __future__ import annotations

import io
import os
import re
import sys
from collections import namedtuple
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import groupby

from obsidian_memory.errors import Refused
from obsidian_memory.markdown.note import Note
from obsidian_memory.markdown.properties import BadProperties, Properties, check_editable
from obsidian_memory.markdown.text import decode, encode_like, error_line
from obsidian_memory.secrets import evidence
from obsidian_memory.secrets.scan import find_secrets, mask
from obsidian_memory.secrets.values import KEY, LOGIN, is_public_name, name_kind
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import list_folder
from obsidian_memory.vault.git import ancestors, repository_root
from obsidian_memory.vault.vault import Vault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

    from obsidian_memory.vault.journal import Plan

CHUNK = 1 << 18
_OWN_SHA256 = "_sha2" if sys.version_info >= (3, 12) else "_sha256"
_bytes_hashed = 0
_MAX_ENV_BYTES = 1_000_000
_SAMPLES = {"example", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema"}
_SETTING = r"""(?mx) ^[\ \t\#]* (?:export\ +)? ([\w.-]+) [\ \t]*=[\ \t]* (?: "((?:[^"\\]|\\.)*)" | '([^']*)' | (.*) )"""


class Content(namedtuple("Content", "open digest mode mtime_ns", defaults=(None, None))):
    """A file's new bytes, opened only when they are needed. Without a mode, it keeps the one it has."""

    open: Callable[[], IO[bytes]]
    digest: str
    mode: int | None
    mtime_ns: int | None

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()


class Change(namedtuple("Change", "path action")):
    path: str
    action: str  # created, updated or deleted


class Outcome(namedtuple("Outcome", "vault changes remarks diff")):
    """`remarks` are lines for the receipt. `diff` is None unless this was a dry run."""

    vault: Vault
    changes: list[Change]
    remarks: list[str]
    diff: str | None


def _sha256(data: bytes) -> Any:
    """Python's own is slower than hashlib's, but an ordinary write is hashed before OpenSSL would have loaded."""
    global _bytes_hashed
    _bytes_hashed += len(data)
    if _bytes_hashed < CHUNK:
        with suppress(ImportError):  # Some systems build Python without it.
            return __import__(_OWN_SHA256).sha256(data)
    import hashlib

    return hashlib.sha256(data)


def digest_of(data: bytes) -> str:
    return str(_sha256(data).hexdigest())


def held(data: bytes) -> Content:
    return Content(lambda: io.BytesIO(data), digest_of(data))


def on_disk(file: str) -> Content:
    return Content(lambda: open(file, "rb"), file_digest(file) or "")


def file_digest(file: str) -> str | None:
    """None when there is no such file."""
    try:
        with open(file, "rb", buffering=0) as stream:
            digest = _sha256(stream.read(CHUNK))
            while chunk := stream.read(CHUNK):
                digest.update(chunk)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return str(digest.hexdigest())


def contained(root: str, path: str) -> str:
    """The real place of a vault's file. Refuses a path that climbs out, or that a link leads out."""
    parts = path.split("/")
    if any(part.lower() in ("", ".", "..", ".git") for part in parts) or "\\" in path or "\0" in path:
        raise Refused(f'"{path}" is not a plain path inside the vault.')
    file = os.path.realpath(os.path.join(root, *parts))
    inside = os.path.join(root, "")
    if not file.startswith(inside) or ".git" in file[len(inside) :].lower().split(os.sep):
        raise Refused(f"{path} leads out of the vault, to {file}.", "Replace the link with a copy.")
    return file


class Edit:
    """Reads see earlier writes. Text is BOM-less with bare newlines; each file gets its own form back.

    `expected` holds the digest of each file as it was first seen, None where there was none. `planned` holds what it
    is to become, None to delete it. `folders` are to exist afterwards, even when empty. `afterwards` holds what to do
    outside this vault once the write has landed; a dry run does none of it.
    """

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.start_over()

    def start_over(self) -> None:
        self.expected: dict[str, str | None] = {}
        self.planned: dict[str, Content | None] = {}
        self.folders: list[str] = []
        self.remarks: list[str] = []
        self.inverts: list[Plan] = []  # For an undo or a redo: the entries of the history that it takes back.
        self.fingerprint: list[str] = []  # For a closeout: what tells a retry of it.
        self.afterwards: list[Callable[[], object]] = []
        self.texts: dict[str, str | None] = {}
        self.unshown: set[str] = set()  # Files that repeat a private note, which a diff must not show.
        self._originals: dict[str, bytes | None] = {}

    @cached_property
    def _known_secrets(self) -> tuple[str, ...]:
        cwd = self.vault.context.cwd
        folders = dict.fromkeys([cwd, repository_root(cwd) or cwd])
        return (*(value for folder in folders for value in project_secrets(folder)), *self.vault.context.secrets)

    @property
    def marker(self) -> Note:
        """VAULT.md as it will be once this write has landed."""
        text = self.read(layout.MARKER) or ""
        return self.vault.marker if text == self.vault.marker.text else Note(layout.MARKER, text)

    def remark(self, line: str) -> None:
        if line not in self.remarks:
            self.remarks.append(line)

    def masked(self, text: str) -> str:
        """Text without its secrets. `write` does this itself; call it on text that is to become a file's name."""
        safe = mask(text, self._known_secrets)
        if safe != text:
            self.remark("masked: a secret was left out; the rest was kept")
        return safe

    def original(self, path: str) -> bytes | None:
        """A note's bytes before this edit."""
        if path not in self._originals:
            file = self.locate(path)
            data = None
            if os.path.exists(file):
                if os.path.getsize(file) > layout.MAX_NOTE_BYTES:
                    raise Refused(f"{path} is over {layout.MAX_NOTE_BYTES:,} bytes.", "Split it.")
                with open(file, "rb") as stream:
                    data = stream.read()
            self._originals[path] = data
            self.expected.setdefault(path, None if data is None else digest_of(data))
        return self._originals[path]

    def read(self, path: str) -> str | None:
        if path not in self.texts:
            data = self.original(path)
            try:
                self.texts[path] = None if data is None else decode(data, "strict")
            except UnicodeDecodeError as error:
                line = error_line(error)
                raise Refused(f"{path}:{line}: not UTF-8.", "Save the note as UTF-8.") from None
        return self.texts[path]

    def read_note(self, path: str) -> str | None:
        """As `read`, but refuses a note whose properties do not parse, where an edit could make things worse."""
        text = self.read(path)
        try:
            check_editable(Properties(text or ""))
        except BadProperties as error:
            if "\n<<<<<<< " in (text or ""):
                raise Refused(f"git left a conflict in {path}.", "Resolve it, then repeat this.") from None
            raise bad_note(path, error) from None
        return text

    def write(self, path: str, text: str) -> None:
        """Plan a note's new text. Secrets are masked in the lines that are new; the others are the user's own."""
        before = self.read(path)
        if text == before:
            return
        known = set((before or "").split("\n")) - {""}
        runs = ((is_known, "\n".join(lines)) for is_known, lines in groupby(text.split("\n"), known.__contains__))
        text = "\n".join(self.masked(run) if run and not is_known else run for is_known, run in runs)
        self.put(path, held(encode_like(self.original(path) or b"", text)))
        self.texts[path] = text

    def put(self, path: str, content: Content | None) -> None:
        """Plan exact bytes, unread and unmasked, as a restore needs. None deletes the file."""
        self.digest(path)
        if self.expected[path] not in (None, content and content.digest) and _is_read_only(self.vault.file(path)):
            raise Refused(f"{path} is read-only.", "If it is meant to change, make it writable and try again.")
        self.planned[path] = content

    def delete(self, path: str) -> None:
        self.put(path, None)
        self.texts[path] = None

    def digest(self, path: str) -> str | None:
        """A file's digest as planned, or else as it was first seen."""
        if path not in self.expected:
            self.expected[path] = file_digest(self.locate(path))
        if path not in self.planned:
            return self.expected[path]
        return content.digest if (content := self.planned[path]) else None

    def changes(self) -> list[Change]:
        return [
            Change(path, "deleted" if content is None else "created" if self.expected[path] is None else "updated")
            for path, content in self.planned.items()
            if self.digest(path) != self.expected[path]
        ]

    def is_empty(self) -> bool:
        folders = (contained(self.vault.root, folder) for folder in self.folders)
        return not self.changes() and not self.inverts and all(map(os.path.isdir, folders))

    def diff(self) -> str:
        """Without secrets or private notes. A view's old lines may hold such a note's words, so they are not shown."""
        from difflib import unified_diff

        lines = []
        for path, action in self.changes():
            content, is_view = self.planned[path], layout.is_generated(path)
            if is_view and not content:
                continue
            if not path.lower().endswith(".md") and path not in self.texts and path not in self.unshown:
                lines.append(f"{action}: {mask(path)}")
                continue
            with content.open() if content else io.BytesIO() as stream:
                sides = (decode(self.original(path) or b""), decode(stream.read(layout.MAX_NOTE_BYTES)))
            if path in self.unshown or any(Note(path, side).private for side in sides):
                lines.append(f"{action}: a private note")
                continue
            before, after = (mask(side, self._known_secrets) for side in sides)
            view = before if is_view else before.partition("generated from here")[2].partition("generated to here")[0]
            hidden = {f"-{line}" for line in view.splitlines()}
            changed = unified_diff(
                before.splitlines(), after.splitlines(), f"a/{mask(path)}", f"b/{mask(path)}", n=0, lineterm=""
            )
            lines += [line for line in changed if line not in hidden]
        return "\n".join(lines)

    def locate(self, path: str) -> str:
        file = contained(self.vault.root, path)
        if os.path.exists(file):
            if not os.path.isfile(file):
                raise Refused(f"{path} is not a regular file.", "Move it out of the way.")
        elif self.vault.is_in_icloud(path):
            raise Refused(f"{path} is in iCloud, not on this disk.", "Download it and try again.")
        elif os.path.isfile(next(filter(os.path.exists, ancestors(file)))):
            raise Refused(f"a file stands where {path} needs a folder.", "Move it out of the way.")
        return file


def _is_read_only(file: str) -> bool:
    """A rename would replace it all the same, and `os.access` lets root write anything."""
    try:
        return not os.stat(file).st_mode & 0o222
    except FileNotFoundError:
        return False


def bad_note(path: str, error: BadProperties) -> Refused:
    return Refused(f"{path}:{error.line}: bad properties: {error.reason}.", "Mend that line.")


def project_secrets(folder: str) -> tuple[str, ...]:
    """The secrets in `.env`, `.env.*`, `*.env`, `.envrc` and `.dev.vars` in a folder, sample files apart."""
    values: list[str] = []
    paths = (os.path.join(folder, name) for name in list_folder(folder) if _is_env_file(name))
    # `.env` may be a virtual environment, or a password manager's pipe, which would block.
    for path in filter(os.path.isfile, paths):
        with suppress(OSError), open(path, "rb") as file:  # A sandbox may deny these files in particular.
            values += _secrets_in(decode(file.read(_MAX_ENV_BYTES)))
    return tuple(dict.fromkeys(filter(_is_distinctive, values)))


def _is_env_file(name: str) -> bool:
    name = name.lower()
    is_env = name.startswith((".env.", ".env-", ".env_")) or name.endswith((".env", ".envrc", ".dev.vars"))
    return is_env and _SAMPLES.isdisjoint(evidence.parts(name))


def _secrets_in(text: str) -> Iterator[str]:
    for secret in find_secrets(text):
        # A row at a time, since a key may be quoted with another indent or with its line breaks escaped.
        yield from (row.strip() for row in re.split(r"\n|\\n", text[secret.start : secret.end]))
    for name, double, single, bare in re.findall(_SETTING, text):
        value = re.sub(r'\\([\\"$])', r"\1", double) or single or bare.partition(" #")[0].strip()
        if "\n" not in value and not evidence.is_stand_in(value) and _is_secret_setting(name, value):
            yield value


def _is_secret_setting(name: str, value: str) -> bool:
    """In these files less evidence will do than in a note: a telling name, or a random value."""
    kind = name_kind(name)
    if kind and kind != LOGIN:
        return kind != KEY or len(value) >= 12
    is_commit = len(value) == 40 and evidence.is_hex(value)
    return evidence.is_random(value, 20) and " " not in value and not is_commit and not is_public_name(name)


def _is_distinctive(value: str) -> bool:
    """Masking `postgres`, `dev-secret` or `5432` wherever it stands would damage notes and protect nothing."""
    if value.isdigit():
        return len(value) >= 8 and value not in "0123456789"
    if value.isalpha():
        return evidence.is_random(value, 8) or len(value) >= 20 or len(evidence.parts(value)) > 2
    return evidence.is_password(value) or evidence.is_random(value, 12) or (len(value) >= 16 and "_" not in value)
