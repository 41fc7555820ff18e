"""What a write did, in a few lines, for every door. A file's name can hold a secret, so every one is masked."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping, Sequence

from obsidian_memory.markdown.text import counted
from obsidian_memory.secrets.scan import mask
from obsidian_memory.vault import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from obsidian_memory.vault.edit import Outcome

MAX_LISTED = 12
_MAX_DIFF_LINES = 400
_SHORT_RECEIPT = 600  # Characters: 150 tokens.


def receipt_text(outcome: Outcome, verdict: str, notes: Sequence[str] = (), *, short: bool = False) -> str:
    """The verdict and the vault, each file and what happened to it, remarks, then `notes` and a dry run's diff.

    A `short` one, for the writes that an agent makes all day, names fewer files and remarks until it fits its budget.
    """
    if not outcome.changes:
        verdict = "Nothing to change"
    elif outcome.diff is not None:
        verdict = "Dry run; nothing was written"
    remarks = [mask(remark) for remark in outcome.remarks]
    for lines in _accounts(outcome, remarks):
        text = "\n".join([f"{verdict} in {outcome.vault.root}", *lines, *notes])
        if not short or len(text) < _SHORT_RECEIPT:
            break
    diff = outcome.diff.rstrip("\n").split("\n") if outcome.diff else []
    if len(diff) > _MAX_DIFF_LINES:
        diff[_MAX_DIFF_LINES:] = [f"{len(diff) - _MAX_DIFF_LINES} more lines of diff (see --json)"]
    return "\n".join([text, *diff])


def _accounts(outcome: Outcome, remarks: list[str]) -> Iterator[list[str]]:
    """Ever shorter accounts of a write. Files go first, because a remark may call for action."""
    paths: dict[str, list[str]] = {"created": [], "updated": [], "deleted": []}
    for path, action in outcome.changes:
        if not layout.is_generated(path):
            paths[action].append(path)
    pages = len(outcome.changes) - sum(map(len, paths.values()))
    rebuilt = [f"generated pages rebuilt: {pages}"] if pages else []
    for most in range(MAX_LISTED, 0, -1):
        # Repeating a write with --json would not show the rest, so there is no hint to do so.
        yield [*(line for action in paths for line in listed(action, paths[action], most, "")), *rebuilt, *remarks]
    counts = [f"{action}: {counted(len(paths[action]), 'file')}" for action in paths if paths[action]]
    yield [*counts, *remarks]
    for shown in range(min(len(remarks) - 1, MAX_LISTED), 0, -1):
        yield [*counts, *remarks[:shown], f"and {counted(len(remarks) - shown, 'more remark')}"]


def listed(label: str, paths: Sequence[str], most: int = MAX_LISTED, hint: str = " (see --json)") -> list[str]:
    """One line, or none for no paths."""
    more = [f"{len(paths) - most} more{hint}"] if len(paths) > most else []
    return [f"{label}: {'; '.join([*map(mask, paths[:most]), *more])}"] if paths else []


def capped(lines: list[str], most: int) -> list[str]:
    return [*lines[:most], f"{len(lines) - most} more (see --json)"] if len(lines) > most else lines


def by_reason(label: str, reasons: Mapping[str, str]) -> list[str]:
    """One line for each reason that a path has."""
    groups: dict[str, list[str]] = {}
    for path, reason in reasons.items():
        groups.setdefault(reason, []).append(path)
    return [line for reason, paths in groups.items() for line in listed(f"{label} ({reason})", paths)]


def as_records(reasons: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"path": mask(path), "reason": reason} for path, reason in reasons.items()]


def hide_names(outcome: Outcome, private: Container[str]) -> Outcome:
    changes = [change._replace(path=shown_path(change.path, private)) for change in outcome.changes]
    return outcome._replace(changes=changes)


def shown_path(path: str, private: Container[str]) -> str:
    """The names of the working files, the index and the days say nothing, and stay."""
    is_plain = path in (*layout.ROOT_FILES, layout.INDEX) or re.fullmatch(r"memory/(?:[\d-]+\.md|views/.*)", path)
    return unnamed(path) if path in private and not is_plain else path


def unnamed(path: str) -> str:
    """How a private note's path is shown, since its name is its title."""
    return path[: path.rfind("/") + 1] + "(a private note)"
