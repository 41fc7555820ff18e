"""Recording a task."""

import datetime
import shutil

import pytest
from support import fake_token, properties, read, sections, snapshot, write_files

DAY = "memory/2031-04-09.md"
PAGE = "memory/projects/kiln.md"
OLD, NEW = "memory/decisions/Fire every week.md", "memory/decisions/Wait for a full load.md"
START = {
    "task": "Plan the firings",
    "project": "kiln",
    "decisions": [{"title": "Fire every week", "why": "Students want their pots"}],
    "open": ["Measure the gas use", "Order new shelves"],
    "state": "Firing weekly.",
}
FULL = {
    "task": "Cut the gas bill",
    "project": "kiln",
    "changed": ["The calendar now shows the load"],
    "decisions": [
        {
            "title": "Wait for a full load",
            "why": "A half load burns as much gas",
            "rejected": ["A smaller kiln: no room"],
            "supersedes": "Fire every week",
            "files": ["./app/plan.py"],
            "revisit_after": "1 October 2031",
            "keywords": ["schedule"],
            "confidence": "High",
        }
    ],
    "bugs": [{"title": "Timer stalls at dawn", "error": "KeyError: 'ramp'", "cause": "Clock change", "fix": "Use UTC"}],
    "notes": [{"type": "reference", "title": "Cone chart", "text": "Six is hot.", "source": "https://example.com/c"}],
    "facts": [{"kind": "preference", "text": "Prefer matte glazes", "importance": 0.8}],
    "open": ["Tell the students"],
    "done": ["measure gas use"],
    "state": "Firing on full loads.",
}


@pytest.fixture
def started(cli, vault):
    cli("closeout", stdin=START, now="2031-03-01T09:00")
    return vault


def decide(cli, title, code=0, task="Decide", now=None, **more):
    return cli(
        "closeout", stdin={"task": task, "project": "kiln", "decisions": [{"title": title, **more}]}, code=code, now=now
    )


def test_one_call_records_everything_and_links_it(cli, started):
    receipt = cli("closeout", stdin=FULL).stdout
    assert len(receipt.replace(str(started), "~/Memory")) <= 600
    task = sections(read(started / DAY))["Cut the gas bill"]
    for line in (
        "[[Wait for a full load]], replacing [[Fire every week]]",
        "[[Timer stalls at dawn]]",
        "[[Cone chart]]",
    ):
        assert line in task
    assert "- [PREFERENCE] Prefer matte glazes (importance: 0.8)\n" in task
    assert properties(started / NEW) == {
        "type": "decision",
        "status": "active",
        "created": datetime.date(2031, 4, 9),
        "updated": datetime.date(2031, 4, 9),
        "project": "[[kiln]]",
        "source": "[[memory/2031-04-09#Cut the gas bill]]",
        "tags": ["decision"],
        "confidence": "high",
        "revisit_after": datetime.date(2031, 10, 1),
        "files": ["app/plan.py"],
        "keywords": ["schedule"],
        "supersedes": ["[[Fire every week]]"],
    }
    old = properties(started / OLD)
    assert (old["status"], old["superseded_by"]) == ("superseded", ["[[Wait for a full load]]"])
    page = sections(read(started / PAGE))
    assert page["Now"].strip() == "Firing on full loads. · [[memory/2031-04-09#Cut the gas bill|2031-04-09]]"
    assert page["Open loops"].strip().split("\n") == [
        "- Order new shelves · [[memory/2031-03-01#Plan the firings|2031-03-01]]",
        "- Tell the students · [[memory/2031-04-09#Cut the gas bill|2031-04-09]]",
    ]
    assert "- [x] Measure the gas use\n- [ ] Order new shelves\n" in read(started / "memory/2031-03-01.md")
    index = sections(read(started / "memory/index.md"))
    assert "[[Timer stalls at dawn]]" in index["Bugs"] and "n0 -->|2031-04-09| n1" in index["Decisions"]
    for path in (DAY, PAGE, OLD, NEW, "memory/index.md"):
        assert all(body.strip() for body in sections(read(started / path)).values())


