"""How text is handed to an agent: within a budget, saying what was cut, and marked as data."""

from __future__ import annotations

import re

# What an agent is given unless it asks for more.
BRIEF_TOKENS, RECALL_TOKENS = 600, 300
_CUT_ROOM = len("\n(9999 more left out)")

OPENING = "<memory-data>"
CLOSING = "</memory-data>"


class Listing:
    """`lines` are in order of worth. `source` is where the rest can be read. `weight` is its claim on the budget."""

    def __init__(self, name: str, title: str, source: str, lines: list[str], weight: int, total: int = 0) -> None:
        self.name = name
        self.heading = f"{title} ({source})" if source else title
        self.source = source
        self.lines = lines
        self.weight = weight
        self.total = max(total, len(lines))
        self.shown = 0

    @property
    def omitted(self) -> int:
        return self.total - self.shown

    @property
    def next_cost(self) -> int:
        """The first line pays for the heading and for saying what is cut. The last one makes that needless."""
        first = len(self.heading) + 1 + _CUT_ROOM if not self.shown else 0
        return len(self.lines[self.shown]) + 1 + first - _CUT_ROOM * (self.omitted == 1)

    def render(self) -> str:
        cut = [f"({self.omitted} more left out)"] if self.omitted else []
        return "\n".join([self.heading, *self.lines[: self.shown], *cut])


def fill(listings: list[Listing], budget: int) -> int:
    """Show more lines, and return what they cost. Next is always the listing that then has had least for its weight."""
    spent = dict.fromkeys(listings, 0)
    left = budget
    while waiting := [each for each in listings if each.shown < len(each.lines) and each.next_cost <= left]:
        listing = min(waiting, key=lambda each: (spent[each] + each.next_cost) / each.weight)
        spent[listing] += listing.next_cost
        left -= listing.next_cost
        listing.shown += 1
    return budget - left


def fence(text: str) -> str:
    """The text may be someone else's, and must not pass for an order. Nothing in it can end the fence early."""
    inside = re.sub(r"(?i)<(?=\s*/?\s*memory-data)", "‹", text) if "<" in text else text
    return "\n".join([OPENING, inside, CLOSING])
