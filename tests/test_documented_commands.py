"""The commands that the skill, the README and the walk-throughs show run as written, and print what is shown."""

import re
import shutil
import subprocess
import sys

import pytest
from support import LAUNCHER, ROOT, SKILL, read, snapshot, write_files

EXAMPLE = ROOT / "examples" / "vault"
WALK_THROUGHS = sorted(path for path in (ROOT / "examples").glob("*.md") if path.name != "README.md")
NOW = "2026-12-16T10:00"
# A command after its prompt, with its here-document if it has one, and then its output.
STEP = re.compile(r"^\$ (.*<<'(\w+)'\n(?:.*\n)*?\2|.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
ADR = """# 7. Keep prices in cents

Date: 2026-03-02

## Status

Accepted

## Decision

Prices are whole cents, because floats rounded totals wrongly.
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the commands are written for a POSIX shell")


def make_shell(cli):
    """A function that runs a script with the example vault as the default one."""
    shutil.copytree(EXAMPLE, cli.home / "Memory")
    cli("bootstrap", "--workspace", cli.home / "Memory", "--default", now=NOW)
    programs = {"python3": f'"{sys.executable}"', "obsidian-memory": f'"{sys.executable}" "{LAUNCHER}"'}
    folder = write_files(cli.base / "bin", {name: f'#!/bin/sh\nexec {run} "$@"\n' for name, run in programs.items()})
    for program in folder.iterdir():
        program.chmod(0o755)
    env = {**cli.env, "PATH": f"{folder}:{cli.env['PATH']}", "OBSIDIAN_MEMORY_NOW": NOW, "CLAUDE_SKILL_DIR": str(SKILL)}

    def run(script, cwd):
        done = subprocess.run(["sh", "-ec", script], cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True)
        output = (done.stderr + done.stdout).decode()
        return done.returncode, output.replace(str(cli.home), "~").replace(str(ROOT), "~/obsidian-memory")

    return run


def start_folder(cli, page):
    """A walk-through runs outside this repository, whose documents recall would search too."""
    return ROOT if page.parent == ROOT else shutil.copytree(page.parent, cli.home / "examples")


@pytest.mark.parametrize("page", [ROOT / "README.md", *WALK_THROUGHS], ids=lambda path: path.name)
def test_a_page_shows_what_its_commands_print(cli, page):
    shell, steps, folder = make_shell(cli), STEP.findall(read(page)), start_folder(cli, page)
    assert steps
    for command, _, shown in steps:
        assert shell(command, folder)[1] == shown, command


def test_the_readmes_first_answer_needs_no_set_up(cli):
    shop = write_files(cli.home / "shop", {"docs/adr/0007-keep-prices-in-cents.md": ADR})
    cli.env.update(GIT_AUTHOR_DATE="2026-03-02T10:00Z", GIT_COMMITTER_DATE="2026-03-02T10:00Z")
    cli.git(shop, "init", "-q")
    cli.git(shop, "add", "-A")
    cli.git(shop, "commit", "-qm", "Store prices in cents\n\nOrder 4411 was charged one cent too much.")
    question, shown = re.search(r'recall "(.*)"\n```\n\n```text\n((?s:.*?))```', read(ROOT / "README.md")).groups()
    assert cli("recall", question, cwd=shop, now=NOW).stdout.replace(str(cli.home), "~") == shown


def test_the_skills_commands_run_in_order(cli):
    shell, project = make_shell(cli), write_files(cli.repository("shop"), {"app/mail.py": ""})
    blocks = re.findall(r"```sh\n(.*?)```", read(SKILL / "SKILL.md"), re.DOTALL)
    outputs = [shell(block, project) for block in blocks]
    assert [code for code, _ in outputs] == [0, 0, 0], outputs
    assert "Keep jobs in Postgres.md" in outputs[0][1] and "are coherent" in outputs[-1][1].lower()
    assert "Interrupted" not in cli("brief", cwd=project).stdout


def test_the_example_vault_is_what_the_product_writes(cli):
    subprocess.run([sys.executable, ROOT / "examples" / "grow_vault.py", cli.base / "grown"], check=True)
    assert snapshot(cli.base / "grown") == snapshot(EXAMPLE)
    findings = cli.json("doctor", "--workspace", cli.base / "grown", now=NOW)["findings"]
    assert {finding["rule"] for finding in findings} == {"review-due"}


@pytest.mark.parametrize("name", ["recall.md", "recording.md", "backup.md"])
def test_the_manuals_commands_run_in_order(cli, name):
    shell, project = make_shell(cli), cli.repository("shop")
    blocks = re.findall(r"```sh\n(.*?)```", read(ROOT / "docs" / name), re.DOTALL)
    assert blocks
    for block in blocks:
        code, output = shell(block.replace("DIR", "~/Memory").replace("pytest 2>&1", "echo KeyError"), project)
        assert code == 0, f"{block}\n{output}"


def prose(page):
    return re.sub(r"(?s)```.*?```", "", read(page))


def anchors(page):
    """Each heading's anchor, as GitHub spells it."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_between_the_pages_lead_somewhere():
    pages = [page for folder in (".", "docs", "evals", "examples") for page in (ROOT / folder).glob("*.md")]
    for page in pages:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)", re.sub(r"`[^`\n]*`", "", prose(page))):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"
