"""How much waits in the inbox, without reading a clip or a proposal. Hooks and schedulers ask this often."""

from __future__ import annotations

from obsidian_memory.formats.text import counted
from obsidian_memory.memory.inbox import files
from obsidian_memory.vault.vault import Vault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

KINDS = ("proposal", "clip", "transcript")


def count_pending(vaults: Sequence[Vault], transcripts: int) -> dict[str, int]:
    """The number of items of each kind. Transcripts cost more to count, so the caller decides whether to."""
    return {
        "proposal": sum(len(files.proposal_paths(vault)) for vault in vaults),
        "clip": sum(len(files.clip_paths(vault)) for vault in vaults),
        "transcript": transcripts,
    }


def describe_counts(counts: Mapping[str, int]) -> str:
    """As in "2 proposals, 1 clip"; "" when nothing waits."""
    return ", ".join(counted(number, kind) for kind, number in counts.items() if number)
