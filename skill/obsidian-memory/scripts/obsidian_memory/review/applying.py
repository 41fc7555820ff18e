"""A proposal's life: stored, shown as a diff, then applied or skipped. And the lines that a person has approved."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from obsidian_memory.errors import Refused
from obsidian_memory.markdown import escaping, sections
from obsidian_memory.markdown.links import find_links
from obsidian_memory.markdown.note import RETIRED, named_note, stem
from obsidian_memory.markdown.properties import STATUSES, as_list
from obsidian_memory.markdown.relink import Relink, relink
from obsidian_memory.markdown.text import counted, shorten
from obsidian_memory.markdown.titles import content_words, file_name, nearly_same, title_key
from obsidian_memory.model.facts import DEFAULT_IMPORTANCE, RAW_KINDS, read_facts
from obsidian_memory.model.reading import words_key
from obsidian_memory.model.records import Record, share_scope
from obsidian_memory.model.scratch import split_project
from obsidian_memory.operations import request as check
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.projects import ensure_project
from obsidian_memory.operations.remember import remember
from obsidian_memory.operations.writing import with_draft, write_memory
from obsidian_memory.review import pending
from obsidian_memory.review.proposal import Proposal, read_proposal, text_hash, with_hash, write_proposal
from obsidian_memory.vault import layout
from obsidian_memory.vault.discover import global_vault
from obsidian_memory.vault.edit import Edit, Outcome, contained
from obsidian_memory.vault.vault import Vault

# As in `事实 || en: a fact`. It runs to the next translation, the importance or the end.
_TRANSLATION = r"(?i) ?(?:\|\||｜｜) ?[a-z]{2}(?:-[a-z]+)?[:：](.*?)(?= ?\|\|| ?[(（] ?importance|$)"
DATE_TAG = r" \(\d{4}-\d\d-\d\d\)$"
APPLIED, SKIPPED = "Applied", "Skipped"
_IF_STALE = "Read `inbox show {0}`; if it still holds, run `inbox apply {0} --rebase`, else `inbox skip {0}`."
# Hosts load these as orders, so a proposal that arrives with a cloned vault must not reach them.
_INSTRUCTIONS = ("agents.md", "agents.override.md", "claude.md", "claude.local.md", "skill.md", "soul.md", "tools.md")
_CHECKS = {"status": check.choice(*STATUSES), **dict.fromkeys(("created", "updated", "revisit_after"), check.date)}


def propose(vault: Vault, proposal: Proposal, may_move: bool, dry_run: bool) -> tuple[Outcome, str]:
    """Store a request that could be applied now. Also returns its id, or "" when the note already is as it asks.

    With `may_move`, what is personal and meant for MEMORY.md goes from a shared vault to the user's own.
    """
    if may_move and proposal.is_personal and proposal.target == layout.PROFILE:
        vault = personal_vault(vault)
    attempts: list[str] = []

    def plan(draft: Draft) -> None:
        attempts.append(_propose(draft, proposal))

    return write_memory(vault, "propose", plan, dry_run=dry_run, with_views=False), attempts[-1]


def personal_vault(vault: Vault) -> Vault:
    """The user's own vault in place of a shared one, if there is one."""
    return (global_vault(vault.context) if vault.is_shared else None) or vault


def _propose(draft: Draft, proposal: Proposal) -> str:
    patch = check.map_strings(proposal.patch, draft.edit.masked)
    patch.update({key: find_note(draft, patch[key], key) for key in ("target", "link") if key in patch})
    if "text" in patch:
        patch["text"] = draft.paragraphs(patch["text"])
    proposal = Proposal(patch, draft.edit.masked(proposal.reason), "")
    if draft.edit.masked(proposal.change) != proposal.change:
        raise Refused(f'"{patch.get("property")}" would hold a secret.', "Say where it is kept.")
    path = pending.proposals_by_id(draft.vault).get(proposal.id, "")
    if outcome := _outcome(draft.vault, path):
        draft.edit.remark(f"{proposal.id} was {outcome.lower()} before; to propose it again, delete {path}")
    elif not _would_change(draft, proposal):
        draft.edit.remark(f"{proposal.target} has that already")
        return ""
    elif path:
        draft.change(path, lambda text: with_hash(text, text_hash(draft.edit.read(proposal.target))))
    else:
        store(draft, proposal, proposal.id)
    return proposal.id


def store(draft: Draft, proposal: Proposal, proposal_id: str) -> None:
    proposal = proposal._replace(hash=text_hash(draft.edit.read(proposal.target)))
    words = shorten(proposal.summary.partition(" (")[0], 50).rstrip("…")
    path = f"{layout.INBOX}{file_name(words)} {proposal_id}.md"
    draft.edit.write(path, write_proposal(proposal, draft.vault.context.today, draft.frontmatter))


