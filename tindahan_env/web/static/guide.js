// What is said beside the table in a guided deal, and when a costly move is tried again.

import { GAMES } from "./games.js";
import { $, el, fill, plain, sum } from "./page.js";
import { FRUITS, inWords, isCard, spelledOut } from "./pieces.js";

let taught = { id: null };

/** What a game's prompt and lessons may ask about the person's turn. */
export function situation(table, frame) {
  const laid = frame.laid[table.seat];
  const holds = (letter) => frame.hands[table.seat].some((card) => card[0] === letter);
  return {
    frame,
    seat: table.seat,
    rules: table.rules,
    offers: (verb) => table.legal.some((move) => move.startsWith(verb)),
    led: FRUITS[frame.led],
    trump: frame.has_trump && FRUITS[frame.trump],
    own: FRUITS[frame.trick[table.seat]?.[0]],
    canFollow: holds(frame.led),
    holdsTrump: frame.has_trump && holds(frame.trump),
    holdsBastos: holds(laid?.[0]),
    isTrumped: frame.has_trump && frame.led !== frame.trump && frame.trick.some((move) => move && isCard(move) && move[0] === frame.trump),
    hasLaid: laid !== null,
    bastos: FRUITS[laid?.[0]],
  };
}

/** The first lesson that applies and is new. The first turn gets two, since the first of all only states the aim. */
function lessons(table, frame) {
  if (taught.id !== table.id) taught = { id: table.id, turns: [] };
  const all = GAMES[table.game].lessons(situation(table, frame));
  const fresh = [...all.keys()].filter((place) => all[place][0] && (taught.turns[place] ?? table.turn) === table.turn);
  const chosen = fresh.slice(0, fresh[0] === 0 ? 2 : 1);
  for (const place of chosen) taught.turns[place] = table.turn;
  return chosen.length ? chosen.map((place) => all[place][1]) : ["The ★ marks a good move, but you may make any that is lit."];
}

function guided(table, frame) {
  const ending = "That was a whole deal. Review shows where you could have done better. In the next deal you are on your own, with Hint and Rules to help.";
  return [el("h2", {}, "Guided deal"), (frame.to_move === null ? [ending] : lessons(table, frame)).map((text) => el("p", {}, text))];
}

function practice(table, frame, { again, leave }) {
  const { costly, index, move, feedback, record } = table.practice;
  const place = costly.indexOf(index);
  const ending = `You scored ${plain(sum(frame.parts[table.seat]))} this time, and ${plain(record.scores[table.seat])} the first time.`;
  const opening = table.log.length + table.frames.length - 1 > index ? "Play on to the end, if you like." : `You chose ${inWords(move).toLowerCase()} here. Can you find a better move?`;
  return [
    el("h2", {}, `Try again: costly move ${place + 1} of ${costly.length}`),
    [feedback && spelledOut(feedback), frame.to_move === null ? ending : !feedback && opening].filter(Boolean).map((text) => el("p", {}, text)),
    el(
      "div.tools",
      {},
      el("button", { onclick: () => again(index) }, "Once more"),
      place + 1 < costly.length && el("button.primary", { onclick: () => again(costly[place + 1]) }, "Next move"),
      el("button", { onclick: leave }, "Done"),
    ),
  ];
}

/** `actions` has `again(index)` and `leave()`, for a second try. */
export function drawGuide(table, frame, actions) {
  const contents = table?.practice ? practice(table, frame, actions) : table?.guided ? guided(table, frame) : null;
  fill($("guide"), contents).hidden = !contents;
}
