"""Log folders as sforge and Harbor write them."""

import json
import shutil

from beatforge._files import read_tree, write_tree
from support import ECG, TWO_DATABASES, cases
from support.standins import ALL_N

START = 1e9


class RunLog:
    def __init__(self, logs, run_id="first", task=ECG, start=START, **config):
        """`config` may name the `agent` and the `model`."""
        self.folder = logs / "runs" / run_id / task
        self.write("run_config.json", {"task_id": task, **config})
        self.write("../run_config.json", {"run_id": run_id, "tasks": {task: config}})
        self.start = start
        (self.folder / "started_at").write_text(f"2001-09-09T01:46:40\n{start}\n")

    def write(self, name, document):
        self.folder.mkdir(parents=True, exist_ok=True)
        write_tree(self.folder, {name: json.dumps(document).encode()})

    def submit(self, name, minute, score, solution=ALL_N, **report):
        """`solution` is a folder, or the code of predict.py. Returns the round's folder."""
        fields = {"valid": True, "score": score, "submitted_at": self.start + 60 * minute}
        self.write(f"submissions/{name}/report.json", fields | report)
        return self._pack(solution, self.folder / "submissions" / name).parent

    def end(self, best_round, last_state=None, **more):
        self.write("final_result.json", {"best_round": best_round, **more})
        if last_state:
            self._pack(last_state, self.folder).rename(self.folder / "final_archive.tar.gz")

    @staticmethod
    def _pack(solution, folder):
        files = {"predict.py": solution} if isinstance(solution, bytes) else read_tree(solution)
        write_tree(folder / "solution", files)
        archive = cases.pack(folder)
        shutil.rmtree(folder / "solution")
        return archive


def log_trial(folder, rewards, solution=ALL_N, task=TWO_DATABASES, model="m", **more):
    """With the fields that are read, as Harbor 0.26 writes them."""
    result = {
        "task_name": f"beatforge/{task}",
        "agent_info": {"name": "codex", "model_info": {"name": model, "provider": "p"}},
        "verifier_result": rewards and {"rewards": rewards},
        "started_at": "2026-01-01T00:00:00.5Z",
    }
    files = {"result.json": json.dumps(result | more).encode(), "config.json": b"{}"}
    write_tree(
        folder, files | {"trial.log": b""} | read_tree(solution, "artifacts/workspace/solution/")
    )
