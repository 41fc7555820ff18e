"""Puts matching records in order by what is true now: what replaces or disputes a record comes before it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from obsidian_memory.index.catalog import Catalog
from obsidian_memory.index.store import Part
from obsidian_memory.model.records import Record
from obsidian_memory.model.standing import NOT_CURRENT
from obsidian_memory.search.evidence import NONE, Match
from obsidian_memory.search.lookup import Index

# A full match scores about 10, so these decide only between matches that are nearly as good.
_OWN_PROJECT, _OTHER_PROJECT = 0.6, -0.4
_HISTORY, _DRAFT, _OVERDUE = -1.2, -0.3, -0.3
_CONFIDENCES = {"high": 0.15, "low": -0.4}
_IMPORTANCE = 0.8
# Age is a measure of the ranking's. Here it only breaks ties.
_RECENCY = 0.02
_JUST_ABOVE = 0.01
# What a match in the repository keeps of its score, and what it then loses. A subject is short, so it
# matches more fully than the title of the decision record that its commit added.
_SOURCES = {"decision": (0.97, -0.1), "document": (0.93, -0.2), "commit": (0.75, -0.4)}
# How much of a task's match a note that it led to must have, to be the real answer.
_LINKED_SHARE = 0.5


class Candidate:
    """One record in the running. At a fork it is `replaced_by` several, which are each other's `conflicts`."""

    def __init__(self, part: Part, status: str, overdue: bool) -> None:
        self.part = part
        self.score = 0.0
        self.coverage = NONE
        self.signals: list[str] = []
        self.status = status
        self.overdue = overdue
        self.replaces: list[Record] = []
        self.replaced_by: list[Record] = []
        self.conflicts: list[Record] = []
        self.disputed_by: list[Record] = []

    @property
    def current(self) -> bool:
        return self.status not in NOT_CURRENT and not self.overdue

    def signal(self, name: str) -> None:
        if name not in self.signals:
            self.signals.append(name)

    def rise_above(self, other: Candidate) -> None:
        self.score = max(self.score, other.score + _JUST_ABOVE)
        self.coverage = max(self.coverage, other.coverage)


