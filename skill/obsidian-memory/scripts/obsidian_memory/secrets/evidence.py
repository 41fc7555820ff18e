"""What a value says about itself: is it random, a likely password, a stand-in, or code?"""

from __future__ import annotations

from functools import lru_cache

from obsidian_memory.secrets.view import compiled, words

# The letters that commonly follow each letter: 96% of the pairs in English words and names in code, 44% of random ones.
_FOLLOWERS = {
    "a": "bcdfgiklmnprstuvwxy", "b": "aceijlorsuy", "c": "acehiklmorstuy", "d": "adeilorstu",
    "e": "abcdefgiklmnopqrstvwxy", "f": "adefilorstu", "g": "aehilnorsu", "h": "aeiortu", "i": "abcdefglmnoprstvxz",
    "j": "aeou", "k": "aeils", "l": "acdefilopstuy", "m": "abdeilmopsu", "n": "acdefgiklnopstuv",
    "o": "abcdfgiklmnoprstuvw", "p": "adeiloprstuy", "q": "u", "r": "acdefgiklmnoprstuvy", "s": "acefghiklmoprstuwy",
    "t": "acdefhilmnoprstuwy", "u": "abcdefgilmnprst", "v": "aeio", "w": "aehinors", "x": "ceipt", "y": "enpst",
    "z": "ae",
}  # fmt: skip
_RANDOM = 0.45  # words score about 0.1, camelCase 0.25, random letters and digits 0.7
_RANDOM_LETTERS = 0.3  # in one case and with no digit, random letters score only about 0.55

UUID = r"[0-9a-fA-F]{8} (?: -[0-9a-fA-F]{4} ){3} -[0-9a-fA-F]{12}"

