"""`beatforge package`: what is in the ZIP, and that it never varies."""

import gzip
import io
import json
import os
import re
import shutil
import sys
import tarfile
import zipfile
from collections import Counter

import numpy as np
import pytest
import wfdb
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from beatcommon.scratch import atomic_writer
from beatforge._files import sha256
from beatforge._harness.sforge.loader import load_spec
from beatforge._package.archives import tar_gz
from beatforge._package.containers import JUDGE_PACKAGES
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatkit.records import encode_record, read_record
from support import (
    COHORT,
    ECG,
    HEART,
    REPOSITORY,
    SLEEP,
    beatforge,
    build,
    refusal,
    run,
    standins,
    task_folder,
)
from support.guide import built_and_checked, checks_of, not_passed, task_from_the_guide
from support.server import mirror_server
from support.spoil import Draft


def records(package, side):
    files = Package.open(package).payload_files(side)
    return [
        read_record(io.BytesIO(data), name[5:8]) for name, data in files if name.endswith(".npz")
    ]


def test_the_bytes_depend_on_no_source_folder_clock_locale_or_umask(ecg_zip, mirror, tmp_path):
    environment = {"TZ": "Asia/Kathmandu", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONHASHSEED": "7"}
    with mirror_server(mirror) as server:
        again = build(
            ECG,
            server.url,
            tmp_path / "größe 2",
            env=environment,
            fresh=True,
            umask=0o077,
            cwd=tmp_path,
        )
    for name in (f"{ECG}.zip", f"{ECG}-work.tar.gz"):
        assert again.with_name(name).read_bytes() == ecg_zip.with_name(name).read_bytes()


def test_the_shipped_records_are_what_wfdb_reads(ecg_zip, mirror):
    classes = {
        s: c
        for c, group in zip("NSVFQ", ["NLRej", "AaJS", "VE", "F", "/fQ"], strict=True)
        for s in group
    }
    for record in records(ecg_zip, "work") + records(ecg_zip, "judge"):
        path = str(mirror / "mitdb/1.0.0" / record.name)
        source, marks = wfdb.rdrecord(path), wfdb.rdann(path, "atr")
        assert np.array_equal(record.signal, source.p_signal.astype(np.float32))
        assert list(record.leads) == source.sig_name
        beats = [
            (at, classes[s])
            for at, s in zip(marks.sample, marks.symbol, strict=True)
            if s in classes
        ]
        assert list(zip(record.beats, record.labels, strict=True)) == beats


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("side", "counts"),
    [("work", [45866, 944, 3788, 415, 8]), ("judge", [44259, 1837, 3221, 388, 7])],
)
def test_the_beat_counts(side, counts, ecg_zip):
    found = Counter(label for record in records(ecg_zip, side) for label in record.labels)
    assert [found[label] for label in "NSVFQ"] == counts


@given(
    arrays(np.int16, st.tuples(st.integers(1, 50), st.just(2)), elements=st.integers(-16000, 16000))
)
@pytest.mark.parametrize("gains", [[200, 100], [200, 200]])
def test_any_samples_survive_the_record_format(gains, counts):
    encoded = encode_record(counts, gains, ["a", "b"], 360, np.array([0]), np.array(["N"]))
    assert np.array_equal(read_record(io.BytesIO(encoded)).signal, (counts / gains).astype("f4"))


def test_the_task_json_as_sforge_loads_it(ecg_zip):
    package = Package.open(ecg_zip)
    spec = load_spec(package)
    assert spec.base_image_spec == {
        "official_image": "python:3.11",
        "extra_packages": ["git", "curl", "jq", "build-essential"],
    }
    assert spec.work_image_key.startswith(f"edgebench.work.{ECG}:") and spec.internet is False
    assert "tests" not in spec.submit_exclude and spec.judge.mem_limit is None
    assert spec.work.agent_query.encode() == dict(package.payload_files("work"))["README.md"]
    for script in (spec.setup_workspace_script, spec.setup_judge_script):
        run("bash", "-n", input=script)
        assert "numpy==" in script and "sha256sum --check" in script


