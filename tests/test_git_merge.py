"""Two clones close out on one project, and git joins them with no manual step."""

import pytest
from support import properties, read, sections, write_files

PAGE = "docs/vault/memory/projects/kiln.md"
SHARED = [f"Shared line {number}" for number in range(7)]


def task(name, **more):
    return {
        "task": f"{name}'s task",
        "changed": [*SHARED, f"{name}'s own line"],
        "bugs": [{"title": "Timer stalls", "cause": "Clock change"}],
        "notes": [{"title": f"{name}'s note"}],
        "facts": [{"text": f"{name}'s fact"}],
        "open": [f"{name}'s loop"],
        "state": f"{name}'s state.",
        **more,
    }


@pytest.fixture
def clones(cli):
    first = cli.repository("kiln")
    cli("bootstrap", cwd=first)
    start = {"task": "Start", "decisions": [{"title": "Fire weekly"}], "open": ["Buy cones", "Mend door", "Paint wall"]}
    cli("closeout", stdin={**start, "state": "New."}, cwd=first, now="2031-04-01T09:00")
    cli.git(first, "add", "-A")
    cli.git(first, "commit", "-qm", "Memory")
    cli.git(cli.base, "clone", "-q", first, "second")
    return first, cli.base / "second"


def join(cli, clones, how="--no-rebase"):
    for clone in clones:
        cli.git(clone, "add", "-A")
        cli.git(clone, "commit", "-qm", f"Work in {clone.name}")
    cli.git(clones[1], "pull", "-q", "--no-edit", how)
    return clones[1]


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
@pytest.mark.parametrize("day", ["2031-04-09", "2031-04-01"], ids=["new-day", "existing-day"])
def test_every_line_of_both_tasks_survives(cli, clones, how, day):
    now = f"{day}T14:30"
    cli("closeout", stdin=task("Ana", done=["Buy cones", "Paint wall"]), cwd=clones[0], now=now)
    cli("closeout", stdin=task("Bo", done=["Mend door"]), cwd=clones[1], now=now)
    path = f"docs/vault/memory/{day}.md"
    written = {name: sections(read(clone / path))[name] for name, clone in zip(("Ana's task", "Bo's task"), clones)}
    joined = join(cli, clones, how)
    for name, body in written.items():
        assert sections(read(joined / path))[name].strip() == body.strip()
    page = read(joined / PAGE)
    assert all(f"[x] {loop}" in page and f"[ ] {loop}" not in page for loop in ("Buy cones", "Mend door", "Paint wall"))
    assert page.count("\nupdated:") == 1
    brief = cli("brief", cwd=joined, now=now).stdout
    assert all(f"{name}'s {part}" in brief for name in ("Ana", "Bo") for part in ("task", "loop", "state", "fact"))

    cli("remember", "Tidy now", cwd=joined, now=now)
    assert cli("refresh", cwd=joined).stdout.startswith("Nothing to change")
    assert read(joined / path).count("\n\n## ") == read(joined / path).count("\n## ")
    assert "- Nothing" not in cli("closeout", stdin=task("Ana"), cwd=joined, now=now).stdout
    assert read(joined / path).count("## Ana's task") == 1
    assert cli.json("doctor", cwd=joined, now=now)["findings"] == []


def test_doubled_keys_read_right_at_once_and_the_next_write_joins_them(cli, clones):
    for clone, title, now in zip(clones, ("Fire daily", "Sell the kiln"), ("2031-04-09T10:00", "2031-04-10T10:00")):
        request = {"task": title, "decisions": [{"title": title, "supersedes": "Fire weekly"}]}
        cli("closeout", stdin=request, cwd=clone, now=now)
    joined = join(cli, clones)
    old = joined / "docs/vault/memory/decisions/Fire weekly.md"
    assert read(old).count("\nupdated:") == 2
    hits = cli.json("recall", "fire weekly", cwd=joined)["hits"]
    assert [hit["current"] for hit in hits if hit["title"] == "Fire weekly"] == [False]
    cli("remember", "Tidy now", cwd=joined)
    assert read(old).count("\nupdated:") == read(joined / PAGE).count("\nupdated:") == 1
    assert str(properties(old)["updated"]) == "2031-04-10"
    assert set(properties(old)["superseded_by"]) == {"[[Fire daily]]", "[[Sell the kiln]]"}


def test_a_tick_wins_in_a_list_that_someone_has_closed_up(cli, clones):
    first, second = clones
    (first / PAGE).write_bytes(read(first / PAGE).replace("\n\n- [ ]", "\n- [ ]").encode())
    cli.git(first, "commit", "-qam", "Close up")
    cli.git(second, "pull", "-q", "--no-rebase")
    cli("closeout", stdin={"task": "A", "done": ["Buy cones"]}, cwd=first)
    cli("closeout", stdin={"task": "B", "done": ["Mend door"]}, cwd=second)
    joined = join(cli, clones)
    assert "[ ] Buy cones" in read(joined / PAGE)
    brief = cli("brief", cwd=joined).stdout
    assert "Paint wall" in brief and "Buy cones" not in brief and "Mend door" not in brief
    cli("remember", "Tidy now", cwd=joined)
    lines = sections(read(joined / PAGE))["Open loops"].split()
    assert lines.count("[x]") == 2 and lines.count("cones") == lines.count("door") == lines.count("wall") == 1


