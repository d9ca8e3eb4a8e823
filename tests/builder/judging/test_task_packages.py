"""A task's package that this machine lacks is fetched or named, and never the solution's fault."""

import os
import re
import site
import sys
import sysconfig
from pathlib import Path

import pytest

from beatcommon import installing
from beatcommon.packages import Pin
from beatforge._files import write_tree
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatforge.cli import main
from support import ECG, REPOSITORY, judged, only_result, refusal, run
from support.parts import first_is_quick
from support.server import package_index
from support.spoil import Draft
from support.wheels import write_wheel

EXTRAS = "late-net==1.0+cpu  # imports latenet\nlate-base==1.0\nunused==1.0\n"
ALL_N = "\ndef predict(record): return ['N'] * len(record.beats)"
NEEDING = {
    "plainly": "import latenet" + ALL_N,
    "if it is there": "try:\n    import latenet\nexcept ImportError:\n    pass" + ALL_N,
    "in a pickle": "import pickle; pickle.loads(b'clatenet\\nNAME\\n.')" + ALL_N,
    "in a child": "import os; assert not os.system('python -c \"import latenet\"')" + ALL_N,
    "late": """calls = []
def predict(record):
    calls.append(1)
    if len(calls) > 8:
        import latenet
    return ['N'] * len(record.beats)""",
}


@pytest.fixture
def indexes(tmp_path):
    """As with PyTorch: the public index has a build that must never be fetched."""
    folder = tmp_path / "indexes"
    write_wheel(folder / "cpu", "late-net", "1.0+cpu", "latenet", needs="late-base")
    write_wheel(folder / "public", "late-net", "1.0", "latenet")
    for name, version in (("late-base", "1.0"), ("late-base", "2.0"), ("unused", "1.0")):
        write_wheel(folder / "public", name, version, name.replace("-", "_"))
    with package_index(folder) as url:
        yield {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{url}/public",
            "PIP_NO_CACHE_DIR": "1",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_EXTRA_INDEX_URL": "",
            "BEATFORGE_TORCH_INDEX": f"{url}/cpu",
        }


