"""An answer as a model reads it: the verdict, then each hit in two or three lines, within a budget."""

from __future__ import annotations

from obsidian_memory.markdown.note import stem
from obsidian_memory.markdown.text import counted, shorten
from obsidian_memory.markdown.wording import spellings
from obsidian_memory.model.standing import NOT_CURRENT
from obsidian_memory.operations.agent_text import RECALL_TOKENS, fence
from obsidian_memory.operations.recall.answer import Answer, Hit
from obsidian_memory.search.excerpts import plain

_ADVICE = {
    "high": "",
    "medium": " Check that the source answers the question.",
    "low": " Memory may not know this. Say so, or try other words.",
    "none": " Memory has nothing on this. Say so, or try other words.",
}
_FIRST_EXCERPT, _LATER_EXCERPT, _SHORTEST_EXCERPT = 300, 140, 40
_TITLE = 80
_OLD_DAYS = 365
_STRONG_SCORE = 5
_FOOTER_ROOM = 48
_STANDINGS = {"day": "log", "task": "log", "loop": "open", "document": "document", "commit": "history"}


def answer_text(answer: Answer, tokens: int, limit: int, name_vaults: bool) -> str:
    verdict = f"Coverage: {answer.coverage}{', incomplete' if answer.warnings else ''}.{_ADVICE[answer.coverage]}"
    if answer.other_script:
        verdict += f" The notes are mostly in {answer.other_script}: ask in their language too."
    if not answer.hits or answer.coverage == "none":
        return verdict
    hits = _leads(answer.hits) if answer.coverage == "low" else _contenders(answer.hits, tokens)
    blocks = _blocks(hits, 4 * tokens - len(verdict) - _FOOTER_ROOM, name_vaults)
    left = len(answer.hits) - len(blocks) + answer.omitted
    # Only matches as good as those shown are worth another call.
    unshown = hits[len(blocks) :] or (hits[-1:] if len(hits) == len(answer.hits) else [])
    is_worth_it = bool(unshown) and unshown[0].coverage >= hits[0].coverage
    advice = f": raise {'--limit' if len(blocks) == limit else '--tokens'}" if is_worth_it else ""
    footer = [f"{counted(left, 'more note' if advice else 'weaker note')} left out{advice}."] if left else []
    return "\n".join([verdict, *([fence("\n".join(blocks))] if blocks else []), *footer])


def _leads(hits: list[Hit]) -> list[Hit]:
    """A few weak matches. After the first, other subjects are better leads than the days that repeat it."""
    subjects = [hit for hit in hits[1:] if not hit.record.is_log]
    return hits[:1] + (subjects[:2] or hits[1:2])


def _contenders(hits: list[Hit], tokens: int) -> list[Hit]:
    """Within the default budget, a match far behind the best is not worth its tokens."""
    if tokens > RECALL_TOKENS or hits[0].score < _STRONG_SCORE:
        return hits
    close = [hit for hit in hits if hit.score >= hits[0].score / 3]
    # After the note that answers, days mostly repeat it. One shows the work that it came from.
    repeats = [hit for hit in close if hit.type in ("day", "task")][1:] if hits[0].type in ("decision", "bug") else []
    return [hit for hit in close if hit not in repeats]


def _blocks(hits: list[Hit], characters: int, name_vaults: bool) -> list[str]:
    room = characters - len(fence(""))
    blocks: list[str] = []
    named: set[str] = set()
    for hit in hits:
        vault = [f"In {hit.vault.root}:"] if name_vaults and hit.vault.root not in named else []
        lines, bodies = [*vault, _heading(hit)], _bodies(hit)
        if _is_listed(hit):
            kind = f"{hit.kind}: " if hit.kind else ""
            lines[-1], bodies = f"{hit.path}:{hit.line} {kind}{shorten(plain(hit.markdown), _FIRST_EXCERPT)}", []
        share = (room - len("\n".join(lines)) - 1) // max(1, len(bodies)) - 3
        if share < (_SHORTEST_EXCERPT if bodies else 0):
            break
        length = min(share, _LATER_EXCERPT if blocks else _FIRST_EXCERPT)
        blocks.append("\n".join([*lines, *(f"  {shorten(body, length)}" for body in bodies)]))
        room -= len(blocks[-1]) + 1
        named = {hit.vault.root}
    return blocks


