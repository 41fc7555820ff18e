"""The index is always fresh, disposable and private."""

import json
import os
import random
import re
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import pytest
from support import TODAY, fake_token, read, snapshot, write_files

from obsidian_memory.api import Memory
from obsidian_memory.errors import Failure
from obsidian_memory.index import terms
from obsidian_memory.vault import layout
from obsidian_memory.vault.forked import Forked

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links and modes")


@pytest.fixture
def notes(cli):
    return write_files(cli.base / "notes", {"a/Kiln.md": "Fire the kiln at dawn.", "Glaze.md": "Glaze the zarfquux."})


def found(cli, question, **options):
    return [hit["path"] for hit in cli.json("recall", question, "--workspace", cli.base / "notes", **options)["hits"]]


def cached(cli):
    return b"".join(snapshot(cli.home).values())


def test_reading_leaves_the_vault_alone(cli, notes):
    before = snapshot(notes, skip=())
    assert found(cli, "kiln") == ["a/Kiln.md"]
    assert snapshot(notes, skip=()) == before


def test_an_edit_that_keeps_size_and_time_is_seen(cli, notes):
    path = notes / "a" / "Kiln.md"
    before = path.stat()
    assert found(cli, "dawn") == ["a/Kiln.md"]
    path.write_bytes(b"Fire the kiln at dusk.")
    # Windows has no time of last change that a program cannot set back.
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + 100 * (sys.platform == "win32")))
    assert (found(cli, "dusk"), found(cli, "dawn")) == (["a/Kiln.md"], [])


def test_a_moved_folder_is_followed(cli, notes):
    found(cli, "kiln")
    (notes / "a").rename(notes / "b.md")
    assert found(cli, "kiln") == ["b.md/Kiln.md"]


@pytest.mark.parametrize("change", ["delete", "private", "exclude"])
def test_a_withdrawn_note_leaves_no_word_in_the_cache(cli, notes, change):
    assert found(cli, "zarfquux") == ["Glaze.md"]
    assert b"zarfquux" in cached(cli)
    if change == "delete":
        (notes / "Glaze.md").unlink()
    elif change == "private":
        write_files(notes, {"Glaze.md": "---\nprivate: true\n---\nGlaze the zarfquux."})
    else:
        write_files(notes, {".obsidian/app.json": json.dumps({"userIgnoreFilters": ["Glaze.md"]})})
    assert found(cli, "zarfquux") == []
    assert b"arfquux" not in cached(cli)


def test_what_is_never_searched(cli, notes):
    hidden = [
        *(".trash/A.md", "00_Inbox/Web Clips/raw/A.md", "graphify-out/A.md", "A.txt", "Old/A.md", "x/A draft.md"),
        *("memory/index.md", "memory/durable/DurableHub.md", "memory/inbox/p1.md"),
    ]
    settings = json.dumps({"userIgnoreFilters": ["Old/", "/draft\\.md$/", "/(/", 7, ""]})
    write_files(notes, {**dict.fromkeys(hidden, "kiln"), ".obsidian/app.json": settings})
    assert found(cli, "kiln") == ["a/Kiln.md"]


def test_no_secret_reaches_the_index_or_the_output(cli, notes):
    tokens = [fake_token(seed) for seed in range(5)]
    text = f"---\naliases: [{tokens[0]}]\nfiles: [{tokens[1]}]\n---\n# Kiln {tokens[2]}\n\nThe kiln uses {tokens[3]}\n"
    write_files(notes, {"Leak.md": text, f"Kiln {tokens[4]}.md": "kiln"})
    shown = "".join(cli("recall", "kiln", "--workspace", notes, *form).stdout for form in ([], ["--json"]))
    assert "The kiln uses [redacted]" in shown
    assert not [token for token in tokens if token in shown]
    stored = cached(cli).replace(terms.GAP.encode(), b"").lower()
    assert not [token for token in tokens[:4] if token[4:].lower().encode() in stored]


@pytest.mark.parametrize("damage", ["garbage", "truncated", "pages", "outdated"])
def test_a_damaged_index_rebuilds_itself(cli, notes, damage):
    found(cli, "kiln")
    (index,) = cli.home.rglob("index.sqlite")
    data = index.read_bytes()
    damaged = {
        "garbage": b"not a database" * 100,
        "truncated": data[: len(data) // 2],
        "pages": data[:4096] + b"\xff" * (len(data) - 4096),
        "outdated": data[:60] + b"\0\0\0\1" + data[64:],
    }
    index.write_bytes(damaged[damage])
    assert found(cli, "kiln") == ["a/Kiln.md"]
    assert index.read_bytes() != damaged[damage]


def test_simultaneous_first_searches_all_succeed(cli, notes):
    write_files(notes, {f"more/{number}.md": f"Filler {number}" for number in range(300)})
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: found(cli, "kiln"), range(8))) == [["a/Kiln.md"]] * 8


