"""Ranks one index's parts for one question: FTS5 and links find candidates, and a bounded few are measured closely."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from datetime import timedelta
from itertools import islice

from obsidian_memory.index.store import Part
from obsidian_memory.index.terms import Stemmer, spaced
from obsidian_memory.markdown.note import stem
from obsidian_memory.markdown.resolver import link_name
from obsidian_memory.search import vocabulary
from obsidian_memory.search.evidence import Match, judge, locate, measure
from obsidian_memory.search.lookup import Index
from obsidian_memory.search.question import Question, WeightedTerm, weigh

# A linked part's id, whether the link leads from it to the named note, and the sentence around the link.
_Link = tuple[int, bool, str]

# benchmarks/fit_ranking.py fits these. A score is in units of log odds, and a full match has about 10.
WEIGHTS = {
    "words": 1.74,
    "names": 2.33,
    "passage": 4.08,
    "exact": 0.57,
    "literal": 1.11,
    "date": 3.61,
    "recency": 0.67,
    "size": 0.71,
    "kind": 2.68,
    "neighbour": 4.18,
}
CANDIDATES = 40
_PARTS_OF_A_NOTE = 3
_DATED_CANDIDATES = 20
# Common words add little to the choice of candidates, and scoring every part that has one is most of a search's cost.
_CANDIDATE_POSTINGS = 700

_MAX_NAMED = 3
_MAX_NEIGHBOURS = 40
_SENTENCE_REACH = 200
# A name that is less of the question than this is only mentioned in passing.
_SUBJECT_SHARE = 0.1
_KIND_LABELS = ("category: ", "categories: ", "tags: ")


class Ranking:
    """`matches` are the best first. `paths` are the handles of all the records that matched, measured or not."""

    def __init__(self, matches: list[Match], paths: set[str], wanted: list[WeightedTerm]) -> None:
        self.matches = matches
        self.paths = paths
        self.wanted = wanted


def rank(index: Index, question: Question, limit: int, stemmer: Stemmer) -> Ranking:
    wanted = weigh(question, index, stemmer)
    count = max(CANDIDATES, 2 * limit)
    rows = _matching(index, wanted, count)
    ids = _first_records(rows, count)
    if period := question.period:
        told = period.last + timedelta(period.first == period.last and period.last.year < 9999)
        dated = index.dated(period.first.isoformat(), told.isoformat(), count * _DATED_CANDIDATES)
        order = {number: at for at, (number, _) in enumerate(rows)}
        ids += sorted(dated, key=lambda number: order.get(number, len(rows)))[:_DATED_CANDIDATES]
    names = whole_names(question, index.parts(ids), stemmer)
    linked = asked_neighbours(index, question, wanted, names, stemmer)
    parts = index.parts(dict.fromkeys([*ids, *linked]))
    kinds = kinds_asked(question, parts, stemmer)
    matches = locate(index, question, wanted, parts, stemmer)
    measure(matches, question, wanted, index.average_size)
    for match in matches:
        number, measures = match.part.id, match.measures
        if match.part.type == "task":
            # A task's title tells what was done once. A subject's title tells what the note is about.
            measures["names"] /= 2
        if linked and number in names and number not in linked:
            # When the question is about a note's neighbours, naming that note does not make it the answer.
            measures["names"] = 0.0
        if number in linked:
            # The sentence that holds the link speaks of both its ends.
            subject, relation = linked[number].subject, linked[number].relation
            measures["passage"] = max(measures["passage"], subject + relation * (1 - subject)) + relation / 2
        measures["kind"] = min(1.0, measures["passage"]) if kinds[number] else 0.0
        measures["neighbour"] = linked[number].subject ** 0.3 if number in linked else 0.0
        match.score = sum(WEIGHTS[name] * value for name, value in measures.items())
    matches.sort(key=lambda match: -match.score)
    judge(matches, wanted, question.has_frames, index.count)
    return Ranking(matches, {record for _, record in rows}, wanted)


def _first_records(rows: list[tuple[int, str]], count: int) -> list[int]:
    """The ids of the first parts of so many records. One long note must not crowd out the others."""
    taken: dict[str, int] = {}
    ids = []
    for number, record in rows:
        if record not in taken and len(taken) == count:
            break
        taken[record] = taken.get(record, 0) + 1
        if taken[record] <= _PARTS_OF_A_NOTE:
            ids.append(number)
    return ids


def _matching(index: Index, wanted: list[WeightedTerm], count: int) -> list[tuple[int, str]]:
    known = sorted((item for item in wanted if item.spellings), key=lambda item: item.parts)
    rare: list[WeightedTerm] = []
    postings = 0
    for item in known:
        postings += item.parts
        if postings <= max(_CANDIDATE_POSTINGS, index.count // 10) or len(rare) < 2:
            rare.append(item)
    rows = index.matching(word for item in rare for word in item.spellings)
    if len(rows) < count and len(rare) < len(known):
        return index.matching(word for item in known for word in item.spellings)
    return rows


class Neighbour:
    """`subject` is the share of the question that names the other end of the link, and `relation` the share of the
    rest that stands around the link."""

    def __init__(self, subject: float, relation: float) -> None:
        self.subject = subject
        self.relation = relation


def whole_names(question: Question, parts: list[Part], stemmer: Stemmer) -> dict[int, list[str]]:
    """The stems of each title or alias that the question holds whole."""
    names = [(part.id, name) for part in parts if not part.is_line for name in (part.title, *part.aliases)]
    # Most titles plainly start with no word of the question, and need not be stemmed.
    starts = {word[:2] for word in question.words}
    names = [(number, name) for number, name in names if name[:2].lower() in starts or not name[:2].encode().isalpha()]
    asked = f" {' '.join(question.stems)} "
    found = zip(names, stemmer.stems([spaced(name)[0] for _, name in names]))
    return {
        number: stems
        for (number, name), stems in sorted(found, key=lambda pair: len(pair[1]))
        if f" {' '.join(stems)} " in asked and not question.terms.keys().isdisjoint(stems) and not name.isdigit()
    }


def kinds_asked(question: Question, parts: list[Part], stemmer: Stemmer) -> dict[int, frozenset[str]]:
    """For each part, the question's words that say what it is: its type, folder, category or tags."""
    texts = []
    for part in parts:
        labels = (line.partition(" ")[2] for line in part.labels.split("\n") if line.startswith(_KIND_LABELS))
        texts.append(" ".join([part.type, part.kind, *part.path.split("/")[-2:-1], *labels]))
    return {part.id: question.kinds.intersection(stems) for part, stems in zip(parts, stemmer.stems(texts))}


