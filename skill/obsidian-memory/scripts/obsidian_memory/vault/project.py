"""Where work is done, and which project that is. A name alone never takes another project's page.

A repository's page has `remote` and `root_commit`. A package's has `part_of` and its `folder` in that project.
The page of a folder outside git has `folder` alone.
"""

from __future__ import annotations

import os
import re
from functools import cached_property

from obsidian_memory.markdown.note import Note, named_note, stem
from obsidian_memory.markdown.text import decode
from obsidian_memory.vault import git, layout
from obsidian_memory.vault.context import (
    Context,
    is_inside,
    list_folder,
    read_object,
    read_optional,
    relative,
    save_private,
    to_json,
)
from obsidian_memory.vault.vault import Vault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    class Visit(TypedDict):
        """A clone's last write to a project. `first` are the addresses that it had at its first."""

        root: str
        commit: str
        addresses: list[str]
        first: list[str]


_VISITS = "clones.json"
_COMMIT_LENGTH = 12
_MAX_CHILDREN = 300
_IN_SECTION = r"(?m)^\[(?:{})\].*\n(?:(?!\[).*\n)*?name *"
_TOML_NAME = _IN_SECTION.format(r"project|package|tool\.poetry") + r"""= *["']([^"'\n]+)"""
# Each manifest, and what finds the name in it. JSON is parsed instead.
_MANIFESTS = {
    **dict.fromkeys(("package.json", "deno.json", "composer.json"), ""),
    "pyproject.toml": _TOML_NAME,
    "Cargo.toml": _TOML_NAME,
    "go.mod": r"(?m)^module +(\S+?)(?:/v\d+)?\s",
    "pubspec.yaml": r"""(?m)^name: *["']?([\w-]+)""",
    "setup.py": r"""\bsetup\((?:[^()]|\([^()]*\))*?\bname *= *["']([^"'\n]+)""",
    "setup.cfg": _IN_SECTION.format("metadata") + r"[=:] *([\w.-]+)(?!\S)",
    "pom.xml": r"(?s)^(?:.*?</parent>)?.*?<artifactId>([\w.-]+)<",
    "mix.exs": r"\bapp: *:(\w+)",
    "Package.swift": r'Package\(\s*name: *"([^"\n]+)',
    **dict.fromkeys(("Gemfile", "build.gradle", "build.gradle.kts"), ""),
}
_PACKAGE_HOMES = ("apps", "crates", "libs", "packages", "services")
_NOT_PACKAGES = frozenset({"node_modules", "vendor", "test", "tests", "fixtures", "example", "examples", "docs"})

_PAGE_HEAD_BYTES = 4096
_NEAR = 0.8


class Place:
    """`root` is its top and `folder` is where in it the work is done.

    `name` is its folder's or its remote's. `owner` sets it apart from a namesake. `branch` is "" on a detached HEAD.
    `commit` is a short hash, "" before the first commit.
    """

    remote = ""
    may_run_git = True

    def __init__(self, root: str, context: Context, folder: str | None = None) -> None:
        self.root = root
        self.folder = folder or root
        self.context = context
        parent, self.name = os.path.split(root)
        self.owner = os.path.basename(parent)

    @property
    def branch(self) -> str:
        return self._head[0]

    @property
    def commit(self) -> str:
        return self._head[1][:7]

    @cached_property
    def _head(self) -> tuple[str, str]:
        """Read only when asked for, because packed refs can run to megabytes."""
        return git.read_head(self.root)

    def names(self) -> list[str]:
        """What its project may be called, the best name first."""
        return list(dict.fromkeys(filter(None, (manifest_name(self.root), self.name))))

    def package(self) -> Place | None:
        """The nearest folder with a manifest of its own, between `folder` and the top."""
        below = (folder for folder in git.ancestors(self.folder) if len(folder) > len(self.root))
        for folder in filter(has_manifest, below):
            if _NOT_PACKAGES.isdisjoint(relative(folder, self.root).split("/")):
                return Place(folder, self.context)
        return None

    def is_one_of_several(self) -> bool:
        """Whether this package belongs to a monorepo, unlike the lone `web/` of an ordinary repository."""
        return self.owner in _PACKAGE_HOMES or sum(map(has_manifest, _children(os.path.dirname(self.root)))) > 1


