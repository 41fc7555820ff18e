"""`Memory`, as another program uses it: values in, values out, nothing printed."""

import sys
from pathlib import Path

import pytest
from support import snapshot, write_files

from obsidian_memory.api import Memory
from obsidian_memory.errors import Failure


@pytest.fixture(autouse=True)
def quiet_home(cli, monkeypatch, capfd):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(cli.home))
    monkeypatch.setattr(sys, "stdin", None)
    yield
    assert capfd.readouterr() == ("", "")


@pytest.fixture
def memory(cli):
    Memory(cli.home, workspace="vault", env=cli.env).bootstrap(default=True)
    return Memory(cli.home, env=cli.env)


def answers(memory, question):
    return " ".join(hit.excerpt for hit in memory.recall(question).hits)


def test_bootstrap_chooses_the_repositorys_folder_and_commit_keeps_it(cli):
    folder = cli.repository("kiln")
    cli.git(folder, "config", "user.name", "Test")
    cli.git(folder, "config", "user.email", "test@example.com")
    memory = Memory(folder, env=cli.env)
    outcome, is_shared = memory.bootstrap()
    assert (outcome.vault.root, is_shared) == (str(folder / "docs" / "vault"), True)
    done = memory.commit(" Start the vault ")
    assert "memory/VAULT.md" in done.files and not done.pushed
    assert cli.git(folder, "log", "-1", "--format=%h %s") == f"{done.id} docs(vault): Start the vault\n"


def test_bootstrap_refuses_an_unknown_language_and_makes_nothing(cli):
    with pytest.raises(Failure, match="Use en or zh"):
        Memory(cli.home, workspace="vault", env=cli.env).bootstrap(language="fr")
    assert not (cli.home / "vault").exists()


def test_undo_and_redo(memory):
    memory.remember("The kiln fires on Mondays")
    assert memory.undo().label
    assert "Mondays" not in answers(memory, "kiln")
    memory.undo(redo=True)
    assert "Mondays" in answers(memory, "kiln")


def test_erase_only_lists_unless_told_otherwise(cli, memory):
    memory.remember("Wren Halloway owns the kiln")
    before = snapshot(cli.home / "vault")
    listing, _ = memory.erase("Wren Halloway")
    assert listing.found and snapshot(cli.home / "vault") == before
    memory.erase("Wren Halloway", dry_run=False)
    assert "ERASED owns the kiln" in answers(memory, "kiln")


def test_a_proposal_waits_until_it_is_applied(memory):
    edit = {"operation": "create", "title": "Units", "text": "Glazes are weighed in grams", "reason": "Said twice"}
    _, name = memory.propose(edit)
    items, warnings = memory.inbox()
    assert ([item["id"] for item in items], warnings) == ([name], [])
    assert memory.preflight("proposal")[0] == {"proposal": 1}
    assert "grams" in memory.inbox_show(name)[0].text and "grams" not in answers(memory, "glazes")
    assert memory.inbox_apply(name, name)[0].files == [name]
    assert "grams" in answers(memory, "glazes") and memory.inbox()[0] == []


def test_doctor_finds_a_broken_link_and_accepts_it_as_a_ghost(cli, memory):
    write_files(cli.home / "vault", {"memory/notes/Clay.md": "See [[Nowhere]].\n"})
    checkup, _ = memory.doctor(rules=["broken-link"], output="found.md")
    assert [each.target for found in checkup.findings.values() for each in found] == ["Nowhere"]
    assert checkup.repairs is None and checkup.saved == str(cli.home / "found.md")
    checkup, _ = memory.doctor(rules=["broken-link"], ghosts=["Nowhere"])
    assert checkup.repairs.changes and list(checkup.findings.values()) == [[]]


def test_paths_are_relative_to_the_memorys_folder(cli, memory):
    memory.remember("The kiln fires on Mondays")
    assert memory.export("backup.zip").file == str(cli.home / "backup.zip")
    Memory(cli.home, workspace="copy", env=cli.env).import_("backup.zip")
    assert snapshot(cli.home / "copy" / "memory") == snapshot(cli.home / "vault" / "memory")
    assert memory.secret_scan("copy").scanned
    with pytest.raises(Failure, match="no such file"):
        memory.secret_scan("absent")


def test_the_home_folder_is_that_of_the_environment_given(cli, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(cli.base / "elsewhere"))
    Memory(cli.base, workspace="~/notes", env=cli.env).bootstrap(default=True)
    assert str(cli.home / "notes") in cli("brief").stdout and not (cli.base / "elsewhere").exists()


def test_a_path_may_be_a_path_object(cli, memory):
    home = cli.home
    memory.closeout({"task": "Fire", "decisions": [{"title": "Fire weekly", "files": "kiln.py"}]})
    assert [hit.title for hit in memory.recall(file=Path("kiln.py")).hits] == ["Fire weekly"]
    memory.export(home / "all.zip")
    Memory(home, workspace=home / "second", env=cli.env).import_(home / "all.zip")
    memory.mirror(write_files(home / "other", {}) / "copy")
    memory.report(output=home / "report.md")
    memory.doctor(output=home / "doctor.md")
    made = ["second/memory/decisions/Fire weekly.md", "other/copy/memory/decisions/Fire weekly.md"]
    assert memory.secret_scan(*(home / name for name in [*made, "report.md", "doctor.md"])).scanned == 4
    with pytest.raises(Failure):
        Memory(home, workspace=home / "report.md/vault", env=cli.env).bootstrap()
