"""`merge A B`."""

import json

import pytest
from support import TODAY, read, snapshot, write_files

KEPT, FOLDED = "memory/notes/Retry policy.md", "memory/notes/old/Backoff.md"
HEAD = "---\ntype: concept\nstatus: active\nsource: a call\n"
FILES = {
    KEPT: f"{HEAD}created: 2031-04-05\ntags: [jobs]\n---\n"
    "# Retry policy\n\nRetry.\n\n## Rules\n\n- Three tries\n\n## End\n",
    FOLDED: f"{HEAD}created: 2031-04-01\ntags: [ops]\nOwner: Ana\nweight: 3\n---\n"
    "# Backoff\n\nRetry.\n\nSee [it](../../../Map.md).\n\n"
    "## Rules\n\n* Three tries\n- Wait longer ^w1\n  - doubling\n\n### Code\n\n```\nRetry.\n\n- Three tries\n```\n",
    "Map.md": "[[Retry policy]]",
    "a.md": "[[Retry policy]]",
    "b.md": "[[Retry policy]]",
    "c.md": "[[Retry policy]]",
    "Home.md": '---\r\nup: "[[Backoff]]"\r\n---\r\n'
    "[[Backoff#Backoff|it]] ![[Backoff#^w1]] [x](Backoff.md#Code) `[[Backoff]]`\r\n",
    "Secret.md": "---\nprivate: true\n---\nQuokka [[old/Backoff]]\n",
    "Board.canvas": json.dumps({"nodes": [{"file": FOLDED}, {"text": "[[Backoff]]"}], "x": 1}, indent=1),
}


def test_the_better_linked_note_takes_in_the_other(cli, vault):
    cli("refresh", "--workspace", write_files(vault, FILES))
    before = snapshot(vault)
    assert "Quokka" not in cli("merge", "Backoff", "Retry policy", "--dry-run").stdout
    assert snapshot(vault) == before

    said = cli("merge", "Backoff", "Retry policy").stdout
    assert f"kept {KEPT}" in said and "Secret" not in said
    properties, _, body = read(vault / KEPT).partition("\n---\n")
    assert body == (
        "# Retry policy\n\nRetry.\n\nSee [it](../../Map.md).\n\n## Rules\n\n- Three tries\n- Wait longer ^w1\n"
        "  - doubling\n\n### Code\n\n```\nRetry.\n\n- Three tries\n```\n\n## End\n"
    )
    assert properties == (
        f"{HEAD}created: 2031-04-01\ntags:\n  - jobs\n  - ops\nOwner: Ana\nweight: 3\naliases:\n  - Backoff\n"
        f'supersedes:\n  - "[[Backoff]]"\nupdated: {TODAY}'
    )
    assert "status: superseded" in read(vault / FOLDED)
    assert read(vault / FOLDED).endswith("# Backoff\n\n> [!warning] Superseded by [[Retry policy]]\n")
    assert read(vault / "Home.md") == (
        '---\r\nup: "[[Retry policy]]"\r\n---\r\n'
        "[[Retry policy|it]] ![[Retry policy#^w1]] [x](Retry%20policy.md#Code) `[[Backoff]]`\r\n"
    )
    assert "Quokka [[Retry policy]]" in read(vault / "Secret.md")
    assert json.loads(read(vault / "Board.canvas"))["nodes"] == [{"file": KEPT}, {"text": "[[Retry policy]]"}]
    cli("doctor")
    assert cli("merge", FOLDED, KEPT).stdout.startswith("Nothing to change")
    cli("undo")
    assert snapshot(vault) == before


def test_an_unclosed_fence_and_a_link_to_the_old_title_survive_the_move(cli, vault):
    write_files(vault, {"A.md": "# A\n\n## End\n", "B.md": "# B\n\n[[#B]]\n\n```\ncode"})
    cli("merge", "A", "B")
    assert read(vault / "A.md").endswith("# A\n\n[[A]]\n\n```\ncode\n```\n\n## End\n")
    cli("doctor")


def test_an_empty_note_is_never_the_one_kept(cli, vault):
    write_files(vault, {"Retry policy.md": "", "retry-policy.md": "Full\n", "Home.md": "[[Retry policy]]"})
    cli("merge", "Retry policy.md", "retry-policy.md")
    assert read(vault / "Home.md") == "[[retry-policy]]"
    cli("doctor")


