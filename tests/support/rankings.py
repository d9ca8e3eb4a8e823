"""Rankings for which no solution runs: of logs by their logged scores, and of simulated runs."""

from types import SimpleNamespace

import numpy as np

from beatcommon.intervals import resample_counts
from beatforge._package.agent_run import AgentRun
from beatforge._runs.entrants import entrants_in
from beatforge._task.discovery import load_task
from beatforge.plugin import Baseline, Measurement, RankRequest, Scores
from support import ECG
from support.standins import STARTER

TASK = load_task(ECG)
comparison, pipeline = (TASK.module(f"results.{name}") for name in ("comparison", "pipeline"))
BASELINES = [Baseline("starter", 12.5, (10, 15)), Baseline("best reference", 65, (60, 70))]


def ranked_as_logged(*targets, patients=39, sealed_is_bound=True, gap=0):
    """Each submission's sealed score is its logged one less the gap, for every patient alike."""

    def measured(entrant):
        logged = [each.logged_score or 0 for each in entrant.submissions]
        scores = [Scores(each, each, each - gap, np.full(50, each - gap), 0) for each in logged]
        return Measurement(scores, [], None, patients)

    ledger = {"sealed": {}} if sealed_is_bound else {}
    package = SimpleNamespace(ledger=ledger, digest=lambda: "5a" * 32)
    run = AgentRun.usual(TASK.limits, 0)
    judge = SimpleNamespace(limits=TASK.limits, recommended_run=run, package=package)
    entrants = entrants_in(targets, ECG)
    request = RankRequest(TASK, judge, entrants, None, None, {}, {"starter": STARTER})
    return pipeline.written_ranking(
        request, [measured(each) for each in entrants if each.submissions], BASELINES
    )


def percent_told_apart(lead, runs=3, by_patient=0, trials=2000):
    """Of two models on 39 patients, whose runs have a standard deviation of 3.

    `by_patient` is the standard deviation of their difference from one patient to the next.
    With a lead, only the better model's wins count.
    """
    random, weights = np.random.default_rng(0), resample_counts(39)[:1000] / 39

    def model(skill):
        patients = random.normal(0, by_patient / 2**0.5, 39)
        scores = random.normal(skill, 3, runs)
        resampled = scores.mean() + weights @ patients
        return comparison.Sample((scores + patients.mean()).tolist(), resampled, 39)

    found = 0
    for _ in range(trials):
        better, worse = model(50 + lead), model(50)
        upper, lower = sorted((better, worse), key=lambda each: -each.mean)
        is_apart = not comparison.is_tie(comparison.lead_of(upper, lower))
        found += is_apart and (upper is better or not lead)
    return 100 * found / trials


def lead_found_8_times_in_10(runs, by_patient):
    """To a quarter of a point."""
    low, high = 0, 64
    while high - low > 0.25:
        middle = (low + high) / 2
        is_found = percent_told_apart(middle, runs, by_patient) >= 80
        low, high = (low, middle) if is_found else (middle, high)
    return high
