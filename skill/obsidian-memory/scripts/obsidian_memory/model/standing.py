"""Whether a record still holds. Recall, the brief, the views, the hooks and doctor all ask here."""

from __future__ import annotations

from obsidian_memory.markdown.note import RETIRED, stem
from obsidian_memory.markdown.resolver import link_name
from obsidian_memory.model.facts import RAW_KINDS
from obsidian_memory.model.records import (
    CLOSES,
    FOLLOWS,
    HIDES,
    OUTSIDE_GIT,
    REPLACES,
    SUPERSEDED_BY,
    SUPERSEDES,
    WITHDRAWS,
    Claim,
    Record,
    claim_key,
    share_scope,
)
from obsidian_memory.vault import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Protocol, TypeVar

    R = TypeVar("R", bound=Record)

    class Records(Protocol):
        """Where the records are kept. Lists of them come newest first, and end at the day of `Standing.as_of`."""

        def claims(self, verb: str, key: str) -> Sequence[Claim]: ...
        def resolve(self, link: str, source: str) -> str | None: ...
        def record_at(self, path: str, line: int = 0) -> Record | None: ...
        def private_paths(self) -> frozenset[str]: ...
        def copies(self, record: Record) -> Sequence[Record]: ...
        def closed_at(self, loop: Record) -> str: ...
        def latest_states(self, project: str) -> Sequence[Record]: ...
        def has_task_file(self, name: str) -> bool: ...
        def facts_like(self, fact: Record, later: bool) -> Sequence[Record]: ...


# "done" is for a loop, "proposed" for a decision record, "reverted" for a commit, and "conflicted" for a note that
# git left markers in.
NOT_CURRENT = (*RETIRED, "done", "proposed", "reverted", "conflicted")


