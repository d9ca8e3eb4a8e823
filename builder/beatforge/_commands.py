"""What each command does. Imports are late, so that a command loads only what it uses."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from beatforge._judging import Judge, open_judge, package_differences
from beatforge._package import Package


@contextmanager
def _judge_for(options: Namespace) -> Iterator[Judge]:
    opened = Package.open(options.zip)
    for difference in package_differences(opened):
        print(f"warning: {difference}", file=sys.stderr)
    if options.no_isolation:
        print("warning: the solution runs without isolation, with your rights", file=sys.stderr)
    with open_judge(opened, isolated=not options.no_isolation) as ready:
        yield ready


def _show(options: Namespace, as_json: object, as_text: str) -> None:
    print(json.dumps(as_json, indent=2, allow_nan=False) if options.json else as_text)


def package(options: Namespace) -> int:
    from beatforge._build import build
    from beatforge._task import load_task

    paths = build(load_task(options.task), options.source, options.out, options.payload_url)
    for title, path in zip(("Package", "Work kit"), paths, strict=True):
        print(f"{title + ':':<9} {path} ({path.stat().st_size / 1e6:.1f} MB)")
    return 0


def verify(options: Namespace) -> int:
    from beatforge import _verify

    verification = _verify.verify(options.zip)
    _show(options, verification.as_json(), verification.as_text())
    return verification.exit_status


def judge(options: Namespace) -> int:
    with _judge_for(options) as ready:
        judgement = ready.run(options.submission, options.limit)
    sys.stdout.write(judgement.output)
    return judgement.status


def images(options: Namespace) -> int:
    from beatforge._images import build_images

    opened = Package.open(options.zip)
    print(f"Building the images of {opened.task_id}. The first time takes a few minutes.")
    print(build_images(opened, options.out or options.zip.parent / opened.task_id))
    return 0


def audit(options: Namespace) -> int:
    from beatforge import _audit

    name = options.target.resolve().name.removesuffix(".tar.gz")
    report = options.out or Path(f"{name}-audit.html")
    with _judge_for(options) as ready:
        outcome = _audit.audit(ready, options.target, options.source, report)
    _show(
        options, outcome.findings | {"report": str(report)}, f"{outcome.summary}\nReport: {report}"
    )
    return 0


def winner(options: Namespace) -> int:
    from beatforge import _winner
    from beatforge._manifest import read_manifest

    manifest = read_manifest(options.manifest)
    with _judge_for(options) as ready:
        record = _winner.decide(ready, manifest)
    _show(options, record, _winner.describe(record))
    return 0


def ladder(options: Namespace) -> int:
    from dataclasses import asdict

    from beatforge import _ladder

    with _judge_for(options) as ready:
        results = _ladder.climb(ready)
    _show(options, {name: asdict(r) for name, r in results.items()}, _ladder.describe(results))
    if options.plot:
        _ladder.plot(results, options.plot)
    return 0
