"""Records stay true: they can be corrected and withdrawn, and every reader agrees on what holds."""

import random
import shlex
from contextlib import suppress
from functools import partial

import pytest
from support import read, snapshot, write_files

from obsidian_memory.api import Memory
from obsidian_memory.errors import Failure

OLD, NEW = "The staging database listens on port 5433", "The staging database listens on port 6544"
QUESTION = "Which port does the staging database listen on?"


@pytest.fixture(params=["global", "project"])
def run(request, cli, vault):
    """Runs commands in a repository, whose records go to the user's vault or to its own."""
    shop = cli.repository("shop")
    if request.param == "project":
        cli("bootstrap", cwd=shop)

    def run(*arguments, **options):
        return cli(*arguments, cwd=shop, **options)

    run.hits = lambda *arguments: cli.json("recall", *arguments, cwd=shop)["hits"]
    run.standing = lambda *arguments: [(hit["title"], hit["status"]) for hit in run.hits(*arguments)]
    run.close = lambda now=None, **request: run("closeout", stdin=request, now=now).stdout
    run.vault = shop / "docs/vault" if request.param == "project" else vault
    run.folder = shop
    return run


def test_a_superseded_facts_words_find_the_new_one(run):
    run("remember", "Invoices are printed on the Okidata", now="2031-04-01T09:00")
    for _ in range(2):
        run("remember", "Bills go out by email", "--supersedes", "printed on the Okidata")
    expected = [("Bills go out by email", "active"), ("Invoices are printed on the Okidata", "superseded")]
    assert run.standing("Okidata") == expected
    assert "Okidata" not in run("brief").stdout
    assert run.standing("Okidata", "--as-of", "2031-04-02") == [("Invoices are printed on the Okidata", "active")]


def test_an_unflagged_update_leads_and_the_receipt_gives_the_call(run):
    run.close(task="Set up", facts=[OLD])
    receipt = run("remember", NEW).stdout
    assert run.standing(QUESTION) == [(NEW, "active"), (OLD, "disputed")]
    assert run.standing("port 5433", "--limit", 1) == [(NEW, "active")]
    line = next(line for line in run("brief").stdout.split("\n") if "5433" in line)
    assert line.index("6544") < line.index("5433")
    run(*shlex.split(receipt.partition("holds: ")[2].partition("\n")[0]))
    assert run.standing(QUESTION) == [(NEW, "active"), (OLD, "withdrawn")]


@pytest.mark.parametrize("flagged", [False, True])
def test_saying_a_thing_again_is_news_once_it_was_replaced(run, flagged):
    said = ["Indent the code with tabs", "Indent the code with spaces", "Indent the code with tabs"]
    for before, text in zip([None, *said], said):
        run.close(task="Style", facts=[{"text": text, "supersedes": before if flagged else None}])
    assert run.standing("indent the code") == [(said[0], "active"), (said[1], "superseded" if flagged else "disputed")]
    assert "already known" in run("remember", said[0]).stdout


def test_green_red_green_and_a_loop_reopened(run):
    for state, key in (("green", "open"), ("red", "done"), ("green", "open")):
        run.close(task="Fix CI", state=f"CI is {state}", **{key: ["Stabilise checkout"]})
    brief = run("brief").stdout
    assert "CI is green" in brief and "CI is red" not in brief and brief.count("Stabilise checkout") == 1
    assert run.standing("CI is red", "--type", "state") == [("CI is green", "active"), ("CI is red", "superseded")]


def test_a_day_gives_several_hits_and_copies_fold_into_one(run):
    run.close(task="Birds", facts=["Herons nest by the weir", "Herons eat the koi at dawn"])
    write_files(run.vault, {"memory/2031-01-01.md": "* [fact] herons nest by the weir. (importance: 0.7) [[shop]]\n"})
    assert sorted(hit["title"] for hit in run.hits("herons")) == [
        "Herons eat the koi at dawn",
        "Herons nest by the weir",
    ]


