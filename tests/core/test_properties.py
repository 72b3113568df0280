import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from helpers import TABLES, random_moves
from tindahan_env import Batch, observation_layout
from tindahan_env.core.games import GAMES
from tindahan_env.core.rewards import REWARDS, forfeit_payoff
from tindahan_env.core.rows import deals_of


def values_of(option):
    number = st.integers(option.low, option.high)
    return {bool: st.booleans(), int: number, tuple: st.tuples(number, number)}[type(option.default)]


@st.composite
def batches(draw):
    game, players = draw(st.sampled_from(TABLES))
    rules = st.fixed_dictionaries({}, optional={option.name: values_of(option) for option in GAMES[game].options})
    return {
        "game": game,
        "num_players": players,
        "size": 24,
        "seed": draw(st.integers(0, 2**70)),
        "rules": draw(rules),
        "match": draw(st.booleans()),
        "reward": draw(st.sampled_from(REWARDS)),
    }


def steps(batch):
    """Random play, which must end within the room that the log of moves has."""
    rng = np.random.default_rng(0)
    for _ in range(deals_of(batch).state["moves"].shape[1] * deals_of(batch).setup.deals):
        moves = random_moves(batch, rng)
        batch.step(moves)
        yield moves
        if batch.done.all():
            return
    raise AssertionError("a deal did not end")


@given(batches())
def test_the_backends_agree_bit_for_bit(settings):
    compiled, vectorized = Batch(**settings), Batch(**settings, backend="numpy")
    for moves in steps(compiled):
        vectorized.step(moves)
        assert deals_of(compiled).state.tobytes() == deals_of(vectorized).state.tobytes()
        assert (compiled.observe() == vectorized.observe()).all()
        assert (compiled.action_mask() == vectorized.action_mask()).all()
    assert deals_of(compiled.view()).state.tobytes() == deals_of(vectorized.view()).state.tobytes()


@given(batches())
def test_cards_and_sellers_are_conserved_and_a_live_deal_has_a_move(settings):
    batch = Batch(**settings)
    state, dealt = deals_of(batch).state, batch.num_players * deals_of(batch).setup.deck_spec.cards_each
    for _ in steps(batch):
        piles = np.column_stack([state["hand"], state["shown"]])
        together = np.bitwise_or.reduce(piles, axis=1)
        assert (np.bitwise_count(piles).sum(axis=1) == dealt).all()
        assert (np.bitwise_count(together & state["deck"]) == dealt).all()
        assert (np.bitwise_count(state["hand"]) == state["hand_size"]).all()
        assert (batch.action_mask().any(axis=1) == ~batch.done).all()
        if "sellers" in batch.rules:
            view = batch.view()
            assert (view.sellers.sum(axis=2) + view.sellers_left == batch.rules["sellers"]).all()
            assert view.sellers_left.min() >= 0


@given(batches())
def test_rewards_sum_to_the_payoff_which_beats_a_forfeit(settings):
    batch, players = Batch(**settings), settings["num_players"]
    paid = sum(batch.rewards() for _ in steps(batch))
    scores = batch.scores()
    best = scores == scores.max(axis=1, keepdims=True)
    margins = scores - (scores.sum(axis=1, keepdims=True) - scores) / (players - 1)
    payoff = {"margin": margins, "win": best / best.sum(axis=1, keepdims=True)}.get(settings["reward"], scores)
    assert np.allclose(paid, payoff)
    assert paid.min() > forfeit_payoff(deals_of(batch).setup, settings["reward"])


@given(batches())
def test_observations_stay_within_their_bounds(settings):
    batch = Batch(**settings)
    low, high = GAMES[batch.game].layout.bounds()
    assert (low < high).all()
    for step, _ in enumerate(steps(batch)):
        seen = batch.observe(seat=step % batch.num_players)
        assert ((low <= seen) & (seen <= high)).all()


def test_the_layout_tiles_the_observation_at_every_table(table):
    spans = list(observation_layout(table["game"]).values())
    assert [span.start for span in spans] == [0, *(span.stop for span in spans[:-1])]
    assert spans[-1].stop == Batch(**table).observe().shape[1] == Batch(**table, match=True).observe().shape[1]
