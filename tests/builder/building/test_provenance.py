"""A package says no more about where its data comes from than was confirmed."""

import shutil
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
import wfdb
import yaml

import beatforge as library
from beatforge._files import digests, read_tree, sha256
from beatforge._package.reader import Package
from beatforge._sources import urls
from beatforge._sources.checksums import parse_checksums, published_checksums
from beatforge._task.discovery import load_task
from beatforge._task.inspection import Inspection
from beatforge._verify.checklist import all_checks
from beatforge._verify.origins import source_pins
from beatforge._verify.verification import run_check
from support import COHORT, ECG, HOLTER, SLEEP, SOURCE, build, refusal, task_folder
from support.databases import database_entry, write_record, write_task
from support.guide import checks_of, not_passed
from support.server import mirror_server
from support.standins import write_pins

RECORDS = {"train": {"otherdb": ["a1", "a2"]}, "hidden": {"otherdb": ["b1"]}}


def packaged(task, source):
    """Return the ledger, all the text that the ZIP and the kit have, and the evidence for R07."""
    library.pin(task, source=source)
    package = Package.open(library.build(task, source=source, out=task.parent).zip)
    names = "ledger.json", "ATTRIBUTION.md", "README.md", package.spec_name
    kit = package.kit_without_data
    text = b"".join([*map(package.read, names), kit["README.md"], kit["ledger.json"]]).decode()
    with ExitStack() as resources:
        return package.ledger, text, source_pins(Inspection(package.path, resources))


def test_another_database_gets_no_invented_address_or_citation(other_mirror, tmp_path):
    source = shutil.copytree(other_mirror / "otherdb/1.0.0", tmp_path / "copy")
    task = write_task(tmp_path, RECORDS)
    ledger, text, evidence = packaged(task, source)
    assert "physionet" not in text.lower() and "Goldberger" not in text
    assert ledger["databases"]["otherdb"]["url"] is None
    assert ledger["confirmed_by"] == {"otherdb": "source"} and "in its author's copy" in evidence

    (source / "SHA256SUMS.txt").unlink()
    wfdb.wrann("b1", "atr", np.arange(1, 9) * 99, ["V"] * 8, write_dir=str(source))
    write_task(tmp_path, RECORDS, databases=[database_entry("otherdb", url="https://a.test/db")])
    ledger, text, evidence = packaged(task, source)
    assert ledger["confirmed_by"] == {"otherdb": None} and "1.0.0 is unconfirmed" in evidence
    assert "<https://a.test/db>" in text and "physionet" not in text.lower()


def test_physionet_is_named_for_what_its_own_list_confirmed(other_mirror, tmp_path, monkeypatch):
    task = write_task(tmp_path, RECORDS)
    with mirror_server(other_mirror) as server:
        monkeypatch.setattr(urls, "_PHYSIONETS_SERVERS", (f"{server.url}/",))
        library.pin(task, source=server.url, cache=tmp_path / "cache")
    ledger, text, _ = packaged(task, other_mirror)
    assert ledger["confirmed_by"] == {"otherdb": "physionet"}
    assert "<https://physionet.org/files/otherdb/1.0.0/>" in text and "Goldberger" in text


@pytest.mark.parametrize(
    ("url", "is_theirs"),
    [
        ("https://physionet.org/files", True),
        (urls.OPEN_MIRROR, True),
        ("http://physionet.org/files", False),
        ("https://physionet.org.example/files", False),
        ("physionet.org/files", False),
    ],
)
def test_which_servers_are_physionets(url, is_theirs):
    assert urls.is_physionets(url) == is_theirs


@pytest.mark.parametrize("task_id", [ECG, COHORT, HOLTER, SLEEP])
def test_the_bundled_pins_are_on_physionets_lists(task_id):
    """No list of nstdb's checksums was at hand."""
    task = load_task(task_id, task_folder(task_id).parent)
    for database in (*task.databases, *task.audit_databases):
        assert database.confirmed_by == (None if database.name == "nstdb" else "physionet")


