"""Answers a question from the vaults and the repository: ranked, cited, and honest about what it does not know."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import closing
from sqlite3 import Connection

from obsidian_memory.index.catalog import Catalog, disputes_across, reader_branch
from obsidian_memory.index.repository import moved, read_repository, renames, replaced_documents
from obsidian_memory.index.store import Part, VaultIndex
from obsidian_memory.index.terms import Stemmer, cjk_count
from obsidian_memory.markdown.note import as_typed
from obsidian_memory.markdown.resolver import fold
from obsidian_memory.markdown.text import counted, shorten
from obsidian_memory.markdown.wording import spellings, word
from obsidian_memory.model.records import Record
from obsidian_memory.operations.recall.candidates import Candidate, Candidates, age_in_days
from obsidian_memory.search.evidence import HIGH, LEVELS, MEDIUM, NONE, Match
from obsidian_memory.search.excerpts import Excerpt, excerpt, visible
from obsidian_memory.search.lookup import Index, Scope, file_key
from obsidian_memory.search.question import Question, WeightedTerm, with_error_lines
from obsidian_memory.search.ranking import rank
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import Context, is_inside
from obsidian_memory.vault.git import repository_root
from obsidian_memory.vault.project import near_projects, page_named, project_pages, projects_in_force
from obsidian_memory.vault.vault import Vault

MAX_PHRASINGS = 8
# A note that several phrasings find gains this share of its lesser scores.
_AGREEMENT = 0.25
_NAMED_MISSES = 3
_WHOLE_LINE = 500
_TITLE = 300
_LISTED = ("rule", "loop")
_FORMER_PATHS = 10


class Hit:
    """One record. `missing_files` are those that it cites and the current repository no longer has.

    For a document or a commit, `vault` stands for the repository's folder, and a commit's `path` is its short hash.
    The records that it `replaces`, is `replaced_by` or `disputed_by`, or `conflicts` with, are given by their handles.
    """

    def __init__(self, vault: Vault, candidate: Candidate, shown: Excerpt) -> None:
        self.record = part = candidate.part
        self.vault = vault
        self.is_repository = False
        self.path = part.shown_path
        self.line = part.line if part.is_line else shown.line
        self.title = shorten(as_typed(visible(part.text)), _TITLE) if part.is_line else visible(part.title).strip()
        self.type = part.type
        self.kind = part.kind
        self.project = part.project
        self.branch = part.branch
        self.commit = part.commit
        self.files = list(part.files)
        self.is_other_branch = False
        self.date = part.date
        self.status = candidate.status
        self.current = candidate.current
        self.revisit_after = part.revisit_after if candidate.overdue else ""
        self.replaces = _handles(candidate.replaces)
        self.replaced_by = _handles(candidate.replaced_by)
        self.conflicts = sorted(_handles(candidate.conflicts))
        self.disputed_by = _handles(candidate.disputed_by)
        self.copy_of = part.copy_of
        self.signals = candidate.signals
        self.score = candidate.score
        self.coverage = candidate.coverage
        self.section = "" if part.is_line else shown.section
        self.markdown = visible(part.text) if part.is_line and len(part.text) <= _WHOLE_LINE else shown.markdown
        self.fix = _fix(part) if part.type == "bug" else ""
        self.age_days: int | None = None
        self.missing_files: list[str] = []

    @property
    def excerpt(self) -> str:
        return as_typed(self.markdown)


# Documents of the repository, each with the records that replace it.
_Replaced = list[tuple[Hit, list[Record]]]


def _handles(records: Sequence[Record]) -> list[str]:
    paths = (getattr(record, "shown_path", record.path) for record in records)
    return [f"{path}:{record.line}" if record.is_line else path for path, record in zip(paths, records)]


class Answer:
    """`omitted` counts the matching notes beyond the limit. `warnings` name what could not be searched.

    `other_script` is set when the answer is weak and the notes are mostly in a script that no phrasing is in.
    """

    def __init__(self, hits: list[Hit], omitted: int, warnings: list[str]) -> None:
        self.hits = hits
        self.omitted = omitted
        self.warnings = warnings
        self.other_script = ""
        self.coverage = LEVELS[max((hit.coverage for hit in hits[:3]), default=NONE)]


def recall(
    indexes: Sequence[VaultIndex], phrasings: Sequence[str], scope: Scope, limit: int, repository: Vault | None = None
) -> Answer:
    """Without a phrasing, lists the notes in scope.

    `repository` is the top folder of the one whose documents and commits are searched too.
    """
    hits: list[Hit] = []
    warnings: list[str] = []
    matched, vaults = 0, [index.vault for index in indexes]
    context = (repository or vaults[0]).context
    texts = dict.fromkeys(text for phrasing in phrasings[:MAX_PHRASINGS] for text in with_error_lines(phrasing))
    with closing(Stemmer()) as stemmer:
        questions = [Question(text, scope.as_of or context.today, stemmer) for text in texts]
        searches = [_Search(vault, questions, scope, limit, stemmer) for vault in vaults]
        own = {"", *(fold(project) for search in searches for project in search.projects)}
        history = None
        if repository and fold(scope.project) in own and scope.type.lower() not in _LISTED:
            history = _RepositorySearch(repository, questions, scope, limit, stemmer)
            (hits, matched, _), warnings = read_repository(context, repository.root, history.run)
        for index, search in zip(indexes, searches):
            if history:
                search.renamed, search.documents = history.renamed, history.documents
            found, count, replaced = index.read(search.run)
            for old, successors in replaced:
                old.status, old.current, old.replaced_by = "superseded", False, _handles(successors)
            hits += found
            matched += count
            warnings += [_incomplete(index.vault, missed)] if (missed := index.missed()) else []
    _lift_across_vaults(indexes, hits, scope.as_of)
    hits.sort(key=lambda hit: -hit.score)
    # A preference may stand in both vaults.
    first = {hit.record.identity if hit.record.is_line and questions else id(hit): hit for hit in reversed(hits)}
    hits = [hit for hit in hits if hit in first.values()][:limit]
    answer = Answer(hits, max(0, matched - len(hits)), warnings + _near_names(vaults, scope.project, hits))
    sample = "".join(search.sample for search in searches) or (history.sample if history else "")
    if questions and sample and answer.coverage in LEVELS[:MEDIUM]:
        script = _script(sample)
        answer.other_script = script if all(_script(question.text) != script for question in questions) else ""
    return answer


def _lift_across_vaults(indexes: Sequence[VaultIndex], hits: list[Hit], as_of: str) -> None:
    """Put a fact that may contradict one from another vault just above it, adding it if need be."""
    facts = [hit for hit in hits if hit.type == "fact" and hit.current]
    known = {(hit.vault.root, hit.record.identity): hit for hit in facts}
    for place, vault, part in disputes_across(indexes, [(hit.vault.root, hit.record) for hit in facts], as_of):
        if (vault.root, part.identity) not in known:
            hits.append(Hit(vault, Candidate(part, part.status, False), Excerpt(part.title, part.line, "")))
            hits[-1].is_other_branch = part.is_of_other_branch(reader_branch(vault))
            known[vault.root, part.identity] = hits[-1]
        old, new = facts[place], known[vault.root, part.identity]
        old.status, old.disputed_by = "disputed", [*old.disputed_by, *_handles([part])]
        new.score, new.coverage = max(new.score, old.score + 0.01), max(new.coverage, old.coverage)


def _near_names(vaults: Sequence[Vault], project: str, hits: list[Hit]) -> list[str]:
    pages = [page for vault in vaults for page in project_pages(vault)] if project and not hits else []
    near = [] if not pages or page_named(pages, project) else near_projects(pages, project)
    return [f'no project is named "{project}". Closest: {", ".join(near)}.'] if near else []


def _script(text: str) -> str:
    # One such character says as much as several letters.
    return "Chinese, Japanese or Korean" if 8 * cjk_count(text) > len(text) else "an alphabetic script such as English"


class _Search:
    """The search of one vault."""

    def __init__(self, vault: Vault, questions: list[Question], scope: Scope, limit: int, stemmer: Stemmer) -> None:
        self.vault = vault
        self.questions = questions
        self.limit = limit
        self.stemmer = stemmer
        self.repository = repository_root(vault.context.cwd)
        self.projects = projects_in_force(vault)
        self.branch = reader_branch(vault)
        self.scope = scope
        self.sample = ""
        # What the search of the repository has found: the renamed files, and the documents that answer, by path.
        self.renamed: dict[str, str] = {}
        self.documents: dict[str, Hit] = {}

    def run(self, db: Connection) -> tuple[list[Hit], int, _Replaced]:
        """The best hits, how many records matched in all, and the documents that no longer hold."""
        index = Index(db, self._condition())
        catalog = Catalog(db, self.vault.context.today, self.scope.as_of, self.branch)
        candidates = Candidates(index, catalog, self.projects)
        rankings = [rank(index, question, self.limit, self.stemmer) for question in self.questions]
        for match in sorted(_fused([ranking.matches for ranking in rankings]), key=lambda match: -match.score):
            candidates.add(match.part, match)
        matched = set().union(*(ranking.paths for ranking in rankings))
        # A line's copies, and records that repeat a private note, were weighed and are no further answers.
        lines = {match.part.id for ranking in rankings for match in ranking.matches if match.part.note_type == "day"}
        folded = len(lines) - sum(each.part.note_type == "day" for each in candidates.by_identity.values())
        count = len(matched) - folded if rankings else self._list(index, catalog, candidates)
        replaced = self._weigh(candidates, catalog)
        wanted = [item for ranking in rankings for item in ranking.wanted]
        hits = [self._hit(candidate, catalog, wanted) for candidate in candidates.best(self.limit, bool(rankings))]
        self.sample = index.sample() if all(hit.coverage < MEDIUM for hit in hits[:3]) else ""
        return hits, max(count, len(candidates.by_identity)), replaced

    def _condition(self) -> tuple[str, list[str]]:
        """A record about a file may cite any path that the file has had."""
        typed = file_key(self.scope.file)
        present = typed and (moved(typed, self.renamed) or typed)
        former = [old for old, new in self.renamed.items() if present and f"/{new}".endswith(f"/{present}")]
        conditions, values = [], []
        for file in dict.fromkeys([self.scope.file, present or self.scope.file, *former[:_FORMER_PATHS]]):
            condition, own_values = self.scope._replace(file=file).condition()
            name = file_key(file).lower()
            # A commit lists whole paths, so this quick test spares thousands of them the exact one.
            is_quick = name.isascii() and name.strip(".")
            conditions.append("(type != 'commit' OR instr(lower(files), ?)) AND " * bool(is_quick) + condition)
            values += [name] * bool(is_quick) + own_values
        return f"({' OR '.join(conditions)})", values

    def _weigh(self, candidates: Candidates, catalog: Catalog) -> _Replaced:
        """A note may supersede one of the repository's documents, which cannot say so itself."""
        notes = replaced_documents(catalog, self.projects, self.renamed) if self.documents else {}
        return [
            (old, candidates.lift_over_document(note, old.record, old.score, old.coverage) or [note])
            for path, note in notes.items()
            if (old := self.documents.get(path))
        ]

    def _list(self, index: Index, catalog: Catalog, candidates: Candidates) -> int:
        """With no question: the newest records in scope; of rules and loops, those that hold here."""
        if self.scope.type.lower() in _LISTED:
            own = None if self.scope.project or not self.projects else [*self.projects, ""]
            holding = catalog.rules(own) if self.scope.type.lower() == "rule" else catalog.holding("loop", own)
            ids = [part.id for part in holding if index.is_within(part)]
        else:
            ids = [number for number, _ in index.newest()]
        for place, part in enumerate(index.parts(ids[: 4 * self.limit])):
            if candidate := candidates.add(part):
                candidate.coverage = HIGH
                candidate.score -= place / 1e6
                candidate.signals += ["file"] * bool(self.scope.file)
        return len(ids) if len(ids) > 4 * self.limit else 0

    def _hit(self, candidate: Candidate, catalog: Catalog, wanted: list[WeightedTerm]) -> Hit:
        part, standing = candidate.part, catalog.standing
        hit = Hit(self.vault, candidate, excerpt(part, wanted, self.stemmer))
        hit.age_days = age_in_days(part, standing.today) if part.updated and not part.is_rule else None
        hit.missing_files = self._missing_files(part)
        hit.is_other_branch = part.is_of_other_branch(self.branch)
        # A task's lines about its notes are not searched. They are shown for the notes that still hold.
        led_to = [
            f"{word(label, 'en')} {note.title}" for label, note in standing.mentioned(part) if standing.is_current(note)
        ]
        hit.markdown = "\n".join([hit.markdown] * (hit.excerpt != hit.title or not led_to) + led_to)
        return hit

    def _missing_files(self, part: Part) -> list[str]:
        """Only a note of the current repository's project can be checked against it."""
        root = self.repository
        if not root or not part.files:
            return []
        if not (fold(part.project) in map(fold, self.projects) if part.project else is_inside(self.vault.root, root)):
            return []
        plain = (file for file in part.files if "*" not in file and not os.path.isabs(file))
        gone = (file for file in plain if not os.path.lexists(os.path.join(root, file_key(file))))
        return [file for file in gone if not moved(file_key(file), self.renamed)]


