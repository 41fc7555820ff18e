"""Puts someone's words into Markdown so that they stay words: no new heading, hidden comment or dangling link,
nothing that a plugin runs, and no image that is fetched. `note.as_typed` gives them back.

Also tells a pasted chat or log, which does not belong in a note, from text that someone wrote.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from obsidian_memory.markdown.code_fences import CODE_SPAN, blank_fences, defuse
from obsidian_memory.markdown.links import Link, find_links
from obsidian_memory.markdown.sections import close_fence
from obsidian_memory.markdown.text import one_line
from obsidian_memory.markdown.wording import KIND

# Outside code: a stray backtick, HTML, a comment, display math, and a backslash or block id at the end.
_ACTIVE = r"\\.|`|<(?!https?://)(?=[A-Za-z/!?%])|(?<=%)%|(?<=\$)\$|\\$|(?<!\S)\^(?=[A-Za-z0-9-]+$)"
# An image is fetched as soon as its note is opened, unless it is an embed or plainly a file of the vault.
_IMAGE = r"(?<=!)\[(?!\[[^][]*\]\](?![(\[])|[^][]*\]\((?![ <]*/)[^:&\\()]*\))"
# Words must not pass for a fact line, or for a near miss of one.
_IMPORTANCE = r"[(（](?= ?(?i:importan))"
_FACT_START = rf"^(\s*(?:(?:[-*+•]|\d+[.)])\s+)?\**)\[(?= ?{KIND} ?(?:\||\](?![(\[])))"
# Up to the mark that would start a block.
_BLOCK_START = r"^(?:\d+(?=[.)] )|(?=#{1,6}(?: |$)|>|[-*+](?: |$)|[-*_= ]+$|~~~|\[(?!\[)(?![^\]]*\]\()))"

_SPEAKER = (
    r"(?i)\n[ \t>*#\[-]*(?:[\d:T/. -]{5,25}\]? ?)?"
    r"(?:(user|human|you|me|用户)|assistant|ai|claude|chatgpt|codex|gemini|copilot|助手)"
    r"(?: said)?[*\]]*(?:[:：]|(?=\n))"
)
_JSON_SPEAKER = r'"(?:role|type)": ?"(?:(user)|assistant)"'
_LOG_LINE = (
    r"\n[ \t>]*(?:\[?(?:\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d:\d\d|(?:[A-Z][a-z]{2} +\d\d? )?\d\d:\d\d:\d\d"
    r"|(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR)\b)|[\d.]{7,15} \S+ \S+ \[|npm (?:ERR!|WARN|error|warn) "
    r'|\{"(?:@?timestamp|time|ts|level)": ?)'
)
_TURNS_EACH = 3
LOG_LINES = 20


def _escape_inline(line: str) -> str:
    def escape(found: re.Match[str]) -> str:
        return found[0] if found[1] or len(found[0]) > 1 else "\\" + found[0]

    if any(sign in line for sign in "`<%$\\^!") or "mportan" in line.lower():
        line = re.sub(f"{CODE_SPAN}|{_ACTIVE}|{_IMPORTANCE}|{_IMAGE}", escape, line)
    return re.sub(_FACT_START, r"\1\\[", line) if "[" in line else line


def _escape_links(text: str, keep: Callable[[Link], bool]) -> str:
    # The first line break keeps a leading `---` from being read as properties. One link can hide another.
    text = "\n" + text
    while dangling := [link for link in find_links(text) if not keep(link)]:
        for link in reversed(dangling):
            escaped = re.sub(r"\\.|(\[)", lambda found: "\\[" if found[1] else found[0], text[link.start : link.end])
            text = text[: link.start] + escaped + text[link.end :]
    return text[1:]


def inline(text: str, keep: Callable[[Link], bool] = lambda link: False) -> str:
    """One line, fit to follow a bullet. Code spans, emphasis, URLs and the links that `keep` accepts still work."""
    line = _escape_inline(defuse(one_line(text)))
    return _escape_links(line if line[:1].isalpha() else re.sub(_BLOCK_START, r"\g<0>\\", line), keep)


def heading(text: str) -> str:
    """One line, fit to follow `#`."""
    line = _escape_links(f"# {_escape_inline(defuse(one_line(text)))}", lambda link: False)
    return re.sub(r"(?<= )#+$", r"\\\g<0>", line)[2:]


def paragraphs(text: str, keep: Callable[[Link], bool]) -> str:
    """Several lines, fit to stand inside a section. Lists and code stay; headings sink below the section's."""
    text = defuse(close_fence(text.strip() + "\n").rstrip("\n"))
    lines = []
    for line, visible in zip(text.split("\n"), blank_fences(text).split("\n")):
        if visible.strip():
            line = re.sub(r"^ {0,3}#{1,2}(?= |$)", "###", _escape_inline(line.rstrip()))
            line = re.sub(r"^ {0,3}(?=(?:-+|=+)$)", r"\\", line)
        lines.append(line)
    return _escape_links("\n".join(lines), keep)


def code_block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return defuse(f"{fence}text\n{text}\n{fence}")


def label(text: str) -> str:
    """Words that are safe inside a wikilink, as its heading or its display text. Obsidian ignores what is dropped."""
    return text if text.isalnum() else one_line(re.sub(r"[#|^:\[\]\\`<>$\"]|%{2,}", " ", text))


def mermaid_label(text: str) -> str:
    return '"' + re.sub(r"[^\w ,.'()/-]|_", lambda found: f"#{ord(found[0])};", one_line(text)) + '"'


def pasted_transcript(text: str) -> int:
    """The line, from 1, where a chat starts in which each side has several turns; else 0."""
    padded = f"\n{text}\n"
    if padded.count("\n") + text.count('"') < 2 * _TURNS_EACH:  # A turn starts with one or the other.
        return 0
    for pattern in (_SPEAKER, _JSON_SPEAKER):
        turns = list(re.finditer(pattern, padded))
        asked = sum(bool(turn[1]) for turn in turns)
        if min(asked, len(turns) - asked) >= _TURNS_EACH:
            return padded.count("\n", 0, turns[0].start() + 1)
    return 0


def pasted_log(text: str) -> int:
    """The line, from 1, of the first of `LOG_LINES` or more lines that start with a time or a log level; else 0."""
    padded = "\n" + text
    lines = list(re.finditer(_LOG_LINE, padded)) if padded.count("\n") >= LOG_LINES else []
    return padded.count("\n", 0, lines[0].start() + 1) if len(lines) >= LOG_LINES else 0
