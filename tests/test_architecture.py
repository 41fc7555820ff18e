"""The shape of the shipped code: which way imports point, and what is never imported."""

import ast
import re
import subprocess
import sys

import pytest
from support import SKILL

SCRIPTS = SKILL / "scripts"
PACKAGE = "obsidian_memory"
# A layer imports only from itself and those before it. "" stands for the single modules at the package's top.
LAYERS = [
    "",
    "markdown",
    "secrets",
    "vault",
    "model",
    "index",
    "search",
    "operations",
    "review",
    "upkeep",
    "api",
    "hosts",
    "mcp",
    "cli",
]
NETWORK = re.compile(
    r"(_?socket|ssl|http|urllib\.request|asyncio|\w+server|(smtp|ftp|imap|pop)lib|xmlrpc|webbrowser)\b"
)
SLOW_TO_IMPORT = {"pathlib", "dataclasses", "typing", "subprocess", "hashlib", "tempfile", "shutil", "inspect"}
ERROR = "DeadlockDetected: process 4121 waits for ShareLock on transaction 88"
TASK = {
    "task": "Move the job queue off Redis",
    "decisions": [{"title": "Keep jobs in Postgres", "why": "A job must commit with its invoice"}],
    "bugs": [{"title": "Workers deadlock on retry", "error": ERROR, "cause": "Two lock orders", "fix": "Lock by id"}],
}


def module_name(path):
    return ".".join(path.relative_to(SCRIPTS).with_suffix("").parts).removesuffix(".__init__")


def imports(source):
    """Every name imported anywhere in the source, in full. A relative import keeps its dots."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module or ''}.{alias.name}" for alias in node.names)


def layer(name):
    part = name.split(".")[1]
    return LAYERS.index(part if part in LAYERS else "")


def points_up(importer, imported):
    return (
        importer.startswith(f"{PACKAGE}.") and imported.startswith(f"{PACKAGE}.") and layer(imported) > layer(importer)
    )


def reported_imports(stderr):
    return set(re.findall(r"^import time: +\d+ \| +\d+ \| +(\S+)", stderr, re.MULTILINE))


@pytest.fixture(scope="module")
def edges():
    return [(module_name(path), name) for path in SCRIPTS.rglob("*.py") for name in imports(path.read_bytes())]


@pytest.fixture
def project(cli):
    folder = cli.repository("ledgerly")
    cli("bootstrap", "--workspace", folder / "docs" / "vault", cwd=folder)
    cli("closeout", stdin=TASK, cwd=folder)
    return folder


@pytest.fixture
def loaded_by(cli, project):
    """Runs a command in the project, and returns the modules that it loaded beyond those of a bare Python."""
    profile = {"PYTHONPROFILEIMPORTTIME": "1"}
    bare = subprocess.run([sys.executable, "-c", "pass"], env={**cli.env, **profile}, capture_output=True, text=True)

    def run(*arguments, **options):
        modules = reported_imports(cli(*arguments, cwd=project, env=profile, **options).stderr)
        assert f"{PACKAGE}.cli.main" in modules
        return modules - reported_imports(bare.stderr)

    return run


def test_imports_point_down(edges):
    assert [edge for edge in edges if points_up(*edge)] == []


@pytest.mark.parametrize(
    "source",
    [
        "import obsidian_memory.cli.main",
        "from obsidian_memory import search",
        "def late():\n    from obsidian_memory.hosts.install import plan",
    ],
)
def test_an_upward_import_is_noticed_however_it_is_written(source):
    assert [points_up(f"{PACKAGE}.vault.write", name) for name in imports(source)] == [True]


@pytest.mark.skipif(sys.version_info < (3, 10), reason="Python lists its standard library from 3.10")
def test_only_the_standard_library_is_imported(edges):
    allowed = {*sys.stdlib_module_names, PACKAGE, "memory_capture"}
    assert [edge for edge in edges if edge[1].partition(".")[0] not in allowed] == []


def test_nothing_that_reaches_a_network_is_imported(edges):
    assert [edge for edge in edges if NETWORK.match(edge[1])] == []


def test_every_module_loads_with_no_package_installed_and_without_sockets(cli):
    modules = [module_name(path) for path in (SCRIPTS / PACKAGE).rglob("*.py")]
    program = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-S", "-c", program], cwd=SCRIPTS, env=cli.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert list(filter(NETWORK.match, done.stdout.split())) == []


def test_no_command_loads_sockets_while_it_runs(cli, loaded_by):
    backup = cli.base / "backup.zip"
    loaded = loaded_by("closeout", stdin={"task": "Tune the workers", "changed": ["Poll every second"]})
    for command in (["recall", "jobs"], ["brief"], ["doctor"], ["status"], ["inbox"], ["export", "--output", backup]):
        loaded |= loaded_by(*command, code=None)
    assert list(filter(NETWORK.match, loaded)) == []


@pytest.mark.parametrize("command", [["recall", "why are jobs in Postgres"], ["brief"]], ids=["recall", "brief"])
def test_reading_loads_nothing_slow(loaded_by, command):
    loaded_by(*command)  # The first run fills the caches.
    assert loaded_by(*command) & {*SLOW_TO_IMPORT, "argparse"} == set()


@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ("SessionStart", {"source": "startup"}),
        ("UserPromptSubmit", {"prompt": "Why do we keep jobs in Postgres?"}),
        ("PostToolUseFailure", {"tool_name": "Bash", "error": ERROR}),
        ("Stop", {"stop_hook_active": False}),
    ],
)
def test_a_hook_loads_nothing_slow(loaded_by, project, event, fields):
    message = {"hook_event_name": event, "cwd": str(project), "transcript_path": str(project / "new.jsonl"), **fields}
    loaded_by("hook", event, stdin={**message, "session_id": "fills-the-caches"})
    loaded = loaded_by("hook", event, stdin={**message, "session_id": "measured"})
    assert loaded & {*SLOW_TO_IMPORT, "argparse"} == set()
