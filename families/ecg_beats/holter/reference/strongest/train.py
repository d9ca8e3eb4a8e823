"""Make finder.pt and labeller.pt from nothing, in about 95 minutes on one core."""

import argparse
import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import torch
from finder import Finder
from finder_training import FinderTrainer
from labeller import Labeller
from labeller_training import Example, LabellerTrainer, make_examples
from simulation import Simulator
from threadpoolctl import threadpool_limits
from torch import nn
from training_records import RealRecords, RecordSource

import beatkit


class Checkpoint(NamedTuple):
    progress: float
    """The share of the finder's steps after which it is taken."""
    records: int
    """How many records it reads for the labeller."""
    seed: int


FINDER_STEPS, FINDER_SEED = 42_000, 1
LABELLER_STEPS, LABELLER_SEED = 14_000, 0
# A half-trained finder makes more mistakes, as the finished one will in a patient who is new to it.
CHECKPOINTS = (
    Checkpoint(progress=0.25, records=1800, seed=12),
    Checkpoint(progress=0.65, records=2400, seed=13),
    Checkpoint(progress=1, records=1200, seed=14),
)

_REPORT_INTERVAL = 500  # steps
_STARTED = time.monotonic()


def main() -> None:
    options = parse_options()
    options.out.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # arithmetic on tiny gradients is slow otherwise
    threadpool_limits(1)
    if options.hold_out is None:
        records = beatkit.load_training()
    else:
        records, _ = beatkit.hold_out(options.hold_out)
    source_with_seed = partial(RealRecords if options.real_only else Simulator, records)
    report(f"training on {len(records)} records")

    finders = train_finder(source_with_seed(FINDER_SEED), options.steps_share)
    save(finders[-1], options.out / "finder.pt", records)
    examples = gather_examples(finders, source_with_seed, options.steps_share)
    save(train_labeller(examples, options.steps_share), options.out / "labeller.pt", records)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path(__file__).parent,
        metavar="FOLDER",
        help="where the weights go (default: beside this script)",
    )
    parser.add_argument(
        "--hold-out", type=int, metavar="FOLD", help="keep one fold, from 1 to 5, out of training"
    )
    parser.add_argument(
        "--real-only", action="store_true", help="train on the real records, without simulation"
    )
    # For a trial run: 0.01 does a hundredth of the work.
    parser.add_argument("--steps-share", type=float, default=1, help=argparse.SUPPRESS)
    return parser.parse_args()


def train_finder(source: RecordSource, steps_share: float) -> list[Finder]:
    """The finder at each of CHECKPOINTS."""
    steps = math.ceil(FINDER_STEPS * steps_share)
    trainer = FinderTrainer(source, steps, FINDER_SEED)
    finders, done = [], 0
    for checkpoint in CHECKPOINTS:
        stop = round(checkpoint.progress * steps)
        take_steps("finder", trainer, range(done, stop))
        finders.append(trainer.checkpoint())
        done = stop
    return finders


def gather_examples(
    finders: list[Finder], source_with_seed: Callable[[int], RecordSource], steps_share: float
) -> list[Example]:
    examples: list[Example] = []
    for finder, checkpoint in zip(finders, CHECKPOINTS, strict=True):
        records = math.ceil(checkpoint.records * steps_share)
        examples += make_examples(finder, source_with_seed(checkpoint.seed), records)
        report(f"labeller's data: {len(examples)} records")
    return examples


def train_labeller(examples: list[Example], steps_share: float) -> Labeller:
    steps = math.ceil(LABELLER_STEPS * steps_share)
    trainer = LabellerTrainer(examples, steps, LABELLER_SEED)
    take_steps("labeller", trainer, range(steps))
    return trainer.labeller


def take_steps(name: str, trainer: FinderTrainer | LabellerTrainer, steps: range) -> None:
    for start in range(0, len(steps), _REPORT_INTERVAL):
        group = steps[start : start + _REPORT_INTERVAL]
        loss = fmean([trainer.take_step(step) for step in group])
        report(f"{name}: step {group.stop} of {trainer.steps}, loss {loss:.3f}")


def save(network: nn.Module, path: Path, records: list[beatkit.Record]) -> None:
    torch.save(network.state_dict(), path)
    beatkit.note_training(path, records)
    report(f"saved {path}")


def report(message: str) -> None:
    minutes, seconds = divmod(time.monotonic() - _STARTED, 60)
    print(f"{minutes:02.0f}:{seconds:04.1f}  {message}", flush=True)


if __name__ == "__main__":
    main()