def _is_listed(hit: Hit) -> bool:
    """Whether it is a rule or loop in a list that no question asked for. One line each lets many fit."""
    is_plain = hit.record.is_line and _standing(hit) in (["current"], ["open"])
    return is_plain and (hit.record.is_rule or hit.type == "loop") and set(hit.signals) <= {"project"}


def _heading(hit: Hit) -> str:
    if hit.type == "commit":
        return f'commit {hit.path} "{shorten(hit.title, _TITLE)}" ({"; ".join([hit.date, *_standing(hit)])})'
    title = "" if hit.record.is_line or hit.title == stem(hit.path) else f' "{shorten(hit.title, _TITLE)}"'
    date = "" if hit.date in hit.path else hit.date
    about = [hit.kind or hit.type * hit.record.is_line, shorten(hit.project, _TITLE), date, *_standing(hit)]
    signals = f" [{', '.join(hit.signals)}]" if hit.signals else ""
    return f"{hit.path}:{hit.line}{title} ({'; '.join(filter(None, about))}){signals}"


def _standing(hit: Hit) -> list[str]:
    notes = []
    if hit.status == "superseded":
        notes.append("HISTORY: superseded" + (f" by {_names(hit.replaced_by)}" if hit.replaced_by else ""))
    elif hit.status == "conflicted":
        notes.append(
            "NOT CURRENT: "
            + (f"a sync service's copy of {_names([hit.copy_of])}" if hit.copy_of else "git left a conflict in it")
        )
    elif hit.status == "disputed":
        notes.append(f"MAY BE OUTDATED by {_names(hit.disputed_by)}")
    elif hit.status in NOT_CURRENT or hit.status == "reverted":
        notes.append(f"{'NOT CURRENT' if hit.status == 'proposed' else 'HISTORY'}: {hit.status}")
    elif hit.revisit_after:
        notes.append(f"NOT CURRENT: was to be revisited after {hit.revisit_after}")
    else:
        notes.append("draft" if hit.status == "draft" else _STANDINGS.get(hit.type, "current"))
    notes += [f"replaces {_names(hit.replaces)}"] if hit.replaces else []
    notes += [f"CONFLICT with {_names(hit.conflicts)}"] if hit.conflicts else []
    notes += [f"on branch {shorten(hit.branch, _TITLE)}"] if hit.is_other_branch else []
    notes += [f"{hit.age_days // _OLD_DAYS}y old"] if hit.age_days and hit.age_days >= _OLD_DAYS else []
    notes += [f"cites files now gone: {shorten(', '.join(hit.missing_files), _TITLE)}"] if hit.missing_files else []
    return notes


def _names(paths: list[str]) -> str:
    more = f" and {len(paths) - 2} more" if len(paths) > 2 else ""
    return (
        ", ".join(f'"{shorten(stem(path), _TITLE)}"' if path.lower().endswith(".md") else path for path in paths[:2])
        + more
    )


def _bodies(hit: Hit) -> list[str]:
    """The excerpt, and a bug's fix on a line of its own, where no cut can lose it."""
    text = f"{hit.section}: {hit.markdown}" if hit.section else hit.markdown
    if not hit.fix:
        return [] if hit.excerpt == hit.title and not hit.record.is_line else [plain(text)]
    for heading in spellings("fix"):
        text = "" if hit.section == heading else text.partition(f"## {heading}\n")[0]
    return [*filter(None, [plain(text)]), f"Fix: {plain(hit.fix)}"]
