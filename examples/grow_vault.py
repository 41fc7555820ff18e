#!/usr/bin/env python3
"""Write the example vault by replaying history.json through the command line.

usage: grow_vault.py NEW_FOLDER
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
LAUNCHER = HERE.parent / "scripts" / "memory_capture.py"


def grow(target: Path) -> None:
    with tempfile.TemporaryDirectory() as home:
        vault = Path(home, "vault")
        for step in json.loads((HERE / "history.json").read_bytes()):
            if "write" in step:
                (vault / step["write"]).write_bytes("\n".join([*step["lines"], ""]).encode())
                continue
            env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
            env.update(HOME=home, USERPROFILE=home, OBSIDIAN_MEMORY_NOW=step["at"])
            command = [sys.executable, str(LAUNCHER), *step["run"], "--workspace", str(vault)]
            stdin = json.dumps(step.get("stdin")).encode()
            subprocess.run(command, input=stdin, cwd=home, env=env, stdout=subprocess.DEVNULL, check=True)
        shutil.copytree(vault, target, ignore=shutil.ignore_patterns(".obsidian-memory"))


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit(__doc__)
    grow(Path(sys.argv[1]))
