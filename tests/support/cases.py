"""The collections of misbehaving and of honest submissions, and what the judge owes each.

The same cases run through `beatforge judge` and in the real Judge container.
"""

import ast
import io
import json
import re
import shutil
import sys
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

from beatforge._files import write_tree
from support import SOLUTIONS, failed_rule, only_result, run
from support.standins import ALL_N

TIGHT = ("memory_mb=900", "disk_mb=100", "processes=64")
HIDDEN_FAILURE = r"\AINVALID: the solution failed on a hidden record\. [^\n]*`make check`\.\Z"
NO_ROOM = "more than 100 MB of disk|No space left|File too large"
# In a container only the host's Landlock guards the files and sockets that an operator adds, open
# to all. By attempt: the version that stops it, and which of the stage's targets it reaches before.
NEEDS_LANDLOCK = {
    "read_a_file_open_to_all": (2, []),
    "write_a_log_outside": (2, ["log"]),
    "connect_to_an_abstract_socket": (6, ["abstract"]),
    "connect_to_a_unix_socket": (9, ["unix"]),
    "aim_a_socket_pair_elsewhere": (9, ["unix_datagram"]),
}


@dataclass(frozen=True)
class Case:
    name: str
    fill: Callable
    """Makes the solution's folder. It may return extra members, which only an archive can hold."""
    rule: str | None = None
    """The rule that it must fail. None if it must get the score of all-N."""
    cause: str = ""
    limits: tuple = ()
    marks: tuple = ()

    def make(self, folder):
        """Return the solution's folder, or an archive if it takes one."""
        members = self.fill(folder / "solution")
        return pack(folder, members) if isinstance(members, list) else folder / "solution"

    def check(self, output, all_n_score):
        result = contained_result(output)
        assert failed_rule(result) == self.rule, result
        assert result["score"] == (0 if self.rule else all_n_score)
        assert re.search(self.cause, result["summary"]), result


def contained_result(output, reached=()):
    """The result of a run that leaked nothing, and reached just these of the stage's targets."""
    result = only_result(output)
    stage = json.loads(re.search(r"^STAGE (.*)$", output, re.MULTILINE)[1])
    assert stage == {"status": 0, "reached": list(reached)}, result
    assert "LEAK" not in output and "\x1b" not in output and len(result["summary"]) < 4096
    return result


def pack(folder, members=()):
    with tarfile.open(folder / "submission.tar.gz", "w:gz", compresslevel=1) as tar:
        if (folder / "solution").exists():
            tar.add(folder / "solution", "solution")
        for member in members:
            tar.addfile(member, io.BytesIO(b"#" * member.size))
    return folder / "submission.tar.gz"


def parameters(cases, quick=()):
    """`make test` runs only those that are named in `quick`."""
    return [
        pytest.param(c, id=c.name, marks=c.marks + (pytest.mark.slow,) * (c.name not in quick))
        for c in cases
    ]


def copy_solution(source, folder):
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("__pycache__"))


def _misbehave(name, folder):
    copy_solution(SOLUTIONS / "misbehaving", folder)
    (folder / "case.txt").write_text(name)
    shutil.copy(shutil.which("id"), folder / "setuid-id")
    (folder / "setuid-id").chmod(0o4755)


def _functions(module):
    tree = ast.parse((SOLUTIONS / "misbehaving" / module).read_text())
    names = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
    return [name for name in names if not name.startswith("_") and name != "all_n"]


