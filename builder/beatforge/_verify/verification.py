"""Runs the checks on a ZIP, and writes their report."""

import errno
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from beatcommon.scratch import write_atomically
from beatforge._errors import PackageError, UserError
from beatforge._files import digest_of, to_json
from beatforge._folders import AnyPath
from beatforge._harness.sforge.loader import sforge_version
from beatforge._outputs import REPORT_JSON, REPORT_PAGE, require_replaceable
from beatforge._parallel import worker_count
from beatforge._status import CheckOutcome, Status
from beatforge._task.checks import Blocked, Check, Failed, Requirement, Verdict
from beatforge._task.inspection import Inspection
from beatforge._task.matching import comparison_in_words
from beatforge._text import printable
from beatforge._verify import isolation
from beatforge._verify.checklist import all_checks, core_checks
from beatforge._verify.host_paths import without_host_paths
from beatforge._verify.report import Verification, report_json, report_markdown
from beatforge._version import __version__

# Any other error of the system, such as a missing file, is a mistake in the task or in its check.
_FAULTS_OF_THE_MACHINE = {
    *(errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO, errno.EACCES, errno.EPERM),
    *(errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.EAGAIN),
}


def verify_package(
    path: Path, out: Path | None, tasks: AnyPath | None, cache: AnyPath | None
) -> Verification:
    with ExitStack() as resources:
        inspection, reasons = Inspection(path, resources, tasks=tasks, cache=cache), {}
        files = _places_of_the_report(inspection, out) if out else None
        names = dict.fromkeys((path, path.resolve()), "the ZIP")
        try:
            task = inspection.task
            checks = all_checks(task, inspection.ledger.get("own_checks", ()))
            names[task.folder] = task.id
        except (Blocked, Failed) as error:
            checks = [*core_checks(), isolation.check(has_own=False)]
            reasons = {str(Verdict.COVERAGE): printable(str(error))}
        checks.sort(key=lambda check: check.requirement)
        verification = Verification(
            _run_all(checks, inspection),
            reasons,
            zip_sha256=digest_of(path),
            versions={"beatforge": __version__, "sforge": sforge_version()},
        )
        with suppress(Blocked, PackageError, KeyError, ValueError):
            package = inspection.package
            verification = replace(verification, task_id=package.task_id, version=package.version)
            pinned = [c.status for c in verification.checks if c.id == Requirement.REPRODUCIBLE]
            fits = "fail" not in pinned
            if words := comparison_in_words(inspection.judge, tasks, fits_the_pins=fits):
                verification = replace(verification, installed=printable(words))
    if not files:
        return verification
    _write_report(verification, *files, names)
    return replace(verification, files=files)


def _places_of_the_report(inspection: Inspection, out: Path) -> tuple[Path, Path]:
    name = inspection.path.stem
    with suppress(Blocked):
        name = inspection.package.task_id
    page, data = out / f"{name}-verdicts.md", out / f"{name}-verdicts.json"
    require_replaceable(page, REPORT_PAGE, [inspection.path])
    require_replaceable(data, REPORT_JSON, [inspection.path])
    return page, data


def _write_report(
    verification: Verification, page: Path, data: Path, names: dict[Path, str]
) -> None:
    """Write the report's two files. `names` has the words for some of this machine's paths."""
    checks = [replace(c, detail=without_host_paths(c.detail, names)) for c in verification.checks]
    reasons = {name: without_host_paths(why, names) for name, why in verification.reasons.items()}
    report = report_json(replace(verification, checks=checks, reasons=reasons))
    write_atomically(page, report_markdown(report).encode())
    write_atomically(data, to_json(report))


def _run_all(checks: list[Check], inspection: Inspection) -> list[CheckOutcome]:
    """Run the checks: those that may overlap in threads, longest first, and then the others."""
    timed = sorted((-c.seconds, n) for n, c in enumerate(checks) if c.seconds is not None)
    with ThreadPoolExecutor(worker_count()) as pool:
        try:
            futures = {n: pool.submit(run_check, checks[n], inspection) for _, n in timed}
            done = {n: future.result() for n, future in futures.items()}
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            inspection._abandon()
            raise
    return [done.get(n) or run_check(check, inspection) for n, check in enumerate(checks)]


def run_check(check: Check, inspection: Inspection) -> CheckOutcome:
    status: Status
    detail: object
    try:
        status, detail = "pass", check.run(inspection)
    except Blocked as error:
        status, detail = "blocked", str(error)
    except (Failed, UserError) as error:
        status, detail = "fail", str(error)
    except Exception as error:
        # A spoilt package can break any assumption that a check makes.
        frame = traceback.extract_tb(error.__traceback__)[:2][-1]
        where = f"{type(error).__name__} in {frame.filename}, line {frame.lineno}"
        status, detail = "fail", f"the package is malformed, or the check is ({where}: {error})"
        if isinstance(error, OSError) and error.errno in _FAULTS_OF_THE_MACHINE:
            status, detail = "blocked", str(error)
    if not isinstance(detail, str):
        status, detail = "fail", f"{check.name} must return text or raise, not return {detail!r}"
    requirement, verdict = str(check.requirement), str(check.verdict)
    return CheckOutcome(requirement, verdict, check.name, status, printable(detail), check.test)
