"""`undo` takes back the caller's own last write and nobody else's, and `undo --redo` brings it back."""

import json
import os
import random

import pytest
from support import ROOT, read, snapshot, write_files

from obsidian_memory.api import Memory
from obsidian_memory.operations.undo import undo
from obsidian_memory.vault.context import Context


def task(name):
    return {"task": f"Task {name}", "decisions": [{"title": f"Plan {name}"}], "open": [f"Loop {name}"], "state": name}


def everything(vault):
    return b"\n".join(name.encode() + data for name, data in snapshot(vault).items()).decode()


@pytest.mark.parametrize("in_git", [False, True])
@pytest.mark.parametrize("other", ["project", "worktree"])
def test_a_later_write_from_elsewhere_stays(cli, vault, other, in_git):
    if in_git:
        cli.git(vault, "init", "-q")
    api, there = cli.repository("api"), cli.base / "there"
    cli.repository("there") if other == "project" else cli.git(api, "worktree", "add", "-q", there)
    cli("closeout", stdin=task("Gnu"), cwd=api)
    cli("closeout", stdin=task("Okapi"), cwd=there, now="2031-04-09T15:00")
    both = snapshot(vault)
    assert "Undid closeout: Task Gnu" in cli("undo", cwd=api).stdout
    assert "Gnu" not in everything(vault) and "Loop Okapi" in cli("brief", cwd=there).stdout
    assert cli.json("doctor")["findings"] == []
    assert f"made in {there}" in cli("undo", cwd=api).stdout
    assert "Redid closeout: Task Gnu" in cli("undo", "--redo", cwd=api).stdout
    assert snapshot(vault) == both


def test_a_write_to_two_vaults_is_one(cli, vault):
    shop = cli.repository("shop")
    cli("bootstrap", cwd=shop)
    states = []
    both = {"task": "Tabs", "facts": [{"kind": "preference", "text": "Prefers tabs"}]}
    for command, stdin in (["closeout"], both), (["remember", "Be brief", "--kind", "preference"], ""):
        states.append((snapshot(vault), snapshot(shop)))
        cli(*command, stdin=stdin, cwd=shop)
    last = snapshot(vault), snapshot(shop)
    for state in reversed(states):
        cli("undo", cwd=shop)
        assert (snapshot(vault), snapshot(shop)) == state
    for state in (states[1], last):
        cli("undo", "--redo", cwd=shop)
        assert (snapshot(vault), snapshot(shop)) == state
    assert "no write to redo" in cli("undo", "--redo", cwd=shop).stdout


def test_a_refusal_in_one_vault_leaves_the_other_alone(cli, vault):
    shop = cli.repository("shop")
    cli("bootstrap", cwd=shop)
    cli("closeout", stdin={"task": "Tabs", "facts": [{"kind": "preference", "text": "Prefers tabs"}]}, cwd=shop)
    write_files(vault, {"memory/2031-04-09.md": "Mine\n"})
    before = snapshot(shop)
    assert "edited since" in cli("undo", cwd=shop, code=1).stderr
    assert snapshot(shop) == before


def test_it_refuses_when_a_later_write_built_on_it(cli, vault):
    api, side = cli.repository("api"), cli.base / "side"
    cli.git(api, "worktree", "add", "-q", side)
    cli("closeout", stdin={"decisions": [{"title": "Use Redis"}]}, cwd=api)
    cli("closeout", stdin={"decisions": [{"title": "Use Redis", "why": "It is there already"}]}, cwd=side)
    before = snapshot(vault)
    assert "a later write changed" in cli("undo", cwd=api, code=1).stderr
    assert snapshot(vault) == before


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_writes_undos_and_redos_keeps_just_the_right_lines(cli, vault, seed, monkeypatch):
    monkeypatch.setenv("HOME", str(cli.home))
    monkeypatch.setenv("USERPROFILE", str(cli.home))
    dice = random.Random(seed)
    stacks = {str(cli.repository(name)): ([], []) for name in ("api", "blog")}
    for number in range(18):
        folder = dice.choice(list(stacks))
        done, undone = stacks[folder]
        memory, word = Memory(folder, env=cli.env), f"w{number}x"
        action = dice.choice(["closeout", "remember", "checkpoint", "undo", "undo", "redo"])
        if action in ("undo", "redo"):
            source, target = (undone, done) if action == "redo" else (done, undone)
            undo(Context(folder, cli.env), None, False, redo=action == "redo", dry_run=False)
            target += [source.pop()] if source else []
        else:
            getattr(memory, action)(word if action == "remember" else {"task": word, "done": f"step {word}"})
            done.append(word)
        text = everything(vault)
        for kept, gone in stacks.values():
            assert all(word in text for word in kept) and not any(word in text for word in gone)