class Repository(Place):
    """One worktree, named for the main one."""

    def __init__(self, root: str, context: Context, folder: str | None = None) -> None:
        super().__init__(git.main_worktree(root) or root, context)
        self._main_root = self.root
        self.root, self.folder = root, folder or root
        self.git_dir = git.common_dir(root)
        self._urls = git.remote_urls(self.git_dir)
        self.remote = git.normalise_remote(self._urls[0]) if self._urls else ""
        # Where its work is kept: at its remotes, or only in its own folder.
        self.addresses = sorted({_address(url) for url in self._urls}) or [self._main_root]
        source = self.remote or "".join(self._urls[:1]).replace("\\", "/").rstrip("/").removesuffix(".git").rstrip("/")
        if (name := source.rpartition("/")[2]).lower() not in ("", self.name.lower()):
            self.name = name
        if self.remote:
            self.owner = self.remote.split("/")[-2]

    def remotes(self) -> list[str]:
        """Those that are not on this disk."""
        return list(filter(None, map(git.normalise_remote, self._urls)))

    def upstreams(self) -> set[str]:
        """All its remotes, and the one that it was cloned from. A clone on this disk stands for that clone's remote."""
        urls = [*self._urls, git.cloned_from(self.git_dir)]
        urls += [url for path in urls if os.path.isabs(path) for url in git.remote_urls(git.common_dir(path))[:1]]
        return set(map(git.normalise_remote, urls)) - {""}

    @cached_property
    def root_commit(self) -> str:
        """The first commit, or "". Git is asked once for each clone; the answer is kept in the user's cache."""
        path = os.path.join(self.context.cache_dir, "root-commits.json")
        known = read_object(path)
        if self._id in known or not self.may_run_git or os.path.exists(os.path.join(self.git_dir, "shallow")):
            return str(known.get(self._id, ""))
        roots = git.ask(self.root, "rev-list", "--max-parents=0", "--first-parent", "HEAD") if self.commit else ""
        if first := roots.rpartition("\n")[2][:_COMMIT_LENGTH]:
            _save(path, {**known, self._id: first})
        return first

    def has_commit(self, commit: str) -> bool:
        return bool(git.ask(self.root, "cat-file", "-t", "--end-of-options", commit))

    def own_visits(self) -> dict[str, Visit]:
        """The projects that this very clone has been, the latest last. That tells a renamed remote from a new one."""
        return self._visits().get(self._id, {})

    def other_visits(self, project: str) -> list[tuple[Visit, Repository | None]]:
        """Those of this machine's other clones, each with the clone if it is still there."""
        found = []
        for key, visits in self._visits().items():
            if key != self._id and project in visits:
                clone = Repository(visits[project]["root"], self.context)
                found.append((visits[project], clone if clone._id == key else None))
        return found

    def note_visit(self, project: str) -> None:
        clones = self._visits()
        visits = clones.setdefault(self._id, {})
        before = [*visits.items()]
        first = visits.pop(project)["first"] if project in visits else self.addresses
        visits[project] = {
            "root": self._main_root,
            "commit": self._head[1],
            "addresses": self.addresses,
            "first": first,
        }
        if [*visits.items()] != before:
            _save(os.path.join(self.context.state_dir, _VISITS), clones)

    def _visits(self) -> dict[str, dict[str, Visit]]:
        clones = read_object(os.path.join(self.context.state_dir, _VISITS))
        return {key: visits for key, visits in clones.items() if isinstance(visits, dict)}

    @cached_property
    def _id(self) -> str:
        """Survives a move, and differs for a new repository at an old path: git writes this file once."""
        try:
            stat = os.stat(os.path.join(self.git_dir, "description"))
        except OSError:
            return self.git_dir
        return f"{stat.st_ino}:{stat.st_mtime_ns}"