class _RepositorySearch(_Search):
    """The search of a repository's documents and commits, none of which names a project."""

    def run(self, db: Connection) -> tuple[list[Hit], int, _Replaced]:
        self.scope = self.scope._replace(project="")
        self.branch, self.repository, self.renamed = "", None, renames(db)
        hits, count, _ = super().run(db)
        for hit in hits:
            hit.is_repository = True
        self.documents = {hit.path: hit for hit in hits if hit.type != "commit"}
        return hits, count, []

    def _weigh(self, candidates: Candidates, catalog: Catalog) -> _Replaced:
        candidates.mark_down_sources()
        return []


def _fused(rankings: list[list[Match]]) -> list[Match]:
    """Each part's best match over the phrasings, raised by the others."""
    best: dict[int, Match] = {}
    for match in sorted((match for matches in rankings for match in matches), key=lambda match: -match.score):
        first = best.setdefault(match.part.id, match)
        if first is not match:
            first.score += _AGREEMENT * max(0.0, match.score)
            first.coverage = max(first.coverage, match.coverage)
    return list(best.values())


def _fix(bug: Part) -> str:
    from obsidian_memory.markdown.sections import find_section

    section = find_section(bug.text, spellings("fix"))
    return visible(bug.text[section.body : section.end]).strip()[:1000] if section else ""


def _incomplete(vault: Vault, missed: list[str]) -> str:
    from obsidian_memory.secrets.scan import mask

    names = ", ".join(missed[:_NAMED_MISSES]) + (", …" if len(missed) > _NAMED_MISSES else "")
    return mask(
        f"the answer is incomplete: {counted(len(missed), 'path')} in {vault.root} could not be searched "
        f"(unreadable, not downloaded, in UTF-16, over {layout.MAX_NOTE_BYTES // 10**6} MB, "
        f"or with a secret in its name): {names}"
    )


def cited_path(typed: str, context: Context) -> str:
    """Notes cite files from the repository's root, wherever in it the question is asked."""
    root, path = repository_root(context.cwd), context.path(typed)
    is_here = os.path.isabs(typed) or typed.startswith(".") or os.path.lexists(path)
    if root and is_here and is_inside(path, root):
        return os.path.relpath(path, root)
    return typed
