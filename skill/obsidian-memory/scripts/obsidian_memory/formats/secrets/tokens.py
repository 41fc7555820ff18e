"""Long random words, judged by their own shape and by the words that lead up to them."""

from __future__ import annotations

from obsidian_memory.formats.secrets import evidence, providers
from obsidian_memory.formats.secrets.names import SECRET_WORDS
from obsidian_memory.formats.secrets.private_keys import key_rows
from obsidian_memory.formats.secrets.view import compiled, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from obsidian_memory.formats.secrets.view import Span, View

_SHORTEST = 20
_LONGEST = 400  # past this a random word with no provider's mark is data, such as an image
_SECRET_PREFIXES = SECRET_WORDS - {"key", "keys", "auth"} | words("sk rk ak pat tok sec live priv private api")
# Words that present a random string as a name or a checksum.
_PUBLIC_WORDS = words("""
    id ids uid uuid guid cid hash sha md commit digest checksum integrity fingerprint thumbprint etag nonce cursor
    public pub pubkey publickey publishable pk site sitekey address wallet tx txn transaction trace span request req
    msg message toolu call chatcmpl cmpl resp run thread asst file org user cus price sub pi cs evt acct ssh ecdsa
    base encoded page next continuation cache idempotency revision rev version build image doc document folder sheet
    signature sig salt boundary verification challenge state job task order batch upload object ref client dkim
""")
_UNLIKE_A_NAME = (
    r"[A-Z0-9] (?: (?<=\d)[A-Za-z] | [A-Z]{15} | [a-z]?[A-Z] (?: [a-z]{1,2}[A-Z] | [a-z]?[A-Z][\da-z]{1,2}(?![a-z]) ) )"
)
_PREFIXED = r"((?: [a-z][a-z0-9]{0,11} [-_.] ){1,4} | (?: [A-Z][A-Z0-9]{1,11} [-_.] ){1,3}) ([A-Za-z0-9][\w-]{19,})"
# Places where a random value is a credential though nothing calls it one.
_BEARING = r"""(?ix)
    (?: \bbearer \ + | [?&;] (?: sig | signature | x-(?:amz|goog)-signature | code | hmac ) =
      | \b (?: session | sessionid | jsessionid | phpsessid | sid | \w+_session ) = (?: s%3A )?
      | \bcookie\b .* (?: sess | sid | auth | login | remember | jwt ) [\w.-]* = (?: s%3A )?
      | (?: //hooks?\. | /(?:incoming)?(?:web)?hooks?/ ) (?: \S*/ )?
      | \b (?: pepper | seed | hmac | dsn | \w+_pat | \w+_sk ) ["']? \ ?[=:]\ ? ["']?
    ) \Z
"""


def tokens(view: View) -> Iterator[Span]:
    text, done = view.text, 0
    for start, end in view.long_words(_SHORTEST):
        if end <= done or not _may_be_random(text[start:end]):
            continue
        spans = _by_shape(view, max(start, done), end) or _by_evidence(view, start, end)
        for span in spans:
            done = max(done, span[1])
            yield span


def _may_be_random(word: str) -> bool:
    """A quick way past the long names in code, which are nearly all the long words there are."""
    return bool(compiled(_UNLIKE_A_NAME).search(word))


def _by_shape(view: View, start: int, end: int) -> list[Span]:
    text = view.text
    if evidence.is_hex(text[start:end]):
        return []
    key = compiled(providers.KEY_START).match(text, start) and key_rows(text, start, 0)
    if key:
        return [key]
    spans = []
    # A few shapes begin before the word, with digits and a colon or with slashes.
    for token in compiled(providers.TOKEN).finditer(text, max(0, start - 11), end):
        tail = token["tail"]
        if (
            token.end() > start
            and not evidence.is_stand_in(token[0].replace("0000", ""))
            and (not tail or _is_tail(tail))
        ):
            spans.append((token.start(), _padded_end(view, token.end()), "provider-token"))
    return spans


def _is_tail(tail: str) -> bool:
    """Random, and not words around a short hash, as in the name of a branch or a pod."""
    longest = max(compiled(r"[-_.]").split(tail[:_LONGEST]), key=len)
    if evidence.has_both_cases(tail):
        return evidence.oddness(tail) > 0.38 or evidence.is_random(longest)
    return evidence.is_random(longest) or (len(longest) >= 24 and evidence.is_hex(longest)) or evidence.is_hex(tail)


