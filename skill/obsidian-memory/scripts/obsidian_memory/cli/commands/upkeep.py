"""The commands that check, mend, copy and restore a vault."""

from __future__ import annotations

import os
import sys
from collections import Counter

from obsidian_memory.api import Memory
from obsidian_memory.cli.command import Result, command, receipt, write_command
from obsidian_memory.cli.options import DRY_RUN, ONE_VAULT, WORKSPACE, Arguments, Option, flag, path, positive
from obsidian_memory.errors import Failure
from obsidian_memory.markdown.text import counted, shorten
from obsidian_memory.operations.receipt import as_records, by_reason, capped, listed
from obsidian_memory.review.pending import describe_counts
from obsidian_memory.secrets.scan import mask
from obsidian_memory.upkeep.doctor.findings import NOTICES, RULES, as_text
from obsidian_memory.vault.context import is_inside, relative
from obsidian_memory.vault.settings import OFF_VARIABLE, spell
from obsidian_memory.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from obsidian_memory.hosts.status import Status
    from obsidian_memory.upkeep.commit import Commit

_MAX_LISTED = 20
_MAX_SECRETS = 50


@command(
    "list the workspace's memory files",
    *ONE_VAULT,
    Option("--output", metavar="FILE", type=path, help="also save the report as Markdown"),
    writes=True,
)
def report(args: Arguments, memory: Memory) -> Result:
    """List the workspace's memory files, count its daily notes and attachments, and warn of what is missing.

    Exit 0 even with warnings; exit 1 when the workspace does not exist.

    Example:
      memory_capture.py report
    """
    from obsidian_memory.upkeep.report import as_text

    found = memory.report(output=args.output)
    saved = f"\nReport written: {memory.context().path(args.output)}" if args.output else ""
    return Result(found._asdict(), as_text(found) + saved)


@command("check the whole set-up", WORKSPACE)
def status(args: Arguments, memory: Memory) -> Result:
    """Check the whole set-up: vaults, hosts and their hooks, the inbox and your settings.

    Each fault comes with the command that mends it, and makes the exit status 1. Tokens are characters / 4: estimates.

    Example:
      memory_capture.py status
    """
    from obsidian_memory.hosts.status import Status

    found = Status(memory.context(), args.workspace)
    vaults = [{"path": vault.root, "scope": "project" if vault.is_shared else "global"} for vault in found.vaults]
    lines = [f"obsidian-memory {VERSION}: {counted(len(found.faults), 'fault') if found.faults else 'no faults'}"]
    lines += [f"fault: {fault.problem}\n  fix: {fault.fix}" for fault in found.faults]
    lines += [f"{vault['scope']} vault: {vault['path']}" for vault in vaults]
    lines += [_host_line(found, host) for host in found.hooks] or ["hosts: none found"]
    lines += [f"update: {update}" for update in dict.fromkeys(install.update for install in found.installs)]
    lines += [f"hooks are off here: see {OFF_VARIABLE} and `config on`"] if found.is_off else []
    data = {
        "version": VERSION,
        "faults": [fault._asdict() for fault in found.faults],
        "vaults": vaults,
        "installs": [install._asdict() for install in found.installs],
        "hooks": found.hooks,
        "off": found.is_off,
        "inbox": found.inbox,
        "settings": found.settings,
        "injected": found.injected,
        "compression": found.compression._asdict(),
    }
    return Result(data, "\n".join([*lines, *_use_lines(found)]), int(bool(found.faults)), found.warnings)


def _host_line(found: Status, host: str) -> str:
    installs = [f"{each.version} ({each.installer}) in {each.path}" for each in found.installs if each.host == host]
    skill = " and ".join(installs) or f"not installed (install --host {host})"
    return f"{host}: {skill}; hooks: {', '.join(found.hooks[host]) or 'none'}"


