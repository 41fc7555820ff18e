"""From candidates to MEMORY.md, and from approved.md to durable facts. A55 to A60 are an earlier tool's faults."""

import os
import subprocess
import sys

import pytest
from support import LAUNCHER, TODAY, fake_token, read, snapshot, write_files

SHEET, APPROVED, DAY = "memory-capture.md", "memory/inbox/approved.md", f"memory/{TODAY}.md"
OLDER_SHEET = """# memory-capture.md

## Capture metadata
- project: kiln
- source_session: {session}
- candidate_document_id:
- stability: stable

## 候选决策
- 今天定下了什么？
{decisions}

## 候选踩坑
- 哪里出过错？

## 候选标签
- pottery

## 明日续接
- 先开窑
"""


def sheet(vault, lines):
    write_files(vault, {SHEET: f"# Memory capture\n\n## Candidate decisions\n\n{lines}\n"})


def distill(cli, *arguments, **options):
    return {each["text"]: each["id"] for each in cli.json("distill", *arguments, **options)["proposals"]}


def dated(*lines):
    return [f"{line} ({TODAY})" for line in lines]


def facts(vault):
    return [line for line in read(vault / DAY).splitlines() if line.startswith("- [")]


def test_candidates_reach_memory_only_through_apply(cli, vault):
    candidates = [{"kind": "decision", "text": "Fire to cone 6"}, {"kind": "pitfall", "text": "Wet pots burst"}]
    cli("checkpoint", stdin={"project": "kiln", "candidates": candidates, "buffer": "Loading shelf two"})
    write_files(vault, {"working-buffer.md": read(vault / "working-buffer.md") + "\n## 待蒸馏\n- Clay comes in May\n"})
    proposals = distill(cli)
    assert not (vault / "MEMORY.md").exists()
    for name in proposals.values():
        cli("inbox", "apply", name)
    assert read(vault / "MEMORY.md") == (
        f"# MEMORY\n\n## Decisions\n\n- Fire to cone 6 ({TODAY}) (project: kiln)\n\n"
        f"## Lessons\n\n- Wet pots burst ({TODAY}) (project: kiln)\n\n"
        f"## Durable facts\n\n- Clay comes in May ({TODAY})\n"
    )


def test_recent_days_give_their_weighty_facts_with_date_and_project(cli, vault):
    given = [
        {"kind": "decision", "text": "Fire at night", "importance": 0.9},
        {"kind": "preference", "text": "Prefers matte"},
        {"kind": "fact", "text": "The shelf is grey"},
        {"kind": "observation", "text": "It rained", "importance": 1},
    ]
    cli("closeout", stdin={"task": "Plan", "project": "kiln", "facts": given}, now="2031-04-03T10:00")
    cli("remember", "Buy local clay", "--importance", "0.9", now="2031-04-02T10:00")
    write_files(vault, {"memory/2031-04-08.md": "---\nprivate: true\n---\n- [FACT] Hidden (importance: 1)\n"})
    assert list(distill(cli)) == ["Fire at night (2031-04-03) (project: kiln)", "Prefers matte (2031-04-03)"]
    assert list(distill(cli, "--days", 8)) == ["Buy local clay (2031-04-02)"]


def test_prompts_are_no_candidates_and_leave_no_trace(cli):
    blank = OLDER_SHEET.format(
        session="one", decisions="- 无。\n- 决策：\n- [ ]\n- ...\n- **None**\n<!-- one a line -->"
    )
    older = write_files(cli.base / "older", {SHEET: blank})
    assert distill(cli, "--workspace", older) == {}
    assert os.listdir(older) == [SHEET]


def test_an_answer_beside_or_below_a_prompt_is_a_candidate(cli, vault):
    sheet(vault, "- What was decided? Fire to cone 6\n- Glaze rules:\n  - No lead\n- Is it dry?\n  - Weigh it twice")
    assert list(distill(cli)) == dated("Fire to cone 6", "Glaze rules: No lead", "Weigh it twice")


