"""Which moves are worth trying in a search."""

import numpy as np
from numpy.typing import NDArray

from tindahan_env.core.cardplay.cards import CARDS, RANKS
from tindahan_env.core.rows import deals_of
from tindahan_env.core.view import View
from tindahan_env.support.types import Bools, Ints

_MOST_CANDIDATES = 4
# How far a rival's logit may be below the best at the first move, and how much further with each move made.
_FIRST_ODDS, _WIDENING = -5.0, 1.05


def representatives(view: View, logits: NDArray[np.float32]) -> Ints:
    """int[rows, actions]: the move to try for each.

    Cards that no unseen card, and none in this trick, ranks between play alike. The likeliest stands for them all.
    """
    cards = np.arange(CARDS)
    in_trick = (view.trick[:, :, None] == cards).any(axis=1)
    runs = np.cumsum(view.unseen | in_trick | (cards % RANKS == 0), axis=1)
    same_run = runs[:, :, None] == runs[:, None, :]
    moves = np.tile(np.arange(logits.shape[1]), (len(view), 1))
    moves[:, :CARDS] = np.where(same_run, logits[:, None, :CARDS], -np.inf).argmax(axis=2)
    return moves


def without_equivalent_cards(view: View, logits: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.where(representatives(view, logits) == np.arange(logits.shape[1]), logits, -np.inf)


def candidates(view: View, logits: NDArray[np.float32], is_open: Bools) -> Bools:
    """bool[rows, actions]: the network's choice and its closest rivals, or nothing where it has no rival.

    In the rows that are open, a rival may be as unlikely as it likes.
    """
    long_odds = np.where(is_open, np.inf, _FIRST_ODDS + _WIDENING * deals_of(view).column("move_count"))
    least = np.maximum(logits.max(axis=1) - long_odds.astype(np.float32), np.sort(logits, axis=1)[:, -_MOST_CANDIDATES])
    tried: Bools = view.action_mask() & (logits >= least[:, None]) & np.isfinite(logits)
    tried[tried.sum(axis=1) == 1] = False
    return tried
