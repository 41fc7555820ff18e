"""Whether a newer fact may be an update of an older one. It is a guess: it flags a pair, and never retires a fact.

Each clause is read as a subject, a verb and phrases. An update keeps the subject and changes one thing: it denies the
old clause, or gives one phrase another value. When two things differ, the facts are about two cases.
Chinese grammar words are read as their English counterparts.
"""

from __future__ import annotations

import re
from functools import lru_cache
from unicodedata import normalize

from obsidian_memory.markdown.titles import word_set, word_stem


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(word_stem, words.split()))


def _groups(table: str) -> dict[str, str]:
    "Each word of a table of `name: word word, name: word`, and the name of its group."
    rows = (row.partition(":") for row in table.split(","))
    return {word: name.strip() for name, _, words in rows for word in words.split()}


def _stemmed_groups(table: str) -> dict[str, str]:
    return {word_stem(word): name for word, name in _groups(table).items()}


_ARTICLES = word_set("the a an our my their its his her this that these all any each every")
_FILLER = _ARTICLES | word_set(
    "we i you they it s re ve m bother what up out now currently always still only just again please about around "
    "roughly actually anymore more longer been being be there and or so very correction going forward henceforth today "
    "am"
)
_WHOLES = _stems("project team user repository codebase app")
# Nouns that have one value, so that "the X is A" and "the X is B" disagree.
_ATTRIBUTES = _stems(
    "name colour color path url address host domain port level mode default branch version format language region zone "
    "type style theme provider vendor owner lead manager editor framework library engine strategy policy method model "
    "status priority role title limit size count timeout interval retention deadline date time currency plan prefix "
    "favourite favorite terminal browser source location folder directory tool"
)
_AUXILIARIES = word_set("is are was were must should may can will shall do does did has have had")
_PREPOSITIONS = word_set(
    "in on at to into with by through via as from for of per under over above below until after before when if during "
    "unless using within off behind between against"
)
_GRAMMAR = _FILLER | _AUXILIARIES | _PREPOSITIONS
_BEFORE_NOUNS = _ARTICLES | _PREPOSITIONS
# A phrase after one of these says where or when a fact holds.
_CONDITIONS = word_set("for when if during unless before after of")
_ADDITIONS = word_set("also too additionally another addition besides")
_NEGATIONS = word_set(
    "not no never avoid stop stopped dropped removed retired deprecated discontinued cancelled canceled abandoned quit"
)
# Words that are another's denial, so that "disabled" is read as "not enabled".
_OPPOSITES = _groups(
    "enabled: disabled disable disables, allowed: forbidden forbid forbids banned ban prohibited disallowed, "
    "required: optional unnecessary, like: dislike dislikes hate hates, supported: unsupported, "
    "available: unavailable, open: closed, include: exclude excludes excluded, used: unused, encrypted: unencrypted, "
    "pass: failing, stable: unstable, active: inactive paused suspended, kept: deleted discarded"
)
_SYNONYMS = _groups(
    "allowed: fine ok okay permitted acceptable, required: mandatory need needs needed necessary, max: maximum most, "
    "min: minimum least, production: prod, postgres: postgresql, database: db, repository: repo, like: love loves, "
    "1: one once, 2: two twice, 3: three, 4: four, 5: five, 6: six, 7: seven, 8: eight, 9: nine, 10: ten, 12: twelve, "
    "15: fifteen, 20: twenty, 30: thirty"
)
_CHANGE_VERBS = _stems(
    "switch move migrate change replace upgrade downgrade raise lower increase decrease reduce cut bump extend shorten "
    "update postpone reschedule rename rewrite relocate push set slip scale"
)
# Verbs that say little more than "is".
_LINKING_VERBS = _CHANGE_VERBS | _stems("is use go has prefer want allowed default keep run live sit stay done")
# Verbs that are true of many things at once: to support one thing is no reason not to support another.
_LISTING_VERBS = _stems(
    "support like enjoy speak know depend fail crash break work available allergic accept include contain add offer "
    "integrate enabled allowed read cover provide expose test ask fix interested visit"
)
# Verbs with one doer, so that a new subject replaces the old.
_ROLE_VERBS = _stems("own lead maintain head handle")
_VERBS = (_LINKING_VERBS | _LISTING_VERBS | _ROLE_VERBS) - {"test"} | _stems(
    "born require listen deploy store host send write build take last start end expire return track target point serve "
    "indent format call ask cost hold sit happen meet ship publish release commit merge retry log cache sign pay put "
    "make get give show generate install review reply answer connect talk sync export import check squash pin name"
)
_UNITS = _stemmed_groups(
    "time: ms s sec second seconds m min minute minutes h hour hours day days week weeks month months quarter year "
    "years, size: b kb mb gb tb kib mib gib byte bytes, clock: am pm utc"
)
# Things of which one is usually chosen, so that naming another is news.
_CHOICES = _stemmed_groups(
    "packages: npm yarn pnpm bun, python-packages: pip poetry uv pipenv conda pdm, indent: tabs spaces, "
    "database: postgres mysql mariadb sqlite mongodb dynamodb oracle cassandra cockroachdb, "
    "cache: redis memcached valkey, tests: jest vitest mocha jasmine pytest unittest rspec minitest, "
    "browser-tests: cypress playwright selenium, bundler: webpack vite rollup esbuild parcel turbopack, "
    "build: maven gradle bazel cmake meson, formatter: black ruff yapf prettier biome, "
    "linter: eslint tslint flake8 pylint, queue: rabbitmq kafka sqs nats, monorepo: nx turborepo lerna, "
    "state: redux zustand mobx, orm: prisma sequelize typeorm drizzle, css: sass tailwind bootstrap, "
    "infrastructure: terraform pulumi cloudformation, container: docker podman, "
    "payments: stripe adyen paddle braintree, http: httpx axios, ui: react vue angular svelte, "
    "server: django flask fastapi rails express fastify, proxy: nginx apache caddy, "
    "code: python javascript typescript java kotlin rust golang ruby php swift scala elixir, "
    "cloud: aws gcp azure heroku vercel netlify cloudflare hetzner digitalocean, forge: github gitlab bitbucket, "
    "ci: jenkins travis circleci buildkite, tracker: jira linear trello asana, chat: slack discord, "
    "editor: vim neovim emacs helix vscode zed intellij, shell: bash zsh fish, "
    "system: linux macos windows ubuntu debian fedora, format: json xml yaml toml csv protobuf, "
    "api: rest graphql grpc soap, merging: rebase squash merge, "
    "language: english german french spanish chinese japanese portuguese italian dutch korean russian, "
    "weekday: monday tuesday wednesday thursday friday saturday sunday, stage: staging production development, "
    "month: january february march april june july august september october november december, "
    "period: hourly daily nightly weekly biweekly monthly quarterly yearly annually, "
    "day-part: morning afternoon evening, length: short brief concise terse long detailed verbose, "
    "access: public private internal, theme: dark light, trigger: automatic automatically manual manually, "
    "order: parallel serial serially sequential sequentially, "
    "timing: synchronous asynchronous synchronously asynchronously, colour: red green blue yellow, "
    "case: camelcase snake_case kebab-case pascalcase, units: metric imperial, tone: formal informal casual, "
    "level: debug info warn warning, place: remote remotely onsite office, money: usd eur gbp dollars euros pounds"
)
_CHINESE_NUMBER = "(?<![周期统])[一二两三四五六七八九十百]+(?=[个人天点次台月日号周年分小秒倍位条份层])"
_CHINESE_DIGITS = str.maketrans("一二两三四五六七八九十百", "122345678900")
_CHINESE = _groups(
    "now: 现在 目前, just: 的 了 我们 已经 已 一律 都 请 每 以后 今后 一直 仍然 个 统一 将, "
    "also: 也 还 另外 同时 此外, not: 不再 不要 不 没有 别 勿 未 无 停止 取消 弃用 停用 放弃 下线 废弃, is: 是 为 叫, "
    "use: 使用 采用 用, has: 有, switched: 改用 改为 改成 改到 改由 改在 改 换成 换到 换用 切换到 切换为 迁移到 迁到 "
    "搬到 挪到 交给 升级到 升级为 调整为 调整到 提高到 增加到 降低到 降到 减少到 缩短到 缩短为 延长到 推迟到 提前到 "
    "变成 变为 更名为, from: 从, in: 在 于, to: 到 至, by: 由, through: 通过, because: 因为, instead: 而不是 而非, "
    "required: 需要 必须 要求 要, optional: 可选, allowed: 可以 允许, forbidden: 禁止 不能, enabled: 开启 启用 打开, "
    "disabled: 关闭 禁用, like: 喜欢, dislike: 讨厌, prefer: 偏好, support: 支持, depend: 依赖, include: 包含 包括, "
    "owns: 负责, maintains: 维护, stored: 存储 保存 存放, put: 存 放, kept: 保留, runs: 运行, send: 发送, "
    "deployed: 部署, lives: 住, max: 最大 最多 上限 最高, min: 最小 最少 至少 下限 最低, user: 用户, "
    "meeting: 周会 会议, will: 会, app: 应用, fee: 费用, cache: 缓存, memory: 内存, online: 在线, level: 级别, "
    "main: 主要, summary: 摘要, tabs: 制表符, spaces: 空格, chinese: 中文, english: 英文 英语, monday: 周一 星期一, "
    "tuesday: 周二 星期二, wednesday: 周三 星期三, thursday: 周四 星期四, friday: 周五 星期五, saturday: 周六 星期六, "
    "sunday: 周日 星期日, daily: 每天 每日, monthly: 每月, short: 简短 简洁, detailed: 详细, automatic: 自动, "
    "manual: 手动, public: 公开, private: 私有, dark: 深色, light: 浅色, seconds: 秒, minutes: 分钟, hours: 小时, "
    "days: 天, months: 个月, years: 年"
)

