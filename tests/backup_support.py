"""Workspaces, zips and faults for the tests of report, export and import."""

import json
import sys
import zipfile

import pytest
from support import write_files

OLD = {
    "MEMORY.md": b"# Old profile\n",
    "SESSION-STATE.md": b"# State\n",
    "memory/2031-04-01.md": b"old day\n",
    "memory/only here.md": b"local\n",
    "attachments/bowl.png": b"\x89PNG\0old",
}
NEW = {"MEMORY.md": b"# New profile\n", "memory/2031-04-01.md": b"new day\n", "memory/sub/陶.md": b"kiln\n"}

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links, modes or limits")


def manifest(paths, **fields):
    """As the earlier tool writes it."""
    head = {"archive_version": 1, "archive_kind": "export", "generated_at": "then", "source_workspace": "/elsewhere"}
    return json.dumps({**head, "included_paths": list(paths), **fields}, indent=2, ensure_ascii=False).encode()


def earlier_entries(files, /, **fields):
    return {"manifest.json": manifest(files, **fields), **files}


def make_zip(path, entries, method=zipfile.ZIP_DEFLATED):
    """A name given as bytes is stored as those bytes, without the UTF-8 flag."""
    stand_ins = {}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in entries.items():
            if isinstance(name, bytes):
                stand_in = f"@{len(stand_ins)}".ljust(len(name), "~")
                stand_ins[stand_in.encode()], name = name, stand_in
            entry = zipfile.ZipInfo("", (2020, 5, 6, 7, 8, 10))
            entry.filename = name
            archive.writestr(entry, data, method)
    data = path.read_bytes()
    for stand_in, name in stand_ins.items():
        data = data.replace(stand_in, name)
    path.write_bytes(data)
    return path


def unzip(path):
    """The memory files in a zip."""
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name != "manifest.json"}


def at_startup(cli, code):
    """An environment in which the command line first runs this code."""
    return {"PYTHONPATH": str(write_files(cli.base / "startup", {"sitecustomize.py": code}))}


def unreadable(cli, path):
    """Modes do not stop root and do not exist on Windows, so the refusal is injected."""
    return at_startup(
        cli,
        f"""
import os, sys
def deny(event, args):
    if event in ("open", "os.listdir", "os.scandir") and (str(args[0]) + os.sep).startswith({str(path)!r} + os.sep):
        raise PermissionError(13, "Permission denied", args[0])
sys.addaudithook(deny)
""",
    )


def disk_of(cli, size):
    return at_startup(cli, f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))")
