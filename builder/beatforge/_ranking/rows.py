"""Gathers the runs into a row for each model and set of conditions, and gives the rows places."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np

from beatforge._ranking.comparison import (
    Sample,
    interval_of,
    is_tie,
    lacks_only_runs,
    lead_of,
    places,
)
from beatforge._ranking.ranked_runs import Entry, at_hours
from beatforge._runs.outcomes import WIDE_GAP, RankedRun, Row, RowStatus

SINGLE_RUN = "With one run, the luck of runs is not covered."
_EFFECTS = {
    "zero": "It counts as 0.",
    "internet": "So it has no place, and is in no mean.",
}

Runs = Sequence[tuple[Entry, RankedRun]]


def row_name(entry: Entry, everyone: Sequence[Entry]) -> str:
    """Return `model (agent)`, with its conditions and what tells it from others of that name."""
    parts = [entry.entrant.name]
    if own := entry.model:
        models = filter(None, (each.model for each in everyone))
        namesakes = [m._asdict() for m in models if (m.model, m.agent) == (own.model, own.agent)]
        parts = [part for part in (own.model, own.agent) if part] + [
            f"{setting} {value or 'default'}"
            for setting, value in own._asdict().items()
            if any(each[setting] != value for each in namesakes)
        ]
    first, *others = *parts, *entry.standing.conditions
    return f"{first} ({', '.join(others)})" if others else first


def rows_of(runs: Runs, patients: int, last_hour: float | None) -> list[Row]:
    """Return the models' rows, best first, and then one for each run that adds no score to any."""
    models = sorted(_models(runs, patients), key=lambda m: (not m.is_valid, -m.sample.mean, m.name))
    found = _places(models)
    rows = [_placed_row(position, models, found, last_hour) for position in range(len(models))]
    others = [pair for pair in runs if not (pair[0].final and pair[0].standing.is_in_a_mean)]
    own_rows = [_own_row(entry, ranked) for entry, ranked in others]
    so_far = sorted(
        (row for row in own_rows if row.status == "unfinished"), key=lambda r: -r.sealed
    )
    return [*rows, *so_far, *(row for row in own_rows if row.status != "unfinished")]


@dataclass(frozen=True)
class _Model:
    """One model with one set-up and one set of conditions, or a lone submission."""

    in_the_mean: Runs
    left_out: int
    flagged_elsewhere: list[RankedRun]
    """The model's flagged runs that are not in this mean, under any conditions."""
    sample: Sample

    @property
    def name(self) -> str:
        return self.in_the_mean[0][1].name

    @property
    def is_valid(self) -> bool:
        """Whether any of this model's runs has a valid submission."""
        return any(entry.final for entry, _ in self.in_the_mean)


def _models(runs: Runs, patients: int) -> list[_Model]:
    groups: dict[Hashable, list[tuple[Entry, RankedRun]]] = {}
    for entry, ranked in runs:
        key = entry.model or entry.entrant.name, entry.standing.conditions
        groups.setdefault(key, []).append((entry, ranked))
    resamples = next((len(entry.final.resampled) for entry, _ in runs if entry.final), 1)
    models = []
    for group in groups.values():
        own, counted = group[0][0].model, [pair for pair in group if pair[0].standing.is_in_a_mean]
        # An invalid lone submission has only its own row.
        if not counted or not (own or counted[0][0].final):
            continue
        ids = {ranked.id for _, ranked in counted}
        flagged = [r for e, r in runs if own and e.model == own and r.flagged and r.id not in ids]
        resampled = [e.final.resampled if e.final else np.zeros(resamples) for e, _ in counted]
        scores, is_of_runs = [r.sealed for _, r in counted], bool(group[0][0].entrant.run)
        sample = Sample(scores, np.mean(resampled, axis=0), patients, is_of_runs)
        models.append(_Model(counted, len(group) - len(counted), flagged, sample))
    return models


def _places(models: Sequence[_Model]) -> list[int | None]:
    """Return each model's place. One without a valid submission is last, unless all lack one."""
    valid = [model.sample for model in models if model.is_valid]
    return [*places(valid), *[len(valid) + 1 if valid else None] * (len(models) - len(valid))]