def test_what_memory_says_is_judged_item_by_item(cli, vault):
    profile = (
        "# Me\n\nI throw pots. I live by the sea.\n\n## 决策\n* **Fire** to cone 6.\n- Never glaze on Fridays\n"
        "- Gas, not wood\n- [FACT] Clay is local (importance: 0.9)\n- Use stilts (2030-01-01) (project: kiln)\n"
    )
    write_files(vault, {"MEMORY.md": profile})
    known = ["fire to cone 6", "I live by the sea", "Clay is local", "Use stilts (project: Kiln)"]
    new = ["Glaze on Fridays", "Wood, not gas", "Fire to cone 10", "Fire to cone 6. Cool slowly"]
    sheet(vault, "\n".join(f"- {line}" for line in [*known, *new, "Use stilts (project: raku)", "Glaze on fridays."]))
    proposals = distill(cli)
    assert list(proposals) == [f"Use stilts ({TODAY}) (project: raku)", *dated(*new)]
    cli("inbox", "apply", *proposals.values())
    assert read(vault / "MEMORY.md") == profile + "".join(f"- {line}\n" for line in proposals)


def test_no_candidate_is_proposed_twice(cli, vault):
    sheet(vault, "- Applied\n- Skipped (project: kiln)\n- Waiting")
    skipped, applied, _ = distill(cli).values()
    cli("inbox", "apply", applied)
    cli("inbox", "skip", skipped)
    (vault / "MEMORY.md").unlink()
    sheet(vault, "* applied.\n* Skipped\n* Waiting")
    before = snapshot(vault)
    assert distill(cli, now="2031-06-01T09:00") == {}
    assert snapshot(vault) == before


def test_a_run_is_capped_and_the_next_goes_on(cli, vault):
    sheet(vault, "\n".join(f"- Rule {number}" for number in range(103)) + f"\n- {'long ' * 500}")
    printed = cli("distill").stdout
    assert "80 more" in printed
    assert f"{SHEET}:108" in printed
    assert list(distill(cli)) == dated("Rule 100", "Rule 101", "Rule 102")


def test_a_secret_reaches_no_proposal(cli, vault):
    sheet(vault, f"- The kiln's token is {fake_token()}")
    assert fake_token() not in cli("distill").stdout + cli("inbox").stdout
    assert [name for name, data in snapshot(vault).items() if fake_token()[:14] in name + data.decode()] == [SHEET]


def test_an_unreadable_source_costs_only_itself(cli, vault):
    write_files(
        vault, {SHEET: "## 候选决策\n- 用气窑\n".encode("gbk"), "working-buffer.md": "## To distill\n- Dry slowly\n"}
    )
    result = cli.json("distill")
    assert [each["text"] for each in result["proposals"]] == dated("Dry slowly")
    assert f"{SHEET}:1: not UTF-8" in result["notes"][0]


def test_a_sheet_without_a_known_heading_is_not_passed_over_in_silence(cli, vault):
    assert cli.json("distill")["notes"] == []
    write_files(vault, {SHEET: "**Decisions**\n- Fire to cone 6\n"})
    assert "Candidate long-term memories" in cli("distill").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names are Unicode in any locale")
def test_a_locale_that_cannot_spell_a_name_is_named_and_loses_nothing(cli, vault):
    write_files(vault, {APPROVED: "- 釉料放在二楼\n"})
    before = snapshot(vault)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "PYTHONUTF8=1" in cli("inbox", "apply", env=ascii_only, code=2).stderr
    assert snapshot(vault) == before


def test_a55_applying_twice_adds_once(cli, vault):
    sheet(vault, "- Fire to cone 6")
    (name,) = distill(cli).values()
    cli("inbox", "apply", name)
    before = snapshot(vault)
    cli("inbox", "apply", name)
    assert snapshot(vault) == before
    assert read(vault / "MEMORY.md").count("cone 6") == 1


