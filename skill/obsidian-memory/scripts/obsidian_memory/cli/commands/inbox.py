"""List all that waits for review, then show or skip an item by its id.

Example:
  memory_capture.py inbox
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from obsidian_memory.cli import options
from obsidian_memory.cli.result import Result
from obsidian_memory.errors import Failure
from obsidian_memory.memory.transcripts import recording
from obsidian_memory.memory.transcripts.digest import digest
from obsidian_memory.memory.transcripts.waiting import find, waiting
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.discover import find_vaults


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("show", "skip"))
    parser.add_argument("id", nargs="?", default="", metavar="ID")
    parser.add_argument("--page", type=options.positive, default=1)
    options.add_workspace(parser)


def run(args: Namespace, context: Context) -> Result:
    warnings: list[str] = []
    vaults = find_vaults(context, args.workspace, warnings)
    if not args.action:
        found = waiting(context, vaults)
        items = [
            {"id": each.id, "kind": "transcript", "preview": each.preview, "date": each.date, "host": each.host}
            | {"summary": each.summary}
            for each in found.items
        ]
        text = "\n".join(" ".join(item.values()) for item in items)
        return Result({"items": items}, text or "Nothing waits.", warnings=warnings + found.warnings)
    conversation = find(context, vaults, args.id)
    if not conversation:
        raise Failure(f'no inbox item is named "{args.id}". Nothing was written. Run `inbox` for the ids.')
    if args.action == "skip":
        recording.skip(context, vaults[0], conversation)
        return Result({"skipped": [conversation.id]}, f"Skipped {conversation.id}")
    page = digest(context, conversation, args.page)
    return Result({"text": page.text, "page": page.number, "pages": page.pages}, page.text)
