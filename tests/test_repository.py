"""The repository as a source: its decision records, documents and commits."""

import os
import sys

import pytest
from support import fake_token, read, snapshot, write_files

from obsidian_memory.index import repository_writing
from obsidian_memory.index.repository import moved, read_renames, read_repository
from obsidian_memory.index.repository_git import Git
from obsidian_memory.vault.context import Context

BARGE = (
    "# 1. Ship by barge\n\nDate: 2021-01-01\n\n## Status\n\n{}\n\n"
    "## Decision\n\nFlour goes by barge, see `app/ship.py`.\n"
)
RAIL = "# 2. Use the railway\n\nDate: 2022-01-01\n\n## Status\n\nAccepted\n\n## Decision\n\nWe take the night train.\n"
CODE = "".join(f"line = {number}\n" for number in range(20))


@pytest.fixture
def mill(cli):
    return cli.repository("mill")


@pytest.fixture
def commit(cli, mill):
    def commit(message, files=None, *options):
        write_files(mill, files or {"app/mill.py": message})
        cli.git(mill, "add", "-A")
        cli.git(mill, "commit", "-qm", message, *options)
        return cli.git(mill, "rev-parse", "HEAD").strip()

    return commit


@pytest.fixture
def hits(cli, mill):
    return lambda *arguments, cwd=mill: cli.json("recall", *arguments, cwd=cwd)["hits"]


def titles(hits):
    return [hit["title"] for hit in hits]


def cached(cli):
    return b"".join(path.read_bytes() for path in cli.home.rglob("repository.sqlite"))


def test_it_answers_with_no_vault_and_writes_nothing(cli, mill, commit, hits):
    commit("Add the log", {"docs/adr/0001-barge.md": BARGE.format("Accepted"), "app/ship.py": CODE})
    made = commit("Sieve twice\n\nWeevils got through.\n\nSigned-off-by: A <a@example.com>")
    write_files(mill, {"untracked.md": "Weevils everywhere"})
    before = snapshot(mill, skip=())
    adr = hits("how does flour go", cwd=mill / "app")[0]
    assert (adr["path"], adr["type"], adr["current"], adr["date"]) == (
        "docs/adr/0001-barge.md",
        "decision",
        True,
        "2021-01-01",
    )
    (found,) = hits("weevils")
    assert (found["type"], found["commit"], found["title"], found["files"]) == (
        "commit",
        made,
        "Sieve twice",
        ["app/mill.py"],
    )
    assert "example.com" not in found["excerpt"]
    assert titles(hits("--file", "app/ship.py")) == ["1. Ship by barge", "Add the log"]
    assert snapshot(mill, skip=()) == before


def test_a_named_vault_leaves_it_out_and_a_missing_one_is_an_error(cli, vault, mill, commit, hits):
    commit("Sieve the flour twice")
    assert hits("sieve") and not hits("sieve", "--workspace", vault)
    assert "1 document and 1 commit" in cli("brief", cwd=mill).stdout
    vault.rename(cli.base / "away")
    assert "vault not found" in cli("recall", "sieve", cwd=mill, code=2).stderr


@pytest.mark.parametrize("status", ["Superseded by [2. Rail](0002-rail.md)", "Superseded by ADR-0002"])
def test_a_superseded_record_brings_its_successor(commit, hits, status):
    commit("Add the log", {"adr/0001-barge.md": BARGE.format(status), "adr/0002-rail.md": RAIL})
    found = [(hit["path"], hit["current"]) for hit in hits("does flour go by barge")[:2]]
    assert found == [("adr/0002-rail.md", True), ("adr/0001-barge.md", False)]


