"""Finds or makes a project's page. A new page holds only the project's identity, so it is the same on every branch."""

from __future__ import annotations

import os

from obsidian_memory.markdown.note import Note, stem
from obsidian_memory.markdown.titles import file_name, title_key
from obsidian_memory.operations.draft import Draft
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import is_inside, relative
from obsidian_memory.vault.project import (
    Place,
    Repository,
    is_named,
    near_projects,
    page_named,
    pages_at,
    project_pages,
    relatives,
)


def ensure_project(draft: Draft, name: str, place: Place | None) -> str:
    """The page of the named project, else of the place, made if need be. "" when there is neither."""
    pages = _pages(draft)
    if place:
        part, whole = pages_at(draft.vault, place, pages)
        package = place.package()
        if part and (not name or is_named(part, name)):
            return part.path
        if package and not part and (_is_called(package, name) if name else package.is_one_of_several()):
            return _create_package(draft, package, place, _ensure_whole(draft, place, whole, pages))
        if not name or _means(name, place, whole):
            return _ensure_whole(draft, place, whole, pages, name)
    if not name:
        return ""
    if page := page_named(pages, name):
        return page.path
    if place and _is_called(place, name):
        return _ensure_whole(draft, place, None, pages, name)
    path = _create(draft, [name], "project")
    if near := near_projects(pages, name):
        draft.edit.remark(f'"{stem(path)}" is a new project; if you meant "{near[0]}", `undo` and use that name')
    return path


def find_project(draft: Draft, name: str, place: Place | None) -> str:
    """The page that `ensure_project` would give, if it exists; else ""."""
    pages = _pages(draft)
    part, whole = pages_at(draft.vault, place, pages) if place else (None, None)
    if part and (not name or is_named(part, name)):
        return part.path
    page = whole if not name or (place and _means(name, place, whole)) else page_named(pages, name)
    return page.path if page else ""


def claim(draft: Draft, path: str, place: Place) -> None:
    """Tie a page to a place, so that any clone, worktree or renamed folder finds it."""
    if not isinstance(place, Repository):
        home = os.path.realpath(place.context.home)  # A page does not give away the user's name.
        folder = f"~/{relative(place.root, home)}" if is_inside(place.root, home) else place.root.replace(os.sep, "/")
        if draft.note(path).field("folder") != folder:
            draft.set_field(path, "folder", folder)
        return
    page = draft.note(path)
    for key, value in (("remote", place.remote), ("root_commit", place.root_commit)):
        if value and value not in page.list_field(key):
            draft.add_to_field(path, key, [value])
    if not is_named(page, place.name, place.owner):
        draft.add_to_field(path, "aliases", [place.name])


def _pages(draft: Draft) -> list[Note]:
    """With those that this write has made."""
    made = [path for path, action in draft.edit.changes() if action == "created" and path.startswith(layout.PROJECTS)]
    return [*project_pages(draft.vault), *map(draft.note, made)]


def _is_called(place: Place, name: str) -> bool:
    return title_key(name) in map(title_key, place.names())


def _means(name: str, place: Place, page: Note | None) -> bool:
    """Whether a typed name is that of the place's own project, even if a namesake elsewhere has the plain name."""
    if page and is_named(page, name, place.owner):
        return True
    is_made_for_another = page and page.list_field("remote")[:1] not in ([], [place.remote])
    return _is_called(place, name) and not is_made_for_another


def _ensure_whole(draft: Draft, place: Place, page: Note | None, pages: list[Note], name: str = "") -> str:
    path = page.path if page else _create(draft, [name] if name else place.names(), place.owner)
    if not page or not draft.in_git:  # In git, two branches that both changed the page would conflict.
        claim(draft, path, place)
    if not isinstance(place, Repository):
        return path
    draft.edit.afterwards.append(lambda: place.note_visit(stem(path)))
    if not page and any(place.remote in other.list_field("remote") for other in pages):
        draft.add_to_field(path, "remote", place.remotes())  # Its origin alone does not tell it from the other.
    if not page and (kin := [other for other in relatives(place, pages) if not other.private]):
        draft.edit.remark(
            f'"{stem(path)}" is kept apart from "{stem(kin[0].path)}", which has the same first commit; '
            f'if they are one project, `merge "{path}" "{kin[0].path}"`'
        )
    return path


def _create_package(draft: Draft, package: Place, place: Place, whole: str) -> str:
    path = _create(draft, package.names(), stem(whole))
    draft.set_field(path, "part_of", draft.link(whole))
    draft.set_field(path, "folder", relative(package.root, place.root))
    return path


def _create(draft: Draft, names: list[str], qualifier: str) -> str:
    """Make a page under the first of these names that no project has, else under the last with the qualifier."""
    names = [draft.edit.masked(name) for name in names]
    free = [name for name in names if not draft.resolver.resolve(f"/{layout.PROJECTS}{file_name(name)}", "")]
    path = draft.new_path(layout.PROJECTS, free[0] if free else names[-1], "project" if free else qualifier)
    draft.create(path, free[0] if free else stem(path), {"type": "project", "tags": ["project"]})
    return path
