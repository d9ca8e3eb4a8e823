"""Runs the judge in Harbor's verifier, and writes the reward: python reward.py FOLDER COMMAND...

A fault of the judge leaves no reward, which Harbor reports as an error.
"""

import json
import subprocess
import sys
from pathlib import Path

_START, _END = ">>>>> Start Structured Result", ">>>>> End Structured Result"


def main(folder: Path, judge_command: list[str]) -> int:
    judge = subprocess.run(judge_command, stdout=subprocess.PIPE, encoding="utf-8")
    print(judge.stdout, end="")
    if judge.returncode:
        return 1
    result = json.loads(judge.stdout.partition(_START)[2].partition(_END)[0])
    rewards = {
        "reward": round(result["score"] / 100, 6),
        "score": result["score"],
        "valid": int(result["valid"]),
    }
    # Harbor takes nothing but numbers.
    for name, value in result["metrics"].items():
        if isinstance(value, int | float):
            rewards.setdefault(name, value)
    (folder / "reward.json").write_text(json.dumps(rewards, indent=2), encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
