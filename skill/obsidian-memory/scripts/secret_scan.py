#!/usr/bin/env python3
"""Find secrets in files and folders: the same as `memory_capture.py secret-scan PATH...`."""

import sys

from obsidian_memory.cli.dispatch import dispatch

sys.exit(dispatch(["secret-scan", *sys.argv[1:]]))
