"""Gives a folder the files of a vault, leaving all that is there alone."""

from __future__ import annotations

import os
import re
from typing import Any, NamedTuple

from obsidian_memory.errors import Failure, system_failure
from obsidian_memory.markdown import escaping
from obsidian_memory.markdown.note import stem
from obsidian_memory.markdown.sections import append_block, find_section
from obsidian_memory.markdown.text import one_line
from obsidian_memory.markdown.wording import LANGUAGES, spellings
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.projects import claim, ensure_project
from obsidian_memory.operations.upgrade import name_tracked_views, needs_upgrade, upgrade
from obsidian_memory.operations.writing import update_views, write_memory
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import Context, is_inside, read_optional
from obsidian_memory.vault.discover import DEFAULT_SETTING, find_vault, local_vault, vault_root
from obsidian_memory.vault.edit import Outcome
from obsidian_memory.vault.git import main_worktree
from obsidian_memory.vault.ignore_files import write_gitignore
from obsidian_memory.vault.obsidian_settings import memory_folders
from obsidian_memory.vault.project import Repository, find_repository
from obsidian_memory.vault.vault import Vault, template

_STACKS = {
    "Python": ("pyproject.toml", "setup.py", "requirements.txt"),
    "TypeScript": ("tsconfig.json",),
    "Node.js": ("package.json",),
    "Go": ("go.mod",),
    "Rust": ("Cargo.toml",),
    "Java": ("pom.xml", "build.gradle"),
    "Kotlin": ("build.gradle.kts",),
    "Ruby": ("Gemfile",),
    "PHP": ("composer.json",),
    ".NET": (".sln", ".csproj"),
    "Swift": ("Package.swift",),
    "Dart": ("pubspec.yaml",),
    "Elixir": ("mix.exs",),
    "CMake": ("CMakeLists.txt",),
    "Docker": ("Dockerfile", "compose.yaml", "compose.yml"),
}


class Setup(NamedTuple):
    """`repository` is given when the vault is that repository's own, shared with all who clone it."""

    language: str | None
    subject: str
    terms: list[str]
    project: str
    repository: Repository | None = None


def create_vault(context: Context, root: str, setup: Setup, default: bool, dry_run: bool) -> tuple[Outcome, bool]:
    """Also returns whether it is a repository's own. With `default` it never is, and becomes the global vault."""
    if setup.language not in (None, *LANGUAGES):
        raise Failure(f'no language is named "{setup.language}".', f"Use {' or '.join(LANGUAGES)}.")
    repository = find_repository(context, root)
    if default:
        context.read_settings()  # A settings file that cannot be read must stop us before anything is written.
    elif repository and root == context.path(os.path.join(repository.root, layout.PROJECT_VAULT)):
        setup = setup._replace(repository=repository)
    if not dry_run:
        try:
            os.makedirs(root, exist_ok=True)
        except OSError as error:
            raise system_failure(error) from None
    outcome = write_memory(Vault(root, context), "bootstrap", lambda draft: bootstrap(draft, setup), dry_run=dry_run)
    if default and not dry_run:
        context.save_setting(DEFAULT_SETTING, root)
    return outcome, setup.repository is not None


def choose_folder(context: Context, workspace: str | None, default: bool) -> str:
    """The one named; else docs/vault in a repository that has no vault of its own; else the vault in use."""
    if workspace is not None:
        return vault_root(context, workspace)
    repository = find_repository(context)
    local = local_vault(context)
    trees = (repository.root, main_worktree(repository.root) or repository.root) if repository else ()
    if repository and not default and not (local and any(is_inside(local.root, tree) for tree in trees)):
        return vault_root(context, os.path.join(repository.root, layout.PROJECT_VAULT))
    if default and (not local or local.is_shared):
        raise Failure("--default needs the vault's folder: add --workspace DIR.")
    return find_vault(context, None).root


def bootstrap(draft: Draft, setup: Setup) -> None:
    vault, edit = draft.vault, draft.edit
    today = vault.context.today
    if not vault.is_marked:
        is_chinese = "## 当前任务" in read_optional(vault.file(layout.STATE))
        draft.language = setup.language or ("zh" if is_chinese else "en")
    elif setup.language not in (None, vault.language):
        edit.remark(f"the language stays {vault.language}; change it in {layout.MARKER}")
    edit.folders += memory_folders(vault)
    for name in layout.SCRATCH_FILES:
        if not vault.has(name) or (name == layout.CAPTURE and _is_blank_sheet(read_optional(vault.file(name)))):
            edit.write(name, template(name, draft.language, today))
    if (not vault.is_marked or needs_upgrade(draft)) and draft.frontmatter and not vault.has(layout.BASE):
        edit.write(layout.BASE, template("Memory.base", draft.language, today))
    if not vault.has(layout.MARKER):
        _mark(draft, setup)
    elif needs_upgrade(draft):
        upgrade(draft)
    if vault.is_marked:
        _add_answers(draft, setup)
    name_tracked_views(draft)
    if vault.is_marked:
        update_views(draft, thorough=False)
    if not vault.is_astro:
        write_gitignore(edit, vault.is_shared if vault.is_marked else bool(setup.repository))


def _is_blank_sheet(text: str) -> bool:
    undated = re.sub(r"\d{4}-\d\d-\d\d|\{\{date\}\}", "", text)
    return any(undated == template(layout.CAPTURE, language, "") for language in LANGUAGES)


def _mark(draft: Draft, setup: Setup) -> None:
    today = draft.vault.context.today
    subject = setup.subject.strip()
    if setup.repository:
        page = ensure_project(draft, draft.edit.masked(setup.project), setup.repository)
        claim(draft, page, setup.repository)
        names = os.listdir(setup.repository.root)
        stacks = [stack for stack, signs in _STACKS.items() if any(name.endswith(signs) for name in names)]
        draft.add_to_field(page, "stack", stacks)
        subject = subject or stem(page)
    values: dict[str, Any] = {
        "type": "vault",
        "format": layout.FORMAT_VERSION,
        "subject": _subject(draft, subject),
        "language": draft.language,
        "scope": "project" if setup.repository else "global",
        # With no date, a repository's has the same bytes on every branch that sets the vault up.
        **({} if setup.repository else {"created": today}),
    }
    body = template("VAULT.md", draft.language, today)
    draft.create(layout.MARKER, draft.word("vault"), values, _with_terms(draft, body, setup.terms))


def _add_answers(draft: Draft, setup: Setup) -> None:
    """A vault that is set up already takes a subject and terms only if it has none."""
    subject = _subject(draft, setup.subject)
    if subject and not draft.vault.subject:
        draft.set_field(layout.MARKER, "subject", subject)
    elif subject not in ("", draft.vault.subject):
        draft.edit.remark(f"the subject stays; change it in {layout.MARKER}")
    if setup.terms and find_section(draft.note(layout.MARKER).text, spellings("terms")):
        draft.edit.remark(f"the terms stay; change them in {layout.MARKER}")
    elif setup.terms:
        draft.change(layout.MARKER, lambda text: _with_terms(draft, text, setup.terms))


def _subject(draft: Draft, typed: str) -> str:
    subject = one_line(draft.edit.masked(typed))
    return escaping.label(subject) if "[" in subject else subject


def _with_terms(draft: Draft, text: str, terms: list[str]) -> str:
    lines = "\n".join(f"- {draft.text(term)}" for term in terms)
    return append_block(text, f"## {draft.word('terms')}\n\n{lines}") if terms else text
