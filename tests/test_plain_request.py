"""Requests as `key: value` lines, from stdin or a file, and the looser forms of a value."""

import json
import random

import pytest
import yaml
from support import read, write_files

from obsidian_memory.cli.request_text import parse_request
from obsidian_memory.errors import Failure
from obsidian_memory.operations.closeout.shape import CHECKPOINT, CLOSEOUT, read_checkpoint, read_closeout

WORDS = [
    "plain",
    "a: b",
    "#12",
    "[[Note]]",
    "{x}",
    '{"a": 1}',
    "it's",
    '"so"',
    "$HOME",
    "`ls`",
    "C:\\new",
    "- x",
    "端口",
]
WORDS += ["yes", "1.10", "|", ">", "*.py", "&a", "!x", "%", "@me", "a, b", "why: not", "[x]", "~", "'", '"', "\\"]


def closeout(text):
    return read_closeout(parse_request(text, CLOSEOUT.schema))


def sentence(rng):
    return " ".join(["So", *rng.choices(WORDS, k=rng.randint(0, 4))])


def paragraph(rng):
    lines = [rng.choice(["", "", "  ", "\t"]) + " ".join(rng.choices(WORDS, k=2)) for _ in range(rng.randint(0, 4))]
    return "\n".join([sentence(rng), *(rng.choice(["", "", "\n"]) + line for line in lines)])


def any_request(rng):
    def some(make):
        return [make() for _ in range(rng.randint(1, 3))]

    request = {
        "task": sentence(rng),
        "changed": some(lambda: sentence(rng)),
        "decisions": some(lambda: {"why": paragraph(rng), "rejected": some(lambda: sentence(rng)), "title": "T"}),
        "bugs": some(lambda: {"title": sentence(rng), "error": paragraph(rng), "distinct": True}),
        "facts": some(lambda: {"text": sentence(rng), "importance": 0.5}),
    }
    return dict(rng.sample(list(request.items()), rng.randint(1, len(request))))


def as_typed(mapping, step, list_step, bullet):
    """The lines of a request with no quotes or escapes at all."""
    for key, value in mapping.items():
        if isinstance(value, list):
            yield f"{key}:"
            for item in value:
                first, *rest = as_typed(item, step, list_step, bullet) if isinstance(item, dict) else [item]
                yield from (f"{list_step}{bullet}{first}", *(list_step + " " * len(bullet) + line for line in rest))
        elif "\n" in str(value):
            yield from (f"{key}: |", *(step + line for line in value.split("\n")))
        else:
            yield f"{key}: {value}"


def test_any_text_arrives_as_typed_however_it_is_indented():
    for seed in range(500):
        rng = random.Random(seed)
        request, margin = any_request(rng), rng.choice(["", "", "  "])
        style = rng.choice(["  ", "    ", "\t"]), rng.choice(["", "  ", "    "]), rng.choice(["- ", "* ", "-   "])
        text = "\n".join(margin + line for line in as_typed(request, *style))
        assert closeout(text) == request, text


def test_what_a_yaml_library_writes_means_the_same():
    class Dumper(yaml.SafeDumper):
        def represent_str(self, text):
            return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)

    Dumper.add_representer(str, Dumper.represent_str)
    for seed in range(200):
        request = any_request(random.Random(seed))
        text = yaml.dump(request, Dumper=Dumper, allow_unicode=True, width=10_000, explicit_start=seed % 2)
        assert closeout(text) == request, text


def test_damaged_input_is_read_or_refused_and_loses_no_word():
    read = 0
    for seed in range(1500):
        rng = random.Random(seed)
        lines = list(as_typed(any_request(rng), "  ", "  ", "- "))
        at = rng.randrange(len(lines) + 1)
        start = rng.choice(["", "- ", "# ", "task: ", "why: ", "changed: [", "title: '", "| ", "facts: {"])
        lines.insert(at, f"{' ' * rng.randint(0, 7)}{start}marker{rng.choice(['', ']', ':', chr(39)])}")
        try:
            request = closeout("\n".join(lines))
        except Failure:
            continue
        read += 1
        assert "marker" in json.dumps(request), lines
    assert read > 200


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("changed: Fixed: a, b # and c", {"changed": ["Fixed: a, b # and c"]}),
        ("changed: a\nchanged: b", {"changed": ["a", "b"]}),
        ("changed: [a, \"b, c\", 'it''s']", {"changed": ["a", "b, c", "it's"]}),
        ("changed: [[Note]]\nopen: [draft] plan [x]", {"changed": ["[[Note]]"], "open": ["[draft] plan [x]"]}),
        ('task: "a" or "b"\nstate: "C:\\Users"', {"task": '"a" or "b"', "state": "C:\\Users"}),
        ("Task: 1.10\nproject: null\nopen: []\ndone:", {"task": "1.10"}),
        ("state: >-\n  one\n  two\n\n  three", {"state": "one two\n\nthree"}),
        ("facts:\n- Staging: nightly", {"facts": [{"text": "Staging: nightly"}]}),
        ("facts:\n- Rule: Use tabs", {"facts": [{"kind": "rule", "text": "Use tabs"}]}),
        ("facts:\n-\n  text: a\n  confidence: 0.5", {"facts": [{"text": "a", "confidence": 0.5}]}),
        ("bugs:\n  title: A\n  files: a.py, b.py", {"bugs": [{"title": "A", "files": ["a.py", "b.py"]}]}),
        ("decisions:\n- title: A\n  why:\n  - b\n  - c", {"decisions": [{"title": "A", "why": "- b\n- c"}]}),
        ("bugs:\n- title: A\n  error: Oops\n    at b.js", {"bugs": [{"title": "A", "error": "Oops\nat b.js"}]}),
    ],
)
def test_what_is_plainly_meant(text, expected):
    assert closeout(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("task: a\nmore words", "line 2 of the request is neither"),
        ("task: a\ntask: b", 'gives "task" a second time'),
        ("decisions:\n  - title: A\n      why: b", 'line 3 of the request has "why:" inside a text'),
        ("decisions:\n  - name: A\n    reason: b", 'unknown key "decisions[0].name"'),
        ("facts:\n  - {kind: rule, text: a}", "keys in braces"),
        ('facts: [{"text": "a"}]', "keys in braces"),
    ],
)
def test_what_is_not_is_refused(text, cause):
    with pytest.raises(Failure) as raised:
        closeout(text)
    assert cause in str(raised.value)


