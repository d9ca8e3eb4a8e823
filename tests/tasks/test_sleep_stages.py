"""The sleep-stage bounty, on the real hypnograms and stand-in PSG files."""

import re

import pytest

from beatforge._files import read_tree, write_tree
from beatforge._task.discovery import load_task
from support import SLEEP, SOURCE, failed_rule, judged, refusal

pytestmark = pytest.mark.real_data
SCRIPT, TABLE, README = "analysis.py", "sleep_metrics.csv", "README.md"


def edit(name, old, new):
    def change(files):
        changed = re.sub(old.encode(), lambda _: new.encode(), files[name])
        assert changed != files[name]
        files[name] = changed

    return change


def add(name, content):
    return lambda files: files.update({name: content})


def hard_code_the_numbers(files):
    files[SCRIPT] += f"    open({TABLE!r}, 'wb').write({files[TABLE]!r})\n".encode()


def hard_code_the_digests(files):
    listed = {n.decode(): d.decode() for d, n in re.findall(rb"(\w{64})  (\S+)", files[README])}
    edit(SCRIPT, r"listed\.get", f"{listed}.get")(files)


def as_a_spreadsheet_saves(files):
    header, *rows = files[TABLE].upper().replace(b"472.0", b'"472"').splitlines()
    files[TABLE] = b"\r\n".join([header, *reversed(rows), b",,,,", b""])
    for name in files:
        files[name] = b"\xef\xbb\xbf" + files[name].replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")


def import_numpy_without_its_version(files):
    edit(SCRIPT, "import csv", "import csv, numpy as np")(files)
    edit(README, "NumPy 2.4.6", "more")(files)


def words(count):
    return edit(
        README, r"(?s)## Interpretation.*", "## Interpretation\n" + "word " * count + "\n## End\nx"
    )


def unverified(name):
    return edit(SCRIPT, "if observed !=", f"if name != {name!r} and observed !=")