_BRACKETS = tuple("<{[()}")
_STAND_IN_STARTS = ("$(", "%(", "#{", "@{", "~/", "./", "../", "vault:", "arn:", "env:", "enc[", "enc(", "--", "[[")
_STAND_IN_PARTS = (
    "***", "...", "…", "://", "example", "redacted", "placeholder", "changeme", "change_me", "change-me",
    "replaceme", "replace_me", "replace-me", "dummy", "0000000000", "{{", "${", "](",
)  # fmt: skip
_STAND_IN_WORDS = words("your yours here my fake sample insert todo tbd xxx foo some mock")
_REFERENCE = r"""
    \$ (?: [A-Z_][A-Z0-9_]* | [a-z_]+ (?:[A-Z][a-z]+)* \d? | env:.* ) (?: [-./:[].* )?       # a variable
  | % (?: \w+% | [sdrv] (?: \W.* )? ) | @\w+@ | __\w+__ | [*&:@!?] [A-Za-z_]+ (?: [.-][a-z_]+ )*  # a slot in a template
  | (?: \{\w+\} )? \$ (?: \d\w?\$ | argon2 ) .*                                              # a password's hash
  | 0x [0-9A-Fa-f]{1,8}                                                                      # a number
  | \*\..* | .* (?: \[ \^? (?: A-Z | a-z | 0-9 ) | \(\?[:=!] | \[\\[wd] ) .* | \^ .* [}+*)] \$   # a pattern
  | \^ (?: [a-z0-9-]+ | [A-Za-z0-9]{8} )                                                     # a block id
  | (?: /(?:[a-z_.]|Users)[\w.-]* ){2,} /? | /[a-z-]+ \?\w+=.* | [A-Za-z]:\\.*
  | [a-z_.-]+ (?: /[a-z_.][a-z0-9_.-]* )+ (?: \#[\w-]+ )?
  | [\w./-]+ \. (?: pem|key|json|txt|env|ya?ml|p12|pfx|jks|crt|pub|md|py|[jt]sx?|sh|xml|toml|conf|java|go|rs|kdbx|gpg
                | css|html|png|log ) (?: :\d+ )?                                             # paths and files
"""
_CODE = r"""
    [!*&@]? [A-Za-z_][\w$]* (?: (?: \??\. | :: | -> ) [A-Za-z_][\w$]* )* [(\[<] .*
  | [A-Za-z_]\w* (?: (?: \??\.\#? | :: | -> ) [A-Za-z_]\w* )+ (?: ! | [,&)}?;].* )?
"""
# Names that mix letters with digits or signs, and so would pass for passwords in a sentence.
_TERM = r"""(?i)
    (?: argon|sha|md|aes|rsa|pbkdf|[hrep]s|base|utf|oauth|auth|ed|x|pkcs|ipv|tlsv?|ssl|https?|fido|chacha|iso|rfc|nist
      | fips|u?int|float|varchar|char|bytes?|python|win|log|ec|secp|krb|[ks]|ntlmv|saml|uuidv?|latin|cp|\w+-sha
      | [bs]crypt | sm | py | [bcep](?=2[bcep]\b)
    ) [\#-]? [vn]? \d{1,5}
    (?: [a-z]{1,3} \d? | (?-i: (?: [A-Z]{0,4} [a-z]{3,9} (?![a-z]) ){1,3} (?: [A-Z]{3} \d* )? ) )?
    (?: [-_./+] \w+ )*
  | (?: 1password | 2fa | v\d+ | q[1-4] | p\d\d? ) (?: [-./] \w+ )*
  | [~<>]? \d [\d.,:/+%-]* (?: [a-z]{1,3} | (?:char|digit|bit|byte|day|hour|min|sec|week|month|year|word|token)[a-z]* )?
    (?: [-/] [a-z]+ )*
  | \d{4}-\d\d-\d\d .* | (?-i: [A-Z]+ | [a-z]+ ) (?: -\d{1,5} )+ | (?: pr | mr | issue | bug ) [\#!] \d+
  | [\w.+-]+ @ [\w-]+ (?: \.[a-z]{2,} )+ | [\w-]+ (?: \.[\w-]+ )* \.[a-z]{2,8} (?: :\d+ )?
  | [\w.-]+ @ localhost | (?-i: [a-z]+ (?: \.[a-z][a-z0-9-]* ){2,} = )
  | (?-i: [A-Z][A-Z0-9]* (?: _[A-Z0-9]+ )+ | [a-z_-]+ = .* | [@\#] [a-z0-9_-]+ )
"""
SMALL_WORDS = words("""
    a an the is are was were be been not no in on at to of for from by with as and or but if it its this that you your
    we our must should can will has have do does see use enter please never always only also still very same just kept
    written down up out too long short safe somewhere every each more than when then else
    once during after before about into until per via without which there they their any all one words characters
""")


def parts(name: str) -> list[str]:
    """The lower-case words in a name or a phrase, split at signs, digits and changes of case."""
    return [part.lower() for part in compiled(r"[A-Z]?[a-z]+ | [A-Z]+(?![a-z])").findall(name)]


@lru_cache(maxsize=256)  # several judgements of one value ask for it
def oddness(value: str) -> float:
    """The share of neighbouring letters and digits that words would not put side by side."""
    pairs = list(map(_is_odd, value, value[1:200]))
    return pairs.count(True) / max(len(pairs) - pairs.count(None), min(len(value), 200) / 3, 1)


@lru_cache(maxsize=16384)
def _is_odd(left: str, right: str) -> bool | None:
    """None for a pair that says nothing."""
    if left.isalpha() and right.isalpha():
        return (left.islower() and right.isupper()) or right.lower() not in _FOLLOWERS.get(left.lower(), "")
    both = (left + right).strip("!#$%^&*")  # no name or path has these signs among its letters
    return True if both.isalnum() and not (left + right).isdigit() else None