class Standing:
    """Judges records as of a day. `branch` is the reader's, in a vault that does not change with the branch."""

    def __init__(self, records: Records, today: str, as_of: str = "", branch: str = "") -> None:
        self._records = records
        self.today = as_of or today
        self.as_of = as_of
        self._branch = branch
        self._states: dict[str, list[Record]] = {}
        self._claims_on_notes: dict[str, list[Claim]] = {}
        private = records.private_paths()
        self._private_projects = {stem(path).casefold() for path in private if path.startswith(layout.PROJECTS)}

    def status(self, record: Record) -> str:
        """One of NOT_CURRENT, or else what its note says, such as "active" or "draft"."""
        # A day is a log. Its lines are retired by their words, and never with the whole of it.
        is_logged = record.is_line and record.note_type == "day"
        status = record.status if is_logged else self.note_status(record.path, record.status)
        if self.as_of and status == "done" and self._records.closed_at(record)[:10] > self.as_of:
            status = "active"  # Its box was ticked by a later task.
        if status in NOT_CURRENT or not (record.is_line or record.type == "task"):
            return status
        key = claim_key(record.key)
        for verb, result in ((WITHDRAWS, "withdrawn"), (REPLACES, "superseded"), (CLOSES, "done")):
            if (verb != CLOSES or record.type == "loop") and self._claims_on(record, key, verb):
                return result
        if record.type == "state" and record.key not in (state.key for state in self.states(record.project)):
            return "superseded"
        # A task that led only to notes that no longer hold is history too, unless it also tells of other work.
        outcomes = [self.note_status(note.path, note.status) for _, note in self.mentioned(record)]
        if outcomes and all(outcome in RETIRED for outcome in outcomes):
            is_same = any(mention.endswith("\tsame") for mention in record.mentions)
            return "superseded" if "superseded" in outcomes else "archived" if is_same else status
        return status

    def note_status(self, path: str, own: str) -> str:
        """`own` is what the note says of itself."""
        claims = self._successions(path)
        if not claims or (own in NOT_CURRENT and own != "superseded"):
            return own
        return "superseded" if any(map(self._in_time, claims)) else "active" if own == "superseded" else own

    def is_overdue(self, record: Record) -> bool:
        return "" < record.revisit_after < self.today

    def is_current(self, record: Record) -> bool:
        return self.status(record) not in NOT_CURRENT and not self.is_overdue(record) and not self.is_private(record)

    def is_private(self, record: Record) -> bool:
        """A private note has no records. These repeat it: its project's days, its title or its loop."""
        if record.path in layout.SCRATCH_FILES:
            return record.project.casefold() in self._private_projects
        if (
            record.note_type == "day"
            and (record.project or layout.GENERAL_PROJECT).casefold() in self._private_projects
        ):
            return bool(record.project) or record.type != "fact"
        private = self._records.private_paths()
        if not private or not record.mentions:
            return False
        from obsidian_memory.markdown.titles import file_name

        links = [mention.split("\t")[1] for mention in record.mentions]
        if any(self._records.claims(HIDES, link) for link in links):
            return True
        names = (link_name(link) for link in links if self._records.resolve(link, record.path) in private)
        return any(name.startswith(link_name(file_name(record.title.rstrip("…")))) for name in names)

    def mentioned(self, task: Record) -> list[tuple[str, Record]]:
        """The notes that a task decided, fixed, found or noted, each with that word. Private ones are left out."""
        pairs = (mention.split("\t")[:2] for mention in task.mentions)
        paths = ((label, self._records.resolve(link, task.path)) for label, link in pairs if label != "closed")
        return [(label, note) for label, path in paths if path and (note := self._records.record_at(path))]

    def successors(self, record: Record) -> list[Record]:
        """What directly replaces a record."""
        if record.type == "state" and record.is_line:
            return self.states(record.project)[:1]
        found = []
        for claim in self._claims_on(record, claim_key(record.key), REPLACES) if record.is_line else ():
            path = self._records.resolve(claim.link, claim.path) if claim.link else claim.path
            found.append(self._records.record_at(path or "", 0 if claim.link else claim.line))
        return [*filter(None, found)] or self.note_successors(record.path)

    def note_successors(self, path: str) -> list[Record]:
        claims = filter(self._in_time, self._successions(path))
        places = sorted({(claim.path, claim.line) for claim in claims})
        return [record for place in places if (record := self._records.record_at(*place))]

    def ends(self, record: Record) -> list[Record]:
        """The last record of each chain of replacements that starts here. A fork has several."""
        ends, seen, pending = [], {(record.path, record.line)}, [record]
        while pending:
            at = pending.pop()
            following = self.successors(at) if at is record or self.status(at) == "superseded" else []
            if not following and at is not record:
                ends.append(at)
            pending += [other for other in following if (other.path, other.line) not in seen]
            seen.update((other.path, other.line) for other in following)
        return sorted(ends, key=lambda end: (end.path, end.line))

    def newest_copy(self, record: Record) -> Record:
        """A line that was said again stands or falls with its last copy."""
        copies = self._records.copies(record) if record.is_line else []
        is_other = copies and (copies[0].at > record.at or (record.type == "fact" and copies[0].path != record.path))
        return copies[0] if is_other else record

    def disputers(self, fact: Record) -> list[Record]:
        """The later current facts that may contradict this one, newest first. A guess, so it retires nothing."""
        return self.current(self.at_odds(fact, later=True))

    def disputed_by(self, fact: Record) -> list[Record]:
        """The earlier current facts that this one may contradict."""
        return self.current(self.at_odds(fact, later=False))

    def at_odds(self, fact: Record, later: bool) -> list[Record]:
        """The later or earlier facts that may be at odds with this one, current or not."""
        alike = self._records.facts_like(fact, later) if fact.type == "fact" and fact.is_line else ()
        others = [other for other in alike if other.key != fact.key and other.kind not in RAW_KINDS]
        if not others:
            return []
        from obsidian_memory.model.conflicts import may_contradict

        pairs = ((fact, other) if later else (other, fact) for other in others)
        return [other for other, (old, new) in zip(others, pairs) if may_contradict(old.title, new.title)]

    def current(self, records: Iterable[R]) -> list[R]:
        """Those that hold, of records given newest first, with each line's copies folded into its last."""
        return [record for record in last_copies(records) if self.is_current(record)]

    def states(self, project: str) -> list[Record]:
        """The states that no other has replaced, newest first. After a merge there is one from each side."""
        if project not in self._states:
            self._states[project] = self._unreplaced(self._records.latest_states(project))
        return self._states[project]

    def _unreplaced(self, states: Sequence[Record]) -> list[Record]:
        """A state in a task's own file names those that its branch had. One in a day replaces all before it.

        Format 1's states name nothing, yet may come from a branch that is merged late. They replace only their like.
        """
        follows = {state.path: [claim.link for claim in self._records.claims(FOLLOWS, state.path)] for state in states}
        named = {name for names in follows.values() for name in names}
        kept: list[Record] = []
        last_of_all = last_outside = ""
        for state in states:
            is_outside = not layout.is_task_file(state.path)
            is_replaced = state.state_name in named or state.at < max(last_of_all, last_outside * is_outside)
            # Work on another branch, which may never be merged, does not replace where this branch stands.
            is_own_latest = self._branch == state.branch != "" and all(other.branch != state.branch for other in kept)
            if (is_own_latest or not is_replaced) and all(other.key != state.key for other in kept):
                kept.append(state)
            if is_outside:
                last_outside = max(last_outside, state.at)
            # Once a state that it names is reverted or was not picked, nothing tells what else it came after.
            files = (name for name in follows[state.path] if not name.startswith(OUTSIDE_GIT))
            if ":" in state.at if is_outside else not all(map(self._records.has_task_file, files)):
                last_of_all = max(last_of_all, state.at)
        return kept

    def _claims_on(self, record: Record, key: str, verb: str) -> list[Claim]:
        """A claim is about what was said before it. To say the same again later is news."""
        claims = self._records.claims(verb, key)
        return [c for c in claims if c.at > record.at and share_scope(c.project, record.project) and self._in_time(c)]

    def _successions(self, path: str) -> list[Claim]:
        """A claim from each record that replaces a note, whichever of the two says so."""
        if path in self._claims_on_notes:
            return self._claims_on_notes[path]
        resolve = self._records.resolve
        newer = self._records.claims(SUPERSEDES, link_name(path))
        claims = self._claims_on_notes[path] = [c for c in newer if resolve(c.link, c.path) == path != c.path]
        for claim in self._records.claims(SUPERSEDED_BY, path):
            named = resolve(claim.link, path)
            is_news = named and named != path and all(other.line or other.path != named for other in claims)
            if successor := is_news and self._records.record_at(named or ""):
                claims.append(Claim(SUPERSEDES, claim.key, path, successor.path, 0, "", successor.date))
        return claims

    def _in_time(self, claim: Claim) -> bool:
        return not self.as_of or claim.at[:10] <= self.as_of


def last_copies(records: Iterable[R]) -> Iterator[R]:
    """Of records given newest first, the last copy of each."""
    newest: dict[str, R] = {}
    for record in records:
        first = newest.setdefault(record.identity, record)
        # Equal boxes on one page stand under different headings, so each is a piece of work.
        if first is record or (record.type == "loop" and (first.path, first.at) == (record.path, record.at)):
            yield record
