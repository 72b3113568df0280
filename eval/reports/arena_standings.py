"""What a tournament's report says: the two rankings, whether they agree, the pairs and the faults."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise, permutations

import numpy as np

from tindahan_env.eval.reports.arena_summary import (
    LABEL_WIDTH,
    arena_summary,
    labels_of,
    points,
    style_section,
    unit_of,
)
from tindahan_env.eval.reports.labels import short_labels
from tindahan_env.eval.reports.summary import Section, Summary, half_width, margins_section, signed
from tindahan_env.eval.reports.text import COLUMNS
from tindahan_env.eval.results import Margin, Pair, TournamentResult

_WIDE_LABEL = 60  # columns, in a table that has few others
_MOST_IN_A_GRID = 24  # agents
_MOST_PAIR_BY_PAIR = 12
_MOST_PAIR_BY_PAIR_UNFOLDED = 4


class _Standings:
    def __init__(self, result: TournamentResult) -> None:
        self._result, self._unit = result, unit_of(result)
        self._rated: dict[str, Margin] = {
            row["agent"]: {"margin": row["rating"], "ci95": row["ci95"]}
            for row in result["ratings"]
            if not row["retired"]
        }
        self._pairs = {(pair["agent"], pair["opponent"]): pair for pair in result["pairs"]}
        self._leads = {(lead["agent"], lead["opponent"]): lead for lead in result["leads"]}
        self.order = result["head_to_head"]
        self._short, self._wide = (short_labels(labels_of(result), width) for width in (LABEL_WIDTH, _WIDE_LABEL))

    def winner(self) -> str:
        if len(self.order) < 2:
            return f"{self.order[0]} is the only agent that was not retired." if self.order else "All were retired."
        first, second = self.order[:2]
        if (lead := self._leads[first, second])["ci95"][0] > 0:
            return f"{first} is the best head to head: it beats the next, {second}, by {points(lead, self._result)}."
        return (
            f"{first} and {second} are the best head to head, and too close to call: "
            f"the first leads by {signed(lead)} points a {self._unit}."
        )

    def retirements(self) -> list[str]:
        first_faults = {fault["agent"]: fault["fault"] for fault in reversed(self._result["faults"])}
        faults = self._result["max_restarts"] + 1
        return [
            f"Retired: {row['agent']} is not ranked. {self._result['absent'][row['agent']]}"
            if row["agent"] in self._result["absent"]
            else f"Retired: {row['agent']} was retired after {faults} fault{'s' * (faults > 1)}, and is not ranked. "
            f"First it {first_faults[row['agent']]}"
            for row in self._result["ratings"]
            if row["retired"]
        ]

    def agreement(self) -> list[str]:
        if not self._leads:
            return []
        rating = {label: round(entry["margin"], 9) for label, entry in self._rated.items()}
        turned = [lead for (agent, opponent), lead in self._leads.items() if rating[agent] < rating[opponent]]
        apart = (
            one for one in turned if self._rated[one["agent"]]["ci95"][1] < self._rated[one["opponent"]]["ci95"][0]
        )
        if clear := [lead for lead in apart if lead["ci95"][0] > 0]:
            lead = max(clear, key=lambda one: one["margin"])
            more = f" They also disagree on {len(clear) - 1} more of the pairs." if len(clear) > 1 else ""
            sentences = [
                f"The two rankings disagree: {lead['opponent']} has the higher rating in this field, but "
                f"{lead['agent']} beats it head to head, by {points(lead, self._result)}.{more}"
            ]
        elif turned:
            sentences = ["The ratings give another order, but only among agents that these deals cannot tell apart."]
        else:
            sentences = ["The ratings give the same order."]
        if upset := next((lead for lead in self._leads.values() if lead["ci95"][1] < 0), None):
            sentences.append(
                f"The results run in a circle: {upset['opponent']} beats {upset['agent']}, but comes after it, "
                "because larger wins count first."
            )
        return sentences

    def _ranking(self) -> Section:
        leads = [*(signed(self._leads[pair]) for pair in pairwise(self.order)), "-"]
        rows = [[f"{place}. {self._wide[label]}", leads[place - 1]] for place, label in enumerate(self.order, 1)]
        note = "Each pair is judged at its own tables, so adding weak agents or copies cannot change this order."
        return Section("Head to head", [["agent", "lead over the next"], *rows], notes=[note])

    def _ratings(self) -> Section:
        placed = {f"{place}. {self._short[one]}": self._rated[one] for place, one in enumerate(self._rated, 1)}
        note = (
            f"They are in points a {self._unit}, and sum to 0. They hold for this field only: "
            "among other agents, the order may differ."
        )
        return margins_section("Ratings, from mixed tables", ["agent", "rating"], placed, note)

    def _grid(self) -> Section:
        rows = [
            [
                f"{place}. {self._short[agent]}",
                *("-" if other == agent else f"{self._pairs[agent, other]['margin']:+z.2f}" for other in self.order),
            ]
            for place, agent in enumerate(self.order, 1)
        ]
        widest = max(half_width(self._pairs[pair]) for pair in permutations(self.order, 2))
        return Section(
            "The margin of one (row) against a table of another (column)",
            [["", *(f"v {place}" for place in range(1, len(rows) + 1))], *rows],
            notes=[f"Each is ± {widest:.2f} or less."],
        )

    def _parts(self, groups: dict[str, list[Pair]]) -> list[list[str]]:
        """A row for each group of pairs, with their means."""
        pairs = [pair for group in groups.values() for pair in group]
        parts = [name for name in pairs[0]["parts"] if any(any(pair["parts"][name]["ci95"]) for pair in pairs)]
        rows = [
            [
                name,
                *(f"{np.mean([pair['parts'][part]['margin'] for pair in group]):+z.2f}" for part in parts),
                f"{np.mean([pair['win_rate'] for pair in group]):.1%}",
            ]
            for name, group in groups.items()
        ]
        return [["", *parts, "wins"], *rows]

    def sections(self) -> list[Section]:
        if (count := len(self.order)) < 2:
            return []
        sections = [self._ranking(), self._ratings()]
        if count <= _MOST_IN_A_GRID:
            sections.append(self._grid())
        own = {
            self._short[one]: [self._pairs[one, other] for other in self.order if other != one] for one in self.order
        }
        note = "The parts of its margin, as a mean over tables of each other agent. --csv has every pair."
        sections.append(Section("Where each agent gains and loses", self._parts(own), notes=[note]))
        if 2 < count <= _MOST_PAIR_BY_PAIR:
            each = {
                f"{place}. {self._short[agent]} v {other}": [self._pairs[agent, opponent]]
                for (place, agent), (other, opponent) in permutations(enumerate(self.order, 1), 2)
            }
            is_long = count > _MOST_PAIR_BY_PAIR_UNFOLDED
            sections.append(Section("The same, pair by pair", self._parts(each), is_detail=is_long))
        return sections


def _faults(result: TournamentResult) -> Iterator[Section]:
    """Each bot's first. The JSON has them all."""
    for row in result["ratings"]:
        if own := [fault for fault in result["faults"] if fault["agent"] == row["agent"]]:
            words = (
                f"In deal {own[0]['deal']}, {row['agent']} {own[0]['fault'].rstrip('.')}. "
                f"Its faults: {len(own)}. Seats that it forfeited: {row['forfeits']:,}."
            )
            lines = re.findall(rf".{{1,{COLUMNS - 2}}}(?:, |$)", json.dumps(own[0]["position"]))  # still JSON
            stderr = {"The end of its standard error": own[0]["stderr"]} if own[0]["stderr"] else {}
            yield Section("A fault", notes=[words], listings={"The position": "\n".join(lines), **stderr})


def tournament_summary(result: TournamentResult) -> Summary:
    standings = _Standings(result)
    answer = [standings.winner(), *standings.retirements(), *standings.agreement()]
    style = [style_section(result, standings.order)] if standings.order else []
    sections = [*standings.sections(), *style, *_faults(result)]
    return arena_summary(result, f"Tournament of {len(result['agents'])} agents", answer, [], sections)
