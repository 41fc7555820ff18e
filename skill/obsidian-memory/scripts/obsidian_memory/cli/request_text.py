"""Reads a request that is written as JSON, or as `key: value` and `- item` lines.

The lines look like YAML, which models write unprompted, but the schema decides what is structure: where text is
expected, `Fixed: the #12 bug` and `[[Note]]` are text as typed.
"""

from __future__ import annotations

import json
import re
from collections import namedtuple
from contextlib import suppress

from obsidian_memory.errors import Failure, Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from obsidian_memory.operations.request import Schema

_KEY = re.compile(r"([A-Za-z_]+)(?::(?=\s|$)|：)\s*")
_BULLET = re.compile(r"[-*](?:[ \t]+|$)")
_NUMBER = re.compile(r"\d{1,4}[.)][ \t]+")
_FENCED = r"(?s)\s*(```+|~~~+)[^\n]*\n(.*\n)\1\s*"
_BLOCK = re.compile(r"[|>][+-]?")
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'""", re.DOTALL)
_INLINE_ITEM = re.compile(rf"\s*((?:{_QUOTED.pattern})\s*|[^\s,\[\]{{}}][^,\[\]{{}}]*)(?:,|\Z)", re.DOTALL)


Line = namedtuple("Line", ["number", "text"])


def parse_request(text: str, schema: Schema) -> dict[str, object]:
    """The result is not checked yet."""
    if text.lstrip()[:1] in "`~" and (fenced := re.fullmatch(_FENCED, text)):
        text = "\n" + fenced[2]  # Lines keep their numbers.
    if not text.strip():
        raise Failure("the request is empty.", 'Send "key: value" lines, as in --help.')
    if text.lstrip()[0] in "{[":
        return _json_object(text)
    lines = _trimmed([Line(number, line.rstrip()) for number, line in enumerate(text.split("\n"), 1)])
    lines = _trimmed(lines[lines[0].text == "---" : -(lines[-1].text == "---") or None])
    return _read_mapping(_dedented(lines), schema)


def _json_object(text: str) -> dict[str, object]:
    try:
        # strict=False takes a line break typed inside a string, as in a pasted traceback.
        value = json.loads(text, strict=False, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise Failure(f"the request is not valid JSON: {error}.", 'Mend it, or send "key: value" lines.') from None
    if not isinstance(value, dict):
        raise Refused("the request must be one JSON object.")
    return value


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    result: dict[str, object] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f'the key "{key}" is given twice')
        result[key] = value
    return result


def _fault(line: Line, cause: str, next_step: str) -> Failure:
    return Failure(f"line {line.number} of the request {cause}.", next_step)


def _trimmed(lines: list[Line]) -> list[Line]:
    filled = [at for at, line in enumerate(lines) if line.text]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _dedented(lines: list[Line]) -> list[Line]:
    margin = min((len(text) - len(text.lstrip(" \t")) for _, text in lines if text), default=0)
    return [Line(number, text[margin:]) for number, text in lines]


def _entries(lines: list[Line], start: re.Pattern[str]) -> list[tuple[re.Match[str], Line, list[Line]]]:
    """For each line that `start` matches: the match, the rest of that line, and the lines under it."""
    entries: list[tuple[re.Match[str], Line, list[Line]]] = []
    for line in lines:
        if found := start.match(line.text):
            entries.append((found, Line(line.number, line.text[found.end() :]), []))
        elif entries and (line.text[:1] in " \t" or _BULLET.match(line.text)):
            entries[-1][2].append(line)
        else:
            raise _fault(line, 'is neither "key: value" nor "- item"', "Indent a text's further lines; see --help.")
    return entries


def _read_mapping(lines: list[Line], schema: Schema) -> dict[str, object]:
    shapes = schema.get("properties", {})
    result: dict[str, Any] = {}
    for found, head, body in _entries(lines, _KEY):
        key = found[1].lower()
        shape = shapes.get(key, {})
        if head.text and not _BLOCK.fullmatch(head.text) and not head.text.startswith(('"', "'")):
            _refuse_swallowed_key(body, shapes)
        value = _read_value(_trimmed([head, *_dedented(body)]), shape)
        if key not in result:
            result[key] = value
        elif shape.get("type") == "array":
            result[key] = result[key] if isinstance(result[key], list) else [result[key]]
            result[key] += value if isinstance(value, list) else [value]
        else:
            raise _fault(head, f'gives "{key}" a second time', 'Start each item of a list with "- ".')
    return result