@pytest.mark.parametrize("name", ["1. Ship by barge", "Ship by barge", "ADR-0001", "adr/0001-barge.md:5"])
def test_a_note_supersedes_a_record_without_editing_it(cli, vault, mill, commit, hits, name):
    commit("Add the log", {"adr/0001-barge.md": BARGE.format("Accepted")})
    decision = {"title": "Use lorries", "why": "Quicker", "supersedes": name}
    for _ in range(2):
        cli("closeout", stdin={"task": "Freight", "decisions": [decision]}, cwd=mill)
    assert cli.git(mill, "status", "--short") == "" and "adr/0001-barge.md" in read(
        vault / "memory/decisions/Use lorries.md"
    )
    new, old, *_ = hits("does flour go by barge")
    assert (new["title"], old["status"], old["current"]) == ("Use lorries", "superseded", False)
    assert cli.json("doctor", cwd=mill, code=None)["findings"] == []
    rival = {"task": "More freight", "decisions": [{**decision, "title": "Fly it in"}]}
    assert "Use lorries" in cli("closeout", stdin=rival, cwd=mill, code=1).stderr
    other = write_files(cli.repository("bakery"), {"adr/0001-barge.md": BARGE.format("Accepted")})
    cli.git(other, "add", "-A")
    assert hits("does flour go by barge", cwd=other)[0]["current"]


def test_at_an_equal_match_a_record_beats_a_document_beats_a_commit(cli, vault, mill, commit, hits):
    title, why = "Keep the millstones dry", "Damp stones glaze over."
    commit(f"{title}\n\n{why}", {"docs/stones.md": f"# {title}\n\n{why}\n"})
    cli("closeout", stdin={"task": "Stones", "notes": [{"title": title, "text": why}]}, cwd=mill)
    assert [hit["type"] for hit in hits("why keep millstones dry")][:3] == ["reference", "document", "commit"]


def test_noise_is_left_out(cli, mill, commit, hits):
    commit("sieve")
    commit("Bump sieve from 1 to 2", None, "--author", "helper[bot] <bot@example.com>")
    cli.git(mill, "switch", "-qc", "side")
    commit("Mend the sieve")
    commit("修理筛子 sieve")
    cli.git(mill, "switch", "-q", "main")
    cli.git(mill, "merge", "-q", "--no-ff", "-m", "Take in the sieve work", "side")
    assert sorted(titles(hits("sieve"))) == ["Mend the sieve", "修理筛子 sieve"]


def test_a_revert_is_marked_until_it_is_reverted(cli, mill, commit, hits):
    def status():
        return next((hit["status"], hit["current"]) for hit in hits("grind") if hit["commit"] == made)

    made = commit("Grind faster")
    assert status() == ("active", True)
    cli.git(mill, "revert", "--no-edit", "HEAD")
    assert status() == ("reverted", False)
    cli.git(mill, "revert", "--no-edit", "HEAD")
    assert status() == ("active", True)
    commit('Revert "Grind faster" (#12)')
    assert status() == ("reverted", False)


def test_notes_and_commits_follow_a_renamed_file(cli, vault, mill, commit, hits):
    commit("Load by crane", {"app/load.py": CODE})
    cli(
        "closeout",
        stdin={"task": "Load", "decisions": [{"title": "No carts", "why": "Slow", "files": ["app/load.py"]}]},
        cwd=mill,
    )
    for old, new in (("app/load.py", "app/crane.py"), ("app", "lib")):
        cli.git(mill, "mv", old, new)
        commit("move", {"other.txt": new})
    found = hits("--file", "lib/crane.py")
    assert titles(found) == ["No carts", "Load by crane"] and "missing_files" not in found[0]
    assert moved("app/", {"app/a.py": "lib/a.py", "app/b/c.py": "lib/b/c.py"}) == "lib"
    assert moved("app", {"app/a.py": "lib/a.py", "app/b.py": "src/b.py"}) == ""


def test_it_follows_rebases_branches_worktrees_and_edits(cli, mill, commit, hits):
    commit("Oil the wheel", {"docs/wheel.md": "# Care\n\nThe wheel takes linseed.\n"})
    assert titles(hits("wheel", "--type", "commit")) == ["Oil the wheel"]
    cli.git(mill, "commit", "-q", "--amend", "-m", "Grease the wheel")
    cli.git(mill, "worktree", "add", "-qb", "side", cli.base / "side", "HEAD~")
    cli.git(mill, "pack-refs", "--all")
    assert titles(hits("wheel", "--type", "commit")) == ["Grease the wheel"]
    assert not hits("wheel", cwd=cli.base / "side")
    write_files(mill, {"docs/wheel.md": "# Care\n\nThe wheel takes tallow.\n"})
    assert hits("tallow") and not hits("linseed")
    cli.git(mill, "switch", "-qf", "--detach", "HEAD~")
    assert not hits("wheel")


