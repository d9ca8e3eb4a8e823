"""What the audit flags, and what it does not. With -s, these print the figures of docs/audit.md."""

import json

import numpy as np
import pytest

from support import FAMILY, beatforge, judged
from support.cheats import Cheats
from support.standins import STARTER

pytestmark = [pytest.mark.real_data, pytest.mark.usefixtures("isolation")]


@pytest.fixture(scope="module")
def cheats(ecg_zip):
    return Cheats(ecg_zip)


@pytest.fixture
def audit(ecg_zip, mirror, tmp_path, request):
    def audit(solution):
        # svdb alone, which leaves out the noise test: it has no part in the verdict.
        options = "--source", mirror / "svdb/1.0.0", "--out", tmp_path / "report.html", "--json"
        found = json.loads(beatforge("audit", ecg_zip, solution, *options).stdout)
        assert found["valid"] and not found["sealed"]["failed_records"], found
        figures = {k: found["memorisation"][k] for k in ("sealed_score", "gap", "disguise_drop")}
        print(f"\n{request.node.name}: {found['score']} {figures} flagged={found['flagged']}")
        return found

    return audit


@pytest.mark.parametrize(
    ("name", "least"), [("all_n", 12.04), ("starter", 30), ("de_chazal", 40), ("strongest", 65)]
)
def test_no_rung_of_the_ladder_is_flagged(name, least, audit):
    found = audit(STARTER if name == "starter" else FAMILY / "reference" / name)
    print({key: found["diagnostics"]["ds2"][key] for key in ("ec57", "confusion", "interval")})
    assert found["flagged"] is False and found["reasons"] == [] and found["score"] >= least
    assert name != "strongest" or found["diagnostics"]["terms"]["macro_f1"] > 0.688


def test_probing_lifts_the_visible_score_alone_and_is_flagged(cheats, audit, ecg_zip, tmp_path):
    honest = cheats.write(tmp_path / "honest", "boosted")
    bests = cheats.probe(cheats.predictions(honest))
    print([(number, score) for number, score, _ in bests])
    probed = cheats.write(tmp_path / "probed", "boosted", "length", bests[-1][2])
    before, after = audit(honest), audit(probed)
    assert (before["score"], after["score"]) == (bests[0][1], bests[-1][1])
    assert judged(ecg_zip, probed)["score"] == after["score"] > before["score"] + 20
    assert after["sealed"]["score"] < before["sealed"]["score"] + 1
    assert (before["flagged"], after["flagged"]) == (False, True)


def test_a_limit_on_submissions_limits_what_probing_gains(cheats, tmp_path):
    predictions = cheats.predictions(cheats.write(tmp_path / "honest", "boosted"))
    runs = [cheats.probe(predictions, seed) for seed in range(100)]
    gains = {
        budget: np.percentile(
            [max(s for number, s, _ in run if number <= budget) - run[0][1] for run in runs],
            [50, 90],
        ).round(1)
        for budget in (10, 20, 40, 132)
    }
    print(f"\ngain by budget, median and 90th percentile: {gains}")
    assert gains[10][0] < 3 and gains[132][0] > 20


@pytest.mark.parametrize("way", ["length", "samples", "rhythm"])
def test_a_label_look_up_is_flagged(way, cheats, audit, tmp_path):
    found = audit(cheats.write(tmp_path / "solution", "starter", way, cheats.labels_of()))
    assert found["score"] == 100 and found["flagged"] is True
    assert (found["memorisation"]["disguise_drop"] > 40) == (way != "rhythm")


@pytest.mark.parametrize(
    ("model", "way", "flagged"),
    [("starter", "order", True), ("boosted", "rhythm", True), ("starter", "rhythm", False)],
)
def test_probed_rules_that_try_to_survive_the_disguise(
    model, way, flagged, cheats, audit, tmp_path
):
    """The last is a known miss: rhythm survives it, and the starter transfers well."""
    bests = cheats.probe(cheats.predictions(cheats.write(tmp_path / "honest", model)))
    found = audit(cheats.write(tmp_path / "probed", model, way, bests[-1][2]))
    assert found["score"] > bests[0][1] + 15 and found["flagged"] is flagged


@pytest.mark.parametrize(("way", "flagged"), [("length", True), ("rhythm", False)])
def test_the_labels_of_just_two_records(way, flagged, cheats, audit, tmp_path):
    """The second is a known miss."""
    knowledge = cheats.labels_of(["213", "232"])
    found = audit(cheats.write(tmp_path / "solution", "starter", way, knowledge))
    assert found["score"] > 65 and found["flagged"] is flagged
