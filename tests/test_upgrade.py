"""Vaults that the first release wrote open whole, before and after the upgrade to format 2."""

import json
import re
import shlex

import pytest
from support import ROOT, read, snapshot, write_files

VAULTS = json.loads(read(ROOT / "tests/data/format-1/vaults.json"))
PAGE = "memory/projects/kiln.md"
LOOPS = {"Mend the door", "Call the landlord"}


def lines(cli, name, **where):
    parts = cli.json("brief", "--project", "kiln", **where)["parts"]
    return [line[2:] for part in parts if part["name"] == name for line in part["lines"]]


def assert_whole(cli, loops=LOOPS, states=("Firing on full loads.",), **where):
    assert set(lines(cli, "open_loops", **where)) == loops
    assert sorted(state.partition(" (")[0] for state in lines(cli, "project", **where)) == sorted(states)
    assert lines(cli, "rules", **where) == ["Never fire overnight"]
    assert {"The gas meter is behind the shed", "Clay comes on Tuesdays"} <= set(lines(cli, "facts", **where))
    hits = cli.json("recall", "fire every week", **where)["hits"]
    assert [(hit["title"], hit["current"]) for hit in hits[:2]] == [
        ("Wait for a full load", True),
        ("Fire every week", False),
    ]
    assert cli.json("recall", "priced the gas", **where)["hits"][0]["title"] == "Plan the firings"
    assert "Ode" in cli.json("recall", "who is the landlord Ode", **where)["hits"][0]["excerpt"]
    ticked = [hit for hit in cli.json("recall", "order new shelves", **where)["hits"] if "Order new" in hit["excerpt"]]
    assert [hit["status"] for hit in ticked] == ["done"]
    findings = cli.json("doctor", code=None, **where)["findings"]
    assert [finding for finding in findings if "link" in finding["rule"]] == []


def authored(files):
    return {name: data for name, data in files.items() if not re.match(r"memory/(durable|views|index)", name)}


@pytest.mark.parametrize("name", ["global", "chinese", "plain"])
def test_outside_git_the_first_write_upgrades_and_undo_takes_that_back(cli, name):
    vault = write_files(cli.base / "vault", VAULTS[name])
    where, before = {"env": {"OBSIDIAN_VAULT_PATH": str(vault)}}, snapshot(vault)
    assert_whole(cli, **where)
    assert snapshot(vault) == before
    assert "format 2" in cli("remember", "The sink drips", **where).stdout
    assert_whole(cli, **where)
    after = snapshot(vault)
    changed = {path for path, data in authored(before).items() if after.get(path) != data}
    assert changed == {"memory/VAULT.md", PAGE, ".gitattributes", ".gitignore"}
    page = read(vault / PAGE)
    assert page.count("Firing on full loads.") == 1 and "\n## Mine\n\nThe landlord is Ode.\n" in page
    assert ".gitattributes" not in after
    cli("undo", **where)
    assert snapshot(vault) == before


def test_a_state_typed_by_hand_survives_the_upgrade(cli):
    page = VAULTS["global"][PAGE].replace("Firing on full loads.", "Closed for the winter.")
    vault = write_files(cli.base / "vault", {**VAULTS["global"], PAGE: page, ".gitattributes": "*.png binary\n"})
    where = {"env": {"OBSIDIAN_VAULT_PATH": str(vault)}}
    cli("remember", "The sink drips", **where)
    assert lines(cli, "project", **where) == ["Closed for the winter."]
    cli("closeout", stdin={"project": "kiln", "state": "Open again."}, **where)
    assert lines(cli, "project", **where) == ["Open again."] and "Closed for the winter." in read(vault / PAGE)
    assert read(vault / ".gitattributes") == "*.png binary\n"


def save(cli, folder):
    cli.git(folder, "add", "-A")
    cli.git(folder, "commit", "-qm", "Work")


def team(cli, name):
    kiln = cli.repository("kiln", "https://example.com/studio/kiln.git")
    write_files(kiln / "docs/vault", VAULTS[name])
    save(cli, kiln)
    return kiln


