"""The commands that make a vault, keep the settings and connect a host."""

from __future__ import annotations

import gc
import json
import os
import sys
import time

from obsidian_memory.api import Memory
from obsidian_memory.cli.command import Result, command, receipt
from obsidian_memory.cli.options import DRY_RUN, ONE_VAULT, WORKSPACE, Arguments, Option, flag
from obsidian_memory.errors import Failure
from obsidian_memory.hosts.host import NAMES
from obsidian_memory.hosts.places import EVERYDAY_COMMANDS
from obsidian_memory.markdown.wording import LANGUAGES
from obsidian_memory.vault import configure, layout
from obsidian_memory.vault.discover import DEFAULT_SETTING
from obsidian_memory.vault.settings import SETTINGS, setting, spell


@command(
    "create a vault",
    Option("--workspace", metavar="DIR", help="the vault's folder; made if need be"),
    flag("--default", "make it your global vault, for all projects"),
    Option("--language", choices=LANGUAGES, help="the language of its headings (en)"),
    Option("--subject", default="", help="what the vault is about"),
    Option("--project", default="", metavar="NAME", help="for docs/vault/: the project's name"),
    flag("--interactive", "ask for its subject and terms"),
    DRY_RUN,
    writes=True,
)
def bootstrap(args: Arguments, memory: Memory) -> Result:
    """Create a vault, or add what an existing folder lacks. Nothing is overwritten, and MEMORY.md is left to you.

    In a repository and without --workspace, this makes docs/vault/, which is shared with all who clone it.

    Example:
      memory_capture.py bootstrap --workspace ~/Memory --default
    """
    from obsidian_memory.operations.bootstrap import choose_folder

    subject, terms = args.subject, []
    if args.interactive:
        choose_folder(memory.context(), args.workspace, args.default)  # Fail before the user has answered, not after.
        subject = subject or _ask("What is this vault about?")
        terms = [term.strip() for term in _ask("Terms that it should know, with commas?").split(",") if term.strip()]
    outcome, is_shared = memory.bootstrap(
        default=args.default,
        language=args.language,
        subject=subject,
        terms=terms,
        project=args.project,
        dry_run=args.dry_run,
    )
    if args.dry_run:
        return receipt(outcome, "")
    actions = {path: "refreshed" if action == "updated" else action for path, action in outcome.changes}
    files = {name: actions.get(name, "kept") for name in (*layout.SCRATCH_FILES, layout.MARKER)}
    files.update(change for change in outcome.changes if change.path not in files)
    role = " (your default)" if args.default else " (this repository's; commit it to share it)" if is_shared else ""
    lines = [*(f"{name}: {action}" for name, action in files.items()), *outcome.remarks]
    text = "\n".join([*lines, f"Vault ready: {outcome.vault.root}{role}"])
    return Result(receipt(outcome, "", files=files).data, text)


