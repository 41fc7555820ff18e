"""Runs Graphify on a vault in the one form that stays offline, and keeps from it what must not be in a graph."""

from __future__ import annotations

import glob
import json
import os
import re
import shutil
import subprocess
import unicodedata
from itertools import filterfalse
from typing import NamedTuple

from obsidian_memory.errors import Failure, Refused
from obsidian_memory.markdown.note import stem
from obsidian_memory.markdown.properties import Properties
from obsidian_memory.markdown.resolver import fold
from obsidian_memory.markdown.sections import append_block
from obsidian_memory.markdown.text import read_note, read_text, shorten
from obsidian_memory.model.days import read_tasks
from obsidian_memory.progress import progress
from obsidian_memory.secrets.scan import find_secrets, mask
from obsidian_memory.upkeep.files import PRIVATE, UNREADABLE, PrivateNotes
from obsidian_memory.vault import layout
from obsidian_memory.vault.edit import Edit, Outcome
from obsidian_memory.vault.ignore_files import ensure_lines
from obsidian_memory.vault.journal import lineage
from obsidian_memory.vault.obsidian_settings import excluded_files, is_excluded
from obsidian_memory.vault.scan import Scan
from obsidian_memory.vault.vault import Vault
from obsidian_memory.vault.write import write

_IGNORE_FILE = ".graphifyignore"
_BEGIN, _END = "# obsidian-memory: begin (rewritten by each run)", "# obsidian-memory: end"
_ALWAYS_IGNORED = (".*", f"**/{layout.RAW_CLIPS}", f"/{layout.INBOX}", *(f"/{name}" for name in layout.SCRATCH_FILES))
_RAW_FOLDERS = {"transcripts", "conversations", "chats", "raw", "private", "secrets", "exports", "backups"}
# Graphify chooses a cloud model from whatever keys it finds, so it gets only what a Python program needs to start.
_PASSED_ON = r"PATH|HOME|USERPROFILE|SYSTEMROOT|(LOCAL)?APPDATA|TE?MP|TMPDIR|LANG|LC_\w+|PYENV_\w+|PYTHONPATH"
_OFFLINE = {"GRAPHIFY_BACKEND": "none", "GRAPHIFY_NO_AUTO_REFRESH": "1", "GRAPHIFY_NO_TIPS": "1"}
# Where Graphify's other commands keep a model's answers, which cost money and which `update` cannot make again.
_PAID_FOR = ("cache/semantic*/**/*.json", "memory/*")


class Graph(NamedTuple):
    """`withheld` gives a reason for each note kept out on its own account. `outcome` is the write of the dot files."""

    file: str
    html: str | None
    nodes: int
    links: int
    withheld: dict[str, str]
    outcome: Outcome


def build_graph(vault: Vault, html: bool) -> Graph:
    """Always from nothing: Graphify's cache keeps removed headings, and its graph can keep a newly ignored note."""
    program = shutil.which("graphify", path=vault.context.env.get("PATH"))
    if not program:
        raise Failure(
            "Graphify is not installed: no `graphify` on PATH.",
            "Install it with `pipx install graphifyy` or `uv tool install graphifyy` (Python 3.11.5 to 3.14).",
        )
    output = vault.file(layout.GRAPH_OUTPUT.rstrip("/"))
    _check_disposable(output)
    scan = Scan(vault.root)
    withheld = _withheld(vault, scan)
    outcome = write(vault, "graphify", lambda edit: _plan_ignores(edit, withheld, scan.files()))
    if os.path.exists(output):
        shutil.rmtree(output)
    try:
        _run(program, vault, html)
        nodes, links = _check_graph(output, withheld)
        shutil.rmtree(os.path.join(output, "cache"), ignore_errors=True)  # It keeps the links that the graph drops.
    except BaseException:
        shutil.rmtree(output, ignore_errors=True)
        raise
    page = os.path.join(output, "graph.html")
    return Graph(
        os.path.join(output, "graph.json"), page if os.path.exists(page) else None, nodes, links, withheld, outcome
    )


def _check_disposable(output: str) -> None:
    if os.path.islink(output) or os.path.isfile(output):
        raise Refused(f"{output} is not a plain folder.", "Move it out of the way.")
    if any(glob.glob(os.path.join(glob.escape(output), pattern), recursive=True) for pattern in _PAID_FOR):
        raise Refused(
            f"{output} holds a model's results from another Graphify command, and a rebuild would delete them.",
            "Move that folder out of the vault, or delete it.",
        )


def _is_always_ignored(path: str) -> bool:
    hidden = any(part.startswith(".") for part in path.split("/"))
    return hidden or path in layout.SCRATCH_FILES or path.startswith(layout.INBOX) or layout.RAW_CLIPS in path


def _withheld(vault: Vault, scan: Scan) -> dict[str, str]:
    """The reason for each file, or each folder with its closing slash, that is kept out on its own account."""
    let_in = set(re.findall(r"(?m)^!(?:.*/)?([^/\n]+)/$", (vault.read(_IGNORE_FILE) or "").lower()))
    private, excluded = PrivateNotes(vault, scan), excluded_files(vault)
    names = {folder: set(scan.names(folder)) for folder in scan.packed}
    withheld = {}
    for path in progress(sorted(filterfalse(_is_always_ignored, scan.files())), "Checking"):
        folders = [above for above in lineage(path)[:-1] if stem(above).lower() in _RAW_FOLDERS - let_in]
        if folders:
            withheld[f"{folders[0]}/"] = f"raw or private by its name; `!NAME/` in {_IGNORE_FILE} lets one in"
        elif is_excluded(path, excluded):
            withheld[path] = "excluded in Obsidian, or a template"
        elif vault.sync_original(path, names.get(path[: path.rfind("/") + 1], ())):
            withheld[path] = "sync conflict copy"
        elif reason := _reason_to_withhold(vault, path, private):
            withheld[path] = reason
    return withheld