_CLAUSE_END = r"[;!?]|。|\.(?: |$)|,(?! ?\d)| but | [-—] "
# After a colon, what makes "Editor: Vim" a value, and not a sentence with a label.
_VALUE = r"(?:\S+|\d\S* \S+|[A-Z]\w* [A-Z][a-z]+)\.?$"
_PERIOD = r"(?:minute|hour|day|week|month|quarter|year)\b"
_SWITCHED_FROM = r"switched from \1 to"
_REASON = r"\b(?:because|since|so that|due to|to avoid|to prevent|to save|to reduce)\b"
# Other ways to say a thing, and the one that clauses are read in. A pattern is compiled only for a text with its cue.
_REWORDED = (
    ("n't|cannot", r"\b(?:can't|cannot|won't)\b|n't\b", " not"),
    ("as well", r"\bas well\b", "also"),
    ("now on|these days|going forward", r"\b(?:from now on|these days|going forward)\b", " now "),
    ("instead|: ", r"\binstead$|^(?:correction|update): ", " now "),
    ("by default", r"\bby default\b", " "),
    (" up", r"\b(?:gave|given) up\b", "stopped"),
    (" on", r"\b(is|are|now) (?:turned |switched )?on\b(?= *$| in | for )", r"\1 enabled"),
    (" off", r"\b(is|are|now) (?:turned |switched )?off\b", r"\1 disabled"),
    (" un", r"\b(is|are|now) un(?=[a-z]{4,}(?:ed|able)\b)", r"\1 not "),
    ("every |once a|for a|after a", rf"\b(?:every|once an?|(?<=for )an?|(?<=after )an?) (?={_PERIOD})", "1 "),
    ("prefer", r"(?<=prefer)(s? .{1,60}?) over\b", r"\1 instead"),
    ("midnight|noon", r"\b(?:midnight|noon)\b", "12"),
    ("named|called", r"\b(is|are) (?:named|called)\b", r"name \1"),
    ("instead|rather|in place", r"\b(?:instead of|rather than|in place of)\b", "instead"),
    ("pped|replaced", r"\b(?:dropped|replaced|swapped) (.{1,60}?) (?:in favou?r of|with|for)\b", _SWITCHED_FROM),
    ("renamed|replaced", r"^(.{1,60}?) (?:was|is|has been) (?:renamed|replaced) (?:to|by|with)\b", _SWITCHED_FROM),
    ("replace", r"^(.{1,60}?) (?:has )?replace[sd] (\S+)", r"switched to \1 from \2"),
    (" over|responsible|charge", r"\b(?:(?:took|takes|taken) over|is responsible for|is in charge of)\b", "owns"),
    # Chinese puts the verb after its phrase.
    ("by |from |through ", r"\b(by|from|through) (.{1,30}?) (owns|maintains|switched|send)\b", r"\3 \1 \2 to"),
    ("0|1|2|3|4|5|6|7|8|9", r"(?<=\d)(?=[a-z]{1,3}\b)(?<![a-z]\d)", " "),
    ("=", "=", " is "),
    ("#", r" \(?#\d+\)", " "),  # A reference to a ticket is no value.
)
# A long text is a summary of several things, and comparing every pair of its clauses would be slow.
_MAX_LENGTH = 600


