"""A Tindahan bot written against `View`: tindahan eval examples/rule_bot.py:RuleBot greedy

It gives every action of every row a number, and plays the legal one with the highest.
"""

import numpy as np

from tindahan_env import move_number

SELLER = move_number("seller")
FRUIT, RANK = np.divmod(np.arange(50), 10)
ABOVE = ((FRUIT[:, None] == FRUIT) & (RANK[:, None] > RANK)).astype(float)  # [card, card]: the first tops the second


class RuleBot:
    is_slow = False  # its time goes by the call, so the arena gives it large batches

    def __init__(self, seller_bonus=0.0, trick=2.5, decay=0.75, safe=0.8, reach=1):
        """Settings follow the name: examples/rule_bot.py:RuleBot:seller_bonus=0.5"""
        self.seller_bonus, self.trick, self.decay, self.safe, self.reach = seller_bonus, trick, decay, safe, reach

    def act(self, view):
        rows = np.arange(len(view))
        worth = np.full(view.action_mask().shape, -1.0)  # what stays at -1 is the marker, which it never moves

        # Cards: take the trick with one that nobody can top, and otherwise shed the lowest.
        is_led = (view.led[:, None] == FRUIT) | (view.led[:, None] == -1)
        is_trump = view.trump[:, None] == FRUIT
        power = np.where(is_trump, 200 + RANK, np.where(is_led, 100 + RANK, 0))
        on_table = (view.trick[:, :, None] == np.arange(50)).any(axis=1)
        heads = power > (power * on_table).max(axis=1, keepdims=True)
        threats = view.unseen @ ABOVE
        is_last = (view.seat + 1) % view.num_players == view.leader
        worth[:, :50] = 1 - RANK / 20 + heads * self.trick * np.where(is_last[:, None], 1, self.decay**threats)

        # A seller: when it brings us level with the stall's leader, or ahead.
        stall = view.sellers[rows, :, view.led]
        behind = stall.max(axis=1) - stall[rows, view.seat]
        is_safe = (behind == 0) & ((stall == stall.max(axis=1, keepdims=True)).sum(axis=1) == 1)
        worth[:, SELLER] = self.seller_bonus + np.where(is_safe, self.safe, np.where(behind <= self.reach, 2.2, 0.0))

        return np.where(view.action_mask(), worth, -np.inf).argmax(axis=1)