def test_the_kit_is_the_work_payload_and_knows_only_its_own_side(ecg_zip):
    package = Package.open(ecg_zip)
    kit = ecg_zip.with_name(f"{ECG}-work.tar.gz").read_bytes()
    assert kit == package.read(package.payload_name("work"))
    ledger = json.loads(dict(package.payload_files("work"))["ledger.json"])
    sources = {int(name[:3]) for name in ledger["databases"]["mitdb"]["files"]}
    assert sorted(sources) == package.ledger["provenance"]["records"]["DS1"]
    assert "judge" not in re.sub("beatkit/\\S+", "", json.dumps(ledger))
    assert "201" in package.ledger["provenance"]["caveat"]


@pytest.mark.parametrize("task", [ECG, COHORT, SLEEP])
def test_the_images_packages_are_the_locked_ones(task):
    locked = set(re.findall(r"^(\S+==\S+)", (REPOSITORY / "requirements.lock").read_text(), re.M))
    assert set(load_task(task).packages + JUDGE_PACKAGES) <= locked


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[101,", "[100,", "record 100 of mitdb is in both train and hidden"),
        ("[101,", "[102,", "has a pacemaker"),
        ("[101,", "[", "not de Chazal's lists"),
        ("family:", "limits: {seconds: '900'}\nfamily:", "seconds must be a positive whole number"),
        ("requirements:", "requirments:", "not a task definition"),
    ],
)
def test_a_changed_definition_stops_the_build(old, new, cause, mirror, tmp_path):
    pins = load_task(ECG).folder / "pins"
    task = standins.copy_task(ECG, tmp_path)
    shutil.copytree(pins, task / "pins", dirs_exist_ok=True)
    (task / "task.yaml").write_text((task / "task.yaml").read_text().replace(old, new))
    environment = {"BEATFORGE_TASKS": str(task.parent)}
    assert cause in refusal("package", "--source", mirror, env=environment, cwd=tmp_path)


def test_bad_arguments_get_a_message(tmp_path):
    (tmp_path / "file").touch()
    assert HEART in refusal("package", "--task", "heart")
    for out in (tmp_path / "file", tmp_path / "file/x"):
        message = refusal("package", "--task", HEART, "--out", out)
        assert f"cannot write {out}/{HEART}.zip: Not a directory" in message
    for url in ("files.test", "http://user:password@files.test", "http://files.test/a b"):
        assert "http(s) URL" in refusal("package", "--payload-url", url)


def test_a_payload_url_stays_text_in_the_set_up_script(tmp_path):
    work, judge = (f"http://{host}.test/$(touch${{IFS}}ran)';x" for host in ("work", "judge"))
    package = build(HEART, tmp_path, tmp_path, "--payload-url", work, "--judge-payload-url", judge)
    spec = load_spec(Package.open(package))
    for side, url in ((spec.work, work), (spec.judge, judge)):
        script = "\n".join(line for line in side.setup_cmds if line.startswith("from="))
        assert run("bash", "-c", f'{script}; echo "$from"').stdout == f"{url}\n"
    kit = b"".join(dict(Package.open(package).payload_files("work")).values())
    assert b"judge.test" not in kit + spec.setup_workspace_script.encode()
    assert beatforge("verify", package).stdout.count(": pass") == 3

    draft = Draft(package)
    draft.spec["work"]["agent_query"] += judge
    leak = checks_of(draft.save(tmp_path / "a.zip"), status=1)["no_leak"]
    assert "holds the Judge payload's address" in leak["detail"]
    commands = draft.spec["judge"]["setup_cmds"]
    commands[:] = [line for line in commands if "judge.test" not in line]
    leak = checks_of(draft.save(tmp_path / "a.zip"), status=1)["no_leak"]
    assert "the Judge payload is on the same server" in leak["detail"]


