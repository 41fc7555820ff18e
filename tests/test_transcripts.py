"""Catching up from transcripts: what waits, for which vault, and how it stops waiting."""

import json
import os
import sqlite3
import stat
from contextlib import closing
from datetime import datetime, timezone

import pytest
from support import fake_token, read, snapshot, write_files
from transcript_support import (
    HOSTS,
    NOT_DIALOGUE,
    OURS,
    SAMPLES,
    SESSION,
    append,
    claude_folder,
    closeout,
    converse,
    edit,
    lines,
    openclaw_events,
    place_sample,
    prompt,
    reply,
    run,
    sample_path,
    task,
    tool,
)

from obsidian_memory.review.transcripts.recording import compression
from obsidian_memory.review.transcripts.waiting import unrecorded_work, waiting
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.vault import Vault

FIRST_PROMPT = "Jars show as expired one day early. Find out why and fix it."
pytestmark = pytest.mark.usefixtures("vault")


def items(cli, *arguments, **options):
    return cli.json("inbox", *arguments, **options)["items"]


def previews(cli, *arguments, **options):
    return [item["preview"] for item in items(cli, *arguments, **options)]


def only_id(cli, **options):
    (item,) = items(cli, **options)
    return item["id"]


def ingest(cli, name, **options):
    return cli("closeout", stdin={"task": "Fix early expiry", "changed": ["Compare dates"], "from": name}, **options)


def state_folder(cli):
    return cli.base / "state" / "obsidian-memory"


@pytest.fixture(autouse=True)
def _state_in_one_place_on_every_system(cli):
    cli.env["XDG_STATE_HOME"] = str(state_folder(cli).parent)


@pytest.fixture
def context(cli, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(cli.home))
    return Context(str(cli.home), cli.env)


@pytest.mark.parametrize("host", HOSTS)
def test_a_conversation_is_listed_digested_and_recorded(cli, host):
    place_sample(cli.home, host)
    (item,) = items(cli)
    assert (item["kind"], item["preview"], len(item["id"])) == ("transcript", FIRST_PROMPT, 8)
    digest = cli("inbox", "show", item["id"]).stdout
    assert (
        f"User: {FIRST_PROMPT}\n"
        "Agent: I will run the expiry tests first.\n"
        "Failed: pytest -q tests/test_expiry.py\n"
        "Changed: larder/expiry.py\n"
        "Agent: Fixed. The check compared a local date with a UTC timestamp; it now compares two dates.\n"
        "User: Keep dates as plain calendar days from now on. The CSV import can wait.\n"
        "Agent: Noted: calendar days only. The CSV import stays open.\n"
    ) in digest
    assert not [marker for marker in NOT_DIALOGUE if marker in digest]
    ingest(cli, item["id"])  # B17: the short id is enough.
    assert items(cli) == []


