"""Options, and how a command line is read with them.

The keywords and the rules are argparse's. Loading and setting up argparse itself would take a tenth of a recall.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from types import SimpleNamespace


class Arguments(SimpleNamespace):
    """Each option's value, under its `dest`."""


class Option:
    """One whose name has no dash takes the words that no other option takes.

    `nargs` is "" for one value, "0" for none, "?" for one or none, "+" for one or more, or "*" for any number.
    With the action "append", the values of each use add up.
    """

    def __init__(
        self,
        *names: str,
        help: str,
        metavar: str = "",
        dest: str = "",
        nargs: str = "",
        action: str = "store",
        type: Callable[[str], object] = str,
        choices: Collection[str] = (),
        default: object = None,
        required: bool = False,
    ) -> None:
        self.flags = [name for name in names if name.startswith("-")]
        self.dest = dest or names[-1].lstrip("-").replace("-", "_")
        self.metavar = metavar or "|".join(choices) or self.dest.upper()
        self.label = "/".join(self.flags) or self.metavar
        self.help, self.nargs, self.action = help, nargs, action
        self.type, self.choices, self.default = type, choices, default
        self.required = required or (not self.flags and nargs in ("", "+"))

    def __str__(self) -> str:
        """As it is typed."""
        form = {"": "{}", "0": "", "?": "[{}]", "*": "[{}...]", "+": "{}..."}[self.nargs]
        return f"{', '.join(self.flags)} {form.format(self.metavar)}".strip()

    def has_room(self, words: list[str]) -> bool:
        return self.nargs in ("*", "+") or (self.nargs != "0" and not words)

    def value(self, words: list[str], before: object) -> object:
        if self.nargs == "0":
            if words:
                raise ValueError("it takes no value")
            return True
        if not words and self.nargs in ("", "+"):
            raise ValueError("expected a value")
        values = [self.type(word) for word in words]
        for value in values:
            if self.choices and value not in self.choices:
                raise ValueError(f"invalid choice: {value!r} (choose from {', '.join(self.choices)})")
        if self.action == "append":
            return [*before, *values] if isinstance(before, list) else values
        return values if self.nargs in ("*", "+") else next(iter(values), "")


def parse(options: Sequence[Option], words: list[str]) -> Arguments:
    """Raises ValueError, with the cause, for words that do not fit."""
    uses, plain = _sort_words(options, words)
    for each in options:
        taken: list[str] = []
        while not each.flags and plain and each.has_room(taken):
            taken.append(plain.pop(0))
        uses += [(each, taken)] if taken else []
    values: dict[str, object] = {each.dest: [] if each.nargs == "*" else each.default for each in options}
    for each, taken in uses:
        try:
            values[each.dest] = each.value(taken, values[each.dest])
        except ValueError as error:
            raise ValueError(f"argument {each.label}: {error}") from None
    if missing := [each.label for each in options if each.required and each not in dict(uses)]:
        raise ValueError(f"the following arguments are required: {', '.join(missing)}")
    if plain:
        raise ValueError(f"unrecognized arguments: {' '.join(plain)}")
    return Arguments(**values)


def _sort_words(options: Sequence[Option], words: list[str]) -> tuple[list[tuple[Option, list[str]]], list[str]]:
    """Each use of an option with the words that it takes, and the other words."""
    by_flag = {name: each for each in options for name in each.flags}
    uses: list[tuple[Option, list[str]]] = []
    plain: list[str] = []
    is_open = False
    for at, word in enumerate(words):
        if word == "--":
            return uses, plain + words[at + 1 :]
        name, *attached = word.split("=", 1)
        if name not in by_flag and word[:2] in by_flag:  # As in -mTEXT.
            name, attached = word[:2], [word[2:]]
        # The start of a long name is enough.
        fits = [name] if name in by_flag else [each for each in by_flag if name[2:] and each.startswith(name)]
        if len(fits) > 1:
            raise ValueError(f"ambiguous option: {name} could match {', '.join(fits)}")
        if fits:
            uses.append((by_flag[fits[0]], attached))
            is_open = not attached
        elif word.startswith("-") and word != "-" and " " not in word and not word[1:].replace(".", "").isdecimal():
            raise ValueError(f"unrecognized arguments: {word}")
        elif is_open and uses[-1][0].has_room(uses[-1][1]):
            uses[-1][1].append(word)
        else:
            plain.append(word)
    return uses, plain
