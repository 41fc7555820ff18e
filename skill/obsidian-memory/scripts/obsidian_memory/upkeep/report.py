"""Which memory files a workspace has. Scripts read this report, so its wording is fixed."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from obsidian_memory.errors import Refused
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
    latest = max(days, key=lambda path: (os.path.basename(path), path.split("/")), default=None)
    dates = {os.path.basename(path)[:10] for path in days}
    report = Report(vault.root, supported, len(dates), len(attachments), latest, warnings + troubles + vault.warnings())
    if output:
        _check_replaceable(vault, file := vault.context.path(output))
        save_report([vault], "report", _as_markdown(report), file)
    return report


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
    """A report may replace any regular file but a memory file."""
    if os.path.exists(file) and not os.path.isfile(file):
        raise Refused(f"{file} is not a regular file.", "Give --output a file's name.")
    if not is_inside(file, vault.root):
        return
    path = relative(file, vault.root)
    is_other_text = os.path.exists(file) and not read_text(file).startswith(f"# {_TITLE}\n")
    is_reserved = path.lower() in map(str.lower, (*layout.ROOT_FILES, layout.MARKER))
    if is_reserved or (layout.is_surface(path.lower()) and is_other_text):
        raise Refused(f"{path} is a memory file, not a report.", "Give --output another name.")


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