def test_without_a_writable_cache_it_still_answers(cli, notes):
    write_files(cli.base, {"blocked": "a file, so no folder can be made under it"})
    assert found(cli, "kiln", env={"XDG_CACHE_HOME": str(cli.base / "blocked")}) == ["a/Kiln.md"]


@posix
def test_the_index_is_its_owners_alone(cli, notes):
    found(cli, "kiln")
    (index,) = cli.home.rglob("index.sqlite")
    assert [path.stat().st_mode & 0o077 for path in (index, index.parent)] == [0, 0]


@pytest.mark.parametrize("fault", [pytest.param("dangling", marks=posix), "placeholder", "too large"])
def test_a_file_that_cannot_be_read_costs_only_itself_and_is_named_every_time(cli, notes, fault):
    if fault == "dangling":
        (notes / "Plan.md").symlink_to("nowhere")
    elif fault == "placeholder":
        write_files(notes, {".Plan.md.icloud": ""})
    else:
        with (notes / "Plan.md").open("wb") as file:
            file.truncate(layout.MAX_NOTE_BYTES + 1)
    for _ in range(2):
        done = cli("recall", "kiln", "--workspace", notes)
        assert "incomplete" in done.stdout.partition("\n")[0]
        assert "a/Kiln.md" in done.stdout
        assert (done.stderr.count("warning"), "Plan.md" in done.stderr) == (1, True)


def test_a_note_with_bad_bytes_is_still_searched(cli, notes):
    write_files(notes, {"Old.md": b"caf\xe9 \x00 menu"})
    assert found(cli, "menu") == ["Old.md"]


def test_a_missing_vault_is_an_error_not_an_empty_memory(cli, notes):
    found(cli, "kiln")
    notes.rename(cli.base / "elsewhere")
    assert "vault not found" in cli("recall", "kiln", "--workspace", notes, code=2).stderr
    assert not notes.exists()


def test_sqlite_without_fts5_is_named(monkeypatch):
    class Bare(sqlite3.Connection):
        def execute(self, sql):
            return super().execute(sql.replace("fts5", "absent"))

    monkeypatch.setattr(terms.sqlite3, "connect", Bare)
    with pytest.raises(Failure, match="FTS5"):
        terms.Stemmer()


@pytest.mark.parametrize("name", ["memory/notes/Key {}.md", "Keys {}/Plan.md"])
def test_a_secret_in_a_name_reaches_no_cache(cli, vault, name):
    path = name.format(fake_token())
    write_files(vault, {path: "Rotate the kiln key.\n", "memory/notes/Kiln.md": "The kiln is hot.\n"})
    for _ in range(2):
        outputs = [cli("closeout", stdin={"task": "T"}), cli("doctor", code=1), cli("recall", "kiln", "--json")]
        assert "1 secret" in outputs[1].stdout and "secret in its name" in outputs[2].stderr
        assert "Kiln.md" in outputs[2].stdout
        everything = repr(
            [snapshot(cli.home), read(vault / "memory/index.md"), [(o.stdout, o.stderr) for o in outputs]]
        )
        assert fake_token()[4:20].lower() not in everything.lower()
    (vault / path).rename(vault / "Key.md")
    answer = cli.json("recall", "rotate")
    assert [hit["path"] for hit in answer["hits"]] == ["Key.md"] and "warnings" not in answer


@pytest.mark.parametrize(
    "line",
    ["private: true\t# mine", "private:\ttrue", "Private: 'True' # mine", "private:\n  true", "private: true\n..."],
)
def test_a_note_is_private_however_yaml_says_so(cli, notes, line):
    assert found(cli, "zarfquux") == ["Glaze.md"]
    write_files(notes, {"Glaze.md": f"---\n{line}\n---\nGlaze the zarfquux."})
    assert found(cli, "zarfquux") == []


