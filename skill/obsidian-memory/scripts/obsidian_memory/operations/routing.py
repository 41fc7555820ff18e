"""Which vault each part of a write goes to, when both a repository's vault and the user's own are in reach."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from obsidian_memory.errors import Failure
from obsidian_memory.markdown.note import named_note
from obsidian_memory.markdown.text import shorten
from obsidian_memory.markdown.titles import title_key
from obsidian_memory.model.records import Record
from obsidian_memory.operations.closeout.shape import Request
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.remember import Facts, dispute_lines, disputed_elsewhere, remember
from obsidian_memory.operations.retire import forget
from obsidian_memory.operations.writing import write_memory
from obsidian_memory.secrets.scan import secret_values
from obsidian_memory.vault.context import is_inside
from obsidian_memory.vault.discover import global_vault
from obsidian_memory.vault.edit import Outcome
from obsidian_memory.vault.project import current_project, find_place
from obsidian_memory.vault.vault import Vault

_MAX_FILLED_FILES = 20


class _Share:
    """What goes to one vault."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.facts: Facts = []
        self.withdrawn: list[Record] = []


def close_out(
    vault: Vault,
    request: Request,
    record: Callable[[Draft, Request], None],
    files: list[str],
    is_named: bool,
    dry_run: bool,
) -> tuple[Outcome, Draft]:
    """`is_named` says that the caller chose the vault, so that nothing goes to another.

    `files` are those that the task changed. A decision or a bug that cites none cites them, unless they are too many to
    say much about it.
    """
    # `remember` does without these.
    from obsidian_memory.operations.closeout.retry import fingerprint, has_landed, repeated_write
    from obsidian_memory.operations.closeout.task import task_title

    title = task_title(request)
    mark = [] if "from" in request else fingerprint(vault, title, request)
    for item in (*request.get("decisions", []), *request.get("bugs", [])):
        if 0 < len(files) <= _MAX_FILLED_FILES:
            item.setdefault("files", files)
    vault.context.secrets += secret_values(request)
    own, *others = _shares(vault, request, is_named)
    wider = None if is_named else _wider_vault(vault)
    replaced = _take_replaced_notes(vault, wider, request) if wider else []
    drafts: list[Draft] = []
    repeated = ""
    kept = {key: value for key, value in {**request, "facts": own.facts, "forget": own.withdrawn}.items() if value}

    def plan(draft: Draft) -> None:
        nonlocal repeated
        drafts.append(draft)
        draft.edit.fingerprint = mark
        if repeated := repeated_write(draft, title):
            draft.edit.remark("recorded earlier today; to say any of it anew, give the task another title")
        else:
            record(draft, kept)

    outcome = write_memory(vault, f"closeout: {title}", plan, dry_run=dry_run)
    _name_wider_disputes(outcome, own, wider)
    _with_others(outcome, [share for share in others if not has_landed(share.vault, repeated)], True, dry_run)
    unknown = drafts[-1].unknown_loops
    if wider and not has_landed(wider, repeated):
        unknown = _finish_earlier_work(outcome, wider, request, replaced, unknown, dry_run)
    if unknown:
        more = f" and {len(unknown) - 1} more" if unknown[1:] else ""
        outcome.remarks.append(f'not ticked: "{shorten(unknown[0], 40)}"{more}: no open loop matches')
    return outcome, drafts[-1]


def write_lines(vault: Vault, request: Request, is_named: bool, has_project: bool, dry_run: bool) -> Outcome:
    """Keep the request's `facts` and withdraw what it is to `forget`, outside any task."""
    first, *others = [share for share in _shares(vault, request, is_named) if share.facts or share.withdrawn]
    outcome = _with_others(_write(first, has_project, dry_run), others, has_project, dry_run)
    _name_wider_disputes(outcome, first, None if is_named else _wider_vault(first.vault))
    return outcome


def _wider_vault(vault: Vault) -> Vault | None:
    """The user's own, which may hold this project's records from before the repository had a vault."""
    with suppress(Failure):  # A write to the repository's vault lands whether or not that one is in reach.
        wider = global_vault(vault.context) if vault.is_shared else None
        return wider if wider and wider.root != vault.root else None
    return None


def _name_wider_disputes(outcome: Outcome, share: _Share, wider: Vault | None) -> None:
    if outcome.changes and share.facts and wider:
        with suppress(Failure):
            outcome.remarks.extend(dispute_lines(disputed_elsewhere(wider, share.facts), " in your own vault"))


def _take_replaced_notes(vault: Vault, wider: Vault, request: Request) -> list[Record]:
    """The notes of the wider vault that the request's notes supersede. The request no longer names them."""
    replaced = []
    for item in (item for key in ("decisions", "bugs", "notes") for item in request.get(key, [])):
        for name in [*item.get("supersedes", [])]:
            with suppress(Failure):  # The closeout itself says what is wrong with the name.
                share, old = _find([_Share(vault), _Share(wider)], [name], request.get("project", ""), False)[name]
                if share.vault is wider and (old.path in name or title_key(old.title) == title_key(named_note(name))):
                    replaced.append(old)
                    item["supersedes"].remove(name)
    return replaced


