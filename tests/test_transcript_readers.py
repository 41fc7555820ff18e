"""Every host's transcript gives the same events, however it is stored, damaged or resumed."""

import copy
import io
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transcript_support import HOSTS, OURS, SAMPLES, edit, lines, prompt, reply, run

from obsidian_memory.review.transcripts import rows, tally
from obsidian_memory.review.transcripts.reader import Transcript, fixes_typo, patched
from obsidian_memory.review.transcripts.zstd import decompress

STORY = [
    ("prompt", "Jars show as expired one day early. Find out why and fix it."),
    ("reply", "I will run the expiry tests first."),
    ("command", "pytest -q tests/test_expiry.py"),
    ("failed", ""),
    ("change", "larder/expiry.py"),
    ("reply", "Fixed. The check compared a local date with a UTC timestamp; it now compares two dates."),
    ("prompt", "Keep dates as plain calendar days from now on. The CSV import can wait."),
    ("reply", "Noted: calendar days only. The CSV import stays open."),
]


def told(transcript, position=0):
    events = [event for _, _, events in transcript.read(position) for event in events]
    return [(event.kind, event.text) for event in events if event.kind not in ("tool", "slash")]


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "t.jsonl").write_bytes(data)
        return told(Transcript(str(tmp_path / "t.jsonl")))

    return read