class _Phrase:
    """The words after a preposition, or after the verb, where `link` is ""."""

    def __init__(self, link: str, words: list[str]) -> None:
        self.link = link
        self.words = words


class _Clause:
    """`words` are all its stems but a linking verb. `rejected` is what it says was left: "from X", "instead of X"."""

    def __init__(self, typed: list[str], names: set[str]) -> None:
        self.names = names
        self.says_now = "now" in typed
        plain = [word for word in typed if word not in _NEGATIONS]
        tokens = [_OPPOSITES.get(word, word) for word in plain]
        start, end = _find_verb(tokens)
        denials = len(typed) - len(plain) + sum(word in _OPPOSITES for word in plain[start:])
        self.is_denial = denials % 2 == 1
        self.subject = _content(tokens[:start])
        verbs = _content(tokens[start:end])
        self.verb = verbs[-1] if verbs else "has" if tokens[start:end] in (["has"], ["have"]) else "is"
        if self.verb in _ROLE_VERBS:
            self.verb = "own"
        phrases = _phrases(tokens[end:])
        is_change = self.verb in _CHANGE_VERBS | {"own"} or any(phrase.link == "instead" for phrase in phrases)
        left = [phrase for phrase in phrases if is_change and phrase.link in ("from", "instead")]
        self.rejected = {word for phrase in left for word in phrase.words}
        self.phrases = [phrase for phrase in phrases if phrase not in left]
        names_a_role = self.verb == "own" or (self.verb == "is" and tokens[end : end + 1] == ["the"])
        has_object = bool(self.subject and self.phrases) and not self.phrases[0].link
        if names_a_role and has_object and not self._is_about_its_subject(tokens):
            # "Priya owns billing" is about billing.
            doer = _Phrase("by" if self.verb != "is" else "", self.subject)
            self.subject = [word for phrase in self.phrases for word in phrase.words]
            self.phrases, self.names = [doer], names | set(doer.words)
        self.sequence = self.subject + [word for phrase in self.phrases for word in phrase.words]
        self.words = {*self.sequence, *({self.verb} - _LINKING_VERBS)}

    def _is_about_its_subject(self, tokens: list[str]) -> bool:
        """ "The default is the blue one" is, but "The wiki is the source of truth" says which thing has a role."""
        return tokens[0] == "the" and (self.subject[-1] in _ATTRIBUTES or len(self.phrases) == 1)

    def news(self, other: _Clause) -> list[_Phrase]:
        """Its phrases that hold a word which the other clause lacks."""
        return [phrase for phrase in self.phrases if not other.words.issuperset(phrase.words)]

    def is_condition(self, phrase: _Phrase) -> bool:
        """Whether a phrase says where a value holds, as "in Go files" does after "Use tabs"."""
        earlier = self.phrases[: self.phrases.index(phrase)]
        if not earlier or _kinds(phrase.words) & {"number"}:
            return False
        return phrase.link in _CONDITIONS or any(_kinds(other.words) for other in earlier)


