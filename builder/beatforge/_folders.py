"""Where tasks and the cache are: as the caller says, else as the environment does."""

import os
from pathlib import Path

import platformdirs

AnyPath = str | os.PathLike[str]

INSTALLED = Path(__file__).resolve().parent
# A wheel carries the checkout's tasks, families, BENCHMARK.yaml and LICENSE in `_bundled`.
PROJECT = INSTALLED / "_bundled" if (INSTALLED / "_bundled").is_dir() else INSTALLED.parent.parent


def as_path(path: AnyPath) -> Path:
    """Return a path with `~` expanded, which a shell leaves alone in `--out=~/dist`."""
    return Path(os.path.expanduser(path))


def cache_folder(chosen: AnyPath | None = None) -> Path:
    default = os.environ.get("BEATFORGE_CACHE") or platformdirs.user_cache_dir("beatforge")
    return as_path(chosen or default)


def task_roots(chosen: AnyPath | None = None) -> list[Path]:
    """Return the folders that hold tasks. Where two have the same ID, the later one counts."""
    own = chosen or os.environ.get("BEATFORGE_TASKS")
    return [PROJECT / "tasks", *([as_path(own)] if own else [])]
