"""Checks that sforge can load the task and read its judge's result."""

import json
from dataclasses import asdict

from sforge.harness.grading import grade_output
from sforge.harness.log_parsers.structured_json import parse_structured_json

from beatforge._files import read_tree
from beatforge._spec import PRIVATE_FOLDER, schema_problems
from beatforge._upstream import load_spec
from beatforge._verify.model import Check, Inspection, Verdict, require


def upstream_loader(zip_: Inspection) -> str:
    return f"sforge loads one task, with the image {load_spec(zip_.package).judge_image_key}"


def json_schema(zip_: Inspection) -> str:
    problems = schema_problems(zip_.spec)
    require(not problems, "; ".join(problems))
    return "the task JSON states every field and meets the schema"


def upstream_parser(zip_: Inspection) -> str:
    judgement = zip_.judgement(read_tree(zip_.task.references[0]))
    result = judgement.verdict()
    printed = json.loads("".join(judgement.output.splitlines()[1:-1]))
    require(parse_structured_json(judgement.output) == printed, "sforge reads another result")
    report = grade_output(load_spec(zip_.package), judgement.output, "verify").to_dict()
    details = [{k: v for k, v in d.items() if v is not None} for d in report["details"]]
    graded = report | {"details": details}
    for name, value in asdict(result).items():
        require(graded[name] == value, f"the {name} in sforge's report differs from the judge's")
    return f"sforge reads back a real result unchanged (score {result.score:g})"


def private_folder(zip_: Inspection) -> str:
    judge = zip_.spec["judge"]
    require(f"chmod 0700 {PRIVATE_FOLDER}" in judge["setup_cmds"], "set-up leaves the judge open")
    require("--mode container " in judge["eval_cmd"], "eval_cmd does not isolate the solution")
    return "the image keeps the judge in a folder of mode 0700, and isolates the solution"


def selection(zip_: Inspection) -> str:
    found = zip_.spec["judge"]["selection"], zip_.spec["judge"]["score_direction"]
    require(found == ("valid_then_score", "maximize"), f"selection and direction are {found}")
    return "the best valid score is kept"


CHECKS = [
    Check("R01", Verdict.SCHEMA, upstream_loader),
    Check("R03", Verdict.SCHEMA, json_schema),
    Check("R04", Verdict.SCHEMA, upstream_parser),
    Check("R10", Verdict.SCHEMA, private_folder),
    Check("R11", Verdict.SCHEMA, selection),
    Check("B01", Verdict.SCHEMA, selection),
]
