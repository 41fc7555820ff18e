"""Runs the real hosts in a throwaway home, against the stand-in model."""

from __future__ import annotations

import json
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from support import LAUNCHER, write_files

from hosts.model import Call, Json, Model

PLUGIN = "vault@obsidian-memory"


class Machine:
    """An empty home and a project folder. Nothing of the real user's environment gets in but PATH."""

    def __init__(self, root: Path, programs: Path, model: Model) -> None:
        self.home, self.project, self.model = root / "home", root / "larder", model
        for folder in (self.home, self.project, root / "tmp"):
            folder.mkdir()
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "PATH": os.pathsep.join([str(programs), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "DISABLE_TELEMETRY": "1",
            "DO_NOT_TRACK": "1",
            "npm_config_offline": "true",
        }

    def run(self, *command: str | Path, stdin: str = "", code: int = 0) -> str:
        done = subprocess.run(
            command, cwd=self.project, env=self.env, input=stdin, capture_output=True, encoding="utf-8", timeout=300
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    def run_on_terminal(self, *command: str, until: Callable[[], bool]) -> None:
        """Start a host as a person would, and end it once something has happened."""
        import pty

        ours, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        env, screen, deadline = {**self.env, "TERM": "xterm"}, b"", time.monotonic() + 120
        with subprocess.Popen(command, cwd=self.project, env=env, start_new_session=True, **streams) as host:
            while not until() and host.poll() is None and time.monotonic() < deadline:
                drawn = os.read(ours, 1 << 16) if select.select([ours], [], [], 0.1)[0] else b""
                screen += drawn
                if b"\x1b[6n" in drawn:  # It asks where the cursor is.
                    os.write(ours, b"\x1b[1;1R")
            if host.poll() is None:
                os.killpg(host.pid, signal.SIGKILL)
        os.close(ours)
        os.close(theirs)
        assert until(), screen.decode(errors="replace")[-3000:]

    def write(self, name: str, settings: Json) -> None:
        """Put a settings file in the home folder."""
        write_files(self.home, {name: json.dumps(settings)})

    def memory(self, *arguments: str | Path, stdin: Json | None = None, code: int = 0) -> str:
        """Our command line, from the checkout."""
        return self.run(sys.executable, LAUNCHER, *arguments, stdin=json.dumps(stdin), code=code)


class Host:
    def approve_hooks(self) -> None:
        """Most hosts ask for no approval."""

    def trust_project(self) -> None:
        """Some hosts read a project's settings only once the user trusts it."""


class ClaudeCode(Host):
    name = "claude-code"

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        machine.env.update(
            ANTHROPIC_API_KEY="dummy",
            ANTHROPIC_BASE_URL=machine.model.url,
            CLAUDE_CODE_TMPDIR=machine.env["TMPDIR"],
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            DISABLE_AUTOUPDATER="1",
        )

    def add_plugin(self, repository: Path) -> None:
        self.machine.run("claude", "plugin", "marketplace", "add", repository)
        self.machine.run("claude", "plugin", "install", PLUGIN)

    def ask(self, prompt: str, *options: str) -> str:
        """Under the default permissions: what no rule allows is denied."""
        return self.machine.run("claude", "-p", prompt, *options, "--permission-mode", "default")

    def converse(self, prompt: str, until: Callable[[], bool]) -> None:
        project = {str(self.machine.project): {"hasTrustDialogAccepted": True}}
        seen = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}, "projects": project}
        self.machine.write(".claude.json", seen)
        self.machine.run_on_terminal("claude", prompt, "--permission-mode", "acceptEdits", until=until)

    def resume(self, prompt: str) -> None:
        self.ask(prompt, "--continue")

    def compact_and_resume(self, prompt: str) -> None:
        self.resume("/compact")
        self.resume(prompt)

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def read(self, name: str) -> Call:
        return Call("Read", {"file_path": str(self.machine.project / name)})

    def write(self, name: str, line: str) -> Call:
        return Call("Write", {"file_path": str(self.machine.project / name), "content": line + "\n"})


