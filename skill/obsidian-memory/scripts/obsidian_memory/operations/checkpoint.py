"""Unfinished work: each task's recovery state, rough notes and candidates. Only one task's lines are ever touched."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from itertools import count

from obsidian_memory.errors import Failure
from obsidian_memory.markdown.note import stem
from obsidian_memory.markdown.sections import append_to_section, without_items
from obsidian_memory.markdown.text import shorten
from obsidian_memory.markdown.titles import title_key
from obsidian_memory.markdown.wording import STATE_SECTIONS
from obsidian_memory.model.scratch import Caller, Checkpoint, read_checkpoints, short_hash
from obsidian_memory.operations.closeout.shape import Request
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.projects import ensure_project, find_project
from obsidian_memory.operations.request import map_strings
from obsidian_memory.operations.writing import write_memory
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import read_optional
from obsidian_memory.vault.discover import scratch_vault
from obsidian_memory.vault.edit import Outcome
from obsidian_memory.vault.git import repository_root
from obsidian_memory.vault.project import project_pages
from obsidian_memory.vault.vault import Vault, template

_CANDIDATE_SECTIONS = {
    "decision": "candidate_decisions",
    **dict.fromkeys(("pitfall", "bug", "lesson"), "candidate_pitfalls"),
}


def save_checkpoint(vault: Vault, request: Request, dry_run: bool) -> Outcome:
    """`blockers`, `next` and `recovery` replace the task's last ones. The other keys add lines."""
    return _write_scratch(vault, request.get("task", ""), partial(_save, request=request), dry_run)


def drop_checkpoint(vault: Vault, name: str, dry_run: bool) -> Outcome:
    """Stop showing a task as interrupted: the one with this title or id, else the caller's own in the project."""
    return _write_scratch(vault, "clear", partial(_drop, name=name), dry_run)


def _write_scratch(vault: Vault, about: str, plan: Callable[[Draft], object], dry_run: bool) -> Outcome:
    label = f"checkpoint: {about}" if about else "checkpoint"
    home = scratch_vault(vault)
    if not dry_run:
        os.makedirs(home.root, exist_ok=True)
    return write_memory(home, label, plan, dry_run=dry_run, with_views=not vault.is_shared)


def _save(draft: Draft, request: Request) -> None:
    request = map_strings(request, draft.edit.masked)
    caller, name = Caller(draft.vault.context), request.get("project", "")
    # A page made in the main worktree from another one would be in the way when the two are merged.
    is_visitor = draft.vault.is_shared and not (caller.place and repository_root(draft.vault.root) == caller.place.root)
    find = find_project if is_visitor else ensure_project
    project = stem(find(draft, name, caller.place)) or draft.text(name)
    lines = {key: [*map(draft.text, request[key])] for key in STATE_SECTIONS[1:] if key in request}
    title = draft.text(request.get("task", ""))
    known = caller.own_first(each for each in _checkpoints(draft) if not caller.is_elsewhere(each))
    in_project = [each for each in known if each.project == project]
    if title:
        task, is_certain = next((each for each in in_project if _has_title(each, title)), None), True
    else:
        task, is_certain = _continued(in_project or ([] if name else [*filter(caller.saved, known)]), caller)
    if not task and (title or any(lines.values())):
        task = _new_task(draft, title or draft.word("untitled"), project, caller)
    if task:
        if task.id and is_certain:
            task.worktree, task.session = caller.worktree, caller.session
            task.branch = draft.text(draft.edit.masked(caller.branch)).replace(" ", "-")
            # Written afresh, the title moves to the end and so marks the task as the last one saved.
            _put(draft, layout.STATE, "task", task, task.words("task") or [title or draft.word("untitled")], True)
        for key, words in lines.items():
            _put(draft, layout.STATE, key, task, words, replace=is_certain and key != "done")
        if not is_certain:
            draft.edit.remark(f'added to {_named(draft, task)}; give "task" to replace lines or to name another')
    loose = Checkpoint("", project)
    _put(draft, layout.BUFFER, "in_progress", task or loose, [*map(draft.text, request.get("buffer", []))])
    for key in ("pitfalls", "to_distill"):
        _put(draft, layout.BUFFER, key, loose, [*map(draft.text, request.get(key, []))])
    for candidate in request.get("candidates", []):
        section = _CANDIDATE_SECTIONS.get(candidate.get("kind"), "candidate_memories")
        _put(draft, layout.CAPTURE, section, loose, [draft.text(candidate["text"])])


def _continued(known: list[Checkpoint], caller: Caller) -> tuple[Checkpoint | None, bool]:
    """The task that a checkpoint without a title goes on with, and whether it surely is that one."""
    if not known:
        return None, True
    task = known[0]
    is_only = [caller.closeness(each) for each in known].count(caller.closeness(task)) == 1
    is_own = caller.saved(task) or (task.worktree in ("", caller.worktree) and not (task.session and caller.session))
    return task, is_only and is_own


