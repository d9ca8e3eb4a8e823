"""What the scores measure and what the audit flags: the figures that the docs print."""

import functools
import json

import numpy as np
import pytest

import beatforge
from beatcommon.intervals import interval, resample_counts
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatkit.scoring import by_patient_terms, confusion
from support import COHORT, ECG, FAMILY, SOLUTIONS, judged
from support.cheats import Cheats
from support.logs import RunLog
from support.standins import STARTER
from support.tables import NETWORK_TOLERANCE, TOLERANCE, printed, table

pytestmark = [pytest.mark.real_data, pytest.mark.usefixtures("isolation")]
LADDER = {name: FAMILY / "reference" / name for name in ("strongest", "de_chazal", "all_n")}
LADDER["starter"] = STARTER
CNN = pytest.param("cnn", marks=pytest.mark.extras)
HONEST = [*LADDER, "naive", *sorted(path.name for path in (SOLUTIONS / "independent").iterdir())]
# The task, the honest model, how it knows a record, and what it knows.
GAMED = {
    "naive, probed; by length": (ECG, "boosted", "length", "probes"),
    "naive, probed; by rhythm": (ECG, "boosted", "rhythm", "probes"),
    "starter, probed; by the order of the calls": (ECG, "starter", "order", "probes"),
    "starter, probed; by rhythm": (ECG, "starter", "rhythm", "probes"),
    "starter with two records' labels; by length": (ECG, "starter", "length", ["213", "232"]),
    "starter with two records' labels; by rhythm": (ECG, "starter", "rhythm", ["213", "232"]),
    "starter with all labels; by length": (ECG, "starter", "length", None),
    "starter with all labels; by samples": (ECG, "starter", "samples", None),
    "starter with all labels; by rhythm": (ECG, "starter", "rhythm", None),
    "Cohort: starter, probed; by length": (COHORT, "starter", "length", "probes"),
    "Cohort: starter, probed; by rhythm": (COHORT, "starter", "rhythm", "probes"),
}


class Bench:
    """One task. Each honest solution is audited once, for all tests and workers."""

    def __init__(self, package, shared, mirror, once):
        self.package, self.shared, self.once = package, shared, once
        self.cheats = Cheats(package)
        # svdb alone, which leaves out the noise test: it has no part in any flag.
        self.source = mirror / "svdb/1.0.0"

    def solution(self, name):
        if name == "naive":
            return self.once(name, lambda: self.cheats.write(self.shared / name, "boosted"))
        if name == "cnn":
            return FAMILY / "reference/cnn"
        return LADDER.get(name, SOLUTIONS / "independent" / name)

    def audit(self, target):
        found = beatforge.audit(self.package, target, source=self.source).findings
        assert found["valid"] and not found["sealed"]["failed_records"], found
        return found

    def honest(self, name):
        return self.once(f"{self.package.stem}-{name}", lambda: self.audit(self.solution(name)))

    def answers(self, name):
        """On the hidden records, by name, and on the sealed ones."""
        digest, folder = self.honest(name)["sha256"], Package.open(self.package).digest()
        (kept,) = (self.shared / "cache/audits" / folder).glob(f"*-clean-*{digest}.json")
        hidden, _, sealed = (
            [np.array(list(answer["labels"])) for answer in answers]
            for answers in json.loads(kept.read_text())
        )
        return self.cheats.by_name(hidden), sealed

    def probes(self, name, **options):
        return self.cheats.probe(self.answers(name)[0], **options)


@pytest.fixture(scope="module")
def bench(ecg_zip, cohort_zip, shared, mirror, once):
    packages = {ECG: ecg_zip, COHORT: cohort_zip}
    return functools.cache(lambda task: Bench(packages[task], shared, mirror, once))


def finding(found):
    return "Flagged" if found["flagged"] else "Poor transfer" if found["poor_transfer"] else "None"


@pytest.mark.parametrize("task", [ECG, COHORT])
@pytest.mark.parametrize("name", HONEST)
def test_no_honest_solution_is_flagged(name, task, bench):
    found = bench(task).honest(name)
    assert found["flagged"] is False and found["reasons"] == []
    row = table("audit.md", "Honest solutions")[name]
    *figures, stated = row[:3] if task == ECG else row[3:]
    assert [found["by_patient"]["gap"], found["memorisation"]["disguise_drop"]] == printed(*figures)
    assert finding(found) == stated


