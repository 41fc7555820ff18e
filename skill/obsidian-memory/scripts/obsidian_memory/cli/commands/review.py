"""The commands for what waits for the user's word."""

from __future__ import annotations

from collections import Counter

from obsidian_memory.api import Memory
from obsidian_memory.cli.command import Result, command, receipt, write_command
from obsidian_memory.cli.options import REQUEST, WORKSPACE, Arguments, Option, flag, positive, read_request
from obsidian_memory.errors import Failure
from obsidian_memory.markdown.text import counted, shorten
from obsidian_memory.operations.agent_text import fence
from obsidian_memory.review.pending import KINDS, describe_counts
from obsidian_memory.vault import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from obsidian_memory.review.distill import Distilled
    from obsidian_memory.review.inbox import Closed

_MAX_LISTED = 20


@write_command(
    "list, show, apply or skip what waits: transcripts, clips, proposals",
    Option("words", nargs="*", metavar="ACTION ID", help="show, apply or skip, then ids from the list"),
    Option("--limit", type=positive, default=10, metavar="N", help="lines of each kind (10)"),
    Option("--page", type=positive, default=1, metavar="N", help="with show: the page (1)"),
    flag("--rebase", "with apply: accept that the target has changed"),
)
def inbox(args: Arguments, memory: Memory) -> Result:
    """List all that waits for review: proposals, web clips and conversations that were never recorded.

      inbox show ID      a proposal's diff, a clip's text or a conversation's digest; ID may be a path
      inbox apply ID...  make the proposed changes, and keep the lines of memory/inbox/approved.md as facts
      inbox apply        only those lines
      inbox skip ID...   close items for good

    To keep a clip or a conversation, run `closeout` with "from": "ID".

    Example:
      memory_capture.py inbox
    """
    action, *names = args.words or ["list"]
    if action == "list" and not names:
        items, warnings = memory.inbox()
        result = _list(items, args.limit)
    elif action == "show" and len(set(names)) == 1:
        page, warnings = memory.inbox_show(names[0], page=args.page)
        result = Result(page._asdict(), page.text)
    elif action == "apply":
        closed, warnings = memory.inbox_apply(*names, rebase=args.rebase, dry_run=args.dry_run)
        result = _closed(closed, "Applied", args.dry_run)
        result.text = result.text or f"Nothing to apply: {layout.APPROVED} holds no approved line."
    elif action == "skip" and names:
        closed, warnings = memory.inbox_skip(*names, dry_run=args.dry_run)
        result = _closed(closed, "Skipped", args.dry_run)
    else:
        raise Failure("use `inbox`, `inbox show ID`, `inbox apply [ID...]` or `inbox skip ID...`.")
    result.warnings = warnings
    return result


def _list(items: list[dict[str, str]], limit: int) -> Result:
    if not items:
        return Result({"items": []}, "Nothing waits in the inbox.")
    counts = Counter(item["kind"] for item in items)
    lines = []
    for kind in KINDS:
        for item in [item for item in items if item["kind"] == kind][:limit]:
            about = ", ".join(item[key] for key in ("date", "host", "summary") if item.get(key))
            lines.append(f"{item['id']} {kind}{f' ({about})' if about else ''}: {item['preview']}")
    more = [f"{len(items) - len(lines)} more left out; raise --limit"] if len(items) > len(lines) else []
    heading = f"Waiting: {describe_counts(counts)}. Read one with `inbox show ID`."
    return Result({"items": items}, "\n".join([heading, fence("\n".join(lines)), *more]))


def _closed(closed: Closed, verdict: str, dry_run: bool) -> Result:
    receipts = [receipt(outcome, verdict) for outcome in closed.outcomes]
    lines = [f"Dry run; would skip {name}" if dry_run else f"Skipped {name}" for name in closed.conversations]
    data = {verdict.lower(): closed.files + closed.conversations, "writes": [each.data for each in receipts]}
    return Result(data, "\n".join([*(each.text for each in receipts), *lines]))


@write_command("store an edit for review instead of making it", REQUEST)
def propose(args: Arguments, memory: Memory) -> Result:
    """Store an edit for review, from `key: value` lines or JSON. The note changes only on `inbox apply`.

    Each needs "operation" and "reason", and:

      append   target, section, text
      set      target, property, value
      link     target, link            adds the link to the target's "related"
      create   title, text             a new note; may have type, source, project

    A target or link is a note's path or name. Nothing can be deleted, renamed or rewritten.

    Example:
      memory_capture.py propose <<'END'
      operation: append
      target: MEMORY.md
      section: Preferences
      text: Prefers metric units
      reason: Said so twice this week
      END
    """
    from obsidian_memory.review.proposal import PROPOSAL

    outcome, name = memory.propose(read_request(args, PROPOSAL), dry_run=args.dry_run)
    return receipt(outcome, f"Proposed {name}", id=name or None)


@write_command(
    "turn candidates into proposals for MEMORY.md",
    Option("--days", type=positive, default=7, metavar="N", help="days to read, with today (7)"),
)
def distill(args: Arguments, memory: Memory) -> Result:
    """Turn candidates into proposals for MEMORY.md. That file changes only on `inbox apply`.

    Candidates are the items of the capture sheet, the buffer's "To distill" and "New pitfalls", and recent days' fact
    lines: rules from importance 0.7, others from 0.8. None is proposed twice.
    From a project's shared vault, what may be personal is proposed in your own vault instead.

    Example:
      memory_capture.py distill --days 14
    """
    done = memory.distill(days=args.days, dry_run=args.dry_run)
    data = receipt(done[0].outcome, "Proposed", proposals=[made for each in done for made in each.proposals]).data
    telling = [each for each in done if each.proposals or each.outcome.remarks] or done[:1]
    return Result(data, "\n".join(_proposed(each, args.dry_run) for each in telling))


def _proposed(distilled: Distilled, dry_run: bool) -> str:
    outcome, made = distilled
    if dry_run or not made:
        return receipt(outcome, "Proposed").text
    # Ids serve the next command better than the proposals' file names.
    lines = [f"{each['id']} {each['section']}: {shorten(each['text'], 160)}" for each in made[:_MAX_LISTED]]
    more = [f"{len(made) - _MAX_LISTED} more; see `inbox`"] if len(made) > _MAX_LISTED else []
    heading = f"{counted(len(made), 'proposal')} for MEMORY.md in {outcome.vault.root}."
    return "\n".join(
        [f"{heading} The user decides: `inbox apply ID`.", fence("\n".join(lines)), *more, *outcome.remarks]
    )


@command(
    "count pending work, for schedulers",
    Option("--kind", action="append", choices=KINDS, help="count only this kind; may be repeated"),
    WORKSPACE,
)
def preflight(args: Arguments, memory: Memory) -> Result:
    """Count what waits in the inbox, for a scheduler. At 0 it prints nothing. It never writes to a vault.

    Conversations count only when auto_ingest is on. It exits with 0 whatever the count, so test its output.

    Example:
      memory_capture.py preflight --kind clip --kind transcript
    """
    counts, warnings = memory.preflight(*args.kind or ())
    if total := sum(counts.values()):
        text = f"pending_count: {total} ({describe_counts(counts)})"
        return Result({"pending_count": total, "counts": counts}, text, warnings=warnings)
    return Result({"pending_count": 0}, "", warnings=warnings)
