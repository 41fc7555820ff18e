"""Headings, the sections under them and the items in those: found by offset, so that an edit touches only its span."""

from __future__ import annotations

import re
from collections.abc import Iterable

from obsidian_memory.markdown.code_fences import CODE_SPAN, blank, blank_fences
from obsidian_memory.markdown.properties import Properties
from obsidian_memory.markdown.text import heading_text

_HEADING = r" {0,3}(#{1,6})(?:[ \t]+|$).*"
_BULLET = r"([ \t]*)(?:[-*+•]|\d{1,9}[.)])(?:[ \t]+|$)(?:\[(.)\](?:[ \t]+|$))?"
_COMMENT = r"(?s)\n(?:[ \t]*(?:[-*+] )?<!--.*?(?:-->|(\Z))|%%.*?(?:%%|(\Z)))"
_INLINE_COMMENT = rf"{CODE_SPAN}|\\.|( ?(?:%%.{{0,1000}}?%%|<!--.{{0,1000}}?-->))"
BLOCK_ID = r" \^[A-Za-z0-9-]+$"


class Section:
    """`start` is the heading's offset and `body` the next line's.

    Its own text runs to `own_end`, the next heading. With its subsections, it runs to `end`.
    """

    def __init__(self, level: int, title: str, line: int, start: int, body: int, end: int) -> None:
        self.level = level
        self.title = title
        self.line = line
        self.start = start
        self.body = body
        self.own_end = self.end = end


class Item:
    """A list item with its wrapped lines, or a paragraph. `box` is the character in its checkbox, "" without one."""

    def __init__(self, text: str, box: str, line: int, start: int, end: int) -> None:
        self.text = text
        self.box = box
        self.line = line
        self.start = start
        self.end = end


def blank_hidden(text: str) -> str:
    """With fenced code and the comments that start a line turned to spaces. Offsets and lines stay.

    A comment that is never closed hides nothing, or it would swallow all that we add below it.
    """
    text = blank_fences(text)
    if "<!--" not in text and "%%" not in text:
        return text
    comments = re.finditer(_COMMENT, "\n" + text)
    return blank(text, [(found.start(), found.end() - 1) for found in comments if not found.lastindex])


def read_sections(text: str) -> list[Section]:
    offset = Properties(text).end
    sections: list[Section] = []
    unclosed: list[Section] = []
    line, counted_to = 1, 0
    for found in re.finditer(f"(?m)\n{_HEADING}", "\n" + blank_hidden(text[offset:])):
        start, stop = offset + found.start(), offset + found.end() - 1
        line += text.count("\n", counted_to, start)
        counted_to = start
        section = Section(len(found[1]), heading_text(found[0]), line, start, min(stop + 1, len(text)), len(text))
        if sections:
            sections[-1].own_end = start
        while unclosed and unclosed[-1].level >= section.level:
            unclosed.pop().end = start
        unclosed.append(section)
        sections.append(section)
    return sections


def heading_key(title: str) -> str:
    """A heading without the case, emphasis, emoji and punctuation that people add to it."""
    return "".join(filter(str.isalnum, title.casefold())) or title


def find_sections(text: str, names: Iterable[str]) -> list[Section]:
    """The sections with one of these names. A note's title counts only where no lower heading has the name."""
    keys = {heading_key(name) for name in names}
    named = [section for section in read_sections(text) if heading_key(section.title) in keys]
    return [section for section in named if section.level > 1] or named


def find_section(text: str, names: Iterable[str]) -> Section | None:
    return next(iter(find_sections(text, names)), None)


def read_items(text: str, start: int = 0, end: int | None = None) -> list[Item]:
    """The items between two offsets. Headings, quotes, comments, rules and fenced code are not items."""
    span = text[start:end]
    visible = blank_hidden(span).replace("\xa0", " ")  # Pasted text often has no-break spaces.
    bullet = re.compile(_BULLET)
    items: list[Item] = []
    parts: list[list[str]] = []
    is_open = False
    at = start
    for number, line in enumerate(visible.split("\n"), text.count("\n", 0, start) + 1):
        stop = min(at + len(line) + 1, start + len(span))
        content = line.strip()
        found = bullet.match(line)
        if not content.strip("-*_= ") or content.startswith(">") or (content[0] == "#" and re.match(_HEADING, line)):
            is_open = False
        elif found or not is_open:
            items.append(Item("", (found[2] or "") if found else "", number, at, stop))
            parts.append([line[found.end() :].strip() if found else content])
            is_open = True
        else:
            items[-1].end = stop
            parts[-1].append(content)
        at = stop
    for item, lines in zip(items, parts):
        words = " ".join(lines)
        if "%%" in words or "<!--" in words:
            words = re.sub(_INLINE_COMMENT, lambda found: "" if found[2] else found[0], words)
        item.text = re.sub(BLOCK_ID, "", words.strip()) if " ^" in words else words.strip()
    return [item for item in items if item.text]


def section_items(text: str, names: Iterable[str]) -> list[Item]:
    section = find_section(text, names)
    return read_items(text, section.body, section.end) if section else []


def own_items(text: str, names: Iterable[str]) -> list[Item]:
    """The items right under every heading of these names, without those of subsections."""
    return [item for section in find_sections(text, names) for item in read_items(text, section.body, section.own_end)]


def without_items(text: str, items: Iterable[Item]) -> str:
    return without_spans(text, ((item.start, item.end) for item in items))


def without_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Remove runs of whole lines, given in order, and the blank line that would be left doubled."""
    kept, before, at = [], "", 0
    for start, end in spans:
        kept.append(text[at:start])
        before = kept[-1] or before
        at = end + (text.startswith("\n", end) and (before.endswith("\n\n") or before == "\n"))
    head = "".join(kept)
    return head[:-1] if at == len(text) and head.endswith("\n\n") else head + text[at:]


def append_block(text: str, block: str) -> str:
    """Add a block at the end, after a blank line, first closing a code fence that would swallow it."""
    if not text.strip():
        return f"{text}{block}\n"
    text = close_fence(text if text.endswith("\n") else text + "\n")
    return text + ("" if text.endswith("\n\n") else "\n") + block + "\n"


def close_fence(text: str) -> str:
    """Close a code fence that is still open at the end of these whole lines."""
    if not _is_inside_fence(text):
        return text
    marks = sorted(set(re.findall("`{3,}|~{3,}", text)))
    return text + next((f"{mark}\n" for mark in marks if not _is_inside_fence(f"{text}{mark}\n")), "")


def _is_inside_fence(text: str) -> bool:
    return not blank_fences(text + "\nx").endswith("x")


def insert_block(text: str, at: int, block: str) -> str:
    """Put a block at the start of a line, with a blank line on each side."""
    tail = text[at:]
    return append_block(text[:at], block) + ("\n" if tail and not tail.startswith("\n") else "") + tail


def append_to_section(text: str, names: tuple[str, ...], block: str) -> str:
    """Add lines at the end of a section's own text. A list item joins the list above it.

    A missing section is made at the end, under the first of its names.
    """
    section = find_section(text, names)
    if not section:
        return append_block(text, f"## {names[0]}\n\n{block}")
    own = text[section.body : section.own_end].rstrip()
    at = text.find("\n", section.body + len(own)) + 1 or len(text) if own else section.body
    last = read_items(text, section.body, at)[-1:]
    continues_list = bool(last) and last[0].end == at and re.match(_BULLET, text[last[0].start : at])
    if continues_list and re.match(_BULLET, block):
        return text[:at].removesuffix("\n") + f"\n{block}\n" + text[at:]
    return insert_block(text, at, block)
