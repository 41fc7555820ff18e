"""Titles: when two are the same or nearly so, and the file name that one gets."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_FILLER = word_set("a an the of for to in on and is are our with 的 了")
_NEGATIONS = frozenset({"no", "not", "never", "without", "t", "stop", "drop", "off", "不", "别", "勿", "非", "无"})
# One character stands in for all of Chinese, Japanese and Korean, whose ranges take milliseconds to compile.
_WORD = r"字|[^\W_字]+(?:\+\+|#)?"
# Punctuation counts only where it works as a sign: 1.5, -1, --force, .env, !done, x - 1, i--, a * b, *.py, a ?? b.
_SIGN = (
    r"[<>=+&|^~%$]|(?<=\d)[.,:](?=\d)|(?<![\w.-])(?:--?|\.)(?=\w)|!(?==)|(?<![\w!])!(?=[\w(])|(?<=\w)--(?![\w-])"
    r"|(?:(?<=\d)|(?<=\b[a-z])) ?[-/] ?(?=\d|[a-z]\b)|(?<=[\w ])\*(?= )(?<!\w\*)|(?<=\w)\*(?=\w)|\*(?=\.\w)"
    r"|(?<= )\?\?(?= )|(?<=\w)\?\.(?=\w)"
)
_STAND_INS = {"Mn": "ª", "Mc": "ª", "Sm": "=", "Sc": "=", "So": "="}
_IRREGULAR = (
    "write wrote written, build built, send sent, make made, run ran, buy bought, pay paid, find found, get got, "
    "take took taken, give gave given, tell told, choose chose chosen, bring brought, hide hid hidden, keep kept, "
    "rewrite rewrote rewritten, rebuild rebuilt, speak spoke spoken, sell sold, meet met, draw drew drawn, hold held, "
    "use uses used using, go goes went gone, have has had, try tries tried, lead led, leave left, speed sped"
)
_ENDINGS = {"s": ("ies", "es", "ys", "s"), "d": ("ied", "yed", "ed"), "g": ("ying", "ing"), "e": ("e",), "y": ("y",)}
_BASE_FORMS = {form: forms.split()[0] for forms in _IRREGULAR.split(", ") for form in forms.split()}

# The word lists of `finishes`.
_ARTICLES = word_set("a an the our its my 的 了")
_COMPLETED = word_set(
    "done finished completed finally now successfully was were is are has have been we i 已 经 完 成 毕 好 功"
)
_DIRECTIONS = {"from": "from", "to": "to", "into": "to", "onto": "to", "by": "by", "with": "with"}
_PREPOSITIONS = word_set("of for in on at via using").union(_DIRECTIONS)
_JOINERS = word_set("and or then also 和 并 及 与 或 再")
# Words that deny, undo, postpone or limit the work that the other words name.
_DOUBTS = _NEGATIONS | word_set(
    "cannot but except unless until if when whether yet still only half part partly partial partially some "
    "most almost nearly fail failure error broke broken crash timeout stuck block blocker revert undo "
    "rollback roll back cancel abort abandon skip avoid prevent disable postpone defer delay pause hold "
    "pending wait progress wip todo backlog plan decide consider try attempt start draft theory vain mistake "
    "wrong need should must will would may might is are was were has have later tomorrow next soon instead "
    "dry 没 未 否 失 败 错 滚 撤 消 停 禁 待 暂 缓 但 仅 半 试 划"
)
# What the Tasks plugin adds to a checkbox's words: dates, a priority and so on, as emoji or as Dataview's fields.
_TASK_FIELDS = r"^#task | (?:[📅📆🗓⏳⌛🛫➕✅❌🔁🆔⛔🏁🔺⏫🔼🔽⏬]| ?[\[(]\w+:: ).*"
_RESERVED = r"(?i)(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(\..*)?|\d{4}-\d\d-\d\d"
_MAX_NAME_BYTES = 120
_MAX_NAME_LENGTH = 80


def title_words(title: str) -> list[str]:
    """Its words in lower case, with their tone and vowel marks. Each Chinese character is a word."""
    return _find(_WORD, title)


def _title_tokens(title: str) -> list[str]:
    """Its words, and the signs among them that carry meaning."""
    return [token.strip() for token in _find(f"{_WORD}|{_SIGN}", title)]


def _find(pattern: str, title: str) -> list[str]:
    title = " ".join(title.split())
    if title.isascii():
        return title.lower().split() if title.replace(" ", "").isalnum() else re.findall(pattern, title.lower())
    text = unicodedata.normalize("NFKC", re.sub("[¹²³⁰⁴-⁹]+", r"^\g<0>", title)).casefold().replace("i\u0307", "i")
    text = text.replace("\u2212", "-").replace("\ufe0f", "")
    # `re` has no class for marks or symbols, so it searches a copy in which they are a letter and an equals sign.
    shape = "".join(char if char.isascii() else _stand_in(char) for char in text)
    return [text[found.start() : found.end()] for found in re.finditer(pattern, shape)]


def _stand_in(char: str) -> str:
    if mark := _STAND_INS.get(unicodedata.category(char)):
        return mark
    return "字" if "\u3040" <= char <= "\u9fff" or "\uac00" <= char <= "\ud7af" else char


def title_key(title: str) -> str:
    """Equal for titles that differ only in case, spacing or ordinary punctuation."""
    return " ".join(_title_tokens(title)) or title.strip()


def content_sequence(title: str) -> list[str]:
    """The words and signs that carry a title's meaning, without their endings."""
    return [word_stem(word) for word in _title_tokens(title) if word not in _FILLER]


