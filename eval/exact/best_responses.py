"""What a policy is worth in a whole tree, and the most that one seat can make by leaving it."""

from collections.abc import Callable, Sequence

import numpy as np

from tindahan_env.eval.exact.tree import Level, Policy
from tindahan_env.support.types import Floats

# From a level's number and each choice's counterfactual value, to the chances that the seat plays by there.
Response = Callable[[int, Floats], Floats]


def first_reach(levels: Sequence[Level]) -> Floats:
    return np.ones((levels[0].parents[-1] + 1, levels[0].margins.shape[1]))


def next_reach(level: Level, reach: Floats, chances: Floats) -> Floats:
    """[node, seat]: the chance that this seat's own moves lead to each node of the next level."""
    reach = reach[level.parents]
    reach[np.arange(len(reach)), level.seats] *= chances[level.choices]
    return reach[level.goes_on]


def reaches(levels: Sequence[Level], policy: Policy) -> list[Floats]:
    found = [first_reach(levels)]
    for level, chances in zip(levels[:-1], policy, strict=False):
        found.append(next_reach(level, found[-1], chances))
    return found


def margin_of(levels: Sequence[Level], policy: Policy, seat: int, respond: Response | None = None) -> float:
    """The seat's expected margin when the others keep to `policy`. It does too, unless it is to `respond`."""
    values, reached = np.empty(0), reaches(levels, policy)
    for number, level in reversed([*enumerate(levels)]):
        by_edge = np.empty(len(level.parents))
        by_edge[level.goes_on], by_edge[~level.goes_on] = values, level.margins[:, seat]
        chances, is_own = policy[number][level.choices], level.seats == seat
        if respond:
            by_others = np.delete(reached[number], seat, axis=1).prod(axis=1)[level.parents]
            counterfactual = np.bincount(level.choices, by_others * by_edge * is_own).astype(np.float64)
            chances = np.where(is_own, respond(number, counterfactual)[level.choices], chances)
        values = np.bincount(level.parents, chances * by_edge).astype(np.float64)
    return float(values.mean())


def best_response(levels: Sequence[Level], policy: Policy, seat: int) -> float:
    def best_choices(number: int, values: Floats) -> Floats:
        level = levels[number]
        is_best: Floats = (values == np.maximum.reduceat(values, level.first_choices)[level.owners]).astype(np.float64)
        return is_best / level.totals(is_best)

    return margin_of(levels, policy, seat, best_choices)
