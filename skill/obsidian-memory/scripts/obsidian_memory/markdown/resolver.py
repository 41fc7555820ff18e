"""Which file a link leads to, by Obsidian's rules."""

from __future__ import annotations

import posixpath
import unicodedata
from collections.abc import Iterable


def fold(name: str) -> str:
    """A name as Obsidian compares it: without case, in NFC, with no-break spaces as spaces."""
    if name.isascii():
        return name.lower()
    lowered = unicodedata.normalize("NFC", name).replace("\u00a0", " ").replace("\u202f", " ").lower()
    return lowered.replace("ς", "σ")  # How a capital sigma is lowered depends on whether `.md` follows.


def link_name(path: str) -> str:
    """What a file and every link that can lead to it have in common: the folded last part, without `.md`."""
    name = fold(path.rpartition("/")[2])
    while name.endswith(".md"):
        name = name[:-3]
    return name


class Resolver:
    """Resolves links among these vault paths: notes and attachments, none of them in a dot folder."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        self._by_ending: dict[str, dict[str, list[str]]] = {}
        for path in paths:
            self.add(path)

    def add(self, path: str) -> None:
        name = fold(path.rpartition("/")[2])
        self._by_name.setdefault(name, []).append(path)
        self._by_ending.pop(name, None)

    def resolve(self, link_path: str, source: str) -> str | None:
        """The file that `Link.path` leads to from the note `source`. An empty path is that note itself."""
        if not link_path:
            return source
        wanted = fold(link_path)
        spellings = (wanted, wanted + ".md") if "." in wanted.rpartition("/")[2] else (wanted + ".md", wanted)
        for spelling in spellings:
            if found := self._find(spelling, source):
                return found
        return None

    def shortest(self, path: str) -> str:
        """How Obsidian would write a link to this file: the bare name if no other file has it, else the path."""
        name = path.rpartition("/")[2]
        unique = all(other == path for other in self._by_name.get(fold(name), ()))
        return (name if unique else path).removesuffix(".md")

    def namesakes(self) -> list[str]:
        """The files whose name another file has too."""
        return [path for named in self._by_name.values() if len(named) > 1 for path in named]

    def _find(self, wanted: str, source: str) -> str | None:
        name = wanted.rpartition("/")[2]
        named = self._by_name.get(name)
        if not named:
            return None
        if name == wanted and len(named) == 1:
            return named[0]
        endings = self._endings(name)
        folder = "/" + fold(source[: source.rfind("/") + 1])
        if wanted.startswith(("./", "../", "/")):
            # As in Obsidian, a `../` too many stays at the root.
            return endings.get(posixpath.normpath(posixpath.join(folder, wanted)), [None])[0]
        if exact := endings.get("/" + wanted) or endings.get(folder + wanted):
            return exact[0]
        matches = endings.get(wanted)
        if not matches:
            return None
        return next((path for path in matches if fold("/" + path).startswith(folder)), matches[0])

    def _endings(self, name: str) -> dict[str, list[str]]:
        """The files of this name, shortest first, under each ending of their path. A whole path starts with `/`."""
        if name not in self._by_ending:
            endings = self._by_ending[name] = {}
            for path in sorted(self._by_name[name], key=lambda path: (len(path), path)):
                parts = ["", *fold(path).split("/")]
                for first in range(len(parts)):
                    endings.setdefault("/".join(parts[first:]), []).append(path)
        return self._by_ending[name]
