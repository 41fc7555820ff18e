"""What a question asks for: its terms, what each is worth in one vault, a time, and a kind of note."""

from __future__ import annotations

import re
from datetime import date, timedelta
from math import log
from unicodedata import normalize

from obsidian_memory.index.terms import Stemmer, folded, has_unspaced_script, spaced, unspaced, words
from obsidian_memory.markdown.dates import MONTHS, date_in_name
from obsidian_memory.search import vocabulary
from obsidian_memory.search.lookup import Index

MAX_CHARACTERS = 4000
_LONG_QUESTION = 25
_ERROR_LINE = r"(?i:(?:error|exception)\S{0,80}:|\b(?:fatal|panic|panicked|failed)\b)|^[\w.]{0,120}[a-z][A-Z]\w{1,60}: "
# What differs between two runs into one fault: paths, addresses, numbers, and the module before an exception's name.
_INCIDENTAL = r"(?<![\w./\\~:-])(?:[\w.~:-]*[/\\][^\s'\"]*|0x[0-9a-fA-F]+\b|\d[\w.:-]*|(?:[a-z_]\w*\.)+(?=[A-Z]\w*:))"
_FRAME = r'Traceback \(most|\n[ \t]+(?:File "|at \S)'

# What a term weighs beside a plain word's 1. An identifier's pieces are terms too, so the whole adds only a little.
_EVERYDAY, _NUMBER, _IDENTIFIER, _PREAMBLE = 0.5, 0.7, 0.6, 0.5

MAX_TERMS = 64
_SHORTEST_ROOT = 4
# A term cut shorter by more than this is another word, as "back" is to "background".
_LONGEST_ENDING = 5
_MAX_VARIANTS = 8
_MAX_RESPELT = 3
# How well another term stands for the one asked.
_OTHER_FORM, RESPELT, _SAME_ROOT = 0.9, 0.8, 0.5
_MAX_BURST = 4.0
# A word that every note has still says which passage answers.
_FLOOR = 0.25
# A word that no note has is as likely to be wording as a subject.
_UNKNOWN = 0.6

_MONTH = (
    "january|february|march|april|may|june|july|august|september|october|november|december"
    "|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
)
_NAMED = rf"\b(?:(\d\d?)(?:st|nd|rd|th)? (?:of )?)?({_MONTH})\b(?:\.? (\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(\d{{4}})\b)?"
_NUMBERED = r"(?:(\d{4})年)?(\d\d?)月(?:(\d\d?)[日号])?|\b(\d{4})-(\d\d)\b(?!-)"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "few": 3}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_RELATIVE = {
    "day before yesterday": ("day", 2),
    "yesterday": ("day", 1),
    "last night": ("day", 1),
    "today": ("day", 0),
    "this morning": ("day", 0),
    **{
        f"{word} {unit}": (unit, back)
        for back, word in enumerate(("this", "last"))
        for unit in ("week", "month", "year")
    },
    **{word: ("day", back) for back, word in enumerate(("今天", "昨天", "前天"))},
    **{word: ("week", back) for back, word in ((0, "本周"), (0, "这周"), (1, "上周"), (1, "上星期"))},
    **{word: ("month", back) for back, word in ((0, "本月"), (0, "这个月"), (1, "上个月"))},
    **{word: ("year", back) for back, word in enumerate(("今年", "去年", "前年"))},
}
# People tell of a day for a while after it. The interest fades to nothing over this many days.
_TOLD_WITHIN = 14


class Term:
    """`weight` is what the question alone says of the term. An `optional` one is not missed where it is absent.

    `dates` marks a word of the question's period, and `is_piece` one that stands only inside an identifier.
    """

    def __init__(self, word: str, stem: str) -> None:
        self.word = word
        self.stem = stem
        self.weight = 1.0
        self.count = 0
        self.optional = word in vocabulary.ASKING_WORDS
        self.dates = self.is_piece = False
        self.everyday = vocabulary.is_everyday(word) or word in vocabulary.FUNCTION_WORDS
        self.other_forms: dict[str, str] = {}
        self.is_spelt = not has_unspaced_script(word) and not any(map(str.isdigit, word))


