"""A note in UTF-16, as Windows PowerShell's `>` saves it, is named, is never shown or copied, and costs only itself."""

import pytest
from support import fake_token, snapshot, write_files

TEXT = f"---\nprivate: true\n---\n\n# Kiln\n\n- [FACT] The kiln's token is {fake_token()}\n"
TASK = {"task": "Fire the kiln", "decisions": [{"title": "Fire on Mondays", "why": "Cheap power"}]}
PATHS = [
    "MEMORY.md",
    "SESSION-STATE.md",
    "memory-capture.md",
    "memory/2020-01-01.md",
    "memory/notes/Kiln.md",
    "memory/projects/glazes.md",
    "memory/inbox/approved.md",
    "memory/inbox/Kiln.md",
    "00_Inbox/Web Clips/raw/Kiln.md",
]


@pytest.mark.parametrize("path", PATHS)
def test_the_rest_of_the_vault_works(cli, vault, path):
    write_files(vault, {path: TEXT.encode("utf-16")})
    other = write_files(cli.base / "other", {"Home.md": "Welcome"})
    studio = cli.repository("studio")
    runs = [
        cli("closeout", stdin={**TASK, "changed": ["Read [[Kiln#Kiln]]"]}, cwd=studio),
        cli("bootstrap", "--workspace", vault),
        *(cli(command) for command in ("brief", "inbox", "preflight", "refresh")),
        cli("doctor", "--fix", code=1),
        cli("export", "--mirror", other / "Memory", code=None),
        cli("hook", "SessionStart", stdin={"cwd": str(studio)}),
        cli("recall", "kiln token", "Mondays", "--json"),
    ]
    assert "Fire on Mondays" in runs[-1].stdout and "Fire the kiln" in runs[-2].stdout
    assert f"{path}:1" in cli("doctor", code=1).stdout
    assert not [run for run in runs if "\0" in run.stdout or "\\u0000" in run.stdout]
    assert [name for name, data in snapshot(vault).items() if b"\0" in data] == [path]
    assert not [name for name, data in snapshot(other).items() if b"\0" in data]


def test_recall_and_the_brief_say_what_they_left_out(cli, vault):
    write_files(vault, {"MEMORY.md": TEXT.encode("utf-16")})
    assert "UTF-16" in cli("recall", "kiln").stderr
    assert "MEMORY.md: not UTF-8" in cli("brief").stderr


def test_settings_that_cannot_be_read_stop_a_write(cli, vault):
    write_files(vault, {"memory/VAULT.md": "---\nfrontmatter: false\n---\n".encode("utf-16")})
    before = snapshot(vault)
    error = cli("closeout", stdin=TASK, code=2).stderr
    assert "VAULT.md: not UTF-8" in error and "permissions" not in error
    assert snapshot(vault) == before


@pytest.mark.parametrize("path", ["SESSION-STATE.md", "memory-capture.md"])
def test_a_first_bootstrap_leaves_it_as_it_is(cli, path):
    folder = write_files(cli.base / "notes", {path: TEXT.encode("utf-16")})
    cli("bootstrap", "--workspace", folder)
    assert (folder / "memory/VAULT.md").is_file() and (folder / path).read_bytes() == TEXT.encode("utf-16")