def _use_lines(found: Status) -> list[str]:
    from obsidian_memory.hosts.hook_state import KEPT_DAYS

    unread = f"; {counted(found.unread, 'transcript')} not yet looked at" if found.unread else ""
    lines = [f"inbox: {describe_counts(found.inbox) or 'empty'}{unread}"] if found.vaults else []
    lines.append(f"settings: {', '.join(f'{name} {spell(name, value)}' for name, value in found.settings.items())}")
    tokens, conversations = found.injected["tokens"], found.injected["conversations"]
    reach = f"{counted(conversations, 'conversation')} of the last {KEPT_DAYS} days"
    lines.append(f"injected: about {tokens:,} tokens in {reach}" if conversations else "injected: nothing yet")
    ingested = found.compression
    if ingested.conversations:
        lines.append(
            f"compression: {counted(ingested.conversations, 'ingested transcript')}, "
            f"about {ingested.source_tokens:,} tokens, became digests of about {ingested.digest_tokens:,}"
        )
    return lines


@command(
    "lint the vault; --fix makes the safe repairs",
    *ONE_VAULT,
    flag("--fix", "make the repairs that have only one answer"),
    Option("--ghost", metavar="NAME", action="append", default=[], help="accept links to NAME as dangling on purpose"),
    flag("--all", "also seek orphans and twins, and repair, outside the memory files"),
    Option("--rule", metavar="RULE", action="append", choices=RULES, help="show only this rule"),
    Option("--limit", metavar="N", type=positive, default=3, help="findings listed a rule (3)"),
    Option("--output", metavar="FILE", type=path, help="also save every finding as a note"),
    DRY_RUN,
    writes=True,
)
def doctor(args: Arguments, memory: Memory) -> Result:
    """Look for broken links, twins, stale notes, secrets and other rot. Exits 1 when it finds any.

    What is only worth a look, such as a decision due for review, does not change the exit status.
    It changes nothing unless given --fix or --ghost. Those write to one vault, and `undo` takes them back.

    Example:
      memory_capture.py doctor --fix --dry-run
    """
    (results, repairs, saved), warnings = memory.doctor(
        fix=args.fix,
        ghosts=args.ghost,
        everywhere=args.all,
        rules=args.rule or (),
        output=args.output,
        dry_run=args.dry_run,
    )
    written = receipt(repairs, "Fixed" if args.fix else "Recorded") if repairs else Result({}, "")
    lines = [written.text, *(as_text(vault, found, args.limit) for vault, found in results.items())]
    lines += [f"saved: {saved}"] if saved else []
    counts = Counter(each.rule for found in results.values() for each in found)
    # A neglected vault has tens of thousands, and the text form needs none of these records.
    records = (
        {**each._asdict(), "fails": each.fails, "vault": vault.root}
        for vault, found in results.items()
        for each in found
    )
    data = {**written.data, "counts": counts, "findings": list(records) if args.json else []}
    return Result(data, "\n".join(filter(None, lines)), 1 if counts.keys() - NOTICES.keys() else 0, warnings)


@write_command(
    "fold a duplicate note into its twin",
    Option("first", metavar="A", help="a note's path or title; it is kept when the two are linked alike"),
    Option("second", metavar="B", help="its twin"),
)
def merge(args: Arguments, memory: Memory) -> Result:
    """Fold two notes on one subject into the better-linked one, and repoint every link to it.

    What the other note adds is carried over, and that note becomes a superseded pointer. Name each by path or title.

    Example:
      memory_capture.py merge "Retry policy" memory/notes/retry-policy.md --dry-run
    """
    return receipt(memory.merge(args.first, args.second, dry_run=args.dry_run), "Merged")


