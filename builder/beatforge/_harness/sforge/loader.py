"""A package as sforge's own loader sees it."""

from importlib import metadata
from typing import Any

from beatcommon.scratch import scratch_folder
from beatforge._errors import PackageError
from beatforge._files import Files, write_tree
from beatforge._package.reader import Package


def sforge_version() -> str:
    return metadata.version("sforge")


def task_files(package: Package) -> Files:
    """Return the files that sforge expects in `SFORGE_TASKS_DIR`."""
    names = [name for name in package.names if name.startswith("tasks/")]
    return {name.removeprefix("tasks/"): package.read(name) for name in names}


def load_spec(package: Package) -> Any:
    """Load the package's task with sforge's loader, as an `sforge.harness.task_spec.TaskSpec`."""
    # These imports are late, because sforge fixes its log folder when it is first imported.
    from sforge.harness.benchmark import load_benchmark
    from sforge.harness.task_spec import load_all_tasks

    with scratch_folder() as scratch:
        write_tree(scratch, task_files(package))
        try:
            specs = load_all_tasks(scratch, load_benchmark(scratch))
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".replace(str(scratch), "tasks")
            cause = cause.splitlines()[0]
            raise PackageError(f"sforge cannot load the package's tasks/ ({cause})") from None
    if [spec.task_id for spec in specs] != [package.task_id]:
        raise PackageError(f"the package's tasks/ must hold the one task {package.task_id}")
    return specs[0]
