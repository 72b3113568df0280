"""Every claim that a lesson makes about the table, held against the rules core over many deals."""

import re

import numpy as np
import pytest

from tindahan_env import move_name, observation_layout
from tindahan_env.core.cardplay.cards import FRUIT_NAMES

LESSONS = """async (table) => {
    const [{ GAMES }, { situation }] = [await import("/static/games.js"), await import("/static/guide.js")];
    const lessons = GAMES[table.game].lessons(situation(table, table.frames.at(-1)));
    return lessons.filter(([applies]) => applies).map(([, text]) => text);
}"""
FRUIT = f"({'|'.join(FRUIT_NAMES)})"


class Facts:
    """What the rules core says of the person's turn."""

    def __init__(self, view):
        self.view, self.seat, self.rules = view, view.seat[0], view.rules
        self.legal = [move_name(move, view.game) for move in np.flatnonzero(view.action_mask()[0])]
        self.led, self.trump = ((*FRUIT_NAMES, None)[fruit[0]] for fruit in (view.led, view.trump))
        seen, layout = view.observe()[0], observation_layout(view.game)
        self.trump = self.trump if self.trump and seen[layout[f"{self.trump}.in_play"]].any() else None
        heading = np.concatenate([seen[layout[f"{fruit}.winning"]] for fruit in FRUIT_NAMES]) > 0
        self.winning = {FRUIT_NAMES[card // 10] for card in np.flatnonzero(heading & view.action_mask()[0, :50])}
        self.playable = {FRUIT_NAMES[card // 10] for card in np.flatnonzero(view.action_mask()[0, :50])}
        self.on_table = {FRUIT_NAMES[move // 10] for move in view.trick[0] if 0 <= move < 50}

    def offers(self, verb):
        return any(move.startswith(verb) for move in self.legal)

    def bastos(self):
        return FRUIT_NAMES[self.view.bastos[0, self.seat]]


CLAIMS = {
    f"first card of this trick is a {FRUIT}": lambda now, fruit: now.playable == {fruit} == {now.led},
    f"You have no {FRUIT}": lambda now, fruit: fruit == now.led and fruit not in now.playable,
    "cannot win this trick": lambda now: not now.winning,
    "A trump has been played": lambda now: now.trump in now.on_table - {now.led},
    "The highest wins": lambda now: now.trump not in now.on_table - {now.led},
    "unless someone plays a trump": lambda now: now.trump not in (None, now.led),
    r"The highest wins( all the cards)?\.": lambda now, _: now.trump in (None, now.led),
    "you hold a trump": lambda now: now.trump in now.playable,
    "You hold no trump": lambda now: now.trump not in now.playable,
    f"{FRUIT} is trump": lambda now, fruit: fruit == now.trump,
    "You lead": lambda now: now.led is None and bool(now.playable),
    f"put a seller on the {FRUIT} stall": lambda now, fruit: now.offers("seller") and fruit == now.led,
    "move the marker": lambda now: now.offers("trump"),
    "you have abstained": lambda now: (
        now.rules["abstain_bonus"] and not (now.view.tricks[0, now.seat] or now.view.sellers[0, now.seat].any())
    ),
    r"You hold (\d+) card": lambda now, count: now.view.hand[0].sum() == int(count),
    "First lay a card": lambda now: now.view.phase[0] == 0,
    "You may raise": lambda now: now.offers("raise"),
    "You may lower": lambda now: now.offers("lower"),
    "you may make it trump": lambda now: now.offers("declare"),
    f"If you lead {FRUIT}": lambda now, fruit: fruit == now.bastos() and fruit in now.playable,
    "It is your bastos fruit": lambda now: now.led == now.bastos(),
}
RULES = {
    "tindahan": [{}, {}, {"all_stalls": True, "sellers": 1}, {"abstain_bonus": False}],
    "bastos": [{}, {}, {"start_value": 3}, {"start_value": -2}],
}


@pytest.mark.slow
def test_every_claim_of_every_lesson_is_true_of_the_table(page, site):
    rng, met = np.random.default_rng(0), set()
    for game, rules, seat in [(name, one, seat) for name in RULES for one in RULES[name] for seat in range(3)]:
        state = site.sit(game=game, players=3 + seat % 2, rules=rules, seat=seat)
        while state["legal"]:
            now = Facts(site.tables[state["id"]]._game.ongoing.view())
            for lesson in page.evaluate(LESSONS, state):
                for claim, holds in CLAIMS.items():
                    if found := re.search(claim, lesson):
                        assert holds(now, *found.groups()), (lesson, state["frames"][-1])
                        met.add(claim)
            state = site.post(state, "move", move=rng.choice(state["legal"])).json
    assert met == set(CLAIMS)
