"""What we know of English and Chinese words beforehand. A small vault cannot teach which words are ordinary."""

from __future__ import annotations


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Dropped from a question, unless nothing else is in it.
FUNCTION_WORDS = _words("""
    a about after again all also am an and any anyone anything are aren as at be because been before being both but by
    can could couldn d did didn do does doesn doing don done during each else ever for from had has hasn have haven
    having he her here hers him his how i if in into is isn it its just kind ll m many me might more most much must my
    no nor not of on or other our ours please re s shall she should shouldn so some someone something such t tell than
    that the their theirs them then there these they this those to too us ve very was wasn we were what when where
    whether which while who whom whose why will with would wouldn you your yours
    的 了 吗 呢 吧 啊 呀 哦 嗯 哇 我 你 他 她 它 们 是 在 有 和 与 也 都 就 很 这 那 么 什 怎 个 些 得 着 过 啦 哪 谁
""")

# How people ask a memory. A note gains by having these words, but is not doubted for lacking them.
ASKING_WORDS = _words("""
    already choose chose chosen decide decided decision decisions discuss discussed earlier happen happened instead know
    mention mentioned note notes pick picked previously reason recall remember remind seen
    为 决 定 决定 选 择 选择 记 之 前 之前 以前 原 因 原因
""")

# The words of small talk and of any day's work. They count for less, and are weak evidence that a note answers.
EVERYDAY_WORDS = _words("""
    able above actually add agree ahead almost along always amazing another answer anyway app appreciate around ask
    away awesome back bad become begin believe below best better between big bit branch bring build bye call care case
    change check clean clear close code come commit continue cool correct couple create current currently day dear
    describe diff different down easy either end enjoy enough error even evening every everyone everything exactly
    example excellent explain fact far favorite feel few file find fine finish first fix follow full fun function get
    give glad go good great guess half hand happy hard hear hello help hey hi high hmm hold hope however idea
    important improve include inside install interesting issue item keep large last late later least leave less let
    life like likely line list little log long look lot love low main make matter maybe mean merge method mind minute
    moment month morning move name need never new next nice night nope nothing now number off often oh ok okay old
    once one only open out over own page part past people perfect perhaps place plan point possible pretty probably
    problem proceed pull push put question quick quickly quite rather read ready real really recent recently remove
    request rest result review right run same say script second see seem server set several share short show simple
    since small soon sorry sound start step still stop stuff sure take talk task test thank thanks thing think though
    three through time today together tomorrow try turn two type under understand until up update use usually version
    wait want way week well whole without wonder word work world worry wow write wrong yeah year yep yes yesterday yet
    一 不 上 下 个 人 会 但 做 再 出 到 去 又 可 多 大 天 太 好 对 小 帮 开 很 想 把 时 来 没 点 现
    用 看 真 给 能 行 要 让 说 请 谢 还 里 一下 一起 不错 今天 可以 喜欢 好吧 帮忙 感觉 明天 时候 昨天 没有
    现在 知道 继续 觉得 谢谢 还有 问题 非常 需要 早上 晚上
    一个 代码 修复 修改 函数 分支 删除 处理 提交 文件 日志
    更新 检查 测试 添加 版本 运行 错误 页面 使用 多久 多少 如何 遇到
    不会 不能 但是 可能 因为 如果 已经 应该 所以 无法 然后 虽然 而且
""")

# Words that date an event, as in "we went last Friday". A question that asks when prefers passages with one.
TIME_WORDS = """
    ago last next yesterday today tonight tomorrow recently week weekend month year
    monday tuesday wednesday thursday friday saturday sunday
"""

# Forms that no stemmer joins.
_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children kid kids, choose chose chosen choice, come came, decide decided decision, die died death,
    dig dug, draw drew drawn, drink drank, drive drove driven, eat ate eaten, fail failed failing fails failure,
    fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown, foot feet, forget forgot forgotten,
    freeze froze frozen, get got gotten, give gave given, go went gone goes, grow grew grown, hang hung, hear heard,
    hide hid hidden, hold held, index indices, keep kept, know knew known, lead led, leave left, lend lent, lose lost,
    make made, man men, mean meant, meet met, mouse mice, pay paid, person people, rebuild rebuilt,
    rewrite rewrote rewritten, ride rode ridden, run ran, say said, see saw seen, seek sought, sell sold, send sent,
    shoot shot, sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen,
    stick stuck, swim swam, take took taken, teach taught, think thought, throw threw thrown, tooth teeth,
    understand understood, wake woke, wear wore worn, win won, woman women, write wrote written
"""
OTHER_FORMS = {word: group.split() for group in _IRREGULAR.split(",") for word in group.split()}

# Words that people swap freely when they talk about work or about themselves.
_SYNONYMS = """
    upgrade update bump, remove delete drop, error exception failure, bug defect issue, crash abort, hang freeze stuck,
    slow latency, config configuration settings, doc docs documentation, folder directory dir, db database,
    auth authentication login, deploy release ship, dependency library package, repo repository, rename move migrate,
    enable allow support, vulnerability cve security, wrong incorrect invalid, duplicate twice, flaky intermittent,
    choose chose pick picked select, start begin, buy bought purchase, photo picture image pic, movie film, car vehicle,
    mother mom mum, father dad, trip travel vacation, job career, favorite favourite, price cost
"""
SYNONYMS = {word: group.split() for group in _SYNONYMS.split(",") for word in group.split()}


def is_everyday(word: str) -> bool:
    bases = [word.removesuffix(ending) for ending in ("", "s", "d", "ed", "ing")] + [word.removesuffix("ing") + "e"]
    return not EVERYDAY_WORDS.isdisjoint([*bases, *OTHER_FORMS.get(word, ())[:1]])


def is_small_talk(text: str) -> bool:
    """Whether no word of a text could make recall sure. It lets a hook skip the search, and the imports of one."""
    words = "".join(char if char.isalnum() else " " for char in text.lower()).split()
    return all(
        word in FUNCTION_WORDS or word in ASKING_WORDS or word.isdigit() or len(word) == 1 or is_everyday(word)
        for word in words
    )
