"""The files that we ship for Obsidian itself."""

import re

import pytest
import yaml
from support import SKILL, TODAY, read, write_files

from obsidian_memory.markdown.wording import LANGUAGES

TEMPLATES = SKILL / "scripts" / "obsidian_memory" / "templates"
# From the pages "Bases syntax" and "Functions" of Obsidian's help.
FUNCTIONS = {"contains", "asLink", "if", "date", "today", "hasTag"}
VIEW_KEYS = {"type", "name", "limit", "filters", "groupBy", "order", "summaries"}


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_bases_file_uses_only_documented_syntax(language):
    text = read(TEMPLATES / language / "Memory.base")
    base = yaml.safe_load(text)
    assert set(base) <= {"filters", "formulas", "properties", "summaries", "views"}
    assert len({view["name"] for view in base["views"]}) == 4
    assert all(set(view) <= VIEW_KEYS for view in base["views"])
    for holder in (base, *base["views"]):
        ((joiner, lines),) = holder["filters"].items()
        assert joiner in ("and", "or")
        assert all(isinstance(line, str) for line in lines)
    assert set(re.findall(r"(\w+)\(", text)) <= FUNCTIONS
    assert set(re.findall(r"formula\.(\w+)", text)) == set(base["formulas"])


@pytest.mark.parametrize("in_git", [False, True])
def test_only_a_project_with_open_work_has_the_tag_that_bases_looks_for(cli, vault, in_git):
    def tagged():
        return [note.name[:4] for note in vault.rglob("*.md") if "\n#open-work\n" in read(note)]

    if in_git:
        cli.git(vault, "init")
    cli("closeout", stdin={"task": "Plan", "project": "kiln", "open": "Order clay"})
    cli("closeout", stdin={"task": "Sweep", "project": "shop", "state": "Clean"})
    assert tagged() == ["kiln"]
    cli("closeout", stdin={"task": "Order", "project": "kiln", "done": "Order clay"})
    assert tagged() == []


def test_the_hub_lists_a_day_once_though_git_gives_it_many_files(cli, vault):
    cli.git(vault, "init")
    for day, text in (("08", "Clay is dear"), ("09", "The kiln is new"), ("09", "Glaze needs a week")):
        cli("remember", text, now=f"2031-04-{day}T10:00")
    assert re.findall(r"\|(2031[\d-]+)]]", read(vault / "memory/durable/DurableHub.md")) == [TODAY, "2031-04-08"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_note_made_from_the_template_has_no_fault(cli, vault, language):
    text = read(TEMPLATES / language / "OBSIDIAN-NOTE.md").replace("{{date}}", TODAY).replace("{{title}}", "Kiln")
    write_files(vault, {"memory/notes/Kiln.md": text.replace("source:", "source: a call"), "Home.md": "[[Kiln]]"})
    assert cli.json("doctor")["findings"] == []
