"""Imports this package's modules from modules.json.

claude.ai takes at most 200 files in an upload, so package_skill.py folds the modules into one file for it, and ships
this as the package's __init__.py. No other kind of install has it.
"""

from __future__ import annotations

import json
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType

_FOLDER = Path(__file__).parent
_SOURCES: dict[str, str] = json.loads((_FOLDER / "modules.json").read_bytes())


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        source = _SOURCES[Path(self.path).relative_to(_FOLDER).as_posix()]
        return compile(source, self.path, "exec", dont_inherit=True)


class _Finder:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, *parts = name.split(".")
        for file in ("/".join(parts) + ".py", "/".join([*parts, "__init__.py"])):
            if package == __name__ and file in _SOURCES:
                # Each module keeps its place on disk, so that it finds the templates beside it.
                place = str(_FOLDER / file)
                spec = ModuleSpec(name, _Loader(name, place), origin=place, is_package=file.endswith("/__init__.py"))
                spec.has_location = True
                return spec
        return None


sys.meta_path.insert(0, _Finder())