def environment_over_this_one(folder):
    """Returns its Python, and where it installs. It sees this one's packages too."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    own = [*site.getsitepackages(), *(REPOSITORY / name for name in ("builder", "judge", "work"))]
    (packages / "z.pth").write_text("".join(f"{path}\n" for path in own))
    return folder / "bin/python", packages


def installed(packages):
    return sorted(path.stem for path in packages.glob("*.dist-info"))


@pytest.fixture(scope="module")
def lacking_zip(ecg_zip, once, shared):
    def make():
        draft = Draft(ecg_zip)
        draft.work["requirements-extra.txt"] = EXTRAS.encode()
        return draft.save(shared / "lacking.zip")

    return once("lacking_zip", make)


@pytest.mark.parametrize("way", first_is_quick(list(NEEDING)))
def test_the_judge_and_check_name_the_command(way, lacking_zip, isolation, kit):
    kit.solve(NEEDING[way])
    summary = judged(lacking_zip, kit / "solution", expect_status=1)["summary"]
    # Once it has seen hidden records, nothing that the solution chose is shown.
    command = "beatforge install ZIP" + " late-net" * (way != "late")
    assert summary.startswith("JUDGE ERROR:") and summary.endswith(command)
    assert ("late-net" in summary) == (way != "late")
    (kit / "requirements-extra.txt").write_text(EXTRAS)
    output = kit.make("check", status=2)
    assert "make install PACKAGES=late-net" in output and "INVALID" not in output


@pytest.mark.slow
def test_an_audit_stops_on_it(other_zip, other_mirror, isolation, tmp_path):
    draft = Draft(other_zip)
    draft.work["requirements-extra.txt"] = EXTRAS.encode()
    write_tree(tmp_path / "solution", {"predict.py": NEEDING["late"].encode()})
    arguments = draft.save(tmp_path / "a.zip"), "solution", "--source", other_mirror
    assert "beatforge install ZIP" in refusal("audit", *arguments, cwd=tmp_path)


def test_a_solution_cannot_blame_a_package_that_is_there(lacking_zip, isolation, tmp_path):
    write_tree(tmp_path, {"predict.py": b"raise ImportError(\"No module named 'numpy'\")"})
    assert judged(lacking_zip, tmp_path)["summary"].startswith("INVALID: ImportError")


@pytest.mark.slow
def test_what_only_a_library_tries_is_not_fetched(kit):
    (kit / "requirements-extra.txt").write_text("pyarrow==1.0\n")
    kit.solve("import lightgbm, sklearn.utils.fixes" + ALL_N)
    assert "OK:" in kit.make("check")


@pytest.mark.slow
def test_the_named_command_cures_it(lacking_zip, indexes, tmp_path):
    python, packages = environment_over_this_one(tmp_path / "env")
    write_tree(tmp_path / "solution", {"predict.py": NEEDING["plainly"].encode()})
    install = [python, "-m", "beatforge", "install", lacking_zip]
    nowhere = indexes | {"BEATFORGE_TORCH_INDEX": indexes["PIP_INDEX_URL"]}
    assert "set BEATFORGE_TORCH_INDEX" in run(*install, "late-net", env=nowhere, status=2).stderr
    garbled = indexes | {"BEATFORGE_TORCH_INDEX": "http://["}
    assert "is no URL" in run(*install, "late-net", env=garbled, status=2).stderr
    assert installed(packages) == []
    run(*install, "late-net", env=indexes, umask=0o077)
    assert installed(packages) == ["late_base-1.0", "late_net-1.0+cpu"]
    assert (packages / "latenet.py").stat().st_mode & 0o004
    judge = [python, "-m", "beatforge", "judge", lacking_zip, tmp_path, "--no-isolation"]
    assert only_result(run(*judge).stdout)["valid"]
    assert "not among the task's packages" in refusal("install", lacking_zip, "--", "-r")


def test_install_takes_only_beatforges_own_pins_unless_another_is_named(
    heart_zip, tmp_path, monkeypatch, capsys
):
    own = load_task(ECG).packages[0]
    draft, asked = Draft(heart_zip), []
    draft.work["requirements.txt"] = f"{own}\nstranger==1.0  # imports torch\nscipy==0.1".encode()
    package = str(draft.save(tmp_path / "a.zip"))

    def pip(option, constraints, *wanted):
        asked.append((wanted, Path(constraints).read_text().split()))
        return True

    monkeypatch.setattr(installing, "_pip", pip)
    assert main(["install", package]) == 0 and asked == [((own,), [own])]
    said = capsys.readouterr().err
    assert "own pins: stranger==1.0, scipy==0.1" in said and f"{package} stranger scipy" in said
    assert main(["install", package, "torch"]) == 2 and len(asked) == 1
    assert main(["install", package, "Stranger"]) == 0 and asked[1][0] == ("stranger==1.0",)


@pytest.mark.slow
def test_the_kits_own_environment_gets_it_by_itself(kit, indexes, tmp_path):
    python, packages = environment_over_this_one(kit / ".venv")
    (kit / "requirements-extra.txt").write_text(EXTRAS)
    kit.solve(ALL_N)
    assert "OK:" in kit.make("check", python=".venv/bin/python", env=indexes)
    assert installed(packages) == []
    kit.solve(NEEDING["if it is there"])
    output = kit.make("score", "FOLDS=2", python=".venv/bin/python", env=indexes)
    assert "Installing late-net" in output and "Score on training records" in output
    assert installed(packages) == ["late_base-1.0", "late_net-1.0+cpu"]

    run(python, "-m", "beatkit", "link", cwd=kit.folder)
    moved = kit.folder.rename(tmp_path / "moved")
    code = "import os, beatkit; print(len(beatkit.load_training()), os.environ['KERAS_BACKEND'])"
    assert run(moved / ".venv/bin/python", "-c", code, cwd="/").stdout == "22 torch\n"


def test_the_kit_and_both_images_have_the_same_pins_and_no_cuda(ecg_zip, kit):
    pins = list(map(str, load_task(ECG).package_pins))
    lists = [(kit / name).read_text() for name in ("requirements.txt", "requirements-extra.txt")]
    assert re.findall(r"\S+==\S+", "".join(lists)) == pins
    assert "torch" not in lists[0] and not re.search("nvidia|cuda|triton", "".join(pins))
    assert {"torch==2.13.0+cpu"} <= set(pins) and any(p.startswith("xgboost-cpu") for p in pins)
    spec = Draft(ecg_zip).spec
    for side in ("work", "judge"):
        assert " ".join(pins) in "\n".join(spec[side]["setup_cmds"])
    assert "torch==2.13.0+cpu" in Package.open(ecg_zip).ledger["extra_packages"]


def test_an_extra_package_that_beatforge_has_too_is_at_its_locked_pin():
    locked = dict(
        re.findall(r"^(\S+)==(\S+)", (REPOSITORY / "requirements.lock").read_text(), re.M)
    )
    pins = load_task(ECG).extra_pins
    assert "pandas" in locked and "torch" not in locked
    assert [pin for pin in pins if locked.get(pin.name, pin.version) != pin.version] == []


@pytest.mark.extras
def test_the_extra_list_is_whole_and_says_what_each_is_imported_as():
    for pin in load_task(ECG).extra_pins:
        assert pin.installed_version() == pin.version
        assert set(pin.modules) <= pin.installed_modules(), pin
    run(sys.executable, "-m", "pip", "check")


def test_macos_has_no_separate_cpu_builds(monkeypatch):
    pins = [Pin.parse("torch==2.13.0+cpu"), Pin.parse("xgboost-cpu==3.2.0  # imports xgboost")]
    monkeypatch.setattr(sys, "platform", "darwin")
    assert [str(pin.on_this_platform()) for pin in pins] == ["torch==2.13.0", "xgboost==3.2.0"]
