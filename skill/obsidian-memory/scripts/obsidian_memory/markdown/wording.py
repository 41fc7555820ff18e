"""Every heading and label that we write into a note, in English and Chinese. Either is read anywhere."""

from __future__ import annotations

LANGUAGES = ("en", "zh")
# The one word in brackets that starts a fact line.
KIND = r"[^\W\d_][\w-]{1,29}"
_WORDS = {
    # SESSION-STATE.md
    "task": ("Current task", "当前任务"),
    "done": ("Done", "已完成"),
    "blockers": ("Blockers", "卡点"),
    "next": ("Next steps", "下一步"),
    "recovery": ("Recovery", "恢复信息"),
    # working-buffer.md
    "in_progress": ("In progress", "进行中"),
    "pitfalls": ("New pitfalls", "新坑"),
    "to_distill": ("To distill", "待蒸馏"),
    "unfinished": ("Unfinished", "未完成"),
    # memory-capture.md
    "candidate_decisions": ("Candidate decisions", "候选决策"),
    "candidate_pitfalls": ("Candidate pitfalls", "候选踩坑"),
    "candidate_memories": ("Candidate long-term memories", "候选长期记忆"),
    # Projects
    "now": ("Now", "现状"),
    "loops": ("Open loops", "待办"),
    "recent": ("Recent work", "近期工作"),
    "none_yet": ("None yet.", "暂无。"),
    "view": ("now", "现状"),
    "moved": (
        "The sections below date from an earlier format, and only their checkboxes still count. "
        "The current state, loops and recent work are in `memory/views/`.",
        "下面各节来自旧格式，只有其中的复选框仍然有效。最新的现状、待办和近期工作见 `memory/views/`。",
    ),
    # Decisions, bugs and notes
    "why": ("Why", "原因"),
    "rejected": ("Rejected", "未采用"),
    "error": ("Error", "报错"),
    "cause": ("Cause", "根因"),
    "fix": ("Fix", "修复"),
    "update": ("Update", "补充"),
    "replaced_by": ("Superseded by", "已被取代："),
    "withdrawn_on": ("Withdrawn on", "已撤回："),
    # A task's lines
    "decided": ("Decided:", "决定："),
    "replacing": (", replacing ", "，取代 "),
    "fixed": ("Fixed:", "修复："),
    "found": ("Found:", "发现："),
    "noted": ("Noted:", "笔记："),
    "opened": ("Left open:", "待办："),
    "closed": ("Closed:", "完成："),
    "state": ("Now:", "现状："),
    "replaces": ("Replaces:", "取代："),
    "withdrawn": ("Withdrawn:", "撤回："),
    "follows": ("Follows:", "承接："),
    "recorded": ("Recorded at {time}", "记录于 {time}"),
    "recorded_for": ("Recorded at {time} for {project}", "记录于 {time}，项目 {project}"),
    "no_project": ("no project", "无项目"),
    "untitled": ("Notes", "随记"),
    # VAULT.md
    "vault": ("About this memory", "关于这个记忆库"),
    "terms": ("Terms", "术语"),
    # Generated pages
    "index": ("Index", "索引"),
    "project": ("Projects", "项目"),
    "decision": ("Decisions", "决策"),
    "reversals": ("How decisions changed", "决策演变"),
    "bug": ("Bugs", "缺陷"),
    "reference": ("References", "参考"),
    "lesson": ("Lessons", "经验"),
    "concept": ("Concepts", "概念"),
    "entity": ("Entities", "实体"),
    "person": ("People", "人物"),
    "area": ("Areas", "领域"),
    "synthesis": ("Syntheses", "综述"),
    "note": ("Other notes", "其他笔记"),
    "day": ("Days", "日志"),
    "hub": ("Durable facts", "长期事实"),
    "totals": ("Facts: {count}. Mean importance: {importance}.", "共 {count} 条，平均重要度 {importance}。"),
    "recent_days": ("Recent days", "近期日志"),
    "from": ("From", "来自"),
    # MEMORY.md
    "preferences": ("Preferences", "偏好"),
    # memory/ghosts.md
    "ghosts": ("Ghosts", "留白链接"),
    "ghosts_purpose": ("These links lead nowhere on purpose.", "这些链接有意不指向任何笔记。"),
}
STATE_SECTIONS = ("task", "done", "blockers", "next", "recovery")
NOTE_SECTIONS = ("why", "rejected", "error", "cause", "fix")
PAGE_SECTIONS = ("now", "loops", "recent")


def word(key: str, language: str) -> str:
    return _WORDS[key][LANGUAGES.index(language)]


def spellings(key: str, language: str = "en") -> tuple[str, ...]:
    """Both spellings, that of the given language first."""
    return _WORDS[key] if language == "en" else _WORDS[key][::-1]