def asked_neighbours(
    index: Index, question: Question, wanted: list[WeightedTerm], names: dict[int, list[str]], stemmer: Stemmer
) -> dict[int, Neighbour]:
    """The parts that are linked with the note that a question names, and that it asks for.

    It asks for those of a kind that it names, and for those whose link says what the named note itself does not.
    """
    telling = [item for item in wanted if item.parts and not item.term.everyday and not item.term.optional]
    shares = {number: _share(telling or wanted, name) for number, name in names.items()}
    subject = max(shares.values(), default=0.0)
    named = index.parts([number for number in names if shares[number] == subject][:_MAX_NAMED])
    if subject < _SUBJECT_SHARE or question.kinds.issubset(name := names[named[0].id]):
        return {}
    own = set(name).union(*kinds_asked(question, named, stemmer).values())
    own.update(vocabulary.PEOPLE if own & vocabulary.PEOPLE else ())
    rest = [item for item in wanted if item.term.stem not in name]
    relation = [item for item in rest if item in telling]
    if stemmer.find([named[0].spaced_text], [item.term.stem for item in relation]):
        relation = []
    wants_links = [item.term.stem for item in rest if not item.term.everyday] == ["link"]
    links = [link for part in named for link in _links_from(index, part)]
    mentions = [(part, other) for part in named for other in _mentions(index, part)]
    others = [*index.parts([number for number, _, _ in links]), *(other for _, other in mentions)]
    kinds = kinds_asked(question, others, stemmer)
    # Reading links is slow, so only those are read that could count.
    links = [link for link in links if kinds[link[0]] - own]
    for part, other in mentions:
        links += _links_to(index, part, other) if wants_links or relation or kinds[other.id] - own else ()
    found: dict[int, Neighbour] = {}
    for (number, inward, _), near in zip(links, stemmer.stems([spaced(sentence)[0] for _, _, sentence in links])):
        kind = kinds[number] - own
        if kind or (inward and (wants_links or _share(relation, near) > 0.99)):
            neighbour = found.setdefault(number, Neighbour(subject, 0.0))
            neighbour.relation = max(neighbour.relation, _share([i for i in rest if i.term.stem not in kind], near))
    return found


def _share(wanted: list[WeightedTerm], stems: Collection[str]) -> float:
    present = sum(item.weight for item in wanted if not item.variants.keys().isdisjoint(stems))
    return present / (sum(item.weight for item in wanted) or 1)


def _links_from(index: Index, named: Part) -> Iterator[_Link]:
    """Links are read here and not when indexing, because few questions need them."""
    for link, sentence in islice(_sentences(f"{named.labels}\n\n{named.text}"), 4 * _MAX_NEIGHBOURS):
        path = index.resolve(link, named.path)
        if path and path != named.path:
            yield from ((number, False, sentence) for number in index.note(path)[:1])


def _mentions(index: Index, named: Part) -> list[Part]:
    """The parts that may link to a note."""
    rows = index.matching([spaced(stem(named.path))[0]])[:_MAX_NEIGHBOURS]
    return [part for part in index.parts([number for number, _ in rows]) if part.path != named.path]


def _links_to(index: Index, named: Part, other: Part) -> Iterator[_Link]:
    word = max(re.findall("[a-z0-9]+", named.name), key=len, default="")
    lines = f"{other.labels}\n{other.text}".split("\n")
    # Fences stay, so that a link in code is still none.
    text = "\n".join(line for line in lines if word in line.lower() or "```" in line or "~~~" in line)
    for link, sentence in _sentences(text):
        if link_name(link) == named.name and index.resolve(link, other.path) == named.path:
            yield other.id, True, sentence


def _sentences(text: str) -> Iterator[tuple[str, str]]:
    """Each link, and the sentence that it stands in."""
    if "[[" not in text and "](" not in text:
        return
    from obsidian_memory.markdown.links import find_links

    for link in find_links(text):
        if link.path:
            before = re.split(r"[.!?] |[\n。]", text[max(0, link.start - _SENTENCE_REACH) : link.start])[-1]
            after = re.split(r"[.!?] |[\n。]", text[link.end : link.end + _SENTENCE_REACH])[0]
            yield link.path, f"{before} {after}"
