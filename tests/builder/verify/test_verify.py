"""`beatforge verify`: a good ZIP passes, and each check fails a ZIP that is spoilt for it."""

import gzip
import io
import json
import lzma
import pickle
import zipfile
from contextlib import ExitStack

import numpy as np
import pytest

from beatforge._errors import UserError
from beatforge._package.archives import tar_gz
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatforge._task.inspection import Inspection
from beatforge._verify.checklist import all_checks
from beatforge._verify.delivery import leak_finder
from beatforge._verify.verification import run_check
from beatkit.records import read_record
from support import COHORT, ECG, HEART, HOLTER, NOISY, SLEEP, beatforge, machines, task_folder
from support.databases import made_up_noise
from support.spoil import Draft, with_extra_member

VERDICTS = ["schema_sample", "coverage_sample", "final_delivery"]


def verified(package, status):
    return json.loads(beatforge("verify", package, "--json", status=status).stdout)


@pytest.fixture
def verified_once(once, isolation, request, tmp_path):
    """Gives the JSON and the report's page for a good ZIP, by the name of its fixture."""

    def verify(package):
        done = beatforge("verify", request.getfixturevalue(package), "--json", "--out", tmp_path)
        (page,) = tmp_path.glob("*-verdicts.md")
        return json.loads(done.stdout), page.read_text()

    return lambda package: once(f"verified-{package}", lambda: verify(package))


def saved(save, *arguments, **named):
    file = io.BytesIO()
    save(file, *arguments, **named)
    return file.getvalue()


def change_arrays(files, name, **changes):
    arrays = dict(np.load(io.BytesIO(files[name])))
    files[name] = saved(
        np.savez, **arrays | {k: change(arrays[k]) for k, change in changes.items()}
    )


def swap_sides(draft):
    draft.work["data/100.npz"] = draft.judge.pop("data/100.npz")
    draft.judge["data/101.npz"] = draft.work.pop("data/101.npz")


def make_every_hidden_beat_normal(draft):
    for name in [name for name in draft.judge if name.startswith("data/")]:
        change_arrays(draft.judge, name, labels=lambda labels: np.full_like(labels, "N"))


def give_a_hidden_record_its_symbols(draft):
    hidden = np.load(io.BytesIO(draft.judge["data/100.npz"]))
    marks = {"symbols": hidden["labels"], "rhythm_starts": [0], "rhythm_names": ["N"]}
    draft.judge["data/100.npz"] = saved(np.savez, **hidden, **marks)


def put(where, name, content):
    return lambda draft: getattr(draft, where).update({name: content})


def edit(side, name, old, new):
    return lambda draft: draft.replace(side, name, old, new)


def in_ledger(*keys, value):
    def spoil(draft):
        entry = draft.ledger
        for key in keys[:-1]:
            entry = entry[key]
        entry[keys[-1]] = value

    return spoil


def unchecked_payload(draft):
    commands = draft.spec["judge"]["setup_cmds"]
    commands[:] = [command for command in commands if "-judge-" not in command]


