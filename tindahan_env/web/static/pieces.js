// Cards, sellers and the other moves, drawn and named.

import { GAMES } from "./games.js";
import { art, capital, el } from "./page.js";

export const FRUITS = { B: "banana", D: "durian", M: "mangosteen", P: "pineapple", R: "rambutan" };
export const isCard = (move) => /^[A-Z]\d+$/.test(move);
const MOVE_WORDS = Object.assign({}, ...Object.values(GAMES).map((game) => game.moveWords));

export function inWords(move) {
  if (move === "?") return "A card, face down";
  if (isCard(move)) return `${capital(FRUITS[move[0]])} ${move.slice(1)}`;
  const [verb, letter] = move.split(":");
  return MOVE_WORDS[verb](FRUITS[letter]);
}

/** One of the server's reasons, with its cards spelled out. */
export const spelledOut = (text) => text.replace(/\b[BDMPR]\d+\b/g, (name) => inWords(name).toLowerCase()).replaceAll("(-", "(−");

/** A fruit is told by its drawing and its letter, as well as its colour. */
export function card(name, tag = "div", attributes = {}) {
  const about = { role: tag === "div" ? "img" : null, "aria-label": inWords(name), ...attributes };
  if (name === "?") return el(`${tag}.card.down`, about, art("back"));
  const index = el("span.index", {}, el("b", {}, name.slice(1)), el("i", {}, name[0]));
  const label = el("span.name", {}, FRUITS[name[0]]);
  return el(`${tag}.card`, { "data-fruit": name[0], ...about }, index, art(name[0], "fruit"), label);
}

/** A seat's seller, with its initial on the apron. */
export function seller(table, seat) {
  const about = { "data-seat": seat, "aria-hidden": true };
  return el("span.figure", about, art("seller"), el("b", {}, table.names[seat][0]));
}

/** What a seat did in a trick. */
export function played(table, seat, move) {
  if (isCard(move)) return card(move);
  const letter = move.split(":")[1];
  const drawing = letter ? [art("marker"), art(letter, "fruit")] : seller(table, seat);
  const about = { role: "img", "aria-label": inWords(move) };
  return el("div.card.token", about, drawing, el("span.name", {}, letter ? "marker" : "seller"));
}

/** The button for a move that is not a card. */
export function action(table, frame, move, attributes) {
  const [verb, letter] = move.split(":");
  const short = GAMES[table.game].buttonWords[verb];
  const declared = verb === "declare" && art(frame.trick[table.seat][0], "fruit");
  const drawing = letter ? art(letter, "fruit") : verb === "seller" ? seller(table, table.seat) : declared;
  const about = { "aria-label": inWords(move), title: inWords(move), "data-verb": verb, ...attributes };
  return el("button.action", about, drawing, el("span", {}, short ?? inWords(move)));
}
