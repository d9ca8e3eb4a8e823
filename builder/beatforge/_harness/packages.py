"""The base image and the locked Python packages, which are the same in every export."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from beatcommon.installing import DEFAULT_TORCH_INDEX, is_from_torch_index
from beatcommon.packages import Pin, parse_pins
from beatforge._files import Files
from beatforge._package.containers import JUDGE_PACKAGES
from beatforge._package.locks import LOCK, Hashes
from beatforge._package.operator_files import optional_file, requirements
from beatforge._package.reader import Package

BASE_IMAGE = "python:3.11@sha256:5359ebb07451406650903c2e97103ed598a2b1fe20da5a227e3eb6b3b5973e14"
"""The base image of every export, which EdgeBench uses too. It has git, curl, make and gcc."""
BASE_PLATFORM = "linux/amd64"
TORCH_LOCK = "torch.lock"
TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class Locks:
    """The lock files that pip installs from, by name."""

    of_both_images: Files
    of_the_judge: Files
    listed: list[Pin]
    without_hashes: list[Pin]

    @classmethod
    def of(cls, package: Package) -> Self:
        hashes = Hashes(optional_file(package, LOCK).decode(errors="replace"))
        pins, judges = parse_pins(requirements(package)), parse_pins("\n".join(JUDGE_PACKAGES))
        listed, pins = pins, [*pins, *hashes.beyond([*pins, *judges])]
        groups = {
            TORCH_LOCK: [pin for pin in pins if is_from_torch_index(pin)],
            LOCK: [pin for pin in pins if not is_from_torch_index(pin)],
        }

        def written(group: list[Pin]) -> bytes:
            # pip takes hashes for all of a file's packages, or for none.
            bare = "".join(f"{pin}\n" for pin in group)
            return (bare if hashes.lacking(group) else hashes.lock(group)).encode()

        shared = {name: written(group) for name, group in groups.items() if group}
        return cls(shared, {"judge.lock": written(judges)}, listed, hashes.lacking(pins))

    @property
    def complaint(self) -> str | None:
        if not self.without_hashes:
            return None
        needs_torch = any(map(is_from_torch_index, self.without_hashes))
        index = f" --index {DEFAULT_TORCH_INDEX} --index-strategy unsafe-best-match" * needs_torch
        return (
            f"the ZIP has no hashes for {', '.join(map(str, self.without_hashes[:5]))}. Pin every"
            " package of the task, run `uv pip compile --python-version 3.11 --generate-hashes"
            f" requirements*.txt -o {LOCK}{index}` in its folder, and build the ZIP again"
        )
