"""Copying, checking and erasing show nothing of a private note, or of a private project's tasks and checkpoints."""

import re

import pytest
from support import TODAY, read, write_files

WORDS = "zebu|quokka"


@pytest.fixture
def planted(cli, vault):
    cli.git(vault, "init", "-q")
    cli("closeout", stdin={"task": "Count the stock", "project": "shop", "facts": ["Shelves are oak"]})
    cli("closeout", stdin={"task": "Sell zebu", "project": "merger", "facts": ["The quokka price is fixed"]})
    cli("checkpoint", stdin={"task": "Sign zebu", "project": "merger", "next": "Call quokka", "buffer": "A quokka"})
    page, task = vault / "memory/projects/merger.md", next(vault.glob("memory/*zebu*"))
    page.write_bytes(read(page).replace("---\n", "---\nprivate: true\n", 1).encode())
    task.write_bytes(read(task).replace("- [FACT]", "- See [[Quokka plan]]\n- [FACT]").encode())
    diary = "---\nprivate: true\n---\nWren Halloway ![[zebu.png]]\n"
    return write_files(vault, {"memory/notes/Zebu diary.md": diary, "attachments/zebu.png": "x"})


def shown(cli, *command, **options):
    done = cli(*command, "--json", **options)
    return re.findall(f"(?i).{{0,40}}(?:{WORDS}).{{0,40}}", done.stdout + done.stderr)


def test_a_commit_leaves_out_the_checkpoints_and_the_tasks_of_no_project(cli, planted):
    cli("closeout", stdin={"task": "Feed the zebu", "open": ["Buy hay"]})
    write_files(planted, {"memory/projects/General.md": "---\nprivate: true\n---\n"})
    cli("commit")
    history = cli.git(planted, "log", "--patch")
    assert "Shelves are oak" in history and not re.search(WORDS, history.lower())


def test_a_commit_leaves_out_what_editors_and_sync_make_of_a_private_note(cli, planted):
    copies = [
        "Zebu diary.md~",
        "Zebu diary.md.bak",
        "#Zebu diary.md#",
        "Zebu diary (conflicted copy).md",
        ".old/Zebu.md",
    ]
    write_files(planted / "memory/notes", dict.fromkeys(copies, "---\nprivate: true\n---\nQuokka"))
    write_files(planted, {"memory/notes/.Zebu diary.md.swp": b"\0Quokka"})
    assert shown(cli, "commit") == []
    assert "zebu" not in cli.git(planted, "ls-files").lower()


def test_the_vault_that_holds_a_mirror_does_not_recall_them(cli, planted):
    host = write_files(cli.base / "personal", {".obsidian/app.json": "{}"})
    mirror = ("export", "--mirror", host / "Copy")
    assert shown(cli, *mirror, "--dry-run") == shown(cli, *mirror) == []
    assert "Call quokka" in read(host / "Copy/SESSION-STATE.md")
    assert "Shelves are oak" in cli("recall", "oak shelves", "--workspace", host).stdout
    assert cli.json("recall", "quokka", "zebu", "--workspace", host)["hits"] == []
    for file in list(planted.rglob("*[Zz]ebu*")):
        file.unlink()
    assert shown(cli, *mirror) == []
    assert not list(host.rglob("*[Zz]ebu*"))


def test_an_import_neither_shows_nor_names_them(cli, planted):
    backup, new = cli.base / "backup.zip", cli.base / "new"
    cli("export", "--output", backup)
    restore = ("import", "--input", backup, "--workspace", new)
    assert "Shelves are oak" in cli(*restore, "--dry-run").stdout
    assert shown(cli, *restore, "--dry-run") == shown(cli, *restore) == []
    assert "Wren" in read(new / "memory/notes/Zebu diary.md")
    cli("export", "--workspace", write_files(cli.base / "other", {"MEMORY.md": "x"}), "--output", backup)
    assert shown(cli, *restore, "--clean", "--dry-run") == shown(cli, *restore, "--clean") == []


def test_doctor_quotes_nothing_of_a_private_projects_task_in_a_day(cli, vault):
    cli("closeout", stdin={"task": "Sell", "project": "merger", "changed": ["One"]})
    cli("closeout", stdin={"task": "Count", "project": "shop", "changed": ["Two"]})
    day = vault / f"memory/{TODAY}.md"
    day.write_bytes(read(day).replace("One", "[[Quokka plan]]").replace("Two", "[[Oak plan]]").encode())
    write_files(vault, {"memory/projects/merger.md": "---\nprivate: true\n---\n"})
    found = cli.json("doctor", "--rule", "broken-link", code=1)["findings"]
    assert [each["message"] for each in found] == ["in a private task", "Oak plan: no such file"]


def test_checks_and_erasing_do_not_name_them(cli, planted):
    assert "count-the-stock" in cli.json("report")["latest_daily_note"]
    assert cli.json("doctor", code=1)["counts"]["broken-link"] == 1
    assert shown(cli, "doctor", code=1) == []
    places = cli.json("forget", "--erase", "Wren Halloway")["places"]
    assert [place["path"] for place in places] == [str(planted / "memory/notes/(a private note) 1")]
    assert shown(cli, "forget", "--erase", "Wren Halloway", "--yes") == []
    assert "ERASED" in read(planted / "memory/notes/Zebu diary.md")