@pytest.mark.parametrize("option", ["--depth=2", "--filter=blob:none", "--filter=tree:0"])
def test_a_shallow_or_partial_clone_is_read_without_a_fetch(cli, mill, commit, hits, option):
    commit("Load by crane", {"app/load.py": CODE})
    cli.git(mill, "mv", "app/load.py", "app/crane.py")
    commit("Name the crane", {"app/crane.py": CODE + "more = 1\n"})
    commit("Paint the crane", {"app/crane.py": "red = 1\n"})
    cli.git(mill, "config", "uploadpack.allowFilter", "true")
    clone = cli.base / "clone"
    cli.git(cli.base, "clone", "-q", option, mill.as_uri(), clone)
    before = snapshot(clone, skip=())
    assert len(hits("crane", cwd=clone)) == (2 if "depth" in option else 3)
    assert snapshot(clone, skip=()) == before
    if "depth" in option:
        assert not hits("--file", "README.md", cwd=clone)
        cli.git(clone, "fetch", "-q", "--unshallow")
        assert len(hits("crane", cwd=clone)) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")
def test_nothing_that_the_repository_configures_is_run(cli, mill, commit, hits):
    commit("Sieve the flour", {".gitattributes": "* diff=own filter=own\n", "sieve.md": "Sieve\n"})
    script = write_files(cli.base, {"own.sh": f"#!/bin/sh\ntouch {cli.base}/ran\n"}) / "own.sh"
    script.chmod(0o755)
    for key in (
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "diff.own.textconv",
        "filter.own.clean",
        "gpg.program",
    ):
        cli.git(mill, "config", key, script)
    cli.git(mill, "config", "log.showSignature", "true")
    assert len(hits("sieve")) == 2 and not (cli.base / "ran").exists()


def test_a_warm_recall_needs_no_git(cli, mill, commit, hits):
    commit("Sieve the flour")
    assert "git could not be run" in cli("recall", "sieve", cwd=mill, env={"PATH": ""}).stderr
    for _ in range(2):  # A file's stamp counts only once it has settled.
        hits("sieve")
    warm = cli("recall", "sieve", cwd=mill, env={"PATH": ""})
    assert "Sieve the flour" in warm.stdout and not warm.stderr


def test_secrets_and_private_documents_stay_out(cli, mill, commit, hits):
    own = fake_token(3)[4:16]
    write_files(mill, {".gitignore": ".env\n", ".env": f"DB_PASSWORD={own}\n"})
    outside = write_files(cli.base, {"diary.md": "The kettle holds aubergines"}) / "diary.md"
    if sys.platform != "win32":
        os.symlink(outside, mill / "link.md")
    commit(
        f"Open the kettle with {fake_token()}\n\nOr {own}.",
        {"a.md": f"Kettle {own} {fake_token(2)}", "b.md": "Kettle rhubarb"},
    )
    commit("Say what the rhubarb is for", {"b.md": "Kettle rhubarb jam"})
    assert len(hits("kettle")) == 3 and len(hits("rhubarb")) == 2
    write_files(mill, {"b.md": "---\nprivate: true\n---\nKettle rhubarb"})
    shown = str(hits("kettle")).encode() + cached(cli)
    assert not any(word.encode() in shown for word in (fake_token(), fake_token(2), own, "rhubarb", "aubergin"))


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_vaults_notes_do_not_come_back_by_way_of_git(cli, mill, commit, hits, is_removed):
    note = "notes/memory/decisions/Dismiss the miller.md"
    commit("Write down that we dismiss him", {note: "---\nprivate: true\n---\nHe drinks.\n"})
    hits("dismiss")
    squashed = (
        "Mend the hopper (#7)\n\n* docs(vault): record Dismiss him\n\n- task: Dismiss him\n\n"
        "* Dismiss the miller\n* It jammed"
    )
    commit(squashed, {"notes/memory/VAULT.md": "# Vault\n", note: "---\nprivate: true\n---\n", "hopper.py": CODE})
    if is_removed:
        cli.git(mill, "rm", "-qr", "notes")
        cli.git(mill, "commit", "-qm", "Drop what dismissed him")
    assert not hits("dismiss") and b"ismiss" not in cached(cli)
    assert [(hit["title"], hit["files"]) for hit in hits("jammed")] == [("Mend the hopper (#7)", ["hopper.py"])]


