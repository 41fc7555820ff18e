"""Wikilinks, embeds and Markdown links, found where Obsidian finds them: not in code, math, HTML or its comments."""

from __future__ import annotations

import re
from collections.abc import Iterator

from obsidian_memory.markdown.code_fences import blank, blank_fences
from obsidian_memory.markdown.note import unescape

# Inline code, math, a comment or a link's text that is longer than this is read as plain text.
_REACH = 2000

# Patterns are kept as text, so that `re` compiles one only when a note needs it.
_WIKILINK = r"\[\[(?!\[)(?P<inner>(?:[^\[\]\n]|\[(?!\[)|\](?!\]))+)\]\]"
_DESTINATION = (
    r"\]\([ \t]*(?:<(?P<angled>[^<>\n]*)>|(?P<bare>(?:[^\s()\\]|\\.|\([^\s()]*\))+))"
    r"""(?:[ \t]+(?:"[^"\n]*"|'[^'\n]*'|\([^()\n]*\)))?[ \t]*\)"""
)
# An autolink, or an HTML tag with attributes.
_ANGLED = r"""<[A-Za-z][\w+.-]*(?::[^\s<>]*|(?: +[\w:-]+(?:=(?:"[^"<\n]*"|'[^'<\n]*'|[\w%.]+))?)+ */?)>"""
_MATH = r"\$(?!\s)[^$`\n]*(?<![\s\\])\$(?!\d)"
# Every branch starts with a literal, which lets `re` skip plain text at full speed.
_TOKEN = rf"{_WIKILINK}|\[|{_DESTINATION}|\]|\\.|``*|<!--|{_ANGLED}|\$\$|{_MATH}"
_BLOCK_BREAK = r"\n[ \t>]*(?:\n|[-*+] |\d{1,9}[.)] |#{1,6} |\|)"
_EXTERNAL = r"[A-Za-z][A-Za-z0-9+.-]*:|//"
_PROPERTIES = r"(?s)---[ \t]*\n(?:.*?\n)??---[ \t]*(?:\n|\Z)"
_QUOTED_VALUE = (
    r"""(?m)^[ \t]*#.*|(?::|^[ \t]*-|[\[,]|^)[ \t]*"""
    r"""("!?\[(?:[^"\\\n]|\\.)*"|'!?\[(?:[^'\n]|'')*')(?=[ \t]*(?:[,\]}#]|$))"""
)

# The blocks in which Obsidian reads no Markdown: display math, HTML and indented code.
_OPENER = (
    r"(?i)\n[ \t>]*(?:(?:[-*+] |\d{1,9}[.)] )?(?P<math>\$\$)|(?P<comment><!--)"
    r"|<(?P<verbatim>pre|script|style|textarea)(?=[\s>])"
    r"|</?(?:blockquote|center|details|div|dl|figure|h[1-6]|iframe|ol|p|section|summary|table|t[dhr]|ul|li)(?=[\s/>]))"
)
_ITEM = r" *(?:(?:[-*+]|\d{1,9}[.)])(?: +|$)|\[\^[^\]]+\]: *)"
_QUOTE_MARKS = r"(?: {0,3}> ?)*"
_INDENTED = r"\n(?:>(?: ?>)* ?)?(?:    |\t)"
_CODE_INDENT = 4


class Link:
    """One link to a file in the vault.

    `target` is as written, with its `#fragment`, and begins at the offset `target_start`. `path` and `fragment` are
    its two halves, decoded. `start` and `end` span the whole link. `quote` is the YAML quote mark around a link that
    is a property's value, and is empty in the body.
    """

    def __init__(self, text: str, start: int, end: int, target: str, target_start: int, wiki: bool):
        self.embed = text[start - 1 : start] == "!"
        self.start = start - self.embed
        self.end = end
        self.target = target
        self.target_start = target_start
        self.wiki = wiki
        self.line = 0
        self.quote = ""
        path, _, fragment = target.partition("#")
        self.path = (path if wiki else _decoded(path)).strip()
        self.fragment = (fragment if wiki else _decoded(fragment)).strip()


def find_links(text: str) -> list[Link]:
    """Every link in a whole note, properties included, in order. Lines count from 1. URLs are left out."""
    if "[[" not in text and "](" not in text:
        return []
    properties = re.match(_PROPERTIES, text)
    body = properties.end() if properties else 0
    links = list(_property_links(text[:body]))
    if max(text.rfind("[["), text.rfind("](")) >= body:
        links += _inline_links(text[:body] + _blank_raw_blocks(text[body:]), body)
    links.sort(key=lambda link: link.start)
    line, counted = 1, 0
    for link in links:
        link.line = line = line + text.count("\n", counted, link.start)
        counted = link.start
    return links


def _property_links(block: str) -> Iterator[Link]:
    """Only a quoted value that is wholly a link counts."""
    if "[[" not in block and "](" not in block:
        return
    for value in re.finditer(_QUOTED_VALUE, block):
        if not value[1]:
            continue
        start, end = value.start(1) + 1, value.end(1) - 1
        for link in _inline_links(block, start, end):
            if (link.start, link.end) == (start, end):
                link.quote = block[end]
                link.path, link.fragment = _unquoted(link.path, link.quote), _unquoted(link.fragment, link.quote)
                yield link