def test_the_same_task_again_changes_nothing_even_after_later_ones(cli, started):
    cli("closeout", stdin=FULL)
    cli("closeout", stdin={"task": "Later", "project": "kiln", "done": ["Order new shelves"]})
    decide(cli, "Rent the big kiln", supersedes="Wait for a full load")
    before = snapshot(started, skip=())
    assert cli("closeout", stdin=FULL, now="2031-04-09T18:00").stdout.startswith("Nothing to change")
    assert snapshot(started, skip=()) == before


@pytest.mark.parametrize("in_git", [False, True])
def test_a_late_retry_brings_back_nothing_that_another_task_changed(cli, vault, in_git):
    if in_git:
        cli.git(vault, "init")
    cli("closeout", stdin={"task": "Plan", "project": "kiln", "open": "Order clay"})
    first = {"open": "Mend the door", "done": "Order clay", "state": "Half done", "facts": "It runs at 1200 degrees"}
    cli("closeout", stdin={"task": "First", "project": "kiln", **first})
    fact = {"text": "It runs at 1300 degrees", "supersedes": "It runs at 1200 degrees"}
    second = {"done": "Mend the door", "open": "Order clay", "state": "All done", "facts": [fact]}
    cli("closeout", stdin={"task": "Second", "project": "kiln", **second})
    before = snapshot(vault)
    receipt = cli("closeout", stdin={"task": "First", "project": "kiln", **first}).stdout
    assert receipt.startswith("Nothing to change") and "recorded earlier today" in receipt
    assert snapshot(vault) == before
    cli("closeout", stdin={"task": "Third", "project": "kiln", **first})
    brief = cli("brief").stdout
    assert all(words in brief for words in ("Mend the door", "Half done", "- kiln: It runs at 1200"))
    assert "Order clay" not in brief


@pytest.mark.parametrize("more", [{}, {"changed": "One more line"}])
def test_a_retry_does_not_supersede_the_note_that_went_back_on_it(cli, started, more):
    decide(cli, "Use Redis")
    request = {"task": "Move", "project": "kiln", "decisions": [{"title": "Use Postgres", "supersedes": "Use Redis"}]}
    cli("closeout", stdin=request)
    back = {"title": "Use Redis", "supersedes": "Use Postgres"}
    cli("closeout", stdin={"task": "Go back", "project": "kiln", "decisions": [back]})
    cli("closeout", stdin={**request, **more})
    assert "Decisions\n- kiln: Use Redis\n" in cli("brief").stdout
    assert cli.json("doctor", "--rule", "broken-chain")["findings"] == []


def test_a_retry_leaves_the_other_vault_alone_and_an_undone_closeout_is_no_retry(cli, vault):
    folder = cli.repository("shop")
    cli("bootstrap", cwd=folder)
    request = {"task": "Style", "changed": "Reformatted", "facts": [{"kind": "preference", "text": "Prefer tabs"}]}
    cli("closeout", stdin=request, cwd=folder)
    cli("undo", cwd=folder)
    assert cli("closeout", stdin=request, cwd=folder).stdout.startswith("Recorded")
    cli("remember", "Prefer spaces", "--supersedes", "Prefer tabs", cwd=folder)
    cli("closeout", stdin={**request, "facts": [{"text": "Prefer tabs", "kind": "preference"}]}, cwd=folder)
    assert [hit["title"] for hit in cli.json("recall", "--type", "rule", cwd=folder)["hits"]] == ["Prefer spaces"]


def test_a_retry_writes_whatever_is_missing(cli, vault):
    folder = cli.repository("shop")
    cli("bootstrap", cwd=folder)
    facts = [{"kind": "preference", "text": "Prefer tabs"}]
    request = {"task": "Style", "decisions": [{"title": "Use a formatter", "why": "Less talk"}], "facts": facts}
    cli("closeout", stdin=request, cwd=folder)
    note = folder / "docs/vault/memory/decisions/Use a formatter.md"
    note.write_text(read(note).replace("Less talk", ""))
    cli("closeout", stdin=request, cwd=folder)
    assert "Less talk" in read(note)
    shutil.rmtree(vault)
    cli("bootstrap", "--workspace", vault)
    cli("closeout", stdin=request, cwd=folder)
    assert "Prefer tabs" in cli("brief").stdout
    cli("checkpoint", stdin={"task": "Style", "next": "Sort the imports"}, cwd=folder)
    cli("closeout", stdin=request, cwd=folder)
    assert "Sort the imports" not in cli("brief", cwd=folder).stdout


