"""Enough of the shell's grammar to tell which programs a script runs, as against which it only mentions."""

from __future__ import annotations

import re

TOKEN = r"""(?s)\d?>&\d|>>?|[;|&()\n]|(?:'[^']*'?|"(?:[^"\\]|\\.)*"?|\\.|[^\s;|&()>'"\\])+"""
HEREDOC = r"""(?<!<)<<-?\s*['"\\]?([A-Za-z_]\w*)"""
SEPARATORS = frozenset(";|&()\n")
# What may stand before the program: variables, keywords, and interpreters with their options.
PREFIX = r"\w+=.*|-.*|\d+|.*python[\d.]*(?:\.exe)?|py|uvx?|pipx|run|env|time|timeout|do|then|else|done|fi|[{}]"
MAX_SCRIPT = 20_000
PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)"
OUR_PROGRAMS = ("memory_capture.py", "obsidian-memory", "secret_scan.py", "refresh_graphify.py")
VIEWERS = ("cat", "head", "tail", "nl", "less", "more", "bat", "tac", "type", "get-content", "gc")
# These take a pattern or a script before their files.
FILTERS = ("sed", "awk", "grep", "egrep", "rg", "jq")
_LOOKERS = (
    *VIEWERS,
    *FILTERS,
    *("cd", "pwd", "ls", "find", "wc", "sort", "uniq", "cut", "diff", "select-object", "echo", "printf", "date"),
)
_GIT_LOOKERS = ("log", "show", "diff", "grep", "blame", "status")
_SHELLS = ("sh", "bash", "zsh", "pwsh", "powershell")


def simple_commands(script: str) -> list[list[str]]:
    """The words of each command, its program's plain name first. Quotes are dropped, and `>` is a word."""
    commands: list[list[str]] = [[]]
    for token in re.findall(TOKEN, _without_heredocs(script).replace("\\\n", " ")[:MAX_SCRIPT]):
        word = token.replace('"', "").replace("'", "")
        if token in SEPARATORS:
            commands.append([])
        elif commands[-1] or not re.fullmatch(PREFIX, word, re.DOTALL):
            commands[-1].append(word)
    found: list[list[str]] = []
    for first, *words in filter(None, commands):
        program = first.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
        is_shell = program in _SHELLS and len(words) > 1 and re.fullmatch(r"(?i)-(\w?c|command)", words[-2])
        found += simple_commands(words[-1]) if is_shell else [[program, *words]]
    return found


def only_looks(program: str, words: list[str]) -> bool:
    """Whether it prints what is stored. It may still be made to write: see `redirected` and `edits_in_place`."""
    return program in _LOOKERS or (program == "git" and any(word in _GIT_LOOKERS for word in words[:3]))


def redirected(words: list[str]) -> list[str]:
    return [path for mark, path in zip(words, words[1:]) if mark in (">", ">>")]


def edits_in_place(program: str, words: list[str]) -> bool:
    return program == "sed" and any(word.startswith(("-i", "--in-")) for word in words)


def _without_heredocs(script: str) -> str:
    kept, ending = [], None
    for line in script.splitlines():
        if ending is None:
            kept.append(line)
            opening = re.search(HEREDOC, line)
            ending = opening[1] if opening else None
        elif line.strip() == ending:
            ending = None
    return "\n".join(kept)
