"""Removes words that must not be kept from every copy that is ours, and puts a placeholder where they stood.

One substitution runs over text and file names alike, so a link and its target change in the same way and still meet.
"""

from __future__ import annotations

import io
import json
import os
import re
import shutil
import tempfile
import unicodedata
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy as copy_of
from dataclasses import dataclass, field
from functools import partial
from itertools import count, groupby
from pathlib import Path
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from obsidian_memory.errors import Failure, Refused
from obsidian_memory.markdown.fields import KEYS
from obsidian_memory.markdown.note import Note
from obsidian_memory.markdown.properties import STATUSES
from obsidian_memory.markdown.resolver import fold
from obsidian_memory.markdown.text import decode, read_text
from obsidian_memory.operations.receipt import unnamed
from obsidian_memory.operations.request import MAX_LINE
from obsidian_memory.operations.writing import refresh
from obsidian_memory.upkeep import archive
from obsidian_memory.upkeep.files import BACKUPS
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import Context, is_inside, save_private
from obsidian_memory.vault.discover import scratch_vault
from obsidian_memory.vault.edit import Edit, digest_of, held, on_disk
from obsidian_memory.vault.journal import Journal
from obsidian_memory.vault.vault import Vault
from obsidian_memory.vault.write import locked, roll_back, write

PLACEHOLDER = "ERASED"
OUT_OF_REACH = (
    "the repository's own files and its git history, other clones, worktrees and projects' vaults, exported zips, "
    "mirrors, sync services, Obsidian's file recovery, the inside of PDFs and images, and the host's transcripts"
)
_NOT_UNICODE = "not UTF-8 or UTF-16, so not searched fully"
_NOTE_ENDINGS = (".md", ".canvas", ".base")
_STRUCTURE = " ".join([*layout.ROOT_FILES, *layout.FOLDERS, *KEYS, *STATUSES, PLACEHOLDER, "importance type canvas"])
_STRUCTURE += " ".join(["", layout.MARKER, layout.INDEX, layout.PROJECTS, layout.DECISIONS, layout.BUGS, layout.NOTES])

# Thai to Myanmar, Khmer, Chinese, Japanese and Korean put no space where a name ends.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
# A space, as it stands in prose, across a wrapped line, in a URL or JSON, and in a slug or an address.
_BREAK = r"[*_]{0,3}[ \t]{0,2}(?:\r?\n|\\n)[ \t>]{0,12}[*_]{0,3}"
_SPACE = rf"(?:(?:[^\S\r\n]|[*_]|%20|\\u00a0){{1,6}}|{_BREAK}|[-.+])"
# The spaces that hold a line break, a tab or emphasis. Underscores with no space beside them are a slug's.
_LAYOUT = rf"{_BREAK}|[\s*_]*(?:[*\t]|_\s|\s_)[\s*_]*"
_SHORTEST_CUT_TITLE = 24


def _spellings(char: str) -> str:
    """A character in either case, composed or not, without its accent, and as JSON, URLs and Mermaid escape it."""
    cases = {char, char.upper(), char.lower(), char.casefold()}
    forms = cases | {unicodedata.normalize("NFD", form) for form in cases}
    forms |= {escape for form in forms for escape in (json.dumps(form)[1:-1], quote(form), f"#{ord(char)};")}
    if (bare := unicodedata.normalize("NFD", char)[0]).isascii():
        forms.add(bare)
    ordered = sorted(forms, key=lambda form: (-len(form), form))
    return char if char.isascii() and char.isalnum() else f"(?:{'|'.join(map(re.escape, ordered))})"


def _punctuation(marks: str) -> str:
    """With the backslashes, doubled quotes and dots that our Markdown and YAML add."""
    kinds = {" ": _SPACE, "'": r"\\{0,3}(?:''?|’|%27|#39;)", "’": r"\\{0,3}(?:''?|’|%27|#39;)"}
    return "".join(kinds.get(mark) or rf"\\{{0,3}}{_spellings(mark)}·?" for mark in marks)


