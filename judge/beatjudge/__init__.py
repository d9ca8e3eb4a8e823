"""The judge's core: takes a submission in, runs it in isolation and prints one result.

A task's evaluator is a function `evaluate(job: Job) -> Result` written against these names.
"""

from beatcommon.errors import InvalidSubmission
from beatcommon.limits import Limits
from beatjudge._calling import call_solution
from beatjudge._errors import IsolationUnavailable, JudgeError
from beatjudge._job import Job, Mode, staged_submission
from beatjudge._result import Result
from beatjudge._sandbox import Sandbox

__all__ = [
    "InvalidSubmission",
    "IsolationUnavailable",
    "Job",
    "JudgeError",
    "Limits",
    "Mode",
    "Result",
    "Sandbox",
    "call_solution",
    "staged_submission",
]
