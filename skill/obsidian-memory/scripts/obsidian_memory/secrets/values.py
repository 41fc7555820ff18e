"""What a name such as `DB_PASSWORD` or `cache_key` says about its value, and how that value is read and judged."""

from __future__ import annotations

from functools import lru_cache

from obsidian_memory.secrets import evidence
from obsidian_memory.secrets.view import compiled, match_end, words

# The kinds of name. Each is also the rule that a finding reports.
PASSWORD = "password"  # people choose it, so any value may be one
PASSPHRASE = "passphrase"  # the same, and it may hold spaces
PIN = "pin"
CREDENTIAL = "credential"  # an API key, a token or a secret: usually made by a machine
LOGIN = "login"  # a user's name and a password together, or else a random value
KEY = "key"  # the word has other meanings, so only a random value counts

# Every label holds one of these. Those that share a letter are found in one pass.
CUES = (b"auth", b"login", b"mnemonic", b"seed", b"totp")
CUE_PATTERNS = (rb"k(?:ey|en(?<=token))", rb"cre[td]", rb"p(?:ass|w|sk|hrase|in(?![a-z]))")
OTHER_SCRIPTS = {
    "密码": PASSWORD, "密碼": PASSWORD, "口令": PASSWORD, "授权码": CREDENTIAL, "密钥": CREDENTIAL, "秘钥": CREDENTIAL,
    "私钥": CREDENTIAL, "密鑰": CREDENTIAL, "金鑰": CREDENTIAL, "令牌": CREDENTIAL, "凭证": LOGIN, "凭据": LOGIN,
    "登录": LOGIN, "账号": LOGIN, "账密": LOGIN, "助记词": PASSPHRASE,
    "パスワード": PASSWORD, "비밀번호": PASSWORD, "пароль": PASSWORD, "Пароль": PASSWORD,
}  # fmt: skip

_KINDS = {
    **dict.fromkeys(words("password passwords passwort passwd pass pwd pw passcode psk"), PASSWORD),
    **dict.fromkeys(words("requirepass masterauth storepass keypass dbpass userpass rootpw bindpw"), PASSWORD),
    **dict.fromkeys(words("passphrase mnemonic"), PASSPHRASE),
    **dict.fromkeys(words("secret token"), CREDENTIAL),
    **dict.fromkeys(words("auth authorization credential credentials cred creds login"), LOGIN),
    **dict.fromkeys(words("key keys tokens secrets totp"), KEY),
    "pin": PIN,
}
_SECRET_KEYS = words("""
    api access secret private priv signing encryption master license licence account client app auth admin service
    shared preshared subscription deploy hmac jwt aes consumer unseal recovery write webhook crypto functions
    totp otp
""")
_PLAIN_KEYS = words("""
    cache sort idempotency primary foreign partition public pub publishable site host object row routing dedupe dedup
    page next continuation sync cursor lock hash unique lookup index blob file message shard issue
    translation gpg pgp cancel cancellation max input output resume fencing bucket
    socket recv csrf xsrf
""")
_ABOUT = words("""
    file path dir url uri endpoint name id ids env var ref arn length len size count limit ttl timeout expiry expires
    expiration type kind hash hashed digest fingerprint field label header prefix pattern regex policy reset hint prompt
    format algorithm method mode provider version address user username error message enabled required at budget usage
    input placeholder class store source command cmd helper scope chars rotation encoder hasher strength sha md
    checksum principal
""")
_WHICH = words("value prod production staging stage dev test live local old new")
# Words that present a random string as a name or a checksum.
_PUBLIC_WORDS = words("""
    id ids uid uuid guid cid kid jti hash sha md commit digest checksum integrity fingerprint thumbprint etag nonce
    cursor public pub pubkey publickey publishable pk phc sitekey address wallet tx txn transaction trace span request
    req msg message toolu call chatcmpl cmpl resp run thread asst file org user cus price sub pi cs evt acct ssh ecdsa
    base encoded cache revision rev version build image doc document folder sheet signature sig salt boundary
    verification challenge state job task order batch upload object ref dkim tenant acc account customer cust project
    prj team workspace event invoice inv payment txid item record device deployment dpl sess session conv conversation
""")
SECRET_WORDS = frozenset(_KINDS) - {"pin", "login", "pw", "mnemonic"} | {"apikey", "bearer"}