@pytest.mark.parametrize(
    "judge",
    [None, "http://files.test/a/secret", "http://files.test/b", "https://FILES.test.:443/c/d"],
    ids=["none", "below", "beside", "spelt otherwise"],
)
def test_the_judge_payload_needs_a_server_of_its_own(judge, tmp_path):
    more = ["--judge-payload-url", judge] if judge else []
    arguments = "--task", HEART, "--payload-url", "http://files.test/a", *more
    assert "on another host or port" in refusal("package", *arguments, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_two_addresses_may_differ_in_the_port_alone(tmp_path):
    urls = "--payload-url", "http://files.test:8000", "--judge-payload-url", "http://files.test"
    assert not not_passed(checks_of(build(HEART, tmp_path, tmp_path, *urls), status=0))


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_writer(tmp_path / "a") as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_images_without_an_engine_says_so(heart_zip, tmp_path):
    environment = {"DOCKER_HOST": f"unix://{tmp_path}/no.sock"}
    assert "Docker engine" in refusal("images", heart_zip, "--out", tmp_path, env=environment)


def test_the_guides_bounty_works(tmp_path):
    task = task_from_the_guide("the_answer", tmp_path)
    assert not not_passed(built_and_checked(task, 0))
    (task / "checks.py").unlink()
    assert not_passed(built_and_checked(task, 1)) == {"claim_is_checked": ("B01", "fail")}


@pytest.mark.slow
def test_a_wheel_holds_all_that_a_build_needs(ecg_zip, mirror, isolation, open_tmp):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", open_tmp, cwd=REPOSITORY)
    with zipfile.ZipFile(next(open_tmp.glob("*.whl"))) as wheel:
        wheel.extractall(open_tmp / "site")
    environment = {"PYTHONPATH": str(open_tmp / "site")}
    code = "from beatforge._folders import PROJECT; print(PROJECT)"
    assert str(open_tmp) in run(sys.executable, "-c", code, env=environment, cwd="/").stdout
    again = build(ECG, mirror, open_tmp, env=environment, fresh=True, cwd=os.sep)
    assert again.read_bytes() == ecg_zip.read_bytes()


@pytest.mark.real_data
def test_the_cohort_alternates_svdb_and_its_statement_names_no_hidden_record(cohort_zip, mirror):
    lists = Package.open(cohort_zip).ledger["provenance"]["records"]
    svdb, main = (
        sorted((mirror / "svdb/1.0.0/RECORDS").read_text().split()),
        load_task(ECG).definition,
    )
    assert lists["train"] == main.records.train and lists["sealed"] == {"svdb": svdb[1::2]}
    ds2 = [name for name in main.records.hidden["mitdb"] if name != "202"]
    assert lists["hidden"] == {"mitdb": ds2, "svdb": svdb[::2]}
    statement = load_spec(Package.open(cohort_zip)).work.agent_query
    # 100 is also the top score.
    named = set(re.findall(r"(?<!\d,)\b\d{3}\b", statement)) & {*svdb, *lists["hidden"]["mitdb"]}
    assert "two recorders" in statement and named == {"100"}


def test_make_verifies_a_task_that_is_given_by_its_folder(tmp_path):
    folder = shutil.copytree(task_folder(HEART), tmp_path / "my tasks" / "not_installed")
    # With this environment, whatever the state of the checkout's own.
    make = "make", "--assume-old=.venv/.installed", f"BIN={os.path.dirname(sys.executable)}"
    done = run(*make, "package", f"TASK={folder}/", f"OUT={tmp_path}", cwd=REPOSITORY)
    assert done.stdout.count(": pass") == 3 and "blocked" not in done.stdout
    to_hand_in = [
        tmp_path / f"not_installed{end}" for end in (".zip", "-verdicts.md", "-verdicts.json")
    ]
    assert [line.strip() for line in done.stdout.splitlines() if line.startswith("  /")] == list(
        map(str, to_hand_in)
    )
    assert all(path.is_file() for path in to_hand_in)
    definition = folder / "task.yaml"
    definition.write_text(definition.read_text().replace("B01]", "B01, X99]"))
    done = run(*make, "package", f"TASK={folder}/", f"OUT={tmp_path}", cwd=REPOSITORY, status=2)
    assert "X99 fail" in done.stdout and "Hand in" not in done.stdout
    assert "could not run here" not in done.stderr


def test_an_archive_is_one_gzip_stream_with_the_same_bytes_everywhere():
    files = {"a": bytes(n * n % 251 for n in range(100_000)) * 100, "b": b"text"}
    packed = tar_gz("top", files, private=False)
    with tarfile.open(fileobj=io.BytesIO(packed), mode="r|gz") as tar:
        assert [member.name for member in tar] == ["top", "top/a", "top/b"]
    assert len(gzip.decompress(packed)) > 10**7 and sha256(packed)[:16] == "6568591204324b2c"