@pytest.mark.parametrize("in_git", [False, True])
def test_it_shows_and_restores_nothing_of_a_project_that_became_private(cli, vault, in_git):
    if in_git:
        cli.git(vault, "init", "-q")
    cli("closeout", stdin={"task": "Plan", "project": "kiln", "facts": ["The buyer is Osprey"]})
    page = vault / "memory/projects/kiln.md"
    page.write_text(read(page).replace("---\n", "---\nprivate: true\n", 1))
    cli("refresh")
    assert "Osprey" not in cli("undo", "--dry-run").stdout
    cli("undo")
    assert not any(b"Osprey" in data for data in snapshot(vault / "memory/durable").values())


def test_a_history_in_format_1_still_undoes(cli, vault):
    before = snapshot(vault)
    cli("closeout", stdin=task("Gnu"), cwd=cli.repository("api"))
    for file in (vault / ".obsidian-memory/history").glob("*/*"):
        if file.suffix == ".after":
            file.unlink()
        elif file.suffix == ".json":
            plan = json.loads(read(file))
            file.write_text(json.dumps({key: plan[key] for key in ("label", "steps", "folders")}))
    cli("undo")
    assert snapshot(vault) == before


def test_a_read_only_note_is_never_rewritten(cli, vault):
    old = write_files(vault, {"memory/decisions/Old way.md": "# Old way\n"}) / "memory/decisions/Old way.md"
    old.chmod(0o444)
    before = snapshot(vault)
    request = {"decisions": [{"title": "New plan", "supersedes": "Old way"}]}
    assert "Old way.md is read-only" in cli("closeout", stdin=request, code=1).stderr
    assert snapshot(vault) == before


def test_a_rename_that_is_refused_once_is_tried_again(cli, vault, monkeypatch):
    replace, refused = os.replace, set()

    def scanned(source, target):
        if ".obsidian-memory" in source and source not in refused:
            refused.add(source)
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setenv("HOME", str(cli.home))
    monkeypatch.setattr(os, "replace", scanned)
    Memory(cli.home, workspace=vault, env=cli.env).remember("Gas is dear")
    assert refused and "Gas is dear" in everything(vault)


def test_undo_takes_back_the_upgrade_with_the_first_write(cli):
    folder = write_files(cli.base / "old", {})
    cli("import", "--input", ROOT / "tests/data/format-1-backup.zip", "--workspace", folder)
    before = snapshot(folder)
    cli("closeout", "--workspace", folder, stdin={**task("Gnu"), "project": "kiln"})
    assert "format: 2" in read(folder / "memory/VAULT.md")
    cli("undo", "--workspace", folder)
    assert snapshot(folder) == before


def test_it_names_no_private_note(cli, vault):
    notes = {f"memory/notes/{name}.md": f"---\nprivate: true\n---\n{name} plans\n" for name in ("Divorce", "Custody")}
    write_files(vault, notes)
    cli("merge", *notes)
    for flags in (["--dry-run"], ["--json"], ["--redo"]):
        said = cli("undo", *flags).stdout
        assert "a private note" in said
        assert "Divorce" not in said and "Custody" not in said
