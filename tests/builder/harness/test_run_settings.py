"""The recommended settings stand once, in the task, and reach every command and file."""

import shlex
import shutil

import pytest
from sforge.harness.experiment import load_experiment, resolve_task_overrides

from beatforge import UserError, build
from beatforge._harness.sforge.images import hand_over
from beatforge._harness.sforge.loader import load_spec
from beatforge._package.reader import Package
from support import ECG, HEART, REPOSITORY, beatforge, pages, task_folder

STORED = REPOSITORY / "tests/released/heart_rate_trace-format-1.zip"


def flags_of_the_run(text):
    command = text[text.index("sforge run --task") : text.index("kill $!")]
    words = shlex.split(command.replace("\\\n", " "))[2:]
    return dict(zip(words[::2], words[1::2], strict=True))


def test_the_page_the_readme_and_the_printed_commands_agree(ecg_zip, tmp_path):
    package = Package.open(ecg_zip)
    readme = package.read("README.md").decode()
    assert pages.ON_DOCKER.startswith(readme.split("```")[1].removeprefix("sh\n"))
    printed = hand_over(package, tmp_path / "my tasks")
    assert flags_of_the_run(printed) == flags_of_the_run(pages.ON_DOCKER)
    assert f"SFORGE_TASKS_DIR='{tmp_path}/my tasks'/tasks" in printed
    assert (tmp_path / "my tasks/experiment.yaml").read_bytes() == package.read("experiment.yaml")


def test_a_change_in_the_task_reaches_them_all(tmp_path):
    folder = shutil.copytree(task_folder(HEART), tmp_path / "tasks" / HEART)
    text, changed = (
        (folder / "task.yaml").read_text(),
        "hours: 2, submissions: 7, cooldown_seconds: 0",
    )
    (folder / "task.yaml").write_text(
        text.replace("submissions: 100, cooldown_seconds: 120", changed)
    )
    package = Package.open(build(folder, out=tmp_path).zip)
    flags = flags_of_the_run(hand_over(package, tmp_path))
    assert (flags["--timeout"], flags["--max-submissions"]) == ("7200", "7")
    assert flags == flags_of_the_run(package.read("README.md").decode())
    settings = vars(resolve_task_overrides(load_experiment(tmp_path / "experiment.yaml"), HEART))
    in_the_file = {f"--{n.replace('_', '-')}": str(v) for n, v in settings.items() if v is not None}
    assert in_the_file == {n: v for n, v in flags.items() if n not in ("--task", "--run-id")}


def test_a_reference_solution_ships_only_if_the_task_names_it(heart_zip, tmp_path):
    folder = shutil.copytree(task_folder(HEART), tmp_path / "tasks" / HEART)
    text = (folder / "task.yaml").read_text()
    (folder / "task.yaml").write_text(text.replace("oracle: solution", ""))
    names = set(Package.open(build(folder, out=tmp_path).zip).names)
    assert set(Package.open(heart_zip).names) - names == {"reference/heart_rate.csv", "card.json"}


def test_an_edited_experiment_is_kept(heart_zip, tmp_path):
    assert "kept" not in hand_over(Package.open(heart_zip), tmp_path)
    (tmp_path / "experiment.yaml").write_text("mine")
    assert "kept, though it differs" in hand_over(Package.open(heart_zip), tmp_path)
    assert (tmp_path / "experiment.yaml").read_text() == "mine"


def test_a_stored_zip_gets_the_usual_settings(tmp_path):
    flags = flags_of_the_run(hand_over(Package.open(STORED), tmp_path))
    assert (flags["--timeout"], flags["--judge-mem-limit"]) == ("43200", "3g")


def test_another_platform_changes_the_images_and_not_the_payloads(heart_zip, tmp_path):
    beatforge("package", "--task", HEART, "--platform", "linux/arm64", "--out", tmp_path)
    arm, usual = Package.open(tmp_path / heart_zip.name), Package.open(heart_zip)
    assert (load_spec(arm).platform, load_spec(usual).platform) == ("linux/arm64", "linux/amd64")
    assert load_spec(arm).judge_image_key != load_spec(usual).judge_image_key
    assert arm.ledger["payloads"] == usual.ledger["payloads"]
    assert beatforge("verify", arm.path).stdout.count(": pass") == 3
    with pytest.raises(UserError, match="not one of linux/amd64, linux/arm64"):
        build(ECG, platform="arm")
