"""Runs the real command line with a fault at the Nth thing it does to a vault's files.

usage: faults.py FAULT N VAULT COMMAND...

kill   the process dies there
once   that one operation fails
full   the disk is full from there on: nothing more can be created or synced
edit   someone saves the day's note there, as Obsidian would
Exits with 99 if the command ended before the Nth operation.
"""

import errno
import os
import runpy
import sys
from pathlib import Path

fault, target, vault = sys.argv[1], int(sys.argv[2]), sys.argv[3]
EVENTS = ("open", "os.rename", "os.link", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.utime")
count = 0


def step(name):
    global count
    count += 1
    if count == target and fault == "kill":
        os._exit(137)
    if count == target and fault == "edit":
        with open(os.path.join(vault, "memory", "2031-04-09.md"), "ab") as file:
            file.write(b"\nTyped meanwhile.\n")
    needs_space = name in ("open", "os.link", "os.mkdir", "fsync")
    if (count == target and fault == "once") or (count >= target and fault == "full" and needs_space):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def audit(name, arguments):
    writes = name in EVENTS and (name != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if writes and str(arguments[0]).startswith(vault):
        step(name)


# Nothing here outlives the machine, so the sync itself is left out to keep the sweep quick.
os.fsync = lambda descriptor: step("fsync")
sys.addaudithook(audit)
launcher = Path(__file__).resolve().parent.parent / "scripts" / "memory_capture.py"
sys.path[0] = str(launcher.parent)
sys.argv = [str(launcher), *sys.argv[4:]]
try:
    runpy.run_path(str(launcher), run_name="__main__")
except SystemExit as stop:
    sys.exit(stop.code if count >= target else 99)