def _placed_row(
    position: int, models: Sequence[_Model], found: Sequence[int | None], last_hour: float | None
) -> Row:
    model, place = models[position], found[position]
    entries, runs = zip(*model.in_the_mean, strict=True)
    below, first = models[position + 1 : position + 2], entries[0].entrant.run
    lead = lead_of(model.sample, below[0].sample) if below else None
    untold = _lacking_only_runs(position, models, found)
    notes = [*_notes_on_a_model(model), *_notes_on_a_place(position, models, found, untold)]
    return Row(
        name=model.name,
        sealed=round(model.sample.mean, 2),
        interval=interval_of(model.sample),
        visible=round(fmean(run.visible for run in runs), 2),
        flagged=any(run.flagged for run in runs) or bool(model.flagged_elsewhere),
        runs=len(runs),
        agent=first.agent if first else None,
        model=first.model if first else None,
        spread=round(stdev(model.sample.scores), 2) if len(runs) > 1 else None,
        visible_by_patient=round(
            fmean(e.final.visible_as_sealed if e.final else 0 for e in entries), 2
        ),
        lead_over_next=lead,
        tied_with_next=bool(below) and below[0].is_valid == model.is_valid and is_tie(lead),
        note=" ".join(notes),
        detail=_whereabouts(entries),
        by_run=list(runs),
        place=place,
        tied=place is not None and found.count(place) > 1,
        at_hours=at_hours(runs, last_hour),
        runs_left_out=model.left_out,
        notes=notes,
        conditions=runs[0].conditions,
        too_few_runs=bool(untold),
    )


def _lacking_only_runs(
    position: int, models: Sequence[_Model], found: Sequence[int | None]
) -> list[str]:
    """Name the models that share this one's place only because there are too few runs."""
    return [
        models[other].name
        for other in range(len(models))
        if other != position
        and found[other] == found[position]
        and lacks_only_runs(*(models[each].sample for each in sorted((position, other))))
    ]


def _whereabouts(entries: Sequence[Entry]) -> str:
    numbered = (each.entrant for each in entries if each.entrant.has_a_namesake)
    return "; ".join(f"{each.name} is {each.path}" for each in numbered)


def _notes_on_a_model(model: _Model) -> list[str]:
    entries, runs = zip(*model.in_the_mean, strict=True)
    notes = []
    if not model.is_valid:
        notes.append("None of its runs that count has a valid submission, so it is last.")
    elif zeros := sum(run.counted == "zero" for run in runs):
        notes.append(f"The mean counts {zeros} of its runs as 0, listed below.")
    if model.left_out:
        notes.append(f"The mean leaves out {model.left_out} of its runs, listed below.")
    if len(runs) == 1 and runs[0].settings:
        notes.append(SINGLE_RUN)
    finals = [each.final for each in entries if each.final]
    if finals and fmean(each.visible_as_sealed - each.sealed for each in finals) > WIDE_GAP:
        notes.append("Poor transfer: it does far worse on sealed patients than on hidden ones.")
    for run in runs:
        notes += [f"{run.id}: {note}" if run.settings else note for note in _remarks(run)]
    for run in model.flagged_elsewhere:
        notes += [f"{run.id}, which is not in this mean: {reason}" for reason in run.reasons]
    return notes


def _remarks(run: RankedRun) -> list[str]:
    starter = ["Its submission is the untouched starter."] * run.untouched_starter
    return run.reasons + starter + run.notes


def _notes_on_a_place(
    position: int, models: Sequence[_Model], found: Sequence[int | None], untold: Sequence[str]
) -> list[str]:
    alike = [
        other.name
        for other, place in zip(models[position + 1 :], found[position + 1 :], strict=True)
        if other.is_valid
        and place != found[position]
        and is_tie(lead_of(models[position].sample, other.sample))
    ]
    notes = [f"There are too few runs to tell it from {' or '.join(untold)}."] * bool(untold)
    return notes + [f"It cannot be told apart from {' or '.join(alike)} below."] * bool(alike)


def _own_row(entry: Entry, ranked: RankedRun) -> Row:
    """Return the row of a run that is left out of its model's mean, or counts as 0 in it."""
    run, found = entry.entrant.run, entry.measurement
    effect = _EFFECTS.get(ranked.counted, f"It is {ranked.counted}, and in no mean.")
    notes = list(dict.fromkeys([ranked.why, effect, *_remarks(ranked)]))
    return Row(
        name=f"{ranked.name}, run {ranked.id}" if entry.model else ranked.name,
        sealed=ranked.sealed,
        interval=None if entry.final else (0, 0),
        visible=ranked.visible,
        flagged=ranked.flagged,
        status=_status(entry),
        agent=run.agent if run else None,
        model=run.model if run else None,
        visible_by_patient=entry.final.visible_as_sealed if entry.final else 0,
        note=" ".join(notes),
        detail=entry.standing.problem or (found and found.invalid) or _whereabouts([entry]),
        at_hours=ranked.at_hours,
        counted=ranked.counted,
        notes=notes,
        conditions=ranked.conditions,
        run_id=ranked.id,
    )


def _status(entry: Entry) -> RowStatus:
    run, counted = entry.entrant.run, entry.standing.counted
    if counted in ("unreadable", "internet"):
        return counted
    if entry.final:
        return "unfinished"
    if counted == "void" and run and run.new_bests:
        return "void"
    return "invalid" if entry.measurement or (run and run.has_verdict) else "empty"
