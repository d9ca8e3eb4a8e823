"""`beatjudge.call_solution`, through the scored task of the author's guide."""

import json

import pytest

from beatforge._files import write_tree
from support import failed_rule, judged
from support.parts import first_is_quick

pytestmark = pytest.mark.usefixtures("isolation")
RIGHT = "speed + speed**2 / (19.6 * grip)"
# The trial's input is the only one with a whole speed.
ON_HIDDEN_INPUTS = "def predict(speed, grip):\n    if speed == 20: return 1\n    "


def result_of(code, package, folder, *arguments):
    write_tree(folder, {"predict.py": code.encode(), "helper.py": b"ZERO = 0"})
    return judged(package, folder, *arguments)


def test_a_solution_may_print_read_and_import_its_own_modules(braking_zip, tmp_path):
    code = f"""
import sys, helper
class Number(float): pass
def predict(speed, grip):
    print("noise"); print("more", file=sys.stderr); sys.stdin.read()
    return Number({RIGHT} + helper.ZERO)
"""
    assert 97 < result_of(code, braking_zip, tmp_path)["score"] < 99


PUBLIC_FAILURES = {
    "it raises": ("def predict(a, b): return 1 / 0", 'File "solution/predict.py", line 1'),
    "no function": ("", "has no attribute 'predict'"),
    "no Python": ("def (", "SyntaxError"),
    "text": ("def predict(a, b): return 'far'", "must return a float, not 'far'"),
    "NaN": ("def predict(a, b): return float('nan')", "must be finite"),
    "a huge number": ("def predict(a, b): return 10**400", "must be finite"),
    "an object": ("def predict(a, b): return object()", "no plain value"),
    "it exits": ("import os; os._exit(7)", "exited with status 7"),
    "a package of the host": ("import yaml", "No module named 'yaml'"),
}


@pytest.mark.parametrize("case", first_is_quick(list(PUBLIC_FAILURES)))
def test_a_failure_before_the_hidden_inputs_is_explained(case, braking_zip, tmp_path):
    code, cause = PUBLIC_FAILURES[case]
    result = result_of(code, braking_zip, tmp_path)
    assert failed_rule(result) == "trial_run" and cause in result["summary"]


@pytest.mark.parametrize(
    "line",
    first_is_quick(
        [
            "raise ValueError(f'told {speed}')",
            "return f'told {speed}'",
            "import os; os.write(4, b'told\\n'); os._exit(1)",
        ]
    ),
)
def test_a_failure_on_a_hidden_input_carries_nothing_out(line, braking_zip, tmp_path):
    result = result_of(ON_HIDDEN_INPUTS + line, braking_zip, tmp_path)
    assert failed_rule(result) == "hidden_inputs" and "told " not in json.dumps(result)
    assert result["summary"].endswith("no more is told.")


@pytest.mark.slow
def test_the_time_limit_is_named(braking_zip, tmp_path):
    code = ON_HIDDEN_INPUTS + "import time; time.sleep(99)"
    assert (
        "more than 2 seconds"
        in result_of(code, braking_zip, tmp_path, "--limit=seconds=2")["summary"]
    )