@pytest.mark.parametrize("in_git", [False, True])
def test_a_task_may_change_its_own_mind_and_back(cli, vault, in_git):
    if in_git:
        cli.git(vault, "init")
    for key, state in (("open", "Stuck"), ("done", "Moving"), ("open", "Stuck")):
        cli("closeout", stdin={"task": "Work", "project": "kiln", key: "Mend the door", "state": state})
    brief = cli("brief").stdout
    assert "Mend the door" in brief and "Stuck" in brief and "Moving" not in brief


def test_report_7_six_tasks_make_six_sections_and_a_repeat_adds_to_its_own(cli, vault):
    write_files(vault, {DAY: "A morning entry"})
    for number in range(6):
        cli("closeout", stdin={"task": f"Task {number}", "changed": ["First"]})
    cli("closeout", stdin={"task": "task 2!", "changed": ["Second"]})
    day = sections(read(vault / DAY))
    assert list(day) == [f"Task {number}" for number in range(6)]
    assert [title for title, body in day.items() if "- First\n" in body and "- Second\n" in body] == ["Task 2"]
    assert read(vault / DAY).startswith("A morning entry\n")


def test_one_title_in_two_projects_is_two_tasks_and_two_notes(cli, vault):
    for project in ("kiln", "shop", "shop"):
        cli("closeout", stdin={"task": "Set up", "project": project, "decisions": [{"title": "Use SQLite"}]})
    assert list(sections(read(vault / DAY))) == ["Set up", "Set up (shop)"]
    assert properties(vault / "memory/decisions/Use SQLite (shop).md")["source"].endswith("#Set up (shop)]]")


@pytest.mark.parametrize("title", ["Fire every week", "fire-every-week"], ids=["report-5", "report-6"])
def test_an_existing_title_adds_to_its_note(cli, started, title):
    decide(cli, title, why="It keeps the bricks dry")
    assert (
        sections(read(started / OLD))["Why"]
        == "\nStudents want their pots\n\n**2031-04-09:** It keeps the bricks dry\n"
    )
    assert len(list((started / "memory/decisions").iterdir())) == 1


def test_new_text_for_a_reference_is_appended(cli, vault):
    for text in ("First words.", "Second words.", "First words."):
        cli("closeout", stdin={"notes": [{"title": "Deploy notes", "text": text}]})
    assert read(vault / "memory/notes/Deploy notes.md").endswith(
        "First words.\n\n## Update 2031-04-09\n\nSecond words.\n"
    )


def test_report_6_a_note_of_the_users_own_is_named(cli, vault):
    write_files(vault, {"Plans/cache-plan.md": "Mine\n"})
    assert "Plans/cache-plan.md" in cli("closeout", stdin={"notes": [{"title": "Cache Plan"}]}).stdout
    assert read(vault / "Plans/cache-plan.md") == "Mine\n"


@pytest.mark.parametrize("title", ["Firing every week", "Every week, fire", "Fire every weeks"])
def test_a_near_title_is_refused_until_it_is_called_distinct(cli, started, title):
    before = snapshot(started)
    assert OLD in decide(cli, title, code=1).stderr
    assert snapshot(started) == before
    decide(cli, title, distinct=True)
    assert properties(started / f"memory/decisions/{title}.md")["related"] == ["[[Fire every week]]"]


@pytest.mark.parametrize("title", ["Fire every 2 weeks", "Never fire every week", "Glaze every week"])
def test_a_different_title_is_a_different_note(cli, started, title):
    decide(cli, title)
    assert (started / f"memory/decisions/{title}.md").exists()


@pytest.mark.parametrize("name", [OLD, "decisions/Fire every week", "[[Fire every week]]", "fire every week"])
def test_supersedes_takes_a_title_or_a_path(cli, started, name):
    decide(cli, "Wait for a full load", supersedes=name)
    assert properties(started / OLD)["status"] == "superseded"


