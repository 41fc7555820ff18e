"""A password that follows a user's name: `admin / ...`, `admin:...`, `as admin with ...` or `("admin", "...")`."""

from __future__ import annotations

from obsidian_memory.formats.secrets.evidence import is_password
from obsidian_memory.formats.secrets.names import LOGIN, PASSWORD
from obsidian_memory.formats.secrets.values import Value, is_secret, read_value
from obsidian_memory.formats.secrets.view import compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from obsidian_memory.formats.secrets.view import Span, View

# A capital begins the name of a product, as in "with GitHub and Office365", more often than that of a user.
_USER = r"""["'`]? (?: [a-z0-9] | Admin | (?<=as\ )[A-Z] | [A-Z](?=[\w.]*[@_]) ) [\w.@+-]{1,60} ["'`]?"""
_AND = r"(?: \ ?/\ ? | : | \  (?: with | and | using ) \  )"
_IN_CODE = r"""\ ?[=:]?\ ? \w{0,30} \( \ ? \\?["'] [^"'\n]{1,60} ["'], \ ? (?= \\?["'] )"""
_IN_PROSE = rf"[^\n.。]{{0,40}}? (?: [:：=是为] | \b (?: is | are | with | as ) ) \*{{0,2}} \ ? {_USER} {_AND}"
_SIGN_IN = r"(?i: \b (?: log | sign | ssh ) (?: s | ed | ged | ging | ing )? ) \Z"
_BEFORE_CHINESE_VERB = rf"用 \ ? {_USER} {_AND} (?= [!-~]+ \ ?\Z )"


def login_password(view: View, start: int, end: int, kind: str) -> Value | None:
    """The password in a pair that the label at `start:end` announces."""
    both = kind == PASSWORD and view.before(start, 12).lower().endswith(("账号", "用户名", "/", "和", " and "))
    if kind != LOGIN and not both:
        return None
    text = view.text
    pair = compiled(_IN_CODE).match(text, end) if "(" in view.after(end, 34) else None
    if not pair and "auth" not in text[start:end].lower():
        pair = compiled(_IN_PROSE).match(text, end)
    if not pair and not text[start].isascii():
        pair = compiled(_BEFORE_CHINESE_VERB).search(text, max(0, start - 100), start)
    return _password_at(text, pair.end()) if pair else None


def sign_in_passwords(view: View) -> Iterator[Span]:
    for at in view.find_all(b" in as ", b" in with "):
        pair = compiled(_SIGN_IN).search(view.before(at, 10)) and compiled(_IN_PROSE).match(view.text, at)
        value = _password_at(view.text, pair.end()) if pair else None
        if value:
            yield value.start, value.end, PASSWORD


def _password_at(text: str, at: int) -> Value | None:
    value = read_value(text, at)
    return value if is_password(value.text) and "/" not in value.text and is_secret(PASSWORD, value.text) else None
