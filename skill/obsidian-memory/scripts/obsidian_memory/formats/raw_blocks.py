"""The blocks in which Obsidian reads no Markdown: fenced and indented code, display math, HTML and its comments."""

from __future__ import annotations

import re

from obsidian_memory.formats.fences import blank, blank_fences

# Patterns are kept as text, so that `re` compiles one only when a note needs it.
_OPENER = (
    r"(?i)\n[ \t>]*(?:(\$\$|<!--)|<(pre|script|style|textarea)[\s>]"
    r"|</?(?:blockquote|center|details|div|dl|figure|h[1-6]|iframe|ol|p|section|summary|table|t[dhr]|ul|li)[\s/>])"
)
_ITEM = r" *(?:(?:[-*+]|\d{1,9}[.)])(?: +|$)|\[\^[^\]]+\]: *)"
_CODE_INDENT = 4


def blank_raw_blocks(body: str) -> str:
    """A note's body with these blocks turned to spaces. Offsets and lines stay."""
    # Indentation is judged on the text as written: a blanked fence would pass for empty lines.
    unfenced = blank_fences(body)
    if "\n    " in body or "\n\t" in body or body.startswith(("    ", "\t")):
        unfenced = blank(unfenced, _indented_code(body, unfenced))
    if "<" in unfenced or "$$" in unfenced:
        return blank(unfenced, _html_and_math(unfenced))
    return unfenced


def _indented_code(body: str, unfenced: str) -> list[tuple[int, int]]:
    item = re.compile(_ITEM)
    spans = []
    end = -1
    list_column = 0
    in_paragraph = False
    for raw, visible in zip(body.split("\n"), unfenced.split("\n")):
        start, end = end + 1, end + 1 + len(raw)
        if not visible.strip():
            in_paragraph = False
            if raw[:1].strip():
                list_column = 0
            continue
        line = raw.expandtabs(_CODE_INDENT)
        indent = len(line) - len(line.lstrip(" "))
        if marker := item.match(line):
            list_column = marker.end()
        elif not in_paragraph and indent >= list_column + _CODE_INDENT:
            spans.append((start, end))
            continue
        elif not indent and (not in_paragraph or line[0] == "#"):
            list_column = 0
        in_paragraph = not re.match(r"#{1,6} |---+ *$|===+ *$", line)
    return spans


def _html_and_math(body: str) -> list[tuple[int, int]]:
    padded = "\n" + body
    openers = re.compile(_OPENER)
    spans, end = [], 0
    while opener := openers.search(padded, end):
        if opener[1]:
            closer = r"\$\$" if opener[1] == "$$" else "-->"
        else:
            closer = f"(?i)</{opener[2].lower()}>" if opener[2] else r"(?=\n[ \t>]*\n)"
        closed = re.compile(closer).search(padded, opener.end() - (not opener[1]))
        if not closed and opener[1] == "$$":
            end = opener.end()
            continue
        end = closed.end() if closed else len(padded)
        spans.append((opener.start(), end - 1))
    return spans
