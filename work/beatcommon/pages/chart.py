"""Draws a chart of scores as HTML. The lines stretch with the page, and the letters do not."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import count
from typing import NamedTuple

Point = tuple[float, float]
_COLOURS = 7
# This is in percent of the plot's height, and a little more than the width of a line.
_LANE = 1.5
_GRID_STEPS = (0.5, 1, 2, 5, 10, 15, 20, 25, 50)


@dataclass(frozen=True)
class Line:
    name: str
    """The line's name in the key. An empty name leaves it out."""
    points: Sequence[Point]
    is_staircase: bool = True
    """Whether each score holds until the next, and the last until the end."""
    end: float | None = None
    """Where a staircase stops, if that is before the end of the axis."""

    @property
    def starts_at_0(self) -> bool:
        """Whether the line has the score 0 until its first real point."""
        return len(self.points) > 1 and self.points[0][1] == 0


@dataclass(frozen=True)
class Dots:
    name: str
    points: Sequence[Point]
    style: str
    """A class of `.dot` in the stylesheet."""


def chart(
    description: str,
    lines: Sequence[Line],
    ticks: Sequence[float],
    unit: str,
    dots: Sequence[Dots] = (),
    levels: Mapping[str, float] | None = None,
) -> str:
    """Draw a line chart as HTML. `ticks` are evenly spaced, and `unit` says what they count."""
    levels = levels or {}
    scores = [y for line in lines for _, y in line.points]
    grid = _grid([*scores, *levels.values()])

    def across(x: float) -> float:
        return round(100 * (x - ticks[0]) / (ticks[-1] - ticks[0]), 2)

    def down(y: float) -> float:
        return round(100 * (grid[-1] - y) / (grid[-1] - grid[0]), 2)

    paths, drawn_steps = [], list[_Step]()
    for line in lines:
        points = [(across(x), down(y)) for x, y in line.points]
        if line.is_staircase:
            end = 100 if line.end is None else across(line.end)
            # Every run starts at 0, and that stretch need not be seen.
            start = [_Step(points[0][0], 0, points.pop(0)[1])] if line.starts_at_0 else []
            steps = list(_beside_the_others(points, end, drawn_steps))
            drawn_steps += steps
            steps = start + steps
            moves = "".join(f"H{step.left}V{step.height}" for step in steps[1:]) + f"H{end}"
            paths.append(f"M{steps[0].left:g} {steps[0].height:g}{moves}")
        else:
            paths.append("M" + "L".join(f"{x} {y}" for x, y in points))

    strokes = [f"colour-{n % _COLOURS}{' dashed' * (n // _COLOURS % 2)}" for n in range(len(lines))]
    drawn = [f'<path class="grid" d="{"".join(f"M0 {down(y)}H100" for y in grid)}"/>']
    drawn += [f'<path class="baseline" d="M0 {down(y)}H100"/>' for y in levels.values()]
    drawn += [
        f'<path class="run {stroke}" d="{path}"><title>{escape(line.name)}</title></path>'
        for line, stroke, path in reversed([*zip(lines, strokes, paths, strict=True)])
    ]
    above = [
        f'<small class="{side}" style="top: {down(y)}%">{escape(name)} {y:.1f}</small>'
        for side, (name, y) in zip(("left", "right"), reversed([*levels.items()]), strict=False)
    ]
    above += [
        f'<i class="dot {each.style}" style="left: {across(x)}%; top: {down(y)}%"></i>'
        for each in dots
        for x, y in each.points
    ]
    key = [(stroke, line.name) for line, stroke in zip(lines, strokes, strict=True) if line.name]
    key += [(f"dot {each.style}", each.name) for each in dots if each.points]
    return (
        f'<figure class="curves"><div class="axis upright">{_labels(grid[::-1])}</div>'
        '<div class="plot"><svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img"'
        f' aria-label="{escape(description)}">{"".join(drawn)}</svg>{"".join(above)}</div>'
        f'<div></div><div class="axis">{_labels(ticks)}</div><div class="unit">{escape(unit)}</div>'
        "<figcaption>"
        + " ".join(f'<span><i class="{style}"></i>{escape(name)}</span>' for style, name in key)
        + "</figcaption></figure>"
    )


class _Step(NamedTuple):
    """A level part of a staircase, in percent of the plot's width and height."""

    left: float
    right: float
    height: float


def _beside_the_others(
    points: Sequence[Point], end: float, others: Sequence[_Step]
) -> Iterator[_Step]:
    """Yield a staircase's steps. One that would hide another's moves up or down just enough."""
    rights = [*(x for x, _ in points[1:]), end]
    for (left, height), right in zip(points, rights, strict=True):
        taken = [
            each.height
            for each in others
            if max(each.left, left) < min(each.right, right) or each.left == left
        ]
        lanes = (height + _LANE * ((n + 1) // 2) * (-1) ** n for n in count())
        free = next(y for y in lanes if all(abs(y - each) > 0.9 * _LANE for each in taken))
        yield _Step(left, right, round(free, 2))


def _grid(scores: Sequence[float]) -> list[float]:
    """Return five round values that span the scores."""
    step = next(s for s in _GRID_STEPS if (min(scores) // s + 4) * s >= max(scores))
    lowest = max(0, min(math.floor(min(scores) / step) * step, 100 - 4 * step))
    return [lowest + n * step for n in range(5)]


def _labels(values: Sequence[float]) -> str:
    return "".join(f"<span>{value:.4g}</span>" for value in values)
