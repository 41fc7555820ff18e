"""Making a vault, and finding it again."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import properties, read, sections, snapshot, write_files

SCRATCH = ("SESSION-STATE.md", "working-buffer.md", "memory-capture.md")
TASK = {"task": "Glaze the bowls"}
DAY = "memory/2031-04-09.md"


def test_options_alone_bootstrap(cli):
    vault = cli.base / "new" / "my vault"
    assert cli("--workspace", vault).stdout.splitlines()[:3] == [f"{name}: created" for name in SCRATCH]
    assert (vault / "attachments").is_dir() and not (vault / "MEMORY.md").exists()
    assert properties(vault / "memory/VAULT.md")["format"] == 2
    assert list(sections(read(vault / SCRATCH[0]))) == ["Current task", "Done", "Blockers", "Next steps", "Recovery"]


def test_a1_a3_nothing_is_overwritten(cli):
    mine = {name: f"# Mine\r\n- {name}\r\n" for name in (*SCRATCH, "MEMORY.md", "memory/VAULT.md", "Home.md")}
    vault = write_files(cli.base / "v", {**mine, ".gitignore": "*.tmp"})
    assert "memory-capture.md: kept" in cli("bootstrap", "--workspace", vault).stdout
    assert {name: read(vault / name) for name in mine} == mine
    assert read(vault / ".gitignore").startswith("*.tmp\n")


def test_again_changes_nothing_but_a_blank_sheet_is_refreshed(cli, vault):
    before = snapshot(vault, skip=())
    cli("bootstrap", "--workspace", vault)
    assert snapshot(vault, skip=()) == before
    assert "memory-capture.md: refreshed" in cli("bootstrap", "--workspace", vault, now="2031-05-01T09:00").stdout


def test_a2_four_at_once(cli, vault):
    target = cli.base / "raced"
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: cli("bootstrap", "--workspace", target), range(4)))
    assert snapshot(target) == snapshot(vault)


@pytest.mark.parametrize("command", ["bootstrap", "closeout", "brief"])
@pytest.mark.parametrize(("workspace", "cause"), [("a-file", "is a file"), ("", "is empty")], ids=["A4", "A5"])
def test_a_bad_workspace_is_one_error(cli, command, workspace, cause):
    (cli.home / "a-file").write_text("x")
    done = cli(command, "--workspace", workspace, stdin=TASK, code=2)
    assert cause in done.stderr and done.stderr.count("\n") == 1
    assert list(snapshot(cli.home, skip=())) == ["a-file"]


def test_dry_run_makes_no_folder(cli):
    assert "+## Current task" in cli("bootstrap", "--workspace", cli.base / "v", "--default", "--dry-run").stdout
    assert not (cli.base / "v").exists() and not (cli.home / ".config").exists()


def test_chinese(cli):
    vault = cli.base / "v"
    cli("bootstrap", "--workspace", vault, "--language", "zh", "--default")
    assert list(sections(read(vault / SCRATCH[0]))) == ["当前任务", "已完成", "卡点", "下一步", "恢复信息"]
    cli("closeout", stdin={"task": "迁移缓存", "decisions": [{"title": "改用新集群", "why": "旧集群要下线"}]})
    assert sections(read(vault / "memory/decisions/改用新集群.md")) == {"原因": "\n旧集群要下线\n"}


def test_a_repository_gets_its_own_vault(cli):
    repository = cli.repository("checkout", "https://someone:pw@example.com/Acme/ledgerly.git")
    inside = write_files(repository, {"pyproject.toml": "", "Dockerfile": "", "src/deep/x": ""}) / "src/deep"
    cli("bootstrap", "--interactive", stdin="Invoicing\nledger, dunning\n", cwd=inside)
    vault = repository / "docs/vault"
    page = properties(vault / "memory/projects/ledgerly.md")
    assert (page["stack"], page["remote"]) == (["Python", "Docker"], ["example.com/acme/ledgerly"])
    assert properties(vault / "memory/VAULT.md")["subject"] == "Invoicing"
    assert "- dunning" in read(vault / "memory/VAULT.md")
    untracked = cli.git(repository, "status", "--porcelain", "-uall")
    assert "VAULT.md" in untracked and not any(name in untracked for name in (*SCRATCH, ".obsidian-memory"))


def test_a_vault_that_is_set_up_takes_a_subject_and_terms_once(cli, vault):
    cli("bootstrap", "--interactive", stdin="Pottery\nbisque, slip\n")
    receipt = cli("bootstrap", "--interactive", stdin="Plants\nmulch\n").stdout
    assert "the subject stays" in receipt and "the terms stay" in receipt
    assert "Subject of the vault: Pottery\nTerms: bisque, slip\n" in cli("brief").stdout


def test_no_vault_lists_the_known_ones_and_guesses_none(cli):
    notes, astro = write_files(cli.base / "Notes", {}), write_files(cli.base / "Astro", {})
    known = {
        ".config/obsidian/obsidian.json": json.dumps({"vaults": {"a": {"path": str(notes), "open": True}, "b": 1}}),
        ".config/@solen/desktop/desktop-config.json": json.dumps({"currentVaultPath": str(astro)}),
    }
    write_files(cli.home, known)
    error = cli("closeout", stdin=TASK, code=2).stderr
    assert f'bootstrap --default --workspace "{notes}"' in error and str(astro) in error
    assert snapshot(notes) == snapshot(astro) == {}


@pytest.mark.parametrize("command", ["brief", "closeout"])
def test_report_25_an_unplugged_vault_is_not_made_again(cli, vault, command):
    vault.rename(cli.base / "elsewhere")
    assert "vault not found" in cli(command, stdin=TASK, code=2).stderr
    assert not vault.exists()


def test_the_order_in_which_vaults_are_found(cli, vault):
    named, variable = write_files(cli.base / "named", {}), write_files(cli.base / "variable", {})
    repository = cli.repository("kiln")
    write_files(repository, {"docs/vault/unmarked.md": ""})

    def target(*options, **where):
        return cli.json("closeout", "--dry-run", *options, stdin=TASK, **where)["vault"]

    assert target(cwd=repository) == str(vault)
    assert target(env={"CLAUDE_VAULT": str(variable)}) == str(variable)
    assert target(env={"OBSIDIAN_VAULT_PATH": str(named), "CLAUDE_VAULT": str(variable)}) == str(named)
    assert target(cwd=vault / "memory", env={"CLAUDE_VAULT": str(variable)}) == str(vault)
    cli("bootstrap", cwd=repository)
    assert target(cwd=repository) == str(repository / "docs/vault")
    assert target("--global", cwd=repository) == str(vault)
    assert target("--workspace", named, cwd=repository) == str(named)


def test_preferences_stay_out_of_a_shared_vault(cli, vault):
    repository = cli.repository("kiln")
    cli("bootstrap", cwd=repository)
    facts = [{"kind": "preference", "text": "Likes matte glazes"}, {"kind": "fact", "text": "Cone six is the limit"}]
    cli("closeout", stdin={**TASK, "facts": facts}, cwd=repository)
    cli("remember", "Likes short replies", "--kind", "preference", cwd=repository)
    shared, own = repr(snapshot(repository / "docs/vault")), read(vault / DAY)
    assert "Cone six" in shared and "Likes" not in shared
    assert "Likes matte" in own and "Likes short" in own
    brief = cli("brief", cwd=repository).stdout
    assert "Cone six" in brief and "Likes matte" in brief


def test_an_astro_vault_gets_no_frontmatter(cli):
    notes = write_files(cli.base / "astro", {".astro/notes/Old.md": "Hello\n"}) / ".astro/notes"
    cli("bootstrap", "--workspace", cli.base / "astro", "--default", "--language", "zh")
    cli("closeout", stdin={"task": "One", "decisions": [{"title": "Fire weekly"}], "facts": [{"text": "Hot"}]})
    cli("closeout", stdin={"task": "Two", "decisions": [{"title": "Wait for a load", "supersedes": "Fire weekly"}]})
    assert not any(text.startswith(b"---") for text in snapshot(notes).values())
    old = read(notes / "memory/decisions/Fire weekly.md")
    assert "\nStatus: superseded\n" in old and "Superseded by: [[Wait for a load]]" in old and "已被取代" in old


def test_a_newer_format_is_not_written(cli, vault):
    write_files(vault, {"memory/VAULT.md": "---\nformat: 3\n---\n"})
    assert "Update obsidian-memory" in cli("closeout", stdin=TASK, code=1).stderr


def test_report_30_b21_b22_projects_are_known_by_their_history(cli, vault):
    north, south = cli.repository("north/api"), cli.repository("south/api")
    cli.git(north, "worktree", "add", "-q", cli.base / "tree")
    cli.git(cli.base, "clone", "-q", north, "renamed")
    folders = [north, south, cli.base / "tree", write_files(north / "src", {}), cli.base / "renamed"]
    for number, folder in enumerate([*folders, cli.repository("支付"), cli.repository("商店")]):
        cli("closeout", stdin={"task": f"Task {number}", "open": [f"Loop {number}"]}, cwd=folder)
    names = {path.stem for path in (vault / "memory/projects").iterdir()}
    assert names == {"api", "api (south)", "支付", "商店"}
    brief = cli("brief", cwd=south).stdout
    assert [number for number in range(7) if f"Loop {number}" in brief] == [1]


def test_a_remote_is_one_project_however_it_is_spelt(cli, vault):
    for number, remote in enumerate(["git@example.com:Acme/kiln.git", "ssh://git@example.com:22/acme/kiln/"]):
        cli("closeout", stdin={"task": f"Task {number}"}, cwd=cli.repository(f"copy{number}", remote))
    assert [path.name for path in (vault / "memory/projects").iterdir()] == ["kiln.md"]