@pytest.mark.parametrize("frontmatter", [True, False])
def test_merging_what_closeouts_wrote_keeps_the_chain_whole(cli, vault, frontmatter):
    marker = vault / "memory/VAULT.md"
    marker.write_bytes(marker.read_bytes().replace(b"---\n", f"---\nfrontmatter: {frontmatter}\n".encode(), 1))
    for task, decision in enumerate(
        [
            {"title": "Use Redis", "why": "Fast"},
            {"title": "Jobs in a table", "why": "One commit", "supersedes": "Use Redis", "files": ["a.py"]},
            {"title": "Postgres queue", "why": "Fewer parts"},
        ]
    ):
        cli("closeout", stdin={"task": f"Task {task}", "decisions": [decision]})
    write_files(vault, {f"{n}.md": "[[Postgres queue]]" for n in range(3)})
    cli("merge", "Jobs in a table", "Postgres queue")
    kept = read(vault / "memory/decisions/Postgres queue.md")
    assert kept.endswith("## Why\n\nFewer parts\n\nOne commit\n")
    assert ("a.py" in kept, "#Task 1" in kept, kept.lower().count("status:")) == (True, True, 1)
    cli("doctor")


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ("Map", "Map.md", "both names mean Map.md"),
        ("Map", "Retry polcy", f"closest: {KEPT}"),
        ("Map", "Plan", "several notes"),
        ("Map", "Secret", "only one of the two notes is private"),
        ("Map", "SESSION-STATE.md", "not a note on one subject"),
        ("Map", "memory/2031-04-01.md", "not a note on one subject"),
        ("Map", "Bad", "bad properties"),
    ],
)
def test_refusals_change_nothing(cli, vault, first, second, reason):
    more = {"n/Plan.md": "n", "s/Plan.md": "s", "memory/2031-04-01.md": "Day", "Bad.md": "---\na: b: c\n---\n"}
    before = snapshot(write_files(vault, {**FILES, **more}))
    assert reason in cli("merge", first, second, code=1).stderr
    assert snapshot(vault) == before


def test_words_stay_under_the_headings_that_gave_them_their_meaning(cli, vault):
    kept = "# A\n\n## Chosen\n\n- Redis\n\n## Redis\n\n### Cons\n\n- Loses jobs\n"
    folded = "# B\n\n## Rejected\n\n- Redis\n\n## Redis\n\n### Cons\n\n- Loses jobs\n- Costs\n"
    folded += "\n## Postgres\n\n### Cons\n\n- Slower\n- Costs\n"
    write_files(vault, {"A.md": kept, "B.md": folded})
    cli("merge", "A", "B")
    assert read(vault / "A.md").endswith(
        f"{kept}- Costs\n\n## Rejected\n\n- Redis\n\n## Postgres\n\n### Cons\n\n- Slower\n- Costs\n"
    )


def test_code_that_differs_only_in_its_indentation_is_kept(cli, vault):
    write_files(vault, {"A.md": "# A\n\n```\na:\n  b: 1\n```\n", "B.md": "# B\n\n```\na:\nb: 1\n```\n"})
    cli("merge", "A", "B")
    assert read(vault / "A.md").endswith("```\na:\n  b: 1\n```\n\n```\na:\nb: 1\n```\n")


def test_a_footnote_still_cites_its_own_source(cli, vault):
    kept = "# A\n\nHot[^1] and dry[^2]\n\n[^1]: Ames\n\n[^2]: Bell\n"
    write_files(vault, {"A.md": kept, "B.md": "# B\n\nCold[^1] `[^1]` too[^2]\n\n[^1]: Cole\n\n[^2]: Bell\n"})
    cli("merge", "A", "B")
    assert read(vault / "A.md").endswith(f"{kept}\nCold[^1-2] `[^1]` too[^2]\n\n[^1-2]: Cole\n")


@pytest.mark.parametrize(("label", "line"), [("[doc]", "[Doc]: https://{}.example"), ("^b1", "Of {} ^b1")])
def test_a_label_with_two_meanings_is_for_the_user_to_rename(cli, vault, label, line):
    before = snapshot(write_files(vault, {f"{name}.md": line.format(name) for name in "AB"}))
    assert f"define {label} differently" in cli("merge", "A", "B", code=1).stderr
    assert snapshot(vault) == before
