"""Which project a folder is."""

import shutil

import pytest
from support import properties, read, snapshot, write_files

from obsidian_memory.vault.context import Context
from obsidian_memory.vault.project import find_repository, manifest_name, projects_in_force
from obsidian_memory.vault.vault import Vault


def work(cli, folder, **more):
    return cli("closeout", stdin={"task": f"Work in {folder.name}", **more}, cwd=folder).stdout


def pages(vault):
    return sorted(path.stem for path in (vault / "memory/projects").glob("*.md"))


def clone(cli, source, name, remote):
    cli.git(cli.base, "clone", "-q", source, name)
    cli.git(cli.base / name, "remote", *(["set-url", "origin", remote] if remote else ["remove", "origin"]))
    return cli.base / name


@pytest.fixture
def in_force(cli, vault, monkeypatch):
    monkeypatch.setenv("HOME", str(cli.home))
    monkeypatch.setenv("USERPROFILE", str(cli.home))
    return lambda folder: projects_in_force(Vault(str(vault), Context(str(folder), cli.env)))


@pytest.mark.parametrize(
    "remotes",
    [("h.test:acme/portal", "h.test:globex/billing"), ("h.test:acme/site", "h.test:globex/site"), (None, None)],
)
def test_repositories_from_one_starter_stay_apart_until_they_are_joined(cli, vault, in_force, remotes):
    starter = write_files(cli.repository("starter"), {"package.json": '{"name": "starter"}'})
    cli.git(starter, "add", "-A")
    cli.git(starter, "commit", "-qm", "Manifest")
    acme, globex = (clone(cli, starter, name, remote) for name, remote in zip(("acme", "globex"), remotes))
    work(cli, acme)
    assert in_force(globex) == []
    assert "`merge " in work(cli, globex)
    assert len(pages(vault)) == 2 and in_force(acme) != in_force(globex)
    cli("merge", *(f"memory/projects/{name}.md" for name in pages(vault)))
    assert in_force(acme) == in_force(globex) != []


@pytest.mark.parametrize("in_git", [False, True])
def test_a_renamed_remote_a_moved_folder_and_a_fork_are_one_project(cli, vault, in_force, in_git):
    if in_git:
        cli.git(vault, "init", "-q")
    shop = cli.repository("shop", "h.test:acme/shop")
    work(cli, shop)
    work(cli, clone(cli, shop, "fork", "h.test:mei/shop"))
    cli.git(shop, "remote", "set-url", "origin", "h.test:acme/store")
    store = shop.rename(cli.base / "store")
    work(cli, store)
    assert pages(vault) == in_force(store) == ["shop"]


def test_an_explicit_project_wins_even_on_a_page_that_two_repositories_share(cli, vault, in_force):
    write_files(vault, {"memory/projects/portal.md": "---\nremote: [h.test/a/portal, h.test/g/billing]\n---\n"})
    billing = cli.repository("billing", "h.test:g/billing")
    work(cli, billing, project="billing")
    assert in_force(billing) == ["billing"]


def test_a_monorepo_has_a_project_for_each_package(cli, vault, in_force):
    manifests = {"apps/api/package.json": '{"name": "@acme/orders"}', "apps/ios/Package.swift": "", "apps/api/s/a": ""}
    mono = write_files(cli.repository("mono"), {**manifests, "web/package.json": "{}"})
    work(cli, mono / "apps/api/s")
    work(cli, mono / "apps/ios")
    work(cli, mono / "web")
    assert in_force(mono / "apps/api/s") == ["orders", "mono"]
    assert in_force(mono / "web") == ["mono"]
    assert in_force(mono) == ["mono", "ios", "orders"]


def test_a_package_that_has_moved_keeps_its_project(cli, vault, in_force):
    mono = write_files(cli.repository("mono"), {"apps/api/package.json": '{"name": "orders"}'})
    work(cli, mono / "apps/api")
    write_files(mono, {"services/server/package.json": '{"name": "orders"}'})
    assert in_force(mono / "services/server") == ["mono"]
    (mono / "apps/api/package.json").unlink()
    work(cli, mono / "services/server")
    assert in_force(mono / "services/server") == ["orders", "mono"] and pages(vault) == ["mono", "orders"]


