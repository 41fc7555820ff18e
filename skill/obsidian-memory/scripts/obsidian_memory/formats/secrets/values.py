"""Read the value that stands at a place in the text, and judge it by the name it was given."""

from __future__ import annotations

from obsidian_memory.formats.secrets import evidence
from obsidian_memory.formats.secrets.names import CREDENTIAL, PASSPHRASE, PASSWORD, PIN, SECRET_WORDS
from obsidian_memory.formats.secrets.view import compiled, words

_LONGEST = 300  # enough to judge by; a longer value is read to its end only once it has been accepted
_CLOSERS = {'"': '"', "'": "'", "`": "`", '\\"': '\\"', "“": "”", "‘": "’", "「": "」", "**": "**", "&quot;": "&quot;"}
_OPENER = r"""[bru@]? ( \\" | ["'] ) | ( [`“‘「] | \*\*(?=\w) | &quot; )"""
_BARE = r"""[!\#-&(-\[\]-_a-{}~…]*"""  # printable, but for quotes, the backslash and the bar
_NEXT_FIELD = r"[&;,] [A-Za-z_][\w.-]+ = | </ | /> | <br"

# What people write after `password:` that is no password, and the defaults that every tutorial prints.
_ORDINARY = words("""
    none null nil true false yes no on off empty blank unset unknown undefined optional default same other hidden string
    str text int bytes bool boolean number object any varchar value user username admin root guest test demo postgres
    mysql redis mongo rabbitmq minioadmin changeit vault keychain keyring bitwarden lastpass keepass bcrypt scrypt
    plain plaintext prompt stdin environment invalid incorrect wrong correct weak strong secure below above never always
    manual random unavailable mandatory present absent failure success error pending reset input field hunter
    mypassword mypass mysecret mysecretpassword yourpassword newpassword
""")


class Value:
    """`text` stands from `start` to `end`, inside quotes if `quote` holds one."""

    __slots__ = ("end", "quote", "start", "text")

    def __init__(self, source: str, start: int, end: int, quote: str = "") -> None:
        self.start, self.end, self.quote = start, end, quote
        self.text = source[start:end]


def read_value(text: str, at: int) -> Value:
    """The quoted string at `at`, or else the word there, less the punctuation that follows it."""
    opener = compiled(_OPENER).match(text, at)
    if opener:
        at, quote = opener.end(), opener[1] or opener[2]
        line = text[at : at + _LONGEST].partition("\n")[0]
        length = (line.replace('\\"', "..") if quote == '"' else line).find(_CLOSERS[quote])
        if length >= 0:
            inner = read_value(text, at) if quote == "**" and line[0] != "*" else None
            return inner or Value(text, at, at + length, quote)
    word = _bare_word(text, at, at + _LONGEST)
    field = compiled(_NEXT_FIELD).search(word)
    word = word[: field.start()] if field else word
    if not word.endswith("..."):
        word = word.rstrip(".,;:)]}>?") if len(word) < _LONGEST else word
    return Value(text, at, at + len(word))


def whole_end(text: str, value: Value) -> int:
    """Where an accepted value ends, even if it was too long to be read whole."""
    return value.end + (len(_bare_word(text, value.end, len(text))) if len(value.text) == _LONGEST else 0)


def _bare_word(text: str, start: int, limit: int) -> str:
    match = compiled(_BARE).match(text, start, limit)
    return match[0] if match else ""


def is_secret(kind: str, value: str, literal: bool = False) -> bool:
    """Is `value` a secret, given a name of this kind?

    `literal` says that the syntax leaves no doubt that it is data, as in a quoted string or a line of a .env file.
    """
    if len(value) < 4 or evidence.is_stand_in(value):
        return False
    if value.isdigit():
        return {PIN: 4, PASSWORD: 6, PASSPHRASE: 6, CREDENTIAL: 16}.get(kind, _LONGEST) <= len(value)
    if kind in (PASSWORD, PASSPHRASE):
        return (
            (evidence.is_password(value) and not _names_a_secret(value))
            or _is_generated(value)
            or (literal and _is_chosen(value))
            or (evidence.is_passphrase(value, 3 if kind == PASSPHRASE else 4) and not _has_secret_word(value))
        )
    if kind == PIN or " " in value or not value.isascii() or evidence.is_code(value):
        return False
    if kind == CREDENTIAL:
        if literal and len(value) >= 8 and ":" not in value and evidence.is_password(value):
            return not _names_a_secret(value)
        return evidence.is_random(value, 12 if evidence.has_both_cases(value) else 16) or _is_long_hex(value)
    return _is_one_random_piece(value)


def _is_generated(value: str) -> bool:
    if compiled(r"[a-z]{4} (?: \ [a-z]{4} ){3}").fullmatch(value):  # how app passwords are shown
        return evidence.oddness(value) > 0.2
    return " " not in value and value.isascii() and evidence.is_random(value) and not evidence.is_code(value)


def _is_long_hex(value: str) -> bool:
    return len(value) >= 24 and evidence.is_hex(value)


def _is_one_random_piece(value: str) -> bool:
    if compiled(evidence.UUID).search(value) or ":" in value:
        return False
    longest = max(value.split("/" if value.islower() else " "), key=len)
    if not evidence.has_both_cases(value):
        longest = max(compiled(r"[-_.]").split(longest), key=len)
    return evidence.is_random(longest, 20) or _is_long_hex(longest)


def _has_secret_word(value: str) -> bool:
    return not SECRET_WORDS.isdisjoint(evidence.parts(value))


def _names_a_secret(value: str) -> bool:
    """`new_password2` and `oauth2Token` are variables, but `Password123` and `secret99` are somebody's choice."""
    name = compiled(r"[a-z]+\d? (?: [-_][a-z0-9]+ | [A-Z][a-z]+\d? )+ | (?: password|passwd|pass|token|secret|key )\d")
    return bool(name.fullmatch(value)) and _has_secret_word(value) and not evidence.is_random(value)


def _is_chosen(value: str) -> bool:
    """Could someone have picked this as a password, though it has no digit or sign?"""
    if " " in value or not value.isascii() or value.lower() in _ORDINARY or len(value) < 5:
        return False
    if value.lower().endswith(("ed", "ing", "tion", "ly", "able")) or compiled(r"[A-Z_]+").fullmatch(value):
        return False
    return not _has_secret_word(value) and not evidence.is_code(value) and not evidence.is_term(value)