def _save(path: str, value: object) -> None:
    try:
        save_private(path, to_json(value))
    except OSError:
        return  # A sandbox may deny it, and the work can do without.


def _address(url: str) -> str:
    return git.normalise_remote(url) or (
        os.path.realpath(url).removesuffix(f"{os.sep}.git") if os.path.isabs(url) else url
    )


def find_repository(context: Context, folder: str | None = None) -> Repository | None:
    """The repository that holds a folder, by default the current one."""
    folder = folder or context.cwd
    root = git.repository_root(folder)
    return Repository(root, context, folder) if root else None


def find_place(context: Context, folder: str | None = None) -> Place | None:
    """Where work in a folder belongs: its repository, or else the outermost folder around it that has a manifest."""
    folder = folder or context.cwd
    if repository := find_repository(context, folder):
        return repository
    home = os.path.realpath(context.home)
    roots = [above for above in git.ancestors(folder) if not is_inside(home, above) and has_manifest(above)]
    return Place(roots[-1], context, folder) if roots else None


def _repositories_below(context: Context, folder: str) -> list[Repository]:
    """A repository's submodules, or the repositories in a plain folder. Those in the home folder are unrelated."""
    if root := git.repository_root(folder):
        candidates = [path for path in git.submodules(root) if is_inside(path, folder)]
    else:
        candidates = [] if is_inside(os.path.realpath(context.home), folder) else _children(folder)
    return [Repository(path, context) for path in candidates if os.path.exists(os.path.join(path, ".git"))]


def has_manifest(folder: str) -> bool:
    """A setup.cfg that names nothing may only hold a linter's settings, for all the projects below it."""
    files = (name for name in _MANIFESTS if os.path.isfile(os.path.join(folder, name)))
    return any(name != "setup.cfg" or manifest_name(folder) for name in files)


def manifest_name(folder: str) -> str:
    """The name that a folder's manifest gives, without a scope such as `@acme/`; or ""."""
    for file, pattern in _MANIFESTS.items():
        path = os.path.join(folder, file)
        if pattern:
            found = (text := read_optional(path)) and re.search(pattern, text)
            name = found[1] if found else None
        else:
            name = read_object(path).get("name") if file.endswith(".json") else None
        # A template's blank, such as "{{name}}", and the "root" of many monorepos name nothing.
        if isinstance(name, str) and re.fullmatch(r"(?:\S*/)?\w[\w. -]{0,79}", name) and name != "root":
            return name.rpartition("/")[2]
    return ""


def _children(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in list_folder(folder) if name[0] != "."][:_MAX_CHILDREN]


def project_pages(vault: Vault) -> list[Note]:
    """Each project's page, read only as far as its fields. One that is out of reach is known by its name alone."""
    pages = []
    for path in vault.notes_in(layout.PROJECTS):
        try:
            with open(vault.file(path), "rb", buffering=0) as file:
                pages.append(Note(path, decode(file.read(_PAGE_HEAD_BYTES))))
        except OSError:
            pages.append(Note(path, ""))
    # The first page that fits is taken. A merged page has left its name to another, and a copy has the longer name.
    return sorted(pages, key=lambda page: (bool(page.superseded_by), stem(page.path)))


def projects_in_force(vault: Vault, folder: str | None = None, may_run_git: bool = False) -> list[str]:
    """The projects that work in a folder concerns, nearest first: those around it, then those below it."""
    if not os.path.isdir(vault.file(layout.PROJECTS)):
        return []
    context, folder = vault.context, folder or vault.context.cwd
    around = [place] if (place := find_place(context, folder)) else []
    while around and (above := git.superproject(around[-1].root)):
        around.append(Repository(above, context, around[-1].root))
    places = [*around, *_repositories_below(context, folder)]
    pages = project_pages(vault) if places else []
    near: list[Note | None] = []
    below: list[Note | None] = []
    for place in places:
        # With no remote, only its first commit tells a repository's project.
        place.may_run_git = place in around and (may_run_git or (isinstance(place, Repository) and not place.remote))
        part, whole = pages_at(vault, place, pages)
        (near if place in around else below).extend([part, whole])
        below += [page for page, root in _parts(place, whole, pages) if is_inside(root, folder)]
    return list(dict.fromkeys(stem(page.path) for page in near + below if page))


