"""Our notes after Obsidian, its plugins, a formatter or a person has been over them."""

import re

import pytest
from support import TODAY, read, write_files

from obsidian_memory.markdown.note import Note
from obsidian_memory.model.reading import words_key

DAY = """# 2031-04-01

## Fix lost emails

- **Decided:** [[Use an outbox]]
- [ ] Order new shelves
- **Now:** The outbox is live
- [FACT] Staging listens on port 6544 (importance: 0.7)
  - **Replaces:** Staging listens on port 5433
- *Recorded at 14:30 for [[shop]] · `main@3f2a1bc`*
"""
OTHERS = {
    "memory/2031-03-01.md": "- [FACT] Staging listens on port 5433 (importance: 0.7)\n",
    "memory/projects/shop.md": "# shop\n",
    "memory/decisions/Use an outbox.md": "# Use an outbox #\n\nIt commits with the order.\n",
}


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"^( *)- ", r"\1\1-   "),
        (r"^( *)- ", r"\1\g<1>1. "),
        (r"^- ", "-\xa0"),
        (r"\*\*(\w+:)\*\*", r"__\1__"),
        (r":\*\*", "**:"),
        (r" (\[\[shop|· )", r"\n  \1"),
        (r"^( *- .*)", r"\1 %%ask Mei%%"),
        (r"^( *- .*)", r"\1 <!-- ask Mei -->"),
        (r"`\*$", "`* #work"),
        (r"\[\[(shop|Use an outbox)\]\]", lambda link: f"[{link[1]}]({link[1].replace(' ', '%20')}.md)"),
        (r"\[\[(.*?)\]\]", r"\\[[\1]\\]"),
        (r"^## ", "---\n\n## "),
    ],
)
def test_a_reformatted_day_has_the_same_records(cli, vault, pattern, replacement):
    write_files(vault, {**OTHERS, "memory/2031-04-01.md": re.sub(pattern, replacement, DAY, flags=re.MULTILINE)})
    hits = cli.json("recall", "--since", "2031-03-01", "--limit", "20")["hits"]
    found = {
        (hit["type"], hit["title"], hit.get("project"), hit["status"]): hit for hit in hits if "2031" in hit["path"]
    }
    assert set(found) == {
        ("task", "Fix lost emails", "shop", "active"),
        ("loop", "Order new shelves", "shop", "active"),
        ("state", "The outbox is live", "shop", "active"),
        ("fact", "Staging listens on port 6544", "shop", "active"),
        ("fact", "Staging listens on port 5433", None, "superseded"),
    }
    assert found["task", "Fix lost emails", "shop", "active"]["excerpt"] == "Decided: Use an outbox"


@pytest.mark.parametrize(
    "box",
    ["Order new shelves ⏫ 🔁 every week 📅 2031-05-01", "#task Order new shelves", "Order new shelves  [due:: 2031]"],
)
def test_a_loop_is_closed_by_its_words_whatever_the_tasks_plugin_added(cli, vault, box):
    write_files(vault, {**OTHERS, "memory/2031-04-01.md": DAY.replace("Order new shelves", box)})
    cli("closeout", stdin={"task": "Shopping", "project": "shop", "done": ["Order new shelves"]})
    assert f"- [x] {box}\n" in read(vault / "memory/2031-04-01.md")


@pytest.mark.parametrize(
    ("written", "formatted"),
    [
        ("Keep helpers out of lib/*.py", r"Keep helpers out of lib/\*.py"),
        ("Rename user_data, at 5 * 3 rows", r"Rename user\_data, at 5 \* 3 rows"),
        ("Keep __init__.py *empty*", "Keep **init**.py _empty_"),
        ("Deploy at https://ci.test/run", "Deploy at <https://ci.test/run>"),
    ],
)
def test_a_formatter_does_not_make_a_line_another(written, formatted):
    assert words_key(written) == words_key(formatted)


def test_code_keeps_its_backslashes_in_a_key():
    assert words_key(r"Split on `\.`") != words_key("Split on `.`")


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        ("status: ingested", "archived"),
        ('status: "#archived"', "archived"),
        ('status: "[[Archived]]"', "archived"),
        ("status: 🗄️ Obsolete", "archived"),
        ("status: Deprecated (2030)", "deprecated"),
        ("status: superceded by the new plan", "superseded"),
        ("status: archive after the launch", "archive after the launch"),
        ("status: not archived", "not archived"),
        ('Superseded by: "[[New]]"', "superseded"),
        ('superseded_by:\nsuperseded-by: "[[New]]"', "superseded"),
        ("status: null\nsuperseded_by: null", "active"),
        ("superseded_by: N/A", "active"),
    ],
)
def test_a_status_as_people_and_libraries_write_it(lines, status):
    assert Note("Plan.md", f"---\n{lines}\n---\n").status == status


