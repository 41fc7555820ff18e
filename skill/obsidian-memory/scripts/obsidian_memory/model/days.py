"""A day's text: lines of no task, then a section for each task, whose last line says when it was done."""

from __future__ import annotations

import re
from itertools import chain, count

from obsidian_memory.markdown.note import as_typed, named_note, stem, unescape
from obsidian_memory.markdown.sections import append_block, blank_hidden, heading_key, read_sections
from obsidian_memory.markdown.wording import LANGUAGES, spellings, word

_SLUG_WORDS, _SLUG_BYTES = 6, 48
_TIME = r"\d\d:\d\d(?::\d\d)?"
# A wikilink, also as mdformat escapes it, or the Markdown link that a converter makes of it.
LINK = r"(?:\\?\[\\?\[[^\n\]]*\]\\?\]|\[[^\n\]]*\]\([^\n:\]]*?\.md>?\))"
# Formatters change its bullet and wrap it, and people add tags and comments. Format 1 ended it with a block id.
_FOOTER = (
    rf"(?m)^(?:[-*+]|\d{{1,9}}[.)])[^\S\n]+[*_](?:Recorded at|记录于) ?({_TIME})[^\n\[`]{{0,200}}?(?:\s*({LINK}))?"
    r"(?:\s+·\s+`([^`\n]*)`)?[*_](?: \^([a-z0-9]{6}))?(?:[^\S\n]+(?:[#^%<].*)?)?$"
)
_TRAILER = rf"(?:(?: ·)? ({LINK}))?(?: · ((?:\d{{4}}-\d\d-\d\d )?{_TIME}))?(?: · `([^`\n]*)`)?"
_LABEL_KEYS = ("decided", "fixed", "found", "noted", "opened", "closed", "state", "replaces", "withdrawn", "follows")
_LABELS = {word(key, language).rstrip(":：").lower(): key for key in _LABEL_KEYS for language in LANGUAGES}
_LABEL = r"(\*\*|__)([^*_:：]{2,9})(?:[:：]\1|\1[:：]) *"


class Stamp:
    """Where and when a line was recorded. `time` may start with a date, when that is not the day's."""

    __slots__ = ("branch", "commit", "project", "time")

    def __init__(self, project: str = "", time: str = "", branch: str = "", commit: str = "") -> None:
        self.project = project
        self.time = time
        self.branch = branch
        self.commit = commit

    def at(self, date: str) -> str:
        return self.time if " " in self.time else f"{date} {self.time}"

    def footer(self, link: str, language: str) -> str:
        """`link` leads to the project's page, or is ""."""
        recorded = word("recorded_for" if link else "recorded", language).format(time=self.time, project=link)
        return f"- *{recorded}{self._place()}*"

    def trailer(self, link: str) -> str:
        """What ends a line that stands in no task."""
        return (f" {link}" if link else "") + (f" · {self.time}" if self.time else "") + self._place()

    def _place(self) -> str:
        # A backtick would end the code span, and Dataview runs one that starts with = or $=.
        place = f"{self.branch}@{self.commit}".replace("`", "'").lstrip("=$")
        return f" · `{place}`" if place != "@" else ""


def _stamp(link: str | None, time: str | None, place: str | None) -> Stamp:
    branch, _, commit = (place or "").rpartition("@")
    return Stamp(stem(named_note(unescape(link or ""))), time or "", branch, commit)


def read_trailer(trailer: str) -> Stamp:
    """Of what follows a fact's importance."""
    found = re.match(_TRAILER, f" {trailer}")
    return _stamp(*found.groups()) if found else Stamp()


def split_trailer(text: str) -> tuple[str, Stamp]:
    """The words of a labelled line, and its trailer, which always has a time."""
    found = (
        re.search(rf"(?= · (?:{LINK} · )?(?:\d{{4}}-\d\d-\d\d )?{_TIME}){_TRAILER}$", text) if " · " in text else None
    )
    return (text[: found.start()], _stamp(*found.groups())) if found else (text, Stamp())


def slug(title: str) -> str:
    """A title's first words, for a file's name. Scripts without spaces stay as they are written."""
    import unicodedata

    letters = (
        char if unicodedata.category(char)[0] in "LNM" else " " for char in unicodedata.normalize("NFC", title.lower())
    )
    words = "-".join("".join(letters).split()[:_SLUG_WORDS])
    cut = words.encode()[:_SLUG_BYTES].decode(errors="ignore")
    return (cut if cut == words else cut.rpartition("-")[0] or cut).rstrip("-")