def content_words(title: str) -> frozenset[str]:
    return frozenset(content_sequence(title))


@lru_cache(maxsize=4096)
def word_stem(word: str) -> str:
    """A lower-case English word without its inflection: "ship" for ships, shipped and shipping."""
    word = _BASE_FORMS.get(word, word)
    for ending in _ENDINGS.get(word[-1:], ()):
        root = word.removesuffix(ending)
        last = root[-3:]
        if root != word and len(last) == 3 and last.isascii() and last.isalpha() and not word.endswith("ss"):
            word = root
            break
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] and word.isalpha() else word


def resembles(first: str, second: str) -> bool:
    """Whether two texts share half the words of the shorter. Loose: it names candidates, and must not choose one."""
    ours, theirs = content_words(first), content_words(second)
    shared = len(ours & theirs) + sum(is_typo(one, other) for one in ours - theirs for other in theirs - ours)
    return shared > 0 and 2 * shared >= min(len(ours), len(theirs))


def finishes(done: str, loop: str) -> bool:
    """Whether a line that reports finished work surely names this open loop.

    It has the loop's words in their order, a fair part of them, or all of them and then a harmless detail.
    """
    if title_key(done) == title_key(loop):
        return True
    if (bare := re.sub(_TASK_FIELDS, "", loop)) != loop and finishes(done, bare):
        return True
    wanted = _phrased(_title_tokens(loop))
    stems = [stem for stem, _ in wanted]
    tokens = [token for token in _title_tokens(done) if token not in _ARTICLES]
    if not wanted or done.rstrip().endswith(("?", "？")):
        return False
    said = _phrased([token for token in tokens if token not in _COMPLETED or word_stem(token) in stems])
    # "The shelves were ordered" and 数据库迁移完成 put the verb last.
    verb = 2 if _is_chinese(stems[0]) else 1
    is_passive = verb == 2 or (bool(tokens) and tokens[-1] not in _title_tokens(loop))
    if _same_words(said, wanted) or (is_passive and _same_words(said[-verb:] + said[:-verb], wanted)):
        return True
    if len(said) < len(wanted):
        return _is_fair_part(said, wanted)
    return len(wanted) > 1 and _same_words(said[: len(wanted)], wanted) and _ends_in_detail(done, loop, stems[-1])


def _phrased(tokens: list[str]) -> list[tuple[str, str]]:
    """Each word's stem, and the preposition before it or "". One at the end, as in "turn it on", is a word."""
    words, preposition = [], ""
    for token in tokens:
        if token in _PREPOSITIONS and not preposition:
            preposition = token
        elif token not in _ARTICLES:
            words.append((word_stem(token), preposition))
            preposition = ""
    return [*words, (preposition, "")] if preposition else words


def _same_words(said: list[tuple[str, str]], wanted: list[tuple[str, str]]) -> bool:
    return len(said) == len(wanted) and all(map(_same_word, said, wanted))


def _same_word(said: tuple[str, str], wanted: tuple[str, str]) -> bool:
    """Prepositions are filler, unless they point different ways."""
    ways = {_DIRECTIONS.get(said[1], "at"), _DIRECTIONS.get(wanted[1], "at")}
    return said[0] == wanted[0] and (len(ways) == 1 or not said[1] or not wanted[1])


def _is_fair_part(said: list[tuple[str, str]], wanted: list[tuple[str, str]]) -> bool:
    """Two of the loop's words, or one of at most three, that name the same work as all of them."""
    remaining = iter(enumerate(wanted))
    places = [next((at for at, other in remaining if _same_word(word, other)), -1) for word in said]
    if not places or -1 in places:
        return False
    omitted = [stem for at, (stem, _) in enumerate(wanted) if at not in places]
    if _has_doubt(omitted) or any(stem in _JOINERS or not stem[0].isalnum() for stem in omitted):
        return False
    first, last = places[0], places[-1]
    if _is_chinese(said[0][0]):
        return len(said) >= max(3, len(wanted) / 2) and first + len(said) == len(wanted)
    # "Add retry logic" is part of neither "Add tests for retry logic" nor "Add retry logic tests".
    skips_a_noun = any(at - 1 not in places and wanted[at][1] for at in range(first + 1, last + 1))
    ends_a_phrase = last + 1 == len(wanted) or bool(wanted[last + 1][1])
    return len(said) >= min(2, len(wanted) / 3) and ends_a_phrase and not skips_a_noun