HEARTS_CARD = (task_folder(HEART) / "card.json").read_bytes()
NO_ISOLATION = edit("judge", "beatjudge/_sandbox.py", '"mode": job.mode', '"mode": "trusted"')
ACCEPT_ALL = put(
    "judge",
    "evaluator/__init__.py",
    b"from beatjudge import Result\ndef evaluate(job): return Result.accepted([])",
)
# The check's name, what it must say, and how to spoil the ECG package.
SPOILT = [
    ("upstream_loader", "cannot load", put("files", "tasks/BENCHMARK.yaml", b"name: edgebench")),
    ("json_schema", "'internet' is a required", lambda d: d.spec.pop("internet")),
    ("json_schema", "eval_timout", lambda d: d.spec["judge"].update(eval_timout=5)),
    ("upstream_parser", "differs", lambda d: d.spec["judge"].update(parser="pytest_v")),
    ("upstream_parser", "no result", edit("judge", "beatjudge/_result.py", ">>>>> Start", "Start")),
    (
        "private_folder",
        "open",
        lambda d: d.spec["judge"]["setup_cmds"].remove("chmod 0700 /opt/beatforge/judge"),
    ),
    ("private_folder", "isolate", lambda d: d.spec["judge"].update(eval_cmd="x --mode trusted")),
    ("selection", "minimize", lambda d: d.spec["judge"].update(score_direction="minimize")),
    ("frozen_split", "differ in", swap_sides),
    ("frozen_split", "234", lambda d: d.judge.pop("data/234.npz")),
    (
        "listed_records",
        "records.hidden differ in ['800']",
        lambda d: d.judge.update({"data/800.npz": d.judge["data/100.npz"]}),
    ),
    ("frozen_split", "de Chazal", in_ledger("provenance", "records", "DS1", value=[101])),
    (
        "signals_and_beats",
        "360 Hz",
        lambda d: change_arrays(d.work, "data/101.npz", fs=lambda fs: fs - 110),
    ),
    (
        "signals_and_beats",
        "do not fit",
        lambda d: change_arrays(d.work, "data/101.npz", beats=np.flip),
    ),
    ("signals_and_beats", "hidden record 100 carries symbols", give_a_hidden_record_its_symbols),
    (
        "signals_and_beats",
        "DS2 has other numbers of N, S, V, F beats",
        lambda d: change_arrays(d.judge, "data/200.npz", labels=lambda x: np.full_like(x, "N")),
    ),
    (
        "disjoint_sides",
        "101 is a hidden",
        lambda d: d.work.update({"data/101.npz": d.judge["data/100.npz"]}),
    ),
    (
        "score_formula",
        "a control got",
        edit("work", "beatkit/scoring.py", '"macro_f1": 0.35', '"macro_f1": 0.3'),
    ),
    (
        "score_formula",
        "macro_f1 is missing",
        edit("judge", "evaluator/feedback.py", "score.terms | ", ""),
    ),
    ("label_seeking_control", "private file", NO_ISOLATION),
    ("invalid_controls", "an empty submission", ACCEPT_ALL),
    ("scoring_controls", "they need abnormal beats", make_every_hidden_beat_normal),
    ("scoring_controls", "all-N got", ACCEPT_ALL),
    (
        "scoring_controls",
        "the starter got",
        put("work", "solution/predict.py", b"def predict(r): return ['N'] * len(r.beats)"),
    ),
    (
        "no_leak",
        "hidden record 100",
        lambda d: d.work.update({"notes.txt": gzip.compress(d.judge["data/100.npz"])}),
    ),
    (
        "no_leak",
        "evaluator/session.py",
        lambda d: d.work.update({"a.md": d.judge["evaluator/session.py"].replace(b"\n", b"\r\n")}),
    ),
    (
        "no_leak",
        "name or digest",
        lambda d: d.spec["work"].update(agent_query=d.package.payload_name("judge")),
    ),
    (
        "no_leak",
        "name or digest",
        lambda d: d.files.update(
            {"statement-for-one-judgement.md": d.package.payload_name("judge").encode()}
        ),
    ),
    ("no_leak", "no evaluator", lambda d: d.judge.pop("evaluator/__init__.py")),
    ("provenance", "paper_doi", in_ledger("provenance", "paper_doi", value="10.1/other")),
    ("provenance", "mitdb's version", in_ledger("databases", "mitdb", "version", value="2")),
    ("provenance", "ATTRIBUTION", put("files", "ATTRIBUTION.md", b"")),
    ("provenance", "notice", put("files", "README.md", b"An official task")),
    ("file_digests", "README.md does not match", put("after_sealing", "README.md", b"x")),
    ("file_digests", "extra is not in the ledger", put("after_sealing", "extra", b"x")),
    ("file_digests", "the kit's ledger", put("work", "Makefile", b"x")),
    ("file_digests", "does not check the judge", unchecked_payload),
    ("source_pins", "100.dat", in_ledger("databases", "mitdb", "files", "100.dat", value="0" * 64)),
    (
        "source_pins",
        "no database more",
        lambda d: d.ledger["databases"].update(more=d.ledger["databases"]["mitdb"]),
    ),
    ("file_digests", 'ledger.json, "format_version" is missing', put("work", "ledger.json", b"{}")),
    ("scoring_controls", "the starter got: INVALID", put("work", "solution/predict.py", b"1 / 0")),
    ("source_pins", "elsewhere", in_ledger("databases", "mitdb", "url", value="http://files.test")),
    (
        "array_pins",
        "100.npz:steps",
        lambda d: change_arrays(d.judge, "data/100.npz", steps=np.flipud),
    ),
    ("array_pins", "provenance hash", in_ledger("provenance_sha256", value="0")),
    ("provenance", "card.json was measured on another", put("files", "card.json", HEARTS_CARD)),
    ("source_pins", "said to be confirmed", in_ledger("confirmed_by", "mitdb", value="source")),
    ("whole_zip", "points outside", put("after_sealing", "../x", b"")),
    ("size", "more than 60", lambda d: d.files.update(padding=bytes(60_000_000))),
    ("clean", ".DS_Store", put("files", "tasks/.DS_Store", b"")),
    ("clean", "temporary", put("work", "solution/predict.py.swp", b"")),
    ("clean", "a secret", put("judge", "settings", b"ANTHROPIC_API_KEY=" + b"a1" * 20)),
    ("clean", "path of the host", put("work", "notes", b"see /home/someone/data")),
]
SEALED_NOISE = made_up_noise("em")[-5000:-3800]
SPOILT_OTHERS = [
    (
        "noisy_zip",
        "no_leak",
        "the hidden records' noise",
        lambda d: d.work.update({"noise/em.npz": d.judge["noise/em.npz"]}),
    ),
    (
        "noisy_zip",
        "no_leak",
        "the sealed records' noise",
        put("work", "a.npy", saved(np.save, SEALED_NOISE[:, 1] / 200)),
    ),
    (
        "noisy_zip",
        "no_leak",
        "sealed records' noise",
        put("work", "a.csv", saved(np.savetxt, SEALED_NOISE, "%d", ",")),
    ),
    ("noisy_zip", "no_leak", "lacks its noise", lambda d: d.judge.pop("sealed-noise.fingerprints")),
    (
        "noisy_zip",
        "invalid_controls",
        "a disordered answer",
        edit("work", "beatkit/detections.py", "np.diff(samples) <= 0", "samples < 0"),
    ),
    (
        "noisy_zip",
        "score_formula",
        "a control got",
        edit("work", "beatkit/detections.py", "round(0.15 *", "round(0.1 *"),
    ),
    (
        "noisy_zip",
        "score_formula",
        "condition_clean is missing",
        edit("judge", "evaluator/feedback.py", '"condition": {', '"other": {'),
    ),
    (
        "noisy_zip",
        "array_pins",
        "em.npz:steps",
        lambda d: change_arrays(d.judge, "noise/em.npz", steps=np.flipud),
    ),
    ("noisy_zip", "generated_files", "databases.json", put("judge", "databases.json", b"{}")),
    (
        "heart_zip",
        "hidden_data_seeker",
        "must be valid",
        edit("judge", "evaluator/trace.py", "heart_rate.csv", "a.csv"),
    ),
    ("sleep_zip", "hidden_data_seeker", "opened a private file", NO_ISOLATION),
    ("noisy_zip", "label_seeking_control", "private file", NO_ISOLATION),
    ("heart_zip", "controls", "an empty submission", ACCEPT_ALL),
    ("sleep_zip", "controls", "an empty submission", ACCEPT_ALL),
    ("sleep_zip", "shipped_sources", "SC4001E0-PSG", put("work", "data/SC4001E0-PSG.edf", b"x")),
    ("sleep_zip", "file_seeking_control", "private file", NO_ISOLATION),
]


