"""Decision records, in the shapes that people write them."""

import random

import pytest

from obsidian_memory.markdown.note import Note
from obsidian_memory.model.decision_records import read_decision_record

BODY = "\n\n## Context\n\nThe canal plan was rejected and superseded by 9 others.\n\n## Decision\n\nBy barge.\n"
SAID = {
    "active": [
        *(f"Accepted\n\n{line}" for line in ("Superseded by: none", "**Superseded by:** —", "- Superseded by:")),
        "Proposed 2020-01-01, accepted 2020-02-01",
        "Architecture review board approved",
        "Accepted, pending the rollout",
        "Accepted, deprecated calls are removed",
        "Amended by ADR-4",
    ],
    "deprecated": [
        "Accepted on 2021-03-01, deprecated on 2023-01-01",
        "No longer accepted",
        "- 2023-01-01 Deprecated\n- 2021-03-01 Accepted",
        "- Jan 5, 2023: Deprecated\n- Mar 1, 2021: Accepted",
        "Accepted (now deprecated)",
    ],
    "superseded": ["Accepted\n\nSuperseded by:\n- [rail](0002-rail.md)", "Accepted\n\nSuperseded by the rail plan"],
    "proposed": ["Under review", "To be approved", "Hylätty"],
}


def read(head, path="docs/adr/0001-barge.md"):
    title = "" if head.startswith("---") else "# 1. Ship by barge\n\n"
    return read_decision_record(Note(path, title + head + BODY))


@pytest.mark.parametrize(
    ("head", "status", "newer"),
    [
        ("", "active", []),
        ("## Status\n\nAccepted", "active", []),
        ("## Status\n\nSuperceded by [2. Use rail](0002-rail.md)", "superseded", ["0002-rail.md"]),
        ("## Status\n\nAccepted\n\nSuperseded by [2. Rail](0002-rail.md)", "superseded", ["0002-rail.md"]),
        ("## Status\n\nAccepted\n\nAmended by [2. Rejected cargo](0002-cargo.md)", "active", []),
        ("## Status\n\n2020-01-01 proposed\n2020-02-01 accepted", "active", []),
        ("## Status\n\nAccepted. The earlier draft was rejected.", "active", []),
        ("## Status\n\n- [ ] Proposed\n- [x] Accepted\n- [ ] Rejected", "active", []),
        ("## Status\n\n~~Accepted~~ Deprecated", "deprecated", []),
        ("## Status\n\nPartly superseded by [2](0002-rail.md)", "active", []),
        ("## Status\n\nSuperseded in part by ADR-2", "active", []),
        ("## Status: Rejected", "rejected", []),
        ("## 状态\n\n已废弃", "deprecated", []),
        ("---\nstatus: superseded by ADR-0015\n---\n# Barge", "superseded", ["ADR-15"]),
        ("---\nstatus: on hold\n---\n# Barge", "proposed", []),
        ('---\nsuperseded-by: "[[0002-rail]]"\n---\n# Barge', "superseded", ["0002-rail"]),
        ("---\nparent: Decisions\n---\n# Barge\n\n* Status: rejected", "rejected", []),
        ("- Status: superseded by [rail](20201016-rail.md) <!-- optional -->", "superseded", ["20201016-rail.md"]),
        ("- **Status:** Accepted\n- **Superseded by:** None", "active", []),
        ("**Date:** 2020-01-01. **Status:** draft.", "proposed", []),
        ("Status: Accepted (superseded by ADR 7 on 2021-03-04)", "superseded", ["ADR-7"]),
        ("Status: Proposed → Accepted", "active", []),
        ("| | |\n|---|---|\n| Status | Superseded |\n| Superseded by | 0004 |", "superseded", ["ADR-4"]),
        ("| Status | Date |\n|---|---|\n| Rejected | 2020-01-01 |", "rejected", []),
        ("> **This ADR has been superseded by [2](0002-rail.md).**", "superseded", ["0002-rail.md"]),
        ("**These prices have been superseded by [2](0002-rail.md).**", "active", []),
        *((f"## Status\n\n{said}", status, []) for status, sayings in SAID.items() for said in sayings),
        ("Status\n------\n\nRejected\n\nNotes\n-----\n\nAccepted by nobody", "rejected", []),
        ("**Status**\n\n**Rejected**\n\n**Notes**\n\nAccepted by nobody", "rejected", []),
        ("## Current status\n\nRejected", "rejected", []),
        ("## Estado\n\nRechazado", "rejected", []),
        ("## Estado\n\nAceptado", "active", []),
        ("## Statut\n\nRemplacé par ADR-0002", "superseded", ["ADR-2"]),
        ("Статус: отклонено", "rejected", []),
        ("Статус: не принято", "rejected", []),
        ("## ステータス\n\n却下", "rejected", []),
        ("```\nStatus: rejected\n```", "active", []),
    ],
)
def test_status_and_successor(head, status, newer):
    record = read(head)
    assert (record.status, record.superseded_by) == (status, newer)


@pytest.mark.parametrize(
    ("head", "older"),
    [
        ("## Status\n\nAccepted\n\nSupersedes [3. Use carts](0003-carts.md)", ["0003-carts.md"]),
        ("- Status: accepted\n\n## Links\n\n- Supersedes [carts](20200926-carts.md)", ["20200926-carts.md"]),
        ("Status: accepted\nSupersedes: ADR-003 and ADR-004; see ADR-9", ["ADR-3", "ADR-4"]),
        ("Status: accepted\nSupersedes: ADR-022, section 2", []),
        ("Status: accepted\nSupersedes: the plan of 2020-01-01", []),
        ("Status: proposed\nSupersedes: ADR-3", []),
        ("## Status\n\nAccepted\n\nReplaces 15 shell scripts with one tool.", []),
        ("## Status\n\nAccepted\n\nReplaces 15 and 16.", ["ADR-15", "ADR-16"]),
    ],
)
def test_what_it_supersedes(head, older):
    assert read(head).supersedes == older


def test_date_and_number():
    assert (read("Date: 4 March 2021").date, read("").number) == ("2021-03-04", "ADR-1")
    assert read("| Date | 2021-03-04 |").date == "2021-03-04"
    dated = read("", "docs/adr/20200926-barge.md")
    assert (dated.date, dated.number) == ("2020-09-26", "")


def test_what_is_a_decision_record():
    assert read("Status: accepted", "design/0007-barge.md")
    assert read("", "notes/ADR-7 Barge.md")
    for path in ("docs/adr/README.md", "docs/adr/adr-template.md", "docs/adr/0000-template.md", "docs/guide.md"):
        assert not read("Status: accepted", path)
    assert not read_decision_record(Note("book/01-intro.md", "# Intro\n\nStatus: draft\n"))
    assert not read("---\ntype: decision\nstatus: draft\n---\n", "memory/decisions/Barge.md")


def test_any_text_gives_a_known_status():
    pieces = ["## Status", "Status:", "superseded by", "ADR-", "7", "[a](", "b.md)", "|", "\n", "---\n", "<!--", "~~"]
    chance = random.Random(1)
    for _ in range(300):
        record = read(" ".join(chance.choices(pieces, k=12)), "adr/ADR-1.md")
        assert record.status in ("active", "superseded", "rejected", "deprecated", "proposed")
