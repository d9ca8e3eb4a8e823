"""What earlier releases promised to families and tasks, and the core itself has no use for."""

from enum import StrEnum
from typing import TYPE_CHECKING

from beatforge._folders import PROJECT
from beatforge._runs.outcomes import Ranking
from beatforge._task import checks
from beatforge._task.family import AuditRequest, RankRequest
from beatforge._task.modules import import_from

_OF_THE_ECG_FAMILY = {
    "DE_CHAZAL_SPLIT": "R06",
    "VERIFIED_ECG": "R07",
    "DISJOINT_RECORDS": "R08",
    "POOLED_FORMULA": "R09",
}

if TYPE_CHECKING:
    Requirement = checks.Requirement
else:
    _IDS = {each.name: each.value for each in checks.Requirement} | _OF_THE_ECG_FAMILY
    Requirement = StrEnum("Requirement", _IDS, module=__name__)


def rank_by_measure(request: RankRequest, source: str | None) -> Ranking:
    """A family that has `measure` and no `rank` gets the ECG family's table and page."""
    task, judge, place = request.task, request.judge, (request.checkpoints, request.progress)
    requests = [
        AuditRequest(task, judge, source, each.submissions, bool(each.run), *place, each.run)
        for each in request.entrants
        if each.submissions
    ]
    measurements = task.family.measure(requests) if requests else []
    pipeline = import_from(PROJECT / "families/ecg_beats", "results.pipeline")
    ranking: Ranking = pipeline.written_ranking(request, measurements)
    return ranking
