"""What does it cost never to move the marker, and does a richer marker stall change that?

python examples/own_study.py [AGENT] [DEALS]
"""

import sys

import numpy as np

from tindahan_env import Batch, agents, move_name

name, deals = (sys.argv[1:] or ["pretrained"])[0], int((sys.argv[2:] or [2000])[0])
agent = agents.load(name)
moves_marker = np.array([move_name(move).startswith("trump:") for move in range(56)])
stubborn = agents.restrict(agent, lambda view: ~(moves_marker & (view.seat == 0)[:, None]))  # only seat 0 is bound

for rules in ({}, {"marker_prizes": (10, 5)}):  # on the command line: --rule marker_prizes=10,5
    usual = Batch(size=deals, rules=rules)
    same_deals = usual.take(np.arange(deals))
    change = agents.playout(same_deals, stubborn) - agents.playout(usual, agent)
    gain = change[:, 0] - change[:, 1:].mean(axis=1)  # in seat 0's margin, one number a deal
    half = 1.96 * gain.std(ddof=1) / np.sqrt(deals)
    print(f"{rules or 'usual rules'}: never moving the marker gains {gain.mean():+.2f} +/- {half:.2f} points a deal")
