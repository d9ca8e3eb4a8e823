"""The whole tasks in the author's guide, and what `verify` says of a task."""

import json
import re

from beatforge._files import write_tree
from support import REPOSITORY, beatforge, build

BRAKING = "braking_distance"


def task_from_the_guide(task_id, root, **changes):
    """Write the task below `root`/tasks, with the files of `changes` in the place of its own."""
    page = (REPOSITORY / "docs/guides/author.md").read_text()
    files = dict(re.findall(rf"^`tasks/{task_id}/(\S+)`\n\n```\w*\n(.*?)```", page, re.M | re.S))
    folder = root / "tasks" / task_id
    write_tree(folder, {name: text.encode() for name, text in (files | changes).items()})
    return folder


def checks_of(package, *arguments, status, **options):
    """Run `verify`, and return each check's outcome by its name."""
    done = beatforge("verify", package, "--json", *arguments, status=status, **options)
    return {check["name"]: check for check in json.loads(done.stdout)["checks"]}


def built_and_checked(task, status):
    package = build(task, task.parent, task.parent.parent)
    return checks_of(package, "--tasks", task.parent, status=status)


def not_passed(checks):
    return {name: (c["id"], c["status"]) for name, c in checks.items() if c["status"] != "pass"}
