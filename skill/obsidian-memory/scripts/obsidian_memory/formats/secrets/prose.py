"""A secret told in a sentence, in English or Chinese."""

from __future__ import annotations

from obsidian_memory.formats.secrets import evidence, sentences
from obsidian_memory.formats.secrets.names import CREDENTIAL, KEY, LOGIN, PIN
from obsidian_memory.formats.secrets.values import Value, is_secret, read_passphrase, read_value
from obsidian_memory.formats.secrets.view import LINE_BREAK, View, compiled

_REACH = 120
_MOST_WORDS = 14
_PIECE = r"""
    [\ \t]* (?: (?P<is> ['’]s \b )
              | (?P<word> [bru]?\\?["'] | [`“‘「] | (?: \*\* | --? ) \w | [!\#-&*+/-9<?-\[^-{~] )
              | [-=]> | [^\x00-\x7f]+? (?= [\x00-\x7f“‘「] | \Z ) | \S )
"""
_NEXT_LINE = rf"\**\ ? (?: {LINE_BREAK} ){{1,2}} (?: ```\w{{0,10}} {LINE_BREAK} )? (?: -\ )?"
_VALUE_FIRST = r"""
    (?<![^\s(]) (\S{6,120}) \  (?: (?: is | as | was ) \  (?: the | our | my | your | its | a ) \  | \( (?: the\  )? )
    (?: [\w-]+ \  ){0,3} \Z
"""
_COUNTED = r"% | \  (?! (?: for | and | now | on | in | until | but | so | if | as ) \b ) [a-z]"


def told_value(view: View, start: int, end: int, kind: str) -> Value | None:
    """The secret that the sentence around the label at `start:end` tells, if it tells one."""
    kind = KEY if kind == LOGIN else kind
    rest = view.after(end, _REACH)
    at = end + len(rest) - len(rest.lstrip("*`"))
    if view.text[start].isascii() and not _may_go_on(rest[at - end :]):
        return None
    return _value_after(view, start, at, end + len(rest), kind) or _value_before(view, start, at, kind)


def _may_go_on(rest: str) -> bool:
    """A quick way past code, and past talk such as "key points" or "password reset flow"."""
    following = rest[1:].partition(" ")[0].rstrip(".,")
    if rest.startswith(" ") and following.isalpha() and following.islower() and following.isascii():
        return sentences.goes_on(following) or len(following) >= 16
    return not rest or rest.startswith((" ", ", ", ":", "'s ", ". ", ")")) or rest == "." or not rest[0].isascii()


def _value_after(view: View, label: int, at: int, limit: int, kind: str) -> Value | None:
    text, before = view.text, view.before(label, 60)
    said: list[str] = []
    while len(said) < _MOST_WORDS:
        opens_block = said[-1].endswith((":", "：")) if said else "# " in before[-20:]
        if opens_block and (below := compiled(_NEXT_LINE).match(text, at)):
            value = read_value(text, below.end())
            meant = sentences.leads_to_value(said, before) if said else not below[0].endswith("- ")
            return _accept(view, value, kind) if meant and view.ends_line(value.end + len(value.quote)) else None
        piece = compiled(_PIECE).match(text, at, limit)
        if not piece:
            break
        word, at = "is" if piece["is"] else piece[0].strip(), piece.end()
        if piece["word"]:
            value = read_value(text, piece.start("word"))
            is_list = said == [","] and (value.quote or not before.endswith("the "))
            if not said or (not is_list and sentences.leads_to_value(said, before)):
                found = _accept(view, value, kind, linked=bool(said))
                if found:
                    return found
            word, at = value.text, max(at, value.end + len(value.quote))
        if sentences.ends_the_subject(word.lower()) or not (said or _opens_well(text, label, word)):
            break
        said.append(word.lower())
    return None


def _opens_well(text: str, label: int, word: str) -> bool:
    """A Chinese label may be followed by the name of a user or a host."""
    return sentences.goes_on(word) or (word.isascii() and not text[label].isascii())


def _accept(view: View, value: Value, kind: str, linked: bool = True) -> Value | None:
    """`linked` says that a word such as "is" stands between the label and the value."""
    text = view.text
    if view.after(value.end, 4).lstrip().startswith(sentences.CHINESE_NOUNS) and not evidence.is_random(value.text, 12):
        return None
    if value.text.isdigit() and compiled(_COUNTED).match(text, value.end):
        return None
    if kind == KEY and len(value.text) == 40 and evidence.is_hex(value.text):
        return None  # a commit, or the fingerprint of a public key
    if kind == PIN and not linked and view.before(value.start, 4) != "PIN ":
        return None
    quoted = linked and value.quote in ('"', '\\"', "'", "“", "「")
    made_up = linked and len(value.text) >= 10 and evidence.has_both_cases(value.text)
    if is_secret(kind, value.text, literal=made_up if kind == CREDENTIAL else quoted):
        return value
    return read_passphrase(text, value, kind) if linked else None


def _value_before(view: View, start: int, end: int, kind: str) -> Value | None:
    before = view.before(start, 160)
    if not any(word in before[-50:] for word in (" as ", " is ", " was ", " (")):
        return None
    told = compiled(_VALUE_FIRST).search(before)
    if not told or view.after(end, 2)[1:].isupper():
        return None
    value = read_value(view.text, start - len(before) + told.start())
    if "(" in told[0][len(told[1]) :] and not view.text.startswith(")", end):
        return None
    return value if is_secret(kind, value.text) else None
