"""The same deals, played again with one option changed at a time, or by an agent that has adapted to a change."""

from dataclasses import replace

import numpy as np

from tindahan_env.core.rewards import payoffs
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.eval.arena.style import counted_moves
from tindahan_env.eval.studies.lab import Lab, Question, margins
from tindahan_env.eval.studies.tally import Chart, Numbers, Tally
from tindahan_env.support.errors import InputError

_SCORING = ("abstain_bonus", "trick_points", "card_penalty", "stall_prizes", "marker_prizes")
_POINTS = "change in points"
_WINNER = Chart(
    "winner",
    "How often the winner changes, with the same moves scored anew",
    "share of deals",
    "branches",
    "share",
    None,
)
_ADAPTING = Chart("adapting", "What adapting is worth", "margin at a table that has not adapted", "branches")


def _label(name: str, value: object) -> str:
    return f"{name}={','.join(map(str, value)) if isinstance(value, tuple) else str(value).lower()}"


def _variants(setup: Setup) -> dict[str, Setup]:
    """An option that the user has set is tried at its default."""
    variants = {}
    for option in (option for option in setup.game.options if not option.shapes_deck):  # or the deals would differ
        for value in option.alternatives if setup.rules[option.name] == option.default else [option.default]:
            rules = {**setup.rules, option.name: value}
            variants[_label(option.name, value)] = Setup.checked(setup.name, setup.players, rules)
    return variants


def change_in(setup: Setup) -> tuple[str, Setup]:
    """A label for the options that the user has set, and the same table without them. The deck stays as it is."""
    changed = [one for one in setup.game.options if setup.rules[one.name] != one.default and not one.shapes_deck]
    if not changed:
        raise InputError(
            "An adapted agent needs the rule that it has adapted to, such as --rule card_penalty=2. "
            "The rule must differ from the usual one, and leave the deck as it is."
        )
    usual = Setup.checked(setup.name, setup.players, {**setup.rules, **{one.name: one.default for one in changed}})
    return " ".join(_label(one.name, setup.rules[one.name]) for one in changed), usual


def _measures(ended: Deals) -> dict[Chart, Numbers]:
    scores = ended.scores()
    measures = {
        Chart("score", "A seat's score", _POINTS, "branches"): scores.mean(axis=1),
        Chart("spread", "The gap from first place to last", _POINTS, "branches"): np.ptp(scores, axis=1),
        Chart("leader", "The first leader's margin", _POINTS, "branches"): margins(ended)[:, 0],
    }
    for what, count in counted_moves(ended.setup.game).items():
        chart = Chart(what.replace(" ", "_"), what.capitalize(), "change in the count a deal", "branches", "count")
        measures[chart] = np.sum([count(ended, seat) for seat in range(ended.setup.players)], axis=0)
    return measures


def _compare(lab: Lab, tally: Tally, given: Deals, variants: dict[str, Deals]) -> None:
    for chart, before in _measures(given).items():
        axis = "points" if chart.unit == "points" else "count a deal"
        levels = Chart(f"{chart.name}_level", f"{chart.title}, before and after", axis, "branches", chart.unit, None)
        tally.mean(levels, lab.numbers, before, "before")
        for label, changed in variants.items():
            tally.mean(chart, lab.numbers, (after := _measures(changed)[chart]) - before, label)
            tally.mean(levels, lab.numbers, after, label)
    for label, changed in variants.items():
        if _only_scores(given.setup, changed.setup):
            again, moves = lab.dealt(setup=changed.setup), given.column("moves")
            while len(rows := again.live()):
                again.advance(rows, moves[rows, again.column("move_count")[rows]])
            moved = np.abs(payoffs(again.scores(), "win") - payoffs(given.scores(), "win")).sum(axis=1) / 2
            tally.mean(_WINNER, lab.numbers, moved, label)


def _only_scores(before: Setup, after: Setup) -> bool:
    """Whether every move stays legal. Otherwise play would differ, and so would the winner, whatever the rule."""
    return all(name in _SCORING or value == after.rules[name] for name, value in before.rules.items())


def _play(lab: Lab, tally: Tally) -> None:
    variants = {label: lab.finished(lab.dealt(setup=setup)) for label, setup in _variants(lab.setup).items()}
    _compare(lab, tally, lab.finished(lab.dealt()), variants)


def _play_adapted(lab: Lab, tally: Tally) -> None:
    """Each agent plays under its own rules. Then the adapted one takes each seat in turn among the others."""
    assert lab.adapted is not None
    (label, usual), (deals, seats), adapted = change_in(lab.setup), lab.each_seat(), replace(lab, agent=lab.adapted)
    _compare(lab, tally, lab.finished(lab.dealt(setup=usual)), {label: adapted.finished(lab.dealt())})
    mixed = adapted.against(lab.agent, lab.dealt(deals), seats)
    tally.mean(_ADAPTING, deals, margins(mixed)[mixed.all_rows, seats], label)


QUESTION = Question("What does each rule option change?", _play, 1500, variants=_variants)
ADAPTED = Question("What does the rule change, once the players have adapted?", _play_adapted, QUESTION.deals)
