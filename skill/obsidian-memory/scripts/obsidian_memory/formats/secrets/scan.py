"""Find and mask secrets in text."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

MASK = "[redacted]"
RULES = {
    "private-key": r"-----BEGIN [A-Z ]*PRIVATE KEY-----\s*([^-\[]*[^-\[\s])",
    "provider-token": r"\b((?:sk-|gh[pos]_|github_pat_|glpat-|xox[bp]-|AKIA|AIza|hf_|npm_)(?=[\w-]*\d)[\w-]{16,})",
    "url-password": r"://[^\s/:@]*:([^\s/@\[$<]+)@",
    "password": r"(?i)(?:password|secret|token|api_?key)[\"']?(?: ?[:=]| is) ?[\"']?((?=\w*\d)[a-z][^\s\"']{7,})",
}


class Secret:
    """Where a secret's value stands: `text[start:end]`, beginning on `line` (from 1)."""

    __slots__ = ("end", "line", "rule", "start")

    def __init__(self, start: int, end: int, line: int, rule: str) -> None:
        self.start, self.end, self.line, self.rule = start, end, line, rule


def find_secrets(text: str, known: Iterable[str] = ()) -> list[Secret]:
    """The secrets in `text`, in order and without overlap. `known` values count wherever they stand."""
    rules = [*RULES.items(), *(("known-value", f"({re.escape(value)})") for value in known)]
    found: list[Secret] = []
    for (start, end), rule in sorted((m.span(1), rule) for rule, pattern in rules for m in re.finditer(pattern, text)):
        if not found or start >= found[-1].end:
            found.append(Secret(start, end, text.count("\n", 0, start) + 1, rule))
    return found


def mask(text: str, known: Iterable[str] = ()) -> str:
    """`text` with each secret's value replaced, line for line."""
    for secret in reversed(find_secrets(text, known)):
        lines = text.count("\n", secret.start, secret.end) + 1
        text = text[: secret.start] + "\n".join([MASK] * lines) + text[secret.end :]
    return text