def _finish_earlier_work(
    outcome: Outcome, wider: Vault, request: Request, replaced: list[Record], done: list[str], dry_run: bool
) -> list[str]:
    """Retire what a closeout ends in the wider vault. Returns the lines of `done` that close no loop there either."""
    from obsidian_memory.operations.checkpoint import clear_finished, has_checkpoint
    from obsidian_memory.operations.closeout.task import task_title
    from obsidian_memory.operations.loops import close_loops

    title, unknown = task_title(request), [*done]
    is_saved, has_state = has_checkpoint(wider, title), "state" in request and "from" not in request
    project = (request.get("project") or current_project(wider)) if is_saved or has_state or done else ""

    def plan(draft: Draft) -> None:
        standing = draft.catalog.standing
        states = [*filter(standing.is_current, standing.states(project))] if has_state and project else []
        forget(draft, [*replaced, *states], None)
        unknown[:] = close_loops(draft, done, project)
        if is_saved:
            clear_finished(draft, title, project)

    if replaced or done or is_saved or (has_state and project):
        _also(outcome, wider, "also changed", partial(write_memory, wider, f"closeout: {title}", plan, dry_run=dry_run))
    return unknown


def _write(share: _Share, has_project: bool, dry_run: bool) -> Outcome:
    # In a vault for many projects, a fact learnt in one must not turn up unasked in the others.
    place = find_place(share.vault.context) if has_project else None
    if place and share.vault.is_shared and not is_inside(share.vault.root, place.root):
        place = None  # Another repository's name is no business of this team's.

    def plan(draft: Draft) -> None:
        forget(draft, share.withdrawn, place)
        remember(draft, share.facts, place)

    label = f"remember: {share.facts[0]['text']}" if share.facts else f"forget: {share.withdrawn[0].title}"
    return write_memory(share.vault, label, plan, dry_run=dry_run)


def _with_others(outcome: Outcome, others: list[_Share], has_project: bool, dry_run: bool) -> Outcome:
    for share in (share for share in others if share.facts or share.withdrawn):
        is_personal = any(fact["kind"] == "preference" for fact in share.facts)
        what = "preferences go to your own vault" if is_personal else "also changed"
        _also(outcome, share.vault, what, partial(_write, share, has_project, dry_run))
    return outcome


def _also(outcome: Outcome, vault: Vault, what: str, write: Callable[[], Outcome]) -> None:
    """Make a write to another vault, and tell of it in the first one's receipt."""
    try:
        other = write()
    except Failure as error:
        outcome.remarks.append(f"not kept in {vault.root}; repeat it once this is mended: {error}")
    else:
        remarks = [f"{what}: {vault.root}", *other.remarks] if other.changes else []
        outcome.remarks.extend([remark for remark in remarks if remark not in outcome.remarks])


def _shares(vault: Vault, request: Request, is_named: bool) -> list[_Share]:
    """The first is the given vault's. A preference goes to the user's own, and a correction to the old record's."""
    facts: Facts = request.get("facts", [])
    handles = [*request.get("forget", []), *(handle for fact in facts for handle in fact.get("supersedes", []))]
    is_personal = vault.is_shared and any(fact.get("kind") == "preference" for fact in facts)
    wider = global_vault(vault.context) if not is_named and (handles or is_personal) else None
    shares = {each.root: _Share(each) for each in (wider, vault) if each}
    own = shares[vault.root]
    personal = shares[wider.root] if wider and vault.is_shared else own
    ordered = [own, *(share for share in shares.values() if share is not own)]
    found = _find(ordered, handles, request.get("project", ""), is_named)
    for share, record in (found[handle] for handle in request.get("forget", [])):
        share.withdrawn.append(record)
    for fact in facts:
        olds = [found[handle] for handle in fact.get("supersedes", [])]
        # A corrected rule is still a rule.
        kind = fact.get("kind", "fact")
        kind = next((old.kind for _, old in olds if old.is_rule), kind) if kind == "fact" else kind
        home = personal if kind == "preference" else olds[0][0] if olds else own
        home.facts.append({**fact, "kind": kind, "supersedes": [old for share, old in olds if share is home]})
        for share, old in olds:
            share.withdrawn.extend([] if share is home else [old])
    return ordered


def _find(shares: list[_Share], handles: list[str], project: str, is_named: bool) -> dict[str, tuple[_Share, Record]]:
    if not handles:
        return {}
    from obsidian_memory.operations.handles import find_record

    vaults = [share.vault for share in shares]
    projects = [project or current_project(vault, may_run_git=True) for vault in vaults]
    found = {handle: find_record(vaults, handle, projects, not is_named) for handle in handles}
    return {handle: (shares[vaults.index(vault)], record) for handle, (vault, record) in found.items()}
