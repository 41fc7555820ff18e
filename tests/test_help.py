"""The command line's help, and the reference that is generated from it."""

import re
import shlex

import command_reference
import pytest
from support import ROOT, read

from obsidian_memory.cli.dispatch import commands
from obsidian_memory.cli.options import parse
from obsidian_memory.operations.agent_text import BRIEF_TOKENS, RECALL_TOKENS
from obsidian_memory.upkeep.evaluation import CASES

COMMANDS = {command.name: command for command in commands()}


def test_the_everyday_commands_come_first(cli):
    listed = re.findall(r"^  ([a-z-]+) ", cli("--help").stdout, re.MULTILINE)
    assert listed[:5] == ["brief", "recall", "closeout", "checkpoint", "remember"]
    assert sorted(listed) == sorted(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_that_the_command_accepts(cli, name):
    example = cli(name, "--help").stdout.partition("\nExample:\n")[2].replace("\\\n", " ")
    calls = re.findall(rf"memory_capture\.py {name}\b(.*)", example)
    assert calls
    for call in calls:
        words = shlex.split(call, comments=True)
        shell_syntax = [at for at, word in enumerate(words) if re.match(r"[<>|&;]", word)]
        parse(COMMANDS[name].options, words[: min(shell_syntax, default=None)])


@pytest.mark.parametrize("name", COMMANDS)
def test_every_argument_is_explained(name):
    assert [option.dest for option in COMMANDS[name].options if not option.help] == []


@pytest.mark.parametrize(
    ("name", "default"),
    [("brief", f"({BRIEF_TOKENS})"), ("recall", f"({RECALL_TOKENS})"), ("eval", CASES)],
)
def test_a_default_that_help_spells_out_is_the_real_one(name, default):
    assert any(default in option.help for option in COMMANDS[name].options)


def test_the_reference_matches_the_parser():
    assert read(ROOT / command_reference.PAGE) == command_reference.render(), "run scripts/command_reference.py"


def test_help_text_stays_text_in_markdown():
    row = ("`--kind a|b`", command_reference.escaped("<id>, *.md, [[Note]] or `<id>`"))
    last_line = command_reference.table(("Argument", "Meaning"), [row]).splitlines()[-1]
    assert last_line == r"| `--kind a\|b` | \<id>, \*.md, \[\[Note]] or `<id>` |"
