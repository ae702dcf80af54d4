"""Chooses which plots to show for an experiment, given its axes. The page's scripts draw them."""

import math
from dataclasses import dataclass
from itertools import combinations, pairwise

from ..reading.axes import Axis
from ..reading.sweeps import grouped

MOST_LINES = 12
MOST_BARS_IN_GROUP = 8
MOST_LINE_PLOTS = 3
MOST_TUNING_PLOTS = 8

Place = tuple[int, ...]


@dataclass
class Plot:
    """One plot. It shows a slice of the points: those with one chosen value on each selector axis."""

    kind: str  # bars, lines or heat
    along: int | None  # the index of the main axis; None if each point simply gets a bar
    across: int | None  # the axis of the colours, or of a heat map's rows
    companions: list[int]  # axes that move in lockstep with `along`
    selectors: list[int]  # the other varying axes, whose values the reader picks
    start: Place  # a point of the slice that is shown first
    width: int  # how many values of `along` that slice has
    size: int  # how many measurements that slice has


def is_logarithmic(numbers: list[float] | None) -> bool:
    """Whether a log scale spaces the values more evenly than a linear one."""
    if numbers is None or len(numbers) < 3 or numbers[0] <= 0 or numbers[-1] < 4 * numbers[0]:
        return False
    steps = [b - a for a, b in pairwise(numbers)]
    factors = [math.log(b / a) for a, b in pairwise(numbers)]
    return max(factors) * min(steps) < max(steps) * min(factors)


class Chooser:
    def __init__(self, axes: list[Axis], measurements: dict[Place, int | None]) -> None:
        """`measurements` maps each point to the id of its measurement, or to None if it has no time."""
        self.axes = axes
        self.measurements = measurements
        self.start: Place | None = None
        self.varying = [i for i, axis in enumerate(axes) if len(axis.labels) > 1]
        self.numeric = [i for i in self.varying if axes[i].numbers is not None]
        self.worded = sorted(set(self.varying) - set(self.numeric), key=lambda i: (axes[i].name != "case", i))
        self.companions = {i: [j for j in self.varying if j != i and self.decides(i, j)] for i in self.varying}

    def decides(self, axis: int, other: int) -> bool:
        """Whether the value on `axis` determines the value on `other`, as it does in lockstep."""
        return len({(place[axis], place[other]) for place in self.measurements}) == len(self.axes[axis].labels)

    def plot(self, kind: str, along: int, across: int | None) -> Plot:
        """Makes a plot that opens at `start`, or else at its fullest slice, since `where` can leave most empty."""
        companions = [i for i in self.companions[along] if i != across]
        selectors = [i for i in self.varying if i not in (along, across, *companions)]

        def fullness(places: list[Place]) -> tuple[int, int, list[int]]:
            timed = [place for place in places if self.measurements[place] is not None]
            # Break ties by the largest numbers, where overheads matter least, and by the first words.
            preference = [places[0][i] if i in self.numeric else -places[0][i] for i in selectors]
            return len({self.measurements[place] for place in timed}), len({p[along] for p in timed}), preference

        slices = grouped(self.measurements, lambda place: tuple(place[i] for i in selectors))
        first = slices[tuple(self.start[i] for i in selectors)] if self.start else max(slices.values(), key=fullness)
        size, width, _ = fullness(first)
        return Plot(kind, along, across, companions, selectors, self.start or first[0], width, size)

    def coloured(self, kind: str, along: int, candidates: list[int], most: int) -> Plot:
        """A plot coloured by the first candidate axis that adds measurements to it, if any does."""
        plain = self.plot(kind, along, None)
        plots = (self.plot(kind, along, i) for i in candidates if i != along and len(self.axes[i].labels) <= most)
        return next((plot for plot in plots if plot.size > plain.size), plain)

    def bars(self) -> list[Plot]:
        return [self.coloured("bars", i, self.worded, MOST_BARS_IN_GROUP) for i in self.worded[:1]]

    def is_one_scale(self, along: int) -> bool:
        """Whether what moves with `along` only rises or only falls with it, so that a line may join its values."""
        for other in self.companions[along]:
            values = [value for _, value in sorted({(place[along], place[other]) for place in self.measurements})]
            if values not in (sorted(values), sorted(values, reverse=True)):
                return False
        return True

    def lines(self) -> list[Plot]:
        leading = [i for i in self.numeric if not any(j < i and i in self.companions[j] for j in self.numeric)]
        plots = [
            self.coloured("lines", i, self.worded + self.numeric, MOST_LINES)
            if self.is_one_scale(i)
            else self.coloured("bars", i, self.worded, MOST_BARS_IN_GROUP)
            for i in leading
        ]
        plots.sort(key=lambda plot: (-plot.width, -plot.size))
        return [plot for plot in plots if plot.width >= 3][:MOST_LINE_PLOTS] or plots[:1]

    def heat(self) -> list[Plot]:
        by_length = sorted(self.numeric, key=lambda i: -len(self.axes[i].labels))
        plots = [self.plot("heat", along, across) for along, across in combinations(by_length, 2)]
        return sorted((plot for plot in plots if self.is_grid(plot)), key=lambda plot: -plot.size)[:1]

    def is_grid(self, plot: Plot) -> bool:
        """Whether a heat map is full enough. A diagonal, or one row and one column, is better shown as lines."""
        assert plot.across is not None
        shown = [place for place in self.measurements if all(place[i] == plot.start[i] for i in plot.selectors)]
        return plot.size >= plot.width + len({place[plot.across] for place in shown})


def choose_plots(axes: list[Axis], measurements: dict[Place, int | None]) -> list[Plot]:
    if all(measurement is None for measurement in measurements.values()):
        return []
    chooser = Chooser(axes, measurements)
    bars, lines = chooser.bars(), chooser.lines()
    # If there would be only two bars, show the line plots first, since they say more.
    plots = (lines + bars if bars and bars[0].size <= 2 else bars + lines) + chooser.heat()
    if plots and (max(plot.size for plot in plots) > 1 or len(measurements) == 1):
        return plots
    # No slice has two measurements, so each point gets a bar.
    return [Plot("bars", None, None, [], [], next(iter(measurements)), len(measurements), len(measurements))]


def choose_tuning_plots(
    axes: list[Axis], measurements: dict[Place, int | None], winner: Place, chosen: list[int], lockstep: list[list[int]]
) -> list[Plot]:
    """A plot through the winner along each of the `chosen` axes, and one of the cases.

    Lines join only the values of one numeric choice. The rows of a lockstep axis get bars, and problems get selectors.
    """
    chooser = Chooser(axes, measurements)
    chooser.start = winner
    # Among the few points of a search, one axis may decide another by chance.
    chooser.companions = {
        i: [j for group in lockstep if i in group for j in group if j != i and j in chooser.varying]
        for i in chooser.varying
    }
    leading = [i for i in chooser.varying if i in chosen and all(i < j for j in chooser.companions[i])]
    chooser.numeric = [i for i in leading if i in chooser.numeric and not chooser.companions[i]]
    plots = [chooser.plot("lines" if i in chooser.numeric else "bars", i, None) for i in leading]
    plots = sorted(plots, key=lambda plot: -plot.size)[:MOST_TUNING_PLOTS]
    plots += [chooser.plot("bars", i, None) for i in chooser.worded if axes[i].name == "case" and i not in chosen]
    return [plot for plot in plots if plot.size > 1] + chooser.heat() or plots[:1]
