"""Replays the questions that a user keeps in a vault, to show that recall still finds the right notes."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from obsidian_memory.errors import Failure, Refused
from obsidian_memory.index.store import VaultIndex
from obsidian_memory.markdown.note import named_note
from obsidian_memory.markdown.resolver import Resolver
from obsidian_memory.markdown.text import read_text
from obsidian_memory.operations.recall.answer import Answer, recall
from obsidian_memory.operations.request import MAX_LINE, MAX_TEXT, boolean, date, list_of, record, text
from obsidian_memory.search.lookup import Scope
from obsidian_memory.vault.scan import Scan
from obsidian_memory.vault.vault import Vault

CASES = "memory/eval.json"
_EXAMPLE = '[{"question": "...", "expect": ["Note"], "not_current": ["Old note"]}]'
# Notes are named as a link would name them. `unknown` is true for a question that the vault cannot answer.
_NOTES = list_of(text(MAX_LINE))
_QUESTION = text(MAX_TEXT, may_be_log=True)
_CASE = record(
    {"question": _QUESTION, "expect": _NOTES, "not_current": _NOTES, "as_of": date, "unknown": boolean}, "question"
)
_HITS = 10


class Verdict(NamedTuple):
    """`ranks` has the place of each expected note, from 1, or 0 where it was not found."""

    question: str
    coverage: str
    ranks: dict[str, int]
    faults: list[str]


def _read_cases(file: str) -> list[dict[str, Any]]:
    try:
        entries = json.loads(read_text(file), strict=False)
    except FileNotFoundError:
        raise Failure("there are no cases to replay.", f"Write {file} as {_EXAMPLE}") from None
    except (ValueError, RecursionError) as error:
        raise Failure(f"{file} is not valid JSON: {error}.", f"Write it as {_EXAMPLE}") from None
    if not isinstance(entries, list) or not entries:
        raise Failure(f"{file} must hold a list of cases, as in {_EXAMPLE}")
    cases = []
    for number, entry in enumerate(entries, 1):
        try:
            cases.append(case := _CASE(entry, ""))
            if not any(map(case.get, ("expect", "not_current", "unknown"))):
                raise Refused("it checks nothing.", 'Add "expect", "not_current" or "unknown".')
        except Refused as error:  # Exit status 1 is for a miss.
            raise Failure(f"{file}, case {number}: {error.cause}", error.next_step) from None
    return cases


def evaluate(vault: Vault, file: str | None, top: int) -> tuple[list[Verdict], list[str]]:
    """Each case's verdict, and recall's warnings. An expected note must be among the first `top` hits."""
    cases = _read_cases(vault.context.path(file) if file else vault.file(CASES))
    resolver = Resolver(Scan(vault.root).notes())
    verdicts, warnings = [], []
    for case in cases:
        answer = recall([VaultIndex(vault)], [case["question"]], Scope(as_of=case.get("as_of", "")), max(top, _HITS))
        verdicts.append(_judge(case, answer, resolver, top))
        warnings += answer.warnings
    return verdicts, [*vault.warnings(), *dict.fromkeys(warnings)]


def _judge(case: dict[str, Any], answer: Answer, resolver: Resolver, top: int) -> Verdict:
    expect, not_current = ([*map(named_note, case.get(key, ()))] for key in ("expect", "not_current"))
    paths = {name: resolver.resolve(name, CASES) for name in expect + not_current}
    faults = [f'no note is named "{name}"' for name, path in paths.items() if not path]
    places = {hit.path: rank for rank, hit in enumerate(answer.hits, 1)}
    ranks = {path: places.get(path, 0) for name in expect if (path := paths[name])}
    for path, rank in ranks.items():
        if not 0 < rank <= top:
            faults.append(f"{path} is number {rank}" if rank else f"{path} was not found")
    barred = {paths[name] for name in not_current}
    faults += [f"{hit.path} is shown as current" for hit in answer.hits if hit.current and hit.path in barred]
    if case.get("unknown") and answer.coverage in ("medium", "high"):
        faults.append(f"coverage is {answer.coverage}, for {answer.hits[0].path}")
    return Verdict(case["question"], answer.coverage, ranks, faults)