def test_forget_withdraws_by_any_handle_and_undo_brings_it_back(run):
    run.close(
        task="Tools", decisions=[{"title": "Bundle with Grunt", "why": "It is there"}], facts=["Lint runs at noon"]
    )
    fact = run.hits("lint noon")[0]
    for handle in ("Bundle with Grunt", "lint at noon", f"{fact['path']}:{fact['line']}"):
        word = "Grunt" if "Grunt" in handle else "noon"
        run("forget", handle)
        assert word not in run("brief").stdout
        assert [hit["status"] for hit in run.hits(word) if word in hit["excerpt"] + hit["title"]] == ["withdrawn"]
        assert run("forget", handle if "/" not in handle else "lint at noon").stdout.startswith("Nothing to change")
        run("undo")
        assert word in run("brief").stdout


def test_a_handle_that_fits_none_or_several_writes_nothing(run):
    run.close(task="Ports", facts=["The cache listens on port 11", "Mail goes out through port 25"])
    before = snapshot(run.vault)
    several = run("forget", "port", code=1).stderr
    assert "several records" in several and "port 11" in several and "port 25" in several
    assert "port 11" in run("closeout", stdin={"task": "T", "forget": "cache listens on port 12"}, code=1).stderr
    assert snapshot(run.vault) == before


def test_a_fact_and_a_decision_can_replace_each_other(run):
    run.close(task="One", decisions=[{"title": "Ship by barge", "why": "Cheap"}], facts=["Crates are made of pine"])
    run.close(
        task="Two", decisions=[{"title": "Use steel boxes", "why": "Damp", "supersedes": "Crates are made of pine"}]
    )
    run("remember", "Freight goes by rail", "--supersedes", "Ship by barge")
    assert run.standing("pine")[:2] == [("Use steel boxes", "active"), ("Crates are made of pine", "superseded")]
    assert run.standing("barge")[:2] == [("Freight goes by rail", "active"), ("Ship by barge", "superseded")]


def test_rules_in_force_and_open_loops_are_listed(run):
    rules = [{"kind": "rule", "text": "Never deploy on Friday"}, {"kind": "convention", "text": "Name tests plainly"}]
    run.close(task="One", facts=[*rules, "The sky is wide"], open=["Buy ink", "Sell the press"])
    run.close(task="Two", done=["Buy ink"], facts=[{"text": "Deploy on any weekday", "supersedes": "deploy on Friday"}])
    assert {hit["title"] for hit in run.hits("--type", "rule")} == {"Name tests plainly", "Deploy on any weekday"}
    assert run.standing("--type", "loop") == [("Sell the press", "active")]


def test_a_correction_stays_in_the_old_facts_project(cli, vault):
    shop, kiln = cli.repository("shop"), cli.repository("kiln")
    cli("remember", "Parcels leave on Mondays", "--kind", "rule", cwd=shop, now="2031-04-01T09:00")
    for folder, old, new in ((cli.home, "Mondays", "Tuesdays"), (kiln, "Tuesdays", "Fridays")):
        cli("remember", f"Parcels leave on {new}", "--supersedes", f"Parcels leave on {old}", cwd=folder)
        assert f"Parcels leave on {new}" in cli("brief", cwd=shop).stdout
        assert [hit["project"] for hit in cli.json("recall", "--type", "rule")["hits"]] == ["shop"]


def test_a_preference_is_corrected_in_the_users_own_vault(run, vault):
    run("remember", "Prefers long answers", "--kind", "preference")
    run.close(task="Chat", facts=[{"text": "Wants it brief", "supersedes": "Prefers long answers"}])
    assert [(hit["title"], hit["vault"]) for hit in run.hits("--type", "rule")] == [("Wants it brief", str(vault))]


def test_a_line_of_memory_md_can_be_withdrawn(run):
    write_files(run.vault, {"MEMORY.md": "# Memory\n\n## Rules\n\n- Water at noon\n- Shut the gate\n"})
    assert "MEMORY.md:5 still says it" in run("forget", "Water at noon").stdout
    assert run.standing("--type", "rule") == [("Shut the gate", "active")]


def test_words_do_not_pass_for_our_own_lines(run):
    run.close(task="One", facts=["Keep me"], open=["Meet at · 14:30"], state="True state.")
    changed = ["**Now:** False state", "**Withdrawn:** Keep me", "[ ] No loop", "*Recorded at 10:00 for [[shop]]*"]
    run.close(task="Two", changed=changed, done=["Meet at · 14:30"])
    brief = run("brief").stdout
    assert "True state" in brief and "Keep me" in brief and "False" not in brief and "Open loops" not in brief


