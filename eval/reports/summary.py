"""What a report says, apart from how it is shown. A terminal, a page and a notebook each show the same `Summary`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tindahan_env.eval.results import Margin, SequentialTrace, Unit


class Bar(NamedTuple):
    """A figure with its 95% interval, to plot."""

    label: str
    value: float
    low: float
    high: float
    series: str = ""


class Scale(NamedTuple):
    axis: str = "points"
    unit: Unit = "points"
    versus: float | None = 0.0  # the figure that would mean no difference, if there is one

    def written(self, value: float) -> str:
        return format(value, "z.1%" if self.unit == "share" else "z.2f" if self.versus is None else "+z.2f")

    def side_of(self, bar: Bar) -> str:
        """Where the whole interval lies, from `versus`."""
        if self.versus is None:
            return ""
        return "above" if bar.low > self.versus + 1e-9 else "below" if bar.high < self.versus - 1e-9 else ""


@dataclass(frozen=True)
class Section:
    title: str
    rows: Sequence[list[str]] = ()  # the first is the heading; the first column is text, and the others are figures
    bars: Sequence[Bar] = ()  # to plot beside the table
    notes: Sequence[str] = ()
    scale: Scale = Scale()  # noqa: RUF009 (it is a tuple)
    listings: Mapping[str, str] = field(default_factory=dict)  # text to show as it is, by its heading
    is_detail: bool = False  # left out of the terminal, and folded away on a page


@dataclass(frozen=True)
class Summary:
    result: Mapping[str, Any]
    title: str
    answer: Sequence[str]  # who is better and by how much, and what could mislead
    findings: Sequence[str]
    explanations: Sequence[str]
    sections: Sequence[Section]
    settings: str  # with the agents' names, all that it takes to repeat the run
    test: SequentialTrace | None = None  # whose evidence a page plots


def half_width(entry: Margin) -> float:
    return entry["ci95"][1] - entry["margin"]


def signed(entry: Margin) -> str:
    return f"{entry['margin']:+z.2f} ± {half_width(entry):.2f}"


def with_sides(parts: Mapping[str, Any]) -> dict[str, Margin]:
    """After a bonus, what of it was earned and what was conceded."""
    return {
        f"{name} {side}".strip(): part.get(side, part)
        for name, part in parts.items()
        for side in ("", "earned", "conceded")
        if not side or side in part
    }


def margins_section(title: str, heading: list[str], entries: Mapping[str, Margin], *notes: str) -> Section:
    """A row and a bar for each."""
    entries = with_sides(entries)
    rows = [[label, signed(entry)] for label, entry in entries.items()]
    bars = [Bar(label, entry["margin"], entry["ci95"][0], entry["ci95"][1]) for label, entry in entries.items()]
    return Section(title, [heading, *rows], bars, notes)
