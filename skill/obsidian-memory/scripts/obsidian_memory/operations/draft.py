"""A write to the memory in the making: an Edit that also knows the vault's notes, names, language and style."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import chain, count
from sqlite3 import Connection

from obsidian_memory.errors import Refused
from obsidian_memory.index.catalog import Catalog, is_catalogued
from obsidian_memory.index.updating import update
from obsidian_memory.markdown import escaping, fields
from obsidian_memory.markdown.links import Link
from obsidian_memory.markdown.note import Note, stem
from obsidian_memory.markdown.properties import BadProperties
from obsidian_memory.markdown.resolver import Resolver
from obsidian_memory.markdown.sections import heading_key, read_sections
from obsidian_memory.markdown.titles import file_name, qualified_name
from obsidian_memory.markdown.wording import spellings, word
from obsidian_memory.model.view_block import PAGE_MARK, with_block
from obsidian_memory.vault import layout
from obsidian_memory.vault.edit import Edit, bad_note
from obsidian_memory.vault.git import repository_root
from obsidian_memory.vault.scan import Scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from obsidian_memory.markdown.properties import NewValue

_OWN_NAMES = ("index", "vault", "approved", "durablehub", *(stem(name).lower() for name in layout.ROOT_FILES))


class Draft:
    def __init__(self, edit: Edit, scan: Scan, db: Connection) -> None:
        self.edit = edit
        self.vault = edit.vault
        self.language = self.vault.language
        self.frontmatter = self.vault.frontmatter
        self.in_git = bool(repository_root(self.vault.root))
        self.scan = scan
        self.resolver = Resolver(scan.files())
        self._db = db
        self._catalog: Catalog | None = None
        # The texts that the index has taken in ahead of the disk.
        self.indexed: dict[str, str | None] = {}
        # What a closeout says is done, though this vault has no such loop.
        self.unknown_loops: list[str] = []
        self._named: set[str] = set()
        # A note that is out of reach for now is not gone: it keeps its place, known by its name alone.
        self._take_in({path: None for path in scan.placeholders if path.endswith(".md") and is_catalogued(path)}, [])

    @property
    def catalog(self) -> Catalog:
        """The notes as they will be once this write has landed."""
        notes = (path for path in self.edit.planned if path.endswith(".md") and not layout.is_view(path))
        texts = {path: self.edit.texts.get(path) for path in notes}
        new = {path: text for path, text in texts.items() if self.indexed.get(path, "") is not text}
        self._take_in(
            {path: text for path, text in new.items() if text is not None}, [p for p in new if new[p] is None]
        )
        self._catalog = self._catalog or Catalog(self._db, self.vault.context.today)
        return self._catalog

    def _take_in(self, texts: dict[str, str | None], gone: list[str]) -> None:
        if texts or gone:
            update(self._db, self.vault, self.scan, [*texts], gone, texts)
            self.indexed.update({**texts, **dict.fromkeys(gone)})
            self._catalog = None
            for path in texts:
                self.announce(path)

    def replace_generated(self, pages: Mapping[str, str], stale: set[str]) -> None:
        """Write some generated pages and delete others, but never a file that someone else has put in their place."""
        for path in [*pages, *sorted(stale.difference(pages))]:
            try:
                text = self.edit.read(path)
            except Refused:
                text = ""
            if text is not None and PAGE_MARK not in text:
                if path in pages:
                    self.edit.remark(f"kept {path}, which we did not generate; move it to have that page built")
            elif path in pages:
                self.edit.write(path, pages[path])
            else:
                self.edit.delete(path)

    def index_is_only_ours(self) -> bool:
        """Whether memory/index.md holds no text of the user's."""
        lines = with_block(self.edit.read(layout.INDEX) or "", "").split("\n")
        return all(line.removeprefix("# ").strip() in ("", *spellings("index")) for line in lines)

    def announce(self, path: str) -> None:
        """Let links lead to a file that this write is about to create."""
        if path not in self._named and self.resolver.resolve("/" + path, "") != path:
            self._named.add(path)
            self.resolver.add(path)

    def new_path(self, folder: str, title: str, *qualifiers: str) -> str:
        """A path for a new note, with a name that no file in the vault has: a second one would capture old links."""
        qualified = (qualified_name(title, text) for text in chain(filter(None, qualifiers), map(str, count(2))))
        paths = (f"{folder}{name}.md" for name in chain([file_name(title)], qualified))
        path = next(filter(self._is_free, paths))
        self.announce(path)
        return path

    def _is_free(self, path: str) -> bool:
        taken = self.resolver.resolve(stem(path), "")
        if taken and taken.rpartition("/")[0] == path.rpartition("/")[0]:
            self.edit.original(taken)  # Stops at one that is out of reach, which may be the very note that is meant.
        return not taken and stem(path).lower() not in _OWN_NAMES

    def link(self, path: str, heading: str = "", display: str = "") -> str:
        """A wikilink. A day's has its folder, because the user's own daily notes have the same names."""
        name = stem(path)
        is_day = path == layout.day_path(name) and name[:1].isdigit()
        target = name if self.vault.is_astro else path[:-3] if is_day else self.resolver.shortest(path)
        if any(map(str.isalnum, heading)):
            target += "#" + escaping.label(heading)
        elif not display:
            display = name
        shown = escaping.label(display)
        return f"[[{target}|{shown}]]" if shown and target not in (shown, display) else f"[[{target}]]"

    def text(self, words: str) -> str:
        """Someone's words as one line of Markdown. A link in them stays a link only if it leads somewhere."""
        return escaping.inline(words, self._leads_somewhere)

    def paragraphs(self, words: str) -> str:
        return escaping.paragraphs(words, self._leads_somewhere)

    def word(self, key: str) -> str:
        return word(key, self.language)

    def headings(self, key: str) -> tuple[str, ...]:
        """A section's names, the one to write first."""
        return spellings(key, self.language)

    def note(self, path: str) -> Note:
        return Note(path, self.edit.read_note(path) or "")

    def create(self, path: str, title: str, values: Mapping[str, NewValue], body: str = "") -> None:
        self.announce(path)
        self.edit.write(path, fields.write_note(escaping.heading(title), values, body, self.frontmatter))

    def change(self, path: str, change: Callable[[str], str]) -> None:
        """Edit a note's text. One whose properties do not parse is refused by name and line."""
        try:
            self.edit.write(path, change(self.edit.read_note(path) or ""))
        except BadProperties as error:
            raise bad_note(path, error) from None

    def set_field(self, path: str, key: str, value: NewValue) -> None:
        self.change(path, lambda text: fields.set_field(text, key, value, self.frontmatter))

    def add_to_field(self, path: str, key: str, items: list[str]) -> None:
        self.change(path, lambda text: fields.add_to_field(text, key, items, self.frontmatter))

    def touch(self, path: str, date: str) -> None:
        """Move `updated` forward, on a note that this write changes."""
        if path in self.edit.planned and date > self.note(path).updated:
            self.set_field(path, "updated", date)

    def _leads_somewhere(self, link: Link) -> bool:
        # A relative link would break when its line is copied to a page in another folder.
        path = self.resolver.resolve(link.path, "") if not link.path.startswith(".") else None
        if not path or not link.fragment or not path.endswith(".md"):
            return bool(path)
        try:
            text = self.vault.read(path) or ""
        except OSError:
            return True  # The note is there, and its heading may well be.
        return heading_key(link.fragment) in {heading_key(section.title) for section in read_sections(text)}
