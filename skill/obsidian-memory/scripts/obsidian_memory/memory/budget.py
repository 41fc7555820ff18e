"""Shares a budget of characters among lists, cutting each at an item's end and saying what was cut."""

from __future__ import annotations


class Part:
    """`lines` are in order of worth. `source` is where the rest can be read. `weight` is its claim on the budget."""

    def __init__(self, name: str, title: str, source: str, lines: list[str], weight: int) -> None:
        self.name = name
        self.title = title
        self.source = source
        self.lines = lines
        self.weight = weight
        self.shown = 0

    @property
    def omitted(self) -> int:
        return len(self.lines) - self.shown

    def render(self) -> str:
        cut = [f"({self.omitted} more left out)"] if self.omitted else []
        return "\n".join(
            [f"{self.title} ({self.source})" if self.source else self.title, *self.lines[: self.shown], *cut]
        )


def fit(parts: list[Part], budget: int) -> None:
    """Set how many lines each part shows. The one that has had least for its weight always goes next."""
    left = budget - sum(len(part.render()) + 1 for part in parts)
    spent = dict.fromkeys(parts, 0)
    while spent:
        part = min(spent, key=lambda part: spent[part] / part.weight)
        cost = len(part.lines[part.shown]) + 1 if part.omitted else left + 1
        if cost > left:
            del spent[part]
        else:
            part.shown += 1
            spent[part] += cost
            left -= cost
