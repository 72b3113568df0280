"""Behaviour cloning: learn to make the moves in a file of records."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tindahan_env.agents.neural.compute import masked
from tindahan_env.agents.neural.contract import CRITIC_UNITS
from tindahan_env.agents.neural.critic import other_hands
from tindahan_env.agents.neural.model import Model
from tindahan_env.core.rewards import payoffs
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.formats.decisions import SeatFilter, as_they_began
from tindahan_env.formats.record_files import checked_records
from tindahan_env.formats.records import AT_ONCE, Record
from tindahan_env.support import limits
from tindahan_env.support.errors import InputError
from tindahan_env.support.reading import read_path
from tindahan_env.support.types import Bools, Floats, Ints
from tindahan_env.train.descent import Descent, Figures
from tindahan_env.train.learner import Learner, Plan
from tindahan_env.train.selfplay.method import RunSoFar
from tindahan_env.train.selfplay.minibatches import minibatches
from tindahan_env.train.selfplay.rollout import Experience

_VALUE_COEF = 0.1  # small, because a critic soon learns a few thousand deals by heart
_MOST_HELD_OUT, _REMEMBERED = 500, 200  # deals


class Demonstrations(NamedTuple):
    """Records of one set-up, as arrays. They take far less room than their observations would."""

    starts: Deals
    moves: NDArray[np.int8]  # [record, move]
    wanted: Bools  # [record, seat]
    rewards: Floats  # [record, seat]
    numbers: Ints  # of the deals among those of their seed, or -1

    @classmethod
    def of(cls, records: Sequence[Record], seats: SeatFilter, reward: str) -> "Demonstrations":
        starts, wanted = as_they_began(records), seats.wanted(records)
        moves = starts.state["moves"].copy()
        for row, record in zip(moves, records, strict=True):
            row[: len(record.moves)] = record.moves
        kept, scores = np.flatnonzero(wanted.any(axis=1)), np.array([record.scores for record in records])
        numbers = np.array([_number_of(record) for record in records])
        return cls(starts.take(kept), moves[kept], wanted[kept], payoffs(scores[kept], reward), numbers[kept])

    @property
    def held_out(self) -> Bools:
        """By the cards, so that all the seatings of a deal go together. A small file has none to spare."""
        _, deals = np.unique(self.starts.by_seat("hand"), axis=0, return_inverse=True)
        held: Bools = deals.ravel() % max(10, (deals.max() + 1) // _MOST_HELD_OUT) == 9
        return held


def _number_of(record: Record) -> int:
    number = record.extras.get("match", record.extras.get("deal"))
    return number if isinstance(number, int) and 0 <= number < limits.DEALS else -1


def _chunks(path: Path) -> Iterator[list[Record]]:
    records = checked_records(path)
    while chunk := [record for _, record in islice(records, AT_ONCE)]:
        yield chunk


def _read(path: Path, setups: Sequence[Setup], label: str, reward: str) -> list[Demonstrations]:
    """One for each set-up."""
    seats, parts = SeatFilter(label or None), [list[Demonstrations]() for _ in setups]
    for chunk in _chunks(path):
        for setup, found in zip(setups, parts, strict=True):
            if alike := [record for record in chunk if record.setup == setup]:
                found.append(Demonstrations.of(alike, seats, reward))
    if any(parts):
        seats.check_found()
    for setup, found in zip(setups, parts, strict=True):
        if not any(len(part.starts) for part in found):
            raise InputError(
                f"{path} has no deal to learn from of {setup.name} for {setup.players} players under these rules. "
                "Leave out --game, --players and --rule."
            )
    columns = ([*zip(*found, strict=True)] for found in parts)
    return [Demonstrations(Deals.joined(starts), *map(np.concatenate, arrays)) for starts, *arrays in columns]


class ImitationLearner(Learner):
    def __init__(self, plan: Plan) -> None:
        settings = plan.settings
        self._plan, self._model, self._descent = plan, plan.model, Descent(plan)
        self._files = _read(read_path("records", settings.records), plan.setups, settings.imitate, settings.reward)
        self.optimizers, self._held_out = self._descent.optimizers, [shown.held_out for shown in self._files]
        for shown in self._files:  # so that the arena can keep it from these deals
            deals = np.unique(
                np.column_stack([shown.numbers, shown.starts.by_seat("hand")])[shown.numbers >= 0], axis=0
            )
            sample = deals[:: 1 + len(deals) // _REMEMBERED].tolist()
            plan.model.learnt_deals += [deal for deal in sample if deal not in plan.model.learnt_deals]

    def play(self, iteration: int, fraction: float) -> int:
        """Replay a random draw of the records."""
        self._iteration, self._rng = iteration, np.random.default_rng([self._plan.settings.seed, iteration])
        self._drawn = [
            self._replayed(shown, self._rng.permutation(np.flatnonzero(~held_out))[: self._plan.settings.deals])
            for shown, held_out in zip(self._files, self._held_out, strict=True)
        ]
        return sum(len(drawn.actions) for drawn in self._drawn)

    def measures(self, setup: Setup) -> dict[str, float]:
        index = self._plan.setups.index(setup)
        if not len(drawn := np.flatnonzero(self._held_out[index])[: 4 * _MOST_HELD_OUT]):
            return {}
        some = self._replayed(self._files[index], drawn)
        moves = masked(self._model.infer(some.inputs, setup)[0], some.masks).argmax(1)
        return {"accuracy": (moves == some.actions).float().mean().item()}

    def _replayed(self, shown: Demonstrations, drawn: Ints) -> Experience:
        model, deals, steps = self._model, shown.starts.take(drawn), list[tuple[Tensor, ...]]()
        while len(live := deals.live()):
            moves, seats = shown.moves[drawn[live], len(steps)].astype(np.int64), deals.to_move(live)
            kept = deals.forced_moves(live)[1] & shown.wanted[drawn[live], seats]
            rows, rewards = live[kept], shown.rewards[drawn[live], seats][kept] / CRITIC_UNITS[model.reward]
            targets = (
                torch.from_numpy(array) for array in (deals.masks(rows), moves[kept], rewards.astype(np.float32))
            )
            steps.append((*model.inputs(deals, rows), other_hands(deals, rows, model.device), *targets))
            deals.advance_in_deal(live, moves)
        *decisions, returns = (torch.cat(column).to(model.device) for column in zip(*steps, strict=True))
        return Experience(*decisions, *[torch.zeros_like(returns)] * 3, returns, torch.ones_like(returns))  # type: ignore[call-arg]

    def learn(self, run: RunSoFar, share: float = 1.0) -> dict[str, float]:
        size, entropy = self._plan.settings.minibatch, self._plan.entropy(run.share)
        tables = [
            (minibatches(drawn, size, 1, self._rng), partial(_loss, self._model, setup, entropy))
            for setup, drawn in zip(self._plan.setups, self._drawn, strict=True)
        ]
        return self._descent.descend(tables, self._iteration, run, share)


def _loss(model: Model, setup: Setup, entropy: float, some: Experience, weights: Tensor) -> tuple[Tensor, Figures]:
    logits, values, _ = model.outputs(some.inputs, setup, some.hands)
    log_probs = masked(logits, some.masks).log_softmax(1)
    by_decision = {
        "policy_loss": -log_probs.gather(1, some.actions[:, None])[:, 0],
        "value_loss": (values - some.returns).square(),
        "entropy": -(log_probs.exp() * log_probs).sum(1),
        "accuracy": log_probs.argmax(1) == some.actions,
    }
    means = {name: (weights * figure).sum() for name, figure in by_decision.items()}
    return means["policy_loss"] + _VALUE_COEF * means["value_loss"] - entropy * means["entropy"], means
