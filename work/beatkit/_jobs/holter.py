"""The job of finding and labelling the beats of a noisy recording, as in a Holter monitor's."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from beatkit import holter
from beatkit._alterations import Alteration
from beatkit._jobs.job import RecordSize, TaskJob
from beatkit._returned import split_labels
from beatkit.detections import Detections
from beatkit.holter import Noise
from beatkit.records import Record, load_training

_PUBLIC_NOISE = """**The noise recordings are public.** Each piece is stretched and mixed anew, and
subtracting what earlier records showed gains nothing. A search that undoes the stretching has not
been tried."""


class Holter(TaskJob):
    name = "holter"
    function = "detect"
    answer_noun = "beats"
    formulas = ("holter",)
    finds_beats = True
    conditions = tuple(holter.CONDITIONS)
    example = "small_net"
    trivial_solution = "empty"
    trivial_title = "finding no beat"
    unaltered_title = "as in make score"
    known_issues = (_PUBLIC_NOISE,)

    def settings(self) -> dict[str, Any]:
        return {"holter_version": holter.VERSION}

    def as_built(self, settings: Mapping[str, Any]) -> TaskJob | None:
        return {1: _HolterVersion1(), holter.VERSION: self}.get(settings.get("holter_version", 0))

    def load_noise(self, payload: Path) -> Noise:
        return holter.load_noise(payload / holter.NOISE_FOLDER.name)

    def present(self, record: Record, noise: Noise | None) -> Record:
        return holter.corrupt(record, noise=noise)

    def conditions_for(self, record: Record) -> tuple[str, ...]:
        return holter.conditions_for(record)

    def checked(self, given: Any, size: RecordSize) -> Detections:
        return Detections.checked(given, size.samples)

    def to_reply(self, returned: object, size: RecordSize, earlier: RecordSize | None) -> object:
        samples, labels = self.checked(returned, size)
        return {"samples": samples.tolist(), "labels": "".join(labels)}

    def from_reply(self, sent: object, size: RecordSize) -> Detections:
        match sent:
            case {"samples": list(samples), "labels": labels} if all(
                type(sample) is int and 0 <= sample < size.samples for sample in samples
            ):
                found = Detections.of(samples, split_labels(labels, len(samples)))
                if not found.fault(size.samples):
                    return found
        raise ValueError("sent no valid beats")

    def no_answer(self, beats: int) -> Detections:
        return Detections.of()

    def trivial_answer(self, record: Record) -> Detections:
        return Detections.of()

    def perfect_answer(self, record: Record) -> Detections:
        return self.checked((record.beats, record.reference), RecordSize.of(record))

    def stress_cases(self) -> dict[str, Alteration]:
        clean = {record.name: record for record in load_training()}

        def in_new_noise(only: list[str] | None, record: Record) -> list[Record]:
            return [holter.corrupt(clean[record.name], 0, conditions=only)]

        throughout = {f"{c} throughout": partial(in_new_noise, [c]) for c in self.conditions}
        return {"another draw of the noise": partial(in_new_noise, None), **throughout}


class _HolterVersion1(Holter):
    """The job as the judge of a stored ZIP with `holter_version` 1 does it."""

    def present(self, record: Record, noise: Noise | None) -> Record:
        return holter._corrupt_as_version_1(record, noise)