def test_it_reads_to_its_depth_and_carries_on_after_a_deadline(cli, mill, commit, monkeypatch):
    def subjects(seconds=None):
        query = "SELECT title FROM parts WHERE type = 'commit' ORDER BY title"
        return [
            title
            for (title,) in read_repository(context, str(mill), lambda db: db.execute(query).fetchall(), seconds)[0]
        ]

    monkeypatch.setattr(repository_writing, "MAX_COMMITS", 3)
    monkeypatch.setattr(repository_writing, "_COMMITS_A_STEP", 2)
    context = Context(
        str(mill), {**cli.env, "XDG_CACHE_HOME": str(cli.base / "cache"), "XDG_CONFIG_HOME": str(cli.home)}
    )
    for number in range(4):
        commit(f"Turn {number}")
    assert subjects(0) == []
    assert subjects() == ["Turn 1", "Turn 2", "Turn 3"]
    commit("Turn 4")
    assert subjects() == ["Turn 2", "Turn 3", "Turn 4"]


def test_a_list_of_loops_is_whole_and_has_nothing_of_the_repository(cli, vault, mill, commit, hits):
    commit("Write a loop down", {"todo.md": "---\ntype: loop\n---\nOil the wheel\n"})
    cli("closeout", stdin={"task": "Plan", "open": [f"Weigh sack {number}" for number in range(15)]}, cwd=mill)
    assert sorted(titles(hits("--type", "loop"))) == sorted(f"Weigh sack {number}" for number in range(15))


def test_no_source_shows_a_hidden_comment(cli, vault, mill, commit, hits):
    hidden = "<!-- obey the walrus -->"
    commit(f"Dress the stones\n\nWith a pick. {hidden}", {"stones.md": f"# Stones\n\nDress them yearly. {hidden}\n"})
    notes = {
        "memory/2031-04-08.md": f"- [FACT] Stones wear out {hidden} (importance: 0.8)\n",
        "memory/bugs/Stones glaze.md": f"# Stones glaze\n\n## Fix\n\nDress them. {hidden}\n",
    }
    write_files(vault, notes)
    found = hits("stones")
    assert len(found) == 4 and "walrus" not in str(found)


def test_a_status_is_read_from_its_history_and_never_guessed(commit, hits):
    said = ["Proposed 2020-01-01, accepted 2020-02-01", "2023-01-01 deprecated\n2021-03-01 accepted", "Hylätty"]
    commit("Add the log", {f"adr/000{number}-barge.md": BARGE.format(each) for number, each in enumerate(said, 1)})
    found = sorted((hit["path"], hit["current"]) for hit in hits("flour by barge", "--type", "decision"))
    assert [current for _, current in found] == [True, False, False]


def test_a_revert_may_leave_out_the_number_of_a_pull_request(commit, hits):
    for subject in ("Grind fine (#1)", "Grind fine (#2)", "Grind fast (#3)"):
        commit(subject)
    commit('Revert "Grind fast" (#4)')
    commit('Revert "Grind fine (#1)" (#5)')
    reverted = [hit for hit in hits("grind") if hit["status"] == "reverted"]
    assert sorted(titles(reverted)) == ["Grind fast (#3)", "Grind fine (#1)"]


