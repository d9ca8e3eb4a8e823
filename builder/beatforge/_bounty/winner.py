"""The outcome of a bounty: the earliest valid submission that met the deadline."""

from datetime import datetime
from pathlib import Path
from typing import Literal, TypedDict

from beatcommon.intake import solution_digest
from beatforge._bounty.manifest import Entry, Manifest
from beatforge._errors import UserError
from beatforge._judging.judge import Judge
from beatjudge import InvalidSubmission, staged_submission

FORMAT_VERSION = 1
EntryVerdict = Literal["valid", "invalid", "late"]


class EntryRecord(TypedDict):
    path: str
    submitted_at: str
    commitment: str
    sha256: str | None
    verdict: EntryVerdict
    valid: bool
    score: float
    failed_rules: list[str]


class BountyRecord(TypedDict):
    format_version: int
    task_id: str
    task_sha256: str
    submission_deadline: str
    outcome: Literal["winner", "no_valid_submission"]
    winner: EntryRecord | None
    submissions: list[EntryRecord]


def decide(judge: Judge, manifest: Manifest, folder: Path) -> BountyRecord:
    """Judge every submission of a bounty, and return the record that names the winner.

    The record holds nothing of this machine or this moment, so anyone can make it again.
    """
    records = [
        _record(judge, entry, folder / entry.path, manifest.submission_deadline)
        for entry in manifest.submissions
    ]
    ranked = sorted(
        (entry.submitted_at, entry.commitment, entry.path, position)
        for position, entry in enumerate(manifest.submissions)
        if records[position]["verdict"] == "valid"
    )
    if len(ranked) > 1 and ranked[0][:2] == ranked[1][:2] and ranked[0][2] != ranked[1][2]:
        raise UserError(
            f"{ranked[0][2]!r} and {ranked[1][2]!r} have the same time and commitment, so the"
            " rules cannot choose between them. Correct the manifest."
        )
    return {
        "format_version": FORMAT_VERSION,
        "task_id": judge.package.task_id,
        "task_sha256": judge.package.digest(),
        "submission_deadline": _iso(manifest.submission_deadline),
        "outcome": "winner" if ranked else "no_valid_submission",
        "winner": records[ranked[0][3]] if ranked else None,
        "submissions": records,
    }


def _record(judge: Judge, entry: Entry, location: Path, deadline: datetime) -> EntryRecord:
    # Judge the very copy that was hashed. The summary is left out: it may quote a traceback.
    try:
        with staged_submission(location.resolve(), judge.limits) as solution:
            digest = solution_digest(solution)
            result = judge.run(solution).result_or_raise()
    except InvalidSubmission as error:
        digest, valid, score, rules = None, False, 0.0, [error.rule]
    else:
        valid, score = result.valid, float(result.score)
        rules = [detail["name"] for detail in result.details if detail["status"] != "PASSED"]
    on_time: EntryVerdict = "valid" if valid else "invalid"
    return {
        "path": entry.path,
        "submitted_at": _iso(entry.submitted_at),
        "commitment": entry.commitment,
        "sha256": digest,
        "verdict": "late" if entry.submitted_at > deadline else on_time,
        "valid": valid,
        "score": score,
        "failed_rules": rules,
    }


def _iso(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def describe(record: BountyRecord) -> str:
    lines = [
        f"{entry['submitted_at']}  {entry['verdict']:<7}  {entry['path']!r}"
        + "".join(f"  (failed: {rule})" for rule in entry["failed_rules"])
        for entry in record["submissions"]
    ]
    if winner := record["winner"]:
        lines.append(f"winner: {winner['path']!r}, commitment 0x{winner['commitment']}")
    else:
        lines.append(record["outcome"])
    return "\n".join(lines)