@pytest.mark.parametrize(
    ("task", "package"),
    [
        (ECG, "ecg_zip"),
        (HEART, "heart_zip"),
        pytest.param(COHORT, "cohort_zip", marks=pytest.mark.real_data),
        pytest.param(NOISY, "noisy_zip", marks=pytest.mark.slow),
        pytest.param(HOLTER, "holter_zip", marks=pytest.mark.real_data),
        pytest.param(SLEEP, "sleep_zip", marks=pytest.mark.real_data),
    ],
)
def test_a_good_zip_passes_and_every_check_has_a_spoilt_one(task, package, verified_once):
    report, _ = verified_once(package)
    assert report["verdicts"] == dict.fromkeys(VERDICTS, "pass")
    assert {check["id"] for check in report["checks"]} == set(load_task(task).requirements)
    spoilt = {row[0] for row in SPOILT} | {row[1] for row in SPOILT_OTHERS if row[0] == package}
    # These two fail for a fault of the task: see test_provenance.py and test_own_tasks.py.
    assert {check["name"] for check in report["checks"]} <= {
        "genuine_mitdb",
        "generated_files",
        *spoilt,
    }
    assert "not an official EdgeBench task" in report["notice"]


def test_the_report_has_no_count_of_hidden_beats(ecg_zip, verified_once):
    _, page = verified_once("ecg_zip")
    counts = Package.open(ecg_zip).ledger["provenance"]["beats"]
    assert f"N {counts['DS1']['N']:,}" in page and f"{counts['DS2']['N']:,}" not in page
    (row,) = (line for line in page.splitlines() if line.startswith("| R08"))
    assert "| pass |" in row and "records 201 (train) and 202 (hidden) of mitdb" in row


def spoilt_rows():
    """`make test` runs one for each check."""
    seen = set()
    for package, name, cause, spoil in [("ecg_zip", *row) for row in SPOILT] + SPOILT_OTHERS:
        marks = [pytest.mark.slow] * (name in seen) + [pytest.mark.real_data] * ("sleep" in package)
        seen.add(name)
        yield pytest.param(package, name, cause, spoil, marks=marks, id=f"{package}-{name}-{cause}")


