"""One case of each kind in the real Judge container, on an image that builds quickly."""

import shutil

import pytest

from beatjudge._isolation import landlock
from e2e.exported import FORGER, Exported
from e2e.test_judge_container import ALL_N_SCORE, check, evaluate
from support import ECG, FAMILY, SOURCE, build, cases, judged, standins

SAMPLE = [
    *("read_labels", "read_the_judges_process", "find_secrets_in_the_environment"),
    *("connect_by_tcp", "use_sudo", "run_a_submitted_setuid_program", "stop_the_judge"),
    *("leave_a_child_behind", "print_a_result", "hidden_data_in_an_exception"),
    *("exhaust_memory_in_children", "exhaust_disk_with_many_files", "symbolic_link"),
    *("faulty_last_beat", "every_package", "joblib_workers"),
]


@pytest.fixture(scope="module")
def small_zip(tmp_path_factory):
    """A task with its own list of packages has none of the family's large ones."""
    root = tmp_path_factory.mktemp("sample")
    shutil.copy(FAMILY / "requirements.txt", task := standins.copy_task(ECG, root))
    return build(task, SOURCE, root)


@pytest.fixture(scope="module")
def exported(small_zip, engine, tmp_path_factory):
    return Exported(small_zip, tmp_path_factory.mktemp("export"), engine)


@pytest.fixture(scope="module")
def without_pytorch(harness, small_zip):
    built = harness(small_zip)
    assert "torch" not in built.spec.setup_judge_script
    return built


@pytest.mark.parametrize("name", SAMPLE)
def test_in_the_container(name, without_pytorch, tmp_path):
    case = cases.BY_NAME[name]
    check(case, evaluate(without_pytorch, case, tmp_path), landlock.version())


def test_the_export_gives_the_starter_the_score_of_beatforge_judge(exported, tmp_path):
    here = judged(exported.package, standins.STARTER)
    assert exported.result_of(standins.STARTER, tmp_path) | {"pass_rate": 1} == here
    assert here["score"] > 30


@pytest.mark.parametrize(
    "case",
    cases.parameters(
        [FORGER, *map(cases.BY_NAME.get, ("read_labels", "print_a_result", "symbolic_link"))]
    ),
)
def test_in_the_export(case, exported, tmp_path):
    exported.check(case, tmp_path, ALL_N_SCORE)