@pytest.mark.parametrize("in_git", [False, True])
def test_what_the_brief_shows_of_a_package_can_be_retired_from_the_top(cli, vault, in_git):
    mono = write_files(cli.repository("mono"), {"apps/api/package.json": "{}"})
    if in_git:
        cli("bootstrap", cwd=mono)
    facts = ["Tokens last an hour", "Uploads are capped", "Logs go to Loki", "The cache is warm"]
    work(cli, mono / "apps/api", facts=facts, open=["Add rate limits", "Write tests"])
    work(cli, mono, task="Plan", open=["Write tests"], facts=facts[3:])
    correction = {"text": "Sessions never expire", "supersedes": facts[0]}
    for _ in range(2):  # A retry must not go on to the package's record with the same words.
        work(cli, mono, done=["Add rate limits", "Write tests"], facts=[correction], forget=[facts[1], facts[3]])
    cli("forget", facts[2], cwd=mono)
    parts = {part["name"]: part["lines"] for part in cli.json("brief", cwd=mono)["parts"]}
    assert parts["open_loops"] == ["- api: Write tests"]
    assert parts["facts"] == ["- Sessions never expire", "- api: The cache is warm"]


def test_a_title_alone_retires_no_note_of_an_unrelated_project(cli, vault):
    work(cli, cli.repository("shop"), decisions=[{"title": "Use Redis"}], open=["Write tests"])
    blog, new = cli.repository("blog"), {"title": "Keep jobs in Postgres", "supersedes": "Use Redis"}
    assert "belongs to another project, shop" in cli("closeout", stdin={"decisions": [new]}, cwd=blog, code=1).stderr
    assert "no open loop matches" in work(cli, blog, done=["Write tests"])
    work(cli, blog, decisions=[{**new, "supersedes": "memory/decisions/Use Redis.md"}])
    assert properties(vault / "memory/decisions/Use Redis.md")["status"] == "superseded"


@pytest.mark.parametrize("own_in_git", [False, True])
def test_a_repositorys_new_vault_carries_on_from_the_global_one(cli, vault, own_in_git):
    if own_in_git:
        cli.git(vault, "init", "-q")
    shop = cli.repository("shop")
    work(cli, shop, task="Begin", decisions=[{"title": "Use Redis"}], open=["Add retries", "Keep"], state="On Redis")
    cli("checkpoint", stdin={"task": "Move jobs", "next": "More"}, cwd=shop)
    cli("bootstrap", cwd=shop)
    before, new = snapshot(vault), {"title": "Keep jobs in Postgres", "supersedes": "Use Redis"}

    def brief():
        return {part["name"]: part["lines"] for part in cli.json("brief", cwd=shop)["parts"]}

    # As a teammate's would, this state arrives with no write to the global vault.
    cli("closeout", "--workspace", "docs/vault", stdin={"state": "Moving"}, cwd=shop, now="2031-04-09T15:00")
    assert brief()["project"] == ["- Moving"] and snapshot(vault) == before
    receipt = work(cli, shop, task="Move jobs", decisions=[new], done=["Add retries", "Paint"], state="On Postgres")
    assert 'ticked: "Add retries"' in receipt and 'not ticked: "Paint": no open' in receipt
    parts = brief()
    assert (parts["open_loops"], parts["decisions"]) == (["- Keep"], ["- Keep jobs in Postgres"])
    assert "interrupted" not in parts and "- On Redis" not in cli("brief", "--workspace", vault, cwd=shop).stdout
    cli("undo", cwd=shop)
    assert snapshot(vault) == before


def test_a_submodule_and_the_folder_above(cli, vault, in_force):
    library, app = cli.repository("library"), cli.repository("code/app")
    cli.git(app, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "vendor/lib")
    for folder in (app, app / "vendor/lib", cli.repository("code/blog"), cli.repository("home/other")):
        work(cli, folder)
    assert in_force(app / "vendor/lib") == ["library", "app"]
    assert in_force(cli.base / "code") == ["app", "blog"]
    assert in_force(cli.home) == []


