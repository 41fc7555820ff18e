"""The one list of all that waits for review, and the ways to close an item: apply it, skip it, or close it out.

A web clip is someone else's text, and is kept only as a summary that names its source.
"""

from __future__ import annotations

import html
import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

from obsidian_memory.errors import Failure, Refused
from obsidian_memory.markdown.note import Note
from obsidian_memory.markdown.text import counted, decode_note, shorten
from obsidian_memory.markdown.titles import title_words
from obsidian_memory.operations.agent_text import fence
from obsidian_memory.operations.closeout.shape import Request
from obsidian_memory.operations.closeout.task import record_task
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.request import without_controls
from obsidian_memory.operations.routing import close_out
from obsidian_memory.operations.writing import with_draft, write_memory
from obsidian_memory.review import applying, pending
from obsidian_memory.review.proposal import read_proposal
from obsidian_memory.review.transcripts import recording
from obsidian_memory.review.transcripts.digest import PAGE, digest, mark_done
from obsidian_memory.review.transcripts.registry import Conversation
from obsidian_memory.review.transcripts.waiting import find, vault_for, waiting
from obsidian_memory.secrets.scan import mask
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.discover import find_vault, find_vaults
from obsidian_memory.vault.edit import Edit, Outcome, on_disk
from obsidian_memory.vault.project import find_place
from obsidian_memory.vault.vault import Vault

_PREVIEW_LENGTH = 120
MAX_CLIP_BYTES = 2_000_000
_HEAD_BYTES, _PROPERTIES_BYTES = 4_000, 64_000
# In characters. A quotation may reach half of a short clip, within these bounds.
MIN_QUOTE, MAX_QUOTE = 150, 600
MAX_SUMMARY = 5_000
# So many words in a row are not the same by chance.
_RUN = 8


class InboxFile(NamedTuple):
    """A proposal or a clip: an item that is a file in a vault."""

    id: str
    kind: str
    vault: Vault
    path: str


class ShownPage(NamedTuple):
    id: str
    kind: str
    page: int
    pages: int
    text: str


class Closed(NamedTuple):
    """The ids of the items that were applied or skipped, and the writes that did it."""

    files: list[str]
    conversations: list[str]
    outcomes: list[Outcome]


def list_items(context: Context, vaults: Sequence[Vault], warnings: list[str]) -> list[dict[str, str]]:
    items = []
    for vault in vaults:
        approved = InboxFile(pending.APPROVED_ID, "proposal", vault, pending.approved_path(vault))
        if preview := _preview(approved):
            items.append(_listed(approved, preview))
        outdated = _outdated(vault)
        for item in _filed(vault, closed=False):
            reason = "private" if _is_private(item) else "no longer applies" if item.path in outdated else ""
            # The file's name repeats its words, so that is left out too.
            items.append(_listed(item._replace(path=""), f"({reason})") if reason else _listed(item, _preview(item)))
    conversations = waiting(context, vaults)
    warnings += conversations.warnings
    return items + [
        {"id": each.id, "kind": "transcript", "preview": each.preview}
        | {"date": each.date, "host": each.host, "summary": each.summary}
        for each in conversations.items
    ]


def _outdated(vault: Vault) -> set[str]:
    """The paths of the proposals whose target or words have been retired or made private."""
    proposals, paths = dict(applying.read_proposals(vault, pending.proposal_paths(vault))), set()

    def check(draft: Draft) -> None:
        for path, proposal in proposals.items():
            try:
                applying.check_applies(draft, proposal, "")
            except (Refused, OSError):
                paths.add(path)

    if proposals:
        with_draft(Edit(vault), check)
    return paths


def _is_private(item: InboxFile) -> bool:
    try:
        return Note(item.path, _head(item, _PROPERTIES_BYTES)).private
    except (Refused, OSError):
        return False  # Nothing of it can be shown.


