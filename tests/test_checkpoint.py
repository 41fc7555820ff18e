"""Each unfinished task keeps its own checkpoint."""

import pytest
from support import read, sections, snapshot, write_files

from obsidian_memory.model.scratch import interrupted
from obsidian_memory.vault.context import Context

STATE = "SESSION-STATE.md"


def save(cli, folder, session="", **request):
    return cli("checkpoint", stdin=request, cwd=folder, env={"CODEX_THREAD_ID": session}).stdout


def shown(vault, folder, session=""):
    context = Context(str(folder), {"OBSIDIAN_MEMORY_SESSION": session})
    return [line for line, _ in interrupted(context, read(vault / STATE), "", ["shop"])]


@pytest.fixture
def shop(cli):
    return cli.repository("shop")


def worktree(cli, shop):
    cli.git(shop, "worktree", "add", "-q", "-b", "side", cli.base / "side")
    return cli.base / "side"


@pytest.mark.parametrize("title", ["Add a limit to the orders API", "Add limit tests to the orders API"])
def test_each_worktree_gets_its_own_task_and_the_other_by_title(cli, vault, shop, title):
    side = worktree(cli, shop)
    save(cli, shop, task="Add a limit to the orders API", next="Old")
    save(cli, side, task=title, next="Beta")
    save(cli, shop, next="Alpha")
    assert shown(vault, shop)[1:] == ["Next steps: Alpha", f"Other task: {title} (on side)"]
    assert shown(vault, side)[:2] == [f"Current task: {title}", "Next steps: Beta"]
    cli("closeout", stdin={"task": title}, cwd=side)
    assert shown(vault, shop)[1:] == ["Next steps: Alpha"]


@pytest.mark.parametrize("branch", ["fix/refunds", "wip(2)#<a>", "修复"])
def test_each_branch_of_one_worktree_resumes_its_own_task(cli, vault, shop, branch):
    cli.git(shop, "switch", "-qc", branch)
    save(cli, shop, task="Refunds", next="Old")
    cli.git(shop, "switch", "-q", "main")
    assert f"- Current task: Refunds (on {branch})" in cli("brief", cwd=shop).stdout
    save(cli, shop, task="Search", next="Index")
    cli.git(shop, "switch", "-q", branch)
    save(cli, shop, next="Ledger")
    assert shown(vault, shop) == ["Current task: Refunds", "Next steps: Ledger", "Other task: Search (on main)"]
    assert "(task " not in cli("recall", "refunds ledger", cwd=shop).stdout


def test_two_conversations_in_one_folder(cli, vault, shop):
    save(cli, shop, "one", task="Refunds", next="Old")
    save(cli, shop, "two", task="Search", next="Index")
    save(cli, shop, "one", next="Ledger")
    assert shown(vault, shop, "two") == ["Current task: Search", "Next steps: Index", "Other task: Refunds"]
    assert shown(vault, shop, "one") == ["Current task: Refunds", "Next steps: Ledger", "Other task: Search"]


def test_where_the_task_is_a_guess_no_line_is_replaced(cli, vault, shop):
    save(cli, shop, task="Refunds", next="Ledger")
    save(cli, shop, task="Search", next="Index")
    assert 'added to "Search"' in save(cli, shop, next="Rank")
    assert all(words in read(vault / STATE) for words in ("Ledger", "Index", "Rank"))


@pytest.mark.parametrize("title", ["Add tests for the retry logic", "Add the retry logic with backoff", "Retry logic"])
def test_a_similar_title_clears_nothing(cli, vault, shop, title):
    save(cli, shop, task="Add the retry logic", next="Keep")
    before = read(vault / STATE)
    assert 'still interrupted: "Add the retry logic"' in cli("closeout", stdin={"task": title}, cwd=shop).stdout
    assert read(vault / STATE) == before
    cli("checkpoint", "--clear", "Add the retry logic", cwd=shop)
    assert shown(vault, shop) == [] and "Keep" in sections(read(vault / "working-buffer.md"))["Unfinished"]


def test_lines_that_name_no_task_stay_one_task(cli, vault, shop):
    old = "## Current task\n\n- Refunds (project: shop)\n\n## Next steps\n\n- Ledger (project: shop)\n"
    write_files(vault, {STATE: old})
    save(cli, shop, task="Search", next="Index")
    assert {"Next steps: Index", "Next steps: Ledger"} <= set(shown(vault, shop))
    cli("closeout", stdin={"task": "refunds"}, cwd=shop)
    assert shown(vault, shop) == ["Current task: Search", "Next steps: Index"]


def test_all_three_headings_of_the_buffer(cli, vault):
    save(cli, cli.home, buffer="Halfway", pitfalls="Damp clay", to_distill="Cones lie")
    buffer = sections(read(vault / "working-buffer.md"))
    found = [buffer[heading].strip() for heading in ("In progress", "New pitfalls", "To distill")]
    assert found == ["- Halfway", "- Damp clay", "- Cones lie"]


@pytest.mark.parametrize("committed", [True, False])
def test_a_checkpoint_outlives_its_worktree(cli, vault, shop, committed):
    cli("bootstrap", cwd=shop)
    if committed:
        cli("commit", cwd=shop)
    side, before, status = worktree(cli, shop), snapshot(vault), cli.git(shop, "status", "--porcelain")
    save(cli, side, task="Search", next="Index")
    cli.git(shop, "worktree", "remove", side)
    assert shown(shop / "docs/vault", shop) == ["Current task: Search (on side)", "Next steps: Index"]
    assert snapshot(vault) == before and cli.git(shop, "status", "--porcelain") == status


def test_a_closeout_in_a_worktree_clears_the_main_worktrees_file(cli, shop):
    cli("bootstrap", cwd=shop)
    cli("commit", cwd=shop)
    side = worktree(cli, shop)
    save(cli, side, task="Search", next="Index")
    cli("closeout", stdin={"task": "Search"}, cwd=side)
    assert shown(shop / "docs/vault", shop) == []


def test_a_branch_older_than_the_vault_takes_no_scratch_file(cli, shop):
    cli.git(shop, "branch", "old")
    cli("bootstrap", cwd=shop)
    cli("commit", cwd=shop)
    save(cli, shop, task="Search", buffer="Musings", candidates="A thought")
    cli.git(shop, "checkout", "-q", "old")
    assert (shop / "docs/vault" / STATE).exists() and cli.git(shop, "status", "--porcelain") == ""


def test_memory_vault_path_names_the_global_vault(cli):
    folder = write_files(cli.base / "notes", {})
    cli("checkpoint", stdin={"task": "Search"}, env={"MEMORY_VAULT_PATH": str(folder)})
    assert "Search" in read(folder / STATE)
