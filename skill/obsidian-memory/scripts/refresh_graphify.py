#!/usr/bin/env python3
"""Build Graphify's graph: the same as `memory_capture.py graphify --workspace VAULT [--html]`."""

import sys

from obsidian_memory.cli.dispatch import dispatch

arguments = sys.argv[1:]
vault = next((at for at, argument in enumerate(arguments) if not argument.startswith("-")), None)
if vault is not None and "--workspace" not in arguments:
    arguments.insert(vault, "--workspace")
sys.exit(dispatch(["graphify", *arguments]))