def test_no_other_list_confirms_a_database_that_we_know():
    real = load_task(ECG, task_folder(ECG).parent).audit_databases[0]
    altered = replace(real, pins=real.pins | {"800.atr": "0" * 64}, listed_by="physionet")
    assert (altered.confirmed_by, altered.url, altered.unpublished_files) == (
        None,
        None,
        ["800.atr"],
    )


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["mitdb", "svdb", "sleep-edfx"])
def test_the_lists_that_beatforge_has_are_physionets(name):
    official = (SOURCE / name / "1.0.0/SHA256SUMS.txt").read_bytes()
    listed = parse_checksums(official) | {"SHA256SUMS.txt": sha256(official)}
    ours = published_checksums(name, "1.0.0")
    assert ours.items() <= listed.items()
    assert all(n.endswith(".xws") or n.startswith("mitdbdir/") for n in listed.keys() - ours.keys())


def test_other_files_may_not_be_called_mitdb(isolation, tmp_path):
    folder = tmp_path / "mitdb/1.0.0"
    for name in ("101", "106", "100"):
        write_record(folder, name)
    task = write_task(tmp_path, {"train": {"mitdb": ["101", "106"]}, "hidden": {"mitdb": ["100"]}})
    assert "are not those that PhysioNet publishes" in refusal(
        "pin", "--task", task, "--source", folder
    )
    # An earlier release would have written these pins.
    write_pins(task, "mitdb", digests(read_tree(folder)))
    package = build(task, folder, tmp_path)
    checks = checks_of(package, status=1)
    assert not_passed(checks)["genuine_mitdb"] == ("R07", "fail")
    assert "mitdb 1.0.0 is unconfirmed, as 9 of its files" in checks["source_pins"]["detail"]
    assert b"hysio" not in Package.open(package).read("ATTRIBUTION.md")


@pytest.mark.real_data
def test_a_copy_of_mitdb_with_swapped_labels_is_refused(tmp_path):
    copy = shutil.copytree(
        SOURCE / "mitdb/1.0.0",
        tmp_path / "mitdb/1.0.0",
        ignore=lambda *_: ["SHA256SUMS.txt"],
        copy_function=shutil.copyfile,
    )
    (tmp_path / "svdb").symlink_to(SOURCE / "svdb")
    marks = wfdb.rdann(str(copy / "200"), "atr")
    swapped = [{"N": "V", "V": "N"}.get(symbol, symbol) for symbol in marks.symbol]
    wfdb.wrann("200", "atr", marks.sample, swapped, write_dir=str(copy))
    task = shutil.copytree(task_folder(ECG), tmp_path / "tasks" / ECG)
    assert "such as 200.atr, are not" in refusal("pin", "--task", task, "--source", tmp_path)


@pytest.mark.parametrize("role", ["hidden", "sealed"])
def test_records_201_and_202_have_one_role_in_any_task_but_de_chazals(
    role, mirror, isolation, tmp_path
):
    records = {
        "train": {"mitdb": ["101", "201"]},
        "hidden": {"mitdb": ["200"]},
        "sealed": {"mitdb": ["100"]},
    }
    records[role]["mitdb"].append("202")
    version = load_task(ECG).databases[0].version
    task = write_task(tmp_path, records, databases=[database_entry("mitdb", version=version)])
    cause = f"records 201 (train) and 202 ({role}) of mitdb come from one tape"
    assert cause in refusal("pin", "--task", task, "--source", mirror)
    write_pins(
        task,
        "mitdb",
        {n: pin for n, pin in load_task(ECG).databases[0].pins.items() if n[:3] in str(records)},
    )
    with ExitStack() as resources:
        inspection = Inspection(build(task, mirror, tmp_path), resources)
        check = next(c for c in all_checks(inspection.task) if c.name == "disjoint_sides")
        outcome = run_check(check, inspection)
    assert outcome.status == "fail" and cause in outcome.detail


@pytest.mark.parametrize("task_id", [COHORT, HOLTER])
def test_version_1_1_0_hides_60_patients_and_not_202(task_id):
    now, first = (
        yaml.safe_load((task_folder(task_id) / folder / "task.yaml").read_text())
        for folder in (".", "earlier/1.0.0")
    )
    assert (now["version"], first["version"]) == ("1.1.0", "1.0.0") and "1.1.0" in now["changes"]
    first["records"]["hidden"]["mitdb"].remove(202)
    assert (
        now["records"] == first["records"]
        and sum(map(len, now["records"]["hidden"].values())) == 60
    )
