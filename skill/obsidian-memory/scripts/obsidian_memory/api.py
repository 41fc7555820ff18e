"""The one way into a memory, for the command line, the hooks, the MCP server and other programs.

Each method imports what it needs, because a hook or a recall must not wait for the code that writes.
"""

from __future__ import annotations

import os

from obsidian_memory.errors import Failure, Refused
from obsidian_memory.operations.agent_text import BRIEF_TOKENS
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.discover import MissingVault, find_vault, find_vaults, vault_root, vaults_in_reach
from obsidian_memory.vault.git import repository_root
from obsidian_memory.vault.vault import Vault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Union

    from obsidian_memory.index.store import VaultIndex
    from obsidian_memory.operations.brief import Brief
    from obsidian_memory.operations.closeout.shape import Request
    from obsidian_memory.operations.closeout.task import Recorded
    from obsidian_memory.operations.draft import Draft
    from obsidian_memory.operations.recall.answer import Answer
    from obsidian_memory.operations.recall.unasked import Unasked
    from obsidian_memory.operations.undo import Undone
    from obsidian_memory.review.distill import Distilled
    from obsidian_memory.review.inbox import Closed, ShownPage
    from obsidian_memory.upkeep.backup import Exported, Restored
    from obsidian_memory.upkeep.commit import Commit
    from obsidian_memory.upkeep.doctor.check import Checkup
    from obsidian_memory.upkeep.erase import Erasure
    from obsidian_memory.upkeep.evaluation import Verdict
    from obsidian_memory.upkeep.graphify import Graph
    from obsidian_memory.upkeep.mirror import Mirrored
    from obsidian_memory.upkeep.report import Report
    from obsidian_memory.upkeep.secret_scan import SecretScan
    from obsidian_memory.vault.edit import Outcome

    Warnings = list[str]
    AnyPath = Union[str, os.PathLike[str]]


