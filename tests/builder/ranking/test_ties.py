"""Intervals, ties and places."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_ind

from beatcommon.intervals import interval, resample_counts
from beatforge._ranking import comparison
from support.rankings import percent_told_apart


def sample(*scores, patients=39):
    return comparison.Sample(scores, np.full(50, np.mean(scores)), patients)


@pytest.mark.parametrize("patients", [8, 39])
def test_an_interval_covers_the_truth_about_95_times_in_100(patients):
    samples = np.random.default_rng(1).normal(50, 15, (1000, patients))
    means = resample_counts(patients) / patients
    ends = [interval(means @ each, patients) for each in samples]
    assert 0.93 <= np.mean([low <= 50 <= high for low, high in ends]) <= 0.97


@pytest.mark.parametrize("by_patient", [0, 15])
def test_equal_models_are_told_apart_at_most_7_times_in_100(by_patient):
    assert 0.5 < percent_told_apart(0, by_patient=by_patient) <= 7


def test_a_wide_lead_is_found():
    assert percent_told_apart(15, by_patient=15, trials=300) > 90


@pytest.mark.parametrize("seed", range(5))
def test_without_doubt_about_the_patients_a_lead_has_welchs_interval(seed):
    random = np.random.default_rng(seed)
    upper, lower = (random.normal(50, sd, random.integers(2, 7)).tolist() for sd in (1, 3))
    welch = ttest_ind(upper, lower, equal_var=False).confidence_interval()
    assert comparison.lead_of(sample(*upper), sample(*lower)) == pytest.approx(welch, abs=0.01)


def test_lucky_runs_make_no_lead():
    low, high = comparison.lead_of(sample(100, 50, 100), sample(50, 100, 50))
    assert low < -40 and high > 80 and comparison.interval_of(sample(100, 0)) == (0, 100)


def test_one_patient_gives_no_interval_and_so_a_tie():
    upper, lower = sample(92.1, patients=1), sample(10, patients=1)
    assert comparison.interval_of(upper) is None
    assert comparison.is_tie(comparison.lead_of(upper, lower))


def test_tied_rows_share_the_place_of_the_first():
    runs = [(90, 91, 92), (50, 52, 60), (48, 50, 52), (10, 11, 12)]
    assert comparison.places([sample(*each) for each in runs]) == [1, 2, 2, 4]


def test_an_erratic_model_does_not_join_the_places_of_its_neighbours():
    runs = [(90, 91, 92), (0, 80, 85), (10, 11, 12)]
    assert comparison.places([sample(*each) for each in runs]) == [1, 1, 3]


def test_a_single_run_is_taken_to_vary_as_the_other_models_do():
    three, one = sample(47, 50, 53), sample(40)
    pooled = ttest_ind(three.scores, one.scores).confidence_interval()
    assert comparison.lead_of(three, one) == pytest.approx(pooled, abs=0.01)
    assert comparison.lead_of(three, replace(one, is_of_runs=False))[0] > 0 > pooled.low
