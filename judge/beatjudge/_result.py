"""The judge's result, in the form that sforge's `structured_json` parser reads."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from beatcommon.errors import InvalidSubmission
from beatcommon.output import escaped

START = ">>>>> Start Structured Result"
END = ">>>>> End Structured Result"
FORMAT_VERSION = 1
# sforge cuts a summary at 4,096 characters.
_MAX_TEXT = 3500


@dataclass(frozen=True)
class Result:
    valid: bool
    score: float
    summary: str
    metrics: dict[str, Any] = field(default_factory=dict)
    details: list[dict[str, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        # This also refuses NaN, which sforge would keep as the best score for ever.
        if not 0 <= self.score <= 100:
            raise ValueError(f"the score {self.score} is not between 0 and 100")

    @classmethod
    def scored(cls, score: float, summary: str, metrics: dict[str, Any] | None = None) -> "Result":
        return cls(True, score, summary, metrics or {}, [{"name": "valid", "status": "PASSED"}])

    @classmethod
    def accepted(cls, not_checked: list[str]) -> "Result":
        """Return the result for a bounty's submission that met every rule a program can check."""
        # The unchecked rules are not among the details, where sforge-submit would list them as
        # failures.
        summary = f"Every checked rule is met. Not checked: {'; '.join(not_checked)}."
        return cls.scored(100, summary, {"not_checked": not_checked})

    @classmethod
    def invalid(cls, error: InvalidSubmission) -> "Result":
        return cls._failed("INVALID", error.rule, "FAILED", str(error))

    @classmethod
    def judge_error(cls, cause: str) -> "Result":
        return cls._failed("JUDGE ERROR", "judge", "ERROR", cause)

    @classmethod
    def _failed(cls, prefix: str, name: str, status: str, cause: str) -> "Result":
        # sforge-submit shows neither `valid` nor the details' messages, so the summary has both.
        cause = _inert(cause)
        detail = {"name": name, "status": status, "message": cause}
        return cls(False, 0, f"{prefix}: {cause}", {}, [detail])

    def marked(self) -> str:
        """Return the result as JSON, between the two marker lines that sforge looks for."""
        body = {
            "format_version": FORMAT_VERSION,
            "valid": self.valid,
            "score": self.score,
            "pass_rate": float(self.valid),
            "summary": self.summary,
            "metrics": self.metrics,
            "details": self.details,
        }
        return f"{START}\n{json.dumps(body, indent=2, allow_nan=False)}\n{END}\n"

    @classmethod
    def from_marked(cls, output: str) -> "Result":
        body = json.loads(output.partition(START)[2].partition(END)[0])
        return cls(body["valid"], body["score"], body["summary"], body["metrics"], body["details"])


def _inert(text: str) -> str:
    """Make text from a submission short, and meaningless to sforge's parser and to a terminal."""
    text = re.sub(r">(?=>)", "> ", escaped(text)).replace("TOTAL_SCORE", "TOTAL SCORE")
    if len(text) > _MAX_TEXT:
        text = f"{text[:500]}\n[...]\n{text[500 - _MAX_TEXT :]}"
    return text
