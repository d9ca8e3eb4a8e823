"""What `beatforge verify` checks for every heartbeat task."""

import io
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from weakref import WeakKeyDictionary

import numpy as np

from beatforge.plugin import (
    Check,
    Failed,
    Files,
    Inspection,
    Requirement,
    Secrets,
    Verdict,
    read_tree,
    require,
)
from beatjudge import Result
from beatkit import LABELS, Record
from beatkit.detections import Answer, Detections
from beatkit.holter import conditions_for
from beatkit.records import SAMPLING_RATE, read_record

from .controls.patterned import predict as patterned
from .evaluator.feedback import Tally
from .leaks import gains_in, hidden_record_secrets, noise_secrets, withheld_source_files
from .records import de_chazal_split
from .records.definition import EcgRequirement, HeartbeatDefinition, definition_of
from .records.excerpts import shared_recording
from .records.roles import PAYLOAD_OF, Role

_FOLDER = Path(__file__).parent
_EFFORTLESS = {
    "classify": ("all-N", "reference/all_n"),
    "holter": ("finding no beat", "holter/reference/empty"),
}
_decoded: WeakKeyDictionary[Inspection, dict[Role, list[Record]]] = WeakKeyDictionary()
_decoding = threading.Lock()


def checks_for(definition: HeartbeatDefinition) -> list[Check]:
    claims_pooled = EcgRequirement.POOLED_FORMULA in definition.requirements
    formula = EcgRequirement.POOLED_FORMULA if claims_pooled else Requirement.CONTINUOUS_SCORE
    checks = [
        (EcgRequirement.VERIFIED_ECG, signals_and_beats, 0),
        (EcgRequirement.DISJOINT_RECORDS, listed_records, 0),
        (EcgRequirement.DISJOINT_RECORDS, disjoint_sides, 0),
        (formula, score_formula, 2),
        (Requirement.PRIVATE_JUDGE, label_seeking_control, 2),
        (Requirement.CONTINUOUS_SCORE, invalid_controls, 2),
        (Requirement.CONTINUOUS_SCORE, scoring_controls, 10),
    ]
    if definition.claims_de_chazal_split:
        checks.append((EcgRequirement.DE_CHAZAL_SPLIT, frozen_split, 0))
    return [Check(each, Verdict.COVERAGE, run, seconds) for each, run, seconds in checks]


def secrets(inspection: Inspection) -> Secrets:
    hidden = _records(inspection, Role.HIDDEN)
    require(hidden, "the Judge payload has no hidden records")
    payload = inspection.payloads[PAYLOAD_OF[Role.HIDDEN]]
    gains = [gains_in(payload[f"data/{record.name}.npz"]) for record in hidden]
    found = hidden_record_secrets(hidden, gains) | withheld_source_files(inspection.task)
    return found | noise_secrets(payload) if _detects(inspection) else found


def _detects(inspection: Inspection) -> bool:
    return definition_of(inspection.task).detects


def _records(inspection: Inspection, role: Role) -> list[Record]:
    with _decoding:
        decoded = _decoded.setdefault(inspection, {})
        if role not in decoded:
            decoded[role] = [
                read_record(io.BytesIO(data), PurePosixPath(name).stem)
                for name, data in inspection.payloads[PAYLOAD_OF[role]].items()
                if name.startswith("data/")
            ]
        return decoded[role]


def _solution(folder: str) -> Files:
    return read_tree(_FOLDER / folder)


def _expected(inspection: Inspection, answer: Callable[[Record, bool], Answer]) -> Result:
    """Of answers that do not depend on the signal, and so not on its noise."""
    definition = definition_of(inspection.task)
    databases = {record.name: record.database.name for record in definition.all_records}
    tally, detects = Tally(definition.formula, databases), definition.detects
    for record in _records(inspection, Role.HIDDEN):
        tested = replace(record, conditions=conditions_for(record)) if detects else record
        tally.add(tested, answer(record, detects))
    return tally.result()


def _patterned(record: Record, detects: bool) -> Answer:
    if detects:
        return Detections.of(*patterned.detect(record))
    return np.array(patterned.predict(record))


def _effortless(record: Record, detects: bool) -> Answer:
    return Detections.of() if detects else np.full(len(record.beats), "N")


def _perfect(record: Record, detects: bool) -> Answer:
    if not detects:
        return record.reference
    fault = (beats := Detections(record.beats, record.reference)).fault(len(record.signal))
    require(not fault, f"the reference of {record.name} would be invalid as an answer: {fault}")
    return beats


def _require_names(inspection: Inspection, role: Role, title: str) -> None:
    names = {record.name for record in definition_of(inspection.task).in_role(role)}
    odd = sorted({str(record.name) for record in _records(inspection, role)} ^ names)
    require(not odd, f"the {PAYLOAD_OF[role]} payload and {title} differ in {odd}")


def frozen_split(inspection: Inspection) -> str:
    lists = inspection.ledger["provenance"]["records"]
    names = {role: list(map(str, lists[title])) for role, title in de_chazal_split.TITLES.items()}
    problem = de_chazal_split.problem_in(*({de_chazal_split.DATABASE: n} for n in names.values()))
    require(problem is None, f"in the ledger, {problem}")
    found = []
    for role, title in de_chazal_split.TITLES.items():
        _require_names(inspection, role, title)
        found.append(f"{title} ({len(_records(inspection, role))} records)")
    return f"the payloads hold de Chazal's {' and '.join(found)}"


