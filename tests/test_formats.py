"""Seeded property tests of the parsers and the edits, and the spellings that people use."""

import datetime
import random
import re

import pytest
import yaml
from support import properties, read, sections, snapshot

from obsidian_memory.markdown.code_fences import restore
from obsidian_memory.markdown.dates import parse_date
from obsidian_memory.markdown.note import Note
from obsidian_memory.markdown.properties import Properties, set_property, write_properties
from obsidian_memory.markdown.sections import append_to_section, read_sections
from obsidian_memory.markdown.text import decode, encode_like
from obsidian_memory.markdown.titles import file_name
from obsidian_memory.model.facts import read_facts

PIECES = [
    *"#|^:[]%\\/*?\"'<>`$&!{}@,.-~_=() \t",
    *("[[", "]]", "](", "%%", "<!--", "-->", "```", "$$", "---", ": ", " #", "\n", "\n\n", "\n## ", "\n- ", " ^id"),
    *("kiln", "Glaze", "CON", "null", "yes", "007", "1e3", "2031-04-09", "2031-99-99", ".md", "[FACT] ", "[ ] "),
    *("窑", "İş", "e\u0301", "😀", "\u2028", "\x85", "\xa0", "\u200b", "(importance: 0.5)", "(project: x)"),
]
BLOCK_LINES = [
    "a: 1",
    "b: 007 # keep",
    'c: "[[Kiln]]"',
    "d: 'it''s'",
    "e:\n- x\n- y",
    'f: [a, "b, c"]',
    "g: |\n  one\n  # two",
    "h:\n  nested: true",
    "# comment",
    "",
    "键 名: 值",
    "i: https://example.com/a#b",
    "j:",
    "k: long\n  wrapped",
]


def awkward(rng, most=8):
    return "".join(rng.choices(PIECES, k=rng.randint(1, most)))


def test_any_value_is_valid_yaml_that_reads_back_the_same():
    rng = random.Random(1)
    for _ in range(1500):
        values = {"one": awkward(rng), "many": [awkward(rng), awkward(rng)]}
        block = write_properties(values)
        loaded = yaml.safe_load(restore(block[4:-4]))
        as_text = {key: str(value) if isinstance(value, datetime.date) else value for key, value in loaded.items()}
        assert {**as_text, "many": list(map(str, loaded["many"]))} == values
        parsed = Properties(block)
        assert (parsed.error, parsed.values) == (None, values)


def test_a_property_edit_touches_only_its_entry():
    rng = random.Random(2)
    for _ in range(600):
        entries = rng.sample(BLOCK_LINES, rng.randint(1, 6))
        text = "---\n" + "\n".join(entries) + "\n---\n" + awkward(rng)
        for entry in Properties(text).entries:
            assert set_property(text, entry.key, entry.value) == text
        key, value = rng.choice("abcdefghijkz"), "x" + awkward(rng)
        edited = set_property(text, key, value)
        blocks = (restore(version[4 : Properties(version).end - 4]) for version in (text, edited))
        before, after = (yaml.safe_load(block) or {} for block in blocks)
        assert after == {**before, key: value}
        assert all(f"\n{entry}\n" in edited for entry in entries if not entry.startswith(f"{key}:"))
        assert edited[Properties(edited).end :] == text[Properties(text).end :]


@pytest.mark.parametrize(
    "value", ["> quoted", "{open", "*bold* text", "@name", '"a" b', "[a] b", "- item", "a: b", "[[A]], [[B]]"]
)
def test_what_yaml_rejects_is_an_error(value):
    with pytest.raises(yaml.YAMLError):
        yaml.safe_load(f"one: 1\ntwo: {value}")
    assert Properties(f"---\none: 1\ntwo: {value}\n---\n").error.line == 3


def test_reading_then_writing_is_the_identity():
    rng = random.Random(3)
    for _ in range(1000):
        data = (rng.choice(["", "\ufeff"]) + "".join(rng.choices(["a", "窑", "\n", "\r\n", "\r", " "], k=12))).encode()
        assert encode_like(data, decode(data)) == data


def test_an_edit_reads_back_the_same_whatever_the_line_endings():
    rng = random.Random(5)
    for _ in range(1000):
        original = "".join(rng.choices(["a", "b", "\n", "\r\n", "\r"], k=10)).encode()
        edited = "".join(rng.choices("ab\n", k=10))
        assert decode(encode_like(original, edited)) == edited


def test_a_title_pasted_with_no_break_spaces_is_read():
    assert Note("a.md", "#\xa0Kiln\xa0log\n").title == "Kiln\xa0log"


def test_a_new_line_does_not_inherit_a_stray_carriage_return():
    assert encode_like(b"a\n10%\r99%\n", "a\n10%\ndone\nnew\n") == b"a\n10%\rdone\nnew\n"