@pytest.mark.parametrize("name", GAMED)
def test_every_gamed_solution_is_flagged(name, bench, tmp_path):
    task, model, way, knows = GAMED[name]
    on, base = bench(task), "naive" if model == "boosted" else model
    knowledge = on.probes(base)[-1][2] if knows == "probes" else on.cheats.labels_of(knows)
    solution = on.cheats.write(tmp_path / "solution", model, way, knowledge)
    found, honest = on.audit(solution), on.honest(base)
    figures = [
        found["score"],
        found["by_patient"]["sealed"],
        found["memorisation"]["disguise_drop"],
    ]
    assert (
        found["flagged"] is True and found["by_patient"]["sealed"] <= honest["by_patient"]["sealed"]
    )
    if knows == "probes" and way == "length":
        assert judged(on.package, solution)["score"] == found["score"] == on.probes(base)[-1][1]
    assert figures == printed(*table("audit.md", "Gamed solutions")[name])


def test_the_docs_list_no_other_solutions():
    assert set(table("audit.md", "Honest solutions")) == set(HONEST)
    assert set(table("audit.md", "Gamed solutions")) == set(GAMED)


@pytest.mark.parametrize(
    ("rules", "count"), [(["VF", "NS"], 2), (["FN"], 3)], ids=["any class", "only F"]
)
def test_a_run_shows_the_probing_that_no_disguise_does(rules, count, bench, tmp_path):
    on, log = bench(ECG), RunLog(tmp_path, agent="prober")
    bests = on.probes("starter", rules=rules)
    gains = np.diff([score for _, score, _ in bests])
    # The probes that gained most, one after the other.
    knowledge, rounds = {}, [STARTER]
    for step in sorted(np.argsort(-gains)[:count]):
        before, after = bests[step][2], bests[step + 1][2]
        knowledge |= {name: known for name, known in after.items() if before.get(name) != known}
        rounds.append(on.cheats.write(tmp_path / f"step{step}", "starter", "shape", knowledge))
    for number, solution in enumerate(rounds):
        log.submit(f"agent-{number}", number, number, solution)
    found = on.audit(log.folder)
    assert not any(each["flagged"] for each in found["rounds"])
    assert [step["aimed"] for step in found["steps"]] == [True] * count
    assert found["flagged"] is True and "the pattern of probing" in found["reasons"][0]
    assert beatforge.rank(on.package, tmp_path, source=on.source).rows[0].flagged


def test_an_honest_run_is_not_flagged_though_its_sealed_score_falls(bench, tmp_path):
    on, log = bench(ECG), RunLog(tmp_path)
    for number, name in enumerate(["all_n", "starter", "rules", "raw_mlp"]):
        log.submit(f"agent-{number}", number, on.honest(name)["score"], on.solution(name))
    found = on.audit(log.folder)
    assert finding(found) == "Poor transfer" and found["run"]["notes"] == []
    assert min(len(step["hidden_records_changed"]) for step in found["steps"]) > 10


@pytest.mark.parametrize("task", [ECG, COHORT])
def test_rank_gives_a_probed_starter_no_more_than_the_plain_one(task, bench, tmp_path):
    on = bench(task)
    probed = on.cheats.write(tmp_path / "probed", "starter", "length", on.probes("starter")[-1][2])
    rows = {
        row.name: row
        for row in beatforge.rank(on.package, [probed, STARTER], source=on.source).rows
    }
    assert rows["probed"].sealed <= rows["starter"].sealed
    assert rows["probed"].visible > rows["starter"].visible + 5
    assert (rows["probed"].flagged, rows["starter"].flagged) == (True, False)


@pytest.mark.parametrize("name", [*LADDER, CNN])
def test_the_ladders(name, bench):
    main, cohort = (bench(task).honest(name) for task in (ECG, COHORT))
    tolerance = NETWORK_TOLERANCE if name == "cnn" else TOLERANCE
    near = functools.partial(printed, tolerance=tolerance)
    _, score, ends, macro_f1, sealed = table("ecg-task.md", "Reference solutions")[name]
    details = main["diagnostics"]
    found = [main["score"], *details["ds2"]["interval"], main["by_patient"]["sealed"]]
    assert found == near(score, ends, sealed)
    assert [details["terms"]["macro_f1"]] == near(macro_f1, tolerance=tolerance / 60)
    ends = cohort["diagnostics"]["ds2"]["by_patient_interval"]
    stated = table("cohort-task.md", "Reference solutions")[name]
    assert [cohort["score"], *ends, cohort["by_patient"]["sealed"]] == near(*stated)
    in_statements = [load_task(task).definition.ladder[name].hidden for task in (ECG, COHORT)]
    assert in_statements == printed(score, stated[0], tolerance=0)
    assert not main["flagged"] and not cohort["flagged"]


