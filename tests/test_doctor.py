"""Each of doctor's rules: what it finds, and what it must leave alone."""

import json
import os
import random
import re
import sys
from pathlib import Path

import pytest
from support import TODAY, fake_token, properties, read, snapshot, write_files

from obsidian_memory.upkeep.doctor.check import find_problems
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.vault import Vault

LINK_CASES = json.loads((Path(__file__).parent / "data" / "link-cases.json").read_bytes())
STORY = (
    "Workers poll the jobs table every second and lock one row at a time, so that a job commits together with "
    "its invoice and nothing is lost when the primary fails over to its standby during the night run."
)


def note(title, body="Text.", **changed):
    values = {"type": "reference", "status": "active", "created": TODAY, "source": "a call", **changed}
    lines = "".join(f"{key}: {value}\n" for key, value in values.items() if value)
    return f"---\n{lines}---\n\n# {title}\n\n{body}\n"


def notes(**titles):
    return {f"memory/notes/{name}.md": text for name, text in titles.items()}


def found(cli, vault, *flags, **options):
    report = cli.json("doctor", "--workspace", vault, *flags, code=None, **options)
    return [(each["rule"], each["path"]) for each in report["findings"] if flags or each["rule"] != "orphan"]


def after_refresh(cli, vault, files, **options):
    write_files(vault, files)
    cli("refresh", "--workspace", vault)
    return found(cli, vault, **options)


@pytest.mark.parametrize("case", LINK_CASES, ids=lambda case: case["name"])
def test_links_resolve_as_in_obsidian(cli, case):
    report = cli.json("doctor", "--workspace", write_files(cli.base / "v", case["files"]), code=None)
    broken = {(each["path"], each["target"]) for each in report["findings"] if each["rule"] == "broken-link"}
    assert broken == set(map(tuple, case["broken"]))
    assert {each["rule"] for each in report["findings"]} <= {
        "broken-link",
        "broken-heading",
        "broken-block",
        "conflict-copy",
    }


def test_a_new_vault_is_coherent_and_looking_writes_nothing(cli, vault):
    before = snapshot(vault, skip=())
    assert cli("doctor").stdout == f"vault coherent: {vault}\n"
    assert snapshot(vault, skip=()) == before


