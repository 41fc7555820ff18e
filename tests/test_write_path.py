"""An edit changes only its own span, stays inside the vault, and can be undone."""

import hashlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from backup_support import unreadable
from support import read, sections, snapshot, write_files

from obsidian_memory.vault import edit

DAY = "memory/2031-04-09.md"
OLD = "memory/decisions/Old way.md"
REPLACE = {"task": "Change course", "decisions": [{"title": "New plan", "supersedes": "Old way"}]}
NOTE = (
    '---\n# mine\nowner: ops\ndue: 2031-04-09\ncode: 007\nup: "[[Kiln]]" # keep\nstatus: active # mine too\n---\nBody\n'
)
EDITED = (
    NOTE.replace("active", "superseded")
    .replace("---\nBody", 'superseded_by:\n  - "[[New plan]]"\nupdated: 2031-04-09\n---\nBody')
    .replace("Body", "\n> [!warning] Superseded by [[New plan]]\n\nBody")
)
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links and file modes")


@pytest.mark.parametrize(
    ("bom", "ending"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")], ids=["reports-2-3", "report-4", "CR"]
)
def test_all_else_in_a_note_survives_an_edit(cli, vault, bom, ending):
    write_files(vault, {OLD: bom + NOTE.replace("\n", ending)})
    cli("closeout", stdin=REPLACE)
    assert read(vault / OLD) == bom + EDITED.replace("\n", ending)


def test_mixed_line_endings_stay_mixed(cli, vault):
    write_files(vault, {DAY: "one\r\n\ntwo\n\r\nthree\r\n"})
    cli("closeout", stdin={"task": "T"})
    assert read(vault / DAY).startswith("one\r\n\ntwo\n\r\nthree\r\n\r\n## T\r\n")


@pytest.mark.parametrize(
    ("content", "place"),
    [
        ("---\ntype: decision\nsummary: Plan: phase two\n---\n", ":3: bad properties"),
        ("---\ntype: decision\n\nBody\n", ":1: bad properties"),
        (b"# Old way\n\ncaf\xe9\n", ":3: not UTF-8"),
    ],
    ids=["bad-yaml", "unclosed", "latin-1"],
)
def test_a_note_that_cannot_be_edited_is_refused_and_the_rest_works(cli, vault, content, place):
    write_files(vault, {OLD: content})
    before = snapshot(vault)
    assert OLD + place in cli("closeout", stdin=REPLACE, code=1).stderr
    assert snapshot(vault) == before
    cli("closeout", stdin={"task": "Something else"})


def test_a_section_edit_respects_fences_and_neighbours(cli, vault):
    write_files(vault, {"SESSION-STATE.md": "## Done\n* a\n  ```sh\n  # install\n  ```\n## Notes\nMine\n"})
    cli("checkpoint", stdin={"done": ["b"]})
    assert "  # install\n  ```\n\n- b\n\n## Notes\nMine\n" in read(vault / "SESSION-STATE.md")


def test_an_open_fence_does_not_swallow_the_next_task(cli, vault):
    write_files(vault, {DAY: "```\nunclosed"})
    cli("closeout", stdin={"task": "T"})
    assert read(vault / DAY).startswith("```\nunclosed\n```\n\n## T\n")


@posix
def test_modes_survive_and_history_is_private(cli, vault):
    write_files(vault, {OLD: NOTE})
    (vault / OLD).chmod(0o640)
    cli("closeout", stdin=REPLACE)
    assert (vault / OLD).stat().st_mode & 0o777 == 0o640
    assert (vault / ".obsidian-memory").stat().st_mode & 0o777 == 0o700


@posix
@pytest.mark.parametrize("name", ["memory/decisions", DAY, ".obsidian-memory"])
def test_nothing_is_written_through_a_link_that_leaves_the_vault(cli, name):
    outside = write_files(cli.base / "outside", {"note.md": "Theirs\n"})
    vault = write_files(cli.base / "v", {"memory/x.md": ""})
    os.symlink(outside / "note.md" if name == DAY else outside, vault / name)
    done = cli("closeout", "--workspace", vault, stdin={"decisions": [{"title": "A"}]}, code=1)
    assert "leads out of the vault" in done.stderr
    assert snapshot(outside, skip=()) == {"note.md": b"Theirs\n"}


@posix
def test_a_journal_that_is_a_link_to_notes_does_not_take_them_along(cli, vault):
    write_files(vault, {"diary/Monday.md": "Mine\n"})
    os.symlink(vault / "diary", vault / ".obsidian-memory/journal")
    assert "Remove the link" in cli("remember", "Gas is dear", code=1).stderr
    assert read(vault / "diary/Monday.md") == "Mine\n"


def test_a_planted_journal_cannot_reach_outside(cli, vault):
    plan = '{"label": "x", "steps": [["../escaped.md", "a", null]], "folders": []}'
    write_files(vault / ".obsidian-memory/journal", {"plan.json": plan, "0.old": "Planted"})
    cli("closeout", stdin={"task": "T"}, code=1)
    assert not (cli.base / "escaped.md").exists()


@pytest.mark.parametrize("stub", ["memory/.2031-04-09.md.icloud", "memory/notes/.Plan.md.icloud"])
def test_an_icloud_placeholder_is_not_a_missing_note(cli, vault, stub):
    write_files(vault, {stub: "stub"})
    before = snapshot(vault)
    assert "Download it" in cli("closeout", stdin={"project": "kiln", "notes": [{"title": "Plan"}]}, code=1).stderr
    assert snapshot(vault) == before


def test_a_conflict_copy_is_not_a_second_note(cli, vault):
    copy = "memory/decisions/Old way (Conflicted copy laptop 203104091200).md"
    write_files(vault, {OLD: "# Old way\n", copy: "# Old way\n"})
    cli("closeout", stdin=REPLACE)
    assert read(vault / copy) == "# Old way\n" and "Conflicted" not in read(vault / "memory/index.md")


def test_twenty_closeouts_at_once_all_land(cli, vault):
    def close(number):
        request = {
            "task": f"Task {number}",
            "project": "kiln",
            "bugs": [{"title": f"Bug {number}"}],
            "open": [f"Loop {number}"],
        }
        cli("closeout", stdin=request)

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(close, range(20)))
    assert set(sections(read(vault / DAY))) == {f"Task {number}" for number in range(20)}
    assert read(vault / "memory/projects/kiln.md").count("- Loop") == 20
    assert read(vault / "memory/index.md").count("[[Bug ") == 20


