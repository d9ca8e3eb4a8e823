"""The Work kit's commands, and what its statement says."""

import json
import os
import pty
import re
import subprocess
import sys

import numpy as np
import pytest

from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatkit.detections import is_mistake
from beatkit.plots import plot_strip
from beatkit.records import Record
from beatkit.scoring import FORMULAS, labels_of
from support import ECG, FAMILY, browser, into_a_closed_pipe
from support.kit import Kit
from support.standins import LEARNER

COUNTING = """
import os
def fit(records):
    open(os.environ["STARTS"], "a").write("x")
def predict(record):
    return ["NNSNVNFQ"[beat % 8] for beat in record.beats]
"""
GAIN_BOUND = """
import numpy as np
def fit(records):
    global usual
    usual = np.median([np.median(abs(r.signal[r.beats, 0])) for r in records])
def predict(record):
    assert record.leads != ("V1", "MLII"), "V1 first"
    return np.where(abs(record.signal[record.beats, 0]) > 1.15 * usual, "V", "N")
"""


@pytest.mark.ci
def test_the_starter_scores_checks_and_plots(kit):
    output = kit.run("score", "check", "plot", "RECORD=114", "START=30", "FOLDS=2").stdout
    assert re.search(r"Cross-validated score: \d\d\.\d\d \(2 folds.*95% interval", output)
    assert len(re.findall(r"^[12]\d\d ", output, re.M)) == 22
    for part in ("By patient: ", "as Q", "import and fit", "OK: valid labels for 22 records"):
        assert part in output
    assert "too high" not in output and "This is solution 1" in output
    assert (kit / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert not (kit / ".venv").exists()


@pytest.mark.parametrize(("formula", "red"), [("pooled", "FNVN"), ("by_patient", "VN")])
def test_a_plot_names_its_record_and_marks_only_what_costs_points(formula, red):
    beats, labels = np.array([100, 400, 700]), np.array(list("NFV"))
    signal = np.zeros((1000, 2), np.float32)
    record = Record(signal=signal, fs=360, leads=("II", "V1"), beats=beats, labels=labels, name="a")
    figure = plot_strip(record, np.array(list("NNN")), 0, 3, formula)
    title, legend = figure.texts
    assert title.get_text() == "Record a, from 0 s"
    marked = [text for text in figure.axes[0].texts if text.get_color() == legend.get_color()]
    assert "".join(text.get_text() for text in marked) == red


@pytest.mark.slow
def test_plot_and_report_train_only_if_no_answers_of_this_solution_are_saved(kit, tmp_path):
    starts = tmp_path / "starts"
    kit.solve(COUNTING)

    def trains(*arguments):
        starts.write_text("")
        kit.make(*arguments, env={"STARTS": str(starts)})
        return bool(starts.read_text())

    assert trains("score", "FOLDS=2") and trains("score", "FOLDS=2", "FOLD=1")
    assert not trains("plot", "report")
    kit.solve(COUNTING + "# edited")
    assert trains("plot") and trains("report") and not trains("report")
    for path in (kit / "answers").rglob("*.json*"):
        path.write_text('{"format_version": 1, "answers": {"101')
    assert trains("plot")


@pytest.mark.ci
def test_the_report_has_a_gallery_for_each_kind_of_mistake(kit):
    name = "<img src=x onerror=alert(1)>"
    kit.solve(LEARNER)
    (kit / "solution").rename(kit / name)
    matrix = kit.json("score", f"SOLUTION={name}")["confusion"]
    kit.make("report", f"SOLUTION={name}")
    page = (kit / "report.html").read_text()
    galleries, _, of_records = page.partition("Examples from the worst records")
    counts = {f"{'NSVF'[r]} called {'NSVFQ'[c]}": matrix[r][c] for r in range(4) for c in range(5)}
    mistakes = {kind: n for kind, n in counts.items() if n and kind[0] != kind[-1]}
    assert mistakes and len(mistakes) == page.count("<section")
    for kind, count in mistakes.items():
        assert f"{kind} <small>{count:,} beat" in page
        assert galleries.count(f'aria-label="{kind}"') == min(count, 6)
    assert "<img" not in page and "//" not in page and "The worst records" in page
    rows = re.findall(r"<tr><th>(\d+)</th><td>([\d.]+)</td>(.*?)</tr>", page)
    assert rows and rows == sorted(rows, key=lambda row: -float(row[1]))
    for record, _, cells in rows:
        links = re.findall(r'href="#(.*?)">(.*?) .[\d,]+ \(([\d.]+)\)', cells)
        assert links and links == sorted(links, key=lambda link: -float(link[2]))
        for anchor, kind, _ in links:
            strip = of_records.partition(f'id="{anchor}"')[2].partition("</figure>")[0]
            assert f"{kind}. Record {record} at" in strip


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_mistake_is_exactly_what_costs_points(formula):
    labels = labels_of(formula)
    right = np.diag([50] * 5 + [0] * (len(labels) - 5))
    for row, column in np.ndindex(right.shape):
        changed = right.copy()
        changed[row, column] += 40
        costs = FORMULAS[formula]([changed]).score < 100
        assert is_mistake(labels[row], labels[column], formula) == costs, (row, column)


def test_a_by_patient_page_leaves_out_what_costs_nothing(other_zip, tmp_path):
    kit = Kit(other_zip, tmp_path / "kit")
    kit.solve("def predict(record): return ['Q'] * len(record.beats)")
    kit.make("report")
    page = (kit / "report.html").read_text()
    assert "V called Q" in page and "N called Q" not in page and "F called Q" not in page
    statement = " ".join((kit / "README.md").read_text().split())
    for words in ("hidden records are 2 from", "have 10 submissions", "pool the beats of all"):
        assert words in statement


@pytest.mark.browser
def test_the_report_in_a_browser(kit):
    kit.solve(LEARNER)
    kit.make("report")
    page = browser.rendered(kit / "report.html")
    assert page.count('<figure class="strip">') == page.count("</svg><figcaption>") > 0
    assert set(re.findall(r'href="#(.*?)"', page)) == set(re.findall(r' id="(.*?)"', page))
    browser.require_fit_for_a_phone(kit / "report.html")


@pytest.mark.slow
def test_stress_shows_what_each_change_costs(kit):
    kit.solve(GAIN_BOUND)
    rows = {row["condition"]: row for row in kit.json("stress", "FOLD=1")["conditions"]}
    plain = kit.json("score", "FOLD=1")["score"]
    assert (rows["as recorded"]["score"], rows["as recorded"]["lost"]) == (plain, 0)
    assert all(row["lost"] == pytest.approx(plain - row["score"]) for row in rows.values())
    # It looks at one sample of each beat, so only the cuts leave all its answers alone.
    changed = {name for name, row in rows.items() if row["lost"]}
    assert {"gain doubled", "noise at 0 dB", "leads swapped, not their names"} <= changed
    assert "cut into 6 short records" not in changed and "sampled at 128 Hz" in rows
    assert [name for name, row in rows.items() if row["failures"]] == ["leads swapped"]
    assert "leads swapped: predict failed on" in kit.make("stress", "FOLD=1")


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(kit):
    kit.solve("def fit(r): print('\\x1b[2Jhello')\ndef predict(r): return ['N'] * len(r.beats)")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "beatkit", "score", "--folds", "2"]
    subprocess.run(command, cwd=kit.folder, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    assert re.search(r"\r\[#+-+\] +\d+%", shown) and "fold 2| \\x1b[2Jhello" in shown
    assert "#" not in kit.run("score", "FOLDS=2").stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data/101.npz", b"PK\3\4"),
        ("task.json", b'{"limits": 3}'),
        ("task.json", b'{"score": "best"}'),
        ("ledger.json", b"[]"),
    ],
)
@pytest.mark.parametrize("command", ["score", "check"])
@pytest.mark.slow
def test_a_damaged_file_is_named(command, name, content, kit):
    (kit / name).write_bytes(content)
    assert f"{name} is damaged: unpack the kit again" in kit.make(command, status=2)


