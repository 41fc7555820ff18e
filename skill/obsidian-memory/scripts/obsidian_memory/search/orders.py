"""Which records a prompt touches.

A question asks for a passage that holds all of it. An order wraps a few telling words in talk, and a record matters as
soon as those words name its subject or an option that it rejected. `benchmarks/fit_hooks.py` fits the weights.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from math import log, sqrt
from sqlite3 import Connection

from obsidian_memory.index.terms import Stemmer, spaced, unspaced, words
from obsidian_memory.model.records import RULE_KINDS
from obsidian_memory.search.vocabulary import is_grammar, is_ordinary, without_filler

# The log-odds that a prompt is about a record, and not about something else with a word or two in common.
SURENESS = {"base": -9.23, "match": 9.84, "share": 5.62, "vault": -0.36, "length": 2.37}
# The log-odds that a task needs a record. The last two count only where the record cites a file that was opened.
NEED = {
    "base": -10.17,
    "match": 2.94,
    "lead": 5.24,
    "age": -0.63,
    "size": 0.82,
    "files": 0.37,
    "cites": 3.1,
    "crowd": -0.44,
}
# Each record is one more chance of a false match, so the bar rises with the vault. Set so that at any size at most one
# off-topic prompt in ten clears it.
_BAR, _BAR_BY_VAULT = -3.75, 0.58

_MOST_CHARACTERS = 4000
_MOST_TERMS = 80
_MOST_MATCHES = 300
_CLOSELY_READ = 30
# A long prompt is judged by its best run of this many terms.
_RUN = 10
# A term in more parts than this tells little, and its places take long to read.
_COMMON_PARTS = 3000
# A small vault cannot show which words are rare, so it is taken to have this many more parts.
_UNSEEN_PARTS = 50
_EVERYDAY = 0.5
_LONGEST_NAME = 300
# Okapi BM25's two constants, and how many words of the text one word of a name is worth.
_SATURATION, _SIZE_EFFECT, _NAME_WORDS = 1.2, 0.6, 2
# Facts and tasks pile up, and must not raise the bar for the few records that an order can go against.
_BINDING = f"type = 'decision' OR kind IN {RULE_KINDS}"
_SUBJECT = "type NOT IN ('task', 'day', 'loop')"
_OPTIONS = r"(?mi)^#+ +(?:rejected|未采用|(?:considered |other )?(?:options|alternatives)).*\n((?:(?!#).*\n?)*)"
_ITEM = r"(?m)^(?:[-*+]|\d+\.) +(.+)"
_PROPER_NAME = r"(?<= )[A-Z]\w+|\b\w+[A-Z]\w*|`[^`]+`"
_REASON = r": |：| [-–—] |, | \(| because "


class Touch:
    """How a prompt touches one part. `terms` holds what each shared term adds to the match.

    From a `margin` of 0 up, the prompt is plausibly about the record. `option` is a rejected one that it names, or "".
    """

    def __init__(self, number: int) -> None:
        self.id = number
        self.terms: dict[str, float] = {}
        self.need: dict[str, float] = {}
        self.sureness: dict[str, float] = {}
        self.margin = -99.0
        self.option = ""


def weigh(weights: Mapping[str, float], measures: Mapping[str, float]) -> float:
    return sum(weight * measures.get(name, 0.0) for name, weight in weights.items())


def prior_measures(age_days: int, size: int, files: int, crowd: int) -> dict[str, float]:
    """What tells of a record's use before any prompt. `crowd` counts the records on the opened file, if it is one."""
    sizes = {"age": log(max(age_days, 0) + 7), "size": log(min(size, 500) + 5), "files": log(min(max(files, 1), 20))}
    return {"base": 1.0, **sizes, "cites": float(crowd > 0), "crowd": log(crowd + 1)}