def _padded_end(view: View, end: int) -> int:
    """Take in the rest of a token in base64, whose signs end a word."""
    more = compiled(r"(?: [+/] [\w+/-]{0,2000} (?=[=\s\"'`]|\Z) )? (?: =+(?!\w) | (?:%3[Dd])+ )?").match(view.text, end)
    if not more or ("/" in more[0] and "+" not in more[0] and not evidence.is_random(more[0], 6)):
        return end
    return more.end()


def _by_evidence(view: View, start: int, end: int) -> list[Span]:
    text = view.text
    if text[start - 1 : start + 1] in ("\\n", "\\t"):
        start += 1
    word = text[start:end].rstrip(".")
    if len(word) > _LONGEST or evidence.is_stand_in(word):
        return []
    end, before = start + len(word), view.before(start, 120)
    if compiled(_BEARING).search(before) and (evidence.is_random(word) or evidence.is_hex(word)):
        encoded = compiled(r"(?: %[0-9A-Fa-f]{2} [\w.-]* )*").match(text, end)
        return [(start, _padded_end(view, encoded.end() if encoded else end), "credential")]
    if before.endswith(("/", "+", "@", "#", "^")) or text.startswith(("/", "+"), end):
        return []  # a piece of a path or of longer base64
    if _is_among_rows(text, start, end):
        return []
    if _is_token(word, _leading_words(before), padded=text.startswith("=", end)):
        return [(start, _padded_end(view, end), "random-token")]
    return []


def _is_among_rows(text: str, start: int, end: int) -> bool:
    """Is this one row of a certificate or of other wrapped base64?"""
    above = compiled(r"[A-Za-z0-9+/]{60} (?: \r?\n | \\n ) [\s>]* \Z").search(text, max(0, start - 80), start)
    return bool(
        above or (end - start >= 60 and compiled(r"(?: \r?\n | \\n ) [\s>]{0,20} [A-Za-z0-9+/]{60}").match(text, end))
    )


def _leading_words(before: str) -> str:
    """What the nearest telling word makes of the value: "secret", "public" or ""."""
    for word in reversed(evidence.parts(before)[-8:]):
        if word in _PUBLIC_WORDS:
            return "public"
        if word in SECRET_WORDS:
            return (
                "public"
                if compiled(
                    r"(?i) (?: pub(?:lic|lishable)? | site | page | next | host ) [-_\ ]? (?: key | token )"
                ).search(before)
                else "secret"
            )
    return "public" if any(word in before for word in ("公钥", "哈希", "编号", "地址", "指纹")) else ""


def _is_token(word: str, lead: str, padded: bool) -> bool:
    prefixed = compiled(_PREFIXED).fullmatch(word)
    if prefixed:
        prefix, tail = evidence.parts(prefixed[1]), prefixed[2]
        if not _PUBLIC_WORDS.isdisjoint(prefix) or not _is_tail(tail):
            return False
        if not _SECRET_PREFIXES.isdisjoint(prefix) and (evidence.has_both_cases(tail) or len(tail) >= 32):
            return not compiled(evidence.UUID).search(tail) or lead == "secret"
        return lead != "public" and len(tail) >= 30 and evidence.has_both_cases(tail) and evidence.is_random(tail)
    if not evidence.has_both_cases(word) or evidence.is_hex(word.removeprefix("0x")) or not evidence.is_random(word):
        return False
    if lead:
        return lead == "secret" and len(word) >= 24 and "." not in word
    return len(word) >= 32 and word.isalnum() and not padded and not _is_address(word) and not _is_encoded_text(word)


def _is_address(word: str) -> bool:
    """Content and wallet addresses are base58, which leaves out 0, O, I and l; ids of shared files begin with 1."""
    return not set("0OIl").intersection(word) or word.startswith(("1", "AAAA"))


def _is_encoded_text(word: str) -> bool:
    from binascii import a2b_base64

    return a2b_base64(word[: len(word) // 4 * 4]).isascii()