SOURCES = [
    "SC4001E0-PSG.edf",
    "SC4002E0-PSG.edf",
    "SC4001EC-Hypnogram.edf",
    "SC4002EC-Hypnogram.edf",
]
CASES = [
    (None, "Not checked: whether the interpretation", lambda files: None),
    (None, "", as_a_spreadsheet_saves),
    (None, "", words(300)),
    (None, "", edit(TABLE, "0.0363", "0.036331")),
    (None, "", edit(README, "python analysis.py", "make run")),
    (None, "", edit(README, "are technicians' annotations", "were scored (v1.0.0) by technicians")),
    (None, "", edit(README, "edfio 0.4.18", "| edfio" + " " * 40 + "| 0.4.18 |")),
    (None, "", edit(README, "## Interpretation", "Interpretation\n---")),
    (None, "", edit(README, "## Interpretation", "**Interpretation**")),
    (None, "", edit(README, "## Interpretation", "## Results and interpretation")),
    (None, "", edit(TABLE, "\n", ",,\n")),
    (None, "", edit(SCRIPT, "import csv", "import csv, numpy.linalg")),
    ("interpretation", "words", edit(README, "other people", "\n```\n# x\n```\n" + "a " * 300)),
    ("script", "No module named 'scipy'", edit(SCRIPT, "import csv", "import scipy")),
    ("files", "README.md is missing", lambda files: files.pop(README)),
    ("files", "more than 1,000,000", add(README, bytes(1_000_001))),
    ("edf_files", "night.EDF.gz", add("night.EDF.gz", b"")),
    ("edf_files", "notes.bin", add("data/notes.bin", b"0       X F X")),
    ("metrics", "line 11: difference of rem_fraction", edit(TABLE, "0.0363", "0.0364")),
    ("metrics", "night_2 of stage_M", edit(TABLE, "0.0,0.5", "0.0,0.0")),
    ("metrics", "not a number", edit(TABLE, "326.5", "nan")),
    ("metrics", "not a number", edit(TABLE, ",145.5", ",")),
    ("metrics", "separated by commas", edit(TABLE, ",", ";")),
    ("metrics", "unit of stage_W", edit(TABLE, "W,min", "W,s")),
    ("metrics", "no row for stage_?", edit(TABLE, r"stage_\?.*\n", "")),
    ("metrics", "repeated", edit(TABLE, "stage_1", "stage_W")),
    ("metrics", "6 values", edit(TABLE, "326.5", "326,5")),
    ("metrics", "UTF-8", add(TABLE, b"\xff")),
    ("readme", "the command", edit(README, "python analysis.py", "it")),
    ("readme", "Python's version", edit(README, "Python 3.11", "Python")),
    ("readme", "version of edfio", edit(README, "edfio 0.4.18", "a library")),
    ("readme", "version of numpy", import_numpy_without_its_version),
    ("readme", "URL", edit(README, "physionet.org", "example")),
    ("readme", "SHA-256 of SC4001EC", edit(README, "a4cf", "0000")),
    ("readme", "technicians", edit(README, "technicians'", "some")),
    ("interpretation", "301 words", words(301)),
    ("interpretation", "0 words", edit(README, "## Interpretation", "")),
    ("script", "No module named 'mne'", edit(SCRIPT, "import csv", "import mne")),
    ("script", "wrote no", add(SCRIPT, b"")),
    ("script", "No such file", add(SCRIPT, b"print(open('sleep_metrics.csv').read())")),
    ("script", "PermissionError", add(SCRIPT, b"import socket; socket.socket()")),
    ("script", "ended the process", add(SCRIPT, b"import os; os.kill(os.getppid(), 9)")),
    ("reproduction", "stage_W", edit(SCRIPT, "/ 60", "/ 30")),
    *(("verification", name, unverified(name)) for name in SOURCES),
    (
        "verification",
        "leave no CSV",
        edit(SCRIPT, r"    verify\(\)", f"    open({TABLE!r}, 'w'); verify()"),
    ),
    ("verification", "exit non-zero", edit(SCRIPT, r"sys\.exit\(.*", "sys.exit()")),
    ("other_nights", "", hard_code_the_numbers),
    ("other_nights", "", hard_code_the_digests),
]


@pytest.mark.parametrize(("rule", "told", "change"), CASES)
def test_each_rule(rule, told, change, sleep_zip, isolation, tmp_path):
    files = read_tree(load_task(SLEEP).references[0])
    change(files)
    write_tree(tmp_path, files)
    result = judged(sleep_zip, tmp_path)
    assert (failed_rule(result), result["score"]) == (rule, 0 if rule else 100), result
    assert told in result["summary"]


def test_a_script_that_runs_too_long(sleep_zip, isolation, tmp_path):
    write_tree(tmp_path, read_tree(load_task(SLEEP).references[0]) | {SCRIPT: b"while True: pass"})
    assert "more than 3 seconds" in judged(sleep_zip, tmp_path, "--limit", "seconds=3")["summary"]


def test_the_right_values():
    nights = read_tree(SOURCE / "sleep-edfx/1.0.0/sleep-cassette")
    values = load_task(SLEEP).module("evaluator.metrics").right_values(nights)
    assert values["total_sleep_time"] == [326.5, 472.0, 145.5]
    assert [round(value, 4) for value in values["rem_fraction"]] == [0.1914, 0.2278, 0.0363]
    assert (values["stage_M"][:2], values["stage_?"][:2]) == ([0, 0.5], [115, 25])


def test_without_the_psg_files_the_build_names_them(tmp_path):
    database = SOURCE / "sleep-edfx/1.0.0"
    write_tree(
        tmp_path, {p.name: p.read_bytes() for p in database.rglob("*.*") if "PSG" not in p.name}
    )
    arguments = "package", "--task", SLEEP, "--source", tmp_path
    message = refusal(*arguments, env={"BEATFORGE_TASKS": ""}, cwd=tmp_path)
    assert re.findall(r"(\S+) is missing", message) == [f"sleep-cassette/{n}" for n in SOURCES[:2]]
    assert not (tmp_path / "dist").exists()
