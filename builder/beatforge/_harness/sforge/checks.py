"""Checks that sforge can load the task and read its judge's result."""

import json
from dataclasses import asdict

from sforge.harness.grading import grade_output
from sforge.harness.log_parsers.structured_json import parse_structured_json

from beatforge._files import read_tree
from beatforge._harness.sforge.loader import load_spec
from beatforge._harness.sforge.task_json import schema_problems
from beatforge._package.containers import PRIVATE_FOLDER
from beatforge._task.checks import Blocked, require
from beatforge._task.inspection import Inspection


def upstream_loader(inspection: Inspection) -> str:
    return f"sforge loads one task, with the image {load_spec(inspection.package).judge_image_key}"


def json_schema(inspection: Inspection) -> str:
    problems = schema_problems(inspection.spec)
    require(not problems, "; ".join(problems))
    return "the task JSON states every field and meets the schema"


def upstream_parser(inspection: Inspection) -> str:
    task = inspection.task
    if not task.references:
        raise Blocked(
            f"{task.folder / 'reference'} holds no solution to get a real result from."
            " Add one, as a folder in it"
        )
    judgement = inspection.shared_judgement(read_tree(task.references[0]))
    result = judgement.result_or_raise()
    printed = json.loads("".join(judgement.output.splitlines()[1:-1]))
    require(parse_structured_json(judgement.output) == printed, "sforge reads another result")
    report = grade_output(load_spec(inspection.package), judgement.output, "verify").to_dict()
    details = [{k: v for k, v in d.items() if v is not None} for d in report["details"]]
    graded = report | {"details": details}
    for name, value in asdict(result).items():
        require(graded[name] == value, f"the {name} in sforge's report differs from the judge's")
    return f"sforge reads back a real result unchanged (score {result.score:g})"


def private_folder(inspection: Inspection) -> str:
    judge = inspection.spec["judge"]
    require(f"chmod 0700 {PRIVATE_FOLDER}" in judge["setup_cmds"], "set-up leaves the judge open")
    require("--mode container " in judge["eval_cmd"], "eval_cmd does not isolate the solution")
    return "the image keeps the judge in a folder of mode 0700, and isolates the solution"


def selection(inspection: Inspection) -> str:
    found = inspection.spec["judge"]["selection"], inspection.spec["judge"]["score_direction"]
    require(found == ("valid_then_score", "maximize"), f"selection and direction are {found}")
    return "the best valid score is kept"
