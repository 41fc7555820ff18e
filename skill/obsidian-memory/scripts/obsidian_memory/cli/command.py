"""How a command is declared, and what it hands back to be printed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from obsidian_memory.api import Memory
from obsidian_memory.cli.options import DRY_RUN, JSON, ONE_VAULT, Arguments, Option

TYPE_CHECKING = False
if TYPE_CHECKING:
    from obsidian_memory.vault.edit import Outcome

    Run = Callable[[Arguments, Memory], "Result"]


class Command:
    def __init__(self, run: Run, summary: str, options: Sequence[Option], writes: bool) -> None:
        self.name = run.__name__.rstrip("_").replace("_", "-")
        # Python 3.13 and later have already removed the indentation. The closing quotes show how much is left.
        text = run.__doc__ or ""
        self.help = text.replace("\n" + text.rpartition("\n")[2], "\n").strip()
        self.run = run
        self.summary = summary
        self.options = [*options, JSON]
        self.writes = writes


def command(summary: str, *options: Option, writes: bool = False) -> Callable[[Run], Command]:
    """Make a function the command of its name, with its docstring as help.

    The errors of one that `writes` say that nothing was written.
    """
    return lambda run: Command(run, summary, options, writes)


def write_command(summary: str, *options: Option) -> Callable[[Run], Command]:
    """A command that writes notes: after its own options come --workspace, --global and --dry-run."""
    return command(summary, *options, *ONE_VAULT, DRY_RUN, writes=True)


class Result:
    """`data` is printed for --json and `text` otherwise; an empty text prints nothing. Warnings go to stderr."""

    def __init__(self, data: Mapping[str, object], text: str, code: int = 0, warnings: Sequence[str] = ()) -> None:
        self.data = data
        self.text = text
        self.code = code
        self.warnings = warnings


def receipt(
    outcome: Outcome, verdict: str, notes: Sequence[str] = (), *, short: bool = False, **data: object
) -> Result:
    """The result of a write. `data` adds keys to its JSON."""
    from obsidian_memory.operations.receipt import receipt_text
    from obsidian_memory.secrets.scan import mask
    from obsidian_memory.vault.layout import DURABLE

    # A fact's page is named by its words, and the fact may just have become private.
    changes = [change for change in outcome.changes if not change.path.startswith(DURABLE)]
    return Result(
        {
            "vault": outcome.vault.root,
            "dry_run": outcome.diff is not None,
            "changes": [{"path": mask(path), "action": action} for path, action in changes],
            "notes": [*map(mask, outcome.remarks), *notes],
            **({} if outcome.diff is None else {"diff": outcome.diff}),
            **data,
        },
        receipt_text(outcome, verdict, notes, short=short),
    )
