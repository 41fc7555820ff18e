"""The notes that arrive unasked: by order, by file and by error."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ROOT, fake_token, snapshot, write_files

from obsidian_memory.hosts.responses import ToolCall
from obsidian_memory.search.triggers import output_words, shows, signature

CASES = json.loads((ROOT / "benchmarks" / "hook_cases.json").read_text(encoding="utf-8"))
RETRY = "Do not retry failed uploads"
WHY = "The storage API bills each attempt"
MISSING = "ModuleNotFoundError: No module named 'yaml'"
FIX = "Install the extras group"
TASK = {
    "task": "Settle how photos travel",
    "decisions": [
        {"title": RETRY, "why": WHY, "rejected": ["Exponential backoff: still duplicates"], "files": ["app/upload.py"]},
        {"title": "Keep thumbnails in S3", "why": "Hosts have no lasting disk", "files": ["app/thumbs/"]},
    ],
    "bugs": [{"title": "The importer cannot start", "error": MISSING, "fix": FIX}],
}


@pytest.fixture
def project(cli, vault):
    folder = cli.repository("album")
    write_files(folder, dict.fromkeys(["app/upload.py", "app/other.py", "app/thumbs/make.py", "lib/app/upload.py"], ""))
    cli("closeout", stdin=TASK, cwd=folder)
    return folder


@pytest.fixture
def hook(cli, project):
    def call(event, env=None, **fields):
        done = cli("hook", event, stdin={"session_id": "one", "cwd": str(project), **fields}, env=env)
        assert done.stderr == "" and not list(cli.home.rglob("failures/*.json"))
        output = json.loads(done.stdout or "{}")
        if output:  # Nothing that could block a tool, change its input or grant it permission.
            assert list(output) == ["hookSpecificOutput"]
            assert list(output["hookSpecificOutput"]) == ["hookEventName", "additionalContext"]
        return output["hookSpecificOutput"]["additionalContext"] if output else ""

    return call


@pytest.fixture
def read(hook, project):
    def call(path, tool="Read", **fields):
        return hook("PostToolUse", tool_name=tool, tool_input={"file_path": str(project / path)}, **fields)

    return call


@pytest.fixture
def ask(hook):
    return lambda prompt, **fields: hook("UserPromptSubmit", prompt=prompt, **fields)


@pytest.fixture
def shell(hook):
    def call(command, output="", **fields):
        return hook("PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response=output, **fields)

    return call


def decision(title, why="It was agreed", files=(), more=""):
    head = f"---\ntype: decision\ncreated: 2031-04-01\nfiles: {json.dumps([*files])}\n{more}---\n"
    return {f"memory/decisions/{title}.md": f"{head}\n# {title}\n\n## Why\n\n{why}\n"}


class TestOrders:
    def test_orders_against_decisions_draw_them_in_a_small_vault(self, cli, project, ask):
        records = CASES["orders"]["held out"]["clinic bookings"]
        decisions = [{key: record[key] for key in ("title", "why", "rejected")} for record in records]
        cli("closeout", stdin={"task": "Plan", "decisions": decisions}, cwd=project)
        orders = [(record["title"], record["orders"][0]) for record in records]
        assert [order for n, (title, order) in enumerate(orders) if title not in ask(order, session_id=str(n))] == []

    def test_a_sure_match_has_its_reason_and_the_option_that_was_rejected(self, ask):
        text = ask("ok now add retries to the uploader, with exponential backoff")
        assert WHY in text and "still duplicates" in text and "thumbnails" not in text

    def test_a_plausible_runner_up_is_one_line_until_a_prompt_makes_it_sure(self, vault, ask):
        write_files(vault, decision("Print captions beneath portrait frames", "Faces stay clear"))
        write_files(vault, decision("Let the designer choose fonts", "Taste differs"))
        write_files(vault, decision("Bolder type is the designer's call", "It is her trade"))
        text = ask("the designer wants bolder captions")
        assert "her trade" in text and "Print captions" in text and "Faces" not in text
        assert ["Faces" in ask("print the captions over the frames") for _ in range(2)] == [True, False]

    def test_small_talk_in_other_languages_is_silent(self, vault, ask):
        titles = ["No se puede hacer sin colas", "Das ist nicht für Preise", "Это не нужно для логов"]
        for title in titles:
            write_files(vault, decision(title))
        assert [ask(text) for text in ("¿Por qué no se puede hacer?", "Das ist nicht so", "это не нужно")] == [""] * 3

    def test_words_match_across_inflection_in_other_alphabets(self, vault, ask):
        write_files(vault, decision("Хранить логи неделю"))
        assert "логи" in ask("сделай хранение логов на месяц")

    def test_many_facts_do_not_drown_a_decision_that_an_order_names_in_one_word(self, vault, ask):
        facts = "".join(f"- [FACT] Shelf {number} holds crate {number * 7}\n" for number in range(150))
        write_files(vault, {"memory/2031-04-01.md": facts} | decision("Count the deposit as part of the price"))
        assert "Count the deposit" in ask("Write a helper for the till that refunds a deposit on returned bottles")

    def test_a_hosts_own_notice_is_no_prompt(self, ask):
        assert ask("<task-notification>\n<summary>Retry failed uploads</summary></task-notification>") == ""

    def test_an_order_for_what_was_reversed_draws_what_replaced_it(self, cli, project, ask):
        newer = {"title": "Serve previews from a CDN", "why": "Egress cost", "supersedes": ["Keep thumbnails in S3"]}
        cli("closeout", stdin={"task": "Cut costs", "decisions": [newer]}, cwd=project)
        text = ask("put the thumbnails in S3")
        assert "Serve previews from a CDN" in text and "Keep thumbnails" not in text

    def test_a_disputed_fact_comes_only_behind_the_newer_one(self, cli, project, ask):
        cli("remember", "The staging database listens on port 5433", cwd=project, now="2031-03-01T10:00")
        cli("remember", "The staging database listens on port 6543", cwd=project)
        text = ask("connect to the staging database on port 5433")
        assert text.count("6543") == 1 and text.index("6543") < text.index("DISPUTED") < text.index("5433")

    def test_other_notes_come_only_when_the_user_asks_for_that(self, cli, vault, ask):
        write_files(vault, {"Garden/Medlar bletting.md": "Medlars are bletted in straw. %% Hidden aside %%\n"})
        assert ask("how long does medlar bletting take") == ""
        cli("config", "hook_notes", "all")
        text = ask("how long does medlar bletting take")
        assert "in straw" in text and "Hidden" not in text

    def test_a_file_mentioned_in_a_prompt_brings_its_notes(self, ask):
        assert RETRY in ask("look at @app/upload.py please")


class TestFiles:
    def test_a_file_brings_its_notes_once_in_each_context(self, hook, read):
        assert read("app/other.py") == read("lib/app/upload.py") == ""
        assert WHY in read("app/upload.py")
        assert read("app/upload.py") == read("app/upload.py", "Edit") == ""
        assert RETRY in read("app/upload.py", agent_id="helper")
        hook("SessionStart", source="compact")
        assert RETRY in read("app/upload.py", "Edit")

    def test_folders_patterns_and_bare_names_are_citations_too(self, vault, read):
        write_files(
            vault, decision("Sign the schema", files=["db/**/*.sql"]) | decision("Be brief", files=["make.py:12"])
        )
        assert "Sign the schema" in read("db/2031/one.sql") and read("db/notes.txt") == ""
        text = read("app/thumbs/make.py")
        assert "Keep thumbnails in S3" in text and "Be brief" in text

    def test_a_rule_that_names_a_file_leads(self, cli, project, read):
        cli("remember", "Never edit app/upload.py by hand", "--kind", "constraint", cwd=project)
        text = read("app/upload.py")
        assert text.index("Never edit") < text.index(RETRY)

    def test_a_busy_file_gives_the_best_for_the_prompt_within_a_budget(self, vault, ask, read):
        for number in range(60):
            write_files(vault, decision(f"Routine choice number {number}", files=["app/other.py"]))
        write_files(vault, decision("A modest choice", "The quince press sticks in winter.", ["app/other.py"]))
        assert ask("someone mentioned quince yesterday over lunch at the harbour cafe") == ""
        ask("thanks")
        text = read("app/other.py")
        assert text.index("A modest choice") < text.index("Routine") and len(text) < 1600 and "recall --file" in text

    def test_a_note_written_or_edited_a_moment_ago_counts(self, vault, read):
        time.sleep(0.1)
        assert read("app/other.py") == ""
        write_files(vault, decision("Mind the gap", files=["app/other.py"]))
        time.sleep(0.1)
        assert "Mind the gap" in read("app/other.py") and read("app/new.py") == ""
        write_files(vault, decision("Mind the gap", files=["app/new.py"]))
        assert "Mind the gap" in read("app/new.py", session_id="two")

    @pytest.mark.parametrize("more", ["private: true\n", "status: archived\n", 'project: "[[elsewhere]]"\n'])
    def test_a_note_that_stopped_applying_never_comes(self, vault, read, more):
        write_files(vault, decision("Mind the gap", files=["app/other.py"]))
        assert "Mind the gap" in read("app/other.py")
        write_files(vault, decision("Mind the gap", files=["app/other.py"], more=more))
        assert read("app/other.py", session_id="two") == ""

    def test_a_file_of_a_replaced_decision_brings_the_one_that_holds_now(self, cli, project, read):
        assert RETRY in read("app/upload.py")
        newer = {"title": "Try each photo three times", "why": "Attempts are free now", "supersedes": [RETRY]}
        cli("closeout", stdin={"decisions": [newer]}, cwd=project)
        for session in ("one", "two"):
            text = read("app/upload.py", session_id=session)
            assert "Attempts are free now" in text and WHY not in text

    def test_a_note_from_another_branch_says_so(self, cli, project, read):
        assert "on branch" not in read("app/upload.py")
        cli.git(project, "switch", "-qc", "trial")
        assert "(on branch main)" in read("app/upload.py", session_id="two")

    def test_parallel_reads_give_a_note_once(self, read):
        with ThreadPoolExecutor(4) as pool:
            texts = list(pool.map(read, [f"app/thumbs/{number}.py" for number in range(4)]))
        assert sum("Keep thumbnails" in text for text in texts) == 1

    def test_a_read_of_a_file_with_no_notes_opens_no_index(self, cli, project, read):
        time.sleep(0.1)
        read("app/upload.py")
        fields = {"cwd": str(project), "tool_name": "Read", "tool_input": {"file_path": str(project / "app/other.py")}}
        imports = cli("hook", "PostToolUse", stdin=fields, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        assert "hosts.responses" in imports and "sqlite3" not in imports and "vault.scan" not in imports

    def test_shell_reads_and_patches_count(self, hook, shell):
        assert RETRY in shell("cd app && sed -n '1,80p' upload.py")
        patch = "*** Begin Patch\n*** Update File: app/thumbs/make.py\n@@\n-a\n+b\n*** End Patch\n"
        assert "thumbnails" in hook("PostToolUse", tool_name="apply_patch", tool_input={"command": patch})

    def test_a_folder_of_repositories_gives_each_file_its_own_projects_notes(self, cli, read):
        other = write_files(cli.repository("shed"), {"app/upload.py": ""})
        assert read(other / "app/upload.py", cwd=str(cli.base)) == ""
        assert RETRY in read("app/upload.py", cwd=str(cli.base))

    @pytest.mark.parametrize("place", [".worktrees/next", "../next"])
    def test_a_file_in_another_worktree_has_the_projects_notes(self, cli, project, read, place):
        cli.git(project, "worktree", "add", "-q", place)
        write_files(project / place, {"app/upload.py": ""})
        stranger = write_files(cli.repository("stranger"), {"app/upload.py": ""})
        assert read(stranger / "app/upload.py") == ""
        assert RETRY in read(f"{place}/app/upload.py")

    def test_a_closeout_cites_the_files_that_its_own_conversation_changed(self, cli, project, read):
        read("app/other.py", "Edit")
        read("app/thumbs/make.py")
        read("lib/app/upload.py", "Write", session_id="two")
        for title in ("Prefer oak", "Glaze twice"):
            request = {"task": f"Decide to {title}", "decisions": [{"title": title, "why": "It lasts"}]}
            cli("closeout", stdin=request, cwd=project, env={"CLAUDE_CODE_SESSION_ID": "one"})
        text = read("app/other.py", session_id="three")
        assert "Prefer oak" in text and "Glaze twice" not in text
        assert read("lib/app/upload.py", session_id="four") == ""


class TestErrors:
    def test_a_piped_failure_brings_its_fix_and_a_look_alike_does_not(self, hook, shell):
        other = MISSING.replace("yaml", "toml")
        assert hook("PostToolUseFailure", error=other) == shell("make 2>&1 | tail", {"stdout": other}) == ""
        assert shell("cat notes.txt | grep Error", MISSING) == ""
        assert FIX in shell("make 2>&1 | tail -20", {"stdout": f"building\n{MISSING}\n", "stderr": ""})

    def test_an_error_in_a_log_that_is_only_read_brings_nothing(self, shell):
        assert shell("echo --- first; cat old.log; pwd", MISSING) == ""
        assert FIX in shell("echo --- first; ./import.sh", MISSING)

    def test_a_fix_that_was_cut_short_beside_a_file_comes_whole_with_its_error(self, cli, project, read, shell):
        fix = f"{'Look at each of the pools in turn, ' * 5}then set KEEPALIVE=0"
        bugs = [
            {"title": "The mailer hangs", "error": "ServerGone: the socket closed early", "fix": fix},
            {"title": "Tiles are blank", "error": "PaletteError: no colours were loaded", "fix": "Load them"},
        ]
        cli("closeout", stdin={"bugs": [{**bug, "files": ["app/other.py"]} for bug in bugs]}, cwd=project)
        text = read("app/other.py")
        assert "Load them" in text and "Look at each" in text and "KEEPALIVE" not in text
        assert "KEEPALIVE" in shell("make", bugs[0]["error"])
        assert [shell("make", bug["error"]) for bug in bugs] == ["", ""]

    def test_a_later_fix_leads_and_its_code_is_kept_as_typed(self, cli, project, hook):
        again = {"title": "The importer cannot start", "error": "KeyError: 'lens'", "fix": "Run `[[ -f **/a ]]` first"}
        cli("closeout", stdin={"task": "Mend it again", "bugs": [again]}, cwd=project, now="2031-04-10T09:00")
        text = hook("PostToolUseFailure", error="KeyError: 'lens'")
        assert text.index("`[[ -f **/a ]]`") < text.index(FIX)

    def test_a_note_that_quotes_the_error_counts(self, vault, hook):
        write_files(vault, decision("Pin the linker", "Else we get `ld: cannot find -lquince` on a clean host."))
        assert hook("PostToolUseFailure", error="Exit code 1\nld: cannot find -lmedlar") == ""
        assert "Pin the linker" in hook("PostToolUseFailure", error="Exit code 1\nld: cannot find -lquince")

    @pytest.mark.parametrize(
        ("stored", "same", "other"),
        [
            (MISSING, f"E   \x1b[31m{MISSING}\x1b[0m", "ModuleNotFoundError: No module named 'ruamel.yaml'"),
            (
                "Error: Cannot find module './a/left'",
                "Error: Cannot find module '../a/left'",
                "Error: Cannot find module './a/right'",
            ),
            ("KeyError: 'batch'", "x = y\nKeyError: 'batch'", "size = row['batch']\nKeyError: 'size'"),
            (
                "a.ts(1,2): error TS2322: Bad type",
                "b.ts(9,4): error TS2322: Bad type",
                "a.ts(1,2): error TS2345: Bad type",
            ),
            (
                "connect ECONNREFUSED 127.0.0.1:5432",
                "Error: connect ECONNREFUSED 10.0.0.2:5432",
                "connect ECONNREFUSED 127.0.0.1:6379",
            ),
            ("SizeError: /tmp/a.png is 12 MB", "SizeError: /srv/b.jpg is 31 MB", "SizeError: quota is full"),
            (
                "bash: cargo: command not found",
                "bash: line 1: cargo: command not found",
                "bash: rustc: command not found",
            ),
            ("request failed with status 503", "request failed with status 503", "request failed with status 401"),
            (
                "ImportError: No module named boto3",
                "ImportError: No module named 'boto3'",
                "ImportError: No module named h5py",
            ),
            ("错误：无法连接数据库", "错误：无法连接数据库", "错误：无法连接缓存"),
        ],
    )
    def test_what_makes_two_errors_the_same(self, stored, same, other):
        assert [shows(output_words(output), signature(stored)) for output in (same, other)] == [True, False]


class TestRepository:
    @pytest.fixture(autouse=True)
    def history(self, cli, project):
        adr = (
            "# 3. Encode video as AV1\n\n## Status\n\nAccepted\n\n## Context\n\nOld.\n\n## Decision\n\nSmaller files.\n"
        )
        write_files(project, {"docs/adr/0003-video.md": adr})
        cli.git(project, "add", "-A")
        cli.git(project, "commit", "-qm", "Add the first files")
        write_files(project, {"app/other.py": "1"})
        cli.git(project, "commit", "-qam", "Drop the sepia filter from exports\n\nIt clipped the highlights.")
        return cli.git(project, "rev-parse", "--short=7", "HEAD").strip()

    def test_a_commit_comes_only_with_a_prompt_that_it_matches(self, cli, history, ask, read):
        assert read("app/other.py") == ""
        assert history in ask("bring back the sepia filter for exports")
        cli("config", "hook_history", "off")
        assert ask("bring back the sepia filter for exports", session_id="two") == ""

    def test_a_file_brings_no_commit_that_shares_only_a_common_word(self, cli, project, ask, read):
        chore = "Reindent gallery templates, stylesheets, captions, borders and fonts, round"
        for subject in [*(f"{chore} {number}" for number in range(20)), "Sharpen the mosaic tiles"]:
            write_files(project, {"app/other.py": subject})
            cli.git(project, "add", "-A")
            cli.git(project, "commit", "-qm", subject)
        assert ask("Book a Lisbon hotel near the tram, the castle, a bakery and a gallery") + read("app/other.py") == ""
        order = "Book a Lisbon hotel near the tram, the castle, a bakery and a mosaic"
        assert "Sharpen the mosaic" in ask(order) + read("app/other.py")

    def test_a_decision_record_gives_its_decision(self, ask):
        text = ask("encode the video as H264")
        assert "docs/adr/0003-video.md" in text and "Smaller files" in text and "Old." not in text

    def test_a_decision_record_that_a_note_replaced_gives_way_to_it(self, cli, project, ask):
        newer = {"title": "Leave films as shot", "why": "Cameras do it well", "supersedes": ["3. Encode video as AV1"]}
        cli("closeout", stdin={"task": "Rethink", "decisions": [newer]}, cwd=project)
        text = ask("encode the video as AV1")
        assert "Leave films as shot" in text and "Smaller files" not in text

    def test_notes_follow_a_renamed_file(self, cli, project, read):
        write_files(project, {"app/upload.py": "def send():\n    return 1\n"})
        cli.git(project, "commit", "-qam", "Fill in the module")
        cli.git(project, "mv", "app/upload.py", "app/sender.py")
        cli.git(project, "commit", "-qm", "Name the module for its job")
        assert RETRY in read("app/sender.py")


def test_a_subagent_gets_the_rules_once_and_not_the_rest(cli, project, hook):
    assert hook("SubagentStart", agent_id="early") == ""
    cli("closeout", stdin={"task": "Plan", "open": ["Order more film"]}, cwd=project)
    cli("remember", "Never push without asking", "--kind", "preference", cwd=project)
    text = hook("SubagentStart", agent_id="helper")
    assert "Never push" in text and "film" not in text and hook("SubagentStart", agent_id="helper") == ""


def test_hooks_keep_no_words_of_a_prompt_or_a_note(cli, hook, ask, read):
    assert ask(f"add retries to the uploader {fake_token()}") and read("app/thumbs/make.py")
    kept = b"".join(data for name, data in snapshot(cli.home).items() if "/hooks/" in name).lower()
    assert kept and [word for word in (b"retr", b"thumb", b"yaml", b"ghp_") if word in kept] == []


def test_memory_can_be_off_for_a_run_or_a_folder(cli, project, hook, read):
    cli.git(project, "worktree", "add", "-q", "--detach", cli.base / "tree")
    before = snapshot(cli.home)
    assert hook("SessionStart", env={"OBSIDIAN_MEMORY": "off"}) == "" and snapshot(cli.home) == before
    cli("config", "off", cwd=project)
    assert [hook("SessionStart", cwd=str(folder)) for folder in (project / "app", cli.base / "tree")] == ["", ""]
    assert read("app/upload.py", cwd=str(cli.base)) == "" and hook("SessionStart", cwd=str(cli.home))
    cli("config", "on", project / "app")
    assert hook("SessionStart", cwd=str(project / "app")) and not hook("SessionStart")
    cli("config", "on", project)
    assert RETRY in read("app/upload.py")
    assert "not a folder" in cli("config", "off", "nowhere", code=2).stderr


@pytest.mark.parametrize(
    ("command", "reads", "changes"),
    [
        ("cat a.py 'b c.py' | head -n 40", ["a.py", "b c.py"], []),
        ("bash -lc 'nl -ba a.py | sed -n 1,5p'", ["a.py"], []),
        ("rg -n a.py b\\ c.py", ["b c.py"], []),
        ("Get-Content -Path a.py", ["a.py"], []),
        ("sed -i 's/x/y/' a.py", [], ["a.py"]),
        ("cat > a.py <<'END'\ncat 'b c.py'\nEND", [], ["a.py"]),
        ("apply_patch <<'END'\n*** Begin Patch\n*** Add File: new.py\n+cat a.py\nEND", [], ["new.py"]),
        ("echo cat a.py; python a.py > 'b c.py'", [], []),
    ],
)
def test_the_files_in_a_shell_command(tmp_path, command, reads, changes):
    write_files(tmp_path, {"a.py": "", "b c.py": ""})
    call = ToolCall({"tool_name": "Bash", "tool_input": {"command": command}}, str(tmp_path))
    assert [call.read, call.changed] == [[str(tmp_path / name) for name in names] for names in (reads, changes)]


def test_no_command_or_output_breaks_the_parsers(tmp_path):
    chance = random.Random(7)
    pieces = [
        *"'\"|;&<>\\\n\0~(:/",
        "cat",
        "cd",
        "sed",
        "-i",
        "bash",
        "-c",
        "<<E",
        "apply_patch",
        "Error",
        "1",
        "\ud800",
    ]
    for _ in range(1500):
        text = " ".join(chance.choices(pieces, k=chance.randrange(12)))
        assert ToolCall({"tool_input": {"command": text}}, str(tmp_path)).read == []
        assert shows(output_words(text), signature(text)) == bool(signature(text))


@pytest.mark.parametrize(("file", "is_whole"), [("app/thumbs/make.py", True), ("app/upload.py", False)])
def test_a_note_is_said_to_be_shown_in_full_only_if_it_has_no_more(hook, project, file, is_whole):
    told = hook("PostToolUse", tool_name="Read", tool_input={"file_path": str(project / file)})
    assert "Why: " in told and ("(shown in full)" in told) == is_whole