def find_item(context: Context, vaults: Sequence[Vault], name: str) -> InboxFile | Conversation:
    """The item with this id or path. One that was closed is still found, so that a retry is harmless."""
    # Within a vault, an item that waits hides a closed one with the same id.
    named = {
        vault.root: item
        for vault in vaults
        for closed in (True, False)
        for item in _filed(vault, closed)
        if name.lower() == item.id or name in (item.path, vault.file(item.path))
    }
    if len(named) > 1:
        raise Refused(f"{name} is in {' and in '.join(named)}.", "Choose with --workspace.")
    if found := next(iter(named.values()), None) or find(context, vaults, name):
        return found
    raise Refused(f'no inbox item is named "{shorten(mask(name), 80)}".', "Run `inbox` for the ids.")


def show(context: Context, vaults: Sequence[Vault], name: str, page: int) -> ShownPage:
    """A page of a proposal's diff, a clip's text or a conversation's digest: masked, and fenced as data."""
    item = None if name == pending.APPROVED_ID else find_item(context, vaults, name)
    name = item.id if item else name
    if isinstance(item, Conversation):
        kind, (heading, body, pages) = "transcript", digest(context, item, page)
    else:
        kind, (standing, body) = item.kind if item else "proposal", _describe(vaults, item)
        body = mask(without_controls(body)).strip()
        pages = max(1, math.ceil(len(body) / PAGE))
        heading = f"{kind}, page {page} of {pages}. {standing}" if pages > 1 else f"{kind}. {standing}"
        body = body[(page - 1) * PAGE : page * PAGE]
    if not 1 <= page <= pages:
        raise Failure(f"{name} has {counted(pages, 'page')}, so no page {page}.")
    more = [f"Next: inbox show {name} --page {page + 1}"] if page < pages else []
    return ShownPage(name, kind, page, pages, "\n".join([f"{name}: {heading}", fence(body), *more]))


def _describe(vaults: Sequence[Vault], item: InboxFile | None) -> tuple[str, str]:
    """Where an item, or else the approved lines, stand; and their text."""
    if not item:
        lines = [f"- {line}" for vault in vaults for line in approved_lines(vault)]
        return f"{counted(len(lines), 'line')}. To keep them as facts: inbox apply", "\n".join(lines)
    if _is_private(item):
        raise Refused(f"{item.id} is private.", "The user can read it in the vault, or you can skip it.")
    if item.kind == "clip":
        standing = f'Raw and unreviewed. To keep it, summarise it in a closeout with "from": "{item.id}"'
        return standing, read_clip(item.vault, item.path)
    return applying.describe(item.vault, item.path)


def apply(
    context: Context, vaults: Sequence[Vault], names: list[str], rebase: bool, dry_run: bool, warnings: list[str]
) -> Closed:
    """Apply the named proposals, and then the approved lines of each vault."""
    items = [find_item(context, vaults, name) for name in names if name != pending.APPROVED_ID]
    if others := [item.id for item in items if isinstance(item, Conversation) or item.kind != "proposal"]:
        raise Refused(f"{others[0]} is no proposal.", 'Keep it with a `closeout` that has "from".')
    ids = list(dict.fromkeys(item.id for item in items))

    def plan(draft: Draft, proposals: list[InboxFile]) -> None:
        applying.apply(draft, [item.id for item in proposals], rebase)

    outcomes = _write_each_vault(items, f"inbox apply {' '.join(ids)}", plan, dry_run)
    for vault in filter(approved_lines, vaults):
        try:
            outcomes.append(write_memory(vault, "inbox apply approved", applying.apply_approved, dry_run=dry_run))
        except Failure as error:
            if not outcomes:
                raise
            warnings.append(f"the approved lines still wait: {error}")
    return Closed(ids, [], list(map(_without_siblings, outcomes)))


