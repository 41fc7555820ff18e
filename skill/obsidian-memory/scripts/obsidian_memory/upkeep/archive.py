"""A backup zip: its manifest.json, its limits, how it is written, and how it is checked before it is unpacked.

The manifest's first five fields are those of earlier tools, so each reads the other's zips.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import stat
import sys
import tempfile
import time
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, NamedTuple, TypedDict, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from obsidian_memory.markdown.resolver import fold
from obsidian_memory.markdown.text import decode, is_unicode, shorten
from obsidian_memory.progress import progress
from obsidian_memory.upkeep.files import is_litter, never_copied, replacing
from obsidian_memory.vault import layout
from obsidian_memory.vault.edit import Content
from obsidian_memory.vault.journal import lineage

NAME = "manifest.json"
VERSION = 1

MAX_ENTRIES = 100_000
MAX_BYTES = 20_000_000_000
MAX_MANIFEST_BYTES = 64_000_000
MAX_PATH_LENGTH = 1000
MAX_PATH_DEPTH = 64
MAX_EXPANSION = 300
FREE_EXPANSION_BYTES = 100_000_000
# The fastest level shrinks nothing more than about 230 times, so no zip of ours can pass MAX_EXPANSION.
COMPRESSION_LEVEL = 1

# The span of a zip's own clock, 1980 to 2107, less a day for time zones. The manifest has the exact times.
_EARLIEST, _LATEST = 315_619_200, 4_354_646_400
_MEDIA = r"(?i)\.(avif|bmp|gif|jpe?g|png|svg|webp|flac|m4a|mp3|ogg|wav|webm|3gp|mkv|mov|mp4|ogv|pdf)$"
_ZIP64_END = b"PK\x06\x06"
_ZIP64_END_OFFSET = 56 + 20 + 22  # That record, its locator and the classic end record close a large zip.

_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800
_MADE_ON_UNIX = 3
# Without the UTF-8 flag, a name is in UTF-8 (Finder) or in the code page of the Windows that zipped it.
# The manifest spells every name, so it tells which.
_NAME_ENCODINGS = ("utf-8", "cp437", "gbk", "cp950", "cp932", "cp949", "cp850", "cp852", "cp857", "cp866")
_NOT_ON_WINDOWS = r'(?i)[<>:"|?*\x00-\x1f]|[. ](/|$)|/(con|prn|aux|nul|com\d|lpt\d)(\.|/|$)'
# All that zipfile raises for bytes that are not what a zip's should be.
_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError, OSError)


class BadArchive(Exception):
    """What is wrong with an archive, worded to follow its name."""


class FileRecord(TypedDict):
    sha256: str
    mode: int | None
    mtime_ns: int


class Manifest(TypedDict):
    """The fields that an import reads. A `partial` backup holds only what one import replaced."""

    archive_version: int
    included_paths: list[str]
    files: dict[str, FileRecord]
    empty_folders: list[str]
    partial: bool


# Only `included_paths` is required, because earlier tools write few of the others.
_DEFAULTS = Manifest(archive_version=VERSION, included_paths=[], files={}, empty_folders=[], partial=False)


class Archive(NamedTuple):
    """A backup whose every file has been read and checked. `ignored` gives a reason for each entry that is not one."""

    manifest: Manifest
    contents: dict[str, Content]
    ignored: dict[str, str]


def is_attachment(path: str) -> bool:
    """Whether a file outside the memory files may travel with a note that embeds it: media, or a PDF."""
    return bool(re.search(_MEDIA, path)) and "/." not in f"/{path}"


def is_too_long(path: str) -> bool:
    return len(path) > MAX_PATH_LENGTH or path.count("/") >= MAX_PATH_DEPTH


def write_archive(
    file: str, origin: dict[str, str], files: Iterable[tuple[str, IO[bytes]]], empty_folders: list[str], partial: bool
) -> list[str]:
    """`origin` has the manifest's fields that only describe it. Returns the paths.

    Raises BadArchive rather than write a zip that import would refuse.
    """
    with replacing(file) as stream:
        with ZipFile(stream, "w") as zipped:
            records = {path: _add_file(zipped, path, source) for path, source in files}
            listing = {"included_paths": [*records], "files": records, "empty_folders": empty_folders}
            data = encode_manifest({"archive_version": VERSION, **origin, **listing, "partial": partial})
            _check_manifest_size(len(data))
            zipped.writestr(_new_entry(NAME, len(data), 0o600, time.time()), data)
            # The manifest is written last, when the hashes are known, but the format lists it first.
            zipped.filelist.insert(0, zipped.filelist.pop())
        _check_entries(zipped.filelist, stream.tell())
    return [*records]


def _add_file(zipped: ZipFile, path: str, source: IO[bytes]) -> FileRecord:
    status = os.fstat(source.fileno())
    mode = stat.S_IMODE(status.st_mode)
    if sys.platform == "win32":
        mode &= ~0o022  # Windows calls every file writable by all, which a restore elsewhere must not believe.
    digest = hashlib.sha256()
    with zipped.open(_new_entry(path, status.st_size, mode, status.st_mtime), "w") as target:
        while chunk := source.read(1 << 20):
            digest.update(chunk)
            target.write(chunk)
    return FileRecord(sha256=digest.hexdigest(), mode=mode, mtime_ns=status.st_mtime_ns)


def _new_entry(path: str, size: int, mode: int, seconds: float) -> ZipInfo:
    entry = ZipInfo(path, time.localtime(min(max(seconds, _EARLIEST), _LATEST))[:6])
    entry.file_size = size
    entry.external_attr = (stat.S_IFREG | mode) << 16
    entry.compress_type = ZIP_DEFLATED
    # Before Python 3.13 this is the only way to give a streamed entry both a date and a level.
    entry._compresslevel = COMPRESSION_LEVEL  # type: ignore[attr-defined]
    return entry


def encode_manifest(manifest: object) -> bytes:
    return json.dumps(manifest, indent=2, ensure_ascii=False).encode(errors="replace")


def read_manifest(data: bytes) -> Manifest:
    try:
        fields = json.loads(decode(data, "strict"))
    except (ValueError, RecursionError) as error:
        raise BadArchive(f"has a {NAME} that is not JSON in UTF-8 ({error})") from None
    if not isinstance(fields, dict) or "included_paths" not in fields:
        raise BadArchive(f"has a {NAME} without included_paths, so it is not a memory backup")
    if isinstance(version := fields.get("archive_version"), int) and version > VERSION:
        raise BadArchive(f"has archive_version {version}, newer than this program reads; update obsidian-memory")
    for key, default in _DEFAULTS.items():
        if not isinstance(fields.setdefault(key, default), type(default)):
            raise BadArchive(f"has a {NAME} whose {key} is of the wrong type")
    for key in ("included_paths", "empty_folders"):
        if not all(isinstance(path, str) for path in fields[key]):
            raise BadArchive(f"has a {NAME} whose {key} is not a list of paths")
        fields[key] = list(dict.fromkeys(path.replace("\\", "/") for path in fields[key]))
    for path, record in fields["files"].items():
        if not isinstance(record, dict) or not _is_record(record):
            raise BadArchive(f"has a {NAME} with a damaged record for {path}")
    return cast(Manifest, fields)


def _is_record(record: dict[str, object]) -> bool:
    digest, mode, modified = map(record.get, ("sha256", "mode", "mtime_ns"))
    has_time = isinstance(modified, int) and abs(modified) < 2**63
    return has_time and isinstance(digest, str) and (mode is None or isinstance(mode, int))


def _check_count(count: int) -> None:
    if count > MAX_ENTRIES:
        raise BadArchive(f"has {count:,} entries, over the limit of {MAX_ENTRIES:,}")


def _check_entries(entries: list[ZipInfo], zip_bytes: int) -> None:
    _check_count(len(entries))
    size = sum(entry.file_size for entry in entries)
    if size > MAX_BYTES:
        raise BadArchive(f"unpacks to {size:,} bytes, over the limit of {MAX_BYTES:,}")
    if size > max(FREE_EXPANSION_BYTES, zip_bytes * MAX_EXPANSION):
        raise BadArchive(f"unpacks to {size // zip_bytes:,} times its size, over the limit of {MAX_EXPANSION}")


def _check_manifest_size(size: int) -> None:
    if size > MAX_MANIFEST_BYTES:
        raise BadArchive(f"has a {NAME} over the limit of {MAX_MANIFEST_BYTES:,} bytes")


@contextmanager
def open_archive(file: str) -> Iterator[Archive]:
    """Raises BadArchive. The contents can be opened until the block ends."""
    with ExitStack() as stack:
        zipped = _open_zip(stack.enter_context(open(file, "rb")))
        entries = _files(zipped)
        if len(entries) == 1 and entries[0].filename.lower().endswith(".zip"):
            inner = stack.enter_context(tempfile.TemporaryFile())
            with _reading(zipped, entries[0]) as stream:
                shutil.copyfileobj(stream, inner)
            zipped = _open_zip(inner)
        yield _check(zipped)


def is_backup(file: str) -> bool:
    if not file.lower().endswith(".zip"):
        return False
    try:
        with open(file, "rb") as stream:
            _find_manifest(_open_zip(stream))
    except (BadArchive, OSError):
        return False
    return True


def _open_zip(stream: IO[bytes]) -> ZipFile:
    # zipfile parses every entry as it opens, which takes long for millions. The zip's end says how many there are.
    size = stream.seek(0, os.SEEK_END)
    stream.seek(max(0, size - _ZIP64_END_OFFSET))
    if (end := stream.read(40)).startswith(_ZIP64_END):
        _check_count(int.from_bytes(end[32:], "little"))
    try:
        zipped = ZipFile(stream)
    except _DAMAGE:
        raise BadArchive("is not a zip, or is cut short or damaged") from None
    _check_entries(zipped.infolist(), size)
    return zipped


def _files(zipped: ZipFile) -> list[ZipInfo]:
    names = ((entry, _name(entry)) for entry in zipped.infolist())
    return [entry for entry, name in names if not name.endswith("/") and not name.startswith("__MACOSX/")]


def _name(entry: ZipInfo, encoding: str = "utf-8") -> str:
    """With forward slashes and in NFC, since Finder decomposes accents."""
    name = entry.orig_filename
    if not entry.flag_bits & _UTF8_FLAG:
        name = name.encode("cp437").decode(encoding, "surrogateescape")
    return unicodedata.normalize("NFC", name).replace("\\", "/")


@contextmanager
def _reading(zipped: ZipFile, entry: ZipInfo) -> Iterator[IO[bytes]]:
    if entry.flag_bits & _ENCRYPTED_FLAG:
        raise BadArchive("is protected by a password; unpack it and zip it again without one")
    # The other methods can unpack without bound in a single step.
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadArchive("is not compressed with Deflate; unpack it and zip it again with the usual method")
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise BadArchive(f"holds {_name(entry)} as a symbolic link")
    try:
        with zipped.open(entry) as stream:
            yield stream
    except _DAMAGE as error:
        raise BadArchive(f"is damaged at {_name(entry)} ({error})") from None


def _find_manifest(zipped: ZipFile) -> tuple[ZipInfo, Manifest]:
    """The outermost one: a backup zipped again may have a folder around it."""
    found = [entry for entry in _files(zipped) if _name(entry).rpartition("/")[2] == NAME]
    if not found:
        raise BadArchive(f"has no {NAME}, so it is not a memory backup; to use a plain zip of notes, unpack it")
    entry = min(found, key=lambda entry: _name(entry).count("/"))
    _check_manifest_size(entry.file_size)
    with _reading(zipped, entry) as stream:
        return entry, read_manifest(stream.read(MAX_MANIFEST_BYTES))


def _check(zipped: ZipFile) -> Archive:
    for name in map(_name, zipped.infolist()):
        if re.match(r"/|[A-Za-z]:/", name) or ".." in name.split("/"):
            raise BadArchive(f"holds {shorten(name, 200)}, which points outside the workspace")
    home, manifest = _find_manifest(zipped)
    _check_paths(manifest)
    entries, unlisted = _match(zipped, home, manifest["included_paths"])
    ignored = {name: f"{NAME} does not list it" for name in unlisted if not is_litter(name)}
    contents = {}
    for path in progress(manifest["included_paths"], "Checking"):
        if path not in entries:
            raise BadArchive(f"lacks {path}, which its {NAME} lists")
        if reason := never_copied(path):
            ignored[path] = reason
        else:
            contents[path] = _content(zipped, entries[path], manifest["files"].get(path))
    return Archive(manifest, contents, ignored)


def _check_paths(manifest: Manifest) -> None:
    files = manifest["included_paths"]
    folders = set(manifest["empty_folders"])
    _check_count(len(files) + len(folders))
    for path, as_file in [*zip(files, files), *((folder, folder + "/") for folder in folders)]:
        if is_too_long(path):
            raise BadArchive(f"lists {shorten(path, 80)}, a path over the limit of length or depth")
        is_plain = {"", ".", ".."}.isdisjoint(path.split("/")) and "\0" not in path and is_unicode(path)
        if not is_plain or not (layout.is_surface(as_file) or is_attachment(as_file)):
            raise BadArchive(f"lists {path}, which is not one of the memory files")
        if sys.platform == "win32" and re.search(_NOT_ON_WINDOWS, path):
            raise BadArchive(f"lists {path}, a name that Windows does not allow; rename the file and export again")
        folders.update(lineage(path)[:-1])
    if both := folders.intersection(files):
        raise BadArchive(f"lists {min(both)} as both a file and a folder")
    if sys.platform in ("win32", "darwin"):
        last = {fold(path): path for path in files}
        if twin := next((path for path in files if last[fold(path)] != path), None):
            raise BadArchive(f"lists {twin} and {last[fold(twin)]}, which are one file on this system")


def _match(zipped: ZipFile, home: ZipInfo, paths: list[str]) -> tuple[dict[str, ZipInfo], list[str]]:
    """The entry of each listed path that has one, and the names of the other entries."""
    exact = set(paths)
    composed = {unicodedata.normalize("NFC", path): path for path in paths}
    wrappers = {encoding: _name(home, encoding).removesuffix(NAME) for encoding in _NAME_ENCODINGS}
    entries: dict[str, ZipInfo] = {}
    unlisted = []
    for entry in _files(zipped):
        names = ((_name(entry, encoding), wrapper) for encoding, wrapper in wrappers.items())
        inside = (name[len(wrapper) :] for name, wrapper in names if name.startswith(wrapper))
        if not wrappers["utf-8"] and entry.orig_filename in exact:
            path = entry.orig_filename
        else:
            path = next((composed[name] for name in inside if name in composed), "")
        if path in entries:
            raise BadArchive(f"holds {path} twice")
        if path:
            entries[path] = entry
        elif entry is not home:
            unlisted.append(_name(entry).removeprefix(wrappers["utf-8"]))
    return entries, unlisted


def _content(zipped: ZipFile, entry: ZipInfo, record: FileRecord | None) -> Content:
    digest = hashlib.sha256()
    with _reading(zipped, entry) as stream:
        while chunk := stream.read(1 << 20):
            digest.update(chunk)
    if record is None:
        mode = entry.external_attr >> 16 if entry.create_system == _MADE_ON_UNIX else None
        # A zip counts from 1980, and a day later is a time that every system can convert.
        seconds = time.mktime((*max(entry.date_time, (1980, 1, 2, 0, 0, 0)), 0, 0, -1))
        record = FileRecord(sha256=digest.hexdigest(), mode=mode, mtime_ns=int(seconds) * 10**9)
    if record["sha256"] != digest.hexdigest():
        raise BadArchive(f"holds a {_name(entry)} that differs from the hash in its {NAME}")
    # No archive may make a file setuid, or one that its owner cannot read.
    mode = given & 0o777 | stat.S_IRUSR if (given := record.get("mode")) else None
    return Content(partial(zipped.open, entry), record["sha256"], mode, record["mtime_ns"])