def _between_words(marks: str) -> str:
    """A file name or a slug keeps some of the marks, drops some, and turns others into a space or a dash."""
    if marks == " ":
        return _SPACE
    kept = re.escape(marks.strip())
    fewest = 0 if not marks.strip("'’\"`*?") else 1
    return rf"(?:{_punctuation(marks)}|(?:[ _{kept}-]|%20|sharp){{{fewest},{len(marks) + 2}}})"


def _pattern(text: str) -> str:
    """Every way in which the text may have been written down."""
    is_word = [char.isalnum() or unicodedata.category(char)[0] == "M" for char in text]
    runs = [(word, "".join(char for _, char in run)) for word, run in groupby(zip(is_word, text), lambda pair: pair[0])]
    pieces = []
    for at, (word, run) in enumerate(runs):
        if word:
            pieces.append("".join(map(_spellings, run)))
        elif 0 < at < len(runs) - 1:
            pieces.append(_between_words(run))
        else:
            # "C++" is not "C", but "Ana Lopez (Acme)" is still herself in a slug.
            pieces.append(f"(?:{_punctuation(run)}){'?' * (len(runs) > 3)}")
    return "".join(pieces)


def _whole_words(text: str) -> str:
    """Erasing "Ann" must leave "planning" alone."""
    before, after = (
        next((kind for kind in (_LETTER, r"\d") if re.match(kind, end)), "") for end in (text[0], text[-1])
    )
    start = rf"(?:(?<!{before})|(?<=\\[nt])|(?<=%20))" if before else ""
    return start + _pattern(text) + (f"(?!{after})" if after else "")


class Words:
    """What is to be erased."""

    def __init__(self, text: str) -> None:
        self.text = " ".join(unicodedata.normalize("NFC", text).split())
        if sum(map(str.isalnum, self.text)) < 2 or len(self.text) > MAX_LINE:
            raise Refused(f"the words must have from 2 letters or digits to {MAX_LINE:,} characters.")
        self.placeholder = PLACEHOLDER
        self.whole = re.compile(_whole_words(self.text), re.IGNORECASE)
        self.anywhere = re.compile(_pattern(self.text), re.IGNORECASE)
        # A surname alone may be the same person or another, so it is pointed out and left.
        names = [word for word in self.text.split() if word.istitle() and len(word) > 2 and word != self.text]
        self.names = re.compile(rf"\b(?:{'|'.join(map(re.escape, names)) or '(?!)'})\b")
        if self.whole.search(_STRUCTURE) or re.fullmatch(r"(\d{4}-)?\d\d(-\d\d)?|(19|20)\d\d", self.text):
            raise Refused("the vault's own structure uses those words.", "Give more of the words around them.")

    def add_cut_titles(self, path: str, text: str) -> None:
        """A long title is cut for a file's name or a heading, which may then end in the first of the words."""
        name = re.sub(r"(-[0-9a-f]{4,8})?\.md$", "", path.rpartition("/")[2])
        for title in (name, *re.findall(r"(?m)^#+ (.+)…", text)):
            if len(title.encode(errors="replace")) >= _SHORTEST_CUT_TITLE and not self.whole.search(title):
                self._add_ending(title, may_split_word=title != name)

    def _add_ending(self, title: str, may_split_word: bool) -> None:
        for length in range(min(len(self.text) - 1, len(title)), 1, -1):
            start = self.text[:length]
            if not may_split_word and re.fullmatch(_LETTER * 2, self.text[length - 1 : length + 1]):
                continue
            if found := re.search(f"(?i){_whole_words(start)}$", title):
                heads = {title[: found.start()], title[: found.start()].replace(" ", "%20")}
                after = "|".join(f"(?<={re.escape(head)})" for head in heads)
                ending = rf"(?:{after}){_pattern(start)}(?=[]…|#)\\]|\.md|-[0-9a-f]{{4}})"
                self.whole = re.compile(f"{self.whole.pattern}|{ending}", re.IGNORECASE)
                return

    def without(self, text: str) -> str:
        return self.whole.sub(self._replacement, text)

    def _replacement(self, found: re.Match[str]) -> str:
        """A line break or emphasis between the words belongs to the text around them, so it stays."""
        kept = [gap for gap in re.findall(_LAYOUT, found[0]) if gap.strip(" ") not in self.text]
        return self.placeholder.join(["", *kept, ""])

    def without_in_bytes(self, data: bytes) -> bytes:
        """Every other byte stays as it is, even one that is not UTF-8."""
        return self.without(_decoded(data)).encode(*_codec(data))

    def are_in(self, data: bytes) -> bool:
        return bool(self.whole.search(_decoded(data)))

    def why_left(self, data: bytes) -> str:
        """What is still to be seen of the words in a file, or ""."""
        if self.anywhere.search(text := _decoded(data)):
            return "not a note" if self.whole.search(text) else "inside a longer word"
        return f'"{alone[0]}" alone; erase that too if it means the same' if (alone := self.names.search(text)) else ""


