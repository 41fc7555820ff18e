"""What a command hands back to be printed."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from obsidian_memory.vault.edit import Outcome

_MAX_DIFF_LINES = 400


class Result:
    """`data` is printed for --json and `text` otherwise; an empty text prints nothing. Warnings go to stderr."""

    def __init__(self, data: Mapping[str, object], text: str, code: int = 0, warnings: Sequence[str] = ()) -> None:
        self.data = data
        self.text = text
        self.code = code
        self.warnings = warnings


def receipt(outcome: Outcome, verdict: str, notes: Sequence[str] = (), **data: object) -> Result:
    """The result of a write: the verdict and the vault, each file and what happened to it, then any notes."""
    from obsidian_memory.cli.listing import listed
    from obsidian_memory.vault.layout import is_generated

    if not outcome.changes:
        verdict = "Nothing to change"
    elif outcome.diff is not None:
        verdict = "Dry run; nothing was written"
    lines = [f"{verdict} in {outcome.vault.root}"]
    pages = [change for change in outcome.changes if is_generated(change.path)]
    for action in ("created", "updated", "deleted"):
        paths = [change.path for change in outcome.changes if change.action == action and not is_generated(change.path)]
        lines += listed(action, paths)
    lines += [f"generated pages rebuilt: {len(pages)}"] if pages else []
    remarks = [*outcome.remarks, *notes]
    diff = outcome.diff.rstrip("\n").split("\n") if outcome.diff else []
    if len(diff) > _MAX_DIFF_LINES:
        diff[_MAX_DIFF_LINES:] = [f"{len(diff) - _MAX_DIFF_LINES} more lines of diff (see --json)"]
    return Result(
        {
            "vault": outcome.vault.root,
            "dry_run": outcome.diff is not None,
            "changes": [change._asdict() for change in outcome.changes],
            "notes": remarks,
            **({} if outcome.diff is None else {"diff": outcome.diff}),
            **data,
        },
        "\n".join([*lines, *remarks, *diff]),
    )
