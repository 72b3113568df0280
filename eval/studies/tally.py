"""What a study counts. Only sums are kept, so memory does not grow with the deals."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from tindahan_env.eval.results import ChartResult, ChartRow, Method, Unit
from tindahan_env.eval.statistics import LeastSquares, as_share
from tindahan_env.support.types import Bools, Floats, Ints

Numbers = NDArray[Any]
Groups = Mapping[str, Bools]


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    axis: str  # what the figures are
    method: Method
    unit: Unit = "points"
    versus: float | None = 0.0  # the figure that would mean no difference, if there is one


def binned(values: Ints, starts: list[int]) -> dict[str, Bools]:
    """Groups from each start to the next, such as "3 or fewer", "4", "5 to 6" and "7 or more"."""
    groups = {f"{starts[0] - 1} or fewer": values < starts[0]} if starts[0] > 1 else {}
    for low, end in pairwise(starts):
        groups[f"{low}" if end == low + 1 else f"{low} to {end - 1}"] = (values >= low) & (values < end)
    return groups | {f"{starts[-1]} or more": values >= starts[-1]}


@dataclass
class Tally:
    """Each case comes with the number of its deal. All the cases of one deal and group must come in one call."""

    sums: dict[tuple[Chart, tuple[str, ...], str], tuple[LeastSquares, int]] = field(default_factory=dict)

    def mean(
        self,
        chart: Chart,
        deals: Ints,
        values: Numbers,
        groups: Groups | str,
        series: str = "",
        weights: Ints | int = 1,
    ) -> None:
        """Of each group of the cases, or of all under one label."""
        counts = np.broadcast_to(weights, len(deals))
        for label, members in ({groups: slice(None)} if isinstance(groups, str) else groups).items():
            self.ratio(chart, deals[members], (values * counts)[members], counts[members], label, series)

    def gains(self, axis: str, deals: Ints, values: Numbers) -> Callable[[str, str, Groups], None]:
        """A function that charts what one branch gains over another, from a chart's name, title and groups."""
        return lambda name, title, groups: self.mean(Chart(name, title, axis, "branches"), deals, values, groups)

    def ratio(self, chart: Chart, deals: Ints, above: Numbers, below: Numbers, label: str, series: str = "") -> None:
        self._count((chart, (label,), series), deals, below[:, None, None], above[:, None])

    def fit(self, chart: Chart, deals: Ints, values: Numbers, terms: Mapping[str, Numbers]) -> None:
        """What one more of each term adds, with the others held. The constant has no label, and is not reported."""
        design = np.column_stack([np.ones(len(deals)), *terms.values()])
        grams = design[:, :, None] * design[:, None, :]
        self._count((chart, ("", *terms), ""), deals, grams, design * values[:, None])

    def _count(self, key: tuple[Chart, tuple[str, ...], str], deals: Ints, grams: Numbers, moments: Numbers) -> None:
        numbers, places = np.unique(deals, return_inverse=True)

        def by_deal(cases: Numbers) -> Floats:
            sums = np.zeros((len(numbers), *cases.shape[1:]))
            np.add.at(sums, places, cases)
            return sums

        self.sums[key] = LeastSquares.of(by_deal(grams), by_deal(moments)), len(deals)

    def add(self, other: "Tally") -> None:
        for key, (sums, cases) in other.sums.items():
            before = self.sums.get(key)
            self.sums[key] = (before[0] + sums, before[1] + cases) if before else (sums, cases)

    def charts(self, fewest_deals: int) -> list[ChartResult]:
        """Each chart with its rows, but for the groups that came up in too few deals for an interval."""
        charts: dict[Chart, list[ChartRow]] = {}
        for (chart, labels, series), (sums, cases) in self.sums.items():
            for label, found in zip(labels, sums.estimates() if sums.deals >= fewest_deals else [], strict=False):
                value, low, high = as_share(found, sums.deals) if chart.unit == "share" else found
                row = ChartRow(
                    group=label, series=series, value=value, low=low, high=high, cases=cases, deals=sums.deals
                )
                if label:
                    charts.setdefault(chart, []).append(row)
        return [cast(ChartResult, {**asdict(chart), "rows": rows}) for chart, rows in charts.items()]
