"""An index that has followed the notes gives the same answers as one that is built afresh."""

from itertools import count

import pytest
from support import read, write_files

RULE = "- [RULE] Never deploy on Fridays (importance: 0.9)\n"
DEPLOYS = f"# Deploys\n\nWe deploy from the main branch with the blue script.\n\n{RULE}"
PRIVATE = "---\nprivate: true\n---\n"


@pytest.fixture
def both(cli):
    """Runs a command on the usual cache and on an empty one, and returns what both print."""
    numbers = count()

    def run(*command, **options):
        warm = cli(*command, code=None, **options).stdout
        cold = {"XDG_CACHE_HOME": str(cli.base / f"cache{next(numbers)}")}
        assert cli(*command, code=None, env=cold, **options).stdout == warm
        return warm

    return run


def test_a_decision_that_is_moved_out_and_made_private(cli, vault, both):
    cli("closeout", stdin={"task": "Close the annex", "decisions": [{"title": "Close the annex"}]})
    assert "annex" in both("brief")
    (vault / "memory/decisions/Close the annex.md").unlink()
    write_files(vault, {"Personal/Close the annex.md": PRIVATE})
    assert "annex" not in both("brief")


def test_a_note_of_the_users_that_supersedes_ours_and_is_then_deleted(cli, vault, both):
    cli("closeout", stdin={"task": "Queue", "decisions": [{"title": "Use Redis"}]})
    write_files(vault, {"Work/Plan.md": '---\nsupersedes: "[[Use Redis]]"\n---\nJobs go in Postgres.\n'})
    cli("recall", "jobs")
    assert "Use Redis" not in both("brief")
    (vault / "Work/Plan.md").unlink()
    assert "Use Redis" in both("brief")


def test_a_repository_with_no_remote_keeps_its_project(cli, vault, both):
    shop = cli.repository("shop")
    cli("closeout", stdin={"task": "Plan", "open": "Order bags"}, cwd=shop)
    cli("closeout", stdin={"task": "Draft", "project": "blog", "open": "Write a post"})
    loops = both("recall", "--type", "loop", cwd=shop)
    assert "Order bags" in loops and "Write a post" not in loops


def test_a_sync_copy_follows_its_original(vault, both):
    original = "memory/notes/Deploys.md"
    write_files(vault, {"memory/notes/Deploys 2.md": DEPLOYS})
    assert "Fridays" in both("brief")
    write_files(vault, {original: DEPLOYS.replace(RULE, "")})
    assert "Fridays" not in both("brief")
    write_files(vault, {original: PRIVATE + DEPLOYS})
    assert "Deploys" not in both("recall", "deploy with the blue script")
    write_files(vault, {original: "# Releases\n\nQuite another matter.\n"})
    assert "Fridays" in both("brief")


def test_a_project_page_that_is_superseded_by_its_title(vault, both):
    write_files(vault, {"memory/projects/shop.md": f"# Old web shop\n\n{RULE}"})
    assert "Fridays" in both("recall", "--type", "rule")
    write_files(vault, {"memory/notes/Plan.md": "---\nsupersedes: Old web shop\n---\nText.\n"})
    assert "Fridays" not in both("recall", "--type", "rule")
    (vault / "memory/notes/Plan.md").unlink()
    assert "Fridays" in both("recall", "--type", "rule")


def test_the_newest_of_many_alike_facts_leads_them(vault, both):
    days = {f"memory/2031-03-{day}.md": f"- [fact|0.7] Staging listens on port 54{day}\n" for day in range(10, 30)}
    write_files(vault, days)
    both("brief")
    write_files(vault, {path: f"{text}\n" for path, text in [*days.items()][:15]})
    assert both("brief").count("\n- Staging listens on port 5429 (earlier") == 1


def test_doctor_sees_a_dispute_that_an_undo_brings_back(cli, vault, both):
    cli("remember", "Staging listens on port 5433", now="2031-04-01T10:00")
    cli("remember", "Staging listens on port 6000", now="2031-04-02T10:00")
    cli("forget", "Staging listens on port 6000")
    assert "disputed-fact" not in both("doctor")
    cli("undo")
    assert "disputed-fact" in both("doctor")


def test_doctor_follows_the_vaults_settings(vault, both):
    write_files(vault, {"memory/decisions/Plain.md": "# Plain\n\nSome words.\n"})
    assert "missing-properties" in both("doctor")
    marker = vault / "memory/VAULT.md"
    marker.write_text(read(marker).replace("---\n", "---\nfrontmatter: false\n", 1))
    assert "missing-properties" not in both("doctor")