def subject_terms(text: str) -> frozenset[str]:
    """Two facts that may contradict each other share at least one of these. None holds a space."""
    terms = set()
    for clause in _read(text):
        words = clause.words | clause.rejected
        terms |= {word for word in words if not _is_number(word) and not _is_han(word)}
        terms |= {f"{_CHOICES[word]}:" for word in words if word in _CHOICES}
        pairs = zip(clause.sequence, clause.sequence[1:])
        terms |= {first + second for first, second in pairs if _is_han(first) and _is_han(second)}
    return frozenset(terms)


def may_contradict(older: str, newer: str) -> bool:
    """Whether the newer fact probably replaces the older: by a new value, a denial or "switched from X to Y"."""
    label = re.match("[^:]{1,40}: ", older)
    if label and newer.startswith(label[0]) and not all(re.match(_VALUE, one[label.end() :]) for one in (older, newer)):
        older, newer = older[label.end() :], newer[label.end() :]
    if any(clause.words & _ADDITIONS for clause in _read(newer)):
        return False
    # What both facts say is no news: "Use tabs, not spaces" does not contradict itself.
    old = [clause for clause in _read(older) if not _is_among(clause, _read(newer))]
    new = [clause for clause in _read(newer) if not _is_among(clause, _read(older))]
    is_update = any(_updates(before, after) for before in old for after in new)
    return is_update and not subject_terms(older).isdisjoint(subject_terms(newer))