class Codex(Host):
    name = "codex"

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        machine.env["STAND_IN_KEY"] = "dummy"
        self.configure(f"""
            model_provider = "stand-in"
            check_for_update_on_startup = false
            sandbox_mode = "workspace-write"
            [model_providers.stand-in]
            name = "stand-in"
            base_url = "{machine.model.url}/v1"
            env_key = "STAND_IN_KEY"
            wire_api = "responses"
            # The throwaway home lies in the temporary folder, which the sandbox would leave open.
            [sandbox_workspace_write]
            exclude_slash_tmp = true
            [analytics]
            enabled = false
            [features]
            apps = false
            remote_plugin = false
        """)

    def configure(self, toml: str) -> None:
        folder = Path(self.machine.env.get("CODEX_HOME", self.machine.home / ".codex"))
        folder.mkdir(exist_ok=True)
        with (folder / "config.toml").open("a", encoding="utf-8") as config:
            config.writelines(line.strip() + "\n" for line in toml.splitlines())

    def add_plugin(self, repository: Path) -> None:
        self.machine.run("codex", "plugin", "marketplace", "add", repository)
        self.machine.run("codex", "plugin", "add", PLUGIN)

    def approve_hooks(self) -> None:
        """Store what a user's approval in `/hooks` stores. The product never does this."""
        for hook in self._listed_hooks():
            definition, _, content = hook["currentHash"].partition("/")
            self.configure(f'[hooks.state.{json.dumps(hook["key"])}]\ntrusted_hash = "{definition}"')
            if content:
                self.configure(f'trusted_content_hash = "{content}"')

    def trust_project(self) -> None:
        self.configure(f'[projects."{self.machine.project}"]\ntrust_level = "trusted"')

    def _listed_hooks(self) -> list[Json]:
        machine = self.machine
        requests = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "tests", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(machine.project)]}},
        ]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(
            ["codex", "app-server"], cwd=machine.project, env=machine.env, encoding="utf-8", **pipes
        ) as server:
            server.stdin.writelines(json.dumps(request) + "\n" for request in requests)
            server.stdin.flush()
            reply = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)
        return reply["result"]["data"][0]["hooks"]

    def ask(self, *prompt: str) -> str:
        return self.machine.run("codex", "exec", "--skip-git-repo-check", *prompt)

    def converse(self, prompt: str, until: Callable[[], bool]) -> None:
        self.trust_project()
        # Its background server would outlive the test, and looks for updates.
        self.machine.run_on_terminal("codex", "--no-daemon", prompt, until=until)

    def resume(self, prompt: str) -> None:
        self.ask("resume", "--last", prompt)

    def compact_and_resume(self, prompt: str) -> None:
        # Codex compacts when the last answer reported a full context window.
        model = self.machine.model
        usual, model.input_tokens = model.input_tokens, 2_000_000
        self.resume("Go on")
        model.input_tokens = usual
        self.resume(prompt)

    def shell(self, command: str) -> Call:
        # A login shell would replace PATH.
        return self._call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000})

    def read(self, name: str) -> Call:
        return self.shell(f"cat {name}")

    def write(self, name: str, line: str) -> Call:
        return self._call("apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+{line}\n*** End Patch")

    def mcp(self, tool: str, arguments: Json) -> Call:
        return self._call(f"mcp__obsidian_memory__{tool}", arguments)

    def _call(self, tool: str, arguments: Json | str) -> Call:
        """The default model calls its tools from JavaScript."""
        return Call(
            "exec", f"const result = await tools.{tool}({json.dumps(arguments)}); text(result.output ?? result);"
        )