def test_a_wrong_supersedes_names_the_closest(cli, started):
    assert f"closest: {OLD}" in decide(cli, "Wait", code=1, supersedes="Fire evry wek").stderr


def test_a_decision_can_be_reversed_back_but_not_forked(cli, started):
    decide(cli, "Wait for a full load", supersedes="Fire every week")
    assert "already superseded" in decide(cli, "Sell the kiln", code=1, supersedes="Fire every week").stderr
    assert "was superseded" in decide(cli, "Fire every week", code=1, task="Again").stderr
    for _ in range(2):
        decide(cli, "Fire every week", task="Again", supersedes="Wait for a full load")
    assert properties(started / NEW)["superseded_by"] == ["[[Fire every week (2031-04-09)]]"]
    assert len(list((started / "memory/decisions").iterdir())) == 3


def test_a_decision_can_replace_one_of_its_own_title(cli, started):
    for _ in range(2):
        decide(cli, "Fire every week", why="On Fridays now", supersedes="Fire every week")
    assert properties(started / OLD)["superseded_by"] == ["[[Fire every week (2031-04-09)]]"]


def test_a_new_note_never_captures_links_to_another(cli, vault):
    write_files(vault, {"Studio/Cones.md": "Mine\n"})
    cli("closeout", stdin={"bugs": [{"title": "Cones"}, {"title": "Index"}, {"title": "2031-04-09"}]})
    assert {path.stem for path in (vault / "memory/bugs").iterdir()} == {
        "Cones (bug)",
        "Index (bug)",
        "Note 2031-04-09",
    }


def test_done_ticks_only_a_loop_that_it_plainly_names(cli, vault):
    cli("closeout", stdin={"project": "kiln", "open": ["Order new shelves", "Order new cones", "Fix door 1"]})
    receipt = cli(
        "closeout", stdin={"task": "B", "project": "kiln", "done": ["Order new", "Fix door 2", "shelves"]}
    ).stdout
    assert '"Order new cones"' in receipt and '"Fix door 1"' in receipt
    assert read(vault / DAY).count("[x]") == 1 and "- [x] Order new shelves" in read(vault / DAY)
    cli("closeout", stdin={"task": "C", "project": "kiln", "open": ["Order new shelves", "order new cones"]})
    assert read(vault / DAY).count("- [ ] ") == 3 and "Order new shelves" in cli("brief").stdout


def test_loops_without_a_project_still_reach_the_brief(cli, vault):
    cli("closeout", stdin={"task": "Tidy", "open": ["Sweep the floor"]})
    assert "Sweep the floor" in cli("brief").stdout