def _reason_to_withhold(vault: Vault, path: str, private: PrivateNotes) -> str:
    if layout.is_unreviewed(path):
        return "raw clip"
    try:
        text = read_note(vault.file(path)) if path.lower().endswith(".md") else ""
    except OSError:
        return UNREADABLE
    if private.are_shown_by(path, _outline(text)):
        return PRIVATE
    return "holds a secret" if find_secrets(text) or find_secrets(path) else ""


def _outline(text: str) -> str:
    """What a graph takes of a note, with the marks of a view and the projects of its tasks.

    Graphify drops a link in the body if it leads to a note that stays out.
    """
    end = Properties(text).end
    projects = [f"[[{task.stamp.project}]]" for task in read_tasks(text) if task.stamp and task.stamp.project]
    return "\n".join([text[:end], *re.findall(r"(?m)^ {0,3}(?:#|<!--).*", text[end:]), *projects])


def _plan_ignores(edit: Edit, withheld: dict[str, str], files: list[str]) -> None:
    """Our block goes last, because the last matching line wins."""
    block = f"{re.escape(_BEGIN)}\n(?:(?!# obsidian-memory).*\n)*?{re.escape(_END)}$\n?"
    own_lines = re.sub(block, "", edit.read(_IGNORE_FILE) or "", flags=re.MULTILINE)
    # Graphify goes into folders too, and compares without regard to case or to how an accent is encoded.
    allowed: dict[int, set[str]] = {}
    for name in {above for path in files if path not in withheld for above in lineage(path)}:
        allowed.setdefault(len(fold(name)), set()).add(fold(name))
    patterns = (_pattern(path, allowed if reason == PRIVATE else None) for path, reason in withheld.items())
    lines = [_BEGIN, *_ALWAYS_IGNORED, *dict.fromkeys(patterns), _END]
    edit.write(_IGNORE_FILE, append_block(own_lines, "\n".join(lines)))
    ensure_lines(edit, ".gitignore", [f"/{layout.GRAPH_OUTPUT}"])


def _pattern(path: str, allowed: dict[int, set[str]] | None) -> str:
    """Given the allowed paths by length, it shows only as many letters of the name as set it apart from them.

    Graphify matches with fnmatch, which has no backslash escapes, and it reads " #" as the start of a comment.
    """
    path = unicodedata.normalize("NFC", path)
    hidden = {at for secret in find_secrets(path) for at in range(secret.start, secret.end)}
    if allowed is not None and len(folded := fold(path)) == len(path):
        name = set(range(path.rfind("/") + 1, len(os.path.splitext(path)[0])))
        for other in sorted(allowed.get(len(path), ())):
            differing = [at for at in range(len(path)) if folded[at] != other[at]]
            if name.issuperset(differing):
                name.difference_update(differing[:1])
        hidden |= name
    return "/" + "".join(
        "?" if at in hidden or not char.isprintable() else f"[{char}]" if char in "[*?#" else char
        for at, char in enumerate(path)
    )


def _run(program: str, vault: Vault, html: bool) -> None:
    passed = {name: value for name, value in vault.context.env.items() if re.fullmatch(_PASSED_ON, name)}
    done = subprocess.run(
        [program, "update", vault.root],
        cwd=vault.root,
        env={**passed, **_OFFLINE, **({} if html else {"GRAPHIFY_VIZ_NODE_LIMIT": "0"})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode:
        said = shorten(" ".join(mask(done.stdout.decode(errors="replace")).splitlines()[-3:]), 400)
        raise Failure(
            f"Graphify failed (exit {done.returncode}): {said} No note was changed.",
            f"Check that the vault has notes that {_IGNORE_FILE} and .gitignore do not exclude.",
        )


def _check_graph(output: str, withheld: dict[str, str]) -> tuple[int, int]:
    """An ignore file further down can undo ours, so the graph itself is the proof. Returns its nodes and links."""
    try:
        graph = json.loads(read_text(os.path.join(output, "graph.json")))
        sources = {node.get("source_file") or "" for node in graph["nodes"]}
        counts = len(graph["nodes"]), len(graph["links"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise Failure(
            "Graphify wrote no graph.json that can be read.", "No note was changed. Update graphifyy."
        ) from None
    forbidden = {fold(path).rstrip("/") for path in withheld}
    if leaked := sorted(path for path in sources if _is_always_ignored(path) or forbidden & {*lineage(fold(path))}):
        named = f"a private note in {os.path.dirname(leaked[0])}/" if withheld.get(leaked[0]) == PRIVATE else leaked[0]
        raise Refused(
            f"Graphify read {named}, which must stay out, so the graph was deleted.",
            f"Remove the `!` line that lets it in, from a {_IGNORE_FILE} or .gitignore in its folder or above.",
        )
    return counts
