"""`doctor --fix` and `doctor --ghost`."""

import os
import shutil

import pytest
from support import TODAY, read, snapshot, write_files

DAY = "memory/2031-04-01.md"
TARGETS = {
    "Kiln.md": "---\naliases: [Oven]\n---\n## Foot pedal\n",
    "shed/Glaze log.md": "# Coats of colour\n",
    "Potter's wheel.md": "Text",
    "Café.md": "Text",
    "attachments/bowl.png": "",
    "north/Plan B.md": "Text",
    "south/plan-b.md": "Text",
    "2031-1-11.md": "Text",
}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[[Oven]] [[Oven#Foot pedal|it]] ![[Oven]]", "[[Kiln|Oven]] [[Kiln#Foot pedal|it]] ![[Kiln]]"),
        ("a | b\n--|--\n[[Oven]] | x\n\n[[Oven]] | y", "a | b\n--|--\n[[Kiln\\|Oven]] | x\n\n[[Kiln|Oven]] | y"),
        ("`[[Oven]]` [[glaze_log]] [[Glaze%20log]] [[Cafe]]", "`[[Oven]]` [[Glaze log]] [[Glaze log]] [[Café]]"),
        ("[[Coats of colour]] [[barn/Glaze log]]", "[[Glaze log|Coats of colour]] [[Glaze log]]"),
        ('[a](glaze-log.md "t") [b](<glaze_log>)', '[a](Glaze%20log.md "t") [b](<Glaze log>)'),
        ("[a](./Glaze%20log.md) ![[bowl|200]]", "[a](../shed/Glaze%20log.md) ![[bowl.png|200]]"),
        ("[a](Kiln.md#foot-pedal) [[Oven#foot-pedal]]", "[a](Kiln.md#Foot%20pedal) [[Kiln#Foot pedal|Oven]]"),
        ("[[.Kiln]]", "[[Kiln]]"),
        ("---\nup: '[[Potters wheel]]'\n---\n", "---\nup: '[[Potter''s wheel]]'\n---\n"),
        ("---\nup: [[glaze_log]]\n---\n", '---\nup: "[[Glaze log]]"\n---\n'),
        ("\ufeffa\r\n[[Oven]]\r\n", "\ufeffa\r\n[[Kiln|Oven]]\r\n"),
    ],
)
def test_a_misspelt_link_is_repaired_in_its_own_form(cli, vault, before, after):
    write_files(vault, {**TARGETS, DAY: before})
    assert all(each["fixable"] for each in cli.json("doctor", code=1)["findings"])
    cli("doctor", "--fix")
    assert read(vault / DAY) == after


def test_what_is_in_doubt_is_left_alone(cli, vault):
    write_files(
        vault,
        {**TARGETS, DAY: "[[plan_b]] [[Gone]] [[2031-11-1]] [x](../../Glaze%20log.md) ![[bowl.jpg]] [[Kiln#Lid]]"},
    )
    before = snapshot(vault)
    findings = cli.json("doctor", "--fix", code=1)["findings"]
    assert [each["fixable"] for each in findings] == [False] * 6
    assert snapshot(vault) == before


@pytest.mark.parametrize(
    ("link", "namesake", "fixable"),
    [
        ("tools/trim.md", "src/trim.py", False),
        ("/shed", "old/shed.md", False),
        ("../shed/", "old/shed.md", False),
        ("/shed", "shed/Shed.md", True),
        ("guide/README.md", "north/README.md", False),
        ("../index.html", "north/index.html", False),
        ("site/north/README.md", "north/README.md", True),
    ],
)
def test_a_namesake_is_not_meant_where_the_link_says_otherwise(cli, vault, link, namesake, fixable):
    write_files(vault, {**TARGETS, namesake: "Text", DAY: f"[a]({link})"})
    assert [each["fixable"] for each in cli.json("doctor", code=1)["findings"]] == [fixable]


