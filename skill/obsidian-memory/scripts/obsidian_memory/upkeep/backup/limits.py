"""The sizes past which an archive is refused, before any of it is unpacked. Export keeps to them too."""

from __future__ import annotations

import os
from typing import IO
from zipfile import ZipInfo

from obsidian_memory.upkeep.backup.manifest import NAME, BadArchive

MAX_ENTRIES = 100_000
MAX_BYTES = 20_000_000_000
MAX_MANIFEST_BYTES = 64_000_000
MAX_PATH_LENGTH = 1000
MAX_PATH_DEPTH = 64
MAX_EXPANSION = 300
FREE_EXPANSION_BYTES = 100_000_000
# The fastest level shrinks nothing more than about 230 times, so no zip of ours can pass MAX_EXPANSION.
COMPRESSION_LEVEL = 1

_ZIP64_END = b"PK\x06\x06"
_ZIP64_END_OFFSET = 56 + 20 + 22  # That record, its locator and the classic end record close a large zip.


def check_declared_count(stream: IO[bytes]) -> None:
    """zipfile parses every entry as it opens, which takes long for millions. The zip's end says how many there are."""
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - _ZIP64_END_OFFSET))
    record = stream.read(40)
    if record.startswith(_ZIP64_END):
        _check_count(int.from_bytes(record[32:], "little"))


def check_entries(entries: list[ZipInfo], zip_bytes: int) -> None:
    _check_count(len(entries))
    size = sum(entry.file_size for entry in entries)
    if size > MAX_BYTES:
        raise BadArchive(f"unpacks to {size:,} bytes, over the limit of {MAX_BYTES:,}")
    if size > max(FREE_EXPANSION_BYTES, zip_bytes * MAX_EXPANSION):
        raise BadArchive(f"unpacks to {size // zip_bytes:,} times its size, over the limit of {MAX_EXPANSION}")


def check_manifest_size(size: int) -> None:
    if size > MAX_MANIFEST_BYTES:
        raise BadArchive(f"has a {NAME} over the limit of {MAX_MANIFEST_BYTES:,} bytes")


def is_too_long(path: str) -> bool:
    return len(path) > MAX_PATH_LENGTH or path.count("/") >= MAX_PATH_DEPTH


def _check_count(count: int) -> None:
    if count > MAX_ENTRIES:
        raise BadArchive(f"has {count:,} entries, over the limit of {MAX_ENTRIES:,}")