def skip(context: Context, vaults: Sequence[Vault], names: list[str], dry_run: bool) -> Closed:
    if pending.APPROVED_ID in names:
        raise Refused("approved lines cannot be skipped.", f"To withdraw them, delete them from {layout.APPROVED}.")
    items = [find_item(context, vaults, name) for name in names]

    def plan(draft: Draft, files: list[InboxFile]) -> None:
        for item in files:
            if item.kind == "clip":
                put_away(draft.edit, item.path)
            else:
                applying.close(draft, item.path, applying.SKIPPED)

    outcomes = _write_each_vault(items, "inbox skip", plan, dry_run)
    conversations = [item for item in items if isinstance(item, Conversation)]
    for conversation in () if dry_run else conversations:
        recording.add_mark(vaults[0], conversation.source.key, recording.SKIPPED, conversation.position)
    files = [item.id for item in items if item not in conversations]
    return Closed(files, [item.id for item in conversations], outcomes)


def _without_siblings(outcome: Outcome) -> Outcome:
    """Other proposals only get the target's new hash, and there can be a hundred of them."""
    siblings = set(pending.proposal_paths(outcome.vault))
    changes = [each for each in outcome.changes if each.action != "updated" or each.path not in siblings]
    return outcome._replace(changes=changes)


def _write_each_vault(
    items: list[InboxFile | Conversation], label: str, plan: Callable[[Draft, list[InboxFile]], None], dry_run: bool
) -> list[Outcome]:
    files: dict[Vault, list[InboxFile]] = {}
    for item in dict.fromkeys(item for item in items if isinstance(item, InboxFile)):
        files.setdefault(item.vault, []).append(item)

    def write_in(vault: Vault, dry_run: bool) -> Outcome:
        return write_memory(vault, label, lambda draft: plan(draft, files[vault]), dry_run=dry_run)

    for vault in list(files)[1:]:  # A refusal in the second vault must come before the first is written.
        write_in(vault, True)
    return [write_in(vault, dry_run) for vault in files]


def approved_lines(vault: Vault) -> list[str]:
    return [item.text for item in pending.read_approved(mask(pending.approved_text(vault)))]


def _filed(vault: Vault, closed: bool) -> Iterator[InboxFile]:
    for path in pending.proposal_paths(vault, pending.CLOSED_PROPOSALS if closed else layout.INBOX):
        yield InboxFile(pending.proposal_id(path), "proposal", vault, path)
    for path in pending.clip_paths(vault, closed):
        yield InboxFile(pending.clip_id(path), "clip", vault, path)


def _preview(item: InboxFile) -> str:
    try:
        if item.id == pending.APPROVED_ID:
            lines = approved_lines(item.vault)
            return f"{counted(len(lines), 'approved line')} to apply: {lines[0]}" if lines else ""
        if item.kind == "clip":
            return _clip_headline(item)
        return read_proposal(item.path, mask(item.vault.read(item.path) or "")).summary
    except (Refused, OSError):
        return f"cannot be read: {item.path}"


def _listed(item: InboxFile, preview: str) -> dict[str, str]:
    preview = shorten(mask(without_controls(preview)), _PREVIEW_LENGTH)
    return {"id": item.id, "kind": item.kind, "preview": preview, "vault": item.vault.root, "path": mask(item.path)}


def close_out_item(
    context: Context, request: Request, workspace: str | None, use_global: bool, dry_run: bool
) -> tuple[Outcome, Draft]:
    """A closeout of the conversation or the clip that its "from" names, which then leaves the inbox."""
    is_named = workspace is not None or use_global
    vaults = [find_vault(context, workspace, use_global)] if is_named else find_vaults(context, None, [])
    found = find_item(context, vaults, request["from"])
    if isinstance(found, Conversation):
        own = vaults[0] if is_named else vault_for(context, vaults, found.cwd)
        vault, day = own or find_vault(context, None, use_global=True), found.date
        place = find_place(context, os.path.realpath(found.cwd)) if os.path.isabs(found.cwd) else None
    elif found.kind == "clip":
        check_summary(found.vault, found.path, request)
        vault, day, place = found.vault, context.today, find_place(context)
    else:
        raise Refused(f'"from": {found.id} is a proposal.', f"Use `inbox apply {found.id}`.")

    def record(draft: Draft, kept: Request) -> None:
        record_task(draft, kept, place, day)
        if isinstance(found, InboxFile):
            put_away(draft.edit, found.path)

    outcome, draft = close_out(vault, request, record, [], is_named, dry_run)
    if isinstance(found, Conversation) and not dry_run:
        outcome.remarks.extend(mark_done(vault, found))
    return outcome, draft