@command("find secrets in files and folders", Option("paths", nargs="+", metavar="PATH", help="a file or a folder"))
def secret_scan(args: Arguments, memory: Memory) -> Result:
    """Find secrets in files and folders. Each finding gives the place and the rule, never the value.

    In a folder it skips binary files, .git, .obsidian-memory and what git ignores, except notes and vaults. Name a path
    to have it read anyway. Exit 1: secrets found. Exit 2: a path is missing or cannot be read.

    Example:
      memory_capture.py secret-scan .
    """
    from obsidian_memory.upkeep.files import UNREADABLE
    from obsidian_memory.upkeep.secret_scan import TOO_LARGE

    scan = memory.secret_scan(*args.paths)

    def shown(file: str) -> str:
        return mask(relative(file, memory.folder) if is_inside(file, memory.folder) else file.replace(os.sep, "/"))

    findings = [finding._replace(path=shown(finding.path)) for finding in scan.findings]
    skipped = [{"path": shown(file), "reason": reason} for file, reason in scan.skipped.items()]
    unread = [f"{item['path']}: {item['reason']}" for item in skipped if item["reason"] in (UNREADABLE, TOO_LARGE)]
    lines = [
        f"{counted(len(findings), 'secret') if findings else 'No secrets'} found in {counted(scan.scanned, 'file')}",
        *capped([f"{file}:{line}: {rule}" for file, line, rule in findings], _MAX_SECRETS),
    ]
    if skipped:
        reasons = Counter(scan.skipped.values())
        lines.append(f"skipped: {', '.join(f'{count} {reason}' for reason, count in reasons.items())} (see --json)")
    if findings:
        lines.append("Take each value out of its file, and rotate it if the file was ever shared.")
    data = {"findings": [finding._asdict() for finding in findings], "scanned": scan.scanned, "skipped": skipped}
    return Result(data, "\n".join(lines), 1 if findings else 2 if unread else 0, unread[:_MAX_SECRETS])


@write_command("rebuild the generated pages")
def refresh(args: Arguments, memory: Memory) -> Result:
    """Rebuild the generated pages: the index's block, and the hub and spokes made from fact lines.

    Writes keep these current. Run it after editing notes by hand.

    Example:
      memory_capture.py refresh --dry-run
    """
    return receipt(memory.refresh(dry_run=args.dry_run), "Refreshed")


@command(
    "build Graphify's graph, offline",
    *ONE_VAULT,
    flag("--html", "also write graph.html, which loads a script from a CDN"),
)
def graphify(args: Arguments, memory: Memory) -> Result:
    """Build Graphify's graph of the vault in graphify-out/, offline and with no model. Needs `pipx install graphifyy`.

    Private notes and those that name one stay out, as do secrets, raw clips, proposals, scratch files, dot folders,
    and folders such as transcripts/, raw/, private/ and exports/.

    Example:
      memory_capture.py graphify --html
    """
    from obsidian_memory.upkeep.files import PRIVATE, without_private

    graph = memory.graphify(html=args.html)
    withheld, private = without_private(graph.withheld)
    lines = [
        f"Built a graph of {counted(graph.nodes, 'node')} and {counted(graph.links, 'link')}: {graph.file}",
        *([f"page: {graph.html or 'none; Graphify draws no graph this large'}"] if args.html else []),
        *listed("updated", [change.path for change in graph.outcome.changes]),
        *by_reason("kept out", withheld),
        *([f"kept out ({PRIVATE}): {counted(private, 'file')}"] if private else []),
        *graph.outcome.remarks,
    ]
    data = {
        "graph": graph.file,
        "html": graph.html,
        "nodes": graph.nodes,
        "links": graph.links,
        "kept_out": as_records(withheld),
        "private": private,
    }
    return Result(data, "\n".join(lines))


