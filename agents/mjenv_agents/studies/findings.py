"""A statistic's difference between two settings, with an interval for both seeds and deals."""

import math
from typing import Any, NamedTuple

import numpy as np

from mjenv_agents.evaluation.report import UNSEEN


class Finding(NamedTuple):
    """One statistic under one setting. A figure is None where nothing was counted.

    Attributes:
        statistic: Its name.
        setting: The setting's name.
        mean: Its value, averaged over the seeds.
        difference: That less the first setting's.
        ci95: The half-width of the 95% interval of `difference`; None for the first setting.
        by_seed: Its value for each seed's agent.
    """

    statistic: str
    setting: str
    mean: float | None
    difference: float | None
    ci95: float | None
    by_seed: list[float | None]


class Tally(NamedTuple):
    """What was counted under one setting, each as float64[seed, deal]."""

    sums: np.ndarray
    counts: np.ndarray

    @property
    def by_seed(self) -> np.ndarray:
        counts = self.counts.sum(1)
        return self.sums.sum(1) / np.where(counts > 0, counts, np.nan)

    @property
    def influences(self) -> np.ndarray:
        """How far each deal moves each seed's ratio, times the number of deals."""
        return (self.sums - self.by_seed[:, None] * self.counts) / self.counts.mean(1)[
            :, None
        ].clip(1e-99)


def compare(statistic: str, setting: str, own: Tally, base: Tally) -> Finding:
    mean, difference = own.by_seed.mean(), own.by_seed.mean() - base.by_seed.mean()
    ci95 = math.nan if own is base or math.isnan(difference) else _ci95(own, base)
    by_seed = list(map(_plain, own.by_seed))
    return Finding(statistic, setting, _plain(mean), _plain(difference), _plain(ci95), by_seed)


def _ci95(own: Tally, base: Tally) -> float:
    """Adds the variance between each setting's seeds to that of the deals, which all seeds share.

    The degrees of freedom are Welch and Satterthwaite's. A few seeds can agree by chance, so the
    interval is never narrower than the deals alone would make it.
    """
    from scipy import stats  # slow to import, and only needed here

    (seeds, deals), both = own.sums.shape, (own, base)
    of_deals = (own.influences.mean(0) - base.influences.mean(0)).var(ddof=1)
    swing = max(1, *(abs(each.by_seed.mean()) for each in both))
    least = max(
        stats.t.ppf(0.975, deals - 1) * math.sqrt(of_deals / deals),
        UNSEEN * swing / min(each.counts.sum() for each in both),
    )
    parts = [(each.by_seed.var(ddof=1) / seeds, seeds - 1) for each in both]
    # What a deal does to one seed alone is already in the spread between the seeds.
    shared = of_deals - sum(each.influences.var(0, ddof=1).mean() / seeds for each in both)
    parts.append((max(shared, 0) / deals, deals - 1))
    if not (variance := sum(part for part, _ in parts)):
        return least
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    return max(stats.t.ppf(0.975, freedom) * math.sqrt(variance), least)


def _plain(figure: Any) -> float | None:
    return None if math.isnan(figure) else float(figure)
