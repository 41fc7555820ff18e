"""Export."""

import hashlib
import json
import os
import random
import sys
import zipfile
from pathlib import Path

import pytest
from backup_support import OLD, at_startup, disk_of, make_zip, posix_only, unreadable, unzip
from support import fake_token, snapshot, write_files


@pytest.fixture
def workspace(cli):
    return write_files(cli.base / "workspace", OLD)


@pytest.fixture
def export(cli, workspace):
    def run(output=cli.base / "b.zip", *more, **options):
        return cli("export", "--workspace", workspace, "--output", output, *more, **options)

    run.zip = cli.base / "b.zip"
    return run


def restored(cli, archive):
    cli("import", "--workspace", cli.base / "restored", "--input", archive)
    return cli.base / "restored"


def test_the_zip_has_the_format_of_the_earlier_tool(cli, workspace, export):
    write_files(workspace, {"memory/.keep": "", "memory/a/窑.md": "x", "memory/a b.md": "y"})
    before = snapshot(workspace, skip=())
    done = export(f"{cli.base}/new/folder/", "--generated-at", "2031-04-09T18:00:00+08:00")
    file = cli.base / "new" / "folder" / "memory-backup-203104091800000800.zip"
    assert (done.stdout, done.stderr) == (f"Exported backup: {file}\n", "")
    inside = [".keep", "2031-04-01.md", "a/窑.md", "a b.md", "only here.md"]
    paths = ["MEMORY.md", "SESSION-STATE.md", *(f"memory/{name}" for name in inside), "attachments/bowl.png"]
    with zipfile.ZipFile(file) as archive:
        assert archive.namelist() == ["manifest.json", *paths]
        assert {entry.compress_type for entry in archive.infolist()} == {zipfile.ZIP_DEFLATED}
        text = archive.read("manifest.json").decode()
    fields = json.loads(text)
    assert text == json.dumps(fields, indent=2, ensure_ascii=False)
    assert list(fields.items())[:5] == [
        ("archive_version", 1),
        ("archive_kind", "export"),
        ("generated_at", "2031-04-09T18:00:00+08:00"),
        ("source_workspace", str(workspace)),
        ("included_paths", paths),
    ]
    assert {path: record["sha256"] for path, record in fields["files"].items()} == {
        path: hashlib.sha256(data).hexdigest() for path, data in before.items()
    }
    assert snapshot(workspace, skip=()) == before


def test_round_trip_keeps_every_byte_and_name(cli, workspace, export):
    files = {
        "memory/窑 🔥.md": b"\xef\xbb\xbfBOM\r\nCRLF\r\n",
        "memory/cafe\u0301.md": b"caf\xe9 in Latin-1",
        "attachments/all.bin": bytes(range(256)) * 9,
        "attachments/manifest.json": b"{}",
        "attachments/__MACOSX/kept.txt": b"unpacked here long ago",
        "attachments/empty": b"",
    }
    write_files(workspace, files)
    export()
    assert snapshot(restored(cli, export.zip)) == snapshot(workspace)


@posix_only
def test_round_trip_keeps_times_modes_and_empty_folders(cli, workspace, export):
    (workspace / "memory/empty/inner").mkdir(parents=True)
    (workspace / "MEMORY.md").chmod(0o600)
    os.utime(workspace / "MEMORY.md", ns=(0, 1_234_567_891_234_567_891))
    export()
    copy = restored(cli, export.zip)
    old, new = ((folder / "MEMORY.md").stat() for folder in (workspace, copy))
    assert (new.st_mode & 0o777, new.st_mtime_ns) == (0o600, old.st_mtime_ns)
    assert (copy / "memory/empty/inner").is_dir()


def test_notes_outside_the_memory_files_are_listed(workspace, export):
    write_files(workspace, {"decisions/Glaze.md": "x", "Plan.md": "y", "00_Inbox/Web Clips/raw/Clip.md": "z"})
    warnings = export().stderr
    assert all(path in warnings for path in ("decisions/Glaze.md", "Plan.md", "raw/Clip.md"))
    assert unzip(export.zip) == OLD


@pytest.mark.parametrize("seconds", [0, 4_400_000_000], ids=["1970", "after 2107"])
def test_a_date_that_a_zip_cannot_hold(cli, workspace, export, seconds):
    export()
    os.utime(workspace / "MEMORY.md", (seconds, seconds))
    export()
    assert (restored(cli, export.zip) / "MEMORY.md").stat().st_mtime == (workspace / "MEMORY.md").stat().st_mtime


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows these names")
@pytest.mark.parametrize("name", [b"caf\xe9.md", b"caf\\e.md"], ids=["Latin-1", "backslash"])
def test_a_name_that_a_zip_cannot_hold_costs_only_that_file(cli, workspace, export, name):
    export()
    write_files(workspace / "memory", {os.fsdecode(name): "x"})
    assert "memory/caf" in export().stderr
    assert json.loads(export(export.zip, "--json").stdout)["left_out"][0]["path"].startswith("memory/caf")
    assert snapshot(restored(cli, export.zip)) == OLD


@posix_only
def test_a_full_disk_leaves_the_old_zip(cli, workspace, export):
    file = cli.base / "backups" / "b.zip"
    export(file)
    before = snapshot(file.parent)
    write_files(workspace, {"attachments/big.bin": random.Random(1).randbytes(200_000)})
    assert str(file) in export(file, env=disk_of(cli, 50_000), code=2).stderr
    assert snapshot(file.parent) == before