def touches(db: Connection, prompt: str, within: tuple[str, list[str]], stemmer: Stemmer) -> list[Touch]:
    """The parts that meet a condition and share a telling word, or two others, with a prompt, the best match first."""
    half = _MOST_CHARACTERS // 2
    (terms,) = _terms([prompt if len(prompt) <= _MOST_CHARACTERS else f"{prompt[:half]}\n{prompt[-half:]}"], stemmer)
    if len(terms) > _MOST_TERMS:
        ends = [*terms][: _MOST_TERMS // 2] + [*terms][-_MOST_TERMS // 2 :]
        terms = {term: terms[term] for term in ends}
    terms = {_as_inflected(db, term): worth for term, worth in terms.items()}
    (count,) = db.execute("SELECT count FROM totals").fetchone()
    rivals = f"SELECT sum({_BINDING}), sum({_SUBJECT}), avg(size) FROM parts WHERE is_searched AND {within[0]}"
    binding, subjects, usual_size = db.execute(rivals, within[1]).fetchone()
    if not usual_size:
        return []
    query = (
        # Only a line has its text in `parts`. It is its own title.
        "SELECT id, size, in_names + (text != ''), in_all FROM (SELECT doc, sum(col = 'names') AS in_names, count(*) "
        f"AS in_all FROM places WHERE term = ? GROUP BY doc) CROSS JOIN parts ON id = doc WHERE {within[0]}"
    )
    found: dict[int, Touch] = {}
    weights = {}
    for term, worth in terms.items():
        (parts,) = db.execute("SELECT doc FROM terms WHERE term = ?", (term,)).fetchone() or (0,)
        weights[term] = weight = worth * log((count + _UNSEEN_PARTS) / max(parts, 1)) / log(count + _UNSEEN_PARTS)
        for number, own_size, in_names, in_all in (
            db.execute(query, (term, *within[1])) if parts < _COMMON_PARTS else ()
        ):
            times = in_all + (_NAME_WORDS - 1) * in_names
            damping = _SATURATION * (1 - _SIZE_EFFECT + _SIZE_EFFECT * own_size / usual_size)
            touch = found.get(number) or found.setdefault(number, Touch(number))
            touch.terms[term] = weight * times / (times + damping)
    telling = {term for term, worth in terms.items() if worth > _EVERYDAY}
    ranked = [touch for touch in found.values() if len(touch.terms) > 1 or not telling.isdisjoint(touch.terms)]
    ranked = sorted(ranked, key=lambda touch: -sum(touch.terms.values()))[:_MOST_MATCHES]
    for touch in ranked:
        match = sum(touch.terms.values())
        touch.need = {"match": match / sqrt(sum(weights.values())), "lead": match / sum(ranked[0].terms.values())}
    starts = range(0, max(1, len(weights) - _RUN // 2), _RUN // 2)
    runs = [dict([*weights.items()][start : start + _RUN]) for start in starts]
    for touch in ranked[:_CLOSELY_READ]:
        (is_binding,) = db.execute(f"SELECT {_BINDING} FROM parts WHERE id = ?", (touch.id,)).fetchone()
        _judge(touch, _names(db, touch.id, stemmer), runs, log((binding if is_binding else subjects) + 10))
        # As with a question, a text that holds all that was asked needs no matching name.
        if len(telling) > 1 and len(touch.terms) == len(weights):
            touch.margin = max(touch.margin, 0.0)
    return ranked


def _as_inflected(db: Connection, term: str) -> str:
    """The stemmer knows English endings only. In other alphabets, take the form of a word that the index has."""
    if term.isascii() or len(term) < 4:
        return term
    root = term[: max(3, (len(term) + 1) // 2)]
    query = "SELECT term FROM terms WHERE term >= ?1 AND term < ?1 || char(1114111)"
    forms = [form for (form,) in db.execute(query, (root,)) if len(form) <= 2 * len(root) + 1]
    return max(forms, key=lambda form: (sum(map(str.__eq__, form, term)), -len(form)), default=term)


def _names(db: Connection, number: int, stemmer: Stemmer) -> list[tuple[str, dict[str, float]]]:
    """The terms of a part's title, aliases and keywords, and of each option that it rejected, beside that option."""
    names, body = map(unspaced, db.execute("SELECT names, body FROM texts WHERE rowid = ?", (number,)).fetchone())
    lines = [("", name) for name in (names.strip() or body[:_LONGEST_NAME]).split("\n")]
    for block in re.findall(_OPTIONS, body):
        for item in re.findall(_ITEM, block):
            option = re.split(_REASON, item)[0]
            lines += [(item, name) for name in (option, *re.findall(_PROPER_NAME, option))]
    # "WebSockets" is one word to someone who types it in lower case.
    lines += [(option, name.lower()) for option, name in lines if spaced(name)[1]]
    return list(zip((option for option, _ in lines), _terms([name for _, name in lines], stemmer)))


def _judge(touch: Touch, names: list[tuple[str, dict[str, float]]], runs: list[dict[str, float]], vault: float) -> None:
    bar = _BAR + _BAR_BY_VAULT * vault + log(len(runs)) / 2
    for run in runs:
        match = sum(touch.terms.get(term, 0.0) for term in run) / sqrt(sum(run.values()))
        shares = [
            (sum(name.get(term, 0) for term in run) / max(sum(name.values()), 1), option) for option, name in names
        ]
        measures = {"base": 1.0, "match": match, "share": max(shares)[0], "vault": vault, "length": log(len(run))}
        if (margin := weigh(SURENESS, measures) - bar) > touch.margin:
            touch.margin, touch.sureness = margin, measures
            touch.option = next((option for share, option in shares if option and share >= 0.3), "")


def _terms(texts: list[str], stemmer: Stemmer) -> list[dict[str, float]]:
    """Each text's terms, with what each is worth before the vault is asked."""
    said = []
    for text in texts:
        # First as spaced by the writer, because Korean and Thai are then cut into pairs of letters.
        typed = words(text)
        kept = set(without_filler([word.lower() for word in typed]))
        gapped, joined = spaced(" ".join(word for word in typed if word.lower() in kept))
        pieces = [word.lower() for word in words(" ".join([gapped, *joined]))]
        said.append([word for word in pieces if len(word) > 1 and not is_grammar(word)])
    stems = iter(stemmer.first_stems([word for own in said for word in own]))
    return [{stem: _EVERYDAY if is_ordinary(word) else 1.0 for word, stem in zip(own, stems) if stem} for own in said]
