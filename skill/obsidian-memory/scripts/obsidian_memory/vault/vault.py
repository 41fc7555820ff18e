"""One vault: its folder, the settings in its VAULT.md, and the templates that a new one starts from."""

from __future__ import annotations

import os
import re
from collections.abc import Container
from contextlib import suppress
from functools import cached_property

from obsidian_memory.markdown.text import decode_note, read_note, read_text
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import Context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from obsidian_memory.markdown.note import Note

# iCloud's "a 2", Google Drive's "a (1)", OneDrive's "a-COMPUTER" and a file manager's "a copy".
_COPY_SUFFIX = r"(?=(?: \d\d?| \((?:1|(\d\d?))\)|-(?:[A-Z]|iMac)[^.]*| (?:- )?[Cc]opy(?: \d+)?)\.md$)"

_TEMPLATES = os.path.join(os.path.dirname(os.path.dirname(__file__)), "templates")


def _note(path: str, text: str | None) -> Note:
    from obsidian_memory.markdown.note import Note

    return Note(path, text or "")


def _is_version_of(copy: Note, original: Note) -> bool:
    """Whether two notes have one heading, or none, and share half of the shorter one's text."""
    from obsidian_memory.markdown.note import stem

    if copy.title != original.title and (copy.title, original.title) != (stem(copy.path), stem(original.path)):
        return False
    if f"# {stem(copy.path)}" in (lines := set(copy.text.split("\n"))):
        return False
    if copy.type == "project":  # Its view may have changed wholly, and two projects never have one title.
        return copy.title == original.title
    others = set(original.text.split("\n"))
    shared, *sizes = (sum(map(len, group)) for group in (lines & others, lines, others))
    return shared > 0 and 2 * shared >= min(sizes)


def is_named_as_copy(path: str, original: str) -> bool:
    is_suffixed = path.startswith(original[:-3]) and re.match(_COPY_SUFFIX, path[len(original) - 3 :])
    return bool(is_suffixed) or layout.conflict_original(path) == original


def read_within_limit(file: str) -> str:
    """A note's text. One that is too large raises OSError, like any other that cannot be read."""
    with open(file, "rb", buffering=0) as stream:
        if os.fstat(stream.fileno()).st_size > layout.MAX_NOTE_BYTES:
            raise OSError("too large")
        return decode_note(stream.read(), file)


class Vault:
    """Any existing folder can be one. `is_marked` tells whether it has been bootstrapped.

    Its settings are parsed when they are first asked for, so that a large vault's walk can start before that.
    """

    def __init__(self, root: str, context: Context) -> None:
        self.root = root
        self.context = context
        self.is_astro = root.replace(os.sep, "/").endswith("/" + layout.ASTRO_NOTES)
        self._marker_text = self.read(layout.MARKER)
        self.is_marked = self._marker_text is not None

    @cached_property
    def marker(self) -> Note:
        return _note(layout.MARKER, self._marker_text)

    @cached_property
    def subject(self) -> str:
        return self.marker.field("subject")

    @cached_property
    def language(self) -> str:
        return "zh" if self.marker.field("language").lower().startswith("zh") else "en"

    @cached_property
    def frontmatter(self) -> bool:
        return not self.is_astro and self.marker.field("frontmatter").lower() not in ("false", "no", "off")

    @cached_property
    def is_shared(self) -> bool:
        return self.marker.field("scope").lower() == "project"

    def file(self, path: str) -> str:
        return os.path.join(self.root, *path.split("/"))

    def read(self, path: str) -> str | None:
        """A note's text for reading, not for editing: bad bytes are replaced. None when there is no such file."""
        try:
            return read_note(self.file(path))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def is_in_icloud(self, path: str) -> bool:
        return os.path.exists(self.file(layout.placeholder_of(path)))

    def has(self, path: str) -> bool:
        """Whether anything stands at a path, be it a dangling link or a file that iCloud has not downloaded."""
        return any(os.path.lexists(self.file(name)) for name in (path, layout.placeholder_of(path)))

    def notes_in(self, folder: str) -> list[str]:
        """The notes right in a folder such as "memory/", sorted: with those in iCloud, without conflict copies."""
        try:
            names = os.listdir(self.file(folder))
        except (FileNotFoundError, NotADirectoryError):
            return []
        shown = {layout.placeholder_original(name) if name[0] == "." else name for name in names}
        notes = (folder + name for name in shown if name[-3:] == ".md")
        return sorted(path for path in notes if not self.sync_original(path, shown))

    def sync_original(self, path: str, names: Container[str]) -> str:
        """The note of which this is a sync service's copy, or "". `names` are the file names in its folder.

        People also name notes "Chapter 2", so such a name counts only if the note's text is largely the other's.
        """
        if original := layout.conflict_original(path):
            return original
        folder, slash, name = path.rpartition("/")
        for suffix in re.finditer(_COPY_SUFFIX, name):
            base = name[: suffix.start()]
            is_own_number = suffix[1] and f"{base} (1).md" not in names  # We number namesakes too, from (2).
            if f"{base}.md" in names and not is_own_number:
                original = f"{folder}{slash}{base}.md"
                with suppress(OSError):
                    if _is_version_of(_note(path, self.read(path)), _note(original, self.read(original))):
                        return original
        return ""

    def warnings(self) -> list[str]:
        """What a reader should know before trusting this vault. The command line prints these for every read."""
        if os.path.exists(self.file(f"{layout.PRIVATE_FOLDER}/journal/plan.json")):
            return [f"a write to {self.root} has not finished, so notes may be half changed; the next write mends it"]
        return []


def template(name: str, language: str, date: str) -> str:
    """`{{date}}` is filled in as Obsidian's Templates plugin fills it for people who copy these by hand."""
    return read_text(os.path.join(_TEMPLATES, language, name)).replace("{{date}}", date)
