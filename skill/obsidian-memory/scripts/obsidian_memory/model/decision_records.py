"""Reads architecture decision records (ADRs) as people write them: adr-tools, MADR, log4brains and plain variations."""

from __future__ import annotations

import re

from obsidian_memory.markdown.code_fences import blank_fences
from obsidian_memory.markdown.dates import date_in_name, parse_date
from obsidian_memory.markdown.links import find_links
from obsidian_memory.markdown.note import Note, stem
from obsidian_memory.markdown.properties import as_list
from obsidian_memory.markdown.sections import heading_key, read_sections

_FOLDER = r"(?:^|[/_. -])(?:adrs?|decisions?(?:[_ -]?(?:records?|logs?))?|决策(?:记录)?)/"
_ADR_NAME = r"(?i)(?:(?:[a-z]+[_-])?m?adr(?:-[a-z]+)?|decision)[_ #-]*0*(\d{1,5})(?!\d)"
_NUMBERED_NAME = r"0*(\d{1,5})(?:$|[_. -])"
_ABOUT_THE_LOG = r"(?i)(?:readme|_?index|toc|contributing|(?:.*?(?:adr|\b0+|\bx+|\bn+)[_. -]+)?template(?:-\w+)?)"
_DECISION_HEADINGS = ("decision", "decisionoutcome", "决策", "决定")
_LABELS = {
    **dict.fromkeys(("status", "state", "状态", "狀態", "ステータス", "estado", "statut", "статус"), "status"),
    **dict.fromkeys(("currentstatus", "adrstatus", "decisionstatus", "statushistory", "stato", "상태"), "status"),
    **dict.fromkeys(("date", "decided", "decisiondate", "日期", "日付", "datum", "fecha", "дата"), "date"),
    **dict.fromkeys(("supersedes", "supercedes", "replaces"), "supersedes"),
    **dict.fromkeys(("supersededby", "supercededby", "replacedby"), "superseded by"),
}
_ACCEPTED = (
    r"accepted|approved|adopted|active|decided|agreed|implemented|final|done|completed?|current|valid|ratified"
    r"|in (?:use|force|effect)|ace[pi]tad[oa]|aceit[oa]|aprobad[oa]|aprovad[oa]|acceptée?|approuvée?|adoptée?|validée?"
    r"|accettat[oa]|akzeptiert|angenommen|принят\w*|утвержд[её]н\w*|接受|采纳|通过|批准|承認|採用|採択|승인"
)
_STATUS_WORDS = {
    "superseded": r"super[sc]ee?ded|replaced|remplacée?|reemplazad[oa]|su[bs]+titu[ií]d[oa]|ersetzt|замен[её]н\w*"
    r"|取代|替代|置換|置き換え",
    "rejected": r"rejected|declined|withdrawn|abandoned|cancell?ed|rechazad[oa]|rejeitad[oa]|rejetée?|refusée?"
    rf"|abgelehnt|отклон[её]н\w*|拒绝|否决|撤回|却下|(?:(?:not|never|non?|não|pas|nicht|не) |不)(?:{_ACCEPTED})",
    "deprecated": r"deprecated|obsol[eè]t[eoa]d?|retired|revoked|reverted|reversed|outdated|archived|no longer \w+"
    r"|dépréciée?|veraltet|устарел\w*|废弃|弃用|廃止|非推奨",
    "proposed": r"proposed|proposal|draft|pending|on hold|deferred|postponed|(?:in|under|for|needs|awaiting) review"
    rf"|in discussion|not yet \w+|wip|提议|草案|草稿|待定|(?:to be |未|待)(?:{_ACCEPTED})",
    "active": _ACCEPTED,
}
_STATUS = "(?i)" + "|".join(f"(?P<{name}>(?<![a-z])(?:{words})(?![a-z]))" for name, words in _STATUS_WORDS.items())
# What may stand around the word in a history: "then deprecated on", but not "deprecated calls are removed".
_BEFORE_STEP = r"(?i)(?:[\W\d_]|\b(?:and|but|then|later|now)\b)*"
_AFTER_STEP = r"(?i)[*_ ]*(?:$|[^\w ]|\d|(?:on|in|by|since|as of)\b)"
_UNFILLED = (
    r"(?im)(?:super[sc]ee?ded|replaced)[ _-]by(?:[*_ ]*[:|][\W_]*?$(?!\s*(?:[-*] )?(?:\[|adr|\d))"
    r"|[^\w\n]*(?:(?:none|nothing|n/?a|not applicable|tbd|(?:adr\W?)?(?:x+|n{3,}))\b.*|[—–-][ *_|]*$))"
)
_RELATION = r"(?i)\W*(?:super[sc]edes|replaces|amend|extend|clarif)"
_PARTLY = r"(?i)\bpart(?:s|ly|ial|ially)?\b|\bsections?\b|§|部分"
# A statement of succession opens its line or its sentence. "These ranges are superseded by" is about a detail.
_SUCCESSION = (
    r"(?im)(?:^|[.;,(—–] ?| and )[\W_]*(?:this (?:adr|decision|record|document) )?(?:is |was |has been |now )*"
    rf"(?:({_STATUS_WORDS['superseded']})(?: on \S+| \(?\d[\d-]+\)?)?[ *_]+(?:by|par|por|durch)"
    r"|super[sc]edes|replaces)\b(?=(.*))"
)
_CLAUSE_END = r"(?i)[;。；]|(?<!\d)\. |\b(?:see|because|which|amend\w*|relate\w*|super[sc]e\w+)\b"
# A bare number that a word follows is a count, as in "15 shell scripts".
_NUMBER = (
    r"(?i)(?:\badr[\s_#-]*|(?:^[\W_]*|(?:,|\band) #?)(?:(?<=#)|(?=0)|(?!\d+(?:[%+]|,\d{3}|[ -](?!and |on )[^\W\d]))))"
    r"0*(\d{1,5})\b(?![-/.]\d)"
)
# A heading that is underlined, or only bold.
_PLAIN_HEADING = r"(?m)^(?:(\w.*)\n(?:=+|-+)|[*_]{2}([^*_\n]+)[*_]{2}:?|(\w+):)[ \t]*$"
_LABELLED = r"(?m)(?:^|(?<=[.|·] )(?=\*\*))[ \t>|*_+-]*([^\W\d_][\w -]{1,14}?)[*_ ]*[:：|][*_ \t]*"
_LONGEST_LINE = 1000


