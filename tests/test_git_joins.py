"""Branches and clones that record unrelated work join under plain git, with no merge driver."""

import random
import re
import subprocess

import pytest
from support import read

NAMES = ("alder", "birch", "cedar")


class Clone:
    def __init__(self, cli, folder):
        self.cli, self.folder = cli, folder

    def git(self, *arguments):
        return self.cli.git(self.folder, *arguments)

    def record(self, now="2031-04-09T10:00", **request):
        self.cli("closeout", stdin=request, cwd=self.folder, now=now)
        return self.save()

    def save(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Work")
        return self.git("rev-parse", "HEAD").strip()

    def brief(self):
        parts = self.cli.json("brief", "--tokens", 9000, cwd=self.folder)["parts"]
        return {
            "project": [],
            "open_loops": [],
            **{part["name"]: [line[2:] for line in part["lines"]] for part in parts},
        }

    def notes(self):
        paths = self.git("ls-files", "-z", "docs/vault/memory").split("\0")[:-1]
        return {path: read(self.folder / path).replace("\r\n", "\n") for path in paths}


@pytest.fixture
def main(cli):
    clone = Clone(cli, cli.repository("shop"))
    cli("bootstrap", cwd=clone.folder)
    clone.record("2031-04-08T09:00", task="Seed", open=[f"Plant the {name}" for name in NAMES], state="Seeded.")
    return clone


def join(main, how, branch):
    if how == "merge":
        main.git("merge", "-q", "--no-edit", branch)
    elif how == "squash":
        main.git("merge", "-q", "--squash", branch)
        main.save()
    elif how == "pick":
        main.git("cherry-pick", f"main..{branch}")
    else:
        main.git("rebase", "-q", "main", branch)
        main.git("checkout", "-q", "main")
        main.git("merge", "-q", "--ff-only", branch)


@pytest.mark.parametrize("seed", range(12))
def test_unrelated_work_joins_in_every_way(cli, main, seed):
    chance = random.Random(seed)
    cli.git(main.folder, "config", "--global", "merge.conflictStyle", ["merge", "diff3", "zdiff3"][seed % 3])
    cli.git(main.folder, "config", "--global", "core.autocrlf", ["false", "true"][seed % 2])
    names, written = NAMES[: chance.choice([2, 3, 3])], main.notes()
    loops, states, facts = {f"Plant the {name}" for name in NAMES}, set(), set()
    for name in names:
        side = main
        if chance.random() < 0.5:
            side = Clone(cli, cli.base / name / "shop")
            cli.git(cli.base, "clone", "-q", main.folder, side.folder)
        side.git("checkout", "-qb", name, "main")
        for step in range(chance.randint(1, 3)):
            word = f"{name} {step}"
            done = [f"Water {name} {step - 1}" if step else f"Plant the {name}"] * (chance.random() < 0.7)
            side.record(
                f"2031-04-{chance.choice(['09', '09', '10']) if step == 0 else 10}T10:00",
                task=chance.choice(["Daily round", f"Tend {word}"]),
                changed=["Walked the rows", f"Pruned {word}"],
                decisions=[{"title": f"Stake {word}", "why": f"It leans {word}", "rejected": ["Wire"]}],
                facts=[f"{word} blooms"],
                open=[f"Water {word}"],
                done=done,
                state=f"After {word}.",
            )
            loops = loops.difference(done) | {f"Water {word}"}
            facts.add(f"{word} blooms")
        states.add(rf"After {word}\. \(2031-04-\d\d, {name}\)")
        written.update(side.notes())
        if side is not main:
            main.git("fetch", "-q", side.folder, f"{name}:{name}")
        main.git("checkout", "-q", "main")
    for number, name in enumerate(names):
        join(main, ["merge", "rebase", "squash", "pick"][(seed + number) % 4], name)
    brief = main.brief()
    assert main.notes() == written and main.git("status", "--porcelain") == ""
    assert set(brief["open_loops"]) == loops and all(fact in str(brief["facts"]) for fact in facts)
    assert len(brief["project"]) == len(states)
    assert all(any(re.fullmatch(state, line) for line in brief["project"]) for state in states)
    main.record("2031-04-10T10:00", task="Join", state="All together.")
    assert main.brief()["project"] == ["All together."]
    assert not any(found["fails"] for found in cli.json("doctor", cwd=main.folder)["findings"])


def test_a_decision_and_a_fact_add_two_plain_files_and_change_no_other(main):
    main.record(
        task="Fix lost emails", decisions=[{"title": "Use an outbox", "why": "It commits"}], facts=["Mail is slow"]
    )
    changes = main.git("show", "--name-status", "--format=")
    day = r"docs/vault/memory/2031-04-09-fix-lost-emails-[0-9a-f]{4}\.md"
    assert re.fullmatch(rf"A\t{day}\nA\tdocs/vault/memory/decisions/Use an outbox\.md\n", changes)
    assert not re.search(r" \^\w|--- -|merge=", "".join(main.notes().values()))


def test_reverting_or_picking_a_commit_takes_exactly_its_task(main):
    main.git("checkout", "-qb", "work")
    first = main.record(task="One", open=["Loop one"], done=["Plant the alder"], state="State one.")
    second = main.record(task="Two", open=["Loop two"], done=["Plant the birch"], state="State two.")
    main.git("revert", "--no-edit", first)
    main.git("checkout", "-q", "main")
    main.git("cherry-pick", second)
    for branch in ("main", "work"):
        main.git("checkout", "-q", branch)
        brief = main.brief()
        assert set(brief["open_loops"]) == {"Plant the alder", "Plant the cedar", "Loop two"}
        assert brief["project"] == ["State two."]
    main.git("revert", "--no-edit", second)
    assert main.brief()["project"] == ["Seeded."] and len(main.brief()["open_loops"]) == 3


def test_a_branch_that_was_squashed_goes_on_and_merges_again(main):
    main.git("checkout", "-qb", "work")
    for request in ({"open": ["Rake"], "state": "Raking."}, {"done": ["Rake"], "state": "Raked."}):
        main.git("checkout", "-q", "work")
        main.record(task="Leaves", **request)
        main.git("checkout", "-q", "main")
        join(main, "squash", "work")
    assert main.brief()["project"] == ["Raked."] and "Rake" not in main.brief()["open_loops"]


def test_a_loop_from_a_clock_that_is_ahead_can_be_closed(main):
    main.record("2031-04-10T08:00", task="East", open=["Call the port"], facts=["The port shuts at six"], state="East.")
    main.record("2031-04-09T17:00", task="West", done=["Call the port"], forget=["port shuts at six"], state="West.")
    brief = main.brief()
    assert "Call the port" not in brief["open_loops"] and "facts" not in brief and brief["project"] == ["West."]


def test_two_edits_of_one_decision_conflict_and_the_note_is_not_current(cli, main):
    main.record(decisions=[{"title": "Email retention", "why": "To be settled"}])
    for branch, why in (("never", "Never keep emails"), ("month", "Keep emails for 30 days")):
        main.git("checkout", "-qb", branch, "main")
        main.record(task=branch, decisions=[{"title": "Email retention", "why": why}])
    assert subprocess.run(["git", "merge", "never"], cwd=main.folder, env=cli.env, capture_output=True).returncode == 1
    hit = next(
        hit for hit in cli.json("recall", "email retention", cwd=main.folder)["hits"] if hit["type"] == "decision"
    )
    assert (hit["status"], hit["current"]) == ("conflicted", False)
    assert "decisions" not in main.brief()


def test_undo_refuses_a_write_that_is_on_another_branch(cli, main):
    main.git("checkout", "-qb", "work")
    main.record(task="Cache", facts=["The cache holds for a minute"])
    main.git("checkout", "-q", "main")
    assert "not in this checkout" in cli("undo", cwd=main.folder, code=1).stderr


def test_two_branches_that_each_set_the_vault_up_merge(cli):
    shop = Clone(cli, cli.repository("shop"))
    for day, name in enumerate(NAMES[:2], 1):
        shop.git("switch", "-qc", name, "main")
        cli("bootstrap", cwd=shop.folder, now=f"2031-04-0{day}T10:00")
        shop.record(task=name, open=[name])
    shop.git("merge", "-q", "-m", "Join", NAMES[0])
    assert sorted(shop.brief()["open_loops"]) == list(NAMES[:2])


@pytest.mark.parametrize("way", ["--merge", "--apply"])
def test_a_rebase_that_has_stopped_is_still_on_its_branch(cli, main, way):
    main.git("switch", "-qc", "side")
    main.record(bugs=[{"title": "Flaky login", "cause": "A race"}])
    cli("checkpoint", stdin={"task": "Rebase"}, cwd=main.folder)
    main.git("switch", "-q", "main")
    main.record(bugs=[{"title": "Flaky login", "cause": "The clock"}])
    rebase = ["git", "-C", main.folder, "rebase", way, "main", "side"]
    assert subprocess.run(rebase, env=cli.env, capture_output=True).returncode == 1
    assert main.brief()["interrupted"] == ["Current task: Rebase"]
    refusal = cli("closeout", stdin={"bugs": [{"title": "Flaky login", "fix": "Both"}]}, cwd=main.folder, code=1)
    assert "git left a conflict in memory/bugs/Flaky login.md" in refusal.stderr
