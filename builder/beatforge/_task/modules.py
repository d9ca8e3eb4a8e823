"""Imports the code in a task's or a family's folder."""

import importlib
import os
import sys
import traceback
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType

from beatforge._errors import TaskError, UserError
from beatforge._files import sha256


def holds_module(folder: Path, name: str) -> bool:
    path = folder / name.partition(".")[0]
    return path.with_suffix(".py").is_file() or path.is_dir()


def import_from(folder: Path, name: str) -> ModuleType:
    """Import a module from a folder, as part of a package, so that relative imports work in it."""
    spec = ModuleSpec(f"_beatforge_task_{sha256(os.fsencode(folder))[:12]}", None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules.setdefault(spec.name, module_from_spec(spec))
    try:
        return importlib.import_module(f"{spec.name}.{name}")
    except UserError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(folder)]
        place = f"{own[-1].filename}, line {own[-1].lineno}," if own else f"{name} in {folder}"
        raise TaskError(f"{place} cannot be imported: {type(error).__name__}: {error}") from error
