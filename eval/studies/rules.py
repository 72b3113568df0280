"""The same deals, played again with one option changed at a time."""

import warnings

import numpy as np

from tindahan_env.core.cardplay.cards import CARDS
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.eval.studies.lab import Lab, Question, margins
from tindahan_env.eval.studies.tally import Chart, Numbers, Tally

_POINTS = "change in points"
_WINNER = Chart("winner", "How often the winner changes", "share of deals", "branches", "share", None)


def _variants(setup: Setup) -> dict[str, Setup]:
    """An option that the user has set is tried at its default."""
    variants = {}
    for option in (option for option in setup.game.options if not option.shapes_deck):  # or the deals would differ
        for value in option.alternatives if setup.rules[option.name] == option.default else [option.default]:
            written = ",".join(map(str, value)) if isinstance(value, tuple) else str(value).lower()
            rules = {**setup.rules, option.name: value}
            variants[f"{option.name}={written}"] = Setup.checked(setup.name, setup.players, rules)
    return variants


def _measures(ended: Deals) -> dict[Chart, Numbers]:
    scores, moves, names = ended.scores(), ended.column("moves"), ended.setup.game.move_names
    measures = {
        Chart("score", "A seat's score", _POINTS, "branches"): scores.mean(axis=1),
        Chart("spread", "The gap from first place to last", _POINTS, "branches"): np.ptp(scores, axis=1),
        Chart("leader", "The first leader's margin", _POINTS, "branches"): margins(ended)[:, 0],
    }
    for kind, words in ended.setup.game.move_words.items():
        if what := words.counted:
            numbers = [move for move in range(CARDS, len(names)) if names[move].partition(":")[0] == kind]
            chart = Chart(what.replace(" ", "_"), what.capitalize(), "change in the count a deal", "branches", "count")
            measures[chart] = np.isin(moves, numbers).sum(axis=1)
    return measures


def _play(lab: Lab, tally: Tally) -> None:
    given = lab.finished(lab.dealt())
    before = _measures(given)
    for label, setup in _variants(lab.setup).items():
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* was trained with ")  # the report says so, rule by rule
            changed = lab.finished(lab.dealt(setup=setup))
        for chart, values in _measures(changed).items():
            tally.mean(chart, lab.numbers, values - before[chart], label)
        moved = np.abs(payoffs(changed.scores(), "win") - payoffs(given.scores(), "win")).sum(axis=1) / 2
        tally.mean(_WINNER, lab.numbers, moved, label)


QUESTION = Question("What does each rule option change?", _play, {"tindahan": 1300, "bastos": 1900}, variants=_variants)
