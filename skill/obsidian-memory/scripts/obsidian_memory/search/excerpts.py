"""Picks the lines of a part that answer a question."""

from __future__ import annotations

import re

from obsidian_memory.index.store import Part
from obsidian_memory.index.terms import Stemmer, spaced, unspaced
from obsidian_memory.markdown.note import as_typed
from obsidian_memory.markdown.text import one_line
from obsidian_memory.search.question import WeightedTerm
from obsidian_memory.vault import layout

MAX_CHARACTERS = 320
CUT = "…"
_WIDE_STOPS = "。！？"
_PIECE = (
    r"(?:\d{1,3}\. +)?\S[^\n.!?。！？]{0,200}(?:[.!?](?!\s)[^\n.!?。！？]{0,60}){0,8}\S{0,60}?"
    r"(?:[.!?。！？]|(?=\s)|$)|\S{1,200}"
)
_HEADING = re.compile(r"^(#{1,6}) +(.*)", re.MULTILINE)
_DECISION_HEADING = r"(?im)^#{2,4} +[\d. *]*(?:the )?(?:decision(?: outcome)?|决\W*[策定])[\W_]*?$"
_WRAPPED_LINE = 50
_BLOCK_START = r"[-*+] |[#|]|\d+[.)] "
_STEP = r"[ \t]*(\d{1,3})[.)] "
# What is no text in the rendered note. Code and escapes come first, and are kept: those marks are text.
_HIDDEN = (
    r"(?ms)(^[ \t]*(```|~~~).*?(?:^[ \t]*\2|\Z)|`[^`\n]+`|\\[<`])|<!--.*?(?:-->|\Z)|%%.*?%%|^%%.*"
    r"|</?(?:div|span|img|br|p|font)\b[^<>]*>"
    r"|!\[[^\]\n]{0,200}\]\([^)\n]{0,2000}\)|!\[\[[^\]\n]{1,200}\.(?:base|png|jpe?g|gif|webp|svg)\b[^\]\n]{0,200}\]\]"
    # Logseq hides its own properties. Others that are spelt this way are Dataview's, and say something.
    r"|^[ \t]*(?:id:: [0-9a-f-]{36}|(?:collapsed|heading|background-color|(?:logseq\.|card-|query-)[\w.-]+):: [^\n]*)$"
)
_LITERAL = r"(?m)(^```.*\n(?s:.*?)^```|`[^`\n]+`|\\.)"
# Markup costs tokens and tells a model nothing: link targets, block ids and bold. But 2**n and rows[i](x) are none.
_MARKUP = (
    rf"{_LITERAL}| \^[a-z0-9-]+$|(?<![A-Za-z0-9!*\])])(?:\[([^\[\]\n]*)\]\([^)\n]{0, 2000}\)"
    r"|\*\*(?=[^\s/])([^*\n]+)(?<![\s/])\*\*(?!\.\w))|(?<![A-Za-z0-9])\[\[(?! )(?:[^][|\n]*\|)?([^][\n]*)\]\]"
)
_HEADING_LINE = rf"{_LITERAL}|^#+ (.+)\s+(?:- )?|\A\s*- "
_OUTLINE = rf"{_LITERAL}|^(#+ .*|[-*] )"
# The properties that we write ourselves. They are searched, but answer nothing.
_BOOKKEEPING = ("files: ", "project: ", "source: ", "supersedes: ", "tags: ")
# The title is shown anyway, so its words say little about which lines to add.
_TITLE_WORTH = 0.3
_NEXT_PIECE_WORTH = 0.4


class Excerpt:
    """`markdown` is as in the note, but for what is hidden there. `section` is the heading above it, or ""."""

    def __init__(self, markdown: str, line: int, section: str) -> None:
        self.markdown = unspaced(markdown)
        self.line = line
        self.section = section


def visible(text: str) -> str:
    """Without comments, images and layout tags. Every line keeps its number."""
    if "<" not in text and "%%" not in text and "![" not in text and ":: " not in text:
        return text
    return re.sub(_HIDDEN, lambda found: found[1] or "\n" * found[0].count("\n"), text)


