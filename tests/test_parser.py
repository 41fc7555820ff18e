"""How a command line is read. Argparse is the judge of what the words mean."""

import argparse
import random

import pytest

from obsidian_memory.cli.options import Option, parse

DECLARED = {
    ("words",): {"nargs": "*"},
    ("-m", "--message"): {"default": ""},
    ("--limit",): {"type": int},
    ("--list",): {"action": "append", "choices": ["a", "b"]},
    ("--clear",): {"nargs": "?"},
    ("--erase",): {"nargs": "+"},
}
OPTIONS = [Option(*names, help="", **settings) for names, settings in DECLARED.items()]
OPTIONS.append(Option("--yes", help="", nargs="0", default=False))
WORDS = ["a", "b", "3", "-3", "-", "- a bullet", "--force is risky", "x=y", "", "-m", "-mtext", "--message=a b=c"]
WORDS += ["--limit", "--lim", "--li", "--limit=3", "--list", "--list=b", "--clear", "--erase", "--yes", "--y", "--no"]


class Judge(argparse.ArgumentParser):
    def error(self, message):
        raise ValueError(message)


def outcome(read, words):
    try:
        return vars(read(words))
    except ValueError:
        return None


def test_words_mean_what_they_mean_to_argparse():
    judge = Judge(add_help=False)
    for names, settings in DECLARED.items():
        judge.add_argument(*names, **settings, **({"const": ""} if settings.get("nargs") == "?" else {}))
    judge.add_argument("--yes", action="store_true")
    rng = random.Random(1)
    lines = [rng.choices(WORDS, k=rng.randint(0, 5)) for _ in range(2000)]
    expected = [outcome(judge.parse_intermixed_args, words) for words in lines]
    assert 500 < sum(map(bool, expected)) < 1500
    for words, values in zip(lines, expected):
        assert outcome(lambda words: parse(OPTIONS, words), words) == values, words


def test_all_after_two_dashes_is_plain():
    assert parse(OPTIONS, ["a", "--yes", "--", "--limit", "--", "-h"]).words == ["a", "--limit", "--", "-h"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["merge", "A"], "required: B"),
        (["import"], "required: --input"),
        (["merge", "A", "B", "C"], "unrecognized arguments: C"),
        (["recall", "--limit", "0"], "argument --limit: '0' is not a whole number above 0"),
        (["recall", "--json=no"], "argument --json: it takes no value"),
        (["recall", "--t", "3"], "could match --type, --tag, --tokens"),
    ],
)
def test_a_usage_error_names_its_cause(cli, words, cause):
    error = cli(*words, code=2).stderr
    assert cause in error
    assert f"{words[0]} --help" in error


def test_a_mistyped_command_never_runs_one_that_its_words_name(cli, vault):
    cli("remember", "Staging listens on port 5433")
    assert "Closest: remember." in cli("remembr", "forget", "staging", code=2).stderr


def test_options_may_come_first_and_between_words(cli, vault):
    cli("--workspace", vault, "--dry-run", "remember", "Nothing lasts")
    cli("--workspace", vault, "remember", "Staging listens", "--kind", "rule", "on port 5433")
    hits = cli.json("recall", "--type", "rule")["hits"]
    assert len(hits) == 1
    assert "Staging listens on port 5433" in str(hits)
