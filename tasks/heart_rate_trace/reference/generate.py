"""Prints the reference trace: a slow daily wave, a quicker one and seeded noise."""

import math
import random
from datetime import datetime, timedelta


def trace() -> str:
    noise, start = random.Random(0), datetime(2026, 1, 1)
    rows = ["timestamp,bpm"]
    for minute in range(1440):
        daily = -6 * math.cos(2 * math.pi * (minute - 240) / 1440)
        bpm = round(70 + daily + 2 * math.sin(minute / 14) + 7 * (noise.random() - 0.5))
        rows.append(f"{start + timedelta(minutes=minute):%Y-%m-%dT%H:%M:%SZ},{bpm}")
    return "\n".join(rows) + "\n"


if __name__ == "__main__":
    print(trace(), end="")