def test_another_branchs_work_says_so_and_retires_nothing(cli, vault):
    shop = cli.repository("shop")
    cli("closeout", stdin={"task": "Base", "state": "Checkout is a form."}, cwd=shop)
    cli.git(shop, "switch", "-qc", "spike")
    cli("closeout", stdin={"state": "Checkout is a chat.", "decisions": [{"title": "Sell through chat"}]}, cwd=shop)
    assert "spike" not in cli("brief", cwd=shop).stdout
    cli.git(shop, "switch", "-q", "main")
    brief = cli("brief", cwd=shop).stdout
    assert "Checkout is a form." in brief and "chat. (2031-04-09, spike)" in brief and "chat (on spike)" in brief
    hit = cli.json("recall", "sell through chat", cwd=shop)["hits"][0]
    assert (hit["branch"], hit["commit"], hit["current"]) == ("spike", cli.git(shop, "rev-parse", "HEAD")[:7], True)
    assert "on branch spike" in cli("recall", "sell through chat", cwd=shop).stdout


def test_the_brief_names_what_another_branch_has_retired(cli, vault):
    shop = cli.repository("shop")
    rule = {"kind": "rule", "text": "Never deploy on Fridays"}
    base = {"decisions": [{"title": "Use Redis"}], "facts": [rule, "The port is 5433"], "open": ["Add retries"]}
    cli("closeout", stdin={"task": "Fix issue 1", **base}, cwd=shop)
    cli.git(shop, "switch", "-qc", "spike")
    trial = {
        "decisions": [{"title": "Keep jobs in Postgres", "supersedes": "Use Redis"}],
        "facts": [{"text": "The port is 6544", "supersedes": "The port is 5433"}],
        "done": ["Add retries"],
        "forget": [rule["text"]],
    }
    cli("closeout", stdin={"task": "Try it", **trial}, cwd=shop)
    for number in (2, 3):
        cli("closeout", stdin={"task": f"Fix issue {number}"}, cwd=shop)
    assert "Redis" not in cli("brief", cwd=shop).stdout
    cli.git(shop, "switch", "-q", "main")
    assert cli("brief", cwd=shop).stdout.split("Recent tasks\n")[1].splitlines()[:3] == [
        "- 2031-04-09 Fix issue 3 (on spike)",
        "- 2031-04-09 Fix issue 2 (on spike)",
        "- 2031-04-09 Try it (on spike) (if that is not merged, these still stand here: "
        "Use Redis; The port is 5433; Never deploy on Fridays; Add retries)",
    ]


def test_a_fact_of_one_project_is_news_in_another(cli, vault):
    for name in ("shop", "blog"):
        folder = cli.repository(name)
        cli("remember", "Never migrate on Friday", cwd=folder)
    cli("forget", "Never migrate on Friday", cwd=folder)
    assert "Friday" in cli("brief", "--project", "shop").stdout and "Friday" not in cli("brief", cwd=folder).stdout


PIECES = [
    *("# Log", "# Log", "## Why", "## Why", "## Option stone", "## Now", "## Open loops", "## Recent work", "", "", ""),
    *(
        "- [ ] Feed the goats",
        "- [x] Feed the goats",
        "* a line  ",
        "Some words.",
        "> None yet.",
        "---",
        "```",
        "\tcode",
    ),
    *("- [FACT] Hay is dry (importance: 0.5)", "- **Now:** typed", "Status: active", "[[Nowhere]]", "- 茶 ^abc123"),
]
HEADS = ["", "---\ntags: [a]\ntags: [b]\n---\n", "---\nstatus: active\nstatus: draft\n---\n", "\ufeff"]


