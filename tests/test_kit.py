"""The Work kit, as a contestant uses it."""

import json
import re
import shutil
import sys

import pytest

from support import ECG, run
from support.standins import ALL_N


@pytest.fixture
def kit(ecg_zip, tmp_path):
    folder = tmp_path / "my größe kit"
    folder.mkdir()
    run(
        "tar", "-xzf", ecg_zip.with_name(f"{ECG}-work.tar.gz"), "--strip-components=1", "-C", folder
    )
    return folder


def make(kit, *arguments, status=0):
    done = run("make", "-s", f"PYTHON={sys.executable}", *arguments, cwd=kit, status=status)
    return done.stdout + done.stderr


def test_the_starter_scores_checks_and_plots(kit):
    output = make(kit, "score", "check", "plot", "RECORD=114", "START=30", "FOLDS=2")
    assert re.search(r"Cross-validated score: \d\d\.\d\d \(2 folds", output)
    assert len(re.findall(r"^[12]\d\d ", output, re.M)) == 22
    assert len(re.findall(r"^[NSVF] ", output, re.M)) == 4
    assert "OK: valid labels for 22 records" in output
    assert (kit / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert not (kit / ".venv").exists()


def test_no_fold_sees_its_own_records_or_an_earlier_folds_files(kit):
    (kit / "solution/predict.py").write_text("""
import os
seen = []
def fit(records):
    assert not os.path.exists("model") and 17 <= len(records) <= 18
    open("model", "w").close()
    seen.extend(record.beats.tobytes() for record in records)
def predict(record):
    assert record.labels is None and record.beats.tobytes() not in seen
    return ["N"] * len(record.beats)
""")
    assert "Cross-validated score" in make(kit, "score")


@pytest.mark.parametrize("more", ["", "import beatkit\ndef fit(records): beatkit.load_training()"])
def test_without_fit_or_past_it_the_figure_is_called_no_estimate(more, kit):
    (kit / "solution/predict.py").write_text(f"def predict(r): return ['N'] * len(r.beats)\n{more}")
    output = make(kit, "score", "FOLDS=2")
    assert "training records" in output and "no estimate" in output and "Cross-val" not in output


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def predict(r): return ['N']", "INVALID: predict returned 1 labels"),
        ("def predict(r): 1 / 0", 'File "solution/predict.py", line 1'),
        ("import os; os._exit(0)", "ended before it answered"),
    ],
)
def test_check_tells_what_the_judge_would(code, cause, kit):
    (kit / "solution/predict.py").write_text(code)
    assert cause in make(kit, "check", status=2)


def test_a_damaged_record_is_named(kit):
    (kit / "data/101.npz").write_bytes(b"PK\3\4")
    assert "101.npz is damaged: unpack the kit again" in make(kit, "score", status=2)


def test_check_applies_the_rules_on_files_and_time(kit):
    shutil.copy(ALL_N / "predict.py", kit / "solution")
    (kit / "solution/link").symlink_to("predict.py")
    assert "is a link" in make(kit, "check", status=2)
    (kit / "solution/link").unlink()
    limits = json.loads((kit / "task.json").read_text())["limits"]
    for name, cause in (("files", "allows 500 MB in 0"), ("seconds", "the judge allows 0")):
        (kit / "task.json").write_text(json.dumps({"limits": limits | {name: 0}}))
        assert cause in make(kit, "check", status=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["plot", "RECORD=100"], "choose from 101"),
        (["plot", "START=9999"], "start from 0"),
        (["score", "FOLDS=1"], "from 2 to 22"),
    ],
)
def test_bad_arguments_get_a_message(arguments, cause, kit):
    output = make(kit, *arguments, status=2)
    assert cause in output and "Traceback" not in output