def read_proposals(vault: Vault, paths: Iterable[str]) -> Iterator[tuple[str, Proposal]]:
    """Those that are valid. The others show in the inbox, to be mended or skipped."""
    for path in paths:
        with suppress(Refused, OSError):
            yield path, read_proposal(path, vault.read(path) or "")


def describe(vault: Vault, path: str) -> tuple[str, str]:
    """Where a proposal stands, in our words; and its reason and diff, which are someone else's."""
    name = pending.proposal_id(path)
    proposal = read_proposal(path, vault.read(path) or "")
    reason = f"Reason: {proposal.reason}"
    if outcome := _outcome(vault, path):
        return f"{outcome} before.", f"{reason}\n{proposal.summary}"
    edit = Edit(vault)
    with_draft(edit, lambda draft: apply_patch(draft, proposal, name))
    standing = f"To accept it: inbox apply {name}"
    if proposal.hash != text_hash(vault.read(proposal.target)):
        standing = f"Its target has changed; the diff is against the note as it is now. {standing} --rebase"
    return standing, f"{reason}\n{edit.diff() or 'The note has that already.'}"


def _would_change(draft: Draft, proposal: Proposal) -> bool:
    trial = Draft(Edit(draft.vault), draft.scan, draft.catalog.db)
    apply_patch(trial, proposal, proposal.id)
    return bool(trial.edit.changes())


def apply(draft: Draft, names: list[str], rebase: bool) -> None:
    """Apply proposals, all or none. Those that still wait for the same notes stay fresh, unless they now conflict."""
    vault, paths = draft.vault, pending.proposals_by_id(draft.vault)
    # Each target's hash before this write.
    before: dict[str, str] = {}
    touched: dict[tuple[str, str], Proposal] = {}
    for name in dict.fromkeys(names):
        path = paths.pop(name)
        if (outcome := _outcome(vault, path)) == SKIPPED:
            raise Refused(f"{name} was skipped.", f"To reopen it, move {path} up one folder.")
        if not outcome:
            proposal = read_proposal(path, draft.edit.read(path) or "")
            check_applies(draft, proposal, name)
            if _conflicts(proposal, touched):
                raise Refused(f'two of these change "{_property_of(proposal)}".', "Skip one of them.")
            before[proposal.target] = text_hash(vault.read(proposal.target))
            if proposal.hash != before[proposal.target] and not rebase:
                raise Refused(f"{proposal.target} has changed since {name} was proposed.", _IF_STALE.format(name))
            apply_patch(draft, proposal, name)
            touched[proposal.target, _property_of(proposal)] = proposal
        close(draft, path, APPLIED)
    waiting = [path for path in paths.values() if before and not path.startswith(pending.CLOSED_PROPOSALS)]
    after = {target: text_hash(draft.edit.read(target)) for target in before}
    for path, sibling in read_proposals(vault, waiting):
        if before.get(sibling.target) == sibling.hash and not _conflicts(sibling, touched):
            with suppress(Refused):  # One that cannot be edited goes stale, which loses nothing.
                draft.edit.write(path, with_hash(draft.edit.read(path) or "", after[sibling.target]))


def _conflicts(proposal: Proposal, touched: dict[tuple[str, str], Proposal]) -> bool:
    other = touched.get((proposal.target, _property_of(proposal)))
    return other is not None and "set" in (proposal.patch["operation"], other.patch["operation"])


def close(draft: Draft, path: str, outcome: str) -> None:
    """Move a proposal among the closed ones. That note is what keeps the same change from being proposed again."""
    if earlier := _outcome(draft.vault, path):
        draft.edit.remark(f"{pending.proposal_id(path)} was {earlier.lower()} before")
        return
    text = re.sub(r"(?m)^([Ss]tatus:) draft$", r"\1 archived", draft.edit.read(path) or "", count=1)
    closed = pending.CLOSED_PROPOSALS + posixpath.basename(path)
    # A note that was put here by hand may have a namesake that was closed earlier.
    text = sections.append_block(draft.edit.read(closed) or "", text.rstrip("\n"))
    draft.edit.write(closed, sections.append_block(text, f"## {outcome} {draft.vault.context.today}"))
    draft.edit.delete(path)


def _outcome(vault: Vault, path: str) -> str:
    """How a proposal was closed, or "" while it waits."""
    if not path.startswith(pending.CLOSED_PROPOSALS):
        return ""
    outcomes = re.findall(rf"(?m)^## ({APPLIED}|{SKIPPED}) [\d-]+$", vault.read(path) or "")
    return outcomes[-1] if outcomes else SKIPPED


