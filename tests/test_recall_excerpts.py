"""An excerpt holds the answer, and words match in whatever form they were written."""

import random

import pytest
from support import write_files

from obsidian_memory.index.terms import folded, spaced, unspaced
from obsidian_memory.search.excerpts import visible

OTHERS = {f"other/{number}.md": f"Shelf {number} was dusted and painted.\n" for number in range(12)}
RECORD = """# 4. One glaze room

## Status

Accepted

## Context

Glazes are mixed in the cellar today, on a bench that came from Tollund Brothers. {filler}

## Decision

Mix everything in the annex.

## Consequences

{filler} The extractor fan needs its own fuse.
""".format(filler="Dust gathers there. " * 20)


@pytest.fixture
def ask(cli):
    def ask(notes, question):
        return cli.json("recall", "--workspace", write_files(cli.base / "notes", {**OTHERS, **notes}), question)

    return ask


@pytest.mark.parametrize(
    ("question", "also"),
    [("where are glazes mixed", ""), ("Tollund Brothers bench", "Context: "), ("extractor fuse", "own fuse")],
)
def test_a_decision_comes_before_whatever_else_matched(ask, question, also):
    excerpt = ask({"docs/adr/0004-glaze.md": RECORD}, question)["hits"][0]["excerpt"]
    assert excerpt.startswith("Mix everything in the annex.") and also in excerpt
    assert ("cellar" in excerpt) == (also == "Context: ")


@pytest.mark.parametrize("body", ["", "Bought second hand. " * 40])
def test_the_property_that_was_asked_for_comes_first(ask, body):
    note = f"---\ncolour: grey\nphoto: https://example.test/a.png\nvoltage: 230\n---\n{body}"
    answer = ask({"Big kiln.md": note}, "What voltage is the big kiln?")
    assert answer["coverage"] in ("medium", "high")
    assert answer["hits"][0]["excerpt"].startswith("voltage: 230") and "https" not in answer["hits"][0]["excerpt"]


def test_our_own_properties_are_not_shown(cli, vault):
    cli("closeout", stdin={"task": "Plan", "decisions": [{"title": "Fire on propane", "why": "It is cheap"}]})
    newer = {"title": "Go electric", "why": "No fumes", "supersedes": ["Fire on propane"], "files": ["propane.py"]}
    cli("closeout", stdin={"task": "Drop propane", "decisions": [newer]})
    hit = cli.json("recall", "propane decision")["hits"][0]
    assert (hit["title"], hit["excerpt"].split()) == ("Go electric", ["##", "Why", "No", "fumes"])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_wrapped_prose_is_shown_from_the_start_of_its_sentence(ask, newline):
    lines = ["Dust gathers here. Pots that were thrown on a Monday must stand on the", "drying rack for a week."]
    items = ["- Bowls that were thrown on a Monday must stand in the cupboard", "- Mugs go to the attic"]
    notes = {"Pots.md": newline.join(lines), "Bowls.md": newline.join(items)}
    assert ask(notes, "drying rack")["hits"][0]["excerpt"].startswith("Pots that were thrown")
    assert ask(notes, "attic")["hits"][0]["excerpt"].startswith("- Mugs")


def test_a_procedure_starts_at_its_first_step_or_marks_the_cut(ask):
    steps = [f"{number}. Turn dial {number} and wait until the lamp is out." for number in range(1, 21)]
    steps[2], steps[11] = "3. Open the damper.", "12. Seal the spyhole."
    notes = {"Firing.md": "\n".join(steps)}
    early, late = (ask(notes, word)["hits"][0] for word in ("damper", "spyhole"))
    assert (early["line"], late["line"]) == (1, 12)
    assert early["excerpt"].startswith("1. Turn") and "damper" in early["excerpt"] and early["excerpt"].endswith("…")
    assert late["excerpt"].startswith("… 12. Seal")


def test_hidden_text_is_not_shown_but_code_is(ask):
    note = "%%\nkiln gossip\n%%\nThe kiln <!-- gossip --> prints `%%d <!-- x -->` %%gossip%% "
    note += "![a](https://example.test/a.png) ![[b.png]] on start.\n"
    hit = ask({"Panel.md": note}, "kiln")["hits"][0]
    assert (hit["line"], " ".join(hit["excerpt"].split())) == (4, "The kiln prints `%%d <!-- x -->` on start.")


def test_hiding_keeps_every_line_in_place():
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices(["a", "\n", "%%", "<!--", "-->", "`", "```", "<div", ">"], k=20))
        assert visible(text).count("\n") == text.count("\n")


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Печи остывают в подвале", "где остывает печи"),
        ("Ключ от мастерской лежит у сторожа", "мастерская"),
        ("Ёмкость стоит под столом", "емкость"),
        ("Die Brennofentür klemmt", "Ofentür"),
        ("Die Glasur tropft", "Kupferglasur"),
        ("Die Straße ist gesperrt", "Strasse"),
        ("Los hornos cerámicos están fríos", "horno cerámica"),
        ("Ο φούρνος είναι κρύος", "φουρνος"),
        ("الفُرْنُ بَارِدٌ", "الفرن"),
        ("الفرن بارد", "الفُرْنُ"),
        ("भट्ठी की चाबी दराज़ में है", "चाबी"),
        ("เตาเผาอยู่หลังโรงงาน", "โรงงาน"),
        ("ឡដុតនៅខាងក្រោយរោងចក្រ", "រោងចក្រ"),
        ("ｶﾞﾗｽの棚", "ガラス"),
        ("ＫＩＬＮ２号", "kiln2"),
        ("⚠️Propane is low", "propane"),
        ("The roadtrip was long", "road trip"),
    ],
)
def test_a_word_matches_in_another_form(ask, text, question):
    answer = ask({"Found.md": text}, question)
    assert [hit["path"] for hit in answer["hits"]] == ["Found.md"]
    assert answer["coverage"] in ("medium", "high")


@pytest.mark.parametrize(
    ("text", "question"), [("เตาเผาอยู่หลังโรงงาน", "ธนาคาร"), ("भट्ठी की चाबी", "चोब"), ("An instant glaze", "haiku")]
)
def test_another_word_with_some_of_the_letters_is_doubted(ask, text, question):
    assert ask({"Near.md": text}, question)["coverage"] in ("low", "none")


def test_spacing_and_folding_hold_in_any_script():
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices("aB ßёйเต้ารู่ｶﾞ窯فُ", k=chance.randrange(30)))
        assert sorted(unspaced(spaced(text)[0])) == sorted(text)
        assert folded(folded(text)) == folded(text)


def test_logseqs_own_properties_are_not_shown(cli):
    own = "  id:: 6571f3a2-1b2c-4d5e-8f90-a1b2c3d4e5f6\n  collapsed:: true\n"
    notes = write_files(
        cli.base / "notes", {"Kiln.md": f"- Firing takes nine hours\n{own}  cone:: six\n- Let it cool\n"}
    )
    (hit,) = cli.json("recall", "firing hours", "--workspace", notes)["hits"]
    assert hit["excerpt"].split() == [
        "-",
        "Firing",
        "takes",
        "nine",
        "hours",
        "cone::",
        "six",
        "-",
        "Let",
        "it",
        "cool",
    ]
