"""Does a piece of work in a second process, and so on a second core, while this one goes on.

A thread would not do: it shares Python's lock, and would wait milliseconds for it after each file.
"""

from __future__ import annotations

import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SIGKILL = 9  # The module `signal` is slow to import.


class Forked:
    """`work` must change nothing, and return plain values. No other thread may hold a lock that it needs."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self._work = work
        self._child = 0
        reading, writing = os.pipe()
        self._pipe = open(reading, "rb")  # noqa: SIM115
        with open(writing, "wb") as pipe, suppress(OSError):
            if sys.platform == "win32":
                return
            self._child = os.fork()
            if not self._child:
                try:
                    self._pipe.close()
                    os.closerange(0, 3)  # A host waits for whoever holds a hook's output open.
                    pipe.write(marshal.dumps(work()))
                    pipe.flush()
                finally:
                    os._exit(0)

    def result(self) -> Any:
        """If the child could not start or finish, the work is done here, and whatever stopped it is raised."""
        try:
            return marshal.loads(self._pipe.read())
        except (EOFError, ValueError):
            return self._work()

    def __del__(self) -> None:
        """A server must not collect dead children, also not from the calls that failed before they read."""
        self._pipe.close()
        with suppress(OSError):
            if sys.platform != "win32" and self._child and not os.waitpid(self._child, os.WNOHANG)[0]:
                os.kill(self._child, _SIGKILL)
                os.waitpid(self._child, 0)
