"""Find and label the beats of a noisy Holter recording.

1. The finder, a U-Net, proposes beats and their classes (finder.py, candidates.py).
2. The labeller judges them anew, against the patient's own beats and rhythm (labeller.py).
3. Two copies of the finder learn from those labels in the record's quiet minutes (adaptation.py).
4. The copies propose beats again, and their probabilities are averaged with the labeller's.

train.py makes the weights of both networks.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import torch
from adaptation import adapt
from candidates import Candidates, pick_candidates
from features import Description, describe
from finder import Finder, run_finder
from labeller import Labeller, relabel
from signals import RECORD_RATE, Array, S, V, decimate, normalise, to_record_samples
from timing import FEWEST_BEATS
from torch import Tensor, nn

from beatkit import Record

USES_LABELLER = True
ADAPTS = True

WEIGHTS_FOLDER = Path(__file__).parent
SHORTEST_RECORD = 2 * RECORD_RATE
SHORTEST_INTERVAL = RECORD_RATE // 6  # also keeps an answer under the limit of 70 beats in 10 s
BEAT_THRESHOLD = 0.45
ECTOPIC_THRESHOLD = 0.5

torch.set_num_threads(1)  # each of the two views of a record has a thread of its own instead


def detect(record: Record) -> tuple[Array, Array]:
    """The sample and the label of each beat."""
    if len(record.signal) < SHORTEST_RECORD:
        return np.array([], int), np.array([], str)
    signal = normalise(decimate(np.nan_to_num(record.signal)))
    return _decide(_weigh_candidates(signal), len(record.signal))


def _weigh_candidates(signal: Array) -> Candidates:
    finder = _load(Finder, "finder.pt")
    found = _from_both_views(lambda mirrored: run_finder(finder, _view(signal, mirrored)))
    if found.likely.sum() < FEWEST_BEATS:
        return found
    found, description = describe(signal, found)
    if USES_LABELLER:
        found = relabel(_load(Labeller, "labeller.pt"), found, description)
    if not ADAPTS:
        return found
    found = _find_after_adapting(finder, signal, found, description)
    return _average_with_labeller(signal, found) if USES_LABELLER else found


def _find_after_adapting(
    finder: Finder, signal: Array, labels: Candidates, description: Description
) -> Candidates:
    with_leads_swapped = description._replace(
        windows=description.windows[:, ::-1], lead_features=description.lead_features[:, ::-1]
    )

    def adapted_logits(mirrored: bool) -> Tensor:
        view = _view(signal, mirrored)
        described = with_leads_swapped if mirrored else description
        return run_finder(adapt(finder, view, labels, described, seed=int(mirrored)), view)

    return _from_both_views(adapted_logits)


def _average_with_labeller(signal: Array, found: Candidates) -> Candidates:
    if found.likely.sum() < FEWEST_BEATS:
        return found
    judged = relabel(_load(Labeller, "labeller.pt"), *describe(signal, found))
    p_beat, p_class = (found.p_beat + judged.p_beat) / 2, (found.p_class + judged.p_class) / 2
    return Candidates(judged.times, p_beat, p_class)


def _view(signal: Array, mirrored: bool) -> Array:
    """The mirrored view is upside down with its leads swapped, so its mistakes differ."""
    return -signal[::-1] if mirrored else signal


def _from_both_views(logits_of_view: Callable[[bool], Tensor]) -> Candidates:
    with ThreadPoolExecutor(2, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        plain, mirrored = pool.map(logits_of_view, (False, True))
    return pick_candidates((plain + mirrored) / 2)


def _decide(candidates: Candidates, record_length: int) -> tuple[Array, Array]:
    samples = np.clip(to_record_samples(candidates.times), 0, record_length - 1)
    p_s, p_v = candidates.p_beat_of(S), candidates.p_beat_of(V)
    labels = np.where(np.maximum(p_s, p_v) < ECTOPIC_THRESHOLD, "N", np.where(p_s > p_v, "S", "V"))
    kept: list[int] = []
    for index in np.flatnonzero(candidates.p_beat > BEAT_THRESHOLD).tolist():
        if not kept or samples[index] - samples[kept[-1]] >= SHORTEST_INTERVAL:
            kept.append(index)
        elif candidates.p_beat[index] > candidates.p_beat[kept[-1]]:
            kept[-1] = index
    return samples[kept], labels[kept]


@cache
def _load(architecture: Callable[[], nn.Module], file_name: str) -> nn.Module:
    network = architecture().eval()
    network.load_state_dict(torch.load(WEIGHTS_FOLDER / file_name, weights_only=True))
    return network