class Question:
    """`literals` are as typed, such as `v2.4.1`. `kinds` are the stems that may say what kind of note is wanted."""

    def __init__(self, text: str, today: str, stemmer: Stemmer) -> None:
        self.text = text = _clipped(text)
        self.today = today
        gapped, joined = spaced(normalize("NFKC", text))
        self.words = [word.lower() for word in words(gapped)]
        self.stems = stemmer.first_stems(self.words)
        self.period = named_period(text, today)
        self.has_frames = "\n" in text and bool(re.search(_FRAME, text))
        self.terms: dict[str, Term] = {}
        self._filler = vocabulary.foreign_filler(self.words)
        places = [at for at, stem in enumerate(self.stems) if stem]
        places = [at for at in places if self.words[at] not in vocabulary.FUNCTION_WORDS] or places
        start = self._start(places)
        for at in places:
            self._add(self.words[at], self.stems[at], at / len(self.words), _PREAMBLE if at < start else 1)
        # A folded spelling is another form of its word, and no term of its own.
        plain = set(map(folded, self.words)).difference(self.words)
        joined = [word for word in joined if plain.isdisjoint(words(word))]
        for word, stem in zip(joined, stemmer.first_stems(joined)):
            if stem and (word.isascii() or vocabulary.FUNCTION_WORDS.isdisjoint(word)):
                self._add(
                    word.lower(), stem, max(0, text.rfind(word)) / len(text), _IDENTIFIER if word.isascii() else 1
                )
        typed = set(re.findall("[a-z0-9]+", text.lower()))
        for term in self.terms.values():
            term.is_piece = term.word.isascii() and term.word not in typed
            term.weight *= term.count**0.5
            term.dates = self.period is not None and term.word in self._period_words(self.period.said)
        self._add_other_forms(places, stemmer)
        self.literals = set(re.findall(r"\b\w+(?:[-._]\w+)+|\b\w+(?:\+\+|#)", text.lower(), re.ASCII))
        asks_who = not vocabulary.WHO_WORDS.isdisjoint(self.words) or vocabulary.PEOPLE.intersection(self.terms)
        kinds = (stem for stem, term in self.terms.items() if term.word not in vocabulary.ASKING_VERBS)
        self.kinds = vocabulary.PEOPLE if asks_who else frozenset(kinds)

    def _add_other_forms(self, places: list[int], stemmer: Stemmer) -> None:
        """A note may have another form of a word, or write two of the question's words as one."""
        forms = [(term, form) for term in self.terms.values() for form in vocabulary.OTHER_FORMS.get(term.word, ())]
        forms += [(term, folded(term.word)) for term in self.terms.values() if folded(term.word) != term.word]
        for a, b in zip(places, places[1:]) if len(self.words) <= _LONG_QUESTION else ():
            compound = self.words[a] + self.words[b]
            if b == a + 1 and compound.isascii() and compound not in self.words:
                forms += [(self.terms[self.stems[at]], compound) for at in (a, b)]
        for (term, form), stem in zip(forms, stemmer.first_stems([form for _, form in forms])):
            term.other_forms[stem] = form

    def _start(self, places: list[int]) -> int:
        """Where the question itself begins, after talk such as "I'm off to a meeting, and was wondering who..."."""
        lowered = self.text.lower()
        for at, (before, word) in enumerate(zip(["", *self.words], self.words)):
            if word in vocabulary.QUESTION_WORDS:
                is_clause = f"{before} {word}" not in lowered or before == "me" or vocabulary.is_ordinary(before)
                is_whole = any(place > at and not vocabulary.is_ordinary(self.words[place]) for place in places)
                return at if is_clause and is_whole else 0
        return 0

    def _add(self, word: str, stem: str, place: float, weight: float = 1.0) -> None:
        term = self.terms.setdefault(stem, Term(word, stem))
        term.count += 1
        if word in self._filler or (not word.isascii() and vocabulary.is_grammar(word)):
            term.optional = term.everyday = True
        # A long question, whether a conversation or a traceback, comes to its point at the end.
        if len(self.words) > _LONG_QUESTION:
            weight *= 0.5 + place
        term.weight = weight * (_EVERYDAY if term.everyday else _NUMBER if word.isdigit() else 1)

    @staticmethod
    def _period_words(said: str) -> list[str]:
        gapped, joined = spaced(said)
        return words(gapped) + joined


def _clipped(text: str) -> str:
    """Both ends of a long text: a traceback has its message at one or the other."""
    text = unspaced(text).strip()
    half = MAX_CHARACTERS // 2
    return text if len(text) <= MAX_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def with_error_lines(text: str) -> list[str]:
    """A phrasing, followed by the lines in it that state an error, without what changes from run to run."""
    lines = _clipped(text).splitlines()
    if len(lines) == 1 and ":" not in text:
        return [text]
    errors = [line for line in lines if re.search(_ERROR_LINE, line)]
    # Python ends a traceback with the exception, whatever its name.
    errors += lines[-1:] if "Traceback (most" in text else []
    errors = list(dict.fromkeys(re.sub(_INCIDENTAL, "", line) for line in errors))
    return list(dict.fromkeys([text, *errors[:1], *errors[-2:]]))