def _codec(data: bytes) -> tuple[str, str]:
    wide = {BOM_UTF16_LE: "utf-16-le", BOM_UTF16_BE: "utf-16-be"}.get(data[:2])
    return (wide, "surrogatepass") if wide and len(data) % 2 == 0 else ("utf-8", "surrogateescape")


def _decoded(data: bytes) -> str:
    return data.decode(*_codec(data))


def _is_decodable(data: bytes) -> bool:
    """Zero bytes mean a wide encoding that `_codec` does not know."""
    try:
        return "\0" not in data.decode(_codec(data)[0])
    except UnicodeDecodeError:
        return False


@dataclass
class Erasure:
    """Each place is a full path. `found` says what holds the words there, and `left` why they stay."""

    searched: list[str]
    placeholder: str
    found: dict[str, str] = field(default_factory=dict)
    left: dict[str, str] = field(default_factory=dict)
    failed: bool = False


def erase(vaults: Sequence[Vault], text: str, *, dry_run: bool) -> Erasure:
    """The notes and backups of all the vaults change together or not at all. Then the history and caches go."""
    words = Words(text)
    searched = [vault.root for vault in vaults]
    homes = (home for vault in vaults for home in (vault, scratch_vault(vault)))
    vaults = list({vault.root: vault for vault in homes if os.path.isdir(vault.root)}.values())
    _read_names(vaults, words)
    report = Erasure(searched, words.placeholder)
    with tempfile.TemporaryDirectory() as staging:
        plan = partial(_plan, words=words, report=report, staging=staging)
        changing = []
        for vault in vaults:
            plan(edit := Edit(vault))
            changing += [vault] if edit.changes() else []
        with_history = [vault for vault in vaults if _history_holds(vault, words, report) or vault in changing]
        _find_in_state(vaults[0].context, words, report)
        if dry_run:
            return report
        _write_all(changing, plan)
    for vault in with_history:
        _drop_history(vault, report, rebuild_views=vault in changing and vault.is_marked)
    _clean_state(vaults[0].context, words, report)
    report.found = {words.without(place): what for place, what in report.found.items()}
    return report


def _files(root: str, left: dict[str, str]) -> Iterator[str]:
    """With the dot folders, such as Obsidian's trash, which a scan leaves out."""

    def unreadable(error: OSError) -> None:
        raise Failure(f"cannot look into {error.filename}.", "Check its permissions.")

    for parent, folders, names in os.walk(root, onerror=unreadable):
        folders[:] = sorted(set(folders) - {".git", "node_modules", layout.PRIVATE_FOLDER})
        for name in [*folders, *sorted(set(names) - {".git"})]:
            file = os.path.join(parent, name)
            if os.path.islink(file):
                if not is_inside(os.path.realpath(file), root):
                    left[file] = "a link out of the vault, not searched"
            elif os.path.exists(os.path.join(file, ".git")):
                folders.remove(name)
                left[file] = "another repository, not searched"
            elif layout.placeholder_original(name):
                left[file] = "in iCloud, not searched"
            elif os.path.isfile(file):
                yield os.path.relpath(file, root).replace(os.sep, "/")


def _backups(vault: Vault) -> list[str]:
    return sorted(f"{BACKUPS}/{file.name}" for file in Path(vault.file(BACKUPS)).glob("*.zip"))


