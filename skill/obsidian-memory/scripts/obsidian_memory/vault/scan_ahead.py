"""Walks a large vault in a second process, on a second core, while this one imports and searches.

A thread would not do: it needs Python's lock again after each file, and would wait milliseconds for it.
"""

from __future__ import annotations

import marshal
import os
from array import array
from contextlib import suppress
from itertools import islice

from obsidian_memory.vault.scan import Scan

# Fewer files than this are walked in less time than a fork takes.
_MANY_FILES = 600
_SIGKILL = 9  # The module `signal` is slow to import.


class ScanAhead:
    """A scan without views that has been started."""

    def __init__(self, root: str, is_surface_only: bool) -> None:
        self._options = root, False, is_surface_only
        reading, writing = os.pipe()
        self._pipe = open(reading, "rb")  # noqa: SIM115
        self._child = 0
        with open(writing, "wb") as pipe, suppress(OSError):  # With no child, `result` does the work.
            self._child = os.fork()
            if not self._child:
                try:
                    self._pipe.close()
                    pipe.write(marshal.dumps(vars(Scan(*self._options))))
                    pipe.flush()
                finally:
                    os._exit(0)

    def result(self) -> Scan:
        with self._pipe as pipe:
            data = pipe.read()
        scan = Scan.__new__(Scan)
        try:
            vars(scan).update(marshal.loads(data))
        except (EOFError, ValueError):
            return Scan(*self._options)  # The child failed. Whatever stopped it is raised here.
        scan.folders = {folder: (names, array("q", stamps)) for folder, (names, stamps) in scan.folders.items()}
        return scan

    def __del__(self) -> None:
        """A server must not collect dead children, also not from the calls that failed before they read."""
        self._pipe.close()
        with suppress(OSError):
            if self._child and not os.waitpid(self._child, os.WNOHANG)[0]:
                os.kill(self._child, _SIGKILL)
                os.waitpid(self._child, 0)


def pays_off(folder: str) -> bool:
    """Whether this system can fork, and a folder holds enough files."""
    if not hasattr(os, "fork") or os.cpu_count() == 1:
        return False
    pending, left = [folder], _MANY_FILES
    while pending and left:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in islice(entries, left):
                left -= 1
                if entry.name[0] != "." and entry.name != "durable" and entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
    return not left