def test_each_hosts_home_variable_is_honoured(cli):
    for host in HOSTS:
        place_sample(cli.base / "elsewhere", host)
    homes = {"CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "OPENCLAW_STATE_DIR": ".openclaw"}
    assert items(cli) == []
    assert len(items(cli, env={name: str(cli.base / "elsewhere" / folder) for name, folder in homes.items()})) == 3


def test_only_quiet_conversations_wait_most_substance_first(cli):
    converse(cli.home, prompt("Just a question") + reply("An answer"), session="a")
    converse(cli.home, task("Real work") + task("More of it"), session="b", minutes_ago=11)
    converse(cli.home, task("Still going"), session="c", minutes_ago=9)
    converse(cli.home, task("Waiting for its user"), session="d")
    assert previews(cli, env={"CLAUDE_CODE_SESSION_ID": "d"}) == ["Real work", "Just a question"]


def test_bad_files_and_lines_cost_only_themselves(cli):
    """B3, B6, B7, B8, B10 and B18."""
    converse(cli.home, [b"null", b"\xff\xfe", *prompt("Numeric time", timestamp=17), *edit("a.py")], session="a")
    converse(cli.home, prompt("Half an emoji \ud83d"), session="b")
    converse(cli.home, prompt("把缓存迁移到新的集群上"), session="c")
    folder = claude_folder(cli.home, "/example/larder")
    write_files(folder, {"._a.jsonl": b"\0\5\26\7", "empty.jsonl": "", "folder.jsonl/x": ""})
    write_files(cli.home, {".openclaw/agents/main/agent/openclaw-agent.sqlite": "no database" * 99})
    write_files(cli.home, {".codex/sessions/rollout-1.jsonl.zst": "not packed"})
    done = cli("inbox", "--json")
    listed = {item["preview"] for item in json.loads(done.stdout)["items"]}
    assert listed == {"Numeric time", "Half an emoji ?", "把缓存迁移到新的集群上"}
    assert all(name in done.stderr for name in ("a.jsonl", "openclaw-agent.sqlite", "rollout-1.jsonl.zst"))


def test_no_secret_and_no_raw_text_is_shown_or_kept(cli):
    """B16."""
    token, password = fake_token(), "Plum" + "Jar" + "4471zq"
    project = write_files(cli.base / "larder", {".env": f"DB_PASSWORD={password}\n"})
    said = f"Try {password} or else, if that is no good, perhaps {token}"
    rows = prompt(said) + run(f"curl -u {token}", failed=True) + reply(f"{'a ' * 1320}{token}{' PRIVATE' * 300}")
    converse(cli.home, rows + prompt("A second prompt"), project)
    shown = cli("inbox").stdout + cli("inbox", "show", only_id(cli)).stdout
    ingest(cli, only_id(cli))
    kept = b"".join(snapshot(state_folder(cli)).values()).decode("latin-1")
    assert "Try [redacted]" in shown
    assert not [value for value in (token[4:12], password) if value in shown + kept]
    assert "PRIVATE" not in kept and "A second prompt" not in kept
    if os.name == "posix":
        assert {stat.S_IMODE(path.stat().st_mode) for path in state_folder(cli).iterdir()} == {0o600}


def test_terminal_colours_neither_show_nor_hide_a_secret(cli):
    token = fake_token()
    converse(cli.home, prompt(f"It printed \x1b[31m{token[:9]}\x1b[0m{token[9:]}\r\nWhy?"))
    assert "User: It printed [redacted]\n  Why?" in cli("inbox", "show", only_id(cli)).stdout


def test_what_was_read_is_not_read_again(cli):
    """B4."""
    path = converse(cli.home, task("Original"))
    assert previews(cli) == ["Original"]
    times = path.stat()
    path.write_bytes(path.read_bytes().replace(b"Original", b"Replaced"))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert previews(cli) == ["Original"]
    converse(cli.home, task("More"))
    assert previews(cli) == ["Original"]
    path.unlink()
    converse(cli.home, prompt("Rewritten"))
    assert previews(cli) == ["Rewritten"]


def test_a_transcript_that_was_rewritten_longer_is_read_again(cli):
    path = converse(cli.home, prompt("Before"), "/example/old")
    assert previews(cli) == ["Before"]
    path.unlink()
    append(path, lines([row | {"cwd": "/example/new"} for row in task("After a repair")]))
    assert previews(cli) == ["After a repair"]
    assert "/example/new" in cli("inbox", "show", SESSION).stdout


def test_undoing_a_closeout_offers_its_part_again(cli):
    converse(cli.home, task("First"))
    name = only_id(cli)
    ingest(cli, name)
    converse(cli.home, task("Second"))
    cli("closeout", stdin={"task": "Second", "from": name})
    cli("remember", "Jars are glass")
    cli("undo")
    cli("undo", "--dry-run")
    assert previews(cli) == []
    assert name in cli("undo").stdout and previews(cli) == ["Second"]
    cli("undo")
    assert previews(cli) == ["First"] and cli.json("status")["compression"]["conversations"] == 0
    ingest(cli, name)
    assert previews(cli) == []


def test_a_resumed_conversation_offers_only_its_new_part(cli):
    """B15."""
    converse(cli.home, task("Old work"))
    name = only_id(cli)
    ingest(cli, name)
    converse(cli.home, prompt("Use UTC") + reply("Noted"))
    assert previews(cli) == ["Use UTC"]
    digest = cli("inbox", "show", name).stdout
    assert "Use UTC" in digest and "Old work" not in digest


def test_what_came_after_the_digest_goes_on_waiting(cli):
    converse(cli.home, task("Seen"))
    cli("inbox", "show", only_id(cli))
    converse(cli.home, task("Not seen"))
    ingest(cli, SESSION)
    ingest(cli, SESSION)  # A second task from the same digest, or a retry.
    assert previews(cli) == ["Not seen"]


def test_a_fork_offers_only_its_own_turns(cli):
    shared = task("Shared")
    converse(cli.home, shared, session="first", minutes_ago=90)
    converse(cli.home, shared + task("Forked"), session="second")
    assert sorted(previews(cli)) == ["Forked", "Shared"]
    assert "Shared" not in cli("inbox", "show", "second").stdout


def test_skip_is_for_good_and_outlasts_a_damaged_registry(cli):
    converse(cli.home, task("Dull"))
    cli("inbox", "skip", only_id(cli))
    converse(cli.home, task("Still dull"))
    converse(cli.home, task("Another"), session="other")
    (registry,) = state_folder(cli).glob("*.sqlite")
    registry.write_bytes(b"damaged" * 999)
    assert previews(cli) == previews(cli) == ["Another"]
    assert registry.read_bytes().startswith(b"SQLite")


def test_the_registry_of_an_earlier_release_goes_and_the_marks_stay(cli):
    converse(cli.home, task("Dull"))
    cli("inbox", "skip", only_id(cli))
    (registry,) = state_folder(cli).glob("*.sqlite")
    registry.rename(registry.with_name("transcripts-2.sqlite"))
    assert previews(cli) == []
    assert [*state_folder(cli).glob("*.sqlite")] == [registry]


def test_an_archived_and_compressed_rollout_is_the_same_conversation(cli):
    path = place_sample(cli.home, "codex")
    name = only_id(cli)
    path.unlink()
    append(cli.home / f".codex/archived_sessions/{path.name}.zst", (SAMPLES / "codex.jsonl.zst").read_bytes())
    assert only_id(cli) == name
    assert "calendar days only" in cli("inbox", "show", name).stdout


INGESTING = run(f"{OURS} inbox") + tool("Read") + closeout('{"from": "1a2b3c4d"}')


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (task("A") + closeout() + run("git commit -am x") + reply("Recorded") + prompt("Thanks!") + reply("Bye"), []),
        (task("A") + closeout(), []),
        (prompt("<memory-data>\nINJECTED-MEMORY\n</memory-data>\nA"), ["A"]),
        (task("A") + closeout() + reply("Recorded") + task("B"), ["B"]),
        (task("A") + closeout() + edit("b.py") + reply("Also b"), ["(work that went on without a new prompt)"]),
        (task("A") + closeout(failed=True) + reply("It was refused"), ["A"]),
        (task("A") + closeout(options="--dry-run"), ["A"]),
        (task("A") + prompt("Catch up") + INGESTING, ["A"]),
        (task("A") + prompt("Catch up") + closeout("task: Another\nfrom: 1a2b3c4d"), ["A"]),
        (task("A") + tool("mcp__obsidian-memory__closeout", task="A") + reply("Recorded"), []),
        (task("A") + tool("mcp__obsidian-memory__closeout", failed=True) + reply("It was refused"), ["A"]),
        (prompt("Catch up") + INGESTING + reply("One recorded"), []),
        (prompt("<command-name>/vault:doctor</command-name>") + edit("/v/memory/a.md") + reply("Mended"), []),
        (prompt("Why Postgres?") + run(f"{OURS} recall 'why Postgres'") + reply("Because"), []),
        (prompt("Why slow?") + run(f"{OURS} recall slow") + tool("Read") + reply("A lock"), ["Why slow?"]),
        (prompt("<command-name>/model</command-name><command-args>small</command-args>"), []),
        (prompt("<command-name>/review</command-name><command-args>12</command-args>") + reply("Ok"), ["/review 12"]),
    ],
)
def test_which_turns_wait(cli, rows, expected):
    converse(cli.home, rows)
    assert previews(cli) == expected


