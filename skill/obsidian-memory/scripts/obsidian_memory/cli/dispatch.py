"""Finds a command, runs it, prints its result, and turns every failure into one message and an exit code."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator, Mapping

from obsidian_memory.api import Memory
from obsidian_memory.cli.command import Command
from obsidian_memory.cli.options import delete_used_request, parse
from obsidian_memory.errors import Failure, system_failure
from obsidian_memory.program import PROGRAM, SCRIPT
from obsidian_memory.version import VERSION

# Each heading of --help, with its modules in commands/. To find a command they are loaded in this order, so each
# imports only what is light at its top.
GROUPS = {"Every day": ("reading", "writing"), "Review": ("review",), "Upkeep": ("upkeep",), "Set-up": ("setup",)}


def commands(*titles: str) -> Iterator[Command]:
    """Those under these headings, or all, as they are declared. No module is loaded before its turn."""
    for title in titles or GROUPS:
        for name in GROUPS[title]:
            module = f"obsidian_memory.cli.commands.{name}"
            __import__(module)
            yield from (value for value in vars(sys.modules[module]).values() if isinstance(value, Command))


def overview() -> str:
    lines = [f"obsidian-memory {VERSION}: a coding agent's memory, in Markdown", "", f"usage: {PROGRAM} COMMAND ..."]
    for title in GROUPS:
        lines += ["", f"{title}:", *(f"  {command.name:12} {command.summary}" for command in commands(title))]
    return "\n".join([*lines, "", "Each command has --help, with an example, and --json."])


def help_text(command: Command) -> str:
    needed = "".join(f" {each}" for each in command.options if each.required or not each.flags)
    width = max(len(str(each)) for each in command.options)
    rows = "\n".join(f"  {each!s:{width}}  {each.help}" for each in command.options)
    about = command.help.replace(f" {SCRIPT} ", f" {PROGRAM} ")
    return f"usage: {PROGRAM} {command.name} [options]{needed}\n\n{about}\n\narguments:\n{rows}"


def dispatch(words: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    command = None
    try:
        if not words or words[0] in ("-h", "--help", "help", "--version"):
            print(VERSION if words[:1] == ["--version"] else overview(), flush=True)
            return 0
        command, rest = _split_command(words)
        return _run(command, rest)
    except Failure as failure:
        return _fail(
            str(failure) if command and not command.writes else failure.after_write(), failure.exit_code, words
        )
    except BrokenPipeError:
        # The reader has left, as `head` does. Keep Python from complaining when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (OSError, UnicodeEncodeError) as error:
        return _fail(str(system_failure(error)), 2, words)
    except KeyboardInterrupt:
        return 130


def _split_command(words: list[str]) -> tuple[Command, list[str]]:
    """The command and its arguments. Options may come first; options alone mean bootstrap."""
    for at, (before, word) in enumerate(zip(["", *words], words)):
        is_value = before.startswith("-") and "=" not in before and before not in ("--json", "--global", "--dry-run")
        if not is_value and not word.startswith("-"):
            if command := next((each for each in commands() if each.name == word), None):
                return command, words[:at] + words[at + 1 :]
            if at == 0:
                raise _no_command(word)
    return _split_command(["bootstrap", *words])


def _no_command(word: str) -> Failure:
    from difflib import get_close_matches

    closest = "".join(f" Closest: {name}." for name in get_close_matches(word, [each.name for each in commands()], 1))
    return Failure(f'no command named "{word}".{closest} See --help.')


def _run(command: Command, words: list[str]) -> int:
    if {"-h", "--help"}.intersection(words[: words.index("--")] if "--" in words else words):
        print(help_text(command), flush=True)
        return 0
    try:
        args = parse(command.options, words)
    except ValueError as error:
        raise Failure(f"{error}.", f"See `{PROGRAM} {command.name} --help`.") from None
    workspace, use_global = getattr(args, "workspace", None), getattr(args, "use_global", False)
    memory = Memory(workspace=workspace, use_global=use_global, may_fork=True)
    result = command.run(args, memory)
    warnings = [*result.warnings, *delete_used_request(args)]
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if args.json:
        _print_json({"warnings": warnings, **result.data} if warnings else result.data)
    elif result.text:
        print(result.text, flush=True)
    return result.code


def _fail(message: str, code: int, words: list[str]) -> int:
    from obsidian_memory.secrets.scan import mask

    # A message quotes the value at fault, and that may be a secret.
    message = mask(message)
    print(f"error: {message}", file=sys.stderr)
    if "--json" in words:
        _print_json({"error": message})
    return code


def _print_json(data: Mapping[str, object]) -> None:
    import json

    print(json.dumps(data, ensure_ascii=False), flush=True)
