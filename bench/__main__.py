"""`make bench` prints how fast beatforge is. `make figures` writes that, and the scores, down."""

import argparse
import math
import os
import tempfile
from pathlib import Path

from beatcommon.stopping import stoppable
from beatforge._folders import PROJECT, as_path
from bench import holter, pictures, scores, speed, ties
from bench.tables import write_row

MEASURES = {
    "scores": scores.measure,
    "holter": holter.measure,
    "ties": ties.measure,
    "speed": speed.measure,
    "pictures": pictures.measure,
}

parser = argparse.ArgumentParser(prog="python -m bench")
parser.add_argument("--write", nargs="+", choices=MEASURES, help="into the docs' tables")
written = parser.parse_args().write
mirror = as_path(os.environ["BEATFORGE_SOURCE"]).resolve()
os.environ["BEATFORGE_SOURCE"] = str(mirror)
for name in written or ["speed"]:
    # The engine's bridge and firewall rules must be undone, however long that takes.
    with stoppable(patience=math.inf), tempfile.TemporaryDirectory() as scratch:
        for row in MEASURES[name](mirror, Path(scratch)):
            print(f"{row.start:<44} {' | '.join(row.cells)}", flush=True)
            if written:
                write_row(PROJECT, row)