class Memory:
    """The memory as seen from a folder, by default the current one, which tells the project and the vaults.

    `workspace` names one vault instead, and `use_global` picks the global one. `env` stands in for the environment.
    `may_fork` lets a second process help with a large vault, which only a program without threads should allow.
    Every call reads the clock and the notes afresh. One that cannot be done raises `Failure`, and changes nothing.
    """

    def __init__(
        self,
        folder: AnyPath | None = None,
        *,
        workspace: AnyPath | None = None,
        use_global: bool = False,
        env: Mapping[str, str] | None = None,
        may_fork: bool = False,
    ) -> None:
        self.folder = os.getcwd() if folder is None else os.path.realpath(folder)
        self.workspace = _typed(workspace)
        self.use_global = use_global
        self.env = os.environ if env is None else env
        self.may_fork = may_fork

    def brief(
        self, project: str = "", *, tokens: int = BRIEF_TOKENS, unasked: bool = False, rules_only: bool = False
    ) -> Brief:
        """Where things stand. Outside any known project it covers them all, unless `unasked`."""
        context, vaults, warnings = self._reach()
        indexes = _indexes(vaults, is_surface_only=True)

        from obsidian_memory.index.repository import describe_sources
        from obsidian_memory.operations.brief import brief

        root = self._repository()
        sources = describe_sources(context, root) if root and not (project or rules_only) else ""
        found = brief(indexes, project, tokens=tokens, unasked=unasked, rules_only=rules_only, sources=sources)
        found.warnings[:0] = warnings
        return found

    def recall(
        self,
        *phrasings: str,
        file: AnyPath = "",
        project: str = "",
        type: str = "",
        tag: str = "",
        since: str = "",
        until: str = "",
        as_of: str = "",
        limit: int = 10,
    ) -> Answer:
        """The records that answer a question, best first. With a filter and no question, those that pass it."""
        file = os.fspath(file)
        if not any((phrasings, file, project, type.strip(), tag.strip(), since, until)):
            raise Failure(
                "there is no question.", 'Give one, as in "why did we drop Redis", or a filter such as a file.'
            )
        dates = [*map(_iso_date, (since, until, as_of))]
        warnings: list[str] = []
        context, root = self.context(), self._repository()
        # The repository answers even for someone who has no vault.
        vaults = vaults_in_reach(context, warnings) if root else self.vaults(warnings)
        warnings += [warning for vault in vaults for warning in vault.warnings()] if root else []
        indexes = _indexes(vaults)

        from obsidian_memory.markdown.note import named_note
        from obsidian_memory.operations.recall.answer import cited_path, recall
        from obsidian_memory.search.lookup import Scope

        scope = Scope(named_note(project), type.strip(), tag.strip(), file and cited_path(file, context), *dates)
        answer = recall(indexes, phrasings, scope, limit, Vault(root, context) if root else None)
        answer.warnings[:0] = warnings
        return answer

    def unasked(self) -> Unasked:
        """The search that hooks use, for a prompt, an opened file or an error."""
        from obsidian_memory.operations.recall.unasked import Unasked

        return Unasked(self.vaults([]), self.context(), with_repository=self.workspace is None)

    def closeout(self, request: Mapping[str, object], *, dry_run: bool = False) -> Recorded:
        """Record a finished task. `request` has the keys that `closeout --help` lists."""
        from obsidian_memory.operations.closeout.shape import read_closeout
        from obsidian_memory.operations.closeout.task import Recorded
        from obsidian_memory.upkeep.doctor.note_rules import count_written

        checked = read_closeout(dict(request))
        if "from" in checked:
            from obsidian_memory.review.inbox import close_out_item

            outcome, draft = close_out_item(self.context(), checked, self.workspace, self.use_global, dry_run)
        else:
            outcome, draft = _close_out_here(self._vault(), checked, self._is_named, dry_run)
        return Recorded(outcome, {} if dry_run else count_written(outcome, draft.resolver))

    def checkpoint(self, request: Mapping[str, object], *, dry_run: bool = False) -> Outcome:
        """Save unfinished work. `request` has the keys that `checkpoint --help` lists."""
        from obsidian_memory.operations.checkpoint import save_checkpoint
        from obsidian_memory.operations.closeout.shape import read_checkpoint
        from obsidian_memory.secrets.scan import secret_values

        checked, vault = read_checkpoint(dict(request)), self._vault()
        vault.context.secrets += secret_values(checked)
        return save_checkpoint(vault, checked, dry_run)

    def clear_checkpoint(self, task: str = "", *, dry_run: bool = False) -> Outcome:
        """Move unfinished work to the buffer: the caller's own, or that of the task or project named."""
        from obsidian_memory.operations.checkpoint import drop_checkpoint

        return drop_checkpoint(self._vault(), task, dry_run)

    def remember(
        self,
        text: str,
        *,
        kind: str = "fact",
        importance: float = 0.7,
        supersedes: str | Sequence[str] = (),
        dry_run: bool = False,
    ) -> Outcome:
        """Keep one fact. `supersedes` names the records that it makes history."""
        from obsidian_memory.operations.closeout.shape import FACT
        from obsidian_memory.operations.routing import write_lines

        replaced = {"supersedes": supersedes if isinstance(supersedes, str) else [*supersedes]} if supersedes else {}
        fact = FACT({"text": text, "kind": kind, "importance": importance, **replaced}, "")
        return write_lines(self._vault(), {"facts": [fact]}, self._is_named, not self.use_global, dry_run)

    def forget(self, what: str, *, dry_run: bool = False) -> Outcome:
        """Withdraw the one record that `what` names: by its path and line, its title, or its words."""
        from obsidian_memory.operations.routing import write_lines

        if not what.strip():
            raise Failure("nothing is named to forget.", "Give a record's words, its title, or its path and line.")
        return write_lines(self._vault(), {"forget": [what]}, self._is_named, not self.use_global, dry_run)

    def erase(self, text: str, *, dry_run: bool = True) -> tuple[Erasure, Warnings]:
        """List where some words are. With `dry_run=False`, remove them and the undo history for good."""
        from obsidian_memory.upkeep.erase import erase

        warnings: list[str] = []
        nearest = self._vault()
        vaults = [nearest] if self._is_named else vaults_in_reach(nearest.context, warnings)
        return erase(vaults, text, dry_run=dry_run), warnings

    def undo(self, *, redo: bool = False, dry_run: bool = False) -> Undone:
        """Take back the last write made from this folder, or with `redo` bring back the last one taken back."""
        from obsidian_memory.operations.undo import undo
        from obsidian_memory.review.transcripts.recording import set_undone

        done = undo(self.context(), self.workspace, self.use_global, redo=redo, dry_run=dry_run)
        if done.write_id and not dry_run:
            first = done.outcomes[0]
            first.remarks.extend(set_undone(first.vault, done.write_id, not redo))
        return done

    def inbox(self) -> tuple[list[dict[str, str]], Warnings]:
        """The proposals, clips and conversations that wait, each with its id, kind and preview."""
        from obsidian_memory.review.inbox import list_items

        context, vaults, warnings = self._reach()
        return list_items(context, vaults, warnings), warnings

    def inbox_show(self, name: str, *, page: int = 1) -> tuple[ShownPage, Warnings]:
        """A page of the item with this id or path."""
        from obsidian_memory.review.inbox import show

        context, vaults, warnings = self._reach()
        return show(context, vaults, name, page), warnings

    def inbox_apply(self, *names: str, rebase: bool = False, dry_run: bool = False) -> tuple[Closed, Warnings]:
        """Apply these proposals, and keep the approved lines as facts."""
        from obsidian_memory.review.inbox import apply

        context, vaults, warnings = self._reach()
        return apply(context, vaults, [*dict.fromkeys(names)], rebase, dry_run, warnings), warnings

    def inbox_skip(self, *names: str, dry_run: bool = False) -> tuple[Closed, Warnings]:
        """Close these items without keeping them."""
        from obsidian_memory.review.inbox import skip

        context, vaults, warnings = self._reach()
        return skip(context, vaults, [*dict.fromkeys(names)], dry_run), warnings

    def propose(self, request: Mapping[str, object], *, dry_run: bool = False) -> tuple[Outcome, str]:
        """Store an edit for review. Also returns its id, or "" when the note already is as it asks."""
        from obsidian_memory.review.applying import propose
        from obsidian_memory.review.proposal import read_request

        proposal = read_request(dict(request))
        return propose(self._vault(), proposal, self.workspace is None, dry_run)

    def distill(self, *, days: int = 7, dry_run: bool = False) -> list[Distilled]:
        """Turn candidates into proposals for MEMORY.md. There is one result for each vault written to."""
        from obsidian_memory.review.distill import distill

        return distill(self._vault(), days, self.workspace is None, dry_run)

    def preflight(self, *kinds: str) -> tuple[dict[str, int], Warnings]:
        """How many items of these kinds, or of each, wait for a scheduled run."""
        from obsidian_memory.review.transcripts.waiting import count_scheduled

        context, vaults, warnings = self._reach()
        return count_scheduled(context, vaults, kinds, warnings), warnings

    def doctor(
        self,
        *,
        fix: bool = False,
        ghosts: Sequence[str] = (),
        everywhere: bool = False,
        rules: Sequence[str] = (),
        output: AnyPath | None = None,
        dry_run: bool = False,
    ) -> tuple[Checkup, Warnings]:
        """Look for rot in every vault in reach. With `fix` or `ghosts`, mend the nearest one and look at that."""
        from obsidian_memory.upkeep.doctor.check import check_up

        def mend(vault: Vault) -> Outcome:
            from obsidian_memory.upkeep.doctor.repair import repair  # Looking is the usual job, and needs none of it.

            return repair(vault, fix, [*ghosts], everywhere, dry_run)

        warnings: list[str] = []
        vaults = [self._vault()] if fix or ghosts else self.vaults(warnings)
        return check_up(vaults, mend if fix or ghosts else None, everywhere, rules, _typed(output), dry_run), warnings

    def merge(self, first: str, second: str, *, dry_run: bool = False) -> Outcome:
        """Fold two notes, named by path or title, into the better-linked one."""
        from obsidian_memory.upkeep.merge import merge

        return merge(self._vault(), first, second, dry_run)

    def report(self, *, output: AnyPath | None = None) -> Report:
        """Which memory files the vault has. `output` also saves that as Markdown."""
        from obsidian_memory.upkeep.report import make_report

        return make_report(self._vault_or_refuse(), _typed(output))

    def secret_scan(self, *paths: AnyPath) -> SecretScan:
        """Find secrets in files and folders, inside a vault or not."""
        from obsidian_memory.upkeep.secret_scan import scan_paths

        return scan_paths(self.context(), [os.fspath(path) for path in paths])

    def graphify(self, *, html: bool = False) -> Graph:
        """Build Graphify's graph of the vault."""
        from obsidian_memory.upkeep.graphify import build_graph

        return build_graph(self._vault(), html)

    def evaluate(self, *, cases: AnyPath | None = None, top: int = 3) -> tuple[list[Verdict], Warnings]:
        """Replay the vault's retrieval cases, or those in the file `cases`."""
        from obsidian_memory.upkeep.evaluation import evaluate

        return evaluate(self._vault(), _typed(cases), top)

    def export(self, output: AnyPath, *, generated_at: str | None = None) -> Exported:
        """Write a backup. `output` is a .zip file, or a folder for a dated one."""
        from obsidian_memory.upkeep.backup import export

        return export(self._vault_or_refuse(), os.fspath(output), generated_at)

    def mirror(self, folder: AnyPath, *, dry_run: bool = False) -> Mirrored:
        """Keep a one-way copy in a folder inside another vault."""
        from obsidian_memory.upkeep.mirror import mirror

        return mirror(self._vault_or_refuse(), self.context().path(os.fspath(folder)), dry_run)

    def import_(
        self,
        file: AnyPath,
        *,
        clean: bool = False,
        generated_at: str | None = None,
        announce: Callable[[str], object] = lambda backup: None,
        dry_run: bool = False,
    ) -> Restored:
        """Restore a backup, making `workspace` if need be. `announce` is told the pre-import backup's path first."""
        from obsidian_memory.upkeep.backup import restore

        context = self.context()
        vault = self._vault() if self.workspace is None else Vault(vault_root(context, self.workspace), context)
        file = context.path(os.fspath(file))
        return restore(vault, file, clean=clean, dry_run=dry_run, generated_at=generated_at, announce=announce)

    def commit(
        self, subject: str = "", *, allow_deletions: bool = False, push: bool = False, dry_run: bool = False
    ) -> Commit:
        """Commit the memory files to git, unless the result has findings."""
        from obsidian_memory.upkeep.commit import Committer

        return Committer(self._vault()).commit(subject, allow_deletions, push, dry_run)

    def bootstrap(
        self,
        *,
        default: bool = False,
        language: str | None = None,
        subject: str = "",
        terms: Sequence[str] = (),
        project: str = "",
        dry_run: bool = False,
    ) -> tuple[Outcome, bool]:
        """Create a vault, or add what one lacks. Also returns whether it is this repository's own, in docs/vault."""
        from obsidian_memory.operations.bootstrap import Setup, choose_folder, create_vault

        context = self.context()
        root = choose_folder(context, self.workspace, default)
        return create_vault(context, root, Setup(language, subject, [*terms], project), default, dry_run)

    def refresh(self, *, dry_run: bool = False) -> Outcome:
        """Rebuild the views, as after editing notes by hand."""
        from obsidian_memory.operations.writing import refresh

        return refresh(self._vault(), dry_run)

    @property
    def _is_named(self) -> bool:
        return self.workspace is not None or self.use_global

    def _repository(self) -> str | None:
        """The top of the repository that is a source too. There is none when one vault is named."""
        return None if self._is_named else repository_root(self.folder)

    def context(self) -> Context:
        """The folder, the environment and the clock, as they are now."""
        return Context(self.folder, self.env, self.may_fork)

    def _vault(self) -> Vault:
        return find_vault(self.context(), self.workspace, self.use_global)

    def _vault_or_refuse(self) -> Vault:
        """Scripts rely on exit status 1 when `report` or `export` finds no such folder."""
        try:
            return self._vault()
        except MissingVault as error:
            raise Refused(str(error)) from None

    def _reach(self) -> tuple[Context, list[Vault], Warnings]:
        warnings: list[str] = []
        vaults = self.vaults(warnings)
        return vaults[0].context, vaults, warnings

    def vaults(self, warnings: list[str]) -> list[Vault]:
        """Those that a read covers, the nearest first. What a reader should know is added to `warnings`."""
        return [self._vault()] if self.use_global else find_vaults(self.context(), self.workspace, warnings)


