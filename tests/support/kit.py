"""An unpacked Work kit, as a contestant uses it."""

import json
import shutil
import sys

from beatforge._files import write_tree
from support import run


class Kit:
    def __init__(self, package, folder):
        self.folder = folder
        folder.mkdir()
        archive = package.with_name(f"{package.stem}-work.tar.gz")
        run("tar", "-xzf", archive, "--strip-components=1", "-C", folder)

    def __truediv__(self, name):
        return self.folder / name

    def run(self, *arguments, status=0, python=sys.executable, **options):
        command = "make", "-s", f"PYTHON={python}", *arguments
        return run(*command, cwd=self.folder, status=status, **options)

    def make(self, *arguments, **options):
        """All that it printed, with each run of white space as one space."""
        done = self.run(*arguments, **options)
        return " ".join((done.stdout + done.stderr).split())

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "JSON=1", **options).stdout)

    def solve(self, solution):
        """With a solution's folder, or the text of its predict.py."""
        shutil.rmtree(self / "solution")
        if isinstance(solution, str):
            write_tree(self / "solution", {"predict.py": solution.encode()})
        else:
            shutil.copytree(solution, self / "solution")

    def limit(self, **limits):
        settings = json.loads((self / "task.json").read_text())
        settings["limits"] |= limits
        (self / "task.json").write_text(json.dumps(settings))
