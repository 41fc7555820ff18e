"""Secrets that syntax places: assigned to a name, in a URL, after a program's flag, or in a table or a list."""

from __future__ import annotations

from collections.abc import Iterator

from obsidian_memory.secrets import evidence
from obsidian_memory.secrets.values import (
    CREDENTIAL,
    KEY,
    LOGIN,
    OTHER_SCRIPTS,
    PASSWORD,
    Value,
    is_public_name,
    is_secret,
    name_kind,
    read_passphrase,
    read_value,
)
from obsidian_memory.secrets.view import LINE_BREAK, Span, View, compiled

_VALUE_FIELD = r"(?: [Vv]alue | string | content )"
_QUOTE = r"""\\?["']"""
_NEXT_FIELD = rf"(?: [,:]? {LINE_BREAK} | ,\ ? | \  | </(?:name|key)> (?: {LINE_BREAK} | \ )? < )"
_LINK = rf"""
    (?: {_QUOTE} | [`\]] | \*\* ){{0,2}}
    (?: (?P<field> {_NEXT_FIELD} (?: {_QUOTE} )? {_VALUE_FIELD} (?: {_QUOTE} )? \ ? [=:>]  # name: X, value:
                 | \ \{{ [^{{}}]{{0,200}}? \b default \ {{1,20}} =                                  # Terraform
                 | \ (?: --body | --value | --secret-string | -b ) [\ =] )
      | (?: :\ ?&?[\w.\[\]?]{{1,20}} | \ string | \[\] ) \ =                                        # a typed variable
      | [\ \t]{{0,40}} (?P<sign> := | => | <- | \?= | ={{1,3}} | [:：＝] | %3[Dd] | \|\| | \?\? ) (?: \*\*(?=\ ) )?
        (?P<below> \ ? [|>]?-? {LINE_BREAK} )?
      | (?P<tag> (?: \ [\w:]{{1,20}}="[^"\n]{{0,40}}" ){{0,3}} > (?: <!\[CDATA\[ )? )
      | (?P<call> \( | (?<=["']) (?: , | \)\ (?: or | \|\| | \?\? ) ) ) (?= \ ? b? {_QUOTE} )
      | (?<!["']) \ {{0,40}} \|                                                                     # a table's cell
      | (?P<space> [\ \t] (?: \\{{1,2}} {LINE_BREAK} )? )
    ) [\ \t]{{0,40}} (?: \[ (?= {_QUOTE} ) )?
    (?P<scheme> (?: {_QUOTE} | ` )? (?i: bearer | basic | token | api-?key | bot | ssws | key | oauth ) :? \ (?=\S) )?
"""
_EARLIER_NAMES = r"(?: \A [\s>*-]* | ` ) (?: (?: const | let | va[lr] ) \ )? [(\[]? (?P<names> (?:[\w.]+,\ ?)+ ) \Z"
_LINE_START = r"[\s>\#*-]*"

_USER_INFO = r"""
    :// (?: (?P<user> [^\s/:"'`]{0,100} ) : (?! \d+[/?] ) (?P<url> [^\s"'`]+ ) | (?P<token> [\w-]{20,} ) ) \Z
  | (?: (?<![\w/.:-]) (?! mailto: ) [\w.-]{1,40} : | thin: \w{1,40} / ) (?P<bare> [^\s"'`:/]+ ) \Z
"""
# The programs in which each flag takes a password. Elsewhere -a is all, and -p a port unless it follows a user.
_PROGRAMS = {
    "-p": ("mysql", "mariadb", "sshpass", " login", "mongo", "7z", "rar ", "keychain"),
    "-P": ("sqlcmd", "bcp ", "mosquitto", "zip", "ipmitool"),
    "-a": ("redis-cli", "valkey-cli", "http "),
    "-w": ("ldap", "-password"),
    "-k": ("openssl",),
    "-u": ("curl", "http"),
    "-U": ("curl", "smbclient"),
}
_FLAG = r"(-[pPawkuU]) \ ? | --(?:proxy-)?user [\ =]"
_CODES = r"(?i) \b (?: recovery | backup ) \ codes? (?: : | \ is | \ are ) :? [\s>*-]{1,20} (?=\S*\d)"
# Each cue, and the pattern that ends where the password begins, searched for near it.
_PLACES = {
    b"identified": r"""IDENTIFIED\  (?: WITH\ \w+\  )? BY\  | (?i: identified\  (?: with\ \w+\  )? by\  ) (?=['"])""",
    b"securestring": r"(?i) ConvertTo-SecureString\  (?: -String\  )?",
    b"htpasswd -": r"htpasswd\ -\w*b\w* (?: \ -\w+ )* (?: \ \S*[./]\S* )? \ [\w-]+\ ",
    b"recovery code": _CODES,
    b"backup code": _CODES,
    b":5432:": r":5432: [\w*-]+ : [\w*-]+ :",
    b"echo": r"""echo\  (?: -n\  )? (?: ["']?\w+: (?=.*chpasswd) )?
        (?= \S+\ ?\|\ ? (?: sudo\ -S | (?:sudo\ )?chpasswd | kinit
                        | [^|\n]* (?: passwd\ --stdin | -password-stdin | -token-stdin ) ) )""",
}