@pytest.mark.parametrize(
    ("stdin", "code", "cause"),
    [
        ('{"task": ', 2, "not valid JSON"),
        ("", 2, "is empty"),
        ("[" * 100_000, 2, "not valid JSON"),
        ('{"task": "a", "task": "b"}', 2, '"task" is given twice'),
        (b'{"task": "caf\xe9"}', 2, "not UTF-8"),
        ("[]", 1, "one JSON object"),
        ({}, 1, "nothing to record"),
        ({"task": " ", "changed": []}, 1, "nothing to record"),
        ({"tusk": "a"}, 1, 'unknown key "tusk"'),
        ({"changed": {"a": 1}}, 1, '"changed[0]" must be a string'),
        ({"bugs": [{"title": "a", "fixx": "b"}]}, 1, '"bugs[0].fixx"'),
        ({"decisions": [{"why": "a"}]}, 1, '"decisions[0].title" is missing'),
        ({"decisions": [{"title": "a", "revisit_after": "04/05/2031"}]}, 1, "must be a date"),
        ({"notes": [{"title": "a", "type": "poem"}]}, 1, "one of reference"),
        ({"facts": [{"text": "a", "importance": 7}]}, 1, "from 0 to 1"),
        ({"notes": [{"title": "a", "text": "x" * 20_001}]}, 1, "the limit is 20,000"),
        ({"notes": [{"title": "a", "text": "User: hi\nAssistant: hello\n" * 3}]}, 1, "pasted transcript"),
        ({"changed": [f"12:00:{second:02} INFO ready" for second in range(20)]}, 1, "transcript or log"),
        ({"task": "x" * 1_000_001}, 1, "over 1,000,000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_bad_input_is_one_clear_error_and_leaves_no_trace(cli, stdin, code, cause):
    folder = write_files(cli.base / "empty", {})
    done = cli("closeout", "--workspace", folder, stdin=stdin, code=code)
    assert cause in done.stderr and done.stderr.count("\n") == 1
    assert not list(folder.iterdir())


def test_json_as_people_save_it(cli, vault):
    cli(
        "closeout",
        stdin=b'\xef\xbb\xbf\r\n{\r\n "task": "Half \\ud83d",\r\n "bugs": [{"title": "B", "error": "a\r\nb"}]}\r\n',
    )
    assert "## Half\n" in read(vault / DAY) and "```text\na\nb\n```" in read(vault / "memory/bugs/B.md")


def test_dry_run_shows_the_diff_and_writes_nothing(cli, started):
    before = snapshot(started, skip=())
    assert "+status: superseded" in cli("closeout", "--dry-run", stdin=FULL).stdout
    assert snapshot(started, skip=()) == before


def test_report_32_secrets_are_masked_everywhere_and_the_rest_is_kept(cli, vault):
    token, own, commit = fake_token(), "Zq" + "7vK2mXw9pLr4", "3fa9c1d2e4b5a6978812fedcba0123456789abcd"
    repository = write_files(cli.repository("kiln"), {".env": f"DB_PASSWORD={own}\nDB_USER=postgres\n"})
    line = f"task-based {commit} postgres {token} {own}"
    item = {"title": f"Saw {token}", "why": line, "keywords": [token], "files": [token]}
    request = {"task": line, "changed": [line], "decisions": [item], "facts": [{"text": line}], "open": [line]}
    outputs = [
        cli("closeout", "--dry-run", stdin=request, cwd=repository),
        cli("closeout", stdin=request, cwd=repository),
        cli("checkpoint", stdin={"task": line, "buffer": line, "candidates": line}, cwd=repository),
        cli("remember", f"Again {line}", cwd=repository),
    ]
    assert all("masked" in done.stdout for done in outputs)
    outputs.append(cli("closeout", stdin={"facts": [{"text": "a", "importance": token}]}, code=1))
    stored = {**snapshot(vault, skip=()), **snapshot(cli.home, skip=())}
    everything = repr([stored, [(done.stdout, done.stderr) for done in outputs]]).lower()
    assert token[4:20].lower() not in everything and own.lower() not in everything
    assert f"task-based {commit} postgres" in read(vault / DAY)


def test_a_long_error_is_cut_to_its_ends(cli, vault):
    error = "\n".join(f"frame {number}" for number in range(500))
    cli("closeout", stdin={"bugs": [{"title": "Crash", "error": error}]})
    text = read(vault / "memory/bugs/Crash.md")
    assert "frame 0\n" in text and "frame 499\n" in text and text.count("frame") == 18
    assert "[… 482 lines left out …]" in text


def test_a_long_line_of_an_error_keeps_its_root_cause_and_says_what_went(cli, vault):
    error = "StartupError: " + "could not make the oven; caused by " * 60 + "FuseBlown: slot nine"
    assert "was cut" in cli("closeout", stdin={"bugs": [{"title": "Crash", "error": error}]}).stdout
    text = read(vault / "memory/bugs/Crash.md")
    assert "StartupError: " in text and "characters left out …]" in text and "FuseBlown: slot nine\n" in text


def test_links_in_text_stay_links_only_if_they_lead_somewhere(cli, started):
    cli("closeout", stdin={"task": "T", "changed": ["See [[Fire every week]], [[Nowhere]] and `[[ -d x ]]`"]})
    assert "- See [[Fire every week]], \\[\\[Nowhere]] and `[[ -d x ]]`\n" in read(started / DAY)


def test_without_a_writable_home_it_still_lands(cli, vault):
    (cli.base / "file").write_text("")
    blocked = {name: str(cli.base / "file") for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME")}
    cli("closeout", stdin=START, env=blocked, cwd=cli.repository("kiln"))
    assert "Firing weekly." in cli("brief", env=blocked).stdout


def test_a_merged_projects_old_name_leads_to_the_page_that_was_kept(cli, vault):
    for task, project in enumerate(("oven", "oven", "kiln")):
        cli("closeout", stdin={"task": f"Task {task}", "project": project})
    cli("merge", "oven", "kiln")
    cli("closeout", stdin={"task": "Later", "project": "kiln", "open": ["Buy cones"]})
    assert "Buy cones" in read(vault / "memory/projects/oven.md")


def test_the_receipt_tells_only_of_the_files_written(cli, vault):
    write_files(vault, {"Mine.md": "[[Gone]] [[Lost]]\n"})
    assert cli("closeout", stdin={"task": "A"}).stdout.endswith("doctor: these files are coherent\n")
    write_files(vault, {DAY: read(vault / DAY) + "\n[[Missing]]\n"})
    assert cli("closeout", stdin={"task": "B"}).stdout.endswith("doctor: 1 broken-link in these files\n")


@pytest.mark.parametrize("loops", [0, 40])
def test_the_receipt_keeps_its_budget_and_its_remarks(cli, vault, loops):
    cli("closeout", stdin={"open": [f"Glaze pot {number} {side}" for number in range(loops) for side in "xy"] + ["A"]})
    decisions = [{"title": f"A decision number {number} with a title that goes on and on"} for number in range(15)]
    done = [f"Glaze pot {number}" for number in range(loops)]
    receipt = cli("closeout", stdin={"task": f"Use {fake_token()}", "decisions": decisions, "done": done}).stdout
    assert len(receipt) <= 600 and "masked" in receipt and receipt.endswith("are coherent\n")
    assert ("more remarks" if loops else "memory/decisions/A decision number 0") in receipt


def test_a_secret_in_a_cut_title_or_a_files_name_is_never_printed(cli, vault):
    token = fake_token()
    write_files(vault, {f"memory/notes/{token}.md": "# Keys\n"})
    request = {"changed": ["x " * 30 + token]}
    added = {"notes": [{"title": "Keys", "text": "More"}]}
    outputs = [cli("closeout", stdin=request), cli("undo")]
    outputs += [cli("closeout", *flags, stdin=added) for flags in (["--dry-run"], ["--json"])]
    assert all(token[4:14] not in done.stdout for done in outputs)


def test_a_word_cut_short_makes_a_near_title(cli, vault):
    decide(cli, "Keep jobs in Postgres")
    assert "nearly matches" in decide(cli, "Keep jobs in PostgreSQL", code=1).stderr


@pytest.mark.parametrize(
    ("title", "named"),
    [("Keep all jobs in Postgres", True), ("Store jobs in Postgres", True), ("Keep logs in files", False)],
)
def test_a_title_one_word_apart_is_written_and_the_other_is_named(cli, vault, title, named):
    decide(cli, "Keep jobs in Postgres")
    assert ("similar note exists: memory/decisions/Keep jobs in Postgres.md" in decide(cli, title).stdout) == named


def test_two_decisions_of_one_closeout_cannot_fork_a_chain(cli, started):
    decisions = [{"title": title, "supersedes": "Fire every week"} for title in ("Sell the kiln", "Rent a bigger one")]
    assert "two items supersede" in cli("closeout", stdin={"project": "kiln", "decisions": decisions}, code=1).stderr


@pytest.mark.parametrize("key", ["keywords", "files"])
def test_words_on_a_field_line_do_not_pass_for_a_fact(cli, vault, key):
    write_files(vault, {"memory/VAULT.md": "---\nformat: 1\nfrontmatter: false\n---\n"})
    words = "(importance: 0.5)"
    cli("closeout", stdin={"project": words, "decisions": [{"title": "Fire weekly", key: [words]}]})
    assert f"{key.title()}: {words}\n" in read(vault / "memory/decisions/Fire weekly.md")
    assert cli.json("doctor")["findings"] == []