SHORTEST_KEY = 20
_LONGEST = 300  # enough to judge by; a longer value is read to its end only once it has been accepted
_CLOSERS = {"“": "”", "‘": "’", "「": "」", "【": "】"}  # any other quote closes itself
_OPENER = r"""[bruN@]? (?: ["']{2} (?=["']\w) )? ( \\" | ["'] ) | ( [`“‘「【] | \*\*(?=\w) | &quot; )"""
_BARE = r"""[!\#-&(-\[\]-_a-{}~…]*"""  # printable, but for quotes, the backslash and the bar
# A backslash before a sign is the escape of a shell, or of a Markdown formatter.
_INNER_SIGNS = r"""(?: (?: (?: ['"|] | \\(?![nrt]) ) [A-Za-z0-9] | \\[!\#$&*_~] ) [\w!\#$%&*+@^~-]* )*"""
_EMPHASIS_END = r"(?: ~~ | (?<=[.,;)]) (?: == | _ | \*\*? ) ) \Z"
_NEXT_FIELD = r"[&;,] [A-Za-z_][\w.-]+ = | </ | /> | <br"

# What people write after `password:` that is no password, and the defaults that every tutorial prints.
_ORDINARY = words("""
    none null nil true false yes no on off empty blank unset unknown undefined optional default same other hidden string
    str text int bytes bool boolean number object any varchar value user username admin root guest test demo postgres
    mysql redis mongo rabbitmq minioadmin changeit vault keychain keyring bitwarden lastpass keepass bcrypt scrypt
    plain plaintext prompt stdin environment invalid incorrect wrong correct weak strong secure below above never always
    manual random unavailable mandatory present absent failure success error pending reset input field hunter
    mypassword mypass mysecret mysecretpassword yourpassword newpassword compat files
""")


@lru_cache(maxsize=4096)
def name_kind(name: str) -> str:
    """The kind of secret that `name` announces, or "" for none."""
    said = evidence.parts(name)
    for index in reversed(range(len(said))):
        kind = _word_kind(said[index - 1] if index else "", said[index])
        if kind is None:
            continue
        rest = said[index + 1 :]
        if not _ABOUT.isdisjoint(rest) or len(rest) > 2:
            return ""
        # In `DB_PASSWORD_PROD` the last word only says which password, but in `tokenCache` it names another thing.
        return KEY if kind and not name.isupper() and not _WHICH.issuperset(rest) else kind
    return ""


def is_public_name(name: str) -> bool:
    """Does the name end by calling its value an id, a checksum or a key that is no secret?"""
    *_, previous, last = "", "", *evidence.parts(name)
    is_id = last.endswith("id") and not last.endswith(("aid", "did", "lid", "oid", "pid", "rid"))
    return is_id or last in _PUBLIC_WORDS or _word_kind(previous, last) == ""


def _word_kind(previous: str, word: str) -> str | None:
    """None for a word that is no label; "" for a label that the word before it makes harmless."""
    if word == "phrase":
        return PASSPHRASE if previous in ("pass", "seed", "recovery", "secret", "mnemonic") else None
    if word == "seed":
        return PASSPHRASE if previous == "wallet" else CREDENTIAL if previous in ("totp", "otp", "mfa", "fa") else None
    if word == "pass" and previous in ("first", "second", "last", "next", "one", "single", "test", "tests"):
        return ""
    if word in ("key", "keys", "token") and previous in _PLAIN_KEYS:
        return ""
    if word in ("password", "passwd") and previous in ("hashed", "encrypted", "has", "forgot"):
        return ""
    if word.endswith(("key", "keys")) and (word.rpartition("key")[0] or previous) in _SECRET_KEYS:
        return CREDENTIAL
    if word in _KINDS:
        return _KINDS[word]
    if word.endswith(("password", "passwd", "pwd")) or word == "sshpass":
        return PASSWORD
    return CREDENTIAL if word.endswith(("secret", "token")) else None


class Value:
    """`text` stands from `start` to `end`, inside quotes if `quote` holds one. `past` is beyond those."""

    def __init__(self, source: str, start: int, end: int, quote: str = "") -> None:
        self.start, self.end, self.quote = start, end, quote
        self.text, self.past = source[start:end], end + len(quote)


def read_value(text: str, at: int) -> Value:
    """The quoted string at `at`, or else the word there, less the punctuation that follows it."""
    opener = compiled(_OPENER).match(text, at)
    if opener:
        at, quote = opener.end(), opener[1] or opener[2]
        line = text[at : at + _LONGEST].partition("\n")[0]
        length = (line.replace('\\"', "..") if quote == '"' else line).find(_CLOSERS.get(quote, quote))
        if length >= 0:
            inner = read_value(text, at) if quote == "**" and line[0] != "*" else None
            return inner or Value(text, at, at + length, quote)
    word = text[at : match_end(_BARE, text, at, at + _LONGEST)]
    if word.isalnum():
        return Value(text, at, at + len(word))
    field = compiled(_NEXT_FIELD).search(word)
    word = word[: field.start()] if field else word
    if not word.endswith("..."):
        word = compiled(_EMPHASIS_END).sub("", word).rstrip(".,;:)]}>?") if len(word) < _LONGEST else word
    return Value(text, at, at + len(word))


