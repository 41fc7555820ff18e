"""For tests of the maintainers' scripts, which need a checkout that they may damage."""

import shutil
import subprocess
import sys

from repository import own_files
from support import ROOT


def copy_checkout(target, source=ROOT):
    for path in own_files(source):
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / path, target / path)
    return target


def run_script(name, *arguments, code=0):
    """Run a script with no installed package in reach, and return all that it printed."""
    command = [sys.executable, "-S", ROOT / "scripts" / name, *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == code and "Traceback" not in done.stdout, done.stdout
    return done.stdout
