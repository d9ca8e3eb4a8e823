"""A package as a benchmark folder in EdgeBench's format, made from the ZIP alone."""

import re
from pathlib import Path

from beatcommon.environment import path_file_lines
from beatcommon.installing import DEFAULT_TORCH_INDEX
from beatcommon.limits import SPARE_MB
from beatforge._errors import PackageError, UserError
from beatforge._files import Files, in_folder, sha256, to_json
from beatforge._harness.packages import BASE_IMAGE, BASE_PLATFORM, TEMPLATES, Locks
from beatforge._harness.sforge.run_commands import run_options
from beatforge._harness.sforge2.blobs import split_for_git
from beatforge._package import containers
from beatforge._package.card import CARD, Card, subject_digest
from beatforge._package.ledger import NOTICE, SIDES, Side
from beatforge._package.operator_files import (
    Terms,
    about,
    optional_file,
    reference_solution,
    task_json,
)
from beatforge._package.reader import Package
from beatforge._templates import render

RESULT = "/opt/sforge/result.json"
_JUDGE_ROOT = "/judge"
_HERE = Path(__file__).parent


def image_label(package: Package, side: Side) -> str:
    """Return the label by which the doctor finds an image, as sforge makes up its own tags."""
    held = [package.payload_name(each) for each in SIDES if side in (each, "judge")]
    return f"beatforge.{side}={sha256(to_json([package.ledger['files'][n] for n in held]))}"


def card_in(package: Package) -> Card | None:
    """Return the ZIP's card, or None if it has none or the task has changed since."""
    data = optional_file(package, CARD)
    card = Card.parse(data, f"{CARD} in {package.path}") if data else None
    return card if card and card.subject_sha256 == subject_digest(package) else None


def benchmark_folder(package: Package, card: Card | None) -> Files:
    package.require_all_intact()
    spec, terms, locks = task_json(package), Terms.of(package), Locks.of(package)
    if spec["platform"] != BASE_PLATFORM:
        raise PackageError(
            f"{package.path} is for {spec['platform']}, and EdgeBench's base image for"
            f" {BASE_PLATFORM}. Build it again without --platform."
        )
    if locks.complaint:
        raise PackageError(f"EdgeBench wants locked packages, but {locks.complaint}.")
    if card and card.subject_sha256 != subject_digest(package):
        raise UserError(
            f"the card is not that of {package.path}: the task, its version, data, limits or"
            " solutions differ. Measure it again, with `beatforge ladder ZIP --card`."
        )
    trees = work, judge, _ = split_for_git(
        {
            "environment/workspace": dict(package.payload_files("work")),
            "judge/grader": dict(package.payload_files("judge")),
            "solution/reference": reference_solution(package),
        }
    )
    values = {
        "task_id": package.task_id,
        "name": spec["name"],
        "about": (facts := about(package)),
        "known_issues": facts["known_issues"],
        "changes_newest_first": sorted(facts["changes"], key=_numbers, reverse=True),
        "card": card or card_in(package),
        "notice": NOTICE,
        "digest": package.digest(),
        "ledger": package.ledger,
        "base_image": BASE_IMAGE,
        "platform": BASE_PLATFORM,
        "locks": locks,
        "torch_index": ["--index-url", DEFAULT_TORCH_INDEX],
        "labels": {side: image_label(package, side) for side in SIDES},
        "work": work,
        "judge": judge,
        "has_reference": bool(trees[-1].files),
        "blobs": [tree for tree in trees if tree.blob],
        "workspace": containers.WORKSPACE,
        "path_file": path_file_lines(containers.WORKSPACE),
        "root": _JUDGE_ROOT,
        "judge_command": containers.judge_command(_JUDGE_ROOT),
        "result": RESULT,
        "spare_mb": SPARE_MB,
        "terms": terms,
        "run": terms.agent_run,
        "options": run_options(terms.agent_run),
    }

    def filled(template: str) -> bytes:
        return render(_HERE / "templates" / f"{template}.j2", [TEMPLATES], **values).encode()

    task = {
        "task.toml": filled("task.toml"),
        "instruction.md": spec["work"]["agent_query"].encode(),
        "NOTES.md": filled("NOTES.md"),
        # Without this, git may change the line ends of scripts and of pinned data.
        ".gitattributes": b"* -text\n",
        ".gitignore": "".join(f"/{t.blob_path}\n" for t in trees if t.blob).encode(),
        **{name: package.read(name) for name in ("ATTRIBUTION.md", "LICENSE")},
        "environment/Dockerfile": filled("work.Dockerfile"),
        **in_folder("environment/", locks.of_both_images),
        "judge/Dockerfile": filled("judge.Dockerfile"),
        **in_folder("judge/", locks.of_the_judge),
        "judge/run.sh": filled("run.sh"),
        "judge/write_result.py": (_HERE / "write_result.py").read_bytes(),
        **{name: data for tree in trees for name, data in tree.files.items()},
    }
    return {
        "benchmark.toml": b'name = "beatforge"\n',
        "bases/python/Dockerfile": filled("base.Dockerfile"),
        **in_folder(f"tasks/{package.task_id}/", task),
    }


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall("[0-9]+", version)]