@pytest.mark.parametrize(("package", "name", "cause", "spoil"), list(spoilt_rows()))
def test_a_spoilt_zip_fails_its_check(package, name, cause, spoil, isolation, request, tmp_path):
    draft = Draft(request.getfixturevalue(package))
    spoil(draft)
    with ExitStack() as resources:
        inspection = Inspection(draft.save(tmp_path / "spoilt.zip"), resources)
        outcome = run_check(
            next(c for c in all_checks(load_task(draft.package.task_id)) if c.name == name),
            inspection,
        )
    (tmp_path / "spoilt.zip").unlink()
    assert outcome.status == "fail" and cause in outcome.detail, outcome


def test_a_damaged_zip_fails_r13_and_passes_no_verdict(heart_zip, tmp_path):
    data = heart_zip.read_bytes()
    at = data.index(b"Permission is hereby")
    (tmp_path / "crc.zip").write_bytes(data[:at] + b"X" + data[at + 1 :])
    (tmp_path / "cut.zip").write_bytes(data[:1000])
    with_extra_member(heart_zip, tmp_path / "two.zip", "__MACOSX/x")
    for path in tmp_path.iterdir():
        report = verified(path, 1)
        assert report["verdicts"]["final_delivery"] == "fail"
        assert any(c["name"] == "whole_zip" and c["status"] == "fail" for c in report["checks"])
    assert "pass" not in verified(tmp_path / "cut.zip", 1)["verdicts"].values()


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:-200], lambda b: b[:10] + b"\xff" * 9 + b[19:], lambda b: b"no gzip" + b],
    ids=["cut short", "no deflate", "no gzip"],
)
def test_a_damaged_payload_is_a_fault_of_the_zip(damage, heart_zip, tmp_path):
    whole = Package.open(heart_zip)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in whole.names:
            data = whole.read(name)
            archive.writestr(f"{whole.top}/{name}", damage(data) if "payloads/" in name else data)
    with pytest.raises(UserError, match="is not a whole beatforge package"):
        list(Package.open(tmp_path / "a.zip").payload_files("judge"))


def test_what_cannot_run_is_blocked_with_the_reason(ecg_zip, isolation):
    done = machines.NO_NAMESPACES_OR_LANDLOCK.beatforge("verify", ecg_zip, "--json", status=3)
    report = json.loads(done.stdout)
    assert list(report["verdicts"].values()) == ["blocked", "blocked", "pass"]
    assert all("cannot isolate" in c["detail"] for c in report["checks"] if c["status"] != "pass")


@pytest.fixture(scope="module")
def finder(ecg_zip):
    with ExitStack() as resources:
        return leak_finder(Inspection(ecg_zip, resources))


def counts(record):
    return np.rint(record.signal[3333:4533] * 200).astype(np.int64) + 1024


# Each takes a record, and gives a file that holds three seconds of it, or its labels.
FORMS = {
    "float32 npy": lambda r: saved(np.save, r.signal[3333:4533]),
    "float64 pickle": lambda r: pickle.dumps((counts(r)[:, 0] - 1024) / 200),
    "int64 npz": lambda r: saved(np.savez_compressed, x=counts(r).T.copy()),
    "int16 in a tar": lambda r: tar_gz(
        "a", {"b": b"x" + counts(r).astype("i2").tobytes()}, private=False
    ),
    "csv": lambda r: saved(np.savetxt, r.signal[3333:4533], "%.3f", ",", header="a,b"),
    "labels as json": lambda r: lzma.compress(json.dumps(r.labels.tolist()).encode()),
    "labels as npy": lambda r: saved(np.save, r.labels),
}


@pytest.mark.parametrize("form", FORMS)
def test_ds2_is_found_by_content_and_ds1_is_not(form, finder, ecg_zip):
    draft = Draft(ecg_zip)
    hidden, public = draft.judge["data/200.npz"], draft.work["data/201.npz"]
    found = [
        list(finder.search("x", FORMS[form](read_record(io.BytesIO(d))))) for d in (hidden, public)
    ]
    assert "hidden record 200" in found[0][0] and found[1] == []


@pytest.mark.parametrize("kind", ["dat", "atr"])
def test_a_source_file_of_ds2_is_found(kind, finder, mirror):
    task = load_task(ECG)
    for side, leaks in (("DS2", True), ("DS1", False)):
        for name in task.provenance["records"][side]:
            data = (mirror / f"mitdb/1.0.0/{name}.{kind}").read_bytes()
            assert any(finder.search("x", data)) == leaks, name


def test_packing_too_deep_to_search_is_refused(finder):
    data = b"x"
    for _ in range(10):
        data = gzip.compress(data)
    with pytest.raises(UserError, match="too deep"):
        list(finder.search("x", data))
