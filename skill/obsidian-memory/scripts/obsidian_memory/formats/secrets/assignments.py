"""A value given to a name by syntax: env files, YAML, JSON, XML, headers, flags, SQL and code."""

from __future__ import annotations

from obsidian_memory.formats.secrets.names import CREDENTIAL, LOGIN, PASSPHRASE, PASSWORD
from obsidian_memory.formats.secrets.values import Value, is_secret, read_value
from obsidian_memory.formats.secrets.view import View, compiled

_LINK = r"""
    (?: \\?["'] | [`\]] | \*\* ){0,2}
    (?: (?P<field> (?: \\?["']?,? \s{1,40} | </(?:name|key)> \s{0,40} < | ,\\?" )
                   \\?"? (?: [Vv]alue | string | default ) \\?"? \ ? [=:>] )
      | (?: :\ ?&?[\w.\[\]]{1,20}\ | \ string\ | \[\]\ ) (?P<typed> = )
      | [\ \t]{0,40} (?P<sign> := | => | \?= | ={1,3} | [:：＝] | \|\| | \?\? ) (?: \*\*(?=\ ) )?
        (?P<below> \ ? [|>]?-? \r?\n [\ \t]{1,40} )?
      | (?P<tag> (?: \ [\w:]{1,20}="[^"\n]{0,40}" ){0,3} > (?: <!\[CDATA\[ )? )
      | (?P<call> \( | (?<=["']) (?: , | \)\ (?: or | \|\| | \?\? ) ) ) (?= \ ? b?\\?["'] )
      | (?<!["']) \ {0,40} \|
      | (?P<space> [\ \t] )
    ) [\ \t]{0,40}
    (?P<scheme> (?P<quote> \\?["'`] )? (?i: bearer | basic | token | api-?key | bot | ssws | key | oauth ) \ (?=\S) )?
"""
_LINE_START = r"[\s>\#*-]* (?: (?: export | set | ENV | ARG ) \ )?"
_LINE_END = r"[\ \t]* (?: \r?\n | \Z | \\n | \ \# )"


def assigned_value(view: View, start: int, end: int, kind: str) -> Value | None:
    """The secret assigned to the name at `start:end`, if there is one."""
    text = view.text
    link = compiled(_LINK).match(text, end)
    if not link:
        return None
    name = text[start:end]
    value = read_value(text, link.end())
    if link["scheme"] and kind == LOGIN:
        return value if is_secret(CREDENTIAL, value.text, literal=True) else None
    if link["space"] and not _takes_argument(view, start, name):
        return None
    if link["tag"] and not text.startswith(("</", "]]"), value.end):
        return None
    if link["below"] and text.startswith(":", value.end):
        return None
    if text.startswith(" ^", value.start - 1):
        return None
    literal = _is_literal(view, start, name, value, link["sign"] or "") or bool(link["tag"] or link["field"])
    if name.lower() == "pass" and not name.startswith("-"):  # also a verb, and a result of a test
        literal = False
    if is_secret(kind, value.text, literal and not link["call"]):
        return value
    return phrase_at(view, value.start, kind) if kind in (PASSWORD, PASSPHRASE) and not value.quote else None


def phrase_at(view: View, at: int, kind: str) -> Value | None:
    """The unquoted words from `at` to the end of the clause, if they are a passphrase."""
    phrase = compiled(r"[a-z]{3,12} (?: \ [a-z]{3,12} ){2,23} (?! \ ?[\w`\[(=] )").match(view.text, at)
    if not phrase or not is_secret(kind, phrase[0]):
        return None
    # After "password:" a few plain words are more often a remark than a passphrase.
    if kind == PASSWORD and any(len(word) != 4 for word in phrase[0].split()):
        return None
    return Value(view.text, *phrase.span())


def _takes_argument(view: View, start: int, name: str) -> bool:
    """Flags, Dockerfiles, netrc and some servers' settings put only a space before the value."""
    if name.startswith("-") or "_" in name or name in ("requirepass", "masterauth", "rootpw", "bindpw"):
        return True
    return name == "password" and bool(compiled(r"\blogin\ \S+\s+\Z").search(view.text, max(0, start - 80), start))


def _is_literal(view: View, start: int, name: str, value: Value, sign: str) -> bool:
    """Is the value surely data? Otherwise it may be a variable or the next word of a sentence."""
    if value.quote:
        return value.quote != "`"
    if sign == "=" and view.text[value.start - 1] == "=":
        return name.isupper() or name.startswith("-") or "." in name or view.before(start, 1) in (";", "?", "&")
    if sign == ":" and value.text.islower() and "_" not in value.text:
        alone = compiled(_LINE_START).fullmatch(view.before(start, 40)) and compiled(_LINE_END).match(
            view.text, value.end
        )
        return bool(alone)
    return False