def sample_rows(host):
    return [json.loads(line) for line in (SAMPLES / f"{host}.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("host", HOSTS)
def test_each_host_tells_the_same_story(host):
    transcript = Transcript(str(SAMPLES / f"{host}.jsonl"))
    assert told(transcript) == STORY
    assert (transcript.host, transcript.cwd, transcript.bad_rows) == (host, "/example/larder", 0)


@pytest.mark.parametrize("name", [*(f"{host}.jsonl" for host in HOSTS), "codex.jsonl.zst"])
def test_reading_resumes_after_any_line_of_dialogue(name):
    first, seen = Transcript(str(SAMPLES / name)), 0
    for end, _, events in first.read():
        seen += sum(event.kind not in ("tool", "slash") for event in events)
        if any(event.kind in ("prompt", "reply") for event in events):
            assert told(copy.copy(first), end) == STORY[seen:]
    assert seen == len(STORY)


@pytest.mark.parametrize("host", HOSTS)
def test_a_bad_line_costs_only_itself(read, host):
    junk = [b"null", b"[1]", b"\xff\xfe{", b"", b'{"type": 7, "message": 3, "timestamp": 5}', b"[" * 50_000]
    mixed = [line for number, row in enumerate(sample_rows(host)) for line in (row, junk[number % len(junk)])]
    assert read(b"\xef\xbb\xbf" + lines(mixed).replace(b"\n", b"\r\n") + b'{"type": "user", "mess') == STORY


def test_a_torn_last_line_is_read_once_it_is_whole(tmp_path):
    path, data = tmp_path / "t.jsonl", lines(prompt("First") + prompt("Second"))
    path.write_bytes(data[:-20])
    *_, (position, _, _) = Transcript(str(path)).read()
    path.write_bytes(data[:-1])
    assert told(Transcript(str(path)), position) == [("prompt", "Second")]


def test_codex_before_item_events(read):
    names = {"UserMessage": "user_message", "AgentMessage": "agent_message"}
    older = []
    for row in sample_rows("codex"):
        item = row["payload"].get("item")
        if not item:
            older.append(row)
        elif item["type"] in names:
            older.append({**row, "payload": {"type": names[item["type"]], "message": item["content"][0]["text"]}})
    assert read(lines(older)) == STORY


def test_codex_without_events_uses_what_the_model_saw(read):
    bare = [row for row in sample_rows("codex") if row["type"] != "event_msg"]
    assert read(lines(bare)) == STORY


def test_codex_caught_between_the_two_tellings_of_a_prompt(read):
    assert read(lines(sample_rows("codex")[:7])) == []


def test_codex_subagent_is_no_conversation(read):
    header, *rest = sample_rows("codex")
    header["payload"]["source"] = {"subagent": {"thread_spawn": {"depth": 1}}}
    assert read(lines([header, *rest])) == []


def test_claude_codes_own_words_are_not_the_users(read):
    queued = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Use UTC"}}
    conversation = [
        *prompt("<system-reminder>INJECTED</system-reminder>Fix <b>it</b>"),
        *prompt([{"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}, {"type": "text", "text": "Why"}]),
        *prompt("[Request interrupted by user]"),
        *prompt("<bash-stdout>TOOL-OUTPUT</bash-stdout>"),
        *prompt("<task-notification>TOOL-OUTPUT</task-notification>"),
        *prompt("A subagent's task", isSidechain=True),
        *reply("API Error: 529", isApiErrorMessage=True),
        queued,
    ]
    assert read(lines(conversation)) == [("prompt", "Fix <b>it</b>"), ("prompt", "Why"), ("prompt", "Use UTC")]


def test_a_huge_picture_leaves_its_prompt(read):
    picture = {"type": "image", "source": {"data": "QUJD" * rows.MAX_LINE}}
    text = 'Why is "C:\\jars\\" red? 窑'
    conversation = prompt([picture, {"type": "text", "text": text}]) + run("make", failed=True) + edit("a.py")
    conversation[2]["message"]["content"][0]["content"] = 'a "log" line\n' * (rows.MAX_LINE // 8)
    assert read(lines(conversation)) == [("prompt", text), ("command", "make"), ("failed", ""), ("change", "a.py")]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.text('\\" \nu窑😀', max_size=40), max_size=5), st.integers(1, 9))
def test_a_line_in_any_pieces_keeps_its_short_strings(strings, size):
    data = json.dumps({"strings": strings}).encode()
    line = rows._LongLine()
    for start in range(0, len(data), size):
        line.add(data[start : start + size])
    assert json.loads(line.kept) == {"strings": strings}


def unpack(data):
    return b"".join(decompress(io.BytesIO(data)))


def test_zstd_reads_what_the_real_tool_wrote():
    """Made by `zstd -19`, and by `zstd -1` from a pipe followed by a second frame."""
    assert unpack((SAMPLES / "codex.jsonl.zst").read_bytes()) == (SAMPLES / "codex.jsonl").read_bytes()
    squares = "".join(f"jar {number % 97} weighs {number**2 % 89} g\n" for number in range(7000)).encode()
    assert unpack((SAMPLES / "jars.zst").read_bytes()) == squares + b"=" * 300_000


def test_damaged_zstd_raises_only_value_error():
    packed, chance, refused = (SAMPLES / "codex.jsonl.zst").read_bytes(), random.Random(1), 0
    for _ in range(200):
        damaged = bytearray(packed)
        damaged[chance.randrange(len(packed))] ^= 1 << chance.randrange(8)
        try:
            unpack(damaged)
        except ValueError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize(
    ("script", "role"),
    [
        (f"{OURS} closeout <<'E'\n{{}}\nE", tally.CLOSEOUT),
        ('cd /x && echo \'{"task": "a; b"}\' | obsidian-memory closeout 2>&1', tally.CLOSEOUT),
        ('M=/s/memory_capture.py; python3 "$M" closeout < /tmp/c.json', tally.CLOSEOUT),
        (r"py -3 C:\s\memory_capture.py closeout", tally.CLOSEOUT),
        (f'{OURS} closeout <<E\n{{"from": "1a2b3c4d"}}\nE', tally.TEND),
        (f"{OURS} closeout <<'E'\ntask: Fix it\nfrom: 1a2b3c4d\nE", tally.TEND),
        (rf"printf 'from: 1a2b3c4d\ntask: Fix it' | {OURS} closeout", tally.TEND),
        (rf"printf 'task: Fix it\nfrom: 1a2b3c4d' | {OURS} closeout", tally.TEND),
        (f"{OURS} closeout <<'E'\ntask: Find where it comes from: the cache\nE", tally.CLOSEOUT),
        (f"{OURS} closeout --dry-run", tally.LOOK),
        (f"{OURS} inbox | head -5", tally.TEND),
        (f"{OURS} recall 'why closeout'", tally.ASK),
        (f"{OURS} doctor && pytest", tally.WORK),
        ("git commit -m 'obsidian-memory closeout is fixed'", tally.LOOK),
        (f"cat > README.md <<'E'\n{OURS} closeout\nE", tally.WORK),
        ("cat > /tmp/closeout.json <<'E'\n{}\nE", tally.LOOK),
        ("sed -i s/a/b/ app.py", tally.WORK),
        ("rg closeout memory_capture.py 2>/dev/null", tally.LOOK),
        ("python3 -c 'import app'", tally.WORK),
    ],
)
def test_what_a_command_means_for_the_memory(script, role):
    assert tally.command_role(script) == role


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("in teh jar", "in the jar", True),
        ("a shelff", "a shelf", True),
        ("a lader here", "a larder here", True),
        ("seperate", "separate", True),
        ("min(days)", "max(days)", False),
        ("DAYS = 3", "DAYS = 5", False),
        ("x = a", "x = b", False),
        ("teh jar\nreturn 1", "the jar\nreturn 2", False),
        ("", "A new file", False),
    ],
)
def test_a_typo_is_one_slip_inside_a_word(old, new, expected):
    assert fixes_typo(old, new) == expected
    body = "".join(f"{sign}{line}\n" for sign, text in (("-", old), ("+", new)) for line in text.splitlines())
    (event,) = patched(f"*** Begin Patch\n*** Update File: a.md\n@@\n{body}*** End Patch\n", "", "call")
    assert event.is_typo_fix == expected