def _read_names(vaults: Sequence[Vault], words: Words) -> None:
    """Choose a placeholder that no file has in its name, so that a renamed one cannot take another's place."""
    names = []
    for vault in vaults:
        for path in _files(vault.root, {}):
            names.append(path)
            if path.endswith(".md") and words.whole.search(text := read_text(vault.file(path))):
                words.add_cut_titles(path, text)
        for path in _backups(vault):
            with suppress(BadZipFile), ZipFile(vault.file(path)) as backup:
                names += backup.namelist()
    taken = "\n".join(names).upper()
    words.placeholder = next(word for n in count(1) if (word := PLACEHOLDER + str(n) * (n > 1)) not in taken)


def _is_text_of_ours(path: str, data: bytes) -> bool:
    """A vault may also hold code, settings and attachments, which a changed word could break."""
    if path.lower().endswith(_NOTE_ENDINGS):
        return True
    is_ours = path.startswith(("memory/", layout.GRAPH_OUTPUT, ".graphifyignore", ".obsidian/workspace"))
    return (is_ours or path.lower().endswith(".txt")) and b"\0" not in data


def _read_unless_huge(file: str) -> bytes | None:
    is_huge = os.path.getsize(file) > layout.MAX_NOTE_BYTES and not file.lower().endswith(_NOTE_ENDINGS)
    return None if is_huge else Path(file).read_bytes()


def _plan(edit: Edit, words: Words, report: Erasure, staging: str) -> None:
    vault = edit.vault
    renamed: dict[str, str] = {}
    private = 0
    if words.whole.search(vault.root):
        report.left[vault.root] = "the vault's own path"
    for path in _files(vault.root, report.left):
        file, new_path = vault.file(path), words.without(path)
        data = new_data = _read_unless_huge(file)
        reason = ""
        if data is None:
            report.left[file] = "too large to search"
        elif path.lower().endswith(_NOTE_ENDINGS) or words.anywhere.search(_decoded(data)):
            new_data = words.without_in_bytes(data) if _is_text_of_ours(path, data) else data
            reason = words.why_left(new_data)
        if data and _is_text_of_ours(path, data) and not _is_decodable(data):
            reason = _NOT_UNICODE
        is_changed = (new_path, new_data) != (path, data)
        old_place, new_place = file, vault.file(new_path)
        if (reason or is_changed) and data and path.lower().endswith(".md") and Note(path, decode(data)).private:
            private += 1
            old_place = new_place = vault.file(f"{unnamed(new_path)} {private}")
        if reason:
            report.left[new_place] = reason
        if not is_changed:
            continue
        report.found[old_place] = " and ".join(["name"] * (new_path != path) + ["text"] * (new_data != data))
        content = on_disk(file)
        if data and new_data and new_data != data:
            edit.expected[path] = digest_of(data)
            content = held(new_data)
        if new_path != path:
            _claim(renamed, path, new_path)
            edit.put(path, None)
        edit.put(new_path, content._replace(mode=os.stat(file).st_mode & 0o777))
    for path in _backups(vault):
        try:
            if copy := _backup_without(vault.file(path), words, staging, report):
                report.found[vault.file(path)] = "pre-import backup"
                edit.put(path, on_disk(copy))
        except (BadZipFile, zlib.error, archive.BadArchive):
            report.left[vault.file(path)] = "a damaged backup, not searched"


def _claim(renamed: dict[str, str], path: str, new_path: str) -> None:
    if (other := renamed.setdefault(fold(new_path), path)) != path:
        raise Refused(f'"{other}" and "{path}" would get the same name.', "Rename or merge one of them first.")