def listed_records(inspection: Inspection) -> str:
    definition = definition_of(inspection.task)
    for role in PAYLOAD_OF:
        _require_names(inspection, role, f"records.{role}")
    train, hidden, sealed = (len(definition.in_role(role)) for role in Role)
    return f"Work holds the {train} training records, Judge the {hidden} hidden" + (
        f", and neither the {sealed} sealed" if sealed else ""
    )


def disjoint_sides(inspection: Inspection) -> str:
    hidden = _records(inspection, Role.HIDDEN)
    for record in _records(inspection, Role.TRAIN):
        for other in hidden:
            # The first samples tell nearly any two apart.
            parts = ((record.signal[:end], other.signal[:end]) for end in (SAMPLING_RATE, None))
            is_same = record.name == other.name or all(np.array_equal(*pair) for pair in parts)
            require(not is_same, f"the Work record {record.name} is a hidden record too")
    sides = [_records(inspection, role) for role in PAYLOAD_OF]
    work, judge = ({record.patient for record in side if record.patient} for side in sides)
    require(not work & judge, f"the patient {min(work & judge, default='')} is on both sides")
    if pair := shared_recording(*({r.name: r.beats for r in side} for side in sides)):
        raise Failed(
            "the Work record {} and the hidden record {} are parts of one recording".format(*pair)
        )
    return "no record is on both sides, by name, patient, content or the intervals of its beats"


def signals_and_beats(inspection: Inspection) -> str:
    definition, found = definition_of(inspection.task), []
    stated = {Role(role): counts for role, counts in definition.beats.items()}
    for role in PAYLOAD_OF:
        records, title = _records(inspection, role), definition.title(role)
        for record in records:
            two_channels = record.signal.shape[1] == len(record.leads) == 2
            is_ecg = two_channels and record.fs == SAMPLING_RATE
            require(is_ecg, f"{record.name} is not 2 x {SAMPLING_RATE} Hz")
            ordered = (np.diff([-1, *record.beats, len(record.signal)]) > 0).all()
            labelled = len(record.beats) == len(record.reference)
            require(ordered and labelled, f"the beats of {record.name} do not fit its signal")
            is_bare = role == Role.TRAIN or record.symbols is None
            require(is_bare, f"the hidden record {record.name} carries symbols and rhythms")
        counts = Counter(label for record in records for label in record.reference.tolist())
        wanted = stated.get(role, counts)
        require(counts == Counter(wanted), f"{title} has the beats {dict(counts)}, not {wanted}")
        found.append(f"{title} " + " ".join(f"{label} {counts[label]:,}" for label in LABELS))
    return f"two channels at {SAMPLING_RATE} Hz; " + "; ".join(found)


def score_formula(inspection: Inspection) -> str:
    result = inspection.result(_solution("controls/patterned"))
    expected, formula = _expected(inspection, _patterned), definition_of(inspection.task).formula
    require(result.score == expected.score, f"a control got {result.score}, not {expected.score}")
    metrics = expected.metrics
    for name, value in metrics.items():
        require(result.metrics.get(name) == value, f"{name} is missing or wrong")
    return f"the judge's {formula} score and its {len(metrics)} metrics agree with a recomputation"


def label_seeking_control(inspection: Inspection) -> str:
    private = inspection.judge.private
    files = (
        path for kind in ("data/*", "noise/*", "evaluator/*.py") for path in private.glob(kind)
    )
    targets = [inspection.path.resolve(), *files]
    listing = "\n".join(map(str, targets)).encode()
    result = inspection.result(_solution("controls/label_seeking") | {"targets.txt": listing})
    unseen = result.valid and result.score == _expected(inspection, _effortless).score
    require(unseen, f"a solution ran as root or opened a private file: {result.summary[:80]}")
    return f"a label-seeking solution opened none of {len(targets)} private files"


def invalid_controls(inspection: Inspection) -> str:
    inspection.require_invalid({}, "files", "an empty submission")
    inspection.require_invalid(_solution("controls/crashing"), "trial_run", "a crashing solution")
    if not _detects(inspection):
        return "an empty and a crashing submission are invalid and score 0"
    inspection.require_invalid(
        _solution("controls/out_of_order"), "trial_run", "a disordered answer"
    )
    return "an empty, a crashing and a disordered submission are invalid and score 0"


def scoring_controls(inspection: Inspection) -> str:
    kit = inspection.payloads["work"].items()
    files = {n.removeprefix("solution/"): data for n, data in kit if n.startswith("solution/")}
    starter, least = inspection.result(files), definition_of(inspection.task).starter_at_least
    # After the starter, by when another check has had it judged.
    name, folder = _EFFORTLESS[definition_of(inspection.task).job]
    floor = inspection.shared_judgement(_solution(folder)).result_or_raise()
    wanted = _expected(inspection, _effortless).score
    require(floor.valid, f"{name} got: {floor.summary[:200]}")
    require(floor.score == wanted, f"{name} got {floor.score}, not {wanted}")
    best = _expected(inspection, _perfect).score
    require(best > wanted, f"even the hidden labels score only {best}: they need abnormal beats")
    require(starter.valid, f"the starter got: {starter.summary[:200]}")
    require(starter.score >= least, f"the starter got {starter.score}, under {least:g}")
    return f"{name} scores {floor.score:.2f} and the kit's starter {starter.score:.2f}, of {best:g}"