def test_the_users_notes_are_repaired_only_when_asked(cli, vault):
    write_files(vault, {"Kiln.md": "---\naliases: [Oven]\n---\n[[Home]]", "Home.md": "[[Oven]]"})
    (finding,) = cli.json("doctor", "--fix", code=1)["findings"]
    assert (finding["fixable"], finding["message"]) == (False, "Oven: means Kiln.md (mend with --fix --all)")
    assert read(vault / "Home.md") == "[[Oven]]"
    cli("doctor", "--fix", "--all")
    assert read(vault / "Home.md") == "[[Kiln|Oven]]"


def test_all_repairs_are_one_write_that_undo_takes_back(cli, vault):
    source = "source: a call\n"
    write_files(
        vault,
        {
            "memory/notes/Old.md": f"# Old\n\n---\ncreated: {TODAY}\n{source}---\nText\n",
            "memory/notes/New.md": f"---\nsummary: Plan: two # why\ntags: a, b\nsupersedes: [[Old]]\n{source}---\n",
            "SESSION-STATE.md": "## 当前任务\n\n- Mine\n\n## 恢复信息\n",
        },
    )
    os.utime(vault / "memory/notes/New.md", (2e9, 2e9))
    (vault / "working-buffer.md").unlink()
    shutil.rmtree(vault / "attachments")
    before = snapshot(vault)
    assert '+summary: "Plan: two" # why' in cli("doctor", "--fix", "--dry-run", code=1).stdout
    assert snapshot(vault) == before

    assert cli("doctor", "--fix").stdout.endswith(f"vault coherent: {vault}\n")
    assert 'tags:\n  - a\n  - b\nsupersedes: "[[Old]]"\n' in read(vault / "memory/notes/New.md")
    assert read(vault / "memory/notes/Old.md").startswith(
        f"---\ncreated: {TODAY}\n{source}type: note\nstatus: superseded\n"
    )
    assert "[[New]]" in read(vault / "memory/index.md")
    assert (
        read(vault / "SESSION-STATE.md")
        == "## 当前任务\n\n- Mine\n\n## 已完成\n\n## 卡点\n\n## 下一步\n\n## 恢复信息\n"
    )
    assert cli("doctor", "--fix").stdout.startswith("Nothing to change")
    cli("undo")
    assert snapshot(vault) == before


def test_a_note_deleted_by_hand_leaves_the_index_and_keeps_its_other_links(cli, vault):
    cli("closeout", stdin={"decisions": [{"title": "Fire slowly", "why": "Cracks"}]})
    (vault / "memory/decisions/Fire slowly.md").unlink()
    day = f"memory/{TODAY}.md"
    assert [each["path"] for each in cli.json("doctor", code=1)["findings"]] == [day, "memory/index.md"]
    assert [each["path"] for each in cli.json("doctor", "--fix", code=1)["findings"]] == [day]


def test_a_note_that_cannot_be_edited_does_not_stop_the_others(cli, vault):
    write_files(vault, {**TARGETS, DAY: "[[Oven]]", "memory/2031-04-02.md": b"caf\xe9 [[Oven]]"})
    assert "not fixed: memory/2031-04-02.md:1: not UTF-8" in cli("doctor", "--fix", code=1).stdout
    assert read(vault / DAY) == "[[Kiln|Oven]]"


def test_a_ghost_is_judged_once(cli, vault):
    write_files(vault, {f"{n}.md": "[[Someday plan#Part]] [x](someday%20plan.md)" for n in range(3)})
    assert "--ghost NAME" in cli("doctor", code=1).stdout
    cli("doctor", "--ghost", "[[Someday plan]]")
    assert cli("doctor", "--ghost", "someday plan").stdout.startswith("Nothing to change")
    assert read(vault / "0.md") == "[[Someday plan#Part]] [x](someday%20plan.md)"
    assert "leads to 0.md" in cli("doctor", "--ghost", "0", code=1).stderr
    assert "cannot be the name" in cli("doctor", "--ghost", " ", code=1).stderr
    cli("undo")
    assert cli.json("doctor", code=1)["counts"] == {"broken-link": 6, "missing-note": 1}
