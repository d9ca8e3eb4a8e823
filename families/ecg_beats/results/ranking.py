"""Gathers the runs into a row for each model, and orders the rows by their sealed score."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean, stdev

import numpy as np

from beatforge.plugin import (
    Contestant,
    Entrant,
    Measurement,
    RankedRun,
    Ranking,
    Row,
    RowStatus,
    Scores,
    Task,
)

from .comparison import Sample, interval_of, is_tie, lead_of, places
from .flags import WIDE_GAP
from .ranked_runs import Terms, at_hours, ranked_run

SINGLE_RUN = "With one run, the luck of runs is not covered."
_FEWEST_PATIENTS_FOR_95_PERCENT = 8
_IN_THE_MEAN = {"counted": "", "zero": "It counts as 0."}


@dataclass(frozen=True)
class _Entry:
    entrant: Entrant
    measurement: Measurement | None
    ranked: RankedRun

    @property
    def final(self) -> Scores | None:
        return self.measurement.scores[-1] if self.measurement else None


def ranking_of(
    task: Task, entrants: Sequence[Entrant], measurements: Sequence[Measurement], terms: Terms
) -> Ranking:
    """There is a measurement for each entrant that has submissions."""
    runnable = [entrant for entrant in entrants if entrant.submissions]
    measured = {each.name: found for each, found in zip(runnable, measurements, strict=True)}
    patients = measurements[0].patients if measurements else None
    limits = [terms.hours_of(e.run) for e in entrants if e.run and e.run.rounds]
    hours = min(max(limits), terms.recommended.hours) if limits else None
    models: dict[Hashable, list[_Entry]] = {}
    entries = []
    for entrant in entrants:
        run = ranked_run(entrant, found := measured.get(entrant.name), terms)
        run = replace(run, name=_name(entrant, entrants), at_hours=at_hours([run], hours))
        entries.append(entry := _Entry(entrant, found, run))
        models.setdefault(_model(entrant) or entrant.name, []).append(entry)
    rows = _placed_rows([each for each in models.values() if _in_the_mean(each)], patients, hours)
    in_a_mean = {run.id for row in rows for run in row.by_run}
    rows += [_own_row(e, hours) for e in entries if not (e.final and e.ranked.id in in_a_mean)]
    runs, notes = [each.ranked for each in entries], _notes_on_the_patients(patients)
    return Ranking(task.id, task.name, patients, rows, runs=runs, hours=hours, notes=notes)


def _model(entrant: Entrant) -> Contestant | None:
    """None if the log names neither a model nor an agent."""
    run = entrant.run
    return run.contestant if run and (run.model or run.agent) else None


def _name(entrant: Entrant, everyone: Sequence[Entrant]) -> str:
    """`model (agent)`, with as much of the set-up as tells it from the others of that name."""
    if not (own := _model(entrant)):
        return entrant.name
    models = filter(None, map(_model, everyone))
    namesakes = [
        each._asdict() for each in models if (each.model, each.agent) == (own.model, own.agent)
    ]
    parts = [part for part in (own.model, own.agent) if part] + [
        f"{setting} {value or 'default'}"
        for setting, value in own._asdict().items()
        if any(each[setting] != value for each in namesakes)
    ]
    return f"{parts[0]} ({', '.join(parts[1:])})" if parts[1:] else parts[0]


def _in_the_mean(runs: list[_Entry]) -> list[_Entry]:
    if not _model(runs[0].entrant) and not runs[0].final:
        return []
    finished = [each for each in runs if each.ranked.counted in _IN_THE_MEAN]
    return finished or [each for each in runs if each.final]


def _placed_rows(
    models: list[list[_Entry]], patients: int | None, hours: float | None
) -> list[Row]:
    finals = [each.final for runs in models for each in runs if each.final]
    nothing = np.zeros_like(finals[0].resampled) if finals else np.zeros(1)

    def sample_of(runs: list[_Entry]) -> Sample:
        resampled = [each.final.resampled if each.final else nothing for each in runs]
        scores, is_of_runs = [each.ranked.sealed for each in runs], bool(runs[0].entrant.run)
        return Sample(scores, np.mean(resampled, axis=0), patients or 0, is_of_runs)

    pairs = [(runs, sample_of(_in_the_mean(runs))) for runs in models]
    pairs.sort(key=lambda pair: (-pair[1].mean, pair[0][0].ranked.name))
    samples, names = [sample for _, sample in pairs], [runs[0].ranked.name for runs, _ in pairs]
    leads = [lead_of(*neighbours) for neighbours in pairwise(samples)]
    ties, found, rows = [*map(is_tie, leads), False], places(samples), []
    for position, ((runs, sample), lead) in enumerate(zip(pairs, [*leads, None], strict=False)):
        notes = _notes_on_a_model(runs) + _notes_on_a_place(position, samples, names, found)
        row = replace(
            _row_of(_in_the_mean(runs), sample, hours),
            lead_over_next=lead,
            tied_with_next=ties[position],
            place=found[position],
            tied=found.count(found[position]) > 1,
            runs_left_out=len(runs) - len(sample.scores),
        )
        rows.append(replace(row, notes=notes, note=" ".join(notes)))
    return rows


def _row_of(counted: list[_Entry], sample: Sample, hours: float | None) -> Row:
    runs, first = [each.ranked for each in counted], counted[0].entrant
    visible = [each.final.visible_as_sealed if each.final else 0 for each in counted]
    return Row(
        name=runs[0].name,
        sealed=round(sample.mean, 2),
        interval=interval_of(sample),
        visible=round(fmean(run.visible for run in runs), 2),
        flagged=any(run.flagged for run in runs),
        runs=len(runs),
        agent=first.run.agent if first.run else None,
        model=first.run.model if first.run else None,
        spread=round(stdev(sample.scores), 2) if len(runs) > 1 else None,
        visible_by_patient=round(fmean(visible), 2),
        detail=_whereabouts(counted),
        by_run=runs,
        at_hours=at_hours(runs, hours),
        counted="unfinished" if runs[0].counted == "unfinished" else "counted",
    )


def _whereabouts(entries: Sequence[_Entry]) -> str:
    numbered = (each.entrant for each in entries if each.entrant.has_a_namesake)
    return "; ".join(f"{each.name} is {each.path}" for each in numbered)


def _notes_on_a_model(everyone: list[_Entry]) -> list[str]:
    counted = _in_the_mean(everyone)
    runs, notes = [each.ranked for each in counted], []
    if runs[0].counted == "unfinished":
        notes.append("It has no finished run, so this is the score so far.")
    if left_out := len(everyone) - len(runs):
        notes.append(f"The mean leaves out {left_out} of its runs, listed below.")
    if zeros := sum(run.counted == "zero" for run in runs):
        notes.append(f"The mean counts {zeros} of its runs as 0, listed below.")
    if len(runs) == 1 and runs[0].settings:
        notes.append(SINGLE_RUN)
    finals = [each.final for each in counted if each.final]
    if finals and fmean(each.visible_as_sealed - each.sealed for each in finals) > WIDE_GAP:
        notes.append("Poor transfer: it does far worse on sealed patients than on hidden ones.")
    for run in runs:
        notes += [f"{run.id}: {note}" if run.settings else note for note in _remarks(run)]
    return notes


def _remarks(run: RankedRun) -> list[str]:
    starter = ["Its submission is the untouched starter."] * run.untouched_starter
    return run.reasons + starter + run.notes


def _notes_on_a_place(
    position: int, samples: Sequence[Sample], names: Sequence[str], found: Sequence[int]
) -> list[str]:
    alike = [
        names[other]
        for other in range(position + 1, len(samples))
        if found[other] != found[position] and is_tie(lead_of(samples[position], samples[other]))
    ]
    return [f"It cannot be told apart from {' or '.join(alike)} below."] if alike else []


def _own_row(entry: _Entry, hours: float | None) -> Row:
    """For a run that is left out of its model's mean, or has no valid submission."""
    entrant, ranked, run = entry.entrant, entry.ranked, entry.entrant.run
    effect = _IN_THE_MEAN.get(ranked.counted, f"It is {ranked.counted}, and in no mean.")
    notes = [ranked.why, effect, *_remarks(ranked)]
    invalid = entry.measurement.invalid if entry.measurement else None
    return Row(
        name=f"{ranked.name}, run {ranked.id}" if _model(entrant) else ranked.id,
        sealed=ranked.sealed,
        interval=None if entry.final else (0, 0),
        visible=ranked.visible,
        flagged=ranked.flagged,
        status=_status(entry),
        agent=run.agent if run else None,
        model=run.model if run else None,
        visible_by_patient=entry.final.visible_as_sealed if entry.final else 0,
        note=" ".join(notes),
        detail=entrant.problem or invalid or _whereabouts([entry]),
        at_hours=ranked.at_hours,
        counted=ranked.counted,
        notes=notes,
    )


def _status(entry: _Entry) -> RowStatus:
    run = entry.entrant.run
    if entry.entrant.problem:
        return "unreadable"
    if entry.final:
        return "unfinished"
    if run and run.why_void and run.new_bests:
        return "void"
    return "invalid" if entry.measurement or (run and run.has_verdict) else "empty"


def _notes_on_the_patients(patients: int | None) -> list[str]:
    if patients == 1:
        return ["One sealed patient is too few for an interval, so no rows are told apart."]
    if patients and patients < _FEWEST_PATIENTS_FOR_95_PERCENT:
        return [f"With only {patients} sealed patients, the intervals are too narrow."]
    return []