def test_two_clones_that_both_start_the_projects_page(cli):
    first = cli.repository("shared")
    cli("bootstrap", "--workspace", first)
    cli.git(first, "add", "-A")
    cli.git(first, "commit", "-qm", "Memory")
    cli.git(cli.base, "clone", "-q", first, "second")
    clones = first, cli.base / "second"
    for clone, name in zip(clones, ("Ana", "Bo")):
        cli("closeout", "--workspace", clone, stdin=task(name, project="kiln"))
    joined = join(cli, clones)
    brief = cli("brief", "--workspace", joined).stdout
    assert all(f"{name}'s {part}" in brief for name in ("Ana", "Bo") for part in ("loop", "state"))
    cli("remember", "Tidy now", "--workspace", joined)
    page = read(joined / "memory/projects/kiln.md")
    assert [page.count(f"## {name}") for name in ("Now", "Open loops", "Recent work")] == [1, 1, 1]
    assert page.count("- [ ] ") == 2


@pytest.fixture
def fresh_clones(cli, request):
    """Two clones of a vault in which no task has been recorded. The parameter is its `frontmatter` setting."""
    first = cli.repository("kiln")
    marker = f"---\nscope: project\nfrontmatter: {getattr(request, 'param', 'true')}\n---\n"
    write_files(first, {"docs/vault/memory/VAULT.md": marker})
    cli("bootstrap", cwd=first)
    cli("checkpoint", stdin={"task": "Make the project's page"}, cwd=first, now="2031-04-01T09:00")
    cli.git(first, "add", "-A")
    cli.git(first, "commit", "-qm", "Memory")
    cli.git(cli.base, "clone", "-q", "-c", "core.autocrlf=true", first, "second")
    return first, cli.base / "second"


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
@pytest.mark.parametrize("fresh_clones", ["true", "false"], indirect=True)
def test_first_closeouts_of_different_shapes_merge_section_by_section(cli, fresh_clones, how):
    extras = ({"state": "Ana's state."}, {"state": "Bo's state.", "open": ["Bo's loop"]})
    for clone, name, more, day in zip(fresh_clones, ("Ana", "Bo"), extras, ("09", "10")):
        bug = {"title": "Timer stalls", "cause": f"{name}'s cause", "fix": f"{name}'s fix"}
        cli("closeout", stdin={"task": name, "bugs": [bug], **more}, cwd=clone, now=f"2031-04-{day}T10:00")
    joined = join(cli, fresh_clones, how)
    parts = {part["name"]: part["lines"] for part in cli.json("brief", cwd=joined)["parts"]}
    assert parts["open_loops"] == ["- Bo's loop"]
    assert sorted(parts["project"][0].split()) == ["-", "Ana's", "Bo's", "state.", "state."]
    cli("remember", "Tidy now", cwd=joined)
    page, bug = ((joined / path).read_text("utf-8") for path in (PAGE, "docs/vault/memory/bugs/Timer stalls.md"))
    assert [page.lower().count("updated:"), bug.lower().count("updated:")] == [1, 1]
    assert "None yet" not in page and page.count("\n## ") == 3
    assert sorted(sections(bug)["Cause"].strip().split("\n")) == ["Ana's cause", "Bo's cause"]


@pytest.mark.parametrize("project", ["kiln", "shop"])
def test_tasks_of_one_title_keep_their_lines_and_their_projects(cli, clones, project):
    for clone, name, owner in zip(clones, ("Ana", "Bo"), (project, "kiln")):
        request = {"task": "Review", "project": owner, "changed": [f"{name} read"], "facts": [{"text": f"{name} saw"}]}
        cli("closeout", stdin=request, cwd=clone)
        cli("closeout", stdin={"task": f"{name} goes on"}, cwd=clone)
    joined = join(cli, clones)
    assert ("Ana saw" in cli("brief", cwd=joined).stdout) == (project == "kiln")
    cli("remember", "Tidy now", cwd=joined)
    day = sections(read(joined / "docs/vault/memory/2031-04-09.md"))
    assert [title for title, body in day.items() if "Ana read" in body] == [
        "Review" if project == "kiln" else "Review (shop)"
    ]
    assert all(body.count("Recorded at") == 1 for body in day.values()) and "Bo read" in day["Review"]


def test_lines_that_a_repeat_added_to_both_tasks_stay_in_both(cli, clones):
    for clone, name in zip(clones, ("Ana", "Bo")):
        cli("closeout", stdin={"task": name}, cwd=clone)
        cli("closeout", stdin={"task": name, "changed": SHARED}, cwd=clone)
    day = sections(read(join(cli, clones) / "docs/vault/memory/2031-04-09.md"))
    assert [body.count("Shared line") for body in day.values()] == [7, 7]


def test_doubled_sections_of_a_page_are_read_at_once_and_then_joined(cli, clones):
    page = clones[0] / PAGE
    page.write_bytes(read(page).replace("\n## Recent", "## Now\n\nAlso this.\n\n## Recent").encode())
    assert "- New. Also this.\n" in cli("brief", cwd=clones[0]).stdout
    cli("remember", "Tidy now", cwd=clones[0])
    assert read(page).count("## Now") == 1 and "## Now\n\nNew.\nAlso this.\n" in read(page)


def test_a_fact_that_both_clones_kept_does_not_trouble_the_next_join(cli, clones):
    for clone, now in zip(clones, ("2031-04-09T10:00", "2031-04-10T10:00")):
        cli("remember", "Cone six", cwd=clone, now=now)
    join(cli, clones)
    cli.git(clones[0], "pull", "-q", clones[1], "main")
    for clone, fact in zip(clones, ("Cone five", "Cone four")):
        cli("remember", fact, cwd=clone, now="2031-04-10T11:00")
    assert all(fact in cli("brief", cwd=clones[1]).stdout for fact in ("Cone six", "Cone four"))
    assert "Cone five" in cli("brief", cwd=join(cli, clones)).stdout