@pytest.mark.parametrize("seed", range(4))
def test_no_command_changes_a_note_that_it_was_not_asked_to(cli, seed):
    chance, vault = random.Random(seed), cli.base / "vault"
    names = ["MEMORY.md", "Mine.md", "Daily/2031-03-04.md", "memory/2031-03-04.md", "memory/2031-03-05-barn.md"]
    names += [f"memory/{folder}/{name}.md" for folder in ("decisions", "bugs", "notes", "projects") for name in "AB"]
    texts = {
        name: chance.choice(HEADS) + chance.choice(["\n", "\r\n"]).join(chance.choices(PIECES, k=25)) for name in names
    }
    write_files(vault, texts)
    if seed % 2:
        cli.git(vault, "init", "-q")
    request = {"task": "T", "project": "kiln", "decisions": [{"title": "Fire weekly"}], "open": "Rake", "state": "Busy"}
    for command, stdin in [
        (["bootstrap", "--workspace", vault, "--default"], ""),
        (["remember", "The sink drips"], ""),
        (["closeout"], request),
        (["checkpoint"], {"task": "U", "candidates": "Likes tea"}),
        (["forget", "Hay is dry"], ""),
        *(([name], "") for name in ("distill", "refresh", "doctor", "brief", "report", "undo")),
    ]:
        cli(*command, stdin=stdin, code=None if command[0] in ("doctor", "forget") else 0)
        assert {name: read(vault / name) for name in names} == texts, command


def test_what_a_private_day_retired_stays_retired(cli, vault):
    for text in (OLD, "Ode is the admin"):
        cli("remember", text, now="2031-04-01T09:00")
    cli("remember", NEW, "--supersedes", "5433")
    cli("forget", "Ode is the admin")
    day = "memory/2031-04-09.md"
    write_files(vault, {day: read(vault / day).replace("type: day", "type: day\nprivate: true")})
    assert "Facts" not in cli("brief").stdout
    assert [(hit["title"], hit["current"]) for hit in cli.json("recall", QUESTION)["hits"]] == [(OLD, False)]
    assert b"6544" not in b"".join(snapshot(cli.home / ".cache").values())


def test_a_fact_in_the_repositorys_vault_disputes_one_in_the_users(cli, vault):
    shop = cli.repository("shop")
    cli("remember", OLD, cwd=shop, now="2031-04-01T09:00")
    cli("bootstrap", cwd=shop)
    assert f"in your own vault; if that no longer holds: forget '{OLD}'" in cli("remember", NEW, cwd=shop).stdout
    hits = cli.json("recall", QUESTION, cwd=shop)["hits"]
    assert [(hit["title"], hit["status"]) for hit in hits] == [(NEW, "active"), (OLD, "disputed")]
    assert f"- {NEW} (earlier, and perhaps outdated: {OLD})" in cli("brief", cwd=shop).stdout
    said = cli("hook", "UserPromptSubmit", stdin={"cwd": str(shop), "prompt": QUESTION}).stdout
    assert "6544" in said and "5433" not in said


def test_a_tag_does_not_revive_a_withdrawn_line_and_doctor_tells_of_other_words(cli, vault):
    cli("remember", "Ode is the admin", now="2031-04-01T09:00")
    cli("forget", "Ode is the admin")
    day = "memory/2031-04-01.md"
    write_files(vault, {day: read(vault / day).replace("admin", "admin #people")})
    assert "Ode" not in cli("brief").stdout
    write_files(vault, {day: read(vault / day).replace("admin", "caretaker")})
    assert [finding["rule"] for finding in cli.json("doctor")["findings"]] == ["retires-nothing"]


def test_what_is_nested_under_a_rule_belongs_to_it(cli, vault):
    rules = "- Run the linter\n  - except on generated code\n- Never touch:\n\t- billing\n\t- payroll\n"
    write_files(vault, {"MEMORY.md": f"## Rules\n\n{rules}"})
    expected = {"Run the linter; except on generated code", "Never touch: billing", "Never touch: payroll"}
    assert {hit["title"] for hit in cli.json("recall", "--type", "rule")["hits"]} == expected


def test_forgetting_a_decision_leaves_its_tasks_other_work_current(run):
    for task, line, title in (
        ("Queue", "Added backoff", "Use Redis"),
        ("Photos", "Thumbnails are local", "Local thumbnails"),
    ):
        run.close(task=task, changed=[line], decisions=[{"title": title}])
        run("forget", title)
    assert run.standing("backoff") == [("Queue", "active")]
    assert not any(hit["current"] for hit in run.hits("thumbnails"))