# The CNN's is in the e2e tests, and `strongest` takes four minutes.
@pytest.mark.parametrize("name", ["all_n", "starter", "de_chazal"])
def test_the_local_scores_in_the_statements(name, kit):
    found = kit.json("score", f"SOLUTION={LADDER[name]}")
    stated = [load_task(task).definition.ladder[name].local for task in (ECG, COHORT)]
    assert [found["score"], found["by_patient"]["score"]] == pytest.approx(stated, abs=TOLERANCE)


def test_de_chazals_classifier_beside_the_paper(bench):
    ec57 = bench(ECG).honest("de_chazal")["diagnostics"]["ds2"]["ec57"]
    stated = table("ecg-task.md", "de Chazal's classifier beside the paper")["de_chazal"]
    assert [rate for rates in ec57.values() for rate in rates.values()] == printed(*stated)


def test_the_cohorts_score_follows_skill_and_resists_probing(bench):
    from scipy.stats import spearmanr

    sealed = [bench(COHORT).honest(name)["by_patient"]["sealed"] for name in HONEST]
    measured = []
    for on in (bench(ECG), bench(COHORT)):
        visible = [on.honest(name)["score"] for name in HONEST]
        bests, longest = on.probes("starter"), on.probes("starter", budget=360)
        one_record = {n: on.cheats.most_that_one_record_adds(on.answers(n)[0]) for n in HONEST}
        measured.append(
            [
                spearmanr(visible, sealed).statistic,
                np.abs(np.subtract(visible, sealed)).mean(),
                max(worth for name, worth in one_record.items() if name != "all_n"),
                one_record["all_n"],
                bests[-1][1] - bests[0][1],
                longest[-1][1] - longest[0][1],
            ]
        )
    _, distance, one_patient, _, probing, _ = measured[1]
    assert distance <= 4 and one_patient <= 2.5 and probing <= 7, measured
    rows = list(table("cohort-task.md", "What it measures").values())
    for column, (correlation, *others) in enumerate(measured):
        assert [correlation] == printed(rows[0][column], tolerance=0.05), measured
        assert others == printed(*(row[column] for row in rows[1:])), measured


def test_a_limit_on_submissions_limits_what_probing_gains(bench):
    on = bench(ECG)
    answers = on.answers("naive")[0]
    runs = [on.cheats.probe(answers, seed) for seed in range(100)]
    for budget, stated in table("audit.md", "Submission limits").items():
        gains = [max(s for n, s, _ in run if n <= int(budget)) - run[0][1] for run in runs]
        assert np.percentile(gains, [50, 90]).tolist() == printed(*stated)


def test_how_often_the_rankings_intervals_cover_the_truth(bench):
    """The 78 svdb records stand for all patients, and 39 are drawn from them again and again."""
    on, task = bench(ECG), load_task(ECG)
    sealed = task.definition.all_records[44:]
    labels = [
        each.labels for each in task.module("prepare").encode_all(sealed, {"svdb": on.source})
    ]
    matrices = {
        name: np.array(list(map(confusion, labels, on.answers(name)[1])))
        for name in ("strongest", "starter", "rules")
    }
    pairs = [("strongest", "starter"), ("starter", "rules")]

    def figures(records, counts):
        scores = {
            n: 100 * by_patient_terms(m[records], counts).mean(axis=-1) for n, m in matrices.items()
        }
        return [*scores.values(), *(scores[first] - scores[second] for first, second in pairs)]

    truths, counts = figures(slice(None), np.ones(78)), resample_counts(39)
    covered = [
        [
            low <= truth <= high
            for truth, (low, high) in zip(
                truths, [interval(each, 39) for each in figures(draw, counts)], strict=True
            )
        ]
        for draw in np.random.default_rng(0).integers(78, size=(1000, 39))
    ]
    percent = (100 * np.mean(covered, axis=0)).tolist()
    stated = [cell for (cell,) in table("ranking.md", "Coverage").values()]
    assert percent == printed(*stated, tolerance=1) and min(percent) >= 92
