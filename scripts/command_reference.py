#!/usr/bin/env python3
"""Write docs/commands.md from the commands' own help."""

from __future__ import annotations

import argparse
import re
import sys
import textwrap

from repository import ROOT, SKILL

sys.path.insert(0, str(ROOT / SKILL / "scripts"))

from obsidian_memory.cli.command import Command
from obsidian_memory.cli.dispatch import GROUPS, commands
from obsidian_memory.cli.options import JSON

PAGE = "docs/commands.md"
INTRODUCTION = """\
# Commands

<!-- Generated from the parser by scripts/command_reference.py. Change the command's help, then run that. -->

Run `python3 scripts/memory_capture.py COMMAND` from a clone or an installed skill, or `obsidian-memory COMMAND` after
installing the wheel; the examples shorten that to `memory_capture.py`.
With options but no command, it runs `bootstrap`.

Every command takes `--help` and `--json`. Exit code 0 means done or nothing to do, 1 means findings or a refusal, and
2 means that the command could not run."""


def table(heading: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (heading, ("---", "---"), *rows)]
    return "\n".join(f"| {line} |" for line in lines)


def escaped(text: str) -> str:
    """Help is plain text, so outside its code spans nothing may be read as HTML, emphasis or a link."""
    parts = text.split("`")
    parts[::2] = [re.sub(r"[<*\[]", r"\\\g<0>", part) for part in parts[::2]]
    return "`".join(parts)


def paragraph(text: str) -> str:
    is_laid_out = "  " in text
    return f"```text\n{textwrap.dedent(text)}\n```" if is_laid_out else escaped(text)


def section(command: Command) -> str:
    description, _, example = command.help.partition("\nExample:\n")
    rows = [(f"`{each}`", escaped(each.help)) for each in command.options if each is not JSON]
    parts = [f"### {command.name}", *map(paragraph, description.strip().split("\n\n"))]
    parts.append(f"```sh\n{textwrap.dedent(example).strip()}\n```")
    return "\n\n".join([*parts, table(("Argument", "Meaning"), rows)] if rows else parts)


def render() -> str:
    parts = [INTRODUCTION]
    for title in GROUPS:
        summaries = [(f"[`{each.name}`](#{each.name})", escaped(each.summary)) for each in commands(title)]
        parts += [f"## {title}", table(("Command", "Does"), summaries), *map(section, commands(title))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    (ROOT / PAGE).write_bytes(render().encode())
    print(f"Wrote {PAGE}")
