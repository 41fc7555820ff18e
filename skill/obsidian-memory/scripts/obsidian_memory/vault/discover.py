"""Which vault a command means. Nothing here guesses, and nothing here creates one."""

from __future__ import annotations

import os
from collections.abc import Iterator

from obsidian_memory.errors import Failure
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import APP, Context, read_object
from obsidian_memory.vault.git import ancestors, common_dir, main_worktree, repository_root, superproject
from obsidian_memory.vault.vault import Vault

VARIABLES = ("OBSIDIAN_VAULT_PATH", "MEMORY_VAULT_PATH", "CLAUDE_VAULT")
DEFAULT_SETTING = "default_vault"

_OBSIDIAN_IN_HOME = (".var/app/md.obsidian.Obsidian/config", "snap/obsidian/current/.config")
_ASTRO_FILES = ("@solen/desktop/desktop-config.json", "Astro-Chinese/desktop-config.json")


class MissingVault(Failure):
    """A vault is named, but its folder is not there."""


def vault_root(context: Context, typed: str) -> str:
    """The folder that a typed path means, whether or not it exists."""
    if not typed.strip():
        raise Failure("--workspace is empty. Give the vault's folder, or leave the option out.")
    root = context.path(typed)
    if os.path.exists(root) and not os.path.isdir(root):
        raise Failure(f"{root} is a file, not a folder. Give the vault's folder.")
    astro = os.path.join(root, *layout.ASTRO_NOTES.split("/"))
    return astro if os.path.isdir(astro) else root


def named_vault(context: Context, typed: str, origin: str = "--workspace") -> Vault:
    root = vault_root(context, typed)
    if not os.path.isdir(root):
        raise MissingVault(
            f"vault not found: {root} (from {origin}).",
            "Check the path or the disk; to make a new vault there, run `bootstrap --workspace` with it.",
        )
    return Vault(root, context)


def local_vault(context: Context, folder: str | None = None) -> Vault | None:
    """The vault that holds a folder, by default the current one, or else its repository's docs/vault."""
    holders = _holders(folder or context.cwd)
    root = next((root for root in holders if os.path.isfile(os.path.join(root, layout.MARKER))), None)
    return Vault(os.path.realpath(root), context) if root else None


def _holders(folder: str) -> Iterator[str]:
    """Where a folder's vault may be, nearest first. A repository kept inside a larger vault still has its own."""
    repository = repository_root(folder)
    for above in ancestors(folder):
        yield above
        yield os.path.join(above, layout.ASTRO_NOTES)
        if above == repository:
            yield os.path.join(above, layout.PROJECT_VAULT)
            # The vault may not be committed yet, or be younger than this worktree's branch.
            yield os.path.join(main_worktree(above) or above, layout.PROJECT_VAULT)
            repository = superproject(above)


def scratch_vault(vault: Vault) -> Vault:
    """Where a vault's scratch files are. Git ignores a project's, so a worktree's own would be removed with it."""
    tree = repository_root(vault.root) if vault.is_shared else None
    if not tree or (main := main_worktree(tree)) == tree:
        return vault
    root = os.path.join(main, os.path.relpath(vault.root, tree)) if main else os.path.join(common_dir(tree), APP)
    home = Vault(os.path.realpath(root), vault.context)
    home.language, home.is_shared = vault.language, True  # Its branch may have no vault.
    return home


def global_vault(context: Context) -> Vault | None:
    for variable in VARIABLES:
        if context.env.get(variable, "").strip():
            return named_vault(context, context.env[variable], variable)
    default = context.read_settings().get(DEFAULT_SETTING)
    return named_vault(context, default, "your default") if isinstance(default, str) and default else None


def vaults_in_reach(context: Context, warnings: list[str]) -> list[Vault]:
    """The local vault and the global one, as far as they are set up."""
    local = local_vault(context)
    try:
        wider = global_vault(context)
    except Failure as error:
        if not local:
            raise
        warnings.append(f"the answer is incomplete: {error}")
        wider = None
    return list({vault.root: vault for vault in (local, wider) if vault}.values())


def find_vaults(context: Context, workspace: str | None, warnings: list[str]) -> list[Vault]:
    """The vaults that a read covers, the nearest first. What the reader should know is added to `warnings`."""
    vaults = vaults_in_reach(context, warnings) if workspace is None else [named_vault(context, workspace)]
    if not vaults:
        raise _no_vault(context)
    warnings += [warning for vault in vaults for warning in vault.warnings()]
    return vaults


def find_vault(context: Context, workspace: str | None, use_global: bool = False) -> Vault:
    """The one vault that a write, or a command about a single vault, means."""
    if workspace is not None:
        return named_vault(context, workspace)
    vault = (None if use_global else local_vault(context)) or global_vault(context)
    if not vault:
        raise _no_vault(context)
    return vault


def _no_vault(context: Context) -> Failure:
    lines = ["Ask the user which one to use, then run one of:"]
    lines += [f'  bootstrap --default --workspace "{path}"   (known to {app})' for app, path in known_vaults(context)]
    lines.append("  bootstrap --default --workspace DIR   (a personal vault, for all projects)")
    if repository_root(context.cwd):
        lines.append("  bootstrap   (docs/vault/, shared through this repository)")
    return Failure("no vault is set up.", "\n".join(lines))


def known_vaults(context: Context) -> list[tuple[str, str]]:
    """Each vault that Obsidian or Astro has on record and that still exists, as (application, folder)."""
    app_data = [
        context.env.get("APPDATA", ""),
        os.path.join(context.home, "Library/Application Support"),
        context.env.get("XDG_CONFIG_HOME") or os.path.join(context.home, ".config"),
    ]
    found: list[tuple[str, object]] = []
    for folder in [*filter(None, app_data), *(os.path.join(context.home, inner) for inner in _OBSIDIAN_IN_HOME)]:
        vaults = read_object(os.path.join(folder, "obsidian/obsidian.json")).get("vaults")
        if isinstance(vaults, dict):
            found += [("Obsidian", vault.get("path")) for vault in vaults.values() if isinstance(vault, dict)]
        for name in _ASTRO_FILES:
            config = read_object(os.path.join(folder, name))
            found.append(("Astro", config.get("currentVaultPath") or config.get("vaultPath")))
    return list(dict.fromkeys((app, path) for app, path in found if isinstance(path, str) and os.path.isdir(path)))