def test_a56_a_sheet_that_keeps_its_id_still_gives_its_new_decision(cli, vault):
    for decisions in ("- 用气窑", "- 用气窑\n- 夜里烧窑"):
        write_files(vault, {SHEET: OLDER_SHEET.format(session="one", decisions=decisions)})
        (name,) = distill(cli).values()
        cli("inbox", "apply", name)
    assert read(vault / "MEMORY.md").splitlines()[-2:] == [
        f"{line} (project: kiln)" for line in dated("- 用气窑", "- 夜里烧窑")
    ]


def test_a57_any_bullet_and_wrapped_lines_come_whole(cli, vault):
    sheet(vault, "* Star\n+ Plus\n1. First\n2) Second\n- [x] Ticked\n- Wrapped over\n  two lines\n\nA bare\nparagraph")
    assert list(distill(cli)) == dated(
        "Star", "Plus", "First", "Second", "Ticked", "Wrapped over two lines", "A bare paragraph"
    )


def test_pasted_spaces_and_control_characters_hide_no_candidate(cli, vault):
    write_files(vault, {SHEET: "##\xa0CANDIDATE DECISIONS:\r-\xa0One\x00\r\x1b[32m-\u3000Two\x1b[0m\r"})
    assert list(distill(cli)) == dated("One", "Two")


def test_a58_line_endings_stay(cli, vault):
    profile = b"\xef\xbb\xbf# Me\r\n\r\n## Decisions\r\n- Gas\r\n"
    write_files(vault, {"MEMORY.md": profile})
    sheet(vault, "- Cone 6")
    cli("inbox", "apply", *distill(cli).values())
    assert (vault / "MEMORY.md").read_bytes() == profile + f"- Cone 6 ({TODAY})\r\n".encode()


def test_a59_another_encoding_is_refused_by_name(cli, vault):
    sheet(vault, "- Cone 6")
    (name,) = distill(cli).values()
    write_files(vault, {"MEMORY.md": "# 长期记忆\n".encode("gbk")})
    before = snapshot(vault)
    for command in (["inbox", "apply", name, "--rebase"], ["distill"]):
        assert "MEMORY.md:1: not UTF-8" in cli(*command, code=1).stderr
    assert snapshot(vault) == before


