# SPDX-License-Identifier: BSL-1.0
"""Sets each of our figures beside its rival's and its goal."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from goals import Goal, goals_for, higher_is_better, is_peer
from measure import Results

HEADINGS = ("row", "through", "unit", "ours", "against", "theirs", "ratio", "range", "goal", "met")
REFERENCE_HEADINGS = ("row", "unit", "reference", "figure")


def number(value: float) -> str:
    if math.isinf(value):
        return "inf"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


@dataclass(frozen=True)
class Line:
    row: str
    contender: str
    unit: str
    ours: Sequence[float]
    rival: str = ""
    theirs: Sequence[float] = ()
    goal: float | None = None

    @property
    def through(self) -> str:
        return self.contender.partition(".")[2]

    @property
    def ratios(self) -> list[float]:
        """One for each round."""
        pairs = zip(self.ours, self.theirs) if higher_is_better(self.unit) else zip(self.theirs, self.ours)
        return [1 if above == below else above / below if below else math.inf for above, below in pairs]

    @property
    def ratio(self) -> float:
        return median(self.ratios)

    @property
    def met(self) -> bool:
        return self.goal is not None and (self.ratio if self.rival else median(self.ours)) >= self.goal

    def cells(self) -> tuple[str, ...]:
        own = (self.row, self.through, self.unit, number(median(self.ours)))
        if self.goal is None:
            return (*own, "no peer", "", "", "", "", "")
        verdict = "yes" if self.met else "NO"
        if not self.rival:
            return (*own, "", "", "", "", number(self.goal), verdict)
        rival = (self.rival, number(median(self.theirs)))
        spread = f"{min(self.ratios):.2f}-{max(self.ratios):.2f}" if len(self.ratios) > 1 else ""
        return (*own, *rival, f"{self.ratio:.2f}x", spread, f"{self.goal:.2g}x", verdict)


def judge(row: str, unit: str, ours: str, figures: dict[str, list[float]], goal: Goal) -> Line | None:
    """None if the goal's rival did not run."""
    if not goal.against:
        return Line(row, ours, unit, figures[ours], goal=goal.least)
    against_best = goal.against == "best peer"
    rivals = [name for name in figures if (is_peer(name, row, ours) if against_best else name == goal.against)]
    lines = (Line(row, ours, unit, figures[ours], rival, figures[rival], goal.least) for rival in rivals)
    return min(lines, key=lambda line: line.ratio, default=None)


def compare(results: Results) -> Iterator[Line]:
    for (row, unit), figures in results.by_row().items():
        for ours in (name for name in figures if name.startswith("tidepool")):
            lines = [line for goal in goals_for(row, ours, unit) if (line := judge(row, unit, ours, figures, goal))]
            # Of two goals against one rival, the higher says all.
            strictest = {line.rival: line for line in sorted(lines, key=lambda line: line.goal or 0)}
            yield from strictest.values() or [Line(row, ours, unit, figures[ours])]


def references(results: Results) -> Iterator[tuple[str, ...]]:
    """The figures that are shown for comparison and set no goal."""
    for (row, unit), figures in results.by_row().items():
        for name, values in figures.items():
            if name.startswith("jdk.") or name == "base.unbounded_fifo":
                yield row, unit, name, number(median(values))


def summary(lines: list[Line]) -> str:
    return f"{sum(line.met for line in lines)} of {sum(line.goal is not None for line in lines)} goals are met."
