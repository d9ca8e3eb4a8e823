"""`beatforge doctor --benchmark`: the engine, the images and the judge of an export."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from beatforge._harness.sforge.doctor import engine
from beatforge._harness.sforge.doctor.diagnosis import Diagnosis, with_the_engine
from beatforge._harness.sforge.doctor.rehearsal import Trial
from beatforge._harness.sforge.run_setup import LIMITS, memory_bytes
from beatforge._harness.sforge2.contract import TaskFile, evaluate
from beatforge._harness.sforge2.export import image_label
from beatforge._package.ledger import SIDES, Side
from beatforge._package.operator_files import Terms
from beatforge._package.reader import Package
from beatforge._status import CheckOutcome, outcome


def diagnose_export(
    package: Package, benchmark: Path, flags: Mapping[str, Any], isolated: bool = True
) -> Diagnosis:
    package.require_all_intact()
    task, limits = TaskFile.read(benchmark, package.task_id), Terms.of(package).limits
    stated = task.environment.cpus, task.environment.memory, task.judge.cpus, task.judge.memory
    config = SimpleNamespace(**{n: flags[n] or v for n, v in zip(LIMITS, stated, strict=True)})
    for side in SIDES:
        memory_bytes(config, side)
    sized = replace(task.judge, cpus=config.judge_cpu_limit, memory=config.judge_mem_limit)

    def image(client: Any, side: Side) -> Any:
        """Return the newest image that was built for this side, or None."""
        return next(iter(client.images.list(filters={"label": image_label(package, side)})), None)

    def findings(client: Any) -> Iterator[CheckOutcome]:
        info = client.info()
        yield engine.engine(client.version(), info, task.environment.platform)
        for side in SIDES:
            if found := image(client, side):
                yield outcome(f"{side} image", "pass", ", ".join(found.tags) or found.short_id)
            else:
                cure = f"Run `sforge build -b DIR --task {package.task_id}` on this ZIP's export"
                yield outcome(f"{side} image", "fail", f"the engine has none of this ZIP. {cure}")
        yield engine.cpus(info, config, limits)
        yield engine.memory(info, config, limits)

    def judge(client: Any, archive: bytes) -> Trial:
        done = evaluate(client, image(client, "judge").id, replace(task, judge=sized), archive)
        if done.result is None:
            return Trial(None, None, done.output)
        score = done.result["score"] if done.result["valid"] else None
        return Trial(score, done.result["summary"], done.output)

    return Diagnosis(with_the_engine(package, findings, judge, isolated))