A, B, C = (f"memory/notes/{name}.md" for name in "ABC")
CHAT = "User: why?\nAssistant: because\n" * 3
LOG = "".join(f"2031-04-09 10:00:{second:02} INFO started\n" for second in range(20))
FAULTS = {
    "bad yaml": (notes(A=note("A", summary="Plan: two")), [("bad-properties", A)]),
    "bad date": (notes(A=note("A", updated="04/05/2031")), [("bad-properties", A)]),
    "no status": (notes(A=note("A", status="")), [("missing-properties", A)]),
    "odd status": (notes(A=note("A", status="wip")), [("unknown-status", A)]),
    "no source": (notes(A=note("A", source="")), [("unsourced", A)]),
    "overdue": (notes(A=note("A", revisit_after="2031-04-08")), [("overdue-review", A)]),
    "due today": (notes(A=note("A", revisit_after=TODAY, created="2020-01-01")), []),
    "untouched": (notes(A=note("A", created="2030-01-01")), [("stale-note", A)]),
    "old but archived": (notes(A=note("A", created="2030-01-01", status="archived")), []),
    "last day of the calendar": (notes(A=note("A", revisit_after="9999-12-31")), []),
    "fact": (
        {"memory/2031-04-01.md": "- [DECISION] Use it (importance: high)\n"},
        [("malformed-fact", "memory/2031-04-01.md")],
    ),
    "chat": (notes(A=note("A", CHAT)), [("pasted-transcript", A)]),
    "chat as a list": (notes(A=note("A", "- **Me**: why?\n- **Gemini**: so\n" * 3)), [("pasted-transcript", A)]),
    "log in a bug": (notes(A=note("A", f"```\n{LOG}```", type="bug")), [("pasted-log", A)]),
    "attached log": ({"attachments/Run.md": note("Run", LOG, status="wip")}, []),
    "log": (notes(A=note("A", f"```\n{LOG}```")), [("pasted-log", A)]),
    "markers": (notes(A=note("A", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> theirs")), [("conflict-markers", A)]),
    "large memory": ({"MEMORY.md": "word " * 8000}, [("oversized-memory", "MEMORY.md")]),
    "same title": (notes(A=note("Cache plan"), B=note("cache-plans")), [("duplicate-title", B)]),
    "typo in a title": (notes(A=note("Postgres locks"), B=note("Postgers locks")), [("duplicate-title", B)]),
    "one more word": (
        notes(A=note("Keep slow jobs out of Redis now"), B=note("Keep slow jobs out of Redis")),
        [("duplicate-title", B)],
    ),
    "other numbers": (notes(A=note("Review 2031-03", STORY), B=note("Review 2031-04", STORY)), []),
    "other projects": (notes(A=note("Cache plan", project="north"), B=note("Cache plan", project="south")), []),
    "judged distinct": (notes(A=note("Cache plan"), B=note("Cache plans", related='"[[A]]"')), []),
    "same content": (notes(A=note("Queue", STORY), B=note("Jobs", STORY + " Agreed.")), [("duplicate-content", B)]),
    "one-sided step": (notes(A=note("Old"), B=note("New", supersedes='"[[A]]"')), [("broken-chain", A)]),
    "no successor": (notes(A=note("Old", status="superseded")), [("broken-chain", A)]),
    "successor unknown": (notes(A=note("Old", status="superseded", superseded_by="Gone")), [("broken-chain", A)]),
    "step by a title, which recall cannot follow": (
        notes(A=note("Old", status="superseded", superseded_by="New"), B=note("New")),
        [("broken-chain", A)],
    ),
    "step from a decision record of the repository": (notes(A=note("A", supersedes="repository:doc/adr/1.md")), []),
    "withdrawn": (notes(A=note("A", status="withdrawn", source="", created="2020-01-01")), []),
    "manual source": (notes(A=note("A", source="manual")), [("unsourced", A)]),
    "manual source, listed": (notes(A=note("A", "## Sources\n\n- The kiln's handbook", source="manual")), []),
    "manual source elsewhere": ({"lessons/A.md": note("A", source='"manuel"')}, [("unsourced", "lessons/A.md")]),
    "markers elsewhere": ({"Own.md": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> c\n"}, [("conflict-markers", "Own.md")]),
    "markers quoted": (notes(A=note("A", "```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> c\n```")), []),
    "loop": (notes(A=note("Old", supersedes="B"), B=note("New", supersedes="A")), [("broken-chain", A)]),
    "fork": (
        notes(
            A=note("Old", status="superseded", superseded_by='["[[B]]", "[[C]]"]'),
            B=note("Left", supersedes='"[[A]]"'),
            C=note("Right", supersedes='"[[A]]"'),
        ),
        [("forked-chain", A)],
    ),
    "fork that joins": (
        notes(
            A=note("Old", status="superseded", superseded_by="[B, C]"),
            B=note("Left", status="superseded", supersedes="A", superseded_by="C"),
            C=note("Right", supersedes="[A, B]"),
        ),
        [],
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_rules(cli, vault, name):
    files, expected = FAULTS[name]
    assert after_refresh(cli, vault, files) == expected


def test_our_schema_is_not_held_against_the_users_notes(cli):
    own = {
        "Plan.md": note("Plan", STORY + "\n\n" + CHAT + LOG, status="wip", created="2020-01-01", source=""),
        "decisions/Plans.md": f"- [DECISION] no importance\n\n{STORY}",
        "Template.md": "---\ntitle: <% tp.date.now('a: b') %>\n---\n[[{{date}}]] [[<% tp.file.title %>]]",
        "Slides.md": "---\n\nFirst slide\n\n---\n\nSecond slide\n",
        "a/index.md": "",
        "b/index.md": "Text",
    }
    vault = write_files(cli.base / "v", own)
    assert found(cli, vault) == []
    assert ("orphan", "Plan.md") in found(cli, vault, "--all")


DRAWING = "---\n\nexcalidraw-plugin: parsed\n\n---\n## Text Elements\nShelf ^a1b2\n\n## Embedded Files\n0f: [[p.png]]"
OWN_NOTES = {
    "Templater": '<%*\nlet rows = [[1, 2]]; tR += "[[" + name + "]]"\n-%>\n[a](<% url %>) [[<% tp.x("YYYY-[W]ww") %>]]',
    "core template": "---\nseen: {{date}}\naliases:\n- \n---\n[[Days/{{date:YYYY-[Q]Q}}]] ![]({{VALUE:cover}})",
    "Dataview": "up:: [[Kiln]]\n[by:: [[Kiln]]] (on:: [[Kiln]]) `= [[No]].size`\n> ```dataview\n> FROM [[No]]\n> ```",
    "drawing": "![[Plan.excalidraw#^group=x_Y-1|800]] ![[Plan.excalidraw.md#^frame=Top]] [[Plan.excalidraw#area=Top]]",
    "other files": "![[Pots.base#Best]] [[Map.canvas#a1]] ![[p.png#right|200]] ![](../../p.png)",
    "table": "| a | b |\n|-|-|\n| [[Kiln#Cone 6\\|hot]] `[[a\\|b]]` | ![[p.png\\|20]] |",
    "footnotes": "Hot[^1] ^[see [[Kiln]]] [[#[^1]|above]]\n\n[^1]: From [[Kiln]]",
    "math": "So $m[[1]]$ and $$\nE[X](t)\n- y[1](z)\n$$\n> [!note]\n> $$\n> [[a, b]]\n> $$",
    "pasted into a list": "1. Run\n\t```sh\n\tset -e\nif [[ -f x ]]; then\n\t```",
    "HTML blocks": '<Aside kind="tip">\nSee [a](No.md)\n</Aside>\n\n</Tab>\n- [[No]]',
    "unscanned folders": "[[GRAPH_REPORT]] [[graphify-out/graph.html]] [a](../node_modules/pot/README.md)",
    "spellings": "[[ΠΗΛΟΣ]] [[πηλος]] [a](Q&amp;A.md) [b](Q&A.md)",
    "headings": "[[Kiln#What's next v2 0]] [[Kiln#🔥 See Glaze it]] [[Kiln#Cone 6]] [[Kiln#^six]] [[Kiln#C notes]]",
}


def test_the_ways_that_people_write_in_obsidian_raise_no_alarm(cli):
    kiln = "## What's next? (v2.0)\n## 🔥 See [[Glaze|it]]\n## Cone 6 ^six\n## C# notes\n"
    files = {"Kiln.md": kiln, "Glaze.md": "x", "Plan.excalidraw.md": DRAWING, "p.png": "", "Pots.base": ""}
    own = {f"own/{name}.md": f"{text}\n\n[[Gone {at}]]" for at, (name, text) in enumerate(OWN_NOTES.items())}
    vault = write_files(cli.base / "v", {**files, **own, "Map.canvas": "{}", "ΠΗΛΟΣ.md": "x", "Q&A.md": "x"})
    findings = cli.json("doctor", "--workspace", vault, code=1)["findings"]
    assert {(each["path"], each["line"], each["target"]) for each in findings} == {
        (path, text.count("\n") + 1, f"Gone {at}") for at, (path, text) in enumerate(own.items())
    }


def test_a_tag_that_opens_no_html_block_hides_no_link(cli):
    text = "Text\n<br>\n[[A]]\n\n<b>Hot</b> [[B]]\n\n<br>\n\n[[C]]\n```\n\n<Tab>\n```\n[[D]]\n\n<https://e.com>\n[[E]]"
    text += "\n\n<style>\np {}\n</style>\n\n[[F]]"
    findings = cli.json("doctor", "--workspace", write_files(cli.base / "v", {"N.md": text}), code=1)["findings"]
    assert [each["target"] for each in findings] == list("ABCDEF")


def test_the_users_files_of_one_name_are_twins_only_by_their_content(cli):
    files = {"kiln/README.md": "Fires.", "wheel/README.md": "Turns.", "a/Jobs.md": STORY, "b/Jobs.md": STORY}
    vault = write_files(cli.base / "v", {**files, "Glaze.md": "Shiny.", "memory/Glaze.md": "Matt."})
    assert [each for each in found(cli, vault, "--all") if each[0] != "orphan"] == [
        ("duplicate-title", "memory/Glaze.md"),
        ("duplicate-content", "b/Jobs.md"),
    ]


def test_headings_and_blocks(cli):
    target = "# On/off: v1.2\n\nTop\n---\n\n> ## Quoted\n\nLine ^a-1\n\n```\n# Code\n```\n"
    good = "[[K#on off v1 2]] [[K#Top]] [[K#On/off: v1.2#Quoted]] [[K#^A-1]] [x](K.md#On%20off%20v1.2) [[m.pdf#page=2]]"
    vault = write_files(
        cli.base / "v", {"K.md": target, "m.pdf": "", "H.md": f"{good}\n[[K#Code]]\n![[K#^b]]\n[[#Nope]]"}
    )
    findings = cli.json("doctor", "--workspace", vault, code=1)["findings"]
    assert [(each["rule"], each["line"], each["target"]) for each in findings] == [
        ("broken-heading", 2, "K#Code"),
        ("broken-heading", 4, "#Nope"),
        ("broken-block", 3, "K#^b"),
    ]


def test_an_html_heading_is_reached_by_its_id_and_by_its_text(cli):
    text = '<h2 id="raw">Plain clay</h2>\n\n[x](#raw) [y](#plain-clay) [z](#fired)\n'
    findings = cli.json("doctor", "--workspace", write_files(cli.base / "v", {"K.md": text}), code=1)["findings"]
    assert [each["target"] for each in findings] == ["#fired"]


def test_orphans_are_notes_that_no_note_or_canvas_links_to(cli, vault):
    canvas = json.dumps({"nodes": [{"type": "file", "file": B}]})
    write_files(vault, {**notes(A=note("Ant", "[[A]] [[C]]"), B=note("Bee"), C=note("Cat")), "Map.canvas": canvas})
    assert found(cli, vault, "--rule", "orphan") == [("orphan", A)]
    cli("doctor")


def test_a_name_linked_often_an_empty_twin_and_conflict_copies(cli):
    copies = ["Plan (Conflicted copy laptop 203104091200).md", "Plan.sync-conflict-20310409-120000-ABCDEFG.md"]
    files = {f"{n}.md": "[[Glaze]] [[Retry policy]] [[Away]]" for n in range(3)}
    files.update({"Retry policy.md": "", "retry-policy.md": "Full", ".Away.md.icloud": "", "Plan.md": "Text"})
    vault = write_files(cli.base / "v", {**files, **dict.fromkeys(copies, "Text")})
    findings = cli.json("doctor", "--workspace", vault, code=1)["findings"]
    assert [(each["rule"], each["path"], each["target"]) for each in findings] == [
        *(("conflict-copy", copy, "Plan.md") for copy in copies),
        *(("broken-link", f"{n}.md", "Glaze") for n in range(3)),
        ("missing-note", "0.md", "Glaze"),
        ("empty-twin", "Retry policy.md", "retry-policy.md"),
    ]


def test_a_sixth_heading(cli, vault):
    state = read(vault / "SESSION-STATE.md")
    write_files(vault, {"SESSION-STATE.md": state + "\n### Detail\n\n```\n## code\n```\n\n## Ideas\n"})
    assert [(each["rule"], each["target"]) for each in cli.json("doctor", code=1)["findings"]] == [
        ("state-heading", "Ideas")
    ]


def test_no_secret_or_private_text_reaches_the_output_or_the_cache(cli, vault):
    token = fake_token()
    private = note("Zanzibar", "## Quokka\n\n## Top\n\n[[Wombat]] [[A]]", private="true", aliases="[Numbat]")
    write_files(vault, notes(A=note(f"Key {token}", f"[[{token}]] [[B#Top]]"), B=private))
    done = cli("doctor", "--json", code=1)
    places = [(each["rule"], each["path"]) for each in json.loads(done.stdout)["findings"]]
    assert {("secret", A), ("broken-link", "memory/notes/(a private note)")} <= set(places)
    assert not {"orphan", "broken-heading"}.intersection(rule for rule, _ in places)
    kept = b"".join(path.read_bytes() for path in cli.home.rglob("*.sqlite")) + done.stdout.encode()
    assert b"SQLite" in kept
    assert not [
        word for word in (token, "Zanzibar", "Quokka", "Wombat", "Numbat") if word.lower().encode() in kept.lower()
    ]


def test_a_secret_in_a_file_name_is_found_and_masked(cli):
    vault = write_files(cli.base / "v", {f"{fake_token()}.md": "[[Gone]]"})
    output = cli("doctor", "--workspace", vault, code=1).stdout
    assert ": 1 secret\n[redacted].md:1: secret" in output
    assert fake_token() not in output


def test_a_cited_file_that_left_the_repository(cli, vault):
    repository = cli.repository("ledgerly")
    files = ["README.md:3", "planned.py", "src/*.py", "https://example.com/a"]
    cli("closeout", stdin={"decisions": [{"title": "Keep it", "why": "Simple", "files": files}]}, cwd=repository)
    assert found(cli, vault, cwd=repository) == []
    cli.git(repository, "rm", "-q", "README.md")
    cli.git(repository, "commit", "-qm", "Remove")
    for now, gone in ((TODAY, ["README.md"]), ("2031-04-10", ["README.md", "planned.py"])):
        assert [each["target"] for each in cli.json("doctor", cwd=repository, now=now, code=1)["findings"]] == gone
    assert found(cli, vault, cwd=cli.repository("other"), now="2031-04-10") == []


def test_a_task_may_cite_the_file_that_it_removed(cli, vault):
    repository = cli.repository("ledgerly")
    cli.git(repository, "rm", "-q", "README.md")
    cli.git(repository, "commit", "-qm", "Remove")
    request = {"decisions": [{"title": "Drop the readme", "why": "Unread", "files": ["README.md"]}]}
    assert cli.json("closeout", stdin=request, cwd=repository)["doctor"] == {}


def test_a_bug_that_keeps_returning_is_no_pasted_log(cli, vault):
    for time in range(3):
        error = "\n".join(f"ERROR worker {time}.{line} is stuck" for line in range(8))
        request = {"task": f"Fix {time}", "bugs": [{"title": "Deadlock", "error": error, "fix": "Lock by id"}]}
        assert cli.json("closeout", stdin=request)["doctor"] == {}
    assert read(vault / "memory" / "bugs" / "Deadlock.md").count("ERROR") == 24


def test_recent_work_and_a_stale_state(cli, vault):
    cli("closeout", stdin={"task": "Start", "project": "ledgerly", "state": "Planning."}, now="2031-03-01T09:00")
    cli("closeout", stdin={"task": "Build", "project": "ledgerly", "changed": ["Built"]})
    assert found(cli, vault) == [("stale-project", "memory/projects/ledgerly.md")]
    assert found(cli, vault, now="2031-06-01") == []
    cli("closeout", stdin={"task": "Ship", "project": "ledgerly", "state": "Live."})
    assert found(cli, vault) == []


def test_a_receipt_has_only_the_findings_of_its_own_notes(cli, vault):
    write_files(vault, {"Home.md": "[[Gone]]", A: note("Ant", "[[Lost]] [[Away]]", type="concept")})
    assert cli.json("closeout", stdin={"task": "Fire", "changed": ["Fired"]})["doctor"] == {}
    request = {"notes": [{"type": "concept", "title": "Ant", "text": "Six legs."}]}
    assert cli.json("closeout", stdin=request)["doctor"] == {"broken-link": 2}


def test_a_decision_due_for_review_does_not_fail(cli, vault):
    for day, more in (("01", {"title": "Use Redis"}), ("02", {"title": "Jobs in a table", "supersedes": "Use Redis"})):
        cli("closeout", stdin={"decisions": [{"why": "Simple", **more}]}, now=f"2031-01-{day}")
    assert found(cli, vault, now="2031-04-02") == []
    (finding,) = cli.json("doctor", now="2031-04-03")["findings"]
    assert (finding["rule"], finding["path"]) == ("review-due", "memory/decisions/Jobs in a table.md")
    assert cli("doctor").stdout.startswith(f"vault coherent: {vault}; worth a look: 1 review-due\n")
    cli("config", "review_days", "200")
    assert found(cli, vault) == []


@pytest.mark.parametrize("looks_between", [False, True])
def test_a_disputed_pair_is_listed_until_one_is_forgotten(cli, vault, looks_between):
    cli("remember", "The staging database listens on port 5433", now="2031-04-01T09:00")
    if looks_between:
        assert found(cli, vault) == []
    cli("remember", "The staging database listens on port 6544")
    (finding,) = cli.json("doctor")["findings"]
    assert (finding["rule"], finding["path"]) == ("disputed-fact", "memory/2031-04-01.md")
    assert "6544" in finding["message"]
    cli("forget", "The staging database listens on port 5433")
    assert found(cli, vault) == []


def test_rules_that_overflow_the_brief_are_named_by_their_home(cli, vault):
    def rules(count):
        lines = "".join(f"- Keep habit {chr(0x4E00 + n)} in naming, layout and review\n" for n in range(count))
        write_files(vault, {"MEMORY.md": f"# Memory\n\n## Preferences\n\n{lines}"})
        return [each["path"] for each in cli.json("doctor", "--rule", "rules-overflow")["findings"]]

    assert (rules(5), rules(80)) == ([], ["MEMORY.md"])


@pytest.mark.parametrize("suffix", [" 2", " (1)", "-DESKTOP-4F2K1"])
def test_a_sync_copy_is_one_finding(cli, vault, suffix):
    write_files(vault, notes(A=note("Ant", STORY)))
    assert found(cli, vault) == []
    write_files(vault, {f"memory/notes/A{suffix}.md": note("Ant", STORY + "\n\n[[Gone]]"), "Part.md": "One"})
    write_files(vault, {"Part 2.md": "Two"})
    assert found(cli, vault) == [("conflict-copy", f"memory/notes/A{suffix}.md")]


def test_two_pages_that_claim_one_repository_until_they_are_merged(cli, vault):
    repository = cli.repository("shop", "https://example.com/north/shop.git")
    cli("closeout", stdin={"task": "Start", "open": ["Order the clay"]}, cwd=repository)
    cli("closeout", stdin={"task": "Go on", "project": "store", "open": ["Paint the door"]})
    remote = properties(vault / "memory/projects/shop.md")["remote"]
    page = vault / "memory/projects/store.md"
    page.write_text(read(page).replace("---\n", f"---\nremote: {json.dumps(remote)}\n", 1), encoding="utf-8")
    assert found(cli, vault) == [("duplicate-project", "memory/projects/store.md")]
    cli("merge", "shop", "store")
    assert found(cli, vault) == []
    brief = cli("brief", cwd=repository).stdout
    assert ("Order the clay" in brief, "Paint the door" in brief) == (True, True)


def test_a_fresh_clone_passes_without_its_views(cli):
    repository = cli.repository("shop")
    cli("bootstrap", cwd=repository)
    request = {"task": "Start", "decisions": [{"title": "Fire slowly", "why": "Cracks"}], "open": ["Order clay"]}
    cli("closeout", stdin={**request, "facts": [{"kind": "rule", "text": "Dry first"}]}, cwd=repository)
    write_files(repository, {"docs/vault/Home.md": "[[index]] [[shop (now)]] [[DurableHub]] [a](../../README.md)"})
    assert found(cli, repository / "docs/vault") == []
    cli.git(repository, "add", "-A")
    cli.git(repository, "commit", "-qm", "Remember")
    cli.git(cli.base, "clone", "-q", repository, "clone")
    assert not (cli.base / "clone/docs/vault/memory/views").exists()
    assert cli.json("doctor", cwd=cli.base / "clone")["findings"] == []


GUIDE = """# Mill

## Dress the stones
## What's `new` in [v2.0](https://example.com)? 🔥
## Dress the stones
## Named {#own-id}
<a name="input_speed"></a>
"""
ON_GITHUB = [
    *("#dress-the-stones", "#dress-the-stones-1", "#whats-new-in-v20-", "#own-id", "#input\\_speed", "#top", "#L3-L5"),
    *("../guides/", "../guides", "./map.png?raw=true", "../.github/ci.yml", "../../../issues/4", "README.md#inner"),
    *("Guide.html#mill", "/guides/a.md", "Wiki%20(v2)/API%20keys%201f3a9c0e7b2d4e58a6c1d09b7e3f5a24.md"),
]


def test_links_that_work_on_github_are_no_findings_and_stay(cli):
    links = " ".join(f"[a]({target})" for target in ON_GITHUB)
    more = '[[1]](https://example.com) [[2]] [["a", "b"]]\n\n[2]: https://example.com\n\n'
    files = {
        "docs/Guide.md": f"{GUIDE}\n{links} {more}[a](#gone) [a](../gone/) [a](../guides/a.md#mill)",
        "docs/README.md": "## Inner",
        "docs/Wiki (v2)/API keys 1f3a9c0e7b2d4e58a6c1d09b7e3f5a24.md": "Text",
        **dict.fromkeys(["README.md", "guides/a.md", "docs/map.png", ".github/ci.yml"], "x"),
    }
    before = snapshot(vault := write_files(cli.base / "v", files))
    findings = cli.json("doctor", "--workspace", vault, "--fix", "--all", code=1)["findings"]
    assert {each["target"] for each in findings if each["fails"]} == {"#gone", "../gone/", "../guides/a.md#mill"}
    assert snapshot(vault) == before


@pytest.mark.parametrize(
    ("one", "other", "are_twins"),
    [
        *(("Glaze", "Glazes", True), ("Cache policy", "cache-policies", True), ("Box", "Boxes", True)),
        *(("Cache", "Caches", True), ("API", "APIs", True), ("Plan", "Plane", False), ("Les", "Less", False)),
        *(("Status", "Statuses", True), ("Alias", "Aliases", True), ("Release", "Releases", True)),
        *(("Hero", "Heroes", True), ("Analysis", "Analyses", True), ("Base", "Basis", False), ("Eras", "Erase", False)),
        *(("HTTP", "HTTPS", False), ("http", "https", False), ("PDF", "PDFs", True)),
        *(("C", "C++", False), ("Glaze", "old/Glazes", False), ("Part 1", "Parts 2", False)),
    ],
)
def test_the_users_titles_in_one_folder_that_differ_by_case_or_a_plural(cli, one, other, are_twins):
    vault = write_files(cli.base / "v", {f"shed/{one}.md": "One.", f"shed/{other}.md": "Other."})
    assert [rule for rule, _ in found(cli, vault)] == ["duplicate-title"] * are_twins


def test_notes_made_from_one_form_are_no_twins(cli):
    names = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Larch", "Oak", "Pine", "Yew"]
    files = {f"{name}.md": f"# Tree\n\n{name} grows here.\n\n{STORY}" for name in names}
    assert found(cli, write_files(cli.base / "v", files), "--all", "--rule", "duplicate-content") == []


def test_output_is_counts_first_and_capped(cli):
    vault = write_files(cli.base / "v", {"Home.md": "".join(f"[[Gone {n}]]\n" for n in range(50))})
    lines = cli("doctor", "--workspace", vault, code=1).stdout.splitlines()
    assert lines[:2] == [f"50 findings in {vault}: 50 broken-link", "Home.md:1: broken-link: Gone 0: no such file"]
    assert len(lines) == 5
    assert lines[-1].startswith("  47 more: --rule broken-link --limit 33")
    assert (
        len(cli("doctor", "--workspace", vault, "--rule", "broken-link", "--limit", 50, code=1).stdout.splitlines())
        == 52
    )


def test_a_saved_report_adds_no_finding_and_replaces_only_a_report(cli, vault):
    write_files(vault, {"Home.md": "[[Gone]]", "MEMORY.md": "Mine"})
    for _ in range(2):
        cli("doctor", "--output", vault / "memory" / "notes" / "Health.md", code=1)
    assert "Home.md:1: Gone" in read(vault / "memory" / "notes" / "Health.md")
    assert found(cli, vault) == [("broken-link", "Home.md")]
    before = snapshot(vault)
    for name in ("MEMORY.md", "Home.md", "memory"):
        assert "Nothing was written" in cli("doctor", "--output", vault / name, code=1).stderr
    assert snapshot(vault) == before


def test_both_scopes(cli, vault):
    repository = cli.repository("ledgerly")
    cli("bootstrap", cwd=repository)
    write_files(vault, {"Home.md": "[[Gone]]"})
    assert cli("doctor", cwd=repository, code=1).stdout.startswith(
        f"vault coherent: {repository / 'docs' / 'vault'}\n1 "
    )
    assert [each["vault"] for each in cli.json("doctor", cwd=repository, code=1)["findings"]] == [str(vault)]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_odd_files_cost_only_themselves(cli):
    half = '---\n{"title": "\\ud83d", "project": "\\ud83d", "aliases": ["\\ud83d"]}\n---\n'
    files = {
        os.fsdecode(b"caf\xe9.md"): "x",
        "Bytes.md": b"\xff\0[[Gone]]",
        "memory/Half.md": half,
        "B.canvas": '{"file":"\\ud83d"',
    }
    assert [rule for rule, _ in found(cli, write_files(cli.base / "v", files))] == [
        "unreadable",
        "unreadable",
        "broken-link",
    ]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
def test_line_endings_change_no_finding(cli, vault, ending):
    text = note("Ant", "```\n[[Code]]\n```\n[[#Ant]] [[Gone]]", status="wip")
    write_files(vault, {A: text.replace("\n", ending), "Home.md": "[[A]]"})
    findings = cli.json("doctor", code=1)["findings"]
    assert [(each["rule"], each["line"]) for each in findings] == [("unknown-status", 3), ("broken-link", 13)]


def test_a_note_in_another_encoding_is_named_and_not_misjudged(cli, vault):
    files = {
        A: note("Ant").encode("utf-16"),
        "SESSION-STATE.md": read(vault / "SESSION-STATE.md").encode("utf-16"),
        "Latin.md": "One\rTwo\rCafé".encode("cp1252"),
        "Valid.md": "[[A#Ant]] and a pasted \ufffd",
    }
    findings = cli.json("doctor", "--workspace", write_files(vault, files), code=1)["findings"]
    assert [(each["path"], each["line"]) for each in findings] == [("Latin.md", 3), ("SESSION-STATE.md", 1), (A, 1)]
    assert all("not UTF-8" in each["message"] for each in findings)


AWKWARD = [
    "C# tips", "C++ tips", "a|b", "[[Gone]]", "x ^id", "100%% done", "Plan: two", "CON",
    "2031-04-09", "index", "ghosts",
    "../up", "what?", "#tag", "`code", "<!-- hide", "$$ x", "a$b$c", "[x](y.md)", "🔥", "!!!", "缓存迁移", "İstanbul",
    "end.", ".hidden", "notes.md", "Plan (Conflicted copy x)", "{{date}}", 'say "hi"', "back\\slash\\", "__init__",
    "- [DECISION] x", "<b>bold</b>", "one\ntwo", "long " * 60, "# Head #",
    "Status: wip", "User: hi", "e\u0301",
]  # fmt: skip


@pytest.mark.parametrize("bootstrapped", [True, False])
def test_a_vault_that_only_we_wrote_is_coherent_whatever_the_titles(cli, bootstrapped):
    vault = write_files(cli.base / "v", {})
    if bootstrapped:
        cli("bootstrap", "--workspace", vault)
    for start in range(0, len(AWKWARD), 5):
        titles = AWKWARD[start : start + 5]
        items = [{"title": title, "distinct": True} for title in titles]
        request = {
            "task": titles[0],
            "project": titles[1],
            "changed": titles,
            "decisions": [{**item, "why": STORY} for item in items],
            "bugs": [{**item, "error": item["title"], "fix": item["title"]} for item in items],
            "facts": [{"kind": "fact", "text": title} for title in titles],
            "state": titles[2],
            "open": titles,
        }
        assert cli.json("closeout", "--workspace", vault, stdin=request)["doctor"] == {}
        cli("doctor", "--workspace", vault)


NAMES = ["Kiln", "kiln log", "Kilns", "Glaze", "Slip", "Oven", "ghosts", "index", *(f"n{n}" for n in range(6))]
FOLDERS = ["", "memory/", "memory/notes/", "memory/notes/", "memory/notes/a/", "memory/durable/"]


def random_note(rng):
    def link():
        folder = rng.choice(["", "", "notes/", "./"])
        return f"[[{folder}{rng.choice([*NAMES, 'pot.png'])}{rng.choice(['', '#Top', '#^b'])}]]"

    fields = [f'supersedes: "{link()}"', f"aliases: [{rng.choice(NAMES)}]", "private: true", "status: archived", "", ""]
    title = rng.choice(["Fire slowly", "Dry well", "Fire the big kiln slowly", "Fire the big old kiln slowly"])
    story = rng.choice(["", *(" ".join(f"{word}{n}" for n in range(30)) for word in ("one", "two", "six", "ten"))])
    page = rng.choice(NAMES[2:]) + rng.choice([".html", ".html#top", ".md?plain=1"])
    parts = [story, link(), link(), f"[a]({page})", rng.choice(["## Top", "Line ^b"])]
    return f"---\n{rng.choice(fields)}\n---\n# {title}\n\n" + "\n\n".join(parts) if rng.random() > 0.1 else ""


def test_twins_are_found_once_their_text_is_no_longer_a_template(cli, vault):
    text = " ".join(f"word{number}" for number in range(40))
    names = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Oak"]
    write_files(vault, {f"memory/{name}.md": text for name in names})

    def twins():
        found = cli.json("doctor", "--rule", "duplicate-content", code=None)["findings"]
        return [(each["target"], each["path"]) for each in found]

    assert twins() == []
    for name in names[:-2]:
        (vault / f"memory/{name}.md").unlink()
    assert twins() == [("memory/Larch.md", "memory/Oak.md")]
    write_files(vault, {f"memory/{name}.md": text for name in names[:-2]})
    assert twins() == []


def test_disputes_between_a_projects_vault_and_the_users_own_are_listed(cli, vault):
    shop = cli.repository("shop")
    cli("remember", "Staging listens on port 5433", cwd=shop)
    cli("bootstrap", cwd=shop)
    cli("remember", "Staging listens on port 6544", cwd=shop, now="2031-12-01")
    cli("remember", "The request timeout is 30 seconds", cwd=shop)
    cli("remember", "The request timeout is 45 seconds", "--global", cwd=shop, now="2032-01-01")

    def disputes():
        found = cli.json("doctor", "--rule", "disputed-fact", cwd=shop, now="2032-01-02")["findings"]
        return [(each["vault"], *re.findall(r" \d+[ \"]|in [a-z' ]+ vault", each["message"])) for each in found]

    newer_here = (str(vault), ' 5433"', ' 6544"', "in the project's vault")
    assert disputes() == [(str(shop / "docs/vault"), " 30 ", " 45 ", "in your own vault"), newer_here]
    cli("forget", "The request timeout is 30 seconds", cwd=shop, now="2032-01-02")
    assert disputes() == [newer_here]


@pytest.mark.parametrize("seed", range(3))
def test_however_a_vault_came_to_be_doctor_says_the_same(tmp_path, monkeypatch, seed):
    # Every stamp counts, or a fresh note would always be read again.
    monkeypatch.setattr("obsidian_memory.vault.scan._is_fresh", lambda *_: False)
    rng, root, paths, rules = random.Random(seed), tmp_path / "v", set(), set()

    def look(cache, everywhere):
        env = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / cache), "OBSIDIAN_MEMORY_NOW": TODAY}
        return find_problems(Vault(str(root), Context(str(root), env)), everywhere)

    for step in range(1, 25):
        for _ in range(4):
            path = rng.choice(FOLDERS) + rng.choice([*(f"{name}.md" for name in NAMES), "pot.png", "pot.png"])
            write_files(root, {path: random_note(rng)})
            os.utime(root / path, (step, step))
            paths.add(path)
        paths.remove(gone := rng.choice(sorted(paths)))
        (root / gone).unlink()
        findings = look("warm", step % 5 == 0)
        assert findings == look(f"cold{step}", step % 5 == 0)
        rules.update(finding.rule for finding in findings)
    assert {"broken-link", "broken-heading", "duplicate-title", "orphan"} <= rules
