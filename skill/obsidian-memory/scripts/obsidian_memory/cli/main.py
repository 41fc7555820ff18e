"""The entry point. It imports next to nothing itself, because a hook with no work must cost next to nothing."""

from __future__ import annotations

import sys


def main() -> int:
    arguments = sys.argv[1:]
    # Hooks never meet argparse: it exits with 2 on a usage error, which makes a host drop the user's prompt.
    if arguments[:1] == ["hook"] and not {"-h", "--help"}.intersection(arguments):
        from obsidian_memory.hosts import hook

        return hook.main(arguments[1:])
    from obsidian_memory.cli.dispatch import dispatch

    return dispatch(arguments)
