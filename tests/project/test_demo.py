"""`make demo`. CI also runs it through make, from a fresh copy and without root."""

import csv
import json
import sys
import tarfile

import numpy as np
import pytest
from demo.simulator import heartbeats

from beatforge._package.reader import Package
from support import REPOSITORY, run


def test_a_seed_is_one_patient_whose_beats_have_their_waves():
    signal, beats, labels = heartbeats("a", 360, 600, 2)
    assert np.array_equal(signal, heartbeats("a", 360, 600, 2).signal)
    assert not np.array_equal(beats, heartbeats("b", 360, 600, 2).beats)

    def mean_at(label, seconds):
        chosen = beats[1:-1][np.array(labels[1:-1]) == label]
        return (signal[chosen + round(360 * seconds), 0] - signal[chosen - 30, 0]).mean()

    p_wave, r_wave, t_wave = (mean_at("N", seconds) for seconds in (-0.17, 0, 0.25))
    assert 0.05 < p_wave < t_wave < 0.4 < r_wave and mean_at("V", 0) < 0
    early = {c: np.diff(beats)[np.array(labels[1:]) == c].mean() for c in "NSV"}
    assert max(early["S"], early["V"]) < 0.95 * early["N"]


@pytest.mark.slow
def test_the_demo_ends_in_a_ranking_and_says_simulated_everywhere(isolation, tmp_path):
    out, nowhere = tmp_path / "my demo", {"BEATFORGE_SOURCE": "http://127.0.0.1:1"}
    printed = run(sys.executable, "-m", "demo", out, cwd=REPOSITORY, env=nowhere).stdout
    assert printed.count(": pass\n") == 3
    kit, page = (line.partition(": ")[2].strip() for line in printed.splitlines()[-2:])
    assert page == str(out / "ranking.html")
    better, starter = csv.DictReader((out / "ranking.csv").open(encoding="utf-8-sig"))
    assert [(row["rank"], row["name"]) for row in (better, starter)] == [
        ("1", "better"),
        ("2", "starter"),
    ]
    assert 50 < float(starter["sealed"]) < 90 and better["flagged"] == "False"
    with tarfile.open(kit) as archive:
        statement = archive.extractfile("simulated_ecg-work/README.md").read().decode()
    ledger = json.dumps(Package.open(out / "simulated_ecg.zip").ledger["databases"])
    for text in (statement, ledger, *(path.read_text() for path in out.glob("*.[hm]*"))):
        assert (
            "simulated" in text
            and "physionet" not in text.lower()
            and "doi:" not in text
            and "MIT-BIH" not in text
        )
