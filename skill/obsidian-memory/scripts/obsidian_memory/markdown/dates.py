"""Calendar dates as people type them. A date inside the program is a YYYY-MM-DD string."""

from __future__ import annotations

import re

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_FIRST = r"(?<!\d)(\d{4})(?:[-/._]|年 ?)(\d\d?)(?:[-/._]|月 ?)(\d\d?)(?!\d)"
_COMPACT = r"((?:19|20)\d\d)(\d\d)(\d\d)(?:$|T)"
_DAY_FIRST = r"(\d\d?)(?:st|nd|rd|th)?[ .-]+([a-z]{3})[a-z]*[ .,-]+(\d{4})"
_MONTH_FIRST = r"([a-z]{3})[a-z]*\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})"
_YEAR_LAST = r"(\d\d?)([-/.])(\d\d?)\2(\d{4})"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?(?:ember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\.?"
)
_SPELLED = rf"(?:{_MONTH} \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)?[ -]{_MONTH}),?[ -]\d{{4}}"
_WEEKDAY = r"(?<![a-z])(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?(?![a-z])"
_WEEKDAY += "|(?:星期|周)[一二三四五六日天]"


def _iso_date(year: int, month: int, day: int) -> str:
    """The date's ISO spelling, or "" when the calendar has no such day."""
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    lengths = (31, 28 + leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
    valid = year > 0 and 1 <= month <= 12 and 1 <= day <= lengths[month - 1]
    return f"{year:04}-{month:02}-{day:02}" if valid else ""


def date_in_name(name: str) -> str:
    """The year-first date in a file name, or ""."""
    found = any(map(str.isdigit, name)) and re.search(_YEAR_FIRST, name)
    return _iso_date(*map(int, found.groups())) if found else ""


def day_named(name: str) -> str:
    """The date of a note whose whole name is one, such as 2031_04_09 or "Wednesday, April 9th, 2031"; else ""."""
    if not (name[-1:].isdigit() or name[:1].isdigit()) or sum(map(str.isdigit, name)) < 5:
        return ""
    day = re.sub(_WEEKDAY, "", name.lower()).strip(" ,-_()")
    is_date = re.fullmatch(f"{_YEAR_LAST}|{_YEAR_FIRST}日?|{_COMPACT}|{_SPELLED}", day)
    return parse_date(day) if is_date else ""


def parse_date(value: str) -> str:
    """The date that a value spells, or "" when it spells none or could be two, as 04/05/2031 could."""
    if not value:
        return ""
    if len(value) == 10 and value[4] == value[7] == "-" and (value[:4] + value[5:7] + value[8:]).isdecimal():
        return _iso_date(*map(int, value.split("-")))  # Our own spelling, which every command reads, needs no pattern.
    if found := re.search(_YEAR_FIRST, value) or re.match(_COMPACT, value):
        return _iso_date(*map(int, found.groups()))
    lowered = value.lower()
    if (found := re.search(_DAY_FIRST, lowered)) and found[2] in MONTHS:
        return _iso_date(int(found[3]), MONTHS.index(found[2]) + 1, int(found[1]))
    if (found := re.search(_MONTH_FIRST, lowered[:60])) and found[1] in MONTHS:
        return _iso_date(int(found[3]), MONTHS.index(found[1]) + 1, int(found[2]))
    if found := re.match(_YEAR_LAST, value):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        readings = {_iso_date(year, first, second), _iso_date(year, second, first)} - {""}
        return readings.pop() if len(readings) == 1 else ""
    return ""
