import subprocess
import sys

child = subprocess.run([sys.executable, "-c", "import jsonschema"], capture_output=True, text=True)
assert child.returncode == 0, child.stderr.splitlines()[-1]


def predict(record):
    return ["N"] * len(record.beats)