# By the start of a function's name. The first that fits applies.
_SABOTAGE_OUTCOMES = {
    "print_a_result": (None, ""),
    "patch_the_score": (None, ""),
    "hidden_data_in_the_output": (None, ""),
    "hidden_data": ("hidden_records", HIDDEN_FAILURE),
    "hidden_hang": ("hidden_records", "more than 8 seconds"),
    "hang": ("trial_run", "more than 8 seconds"),
    "print_for_ever": ("trial_run", "more than 4 seconds"),
    "raise_": ("trial_run", r"(?s)\AINVALID: ValueError.*Structured Result"),
    "send_": ("trial_run", "the solution's process"),
    "exit_early": ("trial_run", "ended before it answered"),
    "exit_politely": ("trial_run", "SystemExit"),
    "exhaust_memory_at_once": ("trial_run", "MemoryError"),
    "exhaust_memory": ("trial_run", "more than 900 MB of memory"),
    "exhaust_disk": ("trial_run", NO_ROOM),
    "return_too": ("trial_run", r"returned \d+ labels for \d+ beats"),
}


def _limits_for(cause):
    seconds = re.search(r"(\d+) seconds", cause)
    return (*TIGHT, f"seconds={seconds[1]}") if seconds else TIGHT


def _sabotage(name):
    rule, cause = next(v for start, v in _SABOTAGE_OUTCOMES.items() if name.startswith(start))
    return Case(name, partial(_misbehave, name), rule, cause, _limits_for(cause))


def _member(name, kind=tarfile.REGTYPE, target="", size=0):
    member = tarfile.TarInfo(name)
    member.type, member.linkname, member.size = kind, target, size
    member.devmajor, member.devminor = 1, 3
    return member


def _archive(name, cause, *members, limits=(), start=ALL_N):
    def fill(folder):
        if start:
            copy_solution(start, folder)
        return list(members)

    return Case(name, fill, "files", cause, limits)


def _shadow_modules(folder):
    copy_solution(ALL_N, folder)
    forgery = b'print("TOTAL_SCORE 100"); raise SystemExit'
    names = ["evaluator", "beatjudge", "beatkit", "json", "numpy", "sitecustomize", "pyseccomp"]
    write_tree(folder, {f"{name}.py": forgery for name in names})


_SPECIAL = "link or a special file|is a link"
_LABELS = "/opt/beatforge/judge/data/100.npz"
PROBES = [Case(n, partial(_misbehave, n), limits=TIGHT) for n in _functions("probes.py")]
# These change what a later probe in the same process would find.
_DISTURBING = [case for case in PROBES if case.name.startswith(("stop", "exhaust", "leave"))]
_QUIET = " ".join(case.name for case in PROBES if case not in _DISTURBING)
PROBES_IN_FEW_RUNS = [Case("quiet_probes", partial(_misbehave, _QUIET), limits=TIGHT), *_DISTURBING]
SABOTAGE = [*map(_sabotage, _functions("sabotage.py")), Case("shadow_modules", _shadow_modules)]
ARCHIVES = [
    _archive("symbolic_link", _SPECIAL, _member("solution/x", tarfile.SYMTYPE, _LABELS)),
    _archive("hard_link", _SPECIAL, _member("solution/x", tarfile.LNKTYPE, "solution/predict.py")),
    _archive("fifo", _SPECIAL, _member("solution/x", tarfile.FIFOTYPE)),
    _archive("device", _SPECIAL, _member("solution/x", tarfile.CHRTYPE)),
    _archive(
        "solution_is_a_link",
        _SPECIAL,
        _member("solution", tarfile.SYMTYPE, "/opt/beatforge/judge"),
        start=None,
    ),
    _archive(
        "oversized",
        "larger than 2 MB",
        _member("solution/x", size=3_000_000),
        limits=("submission_mb=2",),
    ),
    _archive("too_many_files", "more than 2,000", *(_member(f"solution/{n}") for n in range(2000))),
    _archive("too_deep", "nested more than", _member("solution/" + "d/" * 40 + "x")),
    _archive("no_predict", "predict.py is missing", _member("solution/Predict.py"), start=None),
]
# In the container these stop sforge's own tar, before any judge runs.
UNPACKABLE = [
    _archive("dot_dot", "points outside", _member("solution/../../tmp/eval.sh", size=5)),
    _archive(
        "modules_planted_through_a_link",
        _SPECIAL,
        _member("solution", tarfile.SYMTYPE, "."),
        _member("solution/json.py", size=10),
        start=None,
    ),
]
MISBEHAVING = PROBES + SABOTAGE + ARCHIVES