def _is_among(clause: _Clause, others: tuple[_Clause, ...]) -> bool:
    said = (clause.sequence, clause.words, clause.is_denial)
    return any(said == (other.sequence, other.words, other.is_denial) for other in others)


def _updates(old: _Clause, new: _Clause) -> bool:
    if old.is_denial or new.is_denial:
        return old.is_denial != new.is_denial and _same_claim(old, new)
    if new.rejected & old.words - new.words:
        is_same_subject = not new.subject or new.rejected.issuperset(old.subject) or not _other_subject(old, new)
        is_same_subject = is_same_subject or set(new.subject) < set(old.subject)
        return is_same_subject and not (new.subject and _other_case(old, new))
    shared = len(old.words & new.words)
    if min(len(old.words), len(new.words)) > 2 * shared + 1:
        return False  # They have too little in common to be about one thing.
    if old.words == new.words:
        return _is_reversed(old, new)
    if _is_reworded_update(old, new):
        return True
    if _other_subject(old, new):
        return _is_other_amount(old, new)
    if old.verb != new.verb and not {old.verb, new.verb} & _LINKING_VERBS and old.verb not in new.words:
        return False
    was, now = old.news(new), new.news(old)
    return not _other_case(old, new) and any(_is_new_value(old, one, new, other) for one in was for other in now)


def _is_reworded_update(old: _Clause, new: _Clause) -> bool:
    """Whether the newer says "now" of the same matter, however it is put."""
    gone, come = old.words - new.words, new.words - old.words
    if not new.says_now or not gone or not come or new.verb in _LISTING_VERBS or _other_case(old, new):
        return False
    are_names = gone <= old.names and come <= new.names
    if _other_subject(old, new):
        has_new_doer = old.verb == new.verb != "is" and gone <= set(old.subject) and come <= set(new.subject)
        return has_new_doer or are_names
    shared = (old.words & new.words).difference(old.subject)
    is_same_verb = old.verb == new.verb or {old.verb, new.verb} <= _LINKING_VERBS
    return bool(shared) or (is_same_verb and new.verb != "has") or are_names


def _same_claim(old: _Clause, new: _Clause) -> bool:
    """Whether one clause says nothing that the other does not, leaving aside that one of them is a denial."""
    denial, claim = (old, new) if old.is_denial else (new, old)
    modal = {word_stem("required")}
    denied, claimed = denial.words - modal, claim.words - modal
    # "Do not use X in new code" bears on "Use X for styling", but not on "Use X in old code".
    links = {phrase.link for phrase in claim.phrases}
    denied -= {word for phrase in denial.phrases[1:] if phrase.link not in links for word in phrase.words}
    return bool(denied & claimed) and (denied <= claimed or (claimed <= denied and 2 * len(claimed) >= len(denied)))


def _is_reversed(old: _Clause, new: _Clause) -> bool:
    """ "Tabs over spaces" and "spaces over tabs"."""
    return any(
        before.link == after.link != "" and set(before.words).isdisjoint(after.words)
        for before, after in zip(old.phrases, new.phrases)
    )


def _other_subject(old: _Clause, new: _Clause) -> bool:
    lacking = [set(old.subject) - new.words - new.rejected, set(new.subject) - old.words]
    if old.subject and new.subject:
        # "The parser's tests" are not "the parser", but "the log's retention" is about the log.
        heads = [one.subject[-1] for words, one in zip(lacking, (old, new)) if one.subject[-1] in words]
        heads = [head for head in heads if not (_is_han(head) and new.verb in _CHANGE_VERBS)]
        has_numbers = all("number" in _kinds(one.sequence) for one in (old, new))
        return all(lacking) or not (has_numbers or _ATTRIBUTES.issuperset(heads))
    # "Use pnpm" has no subject. It may update anything that names npm, but a longer order must name the subject.
    if any(len(one.words) == 1 and _kinds(one.sequence) for one in (old, new)):
        return False
    return any(2 * len(words - _WHOLES) > len(one.subject) for words, one in zip(lacking, (old, new)))