def test_undo_restores_exact_bytes_several_steps_deep(cli, vault):
    write_files(vault, {OLD: "\ufeff" + NOTE.replace("\n", "\r\n")})
    states = []
    for command, stdin in (["closeout"], REPLACE), (["remember", "Hot"], ""), (["checkpoint"], {"task": "Next"}):
        states.append(snapshot(vault))
        cli(*command, stdin=stdin)
    latest = snapshot(vault)
    assert "-- Next" in cli("undo", "--dry-run").stdout and snapshot(vault) == latest
    for state in reversed(states):
        cli("undo")
        assert snapshot(vault) == state
    assert not (vault / "memory/durable").exists()


def test_undo_refuses_after_an_edit(cli, vault):
    cli("closeout", stdin={"task": "T"})
    write_files(vault, {DAY: read(vault / DAY) + "Mine\n"})
    before = snapshot(vault)
    assert f"edited since: {DAY}" in cli("undo", code=1).stderr
    assert snapshot(vault) == before


@pytest.mark.parametrize("size", [0, 100, edit.CHUNK + 1])
def test_a_digest_is_sha256_at_any_size(tmp_path, monkeypatch, size):
    monkeypatch.setattr(edit, "_bytes_hashed", 0)
    data = b"k" * size
    file = write_files(tmp_path, {"a": data}) / "a"
    assert edit.file_digest(str(file)) == edit.digest_of(data) == hashlib.sha256(data).hexdigest()


def test_history_is_bounded(cli, vault):
    for number in range(22):
        cli("remember", f"Fact {number}")
    assert len(list((vault / ".obsidian-memory/history").iterdir())) == 20


@pytest.mark.parametrize("command", ["undo", "brief"])
def test_nothing_to_do_leaves_no_trace(cli, command):
    folder = write_files(cli.base / "notes", {})
    cli(command, "--workspace", folder)
    assert not list(folder.iterdir())


def test_a_page_that_cannot_be_read_gets_no_twin(cli, vault):
    cli("closeout", stdin={"task": "A", "project": "kiln"})
    before, env = snapshot(vault / "memory/projects"), unreadable(cli, vault / "memory/projects/kiln.md")
    assert "kiln.md" in cli("closeout", stdin={"task": "B", "project": "kiln"}, env=env).stdout
    assert snapshot(vault / "memory/projects") == before


def test_a_folder_that_refuses_a_write_is_named_and_blocks_no_other(cli, vault):
    env = unreadable(cli, vault / "memory/bugs/Stall.md")
    assert "Stall.md" in cli("closeout", stdin={"bugs": [{"title": "Stall"}]}, env=env, code=2).stderr
    assert "rolled back" not in cli("remember", "Gas is dear", env=env).stdout
