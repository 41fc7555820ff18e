"""Long random words and private keys, judged by their own shape and by the words that lead up to them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from obsidian_memory.secrets import evidence
from obsidian_memory.secrets.values import CREDENTIAL, SECRET_WORDS, is_public_name
from obsidian_memory.secrets.view import LINE_BREAK, Span, View, compiled, words

_LONG_WORD = b"w" * 20
_LONGEST = 400  # past this a random word with no provider's mark is data, such as an image
_ID_STARTS = ("1", "6L", "Qm", "AAAA", "WebKit")  # Drive, reCAPTCHA, IPFS, public SSH keys and forms' boundaries
_SECRET_PREFIXES = SECRET_WORDS - {"key", "keys", "auth"} | words("sk rk ak pat tok sec live prod priv private api")
# Nearly all long words are names in code, and these seldom hold a digit before a letter or a huddle of capitals,
# or mix their cases after a short prefix.
_UNLIKE_A_NAME = r"""
    [A-Z0-9] (?: (?<=\d)[A-Za-z] | [A-Z]{15} | [A-Z][a-z] .{0,12} [A-Z]{2}
               | [a-z]?[A-Z] (?: [a-z]{1,2}[A-Z] | [a-z]?[A-Z][\da-z]{1,2}(?![a-z]) ) )
  | \A .{1,12} [-_] (?: [A-Za-z0-9]{30} | .{0,30} [a-z][A-Z] )