def _ask(question: str) -> str:
    print(question, end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


@command(
    "show or change your settings",
    Option("name", nargs="?", help=", ".join(configure.NAMES) + "; or off, on"),
    Option("value", nargs="?", help="on, off, a word, a number, a folder, or default"),
    writes=True,
)
def config(args: Arguments, memory: Memory) -> Result:
    """Show or change your own settings. They are kept in your config folder, so no vault can change them.

    With no name it lists them all. The value `default` puts a setting back. `config off [DIR]` has hooks and the
    transcript inbox leave a folder alone, by default the current one, with all that is in it; `config on [DIR]` takes
    that back. For one run, set OBSIDIAN_MEMORY=off.

    Example:
      memory_capture.py config hook_stop off
    """
    context = memory.context()
    if (word := (args.name or "").lower()) in ("on", "off"):
        folder, folders = configure.switch_folder(context, args.value, word)
        line = f"Hooks and the transcript inbox are {word} in {folder}."
        return Result({"path": context.settings_path, "folders": folders}, line)
    names = configure.NAMES if args.name is None else (configure.known_name(args.name),)
    if args.value is not None:
        configure.change_setting(context, names[0], args.value)
    stored = context.read_settings()
    values: dict[str, object] = {}
    lines = []
    for name in names:
        if name == DEFAULT_SETTING:
            values[name] = stored.get(name)
            lines.append(f"{name}: {stored.get(name) or 'none'} (the global vault, unless a variable names one)")
        else:
            values[name] = value = setting(stored, name)
            lines.append(f"{name}: {spell(name, value)} ({SETTINGS[name][1]})")
    folders = configure.folder_words(stored)
    if args.name is None:
        lines += [f"{word} in {folder}" for folder, word in folders.items()]
    return Result({"path": context.settings_path, "settings": values, "folders": folders}, "\n".join(lines))


def _host(typed: str) -> str:
    """The name that `npx skills` has for a host works here too."""
    return typed.removeprefix("github-")


@command(
    "put the skill and its hooks into a host",
    Option(
        "--host",
        action="append",
        nargs="+",
        type=_host,
        choices=NAMES,
        default=(),
        metavar="HOST",
        help=f"{', '.join(NAMES)}; default: those that you have",
    ),
    Option("--scope", choices=("user", "project"), help="default: user, or where the running copy lies"),
    Option("--workspace", metavar="DIR", help="an existing vault, to become your default"),
    flag("--allow", f"let the agent run these unasked: {', '.join(EVERYDAY_COMMANDS)}"),
    flag("--uninstall", "take out the hooks, the allow rules and the skill"),
    flag("--dry-run", "show what would change and write nothing"),
    writes=True,
)
def install(args: Arguments, memory: Memory) -> Result:
    """Put the skill and its hooks into your agents, or take them out.

    It keeps your other settings and is safe to repeat. Run from a copy that `npx skills add` made, it adds the hooks.
    Each host's own variable for its home folder is honoured. If you have no default vault, the one that
    OBSIDIAN_VAULT_PATH or CLAUDE_VAULT names becomes it. No vault is ever changed or removed.

    Example:
      memory_capture.py install --host claude-code --dry-run
    """
    from obsidian_memory.hosts.install import Plan

    context = memory.context()
    planned = Plan(context, args.host, args.scope, args.uninstall, args.allow)
    default, vault_note = (None, "") if args.uninstall else configure.new_default(context, args.workspace)
    if not args.dry_run:
        planned.perform()
        if default:
            context.save_setting(DEFAULT_SETTING, default)
    if not default and not planned.changes:
        verdict = "Nothing to change"
    elif args.dry_run:
        verdict = "Dry run; nothing was written"
    else:
        verdict = (
            "Uninstalled; your vaults are untouched" if args.uninstall else "Installed; restart the host to load it"
        )
    notes = [*planned.notes, *filter(None, [vault_note])]
    lines = [verdict, *("{host}: {what} {action}: {path}".format_map(step) for step in planned.steps), *notes]
    return Result({"dry_run": args.dry_run, "steps": planned.steps, "notes": notes}, "\n".join(lines))


@command(
    "serve the everyday commands as MCP tools",
    Option("--project", metavar="DIR", help="the project's folder, if the host starts servers elsewhere"),
    *ONE_VAULT,
)
def mcp(args: Arguments, memory: Memory) -> Result:
    """Serve brief, recall, closeout, checkpoint, remember and forget to a host, as MCP tools on stdin and stdout.

    The host starts it. The folder and the vault are fixed then, and no tool call can change them.

    Example:
      memory_capture.py mcp --workspace ~/Memory
    """
    from obsidian_memory.mcp import serve
    from obsidian_memory.vault.changed_files import SERVING_SINCE

    folder = memory.context().path(_filled_in(args.project) or ".")
    if not os.path.isdir(folder):
        raise Failure(f"{folder} is not a folder.", "Correct --project in the host's settings.")
    env = {**os.environ, SERVING_SINCE: str(time.time())}
    memory = Memory(folder, workspace=_filled_in(args.workspace), use_global=args.use_global, env=env, may_fork=True)
    gc.enable()  # The entry point turned it off, for commands that end at once.
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        # A child process, such as git, must neither read the host's messages nor write between ours.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        serve(memory, requests, replies)
    return Result({}, "")


def _filled_in(value: str | None) -> str | None:
    """A host leaves a placeholder such as ${workspaceFolder} empty, or as it is, when it has no value for it."""
    return value if value and not value.startswith("${") else None


@command(
    "what hosts call",
    Option("event", help="one of the events above"),
    Option("--host", choices=NAMES, help="whose JSON to read and write (default: Claude Code's)"),
    WORKSPACE,
)
def hook(args: Arguments, memory: Memory) -> Result:
    """What a host calls, with its JSON on stdin. `install` or the plugin registers it. Events have Claude Code's names:

      SessionStart         the brief, and how many items wait in the inbox
      SubagentStart        the rules
      UserPromptSubmit     the notes that the prompt touches
      PostToolUse          the notes that cite a file that was read or edited;
                           the fix for an error in a command's output
      PostToolUseFailure   the fix, when the error was solved before
      Stop                 one reminder, when work was done and not recorded

    It always exits 0, prints nothing when it has nothing to say, and writes no note. Failures show in `status`.

    Example:
      echo '{"prompt": "Why do workers deadlock on retry?"}' | memory_capture.py hook UserPromptSubmit
    """
    from obsidian_memory.hosts.hook import answer

    # Reached only when an option comes before the command; hosts get to `hook.main` without the parser.
    output = answer(args.event, args.workspace, args.host)
    return Result(output, json.dumps(output, ensure_ascii=False) if output else "")
