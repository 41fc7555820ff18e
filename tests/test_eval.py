"""`eval` replays a vault's retrieval cases."""

import json

import pytest
from support import ROOT, write_files

NOTES = {
    "Kiln.md": "The kiln fires clay.",
    "Old glaze.md": "---\nstatus: archived\n---\nLead glaze.",
    "Wheel.md": "---\ncreated: 2031-03-01\n---\nThe wheel spins clay.",
}


def replay(cli, cases, *arguments, code):
    text = cases if isinstance(cases, str) else json.dumps(cases)
    folder = write_files(cli.base / "notes", {**NOTES, "memory/eval.json": text})
    return cli("eval", "--workspace", folder, *arguments, code=code)


def test_the_example_vault_holds_its_floor(cli):
    report = cli.json("eval", "--workspace", ROOT / "examples" / "vault")
    assert report["passed"] >= 15
    firsts = [rank == 1 for case in report["cases"] for rank in case["ranks"].values()]
    assert sum(firsts) >= 0.9 * len(firsts)


def test_cases_pass_however_the_file_is_saved_and_the_notes_are_named(cli):
    cases = [
        {"question": "kiln", "expect": "[[kiln]]"},
        {"question": "glaze", "expect": ["Old glaze.md"], "not_current": ["Old glaze"]},
        {"question": "wheel", "as_of": "1 February 2031", "unknown": True},
    ]
    text = "\ufeff" + json.dumps(cases, indent=2).replace("\n", "\r\n")
    assert replay(cli, text, code=0).stdout == "3 of 3 cases passed\n"


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        ({"question": "kiln", "expect": ["Wheel"]}, "Wheel.md was not found"),
        ({"question": "kiln clay", "expect": ["Wheel"]}, "Wheel.md is number 2"),
        ({"question": "kiln", "not_current": ["Kiln"]}, "Kiln.md is shown as current"),
        ({"question": "kiln", "not_current": ["Klin"]}, 'no note is named "Klin"'),
        ({"question": "kiln", "unknown": True}, "coverage is medium"),
    ],
)
def test_a_miss_exits_1(cli, case, fault):
    assert fault in replay(cli, [case], "--top", "1", code=1).stdout


@pytest.mark.parametrize(
    ("cases", "cause"),
    [
        ("[{", "not valid JSON"),
        ([], "list of cases"),
        ([{"expect": "Kiln"}], 'case 1: "question" is missing'),
        ([{"question": "kiln"}], "checks nothing"),
        ([{"question": "kiln", "expected": ["Kiln"]}], 'unknown key "expected"'),
        ([{"question": "kiln", "expect": [{}]}], '"expect[0]" must be a string'),
        ([{"question": "kiln", "expect": "Kiln", "as_of": "soon"}], "must be a date"),
    ],
)
def test_bad_cases_are_named(cli, cases, cause):
    assert cause in replay(cli, cases, code=2).stderr


def test_no_cases_is_not_a_pass(cli, vault):
    assert "no cases" in cli("eval", code=2).stderr
