"""However a vault came to be as it is, doctor says the same of it."""

import random
from collections import Counter

import pytest
from support import TODAY, write_files

from obsidian_memory.upkeep.doctor.check import count_findings, find_problems
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.scan import Scan
from obsidian_memory.vault.vault import Vault

NAMES = ["Kiln", "kiln log", "Glaze", "Slip", "Wheel", "Oven", "ghosts", "index", *(f"n{n}" for n in range(12))]
FOLDERS = ["", "memory/", "memory/notes/", "memory/notes/", "memory/notes/a/"]
STORIES = ["", " ".join(f"one{n}" for n in range(30)), " ".join(f"two{n}" for n in range(30))]


def random_note(rng):
    def link():
        folder = rng.choice(["", "", "notes/", "./"])
        return f"[[{folder}{rng.choice([*NAMES, 'pot.png'])}{rng.choice(['', '#Top', '#^b'])}]]"

    fields = [f'supersedes: "{link()}"', f"aliases: [{rng.choice(NAMES)}]", "private: true", "status: archived", "", ""]
    title = rng.choice(["Fire slowly", "Fire slowly", "Fire the big kiln slowly", "Fire the big old kiln slowly"])
    parts = [rng.choice(STORIES), link(), link(), rng.choice(["## Top", "Line ^b"])]
    return f"---\n{rng.choice(fields)}\n---\n# {title}\n\n" + "\n\n".join(parts) if rng.random() > 0.1 else ""


@pytest.mark.parametrize("seed", range(3))
def test_a_warm_cache_agrees_with_a_cold_one(tmp_path, monkeypatch, seed):
    # Narrow buckets overflow even in a small vault. Every stamp counts, or a fresh note would always be read again.
    monkeypatch.setattr("obsidian_memory.upkeep.doctor.twins._COMPARED_IN_A_BUCKET", 2)
    rng, root, versions = random.Random(seed), tmp_path / "v", {}

    def look(cache):
        vault = Vault(
            str(root), Context(str(root), {"XDG_CACHE_HOME": str(tmp_path / cache), "OBSIDIAN_MEMORY_NOW": TODAY})
        )
        scan = Scan(vault.root)
        for folder, (names, stamps) in scan.folders.items():
            for at, name in enumerate(names):
                stamps[at] = versions[folder + name]
        return find_problems(vault, scan), count_findings(vault, scan).by_rule

    for step in range(2, 30):
        for _ in range(4):
            path = rng.choice(FOLDERS) + rng.choice([*(f"{name}.md" for name in NAMES), "pot.png", "pot.png"])
            write_files(root, {path: random_note(rng)})
            versions[path] = step
        gone = rng.choice(sorted(versions))
        (root / gone).unlink()
        del versions[gone]
        findings, counts = look("warm")
        assert findings == look(f"cold{step}")[0]
        assert counts == Counter(finding.rule for finding in findings)
    assert {"broken-link", "duplicate-title", "orphan"} <= counts.keys()
