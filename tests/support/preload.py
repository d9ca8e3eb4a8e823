"""What a warm process has imported before it forks."""

import gc

import pyseccomp  # noqa: F401
import requests  # noqa: F401
import scipy.signal  # noqa: F401
import wfdb  # noqa: F401

import beatforge._bounty.winner
import beatforge._building.pinning
import beatforge._building.writer
import beatforge._results
import beatforge._verify.verification
import beatforge.cli
import support.machines  # noqa: F401
from beatforge._package.ledger import Ledger, Versioned
from beatforge._task.discovery import load_task
from beatforge._validation import _adapter

for model in (Ledger, Versioned):
    _adapter(model)
for module in ("records.pinning", "prepare", "checks", "results.pipeline"):
    load_task(beatforge._library.DEFAULT_TASK).module(module)
gc.freeze()