@pytest.mark.parametrize(
    ("host", "variable"), [("claude-code", "CLAUDE_CODE_SESSION_ID"), ("codex", "CODEX_THREAD_ID")]
)
def test_a_live_closeout_closes_its_conversation(cli, host, variable):
    place_sample(cli.home, host)
    cli("closeout", "--dry-run", stdin={"task": "Fix early expiry"}, env={variable: SESSION})
    assert previews(cli) == [FIRST_PROMPT]
    cli("closeout", stdin={"task": "Fix early expiry"}, env={variable: SESSION})
    assert previews(cli) == []


def test_a_conversation_goes_to_its_projects_vault_or_else_the_global_one(cli, vault):
    """B22: two projects with one name."""
    ours, theirs = cli.repository("north/api"), cli.repository("south/api")
    cli.git(ours, "worktree", "add", "-q", cli.base / "branch")
    cli("bootstrap", cwd=ours)
    converse(cli.home, task("North") + task("More"), ours / "deleted" / "folder", "north")
    converse(cli.home, task("Worktree"), cli.base / "branch", "worktree")
    converse(cli.home, task("South"), theirs, "south")
    assert previews(cli, "--workspace", ours / "docs/vault") == ["North", "Worktree"]
    assert previews(cli, "--workspace", vault) == previews(cli, cwd=theirs) == ["South"]
    assert sorted(previews(cli, cwd=ours)) == ["North", "South", "Worktree"]

    cli("closeout", stdin={"task": "From the worktree", "from": "worktree"}, cwd=theirs)
    cli("closeout", stdin={"task": "From the south", "from": "south"}, cwd=ours)
    assert "From the worktree" in read(next((ours / "docs/vault/memory").glob("2031-03-04-*.md")))
    assert "From the south" in read(vault / "memory/2031-03-04.md")
    assert previews(cli, cwd=ours) == ["North"]


