"""Ends a hook that is late. It is a thread, because on Windows neither signals nor `select` interrupt a pipe's read."""

from __future__ import annotations

import _thread  # Importing `threading` would be much of an idle hook's time.
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

HOST_TIMEOUT_SECONDS = 10
_INPUT_SECONDS = 1.5
# Short of the host's limit: a hook that the host kills cannot tell `status` about it.
_WORK_SECONDS = 7


class Watchdog:
    """Exits with 0, after calling `report` with the cause, if its `with` block takes too long."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self.has_input = False
        self._report = report
        self._working = _thread.allocate_lock()
        self._watching = _thread.allocate_lock()

    def __enter__(self) -> Watchdog:
        self._working.acquire()
        self._watching.acquire()
        _thread.start_new_thread(self._watch, ())
        return self

    def __exit__(self, *_: object) -> None:
        self._working.release()
        # Before 3.11.6, Python crashes if it shuts down while a thread is still starting (CPython gh-108987).
        self._watching.acquire()

    def _watch(self) -> None:
        if self._ends_within(_INPUT_SECONDS) or (self.has_input and self._ends_within(_WORK_SECONDS)):
            self._watching.release()
            return
        late = "it ran out of time, as it can while a large vault is first indexed"
        try:
            self._report(late if self.has_input else "no input came")
        finally:
            os._exit(0)

    def _ends_within(self, seconds: float) -> bool:
        return self._working.acquire(timeout=seconds)
