"""Judges a point from rounds in which A and B were measured right after each other.

Each round gives a ratio, in which any drift that is slower than a round cancels. The scatter of those ratios is the
drift that remains, so it is measured and not assumed.
"""

import math
import statistics
from dataclasses import dataclass

from ..compare.verdict import Judgement, verdict_of
from ..reading.host import ASSUMED_DRIFT

FEWEST_ROUNDS = 4
TRIMMED_SHARE = 0.1
# The time of one launch differs between processes by up to about this much.
LAUNCH_NOISE_US = 1


@dataclass
class Times:
    """One side's times of a point, with one for each round."""

    each_us: list[float]
    host_us: float  # the host's part of a typical one
    resolution_us: float  # the least that its confidence intervals reach from the time

    @property
    def typical_us(self) -> float:
        return statistics.median(self.each_us)


@dataclass
class Estimate:
    """B's time over A's. The ratio and its errors are natural logarithms."""

    ratio: float
    noise: float  # how far the truth may be from `ratio`, by the scatter of the rounds
    resolution: float  # the same by the clock's resolution, which more rounds don't improve
    time_us: float  # the geometric mean of A's times in the rounds that count

    @property
    def reach(self) -> float:
        return max(self.noise, self.resolution)

    def judgement(self, threshold: float) -> Judgement:
        interval = math.exp(self.ratio - self.reach), math.exp(self.ratio + self.reach)
        times_us = self.time_us, self.time_us * math.exp(self.ratio)
        return Judgement(verdict_of(*interval, threshold), math.exp(self.ratio), interval, times_us=times_us)

    @property
    def can_be_sharpened(self) -> bool:
        """Whether more rounds are worth their time. They aren't if no change shows to within a microsecond."""
        shows_no_change = abs(self.ratio) < self.reach
        return self.noise > self.resolution and not (shows_no_change and self.reach * self.time_us < LAUNCH_NOISE_US)


def standard_errors(count: int) -> float:
    """How many standard errors the interval reaches: about Student's t for 99.9%.

    The interval is tested at every point after every round, so the usual 95% would often be wrong.
    """
    return 3.5 + 12 / max(count - 2, 1)


def estimate(a: Times, b: Times) -> Estimate:
    rounds = sorted((math.log(after / before), before) for before, after in zip(a.each_us, b.each_us, strict=True))
    ratios, a_us = zip(*rounds, strict=True)
    # A trimmed mean and its standard error, so that more rounds can outweigh a disturbed process.
    trimmed = int(len(ratios) * TRIMMED_SHARE)
    kept = ratios[trimmed : len(ratios) - trimmed]
    winsorized = [min(max(ratio, kept[0]), kept[-1]) for ratio in ratios]
    error = statistics.pstdev(winsorized) * math.sqrt(len(ratios) / max(len(kept) * (len(kept) - 1), 1))
    # A few processes can agree by luck, so the drift that `compare` assumes counts as one more round's scatter.
    assumed = sum(ASSUMED_DRIFT * side.host_us / side.typical_us for side in (a, b)) / len(ratios)
    resolution = sum(math.log1p(side.resolution_us / side.typical_us) for side in (a, b))
    time_us = statistics.geometric_mean(a_us[trimmed : len(ratios) - trimmed])
    return Estimate(statistics.mean(kept), math.hypot(standard_errors(len(kept)) * error, assumed), resolution, time_us)
