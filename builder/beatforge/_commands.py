"""What each command prints. Imports are late, so that a command loads only what it uses."""

import json
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import beatforge
from beatcommon.output import escaped, show
from beatcommon.scratch import write_atomically
from beatforge._judging.judge import Judge
from beatforge._judging.packages import install_packages, package_differences
from beatforge._library import chosen_source, task_and_judge
from beatforge._outputs import CARD_JSON, CARD_PAGE, LADDER_PLOT, csv_beside, require_replaceable
from beatforge._package.reader import Package
from beatforge._progress import Bars
from beatforge._text import printable

if TYPE_CHECKING:
    from beatforge._task.task import Task

_EXIT_STATUS = {"pass": 0, "fail": 1, "blocked": 3}
_WITHOUT_ISOLATION = (
    "warning: the solution runs without isolation, with your rights, and so does the ZIP's code"
)


def _opened_with_warnings(options: Namespace) -> Package:
    """Open the ZIP and print its warnings now, so that the user sees them before a long run."""
    opened = Package.open(options.zip)
    for difference in package_differences(opened):
        show(f"warning: {difference}", sys.stderr)
    if options.no_isolation:
        show(_WITHOUT_ISOLATION, sys.stderr)
    return opened


def _show(options: Namespace, as_json: object, as_text: str) -> None:
    show(json.dumps(as_json, indent=2, allow_nan=False) if options.json else escaped(as_text))


@contextmanager
def _naming_the_ways_without_a_download() -> Iterator[None]:
    try:
        yield
    except beatforge.SourceError as error:
        raise beatforge.SourceError(
            f"{error}\nIn make, SOURCE= names a copy of the data. `make demo` needs no data: it"
            " builds another task, on simulated patients."
        ) from None


def package(options: Namespace) -> int:
    with Bars() as progress, _naming_the_ways_without_a_download():
        built = beatforge.build(
            options.task,
            source=options.source,
            out=options.out,
            payload_url=options.payload_url,
            judge_payload_url=options.judge_payload_url,
            platform=options.platform,
            progress=progress,
        )
    for warning in built.warnings:
        show(f"warning: {printable(warning)}", sys.stderr)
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
        show("The task has no source files and makes no data, so there is nothing to pin.")
    return 0


def verify(options: Namespace) -> int:
    verification = beatforge.verify(options.zip, out=options.out, tasks=options.tasks)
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
    show(escaped(judgement.output.removesuffix("\n")))
    return judgement.status


def install(options: Namespace) -> int:
    if left_out := install_packages(Package.open(options.zip), options.packages):
        command = ["beatforge", "install", str(options.zip), *(pin.name for pin in left_out)]
        pins = ", ".join(map(str, left_out))
        show(printable(f"Not installed, as they are not beatforge's own pins: {pins}"), sys.stderr)
        show("A package can run any code with your rights. If you trust these, run:", sys.stderr)
        show(printable(f"  {shlex.join(command)}"), sys.stderr)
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
    from beatforge._harness.sforge2.doctor import diagnose_export

    flags = {name: getattr(options, name) for name in (*LIMITS, "agent_model", "agent")}
    opened, isolated = Package.open(options.zip), not options.no_isolation
    if not isolated:
        show(_WITHOUT_ISOLATION, sys.stderr)
    if not options.benchmark:
        diagnosis = diagnose(opened, flags, options.experiment, isolated)
    elif options.experiment or options.agent or options.agent_model:
        raise beatforge.UserError(
            "with --benchmark, doctor checks no agent. Leave out --experiment, --agent and --model."
        )
    else:
        diagnosis = diagnose_export(opened, options.benchmark, flags, isolated)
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
    opened = Package.open(options.zip)
    chosen = {name: getattr(options, name) for name in ("out", "format", "open_network", "card")}
    folder = beatforge.export(opened, **chosen)
    (_after_harbor if options.format == "harbor" else _after_edgebench)(options, opened, folder)
    return 0


def _after_harbor(options: Namespace, opened: Package, folder: Path) -> None:
    from beatforge._harness.packages import Locks
    from beatforge._package.operator_files import NO_REFERENCE, reference_solution

    if options.open_network:
        show(
            "warning: the agent can download the hidden data, if it is public. Close its network,"
            " and give `harbor run` the option --ak disable_web_search=true",
            sys.stderr,
        )
    if complaint := Locks.of(opened).complaint:
        show(f"warning: the images will not check their packages, as {complaint}", sys.stderr)
    show(f"Harbor task: {folder}. Keep it from contestants: tests/ holds the judge.")
    if reference_solution(opened):
        show(f"Try it with: harbor run -p {shlex.quote(str(folder))} -a oracle")
    else:
        show(f"warning: Harbor's oracle has at most the starter: {NO_REFERENCE}", sys.stderr)


