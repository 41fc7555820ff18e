#!/usr/bin/env python3
"""Zip the skill's folder into dist/obsidian-memory.zip for claude.ai, with the same bytes on every machine.

claude.ai refuses an upload of more than 200 files, so the package's modules are folded into one.
"""

from __future__ import annotations

import argparse
import hashlib
import io
import json
import stat
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from repository import SKILL, add_root_option, own_files

NAME = Path(SKILL).name
LAUNCHER = "scripts/memory_capture.py"
PACKAGE = "scripts/obsidian_memory/"
# `status` reads an installed copy's version from this file.
UNFOLDED = f"{PACKAGE}version.py"
REQUIRED = ("SKILL.md", "LICENSE", LAUNCHER)
MAX_UPLOAD_FILES = 200
MAX_UPLOAD_BYTES = 30_000_000
_UNIX = 3

Files = dict[str, bytes]


class Unfit(Exception):
    """The skill cannot be shipped as it is. Each argument is one cause."""


def read_skill(skill: Path) -> Files:
    """Hidden files stay behind: the skill needs none, and they are where editors and people keep private things."""
    paths = [path for path in own_files(skill) if not any(part.startswith(".") for part in path.split("/"))]
    causes = [f"{SKILL}/{path} is missing" for path in REQUIRED if path not in paths]
    causes += [f"{SKILL}/{path} is a link; put a real file there" for path in paths if (skill / path).is_symlink()]
    if causes:
        raise Unfit(*causes)
    return {path: (skill / path).read_bytes() for path in paths}


def fold_for_upload(files: Files) -> Files:
    modules = [path for path in files if path.startswith(PACKAGE) and path.endswith(".py") and path != UNFOLDED]
    sources = {path.removeprefix(PACKAGE): files[path].decode("utf-8-sig") for path in modules}
    folded = {
        **{path: content for path, content in files.items() if path not in modules},
        f"{PACKAGE}modules.json": json.dumps(sources, indent=0).encode(),
        f"{PACKAGE}__init__.py": Path(__file__).with_name("folded_package.py").read_bytes(),
    }
    if len(folded) > MAX_UPLOAD_FILES:
        raise Unfit(f"the upload has {len(folded)} files, and claude.ai takes {MAX_UPLOAD_FILES}")
    if (size := sum(map(len, folded.values()))) > MAX_UPLOAD_BYTES:
        raise Unfit(f"the upload has {size:,} bytes, and claude.ai takes {MAX_UPLOAD_BYTES:,}")
    return folded


def zip_of(files: Files) -> bytes:
    """Only names and contents go in. Nothing is compressed, because builds of zlib differ in their output."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in sorted(files.items()):
            entry = zipfile.ZipInfo(f"{NAME}/{path}", date_time=(1980, 1, 1, 0, 0, 0))
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | (0o755 if content.startswith(b"#!") else 0o644)) << 16
            archive.writestr(entry, content)
    return buffer.getvalue()


def try_unpacked(data: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        zipfile.ZipFile(io.BytesIO(data)).extractall(folder)
        # -E and -S keep PYTHONPATH and installed packages from standing in for a missing file.
        command = [sys.executable, "-E", "-S", f"{NAME}/{LAUNCHER}", "recall", "--help"]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise Unfit("the unpacked skill does not start: " + done.stderr.strip().rpartition("\n")[2])


def package(root: Path, keep: bool) -> None:
    data = zip_of(fold_for_upload(read_skill(root / SKILL)))
    try_unpacked(data)
    target = root / "dist" / f"{NAME}.zip"
    if keep:
        target.parent.mkdir(exist_ok=True)
        target.write_bytes(data)
    verdict = f"Wrote {target}" if keep else f"{target.name} builds and starts"
    print(f"{verdict}: {len(data):,} bytes, sha256 {hashlib.sha256(data).hexdigest()}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_root_option(parser)
    parser.add_argument("--check", action="store_true", help="build the zip and try it, but do not keep it")
    args = parser.parse_args()
    try:
        package(args.root, keep=not args.check)
    except Unfit as unfit:
        print(*(f"error: {cause}" for cause in unfit.args), "Nothing was written.", sep="\n", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"error: {error}. Check the path and its permissions.", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
