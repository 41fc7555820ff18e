"""The repository is valid, and each of the validator's rules can fail."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest
from checkout_support import copy_checkout, run_script
from repository import MANIFEST, SKILL, parse_manifest
from support import ROOT, read, write_files
from validate_skill import OPENAI_YAML, PACKAGE, PLUGIN, SKILL_MD

NOTE = "examples/vault/memory/decisions/Sample.md"
GOOD_NOTE = "---\ntype: decision\nstatus: active\ncreated: 2031-04-09\n---\n# Sample\n"
TEMPLATE = "templates/zh/SESSION-STATE.md"
REFERENCE = f"{SKILL}/references/unlinked.md"
END = r"\Z"

# The file, a pattern and its replacement, and the rule that must then name that file. No pattern deletes the file.
DAMAGE = [
    (SKILL_MD, None, None, "missing-file"),
    (OPENAI_YAML, None, None, "missing-file"),
    (f"{PACKAGE}/{TEMPLATE}", None, None, "missing-file"),
    ("examples/demo/SKILL.md", END, "x", "one-skill"),
    (".claude/skills/dev/skill.md", END, "x", "one-skill"),
    (f"{SKILL}/assets/metadata.json", END, "{}", "dropped-file"),
    (f"{PACKAGE}/__init__.py", END, "x = 1\n", "dropped-file"),
    (SKILL_MD, r"\A", "\n", "yaml"),
    (SKILL_MD, r"^description:.*", "description: Memory: for agents", "yaml"),
    (SKILL_MD, r"^description:.*", "description: Memory --- for agents", "yaml"),
    (SKILL_MD, r"^name:.*", r"\g<0>\n\g<0>", "yaml"),
    (SKILL_MD, r"^metadata:", r"\g<0>\n  openclaw: {always: true}", "yaml"),
    (SKILL_MD, r"^metadata:", r"\g<0>\n  note: Memory: for agents", "yaml"),
    (SKILL_MD, r"^name:", "version: 1\nname:", "skill-key"),
    (SKILL_MD, r"^name:.*", "name: Obsidian_Memory", "name"),
    (SKILL_MD, r"^description:.*\n", "", "description"),
    (SKILL_MD, r"^description:.*", "description: " + "x" * 201, "description"),
    (SKILL_MD, r"^description:.*", "description: Use with <vault>", "description"),
    (SKILL_MD, r"^(compatibility|description):.*", "compatibility: " + "x" * 501, "compatibility"),
    (SKILL_MD, END, "x" * 4000, "skill-size"),
    (SKILL_MD, END, "\n[More](references/gone.md)", "reference"),
    (SKILL_MD, END, "\n[Not installed](../../LICENSE)", "reference"),
    (SKILL_MD, END, "\nRun `python3 scripts/gone.py`.", "reference"),
    (REFERENCE, END, "# Unlinked\n", "reference"),
    (f"{SKILL}/references/setup.md", r"(?s)\n.*", "\n\n<!-- later -->\n", "empty-reference"),
    (SKILL_MD, r"^metadata:", r"\g<0>\n  openclaw:\n    always: true", "metadata"),
    (SKILL_MD, r"^## 3. Record\n", "", "step"),
    (SKILL_MD, r"^.*\" recall .*\n", "", "step"),
    (SKILL_MD, r"^- .*`forget .*\n", "", "step"),
    ("README.md", END, "Open /home/wren/notes", "home-path"),
    ("README.md", END, "路径是/home/user-wren/x", "home-path"),
    ("README.md", END, "/mnt/c/Users/wren", "home-path"),
    ("README.md", END, r"c:\\users\\wren", "home-path"),
    (NOTE, END, GOOD_NOTE + "联系wren@mailbox.invalid获取", "e-mail"),
    (f"{SKILL}/references/setup.md", END, "`/Users/wren`", "home-path"),
    (f"{PACKAGE}/errors.py", END, r"# C:\\Users\\Wren", "home-path"),
    (NOTE, END, GOOD_NOTE + "Ask wren.b@mailbox.invalid.", "e-mail"),
    (OPENAI_YAML, r'display_name: ".*"', 'display_name: "Open', "yaml"),
    (OPENAI_YAML, r'display_name: ".*"', "display_name: Bare", "openai-yaml"),
    (OPENAI_YAML, r"^ *display_name.*\n", "", "openai-yaml"),
    (OPENAI_YAML, r"short_description.*", 'short_description: "Short"', "openai-yaml"),
    (OPENAI_YAML, r"short_description.*", f'short_description: "{"x" * 65}"', "openai-yaml"),
    (OPENAI_YAML, r"\$", "", "openai-yaml"),
    (NOTE, END, GOOD_NOTE.replace("type: decision", "type: a: b"), "yaml"),
    (NOTE, END, GOOD_NOTE.replace("type: decision\n", ""), "example"),
    (NOTE, END, GOOD_NOTE.replace("active", "lively"), "example"),
    (NOTE, END, GOOD_NOTE.replace("04-09", "02-30"), "example"),
    (TEMPLATE, END, "x", "copy"),
    (TEMPLATE, None, None, "copy"),
    (f"{SKILL}/LICENSE", "MIT", "BSD", "copy"),
    (MANIFEST, r"^version.*", "version = one", "manifest"),
    (MANIFEST, r"^version.*", 'version = "1.0"', "manifest"),
    (MANIFEST, r"^slug.*", "", "manifest"),
    (MANIFEST, r"^slug.*", 'slug = "other"', "name"),
    (SKILL_MD, r"^(license|description):.*", "license: BSD", "license"),
    (SKILL_MD, r"^  version:.*", '  version: "9.9.9"', "version"),
    (f"{PACKAGE}/version.py", r"^VERSION.*", 'VERSION = "9.9.9"', "version"),
    (PLUGIN, r'"version": "', r"\g<0>9", "version"),
    ("CHANGELOG.md", r"^## ", "## 9.9.9\n\n## ", "version"),
]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return copy_checkout(tmp_path_factory.mktemp("checkout"))


@pytest.fixture
def change(root):
    """Rewrites or deletes a file of the shared checkout for the length of one test."""
    originals = {}

    def put(path, content):
        originals.setdefault(path, (root / path).read_bytes() if (root / path).exists() else None)
        if content is None:
            (root / path).unlink()
        else:
            write_files(root, {path: content})

    yield put
    for path, content in originals.items():
        put(path, content)


def findings(root):
    output = run_script("validate_skill.py", "--root", root, code=1)
    return set(re.findall(r"^(.+?):\d+: ([a-z-]+): ", output, re.MULTILINE))


def test_the_repository_is_valid(root):
    run_script("validate_skill.py", "--root", root)


@pytest.mark.parametrize(("path", "pattern", "replacement", "rule"), DAMAGE, ids=[case[3] for case in DAMAGE])
def test_damage_is_found(root, change, path, pattern, replacement, rule):
    text = read(root / path) if (root / path).exists() else ""
    change(path, pattern and re.sub(pattern, replacement, text, flags=re.MULTILINE))
    assert (path, rule) in findings(root)


def test_a_new_version_names_every_copy_to_update(root, change):
    change(MANIFEST, re.sub(r"(?m)^version.*", 'version = "9.9.9"', read(root / MANIFEST)))
    assert findings(root) == {(path, "version") for path in (SKILL_MD, PLUGIN, f"{PACKAGE}/version.py", "CHANGELOG.md")}


def test_windows_line_endings_and_installed_packages_are_no_fault(root, change):
    for path in (SKILL_MD, OPENAI_YAML, MANIFEST, TEMPLATE):
        change(path, "\ufeff" + read(root / path).replace("\n", "\r\n"))
    for path in ("node_modules/other/SKILL.md", "env/pyvenv.cfg", "env/lib/other/SKILL.md"):
        change(path, "")
    change(NOTE, GOOD_NOTE + "~/home/x, /home/you/x, git@github.com:a/b, a@example.com, qmd@2.8.3")
    run_script("validate_skill.py", "--root", root)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_a_link_in_the_skill_and_a_lost_example_vault_are_found(tmp_path):
    root = copy_checkout(tmp_path)
    (root / SKILL / "docs").symlink_to(root / "docs")
    shutil.rmtree(root / "examples")
    assert findings(root) == {(f"{SKILL}/docs", "dropped-file"), ("examples/vault", "missing-file")}


def test_the_manifest_reads_the_same_to_a_real_toml_parser():
    text = read(ROOT / MANIFEST)
    real = pytest.importorskip("tomllib").loads(text)
    clawhub = {f"clawhub.{key}": value for key, value in real.pop("clawhub").items()}
    assert parse_manifest(text) == {**real, **clawhub}


@pytest.mark.skipif(sys.version_info < (3, 11), reason="the official validator needs Python 3.11")
def test_the_official_validator_agrees():
    validator = shutil.which("agentskills", path=sysconfig.get_path("scripts"))
    assert validator, "install requirements/dev.txt, or run scripts/check"
    done = subprocess.run([validator, "validate", ROOT / SKILL], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
