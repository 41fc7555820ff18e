"""Shapes of requests. A shape checks a value before anything is written, and describes itself as JSON Schema.

The schema states the usual form. The check also takes what plainly means the same: one value for a list, a string for
an object with one required key, a number in quotes.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from obsidian_memory.errors import Refused
from obsidian_memory.markdown.dates import parse_date
from obsidian_memory.markdown.escaping import pasted_log, pasted_transcript
from obsidian_memory.markdown.text import shorten
from obsidian_memory.markdown.wording import KIND
from obsidian_memory.model.facts import KINDS
from obsidian_memory.secrets.scan import mask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # Takes a value and its place in the request, such as `decisions[0].title`; returns the value to use.
    Check = Callable[[object, str], Any]
    Schema = Mapping[str, Any]

# The kind decides which vault a fact goes to, and whether it is a rule.
_KIND_SPELLINGS = {
    **{f"{kind}s": kind for kind in KINDS},
    **dict.fromkeys(["pref", "prefs", "prefer", "user-preference", "user_preference", "偏好"], "preference"),
    **{"规则": "rule", "约束": "constraint", "约定": "convention"},
}

MAX_TITLE = 300
MAX_LINE = 2_000
MAX_TEXT = 20_000
MAX_ITEMS = 2_000
# Terminal colours, other control characters, and half of an emoji.
_UNPRINTABLE = r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff\ufffe\uffff]"


def refuse(place: str, expected: str, value: object) -> Refused:
    shown = shorten(mask(json.dumps(value, ensure_ascii=False)), 60)
    return Refused(f'"{place}" must be {expected}, not {shown}.')


def without_controls(value: str) -> str:
    return value if value.isprintable() else re.sub(_UNPRINTABLE, "", value)


def _refuse_pasted(words: str, place: str, may_be_log: bool = False) -> None:
    if "\n" in words and (pasted_transcript(words) or (not may_be_log and pasted_log(words))):
        raise Refused(f'"{place}" holds a pasted transcript or log.', "Keep only what it showed.")


class Shape:
    """A check with its JSON Schema."""

    def __init__(self, check: Check, **schema: Any) -> None:
        self._check = check
        self.schema = schema

    def __call__(self, value: object, place: str = "") -> Any:
        return self._check(value, place)


def described(**schema: Any) -> Callable[[Check], Shape]:
    return lambda check: Shape(check, **schema)


def text(limit: int, *, may_be_log: bool = False) -> Shape:
    def check(value: object, place: str) -> str:
        if isinstance(value, (int, float)) and not isinstance(value, bool):
            value = str(value)
        if not isinstance(value, str):
            raise refuse(place, "a string", value)
        if len(value) > limit:
            raise Refused(
                f'"{place}" has {len(value):,} characters; the limit is {limit:,}.',
                "Keep the conclusion and name the source.",
            )
        words = "\n".join(without_controls(value).splitlines()).strip()
        _refuse_pasted(words, place, may_be_log)
        return words

    return Shape(check, type="string")


def _unpacked(value: object) -> object:
    """Some clients send a list or an object as a string of JSON."""
    if isinstance(value, str) and re.match(r'\s*(?:\[\s*["{\]]|{\s*")', value):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def list_of(item: Shape, *, commas: bool = False) -> Shape:
    """With `commas`, the string "a, b" is two items."""

    def check(value: object, place: str) -> list[Any]:
        value = _unpacked(value)
        if commas and isinstance(value, str):
            value = value.split(", ")
        values = value if isinstance(value, list) else [value]
        if len(values) > MAX_ITEMS:
            raise Refused(f'"{place}" has {len(values):,} items; the limit is {MAX_ITEMS:,}.')
        given = [(index, one) for index, one in enumerate(values) if one not in (None, "")]
        items = [checked for index, one in given if (checked := item(one, f"{place}[{index}]"))]
        _refuse_pasted("\n".join(one for one in items if isinstance(one, str)), place)
        return items

    return Shape(check, type="array", items=item.schema)


def record(shape: Mapping[str, Check], *required: str) -> Shape:
    """An object with these keys. The result leaves out those that are null or empty."""

    def check(value: object, place: str) -> dict[str, Any]:
        value = _unpacked(value)
        if isinstance(value, str) and len(required) == 1:
            value = {required[0]: value}
        if not isinstance(value, dict):
            raise refuse(place or "the request", f"an object with the keys {', '.join(shape)}", value)
        prefix = f"{place}." if place else ""
        for key in value:
            if key not in shape:
                raise Refused(f'unknown key "{prefix}{shorten(mask(str(key)), 60)}".', f"Known: {', '.join(shape)}.")
        checked = {key: shape[key](given, prefix + key) for key, given in value.items() if given not in (None, "")}
        checked = {key: given for key, given in checked.items() if given not in ("", [])}
        for key in required:
            if key not in checked:
                raise Refused(f'"{prefix}{key}" is missing or empty.')
        return checked

    # A plain function may serve as a check too. Its schema allows anything.
    properties = {key: getattr(one, "schema", {}) for key, one in shape.items()}
    return Shape(check, type="object", properties=properties, **({"required": list(required)} if required else {}))


def choice(*options: str) -> Shape:
    def check(value: object, place: str) -> str:
        if isinstance(value, str) and value.strip().lower() in options:
            return value.strip().lower()
        raise refuse(place, f"one of {', '.join(options)}", value)

    return Shape(check, type="string", enum=list(options))


def _number(value: object) -> float | None:
    if isinstance(value, (int, float, str)) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            return float(value)
    return None


@described(type="number")
def fraction(value: object, place: str) -> float:
    if (number := _number(value)) is not None and 0 <= number <= 1:
        return round(number, 2)
    raise refuse(place, "a number from 0 to 1", value)


@described(type="integer")
def count(value: object, place: str) -> int:
    if (number := _number(value)) and 0 < number < 10**9 and number.is_integer():
        return int(number)
    raise refuse(place, "a whole number above 0", value)


_LEVEL = choice("low", "medium", "high")


@described(**_LEVEL.schema)
def confidence(value: object, place: str) -> object:
    return _LEVEL(value, place) if _number(value) is None else fraction(value, place)


@described(type="boolean")
def boolean(value: object, place: str) -> bool:
    if (word := str(value).strip().lower()) in ("true", "yes", "false", "no"):
        return word in ("true", "yes")
    raise refuse(place, "true or false", value)


@described(type="string")
def date(value: object, place: str) -> str:
    if isinstance(value, str) and (not value or parse_date(value[:100])):
        return parse_date(value[:100])
    raise refuse(place, "a date such as 2031-04-09", value)


@described(type="string")
def fact_kind(value: object, place: str) -> str:
    if isinstance(value, str) and re.fullmatch(KIND, value.strip()):
        return _KIND_SPELLINGS.get(kind := value.strip().lower(), kind)
    raise refuse(place, "one word, such as preference, decision or fact", value)


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A checked request with each of its strings changed."""
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