def projects_in_reach(vault: Vault, project: str) -> list[str]:
    """Those whose records a write for this project may name by their words: all that the brief showed with it."""
    in_force = projects_in_force(vault)
    return [project, *in_force] if project in ("", *in_force) else [project]


def current_project(vault: Vault, may_run_git: bool = False, folder: str | None = None) -> str:
    """The name of the nearest project around a folder, by default the current one; or ""."""
    place = find_place(vault.context, folder)
    if not place:
        return ""
    place.may_run_git = may_run_git
    return next((stem(page.path) for page in pages_at(vault, place, project_pages(vault)) if page), "")


def pages_at(vault: Vault, place: Place, pages: list[Note]) -> tuple[Note | None, Note | None]:
    """The page of the package in which the work is done, and that of the whole place."""
    whole = _whole_page(vault, place, pages)
    if place.folder == place.root:
        return None, whole
    parts = _parts(place, whole, pages)
    if around := [(page, root) for page, root in parts if is_inside(place.folder, root)]:
        return max(around, key=lambda part: len(part[1]))[0], whole
    moved = [page for page, root in parts if not has_manifest(root)]  # `git mv` leaves ignored files in the old folder.
    free = moved + [page for page in pages if not _is_claimed(page) and not page.field("folder")]
    package = place.package() if free else None
    return _named_for(package, free) if package else None, whole


def _parts(place: Place, whole: Note | None, pages: list[Note]) -> list[tuple[Note, str]]:
    """The pages of a place's packages, each with its folder."""
    name = stem(whole.path) if whole else None
    parts = (page for page in pages if page.field("folder") and stem(named_note(page.field("part_of"))) == name)
    return [(page, os.path.join(place.root, *page.field("folder").strip("/").split("/"))) for page in parts]


def _whole_page(vault: Vault, place: Place, pages: list[Note]) -> Note | None:
    if isinstance(place, Repository):
        claimed = [page for page in pages if place.remote in page.list_field("remote")]
        # A page that was made for this remote comes before one that took it on later.
        others = set(place.remotes()) - {place.remote}
        claimed.sort(
            key=lambda p: (p.list_field("remote")[0] != place.remote, others.isdisjoint(p.list_field("remote")))
        )
        likely = claimed or relatives(place, pages)
        if is_inside(vault.root, place.root):  # This vault travels with the repository, to every fork.
            return likely[0] if likely else _named_for(place, pages)
        if page := _own_page(place, likely, has_remote=bool(claimed)):
            return page
    homes = {p: p.field("folder") and place.context.path(p.field("folder")) for p in pages if not _is_claimed(p)}
    free = [page for page in homes if not os.path.isdir(homes[page])]
    at_home = [page for page in homes if homes[page] == place.root]
    moved = [page for page in free if os.path.basename(homes[page]) == place.name]
    return next(iter(at_home + moved), None) or _named_for(place, free)


def _own_page(repository: Repository, likely: list[Note], has_remote: bool) -> Note | None:
    """Clones of one starter share a first commit, and often a name or a remote, so each likely page is checked.

    `has_remote` says that the pages name this repository's remote, and do not merely share its first commit.
    """
    left = []
    for name, visit in reversed(repository.own_visits().items()):
        # After a merge the name is an alias of the page that was kept.
        named = [page for page in likely if name in (page.project, *page.aliases)]
        if page := min(named, key=lambda page: (bool(page.superseded_by), page.project != name), default=None):
            if visit["addresses"] == repository.addresses or not _has_parted(repository, visit, page):
                return page
            left.append(page)
    if not has_remote:
        likely = [page for page in likely if _is_same_work(repository, page)]
        likely.sort(key=lambda page: not page.project.endswith(f" ({repository.owner})"))
    return next((page for page in likely if page not in left and not _is_anothers(repository, page)), None)


