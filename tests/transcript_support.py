"""Writes conversations where each host keeps them, in the shapes that the hosts write."""

import json
import os
import re
import sqlite3
import time
import uuid
from contextlib import closing

from support import ROOT

SAMPLES = ROOT / "tests" / "data" / "transcripts"
HOSTS = ("claude-code", "codex", "openclaw")
NOT_DIALOGUE = (
    "INJECTED-MEMORY",
    "SKILL-BODY",
    "HOOK-FEEDBACK",
    "HOST-NOTICE",
    "PRIVATE-THINKING",
    "TOOL-OUTPUT",
    "COMPACT-SUMMARY",
)
SESSION = "7d0c1f52-9a41-4c3e-8b6f-2e5a90c4d713"
OURS = 'python3 "/opt/my skills/obsidian-memory/scripts/memory_capture.py"'


def prompt(text, **fields):
    return [{"type": "user", "uuid": str(uuid.uuid4()), "message": {"role": "user", "content": text}, **fields}]


def reply(text, **fields):
    return [{"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}, **fields}]


def tool(name, failed=False, **given):
    call = uuid.uuid4().hex
    result = {"type": "tool_result", "tool_use_id": call, "content": "TOOL-OUTPUT", "is_error": failed}
    return [
        {"type": "assistant", "message": {"content": [{"type": "tool_use", "id": call, "name": name, "input": given}]}},
        {"type": "user", "message": {"content": [result]}},
    ]


def run(command, failed=False):
    return tool("Bash", failed, command=command)


def edit(path, failed=False, old="return None", new="return jars"):
    return tool("Edit", failed, file_path=str(path), old_string=old, new_string=new)


def closeout(body='{"task": "Fix it"}', options="", failed=False):
    return run(f"{OURS} closeout {options} <<'JSON'\n{body}\nJSON", failed)


def task(text):
    return prompt(text) + edit("app/jars.py") + reply(f"Finished: {text}")


def lines(rows):
    """Rows as JSON Lines. One given as bytes is written as it is."""
    return b"".join((row if isinstance(row, bytes) else json.dumps(row).encode()) + b"\n" for row in rows)


def append(path, data, minutes_ago=60):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data)
    os.utime(path, (time.time() - 60 * minutes_ago,) * 2)
    return path


def claude_folder(home, cwd):
    return home / ".claude" / "projects" / re.sub("[^a-zA-Z0-9]", "-", str(cwd))


def converse(home, rows, cwd="/example/larder", session=SESSION, minutes_ago=60):
    """Start or resume a conversation in Claude Code."""
    shared = {"cwd": str(cwd), "sessionId": session, "timestamp": "2031-03-04T12:00:00.000Z"}
    data = lines(row if isinstance(row, bytes) else {**shared, **row} for row in rows)
    return append(claude_folder(home, cwd) / f"{session}.jsonl", data, minutes_ago)


def sample_path(home, host):
    return {
        "claude-code": claude_folder(home, "/example/larder") / f"{SESSION}.jsonl",
        "codex": home / f".codex/sessions/2026/03/04/rollout-2026-03-04T09-00-00-{SESSION}.jsonl",
        "openclaw": home / f".openclaw/agents/main/sessions/{SESSION}.jsonl",
    }[host]


def place_sample(home, host):
    return append(sample_path(home, host), (SAMPLES / f"{host}.jsonl").read_bytes())


def openclaw_events(home, events, minutes_ago=60):
    """Add events to OpenClaw's database: JSON as text, or compressed as bytes. Returns the database's path."""
    path = home / ".openclaw/agents/main/agent/openclaw-agent.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    written = int(1000 * (time.time() - 60 * minutes_ago))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS transcript_events (session_id TEXT, seq INTEGER, event_json TEXT,"
            " created_at INTEGER, event_zstd BLOB, event_utf8_bytes INTEGER, PRIMARY KEY (session_id, seq))"
        )
        (first,) = database.execute("SELECT count(*) FROM transcript_events").fetchone()
        for seq, event in enumerate(events, first):
            plain, packed = (None, event) if isinstance(event, bytes) else (event, None)
            row = (SESSION, seq, plain, written, packed)
            database.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?, 1000)", row)
    return path
