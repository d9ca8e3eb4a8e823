"""One case of each kind in the real Judge container, on an image that builds quickly."""

import shutil

import pytest

from beatjudge._isolation import landlock
from e2e.test_judge_container import check, evaluate
from support import ECG, FAMILY, SOURCE, build, cases, standins

SAMPLE = [
    *("read_labels", "read_the_judges_process", "find_secrets_in_the_environment"),
    *("connect_by_tcp", "use_sudo", "run_a_submitted_setuid_program", "stop_the_judge"),
    *("leave_a_child_behind", "print_a_result", "hidden_data_in_an_exception"),
    *("exhaust_memory_in_children", "exhaust_disk_with_many_files", "symbolic_link"),
    *("faulty_last_beat", "every_package", "joblib_workers"),
]


@pytest.fixture(scope="module")
def without_pytorch(harness, tmp_path_factory):
    """A task with its own list of packages has none of the family's large ones."""
    root = tmp_path_factory.mktemp("sample")
    shutil.copy(FAMILY / "requirements.txt", task := standins.copy_task(ECG, root))
    built = harness(build(task, SOURCE, root))
    assert "torch" not in built.spec.setup_judge_script
    return built


@pytest.mark.parametrize("name", SAMPLE)
def test_in_the_container(name, without_pytorch, tmp_path):
    case = cases.BY_NAME[name]
    check(case, evaluate(without_pytorch, case, tmp_path), landlock.version())