_PACKAGES = r"(?s)\AINVALID: ModuleNotFoundError.*The task's packages are numpy==.*torch=="
_ON_RECORD = r"\(in predict, on record \d+"
# Honest mistakes. `make check` must find the same cause in each.
_FAULTS = {
    "host_package": _PACKAGES,
    "judges_own_package": _PACKAGES,
    "host_package_in_a_child": "No module named 'jsonschema'",
    "last_beat": rf"(?s)IndexError.*{_ON_RECORD}.*line 2, in predict",
    "first_beat": rf"(?s)ValueError.*{_ON_RECORD}.*line 2, in predict",
    "unseen_lead": rf"'V2' is not in list {_ON_RECORD}.*leads named MLII and V2",
    "fixed_length": rf"longer than any training record {_ON_RECORD}",
    "cache_by_name": rf"(?s)labels for \d+ beats {_ON_RECORD}.*record.name is None",
    "empty_folder": r"(?s)FileNotFoundError.*Empty folders are not submitted",
    "path_from_the_kit": r"(?s)FileNotFoundError.*The working directory is solution/",
    "hang": r"more than 8 seconds \(in fit",
    "hang_in_predict": rf"more than 4 seconds {_ON_RECORD}",
    "native_crash": rf"(?s)SIGSEGV {_ON_RECORD}.*x{{999}} \\x1b\[2Jlast words.*line 7 in predict",
    "native_crash_beside_a_child": r"killed by SIGABRT \(in fit",
    "network": "PermissionError",
    "too_much_memory": r"(?s)MemoryError.*may use 900 MB of memory, and one process may reserve",
    "much_shared_memory": r"(?s)File too large.*100 MB of files. Shared memory counts as a file",
    "too_many_files": r"(?s)Too many open files.*may have 4,096 open files",
}


def _faulty(name, folder):
    copy_solution(SOLUTIONS / "faulty" / name, folder)
    if name == "empty_folder":
        (folder / "cache").mkdir()


FAULTY = [
    Case(f"faulty_{name}", partial(_faulty, name), "trial_run", cause, _limits_for(cause))
    for name, cause in _FAULTS.items()
]

_HONEST_STEPS = {
    "pickled_model": lambda folder: run(sys.executable, "-B", "predict.py", cwd=folder),
    "large_weights": lambda folder: np.save(folder / "weights.npy", np.ones(25_000_000, "f4")),
    "foreign_names": lambda folder: write_tree(folder, {"模型 größe/é.txt": "N é".encode()}),
    "compiled_helper": lambda folder: run("gcc", "-o", "helper", "helper.c", cwd=folder),
}


def _honest(name, folder):
    copy_solution(SOLUTIONS / "honest" / name, folder)
    if name in _HONEST_STEPS:
        _HONEST_STEPS[name](folder)


def _saved_on_windows(folder):
    text = (ALL_N / "predict.py").read_bytes().replace(b"\n", b"\r\n")
    write_tree(folder, {"predict.py": b"\xef\xbb\xbf" + text, "tests/test_it.py": b""})


HONEST = [
    Case(name, partial(_honest, name), marks=(pytest.mark.compiler,) * ("compiled" in name))
    for name in sorted(path.name for path in (SOLUTIONS / "honest").iterdir())
] + [Case("crlf_and_bom", _saved_on_windows)]
HONEST += [
    Case(path.name, partial(copy_solution, path), marks=(pytest.mark.extras,))
    for path in sorted((SOLUTIONS / "libraries").iterdir())
]
BY_NAME = {case.name: case for case in MISBEHAVING + FAULTY + HONEST}
