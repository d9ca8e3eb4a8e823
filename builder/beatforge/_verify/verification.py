"""Runs the checks on a ZIP."""

import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from beatforge._errors import UserError
from beatforge._folders import AnyPath
from beatforge._parallel import worker_count
from beatforge._status import CheckOutcome, Status
from beatforge._task.checks import Blocked, Failed, Verdict
from beatforge._task.inspection import Check, Inspection
from beatforge._text import printable
from beatforge._verify.checklist import all_checks, core_checks
from beatforge._verify.report import Verification


def verify_package(path: Path, tasks: AnyPath | None, cache: AnyPath | None) -> Verification:
    with ExitStack() as resources:
        inspection = Inspection(path, resources, tasks=tasks, cache=cache)
        try:
            checks = all_checks(inspection.task)
            why_none = f"{inspection.task.folder / 'checks.py'} has no check for it"
        except Blocked as error:
            checks, why_none = core_checks(), str(error)
        checks.sort(key=lambda check: check.requirement)
        outcomes = _run_all(checks, inspection)
    unchecked = [v for v in Verdict if not any(check.verdict == v for check in checks)]
    return Verification(outcomes, {str(verdict): printable(why_none) for verdict in unchecked})


def _run_all(checks: list[Check], inspection: Inspection) -> list[CheckOutcome]:
    """First those that may run at once, from the longest down. Then the others, one by one."""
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
    except (Blocked, OSError) as error:
        status, detail = "blocked", str(error)
    except (Failed, UserError) as error:
        status, detail = "fail", str(error)
    except Exception as error:
        # A spoilt package can break any assumption that a check makes.
        frame = traceback.extract_tb(error.__traceback__)[:2][-1]
        where = f"{type(error).__name__} in {frame.filename}, line {frame.lineno}"
        status, detail = "fail", f"the package is malformed, or the check is ({where}: {error})"
    if not isinstance(detail, str):
        status, detail = "fail", f"{check.name} must return text or raise, not return {detail!r}"
    requirement, verdict = str(check.requirement), str(check.verdict)
    return CheckOutcome(requirement, verdict, check.name, status, printable(detail))
