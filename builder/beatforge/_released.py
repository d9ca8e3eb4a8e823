"""Ranks the runs of a family that has the step `measure` and no `rank`."""

from beatforge._folders import PROJECT
from beatforge._runs.outcomes import Ranking
from beatforge._task.family import AuditRequest, RankRequest
from beatforge._task.modules import import_from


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