def upgrade(cli, kiln):
    command = re.search(r"git (rm .*)", cli("bootstrap", cwd=kiln).stdout)[1]
    cli.git(kiln, *shlex.split(command))
    save(cli, kiln)


def test_in_git_writes_only_add_files_until_bootstrap_upgrades(cli):
    kiln = team(cli, "project")
    assert_whole(cli, cwd=kiln)
    cli(
        "closeout",
        stdin={"task": "Hinges", "done": ["Mend the door"], "open": ["Paint it"], "state": "Shut."},
        cwd=kiln,
    )
    assert re.fullmatch(r"\?\? docs/vault/memory/2031-04-09-hinges-\w{4}\.md\n", cli.git(kiln, "status", "--porcelain"))
    now = {"loops": {"Paint it", "Call the landlord"}, "states": ["Shut."], "cwd": kiln}
    assert_whole(cli, **now)
    upgrade(cli, kiln)
    assert_whole(cli, **now)
    assert not re.search(r"gitattributes|durable|views|index", cli.git(kiln, "ls-files"))
    assert "Paint it" in read(kiln / "docs/vault/memory/views/kiln (now).md")
    assert set(VAULTS["project"][PAGE].split("\n")) < set(read(kiln / "docs/vault" / PAGE).split("\n"))
    assert cli("bootstrap", "--json", cwd=kiln).stdout.count('"changes": []') == 1


def test_a_note_of_the_users_among_the_views_stays_in_git(cli):
    kiln, own = team(cli, "project"), ["memory/durable/Mine.md", "memory/views/Sea.md"]
    write_files(kiln / "docs/vault", dict.fromkeys(own, "My own words."))
    save(cli, kiln)
    upgrade(cli, kiln)
    assert re.findall(r"memory/(?:durable|views).*", cli.git(kiln, "ls-files")) == own
    assert "git rm" not in cli("bootstrap", cwd=kiln).stdout


def test_a_branch_from_before_the_upgrade_merges_with_only_views_in_conflict(cli):
    kiln = team(cli, "project")
    cli.git(kiln, "checkout", "-qb", "glazes")
    write_files(kiln / "docs/vault", VAULTS["branch"])
    save(cli, kiln)
    cli.git(kiln, "checkout", "-q", "main")
    upgrade(cli, kiln)
    with pytest.raises(AssertionError, match="CONFLICT"):
        cli.git(kiln, "merge", "--no-edit", "glazes")
    conflicts = cli.git(kiln, "diff", "--name-only", "--diff-filter=U").split("\n")[:-1]
    assert not authored({path.removeprefix("docs/vault/"): "" for path in conflicts})
    upgrade(cli, kiln)
    assert_whole(cli, {"Buy cobalt", "Call the landlord"}, ["Testing glazes."], cwd=kiln)
    assert "Cobalt is locked away" in lines(cli, "facts", cwd=kiln)
    assert not re.search(r"durable|views|index", cli.git(kiln, "ls-files"))


def test_a_vault_that_went_through_a_union_merge(cli):
    kiln = team(cli, "joined")
    now = {"loops": {"Buy cobalt", "Buy oil", "Call the landlord"}, "cwd": kiln}
    states = ["Testing glazes.", "Wheels run quietly."]
    assert_whole(cli, states=states, **now)
    upgrade(cli, kiln)
    assert_whole(cli, states=states, **now)
    cli("closeout", stdin={"state": "All joined."}, cwd=kiln)
    assert_whole(cli, states=["All joined."], **now)


@pytest.mark.parametrize("day", ["2031-03-02", "2031-04-09"])
def test_a_state_from_an_old_branch_stands_beside_one_written_since_the_upgrade(cli, day):
    kiln = team(cli, "project")
    upgrade(cli, kiln)
    cli("closeout", stdin={"state": "Shut."}, cwd=kiln, now=f"{day}T18:00")
    assert lines(cli, "project", cwd=kiln) == ["Shut."]
    write_files(kiln / "docs/vault", {name: VAULTS["branch"][name] for name in (PAGE, "memory/2031-03-03.md")})
    assert {state.partition(" (")[0] for state in lines(cli, "project", cwd=kiln)} == {"Shut.", "Testing glazes."}