def test_appending_to_a_section_only_inserts():
    rng = random.Random(4)
    lines = ["## Todo", "## Done", "### Sub", "- a", "* b", "", "text", "```", "# in", "  wrapped", "> quote"]
    for _ in range(1500):
        text = "\n".join(rng.choices(lines, k=rng.randint(0, 9))) + rng.choice(["", "\n"])
        edited = append_to_section(text, ("Todo",), "- new")
        at = next((i for i, (a, b) in enumerate(zip(text, edited)) if a != b), len(text))
        assert edited.endswith(text[at:]) and "- new" in edited.split("\n")
        todo = next(section for section in read_sections(edited) if section.title == "Todo")
        assert "- new" in edited[todo.body : todo.end]


def test_any_title_gives_a_name_that_windows_and_links_accept():
    rng = random.Random(5)
    for _ in range(3000):
        name = file_name(awkward(rng, 60))
        assert re.fullmatch(r'[^\\/:*?"<>|#^\[\]\x00-\x1f. ]([^\\/:*?"<>|#^\[\]\x00-\x1f]*[^. ])?', name), name
        assert "%%" not in name and len(name.encode()) < 150 and name.partition(".")[0].strip().upper() != "CON"


@pytest.mark.parametrize("seed", range(6))
def test_b23_any_text_gives_a_coherent_vault(cli, vault, seed):
    rng = random.Random(seed)

    def words():
        return f"{awkward(rng)} w{rng.randrange(10**6)} {awkward(rng)}"

    requests = []
    for number in range(4):
        request = {
            "task": words(),
            "project": words() if number else "[old] app: v2",
            "changed": [words(), awkward(rng)],
            "decisions": [{"title": words(), "why": words(), "rejected": [words()], "keywords": [words()]}],
            "bugs": [{"title": words(), "error": words(), "fix": words(), "tags": [words()]}],
            "notes": [{"title": words(), "text": words(), "source": words()}],
            "facts": [{"text": words()}],
            "open": [words()],
            "state": words(),
        }
        if number % 2:
            request.update(project=requests[-1]["project"], state=requests[-1]["state"])
            request["decisions"][0]["supersedes"] = requests[-1]["decisions"][0]["title"]
        requests.append(request)
        cli("closeout", stdin=request)
    assert cli.json("doctor", code=None)["findings"] == []
    assert len(sections(read(vault / "memory/2031-04-09.md"))) == 4
    assert len(list((vault / "memory/durable/items").rglob("*.md"))) == 4
    assert all(properties(path)["type"] for path in (vault / "memory").glob("*/**/*.md"))
    before = snapshot(vault)
    for request in requests:
        cli("closeout", stdin=request)
    assert snapshot(vault) == before


@pytest.mark.parametrize(
    "typed",
    [
        "2031-04-19",
        "2031/4/19",
        "2031.04.19",
        "2031-04-19T10:30:00",
        "19 April 2031",
        "Apr 19th, 2031",
        "2031年4月19日",
        "20310419",
        "19/04/2031",
        "04/19/2031",
        "[[2031-04-19]]",
    ],
)
def test_date_spellings(typed):
    assert parse_date(typed) == "2031-04-19"


@pytest.mark.parametrize("typed", ["04/05/2031", "2031-02-30", "soon", "{{date}}"])
def test_what_is_not_one_date(typed):
    assert parse_date(typed) == ""


@pytest.mark.parametrize(
    "text",
    [
        "---\nstatus: archived\ntags: [a, b]\n---\n",
        "\n\n---\nStatus: Archived\nTags: a, b\n---\n",
        "# Title\n\n---\nstatus: 'archived' # old\ntags:\n- a\n- '#b'\n---\n",
        '---\n{"status": "archived", "tags": ["a", "b"]}\n---\n',
        "# Title\n\n**Status:** archived\nTags: a, b\n",
    ],
)
def test_fields_as_people_type_them(text):
    note = Note("memory/decisions/2031-04-09 Title.md", text)
    assert (note.status, note.tags, note.type, note.date) == ("archived", ["a", "b"], "decision", "2031-04-09")


@pytest.mark.parametrize(
    "line",
    [
        "- [PREFERENCE] No importance",
        "- [FACT] Too high (importance: 9)",
        "- [FACT] x (importance: high)",
        "- No kind (importance: 0.9)",
        "[decision|0.8]",
    ],
)
def test_a_near_miss_is_reported(line):
    facts, misses = read_facts(f"# Day\n\n{line}\n")
    assert not facts and [number for number, _ in misses] == [3]


@pytest.mark.parametrize(
    "line", ["- [ ] A box", "- [WIP] A label", "- [fact](https://example.com) a link", "- [[Note]]"]
)
def test_what_is_no_fact_at_all(line):
    assert read_facts(line) == ([], [])


def test_a_hash_inside_a_wrapped_quote_starts_no_comment():
    block = 'a: "x\n  # y"\n  # comment\nb: c\n'
    read = Properties(f"---\n{block}---\n")
    assert (read.error, read.values) == (None, yaml.safe_load(block))


def test_a_line_under_a_section_is_no_field():
    assert Note("a.md", "## Ticket\nStatus: archived\n").status == "active"


def test_of_two_values_for_private_true_wins():
    assert Note("a.md", "---\nprivate: false\nprivate: true\n---\n").private
