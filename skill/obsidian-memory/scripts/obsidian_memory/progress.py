"""One line of progress on a terminal, for work that turns out to be long. A pipe gets nothing."""

from __future__ import annotations

import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator
    from typing import TypeVar

    Item = TypeVar("Item")

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1


def progress(items: Collection[Item], label: str) -> Iterable[Item]:
    """The items, for a `for` loop. After half a second, stderr shows `label 120/3,000` until the loop ends."""
    return _shown(items, label) if sys.stderr is not None and sys.stderr.isatty() else items


def _shown(items: Collection[Item], label: str) -> Iterator[Item]:
    due = time.monotonic() + _QUIET_SECONDS
    line = ""
    try:
        for done, item in enumerate(items):
            if time.monotonic() >= due:
                due = time.monotonic() + _REDRAW_SECONDS
                line = f"{label} {done:,}/{len(items):,}"
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
            yield item
    finally:
        # Spaces, because an old Windows console prints escape codes as they are.
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
