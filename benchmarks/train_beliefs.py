"""Train the belief network of the newest `search` for one table, and put it in agents/weights.

It learns from self-play of that version's own network, in which each seat has a temperature of its own. The loss is a
pseudo-likelihood: the true deal should be likelier than any deal with two of its unseen cards swapped.
"""

import numpy as np
import torch
from command_line import game_parser, refusing_bad_input

from tindahan_env import agents
from tindahan_env.agents.neural.belief_network import LENGTHS, BeliefNetwork, PastMoves
from tindahan_env.agents.neural.compute import has_fast_bfloat16, padded
from tindahan_env.agents.search.learned_beliefs import network_file
from tindahan_env.agents.search.playouts import Playouts
from tindahan_env.agents.search.versions import SEARCHES
from tindahan_env.cli.memory import keep_freed_memory
from tindahan_env.core.cardplay.cards import CARDS, FRUITS, RANKS, unpack
from tindahan_env.core.runtime.deals import Deals
from tindahan_env.core.setup import Setup
from tindahan_env.train.muon import Muon, split_weights

DEALS = {"tindahan": 180_000, "bastos": 600_000}
AT_ONCE, MINIBATCH = 4096, 64
STOPS = 4  # the positions of a deal at which the loss is taken
TEMPERATURES = (0.3, 1.0, 1.0, 2.0)
LEARNING_RATE = 0.003
FRUIT_OF = torch.arange(CARDS) // RANKS


def self_play(setup, seed, logits_of, rng):
    """Finished deals, and each seat's hand and voids before every move: int[move, deal, seat]."""
    deals, hands, voids = Deals.dealt(setup, seed, np.arange(AT_ONCE)), [], []
    temperatures = rng.choice(TEMPERATURES, (AT_ONCE, setup.players))
    while len(rows := deals.live()):
        hands.append(deals.by_seat("hand"))
        voids.append(deals.by_seat("voids"))
        moves, has_choice = deals.forced_moves(rows)
        open_rows = rows[has_choice]
        logits = logits_of(deals, open_rows) / temperatures[open_rows, deals.to_move(open_rows), None]
        moves[has_choice] = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
        deals.advance(rows, moves)
    return deals, np.array(hands), np.array(voids)


def swap_loss(network, deals, hands, voids, rng):
    players, past = deals.setup.players, PastMoves.of(deals)
    stops = rng.integers(players, deals.column("move_count")[:, None] - 2 * players, (len(deals), STOPS))
    at_stops, dealt = (stops, deals.all_rows[:, None]), unpack(hands[0], CARDS)

    # The cards that were set aside are the hand of one seat more, which has no effects and no voids.
    aside = unpack(deals.column("deck"), CARDS)[:, None] & ~dealt.any(axis=1, keepdims=True)
    dealt = torch.from_numpy(np.concatenate([dealt, aside], axis=1))
    unseen = torch.from_numpy(unpack(hands[at_stops], CARDS).any(axis=2) | aside)  # [deal, stop, card]
    barred = torch.from_numpy(unpack(np.pad(voids[at_stops], ((0, 0), (0, 0), (0, 1))), FRUITS))[..., FRUIT_OF]

    by_move = torch.zeros(len(deals), len(hands), FRUITS * (RANKS + LENGTHS))
    with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bfloat16(by_move.device)):
        found = network(padded(past.observations), padded(past.moves))
    by_move[past.rows, past.numbers] = found[: len(past.moves)].flatten(1)
    counted = torch.zeros(len(deals), STOPS, players + 1, len(hands))
    before_stops = torch.from_numpy(past.numbers[:, None] < stops[past.rows])
    counted[past.rows, :, past.movers, past.numbers] = before_stops.float()
    effects = (counted @ by_move[:, None]).unflatten(3, (FRUITS, -1))  # [deal, stop, seat, fruit, effect]

    held, cards = dealt.float()[:, None], effects[..., :RANKS].flatten(3)
    lengths = dealt.unflatten(2, (FRUITS, RANKS)).sum(3)[:, None, :, :, None].expand(-1, STOPS, -1, -1, -1)
    around = effects[..., RANKS:].gather(4, (lengths + torch.arange(-1, 2)).clamp(0, RANKS))
    shorter, same, longer = around[:, :, :, FRUIT_OF].unbind(4)

    def passing(received, given):
        """[deal, stop, a, b]: the change when card b goes from its holder to the holder of card a."""
        return held.mT @ (received + (held * given).sum(2, keepdim=True))

    change = passing(cards, -cards) + (FRUIT_OF[:, None] != FRUIT_OF) * passing(longer - same, shorter - same)
    allowed = unseen[..., None] & (held.mT @ (held + barred) == 0)
    allowed = allowed & allowed.mT
    losses = torch.nn.functional.softplus(change + change.mT) * allowed
    return (losses.sum((2, 3)) / allowed.sum((2, 3)).clamp(min=1)).mean()


def train(setup):
    network, rng = BeliefNetwork(setup), np.random.default_rng(0)
    logits_of = Playouts(agents.load(SEARCHES[-1].model), merges_rows=False).logits
    matrices, others = split_weights(network)
    optimizers, rounds = [Muon(matrices, 0.02), torch.optim.Adam(others)], -(-DEALS[setup.name] // AT_ONCE)
    for number in range(rounds):
        (deals, hands, voids), losses = self_play(setup, 1000 + number, logits_of, rng), []
        for rows in deals.all_rows.reshape(-1, MINIBATCH):
            loss = swap_loss(network, deals.take(rows), hands[:, rows], voids[:, rows], rng)
            network.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - number / rounds)
                optimizer.step()
            losses.append(loss.item())
        print(f"{(number + 1) * AT_ONCE:,} deals: loss {np.mean(losses):.4f}", flush=True)
    return network


parser = game_parser(__doc__)
parser.add_argument("players", type=int)
asked = parser.parse_args()
with refusing_bad_input():
    table = Setup.checked(asked.game, asked.players)
torch.set_num_threads(1)
keep_freed_memory()
train(table).write(network_file(SEARCHES[-1], table))
