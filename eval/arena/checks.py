"""Whether a bot is fit to enter: it loads, plays legally in every phase, keeps the clock, and repeats its moves."""

import os
from contextlib import closing
from dataclasses import replace
from typing import TypedDict

import numpy as np

from tindahan_env.agents.entrants import Entrant, Lineup
from tindahan_env.agents.external.child_process import Clocks
from tindahan_env.agents.external.faults import BotFault, legal_moves
from tindahan_env.core.cardplay.cards import CARDS, HIDDEN
from tindahan_env.core.engine.rng import stream
from tindahan_env.core.rows import deals_of
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.core.view import View
from tindahan_env.eval.arena.tasks import on_the_clock
from tindahan_env.support.errors import InputError
from tindahan_env.support.files import CannotWrite
from tindahan_env.support.types import Document

_DEALS, _OF_EACH_KIND = 32, 3


class Check(TypedDict):
    agent: str
    fit: bool
    loads: bool
    fault: str  # words that follow its name; empty if it is fit
    position: Document | None
    stderr: str
    positions: int  # how many it was asked


def sample_positions(setup: Setup, seed: int) -> View:
    """A few of each kind of decision, early and late, from deals that no run plays."""
    deals, seen = Deals.dealt(setup, stream(seed, "check"), np.arange(_DEALS)), []
    while len(rows := deals.live()):
        seen.append(deals.seen_by(rows))
        deals.advance(rows, deals.random_moves(0)[rows])
    every = Deals.joined(seen)
    masks, words = every.masks(), np.array([name.partition(":")[0] for name in setup.game.move_names[CARDS:]])
    marks = [masks[:, CARDS:][:, words == word].any(axis=1) for word in np.unique(words)]
    marks += [masks.sum(axis=1) > 1, (every.column("moves") == HIDDEN).any(axis=1)]
    marks += [every.column(name) < 0 for name in ("led", "trump")]
    _, kinds = np.unique(np.column_stack(marks), axis=0, return_inverse=True)
    members = (np.flatnonzero(kinds.ravel() == kind) for kind in range(kinds.max() + 1))
    chosen = np.concatenate([rows[np.linspace(0, len(rows) - 1, _OF_EACH_KIND).astype(int)] for rows in members])
    return View(every.take(np.unique(chosen)))


def check(entrant: Entrant, view: View, seed: int) -> Check:
    """Two copies of the bot get the same positions. A Python bot is put on the clock of a program."""
    setup, clocks, answers = deals_of(view).setup, entrant.clocks, []
    if os.name == "posix":
        entrant = replace(entrant, clocks=Clocks(clocks.for_programs, clocks.startup, clocks.bank))
    found = Check(
        agent=str(entrant.label), fit=False, loads=True, fault="", position=None, stderr="", positions=len(view)
    )
    try:
        with closing(Lineup([entrant], setup, seed)) as lineup:
            for copy in range(2):
                banks = None if clocks.bank is None else np.full(len(view), clocks.bank)
                answers.append(legal_moves(on_the_clock(lineup.agents[0], copy, banks), view))
    except BotFault as fault:
        return found | {"fault": fault.fault, "position": fault.position, "stderr": fault.stderr}
    except CannotWrite:
        raise
    except InputError as error:
        return found | {"loads": False, "fault": f"does not load: {error}"}
    if len(rows := np.flatnonzero(answers[0] != answers[1])):
        first, second = (setup.game.move_names[moves[rows[0]]] for moves in answers)
        words = f'chose {first}, and then {second} in the same position. Seed its chance by the position\'s "seed".'
        return found | {"fault": words, "position": view[rows[0]].positions()[0]}
    return found | {"fit": True}