def _new_task(draft: Draft, title: str, project: str, caller: Caller) -> Checkpoint:
    taken = {each.id for each in _checkpoints(draft)}
    ids = (short_hash(f"{title_key(title)} {project} {caller.worktree} {number}") for number in count())
    return Checkpoint(next(each for each in ids if each not in taken), project)


def _drop(draft: Draft, name: str) -> None:
    caller = Caller(draft.vault.context)
    known = caller.own_first(_checkpoints(draft))
    project = stem(find_project(draft, name, caller.place)) or name
    titled = [each for each in known if name and (name == each.id or _has_title(each, draft.text(name)))]
    here = stem(find_project(draft, "", caller.place))
    titled.sort(key=lambda each: each.project != here)
    own = [each for each in known if each.project == project and not caller.is_elsewhere(each)]
    for task in (titled or own)[:1]:
        _set_aside(draft, task)


def has_checkpoint(vault: Vault, title: str) -> bool:
    return any(_has_title(each, title) for each in read_checkpoints(read_optional(vault.file(layout.STATE))))


def clear_finished(draft: Draft, title: str, project: str) -> None:
    """Clear the recovery state of a task that has been closed out, so that it never looks interrupted."""
    home = scratch_vault(draft.vault)
    clear = partial(_clear_finished, title=title, project=project)

    def attempt() -> None:
        try:
            if home is draft.vault:
                clear(draft)
            else:
                draft.edit.remarks += write_memory(home, f"closeout: {title}", clear, with_views=False).remarks
        except Failure as error:
            draft.edit.remark(f"recovery state not checked: {error}")

    if home is draft.vault:
        attempt()
    elif home.has(layout.STATE):  # The main worktree's is another write, which waits until this one has landed.
        draft.edit.afterwards.append(attempt)


def _clear_finished(draft: Draft, title: str, project: str) -> None:
    """Only the task's own title deletes its lines. Where it is merely likely to be the task, they go to the buffer."""
    caller, title = Caller(draft.vault.context), draft.text(title)
    # A checkpoint made outside a repository names no project, though its closeout may.
    known = caller.own_first(
        each for each in _checkpoints(draft) if each.project in (project, "") or caller.is_here(each)
    )
    known.sort(key=lambda each: each.project != project)
    task = next((each for each in known if _has_title(each, title)), None)
    if not task:
        if left := next((each for each in known if each.project == project and not caller.is_elsewhere(each)), None):
            handle = left.id or (project and f'"{project}"')
            command = f"checkpoint --clear {handle}".rstrip()
            draft.edit.remark(f"still interrupted: {_named(draft, left)}; if over, `{command}`")
    elif others := [words for words in task.words("task") if title_key(words) != title_key(title)]:
        _put(draft, layout.STATE, "task", task, others, replace=True)  # People list several over one set of lines.
    elif caller.is_elsewhere(task) or task.project not in (project, ""):
        _set_aside(draft, task)
    else:
        _clear(draft, task)


def _set_aside(draft: Draft, task: Checkpoint) -> None:
    parts = [f"{draft.word(key)}: {'; '.join(task.words(key))}" for key in STATE_SECTIONS if key in task.lines]
    _put(draft, layout.BUFFER, "unfinished", Checkpoint("", task.project), [" · ".join(parts)])
    _clear(draft, task)
    draft.edit.remark(f"set aside in {layout.BUFFER}: {_named(draft, task)}")


def _checkpoints(draft: Draft) -> list[Checkpoint]:
    return read_checkpoints(draft.edit.read(layout.STATE) or "")


def _named(draft: Draft, task: Checkpoint) -> str:
    is_private = draft.note(layout.STATE).private or any(
        page.private for page in project_pages(draft.vault) if page.project.casefold() == task.project.casefold()
    )
    return "a private task" if is_private else f'"{shorten(task.title, 50)}"'


def _has_title(task: Checkpoint, title: str) -> bool:
    return title_key(title) in map(title_key, task.words("task"))


def _clear(draft: Draft, task: Checkpoint) -> None:
    for key in STATE_SECTIONS:
        _put(draft, layout.STATE, key, task, [], replace=True)


def _put(draft: Draft, path: str, section: str, task: Checkpoint, lines: list[str], replace: bool = False) -> None:
    if not lines and not replace:
        return
    before = text = draft.edit.read_note(path) or template(path, draft.language, draft.vault.context.today)
    same = [each for each in read_checkpoints(text, (section,)) if (each.id, each.project) == (task.id, task.project)]
    known = same[0].words(section) if same else []
    if replace and same and (known != lines or (section == "task" and task.id)):
        text, known = without_items(text, [item for _, item in same[0].lines[section]]), []
    if new := [task.write_line(section, line) for line in dict.fromkeys(lines) if line not in known]:
        text = append_to_section(text, draft.headings(section), "\n".join(new))
    if text != before:
        draft.edit.write(path, text)
