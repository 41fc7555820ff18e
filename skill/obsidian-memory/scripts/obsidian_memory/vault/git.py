"""What we need of a git repository. All but `ask` and `run_git` read its files: a process is too slow for recall."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from obsidian_memory.vault.context import list_folder, read_optional

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import CompletedProcess


def ancestors(folder: str) -> Iterator[str]:
    """A folder, then each one above it."""
    while True:
        yield folder
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return


def repository_root(folder: str) -> str | None:
    """The top of the working tree that holds a folder."""
    return next((above for above in ancestors(folder) if os.path.exists(os.path.join(above, ".git"))), None)


def own_dir(root: str) -> str:
    """The git folder of one worktree."""
    folder = os.path.join(root, ".git")
    if os.path.isfile(folder):
        return os.path.realpath(os.path.join(root, read_optional(folder).removeprefix("gitdir:").strip()))
    return folder


def common_dir(root: str) -> str:
    """The git folder that all worktrees of a repository share."""
    folder = own_dir(root)
    return os.path.realpath(os.path.join(folder, read_optional(os.path.join(folder, "commondir")).strip()))


def main_worktree(root: str) -> str | None:
    """The worktree that the others were added to. A bare repository has none."""
    if not os.path.isfile(os.path.join(own_dir(root), "commondir")):
        return root
    shared = common_dir(root)
    if os.path.basename(shared) == ".git":
        return os.path.dirname(shared)
    found = re.search(r"(?m)^\s*worktree *= *(.+)", read_optional(os.path.join(shared, "config")))  # A submodule.
    return os.path.realpath(os.path.join(shared, found[1].strip())) if found else None


def worktrees(root: str) -> list[str]:
    """The repository's worktrees that still exist."""
    folder = os.path.join(common_dir(root), "worktrees")
    links = [os.path.join(folder, name) for name in list_folder(folder)]
    added = [os.path.dirname(os.path.join(link, read_optional(os.path.join(link, "gitdir")).strip())) for link in links]
    return [os.path.realpath(tree) for tree in (main_worktree(root), *added) if tree and os.path.isdir(tree)]


def submodules(root: str) -> list[str]:
    text = read_optional(os.path.join(root, ".gitmodules"))
    paths = re.findall(r"(?m)^\s*path *= *(.+)", text) if text else []
    return [os.path.normpath(os.path.join(root, path.strip().strip('"'))) for path in paths]


def superproject(root: str) -> str | None:
    """The top of the repository that has this one as a submodule."""
    above = repository_root(os.path.dirname(root))
    return above if above and above != root and root in submodules(above) else None


def read_head(root: str) -> tuple[str, str]:
    """The branch, "" when detached but for a rebase, and the commit's whole hash, "" before the first commit."""
    folder = own_dir(root)
    head = read_optional(os.path.join(folder, "HEAD")).strip()
    if not head.startswith("ref:"):
        rebased = "".join(
            read_optional(os.path.join(folder, f"rebase-{way}", "head-name")) for way in ("merge", "apply")
        )
        return rebased.partition("refs/heads/")[2].strip(), _as_hash(head)
    ref, shared = head[4:].strip(), common_dir(root)
    if ref == "refs/heads/.invalid":  # The refs are in a binary reftable, which only git reads.
        return ask(root, "branch", "--show-current"), _as_hash(ask(root, "rev-parse", "HEAD"))
    commit = read_optional(os.path.join(shared, ref)).strip()
    if not commit:
        before, found, _ = read_optional(os.path.join(shared, "packed-refs")).partition(f" {ref}\n")
        commit = before.rpartition("\n")[2] if found else ""
    return ref.removeprefix("refs/heads/"), _as_hash(commit)


def _as_hash(text: str) -> str:
    return text if len(text) in (40, 64) and not text.strip("0123456789abcdef") else ""


def remote_urls(git_dir: str) -> list[str]:
    """Each remote's address as it was typed, that of `origin` first."""
    urls: dict[str, str] = {}
    remote = ""
    for line in read_optional(os.path.join(git_dir, "config")).split("\n"):
        line = line.strip()
        name, _, value = line.partition("=")
        if line.startswith("["):
            remote = line if line.lower().startswith("[remote") else ""
        elif remote and name.strip().lower() == "url":
            urls.setdefault(remote, value.strip().strip('"'))
    return [urls[remote] for remote in sorted(urls, key=lambda remote: remote != '[remote "origin"]')]


def cloned_from(git_dir: str) -> str:
    """The address in the first line of the reflog, or "" once that has expired."""
    return read_optional(os.path.join(git_dir, "logs", "HEAD")).partition("\n")[0].partition("\tclone: from ")[2]


def exclude(folder: str, names: Iterable[str]) -> None:
    """Have git ignore these names in a folder on every branch, also on those that lack the folder's .gitignore."""
    root = repository_root(folder)
    if not root:
        return
    file = os.path.join(common_dir(root), "info", "exclude")
    path = os.path.join(folder, "")[len(root) :].replace(os.sep, "/")
    start = "".join(f"\\{char}" if char in "[]*?\\" else char for char in path)
    known = read_optional(file).split("\n")
    if missing := [start + name for name in names if start + name not in known]:
        os.makedirs(os.path.dirname(file), exist_ok=True)
        with open(file, "a", encoding="utf-8", errors="surrogateescape", newline="\n") as stream:
            stream.write("\n".join(["", "# obsidian-memory", *missing, ""]))


def normalise_remote(url: str) -> str:
    """One spelling for the HTTPS and SSH addresses of a repository, without any user or password.

    A path on this machine gives "": it would mean nothing to another clone, and would reveal the user's name.
    """
    found = re.match(r"(?!file:)\w[\w+]*://(?:[^/]*@)?([^/:]+)(?::\d*)?/(.+)", url) if "://" in url else None
    found = found or re.match(r"(?:[^/@]*@)?([^/:\\]{2,}):(?!//)(.+)", url)
    return f"{found[1]}/{found[2].partition('?')[0].strip('/').removesuffix('.git')}".lower() if found else ""


def ask(folder: str, *arguments: str) -> str:
    """What a git command prints; "" if it fails, or if git is not installed."""
    try:
        done = run_git(folder, *arguments)
    except OSError:
        return ""
    return "" if done.returncode else done.stdout.strip()


def run_git(folder: str, *arguments: str, stdin: str = "") -> CompletedProcess[str]:
    """Raises FileNotFoundError where git is not installed."""
    import subprocess

    command = ["git", "-C", folder, *arguments]
    env = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}  # An agent or a scheduler would wait at a prompt for ever.
    return subprocess.run(
        command, input=stdin, env=env, capture_output=True, encoding="utf-8", errors="surrogateescape"
    )
