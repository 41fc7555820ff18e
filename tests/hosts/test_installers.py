"""The skill as `npx skills add` and `install` leave it, in the real hosts."""

import json
import shlex
import shutil
import zipfile

import pytest

from hosts.drivers import ClaudeCode, Codex, OpenClaw
from hosts.story import FIX, NEW_NOTE, NEW_TASK, OPEN_LOOP, QUESTION, closeout, command_told, seed

pytestmark = pytest.mark.hosts
LAUNCHER = "skills/obsidian-memory/scripts/memory_capture.py"


def faults(machine):
    return json.loads(machine.memory("status", "--json", code=1))["faults"]


def test_the_copy_that_the_skills_cli_makes_does_the_main_job_alone(machine, repository, tmp_path):
    source = shutil.copytree(repository, tmp_path / "source")
    machine.run("skills", "add", source.as_uri(), "-g", "-y", "-a", "claude-code")
    shutil.rmtree(source)
    vault, backup = tmp_path / "vault", tmp_path / "backup.zip"

    def run(*arguments, stdin=""):
        # -S keeps every installed package out of reach.
        return machine.run("python3", "-S", machine.home / ".claude" / LAUNCHER, *arguments, stdin=stdin)

    run("bootstrap", "--workspace", vault, "--default")
    run("closeout", stdin=json.dumps(NEW_TASK))
    assert json.loads(run("recall", "how long does milk keep", "--json"))["hits"][0]["path"] == NEW_NOTE
    assert json.loads(run("report", "--json"))["memory_note_count"] == 1
    run("export", "--output", backup)
    with zipfile.ZipFile(backup) as archive:
        assert b"It soured on four" in archive.read(NEW_NOTE)


@pytest.mark.parametrize("scope", ["user", "project"])
def test_install_adds_the_hooks_after_the_skills_cli(machine, repository, scope):
    claude, codex = ClaudeCode(machine), Codex(machine)
    codex.configure(f'[projects."{machine.project}"]\ntrust_level = "trusted"')
    seed(machine, machine.project / "docs" / "vault")
    machine.run("skills", "add", repository.as_uri(), *["-g"] * (scope == "user"), "-y", "-a", "claude-code", "codex")
    assert [fault["fix"].split()[-4:] for fault in faults(machine)] == [
        ["--host", host, "--scope", scope] for host in ("claude-code", "codex")
    ]

    top = machine.home if scope == "user" else machine.project
    steps = json.loads(machine.run("python3", top / ".agents" / LAUNCHER, "install", "--json"))["steps"]
    assert [step["action"] for step in steps] == ["kept", "added"] * 2
    assert ["/hooks" in fault["fix"] for fault in faults(machine)] == [True]
    codex.approve_hooks()
    machine.memory("status")
    for host in (claude, codex):
        host.ask(QUESTION)
        assert machine.model.heard().count(OPEN_LOOP) == machine.model.heard().count(FIX) == 1


@pytest.mark.parametrize(("driver", "variable"), [(ClaudeCode, "CLAUDE_CONFIG_DIR"), (Codex, "CODEX_HOME")])
def test_the_script_installs_into_a_moved_home_and_a_lost_skill_drops_no_prompt(machine, repository, driver, variable):
    host, model = driver(machine), machine.model
    home = machine.home / "a host's 家"
    (machine.home / ".codex").rename(home) if driver is Codex else home.mkdir()
    machine.env[variable] = str(home)
    seed(machine, machine.project / "docs" / "vault")
    machine.run(repository / "scripts" / "install.sh")
    host.approve_hooks()
    host.ask({ClaudeCode: "/obsidian-memory", Codex: "$obsidian-memory"}[driver])
    assert OPEN_LOOP in model.heard() and "## 3. Record" in model.heard()

    shutil.rmtree(home / "skills" / "obsidian-memory")
    host.ask("Is the kettle on?")
    assert "Is the kettle on?" in model.heard() and len(model.requests) == 2


def test_install_adds_the_hooks_after_the_skill_installer_of_codex(machine, repository):
    host, skills = Codex(machine), machine.home / ".codex" / "skills"
    seed(machine, machine.project / "docs" / "vault")
    host.ask("Hello")  # The first run unpacks Codex's own skills.
    # The installer takes only GitHub addresses. Git is sent to the local repository, and may use no other transport.
    machine.env["GIT_ALLOW_PROTOCOL"] = "file"
    machine.run("git", "config", "--global", f"url.{repository.as_uri()}.insteadOf", "https://github.com/a/b.git")
    installer = skills / ".system" / "skill-installer" / "scripts" / "install-skill-from-github.py"
    machine.run("python3", installer, "--method", "git", "--repo", "a/b", "--path", "skill/obsidian-memory")
    steps = json.loads(machine.run("python3", skills.parent / LAUNCHER, "install", "--json"))["steps"]
    assert [step["action"] for step in steps] == ["unchanged", "added"]
    host.approve_hooks()
    host.ask("Hello")
    assert OPEN_LOOP in machine.model.heard()


def test_openclaw_gets_the_brief_and_a_fix_and_its_conversation_is_digested(machine):
    host, model = OpenClaw(machine), machine.model
    vault = seed(machine, machine.home / "Memory")
    machine.project = machine.project.rename(machine.home / ".openclaw" / "workspace")
    machine.memory("install")
    (fault,) = faults(machine)
    machine.run(*shlex.split(fault["fix"]))
    machine.memory("status")

    # An answer this long is stored compressed.
    model.script = [host.write("expiry.py", "DAYS = 3"), "Milk keeps less now. " + "Labels follow the table. " * 100]
    host.ask(QUESTION)
    assert OPEN_LOOP in model.heard(0) and FIX in model.heard(0) and LAUNCHER.partition("/scripts")[0] in model.heard(0)
    command = command_told(model)
    session = json.loads(machine.run("openclaw", "sessions", "--json"))["sessions"][0]["sessionId"]
    digest = machine.memory("inbox", "show", session)
    assert "Milk keeps less now." in digest and "expiry.py" in digest and FIX not in digest

    model.script = [host.shell(closeout(command))]
    host.ask(QUESTION, "--session-key", "agent:main:chat:group:7")
    assert (vault / NEW_NOTE).is_file()
    assert OPEN_LOOP not in model.heard() and FIX not in model.heard()