def _indexes(vaults: list[Vault], is_surface_only: bool = False) -> list[VaultIndex]:
    """Call it before importing what reads them, so that a large vault is walked meanwhile."""
    from obsidian_memory.vault.scan import ReadersScan

    scans = [ReadersScan(vault.root, is_surface_only, vault.context.may_fork) for vault in vaults]

    from obsidian_memory.index.store import VaultIndex

    return [*map(VaultIndex, vaults, scans)]


def _close_out_here(vault: Vault, request: Request, is_named: bool, dry_run: bool) -> tuple[Outcome, Draft]:
    """For work that has just been done: it cites the files that changed, and closes the running conversation."""
    from obsidian_memory.operations.closeout.task import record_task
    from obsidian_memory.operations.routing import close_out
    from obsidian_memory.review.transcripts.recording import mark_live
    from obsidian_memory.vault.changed_files import changed_files, clear_changed_files
    from obsidian_memory.vault.project import find_place

    def record(draft: Draft, kept: Request) -> None:
        record_task(draft, kept, find_place(vault.context), vault.context.today)

    files = changed_files(vault.context)
    done = close_out(vault, request, record, files, is_named, dry_run)
    if not dry_run:
        mark_live(vault.context, vault)
        if files:
            clear_changed_files(vault.context)
    return done


def default_limit(phrasings: Sequence[str], kind: str) -> int:
    """The rules in force and the open loops are short, and are wanted whole."""
    return 100 if not phrasings and kind.strip().lower() in ("rule", "loop") else 10


def _typed(path: AnyPath | None) -> str | None:
    return None if path is None else os.fspath(path)


def _iso_date(typed: str) -> str:
    from obsidian_memory.markdown.dates import parse_date

    if typed and not parse_date(typed):
        raise Failure(f'"{typed}" is not a date.', "Write it as YYYY-MM-DD.")
    return parse_date(typed)
