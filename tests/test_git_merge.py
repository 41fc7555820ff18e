"""Two clones close out on one project, and git joins them with no manual step."""

import re

import pytest
from support import TODAY, properties, read, sections, write_files

PAGE = "docs/vault/memory/projects/kiln.md"
DAY = f"docs/vault/memory/{TODAY}.md"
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


def close_out(cli, clone, **request):
    return cli("closeout", stdin=request, cwd=clone).stdout


def commit(cli, clone):
    cli.git(clone, "add", "-A")
    cli.git(clone, "commit", "--allow-empty", "-qm", f"Work in {clone.name}")


def tasks(path):
    """Each heading of a day, in order, with its list items."""
    parts = path.read_text("utf-8").split("\n## ")[1:]
    return [(part.partition("\n")[0], re.findall(r"(?m)^- (.*?)(?: \^\S+)?$", part)) for part in parts]


def states(cli, clone):
    parts = {part["name"]: part["lines"] for part in cli.json("brief", cwd=clone)["parts"]}
    return sorted(parts["project"][0].split()[1:])


def join(cli, clones, how="--no-rebase"):
    for clone in clones:
        commit(cli, clone)
    cli.git(clones[1], "pull", "-q", "--no-edit", how)
    return clones[1]


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
@pytest.mark.parametrize("day", ["2031-04-09", "2031-04-01"], ids=["new-day", "existing-day"])
def test_every_line_of_both_tasks_survives(cli, clones, how, day):
    now = f"{day}T14:30"
    cli("closeout", stdin=task("Ana", done=["Buy cones", "Paint wall"]), cwd=clones[0], now=now)
    cli("closeout", stdin=task("Bo", done=["Mend door"]), cwd=clones[1], now=now)
    path = f"docs/vault/memory/{day}.md"
    written = [tasks(clone / path)[-1] for clone in clones]
    joined = join(cli, clones, how)
    assert sorted(tasks(joined / path)[-2:]) == written
    page = read(joined / PAGE)
    assert all(f"[x] {loop}" in page and f"[ ] {loop}" not in page for loop in ("Buy cones", "Mend door", "Paint wall"))
    assert page.count("\nupdated:") == 1
    brief = cli("brief", cwd=joined, now=now).stdout
    assert all(f"{name}'s {part}" in brief for name in ("Ana", "Bo") for part in ("task", "loop", "state", "fact"))

    cli("remember", "Tidy now", cwd=joined, now=now)
    assert cli("refresh", cwd=joined).stdout.startswith("Nothing to change")
    assert read(joined / path).count("\n\n--- ") - 1 == read(joined / path).count("\n## ")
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


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
@pytest.mark.parametrize("project", ["kiln", "shop"])
def test_tasks_of_one_title_keep_their_lines_and_their_projects(cli, clones, project, how):
    for clone, name, owner in zip(clones, ("Ana", "Bo"), (project, "kiln")):
        changed = [*SHARED, f"{name} read"]
        close_out(cli, clone, task="Review", project=owner, changed=changed, facts=[{"text": f"{name} saw"}])
        close_out(cli, clone, task=f"{name} goes on")
    ana, bo = (tasks(clone / DAY) for clone in clones)
    expected, second = (ana + bo, "kiln") if how == "--rebase" else (bo + ana, project)
    joined = join(cli, clones, how)
    assert tasks(joined / DAY) == expected
    brief = cli("brief", cwd=joined).stdout
    assert ("Ana saw" in brief) == (project == "kiln") and brief.count("Review") == 1

    cli("remember", "Tidy now", cwd=joined)
    expected[2] = (f"Review ({second})", expected[2][1])
    assert tasks(joined / DAY) == expected
    assert cli("brief", cwd=joined).stdout.count("Review") == 1
    for name, owner in (("Ana", project), ("Bo", "kiln")):
        assert close_out(cli, joined, task="Review", project=owner, changed=[f"{name} read"]).startswith("Nothing")


