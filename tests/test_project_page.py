"""A project's page: which loop `done` ticks, and that what its owner wrote there stays."""

import pytest
from support import read, sections, snapshot, write_files

PAGE = "memory/projects/kiln.md"
HAND_MADE = """# kiln

## Now

Old words.

> [!note] Ask Mei first

- [ ] Call the landlord

### Budget

Tight.

## Open loops

- [ ] Spring firing
  - [x] Buy cones
- [ ] Autumn firing
  - [ ] Buy cones

### Someday

- [ ] Spring firing

## Recent work

- 2020-01-01 [[Mine]]
- 2020-01-02 [[memory/2020-01-02#Old task|Old task]]
  - went badly
"""


def close_out(cli, task, **more):
    return cli("closeout", stdin={"task": task, "project": "kiln", **more}).stdout


@pytest.mark.parametrize(
    ("loop", "done", "ticked"),
    [
        ("Order new shelves", "The new shelves were ordered", True),
        ("Order new shelves", "Ordered new shelves from Mei", True),
        ("Order new shelves", "new shelves", True),
        ("Deploy", "Deployed", True),
        ("迁移数据库", "已完成迁移数据库", True),
        ("Move to gas", "Plan the move to gas", False),
        ("Remove the old door", "Do not remove the old door", False),
        ("Fire the large green pots", "Fire the large green pots without glaze", False),
        ("Deploy", "Deploy the docs site", False),
        ("Fix door 1", "Fix door 12", False),
    ],
)
def test_done_ticks_a_loop_only_when_it_is_that_work(cli, vault, loop, done, ticked):
    close_out(cli, "Plan", open=[loop])
    receipt = close_out(cli, "Work", done=[done])
    assert (f"- [x] {loop}" in read(vault / PAGE)) == ticked
    assert ("not ticked" in receipt) != ticked


def test_a_loop_ticked_by_other_words_is_named_and_a_retry_ticks_no_other(cli, vault):
    close_out(cli, "Plan", open=["Remove Redis from compose"])
    request = {"done": ["Remove Redis"], "open": ["Remove Redis from the docs"]}
    assert 'ticked: "Remove Redis from compose"' in close_out(cli, "Work", **request)
    assert close_out(cli, "Work", **request).startswith("Nothing to change")


def test_words_that_fit_two_loops_close_nothing_in_the_day_either(cli, vault):
    close_out(cli, "Plan", open=["Order new shelves", "Order new cones"])
    close_out(cli, "Work", done=["Order new"])
    assert "Closed" not in read(vault / "memory/2031-04-09.md")


def test_a_loop_can_be_reopened_twice_in_a_day(cli, vault):
    for number, key in enumerate(["open", "done", "open", "done", "open"]):
        close_out(cli, f"Task {number}", **{key: ["Mend the door"]})
    assert read(vault / PAGE).count("[x]") == 2
    assert "Mend the door (reopened 2031-04-09, 2)" in cli("brief").stdout


def test_any_project_may_tick_a_loop_of_none_and_done_alone_makes_no_page(cli, vault):
    cli("closeout", stdin={"task": "Early", "done": ["Sweep the floor"]})
    assert not (vault / "memory/projects").exists()
    cli("closeout", stdin={"task": "Plan", "open": ["Sweep the floor"]})
    close_out(cli, "Work", done=["Sweep the floor"])
    assert "[x] Sweep the floor" in read(vault / "memory/projects/General.md")


def test_a_hand_made_page_loses_only_its_old_state(cli, vault):
    cli.git(vault, "init", "-q")
    write_files(vault, {PAGE: HAND_MADE})
    for number in range(11):
        close_out(cli, f"Task {number}", state=f"State {number}.")
    lines = (line.partition(" ^")[0] for line in read(vault / PAGE).split("\n"))
    assert all(line in lines for line in HAND_MADE.replace("Old words.", "State 10.").strip().split("\n"))
    assert sections(read(vault / PAGE))["Recent work"].count("|Task ") == 10
    assert "Buy cones" in cli("brief").stdout


def test_outside_git_a_loop_typed_twice_is_kept(cli, vault):
    write_files(vault, {PAGE: "## Open loops\n\n- [x] Pay the rent\n-\xa0[ ] Pay the rent\n-\xa0[\xa0]\xa0Buy clay\n"})
    close_out(cli, "Work", done=["Buy clay"])
    assert read(vault / PAGE).count("Pay the rent") == 2 and "[x]\xa0Buy clay" in read(vault / PAGE)


def test_a_project_may_have_a_sections_name(cli, vault):
    cli("closeout", stdin={"project": "Now", "open": ["Keep me"]})
    cli("closeout", stdin={"task": "Again", "project": "Now", "state": "Fine."})
    assert "- [ ] Keep me" in read(vault / "memory/projects/Now.md")


@pytest.mark.parametrize("path", [PAGE, "memory/2031-04-08.md"])
def test_the_brief_warns_of_a_page_or_a_day_that_is_in_icloud(cli, vault, path):
    folder, _, name = path.rpartition("/")
    write_files(vault, {f"{folder}/.{name}.icloud": ""})
    assert f"{path} is in iCloud" in cli("brief").stderr


def test_clearing_an_unknown_project_makes_no_page(cli, vault):
    before = snapshot(vault, skip=())
    assert cli("checkpoint", "--clear", "klin").stdout.startswith("Nothing to change")
    assert snapshot(vault, skip=()) == before
