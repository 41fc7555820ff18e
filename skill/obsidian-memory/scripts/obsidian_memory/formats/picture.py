"""A project's page: where it stands, its open loops and its recent work.

The three sections exist from the start, so that git merges each with its namesake in another clone.
"""

from __future__ import annotations

import re

from obsidian_memory.formats.sections import (
    Item,
    Section,
    append_to_section,
    find_sections,
    own_items,
    replace_items,
    section_items,
    space_sections,
)
from obsidian_memory.formats.wording import PICTURE_SECTIONS, spellings, word

_RECENT_TASKS = 10
RECENT_LINE = r"(\d{4}-\d\d-\d\d) \[\[(?:memory/)?\1[#|][^\]]*\]\]"
# A quote is no item, so no reader takes it for content and no merge can join it to a neighbour.
PLACEHOLDER = rf"(?m)^> (?:{'|'.join(map(re.escape, spellings('none_yet')))})\n"


def blank_picture(language: str) -> str:
    now, loops, recent = (f"## {word(key, language)}\n\n> {word('none_yet', language)}" for key in PICTURE_SECTIONS)
    # Git keeps sections apart by four equal lines. It may count one blank line as a new loop's, hence a third there.
    return f"{now}\n\n\n{loops}\n\n\n\n{recent}"


def read_state(text: str) -> str:
    items = own_items(text, spellings("now")) or section_items(text, spellings("now"))
    return " ".join(item.text for item in items if not item.box)


def set_state(text: str, state: str, language: str) -> str:
    """Only the words under the heading go. Checkboxes, callouts, code and subsections are the owner's."""
    text = _without_stale_placeholder(text, "now")
    old = [item for item in own_items(text, spellings("now")) if not item.box]
    if not old:
        return _add(text, "now", state, language)
    # Right under a list item, the words would become part of it.
    return replace_items(text, old, state if text.endswith("\n\n", 0, old[0].start) else f"\n{state}")


def add_loops(text: str, lines: list[str], language: str) -> str:
    """A blank line apart, so that git sees ticks of neighbours as separate edits."""
    return _add(text, "loops", "\n\n".join(f"- [ ] {line}" for line in lines), language)


def add_recent(text: str, line: str, language: str) -> str:
    """List a task, newest first. Older lines of ours drop off the end; their days keep them."""
    ours = _recent_items(text)
    return _list_recent(text, ours, [line]) if ours else _add(text, "recent", f"- {line}", language)


def mend_picture(text: str) -> str:
    """Join the sections that a merge has doubled, and put the recent work back in order."""
    for key in PICTURE_SECTIONS:
        if len(sections := _plain_sections(text, key)) > 1:
            text = _fold(text, sections)
        text = _without_stale_placeholder(text, key)
    ours = _recent_items(text)
    lines = [item.text for item in ours]
    return text if lines == _newest(lines) else _list_recent(text, ours, [])


def _add(text: str, key: str, block: str, language: str) -> str:
    if found := _find_placeholder(text, key):
        return f"{text[: found.start()]}{block}\n{text[found.end() :]}"
    later = [name for other in PICTURE_SECTIONS[PICTURE_SECTIONS.index(key) + 1 :] for name in spellings(other)]
    is_new = not find_sections(text, spellings(key))
    text = append_to_section(text, spellings(key, language), block, spaced=key == "loops", before=later)
    return space_sections(text, spellings("loops") + spellings("recent")) if is_new else text


def _find_placeholder(text: str, key: str) -> re.Match[str] | None:
    sections = find_sections(text, spellings(key))
    return re.compile(PLACEHOLDER).search(text, sections[0].body, sections[0].own_end) if sections else None


def _without_stale_placeholder(text: str, key: str) -> str:
    found = _find_placeholder(text, key)
    return text[: found.start()] + text[found.end() :] if found and own_items(text, spellings(key)) else text


def _recent_items(text: str) -> list[Item]:
    """A line that someone has changed, or has written under, is no longer ours to move."""
    items = own_items(text, spellings("recent"))
    return [item for item in items if re.fullmatch(RECENT_LINE, item.text) and not _has_child(text, item)]


def _has_child(text: str, item: Item) -> bool:
    return text.startswith((" ", "\t"), item.end)


def _newest(lines: list[str]) -> list[str]:
    return sorted(dict.fromkeys(lines), key=lambda line: line[:10], reverse=True)


def _list_recent(text: str, ours: list[Item], new: list[str]) -> str:
    lines = _newest(new + [item.text for item in ours])[:_RECENT_TASKS]
    return replace_items(text, ours, "\n".join(f"- {line}" for line in lines))


def _plain_sections(text: str, key: str) -> list[Section]:
    """Those of our own shape: second-level, with no subsection."""
    sections = find_sections(text, spellings(key))
    return [section for section in sections if section.level == 2 and section.own_end == section.end]


def _fold(text: str, sections: list[Section]) -> str:
    """Move the later sections' lines to the end of the first."""
    first, *later = sections
    bodies = [text[: first.end].rstrip("\n"), *(text[section.body : section.end].strip("\n") for section in later)]
    starts = [section.start for section in later] + [len(text)]
    between = (text[section.end : start].rstrip("\n") for section, start in zip(sections, starts))
    return "\n\n\n".join(["\n".join(filter(None, bodies)), *filter(None, between)]) + "\n"
