"""A heartbeat task that is one task.yaml, on two databases that are unlike MIT-BIH."""

import io
import json
import re
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import wfdb
import yaml

from beatforge._files import write_tree
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatforge._task.inspection import Inspection
from beatforge._verify.delivery import leak_finder
from beatkit import score
from beatkit.records import read_record
from support import FAMILY, TWO_DATABASES, beatforge, build, judged, refusal, run
from support.spoil import Draft, as_an_earlier_zip
from support.standins import ALL_N

PATTERNED = FAMILY / "controls/patterned"


def shipped(package, side):
    files = Package.open(package).payload_files(side)
    return {n[5:-4]: read_record(io.BytesIO(data)) for n, data in files if n.startswith("data/")}


@pytest.fixture
def task_copy(other_zip, shared, tmp_path):
    """Returns a function that changes fields of a copy, and gives the environment to use it."""
    folder = shutil.copytree(shared / "tasks" / TWO_DATABASES, tmp_path / "tasks" / TWO_DATABASES)

    def change(edit=lambda fields: None, **files):
        fields = yaml.safe_load((folder / "task.yaml").read_text())
        edit(fields)
        write_tree(folder, files | {"task.yaml": yaml.safe_dump(fields).encode()})
        return {"BEATFORGE_TASKS": str(folder.parent)}

    return change


@pytest.mark.slow
def test_it_passes_and_every_message_is_about_its_own_records(other_zip, isolation):
    report = json.loads(beatforge("verify", other_zip, "--json").stdout)
    assert set(report["verdicts"].values()) == {"pass"}
    assert not {"R06", "R09"} & {check["id"] for check in report["checks"]}
    details = " ".join(check["detail"] for check in report["checks"])
    assert "the 4 training records, Judge the 3 hidden, and neither the 2 sealed" in details
    assert "all 21 source files" in details and "by_patient score" in details
    assert "DS1" not in details and "DS2" not in details and "Chazal" not in details


def test_a_role_spans_databases_and_a_shared_name_is_told_apart(other_zip):
    work, judge = shipped(other_zip, "work"), shipped(other_zip, "judge")
    assert sorted(work) == ["010", "a2", "a3", "otherdb-a1"]
    assert sorted(judge) == ["b1", "b2", "slowdb-a1"]
    assert {record.fs for record in (*work.values(), *judge.values())} == {360}
    assert (judge["b1"].leads, judge["slowdb-a1"].leads) == (("II", "V5"), ("MLII", "V1"))
    ledger = Package.open(other_zip).ledger
    assert ledger["provenance"]["records"]["sealed"] == {"otherdb": ["c1"], "slowdb": ["s2"]}
    assert "c1.dat" not in ledger["databases"]["otherdb"]["files"]
    kit = json.loads(dict(Package.open(other_zip).payload_files("work"))["ledger.json"])
    assert sorted(kit["databases"]["slowdb"]["files"]) == ["010.atr", "010.dat", "010.hea"]


def test_the_judge_scores_by_patient(other_zip, isolation):
    hidden = shipped(other_zip, "judge").values()
    answers = [["NNSNVNFQ"[beat % 8] for beat in record.beats] for record in hidden]
    result = judged(other_zip, PATTERNED)
    assert result["score"] == score([r.labels for r in hidden], answers, "by_patient").score > 0
    kinds = ("score", "recall", "precision")
    assert set(result["metrics"]) == {f"{kind}_{label}" for kind in kinds for label in "SV"}
    assert judged(other_zip, ALL_N)["score"] == 0


def test_the_audit_takes_the_sealed_records_alone(other_zip, other_mirror, isolation, tmp_path):
    options = "--source", other_mirror, "--json", "--out", tmp_path / "report.html"
    found = json.loads(beatforge("audit", other_zip, PATTERNED, *options).stdout)
    assert list(found["diagnostics"]["sealed"]["records"]) == ["c1", "s2"]
    assert list(found["diagnostics"]["ds2"]["records"]) == ["b1", "b2", "slowdb-a1"]
    assert found["score"] == judged(other_zip, PATTERNED)["score"]
    page = (tmp_path / "report.html").read_text()
    assert "The slowdb database" in page and "DS2" not in page and "record 202" not in page


