"""Find and label beats with the network whose weights `train.py` saves."""

import torch
from network import CLASSES, FRAME, NO_BEAT, WEIGHTS, BeatNetwork, prepare
from scipy.signal import find_peaks

from beatkit import Record

BEAT_THRESHOLD = 0.5
REFRACTORY_FRAMES = 4  # 267 ms, which also keeps the answer under 70 beats in 10 seconds

network = BeatNetwork().eval()
network.load_state_dict(torch.load(WEIGHTS, weights_only=True))


def detect(record: Record) -> tuple[list[int], list[str]]:
    if len(record.signal) < record.fs:  # too short to filter and to tell a beat
        return [], []
    with torch.inference_mode():
        probabilities = network(prepare(record.signal)[None])[0].softmax(dim=0).numpy()
    beat_probability = 1 - probabilities[NO_BEAT]
    frames, _ = find_peaks(beat_probability, height=BEAT_THRESHOLD, distance=REFRACTORY_FRAMES)
    probabilities[NO_BEAT] = 0  # these frames are beats: only their class is open
    classes = probabilities[:, frames].argmax(axis=0)
    return (frames * FRAME).tolist(), [CLASSES[index] for index in classes]
