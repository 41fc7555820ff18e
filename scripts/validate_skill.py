#!/usr/bin/env python3
"""Check that the skill is fit to publish, and that every copy of a fact or a file agrees with its source."""

from __future__ import annotations

import argparse
import json
import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from repository import MANIFEST, ROOT, SKILL, add_root_option, own_files, parse_manifest

sys.path.insert(0, str(ROOT / SKILL / "scripts"))

from obsidian_memory.markdown.dates import parse_date
from obsidian_memory.markdown.links import find_links
from obsidian_memory.markdown.properties import STATUSES, Properties
from obsidian_memory.markdown.text import counted, read_text

SKILL_MD = f"{SKILL}/SKILL.md"
OPENAI_YAML = f"{SKILL}/agents/openai.yaml"
PACKAGE = f"{SKILL}/scripts/obsidian_memory"
PLUGIN = ".claude-plugin/plugin.json"
SKILL_KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
MANIFEST_KEYS = ("name", "version", "license", "clawhub.slug", "clawhub.display_name", "clawhub.summary")
MAX_DESCRIPTION = 200  # claude.ai's limit; the format itself allows 1,024.
MAX_COMPATIBILITY = 500
MAX_SKILL_CHARACTERS = 4000  # About 1,000 tokens, paid in most conversations.
# Each file that repeats the version, and where. SKILL.md has it in `metadata`.
VERSION_COPIES = {
    f"{PACKAGE}/version.py": r'^VERSION = "(.*)"',
    PLUGIN: r'"version":\s*"([^"]*)"',
    "CHANGELOG.md": r"^## \[?v?(\d[\w.+-]*)",
}
TEMPLATES = [
    f"templates/{language}/{name}.md"
    for language in ("en", "zh")
    for name in ("SESSION-STATE", "working-buffer", "memory-capture", "OBSIDIAN-NOTE")
]
REQUIRED = (MANIFEST, "LICENSE", SKILL_MD, OPENAI_YAML, *VERSION_COPIES)
_PATH_IN_SKILL = re.compile(r"\b(?:references|scripts|agents)/[\w./-]+\.(?:md|py|yaml)\b")
# What SKILL.md must teach: a heading for each step, and under it the commands of that step.
STEPS = {
    "Ask": ("brief", "recall"),
    "Work": ("checkpoint",),
    "Record": ("closeout", "remember"),
    "Correct": ("remember", "forget"),
    "Check": ("doctor",),
}
_PERSONAL = {
    "home-path": re.compile(
        r"(?<![A-Za-z0-9_.~}-])(?:(?:/mnt/[a-z])?/(?:home|Users)/|(?i:[A-Z]:[\\/]+Users)[\\/]+)"
        r"(?!(?:you|me|user)(?![\w-]))\w+"
    ),
    # Not git's own user, nor a name that is reserved for examples.
    "e-mail": re.compile(r"(?<![\w.+-])(?!git@)[\w.+-]+@(?![\w.-]*\bexample\b)(?:[A-Za-z\d-]+\.)+[A-Za-z]{2,}\b", re.A),
}
_EXAMPLE_NOTE = re.compile(r"examples/.*/memory/(?:projects|decisions|bugs|notes)/.*\.md")


class Finding(NamedTuple):
    path: str
    rule: str
    message: str
    line: int = 1


class Checkout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = own_files(root)

    def read(self, path: str) -> str:
        """A missing file reads as empty, so that it is reported once and hides no other finding."""
        return read_text(str(self.root / path)) if (self.root / path).is_file() else ""


def block(lines: list[str]) -> str:
    return "\n".join(["---", *lines, "---\n"])


def nested(text: str, key: str) -> Properties:
    """The mapping under one key. The product reads flat properties, so it is handed the indented lines alone."""
    entries = [entry for entry in Properties(text).entries if entry.key == key]
    return Properties(block([line for entry in entries for line in text.split("\n")[entry.line : entry.last_line]]))


def syntax_errors(path: str, properties: Properties) -> Iterator[Finding]:
    if properties.error:
        yield Finding(path, "yaml", properties.error.reason, properties.error.line)
    if properties.misplaced:
        yield Finding(path, "yaml", "the properties must start on the first line")
    for entry in properties.repeated:
        yield Finding(path, "yaml", f"`{entry.key}` is given twice", entry.line)


def check_layout(checkout: Checkout) -> Iterator[Finding]:
    yield from (Finding(path, "missing-file", "add this file") for path in REQUIRED if path not in checkout.files)
    for path in checkout.files:
        name = posixpath.basename(path)
        if name.lower() == "skill.md" and path != SKILL_MD:
            yield Finding(path, "one-skill", "`npx skills add` would offer this beside ours or instead; rename it")
        if not path.startswith(f"{SKILL}/"):
            continue
        if (checkout.root / path).is_symlink():
            yield Finding(path, "dropped-file", "Codex and ClawHub drop links; put a real file here")
        if name == "metadata.json":
            yield Finding(path, "dropped-file", "`npx skills add` drops files of this name; rename it")
        if name == "__init__.py" and checkout.read(path):
            yield Finding(path, "dropped-file", "old installers drop names that start with _; keep it empty")


