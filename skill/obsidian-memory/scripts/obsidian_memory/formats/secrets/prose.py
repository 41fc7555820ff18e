"""A secret told in a sentence, in English or Chinese."""

from __future__ import annotations

from obsidian_memory.formats.secrets import evidence
from obsidian_memory.formats.secrets.assignments import phrase_at
from obsidian_memory.formats.secrets.names import CREDENTIAL, KEY, LOGIN, PASSPHRASE, PASSWORD, PIN
from obsidian_memory.formats.secrets.values import Value, is_secret, read_value
from obsidian_memory.formats.secrets.view import View, compiled, words

_REACH = 100
_MOST_WORDS = 12
# A word after which the value comes.
_LINKS = words("is was are be now still becomes became remains reads equals currently just it's its : = - -> => → — –")
_CHINESE_LINKS = ("是", "为", "為", "成", "：", "用", "了", "填", "叫", "即", "（")
_CHANGES = ("set", "chang", "rotat", "updat", "switch", "default", "revert", "roll", "replac", "went")
# A word after the label that goes on about the same thing. Any other makes it "password policy" or "token cache".
_GOES_ON = _LINKS | words("""
    for of on to in at from with i we you they he she that which has had have got will should must would here there
    used set changed reset rotated updated value today again too back remains stays works ( ,
""")
_CHINESE_OTHER_THING = (
    "长度", "哈希", "策略", "规则", "字段", "文件", "路径", "名", "有效期", "算法", "格式", "类型", "管理", "指纹", "编号",
    "模块", "功能", "页", "接口", "服务", "库", "重置流程", "加密", "校验", "过期", "版本", "相关", "问题", "逻辑", "数",
)  # fmt: skip
_CHINESE_SAME_THING = (
    "是",
    "现在",
    "目前",
    "当前",
    "新",
    "改",
    "已",
    "就是",
    "暂时",
    "临时",
    "默认",
    "初始",
    "值",
    "即",
    "用",
    "换",
)
_SAME_THING = words("and but it one value which ,")
_OTHER_THINGS = words(
    ". ; ! ? commit sha hash id ticket issue branch version release file pr fix bug digest fingerprint name"
)
_PIECE = r"""[\ \t]* (?: (?P<word> [bru]?\\?["'] | [`“‘「] | \*\*\w | [!\#-&*+/-9<?-\[^-{~] | -{1,2}\w ) | -> | => | [^\x00-\x7f]+? (?=[\x00-\x7f“‘「]|\Z) | \S )"""
_VALUE_FIRST = r"""(?<![^\s(]) (\S{6,120}) \ (?: is | as | was ) \ (?: the | our | my | your | its | a ) \ (?: [\w-]+ \ ){0,3} \Z"""
_PAIR_IN_CODE = r"""\ ?[=:]?\ ? \w{0,30} \( \ ? ["'] [^"'\n]{1,60} ["'], \ ? (?=["'])"""
_PAIR_IN_PROSE = r"""
    [^\n.。]{0,40}? (?: [:：=是为] | \b(?: is | are | with | as ) ) \*{0,2} \ ?
    ["'`]? [\w.@+-]{2,60} (?: `? \ ?/\ ? | : | `? \ (?: with | and ) \ )
"""


def told_value(view: View, start: int, end: int, kind: str) -> Value | None:
    """The secret that the sentence around the label at `start:end` tells, if it tells one."""
    if kind == LOGIN:
        kind = KEY
    value = _value_after(view, start, end, kind) or _value_before(view, start, end, kind)
    if value and _is_in_wikilink(view, start) and not evidence.is_random(value.text, 12):
        return None
    return value


def login_password(view: View, start: int, end: int, kind: str) -> Value | None:
    """The second half of a pair such as `admin / ...`, `admin:...` or `("admin", "...")`."""
    both = kind == PASSWORD and view.before(start, 12).lower().endswith(("账号", "用户名", "/", "和", " and "))
    if kind != LOGIN and not both:
        return None
    pair = compiled(_PAIR_IN_CODE).match(view.text, end)
    if not pair and not view.text[start:end].lower().endswith(("auth", "authorization")):
        pair = compiled(_PAIR_IN_PROSE).match(view.text, end)
    if not pair:
        return None
    value = read_value(view.text, pair.end())
    return (
        value
        if evidence.is_password(value.text) and "/" not in value.text and is_secret(PASSWORD, value.text)
        else None
    )


