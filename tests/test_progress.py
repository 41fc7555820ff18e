"""Progress appears only on a terminal, only for long work, and leaves nothing behind."""

import io
import itertools

import pytest

from obsidian_memory import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "seconds_an_item", "shown"),
    [(Terminal, 0.3, "\rWork 1/2\r        \r"), (Terminal, 0.01, ""), (io.StringIO, 0.3, "")],
    ids=["long work", "short work", "pipe"],
)
def test_progress(monkeypatch, stream, seconds_an_item, shown):
    stderr = stream()
    with monkeypatch.context() as patch:
        patch.setattr("sys.stderr", stderr)
        patch.setattr(progress.time, "monotonic", itertools.count(0, seconds_an_item).__next__)
        items = list(progress.progress("ab", "Work"))
    assert items == ["a", "b"]
    assert stderr.getvalue() == shown