def plain(markdown: str) -> str:
    """An excerpt as it was typed, without markup, and each heading before the line that follows it."""
    if "# " in markdown or markdown.lstrip().startswith("- "):
        markdown = re.sub(_HEADING_LINE, lambda found: found[1] or (f"{found[2]}: " if found[2] else ""), markdown)
    return _words(markdown)


def plain_line(markdown: str) -> str:
    """The same on one line, with no heading, bullet or hidden text."""
    return one_line(_words(re.sub(_OUTLINE, r"\1", visible(markdown))))


def _words(markdown: str) -> str:
    if "[" in markdown or "**" in markdown or " ^" in markdown:
        markdown = re.sub(_MARKUP, lambda found: "".join(filter(None, found.groups())), markdown)
    # Escapes go last, or what they protect would pass for markup.
    text = as_typed(markdown)
    return (re.sub(r"(?m)^```[^`\n]*$", "", text) if "```" in text else text).strip()


def excerpt(part: Part, wanted: list[WeightedTerm], stemmer: Stemmer) -> Excerpt:
    body = _Body(part)
    labels = [] if part.is_line else part.labels.split("\n")
    unshown = _BOOKKEEPING if part.type == "commit" or layout.is_surface(part.path) else ()
    properties = [line for line in labels if ": " in line and not line.startswith(unshown)]
    title = part.title.lower()
    in_title = [item.term.word in title or item.term.stem in title for item in wanted]
    weights = [item.weight * (_TITLE_WORTH if is_in else 1) for item, is_in in zip(wanted, in_title)]
    meanings = {stem: (at, strength) for at, item in enumerate(wanted) for stem, strength in item.variants.items()}
    texts = [*(body.text[a:b] for a, b in body.pieces), "", *(spaced(line)[0] for line in properties)]
    worths: list[dict[int, float]] = [{} for _ in texts]
    for number, stem in stemmer.find(texts, meanings):
        at, strength = meanings[stem]
        worths[number][at] = max(worths[number].get(at, 0), weights[at] * strength)
    # A note that matches by its title alone is best told from its start.
    if all(in_title[at] for worth in worths for at in worth):
        worths = [{} for _ in texts]
    sums = [sum(worth.values()) for worth in worths]
    count = len(body.pieces)
    shown = body.excerpt(worths[: count + 1], sum(weights)) if count else Excerpt(part.title, body.line(body.start), "")
    # Properties come first where they hold more of the question than the text does, and alone where there is no text.
    bar = max(sums[: count + 1])
    ranked = sorted(zip(sums[count + 1 :], properties), key=lambda pair: -pair[0])
    asked = [line for worth, line in ranked if worth > bar]
    if not count and not part.is_log:
        asked += [line for worth, line in ranked if not worth and "://" not in line]
    if not asked:
        return shown
    lines = "\n".join(asked)[:MAX_CHARACTERS]
    return Excerpt(f"{lines}\n{shown.markdown}" if count else lines, 1, "")


