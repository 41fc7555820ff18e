"""What one write adds to a day: in the day's own note or, in a repository, in a file that no other branch writes."""

from __future__ import annotations

from itertools import count

from obsidian_memory.markdown.note import stem
from obsidian_memory.model import days
from obsidian_memory.model.records import Record, share_scope
from obsidian_memory.operations.draft import Draft
from obsidian_memory.vault import layout
from obsidian_memory.vault.edit import digest_of
from obsidian_memory.vault.project import Place


class DayEntry:
    """`page` is its project's page or "". `title` names its file, and `content` sets that name apart."""

    def __init__(self, draft: Draft, date: str, page: str, where: Place | None, title: str, content: object) -> None:
        self.draft = draft
        self.date = date
        self.page = page
        self.project = stem(page)
        self.project_link = draft.link(page) if page else ""
        latest = draft.catalog.latest_time(date)
        self._is_first = not latest
        # What is recorded of an earlier day was not done on the branch that is checked out now.
        place = (where.branch, where.commit) if where and date == draft.vault.context.today else ("", "")
        self.stamp = days.Stamp(self.project, _after(latest, draft.vault.context.clock), *map(draft.edit.masked, place))
        self.at = self.stamp.at(date)
        self.path = self._own_path(title, content) if draft.in_git else layout.day_path(date)
        draft.announce(self.path)

    def _own_path(self, title: str, content: object) -> str:
        """The name follows from all that the file will say, so two branches choose one name only for one text."""
        stamp, name = self.stamp, days.slug(title) or "task"
        seeds = (ascii((content, self.project, self.at, stamp.branch, stamp.commit, number)) for number in count())
        paths = (layout.task_file_path(self.date, name, digest_of(seed.encode())[:4]) for seed in seeds)
        return next(path for path in paths if not self.draft.catalog.has_task_file(layout.task_file_name(path)))

    def claim(self, label: str, record: Record, in_task: bool = True) -> str:
        """A line that says something of a record, by its words.

        A claim is about what came before it, in its own project. So it gives its time if the record comes from a clock
        that is ahead of this one, and the record's project if that is another.
        """
        words = f"{record.date} {self.draft.text(record.title)}" if record.type == "task" else record.text
        time = self.stamp.time if record.at < self.at else f"{record.at[:10]} {_after(record.at[11:], '00:00')}"
        if not share_scope(record.project, self.project):
            page = project_page_of(self.draft, record) or f"{record.project}.md"
            words += " ·" + days.Stamp("", time).trailer(self.draft.link(page))
        elif not in_task:
            words += (" ·" if self.page else "") + days.Stamp("", time).trailer(self.project_link)
        elif time != self.stamp.time or days.split_trailer(words)[0] != words:
            words += days.Stamp("", time).trailer("")
        return days.labelled(label, self.draft.language, words)

    def trailer(self, has_claims: bool) -> str:
        """What ends a fact of no task. The day's first lines, if on no branch, need no time: their order tells."""
        is_plain = self._is_first and not (has_claims or self.stamp.branch or self.stamp.commit or self.draft.in_git)
        return (days.Stamp() if is_plain else self.stamp).trailer(self.project_link)

    def text(self) -> str:
        """The note so far, which is made if need be."""
        draft = self.draft
        if not (draft.edit.read(self.path) or "").strip():
            draft.create(self.path, self.date, {"type": "day", "created": self.date} if draft.frontmatter else {})
        return draft.note(self.path).text

    def add_lines(self, lines: list[str]) -> None:
        if lines:
            self.draft.edit.write(self.path, days.add_loose_lines(self.text(), lines))

    def add_task(self, heading: str, lines: list[str]) -> None:
        """Under that heading, after any lines that it has already."""
        text = self.text()
        lines = [*lines, self.stamp.footer(self.project_link, self.draft.language)]
        earlier = [task for task in days.read_tasks(text) if task.heading == heading]
        added = days.extend_task(text, earlier[-1], lines) if earlier else days.add_task(text, heading, lines)
        self.draft.edit.write(self.path, added)


def project_page_of(draft: Draft, record: Record) -> str:
    return next((page.path for page in draft.catalog.project_pages() if page.project == record.project != ""), "")


def _after(latest: str, clock: str) -> str:
    """The clock's time, or a second after the latest if that is no earlier. So a day's entries have one order."""
    if latest < clock:
        return clock
    hours, minutes, seconds = map(int, [*latest.split(":"), "0", "0"][:3])
    minutes, seconds = divmod(60 * (60 * hours + minutes) + seconds + 1, 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