def apply_approved(draft: Draft) -> None:
    """Move the lines of approved.md into today's note, as facts. One that cannot be read stays where it is."""
    path = pending.approved_path(draft.vault)
    # Masked as a whole, since one line of a key no longer looks like a secret.
    text = draft.edit.masked(check.without_controls(draft.edit.read(path) or "")) if path else ""
    facts, taken = [], []
    for item in pending.read_approved(text):
        try:
            facts.append(_approved_fact(_rooted(draft, item.text, path)))
            taken.append(item)
        except Refused as error:
            draft.edit.remark(f"{path}:{item.line}: left there: {error}")
    if taken:
        remember(draft, facts, words=lambda line: escaping.inline(line, lambda link: True))
        draft.edit.write(path, sections.without_items(text, taken))
        draft.edit.remark(f"{counted(len(taken), 'approved line')} kept as facts")


def _approved_fact(line: str) -> dict[str, Any]:
    """A fact line keeps its kind and importance. Either may be left out."""
    line = check.text(check.MAX_LINE)(line, "the line")
    translations = [found.strip() for found in re.findall(_TRANSLATION, line)]
    line = re.sub(_TRANSLATION, " ", line).strip()
    facts, misses = read_facts(f"- {line}")
    if not facts:
        kind = "" if misses and re.match(r"\**\[(?!\[)", line) else "[fact] "
        has_number = re.search(r"(?i)[(（] ?importance ?[:：=]|^\**\[[\w -]+\|", line)
        importance = "" if has_number else f" (importance: {DEFAULT_IMPORTANCE})"
        facts = read_facts(f"- {kind}{line}{importance}")[0]
    if not facts:
        raise Refused("a fact needs text, and an importance from 0 to 1 if it gives one")
    fact = facts[0]
    kind = "fact" if fact.kind in RAW_KINDS else fact.kind
    keywords = {"keywords": translations} if any(translations) else {}
    return {"kind": kind, "text": f"{fact.text} {fact.trailer}".strip(), "importance": fact.importance, **keywords}


def _rooted(draft: Draft, line: str, source: str) -> str:
    """A link that is relative to approved.md would break in the day's note and on the generated pages."""
    relative = (link for link in find_links(line) if link.path.startswith("."))
    resolved = ((link, draft.resolver.resolve(link.path, source)) for link in relative)
    return relink(line, [Relink(link, path.removesuffix(".md"), link.fragment) for link, path in resolved if path])


def find_note(draft: Draft, name: str, key: str) -> str:
    """The path of the note that a request names, by path, name or link."""
    path = draft.resolver.resolve("/" + named_note(name), "") or draft.resolver.resolve(named_note(name), "")
    if path and not layout.is_unreviewed(path):
        return path
    if key == "target" and name == layout.PROFILE:
        return layout.PROFILE
    raise Refused(f'"{key}": no note is named "{name}".', "Give a path from `recall`.")


def check_target(draft: Draft, target: str) -> None:
    """Refuse all but an authored note of this vault. Where the target is a link, that holds for both ends."""
    root = draft.vault.root
    for path in (target, os.path.relpath(contained(root, target), root).replace(os.sep, "/")):
        folded = path.lower()
        if (
            not folded.endswith(".md")
            or "/." in "/" + path
            or folded.rpartition("/")[2] in _INSTRUCTIONS
            or folded in map(str.lower, (layout.MARKER, *layout.SCRATCH_FILES))
            or layout.is_generated(folded)
            or layout.is_unreviewed(folded)
        ):
            raise Refused(f"{target} is not an authored note, so no proposal can change it.")
    if draft.note(target).private:
        raise Refused(f"{target} is private, so no proposal can change it.")


def check_applies(draft: Draft, proposal: Proposal, name: str) -> None:
    """A proposal may wait for weeks. Hosts load MEMORY.md as it is, so it must not gain what is no longer true."""
    check_target(draft, proposal.target)
    for words, project in profile_lines(proposal.change) if proposal.target == layout.PROFILE else ():
        if not may_enter_profile(draft, words, project):
            raise Refused(
                f"{name} repeats a fact that is replaced, withdrawn, disputed or private.",
                "If it waits in the inbox, `inbox skip` it. If it holds again, `remember` it first.",
            )


def may_enter_profile(draft: Draft, words: str, project: str) -> bool:
    standing = draft.catalog.standing
    if standing.is_private(Record(type="fact", note_type="day", project=project)):
        return False
    copies = [old for old in draft.catalog.where("key = ?", words_key(words)) if share_scope(old.project, project)]
    return not copies or any(not standing.disputers(copy) for copy in standing.current(copies))