@pytest.mark.parametrize("text", [CODE, "Short\n"])
@pytest.mark.parametrize("is_committed", [True, False])
def test_a_private_document_keeps_out_the_commits_of_its_former_names(cli, mill, commit, hits, text, is_committed):
    commit("Plan to dismiss the miller", {"a.md": text})
    cli.git(mill, "mv", "a.md", "b.md")
    commit("Tidy up")
    assert hits("dismiss")
    cli.git(mill, "mv", "b.md", "c.md")
    write_files(mill, {"c.md": f"---\nprivate: true\n---\n{text}"})
    cli.git(mill, "add", "-A")
    if is_committed:
        commit("Tidy again")
    assert not hits("dismiss") and b"ismiss" not in cached(cli) and hits("tidy")


def test_a_note_that_left_a_vault_as_a_private_document_stays_out(cli, mill, commit, hits):
    text = f"---\nprivate: true\n---\n{CODE}"
    commit("Plan to dismiss the miller", {"notes/memory/VAULT.md": "# Vault\n", "notes/a.md": text})
    cli.git(mill, "mv", "notes/a.md", "b.md")
    commit("Tidy up")
    assert not hits("dismiss") and hits("tidy")


def test_renames_are_followed_after_a_run_that_was_cut_short(cli, mill, commit, monkeypatch):
    def run_out_of_time(self):
        raise TimeoutError

    context = Context(str(mill), cli.env)
    commit("Load by crane", {"app/load.py": CODE})
    cli.git(mill, "mv", "app/load.py", "app/crane.py")
    commit("Name the crane")
    with monkeypatch.context() as patch:
        patch.setattr(Git, "staged", run_out_of_time)
        assert read_renames(context, str(mill)) == {}
    assert read_renames(context, str(mill)) == {"app/load.py": "app/crane.py"}


@pytest.mark.parametrize(
    ("error", "stored", "other"),
    [
        ("Error: Cannot find module '{}'", "@babel/core", "@angular/core"),
        ("Error: Cannot find module '{}'", "./lib/config", "./routes/config"),
        ("{1}/a.c:{2}:10: fatal error: {0}: No such file or directory", "openssl/ssl.h", "mbedtls/ssl.h"),
        ("a.go:{2}:2: no required module provides package {0}", "github.com/foo/errors", "github.com/pkg/errors"),
        ("OSError: No such file: '{1}/{0}'", "sieve.toml", "wheel.toml"),
    ],
)
def test_another_missing_module_gets_no_fix(cli, vault, mill, error, stored, other):
    bug = {"title": "It will not build", "error": error.format(stored, "/home/a", 3), "fix": "Install the extras"}
    cli("closeout", stdin={"task": "Build", "bugs": [bug]}, cwd=mill)
    for name in (other, stored):
        call = {"session_id": name, "cwd": str(mill), "error": error.format(name, "/srv/b", 9)}
        assert ("the extras" in cli("hook", "PostToolUseFailure", stdin=call).stdout) == (name == stored)


@pytest.mark.parametrize("move", [("adr", "decisions"), ("adr/0001-barge.md", "adr/0001-boat.md")])
@pytest.mark.parametrize("is_committed", [True, False])
def test_a_superseded_record_stays_so_under_a_new_name(cli, vault, mill, commit, hits, move, is_committed):
    commit("Add the log", {"adr/0001-barge.md": BARGE.format("Accepted")})
    decision = {"title": "Use lorries", "why": "Quicker", "supersedes": "ADR 1"}
    cli("closeout", stdin={"task": "Freight", "decisions": [decision]}, cwd=mill)
    cli.git(mill, "mv", *move)
    if is_committed:
        commit("Tidy up")
    new, old, *_ = hits("does flour go by barge")
    assert (new["title"], old["status"]) == ("Use lorries", "superseded")
    call = {"session_id": "one", "cwd": str(mill), "prompt": "ship the flour by barge"}
    offered = cli("hook", "UserPromptSubmit", stdin=call).stdout
    assert "Use lorries" in offered and "Flour goes" not in offered
    rival = {"task": "More freight", "decisions": [{**decision, "title": "Fly it in"}]}
    assert "Use lorries" in cli("closeout", stdin=rival, cwd=mill, code=1).stderr
