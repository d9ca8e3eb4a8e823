"""Checks that sforge can load the task and read its judge's result."""

import json
from dataclasses import asdict

from sforge.harness.grading import grade_output
from sforge.harness.log_parsers.structured_json import parse_structured_json

from beatforge._harness.sforge.loader import load_spec
from beatforge._harness.sforge.task_json import schema_problems
from beatforge._package.containers import PRIVATE_FOLDER
from beatforge._task.checks import require
from beatforge._task.inspection import Inspection


def upstream_loader(inspection: Inspection) -> str:
    """Loads the ZIP's tasks/ with sforge's own loader."""
    return f"sforge loads one task, with the image {load_spec(inspection.package).judge_image_key}"


def json_schema(inspection: Inspection) -> str:
    """Validates the task JSON against a JSON Schema."""
    problems = schema_problems(inspection.spec)
    require(not problems, "; ".join(problems))
    return "the task JSON states every field and meets the schema"


def upstream_parser(inspection: Inspection) -> str:
    """Judges a solution, and gives what the judge printed to sforge's own parser and grader."""
    judgement = inspection.shared_judgement(inspection.example_solution)
    result = judgement.result_or_raise()
    printed = json.loads("".join(judgement.output.splitlines()[1:-1]))
    require(parse_structured_json(judgement.output) == printed, "sforge reads another result")
    report = grade_output(load_spec(inspection.package), judgement.output, "verify").to_dict()
    details = [{k: v for k, v in d.items() if v is not None} for d in report["details"]]
    graded = report | {"details": details}
    for name, value in asdict(result).items():
        require(graded[name] == value, f"the {name} in sforge's report differs from the judge's")
    return "sforge reads back a real result unchanged"


def private_folder(inspection: Inspection) -> str:
    """Reads the Judge image's set-up and the command that starts the judge."""
    judge = inspection.spec["judge"]
    require(f"chmod 0700 {PRIVATE_FOLDER}" in judge["setup_cmds"], "set-up leaves the judge open")
    require("--mode container " in judge["eval_cmd"], "eval_cmd tells the judge not to isolate")
    return "set-up gives the judge's folder the mode 0700, and eval_cmd has --mode container"


def selection(inspection: Inspection) -> str:
    """Reads `selection` and `score_direction` in the task JSON."""
    found = inspection.spec["judge"]["selection"], inspection.spec["judge"]["score_direction"]
    require(found == ("valid_then_score", "maximize"), f"selection and direction are {found}")
    return "selection is valid_then_score, and score_direction is maximize"
