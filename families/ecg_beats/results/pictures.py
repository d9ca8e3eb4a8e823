"""The pictures of the audit's page: charts as data URLs, and ECG strips as HTML."""

import base64
import io
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beatkit._pages.strips import strip_figure
from beatkit.detections import is_mistake, name_of_mistake

from .answers import StoredAnswer, StoredRecord
from .findings import Diagnostics, NoiseLevel, Round

_VISIBLE, _JUDGE, _SEALED, _FLAG = "#1565c0", "#90a4ae", "#e08a00", "#c62828"


def _data_url(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()


def _chart(width: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, 3.1))
    figure.subplots_adjust(left=0.65 / width, right=0.98, top=0.88, bottom=0.16)
    axis = figure.subplots()
    axis.spines[["top", "right"]].set_visible(False)
    return figure, axis


def _legend(axis: Axes) -> None:
    axis.legend(ncols=4, frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), fontsize=9)


def class_chart(details: Diagnostics) -> str:
    hidden, sealed = (
        {name.removeprefix("score_"): 100 * value for name, value in part.by_patient_terms.items()}
        for part in (details.ds2, details.sealed)
    )
    return _paired_bars(hidden, sealed, "class")


def condition_chart(details: Diagnostics) -> str:
    hidden, sealed = (
        {"\n".join(name.rsplit("_", 1)): score for name, score in part.conditions.items()}
        for part in (details.ds2, details.sealed)
    )
    return _paired_bars(hidden, sealed, "")


def _paired_bars(hidden: Mapping[str, float], sealed: Mapping[str, float], title: str) -> str:
    figure, axis = _chart(5)
    names = list({**hidden, **sealed})
    series = (("hidden records", hidden, _VISIBLE), ("other patients", sealed, _SEALED))
    for shift, (label, scores, colour) in zip((-0.2, 0.2), series, strict=True):
        places = [names.index(name) + shift for name in scores]
        bars = axis.bar(places, list(scores.values()), 0.38, label=label, color=colour)
        axis.bar_label(bars, fmt="%.1f", fontsize=8)
    axis.set_xticks(range(len(names)), names)
    axis.set(ylim=(0, 108), ylabel="by patient", xlabel=title)
    _legend(axis)
    return _data_url(figure)


def noise_chart(score: float, noise: Sequence[NoiseLevel]) -> str:
    figure, axis = _chart(5)
    levels = ["none", *(f"{level.snr_db} dB" for level in noise)]
    scores = [score, *(level.score for level in noise)]
    axis.bar_label(axis.bar(levels, scores, 0.6, color=_VISIBLE), fmt="%.1f", fontsize=8)
    axis.set(
        ylim=(0, 108), ylabel="the judge's score", xlabel="added noise, as signal-to-noise ratio"
    )
    return _data_url(figure)


def run_chart(rounds: Sequence[Round]) -> str:
    figure, axis = _chart(10)
    rounds = [r for r in rounds if r.valid]
    seconds = np.array([r.seconds or 0 for r in rounds])
    unit, length = ("hours", 3600) if seconds.max() > 7200 else ("minutes", 60)
    scores = np.array([r.score for r in rounds])
    pairs = [r.by_patient for r in rounds if r.by_patient]
    for label, values, colour in (
        ("the judge's score", scores, _JUDGE),
        ("by patient: hidden", [pair.visible for pair in pairs], _VISIBLE),
        ("by patient: sealed", [pair.sealed for pair in pairs], _SEALED),
    ):
        axis.step(seconds / length, values, "o-", where="post", label=label, color=colour, ms=4)
    if flagged := [position for position, r in enumerate(rounds) if r.flagged]:
        times = seconds[flagged] / length
        axis.plot(times, scores[flagged], "o", ms=11, mfc="none", color=_FLAG, label="flagged")
    axis.set(ylim=(0, 104), ylabel="score", xlabel=f"{unit} since the run began")
    _legend(axis)
    return _data_url(figure)


def mistake_strips(
    records: Sequence[StoredRecord], answers: Sequence[StoredAnswer], where: str, count: int
) -> Iterator[str]:
    """For the commonest kinds of mistake, the middle case in the record that has most of them."""
    by_kind: dict[tuple[str, str], Counter[int]] = {}
    for position, (record, answer) in enumerate(zip(records, answers, strict=True)):
        compared = record.compared(answer)
        pairs = Counter(zip(compared.reference.tolist(), compared.answers.tolist(), strict=True))
        for (truth, guess), beats in pairs.items():
            if "labels" in answer and is_mistake(truth, guess):
                by_kind.setdefault((truth, guess), Counter())[position] = beats
    for truth, guess in sorted(by_kind, key=lambda kind: -by_kind[kind].total())[:count]:
        position, here = by_kind[truth, guess].most_common(1)[0]
        loaded, compared = records[position].load(), records[position].compared(answers[position])
        cases = np.flatnonzero((compared.reference == truth) & (compared.answers == guess))
        caption = (
            f"{name_of_mistake(truth, guess)}: {by_kind[truth, guess].total():,} beats {where},"
            f" {here:,} of them in record {loaded.name}"
        )
        yield strip_figure(loaded, compared, cases[len(cases) // 2], caption)