def test_copies_of_a_fact_are_not_counted_as_left_out(run):
    for command in ("remember", "forget", "remember"):
        run(command, "CI runs on Jenkins")
    assert "left out" not in run("recall", "Jenkins").stdout


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (
            "## Rules\n\nNever do these:\n\n- Push to main\n\nAsk first.\n",
            ["Never do these: Push to main", "Ask first."],
        ),
        ("**Never**\n* Push to main\n\n## Me\n\n- Lives in Oslo\n", ["Never: Push to main"]),
        ("## Do not\n\n### Git\n\n- Push to main\n- Never rebase\n", ["Do not: Push to main", "Never rebase"]),
        ("## 禁止\n\n- 周五发布\n", ["禁止: 周五发布"]),
        ("## Hard rules\n\n### Git\n\n- Sign commits\n\n## Old rules\n\n- Use Python 2\n", ["Sign commits"]),
    ],
)
def test_a_rule_in_the_profile_keeps_what_stands_above_it(cli, vault, text, rules):
    write_files(vault, {"MEMORY.md": f"# Memory\n\n{text}"})
    assert {hit["title"] for hit in cli.json("recall", "--type", "rule")["hits"]} == set(rules)
    assert "- Use Python 2" not in cli("brief").stdout


def test_words_in_another_order_withdraw_nothing(cli, vault):
    cli("remember", "Prefer tabs over spaces")
    assert "Prefer tabs over spaces" in cli("forget", "prefer spaces over tabs", code=1).stderr
    assert "withdrawn" in cli("forget", "tabs over spaces").stdout


def test_another_spelling_of_a_literal_is_another_fact(cli, vault):
    literals = [
        "/data",
        "./data",
        "my-data",
        "my_data",
        "MY_DATA",
        "-d",
        "-D",
        "5 Mb",
        "5 MB",
        "`,`",
        "`;`",
        "x²",
        "x2",
    ]
    cli("closeout", stdin={"task": "Set up", "facts": [f"The setting is {literal}" for literal in literals]})
    assert len(cli.json("recall", "--type", "fact", "--limit", 20)["hits"]) == len(literals)
    assert "already known" in cli("closeout", stdin={"task": "Again", "facts": "the Setting is `/data`."}).stdout
    assert "MY_DATA" in cli("forget", "The setting is MY_DATA").stdout


def test_a_newer_fact_in_the_other_vault_leads_though_the_question_misses_it(cli, vault):
    shop = cli.repository("shop")
    cli("remember", OLD, cwd=shop, now="2031-04-01T09:00")
    cli("bootstrap", cwd=shop)
    cli("remember", NEW, cwd=shop)
    hits = cli.json("recall", "5433", cwd=shop)["hits"]
    assert [(hit["title"], hit["status"]) for hit in hits] == [(NEW, "active"), (OLD, "disputed")]


def test_a_typed_supersedes_may_give_the_old_notes_title(cli, vault):
    notes = {
        "3-a.md": "# Cache: use Redis\n\nQuick.",
        "4-b.md": '---\nsupersedes: "cache: use redis"\n---\n# Drop it\n',
    }
    write_files(vault / "memory/decisions", notes)
    hits = cli.json("recall", "quick")["hits"]
    assert [(hit["title"], hit["current"]) for hit in hits] == [("Drop it", True), ("Cache: use Redis", False)]


@pytest.mark.parametrize("kind", ["Preferences", "偏好"])
def test_a_preference_by_another_name_stays_out_of_the_repository(cli, vault, kind):
    shop = cli.repository("shop")
    cli("bootstrap", cwd=shop)
    cli("closeout", stdin={"task": "Tidy", "facts": [{"kind": kind, "text": "Answer briefly"}]}, cwd=shop)
    assert b"briefly" not in b"".join(snapshot(shop / "docs").values())
    assert "Answer briefly" in cli("brief").stdout


def test_a_list_sent_as_a_string_of_json_is_a_list(cli, vault):
    cli("closeout", stdin={"task": "Pick", "decisions": '[{"title": "Use Vite", "why": "Fast"}]', "open": '["A", "B"]'})
    assert "Fast" in read(vault / "memory/decisions/Use Vite.md")
    assert len(cli.json("recall", "--type", "loop")["hits"]) == 2