def _value_after(view: View, start: int, end: int, kind: str) -> Value | None:
    text = view.text
    rest = view.after(end, _REACH)
    at, limit = end + len(rest) - len(rest.lstrip("*`")), end + len(rest)
    chinese = not text[start].isascii()
    if not chinese and not _may_go_on(text[at:limit]):
        return None
    said: list[str] = []
    while len(said) < _MOST_WORDS and (piece := compiled(_PIECE).match(text, at, limit)):
        word, at = piece[0].strip(), piece.end()
        if piece["word"]:
            value = read_value(text, piece.start("word"))
            if not said or _leads_to_value(said, view.before(start, 60)):
                found = _accept(view, value, kind, direct=not said)
                if found:
                    return found
            word, at = value.text.lower(), max(at, value.end + len(value.quote))
        if _ends_the_subject(word) or (not said and not chinese and word.isascii() and word not in _GOES_ON):
            break
        said.append(word)
    return None


def _may_go_on(rest: str) -> bool:
    """A quick way past code, and past talk such as "key points" or "password reset flow"."""
    following = rest[1:].partition(" ")[0]
    if rest.startswith(" ") and following.isalpha() and following.islower() and following.isascii():
        return following in _GOES_ON or len(following) >= 16
    return rest.startswith((" ", ",", ":")) or not rest[:1].isascii()


def _leads_to_value(said: list[str], before: str) -> bool:
    """Do the words since the label end in one that gives its value, and not the value of something else?"""
    last = said[-1]
    if not last.isascii() and last not in _LINKS:
        _, comma, clause = last.rpartition("，")
        return last.endswith(_CHINESE_LINKS) and (not comma or clause.startswith(_CHINESE_SAME_THING))
    if last in ("to", "with", "from"):
        sentence = before.lower() + " ".join(said)
        return any(verb in sentence for verb in _CHANGES)
    if last not in _LINKS:
        return last == "(" and len(said) == 1
    subject = said[:]
    while subject and subject[-1] in _LINKS:
        subject.pop()
    if _LINKS.isdisjoint(subject) or subject[-1] in _SAME_THING:
        return True
    return last == ":" and ":" not in subject and {"in", "at", "under"}.isdisjoint(subject)


def _ends_the_subject(word: str) -> bool:
    if word.isascii():
        return word in _OTHER_THINGS or word.startswith(("{", "]", "|"))
    return "。" in word or "；" in word or word.lstrip("的").startswith(_CHINESE_OTHER_THING)


def _accept(view: View, value: Value, kind: str, direct: bool) -> Value | None:
    if value.text.startswith("^"):
        return None
    if value.text.isdigit() and compiled(r"\ ?(?: [%位秒天个次] | (?!for|and|now|on|in|until|but|so)[a-z] )").match(
        view.text, value.end
    ):
        return None  # an amount
    if kind == PIN and direct and not view.before(value.start, 5).startswith("PIN", 1):
        return None
    if kind == KEY and len(value.text) == 40 and evidence.is_hex(value.text):
        return None  # a commit
    literal = not direct and value.quote in ('"', "'", "“", "「")
    if is_secret(kind, value.text, literal and kind != CREDENTIAL):
        return value
    if kind == CREDENTIAL and not direct and evidence.has_both_cases(value.text) and len(value.text) >= 10:
        return value if is_secret(kind, value.text, literal=True) else None
    return None if direct or value.quote or kind not in (PASSWORD, PASSPHRASE) else phrase_at(view, value.start, kind)


def _value_before(view: View, start: int, end: int, kind: str) -> Value | None:
    before = view.before(start, 160)
    if " as " not in before and " is " not in before and " was " not in before:
        return None
    told = compiled(_VALUE_FIRST).search(before)
    following = view.after(end, 12).split()
    if not told or (following and following[0].isalpha() and following[0] not in _GOES_ON | {"and", "now", "when"}):
        return None
    value = read_value(view.text, start - len(before) + told.start())
    return value if is_secret(kind, value.text) else None


def _is_in_wikilink(view: View, at: int) -> bool:
    before = view.before(at, 200)
    return before.rfind("[[") > before.rfind("]]")
