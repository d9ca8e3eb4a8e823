"""Log folders as sforge writes them."""

import json
import shutil

from beatforge._files import read_tree, write_tree
from support import ECG, cases
from support.standins import ALL_N


class RunLog:
    def __init__(self, logs, run_id="first", task=ECG, **config):
        """`config` may name the `agent` and the `model`."""
        self.folder = logs / "runs" / run_id / task
        self.write("run_config.json", {"task_id": task, **config})
        self.write("../run_config.json", {"run_id": run_id, "tasks": {task: config}})

    def write(self, name, document):
        self.folder.mkdir(parents=True, exist_ok=True)
        write_tree(self.folder, {name: json.dumps(document).encode()})

    def submit(self, name, minute, score, solution=ALL_N, **report):
        """`solution` is a folder, or the code of predict.py. Returns the round's folder."""
        fields = {"valid": True, "score": score, "submitted_at": 1e9 + 60 * minute}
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