def check_skill_format(text: str) -> Iterator[Finding]:
    properties = Properties(text)
    yield from syntax_errors(SKILL_MD, properties)
    if error := nested(text, "metadata").error:
        yield Finding(SKILL_MD, "yaml", error.reason, properties.line_of("metadata"))
    for key, value in nested(text, "metadata").values.items():
        if not (value and isinstance(value, str)):
            message = f"`metadata.{key}` must be a text; some hosts drop a skill that nests more"
            yield Finding(SKILL_MD, "metadata", message, properties.line_of("metadata"))
    lines = text.split("\n")
    for entry in properties.entries:
        if entry.key not in SKILL_KEYS:
            yield Finding(SKILL_MD, "skill-key", f"`{entry.key}` is not one of {', '.join(SKILL_KEYS)}", entry.line)
        for number, line in enumerate(lines[entry.line - 1 : entry.last_line], entry.line):
            if "---" in line or re.match(r"\s*[\w-]+:\s+[{\[]", line):
                yield Finding(SKILL_MD, "yaml", "the official parser takes no ---, {...} or [...] in a value", number)
    description = properties.values.get("description", "")
    if not isinstance(description, str) or not 0 < len(description.strip()) <= MAX_DESCRIPTION:
        message = f"write a text of 1 to {MAX_DESCRIPTION} characters"
        yield Finding(SKILL_MD, "description", message, properties.line_of("description"))
    elif "<" in description or ">" in description:
        yield Finding(SKILL_MD, "description", "claude.ai refuses < and >", properties.line_of("description"))
    if len(properties.values.get("compatibility", "")) > MAX_COMPATIBILITY:
        message = f"keep it within {MAX_COMPATIBILITY} characters"
        yield Finding(SKILL_MD, "compatibility", message, properties.line_of("compatibility"))
    if len(text) > MAX_SKILL_CHARACTERS:
        message = f"{len(text):,} characters; move {len(text) - MAX_SKILL_CHARACTERS:,} of them to references/"
        yield Finding(SKILL_MD, "skill-size", message)


def check_steps(text: str) -> Iterator[Finding]:
    sections = dict(re.findall(r"(?ms)^## (?:\d+\. )?(\w+)[^\n]*\n(.*?)(?=^## |\Z)", text))
    for step, commands in STEPS.items():
        for command in commands:
            if not re.search(rf'(`|\.py" ){command}\b', sections.get(step, "")):
                yield Finding(SKILL_MD, "step", f'show `{command}` under the heading "{step}"')


def check_personal_data(checkout: Checkout) -> Iterator[Finding]:
    """Everything is published but the tests, which need such text as input."""
    for path in (path for path in checkout.files if not path.startswith(("tests/", "benchmarks/"))):
        for number, line in enumerate(checkout.read(path).split("\n"), 1):
            for rule in (rule for rule, pattern in _PERSONAL.items() if pattern.search(line)):
                yield Finding(path, rule, "this may name a person; use ~ or example.com", number)


def check_openai_yaml(text: str) -> Iterator[Finding]:
    wrapped = block([text])
    interface = nested(wrapped, "interface")
    if error := Properties(wrapped).error or interface.error:
        yield Finding(OPENAI_YAML, "yaml", error.reason)
    for number, line in enumerate(text.split("\n"), 1):
        if re.match(r"\s+\w+: +(?![\"' #]|(?:true|false)\s*$)\S", line):
            yield Finding(OPENAI_YAML, "openai-yaml", "put the value in quotes", number)
    mention = f"${posixpath.basename(SKILL)}"
    if not interface.values.get("display_name"):
        yield Finding(OPENAI_YAML, "openai-yaml", "add interface.display_name")
    if not 25 <= len(interface.values.get("short_description", "")) <= 64:
        yield Finding(OPENAI_YAML, "openai-yaml", "interface.short_description must have 25 to 64 characters")
    if mention not in interface.values.get("default_prompt", ""):
        yield Finding(OPENAI_YAML, "openai-yaml", f"interface.default_prompt must contain {mention}")


def named_files(path: str, text: str) -> Iterator[tuple[str, int]]:
    """Each file that a page of the skill links to, or names by its path in the skill, and the line that does."""
    for link in find_links(text):
        if link.path and not link.wiki:
            yield posixpath.normpath(posixpath.join(posixpath.dirname(path), link.path)), link.line
    for number, line in enumerate(text.split("\n"), 1):
        yield from ((f"{SKILL}/{name}", number) for name in _PATH_IN_SKILL.findall(line))