def _refuse_swallowed_key(body: list[Line], shapes: Schema) -> None:
    """A key that is indented too far would silently become part of the text above it."""
    for line in body:
        if (found := _KEY.match(line.text.lstrip())) and found[1] in shapes:
            cure = 'Line it up with the key above; or, if it is text, start that text with "|".'
            raise _fault(line, f'has "{found[1]}:" inside a text', cure)


def _read_value(lines: list[Line], schema: Schema) -> object:
    kind = schema.get("type")
    if kind == "array" or (kind is None and lines and _BULLET.match(lines[0].text)):
        return _read_list(lines, schema.get("items", {"type": "string"}))
    if not lines:
        return ""
    if kind == "object":
        keys = [found[1].lower() for line in lines if (found := _KEY.match(line.text))]
        if _KEY.match(lines[0].text) and (keys[0] in schema["properties"] or len(keys) > 1):
            return _read_mapping(lines, schema)
        if re.match(r"\[?\s*\{\s*\"?\w+\"?:", lines[0].text):
            raise _fault(lines[0], "has keys in braces", "Put each key on a line of its own, or send it all as JSON.")
    return _read_text(lines) if kind else _read_untyped(lines)


def _read_list(lines: list[Line], item: Schema) -> object:
    if not lines:
        return []
    marker = _NUMBER if lines[0].text.startswith(("1. ", "1) ")) else _BULLET
    if marker.match(lines[0].text):
        return [_read_item(head, body, found.end(), item) for found, head, body in _entries(lines, marker)]
    inline = _inline_list(lines)
    return _read_value(lines, item) if inline is None else inline


def _read_item(head: Line, body: list[Line], column: int, schema: Schema) -> object:
    if head.text and schema.get("type") == "object":
        # The first key stands after the dash, and the others under it.
        margin = re.compile(rf"^(?:\t| {{0,{column}}})")
        return _read_value(_trimmed([head, *(Line(number, margin.sub("", text)) for number, text in body)]), schema)
    return _read_value(_trimmed([head, *_dedented(body)]), schema)


def _inline_list(lines: list[Line]) -> list[object] | None:
    """The items of `[a, "b, c"]`, or None for a text such as `[[Note]]` or `[draft] plan`."""
    text = " ".join(line.text.strip() for line in lines)
    if text[0] + text[-1] != "[]":
        return None
    inner, at = text[1:-1].strip(), 0
    items: list[object] = []
    while found := _INLINE_ITEM.match(inner, at):
        items.append(_unquoted(found[1].rstrip()))
        at = found.end()
    return items if at == len(inner) else None


def _read_text(lines: list[Line]) -> str | None:
    if not _BLOCK.fullmatch(lines[0].text):
        text = "\n".join(line.text for line in lines)
        return None if text == "null" else _unquoted(text)
    text = "\n".join(line.text for line in _dedented(_trimmed(lines[1:])))
    return re.sub(r"(?<=\S)\n(?=\S)", " ", text) if lines[0].text[0] == ">" else text


def _unquoted(text: str) -> str:
    if not _QUOTED.fullmatch(text):
        return text
    if text[0] == "'":
        return text[1:-1].replace("''", "'")
    try:
        return str(json.loads(text, strict=False))
    except ValueError:
        return text[1:-1]  # Its backslashes are not escapes, as in "C:\Users".


def _read_untyped(lines: list[Line]) -> object:
    """Where any value fits, a number is one only if it is written the usual way: 1.10 is a version."""
    if len(lines) == 1 and re.fullmatch(r"true|false|-?[\d.]{1,15}", lines[0].text):
        with suppress(ValueError):
            if json.dumps(value := json.loads(lines[0].text)) == lines[0].text:
                return value
    inline = _inline_list(lines)
    return _read_text(lines) if inline is None else inline