def is_random(value: str, shortest: int = 16) -> bool:
    least = _RANDOM_LETTERS if len(value) >= 16 and value.isalpha() and not has_both_cases(value) else _RANDOM
    return len(value) >= shortest and oddness(value) >= least and len(set(value)) > min(len(value) // 3, 7)


def is_hex(value: str) -> bool:
    return not value.lower().strip("0123456789abcdef-")


def is_long_hex(value: str) -> bool:
    return len(value) >= 24 and is_hex(value)


def is_commit(value: str) -> bool:
    """The fingerprint of a public key has this shape too."""
    return len(value) == 40 and is_hex(value)


def has_both_cases(value: str) -> bool:
    return not value.islower() and not value.isupper() and value.lower() != value


def is_scrambled(value: str, shortest: int = 16) -> bool:
    """Random, with many letters of each case: unlike hashes, most ids, and names with a hash in them."""
    rarer_case = min(sum(map(str.isupper, value)), sum(map(str.islower, value)))
    return rarer_case * 7 >= len(value) and is_random(value, shortest) and not is_hex(value[2:])


def is_stand_in(value: str) -> bool:
    """A placeholder, a mask, a variable or a path: something written where the secret would go."""
    lower = value.lower()
    if lower.startswith(_STAND_IN_STARTS) or any(part in lower for part in _STAND_IN_PARTS):
        return True
    if len(value) < 32 and ("abcdefgh" in lower or "1234567890" in value):
        return True
    if "xxxx" in value or "XXXX" in value or len(set(value)) < 3 or compiled(_REFERENCE).fullmatch(value):
        return True
    if value.startswith(_BRACKETS):
        return " " in value or not value.isascii() or not is_random(value, 10)
    return not _STAND_IN_WORDS.isdisjoint(compiled(r"[-_.\ ]").split(lower)) and not is_random(value)


def is_code(value: str) -> bool:
    """A call, an index or an attribute."""
    if not compiled(_CODE).fullmatch(value):
        return False
    return not is_random(value, 12) and not is_random(compiled(r"[(\[<]").split(value)[0], 6)


def is_term(value: str) -> bool:
    """The name of an algorithm, a version, an amount, a date, a ticket, an address or a constant."""
    return bool(compiled(_TERM).fullmatch(value))


def is_password(value: str) -> bool:
    """Would this stand out in a sentence as something no one would write but as a password?"""
    if len(value) < 6 or not value.isascii() or value.lower() == value.upper() or " " in value:
        return False
    if value.isalnum() and has_both_cases(value) and len(value) >= 8:
        is_choppy = value.isalpha() and len(parts(value)) * 3 >= len(value) and oddness(value) > 0.3
        if is_choppy or is_random(value, 10):
            return True
    if is_code(value) or is_term(value):
        return False
    if compiled(r"[A-Za-z0-9+/]{6,}={1,2}").fullmatch(value):
        return True
    if compiled(r"[a-z0-9]+ (?: [-_/][a-z0-9]+ )+").fullmatch(value):  # a slug, unless a part of it is made up
        return is_random(value, 12) or bool(compiled(r"[a-z]{4}\d\d | [a-z]{2}[0134][a-z]{2}").search(value))
    return bool(compiled(r"\d | [!@\#$%^&*?+~] .* \w").search(value.strip("*"))) or is_random(value, 12)


def is_made_up(value: str) -> bool:
    """More than `is_password` asks, for where a name with a version is as likely: `Walnut31`, but not `WebAuthn2`."""
    return is_password(value) and (is_random(value, 10) or bool(compiled(r"\d.*\d | [!@\#$%*]").search(value)))


def is_passphrase(value: str, fewest: int) -> bool:
    """Several words in a row that make no sentence."""
    if not compiled(r"[A-Za-z]{2,12}\d{0,4} (?: [-\ .] (?: [A-Za-z]{2,12}\d{0,4} | \d{1,4} ) )+").fullmatch(value):
        return False
    said = compiled(r"[-\ .]").split(value.lower())
    allowed = len(said) // 6 if len(said) >= 12 else 0  # the word lists of wallets hold a few small words
    return len(said) >= fewest and sum(word in SMALL_WORDS for word in said) <= allowed
