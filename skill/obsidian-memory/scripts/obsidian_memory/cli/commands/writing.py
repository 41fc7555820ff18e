"""The everyday commands that write."""

from __future__ import annotations

from obsidian_memory.api import Memory
from obsidian_memory.cli.command import Result, receipt, write_command
from obsidian_memory.cli.options import REQUEST, Arguments, Option, flag, read_request, read_words
from obsidian_memory.errors import Failure
from obsidian_memory.model.facts import DEFAULT_IMPORTANCE

_MAX_PLACES = 100


@write_command("record a finished task", REQUEST)
def closeout(args: Arguments, memory: Memory) -> Result:
    """
    Record a finished task from `key: value` lines, or JSON, on stdin. Every key is optional; repeating it is harmless.

      task, project      titles; the project defaults to this repository
      changed            lines for the day's note
      decisions          each with title, why, rejected
      bugs               each with title, error, cause, fix
      notes              each with title, text, type: reference, lesson, concept, entity, person, area or synthesis
      facts              each with text, kind, importance, supersedes
      open, done         loops to open, and to close by their words
      state              where the project stands now; replaces the last one
      forget             records to withdraw: by their words, title, or path and line
      from               an inbox id, when this closes out a transcript or a clip

    A decision, bug or note may also have files, source, supersedes (a title or path), revisit_after,
    confidence, keywords, tags and distinct. An existing title adds to that note.

    Example:
      memory_capture.py closeout <<'END'
      task: Speed up the export
      changed: Rows are streamed
      decisions:
        - title: Stream exports as CSV
          why: XLSX needs the whole file in memory
      END
    """
    from obsidian_memory.operations.closeout.shape import CLOSEOUT

    recorded = memory.closeout(read_request(args, CLOSEOUT), dry_run=args.dry_run)
    if args.dry_run:
        return receipt(recorded.outcome, "Recorded")
    return receipt(recorded.outcome, "Recorded", [recorded.health], short=True, doctor=recorded.findings)


@write_command(
    "save unfinished work",
    Option("--clear", nargs="?", metavar="TASK", help="move your task, or that task or project's, to the buffer"),
    REQUEST,
)
def checkpoint(args: Arguments, memory: Memory) -> Result:
    """Save unfinished work, so that `brief` alone is enough to carry on. Each task keeps its own lines.

      task                           its title; a closeout with that title clears all this
      done                           lines to add
      blockers, next, recovery       lines that replace the task's last ones
      buffer, pitfalls, to_distill   rough notes, for those headings of working-buffer.md
      candidates                     what may deserve MEMORY.md, for memory-capture.md
      project                        defaults to this folder's

    Example:
      memory_capture.py checkpoint <<'END'
      task: Speed up the export
      done: Profiled it
      next: Stream the rows
      recovery: Branch csv
      END
    """
    from obsidian_memory.operations.closeout.shape import CHECKPOINT

    if args.clear is not None:
        return receipt(memory.clear_checkpoint(args.clear, dry_run=args.dry_run), "Cleared", short=True)
    return receipt(memory.checkpoint(read_request(args, CHECKPOINT), dry_run=args.dry_run), "Saved", short=True)


@write_command(
    "keep one fact, or correct one",
    Option("text", nargs="+", metavar="TEXT", help="the fact; - reads stdin"),
    Option("--kind", default="fact", help="one word, such as rule, preference or lesson (fact)"),
    Option("--importance", type=float, default=DEFAULT_IMPORTANCE, help=f"from 0 to 1 ({DEFAULT_IMPORTANCE})"),
    Option(
        "--supersedes",
        action="append",
        default=[],
        metavar="WHAT",
        help="a record that this makes history: its words, or its path and line",
    ),
)
def remember(args: Arguments, memory: Memory) -> Result:
    """Keep one fact as a line in today's note. A preference goes to your global vault, not to a shared one.

    Example:
      memory_capture.py remember "Prefer short summaries" --kind preference --importance 0.9
    """
    outcome = memory.remember(
        read_words(args.text),
        kind=args.kind,
        importance=args.importance,
        supersedes=args.supersedes,
        dry_run=args.dry_run,
    )
    return receipt(outcome, "Remembered", short=True)


@write_command(
    "withdraw a record, or erase words for good",
    Option("what", nargs="*", metavar="WHAT", help="the record"),
    Option("--erase", nargs="+", metavar="TEXT", help="list where these words are; - reads stdin"),
    flag("--yes", "with --erase, remove them for good"),
)
def forget(args: Arguments, memory: Memory) -> Result:
    """Withdraw one record. It stays as history, is no longer offered, and `undo` brings it back.

    WHAT is the record's path and line, its title, or its words. To correct a fact, use `remember --supersedes` instead.

    --erase is for words that must not be kept, such as a name. It lists where they are, in any letter case. With --yes
    it puts ERASED in their place in notes, file names, views, pre-import backups and state, and deletes the caches and
    the undo history. That cannot be undone. It covers this project's vault and the global one.

    Example:
      memory_capture.py forget "Staging listens on port 5433"
      memory_capture.py forget --erase "Wren Halloway" --yes
    """
    if bool(args.what) == bool(args.erase):
        raise Failure("give either the record to withdraw, or --erase and the words.", "See `forget --help`.")
    if args.erase:
        return _erase(memory, read_words(args.erase), args.dry_run or not args.yes)
    return receipt(memory.forget(" ".join(args.what), dry_run=args.dry_run), "Withdrawn", short=True)


def _erase(memory: Memory, text: str, dry_run: bool) -> Result:
    from obsidian_memory.operations.receipt import as_records, by_reason, capped
    from obsidian_memory.secrets.scan import mask
    from obsidian_memory.upkeep.erase import OUT_OF_REACH

    report, warnings = memory.erase(text, dry_run=dry_run)
    if not report.found:
        verdict = f"Not found in {' or '.join(report.searched)}."
    elif dry_run:
        verdict = "Nothing was changed. With --yes, the words go from these places and undo is emptied, for good:"
    else:
        verdict = f"{'Partly erased' if report.failed else 'Erased'}; {report.placeholder} stands in their place:"
    places = [f"{mask(place)} ({what})" for place, what in report.found.items()]
    lines = [
        verdict,
        *capped(places, _MAX_PLACES),
        *by_reason("left", report.left),
        f"This cannot reach {OUT_OF_REACH}.",
    ]
    data = {
        "dry_run": dry_run,
        "places": [{"path": mask(place), "holds": what} for place, what in report.found.items()],
        "left": as_records(report.left),
        "out_of_reach": OUT_OF_REACH,
    }
    return Result(data, "\n".join(lines), int(report.failed), warnings)
