"""The tests of the isolation can fail: each goes red when its layer is taken out of the judge."""

import pytest

from beatforge._package.reader import Package
from support import cases, machines, warm

pytestmark = pytest.mark.ci

# Code that, added to the end of a module of the unpacked judge, takes one layer out.
REMOVALS = {
    "namespaces": ("_isolation/namespaces.py", "def unshare(**_): return False"),
    "landlock": ("_isolation/landlock.py", "def restrict(cell): pass"),
    "seccomp": ("_isolation/seccomp.py", "import pyseccomp\ndef prepare(**_): return int"),
    "other user": ("_isolation/identity.py", "def become(user): pass"),
    "no_new_privs": ("_isolation/identity.py", "def forbid_new_privileges(): pass"),
    "rlimits": ("_isolation/usage.py", "def limit_each_process(limits): pass"),
    "watching": ("_isolation/usage.py", "def exceeded(cell, limits): pass"),
    "ending": ("_isolation/usage.py", "def end_descendants(): pass"),
    "fresh environment": (
        "_isolation/warden.py",
        "_fresh = _environment\ndef _environment(*both): return os.environ | _fresh(*both)",
    ),
    "escaping": ("_result.py", "def _inert(text): return text"),
    "private folder": ("__init__.py", "import os; os.chmod(os.path.dirname(__path__[0]), 0o755)"),
}
# Layers overlap, so the others that would stop the case are taken out first.
LAYERS = [
    ("fresh environment", "find_secrets_in_the_environment", []),
    ("escaping", "raise_a_result", []),
    ("watching", "exhaust_memory_in_children", []),
    ("rlimits", "exhaust_processes", []),
    ("namespaces", "read_a_file_open_to_all", ["landlock"]),
    ("seccomp", "send_by_udp", ["namespaces"]),
    ("landlock", "read_a_file_open_to_all", ["namespaces"]),
    ("landlock", "write_a_log_outside", ["namespaces"]),
    ("ending", "leave_a_child_behind", ["namespaces"]),
    ("other user", "read_labels", ["namespaces", "landlock"]),
    ("private folder", "read_labels", ["namespaces", "landlock"]),
    ("no_new_privs", "run_an_installed_setuid_program", ["namespaces", "landlock", "seccomp"]),
]


@pytest.mark.parametrize(
    ("layer", "name", "others"),
    [pytest.param(*row, marks=[pytest.mark.root] if row[2] else []) for row in LAYERS],
)
def test_a_case_gets_through_without_its_layer(layer, name, others, ecg_zip, isolation, open_tmp):
    case = cases.BY_NAME[name]
    with Package.open(ecg_zip).unpacked() as root:
        judge = root / "judge/beatjudge"
        command = [judge, "--work", root / "work", "--submission"]

        def play_without(layers, folder):
            for module, code in map(REMOVALS.get, layers):
                (judge / module).write_text(f"{(judge / module).read_text()}\n{code}\n")
            folder.mkdir()
            return machines.on_stage(
                case, folder, warm.judge_program, command, machines.PYTHON_OPEN_TO_ALL
            )

        case.check(play_without(others, open_tmp / "with"), isolation)
        output = play_without([layer], open_tmp / "without")
    assert "JUDGE ERROR" not in output
    with pytest.raises(AssertionError):
        case.check(output, isolation)