class WeightedTerm:
    """A term as one vault knows it. `variants` maps index terms to how well they stand for it, from 0 to 1."""

    def __init__(self, term: Term, index: Index) -> None:
        self.term = term
        self.parts = total = 0
        self.variants: dict[str, float] = {}
        self.spellings: list[str] = []
        for stem, word in {**term.other_forms, term.stem: term.word}.items():
            parts, times = index.frequency(stem)
            if parts:
                self.variants[stem] = 1.0 if stem == term.stem else _OTHER_FORM
                self.spellings.append(word)
                self.parts, total = min(index.count, self.parts + parts), total + times
        self.rarity = log(1 + (index.count - self.parts + 0.5) / (self.parts + 0.5))
        # A word that repeats where it appears names a subject. One that is spread thin is only wording.
        burst = min(_MAX_BURST, (total + 1) / (self.parts + 1))
        self.weight: float = term.weight * (self.rarity * burst + _FLOOR) * (1 if self.parts else _UNKNOWN)

    def widen(self, near: dict[str, int], strength: float) -> None:
        for stem in sorted(near, key=lambda stem: (-near[stem], stem))[:_MAX_VARIANTS]:
            self.variants.setdefault(stem, strength)


def weigh(question: Question, index: Index, stemmer: Stemmer) -> list[WeightedTerm]:
    """The question's weightiest terms, whether or not the vault has them."""
    wanted = [WeightedTerm(term, index) for term in question.terms.values()]
    known = sorted((item for item in wanted if item.parts), key=lambda item: -item.weight)
    dropped = set(known[MAX_TERMS:])
    wanted = [item for item in wanted if item not in dropped]
    words = [item for item in wanted if item.term.is_spelt and len(item.term.stem) >= _SHORTEST_ROOT][-MAX_TERMS:]
    for item in words:
        # The stemmer knows English endings only, so in other alphabets a relative is mostly the same word.
        item.widen(_relatives(item.term.stem, index), _SAME_ROOT if item.term.word.isascii() else RESPELT)
    unknown = [item for item in words if not item.variants and not item.term.everyday and not item.term.optional]
    # Many unknown words mean another subject, not other spellings.
    if len(unknown) <= _MAX_RESPELT:
        for item in unknown:
            item.widen(_respellings(item.term.stem, index), RESPELT)
    for item in wanted:
        if not item.parts:
            item.spellings = _spellings(list(item.variants), stemmer)
    return wanted


def _relatives(stem: str, index: Index) -> dict[str, int]:
    """The terms that start with this one, or that it starts with."""
    stems = [stem[:end] for end in range(max(_SHORTEST_ROOT, len(stem) - _LONGEST_ENDING), len(stem))]
    # Porter's rules part "deploy", which ends in i, from "deployment", which keeps its y.
    stems += [stem[:-1] + other for ending, other in (("i", "y"), ("y", "i")) if stem.endswith(ending)]
    # Other endings on the same root. Of a stem that Porter's rules have cut already, more must be the same.
    root = stem[: max(_SHORTEST_ROOT + stem.isascii(), len(stem) - 2)]
    return {other: parts for other in stems if (parts := index.frequency(other)[0])} | index.terms_starting(root)


def _respellings(stem: str, index: Index) -> dict[str, int]:
    """The terms that share most of a word's letters: with a slip, another ending, or as one part of a compound."""
    near = index.terms_starting(stem[:2]) | index.terms_starting(stem[0] + stem[2] + stem[1])
    near = {other: parts for other, parts in near.items() if _is_alike(stem, other)}
    tails = (stem[start:] for start in range(1, min(len(stem), 30) - _SHORTEST_ROOT))
    near |= {tail: parts for tail in tails if (parts := index.frequency(tail)[0])}
    return near or (index.terms_containing(stem) if len(stem) > _SHORTEST_ROOT or not stem.isascii() else {})


def _is_alike(stem: str, other: str) -> bool:
    shared = next((at for at, (a, b) in enumerate(zip(stem, other)) if a != b), min(len(stem), len(other)))
    if min(len(stem), len(other)) <= _SHORTEST_ROOT:
        return False
    if shared > _SHORTEST_ROOT and max(len(stem), len(other)) - shared <= 2:
        return True
    # A slip can keep the stemmer from cutting an ending, so a long term is also compared with the start of the word.
    a, b = stem[shared:], other[shared:]
    mended = (a[1:], a[1:2] + a[:1] + a[2:], b[:1] + a, b[:1] + a[1:])
    return any(rest == b or (len(other) > 5 and len(b) > 1 and rest.startswith(b)) for rest in mended)


