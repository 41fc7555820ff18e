"""`report`, whose text and JSON keys scripts rely on."""

import pytest
from backup_support import OLD, unreadable
from support import read, snapshot, write_files

FILES = {"MEMORY.md": b"m", "working-buffer.md": b"w", "memory-capture.md": b"c", "memory/2031-04-09.md": b"d"}
TEXT = """\
Memory workspace report for {}

Supported files:
  MEMORY.md: present
  SESSION-STATE.md: missing
  working-buffer.md: present
  memory-capture.md: present

Directories:
  memory: 1 daily note(s)
  attachments: 0 attachment(s)

Latest daily note: memory/2031-04-09.md

Warnings:
  - Missing supported file: SESSION-STATE.md
  - attachments directory is empty
"""
MARKDOWN = """\
# Memory workspace report

- Workspace: {}

## Supported files
- `MEMORY.md`: present
- `SESSION-STATE.md`: missing
- `working-buffer.md`: present
- `memory-capture.md`: present

## Directories
- `memory`: 1 daily note(s)
- `attachments`: 0 attachment(s)

## Latest daily note
- memory/2031-04-09.md

## Warnings
- Missing supported file: SESSION-STATE.md
- attachments directory is empty
"""


@pytest.fixture
def workspace(cli):
    (cli.base / "工作区/attachments").mkdir(parents=True)
    return write_files(cli.base / "工作区", FILES)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"], ids=["UTF-8", "cp1252"])
def test_the_exact_text_and_markdown(cli, workspace, encoding):
    file = cli.base / "reports/today.md"
    done = cli("report", "--work", workspace, "--output", file, env={"PYTHONIOENCODING": encoding})
    assert done.stdout == TEXT.format(workspace) + f"Report written: {file}\n"
    assert read(file) == MARKDOWN.format(workspace)
    assert snapshot(workspace, skip=()) == FILES


def test_an_empty_folder(cli):
    names = ["MEMORY.md", "SESSION-STATE.md", "working-buffer.md", "memory-capture.md"]
    missing = [f"{name} directory is missing" for name in ("memory", "attachments")]
    assert cli.json("report", "--workspace", "~") == {
        "workspace": str(cli.home),
        "supported_files": dict.fromkeys(names, False),
        "memory_note_count": 0,
        "attachments_count": 0,
        "latest_daily_note": None,
        "warnings": [*(f"Missing supported file: {name}" for name in names), *missing],
    }


def test_no_warnings(cli, workspace):
    write_files(workspace, OLD)
    assert cli("report", "--workspace", workspace).stdout.endswith("\n\nWarnings: none\n")


def test_what_counts(cli, workspace):
    names = ["memory/a/2026-99-99.md", "memory/2026-01-01-topic.md", "attachments/a/.DS_Store"]
    write_files(workspace, dict.fromkeys([*names, "memory/.2032-01-01.md.icloud", ".SESSION-STATE.md.icloud"], ""))
    report = cli.json("report", "--workspace", workspace)
    assert (report["memory_note_count"], report["attachments_count"]) == (3, 1)
    assert report["latest_daily_note"] == "memory/2032-01-01.md"
    assert ["iCloud" in warning for warning in report["warnings"]] == [True, True]


def test_the_task_files_of_one_day_count_as_one_day(cli, workspace):
    names = ["2031-04-09-fix-lost-emails-3f2a", "2031-04-10-ship-0b1c", "2031-04-10-tidy-up-77aa"]
    write_files(workspace, {f"memory/{name}.md": "" for name in names})
    report = cli.json("report", "--workspace", workspace)
    assert (report["memory_note_count"], report["latest_daily_note"]) == (2, f"memory/{names[-1]}.md")


def test_a_missing_workspace_is_one_line_and_exit_1(cli):
    assert len(cli("report", "--workspace", cli.base / "nowhere", code=1).stderr.splitlines()) == 1
    assert not (cli.base / "nowhere").exists()


def test_an_unreadable_workspace_is_an_error(cli, workspace):
    done = cli("report", "--workspace", workspace, env=unreadable(cli, workspace), code=2)
    assert (done.stdout, "Permission denied" in done.stderr) == ("", True)


def test_an_unreadable_folder_is_a_warning(cli, workspace):
    report = cli.json("report", "--workspace", workspace, env=unreadable(cli, workspace / "attachments"))
    assert report["warnings"][1:] == ["Cannot read: attachments"]


def test_the_latest_note_goes_by_its_name(cli, workspace):
    write_files(workspace, {"memory/archive/2020-01-01.md": ""})
    assert cli.json("report", "--workspace", workspace)["latest_daily_note"] == "memory/2031-04-09.md"


@pytest.mark.parametrize("name", ["MEMORY.md", "SESSION-STATE.md", "memory/2031-04-09.md", "memory"])
def test_a_report_replaces_no_memory_file(cli, workspace, name):
    assert name in cli("report", "--workspace", workspace, "--output", workspace / name, code=1).stderr
    assert snapshot(workspace, skip=()) == FILES


def test_a_report_replaces_an_earlier_one_but_no_note(cli, workspace):
    write_files(workspace, {"Plan.md": "mine", "Empty.md": ""})
    for name in ("memory/report.md", "memory/report.md", "Empty.md"):
        cli("report", "--workspace", workspace, "--output", workspace / name)
        assert read(workspace / name) == MARKDOWN.format(workspace)
    assert "not a report" in cli("report", "--workspace", workspace, "--output", workspace / "Plan.md", code=1).stderr
    assert read(workspace / "Plan.md") == "mine"
