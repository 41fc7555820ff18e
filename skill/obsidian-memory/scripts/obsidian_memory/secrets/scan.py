"""Find and mask secrets in text.

Each rule yields spans, and this module joins them. A rule looks closely only near a cue that it found at C speed, and
only a bounded way around it, so time is linear in the text.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from obsidian_memory.secrets import evidence
from obsidian_memory.secrets.prose import nearby_values, told_value, used_passwords
from obsidian_memory.secrets.syntax import (
    assigned_value,
    column_values,
    flag_passwords,
    listed_values,
    placed_passwords,
    url_passwords,
    value_by_position,
)
from obsidian_memory.secrets.tokens import private_keys, tokens
from obsidian_memory.secrets.values import (
    CUE_PATTERNS,
    CUES,
    KEY,
    LOGIN,
    OTHER_SCRIPTS,
    is_secret,
    name_kind,
    whole_end,
)
from obsidian_memory.secrets.view import Span, View, compiled

MASK = "[redacted]"
_MOST_PASSES = 8
_MOST_SEARCHES = 100
_UNMISTAKABLE = 12  # a value this long is no part of another word by chance
_PAGE_ID = r"(?: (?<=[\ -]) | (?<=%20) ) [0-9a-f]{32} (?![A-Za-z0-9])"
_SIGNED_PICTURE = r"""
    \. (?: png | jpe?g | gif | webp | svg | avif | mp4 | mov | webm ) \? (?: [^\s"')]* & )?
    (?: jwt | sig | signature | credential ) = \Z
"""
_SUBJECT = r"(?m) ^ \#{1,6} \  .* | \[\[ [^][\n]* \]\] | \b [Pp]roject: .*"
_NAME_END = r"(?: _all )? \. (?: md | csv | html ) \b | / (?: \Z | [^\n]{0,300} \. [a-z]{2,4} \b )"

_LONGEST_NAME = 100
_SECOND_WORDS = ("key", "keys", "token", "phrase", "pass", "password", "seed")


class Secret:
    """Where a secret's value stands: `text[start:end]`, beginning on `line` (from 1)."""

    def __init__(self, start: int, end: int, line: int, rule: str) -> None:
        self.start, self.end, self.line, self.rule = start, end, line, rule


def find_secrets(text: str, known: Iterable[str] = ()) -> list[Secret]:
    """The secrets in `text`, in order and without overlap. `known` values count wherever they stand.

    So does a value that was found once. But where a plain word such as "shop" is a password, its other uses are no
    findings, though `mask` hides them.
    """
    return _find(text, known, repeat_words=False)


def _find(text: str, known: Iterable[str], repeat_words: bool) -> list[Secret]:
    view = View(text)
    rules = (private_keys, tokens, url_passwords, flag_passwords, placed_passwords, used_passwords, _labelled_values)
    spans = [span for rule in rules for span in rule(view)]
    spans = [span for span in spans if not _is_page_id(view, *span[:2]) and not _signs_a_picture(view, span[0])]
    rules_by_value = {text[start:end]: rule for start, end, rule in spans if text[start:end] not in MASK}
    if words := set(filter(_is_word, rules_by_value)):
        # Development passwords are often the project's name. To hide that everywhere would lose the note its subject.
        subjects = set(evidence.parts(" ".join(compiled(_SUBJECT).findall(text)).lower()))
        for word in words:
            if not repeat_words or word.lower() in subjects:
                del rules_by_value[word]
    spans += _repeats(text, rules_by_value)
    for value in known:
        if value not in MASK:
            spans += [(at, at + len(value), "known-value") for at, _ in _occurrences(text, [value])]
    spans.sort(key=lambda span: span[0])
    found: list[Secret] = []
    line, counted = 1, 0
    for start, end, rule in spans:
        if found and start <= found[-1].end:
            found[-1].end = max(found[-1].end, end)
        else:
            line, counted = line + text.count("\n", counted, start), start
            found.append(Secret(start, end, line, rule))
    return found


def mask(text: str, known: Iterable[str] = ()) -> str:
    """`text` with each secret's value replaced by MASK, line for line."""
    known = tuple(known)
    # A mask is shorter than most secrets, so it can bring a further value within reach of a label.
    for _ in range(_MOST_PASSES):
        found = _find(text, known, repeat_words=True)
        if not found:
            break
        text = _replace(text, found)
    return text


def secret_values(request: object) -> list[str]:
    """What to pass as `known`, so that a value which one text of a JSON request labels is masked in the others."""
    if isinstance(request, (dict, list)):
        items = request.values() if isinstance(request, dict) else request
        return [value for item in items for value in secret_values(item)]
    values = [request[found.start : found.end] for found in find_secrets(request)] if isinstance(request, str) else []
    return [value for value in values if len(value) >= 6 and not _is_word(value)]


def _replace(text: str, found: list[Secret]) -> str:
    pieces, kept = [], 0
    for secret in found:
        start, end = secret.start, secret.end
        # Inside brackets the mask would turn into a wikilink.
        if start > kept and text[start - 1] == "[" and text.startswith("]", end):
            start, end = start - 1, end + 1
        first, *rest = text[start:end].split("\n")
        pieces += [text[kept:start], MASK, "\r" * first.endswith("\r"), *("\n" + _mask_line(line) for line in rest)]
        kept = end
    return "".join([*pieces, text[kept:]])


def _mask_line(line: str) -> str:
    """Keep the indent and quote marks, on which the YAML or Markdown around a block depends."""
    content = line.lstrip(" \t>").rstrip("\r")
    return line.replace(content, MASK, 1) if content else line


def _is_page_id(view: View, start: int, end: int) -> bool:
    """Notion puts a page's id after its title, which may well be "API keys", in file names and in links."""
    found = compiled(_PAGE_ID).search(view.text, max(0, start - 3), end + 1) if end - start >= 32 else None
    if not found or evidence.is_random(view.text[start : found.start()], 12):
        return False
    if view.text[found.start() - 1] == "-":
        return bool(compiled(r"notion\.(?:so|site)/ [^\s?]* \Z").search(view.before(found.start(), 200)))
    return view.is_in_wikilink(start) or bool(compiled(_NAME_END).match(view.text, found.end()))


def _signs_a_picture(view: View, start: int) -> bool:
    """Clipped pages are full of signed links to their pictures. Such a signature opens nothing but that picture."""
    return view.text.endswith("=", 0, start) and bool(compiled(_SIGNED_PICTURE).search(view.before(start, 400)))


def _is_word(value: str) -> bool:
    return value.isalpha() and not evidence.is_random(value, 8)


def _repeats(text: str, rules: dict[str, str]) -> Iterator[Span]:
    """The other places where a secret's value stands. A short one counts only as a word of its own."""
    for at, value in _occurrences(text, rules):
        end = at + len(value)
        neighbours = text[max(0, at - 1) : at] + text[end : end + 1]
        is_inside_a_word = compiled(r"[A-Za-z0-9]").search(neighbours) and not text.endswith("\\n", 0, at)
        if len(value) >= _UNMISTAKABLE or not is_inside_a_word:
            yield at, end, rules[value]


def _occurrences(text: str, values: Collection[str]) -> Iterator[tuple[int, str]]:
    if len(values) <= _MOST_SEARCHES:
        for value in values:
            at = text.find(value)
            while at >= 0:
                yield at, value
                at = text.find(value, at + len(value))
        return
    # A search for each of many values would take quadratic time, so each word's start is looked up instead.
    lengths: dict[str, set[int]] = {}
    for value in values:
        lengths.setdefault(value[:4], set()).add(len(value))
    for word in compiled(r"(?<![A-Za-z0-9]) \S").finditer(text):
        at = word.start()
        candidates = (text[at : at + length] for length in lengths.get(text[at : at + 4], ()))
        yield from ((at, value) for value in candidates if value in values)


def _labelled_values(view: View) -> Iterator[Span]:
    done = table_done = 0
    for start, end, kind in sorted([*_english_labels(view), *_labels_in_other_scripts(view.text)]):
        if start < done:
            continue
        if own := value_by_position(view, start, end):
            value = own if is_secret(kind, own.text, literal=True) else None
        else:
            value = assigned_value(view, start, end, kind) or told_value(view, start, end, kind)
        # A link to a note about passwords must survive, so inside one only a random value counts.
        if value and (not view.is_in_wikilink(start) or (kind != KEY and evidence.is_random(value.text, 12))):
            done = whole_end(view.text, value)
            yield value.start, done, kind
        else:  # "pass" is mostly a verb
            yield from nearby_values(view, start, end, LOGIN if view.text[start:end] == "pass" else kind)
        if start >= table_done:
            table_done, cells = column_values(view, start)
            yield from cells
        yield from listed_values(view, end, kind)


def _english_labels(view: View) -> Iterator[Span]:
    text, done = view.text, 0
    for at in sorted(view.find_all(*CUES) + view.search_all(*CUE_PATTERNS)):
        if at < done:
            continue
        start, done = view.shape.rfind(b" ", done, at) + 1, view.word_end(at)
        if done - start > _LONGEST_NAME:
            continue
        if text[start - 1 : start + 1] in ("\\n", "\\t"):
            start += 1
        name = text[start:done].rstrip(".-")
        kind = name_kind(name)
        # In a sentence the word before may belong to the name: "API key", "cache key", "seed phrase".
        if name.lower() in _SECOND_WORDS and text[start - 1 : start] == " ":
            kind = name_kind(f"{view.before(start - 1, 14).rpartition(' ')[2]} {name.lower()}")
        if kind and not _means_something_else(view, start, name):
            yield start, start + len(name), kind


def _means_something_else(view: View, start: int, name: str) -> bool:
    """The result of a test, the end of some base64, the Unix command and file, or a part of an AWS resource's name."""
    if name == "PASS":
        return not view.text.startswith("=", start + len(name))
    if name.lower().endswith("pw") and view.text.startswith(("= ", "== "), start + len(name)):
        return True
    if name == "passwd" or name.endswith(".passwd"):
        return view.before(start, 1) == "/" or bool(compiled(r"passwd\ (?!is\ |for\ )[a-z]").match(view.text, start))
    if name == "user.signingkey" or name.startswith(("--export-secret", "--list-secret")):  # these take a key's id
        return True
    return name == "secret" and view.before(start, 1) == ":"


def _labels_in_other_scripts(text: str) -> Iterator[Span]:
    if text.isascii():
        return
    for name, kind in OTHER_SCRIPTS.items():
        at = text.find(name) if name[1] in text else -1  # one character is found many times faster than two
        while at >= 0:
            yield at, at + len(name), kind
            at = text.find(name, at + 1)
