"""The zip that people upload to claude.ai."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from checkout_support import copy_checkout, run_script
from repository import SKILL, own_files
from support import ROOT, snapshot, write_files

ZIP = "dist/obsidian-memory.zip"
PACKAGE = "obsidian-memory/scripts/obsidian_memory/"


@pytest.fixture
def root(tmp_path):
    copy_checkout(tmp_path / SKILL, ROOT / SKILL)
    return tmp_path


def package(root, *options, code=0):
    return run_script("package_skill.py", "--root", root, *options, code=code)


def test_the_zip_holds_the_skill_folder_and_nothing_else(root):
    expected = {f"obsidian-memory/{path}": (root / SKILL / path).read_bytes() for path in own_files(root / SKILL)}
    write_files(root, {"README.md": "outside"})
    write_files(root / SKILL, {".env": "private", ".idea/notes.xml": "", "scripts/__pycache__/old.pyc": ""})
    package(root)
    with zipfile.ZipFile(root / ZIP) as archive:
        found = {name: archive.read(name) for name in archive.namelist()}
        modules = json.loads(found.pop(f"{PACKAGE}modules.json"))
        assert found | {PACKAGE + name: source.encode() for name, source in modules.items()} == expected
        assert archive.getinfo("obsidian-memory/scripts/memory_capture.py").external_attr >> 16 == 0o100755
        assert archive.getinfo("obsidian-memory/SKILL.md").external_attr >> 16 == 0o100644


def test_the_bytes_depend_on_the_contents_alone(root):
    other = root / "another checkout"
    for path in reversed(own_files(root / SKILL)):
        write_files(other / SKILL, {path: (root / SKILL / path).read_bytes()})
        os.chmod(other / SKILL / path, 0o700)
        os.utime(other / SKILL / path, (10**9, 10**9))
    package(root)
    package(other)
    assert snapshot(root / "dist") == snapshot(other / "dist")
    with zipfile.ZipFile(root / ZIP) as archive:
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_the_unpacked_skill_records_answers_and_installs(cli, root):
    package(root)
    with zipfile.ZipFile(root / ZIP) as archive:
        archive.extractall(cli.home)

    def run(*arguments, stdin=""):
        launcher = "obsidian-memory/scripts/memory_capture.py"
        command = [sys.executable, "-S", launcher, *arguments, "--workspace", "vault"]
        done = subprocess.run(command, input=stdin.encode(), cwd=cli.home, env=cli.env, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.decode()

    run("bootstrap", "--language", "zh")
    run("closeout", stdin=json.dumps({"decisions": [{"title": "Keep jobs in Postgres", "why": "One commit"}]}))
    assert "memory/decisions/Keep jobs in Postgres.md" in run("recall", "where do we keep jobs")
    run("install", "--host", "claude-code")
    assert json.loads(run("status", "--json"))["faults"] == []


def test_the_upload_stays_small_however_many_modules_there_are(root):
    write_files(root / SKILL, {f"scripts/obsidian_memory/extra_{number}.py": "" for number in range(200)})
    package(root)
    with zipfile.ZipFile(root / ZIP) as archive:
        assert len(archive.namelist()) < 100


def test_check_writes_nothing(root):
    package(root, "--check")
    assert os.listdir(root) == ["skill"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda skill: (skill / "LICENSE").unlink(), "LICENSE is missing"),
        (lambda skill: (skill / "scripts/obsidian_memory/errors.py").unlink(), "obsidian_memory.errors"),
        (lambda skill: write_files(skill, {f"assets/{n}.txt": "" for n in range(200)}), "claude.ai takes 200"),
        (lambda skill: write_files(skill, {"assets/film": bytes(30_000_000)}), "claude.ai takes 30,000,000"),
        pytest.param(
            lambda skill: (skill / "outside").symlink_to(skill.parent),
            "outside is a link",
            marks=pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows"),
        ),
    ],
)
@pytest.mark.parametrize("options", [[], ["--check"]], ids=["build", "check"])
def test_an_unfit_skill_is_refused(root, damage, cause, options):
    damage(root / SKILL)
    assert cause in package(root, *options, code=1)
    assert not (root / "dist").exists()


def test_a_folder_that_is_no_checkout_is_named(tmp_path):
    assert "has no skill/obsidian-memory/" in package(tmp_path, code=2)
