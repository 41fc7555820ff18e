"""Blanks the text that we, not its owner, put into a vault, so that it is never an answer. Lines keep their numbers."""

from __future__ import annotations

import re

from obsidian_memory.formats.sections import find_section, read_sections
from obsidian_memory.formats.wording import LANGUAGES, spellings
from obsidian_memory.vault import layout
from obsidian_memory.vault.templates import template


def without_recent_work(text: str) -> str:
    """A project page's list of recent work only repeats the titles of tasks."""
    section = find_section(text, spellings("recent"))
    if not section:
        return text
    own = re.sub(r"(?m)^[-*+] \d{4}-\d\d-\d\d \[\[.*\]\]$", "", text[section.body : section.end])
    heading = text[section.start : section.body]
    return text[: section.start] + (heading if own.strip() else _blank(heading)) + own + text[section.end :]


def without_template(path: str, text: str) -> str:
    """A scratch file or VAULT.md without its template's prose, or the headings that have nothing under them."""
    name = "VAULT.md" if path == layout.MARKER else path
    prose = {line for language in LANGUAGES for line in template(name, language, "").split("\n") if line[:1] != "#"}
    text = "\n".join("" if re.sub(r"\d{4}-\d\d-\d\d", "", line) in prose else line for line in text.split("\n"))
    pieces, kept = [], 0
    for section in read_sections(text):
        if all(line.startswith("#") for line in text[section.body : section.end].split("\n") if line.strip()):
            pieces += [text[kept : section.start], _blank(text[section.start : section.body])]
            kept = section.body
    return "".join([*pieces, text[kept:]])


def _blank(text: str) -> str:
    return "\n" * text.count("\n")
