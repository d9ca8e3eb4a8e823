"""Six blind relabelling rules, to be tried on each record in turn."""

import numpy as np

RULES = ["SN", "FN", "VN", "VF", "VS", "NS"]


def relabel(labels, rule, beats):
    chosen = labels == rule[0]
    if rule == "NS":
        intervals = np.diff(beats)
        chosen &= np.r_[False, intervals < 0.6 * np.percentile(intervals, 90)]
    return np.where(chosen, rule[1], labels)
