"""A secret told in an English or Chinese sentence, or standing near its label in a call or a command.

The label, the word's place and its randomness are weighed together. A weaker label needs a more random value.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from obsidian_memory.secrets import evidence
from obsidian_memory.secrets.values import (
    CREDENTIAL,
    KEY,
    LOGIN,
    PASSWORD,
    PIN,
    SHORTEST_KEY,
    Value,
    is_public_name,
    is_secret,
    read_passphrase,
    read_value,
    whole_end,
)
from obsidian_memory.secrets.view import LINE_BREAK, Span, View, compiled, words

_REACH = 120
_MOST_WORDS = 14
_PIECE = r"""
    [\ \t]* (?: (?P<is> ['’]s \b )
              | (?P<word> [bru]?\\?["'] | [`“‘「【] | (?: \*\* | --? ) \w | [!\#-&*+/-9<?-\[^-{~] )
              | [-=]> | [^\x00-\x7f]+? (?= [\x00-\x7f“‘「【] | \Z ) | \S )
"""
_NEXT_LINE = rf"\**\ ? (?: {LINE_BREAK} ){{1,2}} (?: [`~]{{3}} \w{{0,10}} {LINE_BREAK} )? (?: -\ )?"
_WRAP = rf"\ ? {LINE_BREAK} (?= \S )"
_COUNTED = r"% | \  (?! (?: for | and | now | on | in | until | but | so | if | as ) \b ) [a-z]"

# The value comes after one of these.
_LINKS = words("""
    is was are be being now still it's becomes became remains reads equals holds currently just enter
    : = - -> => → — –
""")
_CHINESE_LINKS = ("是", "为", "為", "成", "：", "用", "了", "填", "叫", "即", "（", "】", "如下", "输入")
_CHANGES = ("set", "chang", "rotat", "updat", "switch", "default", "revert", "roll", "replac", "went")
# After the label these go on about the same thing. Another word makes it "password policy" or "token cache".
_GOES_ON = _LINKS | words("""
    for of on to in into at from with i we you they he she that which has had have got will should must would here there
    used set changed reset rotated updated generated created issued value today yesterday again too back stays works and
    when below ( ,
""")
_CHINESE_GOES_ON = tuple(
    words("""
    是 为 為 ： （ ， 改 已 被 我 现在 現在 就 都 也 设 設 统一 默认 暂 临时 还 仍 换 更新 更改 更换 修改
    变 用 填 输入 如下 初始 目前 当前 应该 从 由 先 刚 今天 昨天 值 的值 的话 即 新
    重置为 重置成 重置了 重设 重新 轮换为 轮换成 其实 一直 好像 分别 发 贴 给 太 】
    """)
)
_SAME_THING = words("and but it one value which ,")
_OTHER_THINGS = words("""
    . ; ! ? commit sha hash id ticket issue branch version release file pr fix bug digest fingerprint name checksum
""")
_CHINESE_OTHER_THINGS = ("。", "；", "提交", "版本", "分支", "哈希", "编号", "指纹", "框")
_CHINESE_NOUNS = tuple(words("位 秒 天 个 次 加密 签名 算法 哈希 格式 编码 组件 模块 生成 管理 服务 端口"))

# A kind of label that names no secret, but something that is done with a password.
_USE = "use"
_USES = rb"c(?:onnect|rypt|count|k(?<=unlock))"  # connect, encrypt, account, unlock
_PLAIN_USER = r"\b (?: admin | root | [\w.+-]+@[\w.-]+ ) \ \Z"  # before a slash it needs no label
# An e-mail address and its password. A path on a server is in lower case, or has a dot or a slash.
_AFTER_ADDRESS = r"""
    @ (?<=\w@) [a-z][\w-]{0,60} (?: \.[a-z]{2,20} ){1,3} `? (?: \ /\  | : )
    (?= `? [a-z\d]{0,40} [A-Z!\#$%*] ) (?! \S{0,100} [./:@] \w )
"""
_SIGN_IN = (b"log", b"logs", b"logged", b"logging", b"sign", b"signs", b"signed", b"signing", b"ssh")

# A word with a digit, a sign or a jumble of cases, or a number that a verb follows. One can begin after a slash.
_WORD = r"""
    \b (?<! [!\#$%&+.?@\\^~-] ) (?!-) (?= [\w!\#$%&*+/?@^~.-]{6} ) (?= [\d-]* [A-Za-z] )
    [A-Za-z_-]* (?: [\d!\#$%&*+@^~] | [a-z] [A-Z] [a-z]{0,2} [A-Z] )
  | \b \d{6,} (?= \ (?:is|as|was)\  | \ ?是 )
"""
# A capital begins the name of a product, as in "with GitHub and Office365", more often than that of a user.
_USER = r"""["'`]? (?: [a-z] | \d{5} | Admin | (?<=as\ )[A-Z] | [A-Z](?=[\w.]*[@_]) ) [\w.@+-]{1,60} ["'`]?"""
_AFTER_USER = rf"""
    (?: (?: \A | [:：=是为用（(] | \b (?: is | are | with | as | using ) ) \*{{0,2}} \ ? (?P<user> {_USER} )
        (?: \ ?[/和]\ ? | : | (?P<loose> (?<!ed) \  (?: with | and | using ) \  ) ) ["'`]?
      | (?P<aside> \ \( [a-z]\w+ , [\ ] )
      | \A [^"'()]{{0,30}} \( (?: [^(),]+ , )? \ ? \\?["'] [^"']{{1,60}} ["'], \ ? \\?["']
    ) \Z
"""
# What hands over a value: a verb, a pronoun that points back to the label, a flag, or a place among arguments.
# The loose words as often bring a tool, as in "works with Server2019".
_GIVEN = r"""
    (?: (?i: \b (?: typed? | enter | keep | value | (?: it | one | ours | mine | value ) \ (?: is | was )
                  | (?: encrypted | protected | unlock\w* ) \b [\w\ ]{0,30} \ with
                  | (?P<loose> with | using | used? | try | tried ) ) ) \  ["'`]?
      | \ -[A-Za-z] \  ["']? | (?: 用 | 试试 | 换成 | 的是 | 输入 ) \ ?
      | (?: \( (?: [^()\[]* , \ ? )? | ["']\  ) \\?["']
    ) \Z
"""
_THE = r"\  (?: the | our | my | your | its | a ) \ "
# What leads from a value to its label. The loose links also follow a tool, as in "use zxcvbn4 for the password".
_TO_LABEL = rf"""
    ["'`*]* (?: \  (?: is | as | was ) {_THE} | (?P<bracket> \ \( ) (?: the\  )?
              | (?P<loose> \ for {_THE} | \ ? (?: 是 (?: [^\ -~，。]{{0,8}} 的 )? | 作为 | 这个 ) | \ \|\  )
            ) (?: [\w-]+ \  ){{0,3}}
"""
_ASIDE = r"""\ ? [(（] [^()（）]+ [)）] [:：]? \ ? ["'`]?"""


def told_value(view: View, start: int, end: int, kind: str) -> Value | None:
    """The secret that the sentence around the label at `start:end` tells, if it tells one."""
    kind = KEY if kind == LOGIN else kind
    rest = view.after(end, _REACH)
    at = end + len(rest) - len(rest.lstrip("*`"))
    goes_on = not view.text[start].isascii() or _may_go_on(rest[at - end :])
    if not goes_on or (kind == KEY and not _has_room_for_a_key(rest)):
        return None
    value = _value_after(view, start, at, end + len(rest), kind)
    if view.text[start:end] == "pass":  # tests pass, compilers make passes, and callers pass arguments
        is_verb = value and value.start <= end + 2 and "user" not in view.before(start, 60).lower()
        return value if value and not is_verb and evidence.is_made_up(value.text) else None
    return value


def _may_go_on(rest: str) -> bool:
    """A quick way past code, and past talk such as "key points" or "password reset flow"."""
    following = rest[1:].partition(" ")[0].rstrip(".,")
    if rest.startswith(" ") and following.isalpha() and following.islower() and following.isascii():
        return _goes_on(following) or len(following) >= 16
    if rest.startswith("."):
        return not rest[1:2].isalnum()
    return rest in ("", "\r") or rest.startswith((" ", ", ", ":", "'s ", ")")) or not rest[0].isascii()


def _has_room_for_a_key(rest: str) -> bool:
    """Most sentences with "key" in them hold no word that is long enough, and do not point to the next line."""
    said = rest.rstrip("* \r").split()
    return not said or said[-1].endswith((":", "：", "is")) or max(map(len, said)) >= SHORTEST_KEY


def _value_after(view: View, label: int, at: int, limit: int, kind: str) -> Value | None:
    text, before = view.text, view.before(label, 60)
    said: list[str] = []
    while len(said) < _MOST_WORDS:
        opens_block = said[-1].endswith((":", "：")) if said else "# " in before[-20:]
        if opens_block and (below := compiled(_NEXT_LINE).match(text, at)):
            value = read_value(text, below.end())
            meant = _leads_to_value(said, before) if said else not below[0].endswith("- ")
            return _accept(view, value, kind) if meant and view.ends_line(value.past) else None
        if not said and (below := _below_bare_label(view, before, at)):
            value = read_value(text, below.end())
            return (
                _accept(view, value, kind) if evidence.is_made_up(value.text) and view.ends_line(value.past) else None
            )
        wrap = compiled(_WRAP).match(text, at) if at + 2 >= limit else None
        if wrap and _runs_on(said, view.after(wrap.end(), 40)):
            at, limit = wrap.end(), wrap.end() + len(view.after(wrap.end(), _REACH))
        piece = compiled(_PIECE).match(text, at, limit)
        if not piece:
            break
        word, at = "is" if piece["is"] else piece[0].strip(), piece.end()
        if piece["word"]:
            value = read_value(text, piece.start("word"))
            is_list = said == [","] and (value.quote or not before.endswith("the "))
            if not said or (not is_list and _leads_to_value(said, before)):
                found = _accept(view, value, kind, linked=bool(said))
                if found:
                    return found
            word, at = value.text, max(at, value.past)
        may_be_name = word.isascii() and not text[label].isascii()  # a user's or a host's may follow a Chinese label
        if _ends_the_subject(word.lower()) or not (said or may_be_name or _goes_on(word)):
            break
        said.append(word.lower())
    return None


def _below_bare_label(view: View, before: str, end: int) -> re.Match[str] | None:
    """Where a label is its whole line, the way to the next line, unless that is the next item of its list."""
    below = None if before.strip("-* \t") else compiled(_NEXT_LINE).match(view.text, end)
    is_sibling = below and "-" in before and len(below[0].rpartition("\n")[2]) <= len(before.rstrip("*"))
    return None if is_sibling else below


def _accept(view: View, value: Value, kind: str, linked: bool = True) -> Value | None:
    """`linked` says that a word such as "is" stands between the label and the value."""
    text = view.text
    if value.text.endswith(".md") and evidence.is_made_up(value.text[:-3]):  # the sentence is a note's name
        value = Value(text, value.start, value.end - 3)
    if _names_a_thing(view, value):
        return None
    if value.text.isdigit() and compiled(_COUNTED).match(text, value.end):
        return None
    if kind == KEY and evidence.is_commit(value.text):
        return None
    if kind == PIN and not linked and view.before(value.start, 4) != "PIN ":
        return None
    if kind == CREDENTIAL:
        literal = len(value.text) >= 10 and evidence.has_both_cases(value.text) and evidence.is_made_up(value.text)
    else:
        literal = value.quote in ('"', '\\"', "'", "“", "「")
    if is_secret(kind, value.text, literal=linked and literal):
        return value
    return read_passphrase(text, value, kind) if linked else None


def _goes_on(word: str) -> bool:
    """Is a sentence still about the label when this word follows it? A name may, as in "the key Sam sent"."""
    if not word.isascii() and word not in _LINKS:
        return word.startswith(_CHINESE_GOES_ON)
    return word.lower() in _GOES_ON or word.istitle() or (word.isdigit() and len(word) == 1)


def _is_subject(rest: str) -> bool:
    """Is the label that `rest` follows the thing itself, and not a part of a name such as "password reset"?"""
    word = compiled(r"\ ([A-Za-z]+)").match(rest)
    if not word:
        return not rest.startswith(_CHINESE_NOUNS)
    return word[1] != "reset" and (word[1] in _GOES_ON or word[1] in evidence.SMALL_WORDS or word[1].endswith("ed"))


def _names_a_thing(view: View, value: Value) -> bool:
    """Does a Chinese noun follow, which shows that the value is an amount, or the name of a method or a part?"""
    return view.after(value.end, 4).lstrip().startswith(_CHINESE_NOUNS) and not evidence.is_random(value.text, 12)


def _runs_on(said: list[str], next_line: str) -> bool:
    """Was the sentence wrapped shortly before or just after its verb? Elsewhere the next line may be about anything."""
    if compiled(r"(?: [a-z]+ \  ){0,3} (?: is | was | to ) \  | :\ ").match(next_line):
        return True
    ends_in_link = bool(said) and said[-1] in ("is", "was", "now", "to", "是", "为")
    return ends_in_link and not next_line.startswith(("- ", "* ", "# ", "## "))


def _ends_the_subject(word: str) -> bool:
    if word.isascii():
        return word in _OTHER_THINGS or word.startswith(("{", "]", "|"))
    return any(thing in word for thing in _CHINESE_OTHER_THINGS)


def _leads_to_value(said: list[str], before: str) -> bool:
    """Do the words `said` since the label end in one that gives its value, and not that of something else?"""
    last = said[-1]
    if said[-2:-1] == ["("] and len(said) > 2 and last in ("→", "->"):
        return False  # a pointer to something else, as in "(→ 7c1e94a)"
    if not last.isascii() and last not in _LINKS:
        _, comma, clause = last.rpartition("，")
        return last.endswith(_CHINESE_LINKS) and (not comma or clause.startswith(_CHINESE_GOES_ON))
    if last in ("to", "with", "from"):
        sentence = before.lower() + " ".join(said)
        return any(verb in sentence for verb in _CHANGES)
    if last not in _LINKS:
        return said in (["("], [","])
    subject = said[:]
    while subject and subject[-1] in _LINKS:
        subject.pop()
    if _LINKS.isdisjoint(subject) or subject[-1] in _SAME_THING:
        return True
    return last == ":" and {":", "in", "at", "under"}.isdisjoint(subject)


def used_passwords(view: View) -> Iterator[Span]:
    for at in view.find_all(b" in "):
        if view.folded.endswith(_SIGN_IN, 0, at):
            yield from nearby_values(view, at, at + len(" in"), LOGIN)
    for at in view.search_all(b"/(?<= /) "):
        if user := compiled(_PLAIN_USER).search(view.text, max(0, at - 60), at):
            yield from nearby_values(view, user.start(), user.start(), _USE)
    for at in view.find_all(b"@"):
        if pair := compiled(_AFTER_ADDRESS).match(view.text, at):
            value = read_value(view.text, pair.end())
            if evidence.is_made_up(value.text) and is_secret(PASSWORD, value.text):
                yield value.start, value.end, PASSWORD
    for at in view.search_all(_USES):
        end = view.word_end(at)
        is_verb = end - at <= len("connecting") and not view.folded.endswith(b"tion", at, end)
        if is_verb or view.text.startswith("(", end):
            yield from nearby_values(view, at, end, _USE)


def nearby_values(view: View, start: int, end: int, kind: str) -> Iterator[Span]:
    """The secrets in the line around the label at `start:end`."""
    text = view.text
    looks_back = kind != _USE and not (kind == LOGIN and text[start].isascii())
    first = start - len(view.before(start, _REACH).rpartition(". ")[2]) if looks_back else end
    last = end + len(view.after(end, _REACH)) if kind not in (KEY, PIN) else start
    if kind in (KEY, CREDENTIAL) and view.shape.find(b"w" * 16, first, last) < 0:
        return
    rule = PASSWORD if kind in (LOGIN, _USE) else kind
    for found in compiled(_WORD).finditer(text, first, last):
        at = found.start()
        value = read_value(text, at - 1 if text.endswith(("'", '"'), 0, at) else at)
        is_apart = value.end <= start or value.start >= end
        may_be = is_apart and _stands_out(value.text, kind) and is_secret(rule, value.text)
        if may_be and _is_meant(view, start, end, kind, value):
            yield value.start, whole_end(text, value), rule


def _stands_out(word: str, kind: str) -> bool:
    if "**" in word:  # the end of bold text
        return False
    if kind == _USE:
        return _is_invented(word) or _is_unmistakable(word)
    return " " not in word and (len(word) >= 8 or word[-2:].isdigit())  # unlike OAuth2


def _is_meant(view: View, start: int, end: int, kind: str, value: Value) -> bool:
    """Is `value`, which could be a secret, the one that the label at `start:end` speaks of?"""
    text, word, lead = view.text, value.text, view.before(value.start, 80)
    if "://" in lead.rpartition(" ")[2] or view.is_in_wikilink(value.start) or _names_a_thing(view, value):
        return False
    between = text[end : value.start]
    is_subject = kind not in (LOGIN, _USE) and _is_subject(view.after(end, 20))
    link = compiled(_TO_LABEL).fullmatch(text, value.end, start) if is_subject and not between else None
    if link and not lead.endswith(("/", "=")) and (not link["bracket"] or text.startswith(")", end)):
        is_row_id = link["loose"] == " | " and compiled(evidence.UUID).fullmatch(word)
        return not link["loose"] or (evidence.is_made_up(word) and not is_row_id)
    if kind in (KEY, PIN) or "/" in word:
        return False
    if is_subject and compiled(_ASIDE).fullmatch(between):
        return True
    if kind != CREDENTIAL and (pair := compiled(_AFTER_USER).search(between or lead)):
        return _is_unmistakable(word) or _completes(pair, word)
    if lead.endswith(("/", "=", ":")) or is_public_name(lead[-20:]):
        return False  # it has a name of its own
    given = compiled(_GIVEN).search(lead)
    if kind == CREDENTIAL:
        is_commit = evidence.is_commit(word) and not lead.endswith(" is ")
        is_given = bool(given) or (between.endswith((", ", "— ")) and not text.startswith(" is ", value.end))
        return is_subject and is_given and len(word) >= 24 and word.isalnum() and not is_commit
    if given or between == " ":
        return _is_unmistakable(word) or bool(is_subject and given and not given["loose"] and _is_invented(word))
    # Here a last "!" may well end the sentence.
    return kind not in (LOGIN, _USE) and ". " not in between and _is_unmistakable(word.rstrip("!"))


def _completes(pair: re.Match[str], word: str) -> bool:
    """Is `word` the password of the user before it, and not a second item, as in `basic/oauth2` or `user01/user02`?"""
    stem, user = word.rstrip("0123456789"), pair["user"] or ""
    if (user[-1:].isdigit() and user.startswith(stem)) or compiled(r"-[A-Z]?\d").search(word):
        return False  # the next of a series, or a product with its version
    if pair["loose"] and not pair.string[: pair.start("user")].strip():
        return False  # a verb, as in "the password works with ..."
    is_doubtful = pair["loose"] or pair["aside"] or (stem.isalpha() and stem.islower())
    return evidence.is_made_up(word) if is_doubtful else evidence.is_password(word)


def _is_invented(word: str) -> bool:
    """Words and a number, longer than most names of products and hosts."""
    return len(word) >= 10 and bool(compiled(r"[A-Za-z]{4,} (?: [-_][A-Z][a-z]+ )? \d{2,4} [-_]?").fullmatch(word))


def _is_unmistakable(word: str) -> bool:
    """Random, spelt with digits for vowels, or with the capital, number and sign that password rules ask for."""
    shape = r"""
        (?=.{9}) [A-Z][a-z]* (?: [0134]{1,2} [a-z]{1,5} ){2,} \d{0,4} [!\#$%*@]?
      | (?=.*\d) [A-Z][a-z]\w+ [!\#$%*@] (?: (?: [A-Z][a-z]+ )? \d{1,4} [!\#$%*@]? )?
    """
    if len(word) > 40 or compiled("[.,:]").search(word):
        return False
    return bool(_is_jumble(word) or compiled(shape).fullmatch(word)) and not evidence.is_term(word)


def _is_jumble(word: str) -> bool:
    """A product's name may score as random too, but whole words make up much of it."""
    whole = (part for part in evidence.parts(word) if len(part) > 3 and not evidence.oddness(part))
    return evidence.is_scrambled(word, 10) and sum(map(len, whole)) * 2 < len(word)
