"""The plugin in the real Claude Code and the real Codex. What reached the model is read from its requests."""

import json
import os

import pytest
from support import ROOT

from hosts.drivers import ClaudeCode, Codex
from hosts.story import FIX, NEW_NOTE, OPEN_LOOP, QUESTION, closeout, command_told, seed

pytestmark = pytest.mark.hosts
REMINDER = "recorded nothing"


@pytest.fixture(params=[ClaudeCode, Codex], ids=lambda driver: driver.name)
def host(request, machine, repository):
    host = request.param(machine)
    host.add_plugin(repository)
    host.approve_hooks()
    return host


@pytest.fixture
def vault(machine):
    return seed(machine, machine.project / "docs" / "vault")


def only(driver):
    return pytest.mark.parametrize("host", [driver], indirect=True, ids=[driver.name])


def inbox_later(machine):
    """The inbox once the conversations have gone quiet."""
    for transcript in machine.home.rglob("*.jsonl"):
        os.utime(transcript, (1_700_000_000, 1_700_000_000))
    return json.loads(machine.memory("inbox", "--json"))["items"]


def test_the_official_validator_passes(machine, repository):
    ClaudeCode(machine)
    for manifest in ("marketplace.json", "plugin.json"):
        machine.run("claude", "plugin", "validate", repository / ".claude-plugin" / manifest, "--strict")


def test_the_brief_and_a_past_fix_reach_the_model_once(machine, host, vault):
    model = machine.model
    host.ask("Good morning, how are you?")
    assert OPEN_LOOP in model.heard() and FIX not in model.heard()
    host.resume(QUESTION)
    assert model.heard().count(FIX) == 1
    host.resume(QUESTION)
    assert model.heard().count(FIX) == 1 and model.heard().count(OPEN_LOOP) == 1
    status = json.loads(machine.memory("status", "--json"))
    assert [install["installer"] for install in status["installs"]] == ["plugin"]
    assert status["injected"]["conversations"] == 1


def test_the_brief_returns_after_compaction(machine, host, vault):
    host.ask("Good morning")
    host.compact_and_resume("Carry on")
    assert OPEN_LOOP in machine.model.heard()


def test_a_scripted_closeout_lands_and_leaves_nothing_in_the_inbox(machine, host, vault):
    model = machine.model
    machine.memory("install", "--allow")
    host.ask("Hello")
    model.script = [host.shell(closeout(command_told(model))), "Recorded."]
    host.resume("Shorten the expiry of milk")
    assert (vault / NEW_NOTE).is_file(), model.heard()[-2000:]
    assert inbox_later(machine) == []


def test_a_headless_run_that_changes_a_file_prints_its_own_answer(machine, host, vault):
    machine.model.script = [host.write("expiry.py", "DAYS = 3"), "The final answer is 42."]
    output = host.ask("Shorten the expiry of milk", *["--allowedTools", "Write"] * isinstance(host, ClaudeCode))
    assert (machine.project / "expiry.py").is_file()
    assert output.strip() == "The final answer is 42." and len(machine.model.requests) == 2


def test_unrecorded_work_at_a_terminal_gets_a_reminder_and_its_transcript_is_digested(machine, host, vault):
    model = machine.model
    model.script = [host.write("expiry.py", "DAYS = 3"), "Milk keeps less now."]

    def is_over():
        # A host writes its transcript a little after it has asked the model again.
        saved = (transcript.read_bytes().rpartition(b"\n")[0] for transcript in machine.home.rglob("*.jsonl"))
        return len(model.requests) >= 3 and any(b"Milk keeps less now." in rows for rows in saved)

    host.converse("Shorten the expiry of milk", is_over)
    assert REMINDER in model.heard(2) and REMINDER not in model.heard(1)

    (item,) = inbox_later(machine)
    digest = machine.memory("inbox", "show", item["id"])
    assert all(told in digest for told in ("Shorten the expiry of milk", "Milk keeps less now.", "expiry.py"))
    assert OPEN_LOOP not in digest and REMINDER not in digest


def test_with_no_vault_the_first_start_says_how_to_make_one(machine, host):
    host.ask("Hello")
    assert "bootstrap --default" in machine.model.heard()
    host.ask("Hello")
    assert "bootstrap --default" not in machine.model.heard()


@only(ClaudeCode)
def test_each_slash_command_reaches_the_model_with_a_real_path(machine, host, vault):
    for command in (ROOT / "commands").glob("*.md"):
        host.ask(f"/vault:{command.stem}")
        before_the_hook = machine.model.heard().replace(command_told(machine.model), "", 1)
        assert command_told(machine.model) in before_the_hook, command.name
        assert "CLAUDE_PLUGIN_ROOT" not in before_the_hook


@only(ClaudeCode)
def test_a_slash_command_runs_ours_without_asking(machine, host, vault):
    host.ask("Hello")
    machine.model.script = [host.shell(f"{command_told(machine.model)} config auto_ingest on")]
    machine.run("claude", "-p", "/vault:auto-ingest on", "--permission-mode", "default")
    assert json.loads(machine.memory("config", "--json"))["settings"]["auto_ingest"] is True


def test_the_update_command_that_status_gives_works(machine, host, vault):
    (install,) = json.loads(machine.memory("status", "--json"))["installs"]
    machine.run("sh", "-c", install["update"])


def test_install_adds_no_second_hook_beside_the_plugin(machine, host, vault):
    assert machine.memory("install").startswith("Nothing to change")
    host.ask("Hello")
    assert machine.model.heard().count(OPEN_LOOP) == 1


@only(Codex)
def test_in_the_sandbox_reads_work_and_a_blocked_write_names_the_setting(machine, host):
    model, vault = machine.model, seed(machine, machine.home / "Memory")
    host.ask("Hello")
    command = command_told(model)
    model.script = [host.shell(f"{command} recall 'jar import stops'"), host.shell(closeout(command))]
    host.ask("Go on")
    setting = f'writable_roots = ["{vault}"]'
    assert FIX in model.heard() and setting in model.heard()
    assert not (vault / NEW_NOTE).exists()

    config = machine.home / ".codex" / "config.toml"
    table = "[sandbox_workspace_write]\n"
    config.write_text(config.read_text().replace(table, f"{table}{setting}\n"))
    model.script = [host.shell(closeout(command))]
    host.ask("Go on")
    assert (vault / NEW_NOTE).is_file(), model.heard()