def test_the_statement_and_the_kit_follow_the_records(other_zip, tmp_path):
    kit = other_zip.with_name(f"{TWO_DATABASES}-work.tar.gz")
    run("tar", "-xzf", kit, "--strip-components=1", "-C", tmp_path)
    statement = " ".join((tmp_path / "README.md").read_text().split())
    for fact in (
        "You have 4 two-lead",
        "on 3 other",
        "two recorders",
        "m / (m + 20)",
        "90 seconds",
        'score(references, predictions, "by_patient")',
        "at most 50,000 files",
    ):
        assert fact in statement
    assert not any(word in statement for word in ("DS1", "b1", "macro_f1", "MIT-BIH", "208"))
    shutil.copy(PATTERNED / "predict.py", tmp_path / "solution")
    output = run("make", "-s", f"PYTHON={sys.executable}", "score", cwd=tmp_path)
    training = shipped(other_zip, "work").values()
    answers = [["NNSNVNFQ"[beat % 8] for beat in record.beats] for record in training]
    expected = score([record.labels for record in training], answers, "by_patient").score
    assert f"records: {expected:.2f} (4 folds" in output.stdout


def test_the_leak_search_knows_every_database_and_gain(other_zip, other_mirror):
    with ExitStack() as resources:
        finder = leak_finder(Inspection(other_zip, resources))

    def leaks(data):
        return " ".join(finder.search("x", data))

    for database, name, role in (
        ("otherdb", "b1", "hidden"),
        ("slowdb", "a1", "hidden"),
        ("slowdb", "s2", "sealed"),
        ("otherdb", "a1", None),
    ):
        for kind in ("dat", "atr"):
            found = leaks((other_mirror / f"{database}/1.0.0/{name}.{kind}").read_bytes())
            assert f"{role} {name}.{kind} of {database}" in found if role else not found
    for side, name in (("judge", "b2"), ("judge", "slowdb-a1"), ("work", "a2")):
        stretch, table = shipped(other_zip, side)[name].signal[3000:4200], io.BytesIO()
        np.savetxt(table, stretch, "%.5f", ",")
        for data in (stretch.tobytes(), table.getvalue()):
            assert (f"hidden record {name}" in leaks(data)) == (side == "judge")


@pytest.mark.parametrize("command", ["package", "pin", "verify", "audit", "ladder"])
def test_a_record_in_two_roles_is_refused_by_every_command(command, other_zip, task_copy, tmp_path):
    environment = task_copy(lambda fields: fields["records"]["sealed"]["otherdb"].append("a2"))
    arguments = {"package": ["--task", TWO_DATABASES], "pin": ["--task", TWO_DATABASES]}.get(
        command, [other_zip, ALL_N] if command == "audit" else [other_zip]
    )
    message = refusal(command, *arguments, env=environment, cwd=tmp_path)
    assert "task.yaml" in message and "record a2 of otherdb is in both train and sealed" in message


def test_an_audit_never_seals_what_the_zip_trains_on(
    other_zip, other_mirror, task_copy, isolation, tmp_path
):
    def seal_a2(fields):
        fields["records"]["train"]["otherdb"].remove("a2")
        fields["records"]["sealed"]["otherdb"].append("a2")

    arguments = ALL_N, "--source", other_mirror
    options = {"env": task_copy(seal_a2), "cwd": tmp_path}
    found = json.loads(beatforge("audit", other_zip, *arguments, "--json", **options).stdout)
    assert list(found["diagnostics"]["sealed"]["records"]) == ["c1", "s2"]
    without_its_definition = Draft(other_zip)
    del without_its_definition.files["definition/task.yaml"]
    package = without_its_definition.save(tmp_path / "without.zip")
    assert "was built, in records.sealed" in refusal("audit", package, *arguments, **options)
    earlier = as_an_earlier_zip(other_zip, tmp_path / "earlier.zip")
    message = refusal("audit", earlier, *arguments, **options)
    assert "records.train" in message and "differ in record a2" in message


