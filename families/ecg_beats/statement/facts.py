"""The statement's figures, from the training records and the card. They show no hidden record."""

from collections import Counter
from collections.abc import Mapping
from statistics import median

from beatforge.plugin import UNTOUCHED, Card
from beatkit import detections, holter, scoring
from beatkit.records import SAMPLING_RATE, most_eventful

from ..records.definition import HeartbeatDefinition, Rung
from ..records.encoding import EncodedRecord
from ..records.roles import SYMBOLS, Role

# Past this share of a class, the fold that tests a record has too little of it to learn from.
_LOPSIDED_SHARE = 0.8


def ladder_of(definition: HeartbeatDefinition, card: Card | None) -> list[tuple[str, Rung]]:
    """Return the rows of the statement's table, with the card's scores and the lowest first."""
    rungs = (rung for rung in card.rungs if rung.valid) if card else ()
    measured = (("starter" if rung.name == UNTOUCHED else rung.name, rung) for rung in rungs)
    return [
        (name, Rung(method=definition.ladder[name].method, local=rung.local, hidden=rung.score))
        for name, rung in measured
        if name in definition.ladder
    ]


def prompt_facts(
    definition: HeartbeatDefinition, training: Mapping[str, EncodedRecord]
) -> dict[str, object]:
    by_record = {name: Counter(record.labels.tolist()) for name, record in training.items()}
    beats = sum(by_record.values(), Counter[str]())
    hidden = definition.in_role(Role.HIDDEN)
    return {
        "scoring": scoring,
        "holter": holter,
        "detections": detections,
        "formula": definition.formula,
        "function": definition.task_job.function,
        "adds_noise": definition.task_job.adds_noise,
        "symbols": SYMBOLS,
        "fs": SAMPLING_RATE,
        "training": definition.title(Role.TRAIN),
        "hidden": definition.title(Role.HIDDEN),
        "training_count": len(training),
        "hidden_count": len(hidden),
        "groups_patients": any(record.patient for record in definition.all_records),
        "hidden_recorders": len({record.database.name for record in hidden}),
        "hidden_mix": Counter(record.database.title for record in hidden),
        "training_mix": Counter(each.database.title for each in definition.in_role(Role.TRAIN)),
        "withheld_titles": list(
            dict.fromkeys(
                f"the {r.database.title}" for r in definition.all_records if r.role != Role.TRAIN
            )
        ),
        "is_audited": bool(definition.in_role(Role.SEALED)),
        "usual_seconds": median(record.seconds for record in training.values()),
        "lead_pairs": [
            pair for pair, _ in Counter(r.leads for r in training.values()).most_common()
        ],
        "beats": beats,
        "example_record": most_eventful({name: r.labels for name, r in training.items()}),
        "lopsided": [
            (name, label, counts[label] / beats[label])
            for name, counts in by_record.items()
            for label in scoring.SCORED_CLASSES[definition.formula]
            if counts[label] > _LOPSIDED_SHARE * beats[label] and len(training) > 1
        ],
    }