class _Body:
    """A part's visible text below its title, cut into sentences."""

    def __init__(self, part: Part) -> None:
        self.part = part
        self.text = text = visible(part.spaced_text)
        heading = _HEADING.match(text, len(text) - len(text.lstrip()))
        self.start = heading.end() if heading and (heading[1] == "#" or part.note_type == "day") else 0
        # The callout that opens a retired note says what the hit already does.
        skipped = ("```", "---") if part.status == "active" else ("```", "---", "> [!")
        # With the wide full stops, the pattern takes five times as long to compile.
        piece = re.compile(_PIECE if any(stop in text for stop in _WIDE_STOPS) else _PIECE.replace(_WIDE_STOPS, ""))
        self.pieces = [found.span() for found in piece.finditer(text, self.start) if not found[0].startswith(skipped)]
        if all(text.startswith("#", begin) for begin, _ in self.pieces) and ": " in part.labels and not part.is_log:
            self.pieces = []

    def line(self, offset: int) -> int:
        return self.part.line + self.text.count("\n", 0, offset)

    def excerpt(self, worths: list[dict[int, float]], whole: float) -> Excerpt:
        """From the sentence that, with the next one, holds most of the question, whose weight is `whole`."""

        def value(number: int) -> float:
            added = sum(worth for at, worth in worths[number + 1].items() if at not in worths[number])
            return sum(worths[number].values()) + _NEXT_PIECE_WORTH * added

        best = max((at for at in range(len(self.pieces)) if worths[at]), key=value, default=0)
        start = self._sentence_start(best)
        if self.part.type != "decision":
            return self._from(self._first_step(start), MAX_CHARACTERS)
        # What was decided comes first: the state before it, or a rejected option, misleads alone.
        heading = re.search(_DECISION_HEADING, self.text)
        first = next((at for at, (begin, _) in enumerate(self.pieces) if heading and begin >= heading.end()), 0)
        told = {at for number in range(first, self._reach(first, MAX_CHARACTERS) + 1) for at in worths[number]}
        if sum(worth for at, worth in worths[best].items() if at not in told) <= (whole / 2 if best < first else 0):
            return self._from(first, MAX_CHARACTERS)
        decided, asked = self._from(first, MAX_CHARACTERS // 3), self._from(start, 2 * MAX_CHARACTERS // 3)
        section = f"{asked.section}: " if asked.section not in ("", decided.section) else ""
        return Excerpt(f"{decided.markdown}\n{CUT} {section}{asked.markdown}", decided.line, decided.section)

    def _sentence_start(self, best: int) -> int:
        """Pieces end with their line. In hard-wrapped prose, the sentence began in an earlier one."""
        text, first = self.text, best
        while first and self.pieces[best][0] - self.pieces[first - 1][0] < MAX_CHARACTERS // 2:
            end, begin = self.pieces[first - 1][1], self.pieces[first][0]
            line = text[text.rfind("\n", 0, end) + 1 : end].rstrip()
            is_open = len(line) >= _WRAPPED_LINE and line[0] not in "#|" and line[-1] not in ".!?:。！？"
            if not is_open or text.count("\n", end, begin) > 1 or re.match(_BLOCK_START, text[begin : begin + 6]):
                break
            first -= 1
        return first

    def _step(self, number: int) -> int:
        """The number of the step that a piece is in, or 0."""
        line = self.text.rfind("\n", 0, self.pieces[number][0]) + 1
        step = self.text[line : line + 12].lstrip()[:1].isdigit() and re.match(_STEP, self.text[line : line + 16])
        return int(step[1]) if step else 0

    def _first_step(self, best: int) -> int:
        """A procedure is shown from its start, if the excerpt then still reaches the step that matched."""
        if self._step(best) > 1:
            for number in range(best - 1, max(-1, best - 20), -1):
                if self._step(number) == 1 and self.text[self.pieces[number][0]] == "1":
                    return number if self._reach(number, MAX_CHARACTERS) >= best else best
        return best

    def _reach(self, first: int, characters: int) -> int:
        """The last piece that fits in so many characters from the first, and is no heading."""
        begin, last = self.pieces[first][0], first
        for number, (_, end) in enumerate(self.pieces[first + 1 : first + characters], first + 1):
            if len(unspaced(self.text[begin:end])) > characters:
                break
            if not self.text.startswith("#", self.text.rfind("\n", 0, end) + 1):
                last = number
        return last

    def _from(self, first: int, characters: int) -> Excerpt:
        last = self._reach(first, characters)
        begin, end = self.pieces[first][0], self.pieces[last][1]
        before = f"{CUT} " if self._step(first) > 1 else ""
        following = range(last + 1, min(last + 6, len(self.pieces)))
        after = f" {CUT}" if next(filter(None, map(self._step, following)), 0) > 1 or self._ends_in_step(last) else ""
        section = "" if self.text.startswith("#", begin) else _section(self.text[self.start : begin])
        return Excerpt(before + self.text[begin:end] + after, self.line(begin), section)

    def _ends_in_step(self, last: int) -> bool:
        end = self.pieces[last][1]
        return bool(self._step(last) and self.text[end : end + 2].partition("\n")[0].strip())


def _section(before: str) -> str:
    if "```" in before or "~~~" in before:
        from obsidian_memory.markdown.code_fences import blank_fences

        before = blank_fences(before)
    headings = _HEADING.findall(before)
    return unspaced(headings[-1][1]).strip() if headings else ""