def _has_parted(repository: Repository, visit: Visit, page: Note) -> bool:
    """Whether new remotes are more than a rename: a clone that began alike has gone elsewhere, or lacks this work."""
    twins = [
        clone for other, clone in repository.other_visits(page.project) if clone and other["first"] == visit["first"]
    ]
    return any(
        twin.addresses != visit["addresses"] or not twin.has_commit(repository.commit)
        for twin in twins
        if twin.addresses != repository.addresses
    )


def _is_anothers(repository: Repository, page: Note) -> bool:
    """Whether a clone with an address unknown to this one writes there, and may be other work."""
    visits = repository.other_visits(page.project)
    if not visits or any(visit["addresses"] == repository.addresses != [visit["root"]] for visit, _ in visits):
        return False
    own = set(repository.addresses)
    known = own | repository.upstreams()
    return any(
        (clone and not own.issubset(visit["addresses"])) or not repository.has_commit(visit["commit"])
        for visit, clone in visits
        if not (known.issuperset(visit["addresses"]) and (clone or visit["addresses"] != [visit["root"]]))
    )


def relatives(repository: Repository, pages: list[Note]) -> list[Note]:
    """The pages of repositories with the same first commit: clones and forks, but also all begun from one starter."""
    return [page for page in pages if (commits := page.list_field("root_commit")) and repository.root_commit in commits]


def _is_same_work(repository: Repository, relative: Note) -> bool:
    """A fork keeps the name and knows its upstream. Where one side has no remote, only the name is left to go by."""
    remotes = relative.list_field("remote")
    if repository.remote and remotes:
        name = repository.remote.rpartition("/")[2]
        return any(remote.endswith(f"/{name}") for remote in repository.upstreams().intersection(remotes))
    return is_named(relative, repository.name, repository.owner)


def _is_claimed(page: Note) -> bool:
    return any(map(page.list_field, ("remote", "root_commit", "part_of")))


def _named_for(place: Place, pages: list[Note]) -> Note | None:
    if not pages:
        return None
    from obsidian_memory.markdown.titles import qualified_name

    names = place.names()
    wanted = [*(qualified_name(name, place.owner) for name in names), *names]
    return next(filter(None, (page_named(pages, name) for name in wanted)), None)


def is_named(page: Note, name: str, qualifier: str = "") -> bool:
    """Whether a page has this name, title or alias, with or without the qualifier that a namesake gets."""
    if stem(page.path) == name:
        return True
    from obsidian_memory.markdown.titles import qualified_name, title_key

    keys = {title_key(name), title_key(qualified_name(name, qualifier))}
    return not keys.isdisjoint(map(title_key, (stem(page.path), page.title, *page.aliases)))


def page_named(pages: list[Note], name: str) -> Note | None:
    """The page that a typed name means. A page's own name comes before another's alias."""
    named = [page for page in pages if is_named(page, name)]
    return min(named, key=lambda page: (bool(page.superseded_by), page.project.lower() != name.lower()), default=None)


def near_projects(pages: list[Note], name: str) -> list[str]:
    """The known projects that an unknown name may have been meant for: by a slip, or by a word more or less."""
    from difflib import SequenceMatcher

    from obsidian_memory.markdown.titles import slip_at, title_words

    def is_near(known: str) -> bool:
        mine, theirs = title_words(name), title_words(known)
        one, other = "".join(mine), "".join(theirs)
        if not one or not other:
            return False
        is_slip = min(len(one), len(other)) > 2 and slip_at(one, other) is not None
        is_part = set(mine) <= set(theirs) or set(theirs) <= set(mine)
        return is_slip or is_part or SequenceMatcher(None, one, other).ratio() >= _NEAR

    shown = (page for page in pages if not page.private and not page.superseded_by)
    return [stem(page.path) for page in shown if is_near(stem(page.path))][:3]
