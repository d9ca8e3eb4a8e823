"""An export for EdgeBench, built and judged by the contract of sforge 2."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

from beatcommon.installing import torch_index_options
from beatforge._harness.sforge2.contract import TaskFile, evaluate
from beatforge._package.reader import Package
from beatjudge._isolation import landlock
from e2e.engine import export_base
from support import SOLUTIONS, beatforge, cases
from support import stage as stage_script

FORGER = cases.Case("forge_the_result", lambda to: cases.copy_solution(SOLUTIONS / "forging", to))


class Exported:
    def __init__(self, package, folder, client, base=None):
        beatforge("export", package, "--format", "edgebench", "--out", folder)
        task_id = Package.open(package).task_id
        self.package, self.folder, self.client = package, folder, client
        self.task, self.context = TaskFile.read(folder, task_id), folder / "tasks" / task_id
        # As a checkout under umask 077 has it.
        for path in self.context.rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o600)
        arguments = {
            "BASE_IMAGE": base or export_base(client),
            "TORCH_INDEX_OPTIONS": " ".join(torch_index_options()),
        }
        self.work, self.judge = (
            client.images.build(
                path=str(self.context),
                dockerfile=f"{side}/Dockerfile",
                buildargs=arguments,
                rm=True,
            )[0]
            for side in ("environment", "judge")
        )

    def evaluate(self, archive, **changes):
        task = replace(self.task, judge=replace(self.task.judge, **changes))
        return evaluate(self.client, self.judge.id, task, archive.read_bytes())

    def result_of(self, solution, folder, **changes):
        cases.copy_solution(solution, folder / "solution")
        return self.evaluate(cases.pack(folder), **changes).result

    def check(self, case, folder, all_n_score):
        """The result file says what the judge printed, and that is what the case is owed."""
        submission = case.make(folder)
        stage = shlex.quote(Path(stage_script.__file__).read_text())
        limits = " ".join(f"--limit {limit}" for limit in case.limits)
        # The worst that an operator or a harness could leave there.
        worst_case = "chmod 777 /opt/sforge; echo '{\"score\": 100}' > /opt/sforge/result.json"
        command = f"python -I -c {stage} /srv/stage /workspace/solution {self.task.judge.cmd}"
        done = self.evaluate(
            cases.pack(folder) if submission.is_dir() else submission,
            cmd=f"{worst_case}; {command} {limits}",
        )
        stopped_since, reached = cases.NEEDS_LANDLOCK.get(case.name, (0, []))
        if landlock.version() >= stopped_since:
            case.check(done.output, all_n_score)
            reached = []
        printed = cases.contained_result(done.output, reached)
        assert done.result | {"pass_rate": printed["pass_rate"]} == printed

    def diagnosis(self, *flags, status=0):
        arguments = "doctor", self.package, "--benchmark", self.folder, "--json", *flags
        found = json.loads(beatforge(*arguments, status=status).stdout)["findings"]
        return {each["check"]: (each["status"], each["detail"]) for each in found}
