"""How long work tells where it stands. Only the command line draws anything."""

from collections.abc import Callable

Progress = Callable[[str, int, int], object]
"""Called with the name of a stage, the steps done, and the steps in all."""


def silent(stage: str, done: int, total: int) -> None:
    pass
