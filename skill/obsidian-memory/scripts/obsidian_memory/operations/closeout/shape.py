"""What a closeout, a fact and a checkpoint may hold."""

from __future__ import annotations

import re
from collections.abc import Mapping

from obsidian_memory.errors import Refused
from obsidian_memory.markdown.note import NOTE_TYPES
from obsidian_memory.operations import request as check

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Request = dict[str, "Any"]

_TITLE = check.text(check.MAX_TITLE)
_LINE = check.text(check.MAX_LINE)
_TEXT = check.text(check.MAX_TEXT)
_ERROR = check.text(check.MAX_TEXT, may_be_log=True)  # Only its ends are kept.
_LINES = check.list_of(_LINE)
_WORDS = check.list_of(_TITLE, commas=True)

_PLACEHOLDERS = ("none", "n/a", "nothing", "null", "~", "-", "—", "无", "暂无")

_ANY_ITEM = {"confidence": check.confidence, "keywords": _WORDS}
_ANY_NOTE = {
    "files": _WORDS,
    "source": _LINE,
    "supersedes": _LINES,
    "revisit_after": check.date,
    "tags": _WORDS,
    "distinct": check.boolean,
    **_ANY_ITEM,
}
FACT_KEYS = {"kind": check.fact_kind, "text": _LINE, "importance": check.fraction, "supersedes": _LINES, **_ANY_ITEM}
_FACT = check.record(FACT_KEYS, "text")


def _fact(value: object, place: str) -> Any:
    """As a string, a fact may name its kind first: "rule: Never deploy on Friday"."""
    named = isinstance(value, str) and re.fullmatch(r"(?is)(preference|constraint|rule|convention|fact): +(.+)", value)
    return _FACT({"kind": named[1], "text": named[2]} if named else value, place)


def _notes(**keys: check.Shape) -> check.Shape:
    return check.list_of(check.record({**keys, **_ANY_NOTE}, "title"))


FACT = check.Shape(_fact, **_FACT.schema)
CLOSEOUT = check.record(
    {
        "task": _TITLE,
        "project": _TITLE,
        "changed": _LINES,
        "decisions": _notes(title=_TITLE, why=_TEXT, rejected=_LINES),
        "bugs": _notes(title=_TITLE, error=_ERROR, cause=_TEXT, fix=_TEXT),
        "notes": _notes(type=check.choice(*NOTE_TYPES), title=_TITLE, text=_TEXT),
        "facts": check.list_of(FACT),
        "open": _LINES,
        "done": _LINES,
        "forget": _LINES,
        "state": _LINE,
        "from": _LINE,
    }
)
CHECKPOINT = check.record(
    {
        "task": _TITLE,
        "project": _TITLE,
        **dict.fromkeys(("done", "blockers", "next", "recovery", "buffer", "pitfalls", "to_distill"), _LINES),
        "candidates": check.list_of(check.record({"kind": check.fact_kind, "text": _LINE}, "text")),
    }
)


def read_closeout(data: Mapping[str, object]) -> Request:
    request = _without_placeholders(CLOSEOUT(data))
    for key in request.keys() & {"open", "done"}:
        request[key] = [line[4:] if line.startswith(("[ ] ", "[x] ", "[X] ")) else line for line in request[key]]
    if not request.keys() - {"project", "from"}:
        raise Refused("there is nothing to record.", 'Give at least "task"; see `closeout --help`.')
    return request


def _without_placeholders(values: Request) -> Request:
    """An agent that fills in every key writes "bugs: none". That is no bug, and "state: n/a" is no new state."""
    kept = {}
    for key, value in values.items():
        if isinstance(value, list):
            items = [_without_placeholders(item) if isinstance(item, dict) else item for item in value]
            value = [] if len(items) == 1 and _says_nothing(items[0]) else items
        if key in ("title", "text", "project") or not (
            value == [] or (isinstance(value, str) and _says_nothing(value))
        ):
            kept[key] = value
    return kept


def _says_nothing(value: str | Request) -> bool:
    if isinstance(value, str):
        return value.lower().strip("().。 ") in _PLACEHOLDERS
    return len(value) == 1 and all(map(_says_nothing, value.values()))


def read_checkpoint(data: Mapping[str, object]) -> Request:
    request: Request = CHECKPOINT(data)
    # An empty list is a statement here: there are no blockers any more.
    request.update({key: [] for key in ("blockers", "next", "recovery") if data.get(key) in ([], "")})
    if not request.keys() - {"project"}:
        raise Refused("there is nothing to save.", 'Give "task" and "next"; see `checkpoint --help`.')
    return request
