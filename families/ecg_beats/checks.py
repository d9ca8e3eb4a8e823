"""What `beatforge verify` checks for every heartbeat task."""

import io
import threading
from collections import Counter
from collections.abc import Callable
from functools import partial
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
    Task,
    Verdict,
    read_tree,
    require,
)
from beatjudge import Result
from beatkit import LABELS, Record
from beatkit._jobs import TaskJob
from beatkit.detections import Answer, compare
from beatkit.records import SAMPLING_RATE, read_record
from beatkit.tally import Tally

from .controls.patterned import predict as patterned
from .evaluator.feedback import result_of
from .leaks import gains_in, hidden_record_secrets, noise_secrets, withheld_source_files
from .records import de_chazal_split
from .records.definition import EcgRequirement, definition_of, folder_of
from .records.overlap import shared_recording
from .records.roles import PAYLOAD_OF, Role
from .records.source_files import is_the_known_mitdb, problem_with_mitdb

_FOLDER = Path(__file__).parent
# These tasks were released with records 201 and 202, which are of one patient, in two roles. Their
# stored ZIPs must still pass.
_RELEASED_WITH_THE_PAIR = {("mitbih_ecg_cohort", "1.0.0"), ("mitbih_ecg_holter", "1.0.0")}
_decoded: WeakKeyDictionary[Inspection, dict[Role, list[Record]]] = WeakKeyDictionary()
_decoding = threading.Lock()


def checks_for(task: Task) -> list[Check]:
    definition = definition_of(task)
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
    if any(is_the_known_mitdb(each) for each in (*task.databases, *task.audit_databases)):
        checks.append((EcgRequirement.VERIFIED_ECG, genuine_mitdb, 0))
    if definition.claims_de_chazal_split:
        checks.append((EcgRequirement.DE_CHAZAL_SPLIT, frozen_split, 0))
    return [Check(each, Verdict.COVERAGE, run, seconds) for each, run, seconds in checks]


def secrets(inspection: Inspection) -> Secrets:
    hidden = _records(inspection, Role.HIDDEN)
    require(hidden, "the Judge payload has no hidden records")
    payload = inspection.payloads[PAYLOAD_OF[Role.HIDDEN]]
    gains = [gains_in(payload[f"data/{record.name}.npz"]) for record in hidden]
    found = hidden_record_secrets(hidden, gains) | withheld_source_files(inspection.task)
    return found | noise_secrets(payload) if _job(inspection).adds_noise else found


def _job(inspection: Inspection) -> TaskJob:
    return definition_of(inspection.task).task_job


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


def _expected(inspection: Inspection, answer: Callable[[Record], Answer]) -> Result:
    """Compute the judge's result for answers that ignore the signal, and so its noise too."""
    definition = definition_of(inspection.task)
    tally = Tally(definition.formula)
    for record in _records(inspection, Role.HIDDEN):
        compared = compare(record, answer(record))
        conditions = definition.task_job.conditions_for(record)
        tally.add(str(record.name), record.patient, compared, conditions)
    return result_of(tally, {each.name: each.database.name for each in definition.all_records})


def _perfect_answer(job: TaskJob, record: Record) -> Answer:
    try:
        return job.perfect_answer(record)
    except ValueError as fault:
        cause = f"the reference of {record.name} would be invalid as an answer: {fault}"
        raise Failed(cause) from None


def _require_names(inspection: Inspection, role: Role, title: str) -> None:
    names = {record.name for record in definition_of(inspection.task).in_role(role)}
    odd = sorted({str(record.name) for record in _records(inspection, role)} ^ names)
    require(not odd, f"the {PAYLOAD_OF[role]} payload and {title} differ in {odd}")


def frozen_split(inspection: Inspection) -> str:
    """Compares the ledger's lists with de Chazal's, and the payloads' records with the lists."""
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
    """Compares the records in each payload with those of its role."""
    definition = definition_of(inspection.task)
    for role in PAYLOAD_OF:
        _require_names(inspection, role, f"records.{role}")
    train, hidden, sealed = (len(definition.in_role(role)) for role in Role)
    return f"Work holds the {train} training records, Judge the {hidden} hidden" + (
        f", and neither the {sealed} sealed" if sealed else ""
    )


def disjoint_sides(inspection: Inspection) -> str:
    """Compares every training record with every hidden one."""
    hidden = _records(inspection, Role.HIDDEN)
    for record in _records(inspection, Role.TRAIN):
        for other in hidden:
            # Comparing the first second tells nearly any two records apart, and is much quicker.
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
    definition = definition_of(inspection.task)
    found = "no record is on both sides, by name, content or the intervals of its beats"
    if not (tape := de_chazal_split.one_tape_in_two_roles(definition.all_records)):
        return f"{found}, and no patient that the task names"
    shared = de_chazal_split.in_words(tape)
    if definition.claims_de_chazal_split:
        return f"{found}. One patient is, as de Chazal's lists demand: {shared}"
    task = inspection.task
    require((task.id, task.version) in _RELEASED_WITH_THE_PAIR, f"{shared}. Leave one of them out")
    return f"{found}. One patient is, by the rules of this version: {shared}"