def _is_other_amount(old: _Clause, new: _Clause) -> bool:
    """Whether only a number differs, and it counts or is a version. In "Bug 412" and "Bug 518" it would be a name."""
    if not all(map(_is_number, old.words ^ new.words)):
        return False
    at = next((at for at, word in enumerate(new.sequence) if word not in old.words), 0)
    counts = at == 0 or not _UNITS.keys().isdisjoint(new.sequence[at + 1 : at + 2])
    return counts or new.verb == word_stem("required") or new.sequence[at - 1] in _CHOICES


def _other_case(old: _Clause, new: _Clause) -> bool:
    """Whether the clauses differ in where they hold, or in more than one phrase."""
    was, now = old.news(new), new.news(old)
    if any(map(old.is_condition, was)) and any(map(new.is_condition, now)):
        return True
    return min(len(was), len(now)) > 1 and not all("number" in _kinds(phrase.words) for phrase in was + now)


def _is_new_value(old: _Clause, before: _Phrase, new: _Clause, after: _Phrase) -> bool:
    gone = [word for word in before.words if word not in new.words]
    come = [word for word in after.words if word not in old.words]
    kinds = _kinds(gone) & _kinds(come)
    are_names = not old.names.isdisjoint(gone) and not new.names.isdisjoint(come)
    is_listed = {old.verb, new.verb} <= _LISTING_VERBS and after.link != "at"
    if is_listed and not new.names.isdisjoint(after.words):
        return False
    if kinds == {"number"} and are_names:  # "Postgres 16" and "Redis 7"
        return bool(after.link) or new.verb == "is"
    if "number" in kinds:
        return _same_measure(old, before, new, after)
    if is_listed and not (kinds and (len(after.words) > 1 or kinds == {"day-part"})):
        return False
    if kinds:
        return True
    if "number" in _kinds(gone + come) and not are_names:
        return False
    if new.verb in _CHANGE_VERBS:
        is_chinese = _is_han(come[0]) or _is_han(gone[0])  # Its verbs of change hold their own "to".
        is_placed = bool(before.link) or old.verb in ("is", "use")
        return are_names or (is_placed and (bool(after.link) or is_chinese))
    if old.verb != new.verb or before.link != after.link:
        is_same_verb = old.verb == new.verb or {old.verb, new.verb} <= _LINKING_VERBS
        return are_names and (is_same_verb or before.link == after.link != "")
    if after.link:
        return True
    # An object is one of many ("uses Docker", "uses Redis"), unless the rest says which one is meant.
    if new.verb in ("is", "call"):
        is_attribute = not _ATTRIBUTES.isdisjoint(new.subject[-1:] + new.subject[:1])
        if old.subject == new.subject and before.words[-1] == after.words[-1]:  # "a paid feature", "a free feature"
            return True
        return are_names or is_attribute or (_is_han(gone[0]) and _is_han(come[0]) and max(len(gone), len(come)) <= 4)
    is_named = len(old.news(new)) < len(old.phrases) or before.words[-1] == after.words[-1]
    are_unknown = are_names and not _kinds(gone + come)
    return (is_named and new.verb in ("use", "prefer", "want")) or (are_unknown and new.verb in ("use", "run"))


def _same_measure(old: _Clause, before: _Phrase, new: _Clause, after: _Phrase) -> bool:
    """Whether two numbers measure one thing: 30 days and 6 months do, 16 GB and 4 cores do not."""
    units = [{_UNITS.get(word, word) for word in one.words if not _is_number(word)} for one in (before, after)]
    is_bare = not units[0] - new.words or not units[1] - old.words
    are_dates = bool(_kinds(before.words) & _kinds(after.words) - {"number"})
    return is_bare or are_dates or units[0] <= units[1] or units[1] <= units[0]


def _kinds(words: list[str]) -> set[str]:
    return {"number" if _is_number(word) else _CHOICES.get(word, "") for word in words} - {""}


def _is_number(word: str) -> bool:
    return word.removeprefix("v")[:1].isdigit() and not (word[1:].isalpha() and len(word) > 4)  # unlike 1Password


def _is_han(word: str) -> bool:
    return "\u3040" <= word[0] <= "\u9fff"