def test_a60_running_out_of_space_loses_nothing(cli, vault):
    resource = pytest.importorskip("resource")
    write_files(vault, {"MEMORY.md": "# Me\n\n" + "- An old and valued line\n" * 800})
    sheet(vault, "- Cone 6")
    (name,) = distill(cli).values()
    before = snapshot(vault)
    done = subprocess.run(
        [sys.executable, "-B", LAUNCHER, "inbox", "apply", name],
        env=cli.env,
        cwd=cli.home,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert (done.returncode, snapshot(vault)) == (2, before)
    assert b"Nothing was written" in done.stderr
    cli("inbox", "apply", name)
    assert "Cone 6" in read(vault / "MEMORY.md")


def test_approved_lines_become_durable_facts_once_with_their_links(cli, vault):
    lines = "- Ask [[Ana|her]] about [[Raku]]\n* [Preference] Matte, see [notes](../notes/Glaze%20log.md)\n"
    write_files(vault, {APPROVED: f"# Approved\n\n{lines}", "Ana.md": "", "memory/notes/Glaze log.md": ""})
    assert [(item["id"], item["kind"]) for item in cli.json("inbox")["items"]] == [("approved", "proposal")]
    assert "[[Raku]]" in cli("inbox", "show", "approved").stdout
    expected = [
        "- [FACT] Ask [[Ana|her]] about [[Raku]] (importance: 0.7)",
        "- [PREFERENCE] Matte, see [notes](memory/notes/Glaze%20log.md) (importance: 0.7)",
    ]
    cli("inbox", "apply")
    assert (facts(vault), read(vault / APPROVED), cli.json("inbox")["items"]) == (expected, "# Approved\n", [])
    assert "Ask [[Ana|her]] about [[Raku]]" in read(vault / "memory/durable/Category-fact.md")

    write_files(vault, {APPROVED: lines})
    cli("inbox", "apply", now="2031-04-10T09:00")
    assert not (vault / "memory/2031-04-10.md").exists()
    assert not (vault / "MEMORY.md").exists()


@pytest.mark.parametrize(
    "typed",
    [
        "One\nTwo words\n",
        "\ufeff---\r\ntags: x\r\n---\r\nApproved\r\n========\r\n\r\n1. One\r\n2. Two\r\n   words",
        "> One fact a line.\n\nKeep these:\n- [x] One\n- [ ] Not yet\n- Two\nwords\n%%\n- Hidden\n%%\n",
        "# Approved\r-\xa0One\x00\r\x1b[32m-\u3000Two\xa0words\x1b[0m\r",
        "[fact|0.7] One\n[FACT] Two words (importance: 0.70, must_remember)\n",
        "- One (importance: 0.7)\n- [observation] Two words\n- One\n",
    ],
)
def test_approved_lines_as_people_type_them(cli, vault, typed):
    write_files(vault, {"memory/inbox/Approved.md": typed})
    cli("inbox", "apply")
    assert facts(vault) == ["- [FACT] One (importance: 0.7)", "- [FACT] Two words (importance: 0.7)"]
    assert cli("preflight").stdout == ""


def test_any_apply_takes_the_approved_lines_and_leaves_a_bad_one_by_its_number(cli, vault):
    sheet(vault, "- Cone 6")
    write_files(vault, {APPROVED: f"- [WIP] Token {fake_token()}\n- [FACT] Loud (importance: 9)\n"})
    assert f"{APPROVED}:2" in cli("inbox", "apply", *distill(cli).values()).stdout
    assert facts(vault) == ["- [FACT] \\[WIP] Token [redacted] (importance: 0.7)"]
    assert read(vault / APPROVED) == "- [FACT] Loud (importance: 9)\n"


def test_only_facts_that_still_hold_are_proposed(cli, vault):
    def remember(text, *options, at):
        cli("remember", text, "--importance", "0.9", *options, now=f"2031-04-09T{at}")

    remember("The kiln is fired on Mondays", at="09:00")
    remember("Firing moved to the weekend", "--supersedes", "The kiln is fired on Mondays", at="09:10")
    remember("The glaze recipe uses lead", at="09:20")
    cli("forget", "The glaze recipe uses lead", now="2031-04-09T09:30")
    cli("checkpoint", stdin={"candidates": ["The glaze recipe uses lead"]})
    remember("The staging database listens on port 5433", at="09:40")
    remember("The staging database listens on port 6544", at="09:50")
    assert [each["text"] for each in cli.json("distill")["proposals"]] == [
        "Firing moved to the weekend (2031-04-09)",
        "The staging database listens on port 6544 (2031-04-09)",
    ]


@pytest.mark.parametrize("fact", ["Fire the kiln on Tuesday", "Run `fire --cone 6` for [glazed] *pots* #kiln"])
@pytest.mark.parametrize("how", ["replaced", "withdrawn", "private"])
def test_a_line_that_stopped_holding_while_it_waited_is_neither_shown_nor_applied(cli, vault, how, fact):
    request = {"project": "kiln", "facts": [{"text": text, "kind": "rule"} for text in (fact, "Wedge all clay")]}
    cli("closeout", stdin=request)
    names = {"Wedge" in text: name for text, name in distill(cli).items()}
    handle = f"{DAY}:{next(n for n, line in enumerate(read(vault / DAY).splitlines(), 1) if 'ire' in line)}"
    if how == "private":
        page = vault / "memory/projects/kiln.md"
        page.write_text(read(page).replace("---\n", "---\nprivate: true\n", 1), encoding="utf-8")
    else:
        cli(*(["forget"] if how == "withdrawn" else ["remember", "Use the shared oven", "--supersedes"]), handle)
    listed = {item["id"]: item for item in cli.json("inbox")["items"]}
    assert (listed[names[False]]["preview"], listed[names[False]]["path"]) == ("(no longer applies)", "")
    assert ("Wedge" in listed[names[True]]["preview"]) == (how != "private")
    for action in ("show", "apply"):
        assert f"{names[False]} repeats a fact" in cli("inbox", action, names[False], code=1).stderr
    assert not (vault / "MEMORY.md").exists()
    cli("inbox", "skip", names[False])