class DecisionRecord:
    """`status` is active, superseded, rejected, deprecated or proposed. `date` is ISO or "".

    `supersedes` and `superseded_by` hold link paths as written, or a `number` such as "ADR-15", which means the record
    with that number in the same folder. Superseding a part of a record leaves it in force, so that is not listed.
    """

    def __init__(self, status: str, date: str, number: str, supersedes: list[str], superseded_by: list[str]) -> None:
        self.status = status
        self.date = date
        self.number = number
        self.supersedes = supersedes
        self.superseded_by = superseded_by


def read_decision_record(note: Note) -> DecisionRecord | None:
    """None for a note that is no ADR. The notes that we write are none: their properties say it all."""
    name = stem(note.path)
    is_filed = bool(re.search(_FOLDER, note.path.lower()))
    named = re.match(_ADR_NAME, name) or re.match(_ADR_NAME, note.title)
    numbered = named or (None if date_in_name(name) else re.match(_NUMBERED_NAME, name))
    is_declared = note.type == "adr" or "adr" in note.tags
    if not (is_filed or numbered or is_declared) or re.fullmatch(_ABOUT_THE_LOG, name):
        return None
    if note.path.startswith("memory/") and note.field("type") and note.type != "adr":
        return None
    values, statements, has_decision = _read_head(note)
    said = re.sub(_UNFILLED, "", values.get("status", ""))
    stated = _status(said)
    signs = (is_filed, named, numbered, stated, has_decision)
    if not is_declared and sum(map(bool, signs)) < (2 if is_filed else 3):
        return None
    number = f"ADR-{numbered[1]}" if numbered else ""
    older, newer = ([link for link in links if link != number] for links in _successions(statements))
    # A status in words that we do not know may well be a refusal.
    is_unread = re.search(r"\w", said) and not re.match(_RELATION, said)
    status = "superseded" if newer else stated or ("proposed" if is_unread else "active")
    compact = re.match(r"\d{8}(?!\d)", name)
    date = note.date or parse_date(values.get("date", "")) or parse_date(compact[0] if compact else "")
    # What is only proposed, or was turned down, has replaced nothing.
    return DecisionRecord(status, date, number, [] if status in ("proposed", "rejected") else older, newer)