def test_the_very_same_closeout_in_both_clones_takes_in_no_later_lines(cli, clones):
    for clone, name in zip(clones, ("Ana", "Bo")):
        close_out(cli, clone, task="Review", changed=["Read it"])
        close_out(cli, clone, task="Review", changed=[f"{name} read on"])
        close_out(cli, clone, task=f"{name} goes on")
    ana, bo = (tasks(clone / DAY) for clone in clones)
    assert tasks(join(cli, clones) / DAY) == bo + ana


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_what_both_clones_add_to_a_shared_task_stays_with_it(cli, clones, how):
    now = "2031-04-01T15:00"
    for clone, name in zip(clones, ("Ana", "Bo")):
        cli("closeout", stdin={"task": "Start", "changed": [f"{name} swept"]}, cwd=clone, now=now)
        cli("closeout", stdin={"task": f"{name} goes on"}, cwd=clone, now=now)
    joined = join(cli, clones, how)
    assert [cli.json("recall", f"{name} swept", cwd=joined)["hits"][0]["title"] for name in ("Ana", "Bo")] == [
        "Start"
    ] * 2
    cli("remember", "Tidy now", cwd=joined)
    day = dict(tasks(joined / "docs/vault/memory/2031-04-01.md"))
    assert sorted(day["Start"][-3:-1]) == ["Ana swept", "Bo swept"]
    assert len(day["Ana goes on"]) == len(day["Bo goes on"]) == 1


def test_an_index_that_both_clones_started_is_listed_once(cli):
    first = cli.repository("kiln")
    cli.git(cli.base, "clone", "-q", "-c", "merge.conflictStyle=diff3", first, "second")
    clones = first, cli.base / "second"
    for clone, name in zip(clones, ("Ana", "Bo")):
        cli("bootstrap", cwd=clone)
        close_out(cli, clone, notes=[{"title": f"{name} noted"}])
    joined = join(cli, clones)
    cli("remember", "Tidy now", cwd=joined)
    index = read(joined / "docs/vault/memory/index.md")
    assert [index.count(words) for words in ("# Index", "[[Ana noted]]", "[[Bo noted]]")] == [1, 1, 1]


def test_tidying_in_one_clone_misplaces_nothing_at_the_next_join(cli, clones):
    for clone, name in zip(clones, ("Ana", "Bo")):
        close_out(cli, clone, task="Review", changed=[f"{name} read"])
    cli("remember", "Tidy now", cwd=join(cli, clones, "--rebase"))
    close_out(cli, clones[0], task="Review", changed=["Ana read on"])
    close_out(cli, clones[0], task="Fire", changed=["Ana fired"])
    assert {title: lines[:-1] for title, lines in tasks(join(cli, clones) / DAY)} == {
        "Review": ["Ana read", "Ana read on"],
        "Review (kiln)": ["Bo read"],
        "Fire": ["Ana fired"],
    }


def test_a_title_that_is_taken_gets_a_heading_of_its_own_even_without_a_project(cli, vault):
    write_files(vault, {f"memory/{TODAY}.md": f"# {TODAY}\n\n## Review\n\n## Review (kiln)\n"})
    for more in ({"project": "kiln"}, {}) * 2:
        cli("closeout", stdin={"task": "Review", **more})
    assert [title for title, _ in tasks(vault / f"memory/{TODAY}.md")][2:] == [
        "Review (kiln, 2)",
        "Review (no project)",
    ]


def test_facts_of_no_task_go_back_to_the_top_but_a_typed_one_stays(cli, clones):
    for clone, name in zip(clones, ("Ana", "Bo")):
        for fact in ("Cone six", f"{name} knows"):
            cli("remember", fact, cwd=clone)
        close_out(cli, clone, task=name)
    joined = join(cli, clones)
    typed = "- [FACT] Typed by hand (importance: 0.7)\n"
    (joined / DAY).write_bytes((read(joined / DAY) + typed).encode())
    cli("remember", "Tidy now", cwd=joined)
    head, _, rest = read(joined / DAY).partition("\n## ")
    assert re.findall(r"FACT\] (.*) \(", head) == ["Cone six", "Bo knows", "Ana knows", "Tidy now"]
    assert rest.count("[FACT]") == 1 and rest.endswith(typed)


def test_a_rebase_of_several_commits_leaves_each_sides_last_state(cli, clones):
    close_out(cli, clones[0], task="Load", state="Loaded.")
    for state in ("Drying.", "Dry.", "Fired."):
        close_out(cli, clones[1], task=state, state=state)
        commit(cli, clones[1])
    joined = join(cli, clones, "--rebase")
    assert states(cli, joined) == ["Fired.", "Loaded."]
    cli("remember", "Tidy now", cwd=joined)
    paragraphs = sections(read(joined / PAGE))["Now"].strip().split("\n\n")
    assert [words.rpartition(" ^")[0] for words in paragraphs] == ["Loaded.", "Fired."]


