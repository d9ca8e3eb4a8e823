"""Train the network on noisy copies of four folds, and save its weights beside this file."""

import numpy as np
import torch
from network import CLASSES, DECIMATION, FRAME, NO_BEAT, WEIGHTS, BeatNetwork, prepare

import beatkit

SEED = 0
HELD_OUT_FOLD = 4  # it has enough S beats to be scored on, unlike fold 1
NOISY_COPIES = 2
STEPS = 600
BATCH_SIZE = 32
WINDOW_FRAMES = 120  # eight seconds
LEARNING_RATE = 0.01
CLASS_WEIGHTS = (1.0, 1.0, 3.0, 1.5)  # S and V are rare, but they make the score
IGNORED = -100

Example = tuple[torch.Tensor, torch.Tensor]
"""The network's input, and the class of each of its frames."""


def frame_targets(record: beatkit.Record) -> torch.Tensor:
    """A beat marks its nearest frame and both neighbours, as a match need not be exact."""
    targets = np.full(len(record.signal) // FRAME, NO_BEAT)
    # The score forgives any label on an F or Q beat, so the loss does too.
    classes = [CLASSES.index(label) if label in CLASSES else IGNORED for label in record.reference]
    nearest_frames = (record.beats + FRAME // 2) // FRAME
    for offset in (-1, 0, 1):
        targets.put(nearest_frames + offset, classes, mode="clip")
    return torch.from_numpy(targets)


def draw_window(examples: list[Example], random: np.random.Generator) -> Example:
    leads, targets = examples[random.integers(len(examples))]
    start = int(random.integers(len(targets) - WINDOW_FRAMES))
    stop = start + WINDOW_FRAMES
    inputs_per_frame = FRAME // DECIMATION
    window = leads[:, start * inputs_per_frame : stop * inputs_per_frame]
    # Other patients' leads may come in the other order.
    return window.flip(0) if random.integers(2) else window, targets[start:stop]


def train(records: list[beatkit.Record]) -> BeatNetwork:
    torch.manual_seed(SEED)
    random = np.random.default_rng(SEED)
    examples = [
        (prepare(beatkit.corrupt(record, SEED + copy).signal), frame_targets(record))
        for record in records
        for copy in range(NOISY_COPIES)
    ]
    network = BeatNetwork()
    optimizer = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=STEPS)
    cross_entropy = torch.nn.CrossEntropyLoss(torch.tensor(CLASS_WEIGHTS), ignore_index=IGNORED)
    for step in range(1, STEPS + 1):
        windows = [draw_window(examples, random) for _ in range(BATCH_SIZE)]
        leads, targets = zip(*windows, strict=True)
        loss = cross_entropy(network(torch.stack(leads)), torch.stack(targets))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 100 == 0:
            print(f"step {step} of {STEPS}: loss {loss.item():.3f}", flush=True)
    return network


def main() -> None:
    torch.set_num_threads(1)  # the weights then do not depend on the number of cores
    records, _ = beatkit.hold_out(fold=HELD_OUT_FOLD)
    torch.save(train(records).state_dict(), WEIGHTS)
    # With this note, `make score` asks only about the patients that were held out.
    beatkit.note_training(WEIGHTS, records)
    print(f"saved {WEIGHTS}")


if __name__ == "__main__":
    main()