def _read_head(note: Note) -> tuple[dict[str, str], str, bool]:
    """The labelled values, the lines that may tell of a succession, and whether there is a section for the decision."""
    text = note.text
    sections = [section for section in read_sections(text) if section.level > 1 or text[: section.start].strip()]
    sections = [section for section in sections if section.title != note.title]
    head = _prose(text[note.properties.end : sections[0].start if sections else None])
    pairs = [(key, ", ".join(as_list(value))) for key, value in note.properties.values.items()]
    statements = [head]
    for section in sections:
        label, _, value = section.title.partition(":")
        key = heading_key(label).lstrip("0123456789")
        own = _prose(f"{value}\n{text[section.body : section.own_end]}") if section.level <= 3 else ""
        if key in _LABELS and not (key == "state" and len(own) > _LONGEST_LINE // 10):
            pairs.append((key, own))
        elif key in ("links", "metadata", "moreinformation", "related", "references"):
            statements.append(own)
            head += f"\n{own}" * (key == "metadata")
    pairs += _table_columns(head)
    pairs += [(found[1], head[found.end() :].partition("\n")[0]) for found in re.finditer(_LABELLED, head)]
    plain = _plain_sections(head)
    pairs += [(title, own) for title, own in plain if _LABELS.get(heading_key(title)) == "status"]
    values: dict[str, str] = {}
    for label, value in pairs:
        if (meaning := _LABELS.get(heading_key(label))) and value.strip():
            values.setdefault(meaning, value.strip())
    statements.append(values.get("status", ""))
    statements += [f"{label} {' '.join(values.get(label, '').split())}" for label in ("supersedes", "superseded by")]
    titles = [*(section.title for section in sections), *(title for title, _ in plain)]
    has_decision = any(heading_key(title).lstrip("0123456789") in _DECISION_HEADINGS for title in titles)
    return values, "\n".join(statements), has_decision


def _plain_sections(text: str) -> list[tuple[str, str]]:
    """The title and text under each heading that has no `#`. A status in bold is no heading."""
    found = [each for each in re.finditer(_PLAIN_HEADING, text) if not re.match(_STATUS, each[0].strip("*_"))]
    ends = [*(each.start() for each in found[1:]), len(text)]
    return [(each[1] or each[2] or each[3], text[each.end() : end]) for each, end in zip(found, ends)]


def _prose(text: str) -> str:
    """Without code, comments and what was struck out."""
    text = re.sub(r"(?s)<!--.*?(?:-->|$)|~~[^~\n]*~~", "", blank_fences(text[: 8 * _LONGEST_LINE]))
    return "\n".join(line[:_LONGEST_LINE] for line in text.split("\n"))


def _table_columns(text: str) -> list[tuple[str, str]]:
    """The labels and values of a table that has its labels along the top."""
    table = re.search(r"(?m)^\|(.*)\n\|[-:| ]+\n\|(.*)$(?!\n\|)", text)
    # With two columns and a label below the first, the labels run down the side.
    if not table or heading_key(table[2].partition("|")[0]) in _LABELS:
        return []
    return list(zip(table[1].split("|"), table[2].split("|")))


def _status(value: str) -> str:
    """Of a status that has a history, the newest entry holds: by date if each has one, or else the last."""
    history: list[tuple[str, str]] = []
    for line in re.split(r"\n|→|->", re.sub(r"\]\([^)]*\)", "]", value)):
        for place, entry in enumerate(_entries(line)):
            found = re.search(_STATUS, entry)
            if not found or not found.lastgroup or re.match(r"\W*\[ \]", line):
                continue
            status, before = found.lastgroup, entry[: found.start()]
            is_partly = status != "active" and re.search(_PARTLY, entry[: found.end() + len(" in part")])
            opens = re.fullmatch(_BEFORE_STEP, before) or (len(before.split()) <= 4 and parse_date(before))
            # "Accepted, pending the rollout" is no step back.
            is_step = not place or (status != "proposed" and re.match(_AFTER_STEP, entry[found.end() :]))
            if not history or (opens and is_step and not is_partly):
                month = re.search(r"\b(?:19|20)\d\d(?:-\d\d)?\b", entry)
                history.append((parse_date(entry) or (month[0] if month else ""), "active" if is_partly else status))
    if all(date for date, _ in history):
        history.sort(key=lambda step: step[0])
    return history[-1][1] if history else ""


def _entries(line: str) -> list[str]:
    """A line, cut before each further clause that has a status."""
    entries = [""]
    for clause in re.split(r"(?<=[,;.]) | (?=\(|and |but |then )", line):
        if re.search(_STATUS, clause) and re.search(_STATUS, entries[-1]):
            entries.append("")
        entries[-1] += f"{clause} "
    return entries


def _successions(text: str) -> tuple[list[str], list[str]]:
    """The records that some lines say this one supersedes, and those that they say supersede it."""
    older: dict[str, None] = {}
    newer: dict[str, None] = {}
    for found in re.finditer(_SUCCESSION, text):
        clause = found[2]
        links = find_links(clause)
        for link in links:
            clause = clause[: link.start] + "\0" * (link.end - link.start) + clause[link.end :]
        clause = re.split(_CLAUSE_END, clause)[0]
        if re.search(_PARTLY, clause):
            continue
        named = [link.path for link in links if link.start < len(clause) and link.path]
        # A link to the record's page on the web is known by its file's name, or else by the number in its text.
        named += re.findall(r"https?://[^\s)]*/([^\s/)#]+\.md)\b", clause)
        named = named or [f"ADR-{number}" for number in re.findall(_NUMBER, clause)]
        (newer if found[1] else older).update(dict.fromkeys(named))
    return list(older), list(newer)