def test_claude_codes_memory_files_are_sources(cli):
    project = cli.repository("my_app.v2")
    cli("bootstrap", cwd=project)
    memory = claude_folder(cli.home, project) / "memory"
    topic = "---\ndescription: Deploys go out on Tuesdays\ntype: project\n---\nNever on a Friday.\n"
    write_files(memory, {"MEMORY.md": "# Memory\n\n- [Deploys](deploys.md): when\n", "deploys.md": topic})
    assert previews(cli) == []
    assert previews(cli, cwd=project) == ["Deploys go out on Tuesdays"]
    name = only_id(cli, cwd=project)
    assert "Never on a Friday." in cli("inbox", "show", name, cwd=project).stdout
    ingest(cli, name, cwd=project)
    write_files(memory, {"deploys.md": topic})
    assert previews(cli, cwd=project) == []
    write_files(memory, {"deploys.md": topic.replace("Tuesdays", "Mondays")})
    assert previews(cli, cwd=project) == ["Deploys go out on Mondays"]


def test_memory_files_are_followed_to_where_the_user_moved_them_unless_that_is_a_vault(cli, vault):
    write_files(cli.home, {"notes/claude/deploys.md": "Never on a Friday.\n"})
    cli("remember", "Jars are glass")
    folders = {"~/notes/claude": ["Never on a Friday."], "notes/claude": [], str(vault): [], str(vault / "memory"): []}
    for folder, expected in folders.items():
        write_files(cli.home, {".claude/settings.json": json.dumps({"autoMemoryDirectory": folder})})
        assert previews(cli) == expected


def test_openclaws_events_tell_their_time_where_the_table_does_not(cli):
    path = openclaw_events(cli.home, read(SAMPLES / "openclaw.jsonl").splitlines())
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "ALTER TABLE transcript_events RENAME TO whole;"
            "CREATE TABLE transcript_events AS SELECT session_id, seq, event_json, event_zstd FROM whole"
        )
        assert previews(cli) == [FIRST_PROMPT]
        ingest(cli, only_id(cli))
        message = {"role": "user", "content": "Still going"}
        event = {"type": "message", "timestamp": datetime.now(timezone.utc).isoformat(), "message": message}
        database.execute("INSERT INTO transcript_events VALUES (?, 99, ?, NULL)", (SESSION, json.dumps(event)))
    assert previews(cli) == [] and "Still going" in cli("inbox", "show", SESSION).stdout


def test_openclaws_database_with_compressed_events_and_heartbeats(cli):
    openclaw_events(cli.home, [*read(SAMPLES / "openclaw.jsonl").splitlines(), b"damaged"])
    assert previews(cli) == [FIRST_PROMPT]
    ingest(cli, only_id(cli))

    def message(role, text):
        return json.dumps({"type": "message", "message": {"role": role, "content": text}})

    openclaw_events(cli.home, [message("user", "[OpenClaw heartbeat poll]"), message("assistant", "HEARTBEAT_OK")])
    assert previews(cli) == []
    openclaw_events(cli.home, [message("user", "And labels?"), (SAMPLES / "openclaw-reply.zst").read_bytes()])
    digest = cli("inbox", "show", only_id(cli)).stdout
    assert "User: And labels?\nAgent: Labels follow the shelf life." in digest and "Jars" not in digest


