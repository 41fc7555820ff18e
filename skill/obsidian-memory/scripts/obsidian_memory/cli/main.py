"""The entry point. It imports next to nothing itself, because a hook with no work must cost next to nothing."""

import atexit
import gc
import os
import sys


def main() -> int:
    # A command makes next to no cycles, and looking for them would take a tenth of its time.
    gc.disable()
    arguments = sys.argv[1:]
    # A hook skips the parser, which exits with 2 on a usage error. That would make a host drop the user's prompt.
    if arguments[:1] == ["hook"] and not {"-h", "--help"}.intersection(arguments):
        from obsidian_memory.hosts import hook

        code = hook.main(arguments[1:])
    else:
        from obsidian_memory.cli.dispatch import dispatch

        code = dispatch(arguments)
    if _is_whole_program():
        # All is written and flushed. Python would now take every module apart, which is a twentieth of a recall.
        atexit._run_exitfuncs()
        os._exit(code)
    return code


def _is_whole_program() -> bool:
    """False where another program, such as a profiler, runs the launcher and goes on afterwards."""
    frame = sys._getframe()
    while frame.f_back:
        frame = frame.f_back
    return os.path.basename(frame.f_code.co_filename) in ("memory_capture.py", "obsidian-memory")
