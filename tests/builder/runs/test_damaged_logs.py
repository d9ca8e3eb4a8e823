"""Logs of both harnesses, with parts copied, moved, cut short and deleted at random."""

import random
import shutil

import pytest

from beatforge import UserError
from beatforge._harness.sforge.images import hand_over
from beatforge._harness.sforge.plan import plan_runs
from beatforge._package.reader import Package
from support import ECG
from support.logs import START, RunLog, log_trial
from support.rankings import audited_entrant, ranked_as_logged

MODELS = ("m", "n")
OUTAGE = {"exception_type": "ApiError", "policy": {"has_valid_reward": False}}


def write_run(place, name, draw):
    """Returns the folder that holds all of the run."""
    model, scores = draw.choice(MODELS), draw.sample(range(20, 99), draw.randint(0, 3))
    if draw.random() < 0.3:
        rewards = {"reward": max(scores, default=0) / 100, "valid": bool(scores)}
        more = {"exception_info": OUTAGE} if draw.random() < 0.2 else {}
        started = f"2026-01-01T00:00:{name[-1]}0Z"
        log_trial(place / name, rewards, task=ECG, model=model, id=name, started_at=started, **more)
        return place / name
    config = {"timeout": draw.choice([43200] * 4 + [3600]), "internet": draw.random() < 0.15}
    log = RunLog(
        place, name, start=START + int(name[-1]), model=model, agent="claude-code", **config
    )
    for number, score in enumerate(scores, 1):
        log.submit(f"agent-{number}", number, score)
    if draw.random() < 0.8:
        log.end(f"agent-{scores.index(max(scores)) + 1}" if scores else "")
    return log.folder.parent


def damage(folder, draw):
    """Deletes or cuts short one or two parts of a run. Some of its own folder always stays."""
    for _ in range(draw.randint(1, 2)):
        part = draw.choice([p for p in sorted(folder.rglob("*")) if p.name != ECG])
        if part.is_dir():
            shutil.rmtree(part)
        elif draw.random() < 0.5:
            part.unlink()
        else:
            part.write_bytes(part.read_bytes()[: part.stat().st_size // 2])


def write_logs(root, seed, layout):
    """The `seed` decides the runs and their damage, and the `layout` where each copy lies."""
    draw, places = random.Random(seed), random.Random(layout).sample(range(100), 20)
    copies = {}
    for name in (f"run{number}" for number in range(5)):
        original = write_run(root / "made", name, draw)
        below = name if original.parent.name == "made" else f"runs/{name}"
        for _ in range(draw.randint(1, 3)):
            copy = shutil.copytree(original, root / "logs" / str(places.pop()) / below)
            if draw.random() < 0.6:
                damage(copy, draw)
            copies.setdefault(name, []).append(copy)
    return copies


def gathered(copies, folder):
    for number, copy in enumerate(copies):
        below = copy.relative_to(copy.parents[copy.parent.name == "runs"])
        shutil.copytree(copy, folder / str(number) / below)
    return folder


@pytest.fixture(scope="module")
def planned_runs(ecg_zip, tmp_path_factory):
    """Gives how many of nine runs of a model `plan` would still start."""
    hand_over(package := Package.open(ecg_zip), folder := tmp_path_factory.mktemp("plan"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SFORGE_AGENT_API_KEY", "hush")
        yield lambda model, logs: len(
            plan_runs(package, [model], folder / "experiment.yaml", 9, logs).commands
        )


@pytest.mark.parametrize(
    "seed",
    [*range(6), 38, 117, 133, *(pytest.param(n, marks=pytest.mark.slow) for n in range(200, 240))],
)
def test_each_run_is_listed_once_wherever_it_lies_and_the_commands_agree(
    seed, planned_runs, tmp_path
):
    copies = write_logs(tmp_path / "a", seed, layout=1)
    ranking = ranked_as_logged(logs := tmp_path / "a/logs")
    assert [run.id for run in ranking.runs] == sorted(copies)
    in_the_rows = {each.id for row in ranking.rows for each in row.by_run}
    assert in_the_rows | {row.run_id for row in ranking.rows} >= set(copies)

    write_logs(tmp_path / "b", seed, layout=2)
    elsewhere = ranked_as_logged(tmp_path / "b/logs")
    assert (elsewhere.csv, elsewhere.html) == (ranking.csv, ranking.html)

    for run in ranking.runs:
        target = gathered(copies[run.id], tmp_path / run.id)
        if run.round:
            standing = audited_entrant(target).standing
            assert (standing.submissions[-1].name, standing.counted) == (run.round, run.counted)
        else:
            with pytest.raises(UserError):
                audited_entrant(target)

    for model in MODELS:
        usual = [row for row in ranking.rows if row.by_run and not row.conditions]
        done = sum(row.runs for row in usual if (row.model, row.agent) == (model, "claude-code"))
        assert planned_runs(model, logs) == 9 - done