@pytest.mark.parametrize(
    ("file", "text", "name"),
    [
        ("pyproject.toml", '[tool.x]\nname = "no"\n[project]\nversion = "1"\nname = "kiln"\n', "kiln"),
        ("Cargo.toml", '\ufeff[package]\r\nname = "kiln"\r\n', "kiln"),
        ("Cargo.toml", '[workspace]\n[[bin]]\nname = "no"\n', ""),
        ("go.mod", "module h.test/acme/kiln/v2\n", "kiln"),
        ("pom.xml", "<parent><artifactId>no</artifactId></parent><artifactId>kiln</artifactId>", "kiln"),
        ("package.json", '{"author": {"name": "no"}, "name": "{{name}}"}', ""),
        ("package.json", "[", ""),
        ("setup.cfg", "[tool]\nname = no\n[metadata]\r\nauthor_name = no\r\nname = kiln\r\n", "kiln"),
        ("setup.cfg", "[metadata]\nname: kiln", "kiln"),
        ("setup.cfg", "[metadata]\nname = attr: kiln.NAME\n[flake8]\nname = no\n", ""),
        ("setup.py", 'setup(\n  ext_modules=[Extension(name="no")],\n  name="kiln",\n)', "kiln"),
    ],
)
def test_a_manifest_gives_the_name(tmp_path, file, text, name):
    assert manifest_name(str(write_files(tmp_path, {file: text}))) == name


def test_a_setup_cfg_makes_a_project_only_if_it_names_one(cli, vault):
    code = write_files(cli.home / "code", {"setup.cfg": "[flake8]\n", "a/setup.cfg": "[metadata]\nname = kiln\n"})
    work(cli, code / "a")
    assert pages(vault) == ["kiln"]


def test_a_name_that_is_nearly_known_is_pointed_out(cli, vault):
    work(cli, cli.home, project="ledgerly")
    assert 'if you meant "ledgerly"' in work(cli, cli.home, project="ledgerley")
    assert "if you meant" not in work(cli, cli.home, project="kiln")


@pytest.mark.parametrize("suffix", [" 2", " (1)", "-DESKTOP-4F2K1", " (Conflicted copy Mei (2) 203104091000)"])
def test_a_sync_copy_never_becomes_the_page(cli, vault, in_force, suffix):
    shop = cli.repository("shop")
    work(cli, shop, state="Long ago. " * 50)
    before = read(vault / "memory/projects/shop.md")
    work(cli, shop, task="Later", state="Now. " * 100)
    copy = write_files(vault, {f"memory/projects/shop{suffix}.md": before}) / f"memory/projects/shop{suffix}.md"
    work(cli, shop, open=["Order clay"])
    assert in_force(shop) == ["shop"] and read(copy) == before


def test_an_honest_numbered_note_is_no_copy(cli, vault):
    notes = {"Chapter": "# Chapter\nOne\n", "Chapter 2": "# Chapter 2\nOne\n", "Plan": "Dig\n", "Plan 2": "Fill\n"}
    write_files(vault, {f"n/{name}.md": text for name, text in {**notes, "Plan 3": "Dig\nmore\n"}.items()})
    assert Vault(str(vault), Context(str(vault), {})).notes_in("n/") == sorted(f"n/{name}.md" for name in notes)


def test_in_git_a_new_page_is_the_same_on_any_day_and_then_left_alone(cli, vault):
    cli.git(vault, "init", "-q")
    shop = cli.repository("shop", "h.test:acme/shop")
    seen = []
    for day in ("2031-04-09", "2031-05-01"):
        shutil.rmtree(vault / "memory/projects", ignore_errors=True)
        cli("remember", f"Stock was taken on {day}", cwd=shop, now=f"{day}T10:00")
        seen.append(snapshot(vault / "memory/projects"))
    cli.git(shop, "remote", "set-url", "origin", "h.test:acme/store")
    cli("remember", "Shelves are oak", cwd=shop)
    assert seen[0] == seen[1] == snapshot(vault / "memory/projects")
    assert properties(vault / "memory/projects/shop.md")["remote"] == ["h.test/acme/shop"]