_WIDEST = 400
_MOST_ITEMS = 30  # an item may be a heading too, so without a limit time would not be linear
_DELIMITER = r"[,;\t] (?<=[^\s'].) (?=[^\s'])"
_ROW = rf"{LINE_BREAK} ( (?: [^\n\\] | \\[^n\n] )+ )"
_ITEM = r"(?: \r?\n ){1,2} [\ \t>]{0,40} [-*+] \  (?: ([^\n:：]{1,40}) (?: :\  | ： ) )? (?=\S)"


def assigned_value(view: View, start: int, end: int, kind: str) -> Value | None:
    """The secret assigned to the name at `start:end`, if there is one."""
    text, name = view.text, view.text[start:end]
    if _is_plain_talk(view, end) and not _takes_argument(view, start, name):
        return None
    link = compiled(_LINK).match(text, end)
    if not link or (link["space"] and not _takes_argument(view, start, name)):
        return None
    value = read_value(text, link.end())
    if "#" in value.text and compiled(r"http \S* [?&] \Z").search(view.before(start, 200)):  # a URL's fragment
        value = Value(text, value.start, value.start + value.text.index("#"))
    if link["scheme"] and kind == LOGIN:
        return value if is_secret(CREDENTIAL, value.text, literal=True) else None
    if link["call"] == "," and not view.before(start, 5).rstrip("\\\"'# ").endswith("("):
        return None  # one name in a list of names
    if not value.quote and value.text == name.rpartition(".")[2]:
        return None
    if link["space"] and value.quote and text.startswith('" {', value.end):
        return None  # the name of a block, as in Terraform
    if link["tag"] and not text.startswith(("</", "]]"), value.end):
        return None
    if link["below"] and not value.quote and not view.ends_line(value.end):
        return None
    literal = bool(link["tag"] or link["field"]) or _is_literal(view, start, name, value, link["sign"] or "")
    if is_secret(kind, value.text, literal and not (link["call"] or link["below"] or name.lower() == "pass")):
        return value
    return read_passphrase(text, value, kind)


def value_by_position(view: View, start: int, end: int) -> Value | None:
    """In `user, password = "a", "b"`, the name's own value is not the first."""
    if not view.text.endswith((",", ", "), 0, start):
        return None
    sign = compiled(r"(?: , \ ? [\w.]+ ){0,8} [)\]]? \ ? :?= \ ? [(\[]?").match(view.text, end)
    if not sign or not (earlier := compiled(_EARLIER_NAMES).search(view.before(start, 100))):
        return None
    item = compiled(r""" (?: "[^"\n]{0,200}" | '[^'\n]{0,200}' | [\w.]{1,200} ) , \ ? """)
    at = sign.end()
    for _ in range(earlier["names"].count(",")):
        if not (skipped := item.match(view.text, at)):
            return None
        at = skipped.end()
    value = read_value(view.text, at)
    return value if value.quote else None


def _is_plain_talk(view: View, end: int) -> bool:
    """Spares the large pattern where only another word, or the end of a sentence, follows the name."""
    rest = view.after(end, 12)
    may_be_field = rest.startswith((" value", " str")) and not set(rest).isdisjoint("=:>")
    return rest.startswith(".") or (rest[:1] == " " and rest[1:2].isalpha() and not may_be_field)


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
        return bool(compiled(_LINE_START).fullmatch(view.before(start, 40))) and view.ends_line(value.end)
    return False


def url_passwords(view: View) -> Iterator[Span]:
    for at in view.find_all(b"@"):
        lead = view.before(at, 300).replace("sqlplus ", "thin:").rpartition(" ")[2]  # both give Oracle's user/password
        if ":" not in lead or not view.after(at + 1, 1).strip() or view.text.startswith("sha", at + 1):
            continue
        info = compiled(_USER_INFO).search(lead)
        if not info or not info.lastgroup:
            continue
        value = info[info.lastgroup]
        if info["token"]:
            secret = evidence.is_random(value) and not evidence.is_stand_in(value)
        elif info["url"]:
            secret = value != info["user"] and is_secret(PASSWORD, value, literal=True)
            secret = secret and ("/" not in value or "." not in value)
        else:
            is_login = "thin:" in lead or _is_server(view, at + 1)
            secret = is_login and evidence.is_password(value) and is_secret(PASSWORD, value)
        if secret:
            yield at - len(value), at, "url-password"