def read_passphrase(text: str, first: Value, kind: str) -> Value | None:
    """The unquoted words from `first` to the end of the clause, if they are a passphrase."""
    if first.quote or kind not in (PASSWORD, PASSPHRASE):
        return None
    phrase = compiled(r"[a-z]{3,12} (?: \ [a-z]{3,12} ){2,23} (?! \ ?[\w`\[(=] )").match(text, first.start)
    # After "password:" plain words are more often a remark, unless they are the groups of an app password.
    if not phrase or (kind == PASSWORD and not _is_generated(phrase[0])):
        return None
    if phrase[0].count(" ") < 6 and phrase[0].partition(" ")[0].endswith(("ed", "ly")):
        return None  # "is stored offline today"
    return Value(text, *phrase.span()) if is_secret(kind, phrase[0]) else None


def whole_end(text: str, value: Value) -> int:
    """Where an accepted value ends, even if it was too long to be read whole or has a quote or a bar inside."""
    start = value.end if len(value.text) < _LONGEST else match_end(_BARE, text, value.end)
    return start if value.quote else match_end(_INNER_SIGNS, text, start)


@lru_cache(maxsize=256)
def is_secret(kind: str, value: str, literal: bool = False) -> bool:
    """Is `value` a secret, given a name of this kind?

    `literal` says that the syntax leaves no doubt that it is data, as in a quoted string or a line of a .env file.
    """
    is_word = len(value) < 16 and value.isalpha() and value[1:].islower()
    shortest = SHORTEST_KEY if kind in (KEY, LOGIN) else 4
    if len(value) < shortest or (is_word and not literal) or evidence.is_stand_in(value):
        return False
    if value.isdigit():
        return {PIN: 4, PASSWORD: 6, PASSPHRASE: 6, CREDENTIAL: 16}.get(kind, _LONGEST) <= len(value)
    if kind in (PASSWORD, PASSPHRASE):
        return (
            (evidence.is_password(value) and (literal or not _names_a_secret(value)))
            or _is_generated(value)
            or (literal and _is_chosen(value))
            or (evidence.is_passphrase(value, 3 if kind == PASSPHRASE else 4) and not _has_secret_word(value))
        )
    if kind == PIN or " " in value or not value.isascii() or evidence.is_code(value):
        return False
    if value.startswith("0x") and len(value) == 42:
        return False  # the public address of a coin or a wallet
    if kind == CREDENTIAL:
        if literal and len(value) >= 8 and not compiled(r"[:*]").search(value) and evidence.is_password(value):
            return evidence.is_random(value) or not _names_a_secret(value)
        return evidence.is_random(value, 12 if evidence.has_both_cases(value) else 16) or evidence.is_long_hex(value)
    return _is_one_random_piece(value)


def _is_generated(value: str) -> bool:
    if compiled(r"[a-z]{4} (?: \ [a-z]{4} ){3}").fullmatch(value):  # how app passwords are shown
        return evidence.oddness(value) > 0.2
    return " " not in value and value.isascii() and evidence.is_random(value) and not evidence.is_code(value)


def _is_one_random_piece(value: str) -> bool:
    if compiled(evidence.UUID).search(value) or ":" in value:
        return False
    longest = max(value.split("/" if value.islower() else " "), key=len)
    if not evidence.has_both_cases(value):
        longest = max(compiled(r"[-_.]").split(longest), key=len)
    return evidence.is_random(longest, 20) or evidence.is_long_hex(longest)


def _has_secret_word(value: str) -> bool:
    return not SECRET_WORDS.isdisjoint(evidence.parts(value))


def _names_a_secret(value: str) -> bool:
    """`new_password2` and `oauth2Token` are variables, but `Password123` and `secret99` are somebody's choice."""
    name = compiled(r"[a-z]+\d? (?: [-_][a-z0-9]+ | [A-Z][a-z]+\d? )+ | (?: password|passwd|pass|token|secret|key )\d")
    return bool(name.fullmatch(value)) and _has_secret_word(value) and not compiled(r"\d\d").search(value)


def _is_chosen(value: str) -> bool:
    """Could someone have picked this as a password, though it has no digit or sign?"""
    if " " in value or not value.isascii() or value.lower() in _ORDINARY or len(value) < 5:
        return False
    if value.lower().endswith(("ed", "ing", "tion", "ly", "able")) or compiled(r"[A-Z_]+|[A-Z][a-z]+").fullmatch(value):
        return False  # a state, a constant, or the label of a field
    if not evidence.SMALL_WORDS.isdisjoint(evidence.parts(value)):
        return False
    return not _has_secret_word(value) and not evidence.is_code(value) and not evidence.is_term(value)
