#!/usr/bin/env python3
"""The obsidian-memory command line. Run it with --help."""

import sys

from obsidian_memory.cli.main import main

sys.exit(main())