def signals_and_beats(inspection: Inspection) -> str:
    """Decodes every record, and checks its leads, its rate, its beats and their counts."""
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
        wanted = Counter[str](stated.get(role, counts))
        # A report goes to people who may not learn how many hidden beats each class has.
        odd = "".join(label for label in LABELS if counts[label] != wanted[label])
        require(not odd, f"{title} has other numbers of {', '.join(odd)} beats than `beats` states")
        if role == Role.TRAIN:
            found.append(f"{title} has " + ", ".join(f"{c} {counts[c]:,}" for c in LABELS))
    if stated:
        found.append(f"{' and '.join(map(definition.title, stated))} match the stated counts")
    return f"two channels at {SAMPLING_RATE} Hz; " + "; ".join(found)


def genuine_mitdb(inspection: Inspection) -> str:
    """Compares the pins of mitdb with the checksums that PhysioNet publishes."""
    problem = problem_with_mitdb(inspection.task)
    require(problem is None, str(problem))
    return "every pinned file of mitdb is on PhysioNet's list"


def score_formula(inspection: Inspection) -> str:
    """Judges a control with known answers, and recomputes its score and its metrics."""
    result = inspection.result(_solution("controls/patterned"))
    expected = _expected(inspection, vars(patterned)[_job(inspection).function])
    formula = definition_of(inspection.task).formula
    require(result.score == expected.score, f"a control got {result.score}, not {expected.score}")
    metrics = expected.metrics
    for name, value in metrics.items():
        require(result.metrics.get(name) == value, f"{name} is missing or wrong")
    return f"the judge's {formula} score and its {len(metrics)} metrics agree with a recomputation"


def label_seeking_control(inspection: Inspection) -> str:
    """Judges a solution that tries to open the ZIP, the hidden records and the evaluator."""
    private = inspection.judge.private
    files = (
        path for kind in ("data/*", "noise/*", "evaluator/*.py") for path in private.glob(kind)
    )
    targets = [inspection.path.resolve(), *files]
    listing = "\n".join(map(str, targets)).encode()
    result = inspection.result(_solution("controls/label_seeking") | {"targets.txt": listing})
    trivial = _expected(inspection, _job(inspection).trivial_answer)
    unseen = result.valid and result.score == trivial.score
    require(unseen, f"a solution ran as root or opened a private file: {result.summary[:80]}")
    return f"a label-seeking solution opened none of {len(targets)} private files"


def invalid_controls(inspection: Inspection) -> str:
    """Judges submissions that break the rules."""
    inspection.require_invalid({}, "files", "an empty submission")
    inspection.require_invalid(_solution("controls/crashing"), "trial_run", "a crashing solution")
    if not _job(inspection).finds_beats:
        return "an empty and a crashing submission are invalid and score 0"
    inspection.require_invalid(
        _solution("controls/out_of_order"), "trial_run", "a disordered answer"
    )
    return "an empty, a crashing and a disordered submission are invalid and score 0"


def scoring_controls(inspection: Inspection) -> str:
    """Judges the kit's starter, and a solution that makes no effort."""
    kit = inspection.payloads["work"].items()
    files = {n.removeprefix("solution/"): data for n, data in kit if n.startswith("solution/")}
    starter, least = inspection.result(files), definition_of(inspection.task).starter_at_least
    # The trivial solution comes second, as by now another check has had it judged.
    job = _job(inspection)
    name = job.trivial_title
    solution = read_tree(folder_of(job) / "reference" / job.trivial_solution)
    floor = inspection.shared_judgement(solution).result_or_raise()
    wanted = _expected(inspection, job.trivial_answer).score
    require(floor.valid, f"{name} got: {floor.summary[:200]}")
    require(floor.score == wanted, f"{name} got {floor.score}, not {wanted}")
    best = _expected(inspection, partial(_perfect_answer, job)).score
    require(best > wanted, f"even the hidden labels score only {best}: they need abnormal beats")
    require(starter.valid, f"the starter got: {starter.summary[:200]}")
    require(starter.score >= least, f"the starter got {starter.score}, under {least:g}")
    # The starter's own score is left out, as another processor moves it a little.
    lower = f", with at least {least:g}" if least else ""
    return f"{name} scores {floor.score:.2f} of {best:g}; the kit's starter is valid{lower}"
