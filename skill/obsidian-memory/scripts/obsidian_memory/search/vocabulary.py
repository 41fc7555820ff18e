"""What we know of words beforehand. A small vault cannot teach which words are ordinary."""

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
ASKING_VERBS = _words("""
    choose chose chosen decide decided discuss discussed happen happened know mention mentioned pick picked recall
    remember remind seen
""")
ASKING_WORDS = ASKING_VERBS | _words("""
    already decision decisions earlier instead note notes previously reason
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

QUESTION_WORDS = _words("who whom what which when where why how")
# A question with one of these asks for a person, and these are the stems by which a vault files people.
WHO_WORDS = _words("who whom whose anyone anybody someone somebody 谁")
PEOPLE = _words("person peopl contact")


# A paragraph for each language: Spanish, Portuguese, French, Italian, German, Dutch, Swedish, Polish, Turkish,
# Indonesian, Vietnamese, Russian and Ukrainian, Arabic, Hindi, Korean, and Thai.
_FILLER = """
adelante ahora al algo aquí así bien buenas bueno buenos claro como con continúa cuando cómo de del días el ella en
entiendo es esa ese eso esta esto está estás favor funciona gracias hace hacer hay haz hazlo hola la las le listo lo
los me mi mucho muchas muy más nada no nos otra para perfecto pero por porque puede puedes que qué se ser si sigue sin
son su sí también te todo tu un una vale vamos vez ya yo

agora ao as assim bem bom certo com como continuar continue da das de dia do dos ele em então essa esse esta este está
eu favor faz fazer foi isso isto já mais mas me muito na no nos não obrigada obrigado oi olá os ou para perfeito pode
por porque que se sem ser sim são também tem tudo um uma você ótimo

accord alors au aussi avec beaucoup bien bon bonjour ce cela ces cette comme comment continue dans de des du elle en
encore est et faire fait il je la le les maintenant mais marche me merci moi ne non nous on ou oui par parfait pas
peut peux plaît plus pour pourquoi qu que qui quoi salut sans se si sont sur te tout très tu un une va vas vous ça
être

adesso allora anche bene buongiorno che ci ciao come con continua cosa così da del della di fare favore gli grazie ha
ho il in la le lo ma mi mille molto nel no non ora per perché perfetto più puoi può quello questa questo se si sono su
sì tutto un una va

aber alles als also am an auch auf aus bei bitte da danke dank dann das dass dem den der des die dies doch du ein eine
einen einfach er es für geht genau gut guten hallo hat ich im in ist ja jetzt kann kannst kein keine klar mach machen
mal man mir mit morgen nein nicht noch nur oder passt schon schön sehr sich sie sind so und uns vielen von war warum
was weil weiter wenn wie wir wird zu zum zur

aan als alsjeblieft bedankt dan dank dat de die dit doe door een en er ga geen goed hallo heeft het hoe ik in is ja je
kan maar met naar nee niet nog nu om ook op prima te van verder voor waarom wat we wel ze zijn zo

att av bra de den det du en ett fortsätt för har hej hur inte ja jag kan med men mycket nej nu och om på som så tack
till vad varför vi är

ale bardzo być co cześć czy dalej dla dlaczego do dobrze dziękuję dzięki jak jest już może można na nie od po proszę
się są tak tego teraz to za że

ama ben bir bu da daha de devam değil ederim et evet gibi güzel harika hayır ile için iyi lütfen merhaba mi mı nasıl
ne neden sen tamam teşekkür teşekkürler var ve yok çok şimdi şu

ada akan anda apa bagus baik bisa dan dari dengan di halo ini itu juga kamu kasih ke kenapa lanjut lanjutkan saja saya
sekarang sudah terima tidak tolong untuk ya yang

bạn cho chào các có cảm của gì không là làm một này rất rồi sao thể tiếp tôi tại tốt tục và vâng với xin đi đó được ơn

большое будет бы было вот все всё вы да давай дальше де для добре дякую ее если есть еще ещё же за из или как когда
ласка меня мне может можно мы на надо не нет но нужно ні он она от отлично очень по пожалуйста почему привет привіт
продолжай работает сделай сейчас спасибо так там теперь то тоже только тут ты уже хорошо це что чтобы чому що это этот
як

أن أنا إلى التي الذي الآن تابع جدا جزيلا جيد حسنا ذلك شكرا على عن فضلك في كيف لا لك لماذا ما مرحبا مع من نعم هذا هذه هل
هو يمكن

अच्छा अब आप और कर करें करो का कि की कृपया के को क्या क्यों जारी ठीक तो धन्यवाद नमस्ते नहीं पर बहुत भी में मैं यह रखें वह
सकते से हाँ है हैं हो

감사합니다 계속 계속해 고마워 고마워요 고맙습니다 그럼 그리고 네 아니요 안녕 안녕하세요 알겠습니다 없습니다 왜 이거 이제
있습니다 정말 좋습니다 좋아 좋아요 주세요 필요 합니다 해주세요

ขอบคุณ ขอบคุณครับ ขอบคุณค่ะ ครับ ค่ะ ทำต่อ สวัสดี สวัสดีครับ สวัสดีค่ะ โอเค ไม่ ใช่
"""


def is_everyday(word: str) -> bool:
    bases = [word.removesuffix(ending) for ending in ("", "s", "d", "ed", "ing")] + [word.removesuffix("ing") + "e"]
    return not EVERYDAY_WORDS.isdisjoint([*bases, *OTHER_FORMS.get(word, ())[:1]])


def foreign_filler(words: list[str]) -> set[str]:
    """Takes lower-case words. Another language's filler counts only where the text seems to be in that language.

    Else "bin", "os" and "var" could never be a subject.
    """
    said = set(words)
    shared = [said.intersection(language.split()) for language in _FILLER.split("\n\n")]
    foreign = max(shared, key=lambda found: len(found - FUNCTION_WORDS))
    return set() if len(foreign - FUNCTION_WORDS) < min(2, len(said)) and "".join(foreign).isascii() else foreign


def without_filler(words: list[str]) -> list[str]:
    foreign = foreign_filler(words)
    return [word for word in words if len(word) > 1 and word not in foreign and word not in FUNCTION_WORDS]


def is_grammar(piece: str) -> bool:
    """Of a piece of an identifier or of a script without spaces. Japanese writes its grammar in hiragana."""
    if piece.isascii():
        return piece in FUNCTION_WORDS
    return any("ぁ" <= letter <= "ゖ" or (letter >= "一" and letter in FUNCTION_WORDS) for letter in piece)


def is_ordinary(word: str) -> bool:
    return word.isdigit() or word in ASKING_WORDS or is_everyday(word)


def is_small_talk(text: str) -> bool:
    """Whether a text plainly has no telling word. It lets a hook skip the search, and the imports of one."""
    words = "".join(char if char.isalnum() else " " for char in text.lower()).split()
    return all(map(is_ordinary, without_filler(words)))