def test_one_recording_under_two_names_has_one_role(task_copy, shared, tmp_path):
    pins = load_task(TWO_DATABASES).databases[0].pins
    text = (shared / "tasks" / TWO_DATABASES / "pins/otherdb.sha256").read_text()
    copied = {"pins/otherdb.sha256": text.replace(pins["b1.dat"], pins["a2.dat"]).encode()}
    message = refusal("package", "--task", TWO_DATABASES, env=task_copy(**copied), cwd=tmp_path)
    assert "record a2 of otherdb (train) and record b1 of otherdb (hidden) have the same" in message


@pytest.mark.slow
def test_pin_renews_pins_that_lack_symbols_and_rhythms(other_zip, task_copy, other_mirror):
    environment = task_copy()
    pins = Path(environment["BEATFORGE_TASKS"], TWO_DATABASES, "pins/arrays.sha256")
    whole = pins.read_text()
    pins.write_text(re.sub(r"(?m)^.*:(symbols|rhythm_\w+)\n", "", whole))
    output = beatforge("verify", other_zip, env=environment).stdout
    assert "newer ones have none until `beatforge pin" in " ".join(output.split())
    beatforge("pin", "--task", TWO_DATABASES, "--source", other_mirror, env=environment)
    assert pins.read_text() == whole


def test_a_task_overrides_its_family(task_copy, other_mirror, tmp_path):
    own = {
        "prompt.md": b"{{ hidden_count }} in {{ limits.seconds }} {% include 'score_pooled.md' %}",
        "requirements.txt": b"numpy==2.4.6\r\n",
        "starter/predict.py": b"# mine",
        "kit/notes.md": b"",
    }
    environment = task_copy(lambda fields: fields["records"].pop("sealed"), **own)
    package = build(TWO_DATABASES, other_mirror, tmp_path, env=environment)
    kit = dict(Package.open(package).payload_files("work"))
    assert kit["README.md"].startswith(b"3 in 90 Reference Q")
    assert kit["requirements.txt"] == b"numpy==2.4.6\n"
    assert kit["solution/predict.py"] == b"# mine" and {"notes.md", "Makefile"} <= set(kit)
    assert json.loads(kit["task.json"])["limits"]["memory_mb"] == 6000
    assert "has no audit" in refusal("audit", package, ALL_N, env=environment, cwd=tmp_path)


def test_the_shipped_beats_are_where_the_source_has_them(other_zip, other_mirror):
    record, path = shipped(other_zip, "judge")["b1"], str(other_mirror / "otherdb/1.0.0/b1")
    source, marks = wfdb.rdrecord(path), wfdb.rdann(path, "atr")
    assert record.labels.tolist() == marks.symbol
    assert np.abs(record.beats / 360 - marks.sample / 257).max() <= 0.5 / 360
    assert np.allclose(record.signal[record.beats], source.p_signal[marks.sample, 1:], atol=0.08)


@pytest.mark.parametrize("command", ["verify", "audit", "rank", "ladder"])
def test_a_command_looks_for_the_task_where_it_is_told(command, other_zip, task_copy, tmp_path):
    folder = task_copy(lambda fields: fields.update(score="mine"))["BEATFORGE_TASKS"]
    arguments = [other_zip, ALL_N] if command in ("audit", "rank") else [other_zip]
    message = refusal(
        command, *arguments, "--tasks=~/tasks", env={"HOME": str(tmp_path)}, cwd=tmp_path
    )
    assert folder in message and "score is 'mine'" in message