def test_a_task_that_repeats_a_private_days_line_stays_hidden(cli, vault):
    shop = cli.repository("shop")
    cli("bootstrap", cwd=shop)
    cli("closeout", stdin={"task": "Deal", "facts": "Pangolin pays five", "open": "Call Pangolin"}, cwd=shop)
    cli("closeout", stdin={"task": "Phone", "done": "Call Pangolin"}, cwd=shop)
    cli("remember", "The buyer pays six", "--supersedes", "pays five", cwd=shop)
    (deal,) = (shop / "docs/vault/memory").glob("*-deal-*.md")
    deal.write_bytes(deal.read_bytes().replace(b"---\n", b"---\nprivate: true\n", 1))
    cli("commit", cwd=shop)
    assert "Pangolin" not in cli("recall", "pangolin phone", cwd=shop).stdout + cli.git(shop, "log", "-p")


def test_the_brief_and_a_prompt_give_the_newer_fact_of_two_vaults(cli, vault):
    shop = cli.repository("shop")
    cli("remember", OLD, cwd=shop, now="2031-04-01T09:00")
    cli("bootstrap", cwd=shop)
    cli("remember", NEW, cwd=shop)
    lines = [line for line in cli("brief", cwd=shop).stdout.split("\n") if "staging" in line]
    assert lines == [f"- {NEW} (earlier, and perhaps outdated: {OLD})"]
    prompt = {"session_id": "one", "cwd": str(shop), "prompt": "Connect to the staging database on port 5433"}
    said = cli("hook", "UserPromptSubmit", stdin=prompt, cwd=shop).stdout
    assert "6544" in said
    assert "5433" not in said


def test_new_words_do_not_go_into_a_reversed_decision_of_the_same_task(run):
    first = {"title": "Use Redis", "why": "It is quick"}
    run.close(task="Cache", decisions=[first])
    run.close(task="Cache", decisions=[{"title": "Keep it in SQLite", "why": "Small", "supersedes": "Use Redis"}])
    assert "Nothing to change" in run.close(task="Cache", decisions=[first])
    back = {"title": "Use Redis", "why": "SQLite locked up"}
    assert "was superseded" in run("closeout", stdin={"task": "Cache", "decisions": [back]}, code=1).stderr
    for _ in range(2):
        run.close(task="Cache", decisions=[{**back, "supersedes": "Keep it in SQLite"}])
    holding = [hit for hit in run.hits("--type", "decision") if hit["current"]]
    assert [(hit["title"], "locked up" in hit["excerpt"]) for hit in holding] == [("Use Redis", True)]


@pytest.mark.parametrize("handle", ["Ship by barge", "ADR-1", "adr/0001-barge.md:1"])
def test_a_handle_that_names_the_repositorys_decision_retires_nothing_else(cli, run, handle):
    write_files(
        run.folder, {"adr/0001-barge.md": "# 1. Ship by barge\n\n## Status\n\nAccepted\n\n## Decision\n\nYes.\n"}
    )
    cli.git(run.folder, "add", "adr")
    run("remember", "Never ship by barge in winter")
    before = snapshot(run.vault)
    for command in (["forget", handle], ["remember", "Ship by rail", "--supersedes", handle]):
        assert '"supersedes": "adr/0001-barge.md"' in run(*command, code=1).stderr
    assert snapshot(run.vault) == before


