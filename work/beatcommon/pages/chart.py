"""Scores over time or over solutions. The lines stretch with the page, and the letters do not."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

Point = tuple[float, float]
_COLOURS = 7
_GRID_STEPS = (0.5, 1, 2, 5, 10, 15, 20, 25, 50)


@dataclass(frozen=True)
class Line:
    name: str
    """Empty to leave it out of the key."""
    points: Sequence[Point]
    is_staircase: bool = True
    """If so, each score holds until the next, and the last until the end."""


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
    """`ticks` are evenly spaced, and `unit` says what they count. The dots lie on the lines."""
    levels = levels or {}
    scores = [y for line in lines for _, y in line.points]
    grid = _grid([*scores, *levels.values()])

    def across(x: float) -> float:
        return round(100 * (x - ticks[0]) / (ticks[-1] - ticks[0]), 2)

    def down(y: float) -> float:
        return round(100 * (grid[-1] - y) / (grid[-1] - grid[0]), 2)

    def path(line: Line) -> str:
        (x, y), *rest = line.points
        move = "H{}V{}" if line.is_staircase else "L{} {}"
        moves = "".join(move.format(across(x), down(y)) for x, y in rest)
        return f"M{across(x):g} {down(y):g}{moves}{'H100' * line.is_staircase}"

    strokes = [f"colour-{n % _COLOURS}{' dashed' * (n // _COLOURS % 2)}" for n in range(len(lines))]
    drawn = [f'<path class="grid" d="{"".join(f"M0 {down(y)}H100" for y in grid)}"/>']
    drawn += [f'<path class="baseline" d="M0 {down(y)}H100"/>' for y in levels.values()]
    drawn += [
        f'<path class="run {stroke}" d="{path(line)}"><title>{escape(line.name)}</title></path>'
        for line, stroke in reversed([*zip(lines, strokes, strict=True)])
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


def _grid(scores: Sequence[float]) -> list[float]:
    """Five round values that span the scores."""
    step = next(s for s in _GRID_STEPS if (min(scores) // s + 4) * s >= max(scores))
    lowest = max(0, min(math.floor(min(scores) / step) * step, 100 - 4 * step))
    return [lowest + n * step for n in range(5)]


def _labels(values: Sequence[float]) -> str:
    return "".join(f"<span>{value:.4g}</span>" for value in values)