def profile_lines(text: str) -> Iterator[tuple[str, str]]:
    """The words and the project of each item, as MEMORY.md has them."""
    for item in sections.read_items(text):
        words, project = split_project(item.text)
        yield without_kind(re.sub(DATE_TAG, "", words))[0], project


def without_kind(line: str) -> tuple[str, str]:
    """The words and the kind of a line that may be a fact line."""
    facts = read_facts(f"- {line}")[0]
    return (facts[0].text, facts[0].kind) if facts else (line, "")


def _property_of(proposal: Proposal) -> str:
    """The property that a proposal changes, or ""."""
    return "related" if "link" in proposal.patch else str(proposal.patch.get("property", "")).lower()


def apply_patch(draft: Draft, proposal: Proposal, proposal_id: str) -> None:
    target, operation = proposal.target, proposal.patch["operation"]
    check_applies(draft, proposal, proposal_id)
    if proposal.is_personal and draft.vault.is_shared:
        raise Refused(
            "this is personal, and the vault is shared through its repository.",
            "Propose it with --global, for a vault of the user's own. A rule of the team goes under another heading.",
        )
    if operation == "create":
        _create(draft, proposal, proposal_id)
    elif draft.edit.read(target) is None and (target, operation) != (layout.PROFILE, "append"):
        raise Refused(f"{target} does not exist.", "Propose the change for a note that does.")
    else:
        {"append": _append, "set": _set, "link": _link}[operation](draft, proposal)


def _block(proposal: Proposal) -> str:
    # Its links were checked when it was proposed, or were typed by a person.
    return escaping.paragraphs(proposal.patch["text"], lambda link: True)


def _append(draft: Draft, proposal: Proposal) -> None:
    target, name, block = proposal.target, proposal.patch["section"].lstrip("# "), _block(proposal)
    text = draft.note(target).text
    section = sections.find_section(text, [name])
    if not section and target != layout.PROFILE:
        known = shorten("; ".join(each.title for each in sections.read_sections(text)), 200) or "none"
        raise Refused(f'{target} has no section "{name}".', f"Its sections: {known}.")
    if not section or f"\n{block}\n" not in f"\n{text[section.body : section.end]}\n":
        text = text or f"# {stem(target)}\n"
        draft.edit.write(target, sections.append_to_section(text, (escaping.heading(name),), block))


def _set(draft: Draft, proposal: Proposal) -> None:
    key, value = proposal.patch["property"], proposal.patch["value"]
    if layout.is_surface(proposal.target) and key.lower() in _CHECKS:
        value = _CHECKS[key.lower()](value, "value")
    if key.lower() == "tags" and isinstance(value, str):
        value = value.replace(",", " ").replace("#", " ").split()
    for item in as_list(value) if isinstance(value, (str, list)) else ():
        for link in find_links(item):
            find_note(draft, link.path, "value")
    draft.set_field(proposal.target, key, value)


def _link(draft: Draft, proposal: Proposal) -> None:
    target, other = proposal.target, find_note(draft, proposal.patch["link"], "link")
    linked = {draft.resolver.resolve(link.path, target) for link in find_links(draft.note(target).text)}
    if other != target and other not in linked:
        draft.add_to_field(target, "related", [draft.link(other)])


def _create(draft: Draft, proposal: Proposal, proposal_id: str) -> None:
    patch, date = proposal.patch, draft.vault.context.today
    if existing := draft.resolver.resolve(stem(proposal.target), "") or _twin(draft, patch["title"]):
        raise Refused(
            f'{existing} has the title "{patch["title"]}", or nearly.',
            "Propose to append to it, or give a title that tells the two apart.",
        )
    page = ensure_project(draft, patch.get("project", ""), None)
    kind = patch.get("type", "reference")
    values = {"type": kind, "status": "active", "created": date, "updated": date}
    source = patch.get("source", f"proposal {proposal_id}").replace("[[", "").replace("]]", "").replace("](", "] (")
    links = {"project": draft.link(page) if page else "", "source": source}
    path = draft.new_path(layout.NOTES, patch["title"], kind)
    draft.create(path, patch["title"], {**values, **links, "tags": [kind]}, _block(proposal))


def _twin(draft: Draft, title: str) -> str:
    """The path of any note with this title, or of a current one beside which doctor would call it a duplicate."""
    key, words = title_key(title), content_words(title)
    for entry in draft.catalog.entries.values():
        is_peer = entry.path.startswith(layout.NOTES) and entry.status not in RETIRED
        if key in entry.keys.split("\n") or (is_peer and nearly_same(words, frozenset(entry.words.split()))):
            return entry.path
    return ""