def _is_server(view: View, at: int) -> bool:
    """With no scheme, `a:b@c` may as well be a label and an e-mail address."""
    return bool(compiled(r"tcp\( | unix\( | // | [\w.-]{1,100} (?: :\d | /\w )").match(view.text, at))


def flag_passwords(view: View) -> Iterator[Span]:
    text = view.text
    for at in view.search_all(rb"-(?<= -)-?[pawku]"):
        flag = compiled(_FLAG).match(text, at)
        if not flag:
            continue
        name = flag[1] or "-u"
        command = text[max(0, at - 300) : at].replace("\\\n", " ").rpartition("\n")[2]
        follows_user = name in ("-p", "-P") and compiled(r"\ -[uU] \ ? [A-Za-z]\S* \ \Z").search(command)
        if not follows_user and not any(program in command for program in _PROGRAMS[name]):
            continue
        value = read_value(text, flag.end())
        password = value.text
        if name in ("-u", "-U") or (name == "-a" and "-cli" not in command):
            password = password.partition("%" if "smbclient" in command else ":")[2]
        if name == "-p" and ("mysql" in command or "mariadb" in command) and flag[0].endswith(" "):
            continue  # after a space comes the database, and the password is asked for
        if is_secret(PASSWORD, password, literal=bool(value.quote) or name in ("-u", "-a")):
            yield value.end - len(password), value.end, PASSWORD


def placed_passwords(view: View) -> Iterator[Span]:
    for cue, pattern in _PLACES.items():
        for at in view.find_all(cue):
            place = compiled(pattern).search(view.text, max(0, at - 10), at + 200)
            value = read_value(view.text, place.end()) if place else None
            if value and is_secret(PASSWORD, value.text, literal=True):
                yield value.start, value.end, PASSWORD


def column_values(view: View, label: int) -> tuple[int, list[Span]]:
    """Take the line that holds `label` as a table's headings. Returns how far that was read, and the secrets."""
    text = view.text
    after = view.after(label, _WIDEST)
    if text[label + len(after) : label + len(after) + 1] not in ("\n", "\\"):
        return label + len(after), []
    headings, at = view.before(label, _WIDEST) + after, label + len(after)
    if "|" in headings and compiled(rf"{LINE_BREAK} [\ |:]{{0,4}} --").match(text, at):
        bar = "|"
    elif between := compiled(_DELIMITER).search(headings):
        bar = between[0]
    else:
        return at, []
    kinds = [_heading_kind(heading) for heading in headings.split(bar)]
    found = []
    while any(kinds) and (row := compiled(_ROW).match(text, at)):
        cells = row[1].split(bar)
        if len(cells) != len(kinds):
            break
        start, at = row.span(1)
        for kind, cell in zip(kinds, cells):
            if kind:
                value = read_value(cell, len(cell) - len(cell.lstrip()))
                if is_secret(kind, value.text):
                    found.append((start + value.start, start + value.end, kind))
            start += len(cell) + 1
    return at, found


def listed_values(view: View, end: int, kind: str) -> Iterator[Span]:
    """The secrets in the list under a line that ends with a plural label, as in "Passwords:" or "## API keys"."""
    rest = view.after(end, 5)
    if kind == KEY or view.text[end - 1] != "s" or rest.strip(":* \r") or len(view.before(end, 41)) > 40:
        return
    at, kind = end + len(rest), PASSWORD if kind == LOGIN else kind
    for _ in range(_MOST_ITEMS):
        item = compiled(_ITEM).match(view.text, at)
        if not item:
            break
        value = read_value(view.text, item.end())
        word, is_alone = value.text, view.ends_line(value.past)
        is_other = is_public_name(item[1] or "") or "=" in word.rstrip("=") or evidence.is_commit(word)
        if is_alone and not is_other and evidence.is_made_up(word) and is_secret(kind, word):
            yield value.start, value.end, kind
        at = item.end() + len(view.after(item.end(), _WIDEST))


def _heading_kind(heading: str) -> str:
    heading = heading.strip(' *`"\r')
    chinese = [kind for name, kind in OTHER_SCRIPTS.items() if heading.endswith(name)]
    if chinese:
        return chinese[0]
    kind = name_kind(heading) if len(heading) <= 30 and set(heading).isdisjoint("=:(") else ""
    return PASSWORD if kind == LOGIN and "cred" in heading.lower() else kind