@pytest.mark.parametrize("text", ["blockers:", "blockers: []"])
def test_a_checkpoint_can_say_that_no_blocker_is_left(text):
    assert read_checkpoint(parse_request(text, CHECKPOINT.schema)) == {"blockers": []}


def test_a_value_of_any_type_keeps_its_spelling():
    text = 'a: 3\nb: 1.10\nc: true\nd: "3"\ne: [x, y]\nf:\n  - z\ng: [[Note]]'
    expected = {"a": 3, "b": "1.10", "c": True, "d": "3", "e": ["x", "y"], "f": ["z"], "g": "[[Note]]"}
    assert parse_request(text, {}) == expected


def test_json_may_be_as_loose():
    loose = {"changed": "a", "decisions": {"title": "B", "tags": 5}, "facts": ["c", {"text": "d", "importance": "0.9"}]}
    assert read_closeout(loose) == {
        "changed": ["a"],
        "decisions": [{"title": "B", "tags": ["5"]}],
        "facts": [{"text": "c"}, {"text": "d", "importance": 0.9}],
    }


REQUEST = 'task: Fix the café\r\nbugs:\r\n  - title: Bad reply\r\n    error: |\r\n      {"code": 端口} \\\r\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("file", ["", "request.txt"])
def test_a_request_as_any_shell_saves_it(cli, vault, encoding, file):
    if file:
        cli("closeout", "--file", write_files(cli.home, {file: REQUEST.encode(encoding)}) / file)
        assert (cli.home / file).exists()
    else:
        cli("closeout", stdin=REQUEST.encode(encoding))
    assert '\n{"code": 端口} \\\n' in read(vault / "memory/bugs/Bad reply.md")


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("closeout", "task: Glaze"),
        ("checkpoint", '{"task": "Glaze"}'),
        ("propose", "operation: create\ntitle: Glaze\ntext: - Matte: yes\nreason: Asked"),
    ],
)
def test_a_handed_over_file_stays_until_it_is_recorded(cli, vault, command, text):
    file = write_files(cli.home, {"a.memory-request": "tusk: Glaze"}) / "a.memory-request"
    cli(command, "--file", file, code=1)
    assert file.exists()
    file.write_text(text)
    cli(command, "--file", file, "--dry-run")
    assert "Nothing to change" not in cli(command, "--file", file).stdout
    assert "a.memory-request" in cli(command, "--file", file, code=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        "```yaml\ntask: Fire\nopen: [Sweep, Glaze]\n```\n",
        '```json\n{"task": "Fire", "open": ["Sweep", "Glaze"]}\n```',
        "---\ntask:\xa0Fire\nopen：[Sweep, Glaze]\n---\n",
        "task: Fire\nopen:\n  1. Sweep\n  2. Glaze\n",
        "task: Fire\nopen:\n- [ ] Sweep\n- [ ] Glaze\n",
        "task: Fire\nopen: [Sweep, Glaze]\nbugs: N/A\nfacts: none\ndone:\n  - (None)\nstate: ~\ndecisions: -\n",
        '{"task": "Fire", "open": ["Sweep", "Glaze"], "bugs": ["None."], "state": "n/a"}',
    ],
)
def test_a_closeout_as_agents_type_it(text):
    assert read_closeout(parse_request(text, CLOSEOUT.schema)) == {"task": "Fire", "open": ["Sweep", "Glaze"]}


def test_a_placeholder_is_dropped_only_where_it_is_all_that_is_said():
    bug = {"title": "None", "cause": "It returns None", "keywords": ["None", "null"]}
    assert read_closeout({"bugs": [{**bug, "fix": "n/a", "supersedes": "none"}]}) == {"bugs": [bug]}