@command(
    "replay the vault's retrieval cases",
    *ONE_VAULT,
    Option("--cases", metavar="FILE", help="read the cases from here instead of memory/eval.json"),
    Option("--top", type=positive, default=3, metavar="N", help="how many hits count (3)"),
)
def eval_(args: Arguments, memory: Memory) -> Result:
    """Replay the vault's retrieval cases, and exit 1 if recall misses one.

    The cases are a JSON list in memory/eval.json. Each has a "question", and one or more of: "expect" (notes that must
    be among the first hits), "not_current" (notes that must not be shown as current) and "unknown": true (coverage must
    be low or none). "as_of" asks as on that day.

    Example:
      memory_capture.py eval --top 1
    """
    verdicts, warnings = memory.evaluate(cases=args.cases, top=args.top)
    shown = [
        verdict._replace(question=mask(verdict.question), faults=[mask(fault) for fault in verdict.faults])
        for verdict in verdicts
    ]
    misses = [
        f'case {number}, "{shorten(verdict.question, 80)}": {"; ".join(verdict.faults)}'
        for number, verdict in enumerate(shown, 1)
        if verdict.faults
    ]
    passed = len(shown) - len(misses)
    data = {"passed": passed, "missed": len(misses), "cases": [verdict._asdict() for verdict in shown]}
    lines = [f"{passed} of {counted(len(shown), 'case')} passed", *capped(misses, _MAX_LISTED)]
    return Result(data, "\n".join(lines), 1 if misses else 0, warnings)


@command(
    "write a backup zip, or a mirror",
    *ONE_VAULT,
    Option("--output", metavar="PATH", type=path, help="a .zip file, or a folder for a dated one"),
    Option("--mirror", metavar="DIR", type=path, help="a folder inside another vault"),
    Option("--generated-at", metavar="TEXT", help="the time to record and to name the zip by; default now"),
    flag("--dry-run", "with --mirror: show the diff and write nothing"),
    writes=True,
)
def export(args: Arguments, memory: Memory) -> Result:
    """Write the memory files to a backup zip, or keep a one-way copy of them inside another vault.

    A zip is exact, secrets included, and readable by you alone. Warnings name what was left out and which files hold a
    secret. Exit 1: there is nothing to export, or part of the memory could not be read.

    Example:
      memory_capture.py export --output backups/
    """
    from obsidian_memory.upkeep.files import without_private

    if bool(args.output) == bool(args.mirror):
        raise Failure("give either --output or --mirror.", "See `export --help`.")
    if args.mirror:
        copy = memory.mirror(args.mirror, dry_run=args.dry_run)
        notes = [
            *listed("kept, as edited in the copy (delete one there to get it afresh)", copy.kept),
            *by_reason("left out", copy.left_out),
        ]
        return receipt(copy.outcome, "Mirrored", notes, kept=copy.kept, left_out=as_records(copy.left_out))
    if args.dry_run:
        raise Failure("--dry-run goes with --mirror; a zip changes no note.")
    done = memory.export(args.output, generated_at=args.generated_at)
    left_out, private = without_private(done.left_out)
    data = {
        "backup": done.file,
        "complete": not done.gaps,
        "files": len(done.files),
        "left_out": as_records(left_out),
        "secrets": [mask(path) for path in done.secrets],
    }
    warnings = [
        *listed("this backup is incomplete", done.gaps),
        *by_reason("left out", left_out),
        *([f"left out (outside the memory files): {counted(private, 'private note')}"] if private else []),
        *listed("keep this zip private; it holds a possible secret in", done.secrets),
    ]
    return Result(data, f"Exported backup: {done.file}", 1 if done.gaps else 0, warnings)


@command(
    "restore a backup zip",
    *ONE_VAULT,
    Option("--input", metavar="ZIP", type=path, required=True, help="the backup"),
    flag("--clean", "also delete the memory files that the backup lacks"),
    Option("--generated-at", metavar="TEXT", help="the time to name the pre-import backup by; default now"),
    DRY_RUN,
    writes=True,
)
def import_(args: Arguments, memory: Memory) -> Result:
    """Restore a backup zip. It is checked whole, what it will replace is saved first, and `undo` takes it back.

    Without --clean, files that the backup lacks stay. A workspace that does not exist is created.

    Example:
      memory_capture.py import --input backup.zip --dry-run
    """
    file = memory.context().path(args.input)
    done = memory.import_(
        file, clean=args.clean, generated_at=args.generated_at, announce=_announce, dry_run=args.dry_run
    )
    mode = "clean" if args.clean else "conservative"
    result = receipt(
        done.outcome,
        "Imported",
        mode=mode,
        pre_import_backup=done.backup,
        imported=file,
        ignored=as_records(done.ignored),
        kept=as_records(done.kept),
    )
    warnings = [*by_reason("not imported", done.ignored), *by_reason("kept", done.kept)]
    if args.dry_run:
        return Result(result.data, result.text, 0, warnings)
    # Scripts read these three lines, so all else goes to stderr.
    text = f"Import mode: {mode}\nPre-import backup: {done.backup or 'none needed'}\nImported backup: {file}"
    for action, label in (("updated", "replaced"), ("deleted", "deleted")):
        warnings += listed(label, [change.path for change in done.outcome.changes if change.action == action])
    return Result(result.data, text, 0, [*done.outcome.remarks, *warnings])