def _spellings(stems: list[str], stemmer: Stemmer) -> list[str]:
    """A word for each stem. FTS5 stems what it is asked for, and a stem's stem is not always itself."""
    words = [stem + ending for stem in stems for ending in ("ment", "ing", "e", "")]
    spelt = dict(zip(stemmer.first_stems(words), words))
    return [spelt[stem] for stem in stems if stem in spelt]


class Period:
    """From `first` to `last`, both included. `said` is the question's words for it, in lower case."""

    def __init__(self, first: date, last: date, said: str) -> None:
        self.first = first
        self.last = last
        self.said = said

    def fit(self, day: str) -> float:
        """From 0 to 1: how strongly a note's date points to this period. A year says little."""
        if not day:
            return 0.0
        length, late = (self.last - self.first).days + 1, (date.fromisoformat(day) - self.last).days
        if -length < late <= 0:
            return 1.0 if length <= 31 else 0.1
        return 0.7 * (1 - late / _TOLD_WITHIN) if length == 1 and 0 < late < _TOLD_WITHIN else 0.0


def named_period(question: str, today: str) -> Period | None:
    text, now = question.lower(), date.fromisoformat(today)
    try:
        return _absolute(text, now) or _relative(text, now) or _year(text)
    except (ValueError, OverflowError):
        return None  # No calendar has that date, so it is only text.


def _absolute(text: str, now: date) -> Period | None:
    if day := date_in_name(text):
        return Period(date.fromisoformat(day), date.fromisoformat(day), "")
    # Most questions name no month, and are spared compiling the pattern.
    if any(word[:3] in MONTHS for word in text.split()):
        for found in re.finditer(_NAMED, text):
            number, year = found[1] or found[3], found[4]
            if number or year or text[: found.start()].endswith(("in ", "of ", "during ", "last ", "early ", "late ")):
                return _calendar(year, MONTHS.index(found[2][:3]) + 1, number, now, found[0])
    if ("月" in text or "-" in text) and (numbered := re.search(_NUMBERED, text)):
        return _calendar(numbered[1] or numbered[4], int(numbered[2] or numbered[5]), numbered[3], now, numbered[0])
    return None


def _calendar(year: str | None, month: int, day: str | None, now: date, said: str) -> Period:
    """Without a year, the latest such date is meant."""
    is_ahead = (month, int(day or 1)) > (now.month, now.day)
    first = date(int(year) if year else now.year - is_ahead, month, int(day or 1))
    return Period(first, first if day else _month_end(first), said)


def _relative(text: str, now: date) -> Period | None:
    if ("ago" in text or "last" in text or "past" in text) and (
        found := re.search(r"\b(?:(last|past) )?(\w{1,5}) (day|week|month|year)s?\b( ago)?", text)
    ):
        count = int(found[2]) if found[2].isdecimal() else _COUNTS.get(found[2], 0)
        unit = _UNIT_DAYS[found[3]]
        then, slack = now - timedelta(count * unit), timedelta(unit // 2)
        if count and found[4]:
            return Period(then - slack, then + slack, found[0])
        if count and found[1]:
            return Period(then, now, found[0])
    for said, (name, back) in _RELATIVE.items():
        if said in text:
            return Period(*_whole_unit(name, back, now), said)
    for number, weekday in enumerate(_WEEKDAYS):
        for said in (f"last {weekday}", f"on {weekday}"):
            if said in text and f"{said}s" not in text:
                day = now - timedelta((now.weekday() - number) % 7 or 7)
                return Period(day, day, said)
    return None


def _whole_unit(name: str, back: int, now: date) -> tuple[date, date]:
    if name == "day":
        return now - timedelta(back), now - timedelta(back)
    if name == "week":
        monday = now - timedelta(now.weekday() + 7 * back)
        return monday, monday + timedelta(6)
    if name == "month":
        first = (now - timedelta(now.day * back)).replace(day=1)
        return first, _month_end(first)
    return date(now.year - back, 1, 1), date(now.year - back, 12, 31)


def _year(text: str) -> Period | None:
    found = re.search(r"\b(?:in|during) ((?:19|20)\d\d)\b", text) if " 19" in text or " 20" in text else None
    return Period(date(int(found[1]), 1, 1), date(int(found[1]), 12, 31), found[1]) if found else None


def _month_end(first: date) -> date:
    return (first + timedelta(31)).replace(day=1) - timedelta(1)