def _inline_links(text: str, position: int, end: int | None = None) -> Iterator[Link]:
    search = re.compile(_TOKEN).search
    end = len(text) if end is None else end
    last = max(text.rfind("[[", position, end), text.rfind("](", position, end))
    opened: list[int] = []
    while position <= last and (token := search(text, position, end)):
        start, position = token.span()
        mark = token[0]
        if token["inner"]:
            if link := _wikilink(text, token):
                yield link
        elif mark == "[":
            opened.append(start)
        elif mark[0] == "]":
            if opened and (link := _markdown_link(text, opened.pop(), token)):
                yield link
        elif mark[0] == "`" or mark in ("$$", "<!--"):
            position = _past_span(text, mark, position)


def _wikilink(text: str, token: re.Match[str]) -> Link | None:
    written, pipe, _ = token["inner"].partition("|")
    target = (written.removesuffix("\\") if pipe else written).strip()
    if not target:
        return None
    target_start = token.start("inner") + len(written) - len(written.lstrip())
    return Link(text, token.start(), token.end(), target, target_start, wiki=True)


def _markdown_link(text: str, start: int, token: re.Match[str]) -> Link | None:
    form = "bare" if token["bare"] else "angled"
    target = token[form]
    if not target or re.match(_EXTERNAL, target) or token.start() - start > _REACH:
        return None
    display = text[start + 1 : token.start()]
    if "\n" in display and re.search(_BLOCK_BREAK, display):
        return None
    return Link(text, start, token.end(), target, token.start(form), wiki=False)


def _past_span(text: str, opener: str, position: int) -> int:
    """Where inline code, math or a comment ends. One that does not close within its paragraph is plain text."""
    closer = "-->" if opener == "<!--" else opener
    limit = position + _REACH
    found = text.find(closer, position, limit)
    while found >= 0 and closer[0] == "`" and (text[found - 1] == "`" or text.startswith("`", found + len(closer))):
        found = text.find(closer, found + len(closer), limit)
    if found < 0:
        return position
    if opener != "<!--" and text.find("\n", position, found) >= 0 and re.search(_BLOCK_BREAK, text[position:found]):
        return position
    return found + len(closer)


def _decoded(written: str) -> str:
    if "&" in written:
        import html  # Slow to import, and seldom needed.

        # Markdown knows only the references that end in a semicolon: `R&copy.md` stays.
        written = re.sub(r"(?<!\\)&\w+;", lambda reference: html.unescape(reference[0]), written)
    return percent_decoded(unescape(written))


def percent_decoded(written: str) -> str:
    if "%" not in written:
        return written
    from urllib.parse import unquote  # Slow to import, and seldom needed.

    return unquote(written)


def _unquoted(written: str, quote: str) -> str:
    return written.replace("''", "'") if quote == "'" else re.sub(r'\\(["\\])', r"\1", written)


def _blank_raw_blocks(body: str) -> str:
    """A note's body with code, math and HTML blocks turned to spaces. Offsets and lines stay."""
    # Indentation is judged on the text as written: a blanked fence would pass for empty lines.
    unfenced = blank_fences(body)
    if re.search(_INDENTED, "\n" + body):
        unfenced = blank(unfenced, _indented_code(body, unfenced))
    if "<" in unfenced or "$$" in unfenced:
        return blank(unfenced, _html_and_math(unfenced))
    return unfenced


def _indented_code(body: str, unfenced: str) -> list[tuple[int, int]]:
    item, quote_marks = re.compile(_ITEM), re.compile(_QUOTE_MARKS)
    spans = []
    end = -1
    list_column = 0
    in_paragraph = False
    for raw, visible in zip(body.split("\n"), unfenced.split("\n")):
        start, end = end + 1, end + 1 + len(raw)
        line = quote_marks.sub("", raw.expandtabs(_CODE_INDENT), count=1)
        if not visible.strip(" \t>"):
            in_paragraph = False
            if line[:1].strip():
                list_column = 0
            continue
        indent = len(line) - len(line.lstrip(" "))
        if marker := item.match(line):
            list_column = marker.end()
        elif not in_paragraph and indent >= list_column + _CODE_INDENT:
            spans.append((start, end))
            continue
        elif not indent and (not in_paragraph or line[0] == "#"):
            list_column = 0
        in_paragraph = not re.match(r"#{1,6} |---+ *$|===+ *$", line)
    return spans


def _html_and_math(body: str) -> list[tuple[int, int]]:
    padded = "\n" + body
    openers = re.compile(_OPENER)
    spans, end = [], 0
    while opener := openers.search(padded, end):
        if opener["math"] and _ends_in_open_math(padded[end : opener.start()]):
            start, end = padded.rindex("$$", end, opener.start()) - 1, opener.end()
        elif closed := re.compile(_closer(opener)).search(padded, opener.end()):
            start, end = opener.start(), closed.end()
        else:
            end = opener.end()
            continue
        spans.append((start, end - 1))
    return spans


def _ends_in_open_math(text: str) -> bool:
    """Math may open in the middle of a line, and then the `$$` that starts a later line closes it."""
    paragraph = text.rpartition("\n\n")[2]
    return re.sub(r"`[^`]*`|\\.", " ", paragraph).count("$$") % 2 == 1


def _closer(opener: re.Match[str]) -> str:
    """HTML that is never closed runs to the end. Math that is never closed is plain text."""
    if opener["math"]:
        return r"\$\$"
    if opener["comment"]:
        return r"-->|\Z"
    if opener["verbatim"]:
        return rf"(?i)</{opener['verbatim'].lower()}>|\Z"
    return r"(?=\n[ \t>]*\n)|\Z"