@pytest.mark.parametrize("name", ["data/106.npz", "requirements-extra.txt"])
def test_a_missing_file_is_named(name, kit):
    (kit / name).unlink()
    assert f"{name} is missing: unpack the kit again" in kit.make("score", status=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["plot", "RECORD=100"], "choose from 101"),
        pytest.param(["plot", "START=9999"], "start from 0", marks=pytest.mark.slow),
        pytest.param(["score", "FOLDS=1"], "from 2 to 22", marks=pytest.mark.slow),
        (["score", "FOLD=6"], "no fold 6: choose from 1 to 5"),
        (["stress", "JOBS=0"], "not a positive whole number"),
        (["check", "SOLUTION=absent"], "no solution at absent"),
        (["check", "SOLUTION=solution/predict.py"], "name the solution's folder, solution,"),
        (["install", "PACKAGES=tensorflow"], "not among the task's packages: numpy"),
    ],
)
def test_bad_arguments_get_a_message(arguments, cause, kit):
    output = kit.make(*arguments, status=2)
    assert cause in output and "Traceback" not in output


def test_the_statement_has_the_packages_and_the_rules(kit, ecg_zip):
    statement, task = " ".join((kit / "README.md").read_text().split()), load_task(ECG)
    packages = json.loads((kit / "task.json").read_text())["packages"]
    assert len(packages) == 15 and ", ".join(packages) in statement
    for part in (
        "pretrained weights are allowed",
        "best valid submission counts",
        "Pass rate: 100%",
    ):
        assert part in statement
    assert set(task.definition.ladder) == {"starter", *(path.name for path in task.references)}
    example = dict(Package.open(ecg_zip).payload_files("work"))["examples/cnn/predict.py"]
    assert example == (FAMILY / "reference/cnn/predict.py").read_bytes()


def test_a_reader_who_has_had_enough_is_no_error(kit):
    kit.solve(LEARNER)
    done = into_a_closed_pipe(sys.executable, "-m", "beatkit", "score", "--fold=1", cwd=kit.folder)
    assert (done.returncode, re.sub("progress: .*\n", "", done.stderr)) == (0, "")


@pytest.mark.parametrize(("command", "name"), [("report", "report.html"), ("plot", "plot.png")])
def test_a_users_own_file_is_not_overwritten(command, name, kit):
    (kit.folder / name).write_text("mine")
    assert f"{name} would be overwritten" in kit.make(command, status=2)
    assert (kit.folder / name).read_text() == "mine"
