"""Whether a link works, in Obsidian or on GitHub. Nothing here needs the index."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from obsidian_memory.markdown.code_fences import blank, blank_fences
from obsidian_memory.markdown.links import Link, find_links, percent_decoded
from obsidian_memory.markdown.note import Note
from obsidian_memory.markdown.resolver import fold, link_name
from obsidian_memory.markdown.sections import BLOCK_ID, heading_key
from obsidian_memory.markdown.wording import spellings
from obsidian_memory.upkeep.doctor.findings import GHOSTS
from obsidian_memory.vault import layout
from obsidian_memory.vault.git import repository_root
from obsidian_memory.vault.scan import SKIPPED_FOLDERS
from obsidian_memory.vault.vault import Vault

# A MENTION is HTML, a reference or a forge's URL. It keeps a note from being an orphan, and is never reported.
WIKI, MARKDOWN, MENTION = "wiki", "markdown", "mention"

_MENTION = r"""(?:href=["']|\]:[ \t]+<?|/blob/[^/\s]+/)([^\s"'<>#:]+\.(?:md|html))"""
_DESTINATION = re.compile(r"\([^\s()]*[#/.]|\[[^\[\]^]+\]")
_TEMPLATER_COMMAND = r"(?s)<%(?:(?!<%).)*?%>"
# To be filled in, masked, or a list of lists such as `[["a", "b"]]`.
_PLACEHOLDER = re.compile(r"\{[{%]|\$\{|<%|\{[\w -]+\}|^\*\.|\[redacted|\], ?\[|^\"[^\"]*\" ?,")
# A paragraph that opens with a lone tag, such as `<Note>` or `<img src="a.png">`, is an HTML block.
_AFTER_LONE_TAG = r"\n[ \t]*\n {0,3}</?[A-Za-z][\w-]*(?:[ \t][^<>\n]*)?/?>[ \t]*((?:\n[ \t]*\S.*)+)"
# Obsidian sees these files, but we do not scan them, or a fresh clone has not generated them yet.
_UNSCANNED = (
    rf"(?:^|/)(?:{'|'.join(SKIPPED_FOLDERS)})/|(?:^|/)(?:{layout.DURABLE}|{layout.VIEWS})"
    rf"|^(?:GRAPH_REPORT|DurableHub|.* \((?:{'|'.join(spellings('view'))})\))(?:\.md)?$"
)
# A page of the forge or a route of a published site, which no file stands for.
_WEB_ROUTE = (
    r"(?:\.\./)+(?:issues|pulls?|wiki|releases|tags|actions|discussions|compare|commits?|blob|tree|raw|security"
    r"|labels|milestones?|graphs)(?:[/?]|$)|/(?!.*\.md$)"
)

# Wider than a section's heading: Obsidian also links to underlined ones, and to those in quotes and lists.
_HEADING = r"\n(?:[ \t>]|[-*+] |\d{1,9}\. )*#{1,6}[ \t]+(.*)|\n(.+)(?=\n {0,3}(?:=+|-+)[ \t]*(?:\n|\Z))"
_HEADING_MARKUP = rf"!\[[^\]]*\]\([^()]*\)|\]\([^()]*\)|\]\[[^\]]*\]|<[^<>]*>|&#?\w+;|\{{[#:][^}}]*\}}|{BLOCK_ID}"
_HTML_ANCHOR = r"""\b(?:id|name)\s*=\s*["']?([^\s"'<>]+)|\{:? ?#([^\s}]+)|<h\d(?=[^<>]*>(.*?)</h\d)"""
_BLOCK = r"\^[A-Za-z0-9-]+(?=[ \t]*(?:\n|\||\Z))"
# What GitHub adds to any page: its top, its lines and its footnotes.
_GITHUB_ANCHOR = r"(?i)top|readme|L\d+(?:-L\d+)?|fn(?:ref)?[-:].*"


class CheckedLink(NamedTuple):
    """`target` is as written. `file` and `fragment` are its two halves, decoded."""

    source: str
    line: int
    form: str
    target: str
    file: str
    fragment: str = ""
    is_embed: bool = False


def checked_link(source: str, link: Link) -> CheckedLink:
    form = WIKI if link.wiki else MARKDOWN
    return CheckedLink(source, link.line, form, link.target, link.path, link.fragment, link.embed)


def checked_links(source: str, text: str) -> list[CheckedLink]:
    """A template's script and an HTML block hold no links, and a placeholder is not a link until it is filled in."""
    if "<%" in text:
        text = re.sub(_TEMPLATER_COMMAND, lambda command: "{{}}" + "\n" * command[0].count("\n"), text)
    links = find_links(text)
    if links and "<" in text:
        blocks = re.finditer(_AFTER_LONE_TAG, "\n\n" + blank_fences(text))
        outside = blank(text, [(block.start(1) - 2, block.end(1) - 2) for block in blocks])
        links = [link for link in links if outside[link.start] != " "]
    # On GitHub, `[[1]](url)` is a link whose text is "[1]", and so is `[[1]]` where `[1]: url` is defined.
    labels = {label.casefold() for label in re.findall(r"(?m)^ {0,3}\[([^\]\n]+)\]:", text)} if "]:" in text else ()
    checked = []
    for link in links:
        is_text = link.wiki and (link.target.casefold() in labels or _DESTINATION.match(text, link.end))
        checked.append(checked_link(source, link)._replace(form=MENTION) if is_text else checked_link(source, link))
    mentions = re.findall(_MENTION, text) if any(sign in text for sign in ("href=", "]:", "/blob/")) else []
    return checked + [CheckedLink(source, 1, MENTION, target, percent_decoded(target)) for target in mentions]


def headings(note: Note) -> list[str]:
    found = re.findall(_HEADING, "\n" + blank_fences(note.body))
    return [(marked or underlined).strip().rstrip("#").strip() for marked, underlined in found]


class LinkChecker:
    """`resolve` is a Resolver's. `read` gives a note, or None for one that is out of reach."""

    def __init__(
        self, vault: Vault, resolve: Callable[[str, str], str | None], read: Callable[[str], Note | None]
    ) -> None:
        self._vault = vault
        self._resolve = resolve
        self._read = read
        self._top = repository_root(vault.root) or vault.root
        self._anchors = cache(self._read_anchors)
        self._excuse = cache(self._read_excuse)
        self._exists = cache(self._is_on_disk)
        ghosts = read(GHOSTS)
        self._ghosts = {link_name(link.path) for link in find_links(ghosts.text if ghosts else "")}

    def follow(self, link: CheckedLink) -> tuple[str | None, str]:
        """The file of the vault that a link leads to, and the rule that it breaks, or ""."""
        path, rule = self.look_up(link)
        return path, "" if rule and not path and self.is_excused(link) else rule

    def look_up(self, link: CheckedLink) -> tuple[str | None, str]:
        """As `follow`, but with no excuses, so the answer depends only on the files that have the link's name."""
        first, rule = None, "broken-link"
        for path in self.locate(link):
            if not (rule := self._fragment_fault(link, path)):
                return path, ""
            first = first or path
        return first, "" if link.form == MENTION or _PLACEHOLDER.search(link.target) else rule

    def locate(self, link: CheckedLink) -> list[str]:
        """The files that a link may lead to, whatever its fragment."""
        spellings = [link.file]
        if link.file and link.form != WIKI:
            # GitHub looks beside the note. A query is no part of the name, and a built site has `a.html` for `a.md`.
            bare = link.file.partition("?")[0]
            spellings = [bare if bare.startswith("/") else f"./{bare}", link.file, re.sub(r"\.html$", ".md", bare)]
        return [path for spelling in spellings if (path := self._resolve(spelling, link.source))]

    def is_excused(self, link: CheckedLink) -> bool:
        """Whether a link may lead to none of the vault's files."""
        is_expected, first_part, file = self._excuse(link.file, link.form)
        if is_expected or link.form == WIKI:
            return is_expected
        # GitHub also follows a link to a folder, to a dot file, and to the repository's files outside the vault.
        # Thousands of broken links mostly start with a few missing folders.
        folder = link.source.rpartition("/")[0]
        return self._exists(folder, first_part) and self._exists(folder, file)

    def heading_meant(self, link: CheckedLink, path: str) -> str:
        """How a link must spell the one heading that it misspells, as a wikilink with a GitHub slug does; or ""."""
        note, wanted = self._read(path), heading_key(percent_decoded(link.fragment))
        # Obsidian's spelling in a Markdown link would not work on GitHub.
        if not note or note.private or link.fragment.startswith("^") or link.form != WIKI:
            return ""
        meant = {title for title in headings(note) if heading_key(title) == wanted}
        return " ".join(re.sub(r"[#|^\[\]\\:]|%%", " ", meant.pop()).split()) if len(meant) == 1 else ""

    def _read_excuse(self, file: str, form: str) -> tuple[bool, str, str]:
        """Whether it is no fault if a file is missing; and the first part and the whole of its path."""
        is_index = self._vault.is_marked and re.fullmatch(r"(?:memory/)?index(?:\.md)?", file)
        is_elsewhere = is_index or re.search(_UNSCANNED, file) or (form != WIKI and re.match(_WEB_ROUTE, file))
        bare = file.partition("?")[0]
        return bool(is_elsewhere) or link_name(file) in self._ghosts, bare.partition("/")[0], bare

    def _is_on_disk(self, folder: str, file: str) -> bool:
        return os.path.exists(self._top + file if file.startswith("/") else f"{self._vault.root}/{folder}/{file}")

    def _fragment_fault(self, link: CheckedLink, path: str) -> str:
        fragment = link.fragment
        anchors = self._anchors(path) if fragment and not fragment.startswith("[^") else None
        if anchors is None:
            return ""
        if fragment.startswith("^"):
            return "" if fragment.lower() in anchors else "broken-block"
        if all(_obsidian_key(part) in anchors for part in fragment.split("#") if part):
            return ""
        # GitHub numbers the slugs of equal headings.
        slugs = fragment, re.sub(r"^user-content-|-\d{1,2}$", "", fragment)
        is_slug = re.fullmatch(_GITHUB_ANCHOR, fragment) or any(_slug_key(slug) in anchors for slug in slugs)
        return "" if is_slug and link.form == MARKDOWN else "broken-heading"

    def _read_anchors(self, path: str) -> set[str] | None:
        """None where the text does not tell, as in a drawing, whose parts are its plugin's."""
        note = self._read(path) if path.lower().endswith(".md") and not layout.is_generated(path) else None
        if not note or note.field("excalidraw-plugin"):
            return None
        titles = {spelling for title in headings(note) for spelling in (title, re.sub(_HEADING_MARKUP, "", title))}
        named = (re.sub(_HEADING_MARKUP, "", "".join(found)) for found in re.findall(_HTML_ANCHOR, note.text))
        blocks = (block.lower() for block in re.findall(_BLOCK, note.text))
        return {*map(_obsidian_key, titles), *map(_slug_key, (*titles, *named)), *blocks}


def _obsidian_key(heading: str) -> str:
    return re.sub(r"[^\w-]+", "", fold(heading))


def _slug_key(heading: str) -> str:
    """Forges and site builders differ in the dashes of a slug, so those do not count."""
    return "#" + re.sub(r"[\W_]+", "", fold(heading))