def _backup_without(file: str, words: Words, staging: str, report: Erasure) -> str | None:
    """A copy that still restores, or None if the backup does not hold the words. It may be a note's only copy."""
    with ZipFile(file) as backup:
        entries = [entry for entry in backup.infolist() if entry.filename != archive.NAME]
        texts: dict[str, bytes] = {}
        for entry in (entry for entry in entries if entry.file_size <= layout.MAX_NOTE_BYTES):
            if not _is_text_of_ours(entry.filename, data := backup.read(entry)):
                continue
            if not _is_decodable(data):
                report.left[os.path.join(file, words.without(entry.filename))] = _NOT_UNICODE
            if words.are_in(data):
                texts[entry.filename] = words.without_in_bytes(data)
        described = backup.read(archive.NAME) if archive.NAME in backup.namelist() else b""
        if not texts and not words.are_in(described):
            return None
        about = archive.read_manifest(described)
        for path in texts.keys() & about["files"].keys():
            about["files"][path]["sha256"] = digest_of(texts[path])
        descriptor, copy = tempfile.mkstemp(dir=staging)
        renamed: dict[str, str] = {}
        with open(descriptor, "wb") as stream, ZipFile(stream, "w", ZIP_DEFLATED) as zipped:
            zipped.writestr(archive.NAME, words.without_in_bytes(archive.encode_manifest(about)))
            for entry in entries:
                new = copy_of(entry)
                new.filename = words.without(entry.filename)
                _claim(renamed, entry.filename, new.filename)
                source = io.BytesIO(texts[entry.filename]) if entry.filename in texts else backup.open(entry)
                with source, zipped.open(new, "w") as target:
                    shutil.copyfileobj(source, target)
    return copy


def _write_all(vaults: Sequence[Vault], plan: Callable[[Edit], None]) -> None:
    written: list[Vault] = []
    try:
        for vault in vaults:
            if write(vault, "erase", plan).changes:
                written.append(vault)
    except BaseException:
        for vault in written:
            roll_back(vault)
        raise


def _history(vault: Vault) -> list[str]:
    journal = Journal(vault.root)
    return [folder for folder in (journal.folder, journal.history) if os.path.isdir(folder)]


def _history_holds(vault: Vault, words: Words, report: Erasure) -> bool:
    files = (file for folder in _history(vault) for file in _own_files(folder))
    if holds := any(words.are_in(_read_unless_huge(file) or b"") for file in files):
        report.found[vault.file(layout.PRIVATE_FOLDER)] = "undo history"
    return holds


def _drop_history(vault: Vault, report: Erasure, rebuild_views: bool) -> None:
    """All of it: a step can be undone only after the later ones, and the last holds the words."""
    if rebuild_views:
        # A view may have shortened a line in the middle of the words. It is whole without this, so a failure can pass.
        with suppress(Failure, OSError):
            refresh(Vault(vault.root, vault.context), False)
    with _reported(vault.file(layout.PRIVATE_FOLDER), report), locked(vault.root):
        Journal(vault.root).recover()
        for folder in _history(vault):
            shutil.rmtree(folder)


def _own_files(folder: str) -> list[str]:
    return sorted(str(file) for file in Path(folder).rglob("*") if file.is_file())


def _find_in_state(context: Context, words: Words, report: Erasure) -> None:
    for folder, what in ((context.state_dir, "state"), (context.cache_dir, "cache")):
        report.found.update((file, what) for file in _own_files(folder) if words.are_in(Path(file).read_bytes()))
    if report.found.pop(installs := os.path.join(context.state_dir, "installs.json"), None):
        report.left[installs] = "the paths that an uninstall needs"


def _clean_state(context: Context, words: Words, report: Erasure) -> None:
    """Every database goes, since an index also holds the words one by one and stemmed. They are rebuilt when needed."""
    caches = _own_files(context.cache_dir)
    for file in [*caches, *_own_files(context.state_dir)]:
        with _reported(file, report):
            if file in caches or ".sqlite" in os.path.basename(file):
                Path(file).unlink(missing_ok=True)
            elif file in report.found:
                save_private(file, words.without(read_text(file)))


@contextmanager
def _reported(place: str, report: Erasure) -> Iterator[None]:
    """The notes have changed by now, so a failure must not pass for "nothing was written"."""
    try:
        yield
    except (OSError, Failure) as error:
        report.left[place] = f"{getattr(error, 'strerror', error)}; mend that and run this again"
        report.failed = True