class OpenClaw(Host):
    name = "openclaw"
    profile = "work"

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        provider = {"baseUrl": machine.model.url, "apiKey": "dummy", "api": "anthropic-messages"}
        settings = {
            "agents": {"defaults": {"model": {"primary": "stand-in/m1"}}},
            "models": {"providers": {"stand-in": {**provider, "models": [{"id": "m1", "name": "m1"}]}}},
            "update": {"checkOnStart": False},
        }
        machine.env["OPENCLAW_PROFILE"] = self.profile
        machine.write(f".openclaw-{self.profile}/openclaw.json", settings)

    def run(self, *arguments: str) -> str:
        return self.machine.run("openclaw", "--profile", self.profile, *arguments)

    def ask(self, prompt: str, *options: str) -> None:
        self.run("agent", "--local", "--agent", "main", *options, "--message", prompt)

    def shell(self, command: str) -> Call:
        return Call("exec", {"command": command})

    def write(self, name: str, line: str) -> Call:
        return Call("write", {"path": name, "content": line + "\n"})


class GeminiCli(Host):
    name = "gemini-cli"
    quiet = {
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        machine.env.update(
            GEMINI_API_KEY="dummy", GOOGLE_GEMINI_BASE_URL=machine.model.url, GEMINI_CLI_TRUST_WORKSPACE="true"
        )
        machine.write(".gemini/settings.json", {**self.quiet, "security": {"auth": {"selectedType": "gemini-api-key"}}})

    def ask(self, prompt: str, *options: str) -> str:
        return self.machine.run("gemini", "-m", "gemini-2.5-flash", *options, "-p", prompt)

    def mcp(self, tool: str, arguments: Json) -> Call:
        return Call(f"mcp_obsidian-memory_{tool}", arguments)

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def read(self, name: str) -> Call:
        return Call("read_file", {"file_path": str(self.machine.project / name)})


class QwenCode(GeminiCli):
    name = "qwen-code"

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        machine.env.update(ANTHROPIC_API_KEY="dummy", ANTHROPIC_BASE_URL=machine.model.url, ANTHROPIC_MODEL="m1")
        # Its own memory would ask the model once more after each run.
        machine.write(".qwen/settings.json", {**self.quiet, "memory": {"enableManagedAutoMemory": False}})

    def ask(self, prompt: str, *options: str) -> str:
        return self.machine.run("qwen", "--auth-type", "anthropic", *options, "-p", prompt)

    def mcp(self, tool: str, arguments: Json) -> Call:
        return Call(f"mcp__obsidian-memory__{tool}", arguments)


class Copilot(Host):
    name = "copilot"

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        machine.env.update(
            COPILOT_OFFLINE="true",
            COPILOT_AUTO_UPDATE="false",
            COPILOT_PROVIDER_TYPE="anthropic",
            COPILOT_PROVIDER_BASE_URL=machine.model.url,
            COPILOT_PROVIDER_API_KEY="dummy",
            COPILOT_MODEL="m1",
        )

    def trust_project(self) -> None:
        self.machine.write(".copilot/config.json", {"trustedFolders": [str(self.machine.project)]})

    def ask(self, prompt: str) -> str:
        return self.machine.run("copilot", "--allow-all-tools", "-p", prompt)

    def mcp(self, tool: str, arguments: Json) -> Call:
        return Call(f"obsidian-memory-{tool}", arguments)

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run it"})

    def read(self, name: str) -> Call:
        return Call("view", {"path": str(self.machine.project / name)})


class OpenCode(Host):
    name = "opencode"

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        for switch in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"):
            machine.env[f"OPENCODE_DISABLE_{switch}"] = "1"
        options = {"baseURL": f"{machine.model.url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/anthropic", "options": options, "models": {"m1": {}}}
        machine.write(".config/opencode/opencode.json", {"provider": {"stand-in": provider}, "model": "stand-in/m1"})

    def ask(self, prompt: str) -> str:
        return self.machine.run("opencode", "run", prompt)

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run it"})

    def read(self, name: str) -> Call:
        return Call("read", {"filePath": str(self.machine.project / name)})