def _after_edgebench(options: Namespace, opened: Package, folder: Path) -> None:
    from beatforge._harness.sforge2.export import card_in

    if not (options.card or card_in(opened)):
        show(
            "warning: NOTES.md has no task card, as the ZIP has none that fits it. Measure one with"
            " `beatforge ladder ZIP --card`, and export again with --card",
            sys.stderr,
        )
    task, place = folder / "tasks" / opened.task_id, shlex.quote(str(folder))
    show(f"EdgeBench task: {task}. Keep it from contestants: judge/ holds the hidden data.")
    show(f"With sforge 2:  sforge build -b {place} --task {opened.task_id}")
    show(f"Then check it:  beatforge doctor {shlex.quote(str(options.zip))} --benchmark {place}")


def _page_on_the_target(options: Namespace, kind: str) -> Path:
    name = options.target.resolve().name.removesuffix(".tar.gz")
    return Path(options.out or f"{name}-{kind}.html")


def _show_with_its_files(
    options: Namespace, page: Path, as_json: dict[str, object], text: str
) -> None:
    files = {"report": str(page), "csv": str(csv_beside(page))}
    _show(options, as_json | files, f"{text}\nPage: {files['report']}\nCSV:  {files['csv']}")


def evaluate(options: Namespace) -> int:
    page = _page_on_the_target(options, "evaluation")
    if options.no_isolation:
        show(_WITHOUT_ISOLATION, sys.stderr)
    with Bars() as progress:
        evaluation = beatforge.evaluate(
            options.zip,
            options.target,
            annotator=options.annotator,
            out=page,
            isolated=not options.no_isolation,
            tasks=options.tasks,
            progress=progress,
        )
    for warning in evaluation.warnings:
        show(f"warning: {warning}", sys.stderr)
    _show_with_its_files(options, page, evaluation.as_json(), evaluation.summary)
    return 0


def audit(options: Namespace) -> int:
    report = _page_on_the_target(options, "audit")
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
    _show_with_its_files(options, options.out, ranking.as_json(), ranking.summary)
    return 0


def winner(options: Namespace) -> int:
    from beatforge._bounty.manifest import read_manifest
    from beatforge._bounty.winner import decide, describe
    from beatforge._task.matching import judge_of

    manifest = read_manifest(options.manifest)
    with judge_of(_opened_with_warnings(options), isolated=not options.no_isolation) as ready:
        record = decide(ready, manifest, options.manifest.parent)
    _show(options, record, describe(record))
    return 0


def ladder(options: Namespace) -> int:
    from beatforge._judging.ladder import describe, plot, score_ladder

    if options.out and not options.card:
        raise beatforge.UserError("--out is the folder for the card. Add --card, or leave it out.")
    opened, isolated = _opened_with_warnings(options), not options.no_isolation
    if options.plot:
        require_replaceable(options.plot, LADDER_PLOT, [options.zip])
    with task_and_judge(opened, isolated, options.tasks, None) as (task, ready):
        ready.require_safe_to_run()
        if options.card:
            scores = _card(options, task, ready)
        else:
            results = score_ladder(ready, task.references)
            _show(options, {name: asdict(r) for name, r in results.items()}, describe(results))
            scores = {name: result.score for name, result in results.items()}
    if options.plot:
        plot(scores, options.plot)
    return 0


def _card(options: Namespace, task: "Task", ready: Judge) -> dict[str, float]:
    from beatforge._measuring import measure_card
    from beatforge._package.card import CARD

    path = (options.out or options.zip.parent / task.id) / CARD
    require_replaceable(path, CARD_JSON, [options.zip])
    require_replaceable(page := path.with_suffix(".md"), CARD_PAGE, [options.zip])
    with Bars() as progress:
        card = measure_card(task, ready, chosen_source(options.source, None, progress))
    write_atomically(path, card.as_json())
    write_atomically(page, card.as_markdown().encode())
    _show(options, asdict(card), card.as_markdown().rstrip())
    show(f"Written: {page} and {path}, which `beatforge export` takes with --card", sys.stderr)
    return {rung.name: rung.score for rung in card.rungs}