def _ends_in_detail(done: str, loop: str, last_stem: str) -> bool:
    """Whether what follows the loop's words is one phrase, such as "from Mei" or "(PR 12)", that casts no doubt."""
    tokens = _title_tokens(done)
    stems = list(map(word_stem, tokens))
    detail = tokens[stems.index(last_stem) + 1 :]
    if _has_doubt(list(map(word_stem, detail))):
        return False
    if aside := re.fullmatch(r"([^(（]*)[(（][^()（）]*[)）]\.?", done.strip()):
        return finishes(aside[1], loop)
    breaks = r"[,;:.] |[，；：。—]| - "
    is_one_clause = len(re.findall(breaks, done)) <= len(re.findall(breaks, loop))
    return is_one_clause and len(detail) > 1 and detail[0] in _PREPOSITIONS


def _has_doubt(stems: list[str]) -> bool:
    return not set(map(word_stem, _DOUBTS)).isdisjoint(stems)


def _is_chinese(word: str) -> bool:
    return "\u3040" <= word[0] <= "\u9fff"


def nearly_same(first: frozenset[str], second: frozenset[str]) -> bool:
    """Whether two titles' words probably name one subject. Other numbers, signs or a negation make two."""
    differing = first ^ second
    if len(differing) > 2 or not first or not second:
        return False
    if any(map(_sets_apart, differing)):
        return False
    if len(differing) == 2:
        return len(first) == len(second) and is_typo(*differing)
    return not differing or len(first & second) >= 4


def is_abbreviation(first: frozenset[str], second: frozenset[str]) -> bool:
    """Whether two titles differ only in a word that one of them cuts short, as Postgres does PostgreSQL."""
    if not one_word_apart(first, second) or len(first) != len(second):
        return False
    short, long = sorted(first ^ second, key=len)
    return len(short) >= 5 and long.startswith(short)


def one_word_apart(first: frozenset[str], second: frozenset[str]) -> bool:
    """Whether one word, which is no number or negation, was added or replaced."""
    differing = first ^ second
    if not differing or len(first - second) > 1 or len(second - first) > 1 or not first & second:
        return False
    return not any(map(_sets_apart, differing))


def _sets_apart(word: str) -> bool:
    return word in _NEGATIONS or not word[0].isalnum() or any(map(str.isdigit, word))


def is_typo(first: str, second: str) -> bool:
    """One slip, inside a word long enough to tell."""
    if min(len(first), len(second)) < 5 or first[0] != second[0]:
        return False
    return slip_at(first, second) is not None


def slip_at(first: str, second: str) -> int | None:
    """Where one character was added, dropped, changed or swapped with its neighbour. None if more differs."""
    at = next((i for i, (a, b) in enumerate(zip(first, second)) if a != b), min(len(first), len(second)))
    a, b = first[at:], second[at:]
    return at if b in (a[1:], a[1:2] + a[:1] + a[2:]) or b[1:] in (a, a[1:]) else None


def file_name(title: str) -> str:
    """A name, without `.md`, that a wikilink can hold and that Windows, macOS and sync services accept."""
    name = unicodedata.normalize("NFC", title).replace(": ", " - ").replace("：", " - ")
    name = re.sub(r"(?<=\w)#(?!\w)", " sharp", name)
    name = "".join(char if char.isprintable() else " " for char in re.sub(r'["`*?]', "", name))
    name = " ".join(re.sub(r"[\\/:<>|#^\[\]$]|%{2,}", " ", name).split())
    cut = name[:_MAX_NAME_LENGTH].encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
    if cut != name and " " in cut[len(cut) // 2 :]:
        cut = cut.rpartition(" ")[0]
    name = re.sub(r"(?i)\.(md|canvas|base|icloud)$", r" \1", cut.strip(" .")).strip()
    name = re.sub(r"(?i)(conflicted) (copy)|\.(sync)-(conflict)", lambda found: found[0].replace("c", "_c", 1), name)
    return f"Note {name}" if re.fullmatch(_RESERVED, name) else name or "Untitled"


def qualified_name(title: str, qualifier: str) -> str:
    """The file name for a title whose own is taken, as in "api (acme)"."""
    return f"{file_name(title)} {file_name(f'({qualifier[:40]})')}"