def test_a_state_that_the_other_clone_replaced_does_not_come_back(cli, clones):
    close_out(cli, clones[0], task="Load", state="Loaded.")
    close_out(cli, clones[1], task="Dry", state="Dry.")
    close_out(cli, join(cli, clones), task="Fire", state="Fired.")
    assert states(cli, join(cli, clones, "--rebase")) == ["Fired."]


def test_two_branches_of_one_clone_each_keep_their_state(cli, clones):
    clone = clones[0]
    for branch, words in (("glaze", ["Mixed.", "Glazed."]), ("door", ["Mended."])):
        cli.git(clone, "checkout", "-qb", branch, "main")
        for state in words:
            close_out(cli, clone, task=state, state=state)
        commit(cli, clone)
    cli.git(clone, "merge", "-q", "--no-edit", "glaze")
    assert states(cli, clone) == ["Glazed.", "Mended."]


@pytest.mark.parametrize("fresh_clones", ["true", "false"], indirect=True)
def test_notes_that_the_diff3_style_kept_twice_become_one(cli, fresh_clones):
    cli.git(fresh_clones[1], "config", "merge.conflictStyle", "diff3")
    for clone, name in zip(fresh_clones, ("Ana", "Bo")):
        close_out(cli, clone, task=name, bugs=[{"title": "Timer stalls", "cause": f"{name}'s", "fix": f"By {name}"}])
    joined = join(cli, fresh_clones)
    cli("remember", "Tidy now", cwd=joined)
    day, bug = ((joined / path).read_text("utf-8") for path in (DAY, "docs/vault/memory/bugs/Timer stalls.md"))
    assert day.count(f"# {TODAY}") == 1 and "type:" not in day.partition("## ")[2]
    assert bug.count("# Timer stalls") == bug.lower().count("status: active") == 1
    assert {title: body.split() for title, body in sections(bug).items()} == {
        "Cause": ["Bo's", "Ana's"],
        "Fix": ["By", "Bo", "By", "Ana"],
    }


def test_a_state_that_the_zdiff3_style_put_last_goes_under_its_heading(cli):
    first = cli.repository("kiln")
    cli("bootstrap", "--workspace", first)
    commit(cli, first)
    cli.git(cli.base, "clone", "-q", first, "second")
    clones = first, cli.base / "second"
    # Older versions of git lack this style, so its result is put together here.
    for clone, name in zip(clones, ("Ana", "Bo")):
        close_out(cli, clone, task=name, project="kiln", state=f"{name}'s.")
    ana, bo = (read(clone / "memory/projects/kiln.md") for clone in clones)
    write_files(first, {"memory/projects/kiln.md": ana + bo.partition("## Now\n\n")[2]})
    assert states(cli, first) == ["Ana's.", "Bo's."]
    cli("remember", "Tidy now", cwd=first)
    page = sections(read(first / "memory/projects/kiln.md"))
    assert "Bo's." in page["Now"] and "Bo's." not in page["Recent work"]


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
    assert read(page).count("## Now") == 1 and re.search(r"## Now\n\nNew\. \^\S+\n\nAlso this\.\n", read(page))


def test_a_fact_that_both_clones_kept_does_not_trouble_the_next_join(cli, clones):
    for clone, now in zip(clones, ("2031-04-09T10:00", "2031-04-10T10:00")):
        cli("remember", "Cone six", cwd=clone, now=now)
    join(cli, clones)
    cli.git(clones[0], "pull", "-q", clones[1], "main")
    for clone, fact in zip(clones, ("Cone five", "Cone four")):
        cli("remember", fact, cwd=clone, now="2031-04-10T11:00")
    assert all(fact in cli("brief", cwd=clones[1]).stdout for fact in ("Cone six", "Cone four"))
    assert "Cone five" in cli("brief", cwd=join(cli, clones)).stdout


def test_recall_sees_through_a_join(cli, clones):
    close_out(cli, clones[0], task="Ana's task", state="Ana's state.")
    cli("remember", "Cone six", cwd=clones[1])
    for state in ("Glaze is drying.", "Glaze is fired."):
        close_out(cli, clones[1], task="Bo's task", state=state)
        commit(cli, clones[1])
    joined = join(cli, clones, "--rebase")
    hit = cli.json("recall", "cone six", cwd=joined)["hits"][0]
    assert (hit["title"], hit["excerpt"]) == (TODAY, "- [FACT] Cone six (importance: 0.7)")
    (page,) = (hit for hit in cli.json("recall", "glaze drying", cwd=joined)["hits"] if hit["type"] == "project")
    assert "fired" in page["excerpt"] and "drying" not in page["excerpt"]
