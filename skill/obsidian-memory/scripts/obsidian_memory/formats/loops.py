"""A project's open loops: checkboxes, a blank line apart so that git sees edits to neighbours as separate."""

from __future__ import annotations

from obsidian_memory.formats.names import title_key
from obsidian_memory.formats.sections import Item, read_items, section_items, without_items
from obsidian_memory.formats.wording import spellings

_CLOSED = ("x", "X", "-")


def read_loops(text: str) -> list[Item]:
    """Every checkbox on the page, wherever its owner has moved it."""
    return [item for item in read_items(text) if item.box]


def _sort_loops(loops: list[Item]) -> tuple[list[Item], list[Item]]:
    """The open loops, and the spare copies. A merge can leave a loop both ticked and not: ticked wins."""
    keyed = [(title_key(loop.text), loop) for loop in loops]
    kept: dict[str, Item] = {}
    for key, loop in keyed:
        if key not in kept or (loop.box in _CLOSED and kept[key].box not in _CLOSED):
            kept[key] = loop
    return [loop for loop in kept.values() if loop.box not in _CLOSED], [
        loop for key, loop in keyed if kept[key] is not loop
    ]


def still_open(loops: list[Item]) -> list[Item]:
    return _sort_loops(loops)[0]


def open_loops(text: str) -> list[Item]:
    return still_open(read_loops(text))


def tick(text: str, loop: Item) -> str:
    at = text.index(f"[{loop.box}]", loop.start) + 1
    return f"{text[:at]}x{text[at + 1 :]}"


def drop_spare_loops(text: str) -> str:
    loops = [item for item in section_items(text, spellings("loops")) if item.box]
    return without_items(text, _sort_loops(loops)[1])
