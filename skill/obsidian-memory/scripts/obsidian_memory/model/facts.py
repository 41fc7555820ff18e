"""Fact lines: `- [PREFERENCE] Prefer short summaries (importance: 0.9)`, and the near misses that people type."""

from __future__ import annotations

import re

from obsidian_memory.markdown.code_fences import fence_spans, split_at
from obsidian_memory.markdown.fields import field_block
from obsidian_memory.markdown.properties import Properties
from obsidian_memory.markdown.sections import read_items
from obsidian_memory.markdown.wording import KIND

KINDS = ("fact", "preference", "decision", "lesson", "entity", "constraint", "rule", "convention", "observation")
RAW_KINDS = ("observation", "obs", "raw")
DEFAULT_IMPORTANCE = 0.7
_NUMBER = r"(\d*[.,]?\d+)"
_BRACKETED = rf"\**\[ ?({KIND}) ?(?:\| ?{_NUMBER} ?)?\](?![(\[])\**:? ?(.*)"
_IMPORTANCE = rf"(?i)(?<!\\)[(（] ?importance ?[:：=] ?{_NUMBER} ?(?:[,，] ?[a-z_ ]+)?[)）]"
_RULE_HEADING = (
    r"(?i)\b(?:rules?|constraints?|conventions?|guidelines?|polic(?:y|ies)|instructions?|must|never|always|don.?ts?)\b"
    r"|\b(?:do not|avoid|forbidden|regeln|règles|reglas|regras|правила)\b|规则|约束|约定|规范|禁止|不要|ルール"
)
# Under such a heading, a line means something else without it.
_DENIAL = (
    r"(?i)\b(?:no|not|never|don.?ts?|avoid|dislikes?|forbidden|banned|prohibited|nicht|nie|verboten|jamais|interdit"
    r"|nunca|prohibido|не|нельзя|запрещено)\b|不|禁|勿|避免"
)
_PAST = (
    r"(?i)\b(?:no longer|old|former|previous|past|deprecated|obsolete|outdated|retired|archived?)\b|不再|废弃|过时|旧"
)
_ORDER = (
    r"(?i)^[\W_]*(?:never|always|do not|don.t|avoid)\b|\bmust\b"
    r"|^[\W_]*(?:please|ask|answer|confirm|ensure|explain|follow|keep|make sure|reply|respond|tell) "
    r"|^[\W_]*use (?!of |cases? )"
    # These verbs are nouns too, as in "Test suite" and "Build server".
    r"|^[\W_]*(?:add|build|call|check|commit|format|give|include|indent|name|put|run|show|test|update|wait|write)"
    r" (?-i:the|an?|all|each|every|me|my|only|in|with|before|after|when)\b"
    r"|^\W*(?:不要|不得|禁止|必须|务必|永远|始终|切勿|请(?![求假])|优先(?!级)|使?用(?![户途法量例于者来]))"
)
_UNDERLINED = r"(?m)(?<![^\n]\n)^([^\W\d].*)\n(=|-)\2+[ \t]*$"
_CALLOUT = r"(?m)^> ?\[![\w-]+\][+-]? *(.*)((?:\n>.*)*)"
_SHAPE = "write it as `- [KIND] text (importance: 0.8)`"


class Fact:
    """`kind` is in lower case. `trailer` is what follows the importance, such as a link to the project."""

    __slots__ = ("importance", "kind", "last_line", "line", "text", "trailer")

    def __init__(self, kind: str, text: str, importance: float, line: int, last_line: int, trailer: str) -> None:
        self.kind = kind
        self.text = text
        self.importance = importance
        self.line = line
        self.last_line = last_line
        self.trailer = trailer


def write_fact(kind: str, text: str, importance: float) -> str:
    return f"- [{kind.upper()}] {text} (importance: {round(float(importance), 2)})"


def plain_profile(text: str) -> str:
    """MEMORY.md with its underlined headings and its callouts as plain headings and items. Lines keep their numbers."""
    if not any(mark in text for mark in ("\n--", "\n==", "[!")):
        return text
    start = Properties(text).end
    pieces = split_at(text[start:], fence_spans(text[start:]))
    pieces[::2] = [re.sub(_CALLOUT, _as_item, re.sub(_UNDERLINED, _as_heading, prose)) for prose in pieces[::2]]
    return text[:start] + "".join(pieces)


def _as_heading(underlined: re.Match[str]) -> str:
    return f"{'#' if underlined[2] == '=' else '##'} {underlined[1]}\n"


def _as_item(callout: re.Match[str]) -> str:
    """Its title becomes the label of what it holds."""
    title, body = callout[1].rstrip(":： "), callout[2]
    return (f"- {title}{':' * bool(body)}" if title else "") + re.sub("\n> ?", "\n  " if title else "\n", body)


def profile_fact(headings: list[str], words: str) -> tuple[str, str]:
    """The kind and the words of a line in MEMORY.md that states no kind, under these headings, the nearest last."""
    above = "\n".join(headings)
    if past := [heading for heading in headings if re.search(_PAST, heading)]:
        return "profile", f"{past[-1].rstrip(':：')}: {words}"
    denials = [heading for heading in headings if re.search(_DENIAL, heading)]
    whole = f"{denials[-1].rstrip(':：')}: {words}" if denials and not re.search(_DENIAL, words) else words
    if re.search(r"(?i)prefer|偏好", above) or re.match(r"(?i)(?:\w+ ){0,2}prefers?\b", words):
        return "preference", whole
    return "rule" if re.search(_RULE_HEADING, above) or re.search(_ORDER, words) else "profile", whole


def read_facts(text: str) -> tuple[list[Fact], list[tuple[int, str]]]:
    """A note's facts, and the line and fault of each near miss."""
    facts: list[Fact] = []
    misses: list[tuple[int, str]] = []
    # Most brackets are links and checkboxes, and a project's page can have a thousand.
    if not re.search(r"\[(?<!\[\[)\s*\w[\w-]", text) and "importance" not in text.lower():
        return facts, misses
    # Bare `[kind|0.8] text` lines need no bullet, so each must start an item of its own.
    text = re.sub(rf"(?m)^(?=\[{KIND} ?[|\]])", "- ", text)
    # A field's value is someone's words, on a line of the body as much as in a property.
    fields = field_block(text)
    for item in read_items(text, fields.end() if fields else Properties(text).end):
        found = re.match(_BRACKETED, item.text)
        if not found:
            if re.search(_IMPORTANCE + "$", item.text) and not item.box:
                misses.append((item.line, f"a fact line has no [KIND]; {_SHAPE}"))
            continue
        kind, number, words, trailer = found[1].lower(), found[2], found[3], ""
        if not number and (marks := list(re.finditer(_IMPORTANCE, words))):
            number, words, trailer = marks[-1][1], words[: marks[-1].start()], words[marks[-1].end() :]
        if not number:
            if kind in KINDS or re.search(r"(?i)(?<!\\)[(（] ?importan", words):
                misses.append((item.line, f"a fact line has no readable importance; {_SHAPE}"))
        elif not words.strip() or (importance := float(number.replace(",", "."))) > 1:
            misses.append((item.line, f"a fact line needs text and an importance from 0 to 1; {_SHAPE}"))
        else:
            last_line = item.line + text.count("\n", item.start, item.end - 1)
            facts.append(Fact(kind, words.strip(), importance, item.line, last_line, trailer.strip()))
    return facts, misses