"""
_PREFIXED = r"( (?: [a-z][a-z0-9]{1,11} [-_.] ){1,4} | (?: [A-Z][A-Z0-9]{1,11} [-_.] ){1,3} ) ( [\w-]{14,} )"
# Places where a random value is a credential though nothing calls it one.
_BEARING = r"""(?i)
    (?: \bbearer \ + | [?&;] (?: sig | signature | x-(?:amz|goog)-signature | code | hmac | key | ak ) =
      | \b app_?id =
      | \b (?: session | sessionid | jsessionid | phpsessid | sid | \w+_session ) = (?: s%3A )?
      | \bcookie\b .* (?: sess | sid | auth | login | remember | jwt ) [\w.-]* = (?: s%3A )?
      | (?: //hooks?\. | /(?:incoming)?(?:web)?hooks?/ ) (?: \S*/ )?
      | / (?: (?:password.)? reset (?:.password)? | invites? | magic.link ) /
      | (?<![?&]) (?: \b | _ ) (?: pepper | hmac | seed | cookie | sk | pat ) ["']? \ ? (?: [=:：是为] | is ) \ ? ["']?
      | " (?: d | p | q | dp | dq | qi | k ) \\?": \ ? \\?"  # the private parts of a JSON Web Key
      | (?: fernet | hmac [\w.]* | \b jwt \. \w+ ) \( (?: .* , \ ? )? b? \\?["']
      | \b (?: authenticate | authorize ) [sd]? \ (?: with | using ) \ [`"']?
    ) \Z
"""
_BASE64_REST = r"""
    (?P<more> [+/] [A-Za-z0-9+/]* )?
    (?: =+(?!\w) | =[A-Z0-9]{8} (?![A-Za-z0-9]) | (?: %(?:2[BbFf]|3[Dd]) [A-Za-z0-9]* )+ )?  # padding, or a checksum
"""
_URL = r"""://[^\s"'<>`()]* \Z"""
_SECOND_HALF = r"(?: [:!,] | \ /\  ) ( [\w+/:-]{20,200} =* )"
_DATA = rf"[A-Za-z0-9+/]{{{_LONGEST},}}"
_ROW = r"[A-Za-z0-9+/]{60}"
_ROW_GAP = rf"(?: {LINE_BREAK} ){{1,2}}"  # Excalidraw leaves a blank line between rows

# The shapes that providers give their tokens. A prefix with a long random tail is found without an entry.
_PROVIDER_TOKEN = r"""
    (?: (?<![A-Za-z0-9]) | (?<=\\[nrt]) | (?<=%[0-9A-F]{2}) | (?<=/bot) )
    (?: (?: gh[pousr]_ | github_pat_ | gl(?:pat|ptt|dt|rt|cbt|oas|agent)- | gl(?:sa|c)_ | npm_ | pypi-A | hf_ | gsk_
          | r8_ | fw_ | xai- | pplx- | nvapi- | tvly- | [sr]k_(?:live|test|prod)_ | whsec_ | xox[a-z][-.] | xapp-
          | shp(?:at|ca|pa|ss)_ | do[opr]_v1_ | sq0(?:atp|csp)- | sbp_ | sb_secret_ | ntn_ | lin_api_ | figd_
          | hv[sbr]\. | dp\.(?:pt|st|sa|ct)\.(?:\w{2,9}\.)? | SG\. | ya29\. | GOCSPX- | AIza | AT[AC]TT | ATBB | AKCp
          | PMAK- | NRAK- | CFPAT- | AGE-SECRET-KEY-1 | tskey- | dckr_pat_ | rubygems_ | pul- | sntry[su]_ | xkeysib-
          | lsv2_ | pscale_ | sq[uap]_ | bkua_ | rnd_ | nfp_ | fm[12][ar]?_ | HRKU- | AVNS_ | npg_ | sk[-_.]
          | 1//0 | eyJrIjoi | ops_eyJ | ABSK | CLOJARS_ | EZ[AT]K | FLWSECK[-_] | sgp_ | SWMTKN-1-
          | dt0[cs]\d\d\. | y0_ | ALTAK- | mlsn\. | e2b_ | api_org_ | sl\.(?:u\.)?
          | re_ (?!\w*_\w*_) | EAA[A-Za-z] (?=[\w-]{60}) | t-g (?=\w{36})
          | oy2 (?=[a-z0-9]{43}(?![A-Za-z0-9])) | cio (?=[A-Za-z0-9]{32}(?![A-Za-z0-9]))
          | (?: dapi | key- | fc- ) (?=[0-9a-f]{32}(?![A-Za-z0-9])) | pat \w{14} \. (?=[0-9a-f]{64})
        ) (?P<tail> [\w-]{16,} (?: \.[\w-]{10,} )* )
      | (?: A[KS]IA | ABIA ) [A-Z0-9]{16} (?![A-Za-z0-9])
      | LTAI [A-Za-z0-9]{12,20} (?![A-Za-z0-9]) | AKID [A-Za-z0-9]{32} (?![A-Za-z0-9]) | AKLT [\w-]{20,}
      | (?<!/) A{21} [A-Za-z0-9%]{7,} | AAAA [\w-]{7} :APA91b [\w-]{100,}
      | SK [0-9a-f]{32} (?![A-Za-z0-9])
      | [0-9a-f]{32} (?: -us\d\d? (?![A-Za-z0-9]) | \.[A-Za-z0-9]{16} (?![A-Za-z0-9]) )
      | [\w~.-]{3} \dQ~ [\w~.-]{31,34}
      | \d{8,10} :AA [\w-]{30,}
      | [MNO][\w-]{22,27} \. [\w-]{6} \. [\w-]{27,}
      | [A-Za-z0-9]{14} \.atlasv1\. [\w-]{40,}
      | (?<!pk\.) eyJ [\w-]{8,600} \. [\w-]* \. [\w-]{16,} (?: \.[\w-]{8,} )*
    )
"""
# How private keys begin in base64: OpenSSH, PKCS #1, PKCS #8, SEC 1, and a PEM file that was encoded once more.
_KEY_START = r"""
    b3BlbnNzaC1rZXktdjE | MII\w{3}IBA(?:AK[BC]|DANBgkq) | MC4CAQAwBQYDK2V | MHcCAQEEI | MIGHAgEAMBMG
  | LS0tLS1CRUdJTi (?: BSU0EgUFJJVkFURS | BQUklWQVRF | BFQyBQUklWQVRF | BPUEVOU1NI )
"""

_KEY_ROW = r"(?<!\\) [A-Za-z0-9+/]{20,} ={0,2}"
_KEY_GAP = rf"""(?: \\r | [\ "'+,] ){{0,8}} (?: {LINE_BREAK} | \  ) [\#*"'\ ]{{0,8}}"""
# The short last row, and PGP's checksum, count only before the end of the block: they could be words.
_LAST_ROW = rf"""
    {_KEY_GAP} ( [A-Za-z0-9+/=]{{1,19}} (?: {_KEY_GAP} =\S{{4}} )? )
    (?= (?: {_KEY_GAP} ){{1,2}} (?: -+\ ?END | ``` | Private-MAC ) | \r?\n\r?\n | \r?\n?\Z )
"""
_HEADER_GAP = 160  # room for lines such as "Proc-Type:" and "Version:"
_KEY_ROW_GAP = 40  # room for an indent, quotes and a line number
_LONGEST_KEY = 13_000


def tokens(view: View) -> Iterator[Span]:
    text, done, end = view.text, 0, 0
    while (start := view.shape.find(_LONG_WORD, end)) >= 0:
        end = view.word_end(start)
        if end <= done or not _may_be_random(text[start:end]):
            continue
        if text[start - 1 : start + 1] in ("\\n", "\\t"):
            start += 1
        for span in _by_shape(text, max(start, done), end) or _by_evidence(view, start, end):
            done = max(done, span[1])
            yield span
            half = compiled(_SECOND_HALF).match(text, done)  # a key's id is often followed by its secret
            if half and evidence.is_random(half[1]):
                yield half.start(1), half.end(1), span[2]
        if data := compiled(_DATA).match(text, max(start, done)):
            done = data.end()


@lru_cache(maxsize=1024)
def _may_be_random(word: str) -> bool:
    if "xox" in word:  # Slack's may be all digits
        return True
    if word.islower() and not compiled(r"[^-_.]{16} | [0-9a-f-]{16}").search(word):
        return False  # short words, perhaps with a short hash: the name of a file or a branch
    pieces = [piece for piece in word.split(".") if len(piece) >= 14]
    return bool(pieces) and any(map(compiled(_UNLIKE_A_NAME).search, pieces))


def _by_shape(text: str, start: int, end: int) -> list[Span]:
    word = text[start:end].rstrip(".")
    if evidence.is_hex(word) and word.count("-") in (0, 4):  # a hash or a UUID
        return []
    # A key's first long word may come after its start, because base64 has signs that end a word.
    for mark in compiled(_KEY_START).finditer(text, max(0, start - 200), start + 40):
        if (key := _key_rows(text, mark.start(), 0)) and key[0] <= start < key[1]:
            return [key]
    if word.isalnum() and compiled(_ROW).match(text, start) and _is_row(text, start, end):
        return []  # among enough base64, some row begins as a provider's token does
    spans = []
    # A few shapes begin before the word, with a colon or a slash between.
    for token in compiled(_PROVIDER_TOKEN).finditer(text, max(0, start - 12), end):
        tail = token["tail"]
        if token.end() > start and not evidence.is_stand_in(token[0]) and (not tail or _is_tail(tail)):
            spans.append((token.start(), _base64_end(text, token.end()), "provider-token"))
    return spans


def _is_tail(tail: str) -> bool:
    """Random, and not words around a short hash, as in the name of a branch or a pod."""
    longest = max(compiled(r"[-_.]").split(tail[:_LONGEST]), key=len)
    if len(longest) >= 32 and not longest.isalpha():
        return True
    if evidence.has_both_cases(tail):
        return evidence.oddness(tail) > 0.35 or evidence.is_random(longest)
    return evidence.is_random(longest) or evidence.is_long_hex(longest) or evidence.is_hex(tail.rstrip("_"))


def _base64_end(text: str, end: int) -> int:
    """Take in the rest of a token whose signs end a word, but not the rest of a URL's path."""
    rest = compiled(_BASE64_REST).match(text, end)
    if not rest or (rest["more"] and not rest[0].endswith("=") and not evidence.is_random(rest["more"], 4)):
        return end
    return rest.end()


def _by_evidence(view: View, start: int, end: int) -> list[Span]:
    text = view.text
    start = end - len(text[start:end].lstrip("_~-"))  # Markdown's emphasis, or a diff's sign
    word = text[start:end].rstrip("._~")
    end, before = start + len(word), view.before(start, 120)
    if len(word) > _LONGEST or not (evidence.is_hex(word) or evidence.oddness(word) > 0.35):
        return []
    url = compiled(_URL).search(before) if "://" in before else None
    if _is_borne(word, before) or (url and _is_key_in_path(url[0], word)):
        rule = CREDENTIAL
    elif evidence.is_hex(word):
        return []
    elif prefixed := compiled(_PREFIXED).fullmatch(word):
        rule = "random-token" if _is_prefixed_token(prefixed[1], prefixed[2], before, bool(url)) else ""
    elif url and (not before.endswith("=") or _lead(before) != "secret"):
        return []  # links are full of ids
    else:
        if not before.strip():  # the line above says what a line of its own is
            before = text[max(0, start - 120) : start].rstrip().rpartition("\n")[2]
        rule = "random-token" if not _is_part_of_more(text, start, end) and _is_bare_token(word, before) else ""
    return [(start, _base64_end(text, end), rule)] if rule and not evidence.is_stand_in(word) else []


def _is_borne(word: str, before: str) -> bool:
    if not (_may_bear(before) and compiled(_BEARING).search(before) and _is_tail(word)):
        return False
    if before.lower().endswith(("appid=", "app_id=")):
        return "-" not in word  # a UUID names an application
    if before.endswith("code=") and "://" in before:  # elsewhere than in a sign-in or an API, a referral or source code
        return bool(compiled(r"auth | callback | api | redirect | login | sign | localhost | state=").search(before))
    return True


def _is_key_in_path(url: str, word: str) -> bool:
    """An API takes a key where no collection precedes it: `/v3/KEY` or `/key/KEY`, but not `/v3/users/ID`."""
    if not url.endswith("/") or "?" in url or "." in word or compiled(evidence.UUID).search(word):
        return False
    host, *folders = url[len("://") : -1].lower().split("/")
    last = folders[-1] if folders else ""
    is_version = bool(compiled(r"v?\d (?: \.\d )?").fullmatch(last))
    if not (evidence.is_scrambled(word) or (evidence.is_long_hex(word) and (len(word) != 40 or not last))):
        return False
    if last in ("key", "apikey", "api_key", "api-key", "token", "secret"):
        return not evidence.is_hex(word) or len(word) <= 32
    is_api = bool(compiled(r"api | rpc | mainnet | testnet").search(host)) or "api" in folders
    names_an_item = last.endswith("s") or is_public_name(last) or len(folders) > 1
    return (is_version and last.startswith("v")) or (is_api and (is_version or not names_an_item))


def _may_bear(before: str) -> bool:
    """Spares the large pattern for the commit hashes and ids that notes are full of."""
    if before.endswith("/"):
        return any(place in before.lower() for place in ("hook", "reset", "invite", "magic"))
    lead = before.rstrip(" \"'`\\").lower()
    return lead.endswith(("=", "%3a", "bearer", "with", "using", " is", ",", "(", "(b", ":", "：", "是", "为"))


def _is_prefixed_token(prefix: str, tail: str, before: str, in_url: bool) -> bool:
    said = evidence.parts(prefix)
    if any(map(is_public_name, said)):
        return False
    if compiled(evidence.UUID).search(prefix + tail):
        return said[0] in ("sk", "pat")
    if not _is_tail(tail):
        return False
    mixed = evidence.has_both_cases(tail)
    if any(map(_says_secret, said)):
        names_a_build = len(tail) == 40 and said[-1] in ("api", "prod")  # a service and a commit
        return evidence.is_random(tail, 14) if mixed else len(tail) >= 32 and not names_a_build
    is_value = before.endswith(("/", "="))
    if before.endswith("#") or (is_value and not tail.isalnum()) or (in_url and not (is_value and prefix.islower())):
        return False  # an id in a URL, whose first sign only looks like the end of a prefix
    name = before.rstrip(" :=\"'`\\")[-40:]
    if name[-1:].isalnum() and is_public_name(name):
        return False
    if compiled(r"\d{4}-\d\d-\d\d").search(prefix + tail):
        return False
    return evidence.is_random(tail, 30) if mixed else len(tail) >= 40 and tail.isalnum() and not evidence.is_hex(tail)


def _says_secret(prefix: str) -> bool:
    """Providers often put their initials before "sk" or "pat"."""
    is_english = prefix.endswith(("ask", "esk", "isk", "osk", "usk", "compat"))
    return prefix in _SECRET_PREFIXES or (prefix.endswith(("sk", "pat")) and not is_english)


def _is_part_of_more(text: str, start: int, end: int) -> bool:
    """A piece of a path, of a password's hash or of longer base64, or one row of a certificate."""
    joined = r"(?: [/@\#^] | \$\w{1,8}\$ \S* | [^\n] \+ [-_]* | / [\w-]+ / [\w-]+ : ) \Z"
    if compiled(joined).search(text, max(0, start - 40), start) or text.startswith(("/", "+", "=", "%"), end):
        return True
    return _is_row(text, start, end)


def _is_row(text: str, start: int, end: int) -> bool:
    below = end - start >= 60 and compiled(rf"{_ROW_GAP} {_ROW}").match(text, end)
    return bool(below or compiled(rf"{_ROW} {_ROW_GAP} \Z").search(text, max(0, start - 100), start))


def _is_bare_token(word: str, before: str) -> bool:
    if not evidence.is_scrambled(word) or "abcdefgh" in word.lower():  # an alphabet looks scrambled
        return False
    if lead := _lead(before):
        return lead == "secret" and len(word) >= 24 and "." not in word
    in_query = before.endswith("=") and compiled(r"[?&] \w+ = \Z").search(before)
    if len(word) < 32 or in_query or "." in word or word.startswith(_ID_STARTS):
        return False
    if word.isalnum():
        from binascii import a2b_base64  # seldom needed

        is_base58 = not set("0OIl").intersection(word)  # as wallets' addresses are
        is_encoded_text = a2b_base64(word[: len(word) // 4 * 4]).isascii()
        return not is_base58 and not is_encoded_text
    longest = max(compiled(r"[-_~]").split(word), key=len)
    return len(word) >= 40 and evidence.is_scrambled(longest)


def _lead(before: str) -> str:
    """What the nearest telling word makes of the value: "secret", "public" or ""."""
    said = evidence.parts(before)[-8:]
    while said:
        if is_public_name(" ".join(said[-2:])):
            return "public"
        if said.pop() in SECRET_WORDS:
            return "secret"
    return "public" if any(word in before for word in ("公钥", "哈希", "编号", "地址", "指纹")) else ""


def private_keys(view: View) -> Iterator[Span]:
    if "PRIVATE KEY" not in view.text and "Private-Lines:" not in view.text:
        return
    done = 0
    for mark in compiled(r"PRIVATE\ KEY (?:\ BLOCK)? \ ?-- | Private-Lines:").finditer(view.text):
        if (at := mark.start()) < done:
            continue
        if "END" in view.before(at, 20):
            span = _rows_before(view.text, max(done, at - _LONGEST_KEY), at) if at > done + _KEY_ROW_GAP * 2 else None
        else:
            span = _key_rows(view.text, mark.end(), _HEADER_GAP)
        done = max(at, span[1]) if span else at
        if span:
            yield span


def _key_rows(text: str, at: int, gap: int) -> Span | None:
    """The rows of base64 that begin within `gap` of `at` and follow closely on each other."""
    start = None
    while near := compiled(_KEY_ROW).search(text, at, at + gap + 20):
        row = compiled(_KEY_ROW).match(text, near.start()) or near
        if "END" in text[at : row.start()]:
            break
        if start is None:
            if not row[0].startswith(("MI", "b3Bl", "AAAA")) and not evidence.is_random(row[0]):
                break
            start = row.start()
        at, gap = row.end(), _KEY_ROW_GAP
    if start is None:
        return None
    last = compiled(_LAST_ROW).match(text, at)
    return start, last.end(1) if last else at, "private-key"


def _rows_before(text: str, earliest: int, footer: int) -> Span | None:
    """The rows above the last line of a key whose first line is missing."""
    start = footer
    for row in reversed(list(compiled(_KEY_ROW).finditer(text, earliest, footer))):
        if start - row.end() > _KEY_ROW_GAP + 20 * (start == footer):
            break
        start = row.start()
    return _key_rows(text, start, 0) if start < footer else None
