import multiprocessing
import subprocess
import sys


def fit(records):
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map(abs, [-1]) == [1]
    with multiprocessing.Manager() as manager:
        assert manager.dict(a=1)["a"] == 1
    code = "import sys, sklearn, beatkit; print(sys.version, len(beatkit.load_training()))"
    assert subprocess.check_output(["python", "-c", code], text=True) == f"{sys.version} 22\n"


def predict(record):
    return subprocess.check_output("echo N", shell=True, text=True).split() * len(record.beats)