def test_branch_and_commit_are_read_from_files(cli):
    shop = cli.repository("shop")
    commit = cli.git(shop, "rev-parse", "HEAD")[:7]
    cli.git(shop, "worktree", "add", "-q", "-b", "fix/mail", cli.base / "tree")
    cli.git(shop, "worktree", "add", "-q", "--detach", cli.base / "loose")
    cli.git(cli.base, "init", "-q", "-b", "new", "empty")
    wanted = {"shop": ("main", commit), "tree": ("fix/mail", commit), "loose": ("", commit), "empty": ("new", "")}
    for _ in ("loose refs", "packed refs"):
        found = {name: find_repository(Context(str(cli.base / name), {})) for name in wanted}
        assert {name: (each.branch, each.commit) for name, each in found.items()} == wanted
        cli.git(shop, "pack-refs", "--all")


def test_a_folder_with_a_manifest_and_no_git_is_a_project_wherever_it_moves(cli, vault, in_force):
    one, other = (write_files(cli.home / name / "api", {"go.mod": "module api\n", "cmd/a": ""}) for name in "ab")
    work(cli, one / "cmd")
    assert in_force(other) == []
    work(cli, other)
    moved = (cli.home / "b").rename(cli.home / "c") / "api"
    assert (in_force(one), in_force(moved)) == (["api"], ["api (b)"])


def commit(cli, folder):
    cli.git(folder, "commit", "-q", "--allow-empty", "-m", f"Work in {folder}")


def start(cli, folder):
    return cli("hook", "SessionStart", stdin={"session_id": str(folder), "cwd": str(folder)}, cwd=folder).stdout


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("recorded_before", [False, True])
@pytest.mark.parametrize("change", ["remove origin", "set-url origin h.test:{}/app", "add client h.test:{}/app"])
def test_starter_clones_with_one_name_stay_apart(cli, vault, change, recorded_before, order):
    starter = cli.repository("starter")
    clients = {name: clone(cli, starter, f"{name}/app", "h.test:kit/starter") for name in ("acme", "globex")}
    for folder in clients.values() if recorded_before else ():
        work(cli, folder)
    for name, folder in list(clients.items())[::order]:
        cli.git(folder, "remote", *change.format(name).split())
        commit(cli, folder)
        assert "NDA" not in start(cli, folder)
        work(cli, folder, task=f"Pitch {name}", state=f"NDA of {name}")
    for name, other in (("acme", "globex"), ("globex", "acme")):
        said = start(cli, clients[name].rename(clients[name].with_name("moved")))
        assert f"NDA of {name}" in said and f"NDA of {other}" not in said
    assert "NDA" not in start(cli, clone(cli, starter, "third/app", "h.test:kit/starter"))


@pytest.mark.parametrize("remote", [None, "h.test:acme/shop"])
def test_a_worktree_a_clone_a_new_remote_and_a_move_to_another_disk_are_one_project(cli, vault, remote):
    shop = cli.repository("shop", remote)
    work(cli, shop, state="Shelves are up")
    cli.git(shop, "worktree", "add", "-q", cli.base / "tree")
    cli.git(cli.base, "clone", "-q", shop, "second")
    commit(cli, shop)
    work(cli, shop, task="More")
    assert all("Shelves" in start(cli, cli.base / name) for name in ("tree", "second"))
    moved = shutil.copytree(shop, cli.base / "disk/shop")
    shutil.rmtree(shop)
    work(cli, moved, task="Moved")
    cli.git(moved, "remote", "add", "deploy", "h.test:apps/till")
    commit(cli, moved)
    work(cli, moved, task="Deployed")
    assert pages(vault) == ["shop"]


def test_a_fork_with_commits_of_its_own_is_the_same_project(cli, vault):
    shop = cli.repository("shop", "h.test:acme/shop")
    work(cli, shop)
    fork = clone(cli, shop, "fork", "h.test:mei/shop")
    cli.git(fork, "remote", "add", "upstream", "h.test:acme/shop")
    for folder in (fork, shop, fork, clone(cli, shop, "second", "h.test:acme/shop")):
        commit(cli, folder)
        work(cli, folder)
    assert pages(vault) == ["shop"]