def check_references(checkout: Checkout) -> Iterator[Finding]:
    shipped = [path for path in checkout.files if path.startswith(f"{SKILL}/")]
    references = [path for path in shipped if path.startswith(f"{SKILL}/references/") and path.endswith(".md")]
    for page in (SKILL_MD, *references):
        for target, line in named_files(page, checkout.read(page)):
            if target not in shipped:
                yield Finding(page, "reference", f"{target} is not a file that an install copies", line)
    for path in references:
        if not re.sub(r"(?s)\A---\n.*?\n---\n|<!--.*?-->|(?m:^#[^\n]*)", "", checkout.read(path)).strip():
            yield Finding(path, "empty-reference", "it tells an agent nothing; write it or delete it")
    linked = {target for target, _ in named_files(SKILL_MD, checkout.read(SKILL_MD))}
    for path in set(references) - linked:
        yield Finding(path, "reference", "no agent will find this; link it from SKILL.md")


def check_examples(checkout: Checkout) -> Iterator[Finding]:
    pages = [path for path in checkout.files if path.startswith("examples/") and path.endswith(".md")]
    if not any(map(_EXAMPLE_NOTE.fullmatch, pages)):
        yield Finding("examples/vault", "missing-file", "the example vault has no notes")
    for path in pages:
        properties = Properties(checkout.read(path))
        yield from syntax_errors(path, properties)
        # A project's page has no date, so that two branches which both create it write the same file.
        wanted = ["type"] if "/projects/" in path else ["type", "status", "created"]
        for key in wanted if _EXAMPLE_NOTE.fullmatch(path) else ():
            if not properties.values.get(key):
                yield Finding(path, "example", f"add the property `{key}`")
        for key, value in properties.values.items():
            if key == "status" and value not in STATUSES:
                yield Finding(path, "example", f"`status` is one of {', '.join(STATUSES)}", properties.line_of(key))
            if key in ("created", "updated", "revisit_after") and value != parse_date(str(value)):
                yield Finding(path, "example", f"write `{key}` as YYYY-MM-DD", properties.line_of(key))


def check_copies(checkout: Checkout) -> Iterator[Finding]:
    sources = {f"{SKILL}/LICENSE": "LICENSE", **{path: f"{PACKAGE}/{path}" for path in TEMPLATES}}
    for copy, source in sources.items():
        if source not in checkout.files:
            yield Finding(source, "missing-file", "add this file")
        elif checkout.read(copy) != checkout.read(source):
            yield Finding(copy, "copy", f"differs from {source}; copy that here")


def check_manifest(checkout: Checkout) -> Iterator[Finding]:
    try:
        manifest = parse_manifest(checkout.read(MANIFEST))
    except ValueError as error:
        yield Finding(MANIFEST, "manifest", str(error))
        return
    if missing := [key for key in MANIFEST_KEYS if not (manifest.get(key) and isinstance(manifest[key], str))]:
        yield Finding(MANIFEST, "manifest", f"give a text for {', '.join(missing)}")
        return
    if not re.fullmatch(r"\d+\.\d+\.\d+", manifest["version"]):
        yield Finding(MANIFEST, "manifest", "write the version as MAJOR.MINOR.PATCH")
    yield from check_against_manifest(checkout, manifest)


def check_against_manifest(checkout: Checkout, manifest: dict[str, Any]) -> Iterator[Finding]:
    text = checkout.read(SKILL_MD)
    skill = Properties(text).values
    stated = [
        (SKILL, "name", posixpath.basename(SKILL)),
        (MANIFEST, "name", manifest["clawhub.slug"]),
        (SKILL_MD, "name", skill.get("name")),
        (SKILL_MD, "license", skill.get("license", manifest["license"])),
        (SKILL_MD, "version", nested(text, "metadata").values.get("version")),
    ]
    for path, pattern in VERSION_COPIES.items():
        found = re.search(pattern, checkout.read(path), re.MULTILINE)
        stated.append((path, "version", found[1] if found else None))
    for path, key, value in stated:
        if value != manifest[key]:
            said = json.dumps(value) if value else "none"
            yield Finding(path, key, f'gives {said}, but the {key} in {MANIFEST} is "{manifest[key]}"')


def validate(checkout: Checkout) -> list[Finding]:
    findings = {
        *check_layout(checkout),
        *check_skill_format(checkout.read(SKILL_MD)),
        *check_steps(checkout.read(SKILL_MD)),
        *check_personal_data(checkout),
        *check_openai_yaml(checkout.read(OPENAI_YAML)),
        *check_references(checkout),
        *check_examples(checkout),
        *check_copies(checkout),
        *check_manifest(checkout),
    }
    absent = {finding.path for finding in findings if finding.rule == "missing-file"}
    return sorted(finding for finding in findings if finding.rule == "missing-file" or finding.path not in absent)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_root_option(parser)
    findings = validate(Checkout(parser.parse_args().root))
    print(f"The skill is not valid: {counted(len(findings), 'finding')}" if findings else "The skill is valid")
    for finding in findings:
        print(f"{finding.path}:{finding.line}: {finding.rule}: {finding.message}")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