def _announce(backup: str) -> None:
    print(f"saved the files about to change: {backup}", file=sys.stderr, flush=True)


@write_command("take back the last write", flag("--redo", "bring back the last write that was taken back"))
def undo(args: Arguments, memory: Memory) -> Result:
    """Take back the last write made from this project and worktree, in every vault that it touched.

    Run it again to go further back. Others' later writes stay.
    It refuses when someone has edited one of the files since.

    Example:
      memory_capture.py undo --dry-run
    """
    done = memory.undo(redo=args.redo, dry_run=args.dry_run)
    first, *others = done.outcomes
    verdict = f"{'Redid' if args.redo else 'Undid'} {done.label}"
    more = [receipt(outcome, "And") for outcome in others]
    named = {"redone" if args.redo else "undone": done.label or None, "other_vaults": [each.data for each in more]}
    result = receipt(first, verdict, (), short=False, **named)
    about = [f"the write: {done.label}"] if args.dry_run and done.label else []
    return Result(result.data, "\n".join([result.text, *(each.text for each in more), *about]))


@command(
    "commit the memory files to git",
    *ONE_VAULT,
    Option("-m", "--message", default="", metavar="TEXT", help="the subject, after `docs(vault): `"),
    flag("--allow-deletions", "also commit notes that were deleted or moved"),
    flag("--push", "then run `git push`, which sends the whole branch"),
    flag("--dry-run", "show what would be committed and stage nothing"),
)
def commit(args: Arguments, memory: Memory) -> Result:
    """Commit the memory files, and nothing else, to git, under a `docs(vault):` message that names the tasks.

    It stops (exit 1) on deleted notes, raw clips or caches, conflict markers, possible secrets and other staged files.
    Private notes stay out, and so does any file whose new lines name one.

    Example:
      memory_capture.py commit --dry-run
    """
    from obsidian_memory.upkeep.files import PRIVATE, without_private

    done = memory.commit(args.message, allow_deletions=args.allow_deletions, push=args.push, dry_run=args.dry_run)
    left_out, private = without_private(done.left_out)
    data = {
        "commit": done.id,
        "message": done.message,
        "files": [mask(file) for file in done.files],
        "findings": [finding._replace(path=mask(finding.path))._asdict() for finding in done.findings],
        "left_out": as_records(left_out),
        "private": private,
        "pushed": done.pushed,
    }
    lines = [*_committed(done), *by_reason("left out", left_out)]
    if private:
        lines.append(f"left out ({PRIVATE}): {counted(private, 'file')}; the user can see which with `git status`")
    lines += ["pushed"] if done.pushed else []
    return Result(data, "\n".join(lines), 1 if done.findings else 0)


def _committed(done: Commit) -> list[str]:
    if done.findings:
        lines = [
            f"{mask(file)}{f':{line}' if line else ''}: {rule}: {text}" for file, line, rule, text in done.findings
        ]
        return [f"Nothing was committed: {counted(len(lines), 'finding')}", *capped(lines, _MAX_LISTED)]
    if not done.files:
        return ["Nothing to commit"]
    verdict = f"Committed {done.id}" if done.id else "Dry run; would commit"
    return [f"{verdict}: {done.message.splitlines()[0]}", *listed("files", done.files)]
