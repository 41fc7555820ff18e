"""Secrets in a column of a Markdown table or of CSV, under a heading such as "Password"."""

from __future__ import annotations

from obsidian_memory.formats.secrets.names import CHINESE, LOGIN, PASSWORD, name_kind
from obsidian_memory.formats.secrets.values import is_secret, read_value
from obsidian_memory.formats.secrets.view import compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from obsidian_memory.formats.secrets.view import Span, View

_WIDEST = 400


def column_values(view: View, label: int) -> tuple[int, list[Span]]:
    """Take the line that holds `label` as a table's headings. Returns how far that was read, and the secrets."""
    text = view.text
    before, after = view.before(label, _WIDEST), view.after(label, _WIDEST)
    headings, at = before + after, label + len(after)
    if "|" in headings and compiled(r"\n [\ >|:]{0,20} --").match(text, at):
        bar = "|"
    elif "," in headings and ", " not in headings and compiled(r'[\w\ ",\r-]+').fullmatch(headings):
        bar = ","
    else:
        return at, []
    kinds = [_heading_kind(heading) for heading in headings.split(bar)]
    found = []
    while row := compiled(r"\n (.+)").match(text, at):
        cells = row[1].split(bar)
        if len(cells) != len(kinds):
            break
        start, at = row.span(1)
        for kind, cell in zip(kinds, cells):
            if kind:
                value = read_value(cell, len(cell) - len(cell.lstrip()))
                if is_secret(kind, value.text):
                    found.append((start + value.start, start + value.end, kind))
            start += len(cell) + 1
    return at, found


def _heading_kind(heading: str) -> str:
    heading = heading.strip(' *`"\r')
    chinese = [kind for name, kind in CHINESE.items() if heading.endswith(name)]
    kind = chinese[0] if chinese else name_kind(heading)
    return PASSWORD if kind == LOGIN and "cred" in heading.lower() else kind
