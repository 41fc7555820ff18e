"""How much each of a question's terms is worth in one vault, and which of the vault's terms stand for it."""

from __future__ import annotations

from math import log

from obsidian_memory.search.index import Index
from obsidian_memory.search.question import Question, Term

MAX_TERMS = 64
_SHORTEST_PREFIX = 4
_MAX_VARIANTS = 8
_SHORTEST_TYPO = 5
_MAX_TYPOS = 2
# How well another term stands for the one asked.
_OTHER_FORM, _TYPO, _PREFIX, _SYNONYM = 0.9, 0.7, 0.5, 0.4
_BURST_POWER, _MAX_BURST = 0.6, 4.0
# A word that every note has still says which passage answers.
_FLOOR = 0.5
# A word that no note has is as likely to be wording as a subject.
_UNKNOWN = 0.6


class Wanted:
    """A term as one vault knows it. `variants` maps index terms to how well they stand for it, from 0 to 1."""

    def __init__(self, term: Term, index: Index) -> None:
        self.term = term
        self.parts, total = index.frequency(term.stem)
        self.variants = {term.stem: 1.0} if self.parts else {}
        self.spellings = [term.word] if self.parts else []
        for stem, word in term.other_forms.items():
            parts, times = index.frequency(stem) if stem != term.stem else (0, 0)
            if parts:
                self.variants[stem] = _OTHER_FORM
                self.spellings.append(word)
                self.parts, total = min(index.count, self.parts + parts), total + times
        self.rarity = log(1 + (index.count - self.parts + 0.5) / (self.parts + 0.5))
        # A word that repeats where it appears names a subject. One that is spread thin is only wording.
        burst = min(_MAX_BURST, (total + 1) / (self.parts + 1)) ** _BURST_POWER
        self.weight: float = term.weight * (self.rarity * burst + _FLOOR) * (1 if self.parts else _UNKNOWN)

    def widen(self, near: dict[str, int], strength: float) -> None:
        for stem in sorted(near, key=lambda stem: (-near[stem], stem))[:_MAX_VARIANTS]:
            self.variants.setdefault(stem, strength)
            if not self.parts:
                self.spellings.append(stem)


def weigh(question: Question, index: Index) -> list[Wanted]:
    """The question's weightiest terms, whether or not the vault has them."""
    wanted = [Wanted(term, index) for term in question.terms.values()]
    known = sorted((item for item in wanted if item.parts), key=lambda item: -item.weight)
    dropped = set(known[MAX_TERMS:])
    wanted = [item for item in wanted if item not in dropped]
    for item in wanted:
        near = {stem: index.frequency(stem)[0] for stem in item.term.synonyms}
        item.widen({stem: parts for stem, parts in near.items() if parts}, _SYNONYM)
    words = [item for item in wanted if item.term.stem.isalpha() and len(item.term.stem) >= _SHORTEST_PREFIX]
    for item in words[-MAX_TERMS:]:
        stem = item.term.stem
        shorter = {stem[:end]: index.frequency(stem[:end])[0] for end in range(_SHORTEST_PREFIX, min(len(stem), 12))}
        item.widen({**{key: parts for key, parts in shorter.items() if parts}, **index.terms_starting(stem)}, _PREFIX)
    unknown = [item for item in words if not item.variants and not item.term.everyday and not item.term.optional]
    # Many unknown words mean another subject, not slips of the hand.
    if len(unknown) <= _MAX_TYPOS:
        for item in unknown:
            if len(item.term.stem) >= _SHORTEST_TYPO:
                item.widen(_near_misses(item.term, index), _TYPO)
    return wanted


def _near_misses(term: Term, index: Index) -> dict[str, int]:
    from obsidian_memory.formats.names import is_typo

    stem = term.stem
    known = {**index.terms_starting(stem[:2]), **index.terms_starting(stem[0] + stem[2] + stem[1])}
    # A slip can keep the stemmer from cutting an ending, so a term is also compared with the start of the word.
    return {
        other: parts
        for other, parts in known.items()
        if abs(len(other) - len(stem)) <= 4
        and (is_typo(stem, other) or (len(other) > _SHORTEST_TYPO and is_typo(stem[: len(other)], other)))
    }
