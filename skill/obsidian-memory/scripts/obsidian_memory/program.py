"""The command's name as the user called it, for help and for messages that say what to run next."""

import os
import sys

SCRIPT = "memory_capture.py"
_INSTALLED = "obsidian-memory"
# The wheel's launcher ends in .exe on Windows.
PROGRAM = _INSTALLED if os.path.basename(sys.argv[0]).startswith(_INSTALLED) else SCRIPT


def command_line() -> str:
    """How to run this copy of the program from any folder."""
    python = "python" if sys.platform == "win32" else "python3"
    return f'{python} "{os.path.abspath(sys.argv[0])}"' if PROGRAM == SCRIPT else PROGRAM
