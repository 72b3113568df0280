// An opponent for a game of Tindahan or Bastos in JavaScript, from a file that `tindahan export` wrote.
// Copy this file into your game. It imports nothing, and runs in a browser or under Node. docs/export.md explains it.
//
//   const choose = await loadOpponent(ort, "opponent.onnx");
//   const move = await choose({ game: "tindahan", players: 4, hand: ["B1", "B6", ...], moves: ["D4", "seller"] });

const FRUITS = [..."BDMPR"];
const CARDS = FRUITS.flatMap((fruit) => Array.from({ length: 10 }, (_, place) => `${fruit}${place + 1}`));
const PHASES = ["lay", "play", "change value", "declare"];
const withFruits = (verb, fruits = FRUITS) => fruits.map((fruit) => `${verb}:${fruit}`);

/** The moves, in the order of the mask and the logits. */
export const MOVES = {
  tindahan: [...CARDS, ...withFruits("trump"), "seller"],
  bastos: [...CARDS, ...withFruits("raise"), ...withFruits("lower"), "declare", "decline"],
};

// The size of each part of an observation, in order: a block for each of the five fruits, and then the overall block.
const EACH_FRUIT = { hand: 10, played: 50, trick: 10, winning: 10, void: 5, in_play: 1, trump: 1, led: 1 };
const OVERALL = { seated: 5, to_move: 5, leader: 5, heading: 5, hand_sizes: 5, tricks: 5, match_lead: 5, deals_left: 1 };
const LAYOUTS = {
  tindahan: [{ ...EACH_FRUIT, stall: 1, sellers: 5 }, { ...OVERALL, sellers_left: 5, placed_seller: 5, abstaining: 5, marker_moved: 1 }],
  bastos: [{ ...EACH_FRUIT, laid: 10, bastos: 5, won: 5, value: 1 }, { ...OVERALL, phase: 4, face_down: 5 }],
};

const isCard = (move) => CARDS.includes(move);
const rank = (card) => Number(card.slice(1));
const within = (number, low, high) => Math.max(low, Math.min(high, number));
const byFruit = (value) => Object.fromEntries(FRUITS.map((fruit) => [fruit, value]));

function beats(card, best, { trump, led }) {
  if (!best) return true;
  if (best[0] !== trump && best[0] !== led) return card[0] === trump || card[0] === led;
  return card[0] === best[0] ? rank(card) > rank(best) : card[0] === trump;
}

/** The seat whose card would win the trick if it ended now. */
function heading(table) {
  const contenders = table.trick.filter(({ seat, move }) => isCard(move) && move[0] !== table.seats[seat].bastos);
  return contenders.reduce((best, turn) => (beats(turn.move, best?.move, table) ? turn : best), null);
}

function newTable(position) {
  const { game, players, rules = {} } = position;
  if (!Object.hasOwn(MOVES, game) || ![3, 4, game === "tindahan" ? 5 : 4].includes(players)) throw new Error(`There is no ${game} for ${players} players.`);
  const { leader = 0, trump = "B" } = { ...position, ...position.start };
  const isBastos = game === "bastos";
  const fruits = FRUITS.slice(0, players + isBastos);
  const deck = CARDS.filter((card) => fruits.includes(card[0]) && rank(card) <= (isBastos ? 9 : (rules.ranks ?? 10)));
  const seat = () => ({ cards: Math.floor(deck.length / players), tricks: 0, sellersLeft: rules.sellers ?? 9, counts: byFruit(0), played: [], voids: [] });
  return {
    isBastos, fruits, deck, leader, toMove: leader, trick: [], led: null,
    stalls: rules.all_stalls ? FRUITS : fruits,
    trump: isBastos ? null : trump,
    phase: isBastos ? "lay" : "play",
    values: byFruit(rules.start_value ?? 0),
    trumpCost: rules.trump_cost ?? 0,
    seats: Array.from({ length: players }, seat), // `counts` are sellers placed, or in Bastos cards won
  };
}

function endTurn(table) {
  table.phase = "play";
  table.toMove = (table.toMove + 1) % table.seats.length;
  if (table.toMove !== table.leader) return;
  const winner = heading(table)?.seat;
  if (winner !== undefined) {
    table.seats[winner].tricks++;
    if (table.isBastos) for (const { move } of table.trick) table.seats[winner].counts[move[0]]++;
    table.leader = table.toMove = winner;
  }
  Object.assign(table, { trick: [], led: null });
}

function makeMove(table, move) {
  const { seats, toMove: seat, trick, values } = table;
  const [mover, [verb, named]] = [seats[seat], move.split(":")];
  const shift = (fruit, steps) => (values[fruit] = within(values[fruit] + steps, -2, 3));
  if (table.phase === "lay") {
    Object.assign(mover, { laid: move, cards: mover.cards - 1 });
    table.toMove = (seat + 1) % seats.length;
    if (table.toMove !== table.leader) return;
    for (const each of seats) shift((each.bastos = each.laid[0]), 1);
    table.phase = "play";
    return;
  }
  if (isCard(move) || !table.isBastos) trick.push({ seat, move });
  if (verb === "trump") table.trump = named;
  if (verb === "raise" || verb === "lower") shift(named, verb === "raise" ? 1 : -1);
  if (verb === "declare") shift((table.trump = trick.at(-1).move[0]), -table.trumpCost);
  if (verb === "seller") {
    mover.counts[table.led]++;
    mover.sellersLeft--;
  }
  if (isCard(move)) {
    const fruit = move[0];
    mover.cards--;
    mover.played.push(move);
    if (fruit !== (table.led ??= fruit)) mover.voids.push(table.led);
    if (trick.length === 1 && fruit === mover.bastos) return (table.phase = "change value");
    if (table.isBastos && !table.trump && fruit !== table.led && seats.every(({ bastos }) => bastos !== fruit)) return (table.phase = "declare");
  }
  endTurn(table);
}

