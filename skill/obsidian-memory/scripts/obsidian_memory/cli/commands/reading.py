"""The commands that read. They are timed in milliseconds, so neither loads what only the other needs."""

from __future__ import annotations

from obsidian_memory.api import Memory, default_limit
from obsidian_memory.cli.command import Result, command
from obsidian_memory.cli.options import MAX_INPUT_BYTES, WORKSPACE, Arguments, Option, date, positive, stdin
from obsidian_memory.markdown.text import decode
from obsidian_memory.operations.agent_text import BRIEF_TOKENS, RECALL_TOKENS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from obsidian_memory.operations.recall.answer import Hit

# No more hits are prepared for the text than its budget could show.
_TOKENS_PER_HIT = 60
_ALWAYS = ("path", "line", "title", "type", "status", "current", "excerpt", "signals")
_WHERE_SET = (
    *("section", "fix", "kind", "project", "branch", "commit", "date", "age_days", "revisit_after"),
    *("replaces", "replaced_by", "disputed_by", "conflicts", "copy_of", "files", "missing_files"),
)


@command(
    "where things stand: interrupted task, open loops, recent days",
    WORKSPACE,
    Option("--project", default="", metavar="NAME", help="this project's brief, from anywhere"),
    Option("--tokens", type=positive, default=BRIEF_TOKENS, help=f"its budget ({BRIEF_TOKENS})"),
)
def brief(args: Arguments, memory: Memory) -> Result:
    """Show where things stand: the rules, the interrupted task, the state and open loops, then facts and decisions.

    It is about the current project. Outside any known project it covers them all, newest first.

    Example:
      memory_capture.py brief --tokens 1200
    """
    result = memory.brief(args.project, tokens=args.tokens)
    parts = [
        {"name": part.name, "source": part.source, "lines": part.lines[: part.shown], "omitted": part.omitted}
        for part in result.parts
    ]
    data = {
        "vaults": [vault.root for vault in result.vaults],
        "project": next(iter(result.projects), None),
        "parts": parts,
    }
    return Result(data, result.text, warnings=result.warnings)


@command(
    "answer a question from the vault, with sources",
    Option("phrasings", nargs="*", metavar="QUESTION", help="in quotes; put -- before one that starts with a dash"),
    WORKSPACE,
    Option("--file", default="", metavar="PATH", help="only notes that cite this file or folder"),
    Option("--project", default="", metavar="NAME", help="only this project's notes"),
    Option("--type", default="", help="only notes of this type, such as decision, bug, fact, rule or loop"),
    Option("--tag", default="", help="only notes with this tag, or one nested under it"),
    Option("--since", type=date, metavar="DATE", help="only notes dated on or after this day"),
    Option("--until", type=date, metavar="DATE", help="only notes dated on or before this day"),
    Option("--as-of", type=date, metavar="DATE", help="answer as on this day"),
    Option("--limit", type=positive, metavar="N", help="the most records to return (10; 100 rules or loops)"),
    Option("--tokens", type=positive, metavar="N", default=RECALL_TOKENS, help=f"the text's budget ({RECALL_TOKENS})"),
)
def recall(args: Arguments, memory: Memory) -> Result:
    """
    Answer a question from the vault and the repository: ranked excerpts with their sources, and how well they cover it.

    In a git repository it also searches the tracked Markdown and the commit messages, unless --workspace is given.
    Several arguments are phrasings of one question, and - reads one from stdin, as for a traceback. With a filter and
    no question, it lists the notes that pass.

    Example:
      memory_capture.py recall "why did we drop Redis" "job queue decision"
      memory_capture.py recall --file app/jobs.py
    """
    phrasings = [_piped_question() if text == "-" else text for text in args.phrasings]
    filters = {
        name: getattr(args, name) or "" for name in ("file", "project", "type", "tag", "since", "until", "as_of")
    }
    most = args.limit or default_limit(phrasings, args.type)
    limit = most if args.json or not phrasings else min(most, args.tokens // _TOKENS_PER_HIT + 1)
    answer = memory.recall(*phrasings, limit=limit, **filters)
    # Imported only now, so that a large vault's walk starts as early as it can.
    from obsidian_memory.operations.recall.text import answer_text

    data = {"coverage": answer.coverage, "omitted": answer.omitted, "hits": [_hit_data(hit) for hit in answer.hits]}
    text = "" if args.json else answer_text(answer, args.tokens, most, name_vaults=args.workspace is None)
    return Result(data, text, warnings=answer.warnings)


def _piped_question() -> str:
    """Unlike a note's text, a question may be any bytes, and only its ends count."""
    stream = stdin()
    head = tail = stream.read(MAX_INPUT_BYTES)
    while more := stream.read(MAX_INPUT_BYTES):
        tail = tail[-MAX_INPUT_BYTES:] + more
    return decode(head if tail is head else head + tail)


def _hit_data(hit: Hit) -> dict[str, object]:
    data = {key: getattr(hit, key) for key in _ALWAYS}
    source = {"repository" if hit.is_repository else "vault": hit.vault.root}
    return {**data, **{key: value for key in _WHERE_SET if (value := getattr(hit, key))}, **source}