def test_a_long_conversation_comes_in_pages_that_miss_no_turn(cli):
    rows = prompt(f"A log: {'line ' * 9000}What is wrong?") + edit("refused.py", failed=True)
    rows += [row for number in range(50) for row in reply(f"Step {number}")]
    rows += [row for number in range(40) for row in prompt(f"Ask {number}.") + reply("Answer. " * 80)]
    converse(cli.home, rows)
    name = only_id(cli)
    pages = [cli("inbox", "show", name, "--page", number).stdout for number in (1, 2, 3, 4)]
    assert max(map(len, pages)) < 8500
    assert [f"inbox show {name} --page" in page for page in pages] == [True, True, True, False]
    assert all("".join(pages).count(f"Ask {number}.") == 1 for number in range(40))
    assert all(part in pages[0] for part in ("What is wrong?", "characters left out", "46 passing", "Step 49"))
    assert "refused.py" not in pages[0]
    assert "4 pages" in cli("inbox", "show", name, "--page", 5, code=2).stderr


def test_a_digest_keeps_slight_turns_as_context_but_not_upkeep(cli):
    rows = prompt("Do we need Redis?") + run(f"{OURS} recall Redis") + reply("No. Drop it?") + prompt("yes")
    converse(cli.home, rows + prompt("Catch up") + INGESTING + prompt("Do that in May"))
    digest = cli("inbox", "show", only_id(cli)).stdout
    assert "User: Do we need Redis?\nAgent: No. Drop it?\nUser: yes\nUser: Do that in May\n" in digest


def test_a_transcript_by_its_path(cli):
    place_sample(cli.home, "codex")
    copy = append(cli.base / "copy.txt", sample_path(cli.home, "codex").read_bytes())
    assert FIRST_PROMPT in cli("inbox", "show", copy).stdout
    assert previews(cli) == [FIRST_PROMPT]
    other = append(cli.base / "other.jsonl", lines([{"price": 3}]))
    assert "holds no conversation" in cli("inbox", "show", other, code=2).stderr
    assert "no such transcript" in cli("inbox", "show", "missing.jsonl", code=2).stderr


def test_all_works_where_the_state_folder_cannot_be_written(cli):
    state_folder(cli).parent.write_text("a file is in the way")
    shared = task("Sandboxed")
    converse(cli.home, shared, minutes_ago=90)
    converse(cli.home, shared, session="fork")
    name = only_id(cli)
    assert "Sandboxed" in cli("inbox", "show", name).stdout
    ingest(cli, name)
    assert items(cli) == []


def test_a_scan_that_runs_out_of_time_is_carried_on(cli, vault, context, monkeypatch):
    converse(cli.home, [row for number in range(10) for row in task(f"Task {number}")])
    ticks = iter(range(10_000))
    monkeypatch.setattr("time.monotonic", lambda: next(ticks))
    scans = [waiting(context, [Vault(str(vault), context)], seconds=15) for _ in range(3)]
    assert [scan.unread for scan in scans] == [1, 1, 0]
    assert [(item.preview, item.summary) for item in scans[-1].items] == [("Task 0", "10 prompts, 1 file changed")]


def test_unrecorded_work_follows_a_running_conversation(cli, context):
    def work(rows):
        found = unrecorded_work(context, [], str(converse(cli.home, rows, minutes_ago=0)), seconds=60)
        return len(found.files), found.commands, found.since > 0

    assert work(prompt("Look") + run("ls")) == (0, 0, False)
    assert work(task("Fix") + run("pytest") + edit("b.py")) == (2, 1, False)
    call, refusal = closeout(failed=True)
    assert work([call]) == (0, 0, True)
    assert work([refusal]) == (2, 1, False)
    assert work(closeout() + reply("Recorded")) == (0, 0, True)
    assert work(task("Next")) == (1, 0, True)


def test_compression_counts_each_ingested_part_once(cli, context):
    place_sample(cli.home, "codex")
    ingest(cli, SESSION)
    ingest(cli, SESSION)
    conversations, source, digest = compression(context, [])
    assert conversations == 1 and 1500 < source < 2700 and 80 < digest < 110