def test_an_index_that_cannot_be_written_is_still_used(cli, vault, monkeypatch):
    from obsidian_memory.api import Memory
    from obsidian_memory.index import updating

    write_files(vault, {f"Note {number}.md": f"Glaze number {number}.\n" for number in range(5)})
    for _ in range(2):  # Until no note is so fresh that it must be read again.
        cli("recall", "glaze")
    before, was_read, real_open = snapshot(cli.home), [], os.open

    def sandboxed(path, flags, *rest):
        if str(path).startswith(str(cli.home)) and flags & (os.O_RDWR | os.O_WRONLY):
            raise PermissionError(path)
        return real_open(path, flags, *rest)

    monkeypatch.setattr(os, "open", sandboxed)
    monkeypatch.setattr(updating, "read_within_limit", lambda file: was_read.append(file) or read(Path(file)))
    memory = Memory(cli.home, workspace=vault, env={"XDG_CACHE_HOME": str(cli.home / ".cache")})
    assert len(memory.recall("glaze").hits) == 5 and was_read == []
    write_files(vault, {"New.md": "Celadon glaze.\n"})
    assert memory.recall("celadon").hits[0].path == "New.md" and was_read == [str(vault / "New.md")]
    assert snapshot(cli.home) == before


def test_a_large_vault_is_never_answered_from_before_its_last_change(cli, vault):
    """Its index is searched while it is still being walked."""
    write_files(vault, {f"memory/notes/Filler {number}.md": f"Spare part {number}.\n" for number in range(700)})
    cli("remember", "The kiln fires at 1200 degrees", "--kind", "rule")
    day, note = vault / "memory" / f"{TODAY}.md", vault / "memory" / "notes" / "Filler 3.md"
    assert "1200" in cli("recall", "kiln").stdout
    assert "1200" in cli("brief").stdout
    for command, degrees in ((["recall", "kiln"], "1300"), (["brief"], "1400")):
        day.write_text(re.sub(r"1\d00", degrees, day.read_text()))
        assert re.findall(r"1\d00 degrees", cli(*command).stdout) == [f"{degrees} degrees"]
    note.write_text("---\nprivate: true\n---\nSpare part 3, the glaze recipe.\n")
    assert "Filler 3.md" not in [hit["path"].rpartition("/")[2] for hit in cli.json("recall", "spare part 3")["hits"]]


@pytest.mark.parametrize("seed", range(4))
def test_an_index_that_writes_kept_is_the_one_that_a_fresh_start_builds(cli, vault, seed):
    """A write reads again only the sections of the day that it changed."""
    chance, words = random.Random(seed), ["Sweep the kiln", "Order clay", "Test the glaze", "Label the jars"]
    day, memory = vault / "memory" / f"{TODAY}.md", Memory(cli.home, env=cli.env)
    typed = [
        "## Mine\n\n- [fact|0.5] Typed\n",
        "# Part two\n",
        "```\n## In code\n```\n",
        "```\n",
        "no newline",
        "<!--\n",
    ]

    def rows(cache):
        Memory(cli.home, env={**cli.env, "XDG_CACHE_HOME": str(cache)}).recall("kiln")
        with closing(sqlite3.connect(next(cache.rglob("index.sqlite")))) as db:
            parts = db.execute("SELECT parts.*, trim(body, char(10)) FROM parts JOIN texts ON id = texts.rowid")
            size = [column[0] for column in parts.description].index("size")
            kept = sorted(repr(row[1:size] + row[size + 1 :]) for row in parts)
            return kept, sorted(db.execute("SELECT * FROM claims")), db.execute("SELECT count FROM totals").fetchone()

    for step in range(25):
        some, other = chance.sample(words, 2)
        task = {"task": f"Step {chance.randrange(6)}", "project": "pots", "changed": f"Part {step}"}
        writes = [
            partial(memory.closeout, {**task, "open": some, "facts": other, "state": some}),
            partial(memory.closeout, {**task, "done": some}),
            partial(memory.remember, f"{some} {step}"),
            partial(memory.remember, some, supersedes=other),
            partial(memory.forget, some),
        ]
        with suppress(Failure):
            chance.choice(writes)()
        assert rows(cli.home / ".cache") == rows(cli.base / f"fresh{step}")
        if day.exists() and step % 6 == 5:
            day.write_bytes((read(day) + chance.choice(typed)).encode())


def test_the_second_process_of_a_first_index_lets_no_secret_through(cli):
    notes = {f"Part {number}.md": f"Spare part {number}.\n" for number in range(600)}
    notes.update({f"Part {number}.md": f"The kiln takes {fake_token(number)}\n" for number in range(0, 600, 50)})
    hits = cli.json("recall", "kiln", "--limit", 20, "--workspace", write_files(cli.base / "notes", notes))["hits"]
    assert [hit["excerpt"] for hit in hits] == ["The kiln takes [redacted]"] * 12


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_work_is_done_here_when_the_second_process_fails_or_cannot_start(monkeypatch):
    parent = os.getpid()
    assert Forked(os.getpid).result() != parent
    assert Forked(lambda: parent if os.getpid() == parent else os._exit(1)).result() == parent
    monkeypatch.setattr(os, "fork", partial(os.close, -1))
    assert Forked(os.getpid).result() == parent
