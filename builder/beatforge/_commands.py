"""What each command prints. Imports are late, so that a command loads only what it uses."""

import json
import shlex
import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

import beatforge
from beatcommon.output import show
from beatforge._judging.judge import open_judge
from beatforge._judging.packages import install_packages, package_differences
from beatforge._library import csv_beside
from beatforge._package.reader import Package
from beatforge._progress import Bars
from beatforge._text import printable

_EXIT_STATUS = {"pass": 0, "fail": 1, "blocked": 3}


def _opened_with_warnings(options: Namespace) -> Package:
    """Before the work begins, which may take an hour."""
    opened = Package.open(options.zip)
    for difference in package_differences(opened):
        show(f"warning: {difference}", sys.stderr)
    if options.no_isolation:
        show("warning: the solution runs without isolation, with your rights", sys.stderr)
    return opened


def _show(options: Namespace, as_json: object, as_text: str) -> None:
    show(json.dumps(as_json, indent=2, allow_nan=False) if options.json else as_text)


def package(options: Namespace) -> int:
    with Bars() as progress:
        built = beatforge.build(
            options.task,
            source=options.source,
            out=options.out,
            payload_url=options.payload_url,
            platform=options.platform,
            progress=progress,
        )
    for title, path in (("Package", built.zip), ("Work kit", built.kit)):
        show(f"{title + ':':<9} {path} ({path.stat().st_size / 1e6:.1f} MB)")
    return 0


def pin(options: Namespace) -> int:
    with Bars() as progress:
        files = beatforge.pin(options.task, source=options.source, progress=progress)
    for file in files:
        notes = [f"{file.count:,} pins"]
        if file.confirmed is not None:
            notes.append(("as in" if file.confirmed else "the source has no") + " SHA256SUMS.txt")
        if file.changed:
            notes.append(f"{len(file.changed):,} CHANGED, such as {file.changed[0]}")
        show("\n".join([f"{file.path}: {'; '.join(notes)}", *map(printable, file.notes)]))
        for warning in file.warnings:
            show(f"warning: {printable(warning)}", sys.stderr)
    if not files:
        show("The task has no source files and no arrays, so there is nothing to pin.")
    return 0


def verify(options: Namespace) -> int:
    verification = beatforge.verify(options.zip, tasks=options.tasks)
    _show(options, verification.as_json(), verification.as_text())
    return _EXIT_STATUS[verification.status]


def judge(options: Namespace) -> int:
    opened = _opened_with_warnings(options)
    try:
        judgement = beatforge.judge(
            opened,
            options.submission,
            limits=dict(options.limit),
            isolated=not options.no_isolation,
        )
    except beatforge.JudgeFault as fault:
        assert fault.judgement
        judgement = fault.judgement
    show(judgement.output.removesuffix("\n"))
    return judgement.status


def install(options: Namespace) -> int:
    install_packages(Package.open(options.zip), options.packages)
    return 0


def images(options: Namespace) -> int:
    from beatforge._harness.sforge.images import build_images

    opened = Package.open(options.zip)
    show(f"Building the images of {opened.task_id}. The first time takes a few minutes.")
    show(build_images(opened, options.out or options.zip.parent / opened.task_id))
    return 0


def doctor(options: Namespace) -> int:
    from beatforge._harness.sforge.doctor.diagnosis import diagnose
    from beatforge._harness.sforge.run_setup import LIMITS

    flags = {name: getattr(options, name) for name in (*LIMITS, "agent_model", "agent")}
    diagnosis = diagnose(Package.open(options.zip), flags, options.experiment)
    _show(options, diagnosis.as_json(), diagnosis.as_text())
    return _EXIT_STATUS[diagnosis.status]


def plan(options: Namespace) -> int:
    from beatforge._harness.sforge.plan import plan_runs

    opened = Package.open(options.zip)
    found = plan_runs(opened, options.models, options.experiment, options.runs, options.logs)
    for remark in found.remarks:
        show(printable(remark), sys.stderr)
    for command in found.commands:
        show(command)
    return 0


def export(options: Namespace) -> int:
    from beatforge._package.operator_files import NO_REFERENCE, reference_solution

    opened = Package.open(options.zip)
    folder = beatforge.export(
        opened, out=options.out, format=options.format, open_network=options.open_network
    )
    if options.open_network:
        show(
            "warning: the agent can download the hidden data, if it is public. Close its network,"
            " and give `harbor run` the option --ak disable_web_search=true",
            sys.stderr,
        )
    show(f"Harbor task: {folder}. Keep it from contestants: tests/ holds the judge.")
    if reference_solution(opened):
        show(f"Try it with: harbor run -p {shlex.quote(str(folder))} -a oracle")
    else:
        show(f"warning: Harbor's oracle has at most the starter: {NO_REFERENCE}", sys.stderr)
    return 0


def audit(options: Namespace) -> int:
    name = options.target.resolve().name.removesuffix(".tar.gz")
    report = options.out or Path(f"{name}-audit.html")
    opened = _opened_with_warnings(options)
    with Bars() as progress:
        outcome = beatforge.audit(
            opened,
            options.target,
            source=options.source,
            out=report,
            isolated=not options.no_isolation,
            tasks=options.tasks,
            progress=progress,
        )
    _show(
        options, outcome.findings | {"report": str(report)}, f"{outcome.summary}\nReport: {report}"
    )
    return 0


def rank(options: Namespace) -> int:
    opened = _opened_with_warnings(options)
    with Bars() as progress:
        ranking = beatforge.rank(
            opened,
            options.targets,
            source=options.source,
            out=options.out,
            isolated=not options.no_isolation,
            tasks=options.tasks,
            progress=progress,
        )
    files = {"report": str(options.out), "csv": str(csv_beside(options.out))}
    text = f"{ranking.summary}\nPage: {files['report']}\nCSV:  {files['csv']}"
    _show(options, ranking.as_json() | files, text)
    return 0


def winner(options: Namespace) -> int:
    from beatforge._bounty.manifest import read_manifest
    from beatforge._bounty.winner import decide, describe

    manifest = read_manifest(options.manifest)
    with open_judge(_opened_with_warnings(options), isolated=not options.no_isolation) as ready:
        record = decide(ready, manifest, options.manifest.parent)
    _show(options, record, describe(record))
    return 0


def ladder(options: Namespace) -> int:
    from beatforge._judging.ladder import climb, describe, plot
    from beatforge._task.discovery import load_task

    with open_judge(_opened_with_warnings(options), isolated=not options.no_isolation) as ready:
        task = load_task(ready.package.task_id, options.tasks)
        results = climb(ready, [task.path("starter"), *task.references])
    _show(options, {name: asdict(result) for name, result in results.items()}, describe(results))
    if options.plot:
        plot(results, options.plot)
    return 0
