"""Which memory files a workspace has. Scripts read this report, so its wording is fixed."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from obsidian_memory.errors import Refused
from obsidian_memory.markdown.links import find_links
from obsidian_memory.markdown.note import Note
from obsidian_memory.markdown.resolver import Resolver
from obsidian_memory.markdown.text import read_text
from obsidian_memory.upkeep.files import save_report
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import is_inside, relative
from obsidian_memory.vault.vault import Vault

_TITLE = "Memory workspace report"
_UNREADABLE = "Cannot read: "
# A day's note, or in a repository the file of one of its tasks.
_DAILY_NOTE = re.compile(r"\d{4}-\d\d-\d\d(?:-.+-[0-9a-f]{4})?\.md")


class Report(NamedTuple):
    workspace: str
    supported_files: dict[str, bool]
    memory_note_count: int
    attachments_count: int
    latest_daily_note: str | None
    warnings: list[str]


def make_report(vault: Vault, output: str | None) -> Report:
    """With `output`, a path as typed, it is also saved there."""
    stubs = {layout.placeholder_original(name) for name in os.listdir(vault.root)}
    supported = {name: os.path.isfile(vault.file(name)) or name in stubs for name in layout.ROOT_FILES}
    troubles = [f"Not downloaded from iCloud: {name}" for name in layout.ROOT_FILES if name in stubs]
    notes = [path for path in _files(vault, "memory", troubles) if not layout.is_generated(path)]
    days = [path for path in notes if _DAILY_NOTE.fullmatch(os.path.basename(path))]
    attachments = _files(vault, "attachments", troubles)
    warnings = [f"Missing supported file: {name}" for name, present in supported.items() if not present]
    for folder, files, lack in (("memory", days, "has no daily notes"), ("attachments", attachments, "is empty")):
        if not os.path.isdir(vault.file(folder)):
            warnings.append(f"{folder} directory is missing")
        elif not files and _UNREADABLE + folder not in troubles:
            warnings.append(f"{folder} directory {lack}")
    days.sort(key=lambda path: (os.path.basename(path), path.split("/")), reverse=True)
    resolver = cache(lambda: Resolver(notes))
    latest = next((path for path in days if not _is_private_task(vault, path, resolver)), None)
    dates = {os.path.basename(path)[:10] for path in days}
    report = Report(vault.root, supported, len(dates), len(attachments), latest, warnings + troubles + vault.warnings())
    if output:
        _check_replaceable(vault, file := vault.context.path(output))
        save_report([vault], "report", _as_markdown(report), file)
    return report


def _is_private_task(vault: Vault, path: str, resolver: Callable[[], Resolver]) -> bool:
    """A task's file is named by its title, which is private with its project or with the note that it made."""
    if not layout.is_task_file(path):
        return False
    try:
        linked = (resolver().resolve(link.path, path) for link in find_links(vault.read(path) or ""))
        return any(Note(each, vault.read(each) or "").private for each in {path, *linked} if each)
    except OSError:
        return True


def as_text(report: Report) -> str:
    files, folders = _items(report, "")
    blocks = [
        f"{_TITLE} for {report.workspace}",
        "\n  ".join(["Supported files:", *files]),
        "\n  ".join(["Directories:", *folders]),
        f"Latest daily note: {report.latest_daily_note or 'none'}",
        "\n  - ".join(["Warnings:", *report.warnings]) if report.warnings else "Warnings: none",
    ]
    return "\n\n".join(blocks)


def _as_markdown(report: Report) -> str:
    files, folders = _items(report, "`")
    sections = {
        f"# {_TITLE}\n": [f"Workspace: {report.workspace}"],
        "## Supported files": files,
        "## Directories": folders,
        "## Latest daily note": [report.latest_daily_note or "none"],
        "## Warnings": report.warnings or ["none"],
    }
    return "\n".join(f"{title}\n" + "".join(f"- {item}\n" for item in items) for title, items in sections.items())


def _check_replaceable(vault: Vault, file: str) -> None:
    """A report may replace any regular file but one of the vault's own."""
    if os.path.exists(file) and not os.path.isfile(file):
        raise Refused(f"{file} is not a regular file.", "Give --output a file's name.")
    if not is_inside(file, vault.root):
        return
    path = relative(file, vault.root)
    is_other_text = os.path.exists(file) and read_text(file).partition("\n")[0] != f"# {_TITLE}"
    is_reserved = path.lower() in map(str.lower, (*layout.ROOT_FILES, layout.MARKER))
    if is_reserved or (is_other_text and (layout.is_surface(path.lower()) or os.path.getsize(file))):
        raise Refused(f"{path} is a file of the vault, not a report.", "Give --output another name.")


def _items(report: Report, quote: str) -> tuple[list[str], list[str]]:
    states = report.supported_files.items()
    files = [f"{quote}{name}{quote}: {'present' if is_there else 'missing'}" for name, is_there in states]
    days = f"{quote}memory{quote}: {report.memory_note_count} daily note(s)"
    return files, [days, f"{quote}attachments{quote}: {report.attachments_count} attachment(s)"]


def _files(vault: Vault, top: str, troubles: list[str]) -> list[str]:
    """An iCloud stub counts as its file."""

    def note_error(error: OSError) -> None:
        if not isinstance(error, (FileNotFoundError, NotADirectoryError)):
            troubles.append(_UNREADABLE + relative(error.filename, vault.root))

    paths = []
    for folder, _, names in os.walk(vault.file(top), onerror=note_error):
        prefix = relative(folder, vault.root)
        paths += [f"{prefix}/{name}" for name in names if os.path.isfile(os.path.join(folder, name))]
    if stubs := [original for path in paths if (original := layout.placeholder_original(path))]:
        troubles.append(f"Not downloaded from iCloud: {len(stubs)} file(s) in {top}")
    return [layout.placeholder_original(path) or path for path in paths]