@pytest.mark.parametrize("seed", range(3))
def test_the_stored_standing_is_what_judging_afresh_gives(cli, vault, seed):
    """A listing as of a day judges every line. One of the present reads what the index has stored."""
    chance, words = random.Random(seed), ["Sweep the kiln", "Order clay", "Test the glaze", "Label the jars"]
    page = vault / "memory/projects/pots.md"

    def edit(paths, change):
        for path in chance.sample(sorted(paths), 1) if paths else ():
            text = change(read(path))
            path.unlink() if text is None else path.write_bytes(text.encode())

    for step in range(40):
        day = f"2031-04-{step // 4 + 1:02}"
        memory = Memory(cli.home, env={**cli.env, "OBSIDIAN_MEMORY_NOW": f"{day}T10:{step:02}"})
        some, other, days = *chance.sample(words, 2), list(vault.glob("memory/2*.md"))
        task = {"task": f"Step {step}", "project": chance.choice(["pots", "pans"])}
        steps = [
            *[partial(memory.closeout, {**task, "open": some, "facts": [{"text": other, "kind": "rule"}]})] * 3,
            partial(memory.closeout, {**task, "done": some}),
            partial(memory.remember, some, kind="rule", supersedes=other),
            partial(memory.forget, some),
            memory.undo,
            partial(edit, days, lambda text: text.replace("[ ]", "[x]", 1)),
            partial(edit, days, lambda text: None),
            partial(edit, days, lambda text: text.replace("type: day", "type: day\nprivate: true")),
            partial(edit, [page] * page.exists(), lambda text: f"{text}\n- [ ] Call the mill\n"),
            partial(edit, [page] * page.exists(), lambda text: text.replace("private: true", "tags: []")),
            partial(write_files, vault, {"memory/projects/pots.md": "---\ntype: project\nprivate: true\n---\n"}),
            partial(
                write_files, vault, {"memory/notes/Old.md": f"---\nrevisit_after: {day}\n---\n- [rule|0.8] Rinse\n"}
            ),
            partial(
                write_files,
                vault,
                {"memory/notes/New.md": f"---\nsupersedes: {chance.choice(['Old', 'pots', 'Hi'])}\n---\n"},
            ),
        ]
        with suppress(Failure):
            chance.choice(steps)()
        for kind in ("rule", "loop"):
            stored, afresh = (memory.recall(type=kind, as_of=as_of, limit=100).hits for as_of in ("", day))
            assert [(hit.path, hit.line) for hit in stored] == [(hit.path, hit.line) for hit in afresh]


def test_a_decision_can_return_once_its_replacement_is_withdrawn(cli, vault):
    old = {"decisions": [{"title": "Use Redis"}]}
    cli("closeout", stdin={"task": "Begin", **old})
    cli("closeout", stdin={"decisions": [{"title": "Keep jobs in Postgres", "supersedes": "Use Redis"}]})
    assert "holds now" in cli("closeout", stdin={"task": "Return", **old}, code=1).stderr
    cli("forget", "Keep jobs in Postgres")
    cli("closeout", stdin={"task": "Return", **old})
    assert "Decisions\n- Use Redis\n" in cli("brief").stdout


@pytest.mark.parametrize("in_git", [False, True])
def test_a_loop_was_open_on_the_days_before_its_closing(cli, vault, in_git):
    if in_git:
        cli.git(vault, "init", "-q")
    for day, key in enumerate(("open", "done", "open", "done"), 1):
        cli("closeout", stdin={"task": "Mail", key: ["Add retries"]}, now=f"2031-04-0{day}T10:00")
    days = (cli.json("recall", "--type", "loop", "--as-of", f"2031-04-0{day}") for day in range(1, 5))
    assert [len(answer["hits"]) for answer in days] == [1, 0, 1, 0]


def test_an_answers_text_says_why_a_record_may_not_hold(cli, vault):
    cli("remember", OLD, now="2031-04-01T09:00")
    cli("remember", NEW)
    assert "MAY BE OUTDATED by memory/2031-04-09.md:" in cli("recall", QUESTION).stdout
    notes = {
        "Glaze.md": "---\nrevisit_after: 2031-01-01\n---\nBuy celadon glaze.\n",
        "Kiln.md": "Fire the kiln\n<<<<<<< HEAD\nat dawn\n=======\nat dusk\n>>>>>>> other\n",
    }
    write_files(vault / "memory/decisions", notes)
    assert "NOT CURRENT: was to be revisited after 2031-01-01" in cli("recall", "celadon glaze").stdout
    assert "NOT CURRENT: git left a conflict in it" in cli("recall", "fire the kiln").stdout


def test_an_order_in_the_profile_is_a_rule_under_any_heading(cli, vault):
    orders = ["Ask before deleting files", "Run the tests before each commit", "Use pnpm", "用中文回复"]
    others = [
        "Test suite takes an hour",
        "Use of the kiln is free",
        "Write access is Wren's",
        "Build A failed",
        "用户住在杭州",
    ]
    write_files(vault, {"MEMORY.md": "## How we work\n\n" + "".join(f"- {line}\n" for line in orders + others)})
    assert sorted(hit["title"] for hit in cli.json("recall", "--type", "rule")["hits"]) == sorted(orders)