class Candidates:
    """The records of one index that may answer, one for each identity. `projects` are the reader's own."""

    def __init__(self, index: Index, catalog: Catalog, projects: Sequence[str]) -> None:
        self._index = index
        self._standing = catalog.standing
        self._projects = [project.casefold() for project in projects]
        self.by_identity: dict[str, Candidate] = {}

    def add(self, part: Part, match: Match | None = None) -> Candidate | None:
        """Add the best matches first. A line that was said again is given as its last copy."""
        if part.identity in self.by_identity:
            return self.by_identity[part.identity]
        part = self._searched(self._standing.newest_copy(part)) or part
        if self._standing.is_private(part):
            return None
        candidate = Candidate(part, self._standing.status(part), self._standing.is_overdue(part))
        if match:
            candidate.score, candidate.coverage, candidate.signals = match.score, match.coverage, _signals(match)
        if self._projects and part.project:
            is_own = part.project.casefold() in self._projects
            candidate.score += _OWN_PROJECT if is_own else _OTHER_PROJECT
            candidate.signals += ["project"] * is_own
        if not candidate.current or candidate.status == "draft":
            candidate.score += (
                _HISTORY if candidate.status in NOT_CURRENT else _OVERDUE if candidate.overdue else _DRAFT
            )
            candidate.signal("status")
        candidate.score += _CONFIDENCES.get(part.confidence, 0)
        candidate.score += _IMPORTANCE * (part.importance - 0.5) if part.importance else 0
        if part.updated:
            candidate.score += _RECENCY / (1 + age_in_days(part, self._standing.today) / 90)
        self.by_identity[part.identity] = candidate
        return candidate

    def best(self, limit: int, one_a_note: bool) -> list[Candidate]:
        """A disputed fact is never among them without the one that disputes it."""
        self._lift_outcomes()
        for old in [candidate for candidate in self.by_identity.values() if candidate.status == "superseded"]:
            self._lift_successors(old)
        first: dict[str, Candidate] = {}
        for candidate in _by_score(self.by_identity.values()):
            is_whole_note = one_a_note and candidate.part.note_type != "day"
            first.setdefault(candidate.part.path if is_whole_note else candidate.part.identity, candidate)
        best = list(first.values())[:limit]
        for old in best:
            best += [newer for newer in self._lift_disputers(old) if newer not in best]
        return _by_score(best)[:limit]

    def mark_down_sources(self) -> None:
        """For a repository's records: at an equal match a vault's record wins, then a document, then a commit."""
        for candidate in self.by_identity.values():
            share, offset = _SOURCES[candidate.part.type]
            candidate.score = min(candidate.score, share * candidate.score) + offset

    def lift_over_document(self, note: Record, document: Record, score: float, coverage: int) -> list[Record]:
        """Put what holds now just above a document of the repository's that `note` supersedes, and return it."""
        is_replaced = self._standing.status(note) == "superseded"
        ends = self._related(self._standing.ends(note) if is_replaced else [note])
        for end in (end for end in ends if end.status not in NOT_CURRENT):
            end.score, end.coverage = max(end.score, score + _JUST_ABOVE), max(end.coverage, coverage)
            end.replaces.append(document)
            end.signal("status")
        return [end.part for end in ends]

    def _searched(self, record: Record) -> Part | None:
        """A record with its text, unless Obsidian's settings exclude it."""
        found = self._index.parts([record.id]) if isinstance(record, Part) and record.is_searched else []
        return found[0] if found else None

    def _related(self, records: Iterable[Record]) -> list[Candidate]:
        parts = (part for part in map(self._searched, records) if part and self._index.is_within(part))
        return [candidate for part in parts if (candidate := self.add(part))]

    def _lift_outcomes(self) -> None:
        """A task's title often repeats what it decided or fixed. That note is the answer."""
        scores = {identity: candidate.score for identity, candidate in self.by_identity.items()}
        for task in [candidate for candidate in self.by_identity.values() if candidate.part.mentions]:
            for _, note in self._standing.mentioned(task.part):
                subject = self.by_identity.get(note.identity)
                if (
                    subject
                    and subject.signals[:1] != ["date"]
                    and scores[note.identity] >= _LINKED_SHARE * task.score > 0
                ):
                    subject.rise_above(task)

    def _lift_successors(self, old: Candidate) -> None:
        """Put the current end of each chain just above the old record that matched, adding it if need be."""
        ends = self._related(self._standing.ends(old.part))
        old.replaced_by = [end.part for end in ends]
        holding = [end for end in ends if end.status not in NOT_CURRENT and end is not old]
        for end in holding:
            # The old record was marked down for its status, and that is no fault of the new one.
            end.rise_above(old)
            end.score = max(end.score, old.score - _HISTORY)
            end.replaces.append(old.part)
            end.signal("status")
            end.conflicts += [other.part for other in holding if other is not end and other.part not in end.conflicts]

    def _lift_disputers(self, old: Candidate) -> list[Candidate]:
        """The newer fact may be of another kind or day than a filter asks for. It comes all the same."""
        later = self._standing.disputers(old.part) if old.current else []
        newer = [candidate for part in map(self._searched, later) if part and (candidate := self.add(part))]
        for candidate in reversed(newer):
            candidate.rise_above(old)
            candidate.signal("status")
        if newer:
            old.status, old.disputed_by = "disputed", [candidate.part for candidate in newer]
            # An older fact has the words that were asked for. The facts that dispute it keep their own order.
            for candidate, before in zip(newer[-2::-1], newer[::-1]):
                candidate.rise_above(before)
        return newer


def age_in_days(record: Record, today: str) -> int:
    """Since a dated record was last updated."""
    from datetime import date

    return max(0, (date.fromisoformat(today) - date.fromisoformat(record.updated)).days)


def _by_score(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _signals(match: Match) -> list[str]:
    names = {"words": "keywords", "names": "title", "kind": "entity", "neighbour": "link", "date": "date"}
    return [signal for measure, signal in names.items() if match.measures[measure] > 0]
