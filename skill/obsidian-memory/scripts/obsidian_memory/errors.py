"""The two ways a command can stop. Each message names the cause and the next step."""

from __future__ import annotations


class Failure(Exception):
    """The command could not run."""

    exit_code = 2

    @property
    def cause(self) -> str:
        """The message for a receipt, where the rest of the write did land."""
        return str(self).replace(" Nothing was written.", "")


class Refused(Failure):
    """The command understood the request and declined it."""

    exit_code = 1
