"""Which facts may be updates of others."""

import random
from pathlib import Path

import pytest

from obsidian_memory.model.conflicts import may_contradict, subject_terms

PAIRS = (Path(__file__).parent.parent / "benchmarks" / "fact_pairs.txt").read_text(encoding="utf-8")


def pairs(section):
    return [line.split(" => ") for line in PAIRS.partition(f"[{section}]\n")[2].partition("\n\n")[0].splitlines()]


@pytest.mark.parametrize(("section", "least", "most"), [("tuning updates", 0.96, 1), ("tuning look-alikes", 0, 0.03)])
def test_the_share_of_pairs_that_is_flagged(section, least, most):
    flagged = [may_contradict(*pair) for pair in pairs(section)]
    assert len(flagged) > 300 and least <= sum(flagged) / len(flagged) <= most


def test_no_fact_contradicts_itself():
    assert [fact for pair in pairs("tuning updates") for fact in pair if may_contradict(fact, fact)] == []


def test_any_words_can_be_read_and_a_flagged_pair_shares_a_term():
    rng = random.Random(3)
    words = " ".join(fact for pair in pairs("tuning updates") for fact in pair).split() + [*",;:=/#-(的是从由"] * 30
    for _ in range(3000):
        older = rng.choices(words, k=rng.randint(0, 7))
        newer = [word if rng.random() < 0.7 else rng.choice(words) for word in older][rng.randint(0, 1) :]
        first, second = subject_terms(" ".join(older)), subject_terms(" ".join(newer))
        assert not may_contradict(" ".join(older), " ".join(newer)) or first & second
        assert all(term.split() == [term] for term in first)


@pytest.mark.parametrize(
    ("older", "newer", "flagged"),
    [
        ("Upstream change: Drop the old parser (#268)", "Upstream change: Add Welsh (#264)", False),
        ("Upstream change: Refactor", "Upstream change: Move the docs to a new theme (#12)", False),
        ("Gotcha: the proxy listens on port 81", "Gotcha: the proxy listens on port 82", True),
        ("Staging: the proxy listens on port 81", "Production: the proxy listens on port 82", False),
        ("Editor: Vim", "Editor: Helix", True),
    ],
)
def test_a_shared_label_is_no_shared_subject(older, newer, flagged):
    assert may_contradict(older, newer) == flagged


def test_a_number_is_the_same_with_a_thousands_separator():
    assert not may_contradict("Exports are capped at 1,000 rows", "Exports are capped at 1000 rows")
    assert may_contradict("Exports are capped at 1,000 rows", "Exports are capped at 2000 rows")