def labelled(key: str, language: str, words: str) -> str:
    return f"**{word(key, language)}** {words}"


def split_label(text: str) -> tuple[str, str]:
    """The key of the label that an item starts with, or "", and the rest."""
    found = re.match(_LABEL, text) if text.startswith(("**", "__")) else None
    key = _LABELS.get(found[2].lower(), "") if found else ""
    return (key, text[found.end() :]) if found and key and text[found.end() :] else ("", text)


def plain_line(text: str) -> str:
    """Someone's words must not pass for one of our labels, or for a task's last line."""
    return "\\" + text if split_label(text)[0] or re.match(_FOOTER, f"- {text}") else text


class Task:
    """Offsets: the heading at `start`, its lines from `body`, the closing line at `footer`, the rest from `end`.

    `heading` is as written, and `title` its words without the project that sets it apart from a namesake.
    A section that someone else wrote has no `stamp`, and its `footer` is its `end`. What was added later has a
    closing line of its own. It is a Task with the same heading, whose `start` is its `body`.
    """

    __slots__ = ("body", "end", "footer", "heading", "is_format_1", "line", "stamp", "start", "title")

    def __init__(self, heading: str, line: int, start: int, body: int, end: int) -> None:
        self.heading = heading
        self.title = as_typed(heading)
        self.line = line
        self.start = start
        self.body = body
        self.footer = self.end = end
        self.stamp: Stamp | None = None
        self.is_format_1 = False


def read_tasks(text: str) -> list[Task]:
    footer = re.compile(_FOOTER)
    visible = blank_hidden(text)
    tasks = []
    # A git join in format 1 could leave a task's later lines below another task. Their block id tells whose they are.
    headings: dict[str, str] = {}
    for section in read_sections(text):
        if section.level != 2:
            continue
        task = Task(section.title, section.line, section.start, section.body, section.end)
        tasks.append(task)
        for found in footer.finditer(visible, section.body, section.end):
            if task.stamp:
                line = task.line + text.count("\n", task.start, task.end)
                task = Task(headings.get(found[4] or "", section.title), line, task.end, task.end, task.end)
                tasks.append(task)
            if found[4]:
                headings[found[4]], task.is_format_1 = task.heading, True
            task.footer, task.end = found.start(), min(found.end() + 1, len(text))
            task.stamp = _stamp(found[2], found[1], found[3])
            task.title = _unqualified(task.title, task.stamp.project)
    return tasks


def free_heading(title: str, project: str, language: str, taken: set[str]) -> str:
    """A link leads to the first heading of its name, so a later task of that title takes its project's name.

    `taken` holds the keys of the day's headings.
    """
    bare, owner = _unqualified(title, project), project or word("no_project", language)
    headings = chain([title, f"{bare} ({owner})"], (f"{bare} ({owner}, {number})" for number in count(2)))
    return next(heading for heading in headings if heading_key(heading) not in taken)


def _unqualified(title: str, project: str) -> str:
    if not title.endswith(")"):
        return title
    owners = "|".join(map(re.escape, [project] if project else spellings("no_project")))
    return re.sub(rf" \((?:{owners})(?:, \d+)?\)$", "", title)


def add_task(text: str, heading: str, lines: list[str]) -> str:
    return append_block(text, "\n".join([f"## {heading}", "", *lines]))


def extend_task(text: str, task: Task, lines: list[str]) -> str:
    head = text[: task.end]
    return head + ("" if head.endswith("\n") else "\n") + "".join(line + "\n" for line in lines) + text[task.end :]


def add_loose_lines(text: str, lines: list[str]) -> str:
    """Add list items that belong to no task, above the first section."""
    at = next((section.start for section in read_sections(text) if section.level > 1), len(text))
    head, block = text[:at].rstrip("\n"), "\n".join(lines)
    continues_list = head.rpartition("\n")[2].lstrip().startswith(("- [", "- **"))
    return (f"{head}\n{block}\n" if continues_list else append_block(head, block)) + (
        "\n" + text[at:] if text[at:] else ""
    )