def _head(item: InboxFile, size: int) -> str:
    with open(item.vault.file(item.path), "rb") as file:
        return decode_note(file.read(size), file.name)


def _clip_headline(item: InboxFile) -> str:
    """A clip's title and address, masked."""
    # A line that the read has cut could end in half a secret.
    note = Note(item.path, mask(_head(item, _HEAD_BYTES).rpartition("\n")[0]))
    return mask(" ".join(filter(None, (note.title, note.field("source") or note.field("url")))))


def read_clip(vault: Vault, path: str) -> str:
    if os.path.getsize(vault.file(path)) > MAX_CLIP_BYTES:
        raise Refused(f"{path} is over {MAX_CLIP_BYTES:,} bytes.", "Clip less of it, or skip it.")
    text = vault.read(path) or ""
    return _without_markup(text) if path.lower().endswith((".html", ".htm")) else text


def _without_markup(page: str) -> str:
    page = re.sub(r"(?is)<(script|style)\b.*?(?:</\1\s*>|\Z)|<[a-z/!][^<>]*>", " ", page)
    return "\n".join(" ".join(line.split()) for line in html.unescape(page).split("\n") if line.strip())


def check_summary(vault: Vault, path: str, request: Request) -> None:
    """Refuse a closeout that would keep the clip without its source, or keep the article itself."""
    notes = [item for key in ("decisions", "bugs", "notes") for item in request.get(key, [])]
    if not notes or not all("source" in item for item in notes):
        raise Refused(
            'keeping a clip needs a note, and "source" on each note: its address, or its author and title.',
            f"See `inbox show {pending.clip_id(path)}`.",
        )
    prose = _prose(request)
    article = _words(read_clip(vault, path))
    allowed = min(MAX_QUOTE, max(MIN_QUOTE, _length(article) // 2))
    if (copied := _copied(_words(prose), article)) > allowed:
        raise Refused(
            f"{copied:,} characters are pasted from the clip; a quotation may have {allowed}.",
            "Summarise it in your own words.",
        )
    if len(prose) > MAX_SUMMARY:
        raise Refused(
            f"{len(prose):,} characters are an article, not a summary; the limit is {MAX_SUMMARY:,}.",
            "Keep the conclusions.",
        )


def _prose(value: object) -> str:
    """All that a request says, wherever it puts it."""
    if isinstance(value, (dict, list)):
        return "\n".join(map(_prose, value.values() if isinstance(value, dict) else value))
    return str(value)


def _words(text: str) -> list[str]:
    """Without addresses, so that a paste is the same words whether or not it brought its links along."""
    return title_words(re.sub(r"\]\([^()\s]*\)|https?://\S+", " ", text))


def _length(words: list[str]) -> int:
    return sum(len(word) + 1 for word in words)


def _copied(words: list[str], article: list[str]) -> int:
    """How much of `words` lies in runs that the article has too."""
    runs = [tuple(words[at : at + _RUN]) for at in range(len(words) - _RUN + 1)]
    shared = set(runs).intersection(zip(*(article[step:] for step in range(_RUN))))
    covered = {at + step for at, run in enumerate(runs) if run in shared for step in range(_RUN)}
    return _length([words[at] for at in covered])


def put_away(edit: Edit, path: str) -> None:
    """Move a clip out of the inbox, byte for byte. It stays below the raw folder, and so out of search and git."""
    if path.startswith(pending.REVIEWED_CLIPS, len(layout.RAW_CLIPS)):
        return
    base, suffix = os.path.splitext(path[: len(layout.RAW_CLIPS)] + pending.REVIEWED_CLIPS + pending.clip_name(path))
    names = chain([base + suffix], (f"{base} ({number}){suffix}" for number in count(2)))
    place = next(name for name in names if not os.path.lexists(edit.vault.file(name)))
    edit.put(place, on_disk(edit.vault.file(path)))
    edit.put(path, None)