@lru_cache(maxsize=1024)
def _read(text: str) -> tuple[_Clause, ...]:
    text = normalize("NFKC", text[:_MAX_LENGTH]).replace("’", "'").replace("`", "")
    han = "\xff" if text.isascii() else "\u3040-\u9fff"  # The range takes milliseconds to compile.
    token = rf"[{han}]|(?:(?<!\S)[./#]+)?[^\W{han}]+(?:(?:[-./:@]+|,(?=\d\d\d))[^\W{han}]+)*[+#/]*"
    typed = re.findall(token, text)
    # A name has a capital inside a sentence, or is no plain word.
    marked = (word for word in typed[1:] if not (word.isalpha() and word.islower()))
    names = {word_stem(word.lower()) for word in marked if not _is_han(word) and not _is_number(word)}
    names -= _UNITS.keys()
    text = (re.sub(f": (?={_VALUE})", " is ", text) if ": " in text else text).lower()
    if not text.isascii():
        text = re.sub(_CHINESE_NUMBER, lambda found: f" {found[0].translate(_CHINESE_DIGITS)} ", text)
        chinese = "|".join(sorted(_CHINESE, key=len, reverse=True))
        text = re.sub(chinese, lambda found: f" {_CHINESE[found[0]]} ", text)
        names |= {word_stem(word.lower()) for word in typed if word.isascii() and word.isalpha()} - _UNITS.keys()
    for cues, pattern, wording in _REWORDED:
        if any(map(text.__contains__, cues.split("|"))):
            text = re.sub(pattern, wording, text)
    clauses = (re.findall(token, re.split(_REASON, clause)[0]) for clause in re.split(_CLAUSE_END, text))
    return tuple(
        _Clause([_SYNONYMS.get(word, word).replace(",", "") for word in words], names) for words in clauses if words
    )


def _content(tokens: list[str]) -> list[str]:
    return [word_stem(token) for token in tokens if token not in _GRAMMAR]


def _phrases(tokens: list[str]) -> list[_Phrase]:
    phrases = [_Phrase("", [])]
    for token in tokens:
        if token in _PREPOSITIONS or token == "instead":
            phrases.append(_Phrase(token, []))
        else:
            phrases[-1].words += _content([token])
    return [phrase for phrase in phrases if phrase.words]


def _find_verb(tokens: list[str]) -> tuple[int, int]:
    """Where the verb starts and ends, with its auxiliaries. An order, such as "Use tabs", starts with it."""
    for at, token in enumerate(tokens):
        if token in _AUXILIARIES:
            following = next((to for to in range(at + 1, len(tokens)) if tokens[to] not in _GRAMMAR), at)
            word = tokens[following]
            is_verb = word.endswith(("ed", "ing", "en")) or word_stem(word) in _VERBS
            is_linked = not _BEFORE_NOUNS.isdisjoint(tokens[at:following])
            return at, following + 1 if is_verb and not is_linked and word not in _CHOICES else at + 1
    verbs = [at for at in range(len(tokens)) if _may_be_verb(tokens, at)]
    verbs = [at for at in verbs if tokens[at] == "switched"] or verbs
    if len(verbs) > 1 and verbs[0] == 0 and tokens[verbs[1] - 1].endswith("s") and verbs[1] <= 3:
        del verbs[0]  # "Crash dumps go" is no order.
    # In "Error reports go to", the first of two verbs in a row is a noun.
    at = next((at for at in verbs if at + 1 not in verbs), -1)
    if at < 0 and not any(map(_is_han, tokens)):
        at = next((at for at in range(1, len(tokens) - 1) if _looks_like_a_verb(tokens, at)), -1)
    if at >= 0:
        return at, at + 1
    at = next((at for at, token in enumerate(tokens) if token in _PREPOSITIONS or _is_number(token)), 0)
    return at, at


def _looks_like_a_verb(tokens: list[str], at: int) -> bool:
    """An unknown verb follows its subject, and agrees with it: "the job kicks", "hotfixes branch", "we invoice"."""
    before, word = tokens[at - 1], tokens[at]
    if not word.isalpha() or word in _GRAMMAR or before in _BEFORE_NOUNS:
        return False
    return before in ("we", "i", "always", "now") or before.endswith("s") or word.endswith(("s", "ed"))


def _may_be_verb(tokens: list[str], at: int) -> bool:
    word = tokens[at]
    if tokens[0] in ("we", "i") and _content(tokens[:at]):
        return False
    if at == 0:
        return word_stem(word) in _VERBS and not word.endswith(("s", "ing"))
    is_object = tokens[at - 1] in _BEFORE_NOUNS or (at == 1 and tokens[0] in ("use", "prefer"))
    return word_stem(word) in _VERBS and not is_object
