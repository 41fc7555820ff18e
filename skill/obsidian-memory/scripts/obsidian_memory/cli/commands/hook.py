"""What Claude Code, Codex and OpenClaw call, with the host's JSON on stdin. `install` or the plugin registers it.

  SessionStart         the brief, and how many items wait in the inbox
  UserPromptSubmit     notes that plainly match the prompt
  PostToolUseFailure   the fix, when the error was solved before
  Stop                 one reminder, when work was done and not recorded

It always exits 0, prints nothing when it has nothing to say, and writes no note. Failures show in `status`.

Example:
  echo '{"prompt": "Why do workers deadlock on retry?"}' | memory_capture.py hook UserPromptSubmit
"""

from __future__ import annotations

import argparse
import json

from obsidian_memory.cli import options
from obsidian_memory.cli.result import Result
from obsidian_memory.hosts import hook
from obsidian_memory.vault.context import Context


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("event", help="the host's name for the event")
    options.add_workspace(parser)


def run(args: argparse.Namespace, context: Context) -> Result:
    """Reached only when an option comes before the command; hosts get to `hook.main` without the parser."""
    output = hook.answer(args.event, args.workspace)
    return Result(output, json.dumps(output, ensure_ascii=False) if output else "")
