"""Helpers that the tests share."""

import json
import os
import random
import string
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SKILL = ROOT / "skill" / "obsidian-memory"
LAUNCHER = ROOT / "scripts" / "memory_capture.py"
TODAY = "2031-04-09"


class Cli:
    """Runs the command line with a throwaway home. The clock stands at TODAY unless a call gives `now`."""

    def __init__(self, base):
        self.base = base.resolve()
        self.home = self.base / "home"
        self.home.mkdir(exist_ok=True)
        self.env = {
            **{name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ},
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "LANG": "C.UTF-8",
            "OBSIDIAN_MEMORY_NOW": f"{TODAY}T14:30",
            "GIT_CONFIG_NOSYSTEM": "1",
            **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{role}_EMAIL": "test@example.com" for role in ("AUTHOR", "COMMITTER")},
        }

    def __call__(self, *arguments, stdin="", cwd=None, env=None, now=None, code=0):
        """`stdin` is text, bytes or an object to send as JSON. `code=None` accepts any exit code."""
        if not isinstance(stdin, (str, bytes)):
            stdin = json.dumps(stdin)
        done = subprocess.run(
            [sys.executable, LAUNCHER, *map(str, arguments)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            cwd=cwd or self.home,
            env={**self.env, **({"OBSIDIAN_MEMORY_NOW": now} if now else {}), **(env or {})},
            capture_output=True,
            timeout=300,
        )
        done.stdout, done.stderr = (stream.decode().replace("\r\n", "\n") for stream in (done.stdout, done.stderr))
        assert "Traceback (most recent call last):\n  File" not in done.stderr, done.stderr
        assert code is None or done.returncode == code, f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def git(self, folder, *arguments):
        command = ["git", "-C", str(folder), *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def repository(self, name, remote=None):
        """A new git repository with one commit of its own."""
        folder = write_files(self.base / name, {"README.md": f"# {name}\n"})
        self.git(folder, "init", "-q", "-b", "main")
        self.git(folder, "add", "-A")
        self.git(folder, "commit", "-qm", "Start")
        if remote:
            self.git(folder, "remote", "add", "origin", remote)
        return folder


def write_files(folder, files):
    """Write {path: text or bytes} exactly, with no newline translation."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read(path):
    return path.read_bytes().decode()


def snapshot(folder, skip=(".obsidian-memory", ".git")):
    """Every file's bytes, by relative path."""
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if not set(name.split("/")).intersection(skip)}


def fake_token(seed=1):
    """Built at run time, so that the repository holds nothing shaped like a secret."""
    return "gh" + "p_" + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=36))


def properties(path):
    """A note's properties, as a real YAML parser reads them."""
    import yaml

    return yaml.safe_load(read(path).lstrip("\ufeff").replace("\r\n", "\n").split("\n---\n")[0].removeprefix("---\n"))


def sections(text):
    """The text under each `##` heading."""
    parts = ("\n" + text).split("\n## ")[1:]
    return {heading: body for heading, _, body in (part.partition("\n") for part in parts)}