@pytest.mark.parametrize(
    ("output", "times", "zips"),
    [("b.zip", 2, 1), ("attachments/", 5, 5), ("attachments/z.ZIP", 2, 1)],
    ids=["in the root", "a folder of zips", "among the attachments"],
)
def test_no_zip_holds_an_earlier_one(workspace, export, output, times, zips):
    for _ in range(times):
        export(workspace / output, "--generated-at", "2031")
    assert [unzip(file) for file in workspace.rglob("*.[zZ][iI][pP]")] == [OLD] * zips


def test_a_zip_of_the_users_own_is_packed_and_never_replaced(workspace, export):
    file = make_zip(workspace / "attachments/extension.zip", {"manifest.json": '{"name": "an extension"}'})
    export(file, code=1)
    export()
    assert unzip(file) == {}
    assert unzip(export.zip)["attachments/extension.zip"] == file.read_bytes()


@posix_only
@pytest.mark.parametrize(
    "target",
    ["../../outside/Note.md", "../../outside", ".", "nowhere"],
    ids=["file", "folder", "loop", "dangling"],
)
def test_a_link_is_named_and_not_followed(cli, workspace, export, target):
    write_files(cli.base / "outside", {"Note.md": "not ours"})
    (workspace / "memory/linked").symlink_to(target)
    assert "left out (a symbolic link): memory/linked" in export().stderr
    assert unzip(export.zip) == OLD


@posix_only
def test_a_linked_memory_folder_makes_the_backup_incomplete(cli, workspace, export):
    (workspace / "memory").rename(cli.base / "outside")
    (workspace / "memory").symlink_to(cli.base / "outside")
    assert "incomplete: memory" in export(code=1).stderr


@posix_only
def test_a_named_pipe_is_not_opened(workspace, export):
    os.mkfifo(workspace / "memory/pipe.md")
    assert "memory/pipe.md" in export().stderr


def test_an_unreadable_memory_folder_is_an_error(cli, workspace, export):
    export()
    assert "Permission denied" in export(env=unreadable(cli, workspace / "memory"), code=2).stderr
    assert unzip(export.zip) == OLD


@pytest.mark.parametrize("path", ["attachments", "memory/only here.md"])
def test_what_cannot_be_read_is_no_success_and_replaces_no_zip(cli, workspace, export, path):
    export()
    env = unreadable(cli, workspace / path)
    assert path in export(env=env, code=1).stderr
    assert unzip(export.zip) == OLD
    assert f"incomplete: {path}" in export(cli.base / "rest.zip", env=env, code=1).stderr
    assert unzip(cli.base / "rest.zip") == {name: data for name, data in OLD.items() if not name.startswith(path)}


def test_an_icloud_stub_is_reported_as_its_note(workspace, export):
    write_files(workspace, {"memory/.2026-01-02.md.icloud": "stub"})
    assert "(in iCloud, not on this disk): memory/2026-01-02.md" in export().stderr
    assert unzip(export.zip) == OLD


def test_secrets_are_named_never_shown_and_the_zip_is_private(workspace, export):
    token = fake_token()
    held = {"memory/.env": f"TOKEN={token}\n".encode(), "memory/Deploy.md": f"use {token}\n".encode()}
    write_files(workspace, {**held, "memory/.git/config": "[core]", f"{token}.md": ""})
    done = export(export.zip, "--json")
    assert json.loads(done.stdout)["secrets"] == list(held)
    assert all(path in done.stderr for path in (*held, "memory/.git"))
    assert token not in done.stdout + done.stderr
    assert unzip(export.zip) == {**OLD, **held}
    assert sys.platform == "win32" or export.zip.stat().st_mode & 0o777 == 0o600


def test_a_large_attachment_is_streamed_and_our_own_zip_is_never_taken_for_a_bomb(cli, workspace, export):
    size = 110_000_000
    with open(workspace / "attachments/silence.wav", "wb") as file:
        file.truncate(size)
    trace = "import atexit, tracemalloc as t; t.start()\n"
    trace += "atexit.register(lambda: print(t.get_traced_memory()[1], flush=True))"
    env = at_startup(cli, trace)
    runs = [export(env=env), cli("import", "--workspace", cli.base / "copy", "--input", export.zip, env=env)]
    assert all(int(done.stdout.split()[-1]) < size / 4 for done in runs)
    assert (cli.base / "copy/attachments/silence.wav").stat().st_size == size
    (cli.base / "copy/attachments/silence.wav").unlink()


@pytest.mark.parametrize("name", ["missing", "empty"])
def test_nothing_to_export_exits_1_and_makes_nothing(cli, name):
    (cli.base / "empty").mkdir()
    assert name in cli("export", "--workspace", cli.base / name, "--output", cli.base / "out", code=1).stderr
    assert not (cli.base / "out").exists()


@pytest.mark.parametrize("arguments", [[], ["--output", ""], ["--output", "x", "--dry-run"], ["--output", "file.txt"]])
def test_bad_arguments_write_nothing(cli, workspace, arguments):
    write_files(cli.home, {"file.txt": "mine"})
    cli("export", "--workspace", workspace, *arguments, code=2)
    assert snapshot(cli.home) == {"file.txt": b"mine"}


def test_free_text_for_a_time_still_gives_a_dated_name(cli, export):
    file = Path(json.loads(export(cli.base, "--generated-at", "../tonight", "--json").stdout)["backup"])
    assert file.parent == cli.base
    assert file.stem.removeprefix("memory-backup-").isdecimal()