/** Follow the moves so far. This trusts them to be legal, and checks only that the hand fits. */
function replay(position) {
  const { game, hand, moves = [] } = position;
  const table = newTable(position);
  for (const move of moves) {
    if (!MOVES[game].includes(move) && !(move === "?" && table.phase === "lay")) throw new Error(`${move} is not a move of ${game}.`);
    makeMove(table, move);
  }
  if (!table.trick.length && table.seats.some((seat) => !seat.cards)) throw new Error("The deal is over.");
  if ((position.seat ?? table.toMove) !== table.toMove) throw new Error(`Seat ${table.toMove} is to move, not seat ${position.seat}.`);
  const [stray, { cards }] = [hand.find((card) => !table.deck.includes(card) || moves.includes(card)), table.seats[table.toMove]];
  if (stray) throw new Error(`${stray} cannot be in the hand: it is not in this game, or it has been played.`);
  if (new Set(hand).size !== cards) throw new Error(`Seat ${table.toMove} is to move, and holds ${cards} cards, not ${new Set(hand).size}.`);
  return table;
}

export function legalMoves(position) {
  const { phase, fruits, values, trick, led, trump, stalls, isBastos, seats, toMove } = replay(position);
  if (phase === "declare") return ["declare", "decline"];
  if (phase === "change value") {
    return [...withFruits("raise", fruits.filter((fruit) => values[fruit] < 3)), ...withFruits("lower", fruits.filter((fruit) => values[fruit] > -2))];
  }
  const following = position.hand.filter((card) => card[0] === led);
  const cards = following.length ? following : position.hand;
  if (isBastos) return [...cards];
  if (!trick.length) return [...cards, ...withFruits("trump", stalls.filter((fruit) => fruit !== trump))];
  return [...cards, ...(led && seats[toMove].sellersLeft ? ["seller"] : [])];
}

export function mask(position) {
  const legal = legalMoves(position);
  return MOVES[position.game].map((move) => Number(legal.includes(move)));
}

export function observation(position) {
  const { game, players, hand, moves = [], totals, deal } = position;
  const table = replay(position);
  const blank = (sizes) => Object.fromEntries(Object.entries(sizes).map(([part, size]) => [part, Array(size).fill(0)]));
  const blocks = Object.fromEntries(FRUITS.map((fruit) => [fruit, blank(LAYOUTS[game][0])]));
  const overall = blank(LAYOUTS[game][1]);
  const put = (block, parts, index = 0) => Object.entries(parts).forEach(([part, value]) => part in block && (block[part][index] = Number(value)));
  const putCard = (part, card, start = 0) => put(blocks[card[0]], { [part]: 1 }, start + rank(card) - 1);
  const [me, best] = [table.toMove, heading(table)];

  hand.forEach((card) => putCard("hand", card));
  table.trick.forEach(({ move }) => isCard(move) && putCard("trick", move));
  for (const card of table.deck) {
    if (!moves.includes(card) && card[0] !== table.seats[me].bastos && beats(card, best?.move, table)) putCard("winning", card);
  }
  for (const fruit of FRUITS) {
    const inPlay = table.fruits.includes(fruit);
    const value = inPlay ? table.values[fruit] : 0;
    put(blocks[fruit], { in_play: inPlay, trump: fruit === table.trump, led: fruit === table.led, stall: table.stalls.includes(fruit), value });
  }
  table.seats.forEach(({ cards, tricks, sellersLeft, counts, played, voids, laid, bastos }, seat) => {
    const place = (seat - me + players) % players;
    played.forEach((card) => putCard("played", card, 10 * place));
    if (bastos) putCard("laid", laid);
    for (const fruit of FRUITS) {
      put(blocks[fruit], { void: voids.includes(fruit), bastos: fruit === bastos, sellers: counts[fruit], won: counts[fruit] }, place);
    }
    const parts = {
      seated: 1,
      to_move: seat === me,
      leader: seat === table.leader,
      heading: seat === best?.seat,
      hand_sizes: cards,
      tricks,
      match_lead: totals ? within(totals[seat] - totals[me], -127, 127) : 0,
      sellers_left: sellersLeft,
      placed_seller: table.trick.some((turn) => turn.seat === seat && turn.move === "seller"),
      abstaining: !tricks && !Object.values(counts).some(Boolean),
      face_down: table.phase === "lay" && laid !== undefined,
    };
    put(overall, parts, place);
  });
  put(overall, { deals_left: totals ? players - 1 - deal : 0, marker_moved: table.trick[0]?.move.startsWith("trump") ?? false });
  put(overall, { phase: 1 }, PHASES.indexOf(table.phase));
  return [...Object.values(blocks), overall].flatMap((block) => Object.values(block).flat());
}

/**
 * `ort` is the onnxruntime-web package, and `file` is an export's address or its bytes. This gives an async function
 * from a position to the name of a move. A file that samples draws its move with `random`, a number from 0 to 1.
 */
export async function loadOpponent(ort, file) {
  const session = await ort.InferenceSession.create(file);
  const row = (numbers) => new ort.Tensor("float32", Float32Array.from(numbers), [1, numbers.length]);
  return async (position, random = Math.random()) => {
    const inputs = { observation: row(observation(position)), mask: row(mask(position)) };
    if (session.inputNames.includes("random")) inputs.random = new ort.Tensor("float32", Float32Array.of(random), [1]);
    const { move } = await session.run(inputs);
    return MOVES[position.game][Number(move.data[0])];
  };
}
