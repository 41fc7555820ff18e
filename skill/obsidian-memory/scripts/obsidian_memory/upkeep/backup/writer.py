"""Writes a backup zip: streamed, hashed, and put in place only when whole."""

from __future__ import annotations

import hashlib
import os
import re
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from obsidian_memory.upkeep.backup import limits
from obsidian_memory.upkeep.backup.manifest import NAME, FileRecord, Manifest, write_manifest
from obsidian_memory.upkeep.files import replacing
from obsidian_memory.vault.vault import Vault

# The span of a zip's own clock, 1980 to 2107, less a day for time zones. The manifest has the exact times.
_EARLIEST, _LATEST = 315_619_200, 4_354_646_400
_MAX_STAMP_DIGITS = 30


class Packer:
    def __init__(self, zipped: ZipFile) -> None:
        self.zipped = zipped
        self.files: dict[str, FileRecord] = {}
        self.empty_folders: list[str] = []

    def add(self, path: str, source: IO[bytes]) -> None:
        status = os.fstat(source.fileno())
        mode = stat.S_IMODE(status.st_mode)
        if sys.platform == "win32":
            mode &= ~0o022  # Windows calls every file writable by all, which a restore elsewhere must not believe.
        digest = hashlib.sha256()
        with self.zipped.open(_entry(path, status.st_size, mode, status.st_mtime), "w") as target:
            while chunk := source.read(1 << 20):
                digest.update(chunk)
                target.write(chunk)
        self.files[path] = FileRecord(digest.hexdigest(), mode, status.st_mtime_ns)


@contextmanager
def packing(file: str, vault: Vault, kind: str, generated_at: str, partial: bool = False) -> Iterator[Packer]:
    """Raises BadArchive rather than write a zip that import would refuse."""
    with replacing(file) as stream:
        with ZipFile(stream, "w") as zipped:
            packer = Packer(zipped)
            yield packer
            files = packer.files
            data = write_manifest(
                Manifest(kind, generated_at, vault.root, [*files], files, packer.empty_folders, partial)
            )
            limits.check_manifest_size(len(data))
            zipped.writestr(_entry(NAME, len(data), 0o600, time.time()), data)
            # The manifest is written last, when the hashes are known, but the format lists it first.
            zipped.filelist.insert(0, zipped.filelist.pop())
        limits.check_entries(zipped.filelist, stream.tell())


def timestamp(given: str | None = None) -> str:
    return given or datetime.now().astimezone().isoformat(timespec="seconds")


def unused_name(folder: str, prefix: str, generated_at: str) -> str:
    """PREFIX-STAMP.zip in a folder, numbered if that is taken."""
    stamp = re.sub("[^0-9]", "", generated_at)[:_MAX_STAMP_DIGITS] or re.sub("[^0-9]", "", timestamp())
    files = (os.path.join(folder, f"{prefix}-{stamp}{f'-{number}' if number > 1 else ''}.zip") for number in count(1))
    return next(file for file in files if not os.path.lexists(file))


def _entry(path: str, size: int, mode: int, seconds: float) -> ZipInfo:
    entry = ZipInfo(path, time.localtime(min(max(seconds, _EARLIEST), _LATEST))[:6])
    entry.file_size = size
    entry.external_attr = (stat.S_IFREG | mode) << 16
    entry.compress_type = ZIP_DEFLATED
    # Before Python 3.13 this is the only way to give a streamed entry both a date and a level.
    entry._compresslevel = limits.COMPRESSION_LEVEL  # type: ignore[attr-defined]
    return entry