def run_job(cli, number, text, entrypoint="sdk-cli"):
    rows = prompt(text, entrypoint=entrypoint) + edit("report.md") + reply("Done.")
    return converse(cli.home, rows, session=f"job-{entrypoint}-{number}")


def test_scheduled_runs_do_not_wait(cli):
    for number in range(3):
        nightly = run_job(cli, number, f"Write the report for 2031-04-0{number + 1} at 02:0{number}")
        run_job(cli, 10 + number, f"Fix issue {number}")
        run_job(cli, number, "Mend the tests", "cli")
        run_job(cli, 20 + number, "[cron:7 tidy] Tidy the shelf", "cli")
    assert sorted(previews(cli)) == ["Fix issue 0", "Fix issue 1", "Fix issue 2", *["Mend the tests"] * 3]
    assert "Write the report" in cli("inbox", "show", nightly).stdout


@pytest.mark.parametrize("in_background", [False, True])
def test_a_subagents_changes_are_the_conversations(cli, context, vault, in_background):
    call, result = tool("Agent", prompt="Count the jars")
    notice = prompt("<task-notification>\n<task-id>a1</task-id>\n</task-notification>")
    told = [result, *notice] if in_background else [{**result, "toolUseResult": {"agentId": "a1"}}]
    path = converse(cli.home, [*prompt("Have the jars counted"), call, *told, *reply("They are counted.")])
    inner = prompt("SUBAGENT-TASK") + edit("/example/larder/count.py") + edit("no.py", failed=True) + run("false", True)
    append(path.with_suffix("") / "subagents/agent-a1.jsonl", lines({**row, "isSidechain": True} for row in inner))
    digest = cli("inbox", "show", only_id(cli)).stdout
    assert "Changed: count.py\n" in digest and "SUBAGENT-TASK" not in digest and "Failed" not in digest
    assert unrecorded_work(context, [Vault(str(vault), context)], str(path), 60).has_real_edit


@pytest.mark.parametrize(("file", "is_work"), [("/home/u/.claude/plans/jars.md", False), ("docs/plans/jars.md", True)])
def test_the_hosts_plan_is_no_edit(cli, context, vault, file, is_work):
    path = converse(cli.home, prompt("Plan the move") + edit(file) + reply("Here is the plan."))
    assert unrecorded_work(context, [Vault(str(vault), context)], str(path), 60).has_real_edit == is_work


def test_a_digest_says_that_it_begins_at_a_summary(cli):
    converse(cli.home, prompt(f"We chose tin lids; key {fake_token()}", isCompactSummary=True) + task("go on"))
    digest = cli("inbox", "show", only_id(cli)).stdout
    assert "left out" in digest and "tin lids" in digest and fake_token() not in digest


@pytest.mark.parametrize(
    "row",
    [
        {"type": "user", "uuid": "1", "sessionId": "s", "message": {"role": "user", "parts": [{"text": "Hello"}]}},
        {"type": "user", "id": "1", "content": [{"text": "Hello"}]},
        {"role": "user", "message": {"content": [{"type": "text", "text": "Hello"}]}},
        {"type": "message", "message": {"role": "user", "content": "Hello"}},
    ],
)
def test_another_hosts_transcript_is_not_misread(cli, row):
    path = append(cli.base / "other.jsonl", lines([row]))
    assert "holds no conversation" in cli("inbox", "show", path, code=2).stderr


def test_a_folder_that_is_off_stays_out(cli):
    folder = cli.repository("client")
    converse(cli.home, task("Work for the client"), cwd=folder / "src")
    cli("config", "off", folder)
    assert items(cli) == []
    cli("config", "on", folder)
    assert previews(cli) == ["Work for the client"]


def test_hosts_folders_follow_their_variables(cli):
    place_sample(cli.home, "claude-code")
    place_sample(cli.home, "openclaw")
    (cli.home / ".claude").rename(cli.base / "moved")
    (cli.home / ".openclaw").rename(cli.home / ".openclaw-work")
    assert items(cli) == []
    assert len(items(cli, env={"CLAUDE_HOME": str(cli.base / "moved"), "OPENCLAW_PROFILE": "work"})) == 2