@pytest.mark.parametrize("item", ["'[[Use Redis for\n    the queue]]'", ">-\n    [[Use Redis for\n    the queue]]"])
def test_a_wrapped_item_of_a_list_is_read_whole(item):
    note = Note("Plan.md", f'---\nsupersedes:\n  - {item}\n  -\n  - "[[Cron]]"\n---\n')
    assert note.supersedes == ["Use Redis for the queue", "Cron"]


def test_the_profile_as_people_lay_it_out(cli, vault):
    profile = (
        "Memory\n======\n\nNever\n-----\n\n- Force-push to main\n- ~~Use tabs~~\n\n## Tools\n\n"
        "> [!important] Billing\n> You must not touch its tables\n\n- Use pnpm %% or yarn? %%\n"
    )
    write_files(vault, {"MEMORY.md": profile})
    assert {line for line in cli("brief").stdout.split("\n") if line.startswith("- ")} == {
        "- Never: Force-push to main",
        "- Billing: You must not touch its tables",
        "- Use pnpm",
    }


@pytest.mark.parametrize("template", ["%%\n## Prompts\n%%\n", "<!--\n## Prompts\n-->\n", "%% draft\n", "<!-- todo\n"])
def test_a_comment_in_the_daily_note_swallows_nothing_that_we_add(cli, vault, template):
    day = write_files(vault, {f"memory/{TODAY}.md": f"# Today\n\n{template}"}) / f"memory/{TODAY}.md"
    cli("closeout", stdin={"task": "Stock up", "facts": ["The kiln is electric"]})
    cli("remember", "Glazes come from Porto")
    assert read(day).startswith(f"# Today\n\n{template}")
    assert len(cli.json("recall", "--type", "fact")["hits"]) == 2


def test_a_task_that_is_commented_out_is_not_read(cli, vault):
    day = DAY + "\n%%\n## Paint the shed\n\n- [ ] Buy paint\n- *Recorded at 15:00 for [[shop]]*\n%%\n"
    write_files(vault, {**OTHERS, "memory/2031-04-01.md": day})
    assert [hit["title"] for hit in cli.json("recall", "--type", "loop")["hits"]] == ["Order new shelves"]


@pytest.mark.parametrize(
    "words",
    [
        "a <div> with List<String> and <!-- build:js -->",
        "2**n + 3**m, rows[i](x), a[b[0]] and f(**kwargs)",
        "src/**/*.ts or test/**/*.ts if [[ -f x ]]",
    ],
)
def test_an_agent_gets_words_as_they_were_typed(cli, vault, words):
    rule, why = f"The basket widget takes {words}", f"Because of {words}"
    decision = {"title": "Render the invoice footer early", "why": why}
    cli("closeout", stdin={"facts": [{"kind": "fact", "text": rule}], "decisions": [decision]})
    for question, typed in (("what the basket widget takes", rule), ("render the invoice footer early", why)):
        assert typed in cli("recall", question).stdout
        event = {"session_id": question, "cwd": str(cli.home), "prompt": f"Change {question}"}
        assert typed in cli("hook", "UserPromptSubmit", stdin=event).stdout


def test_a_link_added_to_a_task_s_fact_does_not_move_it_to_another_project(cli, vault):
    write_files(vault, {**OTHERS, "memory/2031-04-01.md": DAY.replace("0.7)", "0.7) [[Networking]]")})
    assert "- Staging listens on port 6544\n" in cli("brief", "--project", "shop").stdout


@pytest.mark.parametrize("typed", ["app/cart.py, app/mail.py", '"`app/mail.py`"', '["[mail](app/mail.py)"]'])
def test_a_cited_file_as_people_type_it(cli, vault, typed):
    write_files(vault, {"memory/decisions/Outbox.md": f"---\nfiles: {typed}\n---\nIt commits with the order.\n"})
    assert [hit["title"] for hit in cli.json("recall", "--file", "app/mail.py")["hits"]] == ["Outbox"]
