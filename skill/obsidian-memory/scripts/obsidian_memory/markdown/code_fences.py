"""Code in Markdown: where it is fenced, so that nothing in it is taken for a heading, a link or a fact, and how to
keep Obsidian's Dataview and Templater plugins from running it.
"""

from __future__ import annotations

import re

# What follows a run of backticks may hold no backtick: that line would be inline code.
_FENCE = r"(?m)\n((?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*)(`{3,}(?=[^`\n]*$)|~{3,})(.*)"
_IN_LIST = r"[ \t>]*(?:[-*+]|\d{1,9}[.)])[ \t]|(?:[ \t>]*> ?)?(?:  |\t)"
_CODE_INDENT = 4
_LIST_INDENT = 2

_DOT = "·"
CODE_SPAN = r"(?<![`\\])(`{1,8})(?!`).{1,1000}?(?<!`)\1(?!`)"
# Templater's `<%`, in every spelling that is rendered so.
_LESS = r"<|&lt;|&#0*60;|&#x0*3c;"
_PERCENT = r"\\?%|&percnt;|&#0*37;|&#x0*25;"
# Dataview runs a block in its own language, and any code, inline or not, that starts with `=` or `$=`.
_LANGUAGE = r"data(?:view|core)"
_QUERY = r"\$?="


def blank_fences(text: str) -> str:
    """The text with every fenced block, its fence lines included, turned to spaces. Offsets and lines stay."""
    return blank(text, fence_spans(text))


def blank(text: str, spans: list[tuple[int, int]]) -> str:
    """The text with these ordered spans turned to spaces, newlines kept."""
    if not spans:
        return text
    pieces = split_at(text, spans)
    pieces[1::2] = ["\n".join([" " * len(line) for line in piece.split("\n")]) for piece in pieces[1::2]]
    return "".join(pieces)


def split_at(text: str, spans: list[tuple[int, int]]) -> list[str]:
    """The text in pieces. Every second one is one of these ordered spans."""
    cuts = [0, *(at for span in spans for at in span), len(text)]
    return [text[start:end] for start, end in zip(cuts, cuts[1:])]


def fence_spans(text: str) -> list[tuple[int, int]]:
    """Start and end of each fenced block, in whole lines. An unclosed one ends with its quote, list item or text."""
    if "```" not in text and "~~~" not in text:
        return []
    # A pattern that starts with a literal newline is searched several times faster than one that starts with ^.
    padded = "\n" + text
    spans, end = [], 0
    while opener := re.compile(_FENCE).search(padded, end):
        end = _block_end(padded, opener)
        spans.append((opener.start(), end - 1))
    return spans


def _block_end(text: str, opener: re.Match[str]) -> int:
    prefix, fence = opener[1], opener[2]
    quotes = prefix.count(">")
    lead = _unquoted(prefix[prefix.rfind(">") :], 1) if quotes else prefix
    column = len((lead or "").expandtabs(_CODE_INDENT))
    nested = column >= _LIST_INDENT and (
        column >= _CODE_INDENT or bool(prefix.strip(" \t>")) or _follows_list_item(text, opener.start())
    )
    end = opener.end()
    item_end = None
    while end < len(text):
        line_end = text.find("\n", end + 1)
        if line_end < 0:
            line_end = len(text)
        line = _unquoted(text[end + 1 : line_end], quotes)
        if line is None:
            break
        if nested or fence in line:
            content = line.strip()
            indent = len(line[: len(line) - len(line.lstrip())].expandtabs(_CODE_INDENT))
            deepest = (column if nested else 0) + _CODE_INDENT - 1
            is_closer = content.startswith(fence) and not content.strip(fence[0]) and indent <= deepest
            if is_closer and (item_end is None or indent == column):
                return line_end
            # Code pasted into a list item often lacks the item's indent. The next fence tells whether this is so.
            if nested and content and indent < _LIST_INDENT:
                item_end = item_end or end
            if item_end and fence[:3] in content:
                break
        end = line_end
    return item_end or end


def _unquoted(line: str, quotes: int) -> str | None:
    """The line without its quote marks, or None if it has too few of them."""
    if not quotes:
        return line
    *marks, rest = line.split(">", quotes)
    if len(marks) < quotes or "".join(marks).strip():
        return None
    return rest.removeprefix(" ")


def _follows_list_item(text: str, position: int) -> bool:
    while position and text[position - 1].isspace():
        position -= 1
    return bool(re.compile(_IN_LIST).match(text, text.rfind("\n", 0, position) + 1, position))


def defuse(markdown: str) -> str:
    """The text with a dot wherever a plugin would start to run it. Doing so twice changes nothing more.

    A backslash would not do. It is no escape in code, and Templater reads both the file and the text that is rendered.
    """
    text = markdown
    if "%" in text or "&" in text:
        text = re.sub(rf"(?i)({_LESS})(?={_PERCENT})", rf"\1{_DOT}", text)
    if "```" in text or "~~~" in text:
        text = re.sub(rf"(?i)((?:```|~~~)[ \t]*)(?={_LANGUAGE})", rf"\1{_DOT}", text)
    if "=" not in text:
        return text
    text = re.sub(rf"\\.|{CODE_SPAN}", lambda span: re.sub(rf"^(`+\s*)(?={_QUERY})", rf"\1{_DOT}", span[0]), text)
    text = re.sub(rf"((?:^|\n[ \t>]*\n)>* ?(?:    |\t)[ \t]*)(?={_QUERY})", rf"\1{_DOT}", text)
    pieces = split_at(text, fence_spans(text))
    pieces[1::2] = [re.sub(rf"^(.*\n[\s>]*)(?={_QUERY})", rf"\1{_DOT}", block) for block in pieces[1::2]]
    return "".join(pieces)


def restore(markdown: str) -> str:
    """The text without the dots of `defuse`. It may be an excerpt, so a dot is known by its neighbours alone."""
    if markdown.count(_DOT) == markdown.count(f"{_DOT} "):  # Before a space, it only separates a fact from its time.
        return markdown
    text = re.sub(rf"(?i)({_LESS}){_DOT}(?={_PERCENT})", r"\1", markdown)
    return re.sub(rf"(?i)(?<![^\s`~>]){_DOT}(?={_QUERY}|{_LANGUAGE})", "", text)
