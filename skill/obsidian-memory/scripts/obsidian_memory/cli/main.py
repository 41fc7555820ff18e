"""The entry point. It imports next to nothing itself, because a hook with no work must cost next to nothing."""

from __future__ import annotations

import gc
import sys


def main() -> int:
    # A short process makes little garbage. Looking for it, on the way and at exit, would take a tenth of a recall.
    gc.set_threshold(50_000)
    code = _run(sys.argv[1:])
    gc.freeze()
    return code


def _run(arguments: list[str]) -> int:
    # Hooks never meet argparse: it exits with 2 on a usage error, which makes a host drop the user's prompt.
    if arguments[:1] == ["hook"] and not {"-h", "--help"}.intersection(arguments):
        from obsidian_memory.hosts import hook

        return hook.main(arguments[1:])
    from obsidian_memory.cli.dispatch import dispatch

    return dispatch(arguments)
