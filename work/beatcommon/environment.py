"""The command and the environment that a solution is started with, in the judge and the kit."""

import os
import sys

WORKER_COMMAND = (sys.executable, "-P", "-m", "beatkit._worker")
"""The command that starts the process of an ECG task's solution."""
# Keras would look for TensorFlow, which no task has.
LIBRARY_DEFAULTS = {"KERAS_BACKEND": "torch"}
_POOL_SIZES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)


def solution_environment(temporary_folder: str, threads: int) -> dict[str, str]:
    folders = ["HOME", "TMPDIR", "JOBLIB_TEMP_FOLDER"]
    if os.name == "nt":
        folders += ["USERPROFILE", "TEMP", "TMP"]
    return {
        "LANG": "C.UTF-8",
        "USER": "solution",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        # On shared cores, OpenMP threads that spin while they wait slow training many times over.
        "OMP_WAIT_POLICY": "passive",
        # OpenBLAS's threads spin for 2 to this power of cycles, also at every import of NumPy.
        "OPENBLAS_THREAD_TIMEOUT": "20",
        **LIBRARY_DEFAULTS,
        **dict.fromkeys(folders, temporary_folder),
        **dict.fromkeys(_POOL_SIZES, str(threads)),
    }


def path_file_lines(kit: str) -> list[str]:
    """Return a `.pth` file's lines, which give a contestant's scripts the kit and its defaults."""
    defaults = (f"import os; os.environ.setdefault{item!r}" for item in LIBRARY_DEFAULTS.items())
    return [kit, *defaults]
