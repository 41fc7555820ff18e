"""What the vault holds before a host starts, and what the scripted agent records."""

import json
import re
import shlex

OPEN_LOOP = "Retire the paper stock sheet"
FIX = "Name the shelf in jars.toml before the import runs"
ERROR = "UnknownShelfError: jar manifest names no shelf"
QUESTION = f"The jar import stops with {ERROR}"
PAST_TASK = {
    "task": "Import the jars",
    "project": "larder",
    "bugs": [{"title": "Jar import stops", "error": ERROR, "cause": "The shelf has no default", "fix": FIX}],
    "open": [OPEN_LOOP],
}
NEW_TASK = {"task": "Shorten the expiry", "decisions": [{"title": "Milk keeps three days", "why": "It soured on four"}]}
NEW_NOTE = "memory/decisions/Milk keeps three days.md"


def seed(machine, vault):
    """A repository with a past, kept in `vault`."""
    machine.run("git", "init", "-q")
    machine.run("git", "remote", "add", "origin", "https://example.com/home/larder.git")
    machine.memory("bootstrap", "--workspace", vault, *([] if machine.project in vault.parents else ["--default"]))
    machine.memory("closeout", stdin=PAST_TASK)
    return vault


def command_told(model):
    """The command line as the start hook gave it to the model."""
    return re.search(r"Its command: (.+)", model.heard())[1]


def closeout(command):
    return f"echo {shlex.quote(json.dumps(NEW_TASK))} | {command} closeout"
